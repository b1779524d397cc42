"""The whole query, with the optimizer off and on. Triage then looks for the step or the switch to blame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.evaluation_order import is_order_dependent
from verifier.oracles.kinds import Component
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.trial import Trial
from verifier.spark.executor import generated, interpreted
from verifier.spark.results import Planned
from verifier.spark.session import Setup


@dataclass(frozen=True)
class ToggleOracle(Oracle):
    name = "toggle"

    in_generated_code: bool = False

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        for index in trial.wrong_databases():
            if mismatch := cls().check(trial.comparator, trial.setup, trial.planned, index):
                trial.explained.add(index)
                yield mismatch

    def check(self, comparator: Comparator, setup: Setup, planned: Planned, index: int) -> Mismatch | None:
        expected = comparator.executor.unoptimized
        actual = generated(planned.handle) if self.in_generated_code else interpreted(planned.handle)
        comparator.executor.start(expected, actual)
        if (kind := comparator.differs(expected, actual, index)) is None:
            return None
        return Mismatch(
            self,
            kind,
            Component.UNKNOWN,
            setup,
            index,
            comparator.outcome(expected, index),
            comparator.outcome(actual, index),
            order_dependent=is_order_dependent(comparator, kind, expected, actual, index),
            visibility=comparator.visibility(expected, actual, index),
        )

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        return self.check(comparator, mismatch.setup, comparator.executor.optimized(mismatch.setup).value, index)
