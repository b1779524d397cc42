"""One step of one rule: the plans before and after it are run, and must agree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.evaluation_order import is_order_dependent
from verifier.oracles.kinds import Kind, Visibility
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.subject import Scope
from verifier.oracles.trial import Trial
from verifier.spark.executor import around, interpreted
from verifier.spark.results import Planned, Step, short_name
from verifier.spark.session import Setup


@dataclass(frozen=True)
class StepOracle(Oracle):
    name = "step"

    rule: str
    blame: str
    """For the step that optimizes subqueries, the rule that went wrong within it."""
    narrow: tuple[tuple[str, str], ...] = ()

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        for step in trial.steps_to_run:
            # The rules answer for what they do inside a subquery, and the whole query shows that too.
            if trial.subject.scope is Scope.RULE or not step.optimizes_subqueries:
                oracle = cls(step.rule, short_name(step.rule), tuple(trial.subject.narrow.items()))
                yield from oracle._find_in(trial, step)

    def _find_in(self, trial: Trial, step: Step) -> Iterator[Mismatch]:
        comparator, executor = trial.comparator, trial.executor
        before, after = around(step)
        kinds = comparator.first_differences(before, after, whole=not step.nested)
        for kind in kinds:
            wrong = [i for i in executor.smallest_first if comparator.step_differs(step, i) is kind]
            index = max(wrong, key=lambda i: _visibility(comparator, trial.planned, i))
            is_hidden = _visibility(comparator, trial.planned, index) is Visibility.STEP
            if is_hidden and not executor.run(after).planned and step.error is None:
                continue  # A plan between two rules need not be one that can run.
            trial.explained.update(wrong)
            # A wrong value takes other rows to whatever raises further up, and that is the same fault.
            if kind is Kind.WRONG_RESULT or Kind.WRONG_RESULT not in kinds:
                yield self.mismatch(comparator, trial.setup, trial.planned, step, kind, index)

    def mismatch(
        self, comparator: Comparator, setup: Setup, planned: Planned, step: Step, kind: Kind, index: int
    ) -> Mismatch:
        before, after = around(step)
        return Mismatch(
            self,
            kind,
            self.blame,
            setup,
            index,
            comparator.outcome(before, index),
            comparator.outcome(after, index),
            step,
            is_order_dependent(comparator, kind, before, after, index, step),
            _visibility(comparator, planned, index),
        )

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        executor = comparator.executor
        planned = executor.optimized(mismatch.setup, [self.rule], dict(self.narrow)).value
        if planned.steps:
            steps = (run for step in planned.steps for run in around(step))
            executor.start(*steps, executor.unoptimized, interpreted(planned.handle))
        for step in planned.steps:
            if comparator.step_differs(step, index) is mismatch.kind:
                return self.mismatch(comparator, mismatch.setup, planned, step, mismatch.kind, index)
        return None

    def is_gone(self, mismatch: Mismatch, comparator: Comparator) -> bool:
        # If the step's fault reached the result, what matters is that it no longer does. A later step may undo it.
        return mismatch.visibility is not Visibility.STEP or super().is_gone(mismatch, comparator)


def _visibility(comparator: Comparator, planned: Planned, index: int) -> Visibility:
    return comparator.visibility(comparator.executor.unoptimized, interpreted(planned.handle), index)
