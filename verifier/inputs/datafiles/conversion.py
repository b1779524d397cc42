"""The values of one column, converted to its type. A column has one notation, which any of its values may show."""

from __future__ import annotations

import base64
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from itertools import product
from typing import Any

from verifier.errors import VerifierError
from verifier.inputs.datafiles import numbers, times
from verifier.inputs.datafiles.json_records import DECODER, json_text
from verifier.inputs.datafiles.records import Cell, Number
from verifier.ir.constraints import fitted
from verifier.ir.python_values import from_python
from verifier.ir.types import DataType
from verifier.ir.values import Value

NULL_WORDS = frozenset({"", "null", "\\n", "na", "n/a", "#n/a", "none"})
"""In a column of text they are text."""
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_SPELLINGS = {
    "date": "Write it as 2024-12-31",
    "timestamp": "Write it as 2024-12-31 23:59:59",
    "timestamp_ntz": "Write it as 2024-12-31 23:59:59, with no zone",
    "boolean": "Write true or false",
    "binary": "Write it in Base64, or in hexadecimal after \\x",
}
_Notation = tuple[str, str]
"""A decimal mark, and an order of day and month."""


class CellError(VerifierError):
    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


def converted(cells: Sequence[Any], type: DataType) -> list[Value]:
    """Raises CellError for one that is not of the type, or that can be read in two ways."""
    marks = ".," if any(part.is_numeric for part in type.walk()) else "."
    orders = (times.DAY_FIRST, times.MONTH_FIRST)[: 1 + any(part.is_instant for part in type.walk())]
    notations = list(product(marks, orders))
    columns: dict[_Notation, list[Value]] = {notation: [] for notation in notations}
    for index, cell in enumerate(cells):
        values = {notation: value for notation in notations for value in _attempt(cell, type, notation)}
        if not values:
            fix = _SPELLINGS.get(type.name, "Correct it")
            raise CellError(index, f"{_shown(cell)} is not a value of {type.sql}. {fix}, or declare another type.")
        columns = {notation: column for notation, column in columns.items() if notation in values}
        if not columns:
            raise CellError(index, f"{_shown(cell)} is not in the notation of the values above it. Write all alike.")
        for notation, column in columns.items():
            column.append(values[notation])
    for index, candidates in enumerate(zip(*columns.values(), strict=True)):
        if len(set(map(repr, candidates))) > 1:
            raise CellError(index, _ambiguity(cells[index]))
    return next(iter(columns.values()))


def _shown(cell: Any) -> str:
    text = repr(str(cell)) if isinstance(cell, str) else json_text(cell) if isinstance(cell, dict | list) else str(cell)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _ambiguity(cell: Any) -> str:
    text = cell.strip() if isinstance(cell, str) else ""
    if days := times.readings(text):
        choices = " or ".join(str(moment.date()) for moment in days.values())
        return f"{_shown(cell)} may be {choices}. Write the dates with the year first, or declare the column as STRING."
    if amounts := numbers.readings(text):
        small, large = sorted(amounts.values(), key=abs)
        return f"{_shown(cell)} may be a fraction or thousands. Write {small}0 or {large}."
    return f"{_shown(cell)} can be read in two ways. Write dates with the year first, and numbers without separators."


def _attempt(cell: Any, type: DataType, notation: _Notation) -> list[Value]:
    with suppress(VerifierError, ValueError, KeyError, ArithmeticError, RecursionError):
        return [_value(cell, type, notation)]
    return []


def _value(raw: Any, type: DataType, notation: _Notation) -> Value:
    if raw is None:
        return None
    if type.is_text:
        text = str(raw) if isinstance(raw, str) else json_text(raw) if isinstance(raw, dict | list | bool) else raw
        is_padded = isinstance(text, str) and type.length is not None and not text[type.length :].strip(" ")
        return fitted(from_python(text[: type.length] if is_padded else text, type), type)
    if type.name == "variant":
        return json_text(DECODER.decode(raw) if isinstance(raw, Cell) else raw)
    if isinstance(raw, str):
        return _from_text(raw, type, notation)
    if type.parts:
        return _nested(raw, type, lambda item, part: _value(item, part, notation))
    return from_python(raw, type)


def _from_text(raw: str, type: DataType, notation: _Notation) -> Value:
    text, (mark, order) = raw.strip(), notation
    if type.name == "binary":
        is_hexadecimal = text.startswith("\\x")
        return bytes.fromhex(text[2:]) if is_hexadecimal else base64.b64decode(text, validate=True)
    if text.lower() in NULL_WORDS:
        return None
    if type.parts and text[0] in "[{":
        return _value(DECODER.decode(text), type, notation)
    if type.name == "boolean":
        return _TRUTHS[text.lower()]
    if type.is_instant and not isinstance(raw, Number):
        return _instant(times.readings(text)[order], type)
    if type.is_floating and numbers.NOT_FINITE.fullmatch(text):
        return float(text)
    if isinstance(raw, Number):
        return _number(Decimal(text), type)
    return _number(numbers.own_readings(text, raw.decimal_mark if isinstance(raw, Cell) else numbers.PLAIN)[mark], type)


def _number(number: Decimal, type: DataType) -> Value:
    """A DECIMAL or an integer must hold it exactly."""
    is_whole = type.is_integral and abs(number) < 2**64 and number == int(number)
    value = from_python(int(number) if is_whole else number, type)
    if type.is_floating and not math.isfinite(value):
        raise OverflowError
    return value


def _instant(moment: datetime, type: DataType) -> Value:
    if (moment.tzinfo and type.name == "timestamp_ntz") or (type.name == "date" and moment.time() != time()):
        raise ValueError("part of it would be lost")
    return from_python(moment.date() if type.name == "date" else moment, type)


def _nested(raw: Any, type: DataType, convert: Callable[[Any, DataType], Value]) -> Value:
    match type.name, raw:
        case "array", list():
            return tuple(convert(item, type.parts[0]) for item in raw)
        case "map", Mapping():
            pairs = {convert(key, type.parts[0]): convert(item, type.parts[1]) for key, item in raw.items()}
            if len(pairs) == len(raw) and None not in pairs:
                return tuple(pairs.items())
        case "struct", Mapping():
            given, labels = {key.lower(): item for key, item in raw.items()}, [name.lower() for name in type.labels]
            # Where one field is missing and another is unknown, a name is misspelled.
            if len(given) == len(raw) and (given.keys() <= set(labels) or given.keys() >= set(labels)):
                return tuple(map(convert, map(given.get, labels), type.parts))
    raise ValueError("it has another shape")
