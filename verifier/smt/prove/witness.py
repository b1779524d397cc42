"""Reads values out of a model."""

from __future__ import annotations

import math
import struct
from fractions import Fraction

import z3

from verifier.ir.values import Value, scaled, zero
from verifier.smt.encode import alphabet
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.solver import Model

_LONGEST = 6


def read(theory: Theory, model: Model, cell: Cell) -> Value:
    """The cell's value. Where the model says too little or too much, it is a guess that Spark will test."""
    type = cell.type
    if model.holds(cell.null):
        return None
    if type.name == "struct":
        return tuple(read(theory, model, theory.field(cell, i)) for i in range(len(type.parts)))
    if type.parts:
        return _collection(theory, model, cell)
    data = model(cell.data)
    if type.name == "boolean":
        return bool(z3.is_true(data))
    if z3.is_bv_value(data):
        low, high = type.bounds
        number = min(max(data.as_signed_long(), low), high)
        return scaled(number, type) if type.name == "decimal" else int(Fraction(number, type.step)) * type.step
    if type.is_floating:
        return _float(data)
    if z3.is_rational_value(data):
        return alphabet.from_fraction(data)
    return alphabet.from_z3(data) if z3.is_string_value(data) else zero(type)


def _float(data: z3.FPRef) -> float:
    bits = z3.simplify(z3.fpToIEEEBV(data, data.ctx))
    if not z3.is_bv_value(bits) or z3.is_true(z3.simplify(z3.fpIsNaN(data, data.ctx))):
        return math.nan
    return float(struct.unpack(">f" if bits.size() == 32 else ">d", bits.as_long().to_bytes(bits.size() // 8))[0])


def _collection(theory: Theory, model: Model, cell: Cell) -> Value:
    size = min(model(theory.size(cell)).as_signed_long(), _LONGEST)
    entries = [
        tuple(
            read(theory, model, theory.element(cell, z3.BitVecVal(i, 32), part)) for part in range(len(cell.type.parts))
        )
        for i in range(size)
    ]
    if cell.type.name == "array":
        return tuple(entry[0] for entry in entries)
    return tuple({key: value for key, value in entries if key is not None}.items())
