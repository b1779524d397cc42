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
    try:
        content = json.loads(text)
        if content["format"] > FORMAT:
            raise VerifierError(f"{source} has format {content['format']}, which needs a newer catalyst-verifier.")
        return [
            Known(
                entry["id"],
                entry["kind"],
                entry["blame"],
                entry["cause"],
                tuple(entry["statements"]),
                entry.get("function"),
            )
            for entry in content["known"]
        ]
    except json.JSONDecodeError as error:
        raise VerifierError(f"{source}, line {error.lineno}: this baseline is not JSON ({error.msg}).") from error
    except (KeyError, TypeError) as error:
        raise VerifierError(f"{source} is not a baseline. Make one with --baseline FILE --update-baseline.") from error


def render(entries: Iterable[Known]) -> str:
    unique = {entry.id: entry for entry in entries}.values()
    ordered = sorted(unique, key=lambda entry: (entry.blame, entry.kind, entry.id))
    known = [{key: value for key, value in asdict(entry).items() if value is not None} for entry in ordered]
    return json.dumps({"format": FORMAT, "known": known}, indent=2) + "\n"
