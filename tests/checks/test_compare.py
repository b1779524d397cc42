import pytest

from verifier.checks.compare import Leeway, difference
from verifier.ir.types import BIGINT, DOUBLE
from verifier.spark.results import Failure, Outcome

ONE_ROW, TWO_ROWS = {"t": ((1,),)}, {"t": ((1,), (2,))}
DRAWS = Leeway(draws=True)


def gives(*values, type=DOUBLE, **draws):
    return Outcome(("c",), (type,), [[value] for value in values], draws)


def raises(otherwise=None):
    return Outcome(("c",), (DOUBLE,), None, {}, Failure("DIVIDE_BY_ZERO", ""), otherwise)


@pytest.mark.parametrize(
    ("expected", "actual", "leeway", "database", "kind"),
    [
        (gives("0.0"), gives("-0.0"), Leeway(), ONE_ROW, "wrong-result"),
        (gives("0.0"), gives("-0.0"), Leeway(groups=True), ONE_ROW, None),
        (gives("1.0", "2.0"), gives("2.0", "1.0"), Leeway(), TWO_ROWS, None),
        (gives("1.0", "2.0"), gives("2.0", "1.0"), Leeway(ordered=True), TWO_ROWS, "wrong-result"),
        (gives("1.0", "1.0"), gives("1.0"), Leeway(), TWO_ROWS, "wrong-result"),
        (gives(None), gives(None, type=BIGINT), Leeway(), ONE_ROW, "wrong-result"),
        (gives("1.0"), raises(), Leeway(), ONE_ROW, "new-error"),
        (raises(), gives("1.0"), Leeway(), ONE_ROW, None),
        (raises(otherwise=[]), gives("1.0"), Leeway(), ONE_ROW, "wrong-result"),
        (raises(otherwise=[]), gives(), Leeway(), ONE_ROW, None),
        (gives("1.0", x=1), gives("1.0", x=2), DRAWS, ONE_ROW, "extra-evaluation"),
        (gives("1.0", x=2), gives("2.0", x=1), DRAWS, TWO_ROWS, None),
        (gives("1.0", x=1), gives("2.0"), DRAWS, ONE_ROW, "wrong-result"),
        (gives("1.0", x=2, y=1), gives("2.0", x=1, y=2), DRAWS, TWO_ROWS, None),
        (gives("1.0", x=1), gives("2.0", x=1), Leeway(draws=True, unseeded=True), ONE_ROW, None),
    ],
)
def test_what_counts_as_right(expected, actual, leeway, database, kind):
    assert difference(expected, actual, leeway, database, strict=False) == kind
