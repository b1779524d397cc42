"""What a batch does not do again for a case that is like an earlier one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from verifier.ir.trees import Expr, Plan

_ROW_BY_ROW = ("Project", "Filter", "Slot", "SubqueryAlias", "View", "LocalRelation")
_WRAPPERS = ("AggregateExpression", "WindowExpression", "WindowSpecDefinition", "SortOrder")
_KEYS = ("groupingExpressions", "partitionSpec")


class Economy:
    """`share` scales that of the cases which get the costly oracles: real jobs, and identities."""

    def __init__(self, share: float, *, spares_code: bool = True) -> None:
        self.share, self.spares_code = share, spares_code
        self._seen: set[Hashable] = set()

    def generates_code_for(self, plan: Plan) -> bool:
        """Whether Spark would write a piece of code for it that it has for no plan so far."""
        known = len(self._seen)
        self._seen.update(_shapes(plan) if self.spares_code else ())
        return len(self._seen) > known or not self.spares_code


def _shapes(plan: Plan) -> Iterator[Hashable]:
    """Code for rows one by one costs a fifth of that for other plans, so new scalar expressions count only there."""
    nodes = list(plan.walk())
    for node in nodes:
        yield from ((node.op, node.fields.get("joinType"), c.op) for c in node.children if c.op not in _ROW_BY_ROW)
        yield from ((node.op, key.type.name, key.type.collation) for name in _KEYS for key in node.parts.get(name, ()))
        if node.op == "Join" and "HintInfo" in node.fields.get("hint", ""):
            yield (
                node.fields["joinType"],
                node.fields["hint"],
                node.condition is not None and node.condition.op == "And",
            )
    is_cheap = all(node.op in (*_ROW_BY_ROW, "Join") for node in nodes)
    calls = [e for e in plan.nodes() if e.args and (is_cheap or (not e.is_scalar and e.op not in _WRAPPERS))]
    uses = Counter(arg for e in calls for arg in e.args if arg.args)
    for e in calls:
        first = e.args[0].type
        yield e.op, e.fields.get("functionName"), first.name, first.collation, e.fields.get("mode")
        yield from ((e.op, kind) for arg in e.args if (kind := _kind(arg, is_shared=uses[arg] > 1)))


def _kind(operand: Expr, *, is_shared: bool) -> str:
    """Code is written otherwise for a constant, for a value that cannot be NULL, and for a common subexpression."""
    if operand.op == "Literal":
        return "NULL" if operand.value is None else "constant"
    return "shared" if is_shared else "NOT NULL" if operand.fields.get("nullable") == "false" else ""
