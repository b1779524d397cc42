"""Orders of rows, and the nodes that sort or cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import z3

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, no
from verifier.smt.encode.order import sorts_before
from verifier.smt.encode.rows import Move, Row, SortKey
from verifier.smt.prove.bounded.counting import WIDTH, count, number
from verifier.smt.prove.bounded.run import Run
from verifier.smt.prove.bounded.side import Side


class Order:
    """Of rows by their sort keys. Ties fall as the engine chooses, or else `as_they_arrive`.

    A choice would let `first` pass for `last`, since either can give any row. An order of arrival does not.
    """

    def __init__(self, side: Side, rows: Sequence[Row], *, as_they_arrive: bool = False) -> None:
        self._side, self._rows, self._as_they_arrive = side, rows, as_they_arrive
        self._strict: dict[tuple[int, int], Term] = {}
        self._total: dict[tuple[int, int], Term] = {}

    def strictly(self, i: int, j: int) -> Term:
        """Whether the keys alone put row `i` first."""
        if (i, j) not in self._strict:
            one, other = ([key.cell for key in self._rows[n].order] for n in (i, j))
            orders = [(key.descending, key.nulls_first) for key in self._rows[i].order]
            self._strict[i, j] = sorts_before(self._side.theory, one, other, orders) if i != j else FALSE
        return self._strict[i, j]

    def precedes(self, i: int, j: int) -> Term:
        if i >= j:
            return FALSE if i == j else no(self.precedes(j, i))
        if (i, j) not in self._total:
            chosen = all_of(no(self.strictly(j, i)), self._priorities[i] <= self._priorities[j])
            self._total[i, j] = any_of(self.strictly(i, j), chosen)
        return self._total[i, j]

    def position(self, row: int, among: Sequence[Term]) -> Term:
        """From 0."""
        return count(all_of(member, self.precedes(i, row)) for i, member in enumerate(among) if member is not FALSE)

    def rank(self, row: int, among: Sequence[Term]) -> Term:
        """The first position that the row can have."""
        return count(all_of(member, self.strictly(i, row)) for i, member in enumerate(among) if member is not FALSE)

    @cached_property
    def _priorities(self) -> list[Term]:
        return (self._side.arrivals if self._as_they_arrive else self._side.priorities)(self._rows)


def sorted_by(run: Run, orders: Sequence[Expr], rows: Sequence[Row]) -> list[Row]:
    def key(order: Expr, row: Row) -> SortKey:
        if order.op != "SortOrder":
            raise NotModelledError(f"{order.op} as an order")
        descending, nulls = order.fields["direction"] == "Descending", order.fields["nullOrdering"]
        return SortKey(run.value(order.args[0], row), descending, nulls == "NullsFirst")

    return [replace(row, order=tuple(key(order, row) for order in orders)) for row in rows]


def unordered(rows: Sequence[Row]) -> list[Row]:
    return [replace(row, order=()) if row.order else row for row in rows]


def sort(run: Run, plan: Plan) -> list[Row]:
    rows = sorted_by(run, plan.parts.get("order", ()), run.of(plan.children[0]))
    is_total = plan.fields["global"] == "true" or plan in run.side.total_sorts

    def moved(row: Row) -> Row:
        kind = (plan.fields["global"], tuple((key.descending, key.nulls_first) for key in row.order))
        moves = (*row.moves, Move(kind, tuple(key.cell for key in row.order), is_sort=True))
        # SORT BY sorts each partition, and any row may be alone in the first.
        return replace(row, moves=moves, order=row.order if is_total else ())

    return list(map(moved, rows))


def cut(run: Run, plan: Plan) -> list[Row]:
    amount, child = run.side.limit(plan), plan.children[0]
    if plan.op == "GlobalLimit" and child.op == "LocalLimit" and run.side.limit(child) >= amount:
        child = child.children[0]
    rows = run.of(child)
    run.side.cut_rows[plan].append([row.present for row in rows])
    if amount >= len(rows) or amount == 0:
        return rows if (amount == 0) == (plan.op == "Offset") else []
    # Whoever sorts and then cuts relies on the sort, even where SQL promises nothing.
    relies_on_sort = any(move.is_sort and not row.order for row in rows for move in row.moves)
    order, present = Order(run.side, rows, as_they_arrive=relies_on_sort), [row.present for row in rows]
    # A sort has to see every row.
    doubt = any_of(*(row.unsortable for row in rows if row.order))
    rows = [row.only_if(TRUE, doubt) for row in rows]
    bound = number(amount)
    if plan.op == "LocalLimit":
        # It counts in each partition, so by itself it may keep more.
        extra = run.side.choice("partitions")
        return [row.only_if(_wide(order.position(i, present)) < _wide(extra) + amount) for i, row in enumerate(rows)]
    inside = [order.position(i, present) < bound for i in range(len(rows))]
    return [row.only_if(no(keep) if plan.op == "Offset" else keep) for row, keep in zip(rows, inside, strict=True)]


def _wide(tally: Term) -> Term:
    return z3.ZeroExt(WIDTH, tally)
