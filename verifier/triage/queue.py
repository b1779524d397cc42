"""Candidates wait here to be resolved. Those that an interrupt leaves waiting are still reported."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from verifier.triage.candidate import Candidate, most_promising_first
from verifier.triage.deduplicator import Deduplicator
from verifier.triage.finding import Confirmation
from verifier.triage.grouping import SymptomKey
from verifier.triage.resolver import Resolver
from verifier.triage.signature import Resolution, Signature


@dataclass
class Triaged:
    signature: Signature
    resolution: Resolution | None = None
    """None if it was not worth minimizing."""
    symptom: SymptomKey | None = None


class TriageQueue:
    def __init__(self, resolver: Resolver, deduplicator: Deduplicator) -> None:
        self.resolver, self.deduplicator = resolver, deduplicator
        self._waiting: list[Candidate] = []

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._waiting += candidates

    def resolve(self) -> list[Triaged]:
        self._waiting, done = most_promising_first(self._waiting), []
        while self._waiting:
            triaged = Triaged(self._waiting[0].signature)
            triaged.symptom = self.deduplicator.weigh(triaged.signature, partial(self._resolve_first, triaged))
            done.append(triaged)
            del self._waiting[0]
        return done

    def _resolve_first(self, triaged: Triaged) -> Resolution:
        triaged.resolution = self.resolver.resolve(self._waiting[0])
        return triaged.resolution

    def abandon(self) -> None:
        """Reports the waiting candidates as they were found. It asks nothing of Spark, which may be gone."""
        for candidate in most_promising_first(self._waiting):
            as_found = partial(self.resolver.builder.as_found, candidate, Confirmation.UNTRIED)
            self.deduplicator.weigh_in_haste(candidate.signature, as_found)
        self._waiting = []
