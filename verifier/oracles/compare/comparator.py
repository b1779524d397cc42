"""Compares the runs of one case. Before a difference counts, it makes sure that the result is deterministic."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.ir.values import zero
from verifier.oracles.compare.modelled import modelled_outcome
from verifier.oracles.compare.outcomes import contradicts, difference, same_rows
from verifier.oracles.compare.tolerance import Tolerance
from verifier.oracles.kinds import Kind, Visibility
from verifier.spark.executor import Executor, around, both_backends
from verifier.spark.outcomes import Outcome
from verifier.spark.results import Planned, Step
from verifier.spark.session import Execution

_SHUFFLES = (range(1, 4), range(4, 13))
"""A nondeterministic result mostly shows in the first few."""
_FEW_DATABASES = 30


@dataclass(frozen=True, slots=True)
class Modelled(Execution):
    """Answered by the model, not by Spark. Where the model has no one answer, nothing differs from it."""


@dataclass(frozen=True)
class Determinism:
    """What stays the same however ties fall."""

    rows: bool = True
    order: bool = True


class Comparator:
    def __init__(self, executor: Executor, *, strict: bool = False) -> None:
        self.executor, self.strict = executor, strict
        self._trees: dict[str, Plan | None] = {}
        self._modelled: dict[tuple[str, int], Outcome] = {}
        self._determinism: dict[tuple[str, int], Determinism] = {}
        self._seen: dict[int, Database] = {}

    @cached_property
    def tolerance(self) -> Tolerance:
        return Tolerance.of(self.executor.tree)

    def _key(self, execution: Execution, index: int) -> tuple[str, int]:
        """By the database itself, which is kept alive, since the executor may be given others."""
        database = self.executor.databases[index]
        self._seen[id(database)] = database
        return execution.plan, id(database)

    def outcome(self, execution: Execution, index: int) -> Outcome:
        if not isinstance(execution, Modelled):
            return self.executor.outcome(execution, index)
        if execution.plan not in self._trees:
            [self._trees[execution.plan]] = self.executor.spark.trees(execution.plan)
        if (key := self._key(execution, index)) not in self._modelled:
            self._modelled[key] = modelled_outcome(self._trees[execution.plan], self.executor.databases[index])
        return self._modelled[key]

    def differs(
        self, expected: Execution, actual: Execution | Outcome, index: int, *, whole: bool = True
    ) -> Kind | None:
        """The kind of fault, unless the result is nondeterministic. A plan that is not `whole` has no order."""
        want = self.outcome(expected, index)
        got = actual if isinstance(actual, Outcome) else self.outcome(actual, index)
        if isinstance(expected, Modelled):
            return Kind.WRONG_RESULT if contradicts(want, got, self.tolerance) else None
        kind = self._difference(want, got, index, ordered=whole)
        if kind is Kind.WRONG_RESULT and isinstance(actual, Execution) and self._is_mended(expected, actual, index):
            return None
        if kind is None or not self.tolerance.order_sensitive:
            return kind
        fixed = self.determinism(expected, index)
        if not fixed.rows:
            return None
        return kind if fixed.order else self._difference(want, got, index, ordered=False)

    def _difference(self, expected: Outcome, actual: Outcome, index: int, *, ordered: bool) -> Kind | None:
        tolerance = self.tolerance if ordered else replace(self.tolerance, ordered=False)
        return difference(expected, actual, tolerance, self.executor.databases[index], strict=self.strict)

    def _is_mended(self, expected: Execution, actual: Execution, index: int) -> bool:
        """Whether it is `expected` that is wrong, through a non-excludable rule."""
        if not self.tolerance.reshaped or not actual.interpret or self.outcome(actual, index).error:
            return False
        right = Modelled(expected.plan)
        return bool(self.differs(right, expected, index)) and not self.differs(right, actual, index)

    def step_differs(self, step: Step, index: int) -> Kind | None:
        return self.differs(*around(step), index, whole=not step.nested)

    def is_wrong(self, planned: Planned, index: int) -> bool:
        """In either backend."""
        return any(self.differs(self.executor.unoptimized, run, index) for run in both_backends(planned))

    def visibility(self, expected: Execution, actual: Execution, index: int) -> Visibility:
        """Both are runs of the whole query."""
        if not self.differs(expected, actual, index):
            return Visibility.STEP
        want, got = self.outcome(expected, index), self.outcome(actual, index)
        rows_differ = want.result != got.result and not self.tolerance.unseeded
        return Visibility.ROWS if rows_differ or want.error or got.error else Visibility.QUERY

    def first_differences(self, expected: Execution, actual: Execution, *, whole: bool = True) -> dict[Kind, int]:
        """For each kind of fault, the smallest database that shows it."""
        found: dict[Kind, int] = {}
        for index in self.executor.smallest_first:
            # Only a new kind is worth the runs that tell whether the result is deterministic.
            likely = self._difference(self.outcome(expected, index), self.outcome(actual, index), index, ordered=True)
            if likely and likely not in found and (kind := self.differs(expected, actual, index, whole=whole)):
                found.setdefault(kind, index)
        return found

    def plainest_differences(self, expected: Execution, actual: Execution) -> list[int]:
        """For each kind of fault, the smallest database on which the rows show it, or else the smallest of all."""

        def plainest(kind: Kind, first: int) -> int:
            same_kind = (i for i in self.executor.smallest_first if self.differs(expected, actual, i) is kind)
            return next((i for i in same_kind if self.visibility(expected, actual, i) is Visibility.ROWS), first)

        return [plainest(kind, first) for kind, first in self.first_differences(expected, actual).items()]

    def raises_eagerly(self, expected: Execution, actual: Outcome, index: int) -> bool:
        """Whether `actual` has an error that `expected` has too, once no operand of it is skipped."""
        if actual.error is None or actual.error.is_internal:
            return False
        # A join may compute its keys for rows that have no partner, so every row is given one.
        case, database = self.executor.case, self.executor.databases[index]
        filled = {t.name: database.get(t.name) or (tuple(zero(c.type) for c in t.columns),) for t in case.tables}
        tried = [database, filled] if len(case.tables) > 1 else [database]
        [eager] = self.executor.spark.run(case, [replace(expected, eager=True)], tried).value
        errors = [outcome.error and outcome.error.name for outcome in eager.outcomes]
        return errors[0] is not None or actual.error.name in errors

    def determinism(self, execution: Execution, index: int) -> Determinism:
        """Found by running it with its rows in other orders."""
        if (key := self._key(execution, index)) not in self._determinism:
            first, rows, order = self.outcome(execution, index), True, True
            for numbers in _SHUFFLES:
                shuffled = [replace(execution, shuffle=number) for number in numbers] if rows else []
                for other in self._outcomes(shuffled, index):
                    if not (first.error and other.error):
                        rows = rows and same_rows(first, other, self.tolerance, ordered=False)
                        order = order and same_rows(first, other, self.tolerance, ordered=True)
            self._determinism[key] = Determinism(rows, order)
        return self._determinism[key]

    def _outcomes(self, executions: list[Execution], index: int) -> list[Outcome]:
        """Building a plan costs as much as running it on a few dozen databases, which may be asked about next."""
        if len(self.executor.databases) > _FEW_DATABASES:
            return self.executor.run_once(index, *executions)
        self.executor.start(*executions)
        return [self.outcome(execution, index) for execution in executions]
