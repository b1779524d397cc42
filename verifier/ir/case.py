"""A case: settings, tables and one query. As text it is a case file, which `spark-sql -f` runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from verifier.ir.layout import PLAIN, WAREHOUSE, Layout, listed
from verifier.ir.series import series_of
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
    signature: str = ""
    """Its parameters and what it returns, if it is a SQL function. Then `query` is the body."""

    @property
    def sql(self) -> str:
        if self.signature:
            return f"CREATE TEMPORARY FUNCTION {quoted(self.name)}{self.signature} RETURN {self.query}"
        columns = f" ({', '.join(map(quoted, self.columns))})" if self.columns else ""
        return f"CREATE TEMPORARY VIEW {quoted(self.name)}{columns} AS {self.query}"


@dataclass(frozen=True, slots=True)
class Statement:
    """One of those that make a case's tables."""

    target: str
    """The table or view that it makes or changes."""
    head: str
    layout: Layout | None = None
    """For a CREATE TABLE."""
    lasting: bool = True
    """False for what goes with the session: a temporary view or a cache."""
    settings: Settings | None = None
    """Those that it runs under, if they are not the case's."""

    @property
    def sql(self) -> str:
        return " ".join([self.head, *(self.layout.clauses if self.layout else ())])


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    keys: tuple[tuple[str, ...], ...] = ()
    """Sets of columns that no two rows share, unless one of them is NULL."""
    references: tuple[Reference, ...] = ()
    layout: Layout = PLAIN

    def position(self, column: str) -> int:
        return [c.name.lower() for c in self.columns].index(column.lower())

    @property
    def contents(self) -> str:
        """The query that gives its rows."""
        return f"SELECT {listed([c.name for c in self.columns])} FROM {quoted(self.name)}"

    @property
    def scratch_names(self) -> tuple[str, str]:
        """Those that it takes besides its own, if a view must stand between it and its files."""
        return f"{self.name}_rows", f"{self.name}_files"

    @property
    def _is_behind_a_view(self) -> bool:
        layout, names = self.layout, tuple(c.name.lower() for c in self.columns)
        # Spark puts the partition columns last.
        is_reordered = layout.partitions != names[len(names) - len(layout.partitions) :]
        return is_reordered or layout.needs_view or not all(c.nullable for c in self.columns)

    @property
    def _stored_name(self) -> str:
        return self.scratch_names[0] if self._is_behind_a_view else self.name

    @property
    def _source(self) -> str:
        return quoted(self.scratch_names[1] if self.layout.v2 else self._stored_name)

    def statements(self, rows: tuple[Row, ...], *, compact: bool = False) -> list[Statement]:
        """If `compact`, many rows that follow a pattern are selected from a `range`."""
        layout, stored = self.layout, quoted(self._stored_name)
        columns = ", ".join(f"{quoted(c.name)} {c.stored_type.sql}" for c in self.columns)
        shares = [dealt for i in range(layout.inserts) if (dealt := rows[i :: layout.inserts])]
        writes = [(self._compact_insert if compact else self.insert)(stored, dealt) for dealt in shares]
        writes += [f"INSERT INTO {stored} SELECT * FROM {stored} WHERE false"] * layout.empty_file
        # A table in the catalog is always read through V1.
        reads = [files_view(self._source, columns, layout.format, self._stored_name)] * layout.v2
        reads += [f"CACHE TABLE {self._source}"] * layout.cached
        return [
            Statement(self.name, f"CREATE TABLE {stored} ({columns})", layout),
            *(Statement(self.name, sql) for sql in writes),
            *(Statement(self.name, sql, lasting=False) for sql in reads),
        ]

    def insert(self, target: str, rows: tuple[Row, ...]) -> str:
        names = f" ({listed([c.name for c in self.columns])})" if self.layout.partitions else ""
        return f"INSERT INTO {target}{names} VALUES " + ", ".join(self._tuples(rows))

    def _compact_insert(self, target: str, rows: tuple[Row, ...]) -> str:
        types = [column.type for column in self.columns]
        if len(found := series_of(rows, types)) == len(rows):
            return self.insert(target, rows)
        names = f" ({listed([c.name for c in self.columns])})" if self.layout.partitions else ""
        selects = (f"SELECT {', '.join(s.cells(types, exact=True))} FROM range({s.count})" for s in found)
        return f"INSERT INTO {target}{names} " + " UNION ALL ".join(selects)

    def _tuples(self, rows: tuple[Row, ...]) -> list[str]:
        # VALUES finds one type for each column first, and that can round a long decimal or fail on a nested one.
        writers = [to_sql if c.type.parts or c.type.precision > 18 else to_cell for c in self.columns]
        cells = (zip(writers, row, self.columns, strict=True) for row in rows)
        return ["(" + ", ".join(write(v, c.type) for write, v, c in row) + ")" for row in cells]

    @property
    def views(self) -> list[View]:
        """A Parquet table forgets NOT NULL, so a view with `coalesce` restores it. A CHAR would lose its padding."""
        if not self._is_behind_a_view:
            return []
        columns = ", ".join(
            name
            if c.nullable or any(part.is_padded for part in c.stored_type.walk())
            else f"coalesce({name}, {to_sql(zero(c.type), c.type)}) AS {name}"
            for c in self.columns
            for name in [quoted(c.name)]
        )
        hint = f"/*+ {self.layout.hint}({self._source}) */ " if self.layout.hint else ""
        return [View(self.name, f"SELECT {hint}{columns} FROM {self._source}")]


def files_view(name: str, columns: str, format: str, table: str) -> str:
    """The statement that makes a view straight over the files of a scratch table."""
    return f"CREATE TEMPORARY VIEW {name} ({columns}) USING {format} OPTIONS (path '{WAREHOUSE}/{table}')"


@dataclass(frozen=True, slots=True)
class Case:
    query: str
    tables: tuple[Table, ...] = ()
    settings: Settings = ()
    views: tuple[View, ...] = ()
    frame: str | None = None
    """The plan of a DataFrame, serialized. Then `query` only names it."""
    history: tuple[Statement, ...] | None = None
    """A script's own way to make the tables, which a real job then takes, whatever rows it is given."""

    @property
    def names(self) -> set[str]:
        """Those of its tables and views."""
        return {table.name for table in self.tables} | {view.name for view in self.views}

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

    def table_statements(self, database: Database, *, compact: bool = False) -> list[Statement]:
        if self.history is not None:
            return list(self.history)
        made = [s for table in self.tables for s in table.statements(database.get(table.name, ()), compact=compact)]
        return sorted(made, key=lambda statement: not statement.lasting)

    @property
    def all_views(self) -> list[View]:
        """Those that `table_statements` leaves to be made."""
        if self.history is not None:
            made = {statement.target for statement in self.history if statement.head.startswith("CREATE")}
            return [view for view in self.views if view.name not in made]
        return [view for table in self.tables for view in table.views] + list(self.views)

    def statements(self, database: Database, *, compact: bool = False) -> list[str]:
        made: list[str] = []
        current: Settings = ()
        for statement in self.table_statements(database, compact=compact):
            own = self.settings if statement.settings is None else statement.settings
            made, current = [*made, *_switch(current, own), statement.sql], own
        return [*made, *_switch(current, self.settings), *self._view_statements(self.all_views), self.query]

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
