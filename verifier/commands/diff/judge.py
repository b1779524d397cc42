"""The status of each model, given what has become of those that it reads."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from verifier.commands.diff.allowance import Allowance
from verifier.commands.diff.edits import Edits, Scope, unaccepted
from verifier.commands.diff.effects import EVERYTHING, Cause, Effect, causes_of, is_read_unseen, over_many_runs, reached
from verifier.commands.diff.warehouse import Analysis, NoOutputError, Side, Warehouse
from verifier.commands.model_result import ModelResult, ModelStatus, Reach
from verifier.commands.prove.alignment import Field
from verifier.errors import VerifierError
from verifier.inputs.parsing.names import Name
from verifier.inputs.project.model import Form, Model, Project
from verifier.inputs.sameness import Sameness
from verifier.smt.prove.prover import ROUNDING

_ON_NEW, _END_TO_END = (Side.NEW, Side.NEW), (Side.BASE, Side.NEW)
_PASSING = (ModelStatus.UNCHANGED, ModelStatus.EQUIVALENT)


@dataclass(frozen=True)
class _Inherited:
    """What the old SQL would give otherwise, on the new tables."""

    causes: Mapping[Cause, Reach] = field(default_factory=dict)
    reshaped: bool = False
    added: tuple[str, ...] = ()
    """The columns that it gains, as through `*`."""

    def reach(self, *, tolerated: bool) -> Reach:
        return reduce(or_, (reach for cause, reach in self.causes.items() if cause.is_tolerated == tolerated), Reach())


class Judge:
    """A model is judged after those that it reads."""

    def __init__(
        self, base: Project, new: Project, warehouse: Warehouse, edits: Edits, sameness: Sameness, allowance: Allowance
    ) -> None:
        self._base, self._new, self._warehouse, self._edits = base, new, warehouse, edits
        self._sameness, self._allowance = sameness, allowance
        self._effects: dict[Name, Effect] = {}

    def judged(self, key: Name) -> ModelResult:
        old, new = self._base.models.get(key), self._new.models.get(key)
        if old is None:
            return self._added(self._new.models[key])
        is_edited = new is not None and not new.has_sql_of(old)
        parents = self._differing_parents(old if is_edited or not new else replace(old, reads=old.reads | new.reads))
        if parents or is_edited:
            self._warehouse.touched.add(key)
        inherited = self._inherited(old, parents)
        if new is None:
            # The old SQL of its readers is still tried on it.
            self._effects[key] = Effect(inherited.causes, inherited.reshaped)
            return ModelResult(old.name, old.path, ModelStatus.REMOVED, allowed=old.is_inlined)
        result = self._broken(new) if inherited.reshaped and not is_edited else None
        result, inherited = (result, inherited) if result else self._compared(old, new, inherited)
        return self._recorded(new, self._with_uncompared(result, old, new), inherited)

    def _added(self, model: Model) -> ModelResult:
        key, old_models = model.table, self._base.models
        self._warehouse.touched.add(key)
        self._effects[key] = Effect({Cause(model.name): EVERYTHING})
        readers = (other for other in self._new.models.values() if key in other.reads and other.table in old_models)
        was_there = key in self._base.catalog.relations or any(key in other.reads for other in old_models.values())
        if model.disturbs or was_there or any(other.has_sql_of(old_models[other.table]) for other in readers):
            reason = "it is new, and may change what was there before"
            return ModelResult(model.name, model.path, ModelStatus.UNKNOWN, reason=reason)
        return ModelResult(model.name, model.path, ModelStatus.ADDED)

    def _differing_parents(self, model: Model) -> dict[Name, Effect]:
        """One that is not judged yet read this model, in the new project."""
        models = self._warehouse.models[Side.BASE]
        keys = [*self._effects] if model.reads_anything else sorted(model.reads & models.keys() - {model.table})
        effects = {key: self._effects.get(key, Effect({Cause(models[key].name): EVERYTHING})) for key in keys}
        return {key: effect for key, effect in effects.items() if effect and not models[key].is_inlined}

    def _analysis(self, model: Model, side: Side) -> Analysis | None:
        found = self._warehouse.in_any_mode(model, side)
        return found if isinstance(found, Analysis) else None

    def _inherited(self, model: Model, parents: Mapping[Name, Effect]) -> _Inherited:
        causes, reshaped = causes_of(parents), any(effect.reshaped for effect in parents.values())
        whole = {cause for effect in parents.values() for cause, reach in effect.causes.items() if reach.rows}
        whole |= {cause for cause in causes if is_read_unseen(model, parents, cause)}
        if whole == {*causes} and not reshaped:
            return _Inherited(dict.fromkeys(causes, EVERYTHING))
        analyses = [self._analysis(model, side) for side in (Side.BASE, Side.NEW)[: 1 + reshaped]]
        known = [analysis for analysis in analyses if analysis]
        # Which columns it reads does not tell what it makes of their places.
        if len(known) < len(analyses) or any(effect.reordered for effect in parents.values()):
            return _Inherited(dict.fromkeys(causes, EVERYTHING), reshaped)
        reaches = {cause: EVERYTHING if cause in whole else reached(known, parents, cause) for cause in causes}
        found = {cause: over_many_runs(reach, model, known[0]) for cause, reach in reaches.items() if reach}
        added = self._edits.aligned(known[0].fields, known[-1].fields).added
        return _Inherited(found, known[0].columns != known[-1].columns, tuple(field.name for field in added))

    def _broken(self, model: Model) -> ModelResult | None:
        """For one whose SQL is the same."""
        old, new = (self._warehouse.in_any_mode(model, side) for side in Side)
        if isinstance(new, Analysis | NoOutputError) or not isinstance(old, Analysis | NoOutputError):
            return None
        reason = f"it no longer analyzes. {new}"
        return ModelResult(model.name, model.path, ModelStatus.CHANGED, reason=reason, rows_differ=True)

    def _compared(self, old: Model, new: Model, inherited: _Inherited) -> tuple[ModelResult, _Inherited]:
        """Its own edit, on the new tables. If that does not settle it, each side on its own project's."""
        own = self._own_edit(old, new)
        if new.obstacle or not inherited.causes:
            return own, inherited
        if own.status not in _PASSING:
            if (result := self._end_to_end(old, new)) is None:
                return own, inherited
            causes = {} if result.status in _PASSING else dict.fromkeys(inherited.causes, _reach(result))
            return result, _Inherited(causes)
        if not self._is_owed_a_proof(inherited):
            return own, inherited
        if (result := self._end_to_end(old, new, inherited.reach(tolerated=False).columns)) is None:
            names = ", ".join(cause.model for cause in inherited.causes if cause.is_tolerated)
            reason = f"it reads what differs in {names}, and cannot be compared through that"
            return replace(own, status=ModelStatus.UNKNOWN, verdict=None, reason=reason), inherited
        return result, replace(inherited, causes={c: r for c, r in inherited.causes.items() if not c.is_tolerated})

    def _is_owed_a_proof(self, inherited: _Inherited) -> bool:
        """Whether a tolerated difference reaches anything that is not tolerated here too, nor affected anyway."""
        tolerated, affected = inherited.reach(tolerated=True), inherited.reach(tolerated=False)
        settled = {*affected.columns, *(inherited.added if self._sameness.allow_new_columns else ())}
        is_open = tolerated.rows or not all(c in settled or self._sameness.ignores(c) for c in tolerated.columns)
        return is_open and not affected.rows

    def _end_to_end(self, old: Model, new: Model, skipped: Collection[str] = ()) -> ModelResult | None:
        """None if what differs upstream cannot be written out."""
        inlined = self._warehouse.ancestors((old, new), lambda key: bool(self._effects.get(key, True)))
        if inlined is None or not (old.sql and new.sql):
            return None
        return self._attempted(old, new, [Scope(_END_TO_END, inlined)], skipped)

    def _own_edit(self, old: Model, new: Model) -> ModelResult:
        unchanged = ModelResult(new.name, new.path, ModelStatus.UNCHANGED)
        if new.obstacle:
            return replace(unchanged, status=ModelStatus.UNKNOWN, reason=new.obstacle)
        if old.form is new.form is Form.DECLARED:
            return self._redeclared(unchanged, new.table)
        if old.has_sql_of(new):
            return unchanged
        if not (old.sql and new.sql):
            return replace(unchanged, status=ModelStatus.UNKNOWN, reason="only one side has SQL that fills it")
        inlined = self._warehouse.ancestors((old, new), lambda _: False)
        # If it now reads another model, only what that holds can make it the same.
        is_worth_trying = not inlined or new.reads <= old.reads
        scopes = [Scope(_ON_NEW)] * is_worth_trying + ([Scope(_ON_NEW, inlined)] if inlined else [])
        return self._attempted(old, new, scopes)

    def _attempted(self, old: Model, new: Model, scopes: list[Scope], skipped: Collection[str] = ()) -> ModelResult:
        try:
            return self._edits.compared(old, new, scopes, skipped)
        except VerifierError as error:
            return ModelResult(new.name, new.path, ModelStatus.UNKNOWN, reason=str(error), is_bad_input=True)

    def _redeclared(self, unchanged: ModelResult, key: Name) -> ModelResult:
        """Both sides are run on its new definition, so no option accepts another type or order."""
        old, new = (self._warehouse.columns(key, side, ()) for side in Side)
        if [(c.name, c.stored_type) for c in old] == [(c.name, c.stored_type) for c in new]:
            return unchanged
        fields = ([Field(i, c.name, c.stored_type) for i, c in enumerate(side)] for side in (old, new))
        result = self._edits.with_columns(unchanged, [self._edits.aligned(*fields)])
        is_changed = result.retyped or result.reordered or result.status is ModelStatus.CHANGED
        status = ModelStatus.CHANGED if is_changed else ModelStatus.EQUIVALENT
        return replace(result, status=status, differing=tuple(result.retyped))

    def _with_uncompared(self, result: ModelResult, old: Model, new: Model) -> ModelResult:
        labels, removed = dict.fromkeys((*old.uncompared, *new.uncompared)), self._base.models.keys() - self._new.models
        reasons = [f"{what} has changed" for what in labels if old.uncompared.get(what) != new.uncompared.get(what)]
        reasons += [f"it reads {self._base.models[key].name}, which is removed" for key in sorted(new.reads & removed)]
        return _in_doubt(result, reasons) if reasons else result

    def _recorded(self, model: Model, result: ModelResult, inherited: _Inherited) -> ModelResult:
        """Notes what its readers inherit."""
        tolerated = self._tolerated(model, result)
        if self._over_many_runs(tolerated, model) != tolerated:
            steering = f"{', '.join(tolerated.columns)} may differ, and may decide which rows it keeps"
            result, tolerated = _in_doubt(result, [steering]), Reach()
        own = _reach(result)
        own = self._over_many_runs(
            replace(own, columns=tuple(c for c in own.columns if c not in tolerated.columns)), model
        )
        is_order_tolerated = result.reordered and result.status in _PASSING
        causes = dict(inherited.causes)
        causes |= {Cause(model.name): own} if own or (result.reordered and not is_order_tolerated) else {}
        causes |= {Cause(model.name, is_tolerated=True): tolerated} if tolerated or is_order_tolerated else {}
        changes = (result.reordered, result.added, result.removed, result.retyped, result.ignored, result.respelled)
        self._effects[model.table] = Effect(causes, inherited.reshaped or any(changes), result.reordered)
        return _affected(result, inherited)

    def _over_many_runs(self, reach: Reach, model: Model) -> Reach:
        is_kept = reach.columns and model.form in (Form.KEPT, Form.SCRIPT)
        return over_many_runs(reach, model, self._analysis(model, Side.NEW)) if is_kept else reach

    def _tolerated(self, model: Model, result: ModelResult) -> Reach:
        """What may differ without counting against it. What `--allow` names is not tolerated, but intended."""
        columns = [*result.added, *result.retyped, *result.ignored, *result.respelled]
        if ROUNDING in result.assumptions:
            if (analysis := self._analysis(model, Side.NEW)) is None:
                return EVERYTHING
            columns += [field.name for field in analysis.fields if field.type.is_floating]
        counting = {*unaccepted(result, self._sameness), *result.undecided}
        kept = (c for c in dict.fromkeys(columns) if c not in counting and not self._allowance.covers(model.name, c))
        return Reach(result.loses_errors, tuple(kept))


def _reach(result: ModelResult) -> Reach:
    """What is not proved to be identical."""
    if result.rows_differ or (result.reason and not result.verdict):
        return EVERYTHING
    shaped = (*result.added, *result.removed, *result.retyped, *result.ignored, *result.respelled)
    return Reach(columns=tuple(dict.fromkeys((*result.differing, *result.undecided, *shaped))))


def _in_doubt(result: ModelResult, reasons: list[str]) -> ModelResult:
    status = result.status if result.status is ModelStatus.CHANGED else ModelStatus.UNKNOWN
    reason = "; ".join([*reasons, *filter(None, [result.reason])])
    return replace(result, status=status, verdict=None, same=(), reason=reason)


def _affected(result: ModelResult, inherited: _Inherited) -> ModelResult:
    by = {cause.model: reach for cause, reach in inherited.causes.items() if not cause.is_tolerated}
    if not by:
        return result
    reach, status = (
        inherited.reach(tolerated=False),
        ModelStatus.AFFECTED if result.status in _PASSING else result.status,
    )
    same = () if reach.rows else tuple(name for name in result.same if name not in reach.columns)
    return replace(result, status=status, affected_by=by, same=same)
