"""The gate's unit of work. A chunk depends on nothing but its subject, the seed and its number."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from strategies.queries import Example
from verifier.checks.subject import Subject
from verifier.checks.trial import Suspect, Trial, Verdicts
from verifier.ir.case import Case, Settings
from verifier.smt.prover import Question
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import RejectedError, Spark

_AHEAD = 3


@dataclass
class CaseResult:
    key: bytes
    """The same for the same query on the same tables."""
    trials: list[Verdicts] = field(default_factory=list)
    rejected: str | None = None
    crash: tuple[Example, str] | None = None
    """The case on which Spark died or hung twice, and how."""
    warnings: list[str] = field(default_factory=list)

    @property
    def suspects(self) -> list[Suspect]:
        return [suspect for trial in self.trials for suspect in trial.suspects]


def key_of(case: Case) -> bytes:
    return hashlib.blake2b(repr((case.query, case.tables)).encode(), digest_size=8).digest()


class Runner:
    """Takes examples through the gate, a few at a time, so that proving one overlaps with running another."""

    def __init__(self, spark: Spark, subject: Subject, modes: Sequence[Settings], question: Question) -> None:
        self._spark, self._subject, self._modes, self._question = spark, subject, modes, question

    def run(self, examples: Sequence[Example]) -> Iterator[CaseResult]:
        remaining = deque(examples)
        while remaining:
            try:
                for result in self._overlapped(list(remaining)):
                    remaining.popleft()
                    yield result
            except SparkDiedError as error:
                # Any of those under way may be the cause, so each is tried alone.
                warnings = [f"{error}. It was restarted at this case: {remaining[0].case.query}"]
                for _ in range(min(2 * _AHEAD + 1, len(remaining))):
                    result = self._alone(remaining.popleft())
                    result.warnings, warnings = warnings, []
                    yield result

    def _alone(self, example: Example) -> CaseResult:
        try:
            return next(self._overlapped([example]))
        except SparkDiedError as error:
            return CaseResult(key_of(example.case), crash=(example, str(error)))

    def _overlapped(self, examples: Sequence[Example]) -> Iterator[CaseResult]:
        planned: dict[int, list[Trial]] = {}
        results = [CaseResult(key_of(example.case)) for example in examples]
        for front in range(len(examples) + 2 * _AHEAD):
            if front < len(examples):
                planned[front] = self._plan(examples[front])
            if (middle := front - _AHEAD) in planned:
                planned[middle] = [trial for trial in planned[middle] if self._started(trial, results[middle])]
            if (back := front - 2 * _AHEAD) in planned:
                for trial in planned.pop(back):
                    with trial.lab:
                        results[back].trials.append(trial.judge())
                yield results[back]

    def _plan(self, example: Example) -> list[Trial]:
        # A case's own settings win over the mode.
        cases = dict.fromkeys(example.case.beneath(mode) for mode in self._modes)
        return [Trial(self._spark, self._subject, case, example.databases, self._question) for case in cases]

    def _started(self, trial: Trial, result: CaseResult) -> bool:
        try:
            trial.lab.analyze()
            trial.prove_and_run()
        except RejectedError as error:
            result.rejected = str(error)
            trial.lab.close()
            return False
        return True
