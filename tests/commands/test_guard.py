"""No text of a user's runs a program, wherever it stands."""

import json
import os

import pytest

from verifier.campaign.options import Options
from verifier.campaign.schedule import Extent
from verifier.commands import check as gate
from verifier.commands import query
from verifier.commands.audit import command as audit
from verifier.commands.prove.command import Limits, Prover
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.ir.case import Case, View
from verifier.spark.errors import RefusedError
from verifier.spark.session import Setup
from verifier.triage.baseline import Known

# Each makes the file or link MARK if it is run.
PAYLOADS = {
    "transform": "SELECT TRANSFORM (x) USING 'touch MARK' AS (a) FROM VALUES (1) AS v(x)",
    "reflect": "SELECT reflect('org.apache.hadoop.fs.FileUtil', 'symLink', 'x', 'MARK') AS a FROM VALUES (1)",
    "try_reflect": "SELECT try_reflect('org.apache.hadoop.fs.FileUtil', 'symLink', 'x', 'MARK') AS a FROM VALUES (1)",
    "hidden": "SELECT IDENTIFIER('java_' || 'method')('org.apache.hadoop.fs.FileUtil', 'symLink', 'x', 'MARK') AS a",
}
STATEMENTS = (
    "{}",
    "CREATE TABLE c AS {}; SELECT * FROM c",
    "CREATE TABLE c (a STRING); INSERT INTO c {}; SELECT * FROM c",
    "CREATE TABLE c (a STRING); INSERT INTO c VALUES (({})); SELECT * FROM c",
    "CREATE TEMPORARY VIEW c AS {}; SELECT * FROM c",
    "CACHE TABLE c AS {}; SELECT * FROM c",
    "WITH c AS ({}) SELECT * FROM c",
    "SELECT 1 WHERE EXISTS ({})",
    "SELECT * FROM range(1) LIMIT (SELECT count(*) FROM ({}))",
    "INSERT OVERWRITE DIRECTORY 'MARK' USING parquet {}",
    'EXECUTE IMMEDIATE "{}"',
    "BEGIN {}; END",
)


@pytest.fixture
def mark(tmp_path):
    path = tmp_path / "mark"
    yield path
    assert not os.path.lexists(path)


@pytest.fixture(params=PAYLOADS)
def scripts(request, mark):
    return [statement.format(PAYLOADS[request.param]).replace("MARK", str(mark)) for statement in STATEMENTS]


def prove(spark, before, after, schema):
    return Prover(spark, Options(ansi="on"), Limits()).answer(Pair("p", before, after, schema))


@pytest.mark.thorough
@pytest.mark.parametrize("payload", PAYLOADS)
def test_plain_spark_runs_each_payload(tmp_path, payload):
    from verifier.spark.host import host_session

    with host_session(()) as session:
        session.sql(PAYLOADS[payload].replace("MARK", str(tmp_path / "mark"))).collect()
    assert os.path.lexists(tmp_path / "mark")


def test_not_from_a_query_file(run, scripts):
    for script in scripts:
        assert run(query.check_queries, query.Request(inline=(script,)), ansi="on").outcome != "passed", script


def test_not_from_a_side_of_a_pair(spark, scripts):
    for script in scripts:
        for sides in ((script, script), ("SELECT 1", script)):
            with pytest.raises(VerifierError):
                prove(spark, *sides, "a INT")


def test_not_from_a_schema(run, spark, scripts):
    for script in scripts:
        schema = f"CREATE TABLE t (a INT); {script}"
        for use in (
            lambda schema=schema: prove(spark, "SELECT 1 FROM c", "SELECT 2 FROM c", schema),
            lambda schema=schema: run(query.check_queries, query.Request(inline=("SELECT * FROM c",), schema=schema)),
        ):
            try:
                result = use()
            except VerifierError:
                continue
            # Only a table that the schema declares by its columns is left to be read.
            assert "CREATE TABLE c (" in script or result.outcome != "passed", script


def test_not_from_a_constraint_or_a_default(run, spark, mark):
    call = f"reflect('org.apache.hadoop.fs.FileUtil', 'symLink', '.', '{mark}')"
    for column in (f"CHECK (s <> {call})", f"GENERATED ALWAYS AS ({call})"):
        result = prove(spark, "s", "'x'", f"CREATE TABLE t (a INT, s STRING {column})")
        assert "cannot be read" in result.reason
    script = f"CREATE TABLE t (a INT, s STRING DEFAULT {call}); INSERT INTO t (a) VALUES (1); SELECT s FROM t"
    assert run(query.check_queries, query.Request(inline=(script,))).outcome == "inconclusive"


def test_not_from_a_corpus(run, scripts, tmp_path):
    for script in scripts:
        (tmp_path / "corpus.sql").write_text(script)
        corpus = (tmp_path / "corpus.sql",)
        with pytest.raises(VerifierError):
            run(gate.check, gate.Request(("OptimizeIn",), corpus=corpus, extent=Extent(1)))
    (tmp_path / "corpus.sql").write_text(scripts[0])
    assert run(audit.audit, audit.Request(("reflect",), corpus=corpus), ansi="on").functions


def test_not_from_a_baseline(run, scripts):
    baseline = tuple(Known(str(i), "wrong-result", "OptimizeIn", "x", (sql,)) for i, sql in enumerate(scripts))
    for job_, request in (
        (query.check_queries, query.Request(inline=("SELECT 1",))),
        (gate.check, gate.Request(("OptimizeIn",), extent=Extent(1))),
    ):
        assert len(run(job_, request, baseline=baseline, ansi="on").stale) == len(baseline)


def test_not_from_the_command(command, mark, tmp_path):
    sql = PAYLOADS["transform"].replace("MARK", str(mark))
    (tmp_path / "pairs.jsonl").write_text(json.dumps({"before": sql, "after": sql}) + '\n{"before": "1", "after": "1"}')
    result = command("prove", "--pairs", "pairs.jsonl")
    assert (result.returncode, "runs a program" in result.stderr, "line 2: proved" in result.stdout) == (2, True, True)


def test_the_bridge_refuses_whatever_python_sends(spark, mark):
    sql = PAYLOADS["transform"].replace("MARK", str(mark))
    for case in (Case(sql), Case("SELECT * FROM v", views=(View("v", sql),))):
        with pytest.raises(RefusedError, match="runs a program"):
            spark.query(case, {}, Setup())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT reflect('java.lang.Integer', 'getInteger', 'java.specification.version')",
        "SET spark.sql.runSQLOnFiles=true; SELECT * FROM text.`/dev/null`",
        "SET spark.sql.variable.substitute=true; SELECT '${env:PATH}'",
        "SELECT '${system:user.dir}'",
    ],
)
def test_nothing_is_read_from_outside(run, sql):
    assert run(query.check_queries, query.Request(inline=(sql,))).outcome in ("error", "inconclusive")


def test_spark_itself_substitutes_nothing(spark):
    case = Case("SELECT '${env:PATH}'", settings=(("spark.sql.variable.substitute", "true"),))
    assert spark.query(case, {}, Setup()).rows == [("${env:PATH}",)]


def test_a_file_cannot_name_a_class_for_spark_to_load(run):
    sql = "SET spark.sql.sources.commitProtocolClass=a.B; SET fs.file.impl=a.B; CREATE TABLE t (a INT);"
    report = run(
        query.check_queries, query.Request(inline=(sql + "INSERT INTO t VALUES (1); SELECT a FROM t WHERE a > 0",))
    )
    assert (report.outcome, "commitProtocolClass was left out" in report.warnings[0]) == ("passed", True)
