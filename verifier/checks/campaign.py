"""Runs the gate: chunks of cases for each subject, until there are enough or time is up."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count

from strategies.queries import Example
from verifier.checks.chunks import CaseResult, Runner
from verifier.checks.crashes import crash_finding
from verifier.checks.findings import Findings
from verifier.checks.options import Options
from verifier.checks.stored import note_stale, stored_examples
from verifier.checks.subject import Subject
from verifier.checks.tally import Tally
from verifier.checks.workers import Chunk, Source, Workers
from verifier.ir.case import Settings
from verifier.report.baseline import Known
from verifier.report.model import Report
from verifier.spark.results import short_name
from verifier.spark.session import Spark

CHUNK = 50
ENOUGH_FIRED = 200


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


class Campaign:
    def __init__(
        self, spark: Spark, entries: Sequence[Entry], extent: Extent, options: Options, report: Report
    ) -> None:
        self._spark, self._extent, self._options, self._report = spark, extent, options, report
        self._work = [(entry, Tally(entry.subject, report, entry.rows)) for entry in entries]
        self._findings = Findings(spark, report, options)
        self._given_up: set[str] = set()
        self._replayed: list[Known] = []
        self._started = time.monotonic()

    def run(self) -> None:
        for entry, _ in self._work:
            self._replay(entry.subject)
        with closing(Workers(self._spark, self._options)) as workers:
            # Subjects take turns, so that an early end leaves none out.
            for number in count():
                if not any(self._chunk(entry, tally, number).size for entry, tally in self._work):
                    break
                for position, (entry, tally) in enumerate(self._work):
                    if (chunk := self._chunk(entry, tally, number)).size:
                        self._take(entry, tally, workers.results(chunk, self._after(position, number)))
        note_stale(self._report, self._replayed)
        self._report.doubts += [
            doubt for entry, tally in self._work if entry.subject.name not in self._given_up for doubt in tally.doubts()
        ]

    def _replay(self, subject: Subject) -> None:
        """The baseline's cases for this subject. They are not counted among the cases drawn."""
        rules = {short_name(subject.name), *map(short_name, subject.watch)}
        entries = [e for e in self._options.baseline if not e.function and (e.blame in rules or not subject.named)]
        runner = Runner(self._spark, subject, self._options.modes, self._options.question)
        for result in runner.run(stored_examples(self._spark, subject.on, entries)):
            self._findings.settle(result.suspects)
        self._replayed += entries

    def _chunk(self, entry: Entry, tally: Tally, number: int) -> Chunk:
        return Chunk(entry.subject, entry.source, number, self._next_size(entry, tally, number))

    def _after(self, position: int, number: int) -> list[Chunk]:
        """The chunks that will follow, unless what is found before then ends their subject."""
        turns = range(position + 1, position + 1 + self._options.jobs * len(self._work))
        chunks = (self._chunk(*self._work[turn % len(self._work)], number + turn // len(self._work)) for turn in turns)
        return [chunk for chunk in chunks if chunk.size]

    def _next_size(self, entry: Entry, tally: Tally, number: int) -> int:
        examples, budget = self._extent.examples, self._extent.budget
        if entry.subject.name in self._given_up:
            return 0
        if budget and number and time.monotonic() - self._started > budget:
            return 0
        if examples:
            return max(0, min(CHUNK, examples - number * CHUNK))
        name = entry.subject.name
        failed = (
            any(f.status == "new" and f.rule == name for f in self._report.findings) and not self._options.exhaustive
        )
        enough = entry.subject.named and (failed or all(row.fired >= ENOUGH_FIRED for row in tally.rows.values()))
        return CHUNK if budget or not (enough or number * CHUNK >= entry.most) else 0

    def _take(self, entry: Entry, tally: Tally, results: Iterable[CaseResult]) -> None:
        suspects = []
        for result in results:
            tally.add(result)
            suspects += result.suspects
            if result.crash:
                self._crashed(entry, *result.crash)
            self._options.progress(entry.subject.name, tally.cases, self._extent.examples)
        self._findings.settle(suspects)

    def _crashed(self, entry: Entry, example: Example, how: str) -> None:
        finding = crash_finding(self._spark, entry.subject, example, how)
        if finding is None:
            self._report.warn(
                f"{how}, twice, whether or not a rule was on. This case was left out: {example.case.query}"
            )
        else:
            self._findings.add(finding).count += 1
            # Each further crash would cost a JVM, and say nothing new.
            self._given_up.add(entry.subject.name)
