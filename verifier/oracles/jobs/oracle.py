"""An oracle that compares a real job with the unoptimized query."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifier.ir.case import Case, Settings
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.crash import ANY_CLASSED_ERROR
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.spark.errors import StatementError
from verifier.spark.executor import both_backends
from verifier.spark.outcomes import Job, Outcome
from verifier.spark.session import Setup

_SCAFFOLDING = {"Project", "Filter", "SubqueryAlias", "View", "Slot", "Stored", "ResolvedHint", "GlobalLimit"}


@dataclass(frozen=True, kw_only=True)
class JobOracle(Oracle):
    also_in_memory: bool = False
    """A run in memory shows it too, and no other oracle can say why."""
    any_crash: bool = False
    """An internal error counts even if the unoptimized query raises too."""
    in_users_code: bool = False
    """It goes away with the code under check, whose fault shows with any expression in the query."""

    @abstractmethod
    def case_to_show(self, case: Case) -> Case:
        """The case with the settings and the tables of the job."""

    @abstractmethod
    def layout_terms(self, case: Case) -> list[str]:
        """In what its tables differ from one Parquet file each, for people."""

    @abstractmethod
    def observe(self, comparator: Comparator, setup: Setup, index: int) -> tuple[Job, Mismatch | None]:
        """Runs the job. Raises StatementError if its tables cannot be made."""

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        try:
            return self.observe(comparator, mismatch.setup, index)[1]
        except StatementError:
            return None

    @property
    def regardless_of_memory(self) -> JobOracle:
        """To ask whether a job is right. One that is wrong as a run in memory is would otherwise seem so."""
        return replace(self, also_in_memory=True)

    def run_end_to_end(
        self, mismatch: Mismatch, comparator: Comparator, settings: Settings
    ) -> tuple[Outcome, Outcome] | None:
        found = self.recheck(replace(mismatch, setup=mismatch.setup.with_settings(settings)), comparator, 0)
        return (found.expected, found.actual) if found else None

    @property
    def is_costly(self) -> bool:
        return True

    @property
    def is_named_by_operators(self) -> bool:
        return not self.in_users_code

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        ops = {node.op for node in comparator.executor.tree.walk()}
        return sorted(ops - _SCAFFOLDING) if self.in_users_code else ()

    def judge(self, comparator: Comparator, setup: Setup, index: int, job: Job, *, in_order: bool) -> Mismatch | None:
        """`in_order` says that the job met the rows in one partition, in their order."""
        right, actual = comparator.executor.unoptimized, job.outcome
        expected = comparator.outcome(right, index)
        if self.any_crash and expected.error and actual.error and actual.error.is_internal:
            expected = Outcome(error=ANY_CLASSED_ERROR)
            return Mismatch(self, Kind.NEW_ERROR, Component.PHYSICAL, setup, index, expected, actual)
        kind = comparator.job_differs(actual, index, in_order=in_order)
        if kind is None or (not self.also_in_memory and _is_so_in_memory(actual, comparator, setup, index)):
            return None
        # A job skips whole stages, and so their errors, once it sees that another is empty.
        order_dependent = kind is Kind.LOST_ERROR or comparator.raises_eagerly(right, actual, index)
        return Mismatch(self, kind, Component.PHYSICAL, setup, index, expected, actual, order_dependent=order_dependent)


def _is_so_in_memory(actual: Outcome, comparator: Comparator, setup: Setup, index: int) -> bool:
    """Then the job is not at fault, and the oracles that see the optimizer's steps can say what is."""
    runs = both_backends(comparator.executor.optimized(setup).value)
    return any(comparator.is_alike(comparator.outcome(run, index), actual) for run in runs)
