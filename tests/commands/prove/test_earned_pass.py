"""Pairs at the prover's edges, each with the verdict that it must get. The labels are model-labelled."""

import json
from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.ir.trees import deep_recursion

FILES = sorted((Path(__file__).parents[2] / "cases" / "verdicts").glob("*.jsonl"))
PAIRS = {f"{path.stem}/{pair['id']}": pair for path in FILES for pair in map(json.loads, path.read_text().splitlines())}
LONGEST = ("reach/dup-count-vs-exists", "rules/sort-by-then-limit")


def answer(spark, before, after, schema="a INT, b INT", ansi=True, as_predicate=False, **options):
    with deep_recursion():
        pair = Pair("p", before, after, schema, ansi, as_predicate)
        return Prover(spark, Options(**options), Limits(timeout=30)).answer(pair)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.thorough] * (name in LONGEST)) for name in PAIRS]
)
def test_pair_gets_just_what_it_earns(spark, name):
    pair = PAIRS[name]
    if tuple(pair.get("since", ())) > spark.installation.release:
        pytest.skip("not in this Spark")
    try:
        result = answer(
            spark, pair["before"], pair["after"], pair["schema"], pair.get("ansi"), pair.get("as_predicate")
        )
        verdict, said = result.verdict, str(result)
    except VerifierError as error:
        verdict, said = "refused", str(error)
    assert verdict in pair["expect"].split("|"), said
    assert pair.get("says", "") in said
    assert "disagree" not in said


def test_a_larger_bound_reaches_a_count(spark):
    pair = [
        f"SELECT a FROM t GROUP BY a HAVING {test}" for test in ("count(*) >= 3", "count(b) + count_if(b IS NULL) > 2")
    ]
    assert "--bound 4" in answer(spark, *pair).reason
    assert answer(spark, *pair, bound=4).verdict == "bounded"


def test_variables_come_from_the_caller(spark):
    pair = "a > ${low}", "a >= ${high}"
    assert answer(spark, *pair, variables={"low": "1", "high": "2"}).verdict == "proved"
    assert answer(spark, *pair, variables={"low": "1", "high": "1"}).verdict == "refuted"


def test_a_set_wins_over_the_command_line(spark):
    pair = "SET TIME ZONE 'UTC'; SELECT hour(timestamp_seconds(0))", "SELECT hour(timestamp_seconds(0))"
    result = answer(spark, *pair, conf=(("spark.sql.session.timeZone", "Asia/Tokyo"),))
    assert (result.counterexample.before.rows, result.counterexample.after.rows) == ((("0",),), (("9",),))


@pytest.mark.parametrize("setting", [("spark.sql.warehouse.dir", "x"), ("spark.sql.ansi.enabled", "maybe")])
def test_a_setting_that_cannot_be_made_is_refused(spark, setting):
    with pytest.raises(VerifierError, match=setting[0]):
        answer(spark, "a", "a", conf=(setting,))


def test_the_witness_script_holds_each_sides_own_settings_and_views(spark):
    before = "SET TIME ZONE 'Asia/Tokyo'; CREATE TEMP VIEW v AS SELECT hour(ts) AS h FROM t; SELECT h FROM v"
    after = "CREATE TEMP VIEW v AS SELECT hour(ts) AS h FROM t; SELECT h FROM v"
    lines = answer(spark, before, after, "ts TIMESTAMP").counterexample.sql.splitlines()
    assert lines[1] == "SET spark.sql.session.timeZone=Asia/Tokyo;"
    assert lines[-3:] == [
        "RESET spark.sql.session.timeZone;",
        "CREATE TEMPORARY VIEW v_2 AS SELECT hour(ts) AS h FROM t;",
        "SELECT h FROM v_2 AS v;",
    ]


def test_a_crash_on_one_pair_does_not_end_the_batch(spark):
    pairs = [Pair("bad", "a", "a", schema=7, origin="line 1"), Pair("good", "a", "a", "a INT", origin="line 2")]
    report = Prover(spark, Options(), Limits()).answer_all(pairs)
    assert [proof.id for proof in report.proofs] == ["good"]
    assert report.errors[0].startswith("line 1 (bad): The verifier crashed")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("NOT " * 50_000 + "true", "nested more than 2000"),
        ("- " * 50_000 + "a", "nested more than 2000"),
        ("a" + " + a" * 50_000, "nested more than 2000"),
        ("CASE WHEN true THEN " * 5_000 + "1" + " END" * 5_000, "nested more than 400"),
        ("SELECT 1" + " UNION ALL SELECT 1" * 5_000, "nested more than 2000"),
        ("SELECT " + "1, " * 5_000_000 + "1", "more than 2,000,000 characters"),
    ],
    ids=["not", "minus", "plus", "case", "union", "long"],
)
def test_what_is_too_deep_or_too_long_is_refused(spark, sql, message):
    with pytest.raises(VerifierError, match=message):
        answer(spark, sql, "a")
