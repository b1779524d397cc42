"""A hole of a law: any expression of its arguments, within what its fields promise."""

from __future__ import annotations

from collections.abc import Hashable

from verifier.ir.trees import HOLE
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, Count, Outcome, add_uses
from verifier.smt.encode.logic import FALSE, TRUE, all_of, any_of


def outcome_of_hole(call: Call) -> Outcome:
    """As any unknown function, it may swallow an argument's error, or skip the argument."""
    node, theory, fields = call.node, call.theory, call.node.fields
    args = [] if "foldable" in fields else [call.evaluate(arg) for arg in node.args]
    inputs = [term for arg in args for term in arg.canonical()]
    key: Hashable = HOLE, fields["hole"], fields["occurrence"], tuple(arg.cell.type for arg in args)
    if place := fields.get("place"):
        call.uses[place, call.row] = Count(TRUE)
        # One occurrence may stand in the tree several times. `separate_calls` has numbered those.
        key = key if place.endswith("#1") else (key, place)
        # Where an argument tells the rows apart already, an assumption about each row can speak of this value.
        key = key if "readsRowNumber" in fields else (key, call.row)
    for i, arg in enumerate(args):
        add_uses(call.uses, arg.uses, theory.flag((key, "evaluates", i), inputs))
        if node.args[i].is_nondeterministic:
            theory.assumptions.add(f"{fields['hole']} evaluates each argument at most once")
    cell = theory.unknown((key, "outcome"), inputs, node.type, nullable="not_null" not in fields)
    may_raise = any_of(*(arg.error for arg in args)) if "never_raises" in fields else TRUE
    error = all_of(may_raise, theory.flag((key, "error"), inputs))
    cells = [*(arg.cell for arg in args), cell, Cell(BOOLEAN, FALSE, error)]
    theory.hole_values.append((f"{HOLE} {fields['hole']}", TRUE, cells))
    return Outcome(cell, error, call.uses)
