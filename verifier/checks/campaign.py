"""Runs the gate: chunks of cases for each subject, until there are enough or time is up."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from strategies.queries import Example
from verifier.checks.chunks import CaseResult, Runner
from verifier.checks.findings import Findings
from verifier.checks.options import Options
from verifier.checks.subject import Subject
from verifier.checks.tally import Tally
from verifier.report.model import Report
from verifier.smt.prover import Question
from verifier.spark.session import Spark

CHUNK = 100

Source: TypeAlias = Callable[[Spark, object, int], Sequence[Example]]
"""Gives that many examples for a seed."""


@dataclass(frozen=True)
class Entry:
    subject: Subject
    source: Source
    examples: int
    rows: list[str]
    """Its lines in the summary."""


def run_chunk(
    spark: Spark, entry: Entry, number: int, size: int, options: Options, done: Callable[[CaseResult], None]
) -> None:
    examples = entry.source(spark, (options.seed, entry.subject.name, number), size)
    runner = Runner(spark, entry.subject, options.modes, Question(keep_errors=options.strict))
    runner.run(examples, lambda _, result: done(result))


def _schedule(entries: Sequence[Entry], deadline: float | None) -> Iterator[tuple[int, int, int]]:
    """The entry, number and size of each chunk. Subjects take turns, so that an early end leaves none out."""
    for number in count():
        sizes = [CHUNK if deadline else min(CHUNK, entry.examples - number * CHUNK) for entry in entries]
        if max(sizes, default=0) <= 0:
            return
        for position, size in enumerate(sizes):
            if deadline and number and time.monotonic() > deadline:
                return
            if size > 0:
                yield position, number, size


def run_campaign(
    spark: Spark, entries: Sequence[Entry], options: Options, report: Report, *, budget: float | None
) -> None:
    tallies = [Tally(entry.subject, report, entry.rows) for entry in entries]
    findings = Findings(spark, report, options)
    deadline = time.monotonic() + budget if budget else None
    for position, number, size in _schedule(entries, deadline):
        entry, tally, results = entries[position], tallies[position], []

        def done(
            result: CaseResult, entry: Entry = entry, tally: Tally = tally, results: list[CaseResult] = results
        ) -> None:
            tally.add(result)
            results.append(result)
            options.progress(entry.subject.name, tally.cases, None if budget else entry.examples)

        run_chunk(spark, entry, number, size, options, done)
        findings.settle(suspect for result in results for suspect in result.suspects)
    report.doubts += [doubt for tally in tallies for doubt in tally.doubts()]
