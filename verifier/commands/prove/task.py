"""One match as two cases on the same tables, each under its own settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifier.commands.prove.matching import Match
from verifier.errors import VerifierError
from verifier.inputs import settings
from verifier.inputs.catalog import Bound, InputTable, scratch_table
from verifier.inputs.parsing.statements import Use
from verifier.inputs.parsing.tables import Assumed
from verifier.inputs.program import Output, Program
from verifier.ir.case import TIME_ZONE, Case, Settings


@dataclass(frozen=True)
class Task:
    before: Case
    after: Case
    tables: Sequence[InputTable] = ()
    table_settings: Settings = ()
    """Those under which the tables' constraints are read."""
    contexts: tuple[str, str, str] | None = None
    """What BEFORE, AFTER and the constraints run under, unless that is all the same."""
    differing: Sequence[str] = ()
    """The settings in which the two sides differ, or one side at two of its statements."""
    unusual: Sequence[str] = ()
    """Those of Spark's that either side changes, and that are not understood."""
    is_stored: bool = False
    is_blind: bool = False
    changes_session: bool = False
    """Two statements may run under other settings, or in another database."""
    tolerance: float = 0
    """How far apart two numbers may be."""

    @property
    def assumptions(self) -> dict[str, list[str]]:
        """By scratch table, those about its columns."""
        found = {t.scratch: [c.text for c in t.definition.constraints if isinstance(c, Assumed)] for t in self.tables}
        return {table: texts for table, texts in found.items() if texts}


def case_of(side: Program, output: Output, tables: Sequence[InputTable]) -> Case:
    own = _in_session(side, output.settings)

    def kept(view_settings: Settings | None) -> Settings | None:
        return None if view_settings is None or {*(mine := _in_session(side, view_settings))} == {*own} else mine

    views = tuple(replace(view, settings=kept(view.settings)) for view in output.bound.views)
    scratch = tuple(scratch_table(table, for_proofs=False) for table in tables)
    return Case(output.bound.sql, scratch, own, views, output.frame)


def task_of(match: Match, before: Program, after: Program, table_settings: Settings) -> Task:
    read = Bound.over("", match.before.bound, match.after.bound)
    tables = replace(after.catalog, relations={**after.initial, **after.declared}).linked(read.tables)
    old, new = _phases(before, match.before), _phases(after, match.after)
    phases = [*old, *new]
    differing = sorted({key for phase in phases for key in settings.differing(phases[0], phase)})
    table_settings = _in_session(before, table_settings)
    own = _changed(before, table_settings)
    contexts = [
        repr(([_changed(side, _in_session(side, phase)) for phase in dict.fromkeys(mine)], output.namespace))
        for side, mine, output in ((before, old, match.before), (after, new, match.after))
    ]
    contexts.append(repr(([own], Use())))
    changed = dict.fromkeys(
        key for side, mine in ((before, old), (after, new)) for p in mine for key, _ in _in_session(side, p)
    )
    unusual = [key for key in changed if key not in settings.UNDERSTOOD]
    if any(c.declared for table in tables for c in table.definition.columns) and (key := _about_char(unusual)):
        raise VerifierError(f"CHAR and VARCHAR columns cannot be compared under {key}.")
    for side, output in ((before, match.before), (after, match.after)):
        _check_staging(side, output)
    return Task(
        case_of(before, match.before, tables),
        case_of(after, match.after, tables),
        tables,
        table_settings,
        (contexts[0], contexts[1], contexts[2]) if len({*contexts}) > 1 else None,
        differing,
        unusual,
        match.is_stored,
        match.is_blind,
        changes_session=bool(differing) or before.has_use or after.has_use,
    )


def _about_char(keys: Sequence[str]) -> str | None:
    return next((key for key in keys if "char" in key.lower() and "charset" not in key.lower()), None)


def _in_session(side: Program, given: Settings) -> Settings:
    """Those of Spark's that can change an answer. Two hundred partitions would only slow each run."""
    return tuple(pair for pair in given if pair[0] in side.spark.defaults and not settings.is_only_about_speed(pair[0]))


def _changed(side: Program, given: Settings) -> Settings:
    """Without variables, and without settings at their defaults."""
    defaults = {**side.spark.defaults, TIME_ZONE: "UTC"}
    is_variable = {
        key for key, _ in given if key not in defaults and settings.variable_name(key) in side.used_variables
    }
    normal = ((key, value.lower() if value.lower() in ("true", "false") else value) for key, value in given)
    return tuple(sorted(pair for pair in normal if pair[1] != defaults.get(pair[0]) and pair[0] not in is_variable))


def _phases(side: Program, output: Output) -> list[Settings]:
    """The settings of its statement, and those of each view that it reads."""
    layers = [output.settings, *(view.settings for view in output.bound.views if view.settings is not None)]
    return [_changed(side, (*layer, *side.left_out.items())) for layer in layers]


def _check_staging(side: Program, output: Output) -> None:
    """A view stands in for a written table, and a view does not keep every setting."""
    for view in (view for view in output.bound.views if view.stored and view.settings is not None):
        then, now = (_changed(side, _in_session(side, given)) for given in (view.settings or (), output.settings))
        if key := next((key for key in settings.differing(then, now) if key not in settings.KEPT_BY_A_VIEW), None):
            raise VerifierError(f"{key} changes after {view.name} is written, which cannot be compared.")
