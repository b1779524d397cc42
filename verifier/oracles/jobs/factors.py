"""What can be varied in a real job. Each factor has levels, and is tried only on a plan for which it can matter."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from verifier.ir.case import Settings, Table
from verifier.ir.trees import Plan
from verifier.spark.switches import NO_AQE, NO_BROADCAST, NO_CODEGEN, NO_PUSHDOWN, NO_VECTORS, sql_settings

_JOINS = {"Join", "LateralJoin", "Except", "Intersect"}
_AGGREGATES = {"Aggregate", "Distinct", "Deduplicate", "Except", "Intersect"}


@dataclass(frozen=True)
class Level:
    settings: Settings = ()
    reading: Mapping[str, object] = field(default_factory=dict)
    """Fields of a `Layout` that change no file."""
    table: str | None = None
    """The one that `reading` is for, if not all."""
    brings: str = ""
    """A pattern for the classes of the operators that it brings about."""
    at_run_time: bool = False
    """It acts without changing the plan that the job begins with."""


DEFAULT = Level()
Factor = Sequence[Level]

_SHUFFLES: Factor = [Level(sql_settings(f"shuffle.partitions={count}")) for count in (4, 3, 2, 4, 1)]
_FEW_BYTES = sql_settings("adaptive.advisoryPartitionSizeInBytes=1", "adaptive.coalescePartitions.minPartitionSize=1")
_SKEW = sql_settings(
    "adaptive.skewJoin.skewedPartitionThresholdInBytes=1",
    "adaptive.skewJoin.skewedPartitionFactor=0",
    "adaptive.forceOptimizeSkewedJoin=true",
)
_OF_AQE = "Adaptive|AQE|QueryStage|RuntimeOptimizer|PostPlanner"
# By default it merges a few rows into one partition, which hides whatever goes wrong between partitions.
_ADAPTIVE: Factor = [
    Level(NO_AQE),
    Level(brings="Coalesced"),
    Level(_FEW_BYTES, brings=_OF_AQE, at_run_time=True),
    Level(_FEW_BYTES + _SKEW, brings=f"{_OF_AQE}|Skew|Partial(Reducer|Mapper)", at_run_time=True),
    Level(
        sql_settings("adaptive.advisoryPartitionSizeInBytes=150", "adaptive.coalescePartitions.minPartitionSize=1"),
        brings=f"{_OF_AQE}|Coalesced",
        at_run_time=True,
    ),
]
_ADAPTIVE_WITH_NO_EXCHANGE: Factor = [DEFAULT, Level(sql_settings("adaptive.forceApply=true"), brings=_OF_AQE)]
_RUNTIME_FILTERS = sql_settings(
    "optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=0",
    "optimizer.runtime.bloomFilter.maxNumBits=1024",
    "optimizer.dynamicPartitionPruning.reuseBroadcastOnly=false",
)
_JOIN_BY_SIZE: Factor = [
    Level(brings="Broadcast"),
    Level(NO_BROADCAST, brings="SortMergeJoin|ShuffledJoin|Cartesian"),
    Level(NO_BROADCAST + _RUNTIME_FILTERS, brings="SortMergeJoin|BloomFilter|DynamicPruning"),
    Level(
        NO_BROADCAST + sql_settings("adaptive.autoBroadcastJoinThreshold=10m"), brings="QueryStage", at_run_time=True
    ),
]
_HASH_JOIN_AT_RUN_TIME = Level(
    NO_BROADCAST + sql_settings("adaptive.maxShuffledHashJoinLocalMapThreshold=64m"),
    brings="ShuffledHashJoin",
    at_run_time=True,
)
_HINTS = {"SHUFFLE_HASH": "ShuffledHashJoin|ShuffledJoin", "BROADCAST": "Broadcast"}
_AGGREGATION: Factor = [
    Level(brings="HashAggregate"),
    Level(
        sql_settings(
            "codegen.aggregate.map.twolevel.enabled=false", "objectHashAggregate.sortBased.fallbackThreshold=1"
        ),
        brings="HashAggregate",
        at_run_time=True,
    ),
    Level(
        sql_settings(
            "execution.useHashAggregateExec=false",
            "execution.useObjectHashAggregateExec=false",
            "execution.replaceHashWithSortAgg=true",
        ),
        brings="SortAggregate",
    ),
]
_CODEGEN: Factor = [Level(brings="WholeStage"), Level(NO_CODEGEN[:1])]
_REUSE: Factor = [Level(brings="Reuse"), Level(sql_settings("exchange.reuse=false", "execution.reuseSubquery=false"))]
_BUFFERS: Factor = [
    DEFAULT,
    Level(
        sql_settings(
            *(f"{name}Exec.buffer.in.memory.threshold=1" for name in ("window", "sortMergeJoin", "cartesianProduct"))
        ),
        at_run_time=True,
    ),
]
_TOP_ROWS: Factor = [
    Level(brings="TakeOrdered"),
    DEFAULT,
    Level(sql_settings("execution.topKSortFallbackThreshold=0"), brings="Limit"),
]
_SMALL_BATCHES = sql_settings(
    "parquet.columnarReaderBatchSize=2", "orc.columnarReaderBatchSize=2", "inMemoryColumnarStorage.batchSize=2"
)
_SCANS: Factor = [
    Level(brings="FileSourceScan|LogicalRelation|ColumnarToRow"),
    Level(_SMALL_BATCHES, brings="FileSourceScan|LogicalRelation", at_run_time=True),
    Level(NO_VECTORS),
    Level(NO_PUSHDOWN + sql_settings("orc.filterPushdown=false"), at_run_time=True),
    Level(sql_settings("sources.useV1SourceList=csv"), {"v2": True}, brings="BatchScan|DataSourceV2"),
    Level(_SMALL_BATCHES, {"cached": True}, brings="InMemory|TableCache"),
]


def factors_for(plan: Plan, tables: Sequence[Table]) -> Iterator[Factor]:
    ops = {node.op for node in plan.walk()}
    has_subquery = any(node.plans for node in plan.nodes())
    joins = has_subquery or not ops.isdisjoint(_JOINS)
    aggregates, limits = not ops.isdisjoint(_AGGREGATES), not ops.isdisjoint({"LocalLimit", "Offset"})
    exchanges = (
        joins or aggregates or limits or any(op in ("Sort", "Window") or "partition" in op.lower() for op in ops)
    )
    yield _CODEGEN
    yield from [_SHUFFLES, _ADAPTIVE] if exchanges else [_ADAPTIVE_WITH_NO_EXCHANGE]
    if tables:
        yield _SCANS
    if joins:
        yield [*_JOIN_BY_SIZE, *_hinted(tables)]
    if aggregates:
        yield _AGGREGATION
    if joins or "Union" in ops:
        yield _REUSE
    if joins or "Window" in ops:
        yield _BUFFERS
    if limits and "Sort" in ops:
        yield _TOP_ROWS


def _hinted(tables: Sequence[Table]) -> Iterator[Level]:
    """A hint on a table reaches the nearest join above it."""
    for table in tables:
        yield from (Level((), {"hint": hint}, table.name, brings) for hint, brings in _HINTS.items())
    if tables:
        yield Level((), {"hint": "SHUFFLE_REPLICATE_NL"}, tables[0].name, "Cartesian")
    if len(tables) < 2:
        yield _HASH_JOIN_AT_RUN_TIME
