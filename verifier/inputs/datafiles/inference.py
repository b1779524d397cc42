"""The type of a column that no schema declares. Where another type could lose or change anything, it is text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from verifier.inputs.datafiles import numbers, times
from verifier.inputs.datafiles.conversion import NULL_WORDS, CellError, converted
from verifier.inputs.datafiles.records import Cell, Number
from verifier.ir.types import BIGINT, BOOLEAN, DATE, DOUBLE, STRING, TIMESTAMP, DataType, array, decimal

_CODE = re.compile(r"-?0\d|\+|.*\d \d")
"""A postal code or a telephone number opens so."""
_MOST_DIGITS, _DIGITS_OF_A_DOUBLE = 38, 17


def inferred(cells: Sequence[Any]) -> DataType:
    given = [cell for cell in cells if cell is not None]
    return next((type for type in _candidates(given) if _holds(type, given)), STRING)


def _holds(type: DataType, cells: Sequence[Any]) -> bool:
    try:
        converted(cells, type)
    except CellError:
        return False
    return True


def _candidates(cells: Sequence[Any]) -> Iterator[DataType]:
    def all_are(kind: type) -> bool:
        return bool(cells) and all(isinstance(cell, kind) for cell in cells)

    if all_are(bool):
        yield BOOLEAN
    elif all_are(Number):
        yield from _numeric(cells, ".")
    elif all_are(list):
        yield array(inferred([item for cell in cells for item in cell]))
    elif all_are(dict) and (keys := tuple(dict.fromkeys(key for cell in cells for key in cell))):
        parts = tuple(inferred([cell.get(key) for cell in cells]) for key in keys)
        if len({key.lower() for key in keys}) == len(keys):
            yield DataType("struct", parts=parts, labels=keys)
    elif all_are(Cell) and (texts := [cell.strip() for cell in cells if cell.strip().lower() not in NULL_WORDS]):
        if all(text.lower() in ("true", "false") for text in texts):
            yield BOOLEAN
        elif all(map(times.is_iso, texts)):
            yield TIMESTAMP if any(":" in text for text in texts) else DATE
        elif not any(map(_CODE.match, texts)):
            yield from _numeric(texts, cells[0].decimal_mark)


def _numeric(texts: Sequence[str], mark: str) -> Iterator[DataType]:
    finite = [numbers.own_readings(text, mark) for text in texts if not numbers.NOT_FINITE.fullmatch(text)]
    if not finite or not all(finite):
        return
    marks = set.intersection(*map(set, finite))
    amounts: list[Decimal] = [found[each] for found in finite for each in marks]
    shapes = [amount.as_tuple() for amount in amounts]
    if len(finite) == len(texts) and all(shape.exponent == 0 for shape in shapes):
        yield from (BIGINT, decimal(_MOST_DIGITS, 0))
    elif all(len(shape.digits) <= _DIGITS_OF_A_DOUBLE for shape in shapes):
        yield DOUBLE
    elif 0 <= (scale := -min(int(shape.exponent) for shape in shapes)) <= _MOST_DIGITS:
        yield decimal(_MOST_DIGITS, scale)
