"""The state of one evaluation of a plan. `operators/` says what each node does with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import z3

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, Term, truth
from verifier.smt.encode.rows import Row, Rows
from verifier.smt.prove.bounded.counting import MOST_ROWS
from verifier.smt.prove.bounded.side import Side

MOST_PAIRS = 600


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
        self.forced = parent.forced if parent else []
        self._once: dict[Plan, list[Row]] = {}
        self._sizes: dict[Plan, int] = {}

    def nested(self, outer: Mapping[str, Cell]) -> Run:
        return type(self)(self.side, outer, self)

    def once(self, plan: Plan) -> list[Row]:
        """An uncorrelated subquery. Spark runs it up front, so it may raise though no row reaches it."""
        root = self._root
        if plan not in root._once:
            inner = self.nested({})
            root._once[plan] = inner.of(plan)
            self.raises_up_front(inner.may_raise)
        return root._once[plan]

    def raises_up_front(self, when: Term) -> None:
        self._root.errors.append(when)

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
        if plan.op == "Subquery" and plan.fields["correlated"] == "false" and self.outer:
            return self.once(plan)
        self.side.under_way.append(plan)
        settled = [(row, self.settled(row.present)) for row in super().of(plan)]
        self.side.under_way.pop()
        rows = [replace(row, present=present) for row, present in settled if present is not FALSE]
        if len(rows) > MOST_ROWS:
            raise TooLargeError
        self._sizes[plan] = len(rows)
        self.side.relations[plan].append(rows)
        return rows

    def join(self, plan: Plan, left: list[Row], right: list[Row]) -> list[Row]:
        if len(left) * len(right) > MOST_PAIRS:
            raise TooLargeError
        return super().join(plan, left, right)
