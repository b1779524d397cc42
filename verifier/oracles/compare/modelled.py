"""The z3 model's answers, in the form of Spark's."""

from __future__ import annotations

from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.smt.prove.bounded import evaluation
from verifier.spark.outcomes import Failure, Outcome, ResultSet

_NO_ANSWER = Failure("NOT_MODELLED", "The model has no one answer.")


def modelled_outcome(plan: Plan | None, database: Database) -> Outcome:
    if plan is None:
        return Outcome(error=_NO_ANSWER)
    names, types = tuple(c.fields["name"] for c in plan.output), tuple(c.type for c in plan.output)
    # The entries of a map have no order to compare them in.
    has_map = any(part.name == "map" for type in types for part in type.walk())
    rows = None if has_map else evaluation.answer(plan, database)
    return Outcome(names, types, error=_NO_ANSWER) if rows is None else Outcome(names, types, ResultSet.of(rows, types))
