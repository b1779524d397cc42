"""Adds each statement of a script to the catalog's history, as the script is read."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from verifier.errors import VerifierError
from verifier.inputs import history
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog, InputTable
from verifier.inputs.history import Entry, State
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.case import Case, Statement, View, files_view
from verifier.ir.layout import listed
from verifier.ir.types import quoted

_MOST_STATEMENTS = 40
"""Each is a job, and each query has them run again. Past this many, its tables are made as they then are."""


class Recorder:
    """A table that has changed in a way that it was not told of is made anew, as it then is, once it is needed."""

    def __init__(self, catalog: Catalog, binder: Binder) -> None:
        self._catalog, self._binder = catalog, binder
        self._is_safe = cache(self._passes_the_guard)

    def statements_for(self, case: Case, read: Iterable[InputTable] = ()) -> tuple[Statement, ...]:
        """Among the tables that it has `read` are those of variables, which have no name in the catalog."""
        catalog = self._catalog
        named = {table.scratch: table for table in catalog.inputs.values() if table.scratch in case.names}
        tables = [*named.values(), *(table for table in read if table.scratch not in named)]
        self.catch_up(*tables)
        if len(catalog.history.statements_for(case)) > _MOST_STATEMENTS:
            catalog.history = catalog.history.forgetting(case.names)
            self.catch_up(*tables)
        return catalog.history.statements_for(case)

    def catch_up(self, *tables: InputTable) -> None:
        """It is called before they are read or changed."""
        catalog = self._catalog
        for table in tables:
            if catalog.history.states.get(table.scratch) != (state := self._state(table)):
                made = history.creation(table.scratch, state, catalog.effective_settings, self._is_safe)
                catalog.history = catalog.history.adding(*made).leaving(table.scratch, state)

    def inserted(self, table: InputTable, insert: st.Insert, query: Bound) -> None:
        """It is called once the catalog has the new rows."""
        values = (f"{quoted(name)} = {value}" for name, value in insert.partitions.items())
        open_ = (quoted(name) for name in insert.partition_clause if name.lower() not in insert.partitions)
        words = [
            f"INSERT {'OVERWRITE' if insert.overwrite else 'INTO'} {quoted(table.scratch)}",
            f"PARTITION ({', '.join([*values, *open_])})" if insert.partition_clause else "",
            f"({listed(insert.columns)})" if insert.columns else "BY NAME" * insert.by_name,
        ]
        has_own_partitions = history.layout_of(table.definition).partitions == table.definition.storage.partitions
        if has_own_partitions and not insert.unusual and not (insert.overwrite and table in query.tables):
            self._add(table, " ".join(filter(None, [*words, query.sql])), query)

    def viewed(self, table: InputTable, query: Bound, columns: tuple[str, ...]) -> None:
        """A view over VALUES, which stands in the catalog as a table."""
        view = View(table.scratch, query.sql, columns)
        catalog, statement = self._catalog, Statement(table.scratch, view.sql, lasting=False)
        history_ = catalog.history.with_views(query.views, _names(query))
        catalog.history = history_.adding(Entry(statement, _names(query), begins=True))
        catalog.history = catalog.history.leaving(table.scratch, self._state(table))

    def viewed_files(self, view: View, definition: TableDefinition, owner: InputTable) -> None:
        columns = ", ".join(f"{quoted(column.name)} {column.type.sql}" for column in definition.columns)
        sql = files_view(quoted(view.name), columns, history.layout_of(owner.definition).format, owner.scratch)
        entry = Entry(Statement(view.name, sql, lasting=False), frozenset({owner.scratch}), begins=True)
        self._catalog.history = self._catalog.history.adding(entry)

    def altered(self, table: InputTable, old: TableDefinition) -> None:
        if (changes := history.alterations(old, table.definition, self._is_safe)) is not None:
            for change in changes:
                self._add(table, f"ALTER TABLE {quoted(table.scratch)} {change}")
            self._catalog.history = self._catalog.history.leaving(table.scratch, self._state(table))

    def commanded(self, table: InputTable, verb: str, rest: str = "") -> None:
        self._add(table, f"{verb} TABLE {quoted(table.scratch)} {rest}".strip())

    def cached(self, source: Bound) -> None:
        """`source` is a table or a view, as the binder reads it."""
        self.catch_up(*source.tables)
        catalog, target = self._catalog, (source.views or source.tables)[-1]
        name = target.name if isinstance(target, View) else target.scratch
        tables = frozenset(table.scratch for table in source.tables)
        statement = Statement(name, f"CACHE TABLE {source.sql}", lasting=False, settings=catalog.effective_settings)
        history_ = catalog.history.with_views(source.views, _names(source))
        catalog.history = history_.adding(Entry(statement, tables, of_cache=True))

    def uncached(self, source: Bound | None) -> None:
        sql = f"UNCACHE TABLE IF EXISTS {source.sql}" if source else "CLEAR CACHE"
        if any(entry.of_cache for entry in self._catalog.history.entries):
            entry = Entry(Statement("", sql, lasting=False), of_cache=True)
            self._catalog.history = self._catalog.history.adding(entry)

    def _add(self, table: InputTable, sql: str, query: Bound | None = None) -> None:
        catalog, query = self._catalog, query or Bound("")
        statement = Statement(table.scratch, sql, settings=catalog.effective_settings)
        history_ = catalog.history.with_views(query.views, _names(query)).adding(Entry(statement, _names(query)))
        catalog.history = history_.leaving(table.scratch, self._state(table))

    def _state(self, table: InputTable) -> State:
        return table.definition, self._catalog.rows.get(table.scratch, ())

    def _passes_the_guard(self, default: str) -> bool:
        """Spark analyzes a default by itself, where the guard does not see it."""
        try:
            return len(self._binder.columns(Bound(f"SELECT ({default})"))) == 1
        except VerifierError:
            return False


def _names(source: Bound) -> frozenset[str]:
    return frozenset((*(table.scratch for table in source.tables), *(view.name for view in source.views)))
