"""The results of a run. `report.json` holds them field for field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

FORMAT = 1
SINGLE_PAIR = "p1"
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
    names: tuple[str, ...] = ()
    """Those of its columns, where they are what differs."""

    def __str__(self) -> str:
        if self.error:
            return f"raises {self.error}"
        shown = ", ".join(row[0] if len(row) == 1 else f"({', '.join(row)})" for row in self.rows)
        return shown or "no rows"

    def against(self, other: Answer) -> str:
        """With its types and count of draws, where those are what differs."""
        if self.error or other.error:
            return str(self)
        typed = f" of type {', '.join(self.types)}" if self.types != other.types else ""
        named = f" in the columns {', '.join(self.names)}" if self.names != other.names else ""
        return f"{self}{typed}{named}" + (f" (draws: {self.draws})" if self.draws != other.draws else "")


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
    function: str | None = None
    question: str | None = None
    """For a finding of the audit, the line of the checklist."""
    workaround: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    injected: tuple[str, ...] = ()
    """Rules that were put into the optimizer by themselves, with no extension."""
    jars: tuple[str, ...] = ()
    """Those that hold its extensions and rules."""
    ordered: bool = False
    by_model: bool = False
    """`expected` is the model's answer, since every run of Spark goes through the rule."""
    against: str | None = None
    """The other side of a comparison: whose answer `expected` is, or on which a `fixed` fault shows."""
    wrong_side: str | None = None
    """`old` or `new`, if that side of a changed result does not answer the query as it is written."""
    catalyst_rule: str | None = None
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


@dataclass(frozen=True)
class Counterexample:
    """Rows on which Spark ran both sides and got different answers."""

    kind: str
    ansi: bool
    tables: Mapping[str, tuple[Mapping[str, str], ...]]
    """Each table's rows, with each cell as a SQL constant."""
    before: Answer
    after: Answer
    before_values: tuple[tuple[str, str], ...]
    """Subexpressions, each with its value."""
    after_values: tuple[tuple[str, str], ...]
    sql: str
    """A script that makes the tables and runs both sides."""

    def __str__(self) -> str:
        lines = [f"{self.kind}, with ANSI {'on' if self.ansi else 'off'}"]
        for name, rows in self.tables.items():
            shown = [", ".join(f"{column} = {cell}" for column, cell in row.items()) or "a row" for row in rows] or [
                "no rows"
            ]
            lines += [f"{name + ':':7} {row}" for row in shown]
        for label, answer, values in (
            ("before", self.before, self.before_values),
            ("after", self.after, self.after_values),
        ):
            lines.append(f"{label + ':':7} {answer.against(self.before if label == 'after' else self.after)}")
            width = max((len(text) for text, _ in values), default=0)
            lines += [f"          {text:{width}}  ->  {value}" for text, value in values]
        return "\n".join(lines)


@dataclass(frozen=True)
class ProofResult:
    """The answer for one pair. It runs one way: AFTER may give a result where BEFORE raises."""

    id: str
    verdict: str
    """`proved`, `bounded`, `refuted` or `unknown`: the worst of `modes`."""
    bound: int | None = None
    assumptions: tuple[str, ...] = ()
    reason: str | None = None
    """Why it is `unknown`."""
    counterexample: Counterexample | None = None
    modes: Mapping[str, str] = field(default_factory=dict)
    """The verdict with ANSI `on` and `off`."""
    notes: tuple[str, ...] = ()
    seconds: float = 0.0

    def __bool__(self) -> bool:
        return self.verdict in ("proved", "bounded")

    def __str__(self) -> str:
        meaning = {
            "proved": "wherever BEFORE gives a result, AFTER gives that result",
            "bounded": f"on all tables of up to {self.bound} rows, AFTER gives any result that BEFORE gives",
            "refuted": str(self.counterexample),
            "unknown": f"{self.reason}, and no run on Spark refuted it",
        }
        lines = [f"{self.verdict}: {meaning[self.verdict]}"]
        if len({*self.modes.values()}) > 1 or self.verdict != "refuted":
            lines.append(", ".join(f"ANSI {mode}: {verdict}" for mode, verdict in self.modes.items()))
        lines += [f"assuming: {assumption}" for assumption in self.assumptions]
        return "\n".join([*filter(None, lines), *(f"note: {note}" for note in self.notes)]).replace("\n", "\n  ")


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
class QueryResult:
    """Steps and inputs are summed over the modes."""

    source: str
    line: int
    skipped: str | None = None
    steps: int = 0
    steps_proved: int = 0
    steps_bounded: int = 0
    inputs: int = 0
    inputs_with_result: int = 0
    findings: list[str] = field(default_factory=list)
    """The ids of those that it shows."""


@dataclass
class Comparison:
    """A patch against its base."""

    rule: str
    base: str
    cases: int = 0
    plans_differ: int = 0


@dataclass(frozen=True)
class Check:
    """A line of the checklist."""

    question: str
    answer: str
    """`yes` if all is well, `no`, or `open` for the reviewer."""
    evidence: str


@dataclass(frozen=True)
class FunctionResult:
    name: str
    null_intolerance: str
    """`declared`, `missed`, `tolerant`, `unsound` or `untested`."""
    reason: str | None = None
    expression: str | None = None
    inherits_eval: bool | None = None
    checks: tuple[Check, ...] = ()
    advice: str | None = None
    intolerant_in_children: bool = False
    """It is `missed`, and its class's children are just its arguments, so a rule can act on the class."""


@dataclass(frozen=True)
class Listing:
    """A line of `verifier rules`."""

    name: str
    origin: str
    toggle: str
    about: str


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
    against: str | None = None
    """What `query` or `audit` compared with."""
    comparisons: list[Comparison] = field(default_factory=list)
    proofs: list[ProofResult] = field(default_factory=list)
    queries: list[QueryResult] = field(default_factory=list)
    functions: list[FunctionResult] = field(default_factory=list)
    other_functions: dict[str, str] = field(default_factory=dict)
    """Aggregates, window functions and generators, which the audit does not cover."""
    listing: list[Listing] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """The ids in the baseline that no longer reproduce."""
    errors: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Why the run is inconclusive."""
    warnings: list[str] = field(default_factory=list)
    shard: str | None = field(default=None, metadata={"apart": True})
    """A shard's record, which gets a file of its own."""

    @property
    def outcome(self) -> str:
        verdicts = {proof.verdict for proof in self.proofs}
        if "refuted" in verdicts or any(finding.fails(strict=self.strict) for finding in self.findings):
            return "failed"
        if self.errors:
            return "error"
        return "inconclusive" if self.doubts or "unknown" in verdicts or not self.complete else "passed"

    @property
    def has_results(self) -> bool:
        checked = any(query.skipped is None for query in self.queries) or any(rule.cases for rule in self.rules)
        return checked or bool(self.findings or self.proofs or self.functions or self.shard)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @property
    def sorted_findings(self) -> list[Finding]:
        return sorted(self.findings, key=lambda f: (STATUSES.index(f.status), f.blame, f.kind, f.id))
