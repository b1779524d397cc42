"""What a shard records, and how all the records give the result of one whole run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from verifier.campaign.records import BatchRecord, SubjectRecord
from verifier.campaign.totals import CampaignResult, Totals
from verifier.errors import VerifierError
from verifier.triage.baseline import Known
from verifier.triage.deduplicator import Deduplicator
from verifier.triage.signature import Resolution

_LEFT_OUT = Resolution(doubt="A shard did not minimize a mismatch that a single process would have.")


@dataclass(frozen=True)
class Shard:
    index: int
    count: int
    run: dict[str, str]
    """All that the cases and findings depend on."""
    seed: int
    strict: bool
    spark: str
    subjects: list[SubjectRecord]
    laws: dict[str, tuple[int, int]]
    """How many of each rule's are proved, and how many it has."""
    warnings: list[str]
    doubts: list[str]
    """Those from before the first case."""
    baseline: list[Known]
    replayed: list[Known]
    batches: list[BatchRecord]
    id_scheme: int | None = None
    """None for the first."""
    kept: list[str] = field(default_factory=list)
    """The files that it would add to `--corpus-dir`."""

    def __str__(self) -> str:
        return f"shard {self.index}/{self.count}"


def check_whole(shards: Sequence[Shard]) -> None:
    first, indexes = shards[0], Counter(shard.index for shard in shards)
    for other in shards:
        ours, theirs = ({"the number of shards": str(shard.count), **shard.run} for shard in (first, other))
        if key := next((key for key in {**ours, **theirs} if ours.get(key) != theirs.get(key)), None):
            raise VerifierError(
                f"These are of different runs: {key} is {ours.get(key)} in {first}, and {theirs.get(key)} in {other}."
            )
    if twice := [index for index, copies in indexes.items() if copies > 1]:
        raise VerifierError(f"Shard {twice[0]}/{first.count} is given twice.")
    if absent := missing(shards):
        raise VerifierError(f"These shards are missing: {', '.join(absent)}.")


def missing(shards: Sequence[Shard]) -> list[str]:
    count, present = shards[0].count, {shard.index for shard in shards}
    return [f"{index}/{count}" for index in range(1, count + 1) if index not in present]


def merged(shards: Sequence[Shard]) -> CampaignResult:
    """It goes through the batches in the order of a single process, and makes the same choices."""
    first = shards[0]
    deduplicator = Deduplicator(first.baseline, strict=first.strict)
    totals = Totals(first.subjects, deduplicator)
    # Under the first scheme a baseline covered less, so fewer mismatches had to be minimized.
    left_out = _LEFT_OUT if all(shard.id_scheme for shard in shards) else Resolution()

    def resolution_of(batch: BatchRecord, position: int) -> Resolution:
        return batch.resolutions.get(position, left_out)

    for batch in sorted((batch for shard in shards for batch in shard.batches), key=lambda b: (b.number, b.subject)):
        if batch.subject in totals.given_up:
            continue
        for case in batch.cases:
            totals.add_case(batch, case)
        for position, signature in enumerate(batch.signatures):
            deduplicator.weigh(signature, partial(resolution_of, batch, position))
        totals.end_batch(batch)
    return totals.result(first.replayed, is_whole=not missing(shards))
