import pytest

from verifier.ir.types import BIGINT, DOUBLE
from verifier.oracles.compare.outcomes import difference
from verifier.oracles.compare.tolerance import Tolerance
from verifier.spark.outcomes import Failure, Outcome, ResultSet

ONE_ROW, TWO_ROWS = {"t": ((1,),)}, {"t": ((1,), (2,))}
CALLS = Tolerance(nondeterministic=True)


def gives(*values, type=DOUBLE, **evaluations):
    return Outcome(("c",), (type,), ResultSet.of([(value,) for value in values], (type,)), evaluations=evaluations)


def raises(otherwise=None):
    lenient = None if otherwise is None else ResultSet.of(otherwise, (DOUBLE,))
    return Outcome(("c",), (DOUBLE,), None, Failure("DIVIDE_BY_ZERO", ""), lenient)


@pytest.mark.parametrize(
    ("expected", "actual", "tolerance", "database", "kind"),
    [
        (gives(0.0), gives(-0.0), Tolerance(), ONE_ROW, "wrong-result"),
        (gives(0.0), gives(-0.0), Tolerance(groups=True), ONE_ROW, None),
        (gives(1.0, 2.0), gives(2.0, 1.0), Tolerance(), TWO_ROWS, None),
        (gives(1.0, 2.0), gives(2.0, 1.0), Tolerance(ordered=True), TWO_ROWS, "wrong-result"),
        (gives(1.0, 1.0), gives(1.0), Tolerance(), TWO_ROWS, "wrong-result"),
        (gives(None), gives(None, type=BIGINT), Tolerance(), ONE_ROW, "wrong-result"),
        (gives(1.0), raises(), Tolerance(), ONE_ROW, "new-error"),
        (raises(), gives(1.0), Tolerance(), ONE_ROW, None),
        (raises(otherwise=[]), gives(1.0), Tolerance(), ONE_ROW, "wrong-result"),
        (raises(otherwise=[]), gives(), Tolerance(), ONE_ROW, None),
        (gives(1.0, x=1), gives(1.0, x=2), CALLS, ONE_ROW, "extra-evaluation"),
        (gives(1.0, x=2), gives(2.0, x=1), CALLS, TWO_ROWS, None),
        (gives(1.0, x=1), gives(2.0), CALLS, ONE_ROW, "wrong-result"),
        (gives(1.0, x=2, y=1), gives(2.0, x=1, y=2), CALLS, TWO_ROWS, None),
        (gives(1.0, x=1), gives(2.0, x=1), Tolerance(nondeterministic=True, unseeded=True), ONE_ROW, None),
    ],
)
def test_what_counts_as_right(expected, actual, tolerance, database, kind):
    assert difference(expected, actual, tolerance, database, strict=False) == kind
