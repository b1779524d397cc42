"""Aggregates and window functions over the search's rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from verifier.ir.trees import Expr
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, ite, no, same
from verifier.smt.search.functions import extreme
from verifier.smt.search.products import Products
from verifier.smt.search.terms import Datum, alike, either, not_distinct, null_of, real, total


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    present: Term
    cells: Mapping[str, Datum]
    copies: Term | None = None
    """How many times it is there, unless that is once."""

    @property
    def weight(self) -> Term:
        return real(1) if self.copies is None else self.copies

    def only_if(self, condition: Term) -> Row:
        return Row(all_of(self.present, condition), self.cells, self.copies)


class Evaluate(Protocol):
    products: Products

    def __call__(self, e: Expr, row: Row) -> Datum: ...


def firsts(rows: Sequence[Row], keys: Sequence[Sequence[Datum]]) -> list[Term]:
    """For each row: it is there, and no earlier one has its key."""
    return [
        all_of(row.present, *(no(all_of(rows[j].present, alike(keys[i], keys[j]))) for j in range(i)))
        for i, row in enumerate(rows)
    ]


def aggregated(call: Expr, members: Sequence[Row], evaluate: Evaluate) -> Datum | None:
    """None for a function that is not known."""
    function = call.args[0]
    inputs = [[evaluate(arg, row) for arg in function.args] for row in members]
    rows = [
        row.only_if(all_of(*(evaluate(test, row).is_true for test in call.args[1:]), *(no(arg.null) for arg in args)))
        for row, args in zip(members, inputs, strict=True)
    ]
    if call.fields.get("isDistinct") == "true":
        rows = [Row(first, {}, args[0].copies) for first, args in zip(firsts(rows, inputs), inputs, strict=True)]
    size, is_empty = total((row.present, row.weight) for row in rows), no(any_of(*(row.present for row in rows)))
    if function.op in ("Count", "HyperLogLogPlusPlus"):
        return Datum(FALSE, size)
    if not rows or not function.args:
        return null_of(call.type)
    values = [args[0].unless(no(row.present)) for row, args in zip(rows, inputs, strict=True)]
    if function.op in ("Sum", "Average"):
        terms = (
            v.data if row.copies is None else evaluate.products.times(v.data, row.copies)
            for row, v in zip(rows, values, strict=True)
        )
        whole = total(zip((row.present for row in rows), terms, strict=True))
        return Datum(is_empty, whole if function.op == "Sum" else _mean(whole, size, rows, evaluate.products))
    if function.op in ("Min", "Max", "First", "Last") and function.args[0].type == call.type:
        return extreme(values, greatest=function.op in ("Max", "Last"))
    if function.op.startswith("Stddev"):
        # That of two values, without the squares that z3 is slow at.
        spread = extreme(values, greatest=True).data - extreme(values, greatest=False).data
        return Datum(size < 2, spread * real(Fraction(7, 10)))
    return None


def _mean(whole: Term, size: Term, rows: Sequence[Row], products: Products) -> Term:
    if any(row.copies is not None for row in rows):
        return products.over(whole, size)
    mean = whole
    for count in range(2, len(rows) + 1):  # This keeps the problem linear.
        mean = ite(same(size, real(count)), whole / count, mean)
    return mean


class Ordering:
    """Ties fall in the order of the rows."""

    def __init__(self, orders: Sequence[Expr], rows: Sequence[Row], evaluate: Evaluate) -> None:
        self._orders, self.rows = orders, rows
        self.keys = [[evaluate(order.args[0], row) for order in orders] for row in rows]

    def strictly(self, i: int, j: int) -> Term:
        result = FALSE
        for order, a, b in reversed(list(zip(self._orders, self.keys[i], self.keys[j], strict=True))) if i != j else ():
            first, last = (a, b) if order.fields["nullOrdering"] == "NullsFirst" else (b, a)
            is_less = a.number > b.number if order.fields["direction"] == "Descending" else a.number < b.number
            by_value = all_of(no(a.null), no(b.null), is_less)
            result = any_of(all_of(first.null, no(last.null)), by_value, all_of(not_distinct(a, b), result))
        return result

    def position(self, i: int, members: Sequence[Row]) -> Term:
        """From 0."""
        ahead = (no(self.strictly(i, j)) if j < i else self.strictly(j, i) for j in range(len(members)))
        return total((all_of(row.present, flag), row.weight) for row, flag in zip(members, ahead, strict=True))


def windowed(
    window: Expr, order: Ordering, partitions: Sequence[Sequence[Row]], evaluate: Evaluate
) -> list[Datum | None]:
    """`partitions` has for each row all rows, of which only those of its partition are there."""
    function, frame = window.args[0], window.args[1].args[-1]
    is_by_place = function.op in ("RowNumber", "Lag", "Lead") or frame.fields.get("frameType") == "RowFrame"
    places = [order.position(i, members) for i, members in enumerate(partitions)] if is_by_place else []

    def is_inside(i: int, j: int, bound: Expr, *, is_lower: bool) -> Term:
        if bound.op.startswith("Unbounded"):
            return TRUE
        if not places:
            return no(order.strictly(j, i) if is_lower else order.strictly(i, j))
        distance, offset = places[j] - places[i], bound.value if isinstance(bound.value, int) else 0
        return distance >= offset if is_lower else distance <= offset

    def value(i: int, members: Sequence[Row]) -> Datum | None:
        if function.op == "RowNumber":
            return Datum(FALSE, places[i] + 1)
        if function.op in ("Rank", "DenseRank"):
            ahead = members if function.op == "Rank" else [Row(first, {}) for first in firsts(members, order.keys)]
            return Datum(
                FALSE, 1 + total((all_of(r.present, order.strictly(j, i)), r.weight) for j, r in enumerate(ahead))
            )
        if function.op in ("Lag", "Lead") and isinstance(offset := function.args[1].value, int):
            default, wanted = function.args[2], places[i] + (offset if function.op == "Lead" else -offset)
            result = evaluate(default, order.rows[i]) if default.type == window.type else null_of(window.type)
            for row, place in zip(members, places, strict=True):
                result = either(all_of(row.present, same(place, wanted)), evaluate(function.args[0], row), result)
            return result
        if function.op != "AggregateExpression" or len(frame.args) != 2:
            return None
        lower, upper = frame.args
        flags = (
            all_of(is_inside(i, j, lower, is_lower=True), is_inside(i, j, upper, is_lower=False))
            for j in range(len(members))
        )
        return aggregated(function, [row.only_if(flag) for row, flag in zip(members, flags, strict=True)], evaluate)

    return [value(i, members) for i, members in enumerate(partitions)]
