"""Comparisons and membership."""

from verifier.ir.forms import Form, T, forms
from verifier.ir.types import ATOMS, BOOLEAN, DAY_TIME, DOUBLE, FLOAT, INT, INT_ARRAY, LOWERCASE_STRING, PAIR, STRING
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import FALSE, all_of, any_of, no
from verifier.smt.encode.order import equal, less, not_distinct
from verifier.smt.encode.table import operator

_ORDERED = (*ATOMS, LOWERCASE_STRING, PAIR, DAY_TIME)
_LIMITS = "Collated strings, arrays and binary values are in some unknown order. Only floats and collations can tie."


def _comparisons(*symbols: str) -> list[Form]:
    templates = [f"({{0}} {symbol} {{1}})" for symbol in symbols]
    exact = [form for template in templates for form in forms(template, _ORDERED, (T, T), BOOLEAN)]
    return exact + forms(templates[0], [INT_ARRAY], (T, T), BOOLEAN, exact=False)


@operator("EqualTo", _comparisons("=", "<>"), limits=_LIMITS)
def equal_to(call: Call) -> Cell:
    return call.result(equal(call.theory, *call.strict()))


@operator(
    "EqualNullSafe",
    _comparisons("<=>"),
    [Form(f"({{0}} IS {test})", (BOOLEAN,), BOOLEAN) for test in ("TRUE", "FALSE", "NOT TRUE", "NOT FALSE")],
)
def equal_null_safe(call: Call) -> Cell:
    return call.result(not_distinct(call.theory, *call.every()))


@operator("LessThan", _comparisons("<"))
@operator("GreaterThan", _comparisons(">"))
@operator("LessThanOrEqual", _comparisons("<="))
@operator(
    "GreaterThanOrEqual",
    _comparisons(">="),
    forms("({0} BETWEEN {1} AND {2})", (INT, DOUBLE, STRING), (T, T, T), BOOLEAN),
)
def ordering(call: Call) -> Cell:
    left, right = call.strict()
    if call.node.op in ("GreaterThan", "LessThanOrEqual"):
        left, right = right, left
    strictly = less(call.theory, left, right)
    return call.result(no(strictly) if call.node.op.endswith("OrEqual") else strictly)


@operator("In", forms("({0} IN ({1}, {2}))", _ORDERED, (T, T, T), BOOLEAN), fields=["ofNull"])
@operator(
    "InSet",
    [
        Form("({0} IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 2147483647, NULL))", (INT,), BOOLEAN),
        Form("({0} IN (0D, 1D, 2D, 3D, 4D, 5D, 6D, 7D, 8D, 9D, double('NaN')))", (DOUBLE,), BOOLEAN),
        Form("({0} IN (-0.0F, 1F, 2F, 3F, 4F, 5F, 6F, 7F, 8F, 9F, 10F))", (FLOAT,), BOOLEAN),
        Form("({0} IN ('', 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'ß'))", (STRING,), BOOLEAN),
    ],
    fields=["ofNull"],
)
def membership(call: Call) -> Cell:
    if len(call.node.args) == 1:
        return call.result(FALSE, null=call.arg(0).null if call.node.fields["ofNull"] == "null" else FALSE)
    subject = call.arg(0)
    searching, nulls = no(subject.null), []
    for node in call.node.args[1:]:
        member = call.take(node, searching)
        matches = equal(call.theory, subject, member)
        searching = all_of(searching, any_of(member.null, no(matches)))
        nulls.append(member.null)
    return call.result(no(searching), null=any_of(subject.null, all_of(searching, any_of(*nulls))))


@operator("Greatest", forms("greatest({0}, {1})", ATOMS, (T, T)), forms("greatest({0}, {1}, {2})", [INT], (T, T, T)))
@operator("Least", forms("least({0}, {1})", ATOMS, (T, T)), forms("least({0}, {1}, {2})", [INT], (T, T, T)))
def extreme(call: Call) -> Cell:
    best, *others = call.every()
    for other in others:
        beats = less(call.theory, *((best, other) if call.node.op == "Greatest" else (other, best)))
        best = choose(any_of(best.null, all_of(no(other.null), beats)), other, best)
    return best
