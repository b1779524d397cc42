"""An aggregate against an equivalent query. Both run unoptimized, so this sees the analyzer and the functions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.ir.case import Case, Settings
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.identities.holes import Filling, fillings, may_have_fillings
from verifier.oracles.identities.table import IDENTITIES, Identity
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.oracle import Mismatch, Oracle, stored_outcome
from verifier.oracles.subject import Scope
from verifier.oracles.trial import Trial
from verifier.spark.executor import Executor, by_reference, interpreted
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Execution, Setup

_MOST_FOR_A_QUERY, _MOST_FOR_A_GENERATED_CASE = 6, 2
_SHARE_OF_CASES = 0.15


@dataclass(frozen=True)
class IdentityOracle(Oracle):
    name = "identity"

    identity: Identity
    query: str = ""
    equivalent: str = ""
    """The identity's two sides, filled in."""

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        for identity, filling in _to_try(trial):
            if mismatch := cls(identity)._check(trial.comparator, trial.setup, filling, trial.executor.smallest_first):
                yield mismatch

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        found = (self._check(comparator, mismatch.setup, filling, [index]) for filling in _fillings(comparator))
        return next(filter(None, found), None)

    def _check(self, comparator: Comparator, setup: Setup, filling: Filling, indexes: Sequence[int]) -> Mismatch | None:
        executor, identity = comparator.executor, self.identity
        databases = [executor.databases[index] for index in indexes]
        pivot_type = _pivot_type(executor, filling) if "{v}" in identity.query else ""
        sides = filling.fill(identity.query, pivot_type), filling.fill(identity.equivalent, pivot_type)
        with executor.of_query(sides[0], databases) as left, executor.of_query(sides[1], databases) as right:
            if not (left.is_accepted and right.is_accepted):
                return None
            judge = Comparator(right)
            for position, index in enumerate(indexes):
                expected, actual = (side.outcome(side.unoptimized, position) for side in (right, left))
                if _disagree(judge, actual, position) and Comparator(left).is_steady(position):
                    oracle, blame = IdentityOracle(identity, *sides), identity.blame
                    if _gives(judge, by_reference(right.unoptimized.plan), actual, position):
                        # By SQL's definitions the identity holds, so Spark runs the equivalent query wrongly.
                        if _gives(judge, interpreted(right.optimized(setup).value.handle), actual, position):
                            continue  # Only with the optimizer off, where no user meets it.
                        oracle, blame = IdentityOracle(identity, sides[1], sides[0]), Component.UNKNOWN
                        expected, actual = actual, expected
                    expected = replace(expected, names=actual.names, types=actual.types)
                    return Mismatch(oracle, Kind.WRONG_RESULT, blame, setup, index, expected, actual)
        return None

    def run_end_to_end(
        self, mismatch: Mismatch, comparator: Comparator, settings: Settings
    ) -> tuple[Outcome, Outcome] | None:
        executor = comparator.executor
        with (
            executor.of_query(self.query, executor.databases) as left,
            executor.of_query(self.equivalent, executor.databases) as right,
        ):
            actual = stored_outcome(Comparator(left), mismatch.setup, 0, settings)
            return (mismatch.expected, actual) if actual and _disagree(Comparator(right), actual, 0) else None

    def case_to_show(self, case: Case) -> Case:
        return replace(case, query=self.query)

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        return ["disagrees with an equivalent query"]

    @property
    def is_named_by_operators(self) -> bool:
        return False


def _disagree(right: Comparator, actual: Outcome, index: int) -> bool:
    """The two may differ in their errors and in the width of their numbers."""
    expected = right.outcome(right.executor.unoptimized, index)
    if expected.error or actual.error:
        return False
    return not right.is_same_bag(expected, actual) and right.is_steady(index)


def _gives(comparator: Comparator, execution: Execution, answer: Outcome, index: int) -> bool:
    outcome = comparator.outcome(execution, index)
    return not outcome.error and comparator.is_same_bag(outcome, answer)


def _fillings(comparator: Comparator) -> list[Filling]:
    case, tolerance = comparator.executor.case, comparator.tolerance
    if case.frame or tolerance.nondeterministic or tolerance.unseeded or not may_have_fillings(case.query):
        return []
    return fillings(case.query, comparator.executor.spark.outline(case.query))


def _to_try(trial: Trial) -> list[tuple[Identity, Filling]]:
    """A user's query answers for its own functions. A generated one has few, so it lends its arguments to all."""
    scope = trial.subject.scope
    random = trial.budget.random(trial.executor.case.query, "identities")
    is_spared = trial.economy is not None and random.random() >= _SHARE_OF_CASES * math.sqrt(trial.economy.share)
    if scope is Scope.RULE or is_spared or not (found := _fillings(trial.comparator)):
        return []
    if scope is Scope.OPTIMIZER:
        return [(identity, random.choice(found)) for identity in random.sample(IDENTITIES, _MOST_FOR_A_GENERATED_CASE)]
    return [(i, filling) for i in IDENTITIES for filling in found if i.words & filling.words][:_MOST_FOR_A_QUERY]


def _pivot_type(executor: Executor, filling: Filling) -> str:
    """PIVOT casts each value to the type of its column, where a comparison might cast the column."""
    with executor.of_query(filling.fill("SELECT j FROM {rows}"), []) as keys:
        return keys.analyze().columns[0][1].sql if keys.is_accepted else ""
