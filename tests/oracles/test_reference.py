"""The reference interpreter against Spark's own operators. STACKS and STACKS_SEED choose the generated queries."""

import os

import pytest

from verifier.campaign.cases.vocabulary import vocabulary
from verifier.ir.case import ANSI, Case, Column, Table
from verifier.ir.types import DOUBLE, INT
from verifier.oracles.compare.comparator import Comparator
from verifier.spark.executor import Executor, by_reference, interpreted
from verifier.spark.session import Setup
from verifier.strategies.cases import example_of
from verifier.strategies.choices import Choices
from verifier.strategies.databases import bulk_databases
from verifier.strategies.stacks import groups, rows, several
from verifier.strategies.stacks.queries import stacked
from verifier.strategies.tables import tables_of
from verifier.strategies.writer import Writer

TABLES = tuple(Table(name, (Column("a", INT), Column("b", INT), Column("d", DOUBLE))) for name in "tu")
DATABASES = [
    *bulk_databases(TABLES, seed=0, count=10, bags=True),
    {"t": ((1, 2, -0.0), (1, 2, 0.0), (None, 3, float("nan")), (4, None, float("nan"))), "u": ((1, 2, 0.0),)},
]
QUERIES = [
    "SELECT d, count(*), count(DISTINCT a, b), max(b) FILTER (WHERE a > 0), percentile(a, 0.5) FROM t GROUP BY d",
    "SELECT count(a), sum(DISTINCT b), nullif(max(a), 1) FROM t WHERE a > 100",
    "SELECT a % 2 + 1, b, grouping(b), count(*) FROM t GROUP BY CUBE(a % 2, b) HAVING count(*) > 0",
    "SELECT * FROM (SELECT a, b, d FROM t) PIVOT (count(d) FOR b IN (0, 1, NULL))",
    *(f"SELECT a, d FROM t {op} SELECT b, d FROM u" for op in ("UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT ALL")),
    "SELECT a FROM t INTERSECT SELECT a FROM u",
    "SELECT a, b FROM t ORDER BY a DESC NULLS FIRST, b LIMIT 2 OFFSET 1",
    "SELECT a, p, x FROM t LATERAL VIEW OUTER posexplode(array_compact(array(a, b))) AS p, x",
    "SELECT a, rank() OVER w, dense_rank() OVER w, cume_dist() OVER w, percent_rank() OVER w, count(*) OVER w "
    "FROM t WINDOW w AS (PARTITION BY d ORDER BY a)",
    "SELECT a, b, lag(b, 1, 7) OVER w, lead(b, 2) OVER w, lag(b) IGNORE NULLS OVER w, ntile(2) OVER w, "
    "nth_value(b, 2) OVER w, row_number() OVER w FROM t WINDOW w AS (ORDER BY a, b)",
    "SELECT a, b, count(b) OVER (ORDER BY a, b ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING), "
    "count(*) OVER (ORDER BY a % 9 DESC RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING) FROM t",
    "SELECT a FROM t WHERE (a, b) NOT IN (SELECT a, b FROM u) OR EXISTS (SELECT 1 FROM u WHERE u.a < t.a)",
    "SELECT a, (SELECT count(*) FROM u WHERE u.a = t.a), (SELECT max(b) FROM u) FROM t",
    "SELECT t.a, s.b FROM t LEFT JOIN LATERAL (SELECT b FROM u WHERE u.a = t.a) s ON s.b > 0",
    "WITH c AS (SELECT a FROM t WHERE b > 0) SELECT /*+ BROADCAST(x) */ x.a, y.a FROM c x FULL JOIN c y ON x.a < y.a",
]


def differences(executor, handle):
    """Between Spark's unoptimized run and the reference's run of that plan. None if the reference cannot run it."""
    reference = by_reference(handle)
    if not executor.run(reference).planned:
        return None
    return Comparator(executor).first_differences(executor.unoptimized, reference)


