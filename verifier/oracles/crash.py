"""Spark gives no answer at all: analysis or planning throws, or the JVM hangs or dies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.ir.trees import Plan
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.trial import Trial
from verifier.spark.errors import AnalyzerCrashError, RejectedError
from verifier.spark.executor import EVERY_RULE, by_reference, interpreted
from verifier.spark.outcomes import Failure, Outcome
from verifier.spark.results import short_name
from verifier.spark.session import Execution, Setup

ANY_CLASSED_ERROR = Failure("an error with a class", "")
"""What is expected in place of a crash, where nothing gives a right answer."""
DEATH = "Spark hangs or dies"


@dataclass(frozen=True)
class AnalysisCrashOracle(Oracle):
    """Analysis ends in an internal error, or the user's code rejects a query that Spark takes without it."""

    name = "crash"
    needs_plan = False

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        if trial.analysis_error and (mismatch := cls()._check(trial.comparator, trial.setup, 0)):
            yield mismatch

    def _check(self, comparator: Comparator, setup: Setup, index: int) -> Mismatch | None:
        executor = comparator.executor
        try:
            executor.optimized(setup).wait()
        except RejectedError as error:
            if executor.is_accepted:
                expected = executor.outcome(executor.unoptimized, index)
            elif isinstance(error, AnalyzerCrashError):
                expected = Outcome(error=ANY_CLASSED_ERROR)
            else:
                return None
            blame = short_name(error.rule) if error.rule else Component.ANALYZER
            return Mismatch(self, Kind.NEW_ERROR, blame, setup, index, expected, Outcome(error=error.failure))
        return None

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        found = self._check(comparator, mismatch.setup, index)
        return found if found and found.expected.error in (None, mismatch.expected.error) else None

    def run_end_to_end(
        self, mismatch: Mismatch, comparator: Comparator, settings: Settings
    ) -> tuple[Outcome, Outcome] | None:
        try:
            comparator.executor.end_to_end(mismatch.setup, 0, settings)
        except RejectedError as error:
            if error.failure.name == mismatch.error:
                return mismatch.expected, Outcome(error=error.failure)
        return None

    def is_repeatable(self, mismatch: Mismatch, comparator: Comparator) -> bool:
        return True

    def analyzed_plan(self, mismatch: Mismatch, comparator: Comparator) -> Plan | None:
        return comparator.executor.tree if comparator.executor.is_accepted else None

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        return [_throwing(mismatch)]

    @property
    def is_named_by_operators(self) -> bool:
        return False


@dataclass(frozen=True)
class PlanningCrashOracle(Oracle):
    """A non-excludable rule or the planner throws. The unoptimized query then fails too, so the two seem to agree."""

    name = "crash"

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        if trial.screen and not trial.is_cleared and not any(step.invalid for step in trial.planned.steps):
            found = cls()._check(trial.comparator, trial.setup, trial.executor.smallest_first[0])
            yield from filter(None, [found])

    def _check(self, comparator: Comparator, setup: Setup, index: int) -> Mismatch | None:
        executor = comparator.executor
        if executor.run(executor.unoptimized).planned:
            return None
        planned = executor.optimized(setup, EVERY_RULE).value
        final, expected = (
            executor.run(interpreted(planned.handle)),
            executor.outcome(self.right_answer(comparator), index),
        )
        actual = final.outcomes[index]
        if final.planned or expected.error or not (actual.error and actual.error.is_internal):
            return None
        blame = next((short_name(step.rule) for step in planned.steps if step.error), Component.PHYSICAL)
        return Mismatch(self, Kind.NEW_ERROR, blame, setup, index, expected, actual)

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        found = self._check(comparator, mismatch.setup, index)
        return found if found and (found.blame, found.error) == (mismatch.blame, mismatch.error) else None

    def right_answer(self, comparator: Comparator) -> Execution:
        return by_reference(comparator.executor.unoptimized.plan)

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        return [_throwing(mismatch)]

    @property
    def is_named_by_operators(self) -> bool:
        return False


def _throwing(mismatch: Mismatch) -> str:
    site = mismatch.actual.error and mismatch.actual.error.site
    return f"throws {mismatch.error}" + (f" in {site}" if site else "")


@dataclass(frozen=True)
class DeathOracle(Oracle):
    """A trial cannot outlive its JVM, so the campaign makes these mismatches. Each recheck would cost a JVM too."""

    name = "crash"

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        return iter(())

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        return None

    def mismatch(self, blame: str, setup: Setup, expected: Outcome, how: str) -> Mismatch:
        return Mismatch(self, Kind.NEW_ERROR, blame, setup, 0, expected, Outcome(error=Failure("SPARK_DIED", how)))
