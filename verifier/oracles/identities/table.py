"""Reads `identities.txt`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Identity:
    words: frozenset[str]
    """It is tried on a SELECT that has one of these functions or keywords."""
    blame: str
    query: str
    equivalent: str


def _read(line: str) -> Identity:
    words, blame, query, equivalent = line.split(" | ")
    return Identity(frozenset(words.split()), blame, query, equivalent)


_LINES = Path(__file__).with_name("identities.txt").read_text(encoding="utf-8").splitlines()
IDENTITIES = tuple(_read(line) for line in _LINES if line and not line.startswith("#"))
