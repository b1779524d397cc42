"""Finds the one rule, or the part that is no rule, that makes a query go wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from verifier.checks.compare import answer
from verifier.checks.faults import (
    BACKEND,
    Fault,
    Sighting,
    against_model,
    described,
    in_generated_code,
    is_right_by_model,
)
from verifier.checks.lab import Lab, Modelled, around, generated, interpreted
from verifier.ir.constraints import conforming
from verifier.smt.prover import Proof
from verifier.spark.results import Step, short_name
from verifier.spark.session import EXCLUDED_RULES, Setup

_ASKED = 4


def diagnose(lab: Lab, setup: Setup, handle: str, index: int) -> Sighting | None:
    """`handle` is the plan that `setup` gives, and it differs from the query as written on this database."""
    if not lab.differs(lab.written, interpreted(handle), index):
        found = in_generated_code(lab, handle, index)
        return found and described(lab, Fault(*found, setup), interpreted(handle), generated(handle), index, None)
    steps = lab.optimized(setup, ["*"]).value.steps
    outer = [step for step in steps if not step.nested]
    # From the end, since a later rule can undo a wrong step.
    for step in reversed(outer):
        before, after = around(step)
        if lab.run(before).planned and not lab.differs(lab.written, before, index):
            kind = lab.differs(before, after, index)
            blame = short_name(_within_subquery(lab, setup, step, steps, index))
            return in_step(lab, Fault(kind, blame, setup, step.rule), step, index) if kind else None
    return None


def in_step(lab: Lab, fault: Fault, step: Step, index: int) -> Sighting:
    """A step that gives what generated code gave all along has only uncovered a disagreement of the backends."""
    before, after = around(step)
    # Both sides run through the rules with no switch, and a right step may lead one of those astray.
    is_lowered = fault.kind == "wrong-result" and lab.leeway.lowered and not step.nested
    if is_lowered and is_right_by_model(lab, step, index) and (culprit := against_model(lab, fault.setup, index)):
        return culprit
    if fault.kind in ("wrong-result", "new-error") and not step.nested:
        compiled = generated(before.plan, elimination=False)
        same_as_after = lab.outcome(compiled, index).cells == lab.outcome(after, index).cells
        if same_as_after and lab.differs(before, compiled, index) == "wrong-result" and not lab.leeway.draws:
            unoptimized = fault.setup.with_settings(((EXCLUDED_RULES, step.rule),))
            return Sighting(Fault("backend-mismatch", BACKEND, unoptimized), index, before, compiled)
    return described(lab, fault, before, after, index, step)


def _within_subquery(lab: Lab, setup: Setup, step: Step, steps: list[Step], index: int) -> str:
    if short_name(step.rule) != "OptimizeSubqueries":
        return step.rule
    inner = [other for other in steps if other.nested]
    for other in inner:
        if lab.differs(*around(other), index, whole=False):
            return other.rule
    # A correlated subquery cannot run alone.
    for rule in dict.fromkeys(other.rule for other in reversed(inner)):
        without = lab.optimized(setup.with_settings(((EXCLUDED_RULES, rule),))).value
        if not lab.differs(lab.written, interpreted(without.handle), index):
            return rule
    return step.rule


def switchless(
    lab: Lab, setup: Setup, proofs: Iterable[tuple[Step, Proof]], warn: Callable[[str], None], own: bool = False
) -> Sighting | None:
    """A rule with no switch is in every run, so where its step is not proved, the model is asked for the answer.

    It is asked on the step's witnesses, on a few of the other databases, and on the first if that is the user's `own`.
    """
    mandatory = lab.spark.catalogue(setup).mandatory
    unsure = [proof for step, proof in proofs if step.rule in mandatory and proof.verdict == "unknown"]
    if not unsure or not lab.leeway.lowered:
        return None
    witnesses = [conforming(witness, lab.case.tables) for proof in unsure for witness in proof.witnesses]
    wanted = [i for i in lab.by_size if lab.databases[i] in witnesses] + [0] * own + lab.by_size[-_ASKED - 1 : -1]
    right, final = Modelled(lab.written.plan), interpreted(lab.optimized(setup, ["*"]).value.handle)
    for index in dict.fromkeys(wanted):
        if lab.differs(right, lab.written, index) and lab.differs(right, final, index):
            if sighting := against_model(lab, setup, index):
                return sighting
            warn(
                f"THE MODEL AND SPARK DISAGREE, and no step explains it. The model gives "
                f"{answer(lab.outcome(right, index))}. Please report this case:\n{lab.case.text(lab.databases[index])}"
            )
            return None
    return None
