"""The counts and findings of a campaign, built chunk by chunk: as it runs, or again from its shards' records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from verifier.checks.crashes import CRASH
from verifier.checks.ledger import Followed, Lead, Ledger
from verifier.checks.stored import note_stale
from verifier.checks.tally import CaseResult, Heading, Tally
from verifier.report.baseline import Known
from verifier.report.model import Report

REPLAY = -1
"""The number of the chunk that holds the baseline's cases, which are not counted among those drawn."""


@dataclass
class ChunkRecord:
    subject: int
    number: int
    cases: list[CaseResult] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    followed: dict[int, Followed] = field(default_factory=dict)
    """By the position of the lead."""


class Standings:
    def __init__(self, headings: Sequence[Heading], baseline: Sequence[Known], report: Report) -> None:
        self._report = report
        self._ledger = Ledger(report, baseline)
        self.tallies = [Tally(heading, report) for heading in headings]
        self.given_up: set[int] = set()

    def weigh(self, record: ChunkRecord, follow: Callable[[int], Followed]) -> None:
        """`follow` is asked about the leads that the record has no result for, and what it gives is kept there."""
        for position, lead in enumerate(record.leads):

            def result(position: int = position) -> Followed:
                if position not in record.followed:
                    record.followed[position] = follow(position)
                return record.followed[position]

            # Each further crash would cost a JVM, and say nothing new.
            if self._ledger.weigh(lead, result) and lead.changes == (CRASH,):
                self.given_up.add(record.subject)

    def conclude(self, replayed: Sequence[Known]) -> None:
        note_stale(self._report, replayed)
        tallies = (tally for subject, tally in enumerate(self.tallies) if subject not in self.given_up)
        self._report.doubts += [doubt for tally in tallies for doubt in tally.doubts()]
