"""The verdict on one task: the prover's, held against Spark's runs and against every reason for doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from verifier.campaign.cases.rows import large_rows_for, rows_for
from verifier.campaign.options import Options
from verifier.commands.proof_result import ProofResult
from verifier.commands.prove.assumptions import ContradictionError
from verifier.commands.prove.doubts import doubts
from verifier.commands.prove.runs import Difference, PairRuns
from verifier.commands.prove.search import proposals, with_extreme_floats
from verifier.ir.case import Database
from verifier.ir.verdict import Verdict
from verifier.oracles.kinds import Kind
from verifier.smt.encode.rows import names_read
from verifier.smt.prove.bounded import vacuity
from verifier.smt.prove.prover import ROUNDING, Proof, Question, find, prove
from verifier.smt.prove.solver import Effort
from verifier.spark.udfs import batch_assumptions

_SEARCH, _GUARD_CHECK, _SPOT_CHECK = 200, 60, 12
_FIRST_PROPOSALS = 4
"""Batches. On large plans these refute most wrong pairs in less time than a proof takes to fail."""
OUT_OF_BUDGET = "the pair's --budget ran out"
_GRAVEST_FIRST = (Kind.WRONG_RESULT, Kind.NEW_ERROR, Kind.EXTRA_EVALUATION, Kind.LOST_ERROR)
_UDFS_ARE_TOTAL = "no Python UDF raises on a row that a condition spares it, since Spark runs it there too"
_LOST_ERROR = "BEFORE raises on some input where AFTER does not, which only --strict refuses."
_DISAGREEMENT = "The model and Spark disagree: this was proved, yet Spark refutes it. Please report it."
_BY_NAME = " --by-name matches columns by their names."
_ONLY_ROUNDING = "The sides are equal in exact arithmetic. Here they are rounded further apart than the tolerance."
_SPREAD = "AFTER was run with each of these rows in a partition of its own."


@dataclass(frozen=True)
class Hints:
    witnesses: Sequence[Database] = ()
    """These have refuted the pair in another mode, whose counterexample is the one to be shown."""
    samples: Sequence[Database] = ()
    """The user's own rows."""


