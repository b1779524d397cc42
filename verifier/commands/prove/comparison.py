"""The verdict on one task, given what the user counts as the same."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from verifier.campaign.options import Options, mode_name
from verifier.commands.proof_result import Counterexample, ProofResult
from verifier.commands.prove.alignment import Alignment, Field, aligned, fields_of
from verifier.commands.prove.decision import Decision, Hints
from verifier.commands.prove.projection import Item, compared, evaluated, projected
from verifier.commands.prove.runs import Difference, PairRuns
from verifier.inputs.sameness import Sameness
from verifier.ir.case import Database
from verifier.ir.verdict import Verdict
from verifier.oracles.compare.outcomes import differing_columns
from verifier.oracles.kinds import Kind
from verifier.smt.prove.solver import Effort

_FEW_COLUMNS = 6


class Comparison:
    def __init__(self, whole: PairRuns, sameness: Sameness, options: Options, effort: Effort, hints: Hints) -> None:
        """`whole` has the two sides as they are written."""
        self.witness: Database | None = None
        self._whole, self._options, self._effort, self._hints = whole, options, effort, hints
        # A table that we cannot see takes its columns by position, and casts them as it likes.
        self._is_blind = whole.task.is_blind and not whole.task.is_stored
        self._sameness = Sameness() if self._is_blind else sameness
        old, new = (fields_of(columns, is_stored=whole.task.is_stored) for columns in whole.columns)
        self._widths = len(old), len(new)
        self._alignment = aligned(old, new, self._sameness)

    def result(self) -> ProofResult:
        alignment, sameness = self._alignment, self._sameness
        is_whole = len(alignment.pairs) == self._widths[0] == self._widths[1] and sameness.only is None
        if alignment.lost or (alignment.added and not sameness.allow_new_columns):
            return self._refuted_by_columns(*self._unpaired())
        if (
            is_whole
            and not sameness.by_name
            and (moved := Decision(self._whole, self._options, self._effort).moved_names())
        ):
            return self._refuted_by_columns(moved)
        if alignment.incomparable:
            return self._refuted_by_columns(*_retypings(alignment), "Values of such types cannot be the same.")
        if is_whole and not alignment.is_reordered and not alignment.retyped:
            return self._decided(self._whole)[0]
        values = self._on(compared(alignment.pairs))
        if alignment.retyped and not sameness.ignore_types:
            return self._refuted_by_types(values)
        result = self._with_added_columns(values) if values and alignment.added else values
        return replace(result, notes=(*self._accepted(), *result.notes))

    def _decided(self, runs: PairRuns) -> tuple[ProofResult, Difference | None]:
        decision = Decision(runs, self._options, self._effort, self._hints)
        result = decision.result()
        self.witness = decision.difference.database if decision.difference else self.witness
        return result, decision.difference

    def _runs(self, items: Sequence[Item]) -> PairRuns:
        return PairRuns(self._whole.executor.spark, projected(self._whole.task, items, self._widths))

    def _on(self, items: Sequence[Item]) -> ProofResult:
        with self._runs(items) as runs:
            result, difference = self._decided(runs)
            if result.counterexample is None:
                return result
            if difference is None:
                return self._refuted_by_columns(*result.notes)
            culprits = self._culprits(runs, difference, items)
        where = [f"The difference lies in {_names(culprits)}."] * (bool(culprits) and self._sameness.only is None)
        shown = self._shown(result.counterexample, difference, culprits)
        return replace(result, counterexample=shown, notes=(*where, *result.notes))

    def _culprits(self, runs: PairRuns, difference: Difference, items: Sequence[Item]) -> list[Field]:
        """The columns that the difference lies in. None, if it lies in which rows there are."""
        runs.executor.use([difference.database])
        old, new = (runs.outcome(side, 0) for side in (difference.before, difference.after))
        if not (old.error or new.error):
            return list(dict.fromkeys(items[i].field for i in differing_columns(old, new, runs.tolerance)))
        if self._shows([], difference):
            return []
        return list(dict.fromkeys(item.field for item in items if self._shows([item], difference)))

    def _shows(self, items: Sequence[Item], difference: Difference) -> bool:
        with self._runs(items) as runs:
            return runs.shows(runs.on_own_sides(difference))

    def _shown(self, found: Counterexample, difference: Difference, culprits: Sequence[Field]) -> Counterexample:
        """In the user's own queries. Their answers are shown too, unless the other columns would mislead."""
        whole = self._whole.counterexample(self._whole.on_own_sides(difference))
        is_faithful = (whole.before.error, whole.after.error) == (found.before.error, found.after.error)
        if self._sameness.only is not None or not is_faithful:
            whole = replace(found, sql=whole.sql, before_values=(), after_values=())
        if self._sameness.only is not None and culprits:
            whole = _narrowed(whole, {field.key for field in culprits})
        return replace(whole, columns=tuple(field.name for field in culprits))

    def _with_added_columns(self, values: ProofResult) -> ProofResult:
        """A new column that raises takes the old ones with it."""
        names = _names(self._alignment.added)
        guard = self._on(evaluated(self._alignment.added))
        if guard.counterexample and guard.counterexample.kind is Kind.NEW_ERROR:
            return replace(guard, notes=("A new column raises. --ignore-column accepts even that.", *guard.notes))
        unproved = [f"{names} raises on no input on which BEFORE gives a result"] * (not guard)
        assumptions = (*values.assumptions, *guard.assumptions, *unproved)
        weakest = guard if guard and guard.verdict.strength < values.verdict.strength else values
        return replace(weakest, assumptions=assumptions, notes=values.notes)

    def _refuted_by_columns(self, *notes: str) -> ProofResult:
        result = Decision(self._whole, self._options, self._effort).refuted_by_columns()
        return replace(result, notes=notes)

    def _refuted_by_types(self, values: ProofResult) -> ProofResult:
        mode, retypings = mode_name(self._whole.task.before.settings), _retypings(self._alignment)
        if values.verdict is Verdict.REFUTED:
            return replace(values, notes=(*retypings, f"With ANSI {mode}, the answers differ too.", *values.notes))
        remedy = "" if self._is_blind else " --ignore-types compares just those."
        about_values = (
            f"With ANSI {mode}, the values are the same: {values.verdict}.{remedy}"
            if values
            else f"With ANSI {mode}, it is unknown whether the values differ too: {values.reason}."
        )
        return self._refuted_by_columns(*retypings, about_values)

    def _unpaired(self) -> list[str]:
        lost, added = self._alignment.lost, self._alignment.added
        remedy = "" if self._is_blind or lost else " --allow-new-columns accepts that."
        return [f"AFTER lacks {_names(lost)}."] * bool(lost) + [f"AFTER adds {_names(added)}.{remedy}"] * bool(added)

    def _accepted(self) -> list[str]:
        """The differences that the user's options let pass."""
        alignment = self._alignment
        if self._sameness.only is not None:
            return []
        notes = {
            "The columns are in another order.": alignment.is_reordered,
            f"AFTER adds {_names(alignment.added)}.": alignment.added,
            f"Not compared, and not evaluated: {', '.join(alignment.ignored)}.": alignment.ignored,
            "No column is left to compare, so the rows are only counted.": not alignment.pairs,
        }
        return [*_retypings(alignment), *(note for note, applies in notes.items() if applies)]


def _narrowed(found: Counterexample, culprits: Collection[str]) -> Counterexample:
    """Of a wide model, only the first column and those that differ, if they show it by themselves."""
    kept = [i for i, name in enumerate(found.before.names) if i == 0 or name.lower() in culprits]
    before, after = found.before.of_columns(kept), found.after.of_columns(kept)
    is_shown = after.error or sorted(before.rows) != sorted(after.rows)
    return replace(found, before=before, after=after) if is_shown and len(found.before.names) > _FEW_COLUMNS else found


def _names(fields: Sequence[Field]) -> str:
    return ", ".join(field.name for field in fields)


def _retypings(alignment: Alignment) -> list[str]:
    return [f"The type of {old.name} was {old.type.sql}, and is {new.type.sql}." for old, new in alignment.retyped]
