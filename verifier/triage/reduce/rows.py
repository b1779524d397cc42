"""Smaller and plainer versions of a database."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice

from verifier.ir.case import Database, Table
from verifier.ir.constraints import obeys
from verifier.ir.series import series_of
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value, scaled, unscaled, zero
from verifier.strategies.edges import odd_values, plain_values

_BATCH = 48
_FEW_ROWS, _MANY_ROWS = 16, 128


def simplest(
    database: Database,
    tables: Sequence[Table],
    first_bad: Callable[[list[Database]], Database | None],
    *,
    thrifty: bool = False,
) -> Database:
    """Shrinks while `first_bad` finds the fault in one of the candidates that it is given.

    If each costs a real job, it is `thrifty`: it gives one at a time, and leaves the values as they are.
    """
    while True:
        candidates = (c for c in _candidates(database, tables, thrifty=thrifty) if obeys(c, tables))
        while batch := list(islice(candidates, 1 if thrifty else _BATCH)):
            if (found := first_bad(batch)) is not None:
                database = found
                break
        else:
            return database


def _candidates(database: Database, tables: Sequence[Table], *, thrifty: bool) -> Iterator[Database]:
    has_series = False
    for table in tables:
        rows = database.get(table.name, ())
        lengths = [series.count for series in series_of(rows, [column.type for column in table.columns])]
        is_patterned = 0 < len(lengths) <= min(_FEW_ROWS, len(rows) // 2)
        has_series |= is_patterned
        for fewer in _shortened(rows, lengths) if is_patterned else _fewer(rows):
            yield {**database, table.name: fewer}
    if thrifty:
        return
    if sum(map(len, database.values())) <= _FEW_ROWS and not has_series:
        yield from _plainer_cells(database, tables)
        return
    # Where every one of so many rows is needed, going cell by cell would take minutes, and spoil their pattern.
    for table in tables:
        rows = database.get(table.name, ())
        for j, column in enumerate(table.columns):
            value = None if column.nullable else zero(column.type)
            if any(repr(row[j]) != repr(value) for row in rows):
                yield {**database, table.name: tuple((*row[:j], value, *row[j + 1 :]) for row in rows)}


def _plainer_cells(database: Database, tables: Sequence[Table]) -> Iterator[Database]:
    # Equal values often have to stay equal.
    cells = [
        (c.type, v) for t in tables for row in database.get(t.name, ()) for c, v in zip(t.columns, row, strict=True)
    ]
    keys = [(type, repr(value)) for type, value in cells]
    for type, value in {key: cell for key, cell in zip(keys, cells, strict=True) if keys.count(key) > 1}.values():
        for plainer in _plainer(value, type):
            yield {
                t.name: tuple(
                    tuple(
                        plainer if (c.type, repr(v)) == (type, repr(value)) else v
                        for c, v in zip(t.columns, row, strict=True)
                    )
                    for row in database.get(t.name, ())
                )
                for t in tables
            }
    for table in tables:
        rows = database.get(table.name, ())
        for i, row in enumerate(rows):
            for j, column in enumerate(table.columns):
                for value in _plainer(row[j], column.type):
                    yield {**database, table.name: (*rows[:i], (*row[:j], value, *row[j + 1 :]), *rows[i + 1 :])}


def _fewer(rows: tuple[Row, ...]) -> Iterator[tuple[Row, ...]]:
    stretch = len(rows)
    # Where hundreds of rows are needed, trying without each would take minutes.
    while stretch >= (1 if len(rows) <= _MANY_ROWS else len(rows) // _FEW_ROWS):
        yield from (rows[:start] + rows[start + stretch :] for start in range(0, len(rows), stretch))
        stretch //= 2


def _shortened(rows: tuple[Row, ...], lengths: Sequence[int]) -> Iterator[tuple[Row, ...]]:
    """Each of these stretches without its end, and then without its first row."""
    for length, end in zip(lengths, accumulate(lengths), strict=True):
        yield from (rows[: end - (length >> shift)] + rows[end:] for shift in range(length.bit_length()))
        yield from [rows[: end - length] + rows[end - length + 1 :]] * (length > 1)


def _plainer(value: Value, type: DataType) -> list[Value]:
    """In order: NULL, the plain values, the well-known odd ones, and then anything nearer to zero."""
    known = [None, *plain_values(type), *odd_values(type)]
    names = [repr(v) for v in known]
    if repr(value) in names:
        return known[: names.index(repr(value))]
    return known + _nearer_zero(value, type)


def _nearer_zero(value: Value, type: DataType) -> list[Value]:
    if type.name == "decimal":
        return [scaled(digits, type) for digits in _smaller(unscaled(value, type))]
    if isinstance(value, int):
        return _smaller(value)
    if type.is_floating:
        return [float(math.trunc(value))] if math.isfinite(value) and value != math.trunc(value) else []
    if type.name == "struct":
        return [(*value[:i], v, *value[i + 1 :]) for i, part in enumerate(type.parts) for v in _plainer(value[i], part)]
    if not isinstance(value, str | bytes | tuple) or type.name not in ("string", "binary", "array", "map"):
        return []
    shorter: list[Value] = [value[:i] + value[i + 1 :] for i in range(min(len(value), 40))]  # type: ignore[operator]
    if isinstance(value, str):
        shorter += [value[:i] + "a" + value[i + 1 :] for i in range(min(len(value), 40)) if value[i] != "a"]
    return shorter


def _smaller(number: int) -> list[int]:
    sign = 1 if number > 0 else -1
    return [number - sign * (abs(number) >> shift) for shift in range(1, abs(number).bit_length())]
