"""SET statements and `${name}`: which settings a file may change, and which have a bearing on answers."""

from __future__ import annotations

import re
from collections.abc import Mapping

from verifier.errors import VerifierError
from verifier.inputs.parsing.text import tokens
from verifier.ir.case import ANSI, TIME_ZONE, Settings
from verifier.ir.layout import WAREHOUSE

_VARIABLE = re.compile(r"\$\{(?:(\w+?):)?(\S+?)\}")
_OWN_PREFIXES = ("hivevar", "hiveconf", "spark", "sparkconf")
_OUTSIDE = ("env", "system")
_SUBSTITUTE = "spark.sql.variable.substitute"
_VIEW_OF_FILES = re.compile(rf"(?s)CREATE TEMPORARY VIEW [^$]* USING \w+ OPTIONS \(path '{re.escape(WAREHOUSE)}/\w+'\)")

# Words and numbers name no class, file or host.
_PLAIN = re.compile(r"([-+]?\d*\.?\d+\w*|[\w+-]*)(, ?[\w-]+)*")
_ANY_VALUE = re.compile(rf"{re.escape(TIME_ZONE)}|.*\.excludedRules|spark\.(?!sql\.|hadoop\.|datasource\.).*")
_AWAY_FROM_SCRATCH = ("spark.sql.catalog", "spark.sql.defaultCatalog", "spark.sql.warehouse", "spark.verifier.")

_ONLY_SPEED = re.compile(
    r"spark\.sql\.(shuffle\.partitions|adaptive\..*|autoBroadcastJoinThreshold|broadcastTimeout|codegen\..*|cbo\..*"
    r"|files\.(maxPartitionBytes|openCostInBytes|m..PartitionNum|maxRecordsPerFile)|join\.preferSortMergeJoin"
    r"|optimizer\.(excludedRules|dynamicPartitionPruning\..*|runtime\..*)|(parquet|orc)\.compression\.codec"
    r"|inMemoryColumnarStorage\..*|leafNodeDefaultParallelism)"
    r"|spark\.databricks\.(io\.cache|delta\.(optimizeWrite|autoCompact))\..*"
    r"|mapred\.reduce\.tasks"
)
KEPT_BY_A_VIEW = frozenset(
    {ANSI, TIME_ZONE, _SUBSTITUTE}
    | {
        f"spark.sql.{key}"
        for key in (
            *("caseSensitive", "groupByOrdinal", "orderByOrdinal", "groupByAliases", "timestampType"),
            *("ansi.doubleQuotedIdentifiers", "ansi.enforceReservedKeywords", "parser.escapedStringLiterals"),
            *("legacy.sizeOfNull", "storeAssignmentPolicy", "sources.partitionOverwriteMode"),
        )
    }
)
"""The analyzed plan shows all that these do."""
UNDERSTOOD = KEPT_BY_A_VIEW | {"spark.sql.legacy.timeParserPolicy", "spark.sql.mapKeyDedupPolicy"}
"""Two sides may differ in these. Only functions that are not modelled read the last two as they run."""


def may_be_set(key: str, value: str) -> bool:
    """Whether a file may put it into the session. Others could load a class, or lead away from the scratch tables."""
    is_plain = _ANY_VALUE.fullmatch(key) or _PLAIN.fullmatch(value)
    return bool(is_plain and re.fullmatch(r"[\w.]+", key)) and not key.startswith(_AWAY_FROM_SCRATCH)


def is_only_about_speed(key: str) -> bool:
    return bool(_ONLY_SPEED.fullmatch(key))


def is_known(key: str) -> bool:
    return key in UNDERSTOOD or is_only_about_speed(key)


def differing(one: Settings, other: Settings) -> list[str]:
    first, second = dict(one), dict(other)
    return sorted(key for key in first | second if first.get(key) != second.get(key))


def variable_name(key: str) -> str:
    prefix, _, name = key.partition(":")
    return name if name and prefix in _OWN_PREFIXES else key


def variables_of(given: Settings) -> dict[str, str]:
    return {variable_name(name): value for name, value in given}


def substituted(sql: str, values: Mapping[str, str], used: set[str]) -> str:
    """Spark would put '' for a variable that is not set, and two such would then look alike."""
    if "${" not in sql or values.get(_SUBSTITUTE, "").lower() == "false":
        return sql
    code = [token.span() for token in tokens(sql)]

    def value(match: re.Match[str]) -> str:
        prefix, name = match[1], variable_name(match[0][2:-1])
        if name in values:
            used.add(name)
            return values[name]
        if match[0] == WAREHOUSE and _VIEW_OF_FILES.fullmatch(sql):
            return match[0]
        in_comment = not any(start <= match.start() < end for start, end in code)
        if in_comment or prefix not in (None, *_OWN_PREFIXES, *_OUTSIDE):
            return match[0]
        why = "is never read from outside" if prefix in _OUTSIDE else "is not set"
        raise VerifierError(f"{match[0]} {why}. Give it with --var {name}=VALUE.")

    return _VARIABLE.sub(value, sql)
