"""Reads a script for its queries. Its tables and their rows go into a catalog, and each query comes out as a case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from verifier.errors import VerifierError
from verifier.inputs import inserts, storing
from verifier.inputs.catalog import Bound, Catalog, InputTable
from verifier.inputs.changes import RowChange
from verifier.inputs.history import layout_of
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.statements import NotUnderstoodError, Statement
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import JINJA, has_jinja
from verifier.inputs.reader import Reader
from verifier.inputs.recorder import Recorder
from verifier.inputs.variables import Assignment
from verifier.ir import case as ir
from verifier.ir.case import Case, Database
from verifier.ir.layout import Layout, listed
from verifier.ir.types import quoted
from verifier.ir.values import Row
from verifier.spark.errors import RefusedError
from verifier.spark.session import Setup, Spark


@dataclass(frozen=True)
class Query:
    line: int
    case: Case
    database: Database
    private: bool
    """Its rows came from the user's data files."""
    history: tuple[ir.Statement, ...] | None
    """The script's own way to make the tables."""
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    """Those in the tables' DDL, where they give back what was written."""


class Level(Enum):
    ERROR = auto()
    """Bad input."""
    SKIPPED = auto()
    """A query that goes unchecked."""
    NOTE = auto()


@dataclass(frozen=True)
class Remark:
    line: int
    text: str
    level: Level


