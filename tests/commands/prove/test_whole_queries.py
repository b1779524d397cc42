import json
from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.inputs.pairs import Pair, read_pairs
from verifier.ir.trees import deep_recursion
from verifier.smt.prove.bounded.operators.generators import SHORT

CASES = Path(__file__).parents[2] / "cases"
SCHEMA = str(CASES / "queries-schema.sql")
PAIRS = [json.loads(line) for line in (CASES / "query-pairs.jsonl").read_text().splitlines()]
# Each keeps z3 busy for over ten seconds.
HARD = {"limit-5", "limit-6", "same-aggregate-1"}
PEERS = Path(__file__).parents[4] / "shared" / "peer-pairs"


@pytest.fixture(scope="module")
def answer(spark):
    prover = Prover(spark, Options(ansi="off"), Limits(timeout=60))

    def answer_pair(before, after, schema=SCHEMA):
        with deep_recursion():
            return prover.answer(Pair("p", before, after, schema))

    return answer_pair


def with_its_tier(pair):
    return pytest.param(pair, id=pair["id"], marks=pytest.mark.thorough if pair["id"] in HARD else pytest.mark.slow)


@pytest.mark.parametrize("pair", [with_its_tier(pair) for pair in PAIRS])
def test_query_pair_gets_its_verdict(answer, pair):
    result = answer(pair["before"], pair["after"])
    assert ("holds" if result else result.verdict) == pair["verdict"], str(result)
    assert not any("disagree" in note for note in result.notes)


def test_a_witness_is_the_smallest_and_obeys_the_schema(answer):
    result = answer("SELECT DISTINCT team FROM players WHERE team > 0", "SELECT team FROM players WHERE team > 0")
    assert {name: len(rows) for name, rows in result.counterexample.tables.items()} == {"players": 2, "teams": 1}


def test_bounded_says_its_bound_and_what_it_rests_on(spark, answer):
    before, after = "SELECT count(*) FROM teams", "SELECT count(city) + count_if(city IS NULL) FROM teams"
    result = answer(before, after)
    assert (result.verdict, result.bound) == ("bounded", 3)
    assert "the tables obey their keys and references" in result.assumptions
    assert Prover(spark, Options(bound=5), Limits()).answer(Pair("p", before, after, SCHEMA)).bound == 5


def test_a_query_with_no_table_is_proved(answer):
    assert answer("SELECT sum(x) FROM VALUES (1), (2) AS v (x)", "SELECT 3L").verdict == "proved"


def test_a_nondeterministic_result_is_neither_proved_nor_refuted(answer):
    result = answer("SELECT a FROM (SELECT a FROM t LIMIT 1) WHERE a > 0", "SELECT a FROM t WHERE a > 0 LIMIT 1")
    assert (result.verdict, "nondeterministic result" in result.reason) == ("unknown", True)


def test_what_is_not_modelled_is_still_searched(answer):
    before, after = (f"SELECT stack(2, {values}) FROM t" for values in ("a, a", "a, 0"))
    assert answer(before, after, "a INT").verdict == "refuted"


def test_an_exploded_column_is_bounded_in_length_and_says_so(answer):
    before, outer = (f"SELECT {name}(xs) AS x FROM t" for name in ("explode", "explode_outer"))
    assert answer(before, outer, "xs ARRAY<INT>").verdict == "refuted"
    result = answer(
        f"SELECT count(*) FROM ({before})", f"SELECT count(x) + count_if(x IS NULL) FROM ({before})", "xs ARRAY<INT>"
    )
    assert (result.verdict, result.assumptions) == ("bounded", (SHORT,))
    result = answer("SELECT explode(array(a, b)) FROM t", "SELECT a FROM t UNION ALL SELECT b FROM t", "a INT, b INT")
    assert (result.verdict, result.assumptions) == ("bounded", ())


def test_a_side_that_spark_misreads_is_pointed_out(answer):
    spelt_out = """SELECT CASE WHEN EXISTS (SELECT 1 FROM u WHERE c = b) THEN true
        WHEN (SELECT count(*) FROM u) = 0 THEN false
        WHEN b IS NOT NULL AND (SELECT count(*) - count(c) FROM u) = 0 THEN false END FROM t"""
    result = answer("SELECT b IN (SELECT c FROM u) FROM t", spelt_out)
    assert result.verdict == "refuted"
    assert any("answer to BEFORE is not SQL's" in note for note in result.notes)


@pytest.mark.thorough
@pytest.mark.skipif(not PEERS.exists(), reason="SQLSolver's pairs are not here")
def test_the_pairs_of_sqlsolver(answer):
    pairs = list(read_pairs(PEERS / "pairs.jsonl", Pair("", "", "")))
    results = {pair.id: answer(pair.before, pair.after, str(PEERS / "schema.sql")) for pair in pairs}
    refuted = {id: result.counterexample for id, result in results.items() if result.verdict == "refuted"}
    # Their authors take all to be equivalent. In Spark, six change a type, and one is wrong for some letters.
    retyped = {id for id, witness in refuted.items() if witness.before.types != witness.after.types}
    assert retyped == {"s29", "s31", "s32", "s39", "s40", "s58"}
    assert set(refuted) - retyped == {"s45"}
    assert sum(result.verdict == "proved" for result in results.values()) >= 112
