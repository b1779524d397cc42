from dataclasses import replace
from pathlib import Path

import pytest

from verifier.campaign.schedule import Extent
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.check import Request, check
from verifier.errors import VerifierError
from verifier.rules import BUILT_IN
from verifier.triage.baseline import Known

FEW = Extent(examples=20)
SWITCH = BUILT_IN["in-coalescing"].switch


def test_lazy_with_fixes_both_bugs_of_stock_spark(run, spark):
    if spark.installation.release < (4, 0):
        assert "not applicable" in run(check, Request(("lazy-with",))).warnings[0]
        return
    report = run(check, Request(("lazy-with",), extent=Extent(100)))
    assert report.outcome == "passed"
    [row] = report.rules
    assert (row.laws_proved, row.fired, row.proved, row.executed) == (row.laws, 100, 100, 100)
    fixed = {(f.kind, f.cause): f for f in report.findings if (f.status, f.blame) == ("fixed", "RewriteWithExpression")}
    double_draw, early_error = fixed["extra-evaluation", "With"], fixed["new-error", "order of evaluation"]
    assert double_draw.actual.draws > double_draw.expected.draws
    assert early_error.actual.error
    assert max(len(double_draw.query), len(early_error.query)) < 120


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
    assert row.fired == row.executed == 20
    assert row.proved >= 18 and row.toggled


@pytest.mark.parametrize(
    "name", ["ConstantPropagation", pytest.param("ReplaceExceptWithFilter", marks=pytest.mark.thorough)]
)
def test_the_search_keeps_many_shapes_and_so_reaches_a_narrow_bug(run, name):
    report = run(check, Request((name,), extent=Extent(24)), shrink_seconds=1)
    assert name in {finding.blame for finding in report.findings if finding.status == "new"}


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
