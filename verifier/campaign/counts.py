"""Adds up one subject's cases, and says why they may not earn it a pass."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from verifier.campaign.coverage import by_rule, lines_with_untaken_branches
from verifier.campaign.job_counts import HookResult, JobCounts, hook_key, hook_results
from verifier.campaign.records import CaseRecord, SubjectRecord
from verifier.ir.verdict import Verdict
from verifier.spark.results import short_name

_MOST_DOUBTS = 3
_FEW_WITNESSES, _WITNESS_SHARE = 3, 0.25
"""Most of Spark's own rules get a witness that does not reproduce on up to an eighth of their cases."""


@dataclass
class RuleResult:
    """Counts of distinct cases, but for `rows` and `rows_with_result`, which count databases."""

    name: str
    cases: int = 0
    fired: int = 0
    proved: int = 0
    bounded: int = 0
    refuted: int = 0
    unknown: int = 0
    executed: int = 0
    toggled: int | None = None
    """Cases whose final plans differ with the rule off and on; None for a non-excludable rule."""
    laws: int = 0
    laws_proved: int = 0
    rows: int = 0
    rows_with_result: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    assumptions: list[str] = field(default_factory=list)
    rejected: int = 0
    """Generated SQL that Spark did not take. It is not among the `cases`."""
    branches: int = 0
    branches_taken: int = 0
    untaken_at: list[str] = field(default_factory=list)
    """For a named rule or a patched one: each `File.scala:line` with a branch that no case took."""


@dataclass
class Comparison:
    """A patch against its base."""

    rule: str
    base: str
    cases: int = 0
    plans_differ: int = 0


