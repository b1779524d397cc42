"""The user's rows once more, from Parquet files, where filters reach the scan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.tolerance import pushes_to_scans
from verifier.oracles.kinds import Component
from verifier.oracles.oracle import Mismatch, Oracle, stored_outcome
from verifier.oracles.trial import Trial
from verifier.spark.errors import RejectedError
from verifier.spark.session import NO_PUSHDOWN, Setup


@dataclass(frozen=True)
class PushdownOracle(Oracle):
    name = "physical"

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        is_worth_a_job = trial.has_users_rows and 0 not in trial.explained and pushes_to_scans(trial.executor.tree)
        try:
            if is_worth_a_job and (mismatch := cls()._check(trial.comparator, trial.setup, 0)):
                yield mismatch
        except RejectedError as error:
            trial.doubts.append(f"Spark takes the query on rows in memory, but not on Parquet tables: {error}")

    def _check(self, comparator: Comparator, setup: Setup, index: int) -> Mismatch | None:
        right, pushed = comparator.executor.unoptimized, stored_outcome(comparator, setup, index)
        if pushed is None or (kind := comparator.differs(right, pushed, index)) is None:
            return None
        unpushed = comparator.executor.end_to_end(setup, index, NO_PUSHDOWN)
        blame = Component.UNKNOWN if comparator.differs(right, unpushed, index) else Component.SCAN
        expected = comparator.outcome(right, index)
        order_dependent = comparator.raises_eagerly(right, pushed, index)
        return Mismatch(self, kind, blame, setup, index, expected, pushed, order_dependent=order_dependent)

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        return self._check(comparator, mismatch.setup, index)

    @property
    def most_databases(self) -> int:
        return 4

    def remedies(self, mismatch: Mismatch) -> Sequence[Settings]:
        return [NO_PUSHDOWN]
