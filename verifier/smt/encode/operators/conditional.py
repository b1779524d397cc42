"""Operators that choose what to evaluate, and those that raise."""

from verifier.ir.forms import Form, T, forms
from verifier.ir.types import ATOMS, BOOLEAN, DOUBLE, INT, INT_ARRAY, PAIR, STRING
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import TRUE, all_of, no
from verifier.smt.encode.table import operator

_COMMON = (BOOLEAN, INT, DOUBLE, STRING)


@operator(
    "If",
    forms("IF({0}, {1}, {2})", (*ATOMS, INT_ARRAY, PAIR), (BOOLEAN, T, T)),
    forms("nullif({0}, {1})", _COMMON, (T, T)),
    forms("nvl2({0}, {1}, {2})", _COMMON, (INT, T, T)),
)
@operator(
    "CaseWhen",
    forms("CASE WHEN {0} THEN {1} END", _COMMON, (BOOLEAN, T)),
    forms("CASE WHEN {0} THEN {1} ELSE {2} END", _COMMON, (BOOLEAN, T, T)),
    forms("CASE WHEN {0} THEN {1} WHEN {2} THEN {3} ELSE {4} END", (BOOLEAN, INT), (BOOLEAN, T, BOOLEAN, T, T)),
    fields=["branches", "elseValue"],
)
def branches(call: Call) -> Cell:
    args, open_, taken = call.node.args, TRUE, []
    for test, value in zip(args[::2], args[1::2], strict=False):
        holds = call.take(test, open_).is_true
        taken.append((holds, call.take(value, all_of(open_, holds))))
        open_ = all_of(open_, no(holds))
    result = call.take(args[-1], open_) if len(args) % 2 else call.theory.null(call.type)
    for holds, cell in reversed(taken):
        result = choose(holds, cell, result)
    return result


@operator(
    "Coalesce",
    forms("coalesce({0}, {1})", ATOMS, (T, T)),
    forms("coalesce({0}, {1}, {2})", [INT], (T, T, T)),
    forms("nvl({0}, {1})", _COMMON, (T, T)),
)
def coalesce(call: Call) -> Cell:
    result = call.arg(0)
    for node in call.node.args[1:]:
        result = choose(result.null, call.take(node, result.null), result)
    return result


@operator("RaiseError", [Form("IF({0}, {1}, raise_error('boom'))", (BOOLEAN, INT), INT)], fields=["dataType"])
def raise_error(call: Call) -> Cell:
    call.raises(TRUE)
    return call.theory.null(call.type)


@operator("TryEval", [Form("length(try_to_binary({0}, 'base64'))", (STRING,), INT, exact=False)])
def try_eval(call: Call) -> Cell | None:
    outcome = call.evaluate(call.node.args[0])
    # Counts of evaluations assume that an error ends the query.
    return None if outcome.uses else outcome.cell.unless(outcome.error)
