"""Evaluates any modelled plan. `_NODES` lists what that is, besides Project, Filter and Join."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from verifier.ir.trees import Plan
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.fields import check_fields
from verifier.smt.encode.logic import FALSE, TRUE
from verifier.smt.encode.rows import JOINED, Move, Row, constant_rows, named, some
from verifier.smt.prove.bounded.counting import MOST_ROWS, count
from verifier.smt.prove.bounded.operators import generators, grouping, sorting, subqueries, windows
from verifier.smt.prove.bounded.run import MOST_PAIRS, Run, TooLargeError
from verifier.smt.prove.bounded.side import LIMITS, Side


class PlanRun(Run):
    def __init__(self, side: Side, outer: Mapping[str, Cell] | None = None, parent: Run | None = None) -> None:
        super().__init__(side, outer, parent)
        self._evaluators: dict[Row, Evaluator] = {}

    def evaluator(self, row: Row) -> Evaluator:
        if row not in self._evaluators:
            self._evaluators[row] = subqueries.RowEvaluator(self, row)
        return self._evaluators[row]

    def leaf(self, plan: Plan) -> list[Row]:
        if plan.op not in _NODES:
            raise NotModelledError(plan.op.rpartition(".")[2])
        # An operator with a field that we do not know is an unknown function, which these cannot be.
        check_fields(plan)
        for node in (e for root in plan.expressions for e in root.walk() if not e.is_scalar):
            check_fields(node)
        return _NODES[plan.op](self, plan)


def _scan(run: Run, plan: Plan) -> list[Row]:
    table = plan.fields["table"]
    scans = run.side.scans[table]
    scans += [plan] * (plan not in scans)
    rows = enumerate(run.side.tables[table])
    return [
        Row(frozenset([(table, scans.index(plan), i)]), present, named(plan, cells)) for i, (present, cells) in rows
    ]


def _values(run: Run, plan: Plan) -> list[Row]:
    if len(plan.rows) > MOST_ROWS:
        raise TooLargeError
    return [Row(frozenset([i]), TRUE, row.cells) for i, row in enumerate(constant_rows(run.theory, plan))]


def _range(run: Run, plan: Plan) -> list[Row]:
    numbers = range(*(int(plan.fields[name]) for name in ("start", "end", "step")))
    if numbers[MOST_ROWS:]:
        raise TooLargeError
    return [Row(frozenset([n]), TRUE, named(plan, [run.theory.constant(n, plan.output[0].type)])) for n in numbers]


def _reference(run: Run, plan: Plan) -> list[Row]:
    definition = run.side.definitions.get(plan.fields["cteId"])
    if definition is None or [c.type for c in definition.output] != [c.type for c in plan.output]:
        raise NotModelledError("a CTE that is defined elsewhere")
    check_fields(definition)
    return [row.with_cells(named(plan, row.values(definition))) for row in run.of(definition.children[0])]


def _with(run: Run, plan: Plan) -> list[Row]:
    return run.of(next(child for child in plan.children if child.op != "CTERelationDef"))


def _shuffled(run: Run, plan: Plan) -> list[Row]:
    kind = (plan.op, *sorted(plan.fields.items()), *(e.fields.get("direction") for e in plan.expressions))
    keys = [e.args[0] if e.op == "SortOrder" else e for e in plan.expressions]
    return [row.moved(Move(kind, tuple(run.value(key, row) for key in keys))) for row in run.of(plan.children[0])]


def _internal_join(run: Run, plan: Plan) -> list[Row]:
    """The two kinds that only rules write."""
    left, right = map(run.of, plan.children)
    kind = plan.fields["joinType"]
    if len(left) * len(right) > MOST_PAIRS:
        raise TooLargeError
    matches = [[run.pair(plan.condition, one, other) for other in right] for one in left]
    if kind.startswith("ExistenceJoin"):
        flags = (
            {plan.parts["joinType"][0].id: Cell(BOOLEAN, FALSE, exists, fault=doubt)}
            for exists, doubt in map(some, matches)
        )
        return [row.with_cells({**row.cells, **flag}).moved(JOINED) for row, flag in zip(left, flags, strict=True)]
    if kind != "LeftSingle":
        raise NotModelledError(f"a join of type {kind}")
    several = [count(pair.present for pair in found) > 1 for found in matches]
    run.errors += several
    joined = (run.joined("LeftOuter", plan.condition, [row], right, plan.children) for row in left)
    return [row.only_if(TRUE, raises) for rows, raises in zip(joined, several, strict=True) for row in rows]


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
    "Generate": generators.generate,
    "Union": grouping.union,
    "Intersect": grouping.compared,
    "Except": grouping.compared,
    "Window": windows.window,
    "WindowGroupLimit": windows.group_limit,
    "Sort": sorting.sort,
    **dict.fromkeys(LIMITS, sorting.cut),
    **dict.fromkeys(("Repartition", "RepartitionByExpression", "RebalancePartitions"), _shuffled),
}
