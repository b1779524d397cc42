"""Shrinks a candidate until no single cut shows the same mismatch."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.ir.case import ANSI, Case, Database, Table
from verifier.oracles.kinds import Kind
from verifier.spark.errors import RequestError
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Span
from verifier.spark.switches import MUST_COMPILE
from verifier.strategies.databases import bulk_databases
from verifier.triage.candidate import Candidate
from verifier.triage.reduce.queries import Reductions, size
from verifier.triage.reduce.rows import simplest

TIME_LIMIT = 60.0
_SPARE_DATABASES, _MOST_SPARE_ROWS = 10, 12

Test = Callable[[Candidate], int | None]
"""The position of the first of its databases that shows the mismatch."""


@dataclass(frozen=True)
class Minimized:
    history: list[Candidate]
    """Each that showed the mismatch, from the one given to the smallest."""
    minimal: bool
    """False if its time or its tests ran out first."""


class _OutOfTimeError(Exception):
    pass


def minimize(
    candidate: Candidate, test: Test, parse: Callable[[str], Span], *, seconds: float, most_tests: float = math.inf
) -> Minimized:
    shrinker = _Shrinker(candidate, test, parse, time.monotonic() + seconds, most_tests)
    try:
        shrinker.run()
    except _OutOfTimeError:
        return Minimized(shrinker.history, minimal=False)
    return Minimized(shrinker.history, minimal=True)


class _Shrinker:
    def __init__(
        self, candidate: Candidate, test: Test, parse: Callable[[str], Span], deadline: float, most_tests: float
    ) -> None:
        self._test, self._parse, self._deadline = test, parse, deadline
        self._tests_left = most_tests
        self._failed: set[Case] = set()
        first, *others = candidate.databases
        self.history = [replace(candidate, databases=(first,))]
        self._spares = [db for db in others if sum(map(len, db.values())) <= _MOST_SPARE_ROWS][:_SPARE_DATABASES]

    @property
    def _best(self) -> Candidate:
        return self.history[-1]

    def run(self) -> None:
        self._simplify_oracle()
        self._shrink_rows()
        while not self._best.case.frame:
            started = len(self.history)
            self._shrink_query()
            while any(self._accepts(case, self._fitted(case)) for case in self._leaner()):
                pass
            self._simplify_oracle()
            if len(self.history) == started:
                self._drop_settings()
                return
            self._shrink_rows()
            # A smaller query may show the mismatch on other rows than the larger one did.
            self._failed.clear()
            tables = self._best.case.tables
            self._spares = bulk_databases(tables, seed=0, count=_SPARE_DATABASES)

    def _first_bad(self, candidate: Candidate) -> Database | None:
        self._tests_left -= len(candidate.databases)
        if time.monotonic() > self._deadline or self._tests_left < 0:
            raise _OutOfTimeError
        try:
            index = self._test(candidate)
        except (RequestError, SparkDiedError):
            return None
        return None if index is None else candidate.databases[index]

    def _adopt(self, candidate: Candidate) -> Database | None:
        """Makes it the best, on the first of its databases that shows the mismatch."""
        if (found := self._first_bad(candidate)) is not None:
            self.history.append(replace(candidate, databases=(found,)))
        return found

    def _accepts(self, case: Case, databases: Sequence[Database]) -> bool:
        is_costly = self._best.mismatch.oracle.is_costly
        tried = replace(self._best, case=case, databases=tuple(databases[:1] if is_costly else databases))
        found = None if case in self._failed else self._adopt(tried)
        if found is None:
            self._failed.add(case)
            return False
        self._spares = [db for db in databases if db is not found][:_SPARE_DATABASES]
        return True

    def _simplify_oracle(self) -> None:
        """With fewer settings and a plainer layout for its real job."""
        failed = set()
        while True:
            mismatch = self._best.mismatch
            for oracle in mismatch.oracle.simpler():
                simpler = replace(self._best, mismatch=replace(mismatch, oracle=oracle))
                if oracle not in failed and self._adopt(simpler) is not None:
                    break
                failed.add(oracle)
            else:
                return

    def _shrink_rows(self) -> None:
        def first_bad(databases: list[Database]) -> Database | None:
            return self._adopt(replace(self._best, databases=tuple(databases)))

        oracle = self._best.mismatch.oracle
        if not oracle.makes_own_tables:
            simplest(self._best.databases[0], self._best.case.tables, first_bad, thrifty=oracle.is_costly)

    def _shrink_query(self) -> None:
        # After a success the search goes on from about where it was; `run` makes the last, full pass.
        position = 0
        while True:
            case = self._best.case
            limit = size(case.query)
            smaller = [sql for sql in dict.fromkeys(self._reductions()) if size(sql) < limit]
            for offset, sql in enumerate(smaller[position:]):
                if self._accepts(replace(case, query=sql), [*self._best.databases, *self._spares]):
                    position = (position + offset) * size(sql)[0] // limit[0] * 3 // 4
                    break
            else:
                return

    def _reductions(self) -> Reductions:
        return Reductions(self._best.case, self._parse(self._best.case.query), self._best.rewritten)

    def _leaner(self) -> Iterator[Case]:
        """The case with fewer views, tables, columns, constraints or settings."""
        case = self._best.case
        words = self._reductions().words | set(re.findall(r"\w+", " ".join(view.query for view in case.views).lower()))
        for i in reversed(range(len(case.views))):
            yield replace(case, views=case.views[:i] + case.views[i + 1 :])
        for table in case.tables:
            if table.name.lower() not in words:
                yield replace(case, tables=tuple(t for t in case.tables if t is not table))
            for lean in () if self._best.mismatch.oracle.makes_own_tables else _leaner_tables(table, words):
                yield replace(case, tables=tuple(lean if t is table else t for t in case.tables))
        yield from (case.without_setting(key) for key, _ in case.settings if key != ANSI)

    def _fitted(self, case: Case) -> list[Database]:
        old = {table.name: table for table in self._best.case.tables}
        picks = {t.name: [old[t.name].position(c.name) for c in t.columns] for t in case.tables}
        return [
            {name: tuple(tuple(row[i] for i in kept) for row in db.get(name, ())) for name, kept in picks.items()}
            for db in (*self._best.databases, *self._spares)
        ]

    def _drop_settings(self) -> None:
        """Those of the run, and the ANSI mode."""
        # The other side of a comparison would keep them, and so come to differ in them.
        if self._best.absent_on is None and self._best.mismatch.kind is not Kind.CHANGED_RESULT:
            for key, value in self._best.mismatch.setup.settings:
                if (key, value) not in MUST_COMPILE:
                    self._adopt(_without_setting(self._best, key))
        case = self._best.case
        flipped = case.in_other_ansi_mode()
        if flipped and self._first_bad(replace(self._best, case=flipped)) is not None:
            self._adopt(replace(self._best, case=case.without_setting(ANSI)))


def _without_setting(candidate: Candidate, key: str) -> Candidate:
    return replace(
        candidate,
        mismatch=replace(candidate.mismatch, setup=candidate.mismatch.setup.without_setting(key)),
        reference=candidate.reference.without_setting(key),
        right_under=candidate.right_under and candidate.right_under.without_setting(key),
    )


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
