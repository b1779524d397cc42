"""The baseline: findings that are known, and so do not fail a run."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from verifier.errors import VerifierError
from verifier.report.model import Finding

FORMAT = 1


@dataclass(frozen=True)
class Known:
    id: str
    kind: str
    blame: str
    cause: str
    statements: tuple[str, ...]
    """Its minimized case, which later runs replay."""
    function: str | None = None

    @staticmethod
    def of(finding: Finding) -> Known:
        return Known(finding.id, finding.kind, finding.blame, finding.cause, finding.statements, finding.function)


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
    return Known(entry["id"], entry["kind"], entry["blame"], entry["cause"], tuple(statements), function)


def render(entries: Iterable[Known]) -> str:
    unique = {entry.id: entry for entry in entries}.values()
    ordered = sorted(unique, key=lambda entry: (entry.blame, entry.kind, entry.id))
    known = [{key: value for key, value in asdict(entry).items() if value is not None} for entry in ordered]
    return json.dumps({"format": FORMAT, "known": known}, indent=2) + "\n"
