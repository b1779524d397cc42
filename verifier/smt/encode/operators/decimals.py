"""DECIMAL, as its unscaled integer, and rounding."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import z3

from verifier.ir.forms import Form, T, forms
from verifier.ir.types import BIGINT, DECIMALS, DOUBLE, INT, INTEGRALS, DataType, decimal
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.logic import Term, all_of, any_of, implies, ite, no, resized, within
from verifier.smt.encode.operators.floats import saturated
from verifier.smt.encode.table import FAIL_ON_ERROR, operator
from verifier.smt.encode.theory import Theory, float_constant

_SMALL, _LARGE = DECIMALS


def rescaled(theory: Theory, digits: Term, places: int, rounding: str = "HALF_UP") -> Term:
    """`digits` times 10^places, rounded if `places` is negative. It is wide enough not to wrap."""
    factor = 10 ** abs(places)
    if places >= 0:
        padded = resized(digits, digits.size() + factor.bit_length())
        if places and theory.coarse and not z3.is_bv_value(digits):
            return theory.apply(("rescale", places), [padded], padded.sort())
        return padded * factor if places else digits
    wide = resized(digits, max(digits.size(), factor.bit_length()) + 2)

    def divided(value: Term) -> Term:
        quotient, rest = value / factor, z3.SRem(value, factor)
        twice = ite(rest < 0, -rest, rest) * 2
        away = {
            "HALF_UP": twice >= factor,
            "HALF_EVEN": any_of(twice > factor, all_of(twice == factor, quotient & 1 == 1)),
            "CEILING": rest > 0,
            "FLOOR": rest < 0,
        }
        return (
            ite(away[rounding], ite(value < 0, quotient - 1, quotient + 1), quotient) if rounding in away else quotient
        )

    return theory.costly(("rescale", places, rounding), divided, wide)


def always_fits(largest: int, scale: int, type: DataType) -> bool:
    """Whether digits of at most this magnitude, at this scale, fit the type however they are rounded."""
    return largest * Fraction(10) ** (type.scale - scale) <= type.bounds[1]


def fitted(call: Call, digits: Term, scale: int, *, largest: int | None = None) -> Cell:
    """`digits` at this scale, as the call's type. The operands' types may limit their magnitude to `largest`."""
    is_rounded = call.type.scale < scale
    digits = rescaled(call.theory, digits, call.type.scale - scale)
    fits = within(digits, call.type.bounds)
    if largest is not None and always_fits(largest, scale, call.type):
        if not call.theory.exact and (is_rounded or call.node.op == "Multiply"):
            call.theory.require(implies(call.reached, fits))  # What stands in for the result could be any number.
        return call.result(resized(digits, call.type.bits))
    return call.checked(_held(digits, fits, call.type), no(fits))


def _held(digits: Term, fits: Term, type: DataType) -> Term:
    """In range even where the call fails: a struct or array built of it is known to hold only such values."""
    return ite(fits, resized(digits, type.bits), z3.BitVecVal(0, type.bits))


def ring(call: Call, left: Cell, right: Cell, operation: Callable[[Term, Term], Term]) -> Cell:
    if call.node.op == "Multiply":
        width = left.type.bits + right.type.bits
        product = call.theory.costly("times", operation, resized(left.data, width), resized(right.data, width))
        most, digits = int(call.node.fields.get("productDigits", 0)), left.type.precision + right.type.precision
        if 0 < most < digits:
            product = call.theory.costly("significant", partial(_significant, call.theory, most, digits), product)
        return fitted(call, product, left.type.scale + right.type.scale, largest=10**digits)
    scale = max(left.type.scale, right.type.scale)
    aligned = [rescaled(call.theory, cell.data, scale - cell.type.scale) for cell in (left, right)]
    width = max(digits.size() for digits in aligned) + 1
    largest = sum(cell.type.bounds[1] * 10 ** (scale - cell.type.scale) for cell in (left, right))
    return fitted(call, operation(*(resized(digits, width) for digits in aligned)), scale, largest=largest)


def _significant(theory: Theory, most: int, digits: int, value: Term) -> Term:
    """A number of up to `digits` digits, rounded to its first `most`."""
    result = value
    for cut in range(1, digits - most + 1):
        rounded = resized(rescaled(theory, rescaled(theory, value, -cut), cut), value.size())
        result = ite(within(value, (1 - 10 ** (most + cut - 1), 10 ** (most + cut - 1) - 1)), result, rounded)
    return result


def _roundings(name: str) -> list[Form]:
    results = {(_SMALL, 1): decimal(5, 1), (_SMALL, -1): decimal(4, 0), (_LARGE, 2): decimal(23, 2)}
    return [
        *(Form(f"{name}({{0}}, {places})", (type,), result) for (type, places), result in results.items()),
        *forms(f"{name}({{0}}, -1)", INTEGRALS, (T,)),
        *forms(f"{name}({{0}}, 1)", [INT], (T,)),
        *forms(f"{name}({{0}}, 1)", [DOUBLE], (T,), exact=False),
    ]


@operator("Round", _roundings("round"), limits="Integers and decimals, to a literal scale.", fields=["ansiEnabled"])
@operator("BRound", _roundings("bround"), limits="As for `round`.", fields=["ansiEnabled"])
def rounded(call: Call) -> Cell | None:
    source, scale = call.node.args
    if source.type.is_floating or scale.op != "Literal" or scale.value is None or abs(scale.value) > 38:
        return None
    value = call.strict()[0]
    places = min(scale.value, source.type.scale)
    mode = "HALF_UP" if call.node.op == "Round" else "HALF_EVEN"
    digits = rescaled(call.theory, value.data, places - source.type.scale, mode)
    digits = rescaled(call.theory, digits, call.type.scale - places)
    overflows = no(within(digits, call.type.bounds))
    if call.type.is_integral:
        return call.checked(resized(digits, call.type.bits), overflows, wraps=True)
    call.raises(overflows)
    return call.result(_held(digits, no(overflows), call.type))


def _wholes(name: str) -> list[Form]:
    results: dict[DataType, DataType] = {DOUBLE: BIGINT, BIGINT: BIGINT, _SMALL: decimal(4, 0), _LARGE: decimal(21, 0)}
    return [Form(f"{name}({{0}})", (type,), result) for type, result in results.items()]


@operator("Floor", _wholes("floor"), fields=FAIL_ON_ERROR)
@operator("Ceil", _wholes("ceil"), fields=FAIL_ON_ERROR)
def whole(call: Call) -> Cell | None:
    value, up = call.strict()[0], call.node.op == "Ceil"
    if value.type.is_floating:
        double = z3.fpRoundToIntegral(z3.RTP() if up else z3.RTN(), value.data)
        high, low = (float_constant(bound, double.sort()) for bound in (2.0**63, -(2.0**63)))
        return call.checked(saturated(double, 64), any_of(double >= high, double < low), wraps=True)
    digits = rescaled(call.theory, value.data, -value.type.scale, "CEILING" if up else "FLOOR")
    return call.result(resized(digits, call.type.bits))
