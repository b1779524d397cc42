"""The results of a run. `report.json` holds them field for field."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

FORMAT = 1
EXIT_STATUS = {"passed": 0, "failed": 1, "error": 2, "inconclusive": 3}
STATUSES = ("new", "exposed", "order-dependent", "known", "fixed", "unrelated")


@dataclass(frozen=True)
class Answer:
    """What a run gave. Each cell is a SQL constant."""

    rows: tuple[tuple[str, ...], ...] = ()
    error: str | None = None
    message: str | None = None
    types: tuple[str, ...] = ()
    draws: int = 0

    def __str__(self) -> str:
        if self.error:
            return f"raises {self.error}"
        shown = ", ".join(row[0] if len(row) == 1 else f"({', '.join(row)})" for row in self.rows)
        return shown or "no rows"


@dataclass(frozen=True)
class Change:
    """One rule's step, as plans for people."""

    rule: str
    before: str
    after: str


@dataclass
class Finding:
    id: str
    kind: str
    status: str
    blame: str
    cause: str
    """What the id is made from, in words."""
    query: str
    sql: str
    """The case file."""
    statements: tuple[str, ...]
    expected: Answer
    actual: Answer
    confirmed_by: str = "query"
    """`query` if an ordinary query shows it, or `step` if only running the plans around the step does."""
    step: Change | None = None
    rule: str | None = None
    """The rule under check that fixed or exposed it, or in whose run it was met."""
    workaround: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    replay: tuple[str, ...] = ()
    """The flags that `verifier query` needs to replay it."""
    count: int = 1
    minimal: bool = True
    source: str | None = None
    line: int | None = None
    case: str = ""
    repro: str = ""

    def fails(self, *, strict: bool) -> bool:
        return self.status == "new" or (strict and self.status in ("exposed", "order-dependent"))


@dataclass
class RuleResult:
    """Counts of distinct cases."""

    name: str
    cases: int = 0
    fired: int = 0
    proved: int = 0
    bounded: int = 0
    refuted: int = 0
    unknown: int = 0
    executed: int = 0
    toggled: int | None = None
    """Cases whose final plans differ with the rule off and on; None for a rule with no switch."""
    laws: int = 0
    laws_proved: int = 0
    rows: int = 0
    rows_with_result: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    assumptions: list[str] = field(default_factory=list)


@dataclass
class Report:
    command: str
    version: str
    seed: int
    strict: bool = False
    spark: str | None = None
    seconds: float = 0.0
    complete: bool = True
    rules: list[RuleResult] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Why the run is inconclusive."""
    warnings: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        if any(finding.fails(strict=self.strict) for finding in self.findings):
            return "failed"
        if self.errors:
            return "error"
        return "inconclusive" if self.doubts or not self.complete else "passed"

    @property
    def has_results(self) -> bool:
        return bool(self.findings or any(rule.cases for rule in self.rules))

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @property
    def sorted_findings(self) -> list[Finding]:
        return sorted(self.findings, key=lambda f: (STATUSES.index(f.status), f.blame, f.kind, f.id))
