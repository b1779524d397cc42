"""Adds up the results of one subject's cases."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from verifier.checks.subject import EVERY_RULE, Subject
from verifier.report.model import Comparison, Report, RuleResult
from verifier.spark.results import short_name

VERDICTS = ("refuted", "unknown", "bounded", "proved")
"""Worst first."""


@dataclass
class Verdicts:
    """The counts of one case in one mode."""

    by_rule: dict[str, str] = field(default_factory=dict)
    """The worst verdict of each Catalyst rule that fired."""
    reasons: dict[str, str] = field(default_factory=dict)
    assumptions: dict[str, list[str]] = field(default_factory=dict)
    toggled: bool = False
    fired_when_off: bool = False
    differs_from_base: bool = False
    rows: int = 0
    rows_with_result: int = 0
    warnings: list[str] = field(default_factory=list)

    def note(self, rule: str, verdict: str) -> None:
        self.by_rule[rule] = min(self.by_rule.get(rule, "proved"), verdict, key=VERDICTS.index)


@dataclass
class CaseResult:
    key: str
    """The same for the same query on the same tables."""
    trials: list[Verdicts] = field(default_factory=list)
    rejected: str | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Heading:
    """What counting needs to know of a subject."""

    name: str
    watch: tuple[str, ...]
    rows: tuple[str, ...]
    """Its lines in the summary."""
    named: bool
    has_switch: bool
    base: str | None

    @staticmethod
    def of(subject: Subject, rows: list[str]) -> Heading:
        base = subject.base.name if subject.base else None
        return Heading(subject.name, subject.watch, tuple(rows), subject.named, subject.off is not None, base)


class Tally:
    def __init__(self, heading: Heading, report: Report) -> None:
        self.heading = heading
        self._report = report
        self.rows = {name: RuleResult(name, toggled=0 if heading.has_switch else None) for name in heading.rows}
        report.rules += self.rows.values()
        self.comparison = Comparison(heading.name, heading.base) if heading.base else None
        report.comparisons += [self.comparison] if self.comparison else []
        self._seen: set[str] = set()
        self._fired: set[str] = set()
        self._fired_when_off = False
        self._rejected = ""

    @property
    def cases(self) -> int:
        return len(self._seen)

    @property
    def telling(self) -> int:
        """The cases that show something: those that a patch changes, or else those that the rule fires on."""
        return self.comparison.plans_differ if self.comparison else min(row.fired for row in self.rows.values())

    def add(self, result: CaseResult) -> None:
        for warning in [*result.warnings, *(w for trial in result.trials for w in trial.warnings)]:
            self._report.warn(warning)
        if result.rejected and not result.trials:
            self._rejected = result.rejected
        if result.key in self._seen or not result.trials:
            return
        self._seen.add(result.key)
        self._fired_when_off |= any(trial.fired_when_off for trial in result.trials)
        if self.comparison:
            self.comparison.cases += 1
            self.comparison.plans_differ += any(trial.differs_from_base for trial in result.trials)
        every = self.heading.watch == EVERY_RULE
        verdicts: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
        for trial in result.trials:
            for rule, verdict in trial.by_rule.items():
                self._fired.add(rule)
                row = self.rows[short_name(rule) if every else self.heading.name]
                verdicts[row.name].append((verdict, trial.reasons.get(rule)))
                row.assumptions = sorted({*row.assumptions, *trial.assumptions.get(rule, ())})
        for row in self.rows.values():
            row.cases += 1
            if row.name in verdicts or not every:
                self._count(row, result, verdicts.get(row.name, []))

    def _count(self, row: RuleResult, result: CaseResult, verdicts: list[tuple[str, str | None]]) -> None:
        row.executed += any(trial.rows_with_result for trial in result.trials)
        row.rows += sum(trial.rows for trial in result.trials)
        row.rows_with_result += sum(trial.rows_with_result for trial in result.trials)
        if row.toggled is not None:
            row.toggled += any(trial.toggled for trial in result.trials)
        if verdicts:
            verdict, reason = min(verdicts, key=lambda pair: VERDICTS.index(pair[0]))
            row.fired += 1
            setattr(row, verdict, getattr(row, verdict) + 1)
            if verdict == "unknown" and reason:
                row.reasons[reason] += 1

    def doubts(self) -> list[str]:
        """Why this subject has not really been tested."""
        heading, name = self.heading, self.heading.name
        if not self._seen:
            return [f"{name}: Spark accepted no case. {self._rejected}".strip()]
        if self.comparison:
            same = f"{name}: no plan differs from that of {heading.base} in {self.cases} cases."
            return [] if self.comparison.plans_differ else [f"{same} Give --corpus a query that the patch changes."]
        if not heading.named:
            return []
        idle = [short_name(rule) for rule in heading.watch if rule not in self._fired]
        if idle:
            which = "" if idle == [short_name(name)] else f" ({', '.join(idle)})"
            return [f"{name} never fired in {self.cases} cases{which}, so nothing was shown about it."]
        if heading.watch and (self._fired_when_off or self.rows[name].toggled == 0):
            return [f"Switching {name} off changed no plan, so its runs off and on compared nothing."]
        return []
