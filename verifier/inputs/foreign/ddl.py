"""The statements of a schema that Spark does not parse."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from verifier.errors import VerifierError
from verifier.inputs.foreign import elements, queries
from verifier.inputs.foreign.cursor import Cursor
from verifier.inputs.foreign.dialects import Dialect
from verifier.inputs.foreign.elements import ColumnElement, Pending
from verifier.inputs.foreign.types import ForeignType, enum, foreign_type
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, folded
from verifier.inputs.parsing.statements import Mode, NotUnderstoodError, Statement
from verifier.inputs.parsing.tables import Change, Check, Constraint, ForeignKey, Key, TableDefinition
from verifier.ir.types import STRING, quoted
from verifier.ir.values import string_literal

_OBJECTS = (
    r"(SEQUENCE|FUNCTION|PROCEDURE|AGGREGATE|OPERATOR|CAST|EXTENSION|(CONSTRAINT |EVENT )?TRIGGER|RULE|POLICY|EVENT"
    r"|STATISTICS|PUBLICATION|SUBSCRIPTION|COLLATION|LANGUAGE|TEXT SEARCH|SERVER|ROLE|USER|TABLESPACE|CATALOG)\b"
)
_HARMLESS = re.compile(
    r"(GRANT|REVOKE|COMMENT|SHOW|DESC|DESCRIBE|EXPLAIN|ANALYZE|REFRESH|OPTIMIZE|VACUUM|LOCK|UNLOCK|COMMIT)\b"
    r"|BEGIN( TRANSACTION| WORK)?$|START TRANSACTION|CREATE INDEX |ALTER DEFAULT PRIVILEGES|ALTER .* OWNER TO \S+$"
    r"|CREATE (FULLTEXT|SPATIAL) INDEX |ALTER INDEX \S+( \. \S+)? (ATTACH|SET|RESET) |DROP (TYPE|DOMAIN) "
    r"|CREATE (SEQUENCE|CATALOG) |CREATE (SCHEMA|DATABASE) (?!.*\b(COLLATION|TABLE)\b)"
)
_HARMLESS_ELSEWHERE = re.compile(
    rf"(CREATE|ALTER|DROP) (OR REPLACE )?(DEFINER = .*?)?{_OBJECTS}|ALTER DATABASE "
    r"|SELECT PG_CATALOG \. (SET_CONFIG|SETVAL) |SET (?!SPARK \.|TIME ZONE|SEARCH_PATH)|SECURITY LABEL "
)
_NO_BEARING_ON_ROWS = (
    *("OWNER TO", "REPLICA IDENTITY", "CLUSTER ON", "ENABLE", "FORCE ROW", "NO FORCE", "DISABLE KEYS", "DISABLE ROW"),
    *("DISABLE RULE", "ATTACH PARTITION", "SET (", "RESET (", "SET TABLESPACE", "SET LOGGED", "SET UNLOGGED"),
    *("VALIDATE CONSTRAINT", "AUTO_INCREMENT", "COMMENT"),
)
_TABLE_OPTIONS = (
    *("ENGINE", "AUTO_INCREMENT", "CHARSET", "CHARACTER SET", "COLLATE", "COMMENT", "ROW_FORMAT", "KEY_BLOCK_SIZE"),
    *("STATS_PERSISTENT", "STATS_AUTO_RECALC", "PAGE_CHECKSUM", "TRANSACTIONAL", "MAX_ROWS", "PACK_KEYS", "CHECKSUM"),
    *("WITH", "TABLESPACE", "USING", "SERVER", "OPTIONS"),
)
_DROPS = ("DROP INDEX", "DROP TABLE", "DROP FOREIGN TABLE", "DROP VIEW", "DROP MATERIALIZED VIEW")
_NAMED_NOT_NULL = re.compile(r'(?i)\bconstraint\s+(\w+|"[^"]+")\s+not\s+null\b')
_OF_TYPE = "of its type"
"""The name of a constraint that stands for the range of a column's type."""


