"""Whether a verdict would be empty: no row can be stored, or nothing comes out."""

from __future__ import annotations

from verifier.ir.trees import Plan
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, no
from verifier.smt.encode.rows import Encoded
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.bounded import tables
from verifier.smt.prove.bounded.operators.plans import PlanRun
from verifier.smt.prove.bounded.side import Side


def _asking(goal: Term, stored: tables.Stored) -> Encoded:
    return Encoded(goal, FALSE, tables.rows_of(stored))


def filled(constraints: Constraints, table: str, size: int, theory: Theory) -> Encoded:
    """Holds where the table has a row."""
    stored = tables.symbolic(theory, (), constraints, size)
    return _asking(stored[table][0][0], stored)


def gives(
    plan: Plan, constraints: Constraints, size: int, column: int | None, despite_errors: bool, theory: Theory
) -> Encoded:
    """Holds where the plan gives a row, or one with a value in this column."""
    stored = tables.symbolic(theory, [plan], constraints, size)
    run = PlanRun(Side(theory, "a", plan, stored))
    rows = run.of(plan)
    found = (row.present if column is None else all_of(row.present, no(row.values(plan)[column].null)) for row in rows)
    return _asking(all_of(any_of(*found), *([] if despite_errors else [no(run.must_raise(plan, rows))])), stored)
