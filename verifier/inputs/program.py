"""One side of a pair: all that its script does, as queries over the tables that it started with."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from verifier.errors import VerifierError
from verifier.inputs import inserts, settings, storing
from verifier.inputs.catalog import Bound, Catalog, InputTable, LazyView, Obscured, WrittenTable
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.statements import DoesNotAnalyzeError, Mode, NotUnderstoodError, Statement
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import tokens
from verifier.inputs.reader import Reader
from verifier.ir.case import ANSI, TIME_ZONE, Settings, View, merged
from verifier.ir.types import quoted
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.results import ResultColumn
from verifier.spark.session import Setup, Spark

_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"
_ASSIGNMENT = "spark.sql.storeAssignmentPolicy"


@dataclass(frozen=True)
class Output:
    """A query whose answer the script gives or leaves behind."""

    bound: Bound
    settings: Settings
    namespace: st.Use
    frame: str | None = None


@dataclass(frozen=True)
class BlindWrite:
    """To a directory, or to a table whose columns are not known."""

    words: str
    output: Output
    keeps_names: bool


class Program(Reader):
    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog, samples: Collection[Name] = ()) -> None:
        """The VALUES that it inserts into `samples` are passed over."""
        super().__init__(spark, setup, catalog, exact=True)
        self.initial = dict(catalog.relations)
        self._samples = samples
        self.queries: list[Output] = []
        self.blind_writes: list[BlindWrite] = []
        """To directories, and to tables whose columns are not given: each INSERT's own words, and its query."""
        self.declared: dict[Name, InputTable] = {}
        """The tables that it lists the columns of and never writes to. They may hold any rows."""
        self.created: dict[Name, Mode] = {}
        self.dropped: dict[Name, st.Drop] = {}
        self.writes: list[View] = []
        self.cached: set[str] = set()
        """The names of those of its writes that only fill a cache."""
        self.paths: set[tuple[str, ...]] = set()
        """The locations of the tables that it makes and fills. Their files outlast a DROP."""
        self.under_views: dict[Name, set[Name]] = {}
        """For each lasting view that it makes, the tables beneath it that it has made or written."""
        self.hazards: list[str] = []
        """What it does that Spark may refuse, in words that follow the side's name."""
        self.inserted_values: dict[Name, list[str | None]] = {}
        """For each table that it declares and inserts into, the words of each INSERT.

        None stands for one that reads a table, or that comes after the table was read.
        """
        self.left_out: dict[str, str] = {}
        """Settings that are not in the session."""
        self.notes: list[str] = []
        self.assumptions: list[str] = []
        self.has_use = False
        self._empty: set[Name] = set()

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

    def output(self, bound: Bound) -> Output:
        return Output(bound, self.catalog.effective_settings, self.catalog.namespace)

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
            case st.CreateTable(definition, mode) if not self.is_skipped(definition.name, mode):
                self._declare(statement)
            case st.CreateTableAs(definition, query, mode) if not self.is_skipped(definition.name, mode):
                self._create_as(definition, self.bound(query), mode)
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
            case st.Reset() | st.CreateTable() | st.CreateTableAs() | st.CreateView():
                self.define(statement)
            case st.Obscure(names, reason):
                raise NotUnderstoodError(f"{dotted(names[0])} cannot be compared: {reason}.")
            case _:
                raise NotUnderstoodError(f"{_kind(statement)} cannot be compared. Take it out of both sides.")

    def _set(self, key: str, value: str) -> None:
        if (reason := self.set_exactly(key, value)) and key.startswith("spark.sql."):
            raise NotUnderstoodError(f"SET {key} is not understood: {reason}")
        if dict(self.catalog.settings).get(key) != value:
            self.left_out[key] = value

    def _need(self, name: Name) -> None:
        if name and self.catalog.find(name) is None:
            self.hazards.append(f"needs {dotted(self.catalog.key(name))} to be there")

    def _reading(self, query: str) -> tuple[Bound, list[Name]]:
        """With the tables and views that it reads."""
        start = len(self.binder.reads)
        return self.bound(query), self.binder.reads[start:]

    def _begin(self, name: Name, mode: Mode, *, temporary: bool = False, is_view: bool = False) -> Name:
        """The key of a table or view that is about to be made."""
        key = self.catalog.key(name, temporary=True) if temporary else self.catalog.find(name, fuller=False)
        key = key if key and (temporary or key[0]) else self.catalog.key(name)
        if mode is Mode.CREATE and key in self.created and key in self.catalog.relations:
            raise VerifierError(f"{dotted(name)} is there already, so Spark would refuse to create it.")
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

    def _create_as(self, table: TableDefinition, query: Bound, mode: Mode) -> None:
        given = self.binder.columns(query)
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
        query, read = self._reading(view.query)
        columns = self.binder.columns(query)
        if not view.temporary:
            if not view.columns and any(column.unnamed for column in columns):
                self.hazards.append(f"leaves a computed column of the view {dotted(key)} without a name")
            if temporary := next(filter(self.is_temporary, read), None):
                raise VerifierError(f"Spark refuses a lasting view that reads the temporary view {temporary[-1]}.")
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
        self.dropped[key] = drop
        self.catalog.drop(key)

    def _table(self, name: Name) -> tuple[Name, TableDefinition]:
        key = self.catalog.find(name) or ()
        table = self.catalog.relations.get(key)
        if isinstance(table, Obscured):
            raise NotUnderstoodError(f"{dotted(name)} cannot be compared: {table.reason}.")
        if not isinstance(table, InputTable | WrittenTable):
            raise VerifierError(f"There is no table {dotted(name)} to write to.")
        self.binder.targets[key].add(self.catalog.key(name))
        return key, table.definition

    def _insert(self, insert: st.Insert) -> None:
        (query, read), current = self._reading(insert.query), self.catalog.effective_settings
        given = self.binder.columns(query)
        if insert.name is None or self.catalog.find(insert.name) is None:
            mode = dict(current).get(_OVERWRITE_MODE, "static").lower() * insert.overwrite
            target = dotted(self.catalog.key(insert.name)) if insert.name else ""
            self._check_files(insert.path)
            words = f"{_words(insert)} ({', '.join(filter(None, (target, mode)))})"
            self.blind_writes.append(BlindWrite(words, self.output(query), insert.by_name or insert.name is None))
            return
        key, table = self._table(insert.name)
        if key in self._samples:
            return
        self._check_insert(table, insert, given)
        if key in self._empty or key in self.inserted_values:
            is_plain = not read and key not in self.binder.spellings
            words = " ".join(t[0] for t in tokens(f"{insert.head} {query.sql}"))
            self.inserted_values.setdefault(key, []).append(words if is_plain else None)
        if insert.overwrite and key in read and not storing.can_overwrite_itself(table):
            is_dynamic = self._is_dynamic and len(insert.partitions) < len(table.storage.partitions)
            self.hazards += [f"overwrites {dotted(key)} with a query that reads it"] * (not is_dynamic)
        if insert.overwrite and isinstance(self.catalog.relations[key], WrittenTable) and storing.checks_rows(table):
            self.hazards.append(f"overwrites rows of its own in {dotted(key)}, which its constraints may refuse")
        source = self.binder.view((f"{key[-1]}_query",), query, current)
        rows = replace(source, sql=inserts.added_rows(table, insert, given, source.sql))
        # Whatever the mode, a value that does not fit its column raises.
        strict: Settings = ((ANSI, "true"),) if inserts.converts(table, insert, given) else ()
        added = self.binder.view((f"{key[-1]}_added",), rows, merged(current, strict))
        self._write(key, table, self._after_insert(key, table, insert, added))

    def _check_insert(self, table: TableDefinition, insert: st.Insert, given: Sequence[ResultColumn]) -> None:
        current = dict(self.catalog.effective_settings)
        if insert.unusual:
            raise NotUnderstoodError(f"{insert.unusual} cannot be compared: only INTO and OVERWRITE are understood.")
        if current.get(_ASSIGNMENT, "ansi").lower() != "ansi":
            raise NotUnderstoodError(f"An INSERT cannot be compared under this {_ASSIGNMENT}.")
        inserts.check_exact(table, insert, given)
        if TIME_ZONE in dict(self.catalog.settings) and (name := inserts.timestamp_default(table, insert, given)):
            raise NotUnderstoodError(f"The default of {dotted(table.name)}.{name} may be of another time zone.")
        self.hazards += inserts.hazards(table, insert)
        if self.binder.is_case_sensitive and (name := inserts.misspelled(table, insert, given)):
            self.hazards.append(f"writes {name} for a column of {dotted(table.name)} where letter case matters")
        unusual = (key for key in current if key in self.spark.defaults and not settings.is_known(key))
        self.hazards += [f"does {_words(insert)} under the setting {key}" for key in unusual]

    @property
    def _is_dynamic(self) -> bool:
        return dict(self.catalog.effective_settings).get(_OVERWRITE_MODE, "").lower() == "dynamic"

    def _after_insert(self, key: Name, table: TableDefinition, insert: st.Insert, added: Bound) -> Bound:
        everything = replace(added, sql=f"SELECT * FROM {added.sql}")
        if key in self._empty:
            return everything
        has_open_partition = insert.overwrite and len(insert.partitions) < len(table.storage.partitions)
        has_own_mode = table.storage.format.startswith("hive") or "overwritemode" in str(table.storage).lower()
        has_hidden_partition = insert.overwrite and table.storage.has_hidden_partitions
        if (has_open_partition and has_own_mode) or (has_hidden_partition and self._is_dynamic):
            raise NotUnderstoodError(f"Which partitions of {dotted(table.name)} this replaces is not understood.")
        old = self.binder.read_key(key)
        kept = inserts.kept_rows(table, insert, old.sql, added.sql, dynamic=self._is_dynamic)
        return everything if kept is None else Bound.over(f"{kept} UNION ALL {everything.sql}", old, added)

    def _check_files(self, path: str, owner: Name = ()) -> None:
        for key, table in self.catalog.relations.items():
            its = table.definition.storage.path if isinstance(table, InputTable | WrittenTable) else ""
            if key != owner and storing.overlap(path, its):
                raise NotUnderstoodError(
                    f"Writing to {path} also changes {dotted(key).lstrip('.')}, which is not followed."
                )

    def _write(self, key: Name, table: TableDefinition, rows: Bound) -> None:
        self._check_files(table.storage.path, key)
        repeat = sum(view.query == rows.sql for view in self.writes)
        contents = self.binder.view(key[-1:], rows, self.catalog.effective_settings, stored=True, repeat=repeat)
        if key in self.created:
            self.hazards += storing.hazards(table)
            self.paths |= {table.storage.location} if table.storage.path else set()
        self.writes.append(contents.views[-1])
        self.catalog.relations[key] = WrittenTable(table, contents, storing.why_unreadable(table))
        self.declared.pop(key, None)
        self._empty.discard(key)


def _words(insert: st.Insert) -> str:
    return " ".join(token[0] if token.lastgroup == "quoted" else token[0].upper() for token in tokens(insert.head))


def _no_rows(table: TableDefinition) -> Bound:
    columns = ", ".join(f"CAST(NULL AS {column.type.sql}) AS {quoted(column.name)}" for column in table.columns)
    return Bound(f"SELECT {columns} WHERE false")


def _kind(statement: Statement) -> str:
    if isinstance(statement, st.Other):
        return statement.what
    return {st.CreateFunction: "CREATE FUNCTION", st.DropIndex: "DROP INDEX"}.get(type(statement), "ALTER TABLE")
