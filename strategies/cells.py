"""One value of a column: plain, near a query's constants, odd, NULL, or any at all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from random import Random

from hypothesis import strategies as st

from verifier.ir.types import DataType
from verifier.ir.values import Value, scaled, unscaled
from verifier.strategies.choices import chains, one_to
from verifier.strategies.edges import any_value, has_twins, odd_values, plain_values

_ANY = object()
_SLOTS = 200
_DAYS = (-25_567, 2_932_896)
"""From 1900 to 9999, which Parquet and Python both hold."""
_MICROS_A_DAY = 86_400_000_000
_MOST_PARTS, _MOST_CHARACTERS = 4, 12


class Cells:
    """`wildness` is the chance of a value that is not plain, and `nulls` that of NULL."""

    def __init__(
        self,
        type: DataType,
        near: Sequence[Value] = (),
        *,
        wildness: float,
        nulls: float,
        null_parts: bool = True,
        any_share: float = 0.2,
    ) -> None:
        self._type, self._null_parts = type, null_parts
        plain = plain_values(type)
        odd = odd_values(type)
        odd += (
            odd[:2] * 2 * ((type.is_integral or type.name == "decimal") and not near)
        )  # The least and the greatest, where nothing hints at others.
        wild, tame = (1 - nulls) * wildness, (1 - nulls) * (1 - wildness) / (2 if near else 1)
        # Simplest first. The first plain values are the likeliest, so that rows often agree.
        weighted = [
            (_ANY, wild * (any_share if odd else 1)),
            *((value, tame * (2 * (len(plain) - i) - 1) / len(plain) ** 2) for i, value in enumerate(plain)),
            *((value, tame / len(near)) for value in near),
            *((value, wild * (1 - any_share) / len(odd)) for value in odd),
            (None, nulls),
        ]
        self._slots = [value for value, share in weighted if share for _ in range(max(round(share * _SLOTS), 1))]

    def pick(self, random: Random) -> Value:
        value = random.choice(self._slots)
        return any_value(self._type, random) if value is _ANY else value

    def shrinkable(self, draw: st.DrawFn) -> Value:
        """A listed number is also drawn, from a range of one.

        Hypothesis can then carry it over to the whole range, and shrink 2147483647 to 101 if all over 100 fail.
        """
        if (value := self._slots[draw(one_to(len(self._slots))) - 1]) is _ANY:
            return draw(_whole_range(self._type, self._null_parts))
        draw(_just(value, self._type))
        return value


def _just(value: Value, type: DataType) -> st.SearchStrategy[object]:
    if isinstance(value, float) and not math.isnan(value):
        return st.floats(value, value)
    number = unscaled(value, type) if value and type.name == "decimal" else value if isinstance(value, int) else 0
    return st.integers(int(number), int(number))


def cells(type: DataType, *, nullable: bool, null_parts: bool) -> st.SearchStrategy[Value]:
    """For a column whose query is not known."""
    # A listed array would not shrink part by part.
    wildness, any_share = (1, 1) if type.parts else (0.5, 0.35)
    return _shrinkable(Cells(type, wildness=wildness, nulls=0.2 * nullable, null_parts=null_parts, any_share=any_share))


@st.composite
def _shrinkable(draw: st.DrawFn, source: Cells) -> Value:
    return source.shrinkable(draw)


@cache
def _whole_range(type: DataType, null_parts: bool) -> st.SearchStrategy[Value]:
    if type.parts:
        return _nested(type, null_parts)
    if type.is_floating:
        return st.floats(width=32 if type.name == "float" else 64)
    if type.name == "decimal":
        return st.integers(*type.bounds).map(lambda digits: scaled(digits, type))
    if type.is_instant:
        return st.integers(*(day * (1 if type.name == "date" else _MICROS_A_DAY) for day in _DAYS))
    if type.name == "string":
        alphabets = st.sampled_from("aAb 1%_ßé😀"), st.characters(codec="utf-8")
        return st.one_of([st.text(alphabet, max_size=_MOST_CHARACTERS) for alphabet in alphabets])
    if type.name == "binary":
        return st.binary(max_size=_MOST_CHARACTERS)
    if type.is_integral or type.is_duration:
        return st.integers(*type.bounds)
    return st.sampled_from(plain_values(type))


def _nested(type: DataType, null_parts: bool) -> st.SearchStrategy[Value]:
    parts = [cells(part, nullable=null_parts, null_parts=null_parts) for part in type.parts]
    if type.name == "struct":
        return st.tuples(*parts)
    if type.name == "array":
        return chains(parts[0], 0, _MOST_PARTS).map(tuple)
    key = type.parts[0]
    # Values that differ may still be one key, as 0.0 and -0.0 are.
    entries = st.tuples(cells(key, nullable=False, null_parts=null_parts), parts[1])
    return chains(entries, 0, 1 if has_twins(key) else _MOST_PARTS).map(lambda found: tuple(dict(found).items()))
