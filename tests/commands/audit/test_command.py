import re
from pathlib import Path

import pytest

from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.audit.command import Request, audit
from verifier.errors import VerifierError
from verifier.report import json_file
from verifier.rules import BUILT_IN
from verifier.triage import baseline
from verifier.triage.finding import ChecklistLine

ROOT = Path(__file__).parents[3]


def test_verdicts_on_sparks_functions(run):
    expected = {"levenshtein": "unsound", "length": "declared", "coalesce": "tolerant", "concat_ws": "tolerant"}
    expected |= dict.fromkeys(["trim", "concat", "round"], "missed")
    report = run(audit, Request(tuple(expected)), ansi="on")
    assert {f.name: f.null_intolerance for f in report.functions} == expected
    [untrue] = [f for f in report.findings if f.kind == "wrong-declaration"]
    assert (untrue.blame, untrue.expected.rows, untrue.actual.rows) == ("Levenshtein", (("NULL",),), (("0",),))
    assert "StringTrim" in next(f.advice for f in report.functions if f.name == "trim")
    assert {f.expression for f in report.functions if f.intolerant_in_children} == {"StringTrim", "Concat", "Round"}


def test_each_fault_of_the_example_is_caught_and_its_twin_passes(run):
    report = run(audit, Request(code=UserCode((ROOT / "examples/new-expression",))))
    answers = {f.name: {check.question: check.answer for check in f.checks} for f in report.functions}
    assert {answers["faulty_percent"][line] for line in list(ChecklistLine)[:7]} == {"no"}
    assert set(answers["percent"].values()) == {"yes"}
    # An id from the Spark method that called it would be that of every other function's ArithmeticException too.
    [unclassed] = [finding for finding in report.findings if finding.question == "errors"]
    assert unclassed.id == unclassed.first_scheme_id


def test_a_backend_mismatch_that_another_line_explains_does_not_hide_one_that_none_does(run, tmp_path):
    """The example's backends differ on NULL, and its generated code also overflows."""
    (tmp_path / "large.sql").write_text("SELECT faulty_percent(2000000000, 3)")
    request = Request(("faulty_percent",), UserCode((ROOT / "examples/new-expression",)), (tmp_path / "large.sql",))
    [finding] = [finding for finding in run(audit, request).findings if finding.question == "backends"]
    part = re.search(r"VALUES \((\d+), \d+\)", finding.sql)
    assert 100 * int(part[1]) >= 2**31


def test_since_leaves_out_what_the_report_has(run, tmp_path):
    earlier = tmp_path / "report.json"
    earlier.write_text(json_file.render(run(audit, Request(("ascii",)))))
    assert [f.name for f in run(audit, Request(("ascii", "sqrt"), since=earlier)).functions] == ["sqrt"]


def test_a_misspelt_function_gets_a_suggestion(run):
    with pytest.raises(VerifierError, match="Did you mean levenshtein"):
        run(audit, Request(("levenstein",)))


def test_one_error_in_several_functions_is_one_finding(run):
    names = {"xpath", "xpath_int", "xpath_string"}
    [finding] = [f for f in run(audit, Request(tuple(sorted(names)))).findings if f.question == "errors"]
    assert {finding.function, *(symptom.function for symptom in finding.also)} == names


def test_backends_that_differ_only_where_another_line_fails_are_that_finding(run):
    [finding] = run(audit, Request(("levenshtein",))).findings
    assert (finding.kind, [symptom.kind for symptom in finding.also]) == ("wrong-declaration", ["backend-mismatch"])
    assert (
        run(audit, Request(("levenshtein",)), baseline=tuple(baseline.updated([], [finding], []))).outcome == "passed"
    )


@pytest.mark.thorough
def test_functions_that_run_one_class_share_its_backend_mismatch(run):
    names = {"make_timestamp", "make_timestamp_ltz", "try_make_timestamp"}
    report = run(audit, Request((*sorted(names), "trunc", "date_trunc")))
    mismatches = [f for f in report.findings if f.question == "backends"]
    functions = {frozenset({f.function, *(symptom.function for symptom in f.also)}) for f in mismatches}
    assert functions == {frozenset(names), frozenset({"trunc"}), frozenset({"date_trunc"})}


def test_a_finding_keeps_only_the_settings_that_matter(run):
    report = run(audit, Request(("unbase64", "trunc", "levenshtein")), conf=(("spark.sql.shuffle.partitions", "3"),))
    settings = {f.function: re.findall(r"SET spark.sql.(\S+);", f.sql) for f in report.findings}
    assert settings == {
        "unbase64": [],
        "trunc": ["ansi.enabled=true"],
        "levenshtein": ["codegen.wholeStage=false", "codegen.factoryMode=NO_CODEGEN"],
    }


@pytest.mark.thorough
def test_the_rule_adds_just_what_the_audit_confirms(run):
    """A class counts if all the functions that it serves agree."""
    functions = run(audit, Request()).functions
    confirmed = {f.expression for f in functions if f.intolerant_in_children}
    doubted = {f.expression for f in functions if not f.intolerant_in_children}
    assert BUILT_IN["null-intolerance"].intolerant == confirmed - doubted
