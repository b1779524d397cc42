"""Settings that change what a rule does, and that promise the same answers."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from random import Random

from verifier.ir.case import Settings
from verifier.spark.switches import sql_settings

# Many of Spark's other switches only bring back a bug that it has mended.
_HARMLESS = (
    sql_settings("optimizer.inSetConversionThreshold=1"),
    sql_settings("optimizer.collapseProjectAlwaysInline=true"),
    sql_settings("optimizer.windowGroupLimitThreshold=1"),
    sql_settings("optimizer.windowGroupLimitThreshold=-1"),
    sql_settings("optimizer.runtime.bloomFilter.enabled=false"),
    sql_settings("optimizer.pushDownJoinThroughUnion.enabled=true", "autoBroadcastJoinThreshold=4g"),
    sql_settings("optimizer.optimizeExpandRatio=1"),
    sql_settings("optimizer.getJsonObjectSharedParsing.enabled=true"),
    sql_settings("optimizer.enableJsonExpressionOptimization=false"),
    sql_settings("optimizer.enableCsvExpressionOptimization=false"),
    sql_settings("optimizer.avoidDoubleFilterEval=false"),
    sql_settings("optimizer.optimizeOneRowRelationSubquery=false"),
    sql_settings("optimizer.replaceExceptWithFilter=false"),
    sql_settings(
        "optimizer.runtime.bloomFilter.creationSideThreshold=4g",
        "optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold=0",
        "optimizer.runtime.bloomFilter.expectedNumItems=10",
        "optimizer.runtime.bloomFilter.numBits=256",
    ),
    sql_settings("execution.topKSortFallbackThreshold=2"),
    sql_settings("constraintPropagation.enabled=false"),
    sql_settings("cbo.enabled=true", "cbo.joinReorder.enabled=true"),
    sql_settings("cbo.starSchemaDetection=true"),
    sql_settings("useCommonExprIdForAlias=false"),
    sql_settings("caseSensitive=true"),
)
_SHARE_OF_OWN, _SHARE_OF_OTHERS = 0.35, 0.04
_ZONE = "spark.sql.session.timeZone"
_ZONES = ("America/Los_Angeles", "America/Los_Angeles", "America/Sao_Paulo", "Asia/Kathmandu")
"""Sao Paulo's clocks changed at midnight."""
_READS_TIME = re.compile(r"(?i)timestamp|date|\b(ts|tt)\d?\b")


def read_by(read: Collection[str], defaults: Mapping[str, object]) -> list[Settings]:
    """Those that are worth trying on a rule whose code reads these keys. `defaults` has all that this Spark has."""
    return [group for group in _known(defaults) if group[0][0] in read]


def settings_for(own: Sequence[Settings], defaults: Mapping[str, object], random: Random) -> Settings:
    """Mostly none. Otherwise some that the rule reads, or seldom any."""
    if own and random.random() < _SHARE_OF_OWN:
        return random.choice(own)
    return random.choice(_known(defaults)) if random.random() < _SHARE_OF_OTHERS else ()


def zone_for(sql: str, random: Random) -> Settings:
    return ((_ZONE, random.choice(_ZONES)),) if _READS_TIME.search(sql) and random.random() < 0.5 else ()


def _known(defaults: Mapping[str, object]) -> list[Settings]:
    return [group for group in _HARMLESS if all(key in defaults for key, _ in group)]
