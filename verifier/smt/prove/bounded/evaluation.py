"""What the model says that a plan gives on given rows."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from verifier.ir import values
from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.logic import TRUE, Term, any_of, no
from verifier.smt.encode.theory import Theory
from verifier.smt.prove import witness
from verifier.smt.prove.bounded import tables
from verifier.smt.prove.bounded.counting import same_bags
from verifier.smt.prove.bounded.operators.plans import PlanRun
from verifier.smt.prove.bounded.side import Side
from verifier.smt.prove.isolation import isolated
from verifier.smt.prove.recorrelation import recorrelated
from verifier.smt.prove.solver import Effort, solve

_EFFORT = Effort(steps=2_000_000)


class Evaluation:
    """Raises NotModelledError."""

    def __init__(self, plan: Plan, database: Database) -> None:
        plan = recorrelated(plan)
        self._plan, self._theory = plan, Theory(exact=True)
        side = Side(self._theory, "given", plan, tables.given(self._theory, plan, database), concrete=True)
        run = PlanRun(side)
        self._rows = [(row.present, row.values(plan)) for row in run.of(plan)]
        self._doubt = any_of(run.may_raise, *side.unsettled, *side.beyond)

    def _gives(self, rows: Sequence[values.Row]) -> Term:
        types = [column.type for column in self._plan.output]
        given = [(TRUE, [self._theory.constant(*pair) for pair in zip(row, types, strict=True)]) for row in rows]
        return same_bags(given, self._rows)

    def rules_out(self, rows: Sequence[values.Row]) -> bool:
        return solve(self._theory, any_of(self._doubt, self._gives(rows)), _EFFORT).impossible

    def only_answer(self) -> list[values.Row] | None:
        theory = self._theory
        model = None if theory.uninterpreted else solve(theory, no(self._doubt), _EFFORT).model
        if model is None:
            return None
        rows = [
            tuple(witness.read(theory, model, c) for c in cells) for there, cells in self._rows if model.holds(there)
        ]
        other = solve(theory, any_of(self._doubt, no(self._gives(rows))), _EFFORT)
        return rows if other.impossible and not other.trusted else None


def answer(plan: Plan, database: Database) -> list[values.Row] | None:
    """None unless there is just one right bag of rows, no error, and nothing that is not modelled."""

    def work() -> list[values.Row] | None:
        return Evaluation(plan, database).only_answer()

    # z3 keeps to its limit on bits and booleans, and a copy of the process costs more than most answers.
    is_plain = all(e.type.is_integral or e.type.name in ("boolean", "void") for e in plan.nodes() if e.is_scalar)
    try:
        return work() if is_plain else isolated(work, _EFFORT.seconds)
    except (NotModelledError, z3.Z3Exception):
        return None
