"""One function's checklist. report.json holds it field for field."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from verifier.oracles.compare.answer import Answer
from verifier.triage.finding import ChecklistLine


class Mark(StrEnum):
    YES = "yes"
    """All is well."""
    NO = "no"
    OPEN = "open"
    """Left to the reviewer."""


class NullIntolerance(StrEnum):
    DECLARED = "declared"
    MISSED = "missed"
    TOLERANT = "tolerant"
    UNSOUND = "unsound"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Fault:
    seen: str
    sql: str
    """Its smallest case."""
    expected: Answer
    actual: Answer


@dataclass(frozen=True)
class Check:
    question: ChecklistLine
    answer: Mark
    evidence: str
    faults: tuple[Fault, ...] = ()
    is_doubt: bool = field(default=False, metadata={"internal": True})
    """It is open since something went wrong in memory, and not end to end."""


@dataclass(frozen=True)
class FunctionResult:
    name: str
    null_intolerance: NullIntolerance
    reason: str | None = None
    expression: str | None = None
    inherits_eval: bool | None = None
    checks: tuple[Check, ...] = ()
    advice: str | None = None
    intolerant_in_children: bool = False
    """It is `missed`, and its class's children are just its arguments, so a rule can act on the class."""
    kind: str = "scalar"
    signatures: int = 0
    """The calls that were tried, which differ in their types or their constants."""
    branches: int = 0
    """Those of the expression's own code."""
    branches_taken: int = 0
    untaken_at: tuple[str, ...] = ()
    limit: str | None = None
    """In what its trials fell short."""

    def lines(self, mark: Mark) -> list[ChecklistLine]:
        return [check.question for check in self.checks if check.answer is mark]
