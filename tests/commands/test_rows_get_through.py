from pathlib import Path

import pytest

from tests.builders import STAR_QUERY
from verifier.campaign.cases.solved_rows import rows_through
from verifier.commands.query import Request, check_queries
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Script
from verifier.ir.case import Case, Column, Table
from verifier.ir.series import series_of, stepped
from verifier.ir.types import DATE, INT, STRING, TIMESTAMP, decimal
from verifier.ir.values import scaled
from verifier.smt.prove.solver import Effort
from verifier.spark.executor import Executor
from verifier.spark.session import Setup

SHOP = str(Path(__file__).parents[1] / "cases" / "shop.sql")


def solved(spark, sql):
    """Each database with the number of rows that it gives."""
    [query] = Script(spark, Setup(), read_schema(spark, Setup(), SHOP, {})).read(sql)
    with Executor(spark, query.case, [], Setup()) as executor:
        executor.use(rows_through(executor, Effort(seconds=60), seed=0, count=24))
        outcomes = executor.run(executor.unoptimized).outcomes
        return [(database, len(outcome.rows)) for database, outcome in zip(executor.databases, outcomes, strict=True)]


@pytest.mark.parametrize(
    "sql",
    [
        STAR_QUERY,
        "SELECT id FROM sales s WHERE price > (SELECT 1.2 * avg(price) FROM sales WHERE item = s.item)",
        "SELECT item FROM sales GROUP BY item HAVING sum(amount * price) / sum(amount) BETWEEN 17 AND 18 "
        "AND count(DISTINCT buyer) = 12",
        "SELECT * FROM (SELECT amount - lag(amount) OVER (PARTITION BY shop ORDER BY day) d FROM sales) WHERE d = 77",
        "SELECT town FROM shops WHERE size = 4711 INTERSECT SELECT name FROM buyers EXCEPT SELECT brand FROM items",
        "SELECT id FROM shops WHERE size = 4711 AND soundex(town) = soundex('Ulm')",
    ],
    ids=["star", "correlated", "ratio", "window", "sets", "unknown function"],
)
def test_the_first_database_gives_rows(spark, sql):
    assert solved(spark, sql)[0][1] > 0


def test_each_condition_is_tried_at_its_edge_and_each_join_with_no_match_and_two(spark):
    found = solved(spark, "SELECT amount FROM sales JOIN shops ON shop = shops.id WHERE size > 500")
    assert {499, 500, 501, None} <= {size for database, _ in found for *_, size in database["shops"]}
    assert {(0, 0), (1, 1), (2, 2)} <= {(len(database["shops"]), rows) for database, rows in found}


def test_the_summary_counts_the_inputs_that_gave_rows(run):
    report = run(check_queries, Request(inline=(STAR_QUERY,), schema=SHOP, variations=0, examples=4), ansi="on")
    [query] = report.queries
    assert report.outcome == "passed"
    assert 0 < query.inputs_with_rows < query.inputs


@pytest.mark.parametrize("select", ["a", "count(*)"])
def test_a_query_that_never_gives_rows_is_inconclusive(run, select):
    sql = f"SELECT {select} FROM t WHERE a > 5 AND a < 3"
    report = run(check_queries, Request(inline=(sql,), schema="a INT", variations=0), ansi="on")
    assert report.outcome == "inconclusive"
    assert "gave no rows" in report.doubts[0]


def test_a_compact_script_makes_the_very_rows(spark):
    types = (INT, STRING, DATE, TIMESTAMP, decimal(7, 2), INT)
    first = (5, "it's", 18_262, 10**15, scaled(150, types[4]), None)
    rows = tuple(tuple(stepped(v, t, -i) for v, t in zip(first, types, strict=True)) for i in range(9))
    table = Table("t", tuple(Column(f"c{i}", type) for i, type in enumerate(types)))
    assert [series.count for series in series_of(rows, types)] == [1, 8]
    case = Case("SELECT * FROM t ORDER BY c0 DESC", (table,), history=tuple(table.statements(rows, compact=True)))
    assert tuple(spark.query(case, {}, Setup()).rows) == rows
