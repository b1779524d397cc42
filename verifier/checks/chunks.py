"""The gate's unit of work. A chunk depends on nothing but its subject, the seed and its number."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from strategies.queries import Example
from verifier.checks.against.patch import PatchTrial
from verifier.checks.subject import Subject
from verifier.checks.tally import CaseResult
from verifier.checks.trial import Suspect, Trial
from verifier.ir.case import Case, Settings
from verifier.smt.prover import Question
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import RejectedError, Spark

_AHEAD = 3


@dataclass
class Tried:
    result: CaseResult
    suspects: list[Suspect] = field(default_factory=list)
    crash: tuple[Example, str] | None = None
    """The case on which Spark died or hung twice, and how."""


def key_of(case: Case) -> str:
    return hashlib.blake2b(ascii((case.query, case.tables)).encode(), digest_size=8).hexdigest()


class Runner:
    """Takes examples through the gate, a few at a time, so that proving one overlaps with running another."""

    def __init__(self, spark: Spark, subject: Subject, modes: Sequence[Settings], question: Question) -> None:
        self._spark, self._subject, self._modes, self._question = spark, subject, modes, question

    def run(self, examples: Sequence[Example]) -> Iterator[Tried]:
        remaining = deque(examples)
        while remaining:
            try:
                for tried in self._overlapped(list(remaining)):
                    remaining.popleft()
                    yield tried
            except SparkDiedError as error:
                # Any of those under way may be the cause, so each is tried alone.
                warnings = [f"{error}. It was restarted at this case: {remaining[0].case.query}"]
                for _ in range(min(2 * _AHEAD + 1, len(remaining))):
                    tried = self._alone(remaining.popleft())
                    tried.result.warnings, warnings = warnings, []
                    yield tried

    def _alone(self, example: Example) -> Tried:
        try:
            return next(self._overlapped([example]))
        except SparkDiedError as error:
            return Tried(CaseResult(key_of(example.case)), crash=(example, str(error)))

    def _overlapped(self, examples: Sequence[Example]) -> Iterator[Tried]:
        planned: dict[int, list[Trial]] = {}
        results = [CaseResult(key_of(example.case)) for example in examples]
        for front in range(len(examples) + 2 * _AHEAD):
            if front < len(examples):
                planned[front] = self._plan(examples[front])
            if (middle := front - _AHEAD) in planned:
                planned[middle] = [trial for trial in planned[middle] if self._started(trial, results[middle])]
            if (back := front - 2 * _AHEAD) in planned:
                tried = Tried(results[back])
                for trial in planned.pop(back):
                    with closing(trial):
                        trial.judge()
                    tried.result.trials.append(trial.verdicts)
                    tried.suspects += trial.suspects
                yield tried

    def _plan(self, example: Example) -> list[Trial]:
        # A case's own settings win over the mode.
        cases = dict.fromkeys(example.case.beneath(mode) for mode in self._modes)
        kind = Trial if self._subject.base is None else PatchTrial
        return [kind(self._spark, self._subject, case, example.databases, self._question) for case in cases]

    def _started(self, trial: Trial, result: CaseResult) -> bool:
        try:
            trial.lab.analyze()
            trial.prove_and_run()
        except RejectedError as error:
            result.rejected = str(error)
            trial.close()
            return False
        return True
