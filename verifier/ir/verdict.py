"""What is known of a rewrite."""

from __future__ import annotations

from enum import StrEnum

TIMEOUT = 10.0
"""The solver's seconds for one question, by default."""


class Verdict(StrEnum):
    """Worst first."""

    REFUTED = "refuted"
    UNKNOWN = "unknown"
    BOUNDED = "bounded"
    PROVED = "proved"

    @property
    def strength(self) -> int:
        return list(Verdict).index(self)

    @property
    def passes(self) -> bool:
        return self in (Verdict.PROVED, Verdict.BOUNDED)
