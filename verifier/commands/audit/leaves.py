"""The plain values inside rows, arrays, maps and structs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from verifier.commands.audit.likeness import plainly_spelt
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value


def leaves(rows: Sequence[Row], types: Sequence[DataType]) -> Iterator[tuple[Value, DataType]]:
    """Those that are not NULL."""
    for row in rows:
        for value, type in zip(row, types, strict=True):
            if value is None:
                continue
            if not type.parts:
                yield value, type
            else:
                yield from leaves(_as_rows(value, type), type.parts)


def with_leaves(
    rows: Sequence[Row], types: Sequence[DataType], change: Callable[[Value, DataType], Value]
) -> tuple[Row, ...]:
    """`change` is called in the order of `leaves`. A map loses an entry whose key it now has twice."""

    def changed(value: Value, type: DataType) -> Value:
        if value is None or not type.parts:
            return None if value is None else change(value, type)
        inner = with_leaves(_as_rows(value, type), type.parts, change)
        if type.name == "map":
            return with_distinct_keys(inner)
        return inner[0] if type.name == "struct" else tuple(item for (item,) in inner)

    return tuple(tuple(map(changed, row, types)) for row in rows)


def holds_null(value: Value) -> bool:
    """Or is one."""
    return value is None or (isinstance(value, tuple) and any(map(holds_null, value)))


def with_distinct_keys(entries: Sequence[Row]) -> tuple[Row, ...]:
    """Under any collation, and with no NULL key."""
    keyed = {_spelling(key): (key, value) for key, value in entries}
    return tuple(entry for entry in keyed.values() if entry[0] is not None)


def _spelling(key: Value) -> str:
    return plainly_spelt(repr(key + 0.0 if isinstance(key, float) else key))


def _as_rows(value: Value, type: DataType) -> Sequence[Row]:
    return [value] if type.name == "struct" else value if type.name == "map" else [(item,) for item in value]


def with_leaf_type(type: DataType, old: DataType, new: DataType) -> DataType:
    return new if type == old else replace(type, parts=tuple(with_leaf_type(part, old, new) for part in type.parts))
