"""What counts as the same result. The expected verdicts are model-labelled."""

import json
from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair, read_pairs
from verifier.ir.trees import deep_recursion

FILE = Path(__file__).parents[2] / "cases" / "sameness.jsonl"
EXPECTED = [json.loads(line) for line in FILE.read_text().splitlines()]
PAIRS = list(zip(read_pairs(FILE, Pair("", "", "")), EXPECTED, strict=True))


@pytest.mark.parametrize(("pair", "expected"), PAIRS, ids=[expected["id"] for expected in EXPECTED])
def test_an_option_accepts_just_its_difference(spark, pair, expected):
    if isinstance(pair, VerifierError):
        verdict, said = "refused", str(pair)
    else:
        with deep_recursion():
            result = Prover(spark, Options(), Limits(timeout=30)).answer(pair)
        verdict, said = result.verdict, str(result)
    assert verdict == expected["expect"], said
    assert expected.get("says", "") in said
    assert "disagree" not in said


@pytest.mark.thorough
def test_the_fixture_applies_them_to_dataframes(verifier):
    def before(t):
        return t.select("a", (t.b * 0.1 * 3).alias("c"))

    def after(t):
        return t.select((t.b * 0.3).alias("c"), t.a.cast("long").alias("a"), t.b)

    options = {"by_name": True, "allow_new_columns": True, "ignore_types": True, "tolerance": 1e-9}
    verifier.assert_rewrite(before, after, schema="a INT, b INT", ansi=True, **options)
    for left_out in options:
        others = {name: value for name, value in options.items() if name != left_out}
        with pytest.raises(AssertionError, match="refuted"):
            verifier.assert_rewrite(before, after, schema="a INT, b INT", ansi=True, **others)


@pytest.mark.slow
def test_rows_from_a_file_can_refute_what_no_search_finds(spark, tmp_path):
    (tmp_path / "t.csv").write_text("s\nplain\nopen sesame\n")
    pair = Pair("p", "SELECT s FROM t", "SELECT s FROM t WHERE s IS NULL OR crc32(s) <> crc32(reverse('emases nepo'))")
    result = Prover(spark, Options(ansi="on"), Limits(), [f"t={tmp_path / 't.csv'}"]).answer(pair)
    assert result.counterexample.tables == {"t": ({"s": "'open sesame'"},)}
