"""Bit operations and shifts."""

import operator as python

import z3

from verifier.ir.forms import T, forms
from verifier.ir.types import BIGINT, INT, INTEGRALS
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.logic import resized
from verifier.smt.encode.table import operator

_BITWISE = {"BitwiseAnd": python.and_, "BitwiseOr": python.or_, "BitwiseXor": python.xor, "BitwiseNot": python.invert}
_SHIFTS = {"ShiftLeft": python.lshift, "ShiftRight": python.rshift, "ShiftRightUnsigned": z3.LShR}


@operator("BitwiseAnd", forms("({0} & {1})", INTEGRALS, (T, T)))
@operator("BitwiseOr", forms("({0} | {1})", INTEGRALS, (T, T)))
@operator("BitwiseXor", forms("({0} ^ {1})", INTEGRALS, (T, T)))
@operator("BitwiseNot", forms("(~ {0})", INTEGRALS, (T,)))
def bitwise(call: Call) -> Cell:
    return call.result(_BITWISE[call.node.op](*(cell.data for cell in call.strict())))  # type: ignore[operator]


@operator("ShiftLeft", forms("shiftleft({0}, {1})", (INT, BIGINT), (T, INT)))
@operator("ShiftRight", forms("shiftright({0}, {1})", (INT, BIGINT), (T, INT)))
@operator("ShiftRightUnsigned", forms("shiftrightunsigned({0}, {1})", (INT, BIGINT), (T, INT)))
def shift(call: Call) -> Cell:
    value, distance = call.strict()
    bits = call.type.bits
    return call.result(_SHIFTS[call.node.op](value.data, resized(distance.data, bits) & (bits - 1)))
