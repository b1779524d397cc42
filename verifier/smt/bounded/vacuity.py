"""Whether a verdict would be empty: no row can be stored, nothing comes out, or some place never matters."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal

from verifier.ir.text import expression_text
from verifier.ir.trees import Plan
from verifier.ir.types import DataType
from verifier.ir.values import Value, scaled
from verifier.smt.bounded import tables
from verifier.smt.bounded.counting import count, number
from verifier.smt.bounded.reach import Probe, Reach
from verifier.smt.bounded.run import Run
from verifier.smt.bounded.side import Side
from verifier.smt.cells import Cell
from verifier.smt.constraints import Constraints
from verifier.smt.logic import FALSE, Term, all_of, any_of, no
from verifier.smt.order import less
from verifier.smt.rows import Encoded
from verifier.smt.theory import Theory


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
    run = Run(Side(theory, "a", plan, stored))
    rows = run.of(plan)
    found = (row.present if column is None else all_of(row.present, no(row.values(plan)[column].null)) for row in rows)
    return _asking(all_of(any_of(*found), *([] if despite_errors else [no(run.must_raise(plan, rows))])), stored)


def places(
    plan: Plan, reach: Reach, constraints: Constraints, size: int, limits: Mapping[int, int], theory: Theory
) -> Iterator[tuple[str, Term]]:
    """Each place that may be out of reach, with what holds where it is reached."""
    if not (reach.probes or reach.conjunctions or reach.cuts):
        return
    side = Side(theory, "a", plan, tables.symbolic(theory, [plan], constraints, size), limits=limits)
    Run(side).of(plan)
    for probe in dict.fromkeys(reach.probes):
        exceeded = (all_of(present, _exceeds(theory, probe, args)) for present, args in side.evaluations(probe.node))
        yield f"a count or sum in {expression_text(probe.node)}", any_of(*exceeded)
    for node in reach.conjunctions:
        yield f"the rows for {expression_text(node)}", any_of(*side.truths(node))
    for cut in reach.cuts:
        amount = side.limit(cut)
        yield "a LIMIT", any_of(*(count(present) > number(amount) for present in side.cut_rows[cut]))


def _exceeds(theory: Theory, probe: Probe, args: list[Cell]) -> Term:
    cell = args[probe.position]
    if probe.rival is not None:
        rival = args[probe.rival]
        return all_of(no(cell.null), no(rival.null), less(theory, rival, cell))
    high, low = (_number(sign * probe.limit, cell.type) for sign in (1, -1))
    if high is None or low is None:
        return FALSE
    above, below = theory.constant(high, cell.type), theory.constant(low, cell.type)
    return all_of(no(cell.null), any_of(less(theory, above, cell), less(theory, cell, below)))


def _number(value: float, type: DataType) -> Value:
    if type.is_floating:
        return float(value)
    digits = math.trunc(Decimal(value).scaleb(type.scale))
    return None if abs(digits) > type.bounds[1] else scaled(digits, type) if type.name == "decimal" else digits
