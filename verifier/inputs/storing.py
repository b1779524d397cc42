"""What storing rows in a table can do to them, or to the script."""

from __future__ import annotations

import re
from collections.abc import Iterator

from verifier.inputs.parsing.names import dotted, folded
from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.types import DataType

# What is written in these is what is read back. CSV, for one, turns '' into NULL.
_LOSSLESS = ("", "parquet", "orc", "delta", "iceberg", "hive parquet", "hive orc")
_WITH_SNAPSHOTS = ("delta", "iceberg")
_HARMLESS_OPTIONS = ("path", "compression", "parquet.compression", "orc.compress", "maxrecordsperfile")
# A folder's name gives these back. It does not give back bytes, or the hour that a change of clocks repeats.
_FIT_FOR_FOLDERS = ("boolean", "tinyint", "smallint", "int", "bigint", "decimal", "date", "string")
_CODECS = ("none", "uncompressed", "snappy", "zstd", "lz4")
_OWN_CODECS = {"parquet": "gzip", "orc": "zlib"}
_UNSTORABLE = ("void", "interval")


def changes_values(table: TableDefinition) -> str | None:
    """What may make the rows that are read differ from those that were written."""
    storage = table.storage
    # ORC's calendar lacks ten days of 1582.
    has_dates = any(part.is_instant for column in table.columns for part in column.type.walk())
    if storage.format not in _LOSSLESS or (has_dates and storage.format.endswith("orc")):
        return f"format, {storage.format},"
    if option := next((option for option, _ in storage.options if option not in _HARMLESS_OPTIONS), None):
        return f"option {option}"
    unfit = (c for c in table.columns if c.name.lower() in storage.partitions and c.type.name not in _FIT_FOR_FOLDERS)
    return next((f"partitioning by {column.type.sql}" for column in unfit), None)


def why_unreadable(table: TableDefinition) -> str | None:
    """Why reading it back may not be the same as reading the query that filled it."""
    if cause := changes_values(table):
        return f"its {cause} can change values"
    padded = next((c.name for c in table.columns if any(part.is_padded for part in c.stored_type.walk())), None)
    return padded and f"the padding of its CHAR column {padded} is not followed through that"


def can_overwrite_itself(table: TableDefinition) -> bool:
    return table.storage.format in _WITH_SNAPSHOTS


def can_be_replaced(table: TableDefinition) -> bool:
    """By CREATE OR REPLACE. One that names no format is left to its catalog."""
    return table.storage.format in ("", *_WITH_SNAPSHOTS)


def can_be_truncated(table: TableDefinition) -> bool:
    return not table.storage.path or table.storage.format in _WITH_SNAPSHOTS


def overlap(path: str, other: str) -> bool:
    """Whether one folder is the other, or lies within it."""
    one, two = (re.sub(r"^\w+:", "", folder).strip("/") + "/" for folder in (path, other))
    return bool(path and other) and (one.startswith(two) or two.startswith(one))


def checks_rows(table: TableDefinition) -> bool:
    return bool(table.constraints) or not all(column.nullable for column in table.columns)


def checked_columns(table: TableDefinition) -> set[str]:
    required = {column.name.lower() for column in table.columns if not column.nullable}
    return required.union(*(constraint.columns for constraint in table.constraints))


def _is_storable(type: DataType) -> bool:
    if type.name == "struct":
        return 0 < len(type.labels) == len({*folded(type.labels)})
    return type.name not in _UNSTORABLE


def hazards(table: TableDefinition) -> Iterator[str]:
    """Each reason why Spark may refuse to make or fill this table."""
    name = dotted(table.name).lower()
    if len(table.storage.partitions) == len(table.columns):
        yield f"partitions {name} by all its columns"
    if not re.fullmatch(r"\w+", table.name[-1], re.ASCII):
        yield f"names a table {name}"
    known = (*_CODECS, _OWN_CODECS.get(table.storage.format))
    for option, value in table.storage.options:
        if "compress" in option and value.lower() not in known:
            yield f"compresses {name} with {value}"
    for both in sorted({*table.storage.partitions} & {*table.storage.layout_columns}):
        yield f"both partitions and clusters {name} by {both}"
    for named in (*table.storage.partitions, *table.storage.layout_columns):
        if not table.has(named) or table.column(named).type.parts:
            yield f"lays {name} out by {named}, which is no plain column of it"
    for column in table.columns:
        yield from (f"stores {part.sql} in {name}" for part in column.type.walk() if not _is_storable(part))
        yield from [f"writes to {name}.{column.name.lower()}, which is NOT NULL"] * (not column.nullable)
    yield from (f"writes to {name} under {constraint.text}" for constraint in table.constraints)
