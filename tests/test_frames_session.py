"""DataFrame code that uses a SparkSession, while the user has one of their own with real tables in it."""

import inspect
from contextlib import suppress

import pytest
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import verifier
from verifier.spark import host
from verifier.spark.context import LOCAL

pytestmark = pytest.mark.thorough

SCHEMA = """
CREATE TABLE sales.orders (id INT, customer INT, total INT);
CREATE TABLE customers (id INT, vip BOOLEAN);
CREATE VIEW large AS SELECT * FROM sales.orders WHERE total > 100;
"""
LARGE = "SELECT id FROM sales.orders WHERE total > 100"
spark = lookup = real = viewed = None


@pytest.fixture(scope="module", autouse=True)
def theirs(tmp_path_factory):
    global spark, lookup, real, viewed
    outer = host._swap(dict.fromkeys(host._GLOBALS))
    settings = {**LOCAL, "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")), "spark.log.level": "OFF"}
    spark = SparkSession.Builder().config(map=settings).getOrCreate()
    spark.sql("CREATE TABLE secret USING parquet AS SELECT 1 AS id")
    spark.createDataFrame([], "id INT, vip BOOLEAN").createOrReplaceTempView("customers")
    lookup, real, viewed = spark.createDataFrame([(1,)], "k INT"), spark.table("secret"), spark.table("customers")

    def state():
        names = [table.name for table in spark.catalog.listTables()]
        functions = [row[0] for row in spark.sql("SHOW USER FUNCTIONS").collect()]
        is_uncached = spark._jsparkSession.sharedState().cacheManager().isEmpty()
        return names, functions, spark.sql("SET").collect(), real.count(), is_uncached, SparkSession.table

    before = state()
    yield
    assert state() == before
    spark.stop()
    host._swap(outer)


def prove(before, after, **options):
    return verifier.prove(before, after, **{"schema": SCHEMA, "ansi": False, **options})


def by_temporary_view(spark, orders):
    orders.filter("total > 100").cache().createOrReplaceTempView("orders")
    spark.conf.set("spark.sql.shuffle.partitions", 7)
    spark.udf.register("twice", lambda n: n * 2, "int")
    spark.sql("CREATE TEMP VIEW ids AS SELECT id FROM orders;")
    return spark.table("ids")


@pytest.mark.parametrize(
    "code",
    [
        lambda spark: spark.table("sales.orders").filter(F.col("orders.total") > 100).select("id"),
        lambda *, spark: spark.read.table("large").select("id"),
        lambda customers, spark: spark.sql("SELECT sales.orders.id FROM sales.orders WHERE total > :n", {"n": 100}),
        lambda orders: orders.sparkSession.sql("SELECT id FROM {o} WHERE total > {n}", o=orders, n=100),
        lambda: SparkSession.getActiveSession().sql("WITH secret AS (SELECT * FROM large) SELECT id FROM secret"),
        lambda: SparkSession.builder.master("local[1]").appName("job").getOrCreate().table("`LARGE`").select("id"),
        lambda: spark.sql("SELECT id FROM large"),
        by_temporary_view,
    ],
)
def test_each_way_to_a_session_reads_the_schemas_tables(code):
    assert prove(code, LARGE).verdict == "proved"


def test_the_users_own_view_of_that_name_is_not_read():
    """It is empty, and on it both pairs would agree."""
    witness = prove(lambda: spark.table("customers"), lambda: spark.table("customers").filter("vip")).counterexample
    assert (len(witness.tables["customers"]), len(witness.before.rows), len(witness.after.rows)) == (1, 1, 0)
    assert (
        prove(lambda orders: orders.filter("id IN (SELECT id FROM customers)"), lambda orders: orders.limit(0)).verdict
        == "refuted"
    )


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM large l WHERE NOT EXISTS (SELECT 1 FROM customers c WHERE c.id = l.customer)",
        "SELECT (SELECT max(total) FROM large WHERE customer = c.id) AS most FROM customers c",
        "SELECT id FROM large EXCEPT SELECT id FROM customers INTERSECT SELECT id FROM orders",
        "WITH w AS (SELECT * FROM large) SELECT a.id FROM w a JOIN w b USING (customer)",
        "SELECT id, rank() OVER (PARTITION BY customer ORDER BY total) AS r FROM large",
        "SELECT c.id, x.total FROM customers c, LATERAL (SELECT total FROM orders WHERE customer = c.id) x",
        "SELECT customer, count(*) AS n FROM large GROUP BY ROLLUP (customer) HAVING sum(total) BETWEEN 200 AND 900",
    ],
)
def test_sql_means_the_same_in_a_function(sql):
    assert prove(lambda: spark.sql(sql), sql).verdict in ("proved", "bounded")
    assert prove(lambda: spark.sql(sql), f"SELECT * FROM ({sql}) WHERE false").verdict == "refuted"


