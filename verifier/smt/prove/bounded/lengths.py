"""The lengths of arrays and maps that a plan shows. The bounded model keeps other exploded ones short."""

from __future__ import annotations

from collections.abc import Collection

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import DataType
from verifier.ir.values import Opaque, Value
from verifier.smt.prove.bounded.operators.generators import EXPLODING


def cut_short(*plans: Plan) -> set[DataType]:
    """The types of what they explode without showing its length."""
    exploded = (e.args[0] for plan in plans for e in plan.nodes() if e.op in EXPLODING)
    return {collection.type for collection in exploded if written_length(collection) is None}


def written_length(e: Expr) -> int | None:
    if e.op in ("CreateArray", "CreateMap"):
        return len(e.args) // len(e.type.parts)
    return len(e.value) if isinstance(e.value, tuple) and not isinstance(e.value, Opaque) else None


def longest_in(e: Expr, types: Collection[DataType]) -> int:
    """Of the collections of these types that the node spells out. An exploded one may have to equal it."""
    return max(longest(e.value, e.type, types), (written_length(e) or 0) if e.type in types else 0)


def longest(value: Value, type: DataType, types: Collection[DataType]) -> int:
    """Of the collections of these types within a value."""
    if not type.parts or value is None or isinstance(value, Opaque):
        return 0
    flat = [part for entry in value for part in entry] if type.name == "map" else value
    inner = (longest(part, type.parts[i % len(type.parts)], types) for i, part in enumerate(flat))
    return max([len(value) if type in types else 0, *inner])
