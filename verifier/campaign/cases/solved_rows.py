"""Rows that the solver finds for a query that someone else wrote. Chance seldom gets through more than two joins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from verifier.ir.case import Database, Table
from verifier.ir.constraints import conforming
from verifier.ir.trees import Plan
from verifier.oracles.job_rows import size_of
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.solver import Effort
from verifier.smt.search.attempts import attempts
from verifier.smt.search.growth import Solution
from verifier.spark.executor import Executor, by_reference
from verifier.spark.outcomes import Outcome
from verifier.strategies.edges import edge_values, values_near

_GUESSES = 40
_FEW_SCANS = 6
_MOST_REPEATED = 1000
"""Rows of a database that is run in every backend, and under every oracle."""


def rows_through(executor: Executor, effort: Effort, *, seed: object, count: int) -> list[Database]:
    """A database on which the query gives rows, and up to three times `count` variations of it."""
    tree, tables, random = executor.tree, executor.case.tables, Random(repr(seed))
    best: list[Database] = []
    for attempt in attempts([tree], Constraints(tables)):
        # One run of a query with fifty scans costs as much as ten of a plain one.
        most = min(count, 1 + count * _FEW_SCANS // len(attempt.skeleton.kept))
        if not (solutions := attempt.solutions(effort, variations=2 * most)):
            continue
        candidates = [*solutions, *guesses(solutions[0], [tree], random)]
        passing = giving_rows(executor, _conforming((solution.database for solution in candidates), tables))
        base = candidates[passing[0] if passing else 0]
        reshaped = [*base.with_a_row_less(), *base.with_a_row_twice(), *base.with_more_groups([2])]
        others = [*(s.database for s in solutions), *random.sample(reshaped, min(most, len(reshaped)))]
        found = _conforming([base.database, *(d for d in others if size_of(d) <= _MOST_REPEATED)], tables)
        if passing:
            return found
        best = best or found
    return best


def guesses(solution: Solution, plans: Sequence[Plan], random: Random) -> Iterator[Solution]:
    """With other values where the solver did not know the function that reads them."""
    skeleton = solution.skeleton
    places = [place for place in dict.fromkeys(skeleton.guessed) if place.row in solution.rows]
    constants = [(e.value, e.type) for plan in plans for e in dict.fromkeys(plan.nodes()) if e.value is not None]
    for _ in range(_GUESSES if places else 0):
        rows = {number: list(row) for number, row in solution.rows.items()}
        for place in random.sample(places, random.randint(1, len(places))):
            type = skeleton.column(place).type
            near = values_near(constants, type)
            rows[place.row][place.position] = random.choice(
                near if near and random.random() < 0.5 else edge_values(type)
            )
        yield replace(solution, rows={number: tuple(row) for number, row in rows.items()})


def _conforming(databases: Iterable[Database], tables: Sequence[Table]) -> list[Database]:
    return [conforming(database, tables) for database in databases]


def giving_rows(executor: Executor, databases: Sequence[Database]) -> list[int]:
    """Their positions. The reference interpreter is far quicker, where it knows the plan."""
    spark, case, tried = executor.spark, executor.case, [{}, *databases]
    [run] = spark.run(case, [by_reference(executor.unoptimized.plan)], tried).value
    [run] = [run] if run.planned else spark.run(case, [executor.unoptimized], tried).value
    on_no_rows, *outcomes = run.outcomes
    return [i for i, outcome in enumerate(outcomes) if gives_rows(executor.tree, outcome, on_no_rows)]


def gives_rows(tree: Plan, outcome: Outcome, on_no_rows: Outcome) -> bool:
    """The one row of a total counts only if something got through the conditions beneath it."""
    if outcome.result is None or not outcome.result.size:
        return False
    filtered = (node for node in tree.walk() if node.condition is not None)
    return outcome.result != on_no_rows.result or not any(n.op == "Slot" for node in filtered for n in node.walk())
