"""Many rows that follow a pattern: each is the one before, with some of its cells one step further."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from verifier.ir.types import DataType
from verifier.ir.values import Row, Value, scaled, single, string_literal, to_cell, to_sql, unscaled

SHORTEST = 5
_NUMBERED = re.compile(r"(?s)(.*)#(\d{6})")


def stepped(value: Value, type: DataType, steps: int) -> Value:
    """Unchanged if the type has no such value. A string gets a number at its end."""
    if value is None or not steps:
        return value
    if isinstance(value, str) and type.name == "string":
        stem, number = _numbered(value)
        return f"{stem}#{number + abs(steps):06}"
    if type.is_floating:
        return value + steps if type.name == "double" else single(value + steps)
    if not (type.is_numeric or type.is_instant):
        return value
    digits = (unscaled(value, type) if type.name == "decimal" else value) + steps
    if not type.bounds[0] <= digits <= type.bounds[1]:
        return value
    return scaled(digits, type) if type.name == "decimal" else digits


def _numbered(text: str) -> tuple[str, int]:
    found = _NUMBERED.fullmatch(text)
    return (found[1], int(found[2])) if found else (text, 0)


def _step(one: Value, other: Value, type: DataType) -> int:
    """The likely one. Only stepping shows whether it is right."""
    if isinstance(one, str) and isinstance(other, str):
        return _numbered(other)[1] - _numbered(one)[1] if _NUMBERED.fullmatch(one) else 0
    if one is None or other is None or not (type.is_numeric or type.is_instant) or type.is_floating:
        return 0
    return int(unscaled(other - one, type) if type.name == "decimal" else other - one)


@dataclass(frozen=True)
class Series:
    first: Row
    steps: tuple[int, ...]
    count: int

    def row(self, number: int, types: Sequence[DataType]) -> Row:
        return tuple(map(stepped, self.first, types, (step * number for step in self.steps)))

    def cells(self, types: Sequence[DataType], *, exact: bool) -> list[str]:
        """As SQL over `range(count)`. If `exact`, each has its very type."""
        write = to_sql if exact else to_cell
        return [
            _formula(value, type, step, exact=exact) if step else write(value, type)
            for value, type, step in zip(self.first, types, self.steps, strict=True)
        ]


def _formula(first: Value, type: DataType, step: int, *, exact: bool) -> str:
    size = to_cell(scaled(abs(step), type), type) if type.name == "decimal" else str(abs(step))
    offset = f"{'-' if step < 0 else '+'} {'' if size == '1' else f'{size} * '}id"
    if type.name == "string":
        stem, number = _numbered(first)
        return f"{string_literal(stem + '#')} || lpad({number} {offset}, 6, '0')"
    if type.is_instant:
        if type.name == "date":
            return f"date_add({to_cell(first, type)}, int({offset.removeprefix('+ ')}))"
        return f"CAST(timestamp_micros({first}L {offset}) AS {type.sql})"
    plain = f"{to_cell(first, type)} {offset}"
    return f"CAST({plain} AS {type.sql})" if exact else plain


def series_of(rows: Sequence[Row], types: Sequence[DataType]) -> list[Series]:
    """In their order. A row that starts no series of at least `SHORTEST` stands alone."""
    found, start = [], 0
    while start < len(rows):
        steps = tuple(map(_step, rows[start], rows[min(start + 1, len(rows) - 1)], types))
        pattern, count = Series(rows[start], steps, 0), 1
        while start + count < len(rows) and _follows(rows[start + count], pattern, count, types):
            count += 1
        found.append(
            Series(rows[start], steps, count) if count >= SHORTEST else Series(rows[start], (0,) * len(types), 1)
        )
        start += found[-1].count
    return found


def _follows(row: Row, pattern: Series, number: int, types: Sequence[DataType]) -> bool:
    has_moved = all(
        not step or value != first for value, first, step in zip(row, pattern.first, pattern.steps, strict=True)
    )
    return has_moved and repr(row) == repr(pattern.row(number, types))
