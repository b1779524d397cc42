"""The one place that builds a Finding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from verifier.ir.case import Case, Database, Settings
from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind
from verifier.oracles.model import ModelOracle
from verifier.spark.session import Build, Setup
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.cause import finding_id, first_scheme_id
from verifier.triage.finding import Confirmation, Finding, Status


@dataclass(frozen=True)
class Evidence:
    """What Spark was seen to do."""

    case: Case
    """With every setting that it needs."""
    expected: Answer
    actual: Answer
    confirmed_by: Confirmation = Confirmation.QUERY
    ordered: bool = False
    workaround: Settings = ()
    blame: str | None = None
    """If confirming it told more than the mismatch did."""
    against: str | None = None
    wrong_side: str | None = None
    one_of_many: bool = False
    partial_remedy: Settings = ()
    operator: str | None = None
    needs: tuple[str, ...] = ()
    changed_by: tuple[str, ...] = ()
    equivalent: str | None = None


@dataclass(frozen=True)
class Identity:
    kind: Kind
    blame: str
    cause: str
    id: str
    first_scheme_id: str
    root_id: str | None = None
    shared_cause: str | None = None


@dataclass(frozen=True)
class FindingBuilder:
    build_under_check: Build
    flags: Sequence[str] = ()
    """They bring the same Spark and the same code again."""
    against_flags: Sequence[str] = ()

    def build(
        self, identity: Identity, status: Status, evidence: Evidence, database: Database, setup: Setup, origin: Origin
    ) -> Finding:
        extensions, rules = ((), ()) if setup.inert else (setup.extensions, setup.rules)
        loads = [("--extensions", name) for name in extensions]
        loads += [("--rule", name) for name in rules if not origin.function]
        loads += [("--conf", f"{key}={value}") for key, value in self.build_under_check.startup]
        against = self.against_flags if identity.kind is Kind.CHANGED_RESULT else ()
        # A jar that was compiled for the run is in the cache, which a report should not name by its owner.
        in_use = self.build_under_check.jars_in_use(Setup(extensions=extensions))
        jars = (str(jar).replace(str(Path.home()), "~", 1) for jar in in_use)
        return Finding(
            id=identity.id,
            kind=identity.kind,
            status=status,
            blame=identity.blame,
            cause=identity.cause,
            query=evidence.case.query,
            sql=evidence.case.text(database),
            statements=tuple(evidence.case.statements(database)),
            expected=evidence.expected,
            actual=evidence.actual,
            confirmed_by=evidence.confirmed_by,
            rule=origin.rule,
            function=origin.function,
            question=origin.question,
            workaround=tuple(f"{key}={value}" for key, value in evidence.workaround),
            partial_remedy=tuple(f"{key}={value}" for key, value in evidence.partial_remedy),
            one_of_many=evidence.one_of_many,
            operator=evidence.operator,
            needs=evidence.needs,
            changed_by=evidence.changed_by,
            equivalent=evidence.equivalent,
            startup=tuple(f"{key}={value}" for key, value in self.build_under_check.startup),
            extensions=extensions,
            injected=rules,
            jars=tuple(jars),
            ordered=evidence.ordered,
            against=evidence.against,
            wrong_side=evidence.wrong_side,
            replay=(*self.flags, *against, *(word for pair in loads for word in pair)),
            source=origin.source,
            line=origin.line,
            first_scheme_id=identity.first_scheme_id,
            root_id=identity.root_id,
            shared_cause=identity.shared_cause,
        )

    def from_candidate(self, candidate: Candidate, evidence: Evidence, *, minimal: bool) -> Finding:
        mismatch, cause, is_fixed = candidate.mismatch, candidate.cause, candidate.status is Status.FIXED
        kind, blame = mismatch.kind, evidence.blame or mismatch.blame
        # A rewrite that is wrong in any order of evaluation also explains what it does in some.
        rewrite = _qualified(str(replace(cause, order_dependent=False)), candidate)
        identity = Identity(
            kind,
            blame,
            str(cause),
            finding_id(kind, blame, _qualified(str(cause), candidate)),
            first_scheme_id(kind, blame, _qualified(cause.first_scheme_text, candidate)),
            root_id=finding_id(kind, blame, rewrite) if mismatch.order_dependent else None,
        )
        # What the subject fixes shows without it.
        setup = replace(mismatch.setup, extensions=()) if is_fixed else mismatch.setup
        builder = replace(self, build_under_check=candidate.home or self.build_under_check)
        return replace(
            builder.build(identity, candidate.status, evidence, candidate.databases[0], setup, candidate.origin),
            step=candidate.plans,
            by_model=isinstance(mismatch.oracle, ModelOracle),
            against="the base" if candidate.home else evidence.against,
            catalyst_rule=mismatch.step.rule if mismatch.step else None,
            minimal=minimal,
            oracle=mismatch.oracle.name,
            order_dependent=mismatch.order_dependent,
        )

    def as_found(self, candidate: Candidate, confirmed_by: Confirmation) -> Finding:
        """Neither minimized nor confirmed. It asks nothing of Spark."""
        mismatch = candidate.mismatch
        case = mismatch.oracle.case_to_show(candidate.case).with_settings(mismatch.setup.settings)
        evidence = Evidence(case, Answer.of(mismatch.expected), Answer.of(mismatch.actual), confirmed_by)
        return self.from_candidate(candidate, evidence, minimal=False)


def _qualified(cause: str, candidate: Candidate) -> str:
    if candidate.mismatch.kind is Kind.CHANGED_RESULT:
        return f"{candidate.origin.function or ''} {cause}"
    # What a patch breaks and what it mends may be alike, and must not be taken for one finding.
    return f"{cause} {candidate.status}" if candidate.absent_on else cause
