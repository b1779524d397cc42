"""A rewrite of a whole plan, as a problem for the solver."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import z3

from verifier.ir.trees import Plan
from verifier.ir.types import INT
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, implies, no, same
from verifier.smt.encode.rows import Encoded, Row, added_effects, check_types
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.bounded import tables
from verifier.smt.prove.bounded.counting import Bag, as_cell, identical, number, same_bags, shown_to_differ
from verifier.smt.prove.bounded.operators.plans import PlanRun
from verifier.smt.prove.bounded.operators.sorting import Order
from verifier.smt.prove.bounded.side import Side


@dataclass(frozen=True)
class Goal:
    """On tables of up to `size` rows, each answer that `after` may give is one that `before` may give."""

    before: Plan
    after: Plan
    size: int
    constraints: Constraints = field(default_factory=Constraints)
    limits: Mapping[int, int] = field(default_factory=dict)
    """Other amounts to put in for those of LIMIT and OFFSET."""
    rows_only: bool = False
    """Errors and order are left aside."""
    as_one_partition: bool = False
    """A final SORT BY is read as ORDER BY."""


def encode(goal: Goal, theory: Theory) -> Encoded:
    plans = goal.before, goal.after
    check_types(*plans)
    stored = tables.symbolic(theory, plans, goal.constraints, goal.size)
    sorts = [plan.final_sort for plan in plans if plan.final_sort and goal.as_one_partition]
    before, after = (
        PlanRun(Side(theory, name, p, stored, limits=goal.limits, total_sorts=sorts))
        for name, p in zip("ab", plans, strict=True)
    )
    old, new = before.of(goal.before), after.of(goal.after)
    differ = no(_agree(goal, before.side, after.side, old, new))
    if goal.rows_only:
        wrong = all_of(no(before.may_raise), no(after.may_raise), differ)
    else:
        must, fails = before.must_raise(goal.before, old), after.must_raise(goal.after, new)
        # Where it raises on only some of its choices, those excuse an error, and no other rows.
        others = [(choice, z3.Const(f"another {choice}", choice.sort())) for choice in before.side.choices.values()]
        always = z3.substitute(must, *others) if others and must is not FALSE else must
        wrong = any_of(
            all_of(no(must), fails),
            all_of(no(always), no(fails), any_of(must, differ)),
            added_effects(before, after, same_evaluations=False),
        )
    theirs = after.side.choices
    unmodelled = any_of(*before.side.beyond, *after.side.beyond, _unshared_overflow(before.side, after.side))
    return Encoded(
        all_of(*after.side.distinct, any_of(wrong, unmodelled)),
        all_of(*after.side.distinct, before.may_raise, no(after.may_raise)),
        tables.rows_of(stored),
        # A first guess: BEFORE treats each table row as AFTER does.
        [(own, theirs.get(key, theirs.get((key[0], 0), number(0)))) for key, own in before.side.choices.items()],
        may_raise=before.may_raise is not FALSE,
        after_may_raise=after.may_raise is not FALSE,
    )


def _unshared_overflow(before: Side, after: Side) -> Term:
    """No assumption covers an overflow that the rewrite itself brings in, or a frame that it takes out."""
    added = (
        all_of(any_of(*places), no(any_of(*before.overflows.get(bound, ()))))
        for bound, places in after.overflows.items()
    )
    removed = (any_of(*places) for bound, places in before.overflows.items() if bound not in after.overflows)
    return any_of(*added, *removed)


def ends_in_sort_by(plan: Plan) -> bool:
    return plan.final_sort is not None and not plan.is_ordered


def _agree(goal: Goal, before: Side, after: Side, old: list[Row], new: list[Row]) -> Term:
    """Its negation is all that is used, and that may name the row that tells the two apart."""
    bags: list[Bag] = [
        [(row.present, row.values(p)) for row in rows] for p, rows in ((goal.before, old), (goal.after, new))
    ]
    if goal.rows_only or not (goal.before.is_ordered or goal.as_one_partition):
        return _same(before, old, new, *bags)
    orders = Order(before, old), Order(after, new)

    def placed(bag: Bag, order: Order, *, exactly: bool) -> Bag:
        present, place = [there for there, _ in bag], order.position if exactly else order.rank
        return [(there, [*cells, as_cell(place(i, present), INT)]) for i, (there, cells) in enumerate(bag)]

    # Rows that tie alike on both sides agree however the ties fall, which spares the solver a search.
    ranked, exact = ([placed(*pair, exactly=e) for pair in zip(bags, orders, strict=True)] for e in (False, True))
    return any_of(*(_same(before, old, new, *pair) for pair in (ranked, exact)))


def _same(before: Side, old: list[Row], new: list[Row], one: Bag, other: Bag) -> Term:
    equal = same_bags(one, other) if before.choices else no(shown_to_differ(before.theory, one, other))
    return any_of(_row_by_row(old, new, one, other), equal)


def _row_by_row(old: list[Row], new: list[Row], one: Bag, other: Bag) -> Term:
    """Most rewrites keep each row where it was, and that is far easier to show than equal counts."""
    mine, theirs = (
        {row.origin: entry for row, entry in zip(*pair, strict=True)} for pair in ((old, one), (new, other))
    )
    if len(mine) < len(old) or len(theirs) < len(new):
        return FALSE
    agreements = []
    for origin in dict.fromkeys([*mine, *theirs]):
        (was, expected), (now, actual) = mine.get(origin, (FALSE, ())), theirs.get(origin, (FALSE, ()))
        agreements += [same(was, now), *([implies(was, identical(expected, actual))] if expected and actual else [])]
    return all_of(*agreements)
