"""One side of a pair: all that its script does, as queries over the tables that it started with."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from verifier.errors import VerifierError
from verifier.inputs import inserts, storing
from verifier.inputs.catalog import Bound, Catalog, LazyView, Variable, WrittenTable
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.statements import DoesNotAnalyzeError, Mode, NotUnderstoodError, Statement
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.variables import Assignment
from verifier.inputs.writer import BlindWrite, Output, Writer
from verifier.ir.types import quoted
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.session import Setup, Spark

__all__ = ["BlindWrite", "Output", "Program"]


class Program(Writer):
    _follows_variables = True

    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog, samples: Collection[Name] = ()) -> None:
        """The VALUES that it inserts into `samples` are passed over."""
        super().__init__(spark, setup, catalog, samples)
        self.queries: list[Output] = []
        self.under_views: dict[Name, set[Name]] = {}
        """For each lasting view that it makes, the tables beneath it that it has made or written."""
        self.left_out: dict[str, str] = {}
        """Settings that are not in the session."""
        self.has_use = False
        self.shared: set[Name] = set()
        """The tables that the other side declares. This one may read them, or declare them itself."""
        self.assignments: dict[str, list[Output]] = {name: [] for name in catalog.declared_variables}
        """The values that it gives each variable, in order."""
        self.widgets: dict[str, list[str | None]] = {}
        """The defaults that it gives each."""
        self.function_modes: dict[Name, Mode | None] = {}
        """Of the functions that it creates or drops. None is for one that it first drops."""

    def read(self, text: str) -> None:
        for number, (line, statement) in enumerate(self.statements(text)):
            where = f"line {line}: " if number or line > 1 else ""
            try:
                if isinstance(statement, VerifierError):
                    raise statement
                self._take(statement)
            except VerifierError as error:
                if isinstance(error, RejectedError) and not isinstance(error, RefusedError):
                    raise DoesNotAnalyzeError(f"{where}{error}", error.failure.name) from error
                raise VerifierError(f"{where}{error}") from error

    def outputs(self) -> list[Output]:
        written = [key for key, table in self.catalog.relations.items() if isinstance(table, WrittenTable)]
        return [*self.queries, *(write.output for write in self.blind_writes), *map(self.contents, written)]

    def contents(self, key: Name) -> Output:
        """Of a table or a view, as the script leaves it."""
        source = self.binder.read_key(key)
        return self.output(replace(source, sql=f"SELECT * FROM {source.sql}"))

    def is_temporary(self, key: Name) -> bool:
        view = self.catalog.relations.get(key)
        return isinstance(view, LazyView) and view.statement.temporary

    def _take(self, statement: Statement) -> None:
        match statement:
            case st.Select(syntax):
                self.queries.append(self.output(self.binder.bind(syntax)))
            case st.CreateTableLike():
                self._take(self.spelled_out(statement))
            case st.CreateTable(definition) if self._is_shared(key := self.catalog.key(definition.name)):
                self.shared.remove(key)
                self.catalog.drop(key)
                del self.initial[key]
                self._take(statement)
            case st.CreateTable(definition, mode) if not self.is_skipped(definition.name, mode):
                self._declare(statement)
            case st.CreateTableAs(definition, query, mode) if not self.is_skipped(definition.name, mode):
                self._create_as(definition, query, mode)
            case st.CreateInPipeline():
                self._create_in_pipeline(statement)
            case st.ChangeRows():
                self._change(statement)
            case st.CreateSqlFunction(full_name=name, mode=mode):
                if function := self.functions.create(statement):
                    was_dropped = self.function_modes.get(function, mode) is None
                    self.function_modes[function] = (
                        Mode.REPLACE if was_dropped else self.function_modes.get(function, mode)
                    )
                    self.assumptions += [f"the function {dotted(name)} is not there yet"] * (mode is Mode.IF_ABSENT)
            case st.DropFunction(name, if_exists, temporary):
                if not if_exists and self.catalog.key(name, temporary=temporary) not in self.catalog.sql_functions:
                    self.hazards.append(f"needs the function {dotted(name).lower()} to be there")
                self.function_modes.setdefault(self.functions.drop(statement), None)
            case st.DeclareVariables():
                self._assigned(self.variables.declare(statement))
            case st.SetVariables():
                self._assigned(self.variables.set(statement))
            case st.CreateWidget(name, default):
                self.widgets.setdefault(name, []).append(default)
                self.define(statement)
            case st.CreateView() if not self.is_skipped(statement.name, statement.mode):
                self._create_view_now(statement)
            case st.Cache(name):
                self._cache(name)
            case st.Insert():
                self._insert(statement)
            case st.Truncate(name):
                key, definition = self._table(name)
                if not storing.can_be_truncated(definition):
                    self.hazards.append(f"truncates {dotted(key)}, which has a location of its own")
                self._discarding(key)
                self._write(key, definition, _no_rows(definition))
            case st.Drop():
                self._drop(statement)
            case st.Alter(name) if self.catalog.find(name, fuller=False) in self.declared:
                self._alter_declared(statement)
            case st.Set(key, value, assumption):
                self._set(key, value)
                self.assumptions += filter(None, [assumption])
            case st.Uncache(needed, name):
                self._need(needed)
                self._uncache(name)
            case st.Harmless(name):
                self._need(name)
            case st.Use():
                self.has_use = True
                self.define(statement)
            case st.Reset() | st.DropVariable() | st.CreateTable() | st.CreateTableAs() | st.CreateView():
                self.define(statement)
            case st.CreateFunction(name):
                raise NotUnderstoodError(
                    f"CREATE FUNCTION {name} cannot be compared: only a plain SQL function is ever run."
                )
            case st.Obscure(names, reason):
                raise NotUnderstoodError(f"{dotted(names[0])} cannot be compared: {reason}.")
            case _:
                raise NotUnderstoodError(f"{_kind(statement)} cannot be compared. Take it out of both sides.")

    def _is_shared(self, key: Name) -> bool:
        return (
            key in self.shared
            and key not in self.binder.spellings
            and self.catalog.relations.get(key) is self.initial[key]
        )

    def _assigned(self, assignments: Sequence[Assignment]) -> None:
        for assignment in assignments:
            self.assignments.setdefault(assignment.name, []).append(self.output(assignment.value))
            if assignment.is_computed:
                self.writes += [view for view in assignment.value.views if view.stored and view not in self.writes]

    def _create_in_pipeline(self, made: st.CreateInPipeline) -> None:
        """A materialized view is refreshed, so like a view it outlasts the rows that its tables have now."""
        statement, start = self.in_pipeline(made), len(self.binder.reads)
        self.assumptions += made.assumptions
        if isinstance(statement, st.CreateView):
            self._take(statement)
            return
        key = self.catalog.key(statement.definition.name)
        if key in self.binder.spellings and key not in self.created:
            raise NotUnderstoodError(f"{dotted(key)} is read above its definition. Put the definition first.")
        self._take(statement)
        beneath = {read for read in self.binder.reads[start:] if read not in self.catalog.pipeline}
        self.under_views[key] = {read for read in beneath if isinstance(self.catalog.relations[read], WrittenTable)}

    def _set(self, key: str, value: str) -> None:
        if (reason := self.set_exactly(key, value)) and key.startswith("spark.sql."):
            raise NotUnderstoodError(f"SET {key} is not understood: {reason}")
        if dict(self.catalog.settings).get(key) != value:
            self.left_out[key] = value

    def _need(self, name: Name) -> None:
        if name and self.catalog.find(name) is None:
            self.hazards.append(f"needs {dotted(self.catalog.key(name))} to be there")

    def _begin(self, name: Name, mode: Mode, *, temporary: bool = False, is_view: bool = False) -> Name:
        """The key of a table or view that is about to be made."""
        key = self.catalog.key(name, temporary=True) if temporary else self.catalog.find(name, fuller=False)
        key = key if key and (temporary or key[0]) else self.catalog.key(name)
        if mode is Mode.CREATE and key in self.created and key in self.catalog.relations:
            raise VerifierError(f"{dotted(name)} is there already, so Spark would refuse to create it.")
        self._discarding(key)
        was_dropped = key in self.dropped and (temporary or self.dropped[key].is_view == is_view)
        self.created.setdefault(key, Mode.REPLACE if was_dropped else mode)
        self.catalog.made |= {key} - self.initial.keys()
        return key

    def _begin_table(self, table: TableDefinition, mode: Mode) -> Name:
        if mode is Mode.REPLACE and not storing.can_be_replaced(table):
            self.hazards.append(
                f"has CREATE OR REPLACE for {dotted(table.name).lower()}, a {table.storage.format} table"
            )
        return self._begin(table.name, mode)

    def _declare(self, statement: st.CreateTable) -> None:
        definition = statement.definition
        key = self._begin_table(definition, statement.mode)
        if key in self.initial and self.created[key] is Mode.REPLACE and not definition.storage.location:
            self._write(key, definition, _no_rows(definition))
            return
        self.define(statement)
        key = self.catalog.key(definition.name)
        self.declared[key] = self.catalog.inputs[key]
        if statement.mode is not Mode.IF_ABSENT and not definition.storage.location:
            self._empty.add(key)

    def _alter_declared(self, statement: st.Alter) -> None:
        key = self.catalog.find(statement.name, fuller=False) or ()
        if key in self.binder.spellings:
            raise NotUnderstoodError("ALTER TABLE cannot be compared once the table has been read.")
        self.alter(statement)
        self.declared[key] = self.catalog.inputs[key]

    def _create_as(self, table: TableDefinition, sql: str, mode: Mode) -> None:
        start = len(self.binder.calls) + len(self.binder.values.reads)
        query = self.bound(sql)
        given = self.binder.columns(query)
        if len(self.binder.calls) + len(self.binder.values.reads) > start and any(column.unnamed for column in given):
            raise NotUnderstoodError(f"Give each computed column of {dotted(table.name)} a name, with AS.")
        for column in given:
            table = table.with_column(column.name, column.type)
        if table.storage.partitions:
            source = self.binder.view(
                (*table.name[:-1], f"{table.name[-1]}_query"), query, self.catalog.effective_settings
            )
            values = {column.name.lower(): quoted(column.name) for column in given}
            query = replace(source, sql=f"SELECT {inserts.stored_values(table, values)} FROM {source.sql}")
        self._write(self._begin_table(table, mode), table, query)
        if mode is Mode.IF_ABSENT:
            self.assumptions.append(f"{dotted(table.name)} is not there yet")

    def _create_view_now(self, view: st.CreateView) -> None:
        self._need(view.name if view.alters else ())
        key = self._begin(view.name, view.mode, temporary=view.temporary, is_view=True)
        calls, values = len(self.binder.calls), len(self.binder.values.reads)
        query, read = self._reading(view.query)
        columns = self.binder.columns(query)
        if not view.temporary:
            if not view.columns and any(column.unnamed for column in columns):
                self.hazards.append(f"leaves a computed column of the view {dotted(key)} without a name")
            if temporary := next(filter(self.is_temporary, read), None):
                raise VerifierError(f"Spark refuses a lasting view that reads the temporary view {temporary[-1]}.")
            variables = (value.name for value in self.binder.values.reads[values:] if isinstance(value, Variable))
            if name := next(variables, None) or next((f[-1] for f in self.binder.calls[calls:] if not f[0]), None):
                raise VerifierError(f"Spark refuses a lasting view that uses {name}, which is temporary.")
            self.under_views[key] = {table for table in read if isinstance(self.catalog.relations[table], WrittenTable)}
        self.define(view)
        if view.mode is Mode.IF_ABSENT:
            self.assumptions.append(f"{dotted(view.name)} is not there yet")
        if view.cached:
            self._note_cached(key)

    def _cache(self, name: Name) -> None:
        key = self.catalog.find(name) or ()
        if isinstance(view := self.catalog.relations.get(key), LazyView):
            self.catalog.relations[key] = replace(view, statement=replace(view.statement, cached=True))
            self._note_cached(key)
        elif not key:
            raise VerifierError(f"There is no table or view {dotted(name)}.")

    def _uncache(self, name: Name) -> None:
        for key in [self.catalog.find(name) or ()] if name else [*self.catalog.relations]:
            if isinstance(view := self.catalog.relations.get(key), LazyView) and view.statement.cached:
                self.catalog.relations[key] = replace(view, statement=replace(view.statement, cached=False))

    def _note_cached(self, key: Name) -> None:
        self.writes.append(self.binder.read_key(key).views[-1])
        self.cached.add(self.writes[-1].name)

    def _drop(self, drop: st.Drop) -> None:
        key = self.catalog.find(drop.name, fuller=False) or self.catalog.key(drop.name)
        relation = self.catalog.relations.get(key)
        if not drop.if_exists:
            self._need(drop.name)
        if relation and isinstance(relation, LazyView) != drop.is_view and not self.is_temporary(key):
            self.hazards.append(f"drops {dotted(key)} as a {'view' if drop.is_view else 'table'}")
        self._discarding(key)
        self.dropped[key] = drop
        self.catalog.pipeline.pop(key, None)
        self.catalog.drop(key)


def _no_rows(table: TableDefinition) -> Bound:
    columns = ", ".join(f"CAST(NULL AS {column.type.sql}) AS {quoted(column.name)}" for column in table.columns)
    return Bound(f"SELECT {columns} WHERE false")


def _kind(statement: Statement) -> str:
    if isinstance(statement, st.Other):
        return statement.what
    return "DROP INDEX" if isinstance(statement, st.DropIndex) else "ALTER TABLE"
