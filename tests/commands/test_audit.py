from pathlib import Path

import pytest

from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.audit.command import Request, audit
from verifier.errors import VerifierError
from verifier.report import json_file
from verifier.report.wording import QUESTIONS
from verifier.rules import BUILT_IN

ROOT = Path(__file__).parents[2]


def test_verdicts_on_sparks_functions(run):
    expected = {"levenshtein": "unsound", "length": "declared", "coalesce": "tolerant", "concat_ws": "tolerant"}
    expected |= dict.fromkeys(["trim", "concat", "round"], "missed")
    report = run(audit, Request((*expected, "sum")))
    assert {f.name: f.null_intolerance for f in report.functions} == expected
    assert report.other_functions == {"sum": "aggregate"}
    [untrue] = [f for f in report.findings if f.kind == "wrong-declaration"]
    assert (untrue.blame, untrue.actual.rows) == ("Levenshtein", (("-1",),))
    assert "StringTrim" in next(f.advice for f in report.functions if f.name == "trim")
    assert {f.expression for f in report.functions if f.intolerant_in_children} == {"StringTrim", "Concat", "Round"}


def test_each_fault_of_the_example_is_caught_and_its_twin_passes(run):
    report = run(audit, Request(code=UserCode((ROOT / "examples/new-expression",))))
    answers = {f.name: {check.question: check.answer for check in f.checks} for f in report.functions}
    assert answers == {"faulty_percent": dict.fromkeys(QUESTIONS, "no"), "percent": dict.fromkeys(QUESTIONS, "yes")}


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


@pytest.mark.thorough
def test_the_rule_adds_just_what_the_audit_confirms(run):
    """A class counts if all the functions that it serves agree."""
    functions = run(audit, Request()).functions
    confirmed = {f.expression for f in functions if f.intolerant_in_children}
    doubted = {f.expression for f in functions if not f.intolerant_in_children}
    assert BUILT_IN["null-intolerance"].intolerant == confirmed - doubted
