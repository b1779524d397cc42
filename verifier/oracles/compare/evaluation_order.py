"""Whether a fault comes only of an order of evaluation that Spark does not promise."""

from __future__ import annotations

from dataclasses import replace

from verifier.ir.trees import Plan
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Kind
from verifier.spark.results import Step
from verifier.spark.session import Execution


def is_order_dependent(
    comparator: Comparator, kind: Kind, expected: Execution, actual: Execution, index: int, step: Step | None = None
) -> bool:
    executor, got = comparator.executor, comparator.outcome(actual, index)
    if kind is Kind.EXTRA_EVALUATION:
        # The extra evaluations are just those that AND, OR or a NULL would have skipped.
        [eager] = executor.run_once(index, replace(expected, eager=True))
        return all(count <= eager.evaluations.get(place, 0) for place, count in got.evaluations.items())
    if got.error is None or got.error.is_internal:
        return False
    if actual.interpret:
        [lenient] = executor.run_once(index, replace(actual, lenient=True))
        if not lenient.error and not comparator.differs(expected, lenient, index):
            return True  # A conjunct raised on a row that another one rejects.
    if comparator.raises_eagerly(expected, got, index):
        return True
    before, after = executor.trees_around(step) if step else (None, None)
    return before is not None and after is not None and _only_moves_conditions(before, after)


def _only_moves_conditions(before: Plan, after: Plan) -> bool:
    def layout(plan: Plan) -> list[tuple[str, int]]:
        return [(node.op, len(node.condition.split("And")) if node.condition else 0) for node in plan.walk()]

    def computed(plan: Plan) -> set[object]:
        return {e for node in plan.walk() if node.op == "Project" for e in node.expressions if not e.is_column}

    return layout(before) != layout(after) and computed(after) <= computed(before)
