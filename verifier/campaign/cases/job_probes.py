"""Asks a real job whether a hook changes a query's plan, where planning alone cannot tell."""

from __future__ import annotations

from dataclasses import replace

from verifier.ir.case import Case, Database
from verifier.spark.errors import RequestError
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import NO_BROADCAST, sql_settings
from verifier.strategies.pipelines import INTEGER_TABLES

_SEVERAL_PARTITIONS = sql_settings(
    "leafNodeDefaultParallelism=2", "shuffle.partitions=2", "adaptive.coalescePartitions.minPartitionSize=1"
)
LOPSIDED: Database = {
    "t": ((0, 0, 0), (0, 0, 0), (0, 1, 0), (1, 0, 2), (1, 1, None), (None, 0, 0), (2, 1, 1)),
    "u": ((0, 0, 0),),
}
"""Rules that look at statistics look for a small side."""


def changes_plan(spark: Spark, setup: Setup, hook: int, case: Case, *, broadcast: bool) -> bool:
    """On `LOPSIDED`. False for a case that has other tables, or that Spark does not run."""
    if not set(case.tables) <= set(INTEGER_TABLES):
        return False
    settings = _SEVERAL_PARTITIONS + (() if broadcast else NO_BROADCAST)
    try:
        job = spark.job(replace(case, tables=INTEGER_TABLES).beneath(settings), LOPSIDED, setup)
    except RequestError:
        return False
    return job is not None and hook in job.hooks