class Counts:
    def __init__(self, subject: SubjectRecord) -> None:
        self.subject = subject
        self.rows = {name: RuleResult(name, toggled=0 if subject.is_excludable else None) for name in subject.rows}
        self.comparison = Comparison(subject.name, subject.base) if subject.base else None
        self.warnings: list[str] = []
        self.jobs = JobCounts()
        self._changed_by: Counter[str] = Counter()
        self._doubts: dict[str, None] = {}
        self._seen: set[str] = set()
        self._rejected: dict[str, str] = {}
        self._fired: set[str] = set()
        self._judged: Counter[str] = Counter()
        self._unreproduced: Counter[str] = Counter()
        self._fired_when_off = False
        self._branches = 0

    @property
    def cases(self) -> int:
        return len(self._seen)

    @property
    def telling(self) -> int:
        """The cases that show something: those that a patch changes, or else those that the rule fires on."""
        return self.comparison.plans_differ if self.comparison else min(row.fired for row in self.rows.values())

    @property
    def hooks(self) -> list[HookResult]:
        return hook_results(self.subject.hooks, self._changed_by)

    def results(self) -> list[RuleResult]:
        subject = self.subject
        rows = {name: replace(row, untaken_at=[]) for name, row in self.rows.items()}
        for rule, taken in by_rule(self._branches, subject.branches):
            row = rows[subject.name if subject.is_named else short_name(rule.rule)]
            row.branches += len(rule.places)
            row.branches_taken += taken.bit_count()
            if subject.is_named or rule.rule in subject.patched:
                row.untaken_at += lines_with_untaken_branches(rule, taken)
        return list(rows.values())

    def note(self, case: CaseRecord) -> None:
        """What must be said of a case, whether or not it is counted."""
        self.warnings += case.warnings
        self._doubts |= dict.fromkeys(case.doubts)

    def add(self, case: CaseRecord) -> None:
        self.note(case)
        self._branches |= int(case.branches, 16)
        if case.rejected and not case.trials:
            self._rejected[case.key] = case.rejected
            for row in self.rows.values():
                row.rejected = len(self._rejected)
        if case.key in self._seen or not case.trials:
            return
        self._seen.add(case.key)
        for trial in case.trials:
            self.jobs.add(trial.jobs)
        self._changed_by.update({key for trial in case.trials for key in trial.hooks})
        self._fired_when_off |= any(trial.fired_when_off for trial in case.trials)
        differs = any(trial.differs_from_base for trial in case.trials)
        if self.comparison:
            self.comparison.cases += 1
            self.comparison.plans_differ += differs
        fired = {rule for trial in case.trials for rule in trial.verdicts}
        self._fired |= fired
        # A patch does not answer for the steps that its base takes too.
        if differs or not self.comparison:
            self._judged.update(fired)
            self._unreproduced.update({rule for trial in case.trials for rule in trial.unreproduced})
        self._add_to_rows(case)

    def _add_to_rows(self, case: CaseRecord) -> None:
        verdicts: dict[str, list[tuple[Verdict, str | None]]] = defaultdict(list)
        for trial in case.trials:
            for rule, verdict in trial.verdicts.items():
                row = self.rows[self.subject.name if self.subject.is_named else short_name(rule)]
                verdicts[row.name].append((verdict, trial.reasons.get(rule)))
                row.assumptions = sorted({*row.assumptions, *trial.assumptions.get(rule, ())})
        for row in self.rows.values():
            row.cases += 1
            if self.subject.is_named or row.name in verdicts:
                _count(row, case, verdicts.get(row.name, []))

    def doubts_about_cases(self) -> list[str]:
        more = len(self._doubts) - _MOST_DOUBTS
        shown = [f"{self.subject.name}: {doubt}" for doubt in list(self._doubts)[:_MOST_DOUBTS]]
        return shown + ([f"{self.subject.name}: {more} more cases were left in doubt."] if more > 0 else [])

    def doubts_about_whole(self, blamed: Collection[str]) -> Iterator[str]:
        """Why this subject has not really been tested. `blamed` has the rules that a finding names."""
        if reason := self._why_untested():
            yield reason
        elif idle := [h for h in self.subject.hooks if not h.is_traced and not self._changed_by[hook_key(h)]]:
            yield (
                f"{self.subject.name}: {', '.join(map(str, idle))} changed no plan in {self.jobs.count} real jobs, so "
                "nothing was shown about it. Give --corpus a query that it changes, or --conf a setting that it needs."
            )
        for rule in self.subject.must_satisfy_solver:
            count, total = self._unreproduced[rule], self._judged[rule]
            is_persistent = count >= max(min(_FEW_WITNESSES, total), _WITNESS_SHARE * total, 1)
            if is_persistent and short_name(rule) not in blamed:
                yield (
                    f"{short_name(rule)}: in {count} of the {total} cases where it fired, the solver found rows "
                    "on which its step may be wrong, and Spark ran the step right on them. "
                    "So it is neither proved nor refuted. --verbose names what the model lacks, and "
                    "--allow-unproved lets the runs alone decide."
                )

    def _why_untested(self) -> str | None:
        subject, name = self.subject, self.subject.name
        if not self._seen:
            return f"{name}: no case could be checked. {next(reversed(self._rejected.values()), '')}".strip()
        if self.comparison:
            same = f"{name}: no plan differs from that of {subject.base} in {self.cases} cases."
            return None if self.comparison.plans_differ else f"{same} Give --corpus a query that the patch changes."
        if not subject.is_named:
            return None
        if idle := [short_name(rule) for rule in subject.watch if rule not in self._fired]:
            which = "" if idle == [short_name(name)] else f" ({', '.join(idle)})"
            return f"{name} never fired in {self.cases} cases{which}, so nothing was shown about it."
        if subject.watch and (self._fired_when_off or self.rows[name].toggled == 0):
            return f"Switching {name} off changed no plan, so its runs off and on compared nothing."
        return None


def _count(row: RuleResult, case: CaseRecord, verdicts: list[tuple[Verdict, str | None]]) -> None:
    row.executed += any(trial.inputs_with_result for trial in case.trials)
    row.rows += sum(trial.inputs for trial in case.trials)
    row.rows_with_result += sum(trial.inputs_with_result for trial in case.trials)
    if row.toggled is not None:
        row.toggled += any(trial.toggled for trial in case.trials)
    if verdicts:
        verdict, reason = min(verdicts, key=lambda pair: pair[0].strength)
        row.fired += 1
        setattr(row, verdict, getattr(row, verdict) + 1)
        if verdict is Verdict.UNKNOWN and reason:
            row.reasons[reason] += 1
