"""The API and the fixture, called from a user's own Hypothesis test."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import verifier as package
from verifier import VerifierError, strategies

SCHEMA = "a INT, b INT"
WRONG = {"rule": "acme.IsolateColumn", "scala": Path(__file__).parents[1] / "examples/wrong-rule"}
# The suite's profile suppresses the health check that a nested `@given` would fail.
as_a_user = settings(suppress_health_check=["too_slow"], max_examples=3, phases=[Phase.generate])


@pytest.mark.slow
@as_a_user
@given(strategies.expressions("INT", schema=SCHEMA, allow_errors=False))
def test_prove(verifier, value):
    verifier.assert_rewrite(value, f"coalesce({value}, NULL)", schema=SCHEMA)
    assert package.prove(f"{value} IS NULL", f"{value} IS NOT NULL", schema=SCHEMA).verdict == "refuted"


@pytest.mark.slow
@pytest.mark.filterwarnings("error::hypothesis.errors.HypothesisWarning")
@settings(as_a_user, max_examples=1)
@given(strategies.queries(schema=SCHEMA), st.just("OptimizeIn"))
def test_query_and_the_gate(verifier, query, rule):
    verifier.assert_query(query, schema=SCHEMA, ansi=True)
    verifier.assert_sound(rule, examples=5)


@pytest.mark.slow
@settings(as_a_user, max_examples=15)
@given(st.data(), strategies.schemas())
def test_toggle_takes_any_generated_query_and_rows(verifier, data, schema):
    query, rows = data.draw(strategies.queries(schema=schema, allow_errors=False)), data.draw(strategies.rows(schema))
    verifier.assert_toggle(query, rows, schema=schema, rule="CollapseProject")
    assert verifier.assert_toggle(
        "SELECT x FROM (SELECT array(c1) AS x FROM t) WHERE 1 + 1 = 2", rows, schema=schema, rule="ConstantFolding"
    )


@pytest.mark.slow
def test_toggle_shows_both_answers_and_says_whether_the_rule_fired(verifier):
    query = "SELECT a + 1 > 5 FROM t"
    assert verifier.assert_toggle(query, [(1, None)], schema=SCHEMA, **WRONG) is True
    assert verifier.assert_toggle("SELECT a > 5 FROM t", [(2**31 - 1, None)], schema=SCHEMA, **WRONG) is False
    with pytest.raises(AssertionError, match=r"(?s)VALUES \(2147483647, NULL\).*rule off: false\nrule on:  true"):
        verifier.assert_toggle(query, [{"a": 2**31 - 1}], schema=SCHEMA, **WRONG)
    verifier.assert_toggle(query, [(2**31 - 1, 0)], schema=SCHEMA, ansi=True, **WRONG)
    with pytest.raises(AssertionError, match="lost-error"):
        verifier.assert_toggle(query, [(2**31 - 1, 0)], schema=SCHEMA, ansi=True, strict=True, **WRONG)


@pytest.mark.slow
def test_toggle_takes_several_tables_and_a_built_in_rule(verifier):
    schema = {"orders": "id INT, amount DECIMAL(5,2)", "days": "id INT, day DATE"}
    rows = {"orders": [(1, Decimal("1.50"))], "days": [(1, date(2020, 1, 1))]}
    query = "SELECT * FROM orders JOIN days USING (id) WHERE amount = 1.50 OR amount = 2.50"
    assert verifier.assert_toggle(query, rows, schema=schema, rule="in-coalescing")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rule": "OptimiseIn"}, "Did you mean OptimizeIn"),
        ({"rule": "RewritePredicateSubquery"}, "non-excludable"),
        ({"rows": [("1", 2)]}, "'1' is not a value of type INT"),
        ({"rows": [(2**31, 2)]}, "2147483648 is not a value of type INT"),
        ({"rows": [(1,)]}, r"\(1,\) is not a value of type STRUCT"),
        ({"rows": None}, "a list of rows"),
        ({"rows": {}}, "no rows for t"),
        ({"rows": {"u": []}}, "no table u"),
        ({"rows": [(None, 1)], "schema": "a INT NOT NULL, b INT"}, "break its NOT NULL"),
        ({"query": "SELECT c FROM t"}, "UNRESOLVED_COLUMN"),
        ({"query": "SELECT 1; SELECT 2"}, "Give one query"),
    ],
)
def test_toggle_names_bad_input(verifier, change, message):
    arguments = {"query": "SELECT a FROM t", "rows": [], "schema": SCHEMA, "rule": "OptimizeIn"} | change
    with pytest.raises(VerifierError, match=message):
        verifier.assert_toggle(**arguments)


@pytest.mark.thorough
def test_toggle_sees_a_hook_that_only_a_real_job_has(verifier):
    code = {"scala": Path(__file__).parent / "cases/physical/Wrong.scala", "schema": SCHEMA}
    query = "SELECT sum(a) FROM (SELECT a FROM t ORDER BY a DESC OFFSET 1)"
    with pytest.raises(AssertionError, match="rule off: 3\nrule on:  5"):
        verifier.assert_toggle(
            query, [(1, 0), (2, 0), (3, 0)], rule="physical.wrong.NormalizeDerivedTableOrder", **code
        )
