"""Weighs a patch's mismatches against its base, so that it answers only for what it changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.ir.case import Database
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Kind
from verifier.oracles.oracle import Mismatch
from verifier.oracles.subject import Peer, Scope, Subject
from verifier.oracles.trial import Trial
from verifier.spark.errors import RejectedError
from verifier.spark.executor import EVERY_RULE, both_backends
from verifier.spark.session import Spark
from verifier.triage.candidate import Candidate
from verifier.triage.examination import Oracles, examine
from verifier.triage.finding import Status


def weighed_against_base(trial: Trial, candidates: Sequence[Candidate], oracles: Oracles) -> list[Candidate]:
    subject, twin = trial.subject, trial.twin
    assert twin is not None
    if not twin.old.is_accepted:
        return list(candidates)  # The base can say nothing of this query.
    base = twin.peer
    changes = [c for c in candidates if c.mismatch.kind is Kind.CHANGED_RESULT]
    own = [_weighed(c, base, trial) for c in candidates if c not in changes and c.status is not Status.FIXED]
    if trial.analysis_error:
        return own or changes  # A crash that has its own mismatch is no second finding.
    patched = Peer("", trial.executor.spark.build, subject.on, subject.watch if subject.scope is Scope.RULE else ())
    broken, mended = [], []
    for index, database in enumerate(trial.executor.databases):
        old, new = _faults(twin.old.comparator, base, index), _faults(trial.comparator, patched, index)
        if new - old:
            broken.append(database)
        elif old and not new:
            mended.append(database)
    # A trial reports the smallest rows only, and an old bug on those would hide a new one on others.
    if broken and any(candidate.absent_on is None for candidate in own):
        again = _examined_on(broken, trial.executor.spark, replace(subject, base=None), trial, oracles)
        own += [_weighed(candidate, base, trial) for candidate in again]
    if mended:
        unpatched = replace(subject, watch=base.watch or EVERY_RULE, on=base.setup, off=None, narrow={}, base=None)
        own += [
            replace(candidate, status=Status.FIXED, absent_on=patched, home=base.build)
            for candidate in _examined_on(mended, twin.old.executor.spark, unpatched, trial, oracles)
            # Any change of a plan moves some error that Spark promises nothing about.
            if candidate.status is Status.NEW or not candidate.mismatch.order_dependent
        ]
    return own + changes


def is_also_on(peer: Peer, mismatch: Mismatch, comparator: Comparator, index: int) -> bool:
    """Whether the other Spark has this kind of fault on this database."""
    other = Comparator(comparator.executor.on(peer.build, peer.setup.without_rules), strict=comparator.strict)
    try:
        same = mismatch.oracle.recheck(replace(mismatch, setup=peer.setup), other, index)
        return (same is not None and same.kind is mismatch.kind) or mismatch.kind in _faults(
            other, peer, index, mismatch
        )
    except RejectedError:
        return False


def _weighed(candidate: Candidate, base: Peer, trial: Trial) -> Candidate:
    mismatch = candidate.mismatch
    index = next(i for i, database in enumerate(trial.executor.databases) if database is candidate.databases[0])
    if is_also_on(base, mismatch, trial.comparator, index):
        return replace(candidate, status=Status.UNRELATED)
    is_own = candidate.status is Status.UNRELATED and not mismatch.order_dependent
    return replace(candidate, status=Status.NEW if is_own else candidate.status, absent_on=base)


def _faults(comparator: Comparator, peer: Peer, index: int, like: Mismatch | None = None) -> set[Kind]:
    """Of the whole query, of the steps under check, and of the step that showed `like`."""
    watch = tuple(dict.fromkeys([*peer.watch, *([like.step.rule] if like and like.step else [])]))
    planned = comparator.executor.optimized(peer.setup, watch).value
    right = like.oracle.right_answer(comparator) if like else comparator.executor.unoptimized
    found = {comparator.differs(right, run, index) for run in both_backends(planned)}
    found |= {comparator.step_differs(step, index) for step in planned.steps}
    return {kind for kind in found if kind} | ({Kind.BACKEND_MISMATCH} if Kind.WRONG_RESULT in found else set())


def _examined_on(
    databases: list[Database], spark: Spark, subject: Subject, first: Trial, oracles: Oracles
) -> list[Candidate]:
    with Trial(spark, subject, first.executor.case, databases, first.question) as trial:
        trial.prepare()
        found = examine(trial, oracles)
    first.doubts += trial.doubts
    return [c for c in found if c.status is not Status.FIXED and any(db is c.databases[0] for db in databases)]
