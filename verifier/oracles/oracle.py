"""What every oracle can do, and what it finds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from verifier.ir.case import Case, Settings
from verifier.ir.trees import Plan
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Kind, Visibility
from verifier.oracles.trial import Trial
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome
from verifier.spark.results import Step
from verifier.spark.session import Execution, Setup


@dataclass(frozen=True)
class Mismatch:
    """A wrong answer on one database. `index` and `step` belong to the executor in which it was found."""

    oracle: Oracle
    kind: Kind
    blame: str
    """A rule, or a `Component`."""
    setup: Setup
    """Under which it goes wrong."""
    index: int
    expected: Outcome
    actual: Outcome
    step: Step | None = None
    order_dependent: bool = False
    """It comes only of an order of evaluation that Spark does not promise."""
    visibility: Visibility = Visibility.ROWS

    @property
    def error(self) -> str | None:
        return self.actual.error.name if self.actual.error else None


class Oracle(ABC):
    """The class looks for mismatches. An instance holds what it takes to look for one of them again.

    Only `find` and `recheck` must be written. Instances go from process to process, so they must pickle.
    """

    name: ClassVar[str]
    needs_plan: ClassVar[bool] = True
    """It has nothing to look at if analysis threw."""

    @classmethod
    @abstractmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        """One for each way in which the case goes wrong."""

    @abstractmethod
    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        """What it sees, in the same way and under `mismatch.setup`, on one database of another case."""

    def is_gone(self, mismatch: Mismatch, comparator: Comparator) -> bool:
        """Asked under a `mismatch.setup` that gives the right result in memory."""
        return self.recheck(mismatch, comparator, mismatch.index) is None

    @property
    def is_costly(self) -> bool:
        """Each recheck is a real job."""
        return False

    @property
    def makes_own_tables(self) -> bool:
        """A smaller case must keep its tables and views, and its rows have no bearing."""
        return False

    def simpler(self) -> Iterator[Oracle]:
        """Oracles that need less than this one does, any of which may show the same mismatch."""
        return iter(())

    def right_answer(self, comparator: Comparator) -> Execution:
        return comparator.executor.unoptimized

    def run_end_to_end(
        self, mismatch: Mismatch, comparator: Comparator, settings: Settings
    ) -> tuple[Outcome, Outcome] | None:
        """The expected and the actual outcome, if a real job with these settings goes wrong on the first database."""
        right, actual = self.right_answer(comparator), stored_outcome(comparator, mismatch.setup, 0, settings)
        if actual is None or not comparator.differs(right, actual, 0):
            return None
        return comparator.outcome(right, 0), actual

    def is_repeatable(self, mismatch: Mismatch, comparator: Comparator) -> bool:
        """Some functions, such as aes_encrypt, give another value each time without saying so."""
        executor = comparator.executor
        [again] = executor.run_once(0, executor.unoptimized)
        return comparator.tolerance.unseeded or again.result == executor.outcome(executor.unoptimized, 0).result

    def analyzed_plan(self, mismatch: Mismatch, comparator: Comparator) -> Plan | None:
        return comparator.executor.tree

    def case_to_show(self, case: Case) -> Case:
        """What the finding's case file runs."""
        return case

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        """What tells this fault from others with the same blame, if no step does."""
        return ()

    @property
    def is_named_by_operators(self) -> bool:
        """Whether the operators of the smallest query join `cause`."""
        return True

    def remedies(self, mismatch: Mismatch) -> Sequence[Settings]:
        """Settings that may avoid it, if excluding a rule will not."""
        return ()


def stored_outcome(comparator: Comparator, setup: Setup, index: int, settings: Settings = ()) -> Outcome | None:
    """That of an end-to-end run, or None if Parquet cannot hold the rows."""
    try:
        return comparator.executor.end_to_end(setup, index, settings)
    except RejectedError as error:
        if error.failure.is_about_storage:
            return None
        raise
