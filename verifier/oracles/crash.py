"""Spark gives no answer at all: analysis throws, or the JVM hangs or dies."""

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
from verifier.spark.outcomes import Failure, Outcome
from verifier.spark.results import short_name
from verifier.spark.session import Setup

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
        site = mismatch.actual.error and mismatch.actual.error.site
        return [f"throws {mismatch.error}" + (f" in {site}" if site else "")]

    @property
    def is_named_by_operators(self) -> bool:
        return False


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
