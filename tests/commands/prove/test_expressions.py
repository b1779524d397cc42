import json
import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import strategies as st

from verifier.campaign.cases.rows import rows_for
from verifier.campaign.options import MODES, Options
from verifier.commands.prove.command import Limits, Prover
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.ir import types
from verifier.ir.case import Case
from verifier.ir.trees import deep_recursion
from verifier.oracles.compare.comparator import Comparator
from verifier.smt.encode.operators import FORMS
from verifier.smt.prove.prover import Question, prove
from verifier.spark.errors import RejectedError
from verifier.spark.executor import Executor, interpreted
from verifier.spark.session import Setup
from verifier.spark.switches import MATCH_CALLS_BY_SEED
from verifier.strategies.cases import projection, selection
from verifier.strategies.choices import DrawnChoices
from verifier.strategies.mutation import mutated
from verifier.strategies.sampling import sample
from verifier.strategies.tables import tables_of
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

CASES = Path(__file__).parents[2] / "cases"
PAIRS = [json.loads(line) for line in (CASES / "pairs.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def prover(spark):
    return Prover(spark, Options(), Limits(timeout=60))


def answer(prover, before, after, schema="a INT, b INT, s STRING", **more):
    with deep_recursion():
        return prover.answer(Pair("p", before, after, schema, **more))


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["id"])
def test_pair_gets_its_verdict(spark, prover, pair):
    if tuple(pair.get("since", ())) > spark.installation.release:
        pytest.skip("not in this Spark")
    given = {key: pair[key] for key in ("before", "after", "ansi", "as_predicate") if key in pair}
    result = answer(prover, schema=str(CASES / "pairs-schema.sql"), **given)
    assert result.verdict == ("proved" if pair["right"] else "refuted"), str(result)
    assert not any("disagree" in note for note in result.notes)


def test_overflow_depends_on_the_mode_and_the_direction(prover):
    result = answer(prover, "a + 1 > a", "a IS NOT NULL", as_predicate=True)
    assert result.modes == {"on": "proved", "off": "refuted"}
    assert result.counterexample.tables == {"t": ({"a": "2147483647"},)}
    assert ("a + 1", "-2147483648") in result.counterexample.before_values
    assert answer(prover, "a IS NOT NULL", "a + 1 > a", as_predicate=True, ansi=True).counterexample.kind == "new-error"


def test_witnesses_are_plain(prover):
    assert answer(prover, "a * 3 + b", "a * 3 - b").counterexample.tables == {"t": ({"a": "0", "b": "1"},)}
    assert answer(prover, "s || 'x'", "'x' || s").counterexample.tables == {"t": ({"s": "'a'"},)}


def test_the_solver_finds_the_one_value(prover):
    assert answer(prover, "a * 7 = 864192", "a <> a", ansi=True).counterexample.tables == {"t": ({"a": "123456"},)}


def test_a_lost_error_is_noted_and_fails_only_when_strict(spark, prover):
    pair = {"before": "a + 1 - 1", "after": "a", "ansi": True}
    assert "--strict" in answer(prover, **pair).notes[0]
    assert answer(Prover(spark, Options(strict=True), Limits()), **pair).counterexample.kind == "lost-error"


def test_an_unknown_function_is_not_assumed_to_raise_with_its_argument(prover):
    assert (
        answer(prover, "elt(1, 'x', CAST(6 DIV (a - a) AS STRING))", "IF(a IS NULL, 'x', 'y')", ansi=True).verdict
        == "refuted"
    )


def test_what_is_neither_proved_nor_refuted_says_why(prover):
    result = answer(prover, "reverse(reverse(s))", "s")
    assert (result.verdict, "reverse" in result.reason) == ("unknown", True)


def test_the_clock_is_no_constant(prover):
    assert answer(prover, "year(current_date())", "2020").verdict == "unknown"
    assert answer(prover, "current_date() >= current_date()", "true").verdict == "proved"


def test_a_declaration_is_listed_as_an_assumption(prover):
    result = answer(prover, "md5(s) = 'x'", "s IS NOT NULL AND md5(s) = 'x'", as_predicate=True)
    assert "md5 is null-intolerant" in result.assumptions


def test_a_renamed_column_is_pointed_out(prover):
    assert answer(prover, "SELECT a FROM t", "SELECT a AS z FROM t").notes == ("Columns are renamed: a to z.",)


def test_long_chains_need_no_recursion(prover):
    chain, members = " OR ".join(f"a = {i}" for i in range(1500)), ", ".join(map(str, range(1500)))
    assert answer(prover, chain, f"a IN ({members})", ansi=True).verdict == "proved"


@pytest.mark.parametrize(
    ("before", "schema", "message"),
    [
        ("a +* 1", "a INT", r"(?s)In BEFORE: .*PARSE_SYNTAX_ERROR.*pos"),
        ("1 + nope", "a INT", r"(?s)UNRESOLVED_COLUMN.*line 1 pos 4"),
        ("a", "a INTT", r"(?s)In the schema: .*INTT"),
        ("a", None, "--schema"),
        ("a FROM t --", "a INT", "PARSE_SYNTAX_ERROR"),
        ("'open", "a INT", "never closed"),
        ("(" * 500 + "a" + ")" * 500, "a INT", "nested more than"),
        ("missing.sql", "a INT", "no file missing.sql"),
    ],
)
def test_bad_input_names_its_cause(prover, before, schema, message):
    with pytest.raises(VerifierError, match=message):
        answer(prover, before, "a", schema)


@st.composite
def near_pairs(draw, vocabulary):
    writer = Writer(DrawnChoices(draw), vocabulary)
    if writer.chance(0.3):
        before = selection(writer, lambda w: w.varying(types.BOOLEAN, 3))
    else:
        before = projection(writer, lambda w: w.varying(w.type(), 3))
    return before, mutated(writer, before)


@pytest.mark.slow
def test_no_pair_is_proved_that_differs_on_spark(spark):
    """PAIRS=20000 makes it a campaign."""
    count, seed = int(os.environ.get("PAIRS", "250")), os.environ.get("PAIRS_SEED", "0")
    forms = [form for form in FORMS if form.since <= spark.installation.release]
    vocabulary = Vocabulary(forms, (*types.ATOMS, types.INT, types.INT_ARRAY, types.PAIR))
    verdicts = Counter()
    for i, (before, after) in enumerate(sample(near_pairs(vocabulary), seed=seed, count=count)):
        case = Case(before.sql, tables_of(before, after), MODES["both"][i % 2])
        with Executor(spark, case, [], Setup(MATCH_CALLS_BY_SEED)) as executor:
            other, comparator = interpreted(executor.new_handle()), Comparator(executor)
            try:
                spark.plan(
                    other.plan,
                    Case(after.sql, case.tables, case.settings),
                    executor.reference,
                    optimize=False,
                    trees=False,
                ).wait()
                executor.analyze()
            except RejectedError:
                verdicts["rejected"] += 1
                continue
            trees = spark.trees(executor.unoptimized.plan, other.plan)
            comparator.tolerance = comparator.tolerance.shared_with(trees[1])

            def differs(databases, executor=executor, comparator=comparator, other=other):
                executor.use(databases)
                executor.start(executor.unoptimized, other)
                return comparator.first_differences(executor.unoptimized, other) if databases else {}

            # Only its own witnesses may stop the prover, or a wrong proof would never be attempted.
            verdict = prove(*trees, Question(refuted=lambda witnesses: bool(differs(witnesses)))).verdict
            verdicts[verdict] += 1
            if verdict == "proved":
                found = differs(rows_for(case.tables, trees, seed=i, count=60))
                assert not found, f"{after.sql}\n{case.text(executor.databases[min(found.values())])}"
    print(dict(verdicts))
    assert verdicts["proved"] > count / 20
    assert verdicts["rejected"] < count / 10
