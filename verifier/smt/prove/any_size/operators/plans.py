"""Builds a row of any plan that `preparation` has passed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from verifier.ir.trees import Plan
from verifier.ir.types import INT
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.fields import check_fields
from verifier.smt.encode.logic import FALSE, all_of, any_of, no
from verifier.smt.encode.rows import Row, constant_rows, named
from verifier.smt.prove.any_size.bags import Member
from verifier.smt.prove.any_size.binding import POSITION
from verifier.smt.prove.any_size.operators import grouping, joins, subqueries
from verifier.smt.prove.any_size.walker import NO_ROW, Walker, masked, showing

GENERATORS = ("Explode", "PosExplode")


class PlanWalker(Walker):
    def evaluator(self, row: Row) -> Evaluator:
        return subqueries.RowEvaluator(self, row)

    def member(self, plan: Plan) -> Member:
        check_fields(plan)
        for node in (e for root in plan.expressions for e in root.walk() if not e.is_scalar):
            check_fields(node)
        member = NODES[plan.op](self, plan)
        if plan.op in ("Slot", "Filter", "Join", "LateralJoin"):
            self.binding.conditions.append(member.row.present)
        return member


def _scan(walker: Walker, plan: Plan) -> Member:
    world, table = walker.world, plan.fields["table"]
    world.spend()
    pick = walker.binding.row(table, world.uses.of_scan(plan))
    walker.errors.append(world.tables.may_raise(table))
    return Member(world.tables.row(plan, pick), () if world.tables.is_single(table) else (pick.row,))


def _values(walker: Walker, plan: Plan) -> Member:
    members = [showing(Member(row, ()), plan) for row in constant_rows(walker.theory, plan)]
    if not members:
        return Member(Row(frozenset(), FALSE, named(plan, [walker.theory.null(c.type) for c in plan.output])), ())
    return walker.one_of([partial(replace, member) for member in members], plan.output) if members[1:] else members[0]


def _project(walker: Walker, plan: Plan) -> Member:
    member = walker.member(plan.children[0])
    return replace(member, row=walker.project(plan.parts.get("projectList", ()), member.row))


def _filter(walker: Walker, plan: Plan) -> Member:
    member = walker.member(plan.children[0])
    return replace(member, row=member.row.only_if(*walker.test(plan.condition, member.row)))


def _rearranged(walker: Walker, plan: Plan) -> Member:
    """Nothing above it looks at the order."""
    member = walker.member(plan.children[0])
    keys = (e.args[0] if e.op == "SortOrder" else e for e in plan.expressions)
    if any(walker.value(key, member.row).fault is not FALSE for key in keys):
        raise NotModelledError(f"a key of {plan.op} may raise")
    return member


def _union(walker: Walker, plan: Plan) -> Member:
    return walker.one_of(
        [partial(lambda c: showing(walker.member(c), c), child) for child in plan.children], plan.output
    )


def _expand(walker: Walker, plan: Plan) -> Member:
    member, width, flat = walker.member(plan.children[0]), len(plan.output), plan.parts.get("projections", ())
    if not width:
        raise NotModelledError("an Expand has no columns")

    def projected(start: int) -> Member:
        return Member(NO_ROW, (), tuple(walker.value(e, member.row) for e in flat[start : start + width]))

    chosen = walker.one_of([partial(projected, start) for start in range(0, len(flat), width)], plan.output)
    return Member(
        member.row.with_cells(chosen.row.cells).only_if(chosen.row.present), member.identity + chosen.identity
    )


def _explode(walker: Walker, plan: Plan) -> Member:
    member, [generator], theory = walker.member(plan.children[0]), plan.parts["generator"], walker.theory
    array = walker.value(generator.args[0], member.row)
    pick, size = walker.binding.row(POSITION, frozenset()), theory.size(array)
    is_empty = any_of(array.fault, array.null, size <= 0)
    is_inside = all_of(no(is_empty), pick.is_used, pick.row >= 0, pick.row < size)
    cells = [Cell(INT, FALSE, pick.row)] * (generator.op == "PosExplode") + [theory.element(array, pick.row)]
    made = zip(plan.parts["generatorOutput"], cells, strict=True)
    row = member.row.with_cells(
        {**member.row.cells, **{c.id: cell.unless(is_empty).with_fault(array.fault) for c, cell in made}}
    )
    # An array that raises leaves one row in doubt.
    present = any_of(is_inside, is_empty if plan.fields["outer"] == "true" else array.fault)
    return Member(row.only_if(present, array.fault), (*member.identity, *masked(is_inside, [pick.row])))


NODES: dict[str, Callable[[Walker, Plan], Member]] = {
    "Slot": _scan,
    **dict.fromkeys(("LocalRelation", "OneRowRelation"), _values),
    "Project": _project,
    "Filter": _filter,
    **dict.fromkeys(("Join", "LateralJoin"), joins.join),
    "Union": _union,
    "Expand": _expand,
    "Generate": _explode,
    "Aggregate": grouping.aggregate,
    **dict.fromkeys(("Distinct", "Deduplicate"), grouping.distinct),
    **dict.fromkeys(("Intersect", "Except"), grouping.compared),
    "Window": grouping.window,
    **dict.fromkeys(("Sort", "Repartition", "RepartitionByExpression", "RebalancePartitions"), _rearranged),
}
