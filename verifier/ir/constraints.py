"""Keeps rows within their tables' lengths, keys and references."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from verifier.ir.case import Database, Reference, Table
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value


def obeys(database: Database, tables: Sequence[Table]) -> bool:
    fixed = conforming(database, tables)
    return all(repr(fixed[table.name]) == repr(database.get(table.name, ())) for table in tables)


def conforming(database: Database, tables: Sequence[Table]) -> Database:
    """Points dangling references at a row that exists, and drops the rows that still break a constraint."""
    rows = {table.name: _valid(table, database.get(table.name, ())) for table in tables}
    named = {table.name: table for table in tables}
    links = [(table, ref) for table in tables for ref in table.references if ref.table in named]
    # Dropping a row can leave another dangling.
    for attempt in count():
        size = sum(map(len, rows.values()))
        for table, ref in links:
            targets = [_pick(named[ref.table], ref.targets, row) for row in rows[ref.table]]
            linked = (_linked(table, ref, row, targets, repair=attempt == 0) for row in rows[table.name])
            rows[table.name] = _valid(table, tuple(row for row in linked if row is not None))
        if not links or (attempt and size == sum(map(len, rows.values()))):
            break
    return rows


def _pick(table: Table, columns: Sequence[str], row: Row) -> Row:
    return tuple(row[table.position(name)] for name in columns)


def _fitted_row(table: Table, row: Row) -> Row:
    return tuple(fitted(v, c.declared) if c.declared else v for v, c in zip(row, table.columns, strict=True))


def fitted(value: Value, type: DataType) -> Value:
    """Cut to the length of each VARCHAR in it, and padded to that of each CHAR."""
    if isinstance(value, str) and type.length is not None:
        return value[: type.length].ljust(type.length if type.is_padded else 0)
    if value is None or not type.parts:
        return value
    if type.name == "map":
        key, item = type.parts
        return tuple({fitted(k, key): fitted(v, item) for k, v in value}.items())
    return tuple(fitted(v, type.parts[i % len(type.parts)]) for i, v in enumerate(value))


def _valid(table: Table, rows: tuple[Row, ...]) -> tuple[Row, ...]:
    kept: list[Row] = []
    taken: set[tuple[object, Row]] = set()
    for row in (_fitted_row(table, row) for row in rows):
        missing = any(value is None and not c.nullable for value, c in zip(row, table.columns, strict=True))
        # In SQL, NaN equals itself.
        picks = ((key, tuple(v if v == v else "NaN" for v in _pick(table, key, row))) for key in table.keys)
        keys = [(key, mine) for key, mine in picks if None not in mine]
        if not missing and taken.isdisjoint(keys):
            kept.append(row)
            taken.update(keys)
    return tuple(kept)


def _linked(table: Table, ref: Reference, row: Row, targets: list[Row], *, repair: bool) -> Row | None:
    key = _pick(table, ref.columns, row)
    if None in key or key in targets:
        return row
    if not repair or not targets:
        return None
    values = dict(zip(map(table.position, ref.columns), targets[len(repr(row)) % len(targets)], strict=True))
    return tuple(values.get(i, value) for i, value in enumerate(row))
