"""What the public strategies generate is SQL that Spark takes, and it keeps their promises."""

import os

import pytest

from verifier import strategies
from verifier.campaign.options import MODES
from verifier.ir.case import Case
from verifier.ir.python_values import from_python
from verifier.ir.types import INT
from verifier.oracles.compare.comparator import Comparator
from verifier.spark.errors import RejectedError
from verifier.spark.executor import Executor
from verifier.spark.session import Setup
from verifier.strategies import ddl
from verifier.strategies.choices import generated
from verifier.strategies.mutation import restructured
from verifier.strategies.sampling import sample
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

COUNT = int(os.environ.get("GENERATED", "20"))
"""For each schema. GENERATED=200 gives the figures in the docs."""
AWKWARD = [
    "a INT, b INT, s STRING, d DOUBLE, p BOOLEAN",
    "`select` STRING, `a b` DECIMAL(10,2), r1 TIMESTAMP_NTZ, `{0}` VARCHAR(3)",
    "m MAP<STRING, INT>, xs ARRAY<STRING>, st STRUCT<`x y`: DOUBLE, z: ARRAY<INT>>",
    "c STRING COLLATE UTF8_LCASE, s STRING, i INTERVAL DAY TO SECOND",
]
SCHEMAS = [*AWKWARD, *sample(strategies.schemas(), seed=0, count=6)]
SHOP = {"orders": "id BIGINT NOT NULL, amount DECIMAL(10,2), customer BIGINT", "order lines": "id BIGINT, item STRING"}


def schemas_for(spark):
    return [schema for schema in SCHEMAS if "COLLATE" not in schema or spark.installation.release >= (4, 0)]


def tables(schema):
    return tuple(ddl.table_of(name, fields) for name, fields in ddl.read_tables(schema).items())


def rejected(spark, schema, queries):
    """Each query that Spark does not take, or to whose columns it gives other types."""
    with spark.scope() as scope:
        cases = [Case(sql, tables(schema), MODES["both"][i % 2]) for i, (sql, _) in enumerate(queries)]
        plans = [spark.plan(f"{scope}/q", case, Setup(), optimize=False, trees=False) for case in cases]
        for plan, (sql, types) in zip(plans, queries, strict=True):
            try:
                if [type for _, type in plan.value.columns] != types:
                    yield f"{sql}: {[type.sql for _, type in plan.value.columns]}"
            except RejectedError as error:
                yield f"{sql}: {str(error)[:200]}"


def typed(queries):
    return [(query.sql, [column.type for column in query.columns]) for query in queries]


def test_99_in_100_expressions_analyze_and_have_their_type(spark):
    failures, count = [], 0
    for schema in schemas_for(spark):
        for type in ("BOOLEAN", tables(schema)[0].columns[0].type.sql):
            strategy = strategies.expressions(type, schema=schema, allow_nondeterminism=True)
            found = sample(strategy, seed=schema, count=COUNT)
            failures += rejected(spark, schema, [(f"SELECT {e} FROM t", [e.type]) for e in found])
            count += len(found)
    print(f"{len(failures)} of {count}", *failures, sep="\n")
    assert len(failures) <= count / 100


def test_99_in_100_queries_analyze_and_have_their_columns(spark):
    failures, count = [], 0
    for i, schema in enumerate([*schemas_for(spark), SHOP]):
        found = sample(strategies.queries(schema=schema, allow_nondeterminism=i % 2 == 0), seed=i, count=COUNT)
        failures += rejected(spark, schema, typed(found))
        count += len(found)
    print(f"{len(failures)} of {count}", *failures, sep="\n")
    assert len(failures) <= count / 100


def test_a_query_that_is_changed_by_structure_keeps_its_columns(spark):
    found = sample(strategies.queries(schema=AWKWARD[0]), seed=0, count=60)
    changed = [
        sample(generated(lambda c, q=query: restructured(Writer(c, Vocabulary([], [INT])), q)), seed=0, count=1)[0]
        for query in found
    ]
    assert all(old != new and old.columns == new.columns for old, new in zip(found, changed, strict=True))
    assert list(rejected(spark, AWKWARD[0], typed(changed))) == []


def comparators(spark, schema, queries, **options):
    [table] = tables(schema)
    types = [column.type for column in table.columns]
    found = sample(strategies.rows(schema, min_size=1, **options), seed=0, count=12)
    databases = [{"t": tuple(tuple(map(from_python, row, types)) for row in rows)} for rows in found]
    for i, query in enumerate(queries):
        with Executor(spark, Case(str(query), (table,), MODES["both"][i % 3 // 2]), databases, Setup()) as executor:
            yield Comparator(executor)


@pytest.mark.parametrize("schema", [AWKWARD[0], "n DECIMAL(38,18), l BIGINT, dt DATE, xs ARRAY<INT>"])
@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("option", ["allow_errors", "allow_nulls"])
def test_an_expression_raises_or_is_null_only_if_allowed(spark, schema, option, allowed):
    types = [column.type.sql for column in tables(schema)[0].columns]
    found = [
        f"SELECT {e} FROM t"
        for type in types
        for e in sample(strategies.expressions(type, schema=schema, **{option: allowed}), seed=0, count=COUNT // 2)
    ]
    offending = [
        c.executor.case.query
        for c in comparators(spark, schema, found, allow_nulls=option != "allow_nulls")
        for outcome in c.executor.run(c.executor.unoptimized).outcomes
        if (outcome.error if option == "allow_errors" else (None,) in outcome.rows)
    ]
    assert bool(offending) == allowed, offending[:3]


@pytest.mark.slow
@pytest.mark.parametrize("allowed", [False, True])
def test_the_rows_of_a_query_depend_on_ties_only_if_allowed(spark, allowed):
    clauses = ["OVER", "ORDER BY", "LIMIT"]
    strategy = strategies.queries(
        schema="p BOOLEAN, q BOOLEAN", clauses=clauses, allow_errors=False, allow_nondeterminism=allowed
    )
    found = comparators(spark, "p BOOLEAN, q BOOLEAN", sample(strategy, seed=0, count=40))
    assert any(not c.determinism(c.executor.unoptimized, i).rows for c in found for i in range(12)) == allowed
