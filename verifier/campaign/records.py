"""What a batch of cases leaves behind. It is all that counting needs, so a shard stores it."""

from __future__ import annotations

from dataclasses import dataclass, field

from verifier.campaign.job_counts import JobCounts
from verifier.ir.case import Case
from verifier.ir.verdict import Verdict
from verifier.spark.bytecode import RuleBranches
from verifier.spark.results import Hook
from verifier.triage.signature import Resolution, Signature, key_of

REPLAY = -1
"""The number of the batch that holds the baseline's cases, which are not counted."""


@dataclass
class TrialRecord:
    """One case in one mode."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """The worst of each Catalyst rule that fired."""
    reasons: dict[str, str] = field(default_factory=dict)
    assumptions: dict[str, list[str]] = field(default_factory=dict)
    unreproduced: list[str] = field(default_factory=list)
    """The rules against which the solver had a witness that Spark did not confirm."""
    toggled: bool = False
    fired_when_off: bool = False
    differs_from_base: bool = False
    inputs: int = 0
    inputs_with_result: int = 0
    jobs: JobCounts = field(default_factory=JobCounts)
    hooks: list[str] = field(default_factory=list)
    """The keys of those that changed its plan."""

    def note(self, rule: str, verdict: Verdict) -> None:
        self.verdicts[rule] = min(self.verdicts.get(rule, Verdict.PROVED), verdict, key=lambda v: v.strength)


@dataclass
class CaseRecord:
    key: str
    """The same for the same query on the same tables."""
    trials: list[TrialRecord] = field(default_factory=list)
    rejected: str | None = None
    """Why Spark did not take the SQL."""
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    branches: str = "0"
    """In hexadecimal, a bit for each branch that no case before it in its batch took."""


def case_key(case: Case) -> str:
    return key_of(case.query, case.tables)


@dataclass
class BatchRecord:
    subject: int
    number: int
    cases: list[CaseRecord] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    resolutions: dict[int, Resolution] = field(default_factory=dict)
    """For the mismatches that were minimized, by the position of the signature."""


@dataclass(frozen=True)
class SubjectRecord:
    """What counting needs to know of a subject."""

    name: str
    watch: tuple[str, ...]
    rows: tuple[str, ...]
    """Its lines in the table."""
    is_named: bool
    """False under `--all`."""
    is_excludable: bool
    base: str | None
    must_satisfy_solver: tuple[str, ...] = ()
    """The rules that may not pass while the solver keeps objecting to their steps."""
    hooks: tuple[Hook, ...] = ()
    branches: tuple[RuleBranches, ...] = ()
    patched: tuple[str, ...] = ()
    """Under `--all`, the rules whose code is not the base's."""
