"""Runs a generated case in the reference interpreter, which costs a tenth of Spark's physical plans.

A case on which all runs agree needs no others. Any difference, and anything that the interpreter cannot run, goes to
the oracles and to Spark's own operators. So nothing here makes a finding.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Component, Kind
from verifier.spark.executor import Executor, by_reference, generated
from verifier.spark.results import Planned, Step
from verifier.spark.session import Execution

_UNKNOWN = "No reference for"
_STRIDE = 3
"""Spark writes the code of such a plan anew for each database, so generated code gets only some."""


class Screen:
    def __init__(
        self,
        comparator: Comparator,
        plans: Sequence[Planned],
        steps: Sequence[Step],
        *,
        generates_code: bool,
        sparingly: bool = False,
    ) -> None:
        """It starts the runs."""
        self._comparator, executor = comparator, comparator.executor
        self.unoptimized = by_reference(executor.unoptimized.plan)
        self._plans = plans
        stride = _STRIDE if sparingly and comparator.tolerance.reshaped else 1
        self._wholes = [by_reference(plan.handle) for plan in plans]
        self._wholes += [replace(generated(plan.handle), stride=stride) for plan in plans if generates_code]
        executor.start(self.unoptimized, *self._wholes, *(run for step in steps for run in _around(step)))

    @property
    def clears_query(self) -> bool:
        return all(self._agree(self.unoptimized, run, whole=True) for run in self._wholes)

    def suspect(self) -> tuple[str, int] | None:
        """A database on which the optimized plan goes wrong, with the first rule after which it does, if one shows."""
        comparator, executor, [planned] = self._comparator, self._comparator.executor, self._plans
        optimized = by_reference(planned.handle)
        got = executor.run(optimized).outcomes
        # Errors that only come of another order of evaluation are common, and ordinary cases meet enough of them.
        differing = differing_databases(executor, planned)
        for index in differing if executor.run(optimized).planned else [0]:
            error = got[index].error
            if error and error.is_internal and _UNKNOWN not in error.message and self.can_run(self.unoptimized):
                return Kind.NEW_ERROR, index
        wrong_rows = (i for i in differing if not got[i].error and comparator.differs(self.unoptimized, optimized, i))
        first = next(wrong_rows, None)
        return None if first is None else (self._first_wrong_rule(first), first)

    def _first_wrong_rule(self, index: int) -> str:
        comparator, executor, [planned] = self._comparator, self._comparator.executor, self._plans
        steps = [step for step in planned.steps if not step.nested]
        afters = executor.run_once(index, *(by_reference(step.after_handle) for step in steps))
        wrong = (
            s.rule
            for s, after in zip(steps, afters, strict=True)
            if not after.error and comparator.differs(self.unoptimized, after, index)
        )
        return next(wrong, Component.UNKNOWN)

    def clears_step(self, step: Step) -> bool:
        return self._agree(*_around(step), whole=not step.nested)

    def can_run(self, execution: Execution) -> bool:
        """An error with no class may be the interpreter's own, and two of those would seem to agree."""
        run = self._comparator.executor.run(execution)
        return run.planned and not any(outcome.error and outcome.error.is_internal for outcome in run.outcomes)

    def _agree(self, expected: Execution, actual: Execution, *, whole: bool) -> bool:
        can_tell = self.can_run(expected) and self.can_run(actual)
        return can_tell and not self._comparator.first_differences(expected, actual, whole=whole)


def differing_databases(executor: Executor, planned: Planned) -> list[int]:
    """Those on which the query has rows, and its optimized plan has others or none. Both may be right."""
    executions = by_reference(executor.unoptimized.plan), by_reference(planned.handle)
    executor.start(*executions)
    wanted, got = map(executor.run, executions)
    pairs = enumerate(zip(wanted.outcomes, got.outcomes, strict=True)) if got.planned else ()
    return [
        i for i, (one, other) in pairs if one.result and not (other.result and one.result.is_same_bag(other.result))
    ]


def _around(step: Step) -> tuple[Execution, Execution]:
    return by_reference(step.before_handle), by_reference(step.after_handle)
