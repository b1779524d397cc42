"""A case: settings, tables and one query. As text it is a case file, which `spark-sql -f` runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from verifier.ir.types import DataType, quoted
from verifier.ir.values import Row, to_cell, to_sql, zero

Database: TypeAlias = Mapping[str, tuple[Row, ...]]
"""The rows of each table, by its name. A table left out is empty."""
Settings: TypeAlias = tuple[tuple[str, str], ...]

ANSI = "spark.sql.ansi.enabled"
TIME_ZONE = "spark.sql.session.timeZone"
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
    declared: DataType | None = None
    """Where the table has CHAR or VARCHAR for what a query sees as STRING."""

    @staticmethod
    def of(name: str, declared: DataType, nullable: bool = True) -> Column:
        """From a type as DDL has it."""
        plain = declared.with_texts(lambda t: replace(t, collation="") if t.collation == "UTF8_BINARY" else t)
        type = plain.with_texts(lambda t: replace(t, name="string"))
        return Column(name, type, nullable, None if plain == type else plain)

    @property
    def stored_type(self) -> DataType:
        return self.declared or self.type


@dataclass(frozen=True, slots=True)
class Reference:
    """A foreign key."""

    columns: tuple[str, ...]
    table: str
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class View:
    name: str
    query: str
    columns: tuple[str, ...] = ()
    settings: Settings | None = None
    """Those that it was made under and keeps, if they are not the case's."""
    stored: bool = False
    """It stands for the rows that a script wrote to a table."""

    @property
    def sql(self) -> str:
        columns = f" ({', '.join(map(quoted, self.columns))})" if self.columns else ""
        return f"CREATE TEMPORARY VIEW {quoted(self.name)}{columns} AS {self.query}"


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
        columns = ", ".join(f"{quoted(c.name)} {c.stored_type.sql}" for c in self.columns)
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
    def views(self) -> list[View]:
        """A Parquet table forgets NOT NULL, so a view with `coalesce` restores it. A CHAR would lose its padding."""
        if all(c.nullable for c in self.columns):
            return []
        columns = ", ".join(
            name
            if c.nullable or any(part.is_padded for part in c.stored_type.walk())
            else f"coalesce({name}, {to_sql(zero(c.type), c.type)}) AS {name}"
            for c in self.columns
            for name in [quoted(c.name)]
        )
        return [View(self.name, f"SELECT {columns} FROM {self._stored_name}")]


@dataclass(frozen=True, slots=True)
class Case:
    query: str
    tables: tuple[Table, ...] = ()
    settings: Settings = ()
    views: tuple[View, ...] = ()
    frame: str | None = None
    """The plan of a DataFrame, serialized. Then `query` only names it."""

    def with_settings(self, *layers: Settings) -> Case:
        return replace(self, settings=merged(self.settings, *layers))

    def without_setting(self, key: str) -> Case:
        return replace(self, settings=tuple(pair for pair in self.settings if pair[0] != key))

    def in_other_ansi_mode(self) -> Case | None:
        """None if it sets no mode. The default differs between releases, so a mode matters unless both fail."""
        mode = dict(self.settings).get(ANSI)
        return None if mode is None else self.with_settings(((ANSI, "false" if mode.lower() == "true" else "true"),))

    def beneath(self, defaults: Settings) -> Case:
        """The case with these settings wherever it has none of its own."""
        return replace(self, settings=merged(defaults, self.settings))

    def table_statements(self, database: Database) -> list[str]:
        return [s for table in self.tables for s in table.statements(database.get(table.name, ()))]

    @property
    def all_views(self) -> list[View]:
        return [view for table in self.tables for view in table.views] + list(self.views)

    def statements(self, database: Database) -> list[str]:
        views = self._view_statements(self.all_views)
        return [*_switch((), self.settings), *self.table_statements(database), *views, self.query]

    def statements_after(self, earlier: Case) -> list[str]:
        """Those that run it where `earlier`, on the same tables, has just run."""
        views = self._view_statements([view for view in self.views if view not in earlier.views])
        return [*_switch(earlier.settings, self.settings), *views, self.query]

    def _view_statements(self, views: Sequence[View]) -> list[str]:
        return [
            statement
            for view in views
            for own in [self.settings if view.settings is None else view.settings]
            for statement in (*_switch(self.settings, own), view.sql, *_switch(own, self.settings))
        ]

    def text(self, database: Database) -> str:
        return script(self.statements(database))


def script(statements: Sequence[str]) -> str:
    # A semicolon after a line comment would be part of the comment.
    return "".join(s + ("\n;\n" if "--" in s.rsplit("\n", 1)[-1] else ";\n") for s in statements)


def _switch(old: Settings, new: Settings) -> list[str]:
    resets = [f"RESET {key}" for key, _ in old if key not in dict(new)]
    return resets + [f"SET {key}={_setting(value)}" for key, value in new if (key, value) not in old]


def _setting(value: str) -> str:
    return quoted(value) if any(char in value for char in ";`\n'\"") else value
