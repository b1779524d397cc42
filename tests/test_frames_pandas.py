from collections.abc import Iterator

import pytest
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType

import verifier

pd = pytest.importorskip("pandas")
pytest.importorskip("pyarrow")

pytestmark = pytest.mark.thorough


def prove(before, after):
    return verifier.prove(before, after, schema="a DOUBLE, b INT", ansi=False)


def filter_after(udf):
    return lambda t: t.select(udf("a").alias("x"), "b").filter("b > 0").select("x")


def filter_before(udf):
    return lambda t: t.filter("b > 0").select(udf("a").alias("x"))


@F.pandas_udf(DoubleType())
def doubled(values: pd.Series) -> pd.Series:
    return values * 2


@F.pandas_udf(DoubleType())
def halved(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    return (values / 2 for values in batches)


@F.pandas_udf(DoubleType())
def centered(values: pd.Series) -> pd.Series:
    return values - values.mean()


@F.pandas_udf(DoubleType())
def middle(values: pd.Series) -> float:
    return values.median()


def test_a_proof_says_what_it_assumes_of_a_batch():
    result = prove(filter_after(doubled), filter_before(doubled))
    assert result.verdict == "proved"
    assert "the value of doubled for a row does not depend on the other rows of its batch" in result.assumptions


def test_it_is_really_run():
    witness = prove(lambda t: t.select(doubled("a")), lambda t: t.select(halved("a"))).counterexample
    assert (witness.tables["t"][0]["a"], str(witness.before), str(witness.after)) == ("1.0D", "2.0D", "0.5D")


def test_one_that_looks_at_its_batch_does_not_pass():
    assert prove(filter_after(centered), filter_before(centered)).verdict == "refuted"


def test_one_function_with_a_pandas_udf_is_checked():
    assert verifier.check_query(filter_after(doubled), schema="a DOUBLE, b INT", ansi=False)


def test_one_over_groups_is_refused():
    with pytest.raises(verifier.VerifierError, match=r"test_frames_pandas\.py, line \d+: It gives whole groups"):
        prove(lambda t: t.groupBy("b").agg(middle("a")), "SELECT b, median(a) FROM t GROUP BY b")