@pytest.mark.parametrize("query", QUERIES)
def test_it_answers_as_spark_does_before_and_after_the_optimizer(spark, query):
    with Executor(spark, Case(query, TABLES, ((ANSI, "false"),)), DATABASES, Setup()) as executor:
        plans = executor.unoptimized.plan, executor.optimized(Setup()).value.handle
        assert [differences(executor, handle) for handle in plans] == [{}, {}]
        assert all(outcome.result for outcome in executor.run(by_reference(plans[0])).outcomes)


def test_a_recursion_is_run_anew_on_each_database(spark):
    if spark.installation.release < (4, 1):
        pytest.skip("This Spark has no recursive CTEs.")
    query = "WITH RECURSIVE w(n) AS (SELECT a FROM t UNION ALL SELECT n + 1 FROM w WHERE n < 2) SELECT * FROM w"
    databases = [{"t": ((a, None, None),)} for a in (2, 0, 1)]
    with Executor(spark, Case(query, TABLES), databases, Setup()) as executor:
        for run in (executor.unoptimized, by_reference(executor.unoptimized.plan)):
            answers = [sorted(n for (n,) in outcome.rows) for outcome in executor.run(run).outcomes]
            assert answers == [[2], [0, 1, 2], [1, 2]]


@pytest.mark.parametrize("call", ["6 DIV a", "sum(6 DIV a)", "max(6 DIV a) OVER ()", "(SELECT max(6 DIV a) FROM t)"])
def test_it_raises_where_spark_does(spark, call):
    databases = [{"t": ((a, None, None),)} for a in (0, 2, None)]
    with Executor(spark, Case(f"SELECT {call} FROM t", TABLES, ((ANSI, "true"),)), databases, Setup()) as executor:
        outcomes = executor.run(by_reference(executor.unoptimized.plan)).outcomes
        assert [o.error.name if o.error else o.rows for o in outcomes] == ["DIVIDE_BY_ZERO", [(3,)], [(None,)]]
        assert differences(executor, executor.unoptimized.plan) == {}


def test_it_takes_no_rule_on_trust(spark):
    case, nulls = Case("SELECT 1 IN (SELECT a FROM t)", TABLES), {"t": ((None, None, None),)}
    with Executor(spark, case, [nulls], Setup()) as executor:
        assert executor.outcome(by_reference(executor.unoptimized.plan), 0).rows == [(None,)]


def test_a_node_that_it_does_not_know_is_not_run(spark):
    with Executor(spark, Case("SELECT * FROM t TABLESAMPLE (50 PERCENT)", TABLES), DATABASES, Setup()) as executor:
        assert differences(executor, executor.unoptimized.plan) is None


@pytest.mark.thorough
def test_it_answers_as_spark_does_on_generated_queries(spark):
    """Subqueries are left to the examples above, since Spark is known to get some wrong."""
    choices, words, compared = Choices(int(os.environ.get("STACKS_SEED", 0))), vocabulary(spark, Setup()), 0
    operators = (groups.grouped, groups.grouped_in_sets, groups.windowed, rows.generated, several.combined)
    count, wrong = int(os.environ.get("STACKS", 150)), []
    for _ in range(count):
        tree = stacked(Writer(choices, words), [choices.choice(operators)])
        example = example_of(Case(tree.sql, tables_of(tree), ((ANSI, "false"),)), tree, choices)
        with Executor(spark, example.case, example.databases, Setup()) as executor:
            if executor.is_accepted and not any(node.plans for node in executor.tree.nodes()):
                found = differences(executor, executor.unoptimized.plan)
                compared += found is not None
                wrong += [example.case.text(example.databases[index]) for index in (found or {}).values()]
    print(f"{compared} of {count} compared")
    assert (wrong, compared > 0.7 * count) == ([], True)


@pytest.mark.parametrize("by", [by_reference, interpreted])
def test_two_reorderings_above_one_another_do_not_cancel_out(spark, by):
    case = Case("SELECT DISTINCT * FROM (SELECT * FROM t ORDER BY 1) LIMIT 1", TABLES)
    with Executor(spark, case, [{"t": ((0, 0, 0.0), (1, 0, 0.0))}], Setup()) as executor:
        assert not Comparator(executor).determinism(by(executor.unoptimized.plan), 0).rows
