"""The search's values. All but booleans are real numbers: a date is its day, and a string its place in an order."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import z3

from verifier.ir.types import DataType
from verifier.ir.values import Value
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, ite, no, same, truth


@lru_cache(maxsize=4096)
def real(number: Fraction | int) -> Term:
    return z3.RealVal(Fraction(number))


@dataclass(frozen=True, slots=True, eq=False)
class Datum:
    """A value or NULL."""

    null: Term
    data: Term
    among: frozenset[Fraction] | None = None
    """All that it can be, if that is known. Most pairs of rows are seen not to join by this alone."""
    copies: Term | None = None
    """It stands for so many different values."""

    @property
    def is_true(self) -> Term:
        return all_of(no(self.null), self.data)

    @property
    def is_false(self) -> Term:
        return all_of(no(self.null), no(self.data))

    @property
    def number(self) -> Term:
        return ite(self.data, real(1), real(0)) if isinstance(self.data, z3.BoolRef) else self.data

    def unless(self, null: Term) -> Datum:
        return Datum(any_of(null, self.null), self.data, self.among)


def null_of(type: DataType) -> Datum:
    return Datum(TRUE, FALSE if type.name == "boolean" else real(0), frozenset())


def either(test: Term, yes: Datum, otherwise: Datum) -> Datum:
    if test is TRUE or test is FALSE:
        return yes if test is TRUE else otherwise
    among = None if yes.among is None or otherwise.among is None else yes.among | otherwise.among
    data = otherwise.data if yes.null is TRUE else yes.data if otherwise.null is TRUE else None
    return Datum(
        ite(test, yes.null, otherwise.null), ite(test, yes.data, otherwise.data) if data is None else data, among
    )


def equal(one: Datum, other: Datum) -> Term:
    """Where neither is NULL."""
    if one.among is not None and other.among is not None and one.among.isdisjoint(other.among):
        return FALSE
    return same(one.data, other.data)


def not_distinct(one: Datum, other: Datum) -> Term:
    return any_of(all_of(one.null, other.null), all_of(no(one.null), no(other.null), equal(one, other)))


def alike(one: Sequence[Datum], other: Sequence[Datum]) -> Term:
    return all_of(*map(not_distinct, one, other))


def total(terms: Iterable[tuple[Term, Term]]) -> Term:
    """The sum of those numbers whose flags hold."""
    kept = [ite(flag, number, real(0)) for flag, number in terms if flag is not FALSE]
    return z3.Sum(kept) if len(kept) > 1 else kept[0] if kept else real(0)


def unit(type: DataType) -> Fraction:
    """The step from one value of the type to the next that the search tries."""
    return Fraction(1, 100 if type.is_floating else 10**type.scale)


def is_number(type: DataType) -> bool:
    return type.is_numeric or type.is_instant or type.is_duration


class Words:
    """Numbers for strings, in their order. The `choices` have the whole numbers, and others fall in between."""

    def __init__(self, likely: Sequence[str], spare: Sequence[str]) -> None:
        self.likely = list(dict.fromkeys([*likely, *spare[:3]]))
        """Those that are tried as the argument of a function."""
        self.spare = [word for word in spare if word not in likely]
        self.choices = sorted({*likely, *spare})
        self._known = list(self.choices)
        self._codes = {word: Fraction(i) for i, word in enumerate(self.choices)}
        self._words = {code: word for word, code in self._codes.items()}

    def code(self, word: str) -> Fraction:
        if word not in self._codes:
            at = bisect_left(self._known, word)
            low = self._codes[self._known[at - 1]] if at else self._codes[self._known[0]] - 2
            high = self._codes[self._known[at]] if at < len(self._known) else low + 2
            self._known.insert(at, word)
            self._codes[word], self._words[(low + high) / 2] = (low + high) / 2, word
        return self._codes[word]

    def word(self, code: Fraction) -> str:
        return self._words[code]

    def number_of(self, value: Value) -> Fraction | None:
        """None for what the search cannot compute with."""
        if isinstance(value, str):
            return self.code(value)
        is_plain = not isinstance(value, bytes | tuple) and math.isfinite(value)
        return Fraction(value if isinstance(value, int) else str(value)) if is_plain else None

    def constant(self, value: Value, type: DataType) -> Datum | None:
        if value is None:
            return null_of(type)
        if type.name == "boolean":
            return Datum(FALSE, truth(value))
        number = self.number_of(value)
        return None if number is None else Datum(FALSE, real(number), frozenset([number]))
