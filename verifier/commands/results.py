"""What a command returns, whether it got to its end or not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum

from verifier.campaign.counts import Comparison, RuleResult
from verifier.campaign.job_counts import HookResult
from verifier.commands.function_result import FunctionResult
from verifier.commands.model_result import ModelResult
from verifier.commands.proof_result import ProofResult
from verifier.ir.verdict import Verdict
from verifier.triage.baseline import Known
from verifier.triage.finding import Finding


class RunOutcome(StrEnum):
    """In the order of their exit statuses."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    INCONCLUSIVE = "inconclusive"

    @property
    def exit_status(self) -> int:
        return list(RunOutcome).index(self)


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
    inputs_with_rows: int = 0
    jobs: int = 0
    findings: list[str] = field(default_factory=list)
    """The ids of those that it shows."""


@dataclass(frozen=True)
class Listing:
    """A line of `verifier rules`."""

    name: str
    origin: str
    toggle: str
    about: str
    excludes: tuple[str, ...] = field(default=(), metadata={"internal": True})
    """The short names of the rules that `toggle` excludes."""
    is_built_in: bool = field(default=False, metadata={"internal": True})


@dataclass(frozen=True)
class Results:
    seed: int = 0
    strict: bool = False
    spark: str | None = None
    complete: bool = True
    rules: Sequence[RuleResult] = ()
    against: str | None = None
    """What `query` or `audit` compared with."""
    comparisons: Sequence[Comparison] = ()
    proofs: Sequence[ProofResult] = ()
    models: Sequence[ModelResult] = ()
    queries: Sequence[QueryResult] = ()
    functions: Sequence[FunctionResult] = ()
    other_functions: Mapping[str, str] = field(default_factory=dict)
    """The kind of each function that is not scalar."""
    listing: Sequence[Listing] = ()
    jobs: int = 0
    """The real jobs that the oracles ran, leaving out those that minimizing took."""
    operators: Mapping[str, int] = field(default_factory=dict)
    """In how many of them each physical operator ran."""
    hooks: Sequence[HookResult] = ()
    findings: Sequence[Finding] = ()
    stale: Sequence[str] = ()
    """The ids in the baseline that no longer reproduce."""
    not_reached: Sequence[str] = ()
    """What was left to do when the run was cut short."""
    errors: Sequence[str] = ()
    doubts: Sequence[str] = ()
    """Why the run is inconclusive."""
    warnings: Sequence[str] = ()
    shard: str | None = field(default=None, metadata={"internal": True})
    """A shard's record, which gets a file of its own."""

    @property
    def outcome(self) -> RunOutcome:
        verdicts = {proof.verdict for proof in self.proofs}
        if Verdict.REFUTED in verdicts or any(finding.fails(strict=self.strict) for finding in self.findings):
            return RunOutcome.FAILED
        if any(model.fails for model in self.models):
            return RunOutcome.FAILED
        if self.errors:
            return RunOutcome.ERROR
        is_unsure = (
            self.doubts or Verdict.UNKNOWN in verdicts or not self.complete or any(m.is_open for m in self.models)
        )
        return RunOutcome.INCONCLUSIVE if is_unsure else RunOutcome.PASSED

    @property
    def has_checked_anything(self) -> bool:
        checked = any(query.skipped is None for query in self.queries) or any(rule.cases for rule in self.rules)
        return checked or bool(self.findings or self.proofs or self.models or self.functions or self.shard)

    def adding(
        self, *, errors: Sequence[str] = (), doubts: Sequence[str] = (), warnings: Sequence[str] = ()
    ) -> Results:
        return replace(
            self,
            errors=[*self.errors, *errors],
            doubts=list(dict.fromkeys([*self.doubts, *doubts])),
            warnings=list(dict.fromkeys([*self.warnings, *warnings])),
        )

    def with_stale(self, entries: Sequence[Known]) -> Results:
        warnings = [f"{e.id} in the baseline ({e.kind} of {e.blame}) no longer reproduces." for e in entries]
        return replace(self, stale=[entry.id for entry in entries]).adding(warnings=warnings)


class StoppedError(Exception):
    """A command was cut short, by an interrupt or by the error that is its `__cause__`."""

    def __init__(self, results: Results) -> None:
        self.results = replace(results, complete=False)


@contextmanager
def keeping(results_so_far: Callable[[], Results]) -> Iterator[None]:
    """Whatever ends the block early, what was found until then is not lost."""
    try:
        yield
    except BaseException as error:
        raise StoppedError(results_so_far()) from error


@contextmanager
def unwrapped() -> Iterator[None]:
    """For a caller that has no use for part of the results."""
    try:
        yield
    except StoppedError as stopped:
        assert stopped.__cause__ is not None
        raise stopped.__cause__ from None
