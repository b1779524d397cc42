"""What a large batch does not do again for a case that is like an earlier one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from verifier.ir.trees import Expr, Plan


class Economy:
    """`job_share` scales the share of cases that run as real jobs."""

    def __init__(self, job_share: float) -> None:
        self.job_share = job_share
        self._seen: set[Hashable] = set()

    def has_new_shape(self, plan: Plan) -> bool:
        """Whether Spark would generate a piece of code for it that it has for no plan so far."""
        known = len(self._seen)
        self._seen.update(_shapes(plan))
        return len(self._seen) > known


def _shapes(plan: Plan) -> Iterator[Hashable]:
    for node in plan.walk():
        yield node.op, node.fields.get("joinType"), *(child.op for child in node.children)
    calls = [e for e in plan.nodes() if e.args]
    uses = Counter(arg for e in calls for arg in e.args if arg.args)
    for e in calls:
        yield e.op, e.name, e.args[0].type, e.fields.get("mode"), e.fields.get("functionName")
        for position, arg in enumerate(e.args[:3]):
            yield e.op, position, _kind(arg, is_shared=uses[arg] > 1)


def _kind(operand: Expr, *, is_shared: bool) -> str:
    """Code is written otherwise for a constant, for a value that cannot be NULL, and for a common subexpression."""
    if operand.op == "Literal":
        return "NULL" if operand.value is None else "constant"
    return "shared" if is_shared else "NOT NULL" if operand.fields.get("nullable") == "false" else ""
