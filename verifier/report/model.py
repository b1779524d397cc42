"""A command's results, with the facts of its run. `report.json` holds them field for field."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from verifier.campaign.counts import RuleResult
from verifier.commands.results import Results
from verifier.report.sections import in_order
from verifier.triage.finding import Confirmation, Finding
from verifier.version import __version__

FORMAT = 1
_FEW_RULES = 10


@dataclass(frozen=True)
class Report(Results):
    command: str = ""
    version: str = __version__
    seconds: float = 0.0

    @staticmethod
    def of(results: Results, command: str, seconds: float = 0.0) -> Report:
        """Its findings are in reading order, and name their files."""
        report = Report(**vars(results), command=command, seconds=seconds)
        return replace(report, findings=_with_files(in_order(results.findings)))

    @property
    def failing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.fails(strict=self.strict)]

    @property
    def has_few_rules(self) -> bool:
        return len(self.rules) <= _FEW_RULES

    @property
    def rules_to_show(self) -> list[RuleResult]:
        return [rule for rule in self.rules if rule.fired or self.has_few_rules]

    @property
    def idle_rules(self) -> list[str]:
        """Those that never fired, where they are too many for the table."""
        return [] if self.has_few_rules else [rule.name for rule in self.rules if not rule.fired]


def _with_files(findings: list[Finding]) -> list[Finding]:
    seen: Counter[str] = Counter()
    placed = []
    for finding in findings:
        # One cause can show in several of the user's files.
        seen[finding.id] += 1
        folder = f"findings/{finding.id}" + (f"-{seen[finding.id]}" if seen[finding.id] > 1 else "")
        # A script on plain PySpark would say that a fault which shows only in memory is gone.
        repro = "" if finding.confirmed_by is Confirmation.MEMORY else f"{folder}/repro.py"
        placed.append(replace(finding, case=f"{folder}/case.sql", repro=repro))
    return placed
