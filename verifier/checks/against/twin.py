"""One case on two Sparks, and whether their answers differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from verifier.checks.compare import Leeway, same_rows
from verifier.checks.confirm import NOT_STORABLE
from verifier.checks.faults import lab_of
from verifier.checks.lab import Lab, interpreted
from verifier.checks.subject import Peer
from verifier.ir.case import ANSI, Database, Settings
from verifier.ir.constraints import conforming
from verifier.smt.constraints import Constraints
from verifier.smt.prover import Question, prove
from verifier.spark.results import Outcome
from verifier.spark.session import Execution, RejectedError, Setup

AS_SET, INTERPRETED, WRITTEN, STORED = "as set", "interpreted", "as written", "from Parquet"
"""The ways to run a case."""


class Side:
    def __init__(self, lab: Lab, setup: Setup) -> None:
        self.lab, self.setup = lab, setup
        lab.optimized(setup)

    @cached_property
    def is_rejected(self) -> bool:
        try:
            self.lab.analyze()
        except RejectedError:
            return True
        return False

    def takes(self, extra: Settings) -> bool:
        """Whether Spark accepts these settings, and the query under them."""
        try:
            self.execution(AS_SET, extra)
        except RejectedError:
            return False
        return True

    def start(self, way: str, extra: Settings = ()) -> None:
        with suppress(RejectedError):
            self.lab.start(self.execution(way, extra))

    def execution(self, way: str, extra: Settings = ()) -> Execution:
        if way == WRITTEN:
            self.lab.analyze()
            return self.lab.written
        handle = self.lab.optimized(self.setup.with_settings(extra)).value.handle
        return interpreted(handle) if way == INTERPRETED else Execution(handle, interpret=False, as_set=True)

    def outcome(self, way: str, index: int, extra: Settings = ()) -> Outcome:
        """A query that Spark refuses has an outcome too: that is what a user would see."""
        lab = self.lab
        try:
            if way == STORED:
                return lab.spark.query(
                    lab.case, lab.databases[index], self.setup.with_settings(extra), count_draws=True
                )
            return lab.outcome(self.execution(way, extra), index)
        except RejectedError as error:
            return Outcome((), (), None, {}, error.failure)

    def is_settled(self, index: int) -> tuple[bool, bool]:
        """Whether the rows, and whether their order, stay the same however ties fall."""
        ways = () if self.is_rejected else (WRITTEN, INTERPRETED)
        found = [self.lab.is_settled(self.execution(way), index) for way in ways]
        return all(rows for rows, _ in found), all(order for _, order in found)


class Twin:
    def __init__(self, new: Side, old: Side) -> None:
        self.new, self.old = new, old

    @property
    def taken(self) -> Lab:
        """That of a side which takes the query. Raises RejectedError if neither does."""
        side = self.old if self.new.is_rejected and not self.old.is_rejected else self.new
        side.lab.analyze()
        return side.lab

    @property
    def plans_differ(self) -> bool:
        if self.new.is_rejected or self.old.is_rejected:
            return False
        return len({side.lab.optimized(side.setup).value.digest for side in (self.new, self.old)}) > 1

    def use(self, databases: Sequence[Database]) -> None:
        self.new.lab.use(databases)
        self.old.lab.use(databases)

    def witnesses(self, question: Question) -> list[Database]:
        """The solver's rows on which the two optimized plans may differ."""
        if not self.plans_differ:
            return []
        old, new = (side.lab.spark.trees(side.execution(INTERPRETED).plan)[0] for side in (self.old, self.new))
        tables = self.new.lab.case.tables
        found = (
            prove(old, new, replace(question, seek_lost_errors=True, constraints=Constraints(tables))).witnesses
            if old and new
            else ()
        )
        return [conforming(witness, tables) for witness in found]

    def differ(self, way: str, index: int, extra: Settings = (), both: Settings = ()) -> bool:
        """`extra` settings go to the new side alone."""
        old, new = self.old.outcome(way, index, both), self.new.outcome(way, index, both + extra)
        if any(outcome.error and outcome.error.name.startswith(NOT_STORABLE) for outcome in (old, new)):
            return False
        if (self.old.is_rejected or self.new.is_rejected) and bool(old.error) != bool(new.error):
            return True
        leeway = self.taken.leeway
        if not _unlike(old, new, leeway):
            return False
        if not leeway.order_bound:
            return True
        rows, order = map(all, zip(self.old.is_settled(index), self.new.is_settled(index), strict=True))
        return rows and (order or _unlike(old, new, replace(leeway, ordered=False)))

    def restores(self, way: str, index: int, remedy: Settings, both: Settings = ()) -> bool:
        old, new = self.old.outcome(way, index, both), self.new.outcome(way, index, both + remedy)
        if old.error and new.error:
            ran = not self.old.is_rejected and self.new.takes(both + remedy)
            return old.error.name == new.error.name or (ran and not new.error.is_internal)
        return not old.error and not new.error and not self.differ(way, index, remedy, both)

    @cached_property
    def other_settings(self) -> Settings:
        """Those in which the old side differs, as it has them. What the user chose comes first."""
        new, old, own = self.new.lab.spark.defaults, self.old.lab.spark.defaults, dict(self.new.lab.case.settings)
        own.update(self.new.setup.settings)
        chosen = [(key, value) for key, value in self.old.setup.settings if own.get(key) != value]
        defaults = [(k, v) for k, v in old.items() if v is not None and k not in own and new.get(k) not in (None, v)]
        return tuple(dict([*chosen, *sorted(defaults, key=lambda pair: (pair[0] != ANSI, pair)), *chosen]).items())


def _unlike(old: Outcome, new: Outcome, leeway: Leeway) -> bool:
    if any(outcome.error and outcome.error.is_too_large for outcome in (old, new)):
        return False
    if not old.error and not new.error and old.types != new.types:
        return True
    # Which row gets which draw is open, unless rows meet the draws in their table's order.
    if leeway.unseeded or (leeway.draws and not leeway.one_pass):
        return False
    if old.error or new.error:
        return not (old.error and new.error)
    return not same_rows(old, new, leeway, ordered=leeway.ordered)


@contextmanager
def twin_of(lab: Lab, setup: Setup, old: Peer) -> Iterator[Twin]:
    with lab_of(old, lab, lab.databases) as other:
        yield Twin(Side(lab, setup), Side(other, old.setup))
