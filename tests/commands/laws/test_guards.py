"""What a refutation shows, and the guards that are found after it."""

import pytest

IN_COALESCING = ("x = a OR q OR x = b", "x IN (a, b) OR q")


@pytest.mark.parametrize("type", ["INT", pytest.param("T", marks=pytest.mark.thorough)])
def test_the_guards_make_the_law_hold_and_dropping_any_one_refutes_it(prove, type):
    law = (*IN_COALESCING, f"x {type}, a {type}, b {type}, q BOOLEAN")
    [remedy] = prove(*law).holds_with
    assert set(remedy.assume) == {"deterministic(x)", "deterministic(b)", "deterministic(q)", "never_raises(b)"}
    assert (remedy.ansi, remedy.other_types, remedy.each_is_needed) == (None, (), True)
    assert prove(*law, remedy.assume).verdict == "proved"
    for dropped in remedy.assume:
        assert prove(*law, set(remedy.assume) - {dropped}).verdict == "refuted"


def test_a_refutation_is_a_pair_of_real_sql(prove):
    counterexample = prove("p AND q", "q AND p", "p BOOLEAN, q BOOLEAN").counterexample
    assert counterexample.holes == {"p": "p", "q": "(6 / q_n > 1)"}
    *_, before, after = counterexample.sql.split(";\n")[:-1]
    assert prove(before, after, schema="p BOOLEAN, q_n INT", ansi=True).verdict == "refuted"


def test_the_types_at_which_it_holds(prove):
    result = prove("IF(x = y, x, y)", "y", "x T, y T", ["deterministic(x, y)"])
    assert result.counterexample.types == {"T": "DOUBLE"}
    [remedy] = result.holds_with
    failing = {types["T"] for types in remedy.other_types}
    assert {"FLOAT", "ARRAY<DOUBLE>"} < failing and all("DOUBLE" in t or "COLLATE" in t for t in failing - {"FLOAT"})
    assert {"T": "ARRAY<INT>"} in remedy.types and remedy.assume == ()


@pytest.mark.parametrize(
    ("before", "after", "holes", "expected"),
    [
        ("x + 1 > y", "x >= y", "x INT, y INT", ["holds with --ansi on"]),
        ("x IS NULL AND y IS NULL", "false", "x INT, y INT", [f"holds with --assume 'not_null({h})'" for h in "xy"]),
        ("x + 1", "x", "x INT", []),
    ],
)
def test_a_mode_alternatives_or_nothing(prove, before, after, holes, expected):
    assert sorted(map(str, prove(before, after, holes).holds_with)) == expected


def test_a_guard_that_only_sparks_runs_ask_for(prove, spark):
    """z3 proves it, but Spark hoists the operand of BETWEEN out from behind the AND."""
    law = ("IF(g, x BETWEEN 1 AND 2, false)", "g IS TRUE AND x BETWEEN 1 AND 2", "g BOOLEAN, x INT")
    assert [remedy.assume for remedy in prove(*law, ansi=False).holds_with] == [("never_raises(x)",)]


def test_a_guard_that_contradicts_an_assumption_is_not_offered(prove):
    assert prove("x", "1", "x INT", ["x IS NULL"]).holds_with == ()


@pytest.mark.thorough
def test_a_hole_in_group_by_does_not_make_the_others_deterministic(prove):
    sides = (f"SELECT k, {test} FROM (SELECT f(a) AS k FROM t GROUP BY f(a))" for test in ("g(k) <=> g(k)", "true"))
    result = prove(*sides, "f(INT) INT, g(INT) INT", schema="a INT", ansi=True)
    assert result.holds_with and all("deterministic(g)" in remedy.assume for remedy in result.holds_with)
