"""Asks a real job whether a hook changes a query's plan, where planning alone cannot tell."""

from __future__ import annotations

from collections.abc import Sequence

from strategies.values import plain_values
from verifier.ir.case import Case, Database
from verifier.ir.constraints import conforming
from verifier.spark.errors import RequestError
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import NO_BROADCAST, sql_settings

_SEVERAL_PARTITIONS = sql_settings(
    "leafNodeDefaultParallelism=2", "shuffle.partitions=2", "adaptive.coalescePartitions.minPartitionSize=1"
)
_ROWS = 6


def changed_by_hook(spark: Spark, setup: Setup, hook: int, cases: Sequence[Case]) -> set[Case]:
    changed = set()
    # Cases with the same tables go together, so that those are written once.
    for number, case in enumerate(sorted(cases, key=lambda case: repr(case.tables))):
        settings = _SEVERAL_PARTITIONS + (NO_BROADCAST if number % 2 else ())
        try:
            job = spark.job(case.beneath(settings), _one_large_table(case), setup)
        except RequestError:
            continue  # It stays among the cases that fill a batch up.
        if job and hook in job.hooks:
            changed.add(case)
    return changed


def _one_large_table(case: Case) -> Database:
    """The others have one row. Rules that look at statistics look for a small side."""
    rows = {
        table.name: tuple(
            tuple(values[row % min(len(values), 2 + place)] for place, values in enumerate(choices))
            for row in range(1 if position else _ROWS)
        )
        for position, table in enumerate(case.tables)
        for choices in [[plain_values(column.type) or [None] for column in table.columns]]
    }
    return conforming(rows, case.tables)
