"""Joins. One row stands for both the matched and the unmatched case, so each outer join adds to the size only once."""

from __future__ import annotations

from dataclasses import replace

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, all_of, any_of, no
from verifier.smt.encode.rows import INNER, Row
from verifier.smt.prove.any_size.bags import Bag, Member
from verifier.smt.prove.any_size.operators import aggregates, subqueries
from verifier.smt.prove.any_size.walker import NO_ROW, Walker, either, masked, showing


def join(walker: Walker, plan: Plan) -> Member:
    kind = plan.fields["joinType"]
    if not {c.id for c in plan.children[0].output}.isdisjoint(c.id for c in _columns(plan, 1)):
        raise NotModelledError("both sides of a join have a column with one id")
    if kind == "FullOuter":
        branches = (lambda: showing(_outer(walker, plan, 0), plan), lambda: showing(_unmatched(walker, plan, 1), plan))
        return walker.one_of(branches, plan.output)
    if kind in ("LeftOuter", "RightOuter", "LeftSingle"):
        return _outer(walker, plan, int(kind == "RightOuter"))
    if kind == "LeftAnti":
        return _unmatched(walker, plan, 0)
    left = walker.member(plan.children[0])
    if kind in INNER:
        pair = _pair(walker, plan, 0, left.row)
        return replace(pair, identity=left.identity + pair.identity)
    if walker.binding.tracks_errors:
        _pair(walker, plan, 0, left.row)
    exists, doubt = walker.search(_matches(walker, plan, 0, left.row)).some(walker.binding)
    if kind == "LeftSemi":
        return replace(left, row=left.row.only_if(exists, doubt))
    if not kind.startswith("ExistenceJoin"):
        raise NotModelledError(f"a join of type {kind}")
    flag = {plan.parts["joinType"][0].id: Cell(BOOLEAN, FALSE, exists, fault=doubt)}
    return replace(left, row=left.row.with_cells({**left.row.cells, **flag}))


def _columns(plan: Plan, side: int) -> tuple[Expr, ...]:
    return (plan.parts["right"][0].plans[0] if plan.op == "LateralJoin" and side else plan.children[side]).output


def _pair(walker: Walker, plan: Plan, side: int, row: Row) -> Member:
    """The row of this side with one of the other, whose identity it has."""
    if plan.op == "Join":
        other = walker.member(plan.children[1 - side])
    else:
        start = len(walker.errors)
        other = subqueries.result(walker, plan.parts["right"][0], row).build(walker.binding)
        if plan.parts["right"][0].plans[0].outer_columns:
            walker.errors[start:] = [all_of(row.present, any_of(*walker.errors[start:]))]
    return Member(walker.pair(plan.condition, row, other.row), other.identity)


def _matches(walker: Walker, plan: Plan, side: int, row: Row) -> Bag:
    nodes = [e for root in plan.expressions for e in root.walk()]
    mentioned = (*nodes, *(column for e in nodes for subquery in e.plans for column in subquery.outer_columns))
    ids = {e.id for e in mentioned if e.is_column} & row.cells.keys()
    read = {column.id: row.cells[column.id] for column in plan.children[side].output if column.id in ids}

    def build(own: Walker) -> Member:
        return _by_position(_pair(own, plan, side, NO_ROW.with_cells(read)), plan, side)

    return walker.bag(plan, ("match", side), read.values(), build)


def _by_position(pair: Member, plan: Plan, side: int) -> Member:
    """It shows the other side's columns. Joins of one shape share their bags, though their ids differ."""
    return replace(pair, shown=tuple(pair.row.cells[column.id] for column in _columns(plan, 1 - side)))


def _alone(walker: Walker, matches: Bag, row: Row) -> Row:
    return row.only_if(no(matches.surely(walker.binding)), matches.has("doubt", lambda m: m.row.doubt, walker.binding))


def _unmatched(walker: Walker, plan: Plan, side: int) -> Member:
    kept = walker.member(plan.children[side])
    if walker.binding.tracks_errors:
        _pair(walker, plan, side, kept.row)
    nulls = {column.id: walker.theory.null(column.type) for column in _columns(plan, 1 - side)}
    row = _alone(walker, _matches(walker, plan, side, kept.row), kept.row)
    return replace(kept, row=row.with_cells({**nulls, **row.cells}))


def _outer(walker: Walker, plan: Plan, side: int) -> Member:
    binding, kept = walker.binding, walker.member(plan.children[side])
    matches = _matches(walker, plan, side, kept.row)
    is_passed_over = FALSE if matches.witness.row.doubt is FALSE else binding.passes_over_match()
    if not binding.tracks_errors and binding.takes_own_match(matches):
        pair = matches.witness
    else:
        with binding.only_if(no(is_passed_over)):
            pair = _by_position(_pair(walker, plan, side, kept.row), plan, side)
    is_matched = all_of(kept.row.present, pair.row.present, no(is_passed_over))
    binding.conditions.append(is_matched)
    alone = _alone(walker, matches, kept.row)
    others = zip(_columns(plan, 1 - side), pair.shown, strict=True)
    cells = {c.id: either(is_matched, cell, walker.theory.null(c.type)) for c, cell in others}
    doubt = any_of(kept.row.doubt, all_of(is_matched, pair.row.doubt), all_of(no(is_matched), alone.doubt))
    row = Row(frozenset(), any_of(is_matched, alone.present), {**kept.row.cells, **cells}, doubt)
    if plan.fields["joinType"] == "LeftSingle":
        several = aggregates.has_several(matches, binding)
        walker.errors.append(all_of(kept.row.present, several))
        row = row.only_if(TRUE, several)
    return Member(row, (*kept.identity, is_matched, *masked(is_matched, pair.identity)))
