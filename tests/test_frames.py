import pytest
from pyspark import SparkContext
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType, StructField, StructType

import verifier

pytestmark = pytest.mark.slow

SCHEMA = {"orders": "id INT, customer INT", "customers": "id INT, vip BOOLEAN"}


def filter_after(how):
    return lambda orders, customers: orders.join(customers, orders.customer == customers.id, how).filter("vip")


def filter_before(how):
    return lambda customers, orders: orders.join(customers.filter("vip"), orders.customer == customers.id, how)


@F.udf(IntegerType())
def digits(number):
    return len(str(number))


@pytest.mark.thorough
def test_a_filter_moves_across_an_inner_join_and_not_a_left_one():
    assert verifier.prove(filter_after("inner"), filter_before("inner"), schema=SCHEMA).verdict == "proved"
    witness = verifier.prove(filter_after("left"), filter_before("left"), schema=SCHEMA).counterexample
    assert {name: len(rows) for name, rows in witness.tables.items()} == {"orders": 1, "customers": 0}
    assert (len(witness.before.rows), len(witness.after.rows)) == (0, 1)
    assert SparkContext._gateway is None


def test_a_function_against_sql_in_each_mode():
    schema = StructType([StructField("a b", IntegerType(), nullable=False)])
    result = verifier.prove(lambda t: t["a b"] + 1 > t["a b"], "true", schema=schema)
    assert result.modes == {"on": "proved", "off": "refuted"}


def test_aggregates_self_joins_and_literal_frames():
    def named(t):
        names = t.sparkSession.createDataFrame([(1, "one")], "a INT, name STRING")
        return t.join(names, "a").select("name")

    assert verifier.prove(named, "SELECT 'one' FROM t WHERE a = 1", schema="a INT", ansi=False)
    paired = lambda t: t.alias("x").join(t.alias("y"), "a").groupBy("a").count().select("a")  # noqa: E731
    assert (
        verifier.prove(paired, lambda t: t.filter(t.a.isNotNull()).distinct(), schema="a INT", ansi=False).verdict
        == "proved"
    )


def test_a_python_udf_is_opaque_to_the_proof_and_really_run():
    chain, listed = lambda t: (digits("a") == 1) | (digits("a") == 2), lambda t: digits("a").isin(1, 2)
    assert verifier.prove(chain, listed, schema="a INT", ansi=False).verdict == "proved"
    witness = verifier.prove(lambda t: digits("a"), lambda t: digits(-t.a), schema="a INT", ansi=False).counterexample
    assert (witness.tables["t"], str(witness.before), str(witness.after)) == (({"a": "1"},), "1", "2")


def test_one_function_is_checked_as_a_query_is():
    result = verifier.check_query(lambda t: t.select(F.lower(F.upper("s"))), schema="s STRING", ansi=False)
    assert (result.outcome, result.findings[0].blame) == ("failed", "SimplifyCaseConversionExpressions")
    assert "INSERT INTO t VALUES" in str(result)
    assert verifier.check_query(lambda t: t.select(F.lower("s")), schema="s STRING")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (lambda t: t.limit(t.filter("a > 1").count()), "runs an action"),
        (lambda t: t.select("nope"), "`nope` cannot be resolved"),
        (lambda t: t.nope, "It raised"),
        (lambda t: 7, "returned int"),
        (lambda t, u: t, "do not match the schema"),
        (7, "not int"),
    ],
)
def test_bad_code_names_its_cause(code, message):
    with pytest.raises(verifier.VerifierError, match=message):
        verifier.prove(code, "a", schema="a INT", ansi=False)
