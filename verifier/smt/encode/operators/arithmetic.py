"""Arithmetic on every numeric type, in the legacy, ANSI and try modes."""

import operator as python
from collections.abc import Callable

import z3

from verifier.ir.forms import Form, T, forms
from verifier.ir.types import BIGINT, DECIMALS, DOUBLE, DURATIONS, FLOATS, INTEGRALS, NUMBERS, decimal
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import FALSE, Term, all_of, ite, no, resized, truth, within
from verifier.smt.encode.operators import decimals, floats
from verifier.smt.encode.table import EVAL_MODE, FAIL_ON_ERROR, operator

_OPERATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "Add": python.add,
    "Subtract": python.sub,
    "Multiply": python.mul,
}
_SMALL, _LARGE = DECIMALS
# Spark negates a decimal in Scala's default context, which rounds.
_KEPT_DIGITS = 34


def _written(symbol: str, attempt: str, small: tuple[int, int], large: tuple[int, int]) -> list[Form]:
    """`small` and `large` are the precision and scale that the two decimal types give."""
    return [
        form
        for template in (f"({{0}} {symbol} {{1}})", f"{attempt}({{0}}, {{1}})")
        for form in (
            *forms(template, INTEGRALS + FLOATS, (T, T)),
            Form(template, (_SMALL, _SMALL), decimal(*small)),
            Form(template, (_LARGE, _LARGE), decimal(*large)),
            Form(template, (_LARGE, _SMALL), decimal(38, 14 if symbol == "*" else 17)),
        )
    ]


@operator("Add", _written("+", "try_add", (6, 2), (38, 17)), forms("({0} + {1})", DURATIONS, (T, T)), fields=EVAL_MODE)
@operator(
    "Subtract",
    _written("-", "try_subtract", (6, 2), (38, 17)),
    forms("({0} - {1})", DURATIONS, (T, T)),
    fields=EVAL_MODE,
)
@operator("Multiply", _written("*", "try_multiply", (11, 4), (38, 6)), fields=(*EVAL_MODE, "productDigits"))
def ring(call: Call) -> Cell | None:
    if not _is_additive(call):
        return None
    (left, right), op = call.strict(), call.node.op
    if call.type.name == "decimal":
        return decimals.ring(call, left, right, _OPERATIONS[op])
    if call.type.is_floating:
        return call.result(floats.arithmetic(call.theory, op, left.data, right.data))
    if op == "Multiply":
        return _product(call, left.data, right.data)
    width = call.type.bits + 1
    wide = _OPERATIONS[op](resized(left.data, width), resized(right.data, width))
    return _unless_overflowing(call, _OPERATIONS[op](left.data, right.data), no(within(wide, call.type.bounds)))


def _is_additive(call: Call) -> bool:
    return call.type.is_numeric or (call.type.is_duration and call.mode != "TRY")


def _unless_overflowing(call: Call, data: Term, overflows: Term) -> Cell:
    """An interval raises in either mode."""
    if call.type.is_duration:
        call.raises(overflows)
        return call.result(data)
    return call.checked(data, overflows, wraps=True)


def _product(call: Call, left: Term, right: Term) -> Cell:
    def overflows(a: Term, b: Term) -> Term:
        return no(within(resized(a, 2 * a.size()) * resized(b, 2 * b.size()), call.type.bounds))

    fails = (
        FALSE if call.mode == "LEGACY" else call.theory.costly("overflows", overflows, left, right, sort=z3.BoolSort())
    )
    return call.checked(call.theory.costly("times", python.mul, left, right), fails, wraps=True)


def _dividend_and_divisor(call: Call) -> tuple[Cell, Cell]:
    """The divisor is evaluated first, and a zero raises only if the dividend is not NULL."""
    right = call.arg(1)
    zero = z3.fpIsZero(right.data) if right.type.is_floating else right.data == 0
    if call.node.args[1].value is not None:
        zero = truth(call.node.args[1].value == 0)
    proceeds = all_of(no(right.null), *([] if call.mode == "ANSI" else [no(zero)]))
    left = call.arg(0, proceeds)
    call.reached = all_of(proceeds, no(left.null))
    call.raises(zero)
    return left, right


