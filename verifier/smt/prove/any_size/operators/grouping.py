"""Groups, DISTINCT, set operations and windows. A group is any one of its rows, and is told apart by its key alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import z3

from verifier.ir.trees import Expr, Plan, column
from verifier.ir.types import INT
from verifier.smt.encode.cells import Cell, NotModelledError, Outcome
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, no, resized, same
from verifier.smt.encode.operators.floats import normalized
from verifier.smt.encode.order import is_identity, sorts_before
from verifier.smt.encode.rows import Row, named
from verifier.smt.prove.any_size.bags import Bag, Member, terms_of
from verifier.smt.prove.any_size.binding import Binding
from verifier.smt.prove.any_size.operators import aggregates
from verifier.smt.prove.any_size.walker import NO_ROW, Walker, outcome_of
from verifier.smt.prove.nodes import as_groups

_as_groups = lru_cache(maxsize=256)(as_groups)


def can_group_by(keys: Sequence[Expr]) -> bool:
    """Spark takes a constant out of the keys, and then leaves its negative zero as it is."""
    return all(is_identity(key.type) or (key.type.is_floating and not key.is_constant) for key in keys)


def _key(walker: Walker, keys: Sequence[Expr], row: Row) -> list[Cell]:
    """As Spark gives it, with no negative zero."""
    cells = (walker.value(key, row) for key in keys)
    return [replace(cell, data=normalized(cell.data)) if cell.type.is_floating else cell for cell in cells]


def _identity(key: Sequence[Cell]) -> tuple[Term, ...]:
    return tuple(term for cell in key for term in outcome_of(cell))


def _with_key(walker: Walker, node: Plan, source: Plan, keys: Sequence[Expr], key: Sequence[Cell]) -> Bag:
    """The rows of `source` with this key. Plans of one shape share the bag, so they show columns by position."""

    def build(own: Walker) -> Member:
        member = own.member(source)
        alike = map(same, _identity(_key(own, keys, member.row)), _identity(key))
        return Member(member.row.only_if(all_of(*alike)), member.identity, tuple(member.row.values(source)))

    bag = walker.bag(node, ("key", node.children.index(source)), key, build)
    read = (*keys, *node.outer_columns)
    bag.traits = bag.traits or frozenset(("by", trait) for e in read for trait in walker.world.uses.of_call(e))
    return bag


def _group(walker: Walker, node: Plan, keys: Sequence[Expr]) -> tuple[Member, list[Cell], Bag]:
    """Its row, which is that of a representative, its key, and all its rows."""
    source = node.children[0]
    with walker.binding.representing():
        row = walker.member(source).row
    key = list(map(aggregates.as_plain_number, _key(walker, keys, row)))
    members = _with_key(walker, node, source, keys, key)
    unsure = FALSE if row.doubt is FALSE else no(members.surely(walker.binding))
    return Member(replace(row, doubt=any_of(unsure, *(cell.fault for cell in key))), _identity(key)), key, members


def aggregate(walker: Walker, plan: Plan) -> Member:
    results, source = _as_groups(plan, plan.children), plan.children[0]
    [node] = results.children
    keys, calls = node.parts["keys"], node.parts["calls"]
    if keys:
        group, key, members = _group(walker, plan, keys)
    else:
        group, key, members = Member(NO_ROW, ()), [], walker.search(_with_key(walker, plan, source, (), ()))
    if walker.binding.tracks_errors:
        row = group.row if keys else walker.member(source).row
        for call in calls:
            aggregates.inputs_of(walker, call, row)
    outcomes = (aggregates.aggregated(walker, plan, call, members) for call in calls)
    cells = [*key, *(walker.record(outcome, group.row) for outcome in outcomes)]
    # A correlated subquery names a key by its own column.
    own = {e.id: cell for e, cell in zip(keys, key, strict=True) if e.is_column}
    return replace(
        group, row=walker.project(results.parts["projectList"], group.row.with_cells(named(node, cells) | own))
    )


def distinct(walker: Walker, plan: Plan) -> Member:
    group, key, _ = _group(walker, plan, plan.children[0].output)
    return replace(group, row=group.row.with_cells(named(plan, key)))


def compared(walker: Walker, plan: Plan) -> Member:
    """INTERSECT and EXCEPT, without ALL."""
    left, right = plan.children
    if [c.type for c in left.output] != [c.type for c in right.output]:
        raise NotModelledError(f"the sides of {plan.op} have different types")
    group, key, _ = _group(walker, plan, left.output)
    others = walker.search(_with_key(walker, plan, right, right.output, key))
    walker.reach(others, TRUE)
    _check_that_it_cannot_raise(
        plan, [group.row.doubt, others.witness.row.doubt, *(c.fault for c in others.witness.shown)]
    )
    row = group.row.with_cells(named(plan, key))
    return replace(group, row=row.only_if(others.exists if plan.op == "Intersect" else no(others.exists)))


def _check_that_it_cannot_raise(plan: Plan, flags: Sequence[Term]) -> None:
    if any(flag is not FALSE for flag in flags):
        raise NotModelledError(f"the input of {plan.op} may raise")


def ignores_ties(window: Expr) -> bool:
    """Whether it gives the same however rows that tie are ordered."""
    function, frame = window.args[0], window.args[1].args[-1]
    if function.op != "AggregateExpression":
        return function.op in ("Rank", "DenseRank")
    edges = [bound.op for bound in frame.args]
    is_running = edges == ["UnboundedPreceding", "CurrentRow"] and frame.fields["frameType"] == "RangeFrame"
    return aggregates.is_order_free(function) and (is_running or edges == ["UnboundedPreceding", "UnboundedFollowing"])


def window(walker: Walker, plan: Plan) -> Member:
    source, partitioning, orders = (
        plan.children[0],
        plan.parts.get("partitionSpec", ()),
        plan.parts.get("orderSpec", ()),
    )
    member, binding = walker.member(source), walker.binding
    sort_keys = [order.args[0] for order in orders]
    key, own = _key(walker, partitioning, member.row), _key(walker, sort_keys, member.row)
    _check_that_it_cannot_raise(plan, [member.row.doubt, *(cell.fault for cell in (*key, *own))])
    partition = _with_key(walker, plan, source, partitioning, key)

    def up_to(other: Member, inner: Binding, *, with_peers: bool, by_key: bool = False) -> Member:
        its = _key(walker.within(inner), sort_keys, aggregates.input_row(plan, other))
        directions = [(o.fields["direction"] == "Descending", o.fields["nullOrdering"] == "NullsFirst") for o in orders]
        is_before = sorts_before(walker.theory, *((own, its) if with_peers else (its, own)), directions)
        return replace(other, identity=_identity(its) if by_key else other.identity).only_if(
            no(is_before) if with_peers else is_before
        )

    def value(call: Expr) -> Outcome:
        function, frame = call.args[0], call.args[1].args[-1]
        if function.op != "AggregateExpression":
            is_dense = function.op == "DenseRank"
            ahead = partition.derived(
                function.op, lambda m, b: up_to(m, b, with_peers=False, by_key=is_dense), binding, terms_of(own)
            )
            return Outcome(
                Cell(INT, FALSE, resized(aggregates.size(ahead, binding), INT.bits) + z3.BitVecVal(1, INT.bits))
            )
        aggregates.inputs_of(walker, function, member.row)
        rows = partition
        if frame.args[1].op == "CurrentRow":
            rows = partition.derived("running", lambda m, b: up_to(m, b, with_peers=True), binding, terms_of(own))
        return aggregates.aggregated(walker, plan, function, rows)

    roots = plan.parts.get("windowExpressions", ())
    calls = {
        e: column("window", e.type, id=f"window {e.serial}")
        for r in roots
        for e in r.walk()
        if e.op == "WindowExpression"
    }
    row = member.row.with_cells(
        {**member.row.cells, **{c.id: walker.record(value(e), member.row) for e, c in calls.items()}}
    )
    made = walker.project([root.replace(calls.get) for root in roots], row)
    return replace(member, row=row.with_cells({**row.cells, **made.cells}))
