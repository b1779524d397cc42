"""Ways to deal a case's rows out to files, and so to partitions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random

from verifier.ir.case import Column, Table
from verifier.ir.layout import PLAIN, Buckets, Layout
from verifier.ir.trees import Plan
from verifier.oracles.jobs.variation import Variation
from verifier.spark.switches import sql_settings

_ORC_SHARE = 0.3
# Each INSERT then has three tasks, and a scan of their files three partitions.
_SLICED = sql_settings("leafNodeDefaultParallelism=3")
_A_PARTITION_FOR_EACH_FILE = sql_settings("files.minPartitionNum=16")


def storages(
    plan: Plan, tables: Sequence[Table], declared: Mapping[str, Layout], random: Random, *, own_rows: bool
) -> list[Variation]:
    """Each way that fits, in the order in which to try them. `declared` has the layouts in the user's DDL."""
    keys = _key_columns(plan)

    def key_of(table: Table, fits: Callable[[Column], bool]) -> tuple[str, ...]:
        names = [column.name.lower() for column in table.columns if fits(column)]
        choices = [name for name in names if name in keys] or names
        return (random.choice(choices),) if choices else ()

    def partitioned(table: Table) -> Layout:
        # The name of a folder does not give back every string or date.
        return Layout(partitions=key_of(table, lambda c: c.type.is_integral or c.type.name == "boolean"))

    def bucketed(table: Table) -> Layout:
        key = key_of(table, lambda c: not (c.type.parts or c.type.collation or c.type.name == "variant"))
        return Layout(buckets=Buckets(2, key, key if random.random() < 0.5 else ()) if key else None)

    def each(layout_of: Callable[[Table], Layout]) -> tuple[tuple[str, Layout], ...]:
        format = "orc" if random.random() < _ORC_SHARE else "parquet"
        return tuple((t.name, replace(layout_of(t), format=format if _fits_orc(t) else "parquet")) for t in tables)

    if not tables:
        return [Variation(_SLICED), Variation()]
    dealt = [
        Variation(_SLICED, each(lambda _: PLAIN)),
        Variation(_A_PARTITION_FOR_EACH_FILE, each(lambda _: Layout(inserts=2, empty_file=True))),
    ]
    by_value = [Variation(_A_PARTITION_FOR_EACH_FILE, each(layout_of)) for layout_of in (partitioned, bucketed)]
    random.shuffle(dealt)
    random.shuffle(by_value)
    ways = [dealt[0], by_value[0], Variation((), each(lambda _: PLAIN)), by_value[1], dealt[1]]
    # The user's own rows go through the user's own layouts when the script is run as it stands.
    if not own_rows and any(layout != PLAIN for layout in declared.values()):
        ways.insert(0, Variation(_SLICED, tuple(declared.items())))
    return ways


def _fits_orc(table: Table) -> bool:
    """It lacks ten days of 1582, VARIANT and collations, and its writer can take -0.0 for a repeat of 0.0."""
    parts = (part for column in table.columns for part in column.type.walk())
    return not any(part.is_instant or part.is_floating or part.name == "variant" or part.collation for part in parts)


def _key_columns(plan: Plan) -> set[str]:
    """Those by which the query joins, groups or filters. A layout by another column changes little in its plan."""
    names = ("condition", "groupingExpressions", "partitionSpec")
    roots = (root for node in plan.walk() for name in names for root in node.parts.get(name, ()))
    return {e.fields["name"].lower() for root in roots for e in root.walk() if e.is_column}
