"""What is particular to FLOAT and DOUBLE."""

from functools import partial

import z3

from verifier.ir.forms import T, forms
from verifier.ir.types import BOOLEAN, FLOATS
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import Term, all_of, ite, no
from verifier.smt.encode.table import operator
from verifier.smt.encode.theory import Theory, float_constant

NEAREST = z3.RNE()
_OPERATIONS = {"Add": z3.fpAdd, "Subtract": z3.fpSub, "Multiply": z3.fpMul, "Divide": z3.fpDiv}
_NEUTRAL = {"Add": -0.0, "Subtract": 0.0, "Multiply": 1.0, "Divide": 1.0}


def arithmetic(theory: Theory, op: str, left: Term, right: Term) -> Term:
    commuted = [(right, left)] if op in ("Add", "Multiply") else []
    for value, other in [(left, right), *commuted]:
        if (simpler := _by_identity(theory, op, value, other)) is not None:
            return simpler
    return theory.costly(op, partial(_OPERATIONS[op], NEAREST), left, right)


def _by_identity(theory: Theory, op: str, value: Term, other: Term) -> Term | None:
    """These hold for NaN and -0.0 too. Even `x * 1.0 = x` takes z3 more steps than the gate gives it."""

    def other_is(constant: float) -> bool:
        return bool(other.eq(float_constant(constant, other.sort())))

    if not z3.is_fp_value(other):
        return None
    if other_is(_NEUTRAL[op]):
        return value
    if op in ("Multiply", "Divide") and other_is(-1.0):
        return -value
    if op == "Multiply" and other_is(2.0):
        return arithmetic(theory, "Add", value, value)
    return None


def saturated(value: Term, bits: int) -> Term:
    """Java's conversion to `int` or `long`: toward zero, NaN to 0, and the nearest bound if out of range."""
    limit = 1 << bits - 1
    high, low = (float_constant(float(bound), value.sort()) for bound in (limit, -limit))
    inside = z3.fpToSBV(z3.RTZ(), value, z3.BitVecSort(bits))
    clamped = ite(value >= high, z3.BitVecVal(limit - 1, bits), ite(value <= low, z3.BitVecVal(-limit, bits), inside))
    return ite(z3.fpIsNaN(value), z3.BitVecVal(0, bits), clamped)


def normalized(value: Term) -> Term:
    return ite(z3.fpIsZero(value), z3.fpPlusZero(value.sort()), value)


@operator("IsNaN", forms("isnan({0})", FLOATS, (T,), BOOLEAN))
def is_nan(call: Call) -> Cell:
    value = call.arg(0)
    return call.result(all_of(no(value.null), z3.fpIsNaN(value.data)))


@operator("NaNvl", forms("nanvl({0}, {1})", FLOATS, (T, T)))
def nan_or(call: Call) -> Cell:
    value = call.arg(0)
    replaced = all_of(no(value.null), z3.fpIsNaN(value.data))
    return choose(replaced, call.arg(1, replaced), value)
