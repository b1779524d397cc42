"""Shows a trial to each oracle, and makes candidates of the mismatches that they find."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifier.ir.verdict import Verdict
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.step import StepOracle
from verifier.oracles.trial import Trial
from verifier.spark.results import short_name
from verifier.triage.attribution import attributed, is_right_under
from verifier.triage.blame import blamed
from verifier.triage.candidate import Candidate
from verifier.triage.finding import Status

Oracles = Sequence[type[Oracle]]


def examine(trial: Trial, oracles: Oracles) -> list[Candidate]:
    candidates: list[Candidate] = []
    for mismatch in _mismatches(trial, oracles):
        mismatch = blamed(mismatch, trial.comparator)
        _doubt_its_proof(mismatch, trial)
        candidates += filter(None, [attributed(mismatch, trial)])
    if trial.analysis_error is None and trial.planned_off is not None and trial.has_new_shape and not trial.is_cleared:
        candidates += _fixed(trial, oracles)
    return candidates


def _mismatches(trial: Trial, oracles: Oracles) -> Iterator[Mismatch]:
    for oracle in oracles:
        if trial.analysis_error is None or not oracle.needs_plan:
            yield from oracle.find(trial)


def _fixed(trial: Trial, oracles: Oracles) -> Iterator[Candidate]:
    """What goes wrong with the subject off, and not with it on."""
    comparator, on = trial.comparator, trial.subject.on
    for mismatch in _mismatches(trial.switched_off(), oracles):
        if is_right_under(on, mismatch, comparator):
            yield replace(Candidate.of(blamed(mismatch, comparator), comparator, Status.FIXED), right_under=on)


def _doubt_its_proof(mismatch: Mismatch, trial: Trial) -> None:
    """If Spark refutes a step that was proved, no other proof of the run can be trusted."""
    if not isinstance(mismatch.oracle, StepOracle):
        return
    for step, proof in trial.proofs:
        if step is mismatch.step and proof.verdict is Verdict.PROVED and not proof.trusts_declarations:
            case = trial.executor.case.text(trial.executor.databases[mismatch.index])
            trial.doubts.append(
                f"The model and Spark disagree. A step of {short_name(step.rule)} was proved, yet Spark runs its "
                f"two sides differently. Please report this case:\n{case}"
            )
