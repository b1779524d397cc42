"""Adds up the results of one subject's cases."""

from __future__ import annotations

from collections import defaultdict

from verifier.checks.chunks import CaseResult
from verifier.checks.subject import EVERY_RULE, Subject
from verifier.checks.trial import VERDICTS
from verifier.report.model import Report, RuleResult
from verifier.spark.results import short_name


class Tally:
    def __init__(self, subject: Subject, report: Report, rules: list[str]) -> None:
        self.subject = subject
        self._report = report
        self.rows = {name: RuleResult(name, toggled=None if subject.off is None else 0) for name in rules}
        report.rules += self.rows.values()
        self._seen: set[bytes] = set()
        self._fired: set[str] = set()
        self._fired_when_off = False
        self._rejected: list[str] = []

    @property
    def cases(self) -> int:
        return len(self._seen)

    def add(self, result: CaseResult) -> None:
        for warning in [*result.warnings, *(w for trial in result.trials for w in trial.warnings)]:
            self._report.warn(warning)
        if result.rejected and not result.trials:
            self._rejected[1:] = [result.rejected]
        if result.key in self._seen or not result.trials:
            return
        self._seen.add(result.key)
        self._fired_when_off |= any(trial.fired_when_off for trial in result.trials)
        verdicts: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
        for trial in result.trials:
            for rule, verdict in trial.by_rule.items():
                self._fired.add(rule)
                row = self.rows[self.subject.row_of(rule)]
                verdicts[row.name].append((verdict, trial.reasons.get(rule)))
                row.assumptions = sorted({*row.assumptions, *trial.assumptions[rule]})
        for row in self.rows.values():
            row.cases += 1
            if row.name in verdicts or self.subject.watch != EVERY_RULE:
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
        subject = self.subject
        if not self._seen:
            return [f"{subject.name}: Spark accepted no case. {' '.join(self._rejected[-1:])}".strip()]
        if not subject.named:
            return []
        idle = [short_name(rule) for rule in subject.watch if rule not in self._fired]
        if idle:
            which = "" if idle == [short_name(subject.name)] else f" ({', '.join(idle)})"
            return [f"{subject.name} never fired in {self.cases} cases{which}, so nothing was shown about it."]
        if subject.watch and (self._fired_when_off or self.rows[subject.name].toggled == 0):
            return [f"Switching {subject.name} off changed no plan, so its runs off and on compared nothing."]
        return []
