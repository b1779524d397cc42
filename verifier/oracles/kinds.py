"""The ways in which an answer can be wrong."""

from __future__ import annotations

from enum import IntEnum, StrEnum


class Kind(StrEnum):
    """Gravest first."""

    WRONG_RESULT = "wrong-result"
    BACKEND_MISMATCH = "backend-mismatch"
    CHANGED_RESULT = "changed-result"
    WRONG_DECLARATION = "wrong-declaration"
    NEW_ERROR = "new-error"
    INVALID_PLAN = "invalid-plan"
    EXTRA_EVALUATION = "extra-evaluation"
    LOST_ERROR = "lost-error"

    @property
    def rank(self) -> int:
        return list(Kind).index(self)


class Component(StrEnum):
    """What is blamed where no rule is."""

    BACKEND = "backend"
    ELIMINATION = "subexpression-elimination"
    SCAN = "scan-pushdown"
    VECTORS = "vectorized-reader"
    PHYSICAL = "physical-plan"
    """Only a real job shows it. Confirming it mostly finds the rule or the operator."""
    ANALYZER = "analyzer"
    RELEASE = "release"
    UNKNOWN = "unknown"


class Visibility(IntEnum):
    """How plainly a case shows its fault. The numbers are stored in shard.json."""

    STEP = 0
    """Only the plans around one step differ."""
    QUERY = 2
    """The whole query differs, in its types or in how often it evaluates something."""
    ROWS = 3
    """The whole query gives other rows, or an error."""