class Decision:
    def __init__(self, runs: PairRuns, options: Options, effort: Effort, hints: Hints = Hints()) -> None:
        self.difference: Difference | None = None
        """The one that refutes, once it is minimized."""
        self._hints = hints
        self._runs, self._options = runs, options
        self._found: dict[Kind, Difference] = {}
        self._search: int | None = _SEARCH
        self._question = Question(
            effort,
            keep_errors=options.strict,
            seek_lost_errors=True,
            refuted=self._is_refuted,
            bound=options.bound,
            constraints=runs.admissible.for_proofs(runs.constraint_trees),
            same_answers=True,
            tolerance=runs.task.tolerance,
        )
        self._solved: list[Database] = []
        """The first of the solver's proposals."""
        self._proposals = proposals(runs.trees, self._question.constraints, effort, options.seed)

    def result(self) -> ProofResult:
        runs = self._runs
        if table := self._unfillable():
            if table in runs.task.assumptions:
                raise ContradictionError(runs.task.assumptions[table])
            return ProofResult("", Verdict.UNKNOWN, reason=f"no row satisfies the constraints of {table}")
        if moved := self.moved_names():
            return replace(self.refuted_by_columns(), notes=(moved,))
        if runs.is_large:
            self._try(self._hints.witnesses)
            if self._kind and not runs.admissible.unchecked(self._found[self._kind].database)[0]:
                return ProofResult("", Verdict.REFUTED)
            self._try_proposals(_FIRST_PROPOSALS)
        if self._hints.samples and not self._kind:
            self._try(self._hints.samples)
        if self._kind is Kind.WRONG_RESULT:
            return self._refuted(Proof(Verdict.UNKNOWN), self._found[self._kind])
        proof = prove(*runs.trees, self._question)
        # Only Spark's runs show how far apart the sides are rounded.
        is_sure = proof.verdict is Verdict.PROVED and ROUNDING not in proof.assumptions
        if proof.verdict is not Verdict.UNKNOWN and self._search and ROUNDING not in proof.assumptions:
            self._search = _SPOT_CHECK
        self._try_generated(proof.witnesses)
        if not self._kind and (not is_sure or None in runs.never_given):
            self._try_proposals(_FIRST_PROPOSALS if is_sure else None)
        if not self._kind and ROUNDING in proof.assumptions:
            self._try(with_extreme_floats(self._solved, runs.executor.case.tables, self._options.seed))
        if not self._kind and not is_sure:
            self._try(large_rows_for(runs.executor.case.tables, runs.trees, seed=self._options.seed))
        if not self._kind and proof.verdict is not Verdict.UNKNOWN and proof.may_raise and runs.never_given:
            self._try(self._generated(_SEARCH))  # Far quicker than asking the solver whether BEFORE always raises.
        if not self._kind and (proof.after_may_raise or runs.task.unusual) and not self._question.effort.is_spent:
            self._found |= runs.exposed_errors(self._generated(_GUARD_CHECK))
        doubt = (
            next(doubts(runs, proof, self._question), None)
            if proof.verdict is not Verdict.UNKNOWN and not self._kind
            else None
        )
        if self._kind:
            return self._refuted(proof, self._found[self._kind])
        notes = (*self._renames(), *[_LOST_ERROR] * (Kind.LOST_ERROR in self._found))
        if self._question.effort.is_spent:
            return ProofResult("", Verdict.UNKNOWN, reason=OUT_OF_BUDGET, notes=notes)
        if doubt or proof.verdict is Verdict.UNKNOWN:
            return ProofResult(
                "", Verdict.UNKNOWN, reason=doubt or proof.reason, notes=(*notes, *self._unassumed(proof))
            )
        return ProofResult("", proof.verdict, proof.bound, (*proof.assumptions, *self._assumptions()), notes=notes)

    @property
    def _kind(self) -> Kind | None:
        """The gravest that refutes."""
        kinds = _GRAVEST_FIRST if self._options.strict else _GRAVEST_FIRST[:-1]
        return next((kind for kind in kinds if kind in self._found), None)

    def _try(self, databases: Sequence[Database]) -> None:
        if not self._question.effort.is_spent:
            screened = self._runs.is_large and len(databases) > _SPOT_CHECK
            self._found = self._runs.differences(databases, screened=screened) | self._found

    def _try_proposals(self, most: int | None = None) -> None:
        """Goes on where it last stopped."""
        batches = islice(self._proposals, most)
        while not (self._kind or self._question.effort.is_spent) and (batch := next(batches, None)) is not None:
            self._solved += batch[: _SPOT_CHECK - len(self._solved)]
            self._found = self._runs.differences(batch, screened=True) | self._found

    def _generated(self, count: int) -> list[Database]:
        trees = [*self._runs.trees, *self._runs.constraint_trees]
        # A call that is skipped on one row shows only on the next.
        several = self._runs.tolerance.nondeterministic
        return rows_for(self._runs.executor.case.tables, trees, seed=self._options.seed, count=count, several=several)

    def _is_refuted(self, witnesses: Sequence[Database]) -> bool:
        """Trying rows on Spark is quick, and the exact model may not be."""
        self._try_generated(witnesses)
        if self._runs.is_large or self._runs.tolerance.reshaped:
            self._try_proposals()
        return self._kind is not None

    def _try_generated(self, witnesses: Sequence[Database]) -> None:
        self._try(witnesses)
        if self._search and Kind.WRONG_RESULT not in self._found:
            count, self._search = self._search, None
            self._try(self._generated(count))

    def _unfillable(self) -> str | None:
        """A table that can hold no row. The rows that are found on the way serve to repair others."""
        admissible = self._runs.admissible
        if not admissible.handles:
            return None
        filled = admissible.admitted(self._generated(_SEARCH))
        constraints = admissible.for_proofs(self._runs.constraint_trees, everything=True)
        read = {node.fields["table"] for tree in self._runs.trees for node in tree.walk() if node.op == "Slot"}
        for table in sorted(read | self._runs.task.assumptions.keys()):
            if not (admissible.all_have_valid_rows and any(database[table] for database in filled)):
                found = find(partial(vacuity.filled, constraints, table, self._options.bound), self._question.effort)
                if found is None:
                    return table
                admissible.admitted(found)
        return None

    def _names(self) -> tuple[list[str | None], list[str | None]]:
        """The name of a computed column is its text, which a rewrite is bound to change. That has None."""
        is_stored = self._runs.task.is_stored
        if self._runs.task.is_blind and not is_stored:
            return [], []  # An INSERT goes by position.
        old, new = ([c.name if is_stored or not c.unnamed else None for c in side] for side in self._runs.columns)
        return old, new

    def moved_names(self) -> str | None:
        old, new = ([name and name.lower() for name in names] for names in self._names())
        if len(old) != len(new) or old == new:
            return None
        if self._runs.task.is_stored:
            return "The columns have other names, or another order." + _BY_NAME * (
                sorted(map(str, old)) == sorted(map(str, new))
            )
        moved = [name for i, name in enumerate(old) if name and name != new[i] and name in new]
        moved = [name for name in moved if any(its == name != old[j] for j, its in enumerate(new))]
        return f"These columns change places: {', '.join(dict.fromkeys(moved))}.{_BY_NAME}" if moved else None

    def _renames(self) -> list[str]:
        renamed = [f"{a} to {b}" for a, b in zip(*self._names(), strict=False) if a and b and a != b]
        return [f"Columns are renamed: {', '.join(renamed)}."] if renamed else []

    def refuted_by_columns(self) -> ProofResult:
        """Any rows show their number, names and types. The best are those on which no two columns are alike."""
        runs = self._runs
        runs.executor.use(runs.admissible.admitted([{}, *self._generated(_SPOT_CHECK)]))

        def telling(index: int) -> int:
            outcome = runs.outcome(runs.before, index)
            if outcome.error or runs.admissible.unchecked(runs.executor.databases[index])[0]:
                return -1
            return len(set(map(repr, zip(*outcome.rows, strict=True))))

        difference = Difference(
            Kind.WRONG_RESULT,
            runs.executor.databases[max(runs.executor.smallest_first, key=telling)],
            runs.before,
            runs.after,
        )
        return ProofResult("", Verdict.REFUTED, counterexample=runs.counterexample(difference, by_names=True))

    def _unassumed(self, proof: Proof) -> list[str]:
        """A likely reason why the solver had a witness that Spark did not confirm."""
        read = {name.lower() for name in names_read(*self._runs.trees)}
        return [
            f"{table.scratch}: {c.text} may not be enforced, so no proof relies on it, and no witness may break it."
            for table in (self._runs.task.tables if proof.witnesses else ())
            for c in table.definition.constraints
            if not c.assumed and not read.isdisjoint(c.columns)
        ]

    def _assumptions(self) -> list[str]:
        runs, read = self._runs, {name.lower() for name in names_read(*self._runs.trees)}
        caveats = [
            f"{table.scratch}.{column} {caveat}"
            for table in runs.task.tables
            for column, caveat in table.definition.caveats.items()
            if column in read
        ]
        return caveats + [_UDFS_ARE_TOTAL] * self._has_udf + batch_assumptions(runs.trees)

    @property
    def _has_udf(self) -> bool:
        return any(node.op == "PythonUDF" for node in self._runs.trees[1].nodes())

    def _refuted(self, proof: Proof, difference: Difference) -> ProofResult:
        runs, notes = self._runs, self._renames()
        difference = runs.minimized(difference, self._question.effort)
        if not runs.shows(difference):
            return ProofResult("", Verdict.UNKNOWN, reason="the sides differed on Spark once, but not when run again")
        blocking, unchecked = runs.admissible.unchecked(difference.database)
        if blocking:
            reason = f"the sides differ on rows that may break a constraint which cannot be read: {blocking[0]}"
            return ProofResult("", Verdict.UNKNOWN, reason=reason, notes=tuple(notes))
        notes += [f"In columns that neither side reads, these rows may break {text}." for text in unchecked]
        self.difference, counterexample = difference, runs.counterexample(difference)
        is_covered = proof.verdict is Verdict.PROVED or (
            difference.kind is Kind.WRONG_RESULT
            and 0 < max(map(len, difference.database.values()), default=0) <= (proof.bound or 0)
        )
        if difference.why_optimized:
            notes.append(difference.why_optimized)
        elif misread := runs.misread():
            notes.append(f"Spark's answer to {misread} is not SQL's. `verifier query` names the rule at fault.")
        elif ROUNDING in proof.assumptions:
            notes.append(_ONLY_ROUNDING)
        elif is_covered and not proof.trusts_declarations and not self._has_udf:
            notes.append(_DISAGREEMENT)
        notes += [_SPREAD] * difference.after.spread
        return replace(ProofResult("", Verdict.REFUTED, counterexample=counterexample), notes=tuple(notes))
