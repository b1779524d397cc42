import pytest

from verifier.ir.trees import column, expr, literal, project, table, where
from verifier.ir.types import BOOLEAN, INT
from verifier.oracles.kinds import Kind
from verifier.triage.cause import Cause, changes_between, finding_id

A, B = column("a", INT), column("b", INT)
ZERO, ONE = literal(0, INT), literal(1, INT)
T = table("t", [A, B])


def call(op, *args):
    return expr(op, INT, args)


def cause(before, after):
    plans = project([before], T), project([after], T)
    return str(Cause(changes_between(*plans, plans[0])))


def test_a_cause_does_not_depend_on_what_stands_around_the_rewrite():
    alone = cause(call("Multiply", A, ZERO), ZERO)
    assert alone == "arithmetic (Multiply to constant)"
    assert cause(call("Abs", call("Multiply", call("Abs", B), ZERO)), call("Abs", ZERO)) == alone


def test_two_identities_of_one_family_are_two_causes():
    assert cause(call("Multiply", A, ZERO), ZERO) != cause(call("Subtract", ZERO, A), A)


@pytest.mark.parametrize("op", ["Add", "Multiply"])
def test_regrouping_operands_is_one_cause(op):
    assert cause(call(op, call(op, A, ONE), B), call(op, A, call(op, ONE, B))) == "arithmetic"


def test_an_added_conjunct_is_named():
    test = expr("LessThan", BOOLEAN, [A, B])
    before, after = where(test, T), where(expr("And", BOOLEAN, [expr("IsNotNull", BOOLEAN, [A]), test]), T)
    assert str(Cause(changes_between(before, after, before))) == "new null test"


def test_ids_stay_as_users_have_stored_them():
    assert finding_id(Kind.WRONG_RESULT, "SimplifyCaseConversionExpressions", "case conversion") == "c77ba9"
    assert finding_id(Kind.NEW_ERROR, "SimplifyCaseConversionExpressions", "case conversion") == "c77ba9"
