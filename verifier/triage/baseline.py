"""The baseline: findings that are known, and so do not fail a run."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass

from verifier.errors import VerifierError
from verifier.oracles.kinds import Component, Kind
from verifier.triage.finding import Finding, Status

FORMAT = 1
ID_SCHEME = 2
"""In the first, each kind of fault had an id of its own, and fewer causes were told apart."""


@dataclass(frozen=True)
class Known:
    id: str
    kind: str
    blame: str
    cause: str
    statements: tuple[str, ...]
    """Its minimized case, which later runs replay."""
    function: str | None = None
    id_scheme: int | None = None
    """None for the first."""

    @staticmethod
    def of(finding: Finding) -> Known:
        f = finding
        # A finding from a shard of the first release has only the id that it was given there.
        return Known(f.id, f.kind, f.blame, f.cause, f.statements, f.function, ID_SCHEME if f.first_scheme_id else None)

    def covers(self, finding: Finding) -> bool:
        if finding.status is Status.FIXED:
            return False
        if self.id_scheme is None and self.id == finding.first_scheme_id:
            return True
        # In the audit a root is only likely to be the same fault, which is not enough to pass a run.
        ids = (finding.id,) if finding.question else (finding.id, finding.root_id)
        return self.id in ids and self.is_as_grave_as(finding.kind)

    def may_cover(self, blame: str, kind: Kind) -> bool:
        """Before the cause is known."""
        return blame in (self.blame, Component.PHYSICAL) and self.is_as_grave_as(kind)

    def is_as_grave_as(self, kind: Kind) -> bool:
        """To know of an error is not to know that the same rewrite also gives wrong values."""
        return self.kind in list(Kind)[: kind.rank + 1]


def updated(entries: Sequence[Known], findings: Sequence[Finding], stale: Collection[str]) -> list[Known]:
    """Entries that the run did not replay stay. So does the case of one that it met again, to keep diffs small."""
    kept = [entry for entry in entries if entry.id not in stale]
    return [*kept, *(entry for finding in findings for entry in _entries_for(finding))]


def _entries_for(finding: Finding) -> list[Known]:
    own = Known.of(finding)
    symptoms = [finding, *(symptom for symptom in finding.joined if not own.covers(symptom))]
    return [Known.of(symptom) for symptom in symptoms if belongs_in_baseline(symptom)]


def belongs_in_baseline(finding: Finding) -> bool:
    return finding.status.fails(strict=True)


def parse(text: str, source: str) -> list[Known]:
    not_one = f"{source} is not a baseline. Make one with --baseline FILE --update-baseline."
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise VerifierError(f"{source}, line {error.lineno}: this baseline is not JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise VerifierError(not_one) from error
    if not isinstance(content, dict) or type(content.get("format")) is not int:
        raise VerifierError(not_one)
    if content["format"] > FORMAT:
        raise VerifierError(f"{source} has format {content['format']}, which needs a newer catalyst-verifier.")
    if content["format"] < 1 or not isinstance(content.get("known"), list):
        raise VerifierError(not_one)
    return [_entry(entry, f"{source} is damaged: entry {number}") for number, entry in enumerate(content["known"], 1)]


def _entry(entry: object, where: str) -> Known:
    if not isinstance(entry, dict):
        raise VerifierError(f"{where} is not an object.")
    for key in ("id", "kind", "blame", "cause"):
        if not isinstance(entry.get(key), str):
            raise VerifierError(f'{where} has no text for "{key}".')
    statements, function = entry.get("statements"), entry.get("function")
    if not isinstance(statements, list) or not statements or not all(isinstance(s, str) for s in statements):
        raise VerifierError(f'{where} has no list of SQL for "statements".')
    if not isinstance(function, str | None):
        raise VerifierError(f'{where} has no text for "function".')
    if (scheme := entry.get("id_scheme")) not in (None, ID_SCHEME):
        raise VerifierError(f'{where} has an "id_scheme" that needs a newer catalyst-verifier.')
    return Known(entry["id"], entry["kind"], entry["blame"], entry["cause"], tuple(statements), function, scheme)


def render(entries: Iterable[Known]) -> str:
    """Of two entries with one id, the later is kept unless it is the milder."""
    unique: dict[tuple[str, int | None], Known] = {}
    for entry in entries:
        earlier = unique.get((entry.id, entry.id_scheme))
        if earlier is None or earlier.kind not in list(Kind) or entry.is_as_grave_as(Kind(earlier.kind)):
            unique[entry.id, entry.id_scheme] = entry
    ordered = sorted(unique.values(), key=lambda entry: (entry.blame, entry.kind, entry.id))
    known = [{key: value for key, value in asdict(entry).items() if value is not None} for entry in ordered]
    return json.dumps({"format": FORMAT, "known": known}, indent=2) + "\n"
