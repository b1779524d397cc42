"""A suite with a SparkSession of its own. The case of the left join fails, as it should."""

import pytest
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

SCHEMA = {"orders": "id INT, customer INT", "customers": "id INT, vip BOOLEAN"}


@pytest.fixture(scope="session", autouse=True)
def spark():
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


@pytest.mark.parametrize("how", ["inner", "left"])
def test_the_filter_can_go_first(verifier, how):
    def before(orders, customers):
        return orders.join(customers, orders.customer == customers.id, how).filter("vip")

    def after(orders, customers):
        return orders.join(customers.filter("vip"), orders.customer == customers.id, how)

    verifier.assert_rewrite(before, after, schema=SCHEMA)


def test_two_columns(verifier, spark):
    verifier.assert_rewrite((F.col("a") == 1) | (F.col("a") == 2), F.col("a").isin(1, 2), schema="a INT")
    assert SparkSession.getActiveSession() is spark and spark.range(3).count() == 3