@operator(
    "Divide",
    forms("({0} / {1})", INTEGRALS + FLOATS, (T, T), DOUBLE),
    forms("try_divide({0}, {1})", (INTEGRALS[2], DOUBLE), (T, T), DOUBLE),
    [Form("({0} / {1})", (_SMALL, _SMALL), decimal(13, 8), exact=False)],
    limits="A decimal quotient is an unknown function, which fails only on zero unless its precision is capped.",
    fields=EVAL_MODE,
)
def divide(call: Call) -> Cell:
    left, right = _dividend_and_divisor(call)
    if not call.type.is_floating:
        # The least divisor gives the greatest quotient.
        fits = decimals.always_fits(left.type.bounds[1], left.type.scale - right.type.scale, call.type)
        return call.unknown([left, right], total=fits)
    return call.result(floats.arithmetic(call.theory, "Divide", left.data, right.data))


@operator(
    "IntegralDivide",
    forms("({0} DIV {1})", INTEGRALS, (T, T), BIGINT),
    forms("({0} DIV {1})", [_SMALL], (T, T), BIGINT, exact=False),
    limits="A decimal quotient is an unknown function, but for NULL and zero.",
    fields=EVAL_MODE,
)
def integral_divide(call: Call) -> Cell | None:
    if not call.node.args[0].type.is_numeric:
        return None
    left, right = _dividend_and_divisor(call)
    if left.type != BIGINT:
        return call.unknown([left, right])
    overflows = all_of(left.data == BIGINT.bounds[0], right.data == -1)
    return call.checked(call.theory.costly("quotient", python.truediv, left.data, right.data), overflows, wraps=True)


@operator(
    "Remainder",
    forms("({0} % {1})", INTEGRALS, (T, T)),
    forms("try_mod({0}, {1})", INTEGRALS, (T, T), since=(4, 0)),
    forms("({0} % {1})", (DOUBLE, _SMALL), (T, T), exact=False),
    limits="The remainder of floats or decimals is an unknown function, but for NULL and zero.",
    fields=EVAL_MODE,
)
@operator(
    "Pmod",
    forms("pmod({0}, {1})", INTEGRALS, (T, T)),
    forms("pmod({0}, {1})", (DOUBLE, _SMALL), (T, T), exact=False),
    limits="As for `%`.",
    fields=EVAL_MODE,
)
def remainder(call: Call) -> Cell:
    left, right = _dividend_and_divisor(call)
    if not call.type.is_integral:
        return call.unknown([left, right], total=call.type.is_floating)
    # Java computes the narrow types in 32 bits.
    width = max(call.type.bits, 32)
    divisor = resized(right.data, width)
    rest = call.theory.costly("remainder", z3.SRem, resized(left.data, width), divisor)
    if call.node.op == "Pmod":
        rest = ite(rest < 0, call.theory.costly("remainder", z3.SRem, rest + divisor, divisor), rest)
    return call.result(resized(rest, call.type.bits))


def _sign_changes(template: str) -> list[Form]:
    return forms(template, (*NUMBERS[:-1], *DURATIONS), (T,)) + forms(template, [_LARGE], (T,), exact=False)


@operator(
    "UnaryMinus",
    _sign_changes("(- {0})"),
    limits="Left open for a decimal of over 34 digits, which Spark rounds.",
    fields=FAIL_ON_ERROR,
)
@operator("Abs", _sign_changes("abs({0})"), limits="As for negation.", fields=FAIL_ON_ERROR)
def sign_change(call: Call) -> Cell | None:
    if not _is_additive(call):
        return None
    [operand] = call.strict()
    value, is_abs = operand.data, call.node.op == "Abs"
    if call.type.is_floating:
        return call.result(z3.fpAbs(value) if is_abs else z3.fpNeg(value))
    changed = ite(value < 0, -value, value) if is_abs else -value
    if call.type.name == "decimal":
        exact = within(value, (1 - 10**_KEPT_DIGITS, 10**_KEPT_DIGITS - 1))
        return choose(exact, call.result(changed), call.unknown([operand], when=no(exact)))
    return _unless_overflowing(call, changed, value == call.type.bounds[0])
