"""Evaluates expressions on the search's rows, and notes each condition that it meets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import z3

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import DataType
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, no
from verifier.smt.search.aggregates import Row
from verifier.smt.search.functions import FUNCTIONS, keeps_value
from verifier.smt.search.products import Products
from verifier.smt.search.terms import Datum, Words, either, equal, null_of, total


class Test(NamedTuple):
    """One evaluation of a condition that is not made of others."""

    reached: Term
    args: Sequence[Datum]
    result: Datum


class Expressions:
    def __init__(self, words: Words, rows_of: Callable[[Plan, Mapping[str, Datum]], list[Row]]) -> None:
        self.words, self._rows_of = words, rows_of
        self.products = Products()
        self.safety: list[Term] = []
        self.tests: defaultdict[Expr, list[Test]] = defaultdict(list)
        self._unknowns: dict[Hashable, Datum] = {}
        self._arguments: list[Sequence[Datum]] = []
        """Those of the unknowns. The id of a term lasts only as long as the term."""
        self._results: dict[tuple[Expr, tuple[Datum, ...]], Datum] = {}
        self._constants: dict[Expr, Datum] = {}

    def __call__(self, e: Expr, row: Row) -> Datum:
        if e.is_column:
            return row.cells.get(e.id) or null_of(e.type)
        if e.is_constant:
            if e not in self._constants:
                self._constants[e] = self.words.constant(e.value, e.type) or self.unknown(repr(e.value), (), e.type)
            return self._constants[e]
        if keeps_value(e) or e.op == "OuterReference":
            return self(e.args[0], row)
        if e.plans or e.op == "InSubquery":
            args: tuple[Datum, ...] = ()
            result = self._subquery(e, row)
        else:
            args = tuple(self(arg, row) for arg in (e.split(e.op) if e.op in ("And", "Or") else e.args))
            if (e, args) not in self._results:
                known = FUNCTIONS[e.op](self, e, args) if e.op in FUNCTIONS else None
                self._results[e, args] = known or self.unknown((e.op, e.name), args, e.type)
            result = self._results[e, args]
        if e.type.name == "boolean" and e.op not in ("And", "Or", "Not") and result.data is not FALSE:
            self.tests[e].append(Test(row.present, args, result))
        return result

    def holds(self, condition: Expr | None, row: Row) -> Row:
        """The row, if the condition is true of it."""
        for conjunct in condition.split("And") if condition else ():
            if row.present is not FALSE:
                row = row.only_if(self(conjunct, row).is_true)
        return row

    def unknown(self, name: Hashable, args: Sequence[Datum], type: DataType) -> Datum:
        """Whatever suits the solver, though the same for the same terms. Most functions give NULL for NULL."""
        key = name, type, tuple(arg.data.get_id() for arg in args)
        if key not in self._unknowns:
            label = f"unknown {len(self._unknowns)}"
            data = z3.Bool(label) if type.name == "boolean" else z3.Real(label)
            self._unknowns[key] = Datum(FALSE, data)
            self._arguments.append(args)
        return self._unknowns[key].unless(any_of(*(arg.null for arg in args if arg.null is not FALSE)))

    def rows(self, subquery: Expr, outer: Row) -> list[Row]:
        rows = self._rows_of(subquery.plans[0], outer.cells)
        for condition in subquery.args[len(subquery.args) - int(subquery.fields.get("joinCond", 0)) :]:
            rows = [self.holds(condition, Row(r.present, {**outer.cells, **r.cells}, r.copies)) for r in rows]
        return rows

    def _subquery(self, e: Expr, outer: Row) -> Datum:
        subquery = e.args[-1] if e.op == "InSubquery" else e
        rows, columns = self.rows(subquery, outer), subquery.plans[0].output
        if e.op == "Exists":
            return Datum(FALSE, any_of(*(row.present for row in rows)))
        if e.op == "ScalarSubquery":
            value = null_of(e.type)
            for row in rows:
                value = either(row.present, self(columns[0], row), value)
            if len(rows) > 1:
                self.safety.append(total((row.present, row.weight) for row in rows) <= 1)
            return value
        sought = [self(arg, outer) for arg in e.args[:-1]]
        if e.op != "InSubquery" or [arg.type for arg in e.args[:-1]] != [c.type for c in columns[: len(sought)]]:
            return self.unknown(e, sought, e.type)
        matches, possible = [], []
        for row in rows:
            tests = [
                (any_of(a.null, b.null), equal(a, b))
                for a, c in zip(sought, columns, strict=False)
                for b in [self(c, row)]
            ]
            matches.append(all_of(row.present, *(all_of(no(null), alike) for null, alike in tests)))
            possible.append(all_of(row.present, *(any_of(null, alike) for null, alike in tests)))
        found = any_of(*matches)
        return Datum(all_of(no(found), any_of(*possible)), found)
