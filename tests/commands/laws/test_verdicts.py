"""The laws in tests/cases, and what a hole, a type variable and an assumption mean."""

import json
import re
from pathlib import Path

import pytest

from verifier.errors import VerifierError

CASES = Path(__file__).parents[2] / "cases"
# The result is nondeterministic without the rewrite, so no run can tell that AFTER is wrong.
UNDECIDED = {"PushPredicateThroughNonJoin/collated-grouping-key"}
# The solver runs out of time on their floats and decimals, where no guards help.
SLOW = (
    "zero-difference",
    "double-literals",
    "through-float",
    "through-shorter-scale",
    "bigint-as-double",
    "float-literal",
)


def laws(name):
    lines = (CASES / name).read_text().splitlines()
    for law in (json.loads(line) for line in lines if line and not line.startswith("#")):
        is_long = any(word in law["id"] for word in (*SLOW, *UNDECIDED)) or re.search(r"\bT\b", law.get("holes", ""))
        yield pytest.param(
            law, id=law["id"], marks=pytest.mark.thorough if is_long and name == "laws.jsonl" else pytest.mark.slow
        )


@pytest.mark.parametrize("law", [*laws("laws.jsonl"), *laws("holes.jsonl")])
def test_law_gets_its_verdict(prove, law):
    result = prove(**{key: value for key, value in law.items() if key not in ("id", "expect", "why")})
    allowed = {"holds": {"proved", "bounded"}, "refuted": {"refuted"}, "no pass": {"refuted", "unknown"}}
    assert result.verdict in allowed["no pass" if law["id"] in UNDECIDED else law["expect"]], str(result)


def test_assumptions_are_listed_with_any_verdict(prove):
    proved = prove("coalesce(x, y)", "x", "x INT, y INT", ["not_null(x)"])
    assert (proved.verdict, proved.assumptions) == ("proved", ("not_null(x)",))
    refuted = prove("a > 1", "true", assume=["t.a > 0"], schema="a INT")
    assert (refuted.assumptions, refuted.counterexample.tables) == (("t.a > 0",), {"t": ({"a": "1"},)})


def test_a_pass_says_what_it_takes_on_trust(prove):
    assert not any("not tried" in text for text in prove("coalesce(x)", "x", "x T").assumptions)
    assert any("not tried" in text for text in prove("x + y", "x + y", "x T, y T", ansi=True).assumptions)
    pushed = prove(
        "SELECT * FROM t JOIN u WHERE x",
        "SELECT * FROM (SELECT * FROM t WHERE x) t JOIN u",
        "x BOOLEAN",
        ["deterministic(x)", "never_raises(x)"],
        schema="CREATE TABLE t (a INT); CREATE TABLE u (b INT)",
    )
    assert "x reads no column but a" in pushed.assumptions


def test_an_error_that_only_sparks_order_of_evaluation_adds_is_named_and_fails_strict(prove):
    """Spark folds a constant behind an AND, though not behind an IF."""
    law = ("IF(p, q, false)", "p AND q", "p BOOLEAN, q BOOLEAN")
    assert any("q ahead of" in text for text in prove(*law, ["not_null(p)"]).assumptions)
    assert "q ahead of" in str(prove(*law).holds_with[0])
    assert not any("ahead of" in text for text in prove(*law, ["not_null(p)", "never_raises(q)"]).assumptions)
    assert prove(*law, ["not_null(p)"], strict=True).verdict == "refuted"


def test_a_hole_reads_its_columns_where_after_analyzes_in_one_mode_only(prove):
    result = prove("SELECT min(x) FROM t", "SELECT max(x) FROM t WHERE 1 = true", "x INT", schema="a INT")
    assert result.modes == {"on": "refuted", "off": "refuted"}


