"""The databases that the solver proposes for a pair, the likeliest to tell its sides apart first."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from verifier.campaign.cases.solved_rows import guesses
from verifier.ir.case import Database, Table
from verifier.ir.trees import Plan
from verifier.ir.values import Row
from verifier.oracles.job_rows import size_of
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.solver import Effort
from verifier.smt.search.attempts import Attempt, attempts
from verifier.smt.search.growth import Solution

_VARIATIONS = 120
_EXTREME_TRIALS, _FEW_ROWS = 400, 12
_EXTREMES = {
    "double": (1e20, -1e20, 1e20, -1e20, 1.0, 0.1, 0.0, 1e308, 1e-308, math.inf),
    "float": (2.0**60, -(2.0**60), 2.0**60, -(2.0**60), 1.0, 0.0, 2.0**127, 2.0**-126, math.inf),
}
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


def with_extreme_floats(databases: Sequence[Database], tables: Sequence[Table], seed: object) -> list[Database]:
    """With floats that cancel, overflow and underflow. Some stay, since a condition may read them."""
    random = Random(repr(seed))

    def varied(row: Row, table: Table, share: float) -> Row:
        return tuple(
            random.choice(_EXTREMES[column.type.name]) if column.type.is_floating and random.random() < share else value
            for value, column in zip(row, table.columns, strict=True)
        )

    has_floats = any(column.type.is_floating for table in tables for column in table.columns)
    small = [database for database in databases if 0 < size_of(database) <= _FEW_ROWS] * has_floats
    return [
        {table.name: tuple(varied(row, table, share) for row in database.get(table.name, ())) for table in tables}
        for _ in range(_EXTREME_TRIALS if small else 0)
        for database, share in [(random.choice(small), random.choice((0.5, 0.8, 1)))]
    ]


def _sizes(thresholds: Sequence[int], plans: Sequence[Plan], largest: int) -> list[int]:
    """At and just past each threshold. Those that only one side has come first."""
    numbers = [{abs(e.value) for e in plan.nodes() if e.type.is_integral and e.value is not None} for plan in plans]
    ranked = sorted(thresholds, key=lambda threshold: (all(threshold in own for own in numbers), threshold))
    sizes = [*(threshold + extra for threshold in ranked for extra in (0, 1)), sum(thresholds) + 1]
    return [size for size in dict.fromkeys(sizes) if 3 < size <= largest][:_MOST_SIZES]