class ForeignDdl:
    """It remembers the file's enums and domains. `by_spark` reads a statement that Spark's parser takes."""

    def __init__(self, by_spark: Callable[[str], Statement]) -> None:
        self._by_spark = by_spark
        self._types: dict[Name, ForeignType] = {}
        self._not_nulls: set[str] = set()

    def statement(self, sql: str, dialect: Dialect) -> Statement | None:
        """None for one that is not in this grammar."""
        cursor = Cursor(sql, dialect)
        words = " ".join(word[:40] for i in range(60) if (word := cursor.peek(i)))
        if dialect is not Dialect.SPARK and (kind := cursor.takes("DROP SCHEMA", "DROP DATABASE")):
            cursor.takes("IF EXISTS")
            is_above_schemas = kind == "DROP DATABASE" and dialect is Dialect.POSTGRES
            return (
                st.Harmless()
                if is_above_schemas
                else st.Several([st.DropNamespace(name=i.name()) for i in cursor.items()])
            )
        self._not_nulls.update(name.strip('"').lower() for name in _NAMED_NOT_NULL.findall(sql))
        if _HARMLESS.match(words) or (dialect is not Dialect.SPARK and _HARMLESS_ELSEWHERE.match(words)):
            return st.Harmless()
        if cursor.takes("USE CATALOG"):
            return st.Use(catalog=cursor.identifier())
        if cursor.takes("SET SEARCH_PATH =", "SET SEARCH_PATH TO"):
            return st.Use((cursor.token().strip("'\""),))
        if cursor.takes("ALTER TABLE", "ALTER FOREIGN TABLE"):
            return self._alter(cursor)
        if kind := cursor.takes(*_DROPS):
            return _drops(kind, cursor)
        return self._create(cursor) if cursor.takes("CREATE") else None

    def _create(self, cursor: Cursor) -> Statement | None:
        mode = Mode.REPLACE if cursor.takes("OR REPLACE") else Mode.CREATE
        lifetime = cursor.takes("UNLOGGED", "TEMPORARY", "TEMP", "FOREIGN", "EXTERNAL")
        kind = cursor.takes("TABLE", "UNIQUE INDEX", "TYPE", "DOMAIN", "VIEW", "MATERIALIZED VIEW")
        if kind == "UNIQUE INDEX":
            return _unique_index(cursor)
        if not kind or (kind != "TABLE" and cursor.dialect is Dialect.SPARK):
            return None
        mode = Mode.IF_ABSENT if cursor.takes("IF NOT EXISTS") else mode
        name = cursor.name()
        if kind in ("TYPE", "DOMAIN"):
            self._types[folded(name)] = self._own_type(kind, cursor)
            return st.Harmless()
        if cursor.dialect is Dialect.SPARK:
            return self._spark_table(cursor) if cursor.sees("(") else None
        if kind == "MATERIALIZED VIEW":
            return st.Obscure((name,), "it is a materialized view, whose columns the schema does not list")
        try:
            if kind == "VIEW" and lifetime.startswith("TEMP"):
                return self._by_spark(cursor.text)  # It is part of a script for Spark, and of no database.
            if kind == "VIEW" or cursor.sees("AS"):
                return self._from_query(cursor)
            return self._table(name, mode, cursor, is_foreign=lifetime == "FOREIGN")
        except VerifierError as error:
            # A dump has many tables. One that cannot be read stops only the queries that read it.
            return st.Obscure((name,), f"in its definition, {str(error).splitlines()[0]}")

    def _from_query(self, cursor: Cursor) -> Statement:
        statement = self._by_spark(cursor.text)
        if isinstance(statement, st.CreateView | st.CreateTableAs) and not queries.is_portable(
            statement.query, cursor.dialect
        ):
            raise NotUnderstoodError("the query is another database's SQL, which may mean something else to Spark")
        return statement

    def _own_type(self, kind: str, cursor: Cursor) -> ForeignType:
        if cursor.takes("AS ENUM"):
            return enum(cursor.bracketed())
        if kind == "TYPE":
            return ForeignType(STRING, loose=True)
        cursor.takes("AS")
        start, value = cursor.position, elements.column(cursor, "value")
        base = foreign_type(value.type, cursor.dialect, self._types)
        cursor.position, checks = start, []
        while not cursor.done:
            cursor.until("CHECK")
            if cursor.takes("CHECK"):
                condition = cursor.bracketed().text
                checks += [] if cursor.sees("NOT VALID") else [condition]
        loose = base.loose or not _compares_bytes(value, cursor.dialect)
        # An outer join can put NULL into a NOT NULL domain.
        return replace(base, checks=(*base.checks, *checks), loose=loose)

    def _table(self, name: Name, mode: Mode, cursor: Cursor, *, is_foreign: bool) -> Statement:
        columns, pending = _elements(cursor)
        table = TableDefinition(name)
        if is_foreign:
            # Its rows are on another server, and PostgreSQL takes all its constraints on trust.
            table, columns = table.not_enforcing(Constraint), [replace(column, nullable=True) for column in columns]
        if cursor.takes("INHERITS"):
            parents = tuple(item.name() for item in cursor.bracketed().items())
            return st.Obscure((name, *parents), f"{dotted(name)} INHERITS, so rows of one table show in another")
        while not cursor.done and not cursor.sees("PARTITION BY"):
            cursor.takes(",")
            cursor.takes("DEFAULT")
            option = cursor.expect(*_TABLE_OPTIONS)
            cursor.takes("=")
            table = _with_engine(table, cursor.peek()) if option == "ENGINE" else table
            cursor.step()
        table = reduce(lambda t, column: self._with_column(t, column, cursor.dialect), columns, table)
        return st.CreateTable(_constrained(table, columns, pending), mode)

    def _spark_table(self, cursor: Cursor) -> Statement:
        """Spark reads all but the constraints."""
        head = cursor.between(0, cursor.position)
        columns, pending = _elements(cursor)
        listed = ", ".join(f"{quoted(c.name)} {_spark_type(c)}" + " NOT NULL" * (not c.nullable) for c in columns)
        bare = self._by_spark(f"{head} ({listed}) {cursor.until()}")
        if not isinstance(bare, st.CreateTable):
            raise NotUnderstoodError("constraints on a table that is made by a query are not understood")
        table = reduce(lambda t, column: t.with_default(column.name, column.default), columns, bare.definition)
        return replace(bare, definition=_constrained(table, columns, pending))

    def _type(self, column: ColumnElement, dialect: Dialect) -> ForeignType:
        if not column.type:
            raise VerifierError(f"the column {column.name} has no type")
        if dialect is not Dialect.SPARK:
            return foreign_type(column.type, dialect, self._types)
        bare = self._by_spark(f"CREATE TABLE t (c {_spark_type(column)})")
        assert isinstance(bare, st.CreateTable)
        return ForeignType(bare.definition.columns[0].stored_type)

    def _with_column(self, table: TableDefinition, column: ColumnElement, dialect: Dialect) -> TableDefinition:
        found, name = self._type(column, dialect), column.name
        table = table.with_column(name, found.type, nullable=column.nullable and not found.not_null, after=column.after)
        table = table.with_default(name, None if found.not_null else column.default)
        table = replace(table, caveats={**table.caveats, **({name.lower(): found.caveat} if found.caveat else {})})
        if found.type.is_text and (found.loose or not _compares_bytes(column, dialect)):
            table = replace(table, loose=table.loose | {name.lower()})
        return table.with_constraints(_of_type(table, name, found, dialect))

    def _alter(self, cursor: Cursor) -> Statement:
        cursor.takes("IF EXISTS")
        cursor.takes("ONLY")
        name = cursor.name()
        if cursor.takes("RENAME TO"):
            return st.Rename(name, cursor.name())
        if cursor.takes("INHERIT"):
            return st.Obscure((name, cursor.name()), f"{dotted(name)} INHERITS, so rows of one table show in another")
        try:
            changes = [change for action in cursor.items() for change in self._action(action)]
        except NotUnderstoodError as error:
            return st.Obscure((name,), f"in its ALTER TABLE, {error}")
        return st.Alter(name, changes) if changes else st.Harmless()

    def _action(self, action: Cursor) -> Iterator[Change]:
        if action.sees(*_NO_BEARING_ON_ROWS):
            return
        if action.takes("ENGINE =", "ENGINE"):
            yield partial(_with_engine, engine=action.token())
            return
        verb = action.expect("ADD", "ALTER", "DROP", "RENAME", "MODIFY", "CHANGE")
        if verb == "ADD" and elements.is_index(action):
            return
        if verb == "ADD" and elements.is_constraint(action):
            pending = elements.constraint(action)
            yield lambda table: table.with_constraints(pending(table))
        elif verb == "DROP":
            yield _dropped(action, self._not_nulls)
        elif verb == "RENAME":
            is_column = action.takes("CONSTRAINT", "INDEX", "KEY", "COLUMN") in ("COLUMN", "")
            old, _, new = action.identifier(), action.expect("TO"), action.identifier()
            yield lambda table: (table.with_column_renamed if is_column else table.with_constraint_renamed)(old, new)
        elif verb == "ALTER":
            action.takes("COLUMN")
            yield from self._altered_column(action, action.identifier())
        else:
            action.takes("COLUMN")
            yield self._redefined(verb, action)
        action.end()

    def _redefined(self, verb: str, action: Cursor) -> Change:
        if_absent, old = action.takes("IF NOT EXISTS"), action.identifier() if verb == "CHANGE" else None
        column = elements.column(action)

        def change(table: TableDefinition) -> TableDefinition:
            if verb == "ADD" and if_absent and table.has(column.name):
                return table
            table = table.with_column_renamed(old, column.name) if old else table
            added = self._with_column if verb == "ADD" else self._with_new_type
            return _constrained(added(table, column, action.dialect), [column], [])

        return change

    def _with_new_type(self, table: TableDefinition, column: ColumnElement, dialect: Dialect) -> TableDefinition:
        """It keeps its place and its keys. Any condition on it may mean something else now."""
        names = [c.name.lower() for c in table.columns]
        place = names.index(table.column(column.name).name.lower())
        after = column.after if column.after is not None else names[place - 1] if place else ""
        own = [c for c in table.constraints if column.name.lower() in c.columns and c.name != _OF_TYPE]
        kept = [c if isinstance(c, Key) else replace(c, assumed=False) for c in own]
        return self._with_column(
            table.without_column(column.name), replace(column, after=after), dialect
        ).with_constraints(kept)

    def _altered_column(self, action: Cursor, name: str) -> Iterator[Change]:
        if phrase := action.takes("SET NOT NULL", "DROP NOT NULL"):
            yield lambda table: table.with_nullability(name, nullable=phrase == "DROP NOT NULL")
        elif action.takes("TYPE", "SET DATA TYPE"):
            column = ColumnElement(name, action.until("USING", "COLLATE"), default=None)
            column.collation = ".".join(action.name()) if action.takes("COLLATE") else ""
            yield lambda table: self._with_new_type(
                table, replace(column, nullable=table.column(name).nullable), action.dialect
            )
        elif phrase := action.takes("SET DEFAULT", "DROP DEFAULT", "ADD GENERATED", "DROP IDENTITY"):
            yield lambda table: table.with_default(name, "NULL" if phrase.startswith("DROP") else None)
        else:
            action.expect("SET STATISTICS", "SET STORAGE", "SET COMPRESSION", "SET (", "RESET (", "SET VISIBLE")
        while not action.done:
            action.token()


