"""The rules in a plain PySpark job, loaded as docs/rules.md says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from verifier.ir.case import Case, Column, Table
from verifier.ir.text import plan_text
from verifier.ir.types import DOUBLE, INT, PAIR, STRING
from verifier.rules import BUILT_IN
from verifier.spark.session import Setup

JOB = """
spark.range(2000).selectExpr("CAST(id AS INT) AS x", "CAST(id AS STRING) AS s").write.parquet("t")
spark.read.parquet("t").createOrReplaceTempView("t")

def plan(frame):
    frame.collect()
    return frame._jdf.queryExecution().executedPlan().toString()

assert re.search(r"x#\\d+ IN \\(1,2,3\\)", plan(spark.sql("SELECT x FROM t WHERE x = 1 OR x = 2 OR x = 3")))
assert "PushedFilters: [IsNotNull(s)]" in plan(spark.sql("SELECT x FROM t WHERE trim(s) = 'x'"))
spark.conf.set("spark.sql.codegen.fallback", "false")
branch = "SELECT IF(x < -10, 7, nullif(CAST(rand(1) * 2 AS INT), 1)) AS v FROM t"
assert re.search(r"\\*\\(1\\) Project .*with\\(ref", plan(spark.sql(branch)))
assert {row.v for row in spark.sql(branch).collect()} == {0, None}
spark.conf.set("spark.sql.optimizer.lazyWith.enabled", "false")
assert 1 in {row.v for row in spark.sql(branch).collect()}
"""
TABLES = (
    Table("t", (Column("a", INT), Column("b", INT), Column("d", DOUBLE), Column("s", STRING), Column("st", PAIR))),
)
ROWS = {"t": ((1, 0, -0.0, "x", None), (2, 1, 1.0, None, None), (None, 2, None, " x", None))}


@pytest.mark.thorough
def test_a_plain_job_gains_all_three(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
    loading = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    quiet = "--master local[1] --conf spark.ui.enabled=false pyspark-shell"
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_SUBMIT_ARGS": quiet}
    job = subprocess.run(
        [sys.executable, "-c", f"import re\n{loading}{JOB}"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert job.returncode == 0, job.stderr[-2000:]


def optimized(spark, rule, query):
    with spark.scope() as scope:
        setup = Setup(extensions=(BUILT_IN[rule].extension,))
        planned = spark.plan(
            f"{scope}/q", Case(query, TABLES), setup, optimize=True, watch=BUILT_IN[rule].catalyst_rules[:1]
        ).value
        return len(planned.steps), plan_text(spark.trees(planned.handle)[0])


@pytest.mark.parametrize(
    ("written", "merged"),
    [
        ("a IN (1, 2) OR a IN (3, 4)", "a IN (1, 2, 3, 4)"),
        ("1 = a OR b > 0 OR a IN (2, 3)", "(a IN (1, 2, 3)) OR (b > 0)"),
        ("a = 1 OR a = b", "a IN (1, b)"),
        (f"a IN ({', '.join(map(str, range(11)))}) OR a = 11", "a INSET (0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9)"),
    ],
)
def test_in_coalescing_merges_once(spark, written, merged):
    steps, plan = optimized(spark, "in-coalescing", f"SELECT {written} FROM t")
    assert (steps, plan.split("\n")[0]) == (1, f"Project {merged}")


@pytest.mark.parametrize(
    "near_miss",
    [
        "a = 1 OR b = 1",
        "a <=> 1 OR a <=> 2",
        "rand(1) = 0.1 OR rand(1) = 0.2",
        "a = 1 OR rand(1) < 0.5 OR a = 2",
        "a = 1 OR b = 0 OR a = 6 % b",
        "st = named_struct('x', 1, 'y', '') OR st = named_struct('x', 2, 'y', '')",
    ],
)
def test_in_coalescing_leaves_alone(spark, near_miss):
    assert optimized(spark, "in-coalescing", f"SELECT {near_miss} FROM t")[0] == 0


@pytest.mark.parametrize(
    "query",
    [
        "SELECT nullif(a + 1, 2), count(*) FROM t GROUP BY nullif(a + 1, 2) ORDER BY 1",
        "SELECT nullif(sum(a), 0), sum(nullif(a + b, 1)), max(a) + 1 BETWEEN 1 AND 3 FROM t",
        "SELECT nullif(sum(b) OVER (ORDER BY b) + 1, 2) FROM t ORDER BY nullif(b + 1, 9)",
        "SELECT (SELECT max(u.a) FROM t u WHERE u.b = t.b) BETWEEN 1 AND 1 FROM t ORDER BY b",
        "SELECT transform(array(a, b), x -> nullif(x + 1, 2)) FROM t ORDER BY b",
        "SELECT " + "nullif(" * 12 + "a + 1" + ", 2)" * 12 + " FROM t ORDER BY b",
    ],
)
def test_lazy_with_keeps_names_and_rows(spark, query):
    loaded = Setup((("spark.sql.codegen.fallback", "false"),), (BUILT_IN["lazy-with"].extension,))
    stock, lazy = (spark.query(Case(query, TABLES), ROWS, setup) for setup in (Setup(), loaded))
    assert lazy.error is None
    assert (lazy.names, lazy.result) == (stock.names, stock.result)


def test_lazy_with_inlines_a_column(spark):
    assert "(a >= 1) AND (a <= 3)" in optimized(spark, "lazy-with", "SELECT b FROM t WHERE a BETWEEN 1 AND 3")[1]
