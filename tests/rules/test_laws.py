import json

import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover, proved_laws
from verifier.inputs.pairs import Pair, read_pairs
from verifier.rules import BUILT_IN


def laws_of(rule):
    return list(read_pairs(BUILT_IN[rule].laws, Pair("", "", "")))


@pytest.mark.parametrize("rule", BUILT_IN)
def test_the_gate_proves_each_law(spark, rule):
    if BUILT_IN[rule].since > spark.installation.release:
        pytest.skip("This Spark has nothing for the rule to rewrite.")
    assert proved_laws(spark, BUILT_IN[rule].laws) == {law.id: True for law in laws_of(rule)}


@pytest.mark.thorough
@pytest.mark.parametrize("rule", BUILT_IN)
def test_so_does_prove_with_sparks_runs(spark, rule):
    assert {result.verdict for result in Prover(spark, Options(), Limits()).answer_all(laws_of(rule)).proofs} == {
        "proved"
    }


def test_the_gate_proves_no_law_without_its_guard(spark, tmp_path):
    moved = next(law for law in laws_of("in-coalescing") if "moves across" in law.id)
    weakened = [
        {"before": moved.before, "after": moved.after, "holes": moved.holes, "assume": [*{*moved.assume} - {guard}]}
        for guard in moved.assume
    ]
    inlined = {"before": "nullif(x, y)", "after": "IF(x = y, NULL, x)", "holes": "x INT, y INT"}
    left, right = (
        next(law for law in laws_of("null-intolerance") if law.id.endswith(f"{side} of INNER JOIN"))
        for side in ("left", "right")
    )
    preserved = [
        {
            "before": law.before.replace("INNER", kind),
            "after": law.after.replace("INNER", kind),
            "holes": law.holes,
            "schema": law.schema,
        }
        for law, kind in ((left, "LEFT"), (left, "LEFT ANTI"), (left, "FULL"), (right, "RIGHT"))
    ]
    (tmp_path / "laws.jsonl").write_text("\n".join(map(json.dumps, [*weakened, inlined, *preserved])))
    assert list(proved_laws(spark, tmp_path / "laws.jsonl").values()) == [False] * 9
