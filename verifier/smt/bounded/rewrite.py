"""A rewrite of a whole plan, as a problem for the solver."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from verifier.ir.case import Table
from verifier.ir.trees import Plan
from verifier.ir.types import INT
from verifier.smt.bounded import tables
from verifier.smt.bounded.counting import Bag, as_cell, identical, number, same_bags, shown_to_differ
from verifier.smt.bounded.run import Run
from verifier.smt.bounded.side import LIMITS, Side, whole_number
from verifier.smt.bounded.sorting import Order
from verifier.smt.logic import FALSE, Term, all_of, any_of, implies, no, same
from verifier.smt.rows import Encoded, Row, check_types, violation
from verifier.smt.theory import Theory


@dataclass(frozen=True)
class Goal:
    """On tables of up to `size` rows, each answer that `after` may give is one that `before` may give."""

    before: Plan
    after: Plan
    size: int
    tables: Sequence[Table] = ()
    limits: Mapping[int, int] = field(default_factory=dict)
    """Other amounts to put in for those of LIMIT and OFFSET."""
    rows_only: bool = False
    """Errors and order are left aside."""


def amounts(*plans: Plan) -> list[int]:
    """Of every LIMIT and OFFSET that is not 0, in order."""
    cuts = (node for plan in plans for node in plan.walk() if node.op in LIMITS)
    return sorted({whole_number(node.expressions[0]) for node in cuts} - {0})


def encode(goal: Goal, theory: Theory) -> Encoded:
    plans = goal.before, goal.after
    check_types(*plans)
    stored = tables.symbolic(theory, plans, goal.tables, goal.size)
    before, after = (
        Run(Side(theory, name, p, stored, limits=goal.limits)) for name, p in zip("ab", plans, strict=True)
    )
    old, new = before.of(goal.before), after.of(goal.after)
    agree = _agree(goal, before.side, after.side, old, new)
    wrong = (
        all_of(no(before.raises), no(after.raises), no(agree)) if goal.rows_only else violation(before, after, agree)
    )
    theirs = after.side.choices
    return Encoded(
        all_of(*after.side.distinct, any_of(wrong, *before.side.beyond, *after.side.beyond)),
        all_of(*after.side.distinct, before.raises, no(after.raises)),
        [(name, present, cells) for name, rows in stored.items() for present, cells in rows],
        # A first guess: BEFORE treats each table row as AFTER does.
        [(own, theirs.get(key, theirs.get((key[0], 0), number(0)))) for key, own in before.side.choices.items()],
    )


def _agree(goal: Goal, before: Side, after: Side, old: list[Row], new: list[Row]) -> Term:
    """Its negation is all that is used, and that may name the row that tells the two apart."""
    bags: list[Bag] = [
        [(row.present, row.values(p)) for row in rows] for p, rows in ((goal.before, old), (goal.after, new))
    ]
    if goal.rows_only or not goal.before.is_ordered:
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
