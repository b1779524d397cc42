import pytest

from verifier.ir.trees import project, table
from verifier.ir.types import BOOLEAN, INT
from verifier.rules import BUILT_IN
from verifier.rules.law import placeholder, predicate
from verifier.rules.lazy_with.laws import between, written
from verifier.rules.null_intolerance.laws import below_join
from verifier.smt.prove.prover import prove

LAWS = {law.name: law for rule in BUILT_IN.values() for law in rule.laws()}


def has_witness(before, after):
    proof = prove(*(project([side], table("t", [])) for side in (before, after)))
    return proof.verdict == "unknown" and bool(proof.witnesses)


@pytest.mark.parametrize("name", LAWS)
def test_law_is_proved(name):
    assert {prove(*rewrite).verdict for rewrite in LAWS[name].rewrites} == {"proved"}


def test_a_member_that_may_raise_cannot_move():
    x, a, m = (placeholder(name, INT, deterministic=True) for name in "xam")
    other = placeholder("other", BOOLEAN, deterministic=True)
    before = predicate("Or", predicate("Or", predicate("In", x, a), other), predicate("In", x, m))
    assert has_witness(before, predicate("Or", predicate("In", x, a, m), other))


def test_two_nondeterministic_calls_are_not_one_subject():
    first, second, a, b = (placeholder(name, INT) for name in ("first", "second", "a", "b"))
    before = predicate("Or", predicate("In", first, a), predicate("In", second, b))
    assert has_witness(before, predicate("In", first, a, b))


def test_a_nondeterministic_definition_cannot_be_inlined():
    definition = placeholder("definition", INT)
    assert has_witness(written(definition, between), between(definition))


@pytest.mark.parametrize(
    ("kind", "left"), [("LeftOuter", True), ("LeftAnti", True), ("RightOuter", False), ("FullOuter", True)]
)
def test_not_null_cannot_move_to_a_preserved_side(kind, left):
    proof = prove(*below_join(kind, left=left))
    assert proof.verdict == "unknown"
    assert (None,) in proof.witnesses[0]["t" if left else "u"]
