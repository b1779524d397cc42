"""Exits 1 while the bug is there, and 0 once it is gone. Jars given as arguments replace JARS."""

import itertools
import json
import os
import re
import sys
import tempfile

from pyspark.sql import SparkSession

BUG = 'InferFiltersFromConstraints raises where the unoptimized query does not (Spark 4.3.0)'
TEST = 'rows'
JARS = []
EXTENSIONS = []
INJECTED = []
STARTUP = []
SETUP = [
    'SET spark.sql.ansi.enabled=false',
    'CREATE TABLE t (a INT, b INT, c INT) USING parquet',
    'CREATE TABLE u (a INT, b INT, c INT) USING parquet',
    'INSERT INTO u VALUES (-1, -1, NULL), (NULL, 2, -1)',
]
QUERY = "SELECT q1.a AS a, IF(false, q1.b, raise_error('boom')) b, max((3L <= (SELECT count(DISTINCT q6.b) FROM (SELECT q5.a AS a, q5.b AS b FROM u q5 WHERE ((q5.a = IF(false, q1.b, raise_error('boom'))) AND (q1.c IS NOT NULL))) q6))) FROM t q1 GROUP BY 1, 2"
RIGHT_ROWS = []
WRONG_ROWS = []
ATTEMPTS = 1
ORDERED = False
RULE = 'org.apache.spark.sql.catalyst.optimizer.InferFiltersFromConstraints'


def cells(row, columns):
    """A row's JSON drops the fraction of a second."""
    values = [value for _, value in json.loads(row.json(), parse_float=str, object_pairs_hook=list)]
    instants = [i for i, (_, kind) in enumerate(columns) if kind == "timestamp"]
    return [row.get(i).toString() if value and i in instants else value for i, value in enumerate(values)]


def outcome(spark, sql):
    """The rows as JSON text. They are read in the JVM, since Python cannot hold every SQL value."""
    try:
        frame = spark.sql(sql)
        rows = [cells(row, frame.dtypes) for row in frame._jdf.collect()]
    except Exception as error:
        return "raises " + str(getattr(error, "java_exception", error)).strip().split("\n")[0]
    if (width := frame._jdf.queryExecution().executedPlan().output().size()) != len(frame.columns):
        return f"a plan with {width} columns, for a query with {len(frame.columns)}"
    texts = [json.dumps(row, ensure_ascii=False) for row in rows]
    return texts if ORDERED else sorted(texts)


def in_backend(spark, generated):
    spark.conf.set("spark.sql.codegen.wholeStage", str(generated).lower())
    spark.conf.set("spark.sql.codegen.factoryMode", "FALLBACK" if generated else "NO_CODEGEN")
    return outcome(spark, QUERY)


def optimized(spark):
    return re.sub(r"#\d+", "", spark.sql(QUERY)._jdf.queryExecution().optimizedPlan().toString())


def nondeterministic_calls(plan):
    return len(re.findall(r"\b(?:randn?|uuid|randstr|shuffle|monotonically_increasing_id)\(", plan))


def compare(spark):
    """What is expected, what Spark gives, and whether that is right."""
    if TEST == "backends":
        expected, actual = in_backend(spark, False), in_backend(spark, True)
        return expected, actual, expected == actual or (isinstance(expected, str) and isinstance(actual, str))
    actual = outcome(spark, QUERY)
    if TEST == "deterministic":
        again = outcome(spark, QUERY)
        return actual, again, actual == again
    if TEST == "errors":
        named = isinstance(actual, list) or re.search(r"\[(?!INTERNAL_ERROR)[A-Z_][A-Z_.0-9]+\]|Spark\w+Exception:", actual)
        return "a result, or an error with a class", actual, bool(named)
    if TEST == "raises":
        return "an error", actual, isinstance(actual, str)
    if TEST == "calls":
        # The rows cannot show this one, so the copies of each nondeterministic call in the plan are counted.
        written, planned = nondeterministic_calls(QUERY), nondeterministic_calls(optimized(spark))
        return f"at most {written} nondeterministic calls in the plan", f"{planned} nondeterministic calls in the plan", planned <= written
    if TEST == "step":
        # No result shows this one, so the script can only tell whether the rule still rewrites the query.
        plans = [optimized(spark)]
        spark.conf.set("spark.sql.optimizer.excludedRules", RULE)
        plans.append(optimized(spark))
        return plans[1], plans[0], plans[0] == plans[1] and "_common_expr" not in plans[0]
    expected = rows_of(spark, RIGHT_ROWS)
    if TEST == "wrong rows":
        # Several answers are right, so the script looks for the one that is known to be wrong.
        return f"for one, {expected}", actual, isinstance(actual, list) and actual != rows_of(spark, WRONG_ROWS)
    return expected, actual, expected == actual


def rows_of(spark, selects):
    rows = [row for sql in selects for row in outcome(spark, sql)]
    return rows if ORDERED else sorted(rows)


def inject(spark, name):
    """Loads a rule or an expression that no extension injects."""
    jvm, gateway = spark._jvm, spark.sparkContext._gateway
    load = jvm.org.apache.spark.util.Utils.getContextOrSparkClassLoader().loadClass
    try:
        rule = load(name + "$").getField("MODULE$").get(None)
    except Exception:
        [constructor] = load(name).getConstructors()
        arguments = gateway.new_array(jvm.java.lang.Object, constructor.getParameterCount())
        for position in range(len(arguments)):
            arguments[position] = spark._jsparkSession
        rule = constructor.newInstance(arguments)
    experimental = spark._jsparkSession.experimental()
    getattr(experimental, "extraOptimizations_$eq")(jvm.PythonUtils.toSeq([rule]))


def in_another_order(statements):
    """With each run of plain INSERTs reversed. Spark deals files of one size out in whatever order it lists them."""
    runs = itertools.groupby(statements, lambda sql: bool(re.fullmatch(r"(?s)INSERT INTO \w+ (\([^)]*\) )?VALUES .*", sql)))
    return [sql for are_inserts, run in runs for sql in list(run)[:: -1 if are_inserts else 1]]


def drop_everything(spark):
    spark.catalog.clearCache()
    for _, name, is_view in spark.sql("SHOW TABLES").collect():
        spark.sql(f"DROP {'VIEW' if is_view else 'TABLE'} `{name.replace('`', '``')}`")


def main():
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            **dict(STARTUP),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": scratch,
            "spark.sql.extensions": ",".join(EXTENSIONS),
            "spark.driver.extraClassPath": os.pathsep.join(map(os.path.expanduser, sys.argv[1:] or JARS)),
        }
        spark = SparkSession.builder.master("local[1]").config(map={k: v for k, v in settings.items() if v}).getOrCreate()
        spark.sparkContext.setLogLevel("OFF")
        for name in INJECTED:
            inject(spark, name)
        for number in range(ATTEMPTS):
            if number:
                drop_everything(spark)
            for statement in in_another_order(SETUP) if number % 2 else SETUP:
                spark.sql(statement)
            expected, actual, right = compare(spark)
            if not right:
                break
        spark.stop()
    for line in (BUG, QUERY, f"expected: {expected}", f"actual:   {actual}", "It is gone." if right else "It is still there."):
        print(line.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 0 if right else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:
        print(f"The case could not be run: {error}", file=sys.stderr)
        sys.exit(2)