class Script(Reader):
    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog) -> None:
        super().__init__(spark, setup, catalog, exact=False)
        self._recorder = Recorder(catalog, self.binder)

    def read(self, text: str) -> Iterator[Query | Remark]:
        if has_jinja(as_script(text)):
            yield Remark(1, JINJA, Level.SKIPPED)
            return
        for line, statement in self.statements(text):
            try:
                if isinstance(statement, VerifierError):
                    raise statement
                yield from self.take(statement, line)
                yield from (Remark(line, note, Level.NOTE) for note in dict.fromkeys(self.binder.values.notes))
                self.binder.values.notes.clear()
            except (NotUnderstoodError, RefusedError) as error:
                yield Remark(line, str(error), Level.SKIPPED)
            except VerifierError as error:
                yield Remark(line, str(error), Level.ERROR)

    def take(self, statement: Statement, line: int) -> Iterator[Query | Remark]:
        if isinstance(statement, st.ViewOfFiles) and self._view_of_files(statement):
            return
        if isinstance(statement, st.CreateTable | st.CreateTableAs) and _points_elsewhere(statement.definition):
            yield Remark(line, "Its location was neither read nor written. A scratch table stands in.", Level.NOTE)
        match statement:
            case st.Select(syntax):
                yield self._query(self.binder.bind(syntax), line)
            case st.CreateTableAs(definition, query, mode) if not self.is_skipped(definition.name, mode):
                yield from self._fill(definition, self.syntax(query), line)
            case st.CreateView() if not self.is_skipped(statement.name, statement.mode):
                yield from self._view(statement, line)
                if statement.cached:
                    yield from self.take(st.Cache(statement.name), line)
            case st.Insert():
                yield from self._insert(statement, line)
            case st.CreateInPipeline():
                yield from self.take(self.in_pipeline(statement), line)
            case st.ChangeRows():
                yield from self._change(statement, line)
            case st.CreateSqlFunction():
                if (function := self.functions.create(statement)) and not statement.is_table:
                    yield self._query(self.functions.on_any_arguments(function), line)
                elif function:
                    yield Remark(line, f"The body of {statement.name} is checked only where it is called.", Level.NOTE)
            case st.CreateFunction(name):
                self.define(statement)
                yield Remark(
                    line, f"The function {name} was not checked. A query that calls it is skipped.", Level.NOTE
                )
            case st.DeclareVariables():
                yield from self._computed(self.variables.declare(statement), line)
            case st.SetVariables():
                yield from self._computed(self.variables.set(statement), line)
            case st.Truncate(name) if table := self._input(name):
                self.catalog.rows.pop(table.scratch, None)
                self._recorder.commanded(table, "TRUNCATE")
            case st.Analyze(name, columns) if table := self._input(name):
                which = "FOR ALL COLUMNS" if columns is None else f"FOR COLUMNS {listed(columns)}" * bool(columns)
                self._recorder.commanded(table, "ANALYZE", f"COMPUTE STATISTICS {which}")
            case st.Cache(name) if source := self._readable(name):
                self._recorder.cached(source)
            case st.Uncache(_, name):
                self._recorder.uncached(self._readable(name) if name else None)
            case st.Set(key, value):
                key = self.spark.setting_names.get(key.lower(), key)
                if reason := self.set(key, value):
                    yield Remark(line, f"SET {key} was left out: {reason}", Level.NOTE)
            case st.Other(what, has_query):
                yield Remark(
                    line,
                    f"{what} was not executed: only queries are checked.",
                    Level.SKIPPED if has_query else Level.NOTE,
                )
            case _:
                self.define(statement)

    def _input(self, name: Name) -> InputTable | None:
        """With its history brought up to now, for a statement that is about to change it."""
        if table := self.catalog.inputs.get(self.catalog.find(name) or ()):
            self._recorder.catch_up(table)
        return table

    def _readable(self, name: Name) -> Bound | None:
        try:
            return self.binder.read(name)
        except NotUnderstoodError:
            return None  # Whatever reads it is told why it cannot.

    def _view_of_files(self, statement: st.ViewOfFiles) -> bool:
        """False unless they are those of a table above."""
        if (owner := self._input((statement.owner,))) is None:
            return False
        name, columns = statement.definition.name, [column.name for column in statement.definition.columns]
        self.define(st.CreateView(name, f"SELECT {listed(columns)} FROM {quoted(statement.owner)}", temporary=True))
        if source := self.binder.read(name):
            self._recorder.viewed_files(source.views[-1], statement.definition, owner)
        return True

    def _query(self, bound: Bound, line: int) -> Query:
        case = self.catalog.case(bound)
        private = any(table.name in self.catalog.private for table in case.tables)
        layouts = {
            table.scratch: layout_of(table.definition)
            for table in bound.tables
            if not storing.changes_values(table.definition)
            if all(table.definition.column(name).type.name != "string" for name in table.definition.storage.partitions)
        }
        history = self._recorder.statements_for(case, bound.tables)
        return Query(line, case, self.catalog.database(case), private, history, layouts)

    def _computed(self, assignments: Iterable[Assignment], line: int) -> list[Query]:
        """Those that are more than a constant."""
        return [self._query(assignment.value, line) for assignment in assignments if assignment.is_computed]

    def _change(self, change: st.ChangeRows, line: int) -> Iterator[Query | Remark]:
        if (table := self._input(change.name)) is None:
            self.binder.read(change.name)  # If its definition was not understood, this says why.
            raise VerifierError(f"The table {dotted(change.name)} is not defined. Create it above, or give --schema.")
        query = self._query(RowChange(change, table.definition, self.binder, self.catalog, exact=False).rows(), line)
        yield query
        outcome = self.binder.analyzer.outcome(query.case)
        required = [i for i, column in enumerate(table.definition.columns) if not column.nullable]
        if outcome.error or any(row[i] is None for row in outcome.rows for i in required):
            yield Remark(
                line, f"On the file's own rows this {change.what} fails, so they stay as they are.", Level.NOTE
            )
        else:
            self._store(table, tuple(outcome.rows), query)

    def _view(self, view: st.CreateView, line: int) -> Iterator[Query]:
        syntax = self.syntax(view.query)
        bound = self.binder.bind(syntax)
        if _is_values(syntax, bound):
            yield from self._fill(TableDefinition(view.name), syntax, line, view)
        else:
            self.define(view)
            yield self._query(bound, line)

    def _fill(
        self, table: TableDefinition, syntax: Syntax, line: int, view: st.CreateView | None = None
    ) -> Iterator[Query]:
        """A table with the query's columns and rows."""
        bound = self.binder.bind(syntax)
        query, given = self._query(bound, line), self.binder.columns(bound)
        if not _is_values(syntax, bound):
            yield query
        names = view.columns if view and view.columns else [column.name for column in given]
        if len(names) != len(given):
            raise VerifierError(f"{dotted(table.name)} names {len(names)} columns, and its query gives {len(given)}.")
        for name, column in zip(names, given, strict=True):
            table = table.with_column(name, column.type)
        places = [list(names).index(column.name) for column in table.columns]
        rows = tuple(tuple(row[place] for place in places) for row in self._rows(query.case))
        made = self.catalog.declare(table, temporary=bool(view and view.temporary))
        is_replayed = not view and all(read.scratch != made.scratch for read in bound.tables)
        self._recorder.catch_up(*[made] * is_replayed)
        self._store(made, rows, query)
        if view:
            self._recorder.viewed(made, bound, tuple(names))
        elif is_replayed:
            self._recorder.inserted(made, st.Insert(None, "", "", overwrite=False, columns=tuple(names)), bound)

    def _insert(self, insert: st.Insert, line: int) -> Iterator[Query | Remark]:
        syntax = self.syntax(insert.query)
        bound = self.binder.bind(syntax)
        query, is_values = self._query(bound, line), insert.query.lstrip()[:6].upper() == "VALUES"
        given = self.binder.columns(bound)
        if not is_values:
            yield query
        if insert.name is None:
            yield Remark(line, "Nothing was written to the directory. Only the query was checked.", Level.NOTE)
            return
        table = self._input(insert.name)
        if table is None and is_values:
            raise VerifierError(f"The table {dotted(insert.name)} is not defined. Create it above, or give --schema.")
        if table is not None:
            sql = inserts.added_rows(table.definition, insert, given, f"({bound.sql}\n)")
            rows = self._rows(replace(query.case, query=sql), must_run=not bound.tables)
            for column, cells in zip(table.definition.columns, zip(*rows, strict=True), strict=False):
                if not column.nullable and None in cells:
                    raise VerifierError(f"This inserts NULL into {table.scratch}.{column.name}, which is NOT NULL.")
            kept = () if insert.overwrite else self.catalog.rows.get(table.scratch, ())
            self._store(table, kept + rows, query)
            self._recorder.inserted(table, insert, bound)

    def alter(self, statement: st.Alter) -> None:
        key = self.catalog.find(statement.name, fuller=False) or ()
        old = self.catalog.inputs.get(key)
        self._recorder.catch_up(*filter(None, [old]))
        super().alter(statement)
        if old is not None:
            self._alter_rows(old, self.catalog.inputs[key].definition)
            self._recorder.altered(self.catalog.inputs[key], old.definition)

    def _alter_rows(self, old: InputTable, now: TableDefinition) -> None:
        if not self.catalog.rows.get(old.scratch):
            return
        was = old.definition
        values = {column.name.lower(): quoted(column.name) for column in was.columns}
        gone = [name for name in values if not now.has(name)]
        if len(was.columns) == len(now.columns):
            values |= dict(
                zip((c.name.lower() for c in now.columns if not was.has(c.name)), map(quoted, gone), strict=True)
            )
        sql = f"SELECT {inserts.stored_values(now, values)} FROM {quoted(old.scratch)}"
        rows = self._rows(self.catalog.case(Bound(sql, (old,))))
        required = [i for i, column in enumerate(now.columns) if not column.nullable]
        self.catalog.rows[old.scratch] = tuple(row for row in rows if all(row[i] is not None for i in required))

    def _store(self, table: InputTable, rows: tuple[Row, ...], source: Query) -> None:
        self.catalog.rows[table.scratch] = rows
        self.catalog.private |= {table.scratch} if source.private else set()

    def _rows(self, case: Case, *, must_run: bool = False) -> tuple[Row, ...]:
        """Those of the unoptimized query. It has none if it raises."""
        outcome = self.binder.analyzer.outcome(case)
        if outcome.error and must_run:
            raise VerifierError(outcome.error.message.strip())
        return tuple(outcome.rows)


def _points_elsewhere(table: TableDefinition) -> bool:
    """By a location, or by an option that the scratch table does not get."""
    storage = table.storage
    return bool(
        storage.path or (storage.location and (not storage.options or layout_of(table).options != storage.options))
    )


def _is_values(syntax: Syntax, bound: Bound) -> bool:
    return not bound.tables and syntax.first("inlineTable") is not None
