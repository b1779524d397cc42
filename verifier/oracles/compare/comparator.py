"""Compares the runs of one case. Before a difference counts, it makes sure that the result is deterministic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import is_not

from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.ir.values import zero
from verifier.oracles.compare.modelled import modelled_outcome
from verifier.oracles.compare.outcomes import contradicts, difference, differs_by_rounding, is_part_of, same_rows
from verifier.oracles.compare.possible import breaks_what_stays
from verifier.oracles.compare.tolerance import Tolerance
from verifier.oracles.kinds import Kind, Visibility
from verifier.spark.executor import Executor, around, both_backends, by_reference
from verifier.spark.outcomes import Failure, Outcome, ResultSet
from verifier.spark.results import Planned, Step
from verifier.spark.session import Execution

_SHUFFLES = (range(1, 4), range(4, 13))
"""A nondeterministic result mostly shows in the first few."""
_MANY_SHUFFLES, _FEWEST_SHUFFLES, _MOST_SHUFFLED_ROWS = 96, 4, 50_000
_BY_DATABASE = -1
_FEW_DATABASES = 30
_MERGED = ("Sum", "Average", "Corr", "Skewness", "Kurtosis", "Stddev", "Variance", "Cov", "Regr")


@dataclass(frozen=True, slots=True)
class Modelled(Execution):
    """Answered by the model, not by Spark. Where the model has no one answer, nothing differs from it."""


@dataclass(frozen=True)
class Determinism:
    """What stays the same however ties fall."""

    rows: bool = True
    order: bool = True

    @staticmethod
    def of(samples: Sequence[Outcome], tolerance: Tolerance) -> Determinism:
        first = samples[0]
        others = [other for other in samples[1:] if not (first.error and other.error)]
        rows, order = (
            all(same_rows(first, o, tolerance, ordered=ordered) for o in others) for ordered in (False, True)
        )
        return Determinism(rows, order)


class Comparator:
    def __init__(self, executor: Executor, *, strict: bool = False) -> None:
        self.executor, self.strict = executor, strict
        self._trees: dict[str, Plan | None] = {}
        self._modelled: dict[tuple[str, int], Outcome] = {}
        self._samples: dict[tuple[Execution, int, bool], list[Outcome]] = {}
        self._on_no_rows: dict[Execution, Failure | None] = {}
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
            modelled = modelled_outcome(self._trees[execution.plan], self.executor.databases[index])
            self._modelled[key] = (modelled.error and self._by_reference(execution.plan, index)) or modelled
        return self._modelled[key]

    def _by_reference(self, plan: str, index: int) -> Outcome | None:
        """For a plan with functions that z3 does not know. None unless there is just one right bag of rows."""
        execution, tolerance = by_reference(plan), self.tolerance
        outcome = self.executor.outcome(execution, index)
        if outcome.error or tolerance.nondeterministic or tolerance.unseeded:
            return None
        is_steady = not tolerance.order_sensitive or self.determinism(execution, index, thorough=True).rows
        return replace(outcome, result=ResultSet.of(outcome.rows, outcome.types)) if is_steady else None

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
        if kind is Kind.NEW_ERROR and isinstance(actual, Execution) and self._crashes_on_no_rows(actual, got):
            return kind
        return kind and self._unless_possible(kind, expected, got, index, whole=whole, thorough=False)

    def _crashes_on_no_rows(self, execution: Execution, outcome: Outcome) -> bool:
        """In the same way. Then no order of the rows explains it, and none need be tried."""
        if not (self.tolerance.order_sensitive and outcome.error and outcome.error.is_internal):
            return False
        if execution not in self._on_no_rows:
            [run] = self.executor.spark.run(self.executor.case, [execution], [{}]).value
            self._on_no_rows[execution] = run.outcomes[0].error
        error = self._on_no_rows[execution]
        return error is not None and error.name == outcome.error.name

    def _unless_possible(
        self, kind: Kind, expected: Execution, actual: Outcome, index: int, *, whole: bool, thorough: bool
    ) -> Kind | None:
        """None if `expected` may give `actual` too, on its rows in another order."""
        want = self.outcome(expected, index)
        if not self.tolerance.order_sensitive or (not (want.error or actual.error) and want.types != actual.types):
            return kind
        fixed = self.determinism(expected, index, thorough=thorough)
        if fixed.rows and (fixed.order or self._difference(want, actual, index, ordered=False)):
            return kind
        if actual.error and actual.error.is_internal:
            return None if any(sample.error for sample in self._sampled(expected, index, thorough=True)) else kind
        return kind if kind is Kind.WRONG_RESULT and self._is_impossible(expected, actual, index, whole=whole) else None

    def job_differs(self, actual: Outcome, index: int, *, in_order: bool) -> Kind | None:
        """For a real job, which met the rows in any partitions and order unless `in_order`."""
        right, tolerance = self.executor.unoptimized, self.tolerance
        want = self.outcome(right, index)
        if tolerance.nondeterministic and not (in_order and tolerance.one_pass):
            # Each partition has a stream of its own, so only a crash or other columns can be told.
            unseeded, database = replace(tolerance, unseeded=True), self.executor.databases[index]
            return difference(want, replace(actual, evaluations=want.evaluations), unseeded, database, strict=False)
        kind = self.differs(right, actual, index)
        if kind is Kind.WRONG_RESULT and (
            self._sides_with_model(right, actual, index) or self._is_rounding(want, actual)
        ):
            return None
        # A run in memory keeps close to the rows' order. A job can hit on an order that few shuffles have.
        return kind and self._unless_possible(kind, right, actual, index, whole=True, thorough=True)

    def is_alike(self, one: Outcome, other: Outcome) -> bool:
        """The same rows, or an error of the same class."""
        if one.error or other.error:
            return one.error is not None and other.error is not None and one.error.name == other.error.name
        return one.types == other.types and same_rows(one, other, self.tolerance, ordered=self.tolerance.ordered)

    def is_same_bag(self, one: Outcome, other: Outcome) -> bool:
        """Taking values for the same if one group may hold both."""
        is_same = same_rows(one, other, replace(self.tolerance, groups=True), ordered=False)
        return is_same or self._is_rounding(one, other)

    def is_steady(self, index: int) -> bool:
        """Whether the unoptimized query gives the same rows, in whatever order it meets them."""
        return self.determinism(self.executor.unoptimized, index, thorough=True).rows

    def _is_rounding(self, one: Outcome, other: Outcome) -> bool:
        merges = any(e.op.startswith(_MERGED) and e.type.is_floating for e in self.executor.tree.nodes())
        return merges and one.types == other.types and differs_by_rounding(one, other)

    def _is_impossible(self, expected: Execution, actual: Outcome, index: int, *, whole: bool) -> bool:
        """Whether no order of the rows gives `actual`, where `expected` gives several results."""
        tolerance, want = self.tolerance, self.outcome(expected, index)
        if want.error or tolerance.nondeterministic or tolerance.unseeded:
            return False
        for thorough in (False, True) if whole and tolerance.chooses_last else ():
            if not breaks_what_stays(self._sampled(expected, index, thorough=thorough), actual, tolerance):
                break
            if thorough:
                return True
        if not tolerance.limited:
            return False
        unlimited = replace(expected, unlimited=True)
        everything = self.outcome(unlimited, index)
        if everything.error or is_part_of(everything, actual):
            return False
        return self.determinism(unlimited, index, thorough=True).rows

    def _difference(self, expected: Outcome, actual: Outcome, index: int, *, ordered: bool) -> Kind | None:
        tolerance = self.tolerance if ordered else replace(self.tolerance, ordered=False)
        return difference(expected, actual, tolerance, self.executor.databases[index], strict=self.strict)

    def _is_mended(self, expected: Execution, actual: Execution, index: int) -> bool:
        return (
            actual.interpret
            and not expected.by_reference
            and self._sides_with_model(expected, self.outcome(actual, index), index)
        )

    def _sides_with_model(self, expected: Execution, actual: Outcome, index: int) -> bool:
        """Whether it is `expected` that is wrong, through a non-excludable rule."""
        if not self.tolerance.reshaped or actual.error:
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
        wanted, got = self.executor.run(expected).outcomes, self.executor.run(actual).outcomes
        for index in self.executor.smallest_first if any(map(is_not, wanted, got)) else ():
            # Only a new kind is worth the runs that tell whether the result is deterministic.
            likely = wanted[index] is not got[index] and self._difference(
                wanted[index], got[index], index, ordered=True
            )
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

    def determinism(self, execution: Execution, index: int, *, thorough: bool = False) -> Determinism:
        """Found by running it with its rows in other orders."""
        return Determinism.of(self._sampled(execution, index, thorough=thorough), self.tolerance)

    def _sampled(self, execution: Execution, index: int, *, thorough: bool) -> list[Outcome]:
        """Its own outcome, and then those in other orders. Unless `thorough`, only until the rows are seen to vary."""
        if (key := (execution, self._key(execution, index)[1], thorough)) in self._samples:
            return self._samples[key]
        samples = [self.outcome(execution, index)]
        if thorough:
            executor, shuffled = self.executor, replace(execution, shuffle=_BY_DATABASE)
            database = executor.databases[index]
            rows = sum(map(len, database.values())) + (samples[0].result.size if samples[0].result else 0)
            count = max(_FEWEST_SHUFFLES, min(_MANY_SHUFFLES, _MOST_SHUFFLED_ROWS // max(rows, 1)))
            [run] = executor.spark.run(executor.case, [shuffled], [database] * count).value
            samples = [*self._sampled(execution, index, thorough=False), *run.outcomes]
        for numbers in () if thorough else _SHUFFLES:
            if Determinism.of(samples, self.tolerance).rows:
                samples += self._outcomes([replace(execution, shuffle=number) for number in numbers], index)
        self._samples[key] = samples
        return samples

    def _outcomes(self, executions: list[Execution], index: int) -> list[Outcome]:
        """Building a plan costs as much as running it on a few dozen databases, which may be asked about next."""
        if len(self.executor.databases) > _FEW_DATABASES:
            return self.executor.run_once(index, *executions)
        self.executor.start(*executions)
        return [self.outcome(execution, index) for execution in executions]
