"""Hypothesis strategies for Spark SQL. They need no JVM.

The names in `__all__` are public, and every submodule is private. A type or a schema is SQL text, or one of
PySpark's types. Bad arguments raise `verifier.VerifierError`.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from hypothesis import strategies as st

from verifier.errors import VerifierError
from verifier.strategies import ddl, given_schema
from verifier.strategies.choices import chains
from verifier.strategies.relations import Query
from verifier.strategies.terms import Term as Expression

if TYPE_CHECKING:
    from pyspark.sql.types import DataType, StructType

__all__ = ["Expression", "Query", "expressions", "queries", "rows", "schemas", "values"]

_Type: TypeAlias = "str | DataType"
_Table: TypeAlias = "str | StructType"
_Rows: TypeAlias = list[tuple[Any, ...]]

_TYPES = (
    *("INT", "BOOLEAN", "STRING", "DOUBLE", "BIGINT", "TINYINT", "SMALLINT", "FLOAT", "DECIMAL(5,2)", "DECIMAL(38,18)"),
    *("DATE", "TIMESTAMP", "BINARY", "ARRAY<INT>", "MAP<INT, STRING>", "STRUCT<x: INT, y: STRING>"),
)


def values(type: _Type, *, allow_nulls: bool = True) -> st.SearchStrategy[Any]:
    """Python values of a SQL type, rich in None and in extremes. They shrink toward zero and the empty string."""
    return given_schema.python_values(ddl.read_type(type), allow_nulls)


@overload
def rows(
    schema: StructType, *, min_size: int = ..., max_size: int = ..., allow_nulls: bool = ...
) -> st.SearchStrategy[_Rows]: ...
@overload
def rows(
    schema: str | Mapping[str, _Table], *, min_size: int = ..., max_size: int = ..., allow_nulls: bool = ...
) -> st.SearchStrategy[Any]: ...
def rows(
    schema: _Table | Mapping[str, _Table], *, min_size: int = 0, max_size: int = 8, allow_nulls: bool = True
) -> st.SearchStrategy[Any]:
    """Lists of tuples that `createDataFrame` takes. For a mapping or several tables, a dict of such lists."""
    _check_bounds(0, min_size=min_size, max_size=max_size)
    tables = {
        name: chains(st.tuples(*(given_schema.python_values(f, allow_nulls) for f in fields)), min_size, max_size)
        for name, fields in ddl.read_tables(schema).items()
    }
    is_one_table = len(tables) == 1 and not isinstance(schema, Mapping)
    return next(iter(tables.values())) if is_one_table else st.fixed_dictionaries(tables)


def schemas(
    *, types: Sequence[_Type] = _TYPES, min_size: int = 1, max_size: int = 4, allow_nulls: bool = True
) -> st.SearchStrategy[str]:
    """The columns of one table, as `c1 INT, c2 STRING NOT NULL`. They shrink toward the first of `types`."""
    _check_bounds(1, min_size=min_size, max_size=max_size)
    if not (names := [ddl.read_type(type).column.stored_type.sql for type in _listed(types or ())]):
        raise VerifierError("`types` is empty.")
    nullability = st.sampled_from(("", "", "", " NOT NULL") if allow_nulls else (" NOT NULL",))
    columns = st.lists(st.tuples(st.sampled_from(names), nullability), min_size=min_size, max_size=max_size)
    return columns.map(lambda found: ", ".join(f"c{i} {type}{null}" for i, (type, null) in enumerate(found, 1)))


def expressions(
    type: _Type,
    *,
    schema: _Table | None = None,
    max_depth: int = 3,
    max_size: int = 12,
    operators: Collection[str] | None = None,
    allow_nulls: bool = True,
    allow_errors: bool = True,
    allow_nondeterminism: bool = False,
) -> st.SearchStrategy[Expression]:
    """Expressions of exactly this type over the columns of one table. Each has `.sql`, and prints as it.

    `max_depth` and `max_size` count operators. `operators` names those to use, as in SQL (`+`, `coalesce`) or
    by Catalyst's class (`Add`). Without `allow_nulls`, none is NULL on a row that holds no NULL. Without
    `allow_errors`, none raises.
    """
    _check_bounds(0, max_depth=max_depth)
    _check_bounds(0, max_size=max_size)
    table = ddl.table_of("t", [] if schema is None else ddl.read_table(schema))
    allowed = given_schema.Allowed(operators and _listed(operators), allow_nulls, allow_errors, allow_nondeterminism)
    return given_schema.expressions(ddl.read_type(type).column.type, table, allowed, max_depth, max_size)


def queries(
    *,
    schema: _Table | Mapping[str, _Table],
    max_depth: int = 2,
    max_size: int = 24,
    clauses: Collection[str] | None = None,
    operators: Collection[str] | None = None,
    allow_nulls: bool = True,
    allow_errors: bool = True,
    allow_nondeterminism: bool = False,
) -> st.SearchStrategy[Query]:
    """Queries over these tables. Columns alone are those of a table `t`. Each has `.sql`, and prints as it.

    `max_depth` is how deep subqueries in FROM nest. `clauses` picks from WHERE, DISTINCT, JOIN, GROUP BY, OVER,
    ORDER BY, LIMIT, UNION, EXCEPT, INTERSECT, SUBQUERY, WITH and EXPLODE. The other options are those of
    `expressions`, for all the query's expressions together. Without `allow_nondeterminism`, the rows also do not
    depend on how ties fall.
    """
    _check_bounds(0, max_depth=max_depth)
    _check_bounds(0, max_size=max_size)
    tables = [ddl.table_of(name, fields) for name, fields in ddl.read_tables(schema).items()]
    allowed = given_schema.Allowed(operators and _listed(operators), allow_nulls, allow_errors, allow_nondeterminism)
    return given_schema.queries(tables, clauses and _listed(clauses), allowed, max_depth, max_size)


def _listed(given: Collection[Any]) -> list[Any]:
    """A set has no order that lasts from one run to the next."""
    return [given] if isinstance(given, str) else list(given) if isinstance(given, Sequence) else sorted(given, key=str)


def _check_bounds(least: int, **bounds: int) -> None:
    """Each is at least the one before it."""
    for name, bound in bounds.items():
        if not isinstance(bound, int) or bound < least:
            raise VerifierError(f"`{name}` is a whole number of at least {least}, not {bound!r}.")
        least = bound
