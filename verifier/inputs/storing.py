"""What storing rows in a table can do to them, or to the script."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.inputs.names import dotted
from verifier.inputs.tables import TableDefinition

# What is written in these is what is read back. CSV, for one, turns '' into NULL.
_LOSSLESS = ("", "parquet", "orc", "delta", "iceberg", "hive parquet", "hive orc")
_WITH_SNAPSHOTS = ("delta", "iceberg")
_UNSTORABLE = ("void", "interval")


def keeps_values(table: TableDefinition) -> bool:
    # ORC's calendar lacks ten days of 1582.
    has_dates = any(part.is_instant for column in table.columns for part in column.type.walk())
    return table.storage.format in _LOSSLESS and not (has_dates and table.storage.format.endswith("orc"))


def why_unreadable(table: TableDefinition) -> str | None:
    """Why reading it back may not be the same as reading the query that filled it."""
    if not keeps_values(table):
        return f"its format, {table.storage.format}, can change values"
    padded = next((c.name for c in table.columns if any(part.is_padded for part in c.stored_type.walk())), None)
    return padded and f"the padding of its CHAR column {padded} is not followed through that"


def can_overwrite_itself(table: TableDefinition) -> bool:
    return table.storage.format in _WITH_SNAPSHOTS


def hazards(table: TableDefinition) -> Iterator[str]:
    """Each reason why Spark may refuse to make or fill this table."""
    name = dotted(table.name).lower()
    if len(table.storage.partitions) == len(table.columns):
        yield f"partitions {name} by all its columns"
    for column in table.columns:
        yield from (f"stores {part.sql} in {name}" for part in column.type.walk() if part.name in _UNSTORABLE)
        yield from [f"writes to {name}.{column.name.lower()}, which is NOT NULL"] * (not column.nullable)
    yield from (f"writes to {name} under {constraint.text}" for constraint in table.constraints)
