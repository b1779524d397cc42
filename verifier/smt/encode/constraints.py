"""What holds of each row of a table by itself: the lengths of its strings, its CHECKs and its generated columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import z3

from verifier.ir.case import Table
from verifier.ir.trees import Expr
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.logic import Term, all_of, implies, no
from verifier.smt.encode.theory import Theory

CHECKS = "the tables obey their CHECK constraints and generated columns"


@dataclass(frozen=True)
class Condition:
    """It does not raise on a row of its table. It is not false there, or else it is the value of `column`."""

    tree: Expr
    column: str | None = None
    is_declared: bool = True
    """False for a user's assumption, which a verdict lists by itself."""

    @property
    def columns(self) -> set[str]:
        return {e.fields["name"] for e in self.tree.walk() if e.is_column} | ({self.column} if self.column else set())


@dataclass(frozen=True)
class Constraints:
    tables: Sequence[Table] = ()
    conditions: Mapping[str, Sequence[Condition]] = field(default_factory=dict)

    @property
    def columns(self) -> set[str]:
        return {name for conditions in self.conditions.values() for c in conditions for name in c.columns}

    def require(self, theory: Theory, table: str, present: Term, cells: Mapping[str, Cell]) -> None:
        """`cells` has, by name, the row's columns that are variables."""
        for column in (c for t in self.tables if t.name == table for c in t.columns if c.name in cells):
            cell, declared = cells[column.name], column.stored_type
            if declared.length is not None:
                length = theory.costly("length", z3.Length, cell.data, sort=z3.IntSort())
                theory.require(length == declared.length if declared.is_padded else length <= declared.length)
        for condition in (c for c in self.conditions.get(table, ()) if c.columns <= cells.keys()):
            by_id = {e.id: cells[e.fields["name"]] for e in condition.tree.walk() if e.is_column}
            outcome = Evaluator(theory, by_id)(condition.tree)
            holds = cells[condition.column].identical(outcome.cell) if condition.column else no(outcome.cell.is_false)
            theory.assumptions.update([CHECKS] * condition.is_declared)
            theory.require(implies(present, all_of(no(outcome.error), holds)))
