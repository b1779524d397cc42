import re
from pathlib import Path

import pytest

from verifier.campaign.options import Against
from verifier.campaign.schedule import Extent
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands import check as gate
from verifier.commands import query
from verifier.commands.audit import command as audit
from verifier.ir.case import ANSI
from verifier.spark.install import find_spark

ROOT = Path(__file__).parents[2]
CASES, PATCH, OLD_SPARK = ROOT / "tests/cases", ROOT / "examples/patch", ROOT / ".sparks/4.1.0"
LEGACY = Against(conf=((ANSI, "false"),))


@pytest.mark.thorough
def test_a_spark_against_itself_changes_nothing(run, pool):
    request = query.Request((CASES / "analytic.sql",), examples=8)
    report = run(query.check_queries, request, against=Against(pool.installation))
    assert (len(report.queries) >= 100, report.findings, report.outcome) == (True, [], "passed")


def test_a_nondeterministic_result_is_no_change(run):
    sql = "SELECT a FROM t LIMIT 1; SELECT rand() FROM t; SELECT collect_list(a), current_timestamp() FROM t"
    other = Against(conf=(("spark.sql.codegen.wholeStage", "false"),))
    assert run(query.check_queries, query.Request(inline=(sql,), schema="a INT"), against=other).outcome == "passed"


def test_a_change_in_a_function_is_found_by_the_audit(run):
    [finding] = run(audit.audit, audit.Request(("abs",)), against=LEGACY).findings
    assert (finding.kind, finding.workaround) == ("changed-result", (f"{ANSI}=false",))
    assert (str(finding.expected), finding.actual.error) == ("-2147483648", "ARITHMETIC_OVERFLOW")


@pytest.mark.thorough
def test_a_function_that_is_nondeterministic_on_some_rows_is_compared_on_the_others(run, tmp_path):
    example = ROOT / "examples/new-expression/Percent.scala"
    (tmp_path / "Old.scala").write_text(example.read_text().replace("100L * part / whole", "200L * part / whole"))
    request = audit.Request(("faulty_percent",), UserCode((example,)))
    report = run(audit.audit, request, against=Against(code=tmp_path / "Old.scala"), ansi="on")
    assert "changed-result" in {finding.kind for finding in report.findings}


def test_a_patch_that_changes_no_plan_is_inconclusive(run):
    request = gate.Request(("in-coalescing",), extent=Extent(5))
    report = run(gate.check, request, against=Against(conf=(("spark.sql.cbo.enabled", "false"),)))
    assert (report.outcome, "no plan differs" in report.doubts[0]) == ("inconclusive", True)


@pytest.mark.thorough
def test_the_search_looks_for_queries_whose_plans_differ_from_the_bases(run):
    sets_sooner = Against(conf=(("spark.sql.optimizer.inSetConversionThreshold", "2"),))
    [comparison] = run(gate.check, gate.Request(("OptimizeIn",), extent=Extent(6)), against=sets_sooner).comparisons
    assert comparison.plans_differ == comparison.cases == 6


def test_a_query_that_only_the_patch_takes_counts_as_a_change(run, tmp_path):
    (tmp_path / "corpus.sql").write_text("CREATE TABLE t (a INT); SELECT A IN (1, 1) FROM t")
    request = gate.Request(("OptimizeIn",), corpus=(tmp_path / "corpus.sql",), extent=Extent(1))
    report = run(gate.check, request, against=Against(conf=(("spark.sql.caseSensitive", "true"),)))
    assert (report.comparisons[0].plans_differ, report.outcome) == (1, "passed")


