"""Compares two versions of one model: their columns, and then their values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from verifier.campaign.options import Options
from verifier.commands.diff.columns import Sorting, sorted_columns
from verifier.commands.diff.warehouse import Analysis, NoOutputError, Side, Warehouse
from verifier.commands.model_result import ModelResult, ModelStatus, Witness
from verifier.commands.proof_result import ProofResult
from verifier.commands.prove.alignment import Alignment, Field, aligned
from verifier.commands.prove.command import Prover, Upstream
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.inputs.parsing.names import Name
from verifier.inputs.project.model import Form, Model
from verifier.inputs.sameness import Sameness
from verifier.ir.verdict import Verdict


@dataclass(frozen=True)
class Scope:
    """What the two versions read."""

    sides: tuple[Side, Side]
    inlined: Collection[Name] = ()
    """The models upstream that are written out. The others may hold any rows."""


class BrokenError(VerifierError):
    """The new version does not analyze, where the old one does."""


class Edits:
    def __init__(self, warehouse: Warehouse, prover: Prover, sameness: Sameness, options: Options) -> None:
        self._warehouse, self._prover, self._sameness, self._options = warehouse, prover, sameness, options

    def compared(self, old: Model, new: Model, scopes: Sequence[Scope]) -> ModelResult:
        """A proof in any of the scopes will do. A refutation counts in the last, which has most written out."""
        try:
            alignments = self._alignments(old, new, scopes[-1].sides)
        except NoOutputError:
            return self._as_a_whole(old, new, scopes)
        alignment = alignments[0]
        unlike = {old.key for found in alignments for old, _ in found.incomparable}
        guarded = [field.name for field in alignment.added if self._sameness.allow_new_columns]
        names = [field.name for field, _ in alignment.pairs if field.key not in unlike] + guarded

        def compare(columns: Sequence[str]) -> ProofResult:
            only = frozenset(name.lower() for name in columns)
            lenient = replace(self._sameness, by_name=True, allow_new_columns=True, ignore_types=True, only=only)
            return self._answer(old, new, scopes, lenient, new.table if new.form is not Form.QUERY else None)

        sorting = sorted_columns(names, compare)
        sorting.same = [name for name in sorting.same if name not in guarded]
        sorting.differing += [field.name for field, _ in alignment.pairs if field.key in unlike]
        return self.with_columns(_result(new, sorting), alignments)

    def with_columns(self, result: ModelResult, alignments: Sequence[Alignment]) -> ModelResult:
        """With what has become of its columns in any ANSI mode. That changes it, unless the options accept it."""
        first, sameness = alignments[0], self._sameness
        result = replace(
            result,
            added=_names(first.added),
            removed=_names(first.lost),
            retyped={old.name: (old.type.sql, new.type.sql) for found in alignments for old, new in found.retyped},
            reordered=first.is_reordered,
            notes=(*result.notes, *[f"Not compared: {', '.join(first.ignored)}."] * bool(first.ignored)),
        )
        is_changed = unaccepted(result, sameness) or (result.reordered and not sameness.by_name)
        return replace(result, status=ModelStatus.CHANGED) if is_changed else result

    def aligned(self, old: Sequence[Field], new: Sequence[Field]) -> Alignment:
        return aligned(old, new, replace(self._sameness, by_name=True))

    def _alignments(self, old: Model, new: Model, sides: tuple[Side, Side]) -> list[Alignment]:
        """For each ANSI mode in which both analyze."""
        found, errors = [], list[VerifierError]()
        for mode in self._options.modes:
            analyses: list[Analysis] = []
            try:
                for model, side in zip((old, new), sides, strict=True):
                    analyses.append(self._warehouse.analysis(model, side, mode))
                found.append(self.aligned(*(analysis.fields for analysis in analyses)))
            except NoOutputError:
                raise
            except VerifierError as error:
                errors.append(BrokenError(f"In NEW: {error}") if analyses else VerifierError(f"In BASE: {error}"))
        if not found:
            raise max(errors, key=lambda error: isinstance(error, BrokenError))
        return found

    def _as_a_whole(self, old: Model, new: Model, scopes: Sequence[Scope]) -> ModelResult:
        result = self._answer(old, new, scopes, self._sameness, None)
        if result.counterexample:
            witnesses = [Witness((), result.counterexample)]
            return _result(new, Sorting(rows_differ=True, witnesses=witnesses, notes=[*result.notes]))
        return _result(new, Sorting(proof=result) if result else Sorting(doubt=result))

    def _answer(
        self, old: Model, new: Model, scopes: Sequence[Scope], sameness: Sameness, output: Name | None
    ) -> ProofResult:
        pair = Pair(new.name, old.script, new.script, origin=new.path, sameness=sameness)
        results: list[ProofResult] = []
        for scope in scopes:
            schemas = partial(self._warehouse.catalogs, (old, new), scope.sides, scope.inlined)
            try:
                results.append(self._in_scope(self._prover.answer(pair, Upstream(schemas, output)), (old, new), scope))
            except VerifierError as error:
                if scope is scopes[-1] and not results:
                    raise
                results = [replace(r, notes=(*r.notes, f"What it reads was not written out. {error}")) for r in results]
            if results and results[-1]:
                break
        if results[-1].verdict is Verdict.UNKNOWN and results[0].verdict is Verdict.REFUTED:
            reason = f"it differs on rows that the models before it may not be able to give: {results[-1].reason}"
            return replace(results[-1], reason=reason, notes=(f"On those rows: {results[0].counterexample}",))
        return results[-1]

    def _in_scope(self, result: ProofResult, pair: tuple[Model, Model], scope: Scope) -> ProofResult:
        """With what the scope takes for granted."""
        warehouse = self._warehouse
        readers = [*pair, *(side[key] for key in sorted(scope.inlined) for side in warehouse.models)]
        tables = sorted({key for reader in readers for key in reader.reads}.difference(scope.inlined))
        if result:
            assumed = [text for key in tables for text in warehouse.sources.assumptions(key)]
            assumed += [text for model in readers for text in model.assumptions]
            return replace(result, assumptions=tuple(dict.fromkeys((*assumed, *result.assumptions))))
        models = (model for key in tables if (model := warehouse.models[Side.NEW].get(key)))
        free = [model.name for model in models if model.sql and not model.is_inlined]
        return replace(result, notes=(*result.notes, *[f"Taken to hold any rows: {', '.join(free)}."] * bool(free)))


def unaccepted(result: ModelResult, sameness: Sameness) -> list[str]:
    """The columns that are shown to differ in a way that the options do not let pass."""
    added, retyped = () if sameness.allow_new_columns else result.added, () if sameness.ignore_types else result.retyped
    return list(dict.fromkeys((*result.differing, *result.removed, *added, *retyped)))


def _names(fields: Iterable[Field]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)


def _result(model: Model, sorting: Sorting) -> ModelResult:
    proof, doubt = sorting.proof, sorting.doubt
    is_changed = sorting.rows_differ or sorting.differing
    status = ModelStatus.CHANGED if is_changed else ModelStatus.UNKNOWN if doubt is not None else ModelStatus.EQUIVALENT
    notes = (*sorting.notes, *(note for result in (proof, doubt) if result is not None for note in result.notes))
    return ModelResult(
        model.name,
        model.path,
        status,
        verdict=proof.verdict if proof else None,
        bound=proof.bound if proof else None,
        reason=None if doubt is None else doubt.reason,
        rows_differ=sorting.rows_differ,
        differing=tuple(sorting.differing),
        same=tuple(sorting.same),
        undecided=tuple(sorting.undecided),
        witnesses=tuple(sorting.witnesses),
        assumptions=proof.assumptions if proof else (),
        notes=tuple(dict.fromkeys(notes)),
    )
