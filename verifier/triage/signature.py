"""What grouping knows of a mismatch, and what comes of minimizing one. Shards record both."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from verifier.oracles.kinds import Kind, Visibility
from verifier.triage.finding import Finding, Status


@dataclass(frozen=True)
class Signature:
    status: Status
    kind: Kind
    blame: str
    order_dependent: bool
    changes: tuple[str, ...]
    """The terms of its cause. Those of the minimized case are mostly among them."""
    visibility: Visibility
    query_key: str
    place: str = ""
    """The user's query or function that it came from."""
    is_costly: bool = False
    """Minimizing it takes hundreds of real jobs, and its blame is known already."""


@dataclass(frozen=True)
class Resolution:
    """A finding, or else the reason why the run is inconclusive."""

    finding: Finding | None = None
    doubt: str | None = None
    changes: tuple[str, ...] = ()
    """Those of the minimized case."""


def key_of(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
