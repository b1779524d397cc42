"""Makes one finding of all the symptoms of one cause, and marks those that a baseline knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from verifier.oracles.kinds import Kind
from verifier.triage.baseline import Known
from verifier.triage.finding import Finding, Status, Symptom


class SymptomKey(NamedTuple):
    id: str
    kind: Kind
    source: str | None
    function: str | None


def key_of(finding: Finding) -> SymptomKey:
    return SymptomKey(finding.id, finding.kind, finding.source, finding.function)


@dataclass(frozen=True)
class Grouped:
    findings: list[Finding]
    """A cause that shows in several of the user's files has one for each."""
    ids: dict[SymptomKey, str]
    """That of the finding which each symptom belongs to."""
    reproduced: set[Known]


def grouped(symptoms: Mapping[SymptomKey, Finding], baseline: Sequence[Known]) -> Grouped:
    entries = {key: [entry for entry in baseline if entry.covers(symptom)] for key, symptom in symptoms.items()}
    marked = {key: _marked(symptom, entries[key]) for key, symptom in symptoms.items()}
    causes: dict[tuple[str, str | None], list[SymptomKey]] = defaultdict(list)
    not_known = [symptom for key, symptom in symptoms.items() if not entries[key]]
    for key, symptom in symptoms.items():
        # What the baseline does not cover must not be hidden under a root that it does.
        roots = list(symptoms.values()) if entries[key] else not_known
        root = _root(symptom, roots)
        # Ids are stored in baselines, so they cannot follow what is learnt of a cause.
        sharing = (other.id for other in roots if _shares_cause(marked[key_of(other)], marked[key_of(root)]))
        causes[min(sharing, default=root.id) if root.shared_cause else root.id, key.source].append(key)
    findings, ids = [], dict[SymptomKey, str]()
    for (root_id, _), keys in causes.items():
        # The gravest stands for all, unless another explains it.
        keys.sort(key=lambda key: (key.id != root_id, _gravity(marked[key])))
        findings.append(_combined([marked[key] for key in keys]))
        ids |= dict.fromkeys(keys, findings[-1].id)
    return Grouped(findings, ids, {entry for found in entries.values() for entry in found})


def _marked(symptom: Finding, entries: Sequence[Known]) -> Finding:
    """A known finding goes by the id that the user's baseline has for it."""
    return replace(symptom, status=Status.KNOWN, id=entries[0].id) if entries else symptom


def _shares_cause(one: Finding, other: Finding) -> bool:
    return (one.shared_cause, one.status) == (other.shared_cause, other.status)


def _root(symptom: Finding, others: Sequence[Finding]) -> Finding:
    roots = (
        other
        for other in others
        if (other.id, other.source) == (symptom.root_id, symptom.source) and other.status.rank <= symptom.status.rank
    )
    return next(roots, symptom)


def _gravity(symptom: Finding) -> tuple[int, int, int, str]:
    return symptom.status.rank, symptom.kind.rank, symptom.confirmed_by.rank, symptom.function or ""


def _combined(symptoms: Sequence[Finding]) -> Finding:
    first, *others = symptoms
    also = tuple(Symptom(other.kind, other.query, other.function) for other in others)
    return replace(first, count=sum(symptom.count for symptom in symptoms), also=also, joined=tuple(others))
