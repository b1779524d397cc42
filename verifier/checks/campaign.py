"""Runs the gate: chunks of cases for each subject, until there are enough or time is up."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from strategies.queries import Example
from verifier.checks.chunks import Runner, Tried
from verifier.checks.crashes import crash_followed, crash_lead
from verifier.checks.findings import followed, lead_of, most_promising_first
from verifier.checks.options import Options
from verifier.checks.standings import REPLAY, ChunkRecord, Standings
from verifier.checks.stored import stored_examples
from verifier.checks.subject import Subject
from verifier.checks.tally import Heading
from verifier.checks.workers import Chunk, Source, Workers
from verifier.ir.case import Settings
from verifier.report.baseline import Known
from verifier.report.model import Report
from verifier.spark.results import short_name
from verifier.spark.session import Spark

CHUNK = 50
ENOUGH_FIRED = 200
_AHEAD = 5


def in_turn(examples: Sequence[Example], modes: Sequence[Settings]) -> list[Example]:
    """Gives each example one of the modes. A new case finds more than the same case in another mode."""
    return [replace(e, case=e.case.beneath(modes[i % len(modes)])) for i, e in enumerate(examples)]


@dataclass(frozen=True)
class Entry:
    subject: Subject
    source: Source
    rows: list[str]
    """Its lines in the summary."""
    most: int
    """How many cases it gets by default, if it has not fired often enough before that."""


@dataclass(frozen=True)
class Extent:
    examples: int | None = None
    budget: float | None = None
    shard: tuple[int, int] | None = None
    """Which one, counted from 1, and of how many."""


class Campaign:
    def __init__(
        self, spark: Spark, entries: Sequence[Entry], extent: Extent, options: Options, report: Report
    ) -> None:
        self._spark, self._entries, self._extent, self._options, self._report = spark, entries, extent, options, report
        self.headings = [Heading.of(entry.subject, entry.rows) for entry in entries]
        self._standings = Standings(self.headings, options.baseline, report)
        self.replayed: list[Known] = []
        self.records: list[ChunkRecord] = []
        """Kept only by a shard."""
        self._started = time.monotonic()

    def run(self) -> None:
        subjects = range(len(self._entries))
        for subject in subjects:
            self._replay(subject)
        with closing(Workers(self._spark, self._options)) as workers:
            # Subjects take turns, so that an early end leaves none out.
            for number in count():
                if not any(self._size(subject, number) for subject in subjects):
                    break
                for subject in subjects:
                    for chunk in self._own([(subject, number)]):
                        self._take(subject, number, workers.results(chunk, self._after(subject, number)))
        # A shard has seen too little to say that a rule never fires.
        if self._extent.shard is None:
            self._standings.conclude(self.replayed)

    def _replay(self, position: int) -> None:
        subject = self._entries[position].subject
        rules = {short_name(subject.name), *map(short_name, subject.watch)}
        entries = [e for e in self._options.baseline if not e.function and (e.blame in rules or not subject.named)]
        self.replayed += entries
        if entries and (self._extent.shard or (1, 1))[0] == 1:
            runner = Runner(self._spark, subject, self._options.modes, self._options.question)
            self._take(position, REPLAY, runner.run(stored_examples(self._spark, subject.on, entries)))

    def _own(self, turns: Iterable[tuple[int, int]]) -> list[Chunk]:
        """The chunks of those (subject, number) that are this shard's, and still wanted."""
        index, shards = self._extent.shard or (1, 1)
        return [
            Chunk(self._entries[subject].subject, self._entries[subject].source, number, size)
            for subject, number in turns
            if (subject + number) % shards == index - 1 and (size := self._size(subject, number))
        ]

    def _after(self, subject: int, number: int) -> list[Chunk]:
        """The chunks that are likely to follow."""
        width, shards = len(self._entries), (self._extent.shard or (1, 1))[1]
        turns = range(subject + 1, subject + 1 + _AHEAD * self._options.jobs * shards)
        places = ((turn % width, number + turn // width) for turn in turns)
        return self._own(place for place in places if not self._will_have_enough(*place))

    def _will_have_enough(self, subject: int, number: int) -> bool:
        """Before that chunk, if the rule goes on firing as often as it has."""
        tally = self._standings.tallies[subject]
        is_open_ended = self._extent == Extent() and self._entries[subject].subject.named
        return is_open_ended and number * CHUNK * tally.telling >= ENOUGH_FIRED * max(tally.cases, 1)

    def _size(self, subject: int, number: int) -> int:
        entry, examples, budget = self._entries[subject], self._extent.examples, self._extent.budget
        if subject in self._standings.given_up:
            return 0
        if budget and number and time.monotonic() - self._started > budget:
            return 0
        if examples or (self._extent.shard and not budget):
            return max(0, min(CHUNK, (examples or entry.most) - number * CHUNK))
        failed = any(f.status == "new" and f.rule == entry.subject.name for f in self._report.findings)
        enough = self._standings.tallies[subject].telling >= ENOUGH_FIRED or (failed and not self._options.exhaustive)
        return CHUNK if budget or (not (entry.subject.named and enough) and number * CHUNK < entry.most) else 0

    def _take(self, position: int, number: int, results: Iterable[Tried]) -> None:
        subject, tally = self._entries[position].subject, self._standings.tallies[position]
        record, suspects, follows = ChunkRecord(position, number), [], []
        for tried in results:
            suspects += tried.suspects
            if tried.crash:
                record.leads.append(crash_lead(subject, tried.crash[0]))
                follows.append(partial(crash_followed, self._spark, self._options, subject, *tried.crash))
            if number != REPLAY:
                record.cases.append(tried.result)
                tally.add(tried.result)
                self._options.progress(subject.name, tally.cases, self._extent.examples)
        for suspect in most_promising_first(suspects):
            record.leads.append(lead_of(suspect))
            follows.append(partial(followed, self._spark, self._options, suspect))
        self._standings.weigh(record, lambda lead: follows[lead]())
        if self._extent.shard:
            self.records.append(record)