def _compares_bytes(column: ColumnElement, dialect: Dialect) -> bool:
    """MySQL ignores case by default. PostgreSQL may under a collation of the user's own."""
    if dialect is Dialect.POSTGRES:
        return column.collation.rpartition(".")[2] in ("", "C", "default")
    return dialect is Dialect.SPARK


def _spark_type(column: ColumnElement) -> str:
    return column.type + (f" COLLATE {column.collation}" if column.collation else "")


def _elements(cursor: Cursor) -> tuple[list[ColumnElement], list[Pending]]:
    columns, pending = [], []
    for element in cursor.bracketed().items():
        if elements.is_constraint(element):
            pending.append(elements.constraint(element))
            element.end()
        elif element.sees("LIKE"):
            raise element.stuck()
        elif not elements.is_index(element):
            columns.append(elements.column(element))
    return columns, pending


def _constrained(table: TableDefinition, columns: Sequence[ColumnElement], more: Sequence[Pending]) -> TableDefinition:
    pending = [*(read for column in columns for read in column.constraints), *more]
    return table.with_constraints([constraint for read in pending for constraint in read(table)])


def _of_type(table: TableDefinition, name: str, found: ForeignType, dialect: Dialect) -> Iterator[Constraint]:
    if found.unique:
        yield Key(columns=(name.lower(),), text=f"UNIQUE ({name})", name=name)
    conditions = []
    if found.bounds:
        low, high = found.bounds
        conditions.append(f">= {low}" if high is None else f"BETWEEN {low} AND {high}")
    if found.labels:
        conditions.append(f"IN ({', '.join(map(string_literal, found.labels))})")
    for condition in conditions:
        sql = f"{quoted(name)} {condition}"
        yield Check(columns=(name.lower(),), text=f"{name} {condition}", name=_OF_TYPE, condition=sql)
    own = '"' + name.replace('"', '""') + '"'
    for check in found.checks:
        on_column = re.sub(r"(?i)('[^']*')|\bvalue\b", lambda match: match[1] or own, check)
        yield from (replace(c, name=_OF_TYPE) for c in elements.check(on_column, dialect)(table))


