"""Decides a mismatch's status: is it the doing of what is being checked?"""

from __future__ import annotations

from dataclasses import replace

from verifier.oracles.codegen import CodegenOracle
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.identity import IdentityOracle
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.model import ModelOracle
from verifier.oracles.oracle import Mismatch
from verifier.oracles.step import StepOracle
from verifier.oracles.subject import Scope
from verifier.oracles.toggle import ToggleOracle
from verifier.oracles.trial import Trial
from verifier.spark.errors import RejectedError
from verifier.spark.results import short_name
from verifier.spark.session import Setup
from verifier.spark.switches import NO_SHORTCUTS
from verifier.triage.candidate import Candidate
from verifier.triage.finding import Status


def attributed(mismatch: Mismatch, trial: Trial) -> Candidate | None:
    """None for a job on rows that Spark gets wrong by itself, in memory too. Another oracle has that mismatch."""
    if mismatch.kind is Kind.CHANGED_RESULT:
        return Candidate.of(mismatch, trial.comparator, Status.NEW)
    if isinstance(mismatch.oracle, JobOracle):
        return _of_job(mismatch, mismatch.oracle, trial)
    if trial.subject.scope is Scope.OPTIMIZER and isinstance(mismatch.oracle, IdentityOracle):
        return Candidate.of(mismatch, trial.comparator, Status.UNRELATED)
    if trial.subject.scope is Scope.RULE:
        return _to_rule(mismatch, trial)
    if trial.subject.scope is Scope.OPTIMIZER and isinstance(mismatch.oracle, CodegenOracle):
        return _to_users_code(mismatch, trial) or Candidate.of(mismatch, trial.comparator, Status.UNRELATED)
    status = Status.ORDER_DEPENDENT if mismatch.order_dependent else Status.NEW
    return _to_users_code(mismatch, trial) or Candidate.of(mismatch, trial.comparator, status)


def is_right_under(setup: Setup, mismatch: Mismatch, comparator: Comparator) -> bool:
    """Whether nothing goes wrong on the mismatch's database, in memory or as its own oracle sees it."""
    try:
        planned = comparator.executor.optimized(setup).value
    except RejectedError:
        return False
    if comparator.is_wrong(planned, mismatch.index):
        return False
    return mismatch.oracle.is_gone(replace(mismatch, setup=setup), comparator)


def _of_job(mismatch: Mismatch, oracle: JobOracle, trial: Trial) -> Candidate | None:
    """No step shows it, so the job is run again: with the code under check off, and then with less of Spark on."""
    subject, comparator, index = trial.subject, trial.comparator, mismatch.index
    is_named, off = subject.scope is Scope.RULE, subject.reference
    right_under = off if off != subject.on else None
    if right_under and not is_right_under(off, mismatch, comparator):
        sparks_own = oracle.recheck(replace(mismatch, setup=off), comparator, index)
        return _of_sparks_job(sparks_own, trial) if sparks_own else None
    if not right_under and not (is_named and trial.planned.steps):
        return _of_sparks_job(mismatch, trial)
    # A right step can hand a scan a filter that the scan then gets wrong.
    plainer = replace(mismatch, setup=subject.on.with_settings(NO_SHORTCUTS))
    is_judged_by_steps = is_named and bool(trial.planned.steps) and not subject.untraced
    if mismatch.order_dependent or (
        is_judged_by_steps and oracle.regardless_of_memory.recheck(plainer, comparator, index) is None
    ):
        status = Status.EXPOSED if is_named else Status.ORDER_DEPENDENT
        return replace(Candidate.of(mismatch, comparator, status), right_under=right_under)
    code = short_name(subject.name) if is_named else _users_code(subject.on)
    own = replace(mismatch, oracle=replace(oracle, in_users_code=True), blame=code)
    return replace(Candidate.of(own, comparator, Status.NEW), right_under=right_under)


