"""Three-valued logic and NULL tests."""

from verifier.ir.forms import Form, T, forms
from verifier.ir.types import ATOMS, BOOLEAN, INT_ARRAY, PAIR
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.logic import TRUE, all_of, any_of, no
from verifier.smt.encode.table import operator


@operator("And", [Form("({0} AND {1})", (BOOLEAN, BOOLEAN), BOOLEAN)])
@operator("Or", [Form("({0} OR {1})", (BOOLEAN, BOOLEAN), BOOLEAN)])
def connective(call: Call) -> Cell:
    # A whole chain at once, so that a long one costs no recursion.
    is_and, undecided, nulls = call.node.op == "And", TRUE, []
    for operand in call.node.split(call.node.op):
        cell = call.take(operand, undecided)
        undecided = all_of(undecided, any_of(cell.null, cell.data if is_and else no(cell.data)))
        nulls.append(cell.null)
    return call.result(undecided if is_and else no(undecided), null=all_of(undecided, any_of(*nulls)))


@operator("Not", [Form("(NOT {0})", (BOOLEAN,), BOOLEAN)])
def negation(call: Call) -> Cell:
    return call.result(no(call.strict()[0].data))


@operator("IsNull", forms("({0} IS NULL)", (*ATOMS, INT_ARRAY, PAIR), (T,), BOOLEAN))
def is_null(call: Call) -> Cell:
    return call.result(call.arg(0).null)


@operator("IsNotNull", forms("({0} IS NOT NULL)", (*ATOMS, INT_ARRAY, PAIR), (T,), BOOLEAN))
def is_not_null(call: Call) -> Cell:
    return call.result(no(call.arg(0).null))
