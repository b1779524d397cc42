"""The optimized plan in generated code, against the same plan in the interpreter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.evaluation_order import is_order_dependent
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.trial import Trial
from verifier.spark.executor import both_backends, generated
from verifier.spark.results import Planned
from verifier.spark.session import Setup
from verifier.spark.switches import NO_CODEGEN, NO_ELIMINATION


@dataclass(frozen=True)
class CodegenOracle(Oracle):
    name = "codegen"

    by_elimination: bool = False
    """Generated code is right without subexpression elimination."""

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        for index in trial.wrong_databases():
            if mismatch := cls.check(trial.comparator, trial.setup, trial.planned, index):
                trial.explained.add(index)
                yield mismatch

    @classmethod
    def check(cls, comparator: Comparator, setup: Setup, planned: Planned, index: int) -> Mismatch | None:
        unoptimized, (expected, actual) = comparator.executor.unoptimized, both_backends(planned)
        comparator.executor.start(unoptimized, expected, actual)
        if not comparator.differs(unoptimized, actual, index):
            return None
        # The interpreter may be right in a way that allows no comparison, as by skipping a nondeterministic call.
        if not comparator.differs(expected, actual, index) and not comparator.differs(unoptimized, expected, index):
            expected = unoptimized
        kind = comparator.differs(expected, actual, index)
        if kind is None:
            return None
        by_elimination = not comparator.differs(expected, generated(planned.handle, elimination=False), index)
        return Mismatch(
            cls(by_elimination),
            Kind.BACKEND_MISMATCH if kind is Kind.WRONG_RESULT and not by_elimination else kind,
            Component.ELIMINATION if by_elimination else Component.BACKEND,
            setup,
            index,
            comparator.outcome(expected, index),
            comparator.outcome(actual, index),
            # Generated code computes a column only when something reads it.
            order_dependent=kind is Kind.LOST_ERROR or is_order_dependent(comparator, kind, expected, actual, index),
            visibility=comparator.visibility(expected, actual, index),
        )

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        return self.check(comparator, mismatch.setup, comparator.executor.optimized(mismatch.setup).value, index)

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        return [Component.ELIMINATION] if self.by_elimination else []

    @property
    def is_named_by_operators(self) -> bool:
        return not self.by_elimination

    def remedies(self, mismatch: Mismatch) -> Sequence[Settings]:
        # Where the backends give different values, either may be the wrong one.
        if mismatch.kind is Kind.BACKEND_MISMATCH:
            return []
        return [NO_ELIMINATION if self.by_elimination else NO_CODEGEN]
