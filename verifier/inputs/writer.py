"""The statements of one side of a pair that write rows. A table that is written becomes the query that gives them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from verifier.errors import VerifierError
from verifier.inputs import inserts, settings, storing
from verifier.inputs.catalog import Bound, Catalog, InputTable, Obscured, WrittenTable
from verifier.inputs.changes import RowChange
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.statements import Mode, NotUnderstoodError
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import tokens
from verifier.inputs.reader import Reader
from verifier.ir.case import ANSI, TIME_ZONE, Settings, View, merged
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


class Writer(Reader):
    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog, samples: Collection[Name]) -> None:
        super().__init__(spark, setup, catalog, exact=True)
        self.initial = dict(catalog.relations)
        self._samples = samples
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
        self.hazards: list[str] = []
        """What it does that Spark may refuse, in words that follow the side's name."""
        self.inserted_values: dict[Name, list[str | None]] = {}
        """For each table that it declares and inserts into, the words of each INSERT.

        None stands for one that reads a table, or that comes after the table was read.
        """
        self.notes: list[str] = []
        self.assumptions: list[str] = []
        self.granted: list[str] = []
        """Hazards that are none for the other side, if this one runs."""
        self.changed: set[Name] = set()
        """The tables that a side declares, and then merges into, updates or deletes from. They start with any rows."""
        self._unchecked: dict[Name, str] = {}
        """For each table, the view of its rows, if the last write may have broken a constraint."""
        self._empty: set[Name] = set()

    def output(self, bound: Bound) -> Output:
        return Output(bound, self.catalog.effective_settings, self.catalog.namespace)

    def _reading(self, query: str) -> tuple[Bound, list[Name]]:
        """With the tables and views that it reads."""
        start = len(self.binder.reads)
        return self.bound(query), self.binder.reads[start:]

    def _table(self, name: Name) -> tuple[Name, TableDefinition]:
        key = self.catalog.find(name) or ()
        table = self.catalog.relations.get(key)
        if isinstance(table, Obscured):
            raise NotUnderstoodError(f"{dotted(name)} cannot be compared: {table.reason}.")
        if not isinstance(table, InputTable | WrittenTable):
            raise VerifierError(f"There is no table {dotted(name)} to write to.")
        if key in self.catalog.pipeline:
            raise VerifierError(f"{dotted(name)} is a materialized view, which only a refresh writes to.")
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
            self.hazards += [_overwrites_itself(key)] * (not is_dynamic)
        if insert.overwrite and isinstance(self.catalog.relations[key], WrittenTable) and storing.checks_rows(table):
            self.hazards.append(f"overwrites rows of its own in {dotted(key)}, which its constraints may refuse")
        if insert.overwrite:
            self._replacing(key, table)
        # Its columns go by position, and two may have one name.
        is_ambiguous = len({column.name.lower() for column in given}) < len(given)
        labels = tuple(f"c{position}" for position in range(len(given))) * is_ambiguous
        source = self.binder.view((f"{key[-1]}_query",), query, current, labels)
        rows = replace(source, sql=inserts.added_rows(table, insert, given, source.sql))
        # Whatever the mode, a value that does not fit its column raises.
        strict: Settings = ((ANSI, "true"),) if inserts.converts(table, insert, given) else ()
        added = self.binder.view((f"{key[-1]}_added",), rows, merged(current, strict))
        self._write(key, table, self._after_insert(key, table, insert, added))

    def _change(self, statement: st.ChangeRows) -> None:
        if self.catalog.find(statement.name) is None:
            raise VerifierError(f"There is no table {dotted(statement.name)}. Give its columns with --schema.")
        (key, table), name = self._table(statement.name), dotted(statement.name).lower()
        self._check_settings(statement.what, f"changes rows of {dotted(key)}")
        change = RowChange(statement, table, self.binder, self.catalog, exact=True)
        rows = change.rows()
        if not storing.can_be_replaced(table):
            self.hazards.append(f"has a MERGE, UPDATE or DELETE for {dotted(key)}, a {table.storage.format} table")
        if not storing.can_overwrite_itself(table):
            self.assumptions.append(f"{name} is in a format that takes MERGE, UPDATE and DELETE, as Delta does")
            self.granted += [_overwrites_itself(key)] * (not table.storage.format)
        if "appendonly" in str(table.storage.layout).lower():
            self.hazards.append(f"has a {statement.what} for {dotted(key)}, which may be append-only")
        if change.needs_one_match:
            self.assumptions.append("a MERGE raises where several rows of its source match one row, as Spark's does")
        self._replacing(key, table)
        self.changed |= {key} & self.declared.keys()
        self._write(key, table, rows)
        if change.assigned.isdisjoint(storing.checked_columns(table)):
            del self._unchecked[key]

    def _replacing(self, key: Name, table: TableDefinition) -> None:
        """Rows that broke a constraint would be gone from the table that is compared. Only the same rows are safe."""
        if storing.checks_rows(table) and key in self._unchecked:
            rows = self._unchecked[key]
            self.hazards.append(f"changes {dotted(key)} after writing rows ({rows}) that a constraint may not take")

    def _discarding(self, key: Name) -> None:
        """Before a TRUNCATE, a DROP or a CREATE OR REPLACE."""
        if isinstance(table := self.catalog.relations.get(key), WrittenTable):
            self._replacing(key, table.definition)
            self._unchecked.pop(key, None)

    def _check_settings(self, statement: str, doing: str) -> None:
        current = dict(self.catalog.effective_settings)
        if current.get(_ASSIGNMENT, "ansi").lower() != "ansi":
            raise NotUnderstoodError(f"{statement} cannot be compared under this {_ASSIGNMENT}.")
        unusual = (key for key in current if key in self.spark.defaults and not settings.is_known(key))
        self.hazards += [f"{doing} under the setting {key}" for key in unusual]

    def _check_insert(self, table: TableDefinition, insert: st.Insert, given: Sequence[ResultColumn]) -> None:
        if insert.unusual:
            raise NotUnderstoodError(f"{insert.unusual} cannot be compared: only INTO and OVERWRITE are understood.")
        self._check_settings("An INSERT", f"does {_words(insert)}")
        inserts.check_exact(table, insert, given)
        if TIME_ZONE in dict(self.catalog.settings) and (name := inserts.timestamp_default(table, insert, given)):
            raise NotUnderstoodError(f"The default of {dotted(table.name)}.{name} may be of another time zone.")
        self.hazards += inserts.hazards(table, insert)
        if self.binder.is_case_sensitive and (name := inserts.misspelled(table, insert, given)):
            self.hazards.append(f"writes {name} for a column of {dotted(table.name)} where letter case matters")

    @property
    def _is_dynamic(self) -> bool:
        return dict(self.catalog.effective_settings).get(_OVERWRITE_MODE, "").lower() == "dynamic"

    def _after_insert(self, key: Name, table: TableDefinition, insert: st.Insert, added: Bound) -> Bound:
        everything = replace(added, sql=f"SELECT * FROM {added.sql}")
        if key in self._empty and key not in self.changed:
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
        self._unchecked[key] = contents.views[-1].name
        if key not in self.changed:
            self.declared.pop(key, None)
        self._empty.discard(key)


def _overwrites_itself(key: Name) -> str:
    return f"overwrites {dotted(key)} with a query that reads it"


def _words(insert: st.Insert) -> str:
    return " ".join(token[0] if token.lastgroup == "quoted" else token[0].upper() for token in tokens(insert.head))
