"""Small databases, rich in NULLs, extremes and the query's own constants."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from hypothesis import strategies as st

from strategies.sampling import bulk_randoms
from strategies.values import any_value, different_values, odd_values, plain_values, values_near
from verifier.ir.case import Column, Database, Table
from verifier.ir.constraints import conforming
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value

Constants = Sequence[tuple[Value, DataType]]


def databases(
    tables: Sequence[Table], *, constants: Constants = (), count: int = 24, bags: bool = False
) -> st.SearchStrategy[list[Database]]:
    """Most have one row a table, so that one raising row voids no other. With `bags`, most have several."""
    return bulk_randoms.map(lambda random: _Filler(random, tables, constants).databases(count, bags=bags))


def large_databases(
    tables: Sequence[Table], *, constants: Constants = (), sizes: Sequence[int]
) -> st.SearchStrategy[list[Database]]:
    """Of each size, one in which the rows are alike, one with few values, and one with no ties."""

    def fill(random: Random) -> list[Database]:
        filler = _Filler(random, tables, constants)
        return [filler.large(size, spread) for size in sizes for spread in (1, 3, size)]

    return bulk_randoms.map(fill)


class _Filler:
    def __init__(self, random: Random, tables: Sequence[Table], constants: Constants) -> None:
        self._random = random
        self._tables = tables
        types = dict.fromkeys(column.type for table in tables for column in table.columns)
        self._near = {type: values_near(constants, type) for type in types}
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
        random, type = self._random, column.type
        if column.nullable and random.random() < nulls:
            return None
        used = self._used.setdefault(type, [])
        # Values that repeat within a database make joins match and groups grow.
        if used and random.random() < 0.3:
            return random.choice(used)
        if random.random() < wildness:
            odd = odd_values(type)
            used.append(random.choice(odd) if odd and random.random() < 0.8 else any_value(type, random))
        elif self._near[type] and random.random() < 0.5:
            used.append(random.choice(self._near[type]))
        else:
            plain = plain_values(type)
            used.append(plain[min(random.randrange(len(plain)), random.randrange(len(plain)))])
        return used[-1]