def _of_sparks_job(mismatch: Mismatch, trial: Trial) -> Candidate:
    status = Status.ORDER_DEPENDENT if mismatch.order_dependent else Status.NEW
    return Candidate.of(mismatch, trial.comparator, Status.UNRELATED if trial.subject.scope is Scope.RULE else status)


def _users_code(setup: Setup) -> str:
    return " or ".join(map(short_name, (*setup.extensions, *setup.rules)))


def _to_rule(mismatch: Mismatch, trial: Trial) -> Candidate:
    subject, comparator, step = trial.subject, trial.comparator, mismatch.step
    if (
        step
        and step.rule in subject.narrow
        and not (isinstance(mismatch.oracle, StepOracle) and mismatch.oracle.narrow)
    ):
        return Candidate.of(mismatch, comparator, Status.UNRELATED)
    if mismatch.blame in map(short_name, subject.watch) or (step and step.rule in subject.watch):
        return Candidate.of(mismatch, comparator, Status.NEW)
    if subject.off is None:
        if _is_led_astray(mismatch, trial):
            return Candidate.of(mismatch, comparator, Status.EXPOSED)
        may_be_its_own = mismatch.blame == Component.UNKNOWN and bool(trial.planned.steps)
        return Candidate.of(mismatch, comparator, Status.NEW if may_be_its_own else Status.UNRELATED)
    if not is_right_under(subject.off, mismatch, comparator):
        return Candidate.of(mismatch, comparator, Status.UNRELATED)
    if trial.analysis_error or mismatch.blame == Component.UNKNOWN or _is_in_own_code(mismatch, trial):
        return _blaming(short_name(subject.name), mismatch, trial, subject.off)
    return replace(Candidate.of(mismatch, comparator, Status.EXPOSED), right_under=subject.off)


def _is_led_astray(mismatch: Mismatch, trial: Trial) -> bool:
    """Whether a non-excludable rule goes wrong only after one of the subject's steps."""
    differs = (trial.comparator.step_differs(step, mismatch.index) for step in trial.planned.steps)
    return isinstance(mismatch.oracle, ModelOracle) and any(differs)


def _is_in_own_code(mismatch: Mismatch, trial: Trial) -> bool:
    """Whether generated code goes wrong in an expression of the subject's own, or under its physical rules."""
    if not isinstance(mismatch.oracle, CodegenOracle) or mismatch.order_dependent:
        return False
    # Only classes that are not Spark's keep their package in a tree.
    has_own_class = any("." in node.op for step in trial.planned.steps if step.after for node in step.after.nodes())
    return has_own_class or (bool(trial.subject.untraced) and mismatch.blame == Component.BACKEND)


def _to_users_code(mismatch: Mismatch, trial: Trial) -> Candidate | None:
    """If no rule is blamed, and the query is right without the user's extensions and rules."""
    on, off = trial.subject.on, trial.subject.reference
    is_unexplained = mismatch.blame in (Component.UNKNOWN, Component.BACKEND, Component.ANALYZER)
    if (
        on == off
        or not is_unexplained
        or mismatch.order_dependent
        or not is_right_under(off, mismatch, trial.comparator)
    ):
        return None
    return _blaming(_users_code(on), mismatch, trial, off)


def _blaming(code: str, mismatch: Mismatch, trial: Trial, off: Setup) -> Candidate:
    """No step shows it, so all that is known is that it goes away with the code switched off."""
    if isinstance(mismatch.oracle, ToggleOracle | CodegenOracle):
        oracle = ToggleOracle(in_generated_code=isinstance(mismatch.oracle, CodegenOracle))
        mismatch = oracle.check(trial.comparator, trial.setup, trial.planned, mismatch.index) or mismatch
    if mismatch.blame in list(Component):
        mismatch = replace(mismatch, blame=code)
    return replace(Candidate.of(mismatch, trial.comparator, Status.NEW), right_under=off)
