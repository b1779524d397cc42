"""The counts and findings of a campaign, built batch by batch: as it runs, or again from its shards' records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verifier.campaign.batches import is_fatal
from verifier.campaign.counts import Comparison, Counts, RuleResult
from verifier.campaign.job_counts import HookResult, JobCounts
from verifier.campaign.records import REPLAY, BatchRecord, CaseRecord, SubjectRecord
from verifier.campaign.replay import stale_entries
from verifier.triage.baseline import Known
from verifier.triage.deduplicator import Deduplicator
from verifier.triage.finding import Finding, Status


@dataclass(frozen=True)
class CampaignResult:
    rules: list[RuleResult]
    comparisons: list[Comparison]
    findings: list[Finding]
    stale: list[Known]
    warnings: list[str]
    doubts: list[str]
    jobs: JobCounts
    hooks: list[HookResult]


class Totals:
    def __init__(self, subjects: Sequence[SubjectRecord], deduplicator: Deduplicator) -> None:
        self._deduplicator = deduplicator
        self.counts = list(map(Counts, subjects))
        self.given_up: set[int] = set()

    def add_case(self, batch: BatchRecord, case: CaseRecord) -> None:
        counts = self.counts[batch.subject]
        if batch.number == REPLAY:
            counts.note(case)
        else:
            counts.add(case)

    def end_batch(self, batch: BatchRecord) -> None:
        if any(map(is_fatal, batch.signatures)):
            self.given_up.add(batch.subject)

    def result(self, replayed: Sequence[Known], *, is_whole: bool) -> CampaignResult:
        """A shard, or a run that was cut short, has seen too little to say that a rule never fires."""
        grouped = self._deduplicator.result()
        comparisons = [counts.comparison for counts in self.counts if counts.comparison]
        doubts = [*self._deduplicator.doubts, *(d for counts in self.counts for d in counts.doubts_about_cases())]
        blamed = {finding.blame for finding in grouped.findings if finding.status in (Status.NEW, Status.KNOWN)}
        for position, counts in enumerate(self.counts):
            if is_whole and position not in self.given_up:
                doubts += counts.doubts_about_whole(blamed)
        jobs = JobCounts()
        for counts in self.counts:
            jobs.add(counts.jobs)
        return CampaignResult(
            [row for counts in self.counts for row in counts.results()],
            comparisons,
            grouped.findings,
            stale_entries(replayed, grouped.reproduced, compares=bool(comparisons)) if is_whole else [],
            [warning for counts in self.counts for warning in counts.warnings],
            doubts,
            jobs,
            [hook for counts in self.counts for hook in counts.hooks],
        )
