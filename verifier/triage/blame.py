"""Narrows a mismatch down to the one rule, or the part that is no rule, that is at fault."""

from __future__ import annotations

from dataclasses import replace

from verifier.oracles.codegen import CodegenOracle
from verifier.oracles.compare.comparator import Comparator, Modelled
from verifier.oracles.jobs.variation import Variation
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.model import ModelOracle
from verifier.oracles.oracle import Mismatch
from verifier.oracles.physical import PhysicalOracle
from verifier.oracles.step import StepOracle
from verifier.oracles.toggle import ToggleOracle
from verifier.spark.executor import EVERY_RULE, around, generated, interpreted
from verifier.spark.results import Step, short_name
from verifier.spark.session import Setup
from verifier.spark.switches import EXCLUDED_RULES, NO_AQE, NO_BROADCAST, NO_CODEGEN, NO_ELIMINATION


def blamed(mismatch: Mismatch, comparator: Comparator) -> Mismatch:
    """As the oracle sees it that says most about it. One that nothing explains stays as it is."""
    if isinstance(mismatch.oracle, ToggleOracle):
        mismatch = _step_at_fault(comparator, mismatch.setup, mismatch.index) or mismatch
    if isinstance(mismatch.oracle, ToggleOracle | CodegenOracle):
        return _physical_operator(mismatch, comparator) or mismatch
    if isinstance(mismatch.oracle, StepOracle) and mismatch.step and not mismatch.step.nested:
        step = mismatch.step
        return _non_excludable_rule(mismatch, step, comparator) or _backends(mismatch, step, comparator) or mismatch
    return mismatch


def _physical_operator(mismatch: Mismatch, comparator: Comparator) -> Mismatch | None:
    """Where Spark's operators go wrong with no generated code, and no rule led to that, it is for real jobs to say."""
    executor, index = comparator.executor, mismatch.index
    if mismatch.order_dependent or comparator.tolerance.one_pass:
        return None
    handle = executor.optimized(mismatch.setup).value.handle
    if not comparator.differs(
        executor.unoptimized, replace(generated(handle), settings=NO_CODEGEN + NO_ELIMINATION), index
    ):
        return None
    for settings in ((), NO_BROADCAST + NO_AQE):
        found = PhysicalOracle(Variation(settings), also_in_memory=True).recheck(mismatch, comparator, index)
        if found:
            return found
    return None


def _step_at_fault(comparator: Comparator, setup: Setup, index: int) -> Mismatch | None:
    """The step after which the plan stays wrong. The search is from the end, since a rule can undo a wrong step."""
    executor = comparator.executor
    planned = executor.optimized(setup, EVERY_RULE).value
    for step in reversed([step for step in planned.steps if not step.nested]):
        before = interpreted(step.before_handle)
        if executor.run(before).planned and not comparator.differs(executor.unoptimized, before, index):
            if (kind := comparator.step_differs(step, index)) is None:
                return None
            rule = _rule_in_subquery(comparator, setup, planned.steps, index) if step.optimizes_subqueries else None
            oracle = StepOracle(step.rule, short_name(rule or step.rule))
            return oracle.mismatch(comparator, setup, planned, step, kind, index)
    return None


def _rule_in_subquery(comparator: Comparator, setup: Setup, steps: list[Step], index: int) -> str | None:
    executor, inner = comparator.executor, [step for step in steps if step.nested]
    if wrong := next((step for step in inner if comparator.step_differs(step, index)), None):
        return wrong.rule
    # A correlated subquery cannot run alone.
    for rule in dict.fromkeys(step.rule for step in reversed(inner)):
        without = executor.optimized(setup.with_settings(((EXCLUDED_RULES, rule),))).value
        if not comparator.differs(executor.unoptimized, interpreted(without.handle), index):
            return rule
    return None


def _non_excludable_rule(mismatch: Mismatch, step: Step, comparator: Comparator) -> Mismatch | None:
    """Both sides of a step run through the non-excludable rules, and a right step may lead one of those astray."""
    if mismatch.kind is not Kind.WRONG_RESULT or not comparator.tolerance.reshaped:
        return None
    index, after = mismatch.index, Modelled(step.after_handle)
    if comparator.outcome(after, index).error or comparator.differs(after, interpreted(step.before_handle), index):
        return None
    return ModelOracle.check(comparator, mismatch.setup, index)


def _backends(mismatch: Mismatch, step: Step, comparator: Comparator) -> Mismatch | None:
    """A step that gives what generated code gave all along has only uncovered a disagreement of the backends."""
    if mismatch.kind not in (Kind.WRONG_RESULT, Kind.NEW_ERROR) or comparator.tolerance.nondeterministic:
        return None
    index, (before, _) = mismatch.index, around(step)
    compiled = generated(before.plan, elimination=False)
    actual = comparator.outcome(compiled, index)
    if actual.result != mismatch.actual.result or comparator.differs(before, compiled, index) is not Kind.WRONG_RESULT:
        return None
    setup = mismatch.setup.with_settings(((EXCLUDED_RULES, step.rule),))
    return Mismatch(CodegenOracle(), Kind.BACKEND_MISMATCH, Component.BACKEND, setup, index, mismatch.expected, actual)
