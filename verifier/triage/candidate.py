"""A mismatch on its way to being a finding: blamed and given a status, but not yet minimized or confirmed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from verifier.ir.case import Case, Database
from verifier.ir.text import plan_text
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.kinds import Visibility
from verifier.oracles.oracle import Mismatch
from verifier.oracles.subject import Peer
from verifier.spark.executor import Executor
from verifier.spark.results import Step, short_name
from verifier.spark.session import Build, Setup, Spark
from verifier.triage.cause import Cause, cause_of
from verifier.triage.finding import ChecklistLine, Status, StepPlans
from verifier.triage.signature import Signature, key_of


@dataclass(frozen=True)
class Origin:
    """Where it was met."""

    rule: str | None = None
    source: str | None = None
    line: int | None = None
    function: str | None = None
    question: ChecklistLine | None = None


@dataclass(frozen=True)
class Candidate:
    """It holds all that it takes to go on in another process."""

    mismatch: Mismatch
    status: Status
    cause: Cause
    case: Case
    databases: tuple[Database, ...]
    """The first shows the mismatch. The others may show it in a smaller query."""
    reference: Setup
    plans: StepPlans | None = None
    origin: Origin = Origin()
    right_under: Setup | None = None
    """A setup under which a smaller case must be right, as this one is."""
    absent_on: Peer | None = None
    """Another Spark on which a smaller case must not have this kind of fault."""
    home: Build | None = None
    """Where it shows, if not on the Spark under check."""
    rewritten: str | None = None
    """The text of the smallest expression that the faulty step took away. Minimizing starts from there."""

    @staticmethod
    def of(mismatch: Mismatch, comparator: Comparator, status: Status) -> Candidate:
        executor, step, index = comparator.executor, mismatch.step, mismatch.index
        return Candidate(
            replace(mismatch, step=step and replace(step, before=None, after=None)),
            status,
            cause_of(mismatch, comparator),
            executor.case,
            (executor.databases[index], *executor.databases[:index], *executor.databases[index + 1 :]),
            executor.reference,
            _plans_around(step, executor) if step else None,
            rewritten=executor.rewritten_by(step) if step else None,
        )

    def executor(self, spark: Spark) -> Executor:
        return Executor(spark, self.case, self.databases, self.reference)

    @property
    def signature(self) -> Signature:
        mismatch, origin = self.mismatch, self.origin
        # A fault that is someone else's is not worth minimizing again for a plainer case.
        plainest = Visibility.QUERY if self.status is Status.UNRELATED else Visibility.ROWS
        return Signature(
            self.status,
            mismatch.kind,
            mismatch.blame,
            mismatch.order_dependent,
            tuple(sorted(self.cause.terms)),
            min(mismatch.visibility, plainest),
            key_of(self.case.query),
            f"{origin.source}:{origin.line}" if origin.source else origin.function or "",
            is_costly=isinstance(mismatch.oracle, JobOracle) and mismatch.oracle.in_users_code,
        )


def most_promising_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-c.signature.visibility, len(c.case.query), c.case.query, c.case.settings))


def _plans_around(step: Step, executor: Executor) -> StepPlans:
    before, after = executor.trees_around(step)
    thrown = f"throws {step.error.name}" if step.error else ""
    return StepPlans(short_name(step.rule), plan_text(before) if before else "", plan_text(after) if after else thrown)