def _drops(kind: str, cursor: Cursor) -> Statement | None:
    cursor.takes("CONCURRENTLY")
    if_exists, names = bool(cursor.takes("IF EXISTS")), [cursor.name()]
    while cursor.takes(","):
        names.append(cursor.name())
    if kind == "DROP INDEX":
        table = cursor.name() if cursor.takes("ON") else ()
        return st.Several([st.DropIndex(name[-1], table) for name in names])
    cursor.takes("CASCADE", "RESTRICT")
    return st.Several([st.Drop(name, if_exists, "VIEW" in kind) for name in names]) if cursor.done else None


def _with_engine(table: TableDefinition, engine: str) -> TableDefinition:
    """MySQL's other engines take a foreign key, and forget it."""
    return table if engine.strip("'`").upper() == "INNODB" else table.not_enforcing(ForeignKey)


def _dropped(action: Cursor, not_nulls: Collection[str]) -> Change:
    """`not_nulls` are the names that the file gives to such constraints. PostgreSQL names the others itself."""
    if action.takes("PRIMARY KEY"):
        return lambda table: replace(
            table, constraints=tuple(c for c in table.constraints if not (isinstance(c, Key) and c.primary))
        )
    kind = action.takes("CONSTRAINT", "FOREIGN KEY", "CHECK", "INDEX", "KEY")
    action.takes("COLUMN")
    if_exists, name = action.takes("IF EXISTS"), action.identifier()
    action.takes("CASCADE", "RESTRICT")
    if kind == "CONSTRAINT" and (name.lower() in not_nulls or re.search(r"(?i)_not_null\d*$", name)):
        raise NotUnderstoodError(f"dropping the NOT NULL constraint {name} is not understood")
    if kind:
        return lambda table: table.without_constraint(name, ForeignKey if kind == "FOREIGN KEY" else Constraint)
    return lambda table: table if if_exists and not table.has(name) else table.without_column(name)


def _unique_index(cursor: Cursor) -> Statement:
    cursor.takes("CONCURRENTLY")
    cursor.takes("IF NOT EXISTS")
    index = None if cursor.sees("ON") else cursor.name()[-1]
    cursor.expect("ON ONLY", "ON")
    name = cursor.name()
    cursor.until("(")
    parts, options = cursor.bracketed().items(), cursor.until("WHERE")
    cursor.takes("WHERE")
    nulls_alike = bool(re.search(r"(?i)nulls\s+not\s+distinct", options))
    pending = elements.unique(parts, cursor.dialect, nulls_alike=nulls_alike, where=cursor.until())
    text = " ".join(cursor.text.split())
    return st.Alter(
        name, [lambda table: table.with_constraints(replace(c, name=index, text=text) for c in pending(table))]
    )
