from dataclasses import replace

import pytest

from verifier.campaign.schedule import Extent
from verifier.commands.check import Request, check
from verifier.rules import BUILT_IN

EXPOSED = "hoist-behind-guard"
# Only real jobs show that one, and they take a minute.
MUTANTS = [
    pytest.param(rule.name, mutant, marks=[pytest.mark.thorough] * (mutant == EXPOSED))
    for rule in BUILT_IN.values()
    for mutant in rule.mutants
]


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "mutant"), MUTANTS)
def test_the_gate_catches_the_mutant(run, spark, rule, mutant):
    if BUILT_IN[rule].since > spark.installation.release:
        pytest.skip("not applicable")
    # These are the first cases of the default run, so what they catch, it catches.
    for examples in (50, 200):
        request = Request((rule,), mutant=mutant, extent=Extent(examples))
        report = run(check, request, shrink_seconds=1)
        caught = [f for f in report.findings if f.status == ("exposed" if mutant == EXPOSED else "new")]
        if caught:
            break
    assert any(finding.confirmed_by == "query" and finding.expected != finding.actual for finding in caught)
    assert not [doubt for doubt in report.doubts if "disagree" in doubt]
    assert report.outcome == ("passed" if mutant == EXPOSED else "failed")
    assert replace(report, strict=True).outcome == "failed"
