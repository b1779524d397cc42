"""`--schema`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from verifier.errors import LineError, VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.statements import NotUnderstoodError, Statement
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import JINJA, has_jinja, read_text
from verifier.inputs.reader import Reader
from verifier.inputs.script import Script
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup, Spark

DEFAULT_TABLE = "t"


def as_file(argument: str) -> Path | None:
    """The file that an argument names, if it is the name of one and not SQL."""
    path = Path(argument)
    try:
        if path.exists() and not path.is_dir():
            return path
    except (OSError, ValueError):
        return None
    if re.fullmatch(r"[^\s()'`]+\.(?i:sql|ddl)", argument) and (
        "/" in argument or not re.fullmatch(r"t\.\w+", argument)
    ):
        raise VerifierError(f"There is no file {argument}.")
    return None


def read_schema(
    spark: Spark, setup: Setup, schema: str | None, variables: Mapping[str, str] | None = None, *, rows: bool = True
) -> Catalog:
    """`schema` is a list of the columns of `t`, DDL, or the name of a file with either.

    With `rows`, its INSERTs and its views over VALUES give sample rows. Without, such a view has its definition.
    """
    catalog = Catalog(variables=dict(variables or {}), given=dict(variables or {}))
    if schema is None or not schema.strip():
        return catalog
    path = as_file(schema)
    text, source = (read_text(path), str(path)) if path else (schema, "the schema")
    reader = Script(spark, setup, catalog) if rows else Reader(spark, setup, catalog, exact=True)
    try:
        text = as_script(text)
        if re.search(r"(?is)\bcreate\s[\w\s]*?\b(table|view|function)\s|(^|;)\s*declare\s[^,]*;", text):
            read_ddl(reader, text)
        else:
            _read_columns(reader, text.strip().rstrip(";"))
    except VerifierError as error:
        raise VerifierError(f"In {source}{',' if isinstance(error, LineError) else ':'} {error}") from error
    catalog.namespace, catalog.defaults = st.Use(), ()
    return catalog


def _read_columns(reader: Reader, text: str) -> None:
    try:
        columns = reader.spark.columns(text, reader.setup.with_settings(reader.catalog.defaults))
    except RejectedError as error:
        # Spark's grammar for a bare list has no constraints.
        [(_, statement), *more] = reader.statements(f"CREATE TABLE {DEFAULT_TABLE} ({text}\n)")
        if more or not isinstance(statement, st.CreateTable):
            raise error
        reader.define(statement)
    else:
        reader.catalog.declare(TableDefinition((DEFAULT_TABLE,), columns))


def read_ddl(reader: Reader, text: str) -> None:
    if has_jinja(text) and "-- PostgreSQL database dump" not in text:
        raise VerifierError(JINJA)
    for line, statement in reader.statements(text):
        try:
            if isinstance(statement, VerifierError):
                raise statement
            _take(reader, statement, line)
        except VerifierError as error:
            raise LineError(line, error) from error


def _take(reader: Reader, statement: Statement, line: int) -> None:
    match statement:
        case st.Other(what, _, keeps_definitions=False):
            raise NotUnderstoodError(f"{what} is not understood, and may change what a table is. Take it out.")
        case st.DropNamespace():
            reader.define(statement)
        case st.Other() | st.Select():
            pass
        case st.CreateSqlFunction():
            with suppress(VerifierError):  # Whatever calls it is told why it cannot.
                reader.define(statement)
        case st.CreateInPipeline():
            _take(reader, reader.in_pipeline(statement), line)
        case st.CreateTable(definition) if not definition.columns:
            reader.define(st.Obscure((definition.name,), "its definition lists no columns"))
        case _ if isinstance(reader, Script):
            try:
                list(reader.take(statement, line))
            except NotUnderstoodError:
                if not isinstance(statement, st.CreateView):
                    raise
                reader.define(statement)  # Whatever reads it is told why it cannot.
        case st.CreateTableAs(table, query, mode) if not reader.is_skipped(table.name, mode):
            for column in reader.binder.columns(reader.bound(query)):
                table = table.with_column(column.name, column.type)
            reader.catalog.declare(table)
        case st.Set(key, value):
            if reason := reader.set_exactly(key, value):
                raise NotUnderstoodError(f"SET {key} is not understood: {reason}")
        case _:
            reader.define(statement)
