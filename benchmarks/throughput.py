"""The gate against what one would write in its place: a Hypothesis test that runs each query off and on."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Iterator
from itertools import count

from pyspark.sql import SparkSession

from benchmarks.launch import RELEASED, command, released_tree, session_with_rules
from verifier.campaign.subjects.builtins import shapes_of
from verifier.ir.case import ANSI, Table
from verifier.ir.values import to_sql
from verifier.rules import BUILT_IN
from verifier.spark.install import find_spark
from verifier.strategies.databases import databases
from verifier.strategies.sampling import sample

SECONDS = int(os.environ.get("SECONDS_EACH", "480"))
_LOOP_WARM_UP, _LOOP_SECONDS = 90, 90
_ROWS = 64


def _cache_tables(spark: SparkSession) -> None:
    """Made once, with every column that the generator uses, so that a case costs only its two queries."""
    examples = [e for name in BUILT_IN for e in sample(shapes_of(name, find_spark().release), seed=0, count=600)]
    for name in ("t", "u"):
        columns = {c.name: c for e in examples for t in e.case.tables if t.name == name for c in t.columns}
        table = Table(name, tuple(columns.values()))
        [found] = sample(databases([table], count=_ROWS), seed=0, count=1)
        rows = (", ".join(map(to_sql, db[name][0], [c.type for c in table.columns])) for db in found)
        frame = spark.sql(f"SELECT * FROM VALUES {', '.join(f'({row})' for row in rows)}")
        frame.toDF(*columns).coalesce(1).localCheckpoint().createOrReplaceTempView(name)


def _outcome(spark: SparkSession, query: str) -> list[str] | None:
    try:
        return sorted(map(repr, spark.sql(query).collect()))
    except Exception:
        return None


def _loop(spark: SparkSession, turns: Iterator[int], seconds: float) -> float:
    release, seen, differing, started = find_spark().release, set[str](), 0, time.monotonic()
    while (spent := time.monotonic() - started) < seconds:
        turn = next(turns)
        spark.conf.set(ANSI, turn % 3 < 2)
        for rule in BUILT_IN.values():
            for example in sample(shapes_of(rule.name, release), seed=turn, count=5):
                outcomes = []
                for switch in (False, True):
                    spark.conf.set(rule.switch, switch)
                    outcomes.append(_outcome(spark, example.case.query))
                differing += outcomes[0] != outcomes[1]
                seen.add(example.case.query)
    print(f"plain loop: {len(seen)} cases in {spent:.0f} s, {len(seen) / spent:.1f} a second; {differing} differ")
    return len(seen) / spent


def plain_loop() -> float:
    """Distinct cases a second, once its JVM is warm."""
    logging.disable()
    with session_with_rules() as (spark, _):
        _cache_tables(spark)
        turns = count()
        _loop(spark, turns, _LOOP_WARM_UP)
        return _loop(spark, turns, _LOOP_SECONDS)


def _rate(*args: str, tree: str | None = None) -> float:
    """Distinct cases a second, with start-up and minimizing."""
    command("check", *args, "--examples", "1", tree=tree)  # Fills the cache.
    seconds, report = command("check", *args, "--budget", f"{SECONDS}s", tree=tree)
    counts = [rule["cases"] for rule in report["rules"]]
    cases = counts[0] if "--all" in args else sum(counts)
    which = f" at {RELEASED}" if tree else ""
    print(f"verifier check {' '.join(args)}{which}: {cases} cases in {seconds:.0f} s, {cases / seconds:.1f} a second")
    return cases / seconds


def main() -> None:
    plain = plain_loop()
    print(f"The gate: {_rate('--jobs', '2') / plain:.1f} times the plain loop", flush=True)
    with released_tree() as tree:
        ratio = _rate("--all", "--no-seed-corpus") / _rate("--all", tree=tree)
    print(f"--all: {ratio:.1f} times {RELEASED}")
