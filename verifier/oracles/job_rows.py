"""The databases on which real jobs are spent."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from random import Random

from verifier.ir.case import Database, Table
from verifier.ir.constraints import conforming
from verifier.ir.trees import Plan
from verifier.spark.executor import Executor

_MOST_ROWS = 1000
"""An INSERT of more constants takes seconds to parse."""
_LOPSIDED = 0.4
_MOST_COMBINATIONS = 20_000


def pooled(executor: Executor, random: Random) -> Database:
    """Rows from each database on which the query runs. One job on these sees what would take a dozen on those."""
    outcomes, tables = executor.run(executor.unoptimized).outcomes, executor.case.tables
    sound = [database for database, outcome in zip(executor.databases, outcomes, strict=True) if not outcome.error]
    most = 12 if sum(node.op == "Join" for node in executor.tree.walk()) < 2 else 7
    rows = {table.name: [row for database in sound for row in database.get(table.name, ())] for table in tables}
    # Statistics decide many a plan, so now and then one table is far smaller than the others.
    sizes = dict.fromkeys(rows, most)
    if len(tables) > 1 and random.random() < _LOPSIDED:
        sizes[random.choice(tables).name] = random.choice((1, 1, 2))
    kept = {name: tuple(random.sample(pool, min(sizes[name], len(pool)))) for name, pool in rows.items()}
    return trimmed(conforming(kept, tables), tables, [executor.tree], random)


def trimmed(database: Database, tables: Sequence[Table], plans: Sequence[Plan], random: Random) -> Database:
    """With so few rows that not even joins in which all match give many. Two in each of forty tables would."""
    sizes = {name: len(rows) for name, rows in database.items()}
    while max(_combinations(plan, plan, sizes) for plan in plans) > _MOST_COMBINATIONS:
        if not (several := sorted(name for name, size in sizes.items() if size > 1)):
            break
        sizes[random.choice(several)] //= 2
    kept = {name: rows[: sizes[name]] for name, rows in database.items()}
    return conforming(kept, tables) if size_of(kept) < size_of(database) else database


def _combinations(node: Plan, root: Plan, sizes: Mapping[str, int]) -> int:
    if node.op == "Slot":
        return max(sizes.get(node.fields["table"], 0), 1)
    if node.op == "CTERelationRef" and (cte := root.ctes.get(node.fields["cteId"])) and node not in cte.walk():
        return _combinations(cte, root, sizes)
    below = [_combinations(child, root, sizes) for child in node.children]
    return (
        math.prod(below)
        if node.op == "Join"
        else max([1, *below, *(_combinations(p, root, sizes) for p in node.subqueries)])
    )


def most_telling_first(executor: Executor) -> list[int]:
    """Those on which the query gives rows. Of these the last, which is the pooled one, and then the largest."""
    outcomes = executor.run(executor.unoptimized).outcomes

    def worth(index: int) -> tuple[bool, bool, bool, int]:
        result = outcomes[index].result
        has_rows = result is not None and result.size > 0
        return result is not None, has_rows, index == len(outcomes) - 1, size_of(executor.databases[index])

    return sorted((i for i, db in enumerate(executor.databases) if size_of(db) <= _MOST_ROWS), key=worth, reverse=True)


def size_of(database: Database) -> int:
    return sum(map(len, database.values()))
