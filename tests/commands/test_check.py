from dataclasses import replace
from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.campaign.schedule import Extent
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.check import Request, check
from verifier.commands.results import StoppedError
from verifier.errors import VerifierError
from verifier.rules import BUILT_IN
from verifier.triage.baseline import Known

FEW = Extent(examples=20)
SWITCH = BUILT_IN["in-coalescing"].switch


@pytest.mark.thorough
def test_lazy_with_fixes_both_bugs_of_stock_spark(run, spark):
    if spark.installation.release < (4, 0):
        assert "not applicable" in run(check, Request(("lazy-with",))).warnings[0]
        return
    report = run(check, Request(("lazy-with",), extent=Extent(100)))
    assert report.outcome == "passed"
    [row] = report.rules
    assert (row.laws_proved, row.fired, row.proved, row.executed) == (row.laws, 100, 100, 100)
    fixed = {f.cause: f for f in report.findings if (f.status, f.blame) == ("fixed", "RewriteWithExpression")}
    evaluated_twice, early_error = fixed["With"], fixed["order of evaluation"]
    assert evaluated_twice.actual.draws > evaluated_twice.expected.draws
    assert early_error.actual.error
    assert max(len(evaluated_twice.query), len(early_error.query)) < 120


def test_one_cause_with_several_symptoms_is_one_finding(run):
    report = run(check, Request(("ReorderAssociativeOperator",), extent=Extent(50)), shrink_seconds=3)
    [finding] = [finding for finding in report.findings if finding.status == "new"]
    assert (finding.kind, finding.expected.rows != finding.actual.rows) == ("wrong-result", True)
    assert "new-error" in {symptom.kind for symptom in finding.also}


@pytest.mark.thorough
def test_an_interrupt_reports_the_mismatches_that_were_not_yet_minimized(pool):
    def interrupt(activity):
        if activity.done == 30:
            raise KeyboardInterrupt

    request = Request(("SimplifyCaseConversionExpressions", "OptimizeIn"), extent=Extent(50))
    with pytest.raises(StoppedError) as stopped:
        check(pool, request, Options(progress=interrupt))
    results = stopped.value.results
    assert (results.outcome, results.rules[0].refuted > 0) == ("failed", True)
    assert {(f.blame, f.confirmed_by) for f in results.findings if f.status == "new"} == {(request.names[0], "untried")}
    assert results.not_reached == [f"the rest of {request.names[0]} (it had 30 of 50 cases)", "OptimizeIn"]


def test_another_seed_gives_other_cases(run):
    first, other = (run(check, Request(("in-coalescing",), extent=FEW), seed=seed) for seed in (3, 4))
    assert first.rules != other.rules


def test_a_rule_that_never_fires_is_inconclusive(run):
    report = run(check, Request(("in-coalescing",), extent=FEW), conf=((SWITCH, "false"),))
    assert (report.outcome, "never fired" in report.doubts[0]) == ("inconclusive", True)


def test_a_switch_that_changes_nothing_is_inconclusive(run):
    report = run(check, Request(("in-coalescing",), extent=FEW), conf=((SWITCH, "true"),))
    assert (report.outcome, "changed no plan" in report.doubts[0]) == ("inconclusive", True)


def test_one_of_sparks_rules_is_checked_by_name(run):
    report = run(check, Request(("OptimizeIn",), extent=FEW))
    [row] = report.rules
    assert row.fired == 20 and row.executed >= 18  # A generated case may raise on every row.
    assert row.proved >= 18 and row.toggled


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["ConstantPropagation", "ReplaceExceptWithFilter"])
def test_the_search_keeps_many_shapes_and_so_reaches_a_narrow_bug(run, name):
    report = run(check, Request((name,), extent=Extent(24)), shrink_seconds=1)
    assert name in {finding.blame for finding in report.findings if finding.status == "new"}


@pytest.mark.thorough
def test_a_real_bug_is_found_unaided_and_a_baseline_keeps_it_known(run):
    request = Request(("SimplifyCaseConversionExpressions",), extent=Extent(30))
    found = run(check, request)
    assert found.outcome == "failed"
    baseline = tuple(Known.of(finding) for finding in found.findings if finding.status == "new")
    later = run(check, request, seed=1, baseline=baseline)
    assert later.outcome == "passed"
    assert {f.id for f in later.findings if f.status == "known"} == {entry.id for entry in baseline}

    gone = replace(baseline[0], id="000000", statements=("SELECT lower(lower('a'))",))
    assert run(check, replace(request, extent=Extent(1)), baseline=(*baseline, gone)).stale == ["000000"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request(("in-coalesing",)), "Did you mean in-coalescing"),
        (Request(("OptimiseIn",)), "Did you mean OptimizeIn"),
        (Request(("lazy-with",), mutant="none"), "inline-always"),
        (Request(("java.lang.String",)), "neither a Rule"),
        (Request(code=UserCode(extensions=("acme.Missing",))), "no class acme.Missing"),
        (Request(code=UserCode(jars=(Path(__file__),))), "not a jar"),
    ],
)
def test_bad_requests_name_their_cause(run, request_, message):
    with pytest.raises(VerifierError, match=message):
        run(check, request_)
