"""A step is proved by the expressions that it changed, where that says enough, and otherwise as a whole."""

import pytest

from verifier.ir.trees import column, expr, join, literal, plan, project, table, where
from verifier.ir.types import BOOLEAN, INT
from verifier.ir.verdict import Verdict
from verifier.smt.prove import steps
from verifier.smt.prove.prover import Question
from verifier.smt.prove.steps import prove_expressions, prove_step

A, B, SOLID = column("a", INT), column("b", INT), column("solid", INT, nullable=False)
T = table("t", [A, B, SOLID])
ZERO, ONE, TRUE = literal(0, INT), literal(1, INT), literal(True, BOOLEAN)


def call(op, *args, type=INT, **fields):
    return expr(op, type, args, fields)


def ansi(op, *args):
    return call(op, *args, mode="ANSI")


def is_not_null(operand):
    return call("IsNotNull", operand, type=BOOLEAN)


def by_expressions(before, after):
    proof = prove_expressions(before, after, Question())
    return proof and proof.verdict


def test_a_change_deep_in_an_expression_is_proved_by_itself():
    before, after = (project([call("Greatest", inner, B)], T) for inner in (ansi("Add", A, ZERO), A))
    assert by_expressions(before, after) is Verdict.PROVED


def test_the_same_change_on_other_columns_is_not_proved_again():
    for operand in (A, B):
        hits = steps._proved_once.cache_info().hits
        assert by_expressions(project([ansi("Subtract", operand, ZERO)], T), project([operand], T)) is Verdict.PROVED
    assert steps._proved_once.cache_info().hits == hits + 1


def test_a_proof_for_a_not_null_column_does_not_serve_for_a_nullable_one():
    assert by_expressions(project([is_not_null(SOLID)], T), project([TRUE], T)) is Verdict.PROVED
    assert by_expressions(project([is_not_null(A)], T), project([TRUE], T)) is None
    assert prove_step(project([is_not_null(A)], T), project([TRUE], T), Question()).witnesses


def test_an_outer_join_makes_a_not_null_column_nullable():
    padded = join("LeftOuter", table("u", [column("c", INT)]), T, TRUE)
    assert by_expressions(project([is_not_null(SOLID)], padded), project([TRUE], padded)) is None


def test_two_columns_are_not_taken_for_one():
    assert by_expressions(project([call("Greatest", A, A)], T), project([A], T)) is Verdict.PROVED
    assert by_expressions(project([call("Greatest", A, B)], T), project([A], T)) is None


@pytest.mark.parametrize("catcher", ["TryEval", "acme.OrElseZero"])
def test_a_lost_error_changes_the_value_of_what_would_catch_it(catcher):
    raising = ansi("Subtract", ansi("Add", A, ONE), ONE)
    assert by_expressions(project([raising], T), project([A], T)) is Verdict.PROVED
    before, after = (project([call(catcher, inner)], T) for inner in (raising, A))
    assert prove_step(before, after, Question()).verdict is Verdict.UNKNOWN


def test_a_rewrite_that_is_right_only_in_a_condition_is_proved_as_a_whole():
    equal = call("EqualTo", A, A, type=BOOLEAN)
    before, after = where(equal, T), where(is_not_null(A), T)
    assert (by_expressions(before, after), prove_step(before, after, Question()).verdict) == (None, Verdict.PROVED)


def test_a_change_to_a_node_is_no_change_to_an_expression():
    def limited(op):
        return plan(op, [T], {"limitExpr": [ONE]}, {}, T.output)

    assert by_expressions(limited("GlobalLimit"), limited("LocalLimit")) is None
    assert by_expressions(where(TRUE, T), where(TRUE, table("u", T.output))) is None


def test_an_aggregate_s_result_may_not_come_to_read_a_column_that_is_no_key():
    def grouped(result):
        named = expr("Alias", BOOLEAN, [result], {"name": "r", "id": "r"})
        return plan(
            "Aggregate", [T], {"groupingExpressions": [A], "aggregateExpressions": [named]}, {}, [column("r", BOOLEAN)]
        )

    assert by_expressions(grouped(call("Or", is_not_null(A), TRUE, type=BOOLEAN)), grouped(TRUE)) is Verdict.PROVED
    assert by_expressions(grouped(TRUE), grouped(is_not_null(SOLID))) is None
