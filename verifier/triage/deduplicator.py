"""Chooses the mismatches to minimize, and counts the others toward findings. It needs no Spark.

Minimizing is slow, so it is spent on mismatches that may have a cause not yet seen, or show a known one more plainly.
A shard minimizes every mismatch that a single process would, so `merge` can reproduce that run. For this, the choice
must never get stricter because fewer mismatches came before.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from verifier.triage.baseline import Known
from verifier.triage.finding import Confirmation, Finding, Status
from verifier.triage.grouping import Grouped, SymptomKey, grouped, key_of
from verifier.triage.signature import Resolution, Signature

_TRIES = 3
"""Mismatches with the same changes that are minimized, while none of them is confirmed."""
_MOST_VARIANTS, _MOST_SINGLE_CHANGES = 3, 6
"""Sets of changes that are minimized in one group. A single change is the likeliest to be a cause of its own."""

_Changes = frozenset[str]


@dataclass
class _Group:
    """The mismatches of one status, kind, blame and place."""

    seen: Counter[_Changes] = field(default_factory=Counter)
    settled: set[_Changes] = field(default_factory=set)
    causes: dict[_Changes, SymptomKey] = field(default_factory=dict)
    doubts: dict[_Changes, str] = field(default_factory=dict)
    counted: set[tuple[SymptomKey, str]] = field(default_factory=set)
    best_visibility: int = -1

    def cause_within(self, changes: _Changes) -> SymptomKey | None:
        return self.causes.get(changes) or next((key for cause, key in self.causes.items() if cause <= changes), None)


class Deduplicator:
    def __init__(self, baseline: Sequence[Known] = (), *, strict: bool = False) -> None:
        self._baseline, self._strict = baseline, strict
        self._groups: dict[tuple[object, ...], _Group] = defaultdict(_Group)
        self._symptoms: dict[SymptomKey, Finding] = {}

    def weigh(self, signature: Signature, resolve: Callable[[], Resolution]) -> SymptomKey | None:
        """Calls `resolve` if the mismatch is worth it. Gives the symptom that it counts toward."""
        group, changes = self._group_of(signature), frozenset(signature.changes)
        symptom, is_plainer = group.cause_within(changes), signature.visibility > group.best_visibility
        is_settled = True
        if is_plainer or self._may_be_new(signature, changes, group):
            resolution = resolve()
            finding, minimal_changes = resolution.finding, frozenset(resolution.changes) or changes
            if resolution.doubt:
                group.doubts.setdefault(minimal_changes, resolution.doubt)
            if finding:
                symptom = self._add(finding, replacing=is_plainer and group.best_visibility >= 0)
                group.causes[minimal_changes] = group.causes[changes] = symptom
            is_settled = finding is not None and finding.confirmed_by is not Confirmation.MEMORY
        group.best_visibility = max(group.best_visibility, signature.visibility)
        group.seen[changes] += 1
        if is_settled or group.seen[changes] >= _TRIES:
            group.settled.add(changes)
        return self._count(symptom or next(iter(group.causes.values()), None), signature, group)

    def weigh_in_haste(self, signature: Signature, as_found: Callable[[], Finding]) -> SymptomKey | None:
        """With no time to minimize, causes cannot be told apart. So a group gets one more finding at most."""
        group, changes = self._group_of(signature), frozenset(signature.changes)
        if (symptom := group.cause_within(changes)) is None:
            symptom = group.causes[frozenset()] = self._add(as_found())
        return self._count(symptom, signature, group)

    def add(self, finding: Finding) -> None:
        """One that needs no minimizing."""
        key = self._add(finding)
        self._symptoms[key] = replace(self._symptoms[key], count=self._symptoms[key].count + 1)

    @property
    def doubts(self) -> list[str]:
        """A mismatch that was not confirmed is explained by a finding with the same cause, if there is one."""
        unexplained = (
            doubt
            for group in self._groups.values()
            for changes, doubt in group.doubts.items()
            if group.cause_within(changes) is None
        )
        return list(dict.fromkeys(unexplained))

    def result(self) -> Grouped:
        return grouped(self._symptoms, self._baseline)

    def _group_of(self, signature: Signature) -> _Group:
        s = signature
        return self._groups[s.status, s.blame, s.kind, s.order_dependent, s.place]

    def _count(self, symptom: SymptomKey | None, signature: Signature, group: _Group) -> SymptomKey | None:
        if symptom is not None and (symptom, signature.query_key) not in group.counted:
            group.counted.add((symptom, signature.query_key))
            self._symptoms[symptom] = replace(self._symptoms[symptom], count=self._symptoms[symptom].count + 1)
        return symptom

    def _may_be_new(self, signature: Signature, changes: _Changes, group: _Group) -> bool:
        if signature.status is Status.UNRELATED:
            return not group.settled and group.seen.total() < _TRIES
        # A baseline must hide nothing, so where it applies, every different step is minimized.
        if signature.status.fails(strict=self._strict) and self._may_be_known(signature):
            return changes not in group.settled
        if signature.is_costly:
            return not group.settled and group.seen.total() < _TRIES
        variants = sum(len(other) <= len(changes) and other != changes for other in group.seen)
        limit = _MOST_SINGLE_CHANGES if len(changes) == 1 else _MOST_VARIANTS
        return variants < limit and not any(other <= changes for other in group.settled)

    def _may_be_known(self, signature: Signature) -> bool:
        return any(entry.may_cover(signature.blame, signature.kind) for entry in self._baseline)

    def _add(self, finding: Finding, *, replacing: bool = False) -> SymptomKey:
        """A symptom keeps the gravest status under which it was met, and then its best confirmed case."""
        key = key_of(finding)
        earlier = self._symptoms.setdefault(key, replace(finding, count=0))
        new, old = ((f.status.rank, f.confirmed_by.rank) for f in (finding, earlier))
        if new < old or (replacing and new == old):
            self._symptoms[key] = replace(finding, count=earlier.count)
        return key