def test_a_query_that_only_the_base_takes_is_a_changed_result(run, tmp_path):
    (tmp_path / "corpus.sql").write_text("CREATE TABLE t (a INT); SELECT A IN (1, 1) FROM t")
    request = gate.Request(("OptimizeIn",), corpus=(tmp_path / "corpus.sql",), extent=Extent(1))
    setting = "spark.sql.caseSensitive"
    base = Against(conf=((setting, "false"),))
    report = run(gate.check, request, conf=((setting, "true"),), against=base, shrink_seconds=2)
    [finding] = report.findings
    assert (report.outcome, finding.kind, finding.blame) == ("failed", "changed-result", setting)
    assert (finding.expected.error, finding.actual.error) == (None, "UNRESOLVED_COLUMN.WITH_SUGGESTION")
    assert (report.comparisons[0].plans_differ, report.rules[0].rejected) == (1, 0)


@pytest.mark.thorough
def test_a_bug_that_the_patch_removes_is_fixed(run):
    request = gate.Request(code=UserCode((PATCH / "Base.scala",)), extent=Extent(10))
    report = run(gate.check, request, against=Against(code=PATCH / "Wrong.scala"), shrink_seconds=5)
    assert report.outcome == "passed"
    assert [f for f in report.findings if (f.status, f.blame) == ("fixed", "DropArithmetic")]


@pytest.mark.thorough
@pytest.mark.skipif(not OLD_SPARK.exists(), reason="`make .sparks/4.1.0` installs it")
def test_just_the_bugs_mended_since_an_old_release_are_changes(run):
    request = query.Request((CASES / "spark-bugs",))
    report = run(query.check_queries, request, against=Against(find_spark(OLD_SPARK)))
    wrong_on = {path: re.search(r"wrong on: (.*)", path.read_text())[1] for path in (CASES / "spark-bugs").iterdir()}
    mended = {path for path, releases in wrong_on.items() if "4.1.0" in releases and "4.3.0" not in releases}
    assert {Path(finding.source) for finding in report.findings} == mended


@pytest.mark.thorough
@pytest.mark.skipif(not (ROOT / ".sparks/3.5.0").exists(), reason="`make .sparks/3.5.0` installs it")
def test_a_remedy_is_the_one_for_the_users_own_query(run):
    """A smaller query, with other bytes or a charset that both have, changes for another reason."""
    request = query.Request(inline=("SELECT id, decode(b, 'windows-1252') FROM t",), schema="id INT, b BINARY")
    report = run(query.check_queries, request, against=Against(find_spark(ROOT / ".sparks/3.5.0")))
    assert ("spark.sql.legacy.javaCharsets=true",) in [finding.workaround for finding in report.findings]
    assert all("windows-1252" in finding.query for finding in report.findings)


@pytest.mark.thorough
@pytest.mark.skipif(not (ROOT / ".sparks/3.5.0").exists(), reason="`make .sparks/3.5.0` installs it")
def test_changes_of_the_migration_guide_come_with_their_own_settings(run):
    request = query.Request((CASES / "upgrade.sql",))
    report = run(query.check_queries, request, against=Against(find_spark(ROOT / ".sparks/3.5.0")))
    assert {(finding.line, *finding.workaround) for finding in report.findings} == {
        (2, "spark.sql.legacy.disableMapKeyNormalization=true"),
        (3, "spark.sql.legacy.javaCharsets=true"),
        (4, "spark.sql.legacy.timeParserPolicy=EXCEPTION"),
        (4, f"{ANSI}=false"),
    }
    assert all("'MM/dd/yyyy'" in finding.query for finding in report.findings if finding.line == 4)


@pytest.mark.thorough
@pytest.mark.skipif(not (ROOT / ".sparks/3.5.0").exists(), reason="`make .sparks/3.5.0` installs it")
def test_a_change_on_a_date_that_the_old_release_will_not_write_is_confirmed(run):
    request = query.Request(inline=("SELECT date_format(d, 'dd') FROM t WHERE a = 77",), schema="a INT, d DATE")
    old = Against(find_spark(ROOT / ".sparks/3.5.0"), conf=(("spark.sql.legacy.timeParserPolicy", "LEGACY"),))
    [finding] = run(query.check_queries, request, against=old).findings
    assert (str(finding.expected), str(finding.actual), finding.confirmed_by) == ("'15'", "'14'", "query")
