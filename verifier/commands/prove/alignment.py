"""Which column of AFTER is compared with which of BEFORE."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from verifier.commands.prove.widening import views_of
from verifier.inputs.sameness import Sameness
from verifier.ir.case import Column
from verifier.ir.types import DataType
from verifier.spark.results import ResultColumn


@dataclass(frozen=True)
class Field:
    """A column of one side's result."""

    position: int
    name: str
    """One that tells it from the others. For a computed column without an alias, it is made up."""
    type: DataType
    is_named: bool = True

    @property
    def key(self) -> str:
        return self.name.lower()


def fields_of(columns: Sequence[ResultColumn], *, is_stored: bool) -> list[Field]:
    """Spark names a computed column by its text, which a rewrite is bound to change. Only a table keeps such a name."""
    numbers, seen, fields = count(1), Counter[str](), []
    for position, column in enumerate(columns):
        is_named = is_stored or not column.unnamed
        name = column.name if is_named else f"computed column {next(numbers)}"
        seen[name.lower()] += 1
        name += f" ({seen[name.lower()]})" * (seen[name.lower()] > 1)
        fields.append(Field(position, name, Column.of(name, column.type).type, is_named))
    return fields


@dataclass(frozen=True)
class Alignment:
    pairs: tuple[tuple[Field, Field], ...]
    lost: tuple[Field, ...] = ()
    """Those of BEFORE that have no partner."""
    added: tuple[Field, ...] = ()
    ignored: tuple[str, ...] = ()

    @property
    def retyped(self) -> list[tuple[Field, Field]]:
        return [(old, new) for old, new in self.pairs if old.type != new.type]

    @property
    def incomparable(self) -> list[tuple[Field, Field]]:
        return [(old, new) for old, new in self.retyped if views_of(old.type, new.type) is None]

    @property
    def is_reordered(self) -> bool:
        positions = [new.position for _, new in self.pairs]
        return positions != sorted(positions)

    def narrowed(self, keys: frozenset[str]) -> Alignment:
        pairs = tuple(pair for pair in self.pairs if pair[0].key in keys)
        return Alignment(pairs, added=tuple(field for field in self.added if field.key in keys))


def aligned(before: Sequence[Field], after: Sequence[Field], sameness: Sameness) -> Alignment:
    ignored = {field.key: field.name for field in (*after, *before) if sameness.ignores(field.name)}
    old, new = ([field for field in side if field.key not in ignored] for side in (before, after))
    alignment = replace(
        _by_name(old, new) if sameness.by_name else _by_position(old, new), ignored=(*ignored.values(),)
    )
    return alignment if sameness.only is None else alignment.narrowed(sameness.only)


def _by_name(old: Sequence[Field], new: Sequence[Field]) -> Alignment:
    partners = {field.key: field for field in new}
    pairs = tuple((field, partners.pop(field.key)) for field in old if field.key in partners)
    paired = {field for field, _ in pairs}
    return Alignment(pairs, tuple(field for field in old if field not in paired), tuple(partners.values()))


def _by_position(old: Sequence[Field], new: Sequence[Field]) -> Alignment:
    """Where one side has more columns, those left over are the last whose names the other side lacks."""
    lost, added = _surplus(old, new), _surplus(new, old)
    pairs = zip((f for f in old if f not in lost), (f for f in new if f not in added), strict=True)
    return Alignment(tuple(pairs), lost, added)


def _surplus(own: Sequence[Field], other: Sequence[Field]) -> tuple[Field, ...]:
    shared, wanted = {field.key for field in other}, len(own) - len(other)
    return tuple(field for field in own if field.key not in shared)[-wanted:] if wanted > 0 else ()
