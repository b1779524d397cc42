"""Spark against the z3 model. A non-excludable rule is in every run of Spark, so only the model can show it wrong."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from verifier.ir.verdict import Verdict
from verifier.oracles.compare.answer import Answer
from verifier.oracles.compare.comparator import Comparator, Modelled
from verifier.oracles.kinds import Kind
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.trial import Trial
from verifier.spark.executor import EVERY_RULE, by_reference, interpreted
from verifier.spark.results import Step, short_name
from verifier.spark.session import Execution, Setup

_GENERATED_DATABASES = 4
"""Each answer of the model costs a call of z3, so it is asked on only so many besides the witnesses."""


@dataclass(frozen=True)
class ModelOracle(Oracle):
    name = "model"

    rule: str

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        comparator, executor = trial.comparator, trial.executor
        right = Modelled(executor.unoptimized.plan)
        for index in _worth_asking(trial):
            final = interpreted(trial.planned.handle)
            if not comparator.differs(right, executor.unoptimized, index) or not comparator.differs(
                right, final, index
            ):
                continue
            if mismatch := cls.check(comparator, trial.setup, index):
                yield mismatch
            else:
                modelled, actual = (Answer.of(comparator.outcome(run, index)) for run in (right, final))
                trial.doubts.append(
                    f"The model and Spark disagree, and no step explains it. The model gives {modelled}, and Spark "
                    f"gives {actual}. Please report this case:\n{executor.case.text(executor.databases[index])}"
                )
            return

    @classmethod
    def check(cls, comparator: Comparator, setup: Setup, index: int) -> Mismatch | None:
        """At the step after which the model no longer gives the query's answer, but the one that Spark gives."""
        planned = comparator.executor.optimized(setup, EVERY_RULE).value
        right, final = Modelled(comparator.executor.unoptimized.plan), interpreted(planned.handle)
        if not comparator.differs(right, final, index):
            return None
        inner: list[Step] = []
        for step in planned.steps:
            after = Modelled(step.after_handle)
            if step.nested:
                inner.append(step)
            elif _is_plainly_right(comparator, right, step, index):
                inner = []
            elif comparator.differs(right, after, index) and not comparator.differs(after, final, index):
                wrong = (s for s in inner if comparator.differs(*_modelled_around(s), index))
                expected, actual = (comparator.outcome(run, index) for run in (right, final))
                blame = short_name(next(wrong, step).rule)
                return Mismatch(cls(step.rule), Kind.WRONG_RESULT, blame, setup, index, expected, actual, step)
            else:
                inner = []
        return None

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        steps = comparator.executor.optimized(mismatch.setup, EVERY_RULE).value.steps
        return self.check(comparator, mismatch.setup, index) if any(s.rule == self.rule for s in steps) else None

    def right_answer(self, comparator: Comparator) -> Execution:
        return Modelled(comparator.executor.unoptimized.plan)


def _is_plainly_right(comparator: Comparator, right: Modelled, step: Step, index: int) -> bool:
    """The reference interpreter spares most steps a call of z3."""
    [after] = comparator.executor.run_once(index, by_reference(step.after_handle))
    return after.error is None and not comparator.differs(right, after, index)


def _modelled_around(step: Step) -> tuple[Modelled, Modelled]:
    return Modelled(step.before_handle), Modelled(step.after_handle)


def _worth_asking(trial: Trial) -> list[int]:
    """Where the reference interpreter differs from Spark. Without that, if a non-excludable rule is not proved."""
    executor, screen = trial.executor, trial.screen
    if trial.is_cleared:
        return []
    if screen and screen.can_run(screen.unoptimized):
        differences = trial.comparator.first_differences(screen.unoptimized, executor.unoptimized)
        return [differences[Kind.WRONG_RESULT]] if Kind.WRONG_RESULT in differences else []
    non_excludable = executor.spark.catalogue(trial.setup).non_excludable
    unproved = [p for step, p in trial.proofs if step.rule in non_excludable and p.verdict is Verdict.UNKNOWN]
    if not unproved or not trial.comparator.tolerance.reshaped:
        return []
    witnesses, by_size = [found for proof in unproved for found in trial.witnesses_of(proof)], executor.smallest_first
    wanted = [index for index in by_size if executor.databases[index] in witnesses]
    wanted += [0] if trial.has_users_rows else []
    return list(dict.fromkeys([*wanted, *by_size[-_GENERATED_DATABASES - 1 : -1]]))
