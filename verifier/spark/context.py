"""The settings that our SparkContexts start with."""

from __future__ import annotations

from verifier.ir.case import Settings

LOCAL = {
    "spark.master": "local[1]",
    "spark.app.name": "catalyst-verifier",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.session.timeZone": "UTC",
}
_WAREHOUSE = "spark.sql.warehouse.dir"
_FOR_SMALL_TABLES = {
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.leafNodeDefaultParallelism": "1",
    # These buffers are allocated for each task.
    "spark.buffer.pageSize": "64k",
    "spark.sql.codegen.aggregate.fastHashMap.capacityBit": "10",
    "spark.sql.codegen.cache.maxEntries": "400",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.ui.retainedJobs": "1",
    "spark.ui.retainedStages": "1",
    "spark.hadoop.fs.file.impl": "org.apache.spark.sql.catalyst.verifier.ScratchFileSystem",
}
_OF_THE_LAUNCHER = ("spark.driver.", "spark.jars", "spark.submit.")


def context_settings(warehouse: str, startup: Settings) -> Settings:
    return tuple({**_FOR_SMALL_TABLES, **dict(startup), **LOCAL, _WAREHOUSE: warehouse}.items())


def can_start_with(key: str) -> bool:
    """False for a setting that keeps Spark local and in scratch space, or that only `spark-submit` reads."""
    return key not in (*LOCAL, _WAREHOUSE) and not key.startswith(_OF_THE_LAUNCHER)
