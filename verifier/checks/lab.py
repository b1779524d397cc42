"""One case on a list of databases. Each plan and run is asked of Spark once, and may be asked for ahead of need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import TracebackType

from verifier.checks.compare import Leeway, contradicts, difference, modelled_outcome, same_rows
from verifier.ir.case import Case, Database
from verifier.ir.trees import Plan
from verifier.spark.results import Outcome, Planned, Run, Step
from verifier.spark.session import NO_ELIMINATION, Execution, Pending, Setup, Spark

_SHUFFLES = 12
_FEW_DATABASES = 30


def interpreted(handle: str) -> Execution:
    return Execution(handle)


def generated(handle: str, *, elimination: bool = True) -> Execution:
    return Execution(handle, interpret=False, settings=() if elimination else NO_ELIMINATION)


@dataclass(frozen=True, slots=True)
class Modelled(Execution):
    """Answered by the model, not by Spark. Where the model has no one answer, nothing differs from it."""


def around(step: Step) -> tuple[Execution, Execution]:
    return interpreted(f"{step.handle}/before"), interpreted(f"{step.handle}/after")


class Lab:
    """`reference` is the setup under which the query is analyzed as it is written."""

    def __init__(
        self, spark: Spark, case: Case, databases: Sequence[Database], reference: Setup, *, strict: bool = False
    ) -> None:
        self.spark = spark
        self.case = case
        self.databases = list(databases)
        self.reference = reference
        self.strict = strict
        self._scope = spark.new_scope()
        self._plans: dict[object, Pending[Planned]] = {}
        self._runs: dict[Execution, tuple[Pending[list[Run]], int]] = {}
        self._settled: dict[tuple[str, int], tuple[bool, bool]] = {}
        self._models: dict[tuple[str, int], Outcome] = {}
        self._trees: dict[str, Plan | None] = {}
        self.written = interpreted(f"{self._scope}/written")
        self._analyzed = spark.plan(self.written.plan, case, reference, optimize=False)

    def __enter__(self) -> Lab:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.spark.forget(self._scope)

    def analyze(self) -> Planned:
        """Raises RejectedError if Spark does not take the query."""
        return self._analyzed.value

    @property
    def tree(self) -> Plan:
        tree = self.analyze().tree
        assert tree is not None
        return tree

    @cached_property
    def leeway(self) -> Leeway:
        return Leeway.of(self.tree)

    def optimized(
        self, setup: Setup, watch: Sequence[str] = (), narrow: Mapping[str, str] | None = None, *, trees: bool = False
    ) -> Pending[Planned]:
        key = (setup, tuple(watch), bool(narrow), trees)
        if key not in self._plans:
            handle = f"{self._scope}/{len(self._plans)}"
            self._plans[key] = self.spark.plan(
                handle, self.case, setup, optimize=True, watch=watch, narrow=narrow, trees=trees
            )
        return self._plans[key]

    def use(self, databases: Sequence[Database]) -> None:
        """Keeps the plans, and forgets their runs."""
        self.databases = list(databases)
        self._runs.clear()
        self._settled.clear()
        self._models.clear()

    def start(self, *executions: Execution) -> None:
        fresh = [e for e in dict.fromkeys(executions) if e not in self._runs]
        if fresh:
            pending = self.spark.run(self.case, fresh, self.databases)
            self._runs.update({e: (pending, i) for i, e in enumerate(fresh)})

    def run(self, execution: Execution) -> Run:
        self.start(execution)
        pending, position = self._runs[execution]
        return pending.value[position]

    def outcome(self, execution: Execution, index: int) -> Outcome:
        if not isinstance(execution, Modelled):
            return self.run(execution).outcomes[index]
        handle = execution.plan
        if handle not in self._trees:
            [self._trees[handle]] = self.spark.trees(handle)
        if (handle, index) not in self._models:
            self._models[handle, index] = modelled_outcome(self._trees[handle], self.databases[index])
        return self._models[handle, index]

    def once(self, index: int, *executions: Execution) -> list[Outcome]:
        """Runs on one database alone."""
        return [run.outcomes[0] for run in self.spark.run(self.case, executions, [self.databases[index]]).value]

    def differs(
        self, expected: Execution, actual: Execution | Outcome, index: int, *, whole: bool = True
    ) -> str | None:
        """The kind of fault, unless SQL leaves the answer open. A plan that is not `whole` has no order."""
        want = self.outcome(expected, index)
        got = actual if isinstance(actual, Outcome) else self.outcome(actual, index)
        if isinstance(expected, Modelled):
            return "wrong-result" if contradicts(want, got, self.leeway) else None
        leeway = self.leeway if whole else replace(self.leeway, ordered=False)
        kind = difference(want, got, leeway, self.databases[index], strict=self.strict)
        if kind == "wrong-result" and isinstance(actual, Execution) and self._mends(expected, actual, index):
            return None
        if kind is None or not leeway.order_bound:
            return kind
        rows_settled, order_settled = self.is_settled(expected, index)
        if not rows_settled:
            return None
        if order_settled:
            return kind
        return difference(want, got, replace(leeway, ordered=False), self.databases[index], strict=self.strict)

    def _mends(self, expected: Execution, actual: Execution, index: int) -> bool:
        """Whether it is `expected` that is wrong, through a rule that Spark cannot run it without."""
        if not self.leeway.lowered or not actual.interpret or self.outcome(actual, index).error:
            return False
        truth = Modelled(expected.plan)
        return bool(self.differs(truth, expected, index)) and not self.differs(truth, actual, index)

    def first_differences(self, expected: Execution, actual: Execution, *, whole: bool = True) -> dict[str, int]:
        """For each kind of fault, the smallest database that shows it."""
        found: dict[str, int] = {}
        for index in self.by_size:
            want, got = self.outcome(expected, index), self.outcome(actual, index)
            # Only a new kind is worth the runs that tell whether the answer is open.
            suspected = difference(want, got, self.leeway, self.databases[index], strict=self.strict)
            if suspected and suspected not in found and (kind := self.differs(expected, actual, index, whole=whole)):
                found.setdefault(kind, index)
        return found

    @property
    def by_size(self) -> list[int]:
        return sorted(range(len(self.databases)), key=lambda i: sum(map(len, self.databases[i].values())))

    def _outcomes(self, executions: list[Execution], index: int) -> list[Outcome]:
        """Building a plan costs as much as running it on a few dozen databases, which may be asked about next."""
        if len(self.databases) > _FEW_DATABASES:
            return self.once(index, *executions)
        self.start(*executions)
        return [self.outcome(execution, index) for execution in executions]

    def is_settled(self, execution: Execution, index: int) -> tuple[bool, bool]:
        """Whether the rows, and whether their order, stay the same however ties fall."""
        key = execution.plan, index
        if key not in self._settled:
            first, rows, order = self.outcome(execution, index), True, True
            for batch in (range(1, 4), range(4, _SHUFFLES + 1)):
                shuffled = [replace(execution, shuffle=n) for n in batch if rows]
                for other in self._outcomes(shuffled, index):
                    if not (first.error and other.error):
                        rows = rows and same_rows(first, other, self.leeway, ordered=False)
                        order = order and same_rows(first, other, self.leeway, ordered=True)
            self._settled[key] = rows, order
        return self._settled[key]
