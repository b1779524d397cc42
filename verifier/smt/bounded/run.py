"""Evaluates any modelled plan. `_NODES` lists what that is, besides Project, Filter and Join."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import z3

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import BOOLEAN
from verifier.smt.bounded import grouping, sorting, subqueries, windows
from verifier.smt.bounded.counting import MOST_ROWS, count
from verifier.smt.bounded.side import LIMITS, Side
from verifier.smt.cells import Cell, NotModelledError
from verifier.smt.expressions import Evaluator
from verifier.smt.logic import FALSE, TRUE, Term, all_of, any_of, truth
from verifier.smt.rows import Row, Rows, constant_rows

_MOST_PAIRS = 600


class TooLargeError(NotModelledError):
    def __str__(self) -> str:
        return f"a relation can have more than {MOST_ROWS} rows"


class Run(Rows):
    """`outer` has the columns of the enclosing rows, by id."""

    def __init__(self, side: Side, outer: Mapping[str, Cell] | None = None, parent: Run | None = None) -> None:
        super().__init__(side.theory)
        self.side = side
        self.outer = outer or {}
        self._root: Run = parent._root if parent else self
        self._once: dict[Plan, tuple[Run, list[Row]]] = {}
        self._sizes: dict[Plan, int] = {}
        self._evaluators: dict[Row, Evaluator] = {}

    def nested(self, outer: Mapping[str, Cell]) -> Run:
        return Run(self.side, outer, self)

    def once(self, plan: Plan) -> tuple[Run, list[Row]]:
        """An uncorrelated subquery. Spark runs it up front, so it may raise though no row reaches it."""
        root = self._root
        if plan not in root._once:
            inner = self.nested({})
            root._once[plan] = inner, inner.of(plan)
            root.excusable.append(inner.raises)
        return root._once[plan]

    def evaluator(self, row: Row) -> Evaluator:
        if row not in self._evaluators:
            self._evaluators[row] = subqueries.RowEvaluator(self, row)
        return self._evaluators[row]

    def value(self, e: Expr, row: Row) -> Cell:
        return self.record(self.evaluator(row)(e), row)

    def settled(self, flag: Term) -> Term:
        """On given rows most flags are constants, and knowing so keeps a join small."""
        if not self.side.concrete or flag is TRUE or flag is FALSE:
            return flag
        simple = z3.simplify(flag)
        return truth(z3.is_true(simple)) if z3.is_true(simple) or z3.is_false(simple) else simple

    def most_copies(self, plan: Plan) -> int:
        """A guess at how often a row can repeat in what `plan` is made of."""
        unions = [node for node in plan.walk() if node.op == "Union"]
        return max((self._sizes.get(child, 0) for child in (unions[0].children if unions else [plan])), default=0)

    def of(self, plan: Plan) -> list[Row]:
        settled = ((row, self.settled(row.present)) for row in super().of(plan))
        rows = [Row(row.origin, present, row.cells, row.order) for row, present in settled if present is not FALSE]
        if len(rows) > MOST_ROWS:
            raise TooLargeError
        self._sizes[plan] = len(rows)
        return rows

    def join(self, plan: Plan, left: list[Row], right: list[Row]) -> list[Row]:
        if len(left) * len(right) > _MOST_PAIRS:
            raise TooLargeError
        return super().join(plan, sorting.unordered(left), right)

    def leaf(self, plan: Plan) -> list[Row]:
        if plan.op not in _NODES:
            raise NotModelledError(plan.op.rpartition(".")[2])
        return _NODES[plan.op](self, plan)


def _scan(run: Run, plan: Plan) -> list[Row]:
    table = plan.fields["table"]
    scans = run.side.scans[table]
    scans += [plan] * (plan not in scans)
    rows = enumerate(run.side.tables[table])
    return [Row.of(plan, frozenset([(table, scans.index(plan), i)]), present, cells) for i, (present, cells) in rows]


def _values(run: Run, plan: Plan) -> list[Row]:
    if len(plan.rows) > MOST_ROWS:
        raise TooLargeError
    return [Row(frozenset([i]), TRUE, row.cells) for i, row in enumerate(constant_rows(run.theory, plan))]


def _range(run: Run, plan: Plan) -> list[Row]:
    numbers = range(*(int(plan.fields[name]) for name in ("start", "end", "step")))
    if numbers[MOST_ROWS:]:
        raise TooLargeError
    return [Row.of(plan, frozenset([n]), TRUE, [run.theory.constant(n, plan.output[0].type)]) for n in numbers]


def _reference(run: Run, plan: Plan) -> list[Row]:
    definition = run.side.definitions.get(plan.fields["cteId"])
    if definition is None or [c.type for c in definition.output] != [c.type for c in plan.output]:
        raise NotModelledError("a CTE that is defined elsewhere")
    return [
        Row.of(plan, row.origin, row.present, row.values(definition), row.order)
        for row in run.of(definition.children[0])
    ]


def _with(run: Run, plan: Plan) -> list[Row]:
    return run.of(next(child for child in plan.children if child.op != "CTERelationDef"))


def _shuffled(run: Run, plan: Plan) -> list[Row]:
    rows = run.of(plan.children[0])
    for e in plan.expressions:
        for row in rows:
            run.value(e.args[0] if e.op == "SortOrder" else e, row)
    return sorting.unordered(rows)


def _internal_join(run: Run, plan: Plan) -> list[Row]:
    """The two kinds that only rules write."""
    left, right = (sorting.unordered(run.of(child)) for child in plan.children)
    kind = plan.fields["joinType"]
    if len(left) * len(right) > _MOST_PAIRS:
        raise TooLargeError
    matches = [[run.pair(plan.condition, one, other).present for other in right] for one in left]
    if kind.startswith("ExistenceJoin"):
        flags = ({plan.parts["joinType"][0].id: Cell(BOOLEAN, FALSE, any_of(*found))} for found in matches)
        return [Row(row.origin, row.present, {**row.cells, **flag}) for row, flag in zip(left, flags, strict=True)]
    if kind != "LeftSingle":
        raise NotModelledError(f"a join of type {kind}")
    run.errors += [all_of(row.present, count(found) > 1) for row, found in zip(left, matches, strict=True)]
    return run.joined("LeftOuter", plan.condition, left, right, plan.children)


_NODES: dict[str, Callable[[Run, Plan], list[Row]]] = {
    "Slot": _scan,
    "LocalRelation": _values,
    "OneRowRelation": _values,
    "Range": _range,
    "CTERelationRef": _reference,
    "WithCTE": _with,
    "Join": _internal_join,
    "LateralJoin": subqueries.lateral,
    "Aggregate": grouping.aggregate,
    "Distinct": grouping.distinct,
    "Deduplicate": grouping.distinct,
    "Expand": grouping.expand,
    "Generate": grouping.replicate,
    "Union": grouping.union,
    "Intersect": grouping.compared,
    "Except": grouping.compared,
    "Window": windows.window,
    "WindowGroupLimit": windows.group_limit,
    "Sort": sorting.sort,
    **dict.fromkeys(LIMITS, sorting.cut),
    **dict.fromkeys(("Repartition", "RepartitionByExpression", "RebalancePartitions"), _shuffled),
}
