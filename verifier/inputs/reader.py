"""What reading any script takes: its statements in turn, and their effect on the catalog."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from verifier.errors import VerifierError
from verifier.inputs import settings
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog, InputTable, LazyView, Obscured, WrittenTable
from verifier.inputs.foreign import dialects
from verifier.inputs.foreign.ddl import ForeignDdl
from verifier.inputs.foreign.dialects import Dialect
from verifier.inputs.functions import Functions
from verifier.inputs.parsing import markers, materialized, notebooks
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, end_alike, folded, name_of
from verifier.inputs.parsing.spark_statements import statement_of
from verifier.inputs.parsing.statements import Mode, NotUnderstoodError, Statement
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.variables import Variables
from verifier.ir.case import merged
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup, Spark

_FUNCTION = re.compile(
    r"(?is)CREATE\s+(?:OR\s+REPLACE\s+)?(?:TEMP\w*\s+)?FUNCTION\s+(?:IF\s+NOT\s+EXISTS\s+)?([\w.`]+)\s*\("
)
_OTHER_LANGUAGE = re.compile(r"(?i)\bLANGUAGE\s+(PYTHON|SCALA|JAVA)\b")
_VARIABLE = re.compile(r"(?i)DECLARE\s|SET\s+VAR(IABLE)?[\s(]")


class Reader:
    _follows_variables = False

    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog, *, exact: bool) -> None:
        """`exact` is for proofs: see `Binder`."""
        self.spark, self.setup, self.catalog = spark, replace(setup, settings=()), catalog
        catalog.defaults = merged(setup.settings, catalog.defaults)
        self.binder = Binder(spark, self.setup, catalog, exact=exact)
        self.used_variables: set[str] = set()
        self.markers = markers.Markers(spark, catalog.given)
        self.functions = Functions(self.binder, catalog, exact=exact)
        self.variables = Variables(self.binder, catalog, self._given, follows=self._follows_variables)
        self._foreign = ForeignDdl(self._by_spark)

    def statements(self, text: str) -> Iterator[tuple[int, Statement | VerifierError]]:
        """With their lines. Each is parsed only when it is reached, since a SET can change how."""
        dialect, found = dialects.split(notebooks.as_script(text), self._spark_takes)
        for statement in found:
            try:
                parsed = self._parsed(statement.sql, dialect)
                for part in parsed.statements if isinstance(parsed, st.Several) else [parsed]:
                    yield statement.line, self._aimed(part)
            except VerifierError as error:
                yield statement.line, error

    def _aimed(self, statement: Statement) -> Statement:
        if isinstance(statement, st.CreateView) and statement.alters:
            view = self.catalog.relations.get(self.catalog.find(statement.name) or ())
            if isinstance(view, LazyView):
                return replace(statement, temporary=view.statement.temporary)
        if isinstance(statement, st.Refresh) and statement.name:
            made, namespace = self.catalog.pipeline.get(self.catalog.find(statement.name) or (), (None, None))
            if made and namespace == self.catalog.namespace:
                return replace(made, statement=replace(made.statement, mode=Mode.REPLACE))
        return statement

    def substituted(self, sql: str) -> str:
        catalog = self.catalog
        values = {**settings.variables_of(catalog.defaults), **catalog.variables, **dict(catalog.settings)}
        sql = notebooks.with_braces(sql, catalog.widgets)
        return settings.substituted(sql, {**catalog.widgets, **values}, self.used_variables)

    def marked(self, sql: str) -> str:
        """With a value, or a name that binding knows, in place of each parameter marker."""
        replaced, names = self.markers.replaced(sql)
        if names and self.spark.installation.release < (4, 1):
            self.syntax(sql)  # Its parser refuses a marker in some statements, as in CREATE VIEW.
        self.catalog.markers = dict.fromkeys(names) | self.catalog.markers
        return replaced

    def _given(self, variable: str) -> str | None:
        """A `--var` that has served a `${name}` or a `:name` is not meant for the variable of that name."""
        name = next((name for name in self.catalog.given if name.lower() == variable.lower()), None)
        if name is None or name in self.used_variables or f":{name}" in self.markers.fixed:
            return None
        return markers.literal(self.spark, self.catalog.given[name])

    def syntax(self, sql: str) -> Syntax:
        return self.binder.analyzer.syntax(sql)

    def bound(self, query: str) -> Bound:
        return self.binder.bind(self.syntax(query))

    def _by_spark(self, sql: str) -> Statement:
        return statement_of(self.syntax(sql))

    def _spark_takes(self, sql: str) -> bool:
        if notebooks.statement_of(sql) or materialized.is_for_a_pipeline(sql):
            return True
        try:
            self.syntax(self.substituted(sql))
        except VerifierError as error:
            return isinstance(error, RejectedError) and "PARAMETER_MARKER" in error.failure.name
        return True

    def _parsed(self, sql: str, dialect: Dialect) -> Statement:
        if statement := notebooks.statement_of(sql):
            return statement
        if not dialects.is_for_spark(sql, dialect) and (statement := self._foreign.statement(sql, dialect)):
            return statement
        sql = self.substituted(sql)
        try:
            in_pipeline = materialized.statement_of(sql, lambda own: self._by_spark(self.marked(own)))
            return in_pipeline or self._by_spark(self.marked(sql))
        except RejectedError as error:
            if (function := _FUNCTION.match(sql)) and _OTHER_LANGUAGE.search(sql):
                return st.CreateFunction(name_of(function[1])[-1])
            if (function or _VARIABLE.match(sql)) and self.spark.installation.release < (4, 0):
                what, version = "SQL functions" if function else "variables", self.spark.installation.version
                raise NotUnderstoodError(f"Spark {version} has no {what}. They came with 4.0.") from error
            try:
                statement = self._foreign.statement(sql, Dialect.SPARK)
            except VerifierError:
                raise error from None
            if statement is None:
                raise
            return statement

    def is_skipped(self, name: Name, mode: Mode) -> bool:
        return mode is Mode.IF_ABSENT and self.catalog.find(name, fuller=False) is not None

    def define(self, statement: Statement) -> None:
        """Applies a statement that writes no rows and sets nothing."""
        catalog = self.catalog
        match statement:
            case st.CreateTableLike():
                self.define(self.spelled_out(statement))
            case st.CreateTable(definition, mode) if not self.is_skipped(definition.name, mode):
                if not definition.columns:
                    name = definition.name
                    raise VerifierError(f"{dotted(name)} lists no columns. List them, or give --data {name[-1]}=FILE.")
                self._declare_table(definition, mode)
            case st.CreateView() if not self.is_skipped(statement.name, statement.mode):
                self._create_view(statement)
            case st.Drop(name) if key := catalog.find(name, fuller=False):
                catalog.change_references(key, None)
                catalog.pipeline.pop(key, None)
                catalog.drop(key)
            case st.DropNamespace(name=name):
                for key in [
                    key for key in catalog.relations if key[0] and key[1:] and end_alike(key[:-1], folded(name))
                ]:
                    self.define(st.Drop(key))
            case st.DropIndex():
                self._drop_index(statement)
            case st.Alter():
                self.alter(statement)
            case st.Rename(name, new_name):
                self._rename(name, new_name)
            case st.Obscure(names, reason):
                for name in names:
                    catalog.relations[catalog.find(name, fuller=False) or catalog.key(name)] = Obscured(reason)
            case st.CreateSqlFunction():
                self.functions.create(statement)
            case st.CreateFunction(name):
                catalog.functions.add(name.lower())
            case st.DropFunction():
                self.functions.drop(statement)
            case st.DeclareVariables():
                self.variables.declare(statement)
            case st.SetVariables():
                self.variables.set(statement)
            case st.DropVariable():
                self.variables.drop(statement)
            case st.CreateWidget(name, None):
                catalog.widgets.pop(name, None)
            case st.CreateWidget(name, str(default)):
                catalog.widgets.setdefault(name, default)
            case st.Use(database, name):
                catalog.namespace = st.Use(database, name or catalog.namespace.catalog)
            case st.Reset(key):
                catalog.settings = tuple(pair for pair in catalog.settings if key not in (None, pair[0]))

    def in_pipeline(self, made: st.CreateInPipeline) -> st.CreateTableAs | st.CreateView:
        """The statement that gives the same rows."""
        statement, catalog = made.statement, self.catalog
        if isinstance(statement, st.CreateView):
            key = catalog.key(statement.name, temporary=True)
        else:
            key = catalog.key(statement.definition.name)
            if self.is_skipped(statement.definition.name, statement.mode):
                return statement  # A refresh still runs the definition that is there.
        if made.declared:
            given = [(c.name.lower(), c.type) for c in self.binder.columns(self.bound(statement.query))]
            if given != [(c.name.lower(), c.stored_type) for c in made.declared.columns]:
                raise NotUnderstoodError(f"{key[-1]} lists other columns or types than its query gives. Add a CAST.")
            if (
                made.declared.constraints
                or made.declared.defaults
                or not all(c.nullable for c in made.declared.columns)
            ):
                raise NotUnderstoodError(f"The constraints of the materialized view {key[-1]} are not understood.")
        catalog.pipeline[key] = (made, catalog.namespace)
        return statement

    def _declare_table(self, definition: TableDefinition, mode: Mode) -> None:
        key = self.catalog.key(definition.name)
        old = self.catalog.relations.get(key)
        if mode is Mode.CREATE and isinstance(old, InputTable) and old.definition.name[-1] != definition.name[-1]:
            self.catalog.relations[key] = Obscured("two tables have that name, in different letter case")
        else:
            self.catalog.declare(definition)

    def spelled_out(self, like: st.CreateTableLike) -> st.CreateTable:
        source = self.catalog.relations.get(self.catalog.find(like.source) or ())
        if not isinstance(source, InputTable | WrittenTable):
            raise VerifierError(f"The table {dotted(like.source)} is not defined above this.")
        old = source.definition
        storage = replace(old.storage, format=like.storage.format or old.storage.format, location=like.storage.location)
        # Spark copies no constraints.
        return st.CreateTable(replace(old, name=like.name, constraints=(), storage=storage), like.mode)

    def _create_view(self, view: st.CreateView) -> None:
        catalog, syntax = self.catalog, self.syntax(view.query)
        key = catalog.key(view.name, temporary=view.temporary)
        try:
            made: LazyView | Obscured = LazyView(
                view, syntax, catalog.namespace, catalog.settings, self.binder.bind(syntax)
            )
        except NotUnderstoodError as error:
            made = Obscured(str(error).rstrip("."))
        catalog.drop(key)
        catalog.relations[key] = made

    def alter(self, statement: st.Alter) -> None:
        catalog = self.catalog
        key = catalog.find(statement.name, fuller=False) or ()
        table = catalog.relations.get(key)
        if table is None:
            raise VerifierError(f"The table {dotted(statement.name)} is not defined above this.")
        if isinstance(table, InputTable):
            new = reduce(lambda definition, change: change(definition), statement.changes, table.definition)
            catalog.relations[key] = replace(table, definition=new)
            lost = [column.name.lower() for column in table.definition.columns if not new.has(column.name)]
            if lost:
                catalog.change_references(key, key, lost)
            elif table.definition.sure_keys - new.sure_keys:
                catalog.change_references(key, key, doubted=True)  # CASCADE drops them with the key.

    def _drop_index(self, drop: st.DropIndex) -> None:
        catalog = self.catalog
        tables = {key: t for key, t in catalog.inputs.items() if not drop.table or key == catalog.find(drop.table)}
        owners = {key: table for key, table in tables.items() if table.definition.has_constraint(drop.name)}
        for key, table in (owners or tables).items():
            if (definition := table.definition.without_index(drop.name)) != table.definition:
                catalog.relations[key] = replace(table, definition=definition)

    def _rename(self, name: Name, new_name: Name) -> None:
        catalog = self.catalog
        key = catalog.find(name, fuller=False)
        if key is None:
            raise VerifierError(f"The table {dotted(name)} is not defined above this.")
        new_key = key[:-1] + folded(new_name) if len(new_name) == 1 else catalog.key(new_name)
        catalog.change_references(key, new_key)
        relation = catalog.relations.pop(key)
        if isinstance(relation, InputTable):
            definition: TableDefinition = replace(relation.definition, name=(*new_key[:-1], new_name[-1]))
            scratch, relation = relation.scratch, InputTable(catalog.scratch_names.of(new_key, new_key), definition)
            catalog.rows[relation.scratch] = catalog.rows.pop(scratch, ())
            catalog.private |= {relation.scratch} if scratch in catalog.private else set()
        catalog.relations[new_key] = relation

    def set_exactly(self, key: str, value: str) -> str | None:
        """Spark takes a setting in other letter case for an unknown one, and does nothing."""
        if (known := self.spark.setting_names.get(key.lower(), key)) != key:
            raise VerifierError(f"SET {key} does nothing in Spark. Did you mean {known}?")
        return self.set(key, value)

    def set(self, key: str, value: str) -> str | None:
        """Says why it does not go into the session, if it is a setting of Spark's that does not."""
        catalog = self.catalog
        self.define(st.Reset(settings.variable_name(key)))
        if not settings.may_be_set(key, value):
            catalog.variables = {**catalog.variables, settings.variable_name(key): value}
            return "queries run only against scratch tables" if key.startswith("spark.") else None
        try:
            self.spark.check_settings(self.setup.with_settings(((key, value),)))
        except RejectedError as error:
            if "CANNOT_MODIFY" not in error.failure.name:
                raise
            return str(error)
        catalog.settings = (*catalog.settings, (key, value))
        return None