def test_a_mode_in_which_the_assumptions_cannot_hold_is_left_out(prove):
    for holes, schema in (("a INT", None), (None, "a INT")):
        result = prove("a", "2147483647", holes, ["a + 1 < a"], schema=schema)
        assert result.modes == {"off": "proved"} and "With ANSI on" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ({"assume": ["x > 0", "x < 0"]}, "cannot all hold: no row meets x > 0 and x < 0"),
        ({"assume": ["not_null(x)", "x IS NULL"]}, "cannot all hold"),
        ({"assume": ["1 = 0"]}, "cannot all hold"),
        ({"holes": None, "schema": "x INT, b INT", "assume": ["b > 0", "b < 0"]}, "cannot all hold"),
        (
            {"holes": None, "schema": "CREATE TABLE t (x INT); CREATE TABLE u (b INT)", "assume": ["b <> b"]},
            "cannot all hold",
        ),
        (
            {"holes": None, "schema": "CREATE TABLE t (x INT); CREATE TABLE u (b INT)", "assume": ["x < b"]},
            "of one table",
        ),
        ({"assume": ["deterministic(z)"]}, "z is not the name of a hole"),
        ({"assume": ["z > 0"]}, "In the assumption `z > 0`: .UNRESOLVED_COLUMN"),
        ({"assume": ["x + 1"]}, "In the assumption `x \\+ 1`: .DATATYPE_MISMATCH"),
        ({"assume": ["x > rand()"]}, "must be deterministic"),
        ({"assume": ["x > (SELECT 1)"]}, "may not hold a subquery"),
        ({"assume": ["reflect('java.lang.System', 'exit', x) = ''"]}, "may have side effects"),
        ({"holes": None, "schema": "x INT", "assume": ["nosuch.t.x > 0"]}, "UNRESOLVED_COLUMN"),
        (
            {"before": "SELECT x FROM t", "after": "SELECT x FROM t", "schema": "a INT", "assume": ["x > 0"]},
            "Give it arg",
        ),
        ({"holes": "x CHAR(3)"}, "Only a table's column"),
        ({"holes": "x"}, "A hole is a name and a type"),
        ({"holes": "x INTT"}, "INTT is not a type"),
        ({"holes": "x INT, X INT"}, "declared twice"),
        ({"holes": "x(INT) INT"}, "x takes 1 argument"),
        ({"holes": "x INT, f(BIGINT) INT", "before": "f(x)"}, "f takes BIGINT, and is given INT"),
        ({"schema": "x INT"}, "both a hole and a column"),
        ({"before": "transform(array(1), x -> x)[0]"}, "also used as a keyword or another name"),
        ({"before": "x FROM t"}, "one expression or one query"),
        ({"before": "DROP TABLE t"}, "In BEFORE"),
        ({"after": "y"}, "In AFTER: .UNRESOLVED_COLUMN"),
    ],
)
def test_bad_input_is_named(prove, law, message):
    with pytest.raises(VerifierError, match=message):
        prove(**{"before": "abs(x)", "after": "x", "holes": "x INT"} | law)


@pytest.mark.slow
def test_the_command_and_a_file_of_pairs_take_holes_and_assumptions(command, tmp_path):
    lines = [
        {"id": "right", "before": "coalesce(x, y)", "after": "x", "assume": ["not_null(x)"]},
        {
            "id": "wrong",
            "before": "p AND NOT p",
            "after": "false",
            "holes": "p BOOLEAN",
            "assume": ["deterministic(p)"],
        },
        {"id": "bad", "before": "x", "after": "x", "assume": 3},
    ]
    (tmp_path / "laws.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = command("prove", "--pairs", "laws.jsonl", "--holes", "x INT, y INT", "--assume", "1 < 2")
    right, wrong = json.loads((tmp_path / "reports/latest/report.json").read_text())["proofs"]
    assert (right["verdict"], right["assumptions"]) == ("proved", ["1 < 2", "not_null(x)"])
    assert [remedy["assume"] for remedy in wrong["holds_with"]] == [["not_null(p)"]]
    assert "holds with --assume 'not_null(p)'" in done.stdout
    assert '"assume" must be a list of strings' in done.stdout + done.stderr
