"""One case on two Sparks, and whether their answers differ."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

from verifier.ir.case import ANSI, Database, Settings
from verifier.ir.constraints import conforming
from verifier.oracles.compare.comparator import Comparator, Determinism
from verifier.oracles.compare.outcomes import has_changed
from verifier.oracles.subject import Peer
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.prover import Question, prove
from verifier.spark.errors import RejectedError
from verifier.spark.executor import interpreted
from verifier.spark.outcomes import Outcome
from verifier.spark.results import Planned
from verifier.spark.session import Execution, Setup

_OF_THE_DATE_PARSER = ("BY_NEW_PARSER", "PATTERN_RECOGNITION", "WEEK_BASED_PATTERN")


class Way(Enum):
    """To run a case."""

    AS_CONFIGURED = auto()
    INTERPRETED = auto()
    UNOPTIMIZED = auto()
    END_TO_END = auto()


class Side:
    def __init__(self, comparator: Comparator, setup: Setup) -> None:
        self.comparator, self.executor, self.setup = comparator, comparator.executor, setup
        self.executor.optimized(setup)

    @property
    def is_accepted(self) -> bool:
        return self.executor.is_accepted and self.accepts(())

    def accepts(self, settings: Settings) -> bool:
        """Whether Spark takes these settings, and the query under them."""
        try:
            self.planned(settings)
        except RejectedError:
            return False
        return True

    def planned(self, settings: Settings = ()) -> Planned:
        return self.executor.optimized(self.setup.with_settings(settings)).value

    def execution(self, way: Way, settings: Settings = ()) -> Execution:
        if way is Way.UNOPTIMIZED:
            self.executor.analyze()
            return self.executor.unoptimized
        handle = self.planned(settings).handle
        return interpreted(handle) if way is Way.INTERPRETED else Execution(handle, interpret=False, as_set=True)

    def outcome(self, way: Way, index: int, settings: Settings = ()) -> Outcome:
        """A query that Spark refuses has an outcome too: that is what a user would see."""
        try:
            if way is Way.END_TO_END:
                return self.executor.end_to_end(self.setup, index, settings)
            return self.executor.outcome(self.execution(way, settings), index)
        except RejectedError as error:
            return Outcome(error=error.failure)

    def raises_on_no_rows(self) -> bool:
        if not self.is_accepted:
            return True
        [run] = self.executor.spark.run(self.executor.case, [self.execution(Way.AS_CONFIGURED)], [{}]).value
        return run.outcomes[0].error is not None

    def determinism(self, index: int) -> list[Determinism]:
        ways = (Way.UNOPTIMIZED, Way.INTERPRETED) if self.is_accepted else ()
        return [self.comparator.determinism(self.execution(way), index) for way in ways]


class Twin:
    def __init__(self, comparator: Comparator, setup: Setup, peer: Peer) -> None:
        other = comparator.executor.on(peer.build, peer.setup.without_rules)
        self.peer = peer
        self.new, self.old = Side(comparator, setup), Side(Comparator(other, strict=comparator.strict), peer.setup)

    @property
    def accepting(self) -> Side:
        """A side that takes the query, if one does."""
        return self.old if self.old.is_accepted and not self.new.is_accepted else self.new

    @property
    def both_accept(self) -> bool:
        return self.new.is_accepted and self.old.is_accepted

    @property
    def plans_differ(self) -> bool:
        if not self.both_accept:
            return self.new.is_accepted != self.old.is_accepted
        return self.new.planned().digest != self.old.planned().digest

    def start(self, ways: Sequence[Way]) -> None:
        for side in (self.new, self.old):
            with suppress(RejectedError):
                side.executor.start(*map(side.execution, ways))

    def witnesses(self, question: Question) -> list[Database]:
        """The solver's rows on which the two optimized plans may differ."""
        if not (self.both_accept and self.plans_differ):
            return []
        old, new = (side.executor.spark.trees(side.planned().handle)[0] for side in (self.old, self.new))
        if old is None or new is None:
            return []
        tables = self.new.executor.case.tables
        proof = prove(old, new, replace(question, seek_lost_errors=True, constraints=Constraints(tables)))
        return [conforming(witness, tables) for witness in proof.witnesses]

    def differ(self, way: Way, index: int, new_only: Settings = (), both: Settings = ()) -> bool:
        old, new = self.old.outcome(way, index, both), self.new.outcome(way, index, both + new_only)
        if any(_is_not_stored(outcome) for outcome in (old, new)):
            return False
        if not self.both_accept and bool(old.error) != bool(new.error):
            return True
        tolerance = self.accepting.comparator.tolerance
        if not has_changed(old, new, tolerance):
            return False
        if not tolerance.order_sensitive:
            return True
        fixed = [*self.old.determinism(index), *self.new.determinism(index)]
        if not all(each.rows for each in fixed):
            return False
        return all(each.order for each in fixed) or has_changed(old, new, replace(tolerance, ordered=False))

    def restores(self, way: Way, index: int, remedy: Settings, both: Settings = ()) -> bool:
        """Whether the new side, with the remedy, answers as the old one does."""
        old, new = self.old.outcome(way, index, both), self.new.outcome(way, index, both + remedy)
        if old.error and new.error:
            ran = self.old.is_accepted and self.new.accepts(both + remedy)
            return old.error.name == new.error.name or (ran and not new.error.is_internal)
        return not old.error and not new.error and not self.differ(way, index, remedy, both)

    def raise_unlike(self, index: int) -> bool:
        """Whether both sides raise, and each another error."""
        old, new = (side.outcome(Way.AS_CONFIGURED, index).error for side in (self.old, self.new))
        return old is not None and new is not None and old.name != new.name

    @property
    def old_default_mode(self) -> Settings:
        """The old side's ANSI mode, if it is not the new one's and the user chose neither."""
        return tuple(pair for pair in self.other_settings if pair[0] == ANSI and pair not in self.old.setup.settings)

    @cached_property
    def other_settings(self) -> Settings:
        """Those in which the old side differs, as it has them. What the user chose comes first."""
        new, old = self.new.executor.spark.defaults, self.old.executor.spark.defaults
        own = dict(self.new.executor.case.settings) | dict(self.new.setup.settings)
        chosen = [(key, value) for key, value in self.old.setup.settings if own.get(key) != value]
        defaults = [(k, v) for k, v in old.items() if v is not None and k not in own and new.get(k) not in (None, v)]
        return tuple(dict([*chosen, *sorted(defaults, key=lambda pair: (pair[0] != ANSI, pair)), *chosen]).items())


def _is_not_stored(outcome: Outcome) -> bool:
    """The error class of a date that Parquet will not take also has what the two date parsers disagree on."""
    error = outcome.error
    return error is not None and error.is_about_storage and not error.name.endswith(_OF_THE_DATE_PARSER)
