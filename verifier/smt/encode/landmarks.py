"""The days and instants that a problem names. Facts about the calendar at these few points settle most rewrites."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from datetime import date
from typing import Literal, TypeAlias

from verifier.ir.types import MICROS_A_DAY, DataType
from verifier.ir.values import Value
from verifier.smt.encode.logic import Term

Scale: TypeAlias = Literal["days", "micros"]

_LIKELY_YEARS = range(1800, 2200)
_MOST_POINTS = 128
"""On each scale. Leaving a fact out can only lose a proof."""


class Landmarks:
    """States each fact at each point, whichever of the two comes first."""

    def __init__(self, require: Callable[[Term], None]) -> None:
        self._require = require
        self._points: dict[Scale, list[int]] = {"days": [], "micros": []}
        self._facts: dict[Scale, dict[Hashable, Callable[[int], Term]]] = {"days": {}, "micros": {}}

    def note(self, value: Value, type: DataType) -> None:
        """A constant, and the point after it: `x <= c` turns at `c + 1`."""
        if not isinstance(value, int):
            return
        if type.name == "date":
            self._add("days", value, value + 1)
        elif type.is_instant or (type.is_interval and type.bits == 64):
            self._add("micros", value, value + 1)
            self._add("days", value // MICROS_A_DAY, value // MICROS_A_DAY + 1)
        elif type.is_integral and value in _LIKELY_YEARS:
            self._add("days", *((date(year, 1, 1) - date(1970, 1, 1)).days for year in (value, value + 1)))

    def at_each(self, scale: Scale, key: Hashable, fact: Callable[[int], Term]) -> None:
        if key not in self._facts[scale]:
            self._facts[scale][key] = fact
            for point in self._points[scale]:
                self._require(fact(point))

    def _add(self, scale: Scale, *points: int) -> None:
        known = self._points[scale]
        for point in points:
            if len(known) < _MOST_POINTS and point not in known:
                known.append(point)
                for fact in self._facts[scale].values():
                    self._require(fact(point))
