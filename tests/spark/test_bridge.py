import signal

import pytest

from verifier.campaign.batches import Runner
from verifier.campaign.options import MODES
from verifier.campaign.subjects.builtins import shapes_of
from verifier.campaign.subjects.selection import every_rule
from verifier.errors import VerifierError
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import INT, INT_ARRAY
from verifier.smt.prove.prover import Question
from verifier.spark.errors import RejectedError
from verifier.spark.executor import Executor, generated, interpreted
from verifier.spark.install import find_spark
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Execution, Setup
from verifier.strategies.sampling import sample

TABLES = (Table("t", (Column("a", INT), Column("b", INT))),)


def outcomes(spark, query, rows, backend):
    case = Case(query, TABLES, MODES["on"][0])
    with spark.scope() as scope:
        spark.plan(f"{scope}/q", case, Setup(), optimize=False).wait()
        [run] = spark.run(case, [backend(f"{scope}/q")], [{"t": (row,)} for row in rows]).value
    return [outcome.error.name if outcome.error else outcome.rows for outcome in run.outcomes]


@pytest.mark.parametrize("backend", [interpreted, generated])
def test_an_error_spoils_only_its_own_database(spark, backend):
    got = outcomes(spark, "SELECT map(a, 1, 6 DIV b, 2)[a] FROM t", [(1, 1), (1, 0), (1, 1)], backend)
    assert got == [[(1,)], "DIVIDE_BY_ZERO", [(1,)]]


def test_unoptimized_a_definition_is_evaluated_only_when_reached(spark):
    assert outcomes(spark, "SELECT a <> 0 AND 6 / a BETWEEN 1 AND 3 FROM t", [(0, 0)], interpreted) == [[(False,)]]


def test_subqueries_and_broadcasts_see_each_database(spark):
    query = "SELECT (SELECT max(b) FROM t), count(u.a) FROM t LEFT JOIN t u ON t.a < u.b"
    assert outcomes(spark, query, [(1, 2), (5, 3)], generated) == [[(2, 1)], [(3, 0)]]


def test_a_limit_over_several_partitions_sees_each_database(spark):
    def spread(handle):
        return Execution(handle, spread=True)

    assert outcomes(spark, "SELECT a FROM t LIMIT 1", [(1, 2), (5, 3)], spread) == [[(1,)], [(5,)]]


def test_the_export_tells_apart_what_prints_alike(spark):
    with spark.scope() as scope:
        case = Case("SELECT a + b, try_add(a, b), a + b FROM t", TABLES)
        added, tried, again = (
            e.args[0] for e in spark.plan(f"{scope}/q", case, Setup(), optimize=False).value.tree.expressions
        )
    assert added is again
    assert added is not tried


def test_a_command_is_never_executed(spark, tmp_path):
    with pytest.raises(RejectedError, match="not a query"):
        spark.query(Case(f"INSERT OVERWRITE DIRECTORY '{tmp_path / 'out'}' USING parquet SELECT 1"), {}, Setup())
    assert not (tmp_path / "out").exists()


def test_fields_have_the_names_of_the_primary_constructor(spark):
    """`First` has another constructor with as many parameters, and the JVM lists them in any order."""
    with spark.scope() as scope:
        tree = spark.plan(f"{scope}/q", Case("SELECT first(1, true)"), Setup(), optimize=False).value.tree
    assert next(node for node in tree.nodes() if node.op == "First").fields["ignoreNulls"] == "true"


def test_a_killed_jvm_is_restarted_and_no_case_is_lost(spark):
    examples = sample(shapes_of("in-coalescing", spark.installation.release), seed=0, count=12)
    results = []
    for result in Runner(spark, every_rule(spark, Setup()), MODES["on"], Question()).run(examples):
        results.append(result.record)
        if len(results) == 1:
            spark.start().process.kill()
    assert [len(result.trials) for result in results] == [1] * 12
    assert sum("restarted at this case" in warning for result in results for warning in result.warnings) == 1


def test_a_folder_with_no_spark_is_refused(tmp_path):
    with pytest.raises(VerifierError, match="No Spark in"):
        find_spark(tmp_path)
    (tmp_path / "spark-catalyst_2.12-3.4.1.jar").touch()
    with pytest.raises(VerifierError, match="too old"):
        find_spark(tmp_path)
    (tmp_path / "spark-catalyst_2.12-3.4.1.jar").rename(tmp_path / "spark-catalyst_2.13-5.0.0-SNAPSHOT.jar")
    assert "newer than" in find_spark(tmp_path).warning


def test_a_jvm_that_crashes_is_not_taken_to_have_answered(spark):
    jvm = spark.start()
    jvm.process.send_signal(signal.SIGSEGV)
    with pytest.raises(SparkDiedError):
        while True:
            assert spark.outline("SELECT 1").rule == "singleStatement"


def test_an_optimizer_setting_counts_when_the_same_query_was_just_planned_without_it(spark):
    case = Case("SELECT a IN (1, 2) FROM t", TABLES)
    as_a_set = Setup((("spark.sql.optimizer.inSetConversionThreshold", "0"),))
    with spark.scope() as scope:
        for name, setup in (("list", Setup()), ("set", as_a_set)):
            spark.plan(f"{scope}/{name}", case, setup, optimize=True).wait()
        trees = spark.trees(f"{scope}/list", f"{scope}/set")
    assert [{node.op for node in tree.nodes()} & {"In", "InSet"} for tree in trees] == [{"In"}, {"InSet"}]


def test_a_table_that_a_real_job_left_is_no_table_of_a_later_case(spark):
    spark.query(Case("SELECT 1", (Table("left_over", (Column("a", INT),)),)), {}, Setup())
    with spark.scope() as scope, pytest.raises(RejectedError, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.plan(f"{scope}/q", Case("SELECT a FROM left_over"), Setup(), optimize=False).wait()


def test_the_least_index_into_an_array_does_not_end_the_jvm(spark):
    case = Case("SELECT try_element_at(xs, a) FROM t", (Table("t", (Column("xs", INT_ARRAY), Column("a", INT))),))
    with Executor(spark, case, [{"t": (((7,), index),)} for index in (-(2**31), -1)], Setup()) as executor:
        least, last = executor.run(executor.unoptimized).outcomes
    assert (least.error.is_too_large if least.error else least.rows == [(None,)], last.rows) == (True, [(7,)])


def test_spark_logs_nothing(spark):
    assert "INFO" not in (spark.start().scratch / "stderr").read_text()
