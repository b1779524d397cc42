"""The schema's tables and views, as DataFrame code reads them: by parameter, by name, or in SQL."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from verifier.errors import VerifierError
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog, InputTable, LazyView, scratch_table
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, name_of
from verifier.inputs.parsing.spark_statements import statement_of
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import statements
from verifier.inputs.reader import Reader
from verifier.ir.case import Settings, Table
from verifier.ir.types import quoted
from verifier.ir.values import string_literal
from verifier.spark.host import adopted, forget_views
from verifier.spark.session import Setup, Spark

MARKER = "catalyst-verifier has no rows for "
_NAME = re.compile(r"\s*(?:\w+|(?:`[^`]*`)+)(?:\s*\.\s*(?:\w+|(?:`[^`]*`)+))*\s*")
_MOST_IN_SIGHT = 40
"""Tables that a subquery in a Column's SQL can name. Each costs time, whether or not it is read."""


class _SchemaBinder(Binder):
    """A name that it left as it is would be looked up among the user's real tables."""

    def read(self, name: Name, namespace: st.Use | None = None) -> Bound:
        if (source := super().read(name, namespace)) is None:
            raise VerifierError(f"It reads {dotted(name)}, which the schema does not have. Declare it there.")
        return source


class Tables:
    """Temporary views that the code makes go into a copy of the catalog, and last for one call."""

    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog, session: SparkSession) -> None:
        self.session, self.schema, self._catalog = session, catalog, catalog.copy()
        self._reader = Reader(spark, setup, self._catalog, exact=True)
        self._reader.binder = self.binder = _SchemaBinder(spark, self._reader.setup, self._catalog, exact=True)
        self._frames: dict[str, DataFrame] = {}
        self._hidden: set[Name] = set()
        self._show_plain_names()

    def stand_in(self, table: InputTable) -> DataFrame:
        if table.scratch not in self._frames:
            self._frames[table.scratch] = _stand_in(self.session, scratch_table(table))
        return self._frames[table.scratch]

    def read_by(self, frame: DataFrame) -> list[InputTable]:
        plan = frame._jdf.queryExecution().analyzed().treeString()
        inputs = self.schema.inputs.values()
        return [table for table in inputs if re.search(rf"{re.escape(MARKER + table.scratch)}(?!\w)", plan)]

    def table(self, name: str) -> DataFrame:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise VerifierError(f"{name!r} is not the name of a table. Put a part with other signs in backticks.")
        start, parts = len(self.binder.reads), name_of(name)
        bound = self.binder.read(parts)
        with self._showing(bound, start):
            return self.session.table(bound.sql).alias(parts[-1])

    def sql(self, text: str, arguments: Any) -> DataFrame:
        if len(found := statements(text)) != 1:
            raise VerifierError(f"It gives spark.sql {len(found)} statements. Give it one.")
        syntax, start = self._reader.syntax(self._reader.substituted(found[0].sql)), len(self.binder.reads)
        match statement_of(syntax):
            case st.Select():
                bound = self.binder.bind(syntax)
                with self._showing(bound, start):
                    return self.session.sql(bound.sql, arguments)
            case st.CreateView(temporary=True, cached=False, name=(name,)) as view if not arguments:
                self._make_way(name, replacing=view.mode is not st.Mode.CREATE)
                self._reader.define(view)
                self._show_plain_names()
                return self.session.range(0).select()
            case st.Set(key):
                raise VerifierError(f"It sets {key} in spark.sql. Take that out, and give the setting in `conf`.")
        raise VerifierError(
            f"It gives spark.sql a statement that is no query: {' '.join(found[0].sql.split())[:40]}. "
            "Nothing was run. Return the query's DataFrame, or compare the statements as SQL."
        )

    def create_view(self, name: str, frame: DataFrame, *, replacing: bool) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name) or len(name_of(name)) != 1:
            raise VerifierError(f"{name!r} is not a name for a temporary view. Give it one word.")
        [own] = name_of(name)
        self._make_way(own, replacing=replacing)
        view = self._catalog.declare(TableDefinition((own,)), temporary=True)
        self._frames[view.scratch] = adopted(self.session, frame)
        self._show_plain_names()

    def drop_view(self, name: str) -> bool:
        key = self._catalog.key(name_of(name), temporary=True)
        exists = key in self._catalog.relations
        self._catalog.drop(key)
        self._show_plain_names()
        return exists

    def _make_way(self, name: str, *, replacing: bool) -> None:
        key = self._catalog.key((name,), temporary=True)
        if key in self._catalog.relations and not replacing:
            raise VerifierError(f"There is a temporary view {name} already. Use createOrReplaceTempView.")
        self._hidden.add(key)

    @contextmanager
    def _showing(self, bound: Bound, start: int) -> Iterator[None]:
        """The session has just what this reads, by the scratch names. `start` is where its readings begin."""
        self._check_views(bound, self.binder.reads[start:])
        forget_views(self.session)
        try:
            self._define(bound)
            yield
        finally:
            self._show_plain_names()

    def _check_views(self, bound: Bound, reads: list[Name]) -> None:
        if cached := next((view for view in bound.views if view.stored), None):
            raise VerifierError(f"It reads {cached.name}, which the schema caches. Declare it as a plain view.")
        # A permanent view goes on reading the table that a temporary view has come to hide.
        has_view = any(key[0] and isinstance(self._catalog.relations[key], LazyView) for key in reads)
        if has_view and (own := next((key for key in reads if key in self._hidden and self._hides(key)), None)):
            raise VerifierError(f"Its temporary view {own[-1]} has the name of one of the schema's. Rename it.")

    def _hides(self, key: Name) -> bool:
        return any(other[0] and other[-1] == key[-1] for other in self.schema.relations)

    def _define(self, bound: Bound) -> None:
        for table in bound.tables:
            self.stand_in(table).createOrReplaceTempView(quoted(table.scratch))
        for view in bound.views:
            with self._under(view.settings):
                self.session.sql(view.sql)

    @contextmanager
    def _under(self, settings: Settings | None) -> Iterator[None]:
        conf, current = self.session.conf, dict(self._catalog.effective_settings)
        own = current if settings is None else dict(settings)
        earlier = {key: conf.get(key, None) for key in own.keys() | current.keys() if own.get(key) != current.get(key)}
        try:
            for key in earlier:
                conf.set(key, own[key]) if key in own else conf.unset(key)
            yield
        finally:
            for key, value in earlier.items():
                conf.unset(key) if value is None else conf.set(key, value)

    def _show_plain_names(self) -> None:
        """For a subquery in `filter` or `expr`, which Spark resolves without us."""
        forget_views(self.session)
        inputs, relations = self._catalog.inputs, self._catalog.relations
        for key, table in inputs.items():
            is_meant = not key[0] or all(other == key or other[-1] != key[-1] for other in relations)
            if is_meant and (key in self._hidden or len(inputs) <= _MOST_IN_SIGHT):
                self.stand_in(table).createOrReplaceTempView(quoted(key[-1]))


def _stand_in(session: SparkSession, table: Table) -> DataFrame:
    """Any attempt to read it raises, since what the code would then do depends on rows that are not there."""
    unreadable = f"raise_error({string_literal(MARKER + table.name)})"
    columns = ", ".join(f"CAST({unreadable} AS {c.type.sql}) AS {quoted(c.name)}" for c in table.columns)
    frame = session.sql(f"SELECT {columns} WHERE {unreadable} IS NULL")
    for column in (column for column in table.columns if column.declared):
        # The analyzer pads what is compared with a CHAR, which it knows by this.
        frame = frame.withMetadata(column.name, {"__CHAR_VARCHAR_TYPE_STRING": column.stored_type.sql})
    return frame.alias(table.name)
