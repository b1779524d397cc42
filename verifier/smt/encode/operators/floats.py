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


def arithmetic(theory: Theory, op: str, left: Term, right: Term) -> Term:
    return theory.costly(op, partial(_OPERATIONS[op], NEAREST), left, right)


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
