"""Pairs that take many tables or many rows to tell apart."""

from pathlib import Path

import pytest

from tests.builders import STAR_QUERY
from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.commands.prove.decision import OUT_OF_BUDGET
from verifier.inputs.pairs import Pair
from verifier.ir.trees import deep_recursion

SHOP = str(Path(__file__).parents[2] / "cases" / "shop.sql")
SLIPS = {
    "comparison": ("size > 500", "size >= 500"),
    "constant": ("'Ulm'", "'Bonn'"),
    "dropped conjunct": ("AND buyer = buyers.id", ""),
    "subquery": ("AND reason <> 'gift'", ""),
    "distinct": ("sum(amount", "sum(DISTINCT amount"),
    "count": ("count(*) >= 20", "count(*) > 20"),
    "limit": ("LIMIT 50", "LIMIT 51"),
}


def answer(spark, before, after, schema, **limits):
    with deep_recursion():
        return Prover(spark, Options(ansi="on"), Limits(**{"timeout": 60, **limits})).answer(
            Pair("p", before, after, schema)
        )


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_a_query_of_six_tables_is_refuted(spark, slip):
    query = STAR_QUERY.replace("HAVING count(*) >= 20", "") if slip == "limit" else STAR_QUERY
    result = answer(spark, query, query.replace(*SLIPS[slip]), SHOP)
    assert result.verdict == "refuted", str(result)
    assert len(str(result).splitlines()) < 30


def test_its_refactoring_is_proved(spark):
    after = STAR_QUERY.replace("year(on_date) = 2021", "on_date >= DATE '2021-01-01' AND on_date < DATE '2022-01-01'")
    after = after.replace("shops, ", "(SELECT * FROM shops WHERE size > 500) shops, ").replace("AND size > 500", "")
    assert answer(spark, STAR_QUERY, after, SHOP).verdict == "proved"


def test_many_equal_rows_are_one_line(spark):
    before, after = (f"SELECT a FROM t GROUP BY a HAVING count(*) {test} 300" for test in (">=", ">"))
    result = answer(spark, before, after, "a INT")
    assert len(result.counterexample.tables["t"]) == 300
    assert "a = NULL, 300 times" in str(result)
    assert "SELECT CAST(NULL AS INT) FROM range(300)" in result.counterexample.sql


def test_many_different_rows_are_a_range(spark):
    before, after = (
        f"SELECT b FROM (SELECT b, dense_rank() OVER (ORDER BY b) r FROM t) WHERE r {test} 100" for test in ("<=", "<")
    )
    shown = str(answer(spark, before, after, "b INT"))
    assert "id, for each id in range(100)" in shown
    assert "100 rows, of which only this side has" in shown


def test_a_pair_that_runs_out_of_budget_does_not_pass(spark):
    result = answer(spark, STAR_QUERY, STAR_QUERY, SHOP, budget=1e-6)
    assert (result.verdict, result.reason) == ("unknown", OUT_OF_BUDGET)
