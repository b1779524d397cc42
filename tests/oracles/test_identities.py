import pytest

from verifier.commands.query import Request, check_queries
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import BOOLEAN, INT
from verifier.oracles import identity
from verifier.oracles.identities.holes import Filling, fillings
from verifier.oracles.identities.table import IDENTITIES, Identity
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

TABLE = Table("t", (Column("a", INT), Column("b", INT), Column("c", INT), Column("p", BOOLEAN)))
ROWS = {"t": ((1, 1, 1, True), (1, 1, 2, False), (3, 1, None, None), (None, None, 1, True), (6, 2, 1, True))}


@pytest.mark.parametrize("line", IDENTITIES, ids=lambda line: line.blame)
def test_each_identity_holds_on_plain_rows(spark, line):
    if line.blame == "ListAgg" and spark.installation.release < (4, 0):
        pytest.skip("no such function")
    argument = "p" if line.blame in ("CountIf", "BoolAnd", "BoolOr") else "a"
    filling, answers = Filling(line.words, argument, ("b", "c"), "FROM t", "1", ()), []
    for side in (line.query, line.equivalent):
        with Executor(spark, Case(filling.fill(side, "INT"), (TABLE,)), [ROWS], Setup()) as executor:
            executor.analyze()
            answers.append(sorted(map(repr, executor.outcome(executor.unoptimized, 0).rows)))
    assert answers[0] == answers[1] != []


@pytest.mark.parametrize(
    ("sql", "filled"),
    [
        ("SELECT b + 1 AS n, max(a * 2) FROM t WHERE p GROUP BY n", "a * 2 FROM t WHERE p GROUP BY b + 1"),
        ("SELECT b, count(*) FROM t GROUP BY 1 HAVING b > 0", "b FROM t GROUP BY b"),
        ("SELECT first(a) OVER (PARTITION BY b ORDER BY c) FROM t", "a FROM t GROUP BY b, c"),
        ("SELECT * FROM t PIVOT (sum(a) FOR b IN (1, 2))", "a FROM t GROUP BY b, b"),
        ("WITH v AS (TABLE t), w AS (SELECT min(a) FROM v) TABLE w", "WITH v AS (TABLE t) a FROM v"),
        ("WITH v AS (TABLE t) SELECT (SELECT min(a) FROM v)", "WITH v AS (TABLE t) a FROM v"),
    ],
)
def test_the_holes_are_filled_from_the_select_that_has_the_call(spark, sql, filled):
    assert [filling.fill("{x} {groups}") for filling in fillings(sql, spark.outline(sql))] == [filled]


def test_an_identity_that_does_not_hold_is_a_finding_for_the_queries_that_use_its_function(run, monkeypatch):
    untrue = Identity(frozenset({"count"}), "Count", "SELECT count({x}) {groups}", "SELECT count(*) {groups}")
    monkeypatch.setattr(identity, "IDENTITIES", (untrue,))
    sql = "SELECT max(a) FROM t;\nSELECT b, count(a) + 1 FROM t WHERE b > 0 GROUP BY b"
    report = run(check_queries, Request(inline=(sql,), schema="a INT, b INT", variations=0), ansi="on")
    [finding] = report.findings
    assert (finding.line, finding.blame, finding.oracle, finding.confirmed_by) == (2, "Count", "identity", "query")
    assert (finding.equivalent, str(finding.expected), str(finding.actual)) == ("SELECT count(*) FROM t", "1", "0")


def test_the_side_that_spark_gets_wrong_is_the_one_that_is_shown(run, monkeypatch):
    marked = "SELECT count(*) FROM {rows} WHERE (x IN (SELECT NULL)) IS NULL"
    true = Identity(frozenset({"count"}), "Count", "SELECT count(*) FROM {rows}", marked)
    monkeypatch.setattr(identity, "IDENTITIES", (true,))
    report = run(check_queries, Request(inline=("SELECT count(a) FROM t",), schema="a INT", variations=0), ansi="on")
    [finding] = report.findings
    assert (finding.blame, "IN (SELECT NULL)" in finding.query) == ("unknown", True)
    assert (str(finding.expected), str(finding.actual)) == ("1", "0")


@pytest.mark.thorough
def test_an_equivalent_query_that_goes_wrong_only_unoptimized_casts_no_doubt(run):
    sql = "SELECT k, max(x) OVER (PARTITION BY k) FROM (SELECT a x, NULL k FROM t)"
    report = run(check_queries, Request(inline=(sql,), schema="a INT", variations=0), ansi="on")
    assert (report.outcome, list(report.findings)) == ("passed", [])
