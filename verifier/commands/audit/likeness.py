"""When two answers count as the same."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from verifier.ir.types import DataType
from verifier.ir.values import Row, Value
from verifier.spark.outcomes import Outcome

DOUBLE_TOLERANCE, FLOAT_TOLERANCE, SKETCH_TOLERANCE = 1e-9, 1e-4, 0.05


def plainly_spelt(text: str) -> str:
    """The same for any two twins."""
    return text.lower().replace(" ", "").replace("á", "a")


def is_null(outcome: Outcome) -> bool:
    return outcome.rows == [(None,)]


def identical(one: Outcome, other: Outcome) -> bool:
    """Any two errors are."""
    return one is other or one.result == other.result


@dataclass(frozen=True)
class Likeness:
    """SQL's equality, by which -0.0 is 0.0, NaN is NaN, and strings go by their collation. Rows are in any order."""

    rounds: bool = False
    """Floats may differ as those do that were added up in another order."""
    estimates: bool = False
    """All numbers may differ as a sketch's do. Of items with weights, only the total weight counts."""
    unordered: bool = False
    """The elements of an array are in any order."""
    ignores_spelling: bool = False
    """Case, spaces and the accent on an a do not count in any string."""

    def __call__(self, one: Outcome, other: Outcome) -> bool:
        if one.error or other.error:
            return bool(one.error and other.error)
        return self.same_rows(one.rows, other.rows, one.types)

    def same_rows(self, ones: Sequence[Row], others: Sequence[Row], types: tuple[DataType, ...]) -> bool:
        row = DataType("struct", parts=types)
        left, right = (sorted((self._canonical(r, row) for r in rows), key=repr) for rows in (ones, others))
        return len(left) == len(right) and all(self._close(a, b, row) for a, b in zip(left, right, strict=True))

    def _canonical(self, value: Value, type: DataType) -> Value:
        if value is None:
            return None
        if type.name == "struct":
            return tuple(map(self._canonical, value, type.parts))
        if self.estimates and _is_weighted(type):
            return ((*[None] * (len(type.parts[0].parts) - 1), sum(item[-1] or 0 for item in value if item)),)
        if type.parts:
            items = [self._canonical(item, _item_type(type)) for item in value]
            return tuple(sorted(items, key=repr) if self.unordered or type.name == "map" else items)
        if isinstance(value, str) and self.ignores_spelling:
            return plainly_spelt(value)
        if isinstance(value, str) and type.collation:
            trimmed = value.rstrip(" ") if type.collation.endswith("_RTRIM") else value
            trimmed = trimmed.replace("á", "a") if type.collation.endswith("_AI") else trimmed
            return trimmed.lower() if "_LCASE" in type.collation or "_CI" in type.collation else trimmed
        return value + 0.0 if type.is_floating else value

    def _close(self, one: Value, other: Value, type: DataType) -> bool:
        if repr(one) == repr(other) or one is None or other is None:
            return repr(one) == repr(other)
        if type.parts:
            parts = type.parts if type.name == "struct" else [_item_type(type)] * len(one)
            return len(one) == len(other) and all(map(self._close, one, other, parts))
        if not isinstance(one, int | float | Decimal) or not (tolerance := self._tolerance(type)):
            return bool(one == other)
        return math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance)

    def _tolerance(self, type: DataType) -> float:
        if self.estimates and type.is_numeric:
            return SKETCH_TOLERANCE
        return {"double": DOUBLE_TOLERANCE, "float": FLOAT_TOLERANCE}.get(type.name, 0.0) * self.rounds


def _is_weighted(type: DataType) -> bool:
    """As the bins of a histogram are, or the most frequent items."""
    return type.name == "array" and type.parts[0].name == "struct" and type.parts[0].parts[-1].is_numeric


def _item_type(type: DataType) -> DataType:
    return type.parts[0] if type.name == "array" else DataType("struct", parts=type.parts)
