"""The gate's unit of work. A batch depends on nothing but its subject, the seed and its number."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from verifier.campaign.job_counts import JobCounts, hook_key, hooks_that_acted
from verifier.campaign.nearby import examples_near
from verifier.campaign.records import CaseRecord, TrialRecord, case_key
from verifier.ir.case import Settings
from verifier.ir.verdict import Verdict
from verifier.oracles.crash import DEATH, DeathOracle
from verifier.oracles.economy import Economy
from verifier.oracles.kinds import Component
from verifier.oracles.registry import ORACLES
from verifier.oracles.subject import Scope, Subject
from verifier.oracles.trial import Trial
from verifier.smt.prove.prover import Question
from verifier.spark.errors import BridgeError, RejectedError, RequestError
from verifier.spark.executor import Executor, generated
from verifier.spark.jvm import SparkDiedError
from verifier.spark.outcomes import Outcome
from verifier.spark.results import Planned, short_name
from verifier.spark.session import Setup, Spark
from verifier.strategies.cases import Example
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.cause import Cause
from verifier.triage.examination import examine
from verifier.triage.finding import Status
from verifier.triage.patch import weighed_against_base
from verifier.triage.signature import Signature

_AHEAD = 3
_CASES_A_SEARCH = 10
"""So many come between two searches near a case."""


@dataclass
class CheckedCase:
    record: CaseRecord
    candidates: list[Candidate] = field(default_factory=list)
    novel: Example | None = None
    """The example, if it took a branch or gave a plan shape that is new in its batch."""
    outlines: dict[str, int] = field(default_factory=dict)
    """That shape, by the short name of the rule that it was written for."""


_UnderWay = tuple[Example, list[Trial], CheckedCase]


class Runner:
    """Takes examples through the oracles a few at a time, so that proving one overlaps with running another."""

    def __init__(
        self,
        spark: Spark,
        subject: Subject,
        modes: Sequence[Settings],
        question: Question,
        economy: Economy | None = None,
    ) -> None:
        self._spark, self._subject, self._modes, self._question = spark, subject, modes, question
        self._economy = economy
        self._branches, self._outlines = 0, set[int]()
        self._cases_since_search = _CASES_A_SEARCH

    def run(self, examples: Iterable[Example]) -> Iterator[CheckedCase]:
        """It reads only a few examples ahead."""
        source, under_way = iter(examples), deque[Example]()

        def noted() -> Iterator[Example]:
            for example in source:
                under_way.append(example)
                yield example

        while True:
            try:
                for checked in self._overlapped(noted()):
                    under_way.popleft()
                    yield checked
                return
            except SparkDiedError as error:
                if not under_way:
                    raise
                # Any of those under way may be the cause, so each is tried alone.
                is_told = any(example.death for example in under_way)
                warnings = [] if is_told else [_restarted(str(error), under_way[0])]
                while under_way:
                    checked = self._alone(under_way.popleft())
                    checked.record.warnings, warnings = warnings + checked.record.warnings, []
                    yield checked
                    if any(is_fatal(candidate.signature) for candidate in checked.candidates):
                        return

    def _alone(self, example: Example) -> CheckedCase:
        try:
            return next(self._overlapped([example]))
        except SparkDiedError as error:
            return self._died_twice(example, str(error))

    def _died_twice(self, example: Example, how: str) -> CheckedCase:
        subject, case, record = self._subject, example.case, CaseRecord(case_key(example.case))
        if subject.off is None:
            record.doubts.append(f"{how}, twice, and no rule can be switched off to tell why: {case.query}")
            return CheckedCase(record)
        expected = self._unoptimized_outcome(example, subject.off)
        blame, status = (short_name(subject.name), Status.NEW) if expected else (Component.UNKNOWN, Status.UNRELATED)
        mismatch = DeathOracle().mismatch(blame, subject.on, expected or Outcome(), how)
        databases, origin = tuple(example.databases), Origin(subject.name)
        return CheckedCase(
            record, [Candidate(mismatch, status, Cause.named(DEATH), case, databases, subject.off, None, origin)]
        )

    def _unoptimized_outcome(self, example: Example, off: Setup) -> Outcome | None:
        """None unless Spark gets through the case with the subject off."""
        try:
            with Executor(self._spark, example.case, example.databases, off) as executor:
                executor.run(generated(executor.optimized(off).value.handle))
                return executor.outcome(executor.unoptimized, 0)
        except (SparkDiedError, RequestError):
            return None

    def _overlapped(self, examples: Iterable[Example]) -> Iterator[CheckedCase]:
        planning, running = deque[_UnderWay](), deque[_UnderWay]()

        def advanced(ahead: int) -> Iterator[CheckedCase]:
            while len(planning) > ahead:
                example, trials, checked = planning.popleft()
                running.append((example, [trial for trial in trials if _prepared(trial, checked.record)], checked))
            while len(running) > ahead:
                yield self._finished(*running.popleft())

        try:
            for example in examples:
                record = CaseRecord(case_key(example.case))
                record.warnings += [_restarted(example.death, example)] if example.death else []
                planning.append((example, self._trials(example), CheckedCase(record)))
                # A suspect may end the run, so it waits for no later case.
                yield from advanced(0 if example.is_suspect else _AHEAD)
            yield from advanced(0)
        finally:
            for trial in (trial for _, trials, _ in (*planning, *running) for trial in trials):
                trial.executor.close()

    def _finished(self, example: Example, trials: Sequence[Trial], checked: CheckedCase) -> CheckedCase:
        self._cases_since_search += 1
        for trial in trials:
            if (record := _finish(trial, checked)) is None or trial.analysis_error:
                continue
            self._note_what_is_new(example, trial.planned, checked)
            if record.unreproduced and not checked.candidates and self._cases_since_search > _CASES_A_SEARCH:
                self._cases_since_search = 0
                self._search_near(example, trial, checked)
        return checked

    def _note_what_is_new(self, example: Example, planned: Planned, checked: CheckedCase) -> None:
        if branches := planned.branches & ~self._branches:
            self._branches |= branches
            checked.record.branches, checked.novel = f"{int(checked.record.branches, 16) | branches:x}", example
        aimed = [s.rule for s in planned.steps if s.rule == example.aim or self._subject.scope is Scope.RULE]
        if aimed and planned.outline not in self._outlines:
            self._outlines.add(planned.outline)
            checked.outlines, checked.novel = {short_name(aimed[0]): planned.outline}, example

    def _search_near(self, example: Example, first: Trial, checked: CheckedCase) -> None:
        """The solver objects, and Spark does not confirm it. The model may only have missed the rows by a little."""
        for near in examples_near(example, first):
            trial = Trial(self._spark, self._subject, near.case, near.databases, self._question)
            trial.economy, trial.aim = Economy(share=0), example.aim
            further = CheckedCase(CaseRecord(checked.record.key))
            if _prepared(trial, further.record):
                _finish(trial, further)
            checked.candidates += further.candidates
            checked.record.doubts += further.record.doubts
            if further.candidates:
                return

    def _trials(self, example: Example) -> list[Trial]:
        # A case's own settings win over the mode.
        cases = dict.fromkeys(example.case.beneath(mode) for mode in self._modes)
        trials = [Trial(self._spark, self._subject, case, example.databases, self._question) for case in cases]
        for trial in trials:
            trial.history, trial.economy, trial.aim = example.history, self._economy, example.aim
        return trials


def is_fatal(signature: Signature) -> bool:
    """The subject takes Spark down. Each further case would cost a JVM, and say nothing new."""
    return signature.changes == (DEATH,) and signature.status is Status.NEW


def _restarted(death: str, example: Example) -> str:
    return f"{death}. It was restarted at this case: {example.case.query}"


def _prepared(trial: Trial, record: CaseRecord) -> bool:
    try:
        trial.prepare()
    except RejectedError as error:
        record.rejected = str(error)
    except BridgeError as error:
        record.doubts.append(_unchecked(trial, error))
    else:
        return True
    trial.executor.close()
    return False


def _finish(trial: Trial, checked: CheckedCase) -> TrialRecord | None:
    """None if it could not be checked, which is then a doubt."""
    with trial:
        try:
            candidates = examine(trial, ORACLES)
            record = _record_of(trial, candidates)
            if trial.twin:
                candidates = weighed_against_base(trial, candidates, ORACLES)
        except RequestError as error:
            checked.record.doubts.append(_unchecked(trial, error))
            return None
    checked.record.trials.append(record)
    checked.record.doubts += trial.doubts
    checked.record.warnings += trial.warnings
    checked.candidates += [replace(candidate, origin=Origin(trial.subject.name)) for candidate in candidates]
    return record


def _unchecked(trial: Trial, error: RequestError) -> str:
    return f"A case that Spark accepts could not be checked. {error}\n{trial.executor.case.query}"


def _record_of(trial: Trial, candidates: Sequence[Candidate]) -> TrialRecord:
    if trial.analysis_error:
        return TrialRecord(differs_from_base=trial.twin is not None and trial.twin.plans_differ)
    executor, on, off = trial.executor, trial.planned, trial.planned_off
    filled = [i for i, database in enumerate(executor.databases) if any(database.values()) or not database]
    outcomes = trial.outcomes
    record = TrialRecord(
        toggled=off is not None and off.digest != on.digest,
        fired_when_off=off is not None and bool(off.steps),
        differs_from_base=trial.twin is not None and trial.twin.plans_differ,
        inputs=len(filled),
        inputs_with_result=sum(not outcomes[i].error for i in filled),
        jobs=JobCounts.of(trial),
    )
    for step, proof in trial.proofs:
        record.note(step.rule, proof.verdict)
        if proof.assumptions:
            record.assumptions[step.rule] = sorted({*record.assumptions.get(step.rule, ()), *proof.assumptions})
        if proof.reason:
            record.reasons[step.rule] = proof.reason
    if trial.subject.scope is Scope.RULE:
        _note_what_only_jobs_saw(record, trial, candidates)
    record.hooks = [hook_key(hook) for hook in hooks_that_acted(trial) if hook in trial.subject.hooks]
    own = (c.mismatch.step for c in candidates if c.status in (Status.NEW, Status.ORDER_DEPENDENT))
    for rule in {step.rule for step in own if step} & record.verdicts.keys():
        record.note(rule, Verdict.REFUTED)
    objected = (step.rule for step, _ in trial.objections)
    record.unreproduced = [rule for rule in dict.fromkeys(objected) if record.verdicts[rule] is Verdict.UNKNOWN]
    return record


def _note_what_only_jobs_saw(record: TrialRecord, trial: Trial, candidates: Sequence[Candidate]) -> None:
    """A hook that is not traced, or a rule that fires only on real tables."""
    subject = trial.subject
    acted = {hook.name for hook in hooks_that_acted(trial) if hook in subject.untraced}
    acted |= {rule for job in trial.jobs for rule in job.rules if rule in subject.watch and rule not in subject.narrow}
    for rule in sorted(acted - record.verdicts.keys()):
        record.note(rule, Verdict.UNKNOWN)
        record.reasons[rule], record.toggled = "it changes a plan only in a real job", True
    if any(c.status is Status.NEW and c.mismatch.step is None for c in candidates):
        for rule in record.verdicts if subject.untraced or trial.jobs else ():
            record.note(rule, Verdict.REFUTED)
