"""Spark's own validation of the plan after each step: its schema, its references and its expression ids."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Kind, Visibility
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.trial import Trial
from verifier.spark.executor import interpreted
from verifier.spark.outcomes import Failure, Outcome
from verifier.spark.results import Planned, Step, short_name
from verifier.spark.session import Setup

VALIDATE_PLANS: Settings = (("spark.sql.planChangeValidation", "true"),)
_ERROR_CLASS = "PLAN_VALIDATION_FAILED_RULE_IN_BATCH"


@dataclass(frozen=True)
class ValidationOracle(Oracle):
    name = "validation"

    rule: str

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        step = next((step for step in trial.planned.steps if step.invalid), None)
        if step is None:
            return
        spoilt = [i for i in trial.executor.smallest_first if _is_spoilt(trial.comparator, trial.planned, i)]
        trial.explained.update(spoilt)
        oracle, indexes = cls(step.rule), spoilt or trial.executor.smallest_first[:1]
        found = (oracle._mismatch(trial.comparator, trial.setup, trial.planned, step, index) for index in indexes)
        yield max(found, key=lambda mismatch: mismatch.visibility)

    def _mismatch(self, comparator: Comparator, setup: Setup, planned: Planned, step: Step, index: int) -> Mismatch:
        """Where the invalid plan is what spoils the query's answer, that is the fault to show."""
        right, final, blame = comparator.executor.unoptimized, interpreted(planned.handle), short_name(step.rule)
        expected, actual = comparator.outcome(right, index), comparator.outcome(final, index)
        if _is_spoilt(comparator, planned, index) and (kind := comparator.differs(right, final, index)):
            visibility = comparator.visibility(right, final, index)
            return Mismatch(self, kind, blame, setup, index, expected, actual, step, visibility=visibility)
        rejected = Outcome(error=Failure(_ERROR_CLASS, step.invalid or ""))
        validating = setup.with_settings(VALIDATE_PLANS)
        return Mismatch(
            self, Kind.INVALID_PLAN, blame, validating, index, expected, rejected, step, visibility=Visibility.QUERY
        )

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        planned = comparator.executor.optimized(mismatch.setup, [self.rule], trees=True).value
        step = next((step for step in planned.steps if step.invalid), None)
        return self._mismatch(comparator, mismatch.setup, planned, step, index) if step else None


def _is_spoilt(comparator: Comparator, planned: Planned, index: int) -> bool:
    """In a way that an invalid plan explains: by other columns, or by a crash."""
    right, final = comparator.executor.unoptimized, interpreted(planned.handle)
    expected, actual = comparator.outcome(right, index), comparator.outcome(final, index)
    is_malformed = actual.error.is_internal if actual.error else actual.types != expected.types
    return is_malformed and comparator.differs(right, final, index) is not None
