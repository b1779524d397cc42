"""The gate's unit of work. A batch depends on nothing but its subject, the seed and its number."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from verifier.campaign.job_counts import JobCounts, hook_key, hooks_that_acted
from verifier.campaign.records import CaseRecord, TrialRecord
from verifier.ir.case import Case, Settings
from verifier.ir.verdict import Verdict
from verifier.oracles.crash import DEATH, DeathOracle
from verifier.oracles.kinds import Component
from verifier.oracles.registry import ORACLES
from verifier.oracles.subject import Scope, Subject
from verifier.oracles.trial import Trial
from verifier.smt.prove.prover import Question
from verifier.spark.errors import BridgeError, RejectedError, RequestError
from verifier.spark.executor import Executor, generated
from verifier.spark.jvm import SparkDiedError
from verifier.spark.outcomes import Outcome
from verifier.spark.results import short_name
from verifier.spark.session import Setup, Spark
from verifier.strategies.cases import Example
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.cause import Cause
from verifier.triage.examination import examine
from verifier.triage.finding import Status
from verifier.triage.patch import weighed_against_base
from verifier.triage.signature import Signature, key_of

_AHEAD = 3


@dataclass
class CheckedCase:
    record: CaseRecord
    candidates: list[Candidate] = field(default_factory=list)


def case_key(case: Case) -> str:
    return key_of(case.query, case.tables)


class Runner:
    """Takes examples through the oracles a few at a time, so that proving one overlaps with running another."""

    def __init__(self, spark: Spark, subject: Subject, modes: Sequence[Settings], question: Question) -> None:
        self._spark, self._subject, self._modes, self._question = spark, subject, modes, question

    def run(self, examples: Sequence[Example]) -> Iterator[CheckedCase]:
        remaining = deque(examples)
        while remaining:
            try:
                for checked in self._overlapped(list(remaining)):
                    remaining.popleft()
                    yield checked
            except SparkDiedError as error:
                # Any of those under way may be the cause, so each is tried alone.
                warnings = [f"{error}. It was restarted at this case: {remaining[0].case.query}"]
                for _ in range(min(2 * _AHEAD + 1, len(remaining))):
                    checked = self._alone(remaining.popleft())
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

    def _overlapped(self, examples: Sequence[Example]) -> Iterator[CheckedCase]:
        trials: dict[int, list[Trial]] = {}
        checked = [CheckedCase(CaseRecord(case_key(example.case))) for example in examples]
        for front in range(len(examples) + 2 * _AHEAD):
            if front < len(examples):
                trials[front] = self._trials(examples[front])
            if (middle := front - _AHEAD) in trials:
                trials[middle] = [trial for trial in trials[middle] if _prepared(trial, checked[middle].record)]
            if (back := front - 2 * _AHEAD) in trials:
                for trial in trials.pop(back):
                    _finish(trial, checked[back])
                yield checked[back]

    def _trials(self, example: Example) -> list[Trial]:
        # A case's own settings win over the mode.
        cases = dict.fromkeys(example.case.beneath(mode) for mode in self._modes)
        trials = [Trial(self._spark, self._subject, case, example.databases, self._question) for case in cases]
        for trial in trials:
            trial.history = example.history
        return trials


def is_fatal(signature: Signature) -> bool:
    """The subject takes Spark down. Each further case would cost a JVM, and say nothing new."""
    return signature.changes == (DEATH,) and signature.status is Status.NEW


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


def _finish(trial: Trial, checked: CheckedCase) -> None:
    with trial:
        try:
            candidates = examine(trial, ORACLES)
            record = _record_of(trial, candidates)
            if trial.twin:
                candidates = weighed_against_base(trial, candidates, ORACLES)
        except RequestError as error:
            checked.record.doubts.append(_unchecked(trial, error))
            return
    checked.record.trials.append(record)
    checked.record.doubts += trial.doubts
    checked.record.warnings += trial.warnings
    checked.candidates += [replace(candidate, origin=Origin(trial.subject.name)) for candidate in candidates]


def _unchecked(trial: Trial, error: RequestError) -> str:
    return f"A case that Spark accepts could not be checked. {error}\n{trial.executor.case.query}"


def _record_of(trial: Trial, candidates: Sequence[Candidate]) -> TrialRecord:
    if trial.analysis_error:
        return TrialRecord(differs_from_base=trial.twin is not None and trial.twin.plans_differ)
    executor, on, off = trial.executor, trial.planned, trial.planned_off
    filled = [i for i, database in enumerate(executor.databases) if any(database.values()) or not database]
    record = TrialRecord(
        toggled=off is not None and off.digest != on.digest,
        fired_when_off=off is not None and bool(off.steps),
        differs_from_base=trial.twin is not None and trial.twin.plans_differ,
        inputs=len(filled),
        inputs_with_result=sum(not executor.outcome(generated(on.handle), i).error for i in filled),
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
    objected = (step.rule for step, proof in trial.proofs if proof.verdict is Verdict.UNKNOWN and proof.witnesses)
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
