"""Small databases, rich in NULLs, extremes and the query's own constants."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from random import Random

from hypothesis import strategies as st

from verifier.ir.case import Column, Database, Table
from verifier.ir.constraints import conforming
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value
from verifier.strategies.cells import Cells
from verifier.strategies.choices import generated
from verifier.strategies.edges import different_values, edge_values, has_twins, plain_values, twin_of, values_near

Constants = Sequence[tuple[Value, DataType]]

_MOST_DRAWN_COLUMNS = 16
"""The databases of wider tables do not fit into one example of Hypothesis."""


def databases(
    tables: Sequence[Table], *, constants: Constants = (), count: int = 24, bags: bool = False
) -> st.SearchStrategy[list[Database]]:
    """Most have one row a table, so that one raising row voids no other. With `bags`, most have several."""
    return generated(lambda choices: small_databases(tables, choices, constants, count=count, bags=bags))


def small_databases(
    tables: Sequence[Table], random: Random, constants: Constants, *, count: int, bags: bool
) -> list[Database]:
    if sum(len(table.columns) for table in tables) > _MOST_DRAWN_COLUMNS:
        random = Random(random.getrandbits(32))
    return _Filler(random, tables, constants).databases(count, bags=bags)


def dense_databases(tables: Sequence[Table], random: Random, constants: Constants, *, count: int) -> list[Database]:
    """A few rows of two or three values for each type, so that rows tie, match and repeat in every way."""
    types = dict.fromkeys(column.type for table in tables for column in table.columns)
    listed = {type: [*plain_values(type)[:4], *values_near(constants, type)[:8]] for type in types}
    twins = {type: pair for type in types if (pair := _plainest_twins(type))}

    def database() -> Database:
        values = {type: random.choices(options, k=random.choice((2, 2, 3))) for type, options in listed.items()}
        for type, pair in twins.items():
            if random.random() < 0.5:
                values[type][:2] = pair
        nulls = random.choice((0, 0, 0.25))

        def cell(column: Column) -> Value:
            return None if column.nullable and random.random() < nulls else random.choice(values[column.type])

        sizes = {table.name: range(random.choice((2, 3, 3, 4))) for table in tables}
        return conforming({t.name: tuple(tuple(map(cell, t.columns)) for _ in sizes[t.name]) for t in tables}, tables)

    return [database() for _ in range(count)] if tables else []


def _plainest_twins(type: DataType) -> list[Value]:
    pairs = ([value, twin_of(value, type)] for value in plain_values(type))
    return next((pair for pair in pairs if repr(pair[0]) != repr(pair[1])), [])


def databases_near(database: Database, tables: Sequence[Table], random: Random, *, count: int) -> list[Database]:
    """Each has one of its cells changed, to an edge value or to a neighbour of a value that it holds."""
    cells = [(t, i, j) for t in tables for i in range(len(database.get(t.name, ()))) for j in range(len(t.columns))]
    held = [(database[table.name][i][j], table.columns[j].type) for table, i, j in cells]

    def changed(table: Table, i: int, j: int) -> Database:
        column, rows = table.columns[j], list(database[table.name])
        value = random.choice([*edge_values(column.type)[not column.nullable :], *values_near(held, column.type)])
        rows.insert(i, (*rows[i][:j], value, *rows[i][j + 1 :]))
        if random.random() < 0.75:
            del rows[i + 1]
        return conforming({**database, table.name: tuple(rows)}, tables)

    return [changed(*random.choice(cells)) for _ in range(count)] if cells else []


def bulk_databases(
    tables: Sequence[Table], *, seed: object, constants: Constants = (), count: int, bags: bool = False
) -> list[Database]:
    """The same, for any number of databases and columns."""
    return _Filler(Random(repr(seed)), tables, constants).databases(count, bags=bags)


def large_databases(
    tables: Sequence[Table], *, seed: object, constants: Constants = (), sizes: Sequence[int]
) -> list[Database]:
    """Of each size, one in which the rows are alike, one with few values, and one with no ties."""
    filler = _Filler(Random(repr(seed)), tables, constants)
    return [filler.large(size, spread) for size in sizes for spread in (1, 3, size)]


def edge_databases(tables: Sequence[Table], *, size: int) -> list[Database]:
    """Tables of `size` rows, among which each column takes each edge value of its type. Chance would miss most."""
    longest = max((len(edge_values(column.type)) for table in tables for column in table.columns), default=0)

    def row(table: Table, turn: int) -> Row:
        # Each column starts elsewhere in its list, or those of one type would always be equal.
        lists = (edge_values(column.type)[not column.nullable :] for column in table.columns)
        return tuple(values[(turn + i) % len(values)] for i, values in enumerate(lists))

    return [
        conforming({table.name: tuple(row(table, first + i) for i in range(size)) for table in tables}, tables)
        for first in range(0, longest, size)
    ]


class _Filler:
    def __init__(self, random: Random, tables: Sequence[Table], constants: Constants) -> None:
        self._random = random
        self._tables = tables
        types = dict.fromkeys(column.type for table in tables for column in table.columns)
        self._near = {type: values_near(constants, type) for type in types}
        self._cells = cache(lambda type, wildness, nulls: Cells(type, self._near[type], wildness=wildness, nulls=nulls))
        self._used: dict[DataType, list[Value]] = {}

    def databases(self, count: int, *, bags: bool) -> list[Database]:
        if not self._tables:
            return [{}]
        sizes = (1,) if len(self._tables) == 1 and not bags else (0, 1, 2, 2, 3, 3) if bags else (0, 1, 1, 1, 1, 1, 2)
        # A mild database seldom raises, and so shows what happens over several rows.
        small = [self._database(sizes, wildness=self._random.choice((0, 0.3, 0.6))) for _ in range(count - 3)]
        return [self._database((1,), nulls=1), *small, *(self._database((size,), wildness=0) for size in (3, 6))]

    def large(self, size: int, spread: int) -> Database:
        """Each column has about `spread` values, unless it is part of a key."""

        def cells(table: Table, column: Column) -> list[Value]:
            is_key = any(column.name.lower() in map(str.lower, key) for key in table.keys)
            values = different_values(column.type, size if is_key else spread, self._near[column.type], self._random)
            return self._random.sample([values[i % len(values)] for i in range(size)], size)

        rows = {t.name: tuple(zip(*(cells(t, column) for column in t.columns), strict=True)) for t in self._tables}
        return conforming(rows, self._tables)

    def _database(self, sizes: Sequence[int], *, wildness: float = 0, nulls: float = 0.2) -> Database:
        self._used = {}
        rows = {t.name: tuple(self._rows(t, self._random.choice(sizes), wildness, nulls)) for t in self._tables}
        return conforming(rows, self._tables)

    def _rows(self, table: Table, count: int, wildness: float, nulls: float) -> list[Row]:
        rows: list[Row] = []
        for _ in range(count):
            repeat = rows and self._random.random() < 0.15
            rows.append(rows[-1] if repeat else tuple(self._cell(c, wildness, nulls) for c in table.columns))
        return rows

    def _cell(self, column: Column, wildness: float, nulls: float) -> Value:
        used = self._used.setdefault(column.type, [])
        # Values that repeat within a database make joins match and groups grow.
        if used and nulls < 1 and self._random.random() < 0.24:
            value = self._random.choice(used)
            return twin_of(value, column.type) if has_twins(column.type) and self._random.random() < 0.4 else value
        cells = self._cells(column.type, wildness, nulls * column.nullable)
        value = cells.pick(self._random)
        used += [value] * (value is not None)
        return value
