"""A finding: one cause, with the smallest case that shows it. report.json holds it field for field."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind


class Status(StrEnum):
    """Gravest first."""

    NEW = "new"
    EXPOSED = "exposed"
    ORDER_DEPENDENT = "order-dependent"
    KNOWN = "known"
    FIXED = "fixed"
    UNRELATED = "unrelated"

    @property
    def rank(self) -> int:
        return list(Status).index(self)

    def fails(self, *, strict: bool) -> bool:
        return self is Status.NEW or (strict and self in (Status.EXPOSED, Status.ORDER_DEPENDENT))


class Confirmation(StrEnum):
    """What showed it. Each is a run of Spark, and the first is the most convincing."""

    QUERY = "query"
    """An end-to-end run."""
    STEP = "step"
    """The plans before and after one step. A later step hides it."""
    UNTRIED = "untried"
    """A run in memory. No end-to-end run was tried."""
    MEMORY = "memory"
    """A run in memory, and not the end-to-end run."""

    @property
    def rank(self) -> int:
        return list(Confirmation).index(self)


class ChecklistLine(StrEnum):
    NULL_INTOLERANCE = "null-intolerance"
    NULLABLE = "nullable"
    BACKENDS = "backends"
    FOLDING = "folding"
    DETERMINISTIC = "deterministic"
    EVALUATIONS = "evaluations"
    ERRORS = "errors"
    STATE = "state"
    COPIES = "copies"
    EQUALITY = "equality"
    SQL = "sql"
    TYPE = "type"
    COLLATION = "collation"
    FLOATS = "floats"
    EXAMPLES = "examples"
    ARGUMENTS = "arguments"
    PARQUET = "parquet"
    MERGE = "merge"
    ORDER = "order"
    NO_ROWS = "no-rows"
    NULL_INPUTS = "null-inputs"
    DISTINCT_FILTER = "distinct-filter"
    WINDOW = "window"
    BUFFER = "buffer"


@dataclass(frozen=True)
class StepPlans:
    """One rule's step, as plans for people."""

    rule: str
    before: str
    after: str


@dataclass(frozen=True)
class Symptom:
    """Another way in which a finding's cause shows."""

    kind: Kind
    query: str
    function: str | None = None


@dataclass(frozen=True)
class Finding:
    id: str
    kind: Kind
    status: Status
    blame: str
    cause: str
    """What tells it from other findings with this blame."""
    query: str
    sql: str
    """The case file."""
    statements: tuple[str, ...]
    expected: Answer
    actual: Answer
    confirmed_by: Confirmation = Confirmation.QUERY
    step: StepPlans | None = None
    rule: str | None = None
    """The rule under check that fixed or exposed it, or in whose run it was met."""
    function: str | None = None
    question: ChecklistLine | None = None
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
    """`old` or `new`, if that side of a changed result differs from its own unoptimized result."""
    catalyst_rule: str | None = None
    replay: tuple[str, ...] = ()
    """The flags that `verifier query` needs to replay it."""
    count: int = 1
    minimal: bool = True
    source: str | None = None
    line: int | None = None
    case: str = ""
    repro: str = ""
    oracle: str | None = None
    order_dependent: bool = False
    also: tuple[Symptom, ...] = ()
    operator: str | None = None
    """The physical operator at fault, for one that only a real job shows."""
    needs: tuple[str, ...] = ()
    """The settings and the layout that turn such a fault on."""
    changed_by: tuple[str, ...] = ()
    """The extensions' hooks that changed the plan of that job."""
    equivalent: str | None = None
    """The query that gives `expected`, for an identity that does not hold."""
    one_of_many: bool = False
    """The result is nondeterministic. `expected` is one of the right answers, and `actual` is none of them."""
    partial_remedy: tuple[str, ...] = ()
    """Settings that restore the answer of the smallest case, and not that of the user's query."""
    startup: tuple[str, ...] = ()
    """Settings that Spark must start with."""
    seen: str | None = None
    """In the audit, the fault in a sentence."""
    first_scheme_id: str | None = field(default=None, metadata={"internal": True})
    """The id that baselines of the first scheme have for it."""
    root_id: str | None = field(default=None, metadata={"internal": True})
    """The id of a finding that would explain this one, and which it joins if the run has that too."""
    shared_cause: str | None = field(default=None, metadata={"internal": True})
    """In the audit, the code that is at fault. Findings that have it in common become one."""
    joined: tuple[Finding, ...] = field(default=(), metadata={"internal": True})
    """The symptoms in `also`, whole."""

    def fails(self, *, strict: bool) -> bool:
        return self.status.fails(strict=strict)
