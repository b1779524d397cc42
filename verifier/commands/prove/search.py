"""The databases that the solver proposes for a pair, the likeliest to tell its sides apart first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from verifier.campaign.cases.solved_rows import guesses
from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.solver import Effort
from verifier.smt.search.attempts import Attempt, attempts
from verifier.smt.search.growth import Solution

_VARIATIONS = 120
_MOST_SIZES = 8
_LARGEST, _LARGEST_IF_QUADRATIC = 20_000, 1200
_ROWS_IN_A_BATCH = 20_000


def proposals(
    plans: Sequence[Plan], constraints: Constraints, effort: Effort, seed: object
) -> Iterator[list[Database]]:
    """In batches, each of which is worked out only when it is asked for."""
    has_windows = any(node.op == "Window" for plan in plans for node in plan.walk())
    is_quadratic = has_windows or any(plan.scans > 1 for plan in plans)
    solved: list[tuple[Attempt, Solution]] = []
    for attempt in attempts(plans, constraints):
        solutions = [s for s in attempt.solutions(effort) if not has_windows or s.copies <= _LARGEST_IF_QUADRATIC]
        solved += [(attempt, solution) for solution in solutions[:1]]
        yield [solution.database for solution in solutions]
        for base in (base for base in solutions[:1] if base.copies <= _LARGEST_IF_QUADRATIC):
            guessed = (guess.database for guess in guesses(base, plans, Random(repr(seed))))
            yield [*base.with_a_row_twice(), *base.with_a_row_less(), *base.with_more_groups([2, 3]), *guessed]
    for attempt, _ in solved[:2]:
        yield [solution.database for solution in attempt.solutions(effort, _VARIATIONS)]
    for _, base in solved[:2]:
        for size in _sizes(
            list(base.skeleton.usage.thresholds), plans, _LARGEST_IF_QUADRATIC if is_quadratic else _LARGEST
        ):
            grown = base.with_more_groups([size])
            while batch := list(islice(grown, max(1, _ROWS_IN_A_BATCH // size))):
                yield batch


def _sizes(thresholds: Sequence[int], plans: Sequence[Plan], largest: int) -> list[int]:
    """At and just past each threshold. Those that only one side has come first."""
    numbers = [{abs(e.value) for e in plan.nodes() if e.type.is_integral and e.value is not None} for plan in plans]
    ranked = sorted(thresholds, key=lambda threshold: (all(threshold in own for own in numbers), threshold))
    sizes = [*(threshold + extra for threshold in ranked for extra in (0, 1)), sum(thresholds) + 1]
    return [size for size in dict.fromkeys(sizes) if 3 < size <= largest][:_MOST_SIZES]
