"""Sorts the columns of two versions of a model into those that differ, those that are the same, and the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from verifier.commands.model_result import Witness
from verifier.commands.proof_result import ProofResult
from verifier.ir.verdict import Verdict

_MOST_RETRIES = 8
"""Proofs that look for the columns which keep the rest from being proved."""


@dataclass
class Sorting:
    rows_differ: bool = False
    differing: list[str] = field(default_factory=list)
    same: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)
    proof: ProofResult | None = None
    """That the rows are the same, in the columns that are. Without it nothing is known to be."""
    doubt: ProofResult | None = None
    notes: list[str] = field(default_factory=list)


def sorted_columns(names: Sequence[str], compare: Callable[[Sequence[str]], ProofResult]) -> Sorting:
    """Two columns can each be the same and yet be paired differently, so they are proved together."""
    sorting, left = Sorting(), list(names)
    result = compare(left)
    while result.verdict is Verdict.REFUTED:
        left = _without_culprits(sorting, left, result)
        if sorting.rows_differ:
            return sorting
        result = compare(left)
    if result:
        sorting.same, sorting.proof = left, result
    else:
        sorting.doubt = result
        _prove_what_can_be(sorting, left, compare)
    return sorting


def _without_culprits(sorting: Sorting, names: Sequence[str], result: ProofResult) -> list[str]:
    assert result.counterexample is not None
    shown = {name.lower() for name in result.counterexample.columns}
    culprits = [name for name in names if name.lower() in shown]
    sorting.witnesses.append(Witness(tuple(culprits), result.counterexample))
    sorting.differing += culprits
    sorting.rows_differ |= not culprits
    sorting.notes += result.notes
    return [name for name in names if name not in culprits]


def _prove_what_can_be(sorting: Sorting, names: list[str], compare: Callable[[Sequence[str]], ProofResult]) -> None:
    """By halves, once the rows themselves are proved to be the same."""
    if names and (rows := compare([])):
        sorting.proof, parts = rows, _halves(names)
        for _ in range(_MOST_RETRIES):
            if not parts:
                break
            part = parts.pop(0)
            if result := compare([*sorting.same, *part]):
                sorting.same, sorting.proof = [*sorting.same, *part], result
            else:
                parts += _halves(part)
    sorting.same = [name for name in names if name in sorting.same]
    sorting.undecided = [name for name in names if name not in sorting.same]


def _halves(names: list[str]) -> list[list[str]]:
    return [names[: len(names) // 2], names[len(names) // 2 :]] if len(names) > 1 else []