def test_one_function_is_checked_on_the_tables_that_it_names():
    result = verifier.check_query(lambda: spark.sql("SELECT lower(upper(s)) FROM t"), schema="s STRING", ansi=False)
    assert result.findings[0].blame == "SimplifyCaseConversionExpressions"


def test_two_full_names_are_not_one_table():
    with pytest.raises(verifier.VerifierError, match=r"dev\.t and prod\.t may be different tables"):
        prove(lambda: spark.table("prod.t"), lambda: spark.table("dev.t"), schema="a INT")


def test_what_is_built_on_a_frame_from_outside_has_the_mode_of_the_check():
    result = verifier.prove(
        lambda t: lookup.crossJoin(t).selectExpr("a + k > a"), "SELECT a + 1 > a FROM t", schema="a INT"
    )
    assert result.modes == {"on": "proved", "off": "proved"}


def test_an_action_on_constants_runs():
    assert prove(lambda t: t.filter(t.a == lookup.first().k), "SELECT a FROM t WHERE a = 1", schema="a INT")


def caught(orders):
    with suppress(Exception): orders = orders.limit(orders.count())  # fmt: skip # noqa: E701
    return orders


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (lambda orders: orders.groupBy("id").pivot("customer").count(), "calls pivot without its values"),
        (lambda orders: orders.limit(orders.first().id), "runs an action, first,"),
        (lambda orders: orders.toPandas(), "toPandas.*convert it outside"),
        (lambda orders: orders.rdd.toDF(), "calls rdd"),
        (lambda orders: orders.localCheckpoint(), "calls localCheckpoint"),
        (lambda orders: orders.write.saveAsTable("made"), "calls write, and nothing is written"),
        (lambda orders: orders.mapInPandas(iter, orders.schema), "calls mapInPandas"),
        (lambda orders: orders.withColumn("r", F.rand()).cache(), "caches a nondeterministic"),
        (lambda orders: orders.createGlobalTempView("kept"), "would outlast the check"),
        (lambda orders: orders.select("nope"), r"\[UNRESOLVED_COLUMN"),
        (lambda orders: {}["key"], "raised KeyError: 'key'"),
        (lambda orders: orders.limit(real.count()), "one of your own tables"),
        (lambda orders: orders.join(real, "id"), "one of your own tables"),
        (lambda orders: orders.join(viewed, "id"), "one of your own tables"),
        (lambda orders: orders.filter("id IN (SELECT id FROM secret)"), "one of your own tables"),
        (lambda: spark.table("secret"), "reads secret, which the schema does not have"),
        (lambda: spark.table("large WHERE false"), "is not the name of a table"),
        (lambda: spark.sql("SELECT (SELECT max(id) FROM secret)"), "reads secret, which"),
        (lambda: spark.sql("SELECT * FROM parquet.`orders.parquet`"), "which the schema does not have"),
        (lambda: spark.sql("SELEC 1"), "PARSE_SYNTAX_ERROR"),
        (lambda: spark.sql("INSERT INTO secret VALUES (2)"), "no query: INSERT INTO secret"),
        (lambda: spark.sql("WITH w AS (SELECT 2) INSERT INTO secret SELECT * FROM w"), "no query"),
        (lambda: spark.sql("EXECUTE IMMEDIATE 'DROP TABLE secret'"), "(no query|PARSE_SYNTAX_ERROR)"),
        (lambda: spark.sql("SET spark.sql.ansi.enabled=true"), "sets spark.sql.ansi.enabled"),
        (lambda: spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo"), "sets spark.sql.session.timeZone"),
        (lambda: spark.read.parquet("orders.parquet"), "calls parquet, to read files"),
        (lambda: spark.read.option("versionAsOf", 1).table("customers"), "calls option"),
        (lambda: spark.catalog.clearCache(), "calls spark.catalog.clearCache"),
        (lambda: spark.stop(), "calls stop"),
        (caught, "runs an action, count,"),
    ],
)
def test_a_refusal_names_the_users_line(code, message):
    line = inspect.getsourcelines(code)[1] + (code is caught)
    with pytest.raises(verifier.VerifierError, match=rf"test_frames_session\.py, line {line}: .*{message}"):
        prove(code, LARGE)
