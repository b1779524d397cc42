"""The databases on which real jobs are spent."""

from __future__ import annotations

from random import Random

from verifier.ir.case import Database
from verifier.ir.constraints import conforming
from verifier.spark.executor import Executor

_MOST_ROWS = 1000
"""An INSERT of more constants takes seconds to parse."""
_LOPSIDED = 0.4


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
    return conforming(kept, tables)


def most_telling_first(executor: Executor) -> list[int]:
    """Those on which the query gives rows. Of these the last, which is the pooled one, and then the largest."""
    outcomes = executor.run(executor.unoptimized).outcomes

    def worth(index: int) -> tuple[bool, bool, bool, int]:
        result = outcomes[index].result
        has_rows = result is not None and result.size > 0
        return result is not None, has_rows, index == len(outcomes) - 1, _size(executor.databases[index])

    return sorted((i for i, db in enumerate(executor.databases) if _size(db) <= _MOST_ROWS), key=worth, reverse=True)


def _size(database: Database) -> int:
    return sum(map(len, database.values()))
