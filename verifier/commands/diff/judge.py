"""The status of each model, given what has become of those that it reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from verifier.campaign.options import Options
from verifier.commands.diff.edits import BrokenError, Edits, Scope
from verifier.commands.diff.effects import EVERYTHING, Effect, causes_of, over_many_runs, reached
from verifier.commands.diff.warehouse import Analysis, Side, Warehouse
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

    causes: Mapping[str, Reach] = field(default_factory=dict)
    reshaped: bool = False
    needs_proof: bool = False
    """Which columns it reads does not tell what becomes of it."""


class Judge:
    """A model is judged after those that it reads."""

    def __init__(
        self, base: Project, new: Project, warehouse: Warehouse, edits: Edits, sameness: Sameness, options: Options
    ) -> None:
        self._base, self._new, self._warehouse, self._edits = base, new, warehouse, edits
        self._sameness, self._options = sameness, options
        self._effects: dict[Name, Effect] = {}
        self._accepted: set[str] = set()
        """The models that differ only in ways that the options accept."""
        self.errors: dict[str, str] = {}

    def judged(self, key: Name) -> ModelResult:
        old, new = self._base.models.get(key), self._new.models.get(key)
        if old is None:
            assert new is not None
            self._warehouse.touched.add(key)
            self._effects[key] = Effect({new.name: EVERYTHING})
            return ModelResult(new.name, new.path, ModelStatus.ADDED)
        parents = self._differing_parents(old)
        if parents or (new and not new.has_sql_of(old)):
            self._warehouse.touched.add(key)
        inherited = self._inherited(old, parents)
        if new is None:
            # The old SQL of its readers is still tried on it.
            self._effects[key] = Effect(inherited.causes, inherited.reshaped)
            return ModelResult(old.name, old.path, ModelStatus.REMOVED, allowed=old.is_inlined)
        result, inherited = self._compared(old, new, inherited)
        return self._recorded(new, self._with_uncompared(result, old, new), inherited)

    def _differing_parents(self, model: Model) -> dict[Name, Effect]:
        """One that is not judged yet read this model, in the new project."""
        models = self._warehouse.models[Side.BASE]
        keys = [*self._effects] if model.reads_anything else sorted(model.reads & models.keys() - {model.table})
        effects = {key: self._effects.get(key, Effect({models[key].name: EVERYTHING})) for key in keys}
        return {key: effect for key, effect in effects.items() if effect and not models[key].is_inlined}

    def _analysis(self, model: Model, side: Side) -> Analysis | None:
        for mode in self._options.modes if model.sql else ():
            try:
                return self._warehouse.analysis(model, side, mode)
            except VerifierError:
                continue
        return None

    def _inherited(self, model: Model, parents: Mapping[Name, Effect]) -> _Inherited:
        causes, reshaped = causes_of(parents), any(effect.reshaped for effect in parents.values())
        whole = {cause for effect in parents.values() for cause, reach in effect.causes.items() if reach.rows}
        if whole == {*causes} and not reshaped:
            return _Inherited(dict.fromkeys(causes, EVERYTHING))
        analyses = [self._analysis(model, side) for side in (Side.BASE, Side.NEW)[: 1 + reshaped]]
        known = [analysis for analysis in analyses if analysis]
        if len(known) < len(analyses) or any(effect.reordered for effect in parents.values()):
            return _Inherited(dict.fromkeys(causes, EVERYTHING), reshaped, needs_proof=analyses[0] is not None)
        reaches = {cause: EVERYTHING if cause in whole else reached(known, parents, cause) for cause in causes}
        found = {cause: over_many_runs(reach, model, known[0]) for cause, reach in reaches.items() if reach}
        is_reshaped = known[0].columns != known[-1].columns
        return _Inherited(found, is_reshaped, needs_proof=self._edits.aligned(*_fields(known)).is_reordered)

    def _compared(self, old: Model, new: Model, inherited: _Inherited) -> tuple[ModelResult, _Inherited]:
        """Its own edit, on the new tables. If that does not settle it, each side on its own project's."""
        own = self._own_edit(old, new)
        is_settled = own.status in _PASSING and not inherited.needs_proof and not self._needs_accepting(inherited)
        if not inherited.causes or is_settled or new.obstacle:
            return own, inherited
        inlined = self._warehouse.ancestors((old, new), lambda key: bool(self._effects.get(key, True)))
        if inlined is None or not old.sql or not new.sql:
            if own.status in _PASSING and self._accepted.issuperset(inherited.causes):
                reason = f"it reads what differs in {', '.join(inherited.causes)}, and cannot be compared through that"
                return replace(own, status=ModelStatus.UNKNOWN, reason=reason), inherited
            if not inherited.needs_proof or self._analysis(new, Side.NEW):
                return own, inherited
        self.errors.pop(new.name, None)
        result = self._attempted(old, new, [Scope(_END_TO_END, inlined or ())])
        if result.status is ModelStatus.UNKNOWN and own.status in _PASSING and not self._accepted & {*inherited.causes}:
            self.errors.pop(new.name, None)
            return own, inherited
        reach = _reach(result, self._sameness)
        causes = {} if result.status in _PASSING else dict.fromkeys(inherited.causes, reach)
        return result, _Inherited(causes)

    def _needs_accepting(self, inherited: _Inherited) -> bool:
        """The options accept a difference in a model, not whatever comes of it. `--allow` does."""
        return any(
            reach.rows or not all(map(self._sameness.ignores, reach.columns))
            for cause, reach in inherited.causes.items()
            if self._accepted.issuperset(inherited.causes) and cause in self._accepted
        )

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

    def _attempted(self, old: Model, new: Model, scopes: list[Scope]) -> ModelResult:
        try:
            return self._edits.compared(old, new, scopes)
        except VerifierError as error:
            if isinstance(error, BrokenError) and old.has_sql_of(new):
                reason = f"it no longer analyzes. {error}"
                return ModelResult(new.name, new.path, ModelStatus.CHANGED, reason=reason, rows_differ=True)
            self.errors[new.name] = f"{new.name} ({new.path}): {error}"
            return ModelResult(new.name, new.path, ModelStatus.UNKNOWN, reason=str(error))

    def _redeclared(self, unchanged: ModelResult, key: Name) -> ModelResult:
        """Both sides are run on its new definition, so no option accepts another type."""
        old, new = (self._warehouse.columns(key, side, ()) for side in Side)
        if [(c.name, c.stored_type) for c in old] == [(c.name, c.stored_type) for c in new]:
            return unchanged
        fields = ([Field(i, c.name, c.stored_type) for i, c in enumerate(side)] for side in (old, new))
        result = self._edits.with_columns(unchanged, [self._edits.aligned(*fields)])
        is_changed = result.retyped or result.reordered or result.status is ModelStatus.CHANGED
        return replace(result, status=ModelStatus.CHANGED if is_changed else ModelStatus.EQUIVALENT)

    def _with_uncompared(self, result: ModelResult, old: Model, new: Model) -> ModelResult:
        labels = dict.fromkeys((*old.uncompared, *new.uncompared))
        reasons = [f"{what} has changed" for what in labels if old.uncompared.get(what) != new.uncompared.get(what)]
        gone = (
            self._base.models[key] for key in sorted(new.reads & self._base.models.keys() - self._new.models.keys())
        )
        reasons += [f"it reads {model.name}, which is removed" for model in gone]
        if not reasons:
            return result
        status = result.status if result.status is ModelStatus.CHANGED else ModelStatus.UNKNOWN
        return replace(
            result, status=status, verdict=None, same=(), reason="; ".join([*reasons, *filter(None, [result.reason])])
        )

    def _recorded(self, model: Model, result: ModelResult, inherited: _Inherited) -> ModelResult:
        """Notes what its readers inherit."""
        own = _reach(result, self._sameness)
        if result.status is ModelStatus.EQUIVALENT and model.form is not Form.DECLARED:
            own |= self._overlooked(model, result)
        if own.columns and model.form is not Form.DECLARED:
            own = over_many_runs(own, model, self._analysis(model, Side.NEW))
        if own and result.status in _PASSING:
            self._accepted.add(model.name)
        reshaped = inherited.reshaped or result.reordered or bool(result.added or result.removed or result.retyped)
        causes = {**inherited.causes, **({model.name: own} if own or result.reordered else {})}
        self._accepted |= {model.name} if result.reordered and result.status in _PASSING else set()
        self._effects[model.table] = Effect(causes, reshaped, result.reordered)
        affected_by = {cause: reach for cause, reach in inherited.causes.items() if cause not in self._accepted}
        status = ModelStatus.AFFECTED if affected_by and result.status in _PASSING else result.status
        return replace(result, status=status, affected_by=affected_by)

    def _overlooked(self, model: Model, result: ModelResult) -> Reach:
        """The columns that may differ though it is equivalent."""
        if (analysis := self._analysis(model, Side.NEW)) is None:
            return Reach(rows=self._sameness != Sameness())
        is_rounded = ROUNDING in result.assumptions
        loose = (f for f in analysis.fields if self._sameness.ignores(f.name) or (is_rounded and f.type.is_floating))
        return Reach(columns=tuple(field.name for field in loose))


def _fields(analyses: list[Analysis]) -> tuple[tuple[Field, ...], tuple[Field, ...]]:
    return analyses[0].fields, analyses[-1].fields


def _reach(result: ModelResult, sameness: Sameness) -> Reach:
    """What is not proved to be the same."""
    if result.rows_differ or (result.reason and not result.verdict):
        return EVERYTHING
    ignored = sameness.ignore_columns if result.status not in _PASSING else ()
    columns = (*result.differing, *result.undecided, *result.added, *result.removed, *result.retyped, *ignored)
    return Reach(columns=tuple(dict.fromkeys(columns)))
