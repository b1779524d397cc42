"""What a reader sees first, and what fits."""

import io
from dataclasses import replace
from pathlib import Path

import pytest
from rich.console import Console

from tests.builders import ONE, finding
from verifier.campaign.counts import RuleResult
from verifier.commands.results import Results
from verifier.oracles.kinds import Kind
from verifier.progress import Activity
from verifier.report import markdown, terminal
from verifier.report.files import report_files
from verifier.report.model import Report
from verifier.report.sections import Section, section_of
from verifier.triage.finding import Confirmation, Status

RULES = [RuleResult("in-coalescing", cases=9, fired=8, proved=8, executed=9, laws=2, laws_proved=2, rejected=3)]
FIXED = finding("With", status=Status.FIXED, rule="lazy-with")


def report_of(**fields):
    return Report.of(Results(spark="4.3.0", **fields), "check")


def screen(report, width=120, **options):
    text = io.StringIO()
    terminal.show(Console(file=text, width=width), report, Path("out"), **options)
    return text.getvalue()


@pytest.mark.parametrize("name", ["terminal", "summary.md", "report.html", "report.json"])
def test_wrong_values_come_first_and_what_is_not_promised_stands_apart(name):
    in_order = [
        finding("z", blame="Last"),
        finding("error", Kind.NEW_ERROR),
        finding("order", Kind.NEW_ERROR, order_dependent=True),
        FIXED,
        finding("theirs", status=Status.UNRELATED),
    ]
    report = report_of(findings=in_order[::-1], rules=RULES)
    text = screen(report) if name == "terminal" else report_files(report)[name]
    places = [text.index(found.id) for found in in_order]
    assert places == sorted(places)
    if name != "report.json":
        assert places[1] < text.index("which Spark does not promise") < places[2]
        assert places[-1] < text.index("in-coalescing")


def test_a_finding_that_fails_nothing_takes_one_line_unless_verbose():
    report = report_of(findings=[FIXED], rules=RULES)
    [line] = [line for line in screen(report).splitlines() if FIXED.id in line]
    assert line.endswith("(fixed by lazy-with)")
    assert (FIXED.sql in screen(report), FIXED.sql in screen(report, verbose=True)) == (False, True)


def test_a_failing_finding_has_its_case_its_columns_and_its_replay():
    wrong = finding()
    lines = [" ".join(line.split()) for line in screen(report_of(findings=[wrong])).splitlines()]
    replay = f"replay: verifier query out/findings/{wrong.id}/case.sql"
    assert lines[3:8] == [wrong.sql, "columns: total", "expected: 1", "actual: 2", replay]


def test_no_header_is_cut_on_a_narrow_terminal():
    head, row = screen(report_of(rules=RULES), width=30).splitlines()[:2]
    assert " ".join(head.split()) == "rule laws proved cases rejected fired proved bounded refuted unknown executed"
    assert " ".join(row.split()) == "in-coalescing 2/2 9 3 8 8 0 0 0 9"


def test_a_run_that_was_cut_short_names_what_it_did_not_reach():
    text = screen(report_of(complete=False, not_reached=["lazy-with", "null-intolerance"]))
    assert "Not reached: lazy-with; null-intolerance." in text
    assert "INCONCLUSIVE, incomplete" in text


def test_progress_has_a_unit_and_a_total():
    assert str(Activity("auditing", 3, 473, "functions")) == "auditing: 3 of 473 functions"


def test_the_job_summary_stays_under_githubs_limit_and_keeps_its_first_findings():
    findings = [finding(f"cause {number}", sql="é" * 6000) for number in range(300)]
    report = report_of(findings=findings, warnings=["w" * 10_000] * 500)
    summary = markdown.summary(report)
    assert 900_000 < len(summary.encode()) < 2**20
    assert (report.findings[0].id in summary, summary.count("```") % 2) == (True, 0)
    assert summary.endswith("It is in report.html.\n")


def test_a_fault_that_plain_pyspark_does_not_show_gets_no_script():
    in_memory = replace(FIXED, confirmed_by=Confirmation.MEMORY)
    names = [Path(name).name for name in report_files(report_of(findings=[in_memory]))]
    assert ("case.sql" in names, "repro.py" in names) == (True, False)


def test_an_extra_evaluation_is_a_wrong_value_only_if_the_rows_show_it():
    shown = finding(kind=Kind.EXTRA_EVALUATION)
    only_counted = replace(shown, actual=replace(ONE, draws=2))
    assert [section_of(shown), section_of(only_counted)] == [Section.WRONG_VALUES, Section.OTHER_FAULTS]
