"""What a script has done to its tables, as statements that do the same to scratch tables.

They are written from what was understood of the script's own, so none names a path or a class.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.case import Case, Settings, Statement, Table, View
from verifier.ir.layout import Layout
from verifier.ir.types import quoted
from verifier.ir.values import Row

_FORMATS = ("parquet", "orc", "json", "csv", "text", "xml")
_MOST_BUCKETS = 64
"""Each is a task."""
_PLAIN_OPTION = re.compile(r"[^./\\]*|.")
_ABOUT_OTHER_FILES = re.compile(r"(?i)path|file.?lookup|glob|modified|class|\bfs\.")

State = tuple[TableDefinition, tuple[Row, ...]]


@dataclass(frozen=True)
class Entry:
    statement: Statement
    reads: frozenset[str] = frozenset()
    """The tables and views that it needs, besides its target."""
    begins: bool = False
    """Whatever was done to its target before has no bearing on it."""
    of_cache: bool = False
    """A cache serves any query with the same plan, whatever names that uses."""


@dataclass(frozen=True)
class History:
    entries: tuple[Entry, ...] = ()
    states: Mapping[str, State] = field(default_factory=dict)
    """What the entries leave in each table."""

    def adding(self, *entries: Entry) -> History:
        return replace(self, entries=self.entries + entries)

    def leaving(self, scratch: str, state: State) -> History:
        return replace(self, states={**self.states, scratch: state})

    def forgetting(self, names: Collection[str]) -> History:
        return replace(self, states={name: state for name, state in self.states.items() if name not in names})

    def with_views(self, views: tuple[View, ...], reads: frozenset[str]) -> History:
        made = {entry.statement.target for entry in self.entries}
        fresh = (Statement(view.name, view.sql, lasting=False) for view in views if view.name not in made)
        return self.adding(*(Entry(statement, reads) for statement in fresh))

    def statements_for(self, case: Case) -> tuple[Statement, ...]:
        """Those that have a bearing on the case's query."""
        needed, kept = case.names, list[Entry]()
        for entry in reversed(self.entries):
            target = entry.statement.target
            if target in needed or (entry.of_cache and entry.reads <= needed):
                kept.append(entry)
                needed = (needed - {target} if entry.begins else needed | {target}) | entry.reads
        return tuple(_with_drops(kept[::-1]))


def _with_drops(entries: list[Entry]) -> Iterator[Statement]:
    made: dict[str, Statement] = {}
    for entry in entries:
        statement = entry.statement
        if entry.begins and (old := made.get(statement.target)):
            yield replace(old, head=f"DROP {'TABLE' if old.lasting else 'VIEW'} {quoted(old.target)}", layout=None)
        if entry.begins:
            made[statement.target] = statement
        yield statement


def layout_of(definition: TableDefinition) -> Layout:
    """Parquet stands in for a format that Spark does not bring along."""
    storage = definition.storage
    format = storage.format.removeprefix("hive ")
    # These put the partition columns last, as the definition already has them unless its format is another.
    partitions = storage.partitions if definition.has_partitions_last else ()
    buckets = storage.buckets and replace(storage.buckets, count=min(storage.buckets.count, _MOST_BUCKETS))
    layout = Layout(partitions=partitions, buckets=buckets).within([column.name for column in definition.columns])
    if format not in _FORMATS:
        return layout
    return replace(layout, format=format, options=tuple(pair for pair in storage.options if _is_harmless(*pair)))


def _is_harmless(option: str, value: str) -> bool:
    """A value with no dot or slash names no class and no other folder."""
    is_plain = option.endswith("format") or _PLAIN_OPTION.fullmatch(value)
    return bool(is_plain) and not _ABOUT_OTHER_FILES.search(option)


def creation(scratch: str, state: State, settings: Settings, is_safe: Callable[[str], bool]) -> list[Entry]:
    """Makes the table as it is now. `is_safe` says whether a default may be given to Spark."""
    definition, rows = state
    layout, name = layout_of(definition), quoted(scratch)
    columns = ", ".join(_column(definition, column.name, is_safe) for column in definition.columns)
    entries = [Entry(Statement(scratch, f"CREATE TABLE {name} ({columns})", layout, settings=settings), begins=True)]
    if rows:
        insert = Table(scratch, definition.columns).insert(name, rows)
        entries.append(Entry(Statement(scratch, insert, settings=settings)))
    return entries


def alterations(old: TableDefinition, new: TableDefinition, is_safe: Callable[[str], bool]) -> list[str] | None:
    """What follows the table's name in each ALTER TABLE. None for a change that a table of files does not take."""
    added = [column for column in new.columns if not old.has(column.name)]
    kept = [column for column in new.columns if column not in added]
    data = [column for column in new.columns if column.name.lower() not in new.storage.partitions]
    is_appended = data[len(data) - len(added) :] == added
    if not is_appended or [(c.name, c.stored_type) for c in kept] != [(c.name, c.stored_type) for c in old.columns]:
        return None
    changes = [f"ADD COLUMNS ({', '.join(_column(new, c.name, is_safe) for c in added)})"] if added else []
    for column in kept:
        if (default := new.defaults.get(column.name.lower())) != old.defaults.get(column.name.lower()):
            if default is None or not is_safe(default):
                return None
            changes.append(f"ALTER COLUMN {quoted(column.name)} SET DEFAULT {default}")
    return changes


def _column(table: TableDefinition, name: str, is_safe: Callable[[str], bool]) -> str:
    default = table.defaults.get(name.lower())
    clause = f" DEFAULT {default}" if default and is_safe(default) else ""
    return f"{quoted(name)} {table.column(name).stored_type.sql}{clause}"
