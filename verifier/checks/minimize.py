"""Shrinks a case until no single step smaller shows the same fault."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from strategies.rows import databases as random_databases
from strategies.sampling import sample
from verifier.checks.cause import ADDS, changes
from verifier.checks.faults import sightings
from verifier.checks.lab import Lab
from verifier.checks.reductions import Reductions, size
from verifier.checks.simpler import simplest
from verifier.checks.trial import Suspect
from verifier.ir.case import ANSI, Case, Database, Table
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import RejectedError, Spark

TIME_LIMIT = 60.0
_SPARE_DATABASES = 10


@dataclass(frozen=True)
class Minimized:
    case: Case
    database: Database
    minimal: bool
    """False if time ran out first."""


class _OutOfTimeError(Exception):
    pass


Test = Callable[[Suspect, Case, Sequence[Database]], int | None]
"""The position of the first database on which the case shows the suspect's fault."""


def same_fault(
    spark: Spark, suspect: Suspect, case: Case, databases: Sequence[Database], *, strict: bool
) -> int | None:
    with Lab(spark, case, databases, suspect.reference, strict=strict) as lab:
        lab.analyze()
        for sighting in sightings(lab, suspect.fault):
            # A rule that starts to add plan nodes has taken another path, which may have a bug of its own.
            if not any(change.startswith(ADDS) for change in changes(lab, sighting) - suspect.changes):
                return sighting.index
    return None


def minimize(spark: Spark, suspect: Suspect, test: Test, *, seconds: float = TIME_LIMIT) -> Minimized:
    shrinker = _Shrinker(spark, suspect, test, time.monotonic() + seconds)
    try:
        shrinker.run()
    except _OutOfTimeError:
        return Minimized(shrinker.case, shrinker.database, minimal=False)
    return Minimized(shrinker.case, shrinker.database, minimal=True)


class _Shrinker:
    def __init__(self, spark: Spark, suspect: Suspect, test: Test, deadline: float) -> None:
        self._spark, self._test, self._deadline = spark, partial(test, suspect), deadline
        self._failed: set[Case] = set()
        self.case = suspect.case
        self.database, *spares = suspect.databases
        self._spares = [db for db in spares if sum(map(len, db.values())) <= 12][:_SPARE_DATABASES]

    def run(self) -> None:
        while True:
            started = self.case, repr(self.database)
            self._shrink_rows()
            if self.case.frame:
                return
            self._shrink_query()
            while any(self._accepts(case, self._fitted(case)) for case in self._leaner()):
                pass
            if started == (self.case, repr(self.database)):
                return
            # A smaller query may show the fault on other rows than the larger one did.
            self._failed.clear()
            self._spares = sample(random_databases(self.case.tables, count=_SPARE_DATABASES), seed=0, count=1)[0]

    def _first_bad(self, case: Case, databases: Sequence[Database]) -> Database | None:
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError
        try:
            index = self._test(case, databases)
        except (RejectedError, SparkDiedError):
            return None
        return None if index is None else databases[index]

    def _accepts(self, case: Case, databases: Sequence[Database]) -> bool:
        found = None if case in self._failed else self._first_bad(case, databases)
        if found is None:
            self._failed.add(case)
            return False
        self.case, self.database = case, found
        self._spares = [db for db in databases if db is not found][:_SPARE_DATABASES]
        return True

    def _shrink_rows(self) -> None:
        def first_bad(candidates: list[Database]) -> Database | None:
            found = self._first_bad(self.case, candidates)
            self.database = self.database if found is None else found
            return found

        simplest(self.database, self.case.tables, first_bad)

    def _shrink_query(self) -> None:
        # After a success the search goes on from about where it was; `run` makes the last, full pass.
        position = 0
        while True:
            limit = size(self.case.query)
            smaller = [sql for sql in dict.fromkeys(self._reductions()) if size(sql) < limit]
            for offset, sql in enumerate(smaller[position:]):
                if self._accepts(replace(self.case, query=sql), [self.database, *self._spares]):
                    position = (position + offset) * size(sql)[0] // limit[0] * 3 // 4
                    break
            else:
                return

    def _reductions(self) -> Reductions:
        return Reductions(self.case, self._spark.outline(self.case.query))

    def _leaner(self) -> Iterator[Case]:
        """The case with fewer views, tables, columns, constraints or settings."""
        case = self.case
        words = self._reductions().words | set(re.findall(r"\w+", " ".join(view.query for view in case.views).lower()))
        for i in reversed(range(len(case.views))):
            yield replace(case, views=case.views[:i] + case.views[i + 1 :])
        for table in case.tables:
            others = [t for t in case.tables if t is not table]
            if table.name.lower() not in words:
                yield replace(case, tables=tuple(others))
            for lean in _leaner_tables(table, words):
                yield replace(case, tables=tuple(lean if t is table else t for t in case.tables))
        # The mode stays, since its default differs between releases.
        for key in [key for key, _ in case.settings if key != ANSI]:
            yield replace(case, settings=tuple(pair for pair in case.settings if pair[0] != key))

    def _fitted(self, case: Case) -> list[Database]:
        old = {table.name: table for table in self.case.tables}
        picks = {t.name: [old[t.name].position(c.name) for c in t.columns] for t in case.tables}
        return [
            {name: tuple(tuple(row[i] for i in kept) for row in db.get(name, ())) for name, kept in picks.items()}
            for db in (self.database, *self._spares)
        ]


def _leaner_tables(table: Table, words: set[str]) -> Iterator[Table]:
    if table.keys or table.references:
        yield Table(table.name, table.columns)
        return
    unused = [c for c in table.columns if c.name.lower() not in words]
    for dropped in [unused, *([c] for c in unused)]:
        kept = tuple(c for c in table.columns if c not in dropped) or table.columns[:1]
        if len(kept) < len(table.columns):
            yield Table(table.name, kept)
    for column in table.columns:
        if not column.nullable:
            yield Table(table.name, tuple(replace(c, nullable=True) if c is column else c for c in table.columns))
