"""Float arithmetic with a constant is encoded in a simpler form. That form must mean the same."""

import pytest
import z3

from verifier.smt.encode.operators.floats import NEAREST, arithmetic
from verifier.smt.encode.theory import Theory, float_constant

SORT = z3.Float32()
X = z3.FP("x", SORT)
IEEE = {"Add": z3.fpAdd, "Subtract": z3.fpSub, "Multiply": z3.fpMul, "Divide": z3.fpDiv}


def terms(*operands):
    return [float_constant(operand, SORT) if isinstance(operand, float) else operand for operand in operands]


@pytest.mark.parametrize("op", IEEE)
@pytest.mark.parametrize("constant", [1.0, -1.0, 2.0, 0.0, -0.0])
def test_it_means_what_ieee_says(op, constant):
    for operands in (terms(X, constant), terms(constant, X)):
        solver = z3.Solver()
        solver.add(arithmetic(Theory(exact=True), op, *operands) != IEEE[op](NEAREST, *operands))
        assert solver.check() == z3.unsat


@pytest.mark.parametrize(
    ("op", "left", "right", "simpler"),
    [
        ("Multiply", X, 1.0, X),
        ("Multiply", -1.0, X, -X),
        ("Divide", X, 1.0, X),
        ("Divide", X, -1.0, -X),
        ("Subtract", X, 0.0, X),
        ("Add", -0.0, X, X),
    ],
)
def test_the_first_look_knows_an_identity(op, left, right, simpler):
    assert arithmetic(Theory(exact=False), op, *terms(left, right)).eq(simpler)


def test_the_first_look_knows_that_doubling_is_adding():
    theory = Theory(exact=False)
    assert arithmetic(theory, "Multiply", *terms(2.0, X)).eq(arithmetic(theory, "Add", X, X))
