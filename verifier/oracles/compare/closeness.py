"""Whether two results agree, if their numbers need only be close."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from verifier.ir.types import DataType
from verifier.ir.values import Row, Value

_Numbers = tuple[float, ...]


def are_close(
    ours: Sequence[Row], theirs: Sequence[Row], types: Sequence[DataType], tolerance: float, *, ordered: bool
) -> bool:
    groups: defaultdict[object, tuple[list[_Numbers], list[_Numbers]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((ours, theirs)):
        for position, row in enumerate(rows):
            numbers: list[float] = []
            rest = repr([_without_numbers(value, type, numbers) for value, type in zip(row, types, strict=True)])
            groups[rest, position if ordered else None][side].append(tuple(numbers))
    return all(_can_be_paired(sorted(one), sorted(other), tolerance) for one, other in groups.values())


def _without_numbers(value: Value, type: DataType, numbers: list[float]) -> object:
    """Moves each finite float and decimal into `numbers`."""
    if isinstance(value, float | Decimal) and math.isfinite(value):
        numbers.append(float(value))
        return "a number"
    if value is None or not type.parts:
        return value
    if type.name == "array":
        return [_without_numbers(item, type.parts[0], numbers) for item in value]
    if type.name == "struct":
        return [_without_numbers(item, part, numbers) for item, part in zip(value, type.parts, strict=True)]
    return [(key, _without_numbers(item, type.parts[1], numbers)) for key, item in value]


def _can_be_paired(ours: Sequence[_Numbers], theirs: Sequence[_Numbers], tolerance: float) -> bool:
    """Each is sorted. Rounding may have sorted two close rows either way, so a partner can be taken from another."""

    def fits(one: int, other: int) -> bool:
        pairs = zip(ours[one], theirs[other], strict=True)
        return all(math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance) for a, b in pairs)

    def place(one: int, tried: set[int]) -> bool:
        for other in range(len(theirs)):
            if other not in tried and fits(one, other):
                tried.add(other)
                if other not in partners or place(partners[other], tried):
                    partners[other] = one
                    return True
        return False

    if len(ours) != len(theirs):
        return False
    partners = {i: i for i in range(len(ours)) if fits(i, i)}
    return all(place(one, set()) for one in [i for i in range(len(ours)) if i not in partners])
