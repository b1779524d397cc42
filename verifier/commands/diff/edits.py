"""Compares two versions of one model: their columns, and then their values."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from verifier.campaign.options import Options
from verifier.commands.diff.columns import Sorting, sorted_columns
from verifier.commands.diff.warehouse import Analysis, NoOutputError, Side, Warehouse
from verifier.commands.model_result import ModelResult, ModelStatus, Witness
from verifier.commands.proof_result import ProofResult
from verifier.commands.prove.alignment import Alignment, Field, aligned
from verifier.commands.prove.command import Limits, Prover, Upstream
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.inputs.parsing.names import Name
from verifier.inputs.project.model import Form, Model
from verifier.inputs.sameness import Sameness
from verifier.ir.verdict import Verdict
from verifier.spark.session import Spark


@dataclass(frozen=True)
class Scope:
    """What the two versions read."""

    sides: tuple[Side, Side]
    inlined: Collection[Name] = ()
    """The models upstream that are written out. The others may hold any rows."""


class Edits:
    def __init__(
        self, warehouse: Warehouse, spark: Spark, sameness: Sameness, options: Options, limits: Limits
    ) -> None:
        self._warehouse, self._sameness, self._options = warehouse, sameness, options
        self._prover = Prover(spark, options, limits)
        # These look again at a pair that has passed, so they get little time.
        brief = replace(limits, budget=min(limits.timeout, limits.budget or math.inf))
        self._brief, self._strict = Prover(spark, options, brief), Prover(spark, replace(options, strict=True), brief)

    def compared(self, old: Model, new: Model, scopes: Sequence[Scope], skipped: Collection[str] = ()) -> ModelResult:
        """A proof in any of the scopes will do. A refutation counts in the last, which has most written out."""
        try:
            alignments = self._alignments(old, new, scopes[-1].sides)
        except NoOutputError:
            return self._as_a_whole(old, new, scopes)
        alignment, skipped = alignments[0], {name.lower() for name in skipped}
        unlike = {old.key for found in alignments for old, _ in found.incomparable}
        guarded = [field.name for field in alignment.added if self._sameness.allow_new_columns]
        names = [field.name for field, _ in alignment.pairs if field.key not in {*unlike, *skipped}] + guarded

        def pair_on(columns: Sequence[str]) -> Pair:
            only = frozenset(name.lower() for name in columns)
            lenient = replace(self._sameness, by_name=True, allow_new_columns=True, ignore_types=True, only=only)
            return Pair(new.name, old.script, new.script, origin=new.path, sameness=lenient)

        sorting = sorted_columns(names, lambda columns: self._answer(pair_on(columns), (old, new), scopes))
        sorting.same = [name for name in sorting.same if name not in guarded]
        sorting.differing += [field.name for field, _ in alignment.pairs if field.key in unlike]
        result = self.with_columns(_result(new, sorting), alignments)
        if (
            sorting.proof
            and new.is_view
            and any(new.table in m.reads for m in self._warehouse.models[Side.NEW].values())
        ):
            return self._for_readers(result, pair_on(sorting.same), (old, new), scopes[-1])
        return result

    def _for_readers(self, result: ModelResult, pair: Pair, models: tuple[Model, Model], scope: Scope) -> ModelResult:
        """A reader of a view is spared its errors in the columns that it does not read. So none may excuse the edit."""
        with suppress(VerifierError):
            strict = self._strict.answer(pair, self._upstream(pair, models, scope))
            if strict.verdict is not Verdict.UNKNOWN:
                return replace(result, loses_errors=not strict)
        caveat = f"the old {result.name} raises only where the new one does, or where its readers do"
        return replace(result, assumptions=(*result.assumptions, caveat))

    def with_columns(self, result: ModelResult, alignments: Sequence[Alignment]) -> ModelResult:
        """With what has become of its columns in any ANSI mode. That changes it, unless the options accept it."""
        first, sameness = alignments[0], self._sameness
        result = replace(
            result,
            added=_names(first.added),
            removed=_names(first.lost),
            retyped={old.name: (old.type.sql, new.type.sql) for found in alignments for old, new in found.retyped},
            reordered=first.is_reordered,
            ignored=first.ignored,
            respelled=_names(new for old, new in first.pairs if old.name != new.name),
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
                errors.append(VerifierError(f"In {'NEW' if analyses else 'BASE'}: {error}"))
        if not found:
            raise errors[0]
        return found

    def _as_a_whole(self, old: Model, new: Model, scopes: Sequence[Scope]) -> ModelResult:
        pair = Pair(new.name, old.script, new.script, origin=new.path, sameness=self._sameness)
        result = self._answer(pair, (old, new), scopes)
        if result.counterexample:
            witnesses = [Witness((), result.counterexample)]
            return _result(new, Sorting(rows_differ=True, witnesses=witnesses, notes=[*result.notes]))
        return _result(new, Sorting(proof=result) if result else Sorting(doubt=result))

    def _upstream(self, pair: Pair, models: tuple[Model, Model], scope: Scope) -> Upstream:
        new = models[1]
        schemas = partial(self._warehouse.catalogs, models, scope.sides, scope.inlined)
        others = {table for model in models for table in model.written_beside} - {new.table}
        is_table = pair.sameness.only is not None and new.form is not Form.QUERY
        return Upstream(schemas, new.table if is_table else None, others)

    def _answer(self, pair: Pair, models: tuple[Model, Model], scopes: Sequence[Scope]) -> ProofResult:
        results: list[ProofResult] = []
        for scope in scopes:
            try:
                result = self._prover.answer(pair, self._upstream(pair, models, scope))
            except VerifierError as error:
                if scope is scopes[-1] and not results:
                    raise
                results = [replace(r, notes=(*r.notes, f"What it reads was not written out. {error}")) for r in results]
                continue
            results.append(self._in_scope(result, models, scope))
            if result:
                return (
                    results[-1] if scope is scopes[-1] else self._through_views(results[-1], pair, models, scopes[-1])
                )
        if results[-1].verdict is Verdict.UNKNOWN and results[0].verdict is Verdict.REFUTED:
            reason = f"it differs on rows that the models before it may not be able to give: {results[-1].reason}"
            return replace(results[-1], reason=reason, notes=(f"On those rows: {results[0].counterexample}",))
        return results[-1]

    def _through_views(self, proof: ProofResult, pair: Pair, models: tuple[Model, Model], scope: Scope) -> ProofResult:
        """The proof took them for tables. But a view is computed as it is read, so an edit may meet an error in it."""
        upstream = self._warehouse.models[Side.NEW]
        views = [
            upstream[key].name for key in sorted(models[1].reads) if key in scope.inlined and upstream[key].is_view
        ]
        if not views:
            return proof
        with suppress(VerifierError):
            result = self._brief.answer(pair, self._upstream(pair, models, scope))
            if result.verdict is not Verdict.UNKNOWN:
                return proof if result else self._in_scope(result, models, scope)
        caveat = f"the new SQL meets no error in {', '.join(views)} that the old one is spared"
        return replace(proof, assumptions=(*proof.assumptions, caveat))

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
