"""Finds the one rule, or the part that is no rule, that makes a query go wrong."""

from __future__ import annotations

from verifier.checks.faults import BACKEND, Fault, Sighting, described, in_generated_code
from verifier.checks.lab import Lab, around, generated, interpreted
from verifier.spark.results import Step, short_name
from verifier.spark.session import EXCLUDED_RULES, Setup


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
