"""Turns the two sides of a pair, each SQL, a file or DataFrame code, into two cases on the same tables."""

from __future__ import annotations

from dataclasses import replace

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.pairs import Pair
from verifier.inputs.schema import as_file
from verifier.inputs.script import Query, Remark, Script
from verifier.inputs.text import check_size, read_text, statements, tokens
from verifier.ir.case import Case, merged
from verifier.ir.types import quoted
from verifier.spark.session import RejectedError, Setup, Spark

_OPENINGS = ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "SET", "CREATE", "INSERT")


def cases_of(spark: Spark, setup: Setup, pair: Pair, schema: Catalog) -> tuple[Case, Case]:
    catalog, sides = schema.copy(), []
    for label, side in (("BEFORE", pair.before), ("AFTER", pair.after)):
        try:
            if isinstance(side, str):
                path = as_file(side) if not pair.origin else None
                sides.append(_case(spark, setup, read_text(path) if path else side, catalog, pair.as_predicate))
            else:
                from verifier.inputs.frames import frame_case  # PySpark is slow to import.

                sides.append(frame_case(spark, setup, side, catalog, as_predicate=pair.as_predicate))
        except VerifierError as error:
            raise VerifierError(f"In {label}: {error}") from error
    before, after = sides
    tables = {table.name: table for side in sides for table in side.tables}
    if any(tables[table.name].columns != table.columns for table in before.tables):
        raise VerifierError("BEFORE and AFTER define the same table in different ways.")
    shared = replace(before, tables=tuple(tables.values()), settings=merged(before.settings, after.settings))
    return shared, replace(shared, query=after.query, views=after.views, frame=after.frame)


def _case(spark: Spark, setup: Setup, text: str, catalog: Catalog, as_predicate: bool) -> Case:
    check_size(text)
    opening = next((token[0].upper() for token in tokens(text) if token[0] != "("), None)
    if opening is None:
        raise VerifierError("There is no SQL.")
    parts = statements(text)
    if opening not in _OPENINGS and len(parts) == 1:
        return _expression(spark, setup, parts[0].sql, catalog, as_predicate)
    items = list(Script(spark, setup, catalog).read(text))
    problem = next((item for item in items if isinstance(item, Remark) and item.level != "note"), None)
    if problem is not None and text.lstrip().startswith("(") and problem.level == "error":
        return _expression(spark, setup, parts[0].sql, catalog, as_predicate)  # It opens with a subquery.
    if problem is not None:
        raise VerifierError(problem.text if len(parts) == 1 else f"line {problem.line}: {problem.text}")
    queries = [item for item in items if isinstance(item, Query)]
    if not queries:
        raise VerifierError("There is no query.")
    if as_predicate:
        raise VerifierError("--as-predicate is for expressions, and this is a query.")
    return queries[-1].case


def _expression(spark: Spark, setup: Setup, sql: str, catalog: Catalog, as_predicate: bool) -> Case:
    """With several tables, an expression reads the first one in which it resolves."""
    errors = []
    tables: list[str | None] = [*catalog.tables]
    for table in tables or [None]:
        case = catalog.case(sql, {*catalog.tables})
        try:
            spark.check_expression(case, setup, table, as_predicate=as_predicate)
        except RejectedError as error:
            errors.append(error)
            continue
        source = f" FROM {quoted(table)}" if table else ""
        query = f"SELECT 'kept'{source} WHERE {sql}" if as_predicate else f"SELECT {sql}{source}"
        return replace(case, query=query)
    hint = (
        ' Give the columns with --schema "a INT, ...".'
        if not catalog.tables and "UNRESOLVED_COL" in str(errors[0])
        else ""
    )
    raise VerifierError(f"{errors[0]}{hint}")
