"""Each line of the checklist catches its fault, and accuses no right function."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.audit.command import Request, audit
from verifier.commands.function_result import Mark
from verifier.ir.case import Case, Column, Table
from verifier.ir.trees import deep_recursion
from verifier.ir.types import INT
from verifier.report.files import report_files
from verifier.report.sections import Section, section_of
from verifier.spark import call_runs
from verifier.spark.install import find_spark
from verifier.spark.session import Setup

ROOT = Path(__file__).parents[3]
PLANTED = ROOT / "tests/cases/audit"


def planted_faults(path):
    """Each class by the name that it is called by, with the line that its comment names."""
    found = re.findall(r"(?s)Fault \(([\w-]+)\).*?case class (\w+)", path.read_text())
    return {re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower(): line for line, name in found}


def failed(report):
    return {function.name: set(function.lines(Mark.NO)) for function in report.functions}


def check_of(report, name, line):
    return next(c for f in report.functions if f.name == name for c in f.checks if c.question == line)


@pytest.mark.slow
def test_the_faults_that_reviews_find_each_fail_their_own_line_and_the_checklist_tells_them(run):
    report = run(audit, Request(code=UserCode((ROOT / "tests/cases/faulty-code/Expressions.scala",))))
    assert failed(report) == {
        "has_prefix": {"collation"},
        "bracket": {"state", "parquet"},
        "wrap": {"type"},
        "first_char": {"nullable"},
        "relu": {"backends"},
        "square": {"examples"},
        "count_positive": {"merge", "no-rows"},
    }
    assert {finding.confirmed_by for finding in report.findings} == {"query"}
    [state] = [finding for finding in report.findings if finding.function == "bracket"]
    assert (state.question, state.query, len(state.actual.rows)) == ("state", "SELECT bracket(c0) FROM t", 2)
    assert "CAST" not in state.sql and len(state.sql) < 120
    assert section_of(report.findings[-1]) is Section.OTHER_FAULTS

    page = MarkdownIt("commonmark").render(report_files(report)["checklist.md"])
    assert re.findall(r"<h2>(\w+): (\w+)", page) == [(f.name, "failed") for f in report.functions]
    items = [item for item in page.split("<li>") if "<strong>Failed.</strong>" in item]
    assert len(items) == 9
    assert all('class="language-sql"' in item and "The usual mend" in item for item in items)


@pytest.mark.thorough
@pytest.mark.parametrize("name", sorted(path.name for path in PLANTED.glob("*Faulty.scala")))
def test_each_planted_fault_fails_its_line(run, name):
    expected, found = planted_faults(PLANTED / name), failed(run(audit, Request(code=UserCode((PLANTED / name,)))))
    assert len(expected) == 12
    assert {function: line for function, line in expected.items() if line not in found[function]} == {}


@pytest.mark.thorough
@pytest.mark.parametrize("name", sorted(path.name for path in PLANTED.glob("*Right.scala")))
def test_no_right_expression_is_accused(run, name):
    report = run(audit, Request(code=UserCode((PLANTED / name,))))
    assert (len(report.functions), report.findings, report.outcome) == (8, [], "passed")


def test_an_aggregate_gets_every_line_exercised(run):
    report = run(audit, Request(("stddev",)), ansi="on")
    [function] = report.functions
    assert (report.outcome, report.other_functions, function.lines(Mark.OPEN)) == (
        "passed",
        {"stddev": "aggregate"},
        [],
    )
    for line in ("merge", "order", "null-inputs", "distinct-filter", "window", "buffer", "parquet"):
        assert re.match(r"\d+ trials", check_of(report, "stddev", line).evidence)
    assert "1e-09" in check_of(report, "stddev", "merge").evidence


@pytest.mark.thorough
def test_what_spark_is_free_to_do_is_no_fault(run):
    """Ties, a coarse sketch, a NULL sort key, a format under RTRIM, and an aggregate's own way to print itself."""
    names = "mode", "percentile_approx", "percentile_cont", "string_agg", "to_date", "typeof", "hash", "unix_timestamp"
    report = run(audit, Request(names))
    assert {name: lines for name, lines in failed(report).items() if lines} == {
        # It crashes on a NULL in a collated map, and prints `mode(x, true)` with the opposite order.
        "mode": {"errors", "sql"},
        # It gives decimals of another scale, and cannot sort NaN.
        "percentile_approx": {"type", "floats", "merge"},
    }
    assert report.doubts == []
    assert "NaN" in check_of(report, "percentile_approx", "merge").evidence


def test_a_functions_own_choice_is_shown_and_left_open(run):
    report = run(audit, Request(("ascii", "cot")), ansi="on")
    assert report.outcome == "passed"
    for name, line, evidence in (("ascii", "collation", "gives 65"), ("cot", "floats", "-Infinity")):
        assert check_of(report, name, line).answer is Mark.OPEN
        assert evidence in check_of(report, name, line).evidence


def test_a_negative_constant_beside_a_capped_size_compiles(spark):
    case = Case("SELECT sequence(-2, n) FROM t", (Table("t", (Column("n", INT),)),))
    [run] = call_runs.evaluate(spark, Setup(), case, [[[(0,)]]], [call_runs.Way(generated=True)]).runs
    assert run.outcomes[0].rows == [((-2, -1, 0),)]


def test_a_null_that_gives_a_value_only_beside_a_constant(run):
    report = run(audit, Request(("element_at",)), ansi="on")
    assert failed(report)["element_at"] >= {"null-intolerance", "nullable", "arguments"}
    assert 0 < report.functions[0].branches_taken <= report.functions[0].branches


@pytest.mark.thorough
def test_collect_set_keeps_two_nans_on_an_older_spark_only(run):
    with SparkPool(find_spark(ROOT / ".sparks/4.1.0")) as pool, deep_recursion():
        old = audit(pool, Request(("collect_set",)), Options())
    assert "floats" in failed(old)["collect_set"]
    assert any("NaN" in finding.sql for finding in old.findings if finding.question == "floats")
    assert check_of(run(audit, Request(("collect_set",))), "collect_set", "floats").answer is Mark.YES


@pytest.mark.thorough
def test_the_scripts_of_the_new_lines_show_their_bugs_on_plain_pyspark(run, tmp_path):
    report = run(audit, Request(("last", "to_json", "map_concat", "hll_sketch_agg", "regr_avgy", "timestamp")))
    findings = [finding for finding in report.findings if finding.repro]
    assert {finding.question for finding in findings} >= {"sql", "state", "no-rows", "distinct-filter"}
    for finding in findings:
        (tmp_path / "repro.py").write_text(report_files(report)[finding.repro])
        done = subprocess.run([sys.executable, "repro.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 1, done.stdout + done.stderr
