"""Spark's strings in z3's smaller alphabet.

z3's code points end at U+2FFFF and Spark's at U+10FFFF. The modelled operators see only the order and
identity of characters, so the top of Spark's range is moved down, and a block in between stands for the rest.
"""

from __future__ import annotations

import ctypes
from fractions import Fraction

import z3

from verifier.smt.encode.logic import Term

_BETWEEN = 0x2F000
_TOP = 0x10F800
_SHIFT = 0x10FFFF - 0x2FFFF
_SURROGATES = range(0xD800, 0xE000)
_BASE = 0x110001
_LONGEST_FRACTION = 200


def to_z3(text: str) -> Term | None:
    """None if a character lies in the block that has no place of its own."""
    codes = [ord(char) for char in text]
    if any(_BETWEEN <= code < _TOP for code in codes):
        return None
    moved = (ctypes.c_uint * len(codes))(*(code - _SHIFT if code >= _TOP else code for code in codes))
    return z3.SeqRef(z3.Z3_mk_u32string(z3.main_ctx().ref(), len(codes), moved))


def from_z3(string: Term) -> str:
    raw = string.ctx.ref()
    codes = (ctypes.c_uint * z3.Z3_get_string_length(raw, string.ast))()
    z3.Z3_get_string_contents(raw, string.ast, len(codes), codes)
    return "".join(chr(0xE000 if c in _SURROGATES else c + _SHIFT if c >= _TOP - _SHIFT else c) for c in codes)


def to_fraction(text: str) -> Term | None:
    """The string as the digits of a number from 0 up to 1, which keeps the order. None if it is long."""
    if len(text) > _LONGEST_FRACTION:
        return None
    return z3.RealVal(sum((Fraction(ord(char) + 1, _BASE ** (i + 1)) for i, char in enumerate(text)), Fraction(0)))


def from_fraction(number: Term) -> str:
    """The string that a fraction stands for, or one near it."""
    rest = min(number.as_fraction(), 1 - Fraction(1, _BASE))
    chars: list[str] = []
    exact = (rest * _BASE**_LONGEST_FRACTION).denominator == 1
    while len(chars) < (_LONGEST_FRACTION if exact else 3) and rest > 0:
        digit, rest = divmod(rest * _BASE, 1)
        chars.append(chr(0xE000 if digit - 1 in _SURROGATES else max(digit - 1, 0)))
    return "".join(chars)
