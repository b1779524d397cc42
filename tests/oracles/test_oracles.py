import re
from pathlib import Path

import pytest

from verifier.campaign.subjects.user_code import UserCode
from verifier.commands import query_examiner
from verifier.commands.query import Request, check_queries

ROOT = Path(__file__).parents[2]


@pytest.mark.thorough
def test_the_oracle_in_the_docs_needs_only_to_be_registered(run, monkeypatch):
    code = re.search(r"(?s)## Add an oracle.*?```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text())[1]
    module = {"__name__": __name__}
    exec(code, module)
    sql = "CREATE TABLE t (a INT NOT NULL, b INT); SELECT b + 1, a IN (1, 2) FROM t WHERE b > 0"
    request = Request(inline=(sql,), code=UserCode((ROOT / "tests/cases/elusive",)), rules=("elusive.EmptiesSets",))
    assert run(check_queries, request, ansi="off").outcome == "passed"

    monkeypatch.setattr(query_examiner, "ORACLES", (*query_examiner.ORACLES, module["InSetOracle"]))
    [finding] = run(check_queries, request, ansi="off").findings
    assert (finding.oracle, finding.blame, finding.confirmed_by) == ("in-set", "EmptiesSets", "query")
    assert (finding.minimal, "WHERE" in finding.query, "inSetConversionThreshold=0" in finding.sql) == (
        True,
        False,
        True,
    )


def test_a_plan_that_sparks_validation_rejects_is_a_finding(run):
    code = UserCode((ROOT / "tests/cases/elusive",))
    request = Request(
        inline=("SELECT CAST(a AS BIGINT) AS b FROM t",),
        schema="a INT",
        code=code,
        rules=("elusive.SharesAnId",),
        variations=0,
    )
    [finding] = run(check_queries, request, ansi="off").findings
    assert (finding.kind, finding.blame, finding.confirmed_by) == ("invalid-plan", "SharesAnId", "query")
    assert "SET spark.sql.planChangeValidation=true;" in finding.sql


def test_a_query_that_needs_the_users_analysis_rule_is_checked_with_it(run):
    code = UserCode((ROOT / "tests/cases/elusive",), extensions=("elusive.KnowsTheAnswer",))
    request = Request(inline=("SELECT lower(upper(s)), answer + 1 FROM t",), schema="s STRING", code=code)
    report = run(check_queries, request, ansi="off", shrink_seconds=1)
    assert ([f.blame for f in report.findings], report.errors) == (["SimplifyCaseConversionExpressions"], [])


def test_a_crash_in_analysis_is_a_finding_even_if_the_unoptimized_query_has_it_too(run):
    code = UserCode((ROOT / "tests/cases/elusive",), extensions=("elusive.CrashesInAFunction",))
    request = Request(inline=("SELECT half_built(a) FROM t",), schema="a INT", code=code)
    report = run(check_queries, request, ansi="off", shrink_seconds=1)
    assert (report.outcome, report.errors) == ("failed", [])
    assert [(f.kind, f.blame) for f in report.findings] == [("new-error", "analyzer")]


def test_a_query_that_is_rejected_only_on_parquet_is_inconclusive(run):
    code = UserCode((ROOT / "tests/cases/elusive",), extensions=("elusive.RejectsFiles",))
    sql = "CREATE TABLE t (a INT); INSERT INTO t VALUES (1); SELECT a FROM t WHERE a > 0"
    report = run(check_queries, Request(inline=(sql,), code=code), ansi="off")
    assert (report.outcome, "not on Parquet tables" in report.doubts[0]) == ("inconclusive", True)
