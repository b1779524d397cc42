"""How a difference in one model carries over to those that read it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from verifier.commands.diff.warehouse import Analysis
from verifier.commands.model_result import Reach
from verifier.inputs.parsing.names import Name
from verifier.inputs.project.model import Model
from verifier.ir.lineage import Sources

EVERYTHING = Reach(rows=True)


@dataclass(frozen=True)
class Cause:
    model: str
    """The one in which the difference arises."""
    is_tolerated: bool = False
    """It does not count in that model. What comes of it in the next still does."""


@dataclass(frozen=True)
class Effect:
    """What may differ in a model's table."""

    causes: Mapping[Cause, Reach] = field(default_factory=dict)
    reshaped: bool = False
    """Its columns have other names, types or places."""
    reordered: bool = False

    def __bool__(self) -> bool:
        return bool(self.causes)


def causes_of(parents: Mapping[Name, Effect]) -> list[Cause]:
    return list(dict.fromkeys(cause for effect in parents.values() for cause in effect.causes))


def reached(analyses: Sequence[Analysis], parents: Mapping[Name, Effect], cause: Cause) -> Reach:
    """`analyses` are of one query, on the old tables and, if their columns have changed, on the new."""
    differing = {key: effect.causes[cause] for key, effect in parents.items() if cause in effect.causes}
    reach = Reach()
    for analysis in analyses:
        reach |= _reached(analysis, differing)
    if len(analyses) == 1:
        return reach
    # A name may now mean another column, though neither of the two has changed.
    (old_rows, old), (new_rows, new) = map(_by_name, analyses)
    moved = (
        field.name for analysis in analyses for field in analysis.fields if old.get(field.key) != new.get(field.key)
    )
    return reach | Reach(old_rows != new_rows, tuple(moved))


def _by_name(analysis: Analysis) -> tuple[object, dict[str, object]]:
    def keyed(sources: Sources) -> object:
        return {(analysis.tables.get(table), column) for table, column in sources}

    columns = zip(analysis.fields, analysis.lineage.columns, strict=True)
    return keyed(analysis.lineage.rows), {field.key: keyed(sources) for field, sources in columns}


def _reached(analysis: Analysis, differing: Mapping[Name, Reach]) -> Reach:
    columns = {key: {name.lower() for name in reach.columns} for key, reach in differing.items()}

    def differs(sources: Sources) -> bool:
        read = ((analysis.tables.get(table, ()), column) for table, column in sources)
        return any(key in differing and (differing[key].rows or column in columns[key]) for key, column in read)

    if differs(analysis.lineage.rows):
        return EVERYTHING
    named = zip(analysis.fields, analysis.lineage.columns, strict=True)
    return Reach(columns=tuple(field.name for field, sources in named if differs(sources)))


def is_read_unseen(model: Model, parents: Mapping[Name, Effect], cause: Cause) -> bool:
    """Whether a hook, or a branch that was not compiled, may read what differs."""
    words = {*re.findall(r"\w+|\*", model.unseen.lower())}
    reaches = (effect.causes[cause] for effect in parents.values() if cause in effect.causes)
    return "*" in words or any(_includes(reach, words) for reach in reaches)


def over_many_runs(reach: Reach, model: Model, analysis: Analysis | None) -> Reach:
    """A column that differs after one run may decide, in the next, which rows the table keeps."""
    if not reach or reach.rows:
        return reach
    if model.steering is None or _includes(reach, model.steering) or analysis is None:
        return EVERYTHING
    if not any(analysis.tables.get(table) == model.table for table, _ in analysis.lineage.everything):
        return reach
    wider = reach | _reached(analysis, {model.table: reach})
    return reach if wider == reach else over_many_runs(wider, model, analysis)


def _includes(reach: Reach, columns: Collection[str]) -> bool:
    return any(name.lower() in columns for name in reach.columns)
