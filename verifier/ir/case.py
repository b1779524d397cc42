"""A case: settings, tables and one query. As text it is a case file, which `spark-sql -f` runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from verifier.ir.types import DataType, quoted
from verifier.ir.values import Row, to_cell, to_sql, zero

Database: TypeAlias = Mapping[str, tuple[Row, ...]]
"""The rows of each table, by its name. A table left out is empty."""
Settings: TypeAlias = tuple[tuple[str, str], ...]

ANSI = "spark.sql.ansi.enabled"
BOUND = 3
"""The rows in each table that a `bounded` verdict speaks of, by default."""


def merged(*layers: Settings) -> Settings:
    """Later layers win, except that lists of excluded rules add up."""
    result: dict[str, str] = {}
    for key, value in (pair for layer in layers for pair in layer):
        adds_up = key.endswith(".excludedRules") and result.get(key)
        result[key] = ",".join(dict.fromkeys(f"{result[key]},{value}".split(","))) if adds_up else value
    return tuple(result.items())


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: DataType
    nullable: bool = True


@dataclass(frozen=True, slots=True)
class Reference:
    """A foreign key."""

    columns: tuple[str, ...]
    table: str
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    keys: tuple[tuple[str, ...], ...] = ()
    """Sets of columns that no two rows share, unless one of them is NULL."""
    references: tuple[Reference, ...] = ()

    def position(self, column: str) -> int:
        return [c.name.lower() for c in self.columns].index(column.lower())

    @property
    def _stored_name(self) -> str:
        return quoted(self.name if all(c.nullable for c in self.columns) else f"{self.name}_rows")

    def statements(self, rows: tuple[Row, ...]) -> list[str]:
        columns = ", ".join(f"{quoted(c.name)} {c.type.sql}" for c in self.columns)
        statements = [f"CREATE TABLE {self._stored_name} ({columns}) USING parquet"]
        if rows:
            statements.append(f"INSERT INTO {self._stored_name} VALUES " + ", ".join(self._tuples(rows)))
        return statements

    def _tuples(self, rows: tuple[Row, ...]) -> list[str]:
        # VALUES finds one type for each column first, and that can round a long decimal or fail on a nested one.
        writers = [to_sql if c.type.parts or c.type.precision > 18 else to_cell for c in self.columns]
        cells = (zip(writers, row, self.columns, strict=True) for row in rows)
        return ["(" + ", ".join(write(v, c.type) for write, v, c in row) + ")" for row in cells]

    @property
    def views(self) -> list[str]:
        """A Parquet table forgets NOT NULL, so a view with `coalesce` restores it."""
        if all(c.nullable for c in self.columns):
            return []
        columns = ", ".join(
            name if c.nullable else f"coalesce({name}, {to_sql(zero(c.type), c.type)}) AS {name}"
            for c in self.columns
            for name in [quoted(c.name)]
        )
        return [f"CREATE TEMPORARY VIEW {quoted(self.name)} AS SELECT {columns} FROM {self._stored_name}"]


@dataclass(frozen=True, slots=True)
class Case:
    query: str
    tables: tuple[Table, ...] = ()
    settings: Settings = ()
    views: tuple[str, ...] = ()
    """CREATE TEMPORARY VIEW statements over the tables."""
    frame: str | None = None
    """The plan of a DataFrame, serialized. Then `query` only names it."""

    def with_settings(self, *layers: Settings) -> Case:
        return replace(self, settings=merged(self.settings, *layers))

    def beneath(self, defaults: Settings) -> Case:
        """The case with these settings wherever it has none of its own."""
        return replace(self, settings=merged(defaults, self.settings))

    def table_statements(self, database: Database) -> list[str]:
        return [s for table in self.tables for s in table.statements(database.get(table.name, ()))]

    def view_statements(self) -> list[str]:
        return [view for table in self.tables for view in table.views] + list(self.views)

    def statements(self, database: Database) -> list[str]:
        settings = [f"SET {key}={_setting(value)}" for key, value in self.settings]
        return [*settings, *self.table_statements(database), *self.view_statements(), self.query]

    def text(self, database: Database) -> str:
        # A semicolon after a line comment would be part of the comment.
        return "".join(s + ("\n;\n" if "--" in s.rsplit("\n", 1)[-1] else ";\n") for s in self.statements(database))


def _setting(value: str) -> str:
    return quoted(value) if any(char in value for char in ";`\n'\"") else value
