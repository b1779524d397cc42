"""What the three built-in rules buy in a real job."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

from benchmarks.launch import session_with_rules
from verifier.rules import BUILT_IN

_ROWS, _GROUP = 10_000_000, 100_000


@contextmanager
def _switched(spark: SparkSession, rule: str, on: bool) -> Iterator[None]:
    spark.conf.set(BUILT_IN[rule].switch, on)
    yield
    spark.conf.unset(BUILT_IN[rule].switch)


def _milliseconds(spark: SparkSession, query: str) -> float:
    """The best of five runs, or of as many as fit in 20 seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 20:
        started = time.monotonic()
        spark.sql(query).collect()
        times.append(time.monotonic() - started)
    return 1000 * min(times)


def _time(spark: SparkSession, rule: str, label: str, query: str) -> None:
    figures = []
    for on in (False, True):
        with _switched(spark, rule, on):
            figures.append(_milliseconds(spark, query))
    print(f"{rule}, {label}: off {figures[0]:,.0f} ms, on {figures[1]:,.0f} ms", flush=True)


def _groups_read(spark: SparkSession, rule: str, label: str, query: str) -> None:
    """With no page index, a scan gives all the rows of each row group that it reads."""
    scanned, answers = [], []
    for on in (False, True):
        with _switched(spark, rule, on):
            frame = spark.sql(query)
            answers.append(frame.collect())
            scan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
            scanned.append(scan.metrics().apply("numOutputRows").value())
    assert answers[0] == answers[1], answers
    off, on_ = (f"{rows:,} rows in {rows // _GROUP} row groups" for rows in scanned)
    print(f"{rule}, {label}: off {off}, on {on_}", flush=True)


def _store(spark: SparkSession, folder: Path) -> None:
    """`x` is sorted, and `s` is NULL in nine row groups out of ten."""
    columns = "id * 2 AS x", f"IF(id DIV {_GROUP} % 10 = 0, CAST(id AS STRING), NULL) AS s"
    spark.range(_ROWS, numPartitions=1).selectExpr(*columns).write.option("maxRecordsPerFile", _GROUP).parquet(
        str(folder)
    )
    spark.read.parquet(str(folder)).createOrReplaceTempView("stored")
    spark.conf.set("parquet.filter.columnindex.enabled", False)


def main() -> None:
    with session_with_rules() as (spark, scratch):
        spark.conf.set("spark.sql.adaptive.enabled", False)
        for terms in (20, 100, 500):
            chain = " OR ".join(f"id = {-3 * i - 1}" for i in range(terms))
            _time(spark, "in-coalescing", f"{terms} terms", f"SELECT count(*) FROM range({_ROWS}) WHERE {chain}")
        branch = "IF(id < 0, NULL, nullif(md5(CAST(id AS STRING)), ''))"
        _time(spark, "lazy-with", "a costly operand in a branch", f"SELECT count({branch}) FROM range({_ROWS})")
        guarded = "id % 100 = 0 AND md5(CAST(id AS STRING)) BETWEEN '1' AND '2'"
        _time(spark, "lazy-with", "a costly operand behind a guard", f"SELECT count_if({guarded}) FROM range({_ROWS})")
        _time(spark, "lazy-with", "a cheap operand", f"SELECT count_if(id % 7 BETWEEN 1 AND 3) FROM range({_ROWS})")
        _store(spark, scratch / "stored")
        for terms in (10, 20):
            chain = " OR ".join(f"x = {2 * i * (_ROWS - 1) // (terms - 1) // 2 * 2}" for i in range(terms))
            _groups_read(spark, "in-coalescing", f"{terms} spread terms", f"SELECT count(*) FROM stored WHERE {chain}")
        _groups_read(spark, "null-intolerance", "trim(s) = '7'", "SELECT count(*) FROM stored WHERE trim(s) = '7'")
