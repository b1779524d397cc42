"""The settings with which the verifier turns parts of Spark off and on."""

from __future__ import annotations

from verifier.ir.case import Settings


def sql_settings(*pairs: str) -> Settings:
    """From `key=value`, with each key's `spark.sql.` left out."""
    return tuple((f"spark.sql.{key}", value) for key, value in (pair.split("=", 1) for pair in pairs))


EXCLUDED_RULES = "spark.sql.optimizer.excludedRules"
NO_ELIMINATION: Settings = (("spark.sql.subexpressionElimination.enabled", "false"),)
NO_CODEGEN: Settings = (("spark.sql.codegen.wholeStage", "false"), ("spark.sql.codegen.factoryMode", "NO_CODEGEN"))
ONE_PARTITION: Settings = (("spark.sql.leafNodeDefaultParallelism", "1"),)
NO_PUSHDOWN: Settings = (("spark.sql.parquet.filterPushdown", "false"),)
# Spark otherwise falls back to the interpreter, which hides generated code that does not compile.
MUST_COMPILE: Settings = (("spark.sql.codegen.fallback", "false"),)
CODEGEN: Settings = (("spark.sql.codegen.wholeStage", "true"), ("spark.sql.codegen.factoryMode", "FALLBACK"))
MATCH_CALLS_BY_SEED: Settings = (("spark.verifier.matchCallsBySeed", "true"),)
PRUNE_UNREAD: Settings = (("spark.verifier.pruneUnread", "true"),)
EXCLUDED_ADAPTIVE_RULES = "spark.sql.adaptive.optimizer.excludedRules"
SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions"
NO_AQE = sql_settings("adaptive.enabled=false")
NO_BROADCAST = sql_settings("autoBroadcastJoinThreshold=-1")
NO_VECTORS = sql_settings("parquet.enableVectorizedReader=false", "orc.enableVectorizedReader=false")
NO_CACHE_PRUNING = sql_settings("inMemoryColumnarStorage.partitionPruning=false")
NO_SHORTCUTS = NO_PUSHDOWN + sql_settings("orc.filterPushdown=false") + NO_VECTORS + NO_CACHE_PRUNING + NO_ELIMINATION
"""Spark then reads each row, and evaluates each condition on it as the plan has it."""
NO_REBASE: Settings = tuple(
    (f"spark.sql.parquet.{kind}RebaseModeInWrite", "CORRECTED") for kind in ("datetime", "int96")
)
"""Without these, Spark 3 writes no date before 1582 and no timestamp before 1900."""
