"""Chooses the suspects to follow up, and keeps one finding for each cause. It needs no Spark.

Minimizing is slow, so it is spent on suspects that may have a cause not yet seen, or show one better. Fewer earlier
suspects never make the choice stricter. So a shard follows up all that the whole run would, and `merge` can
repeat the whole run's choices from the shards' records.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from verifier.report.baseline import Known
from verifier.report.model import STATUSES, Finding, Report

_TRIES, _RIVALS, _SINGLE_RIVALS = 3, 3, 6


@dataclass(frozen=True)
class Lead:
    """What the choice depends on."""

    status: str
    kind: str
    blame: str
    order_dependent: bool
    changes: tuple[str, ...]
    convincing: int
    case: str
    place: str = ""
    """The user's query or function that it came from."""


@dataclass(frozen=True)
class Followed:
    finding: Finding | None = None
    warning: str | None = None
    doubt: str | None = None


@dataclass
class _Group:
    """The leads of one status, kind and blame."""

    seen: Counter[frozenset[str]] = field(default_factory=Counter)
    settled: set[frozenset[str]] = field(default_factory=set)
    causes: dict[frozenset[str], Finding] = field(default_factory=dict)
    counted: set[tuple[str, str]] = field(default_factory=set)
    best: int = -1


class Ledger:
    def __init__(self, report: Report, baseline: Sequence[Known]) -> None:
        self._report, self._baseline = report, baseline
        self._groups: dict[tuple[object, ...], _Group] = defaultdict(_Group)

    def weigh(self, lead: Lead, follow: Callable[[], Followed]) -> Finding | None:
        """The finding that the lead counts toward."""
        group = self._groups[lead.status, lead.blame, lead.kind, lead.order_dependent, lead.place]
        changes, better = frozenset(lead.changes), lead.convincing > group.best
        finding = group.causes.get(changes) or next((f for c, f in group.causes.items() if c <= changes), None)
        unconfirmed = False
        if better or self._may_be_new(lead, changes, group):
            followed = follow()
            self._report.doubts += [followed.doubt] if followed.doubt else []
            if followed.warning:
                self._report.warn(followed.warning)
            if followed.finding:
                finding = self.add(followed.finding, replacing=better and group.best >= 0)
                group.causes[frozenset(finding.cause.split(", "))] = group.causes[changes] = finding
            unconfirmed = followed.finding is None
        group.best = max(group.best, lead.convincing)
        group.seen[changes] += 1
        if not unconfirmed or group.seen[changes] >= _TRIES:
            group.settled.add(changes)
        finding = finding or next(iter(group.causes.values()), None)
        if finding is not None and (finding.id, lead.case) not in group.counted:
            group.counted.add((finding.id, lead.case))
            finding.count += 1
        return finding

    def _may_be_new(self, lead: Lead, changes: frozenset[str], group: _Group) -> bool:
        if lead.status == "unrelated":
            return not group.settled and group.seen.total() < _TRIES
        may_fail = lead.status == "new" or (self._report.strict and lead.status != "fixed")
        # A baseline must hide nothing, so in its rules every different step is followed up.
        if may_fail and any((entry.blame, entry.kind) == (lead.blame, lead.kind) for entry in self._baseline):
            return changes not in group.settled
        rivals = sum(len(other) <= len(changes) and other != changes for other in group.seen)
        limit = _SINGLE_RIVALS if len(changes) == 1 else _RIVALS
        return rivals < limit and not any(other <= changes for other in group.settled)

    def add(self, found: Finding, *, replacing: bool = False) -> Finding:
        """The report's finding with this id. It has the gravest status under which the cause was met."""
        known = found.status != "fixed" and any(found.id == entry.id for entry in self._baseline)
        finding = replace(found, count=0, status="known" if known else found.status)
        for other in self._report.findings:
            if (other.id, other.source) == (finding.id, finding.source):
                graver = STATUSES.index(other.status) - STATUSES.index(finding.status)
                if graver > 0 or (replacing and graver == 0):
                    vars(other).update(vars(finding), count=other.count)
                return other
        self._report.findings.append(finding)
        return finding
