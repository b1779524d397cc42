"""One function's checklist. report.json holds it field for field."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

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
class Check:
    question: ChecklistLine
    answer: Mark
    evidence: str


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

    def lines(self, mark: Mark) -> list[ChecklistLine]:
        return [check.question for check in self.checks if check.answer is mark]
