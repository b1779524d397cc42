"""What SQL leaves to the engine in one query, so that two right answers may differ in it."""

from __future__ import annotations

from dataclasses import dataclass

from verifier.ir.trees import Plan

_ONE_PASS = ("Project", "Stored", "Filter", "SubqueryAlias", "View", "Slot", "LocalRelation", "OneRowRelation", "Range")
_GROUPING = ("Aggregate", "Distinct", "Deduplicate", "Except", "Intersect", "Window")
_ORDER_SENSITIVE = (*_GROUPING, "Sort", "LocalLimit", "Offset", "Tail", "Sample")
_LIMITS = ("LocalLimit", "Offset", "Tail")
_KEEPS_ROWS = ("Project", "SubqueryAlias", "View", "Sort", "GlobalLimit", "ResolvedHint")
_ORDER_FREE = ("Count", "Min", "Max", "Sum", "Average", "Rank", "DenseRank")


@dataclass(frozen=True)
class Tolerance:
    ordered: bool = False
    """It ends in ORDER BY."""
    order_sensitive: bool = False
    """Its result may follow the order in which rows arrive."""
    one_pass: bool = True
    """Rows meet each nondeterministic call in the order of their table."""
    nondeterministic: bool = False
    unseeded: bool = False
    groups: bool = False
    """Rows are grouped, so either of two equal keys may be shown, and a float sum's last digits may vary."""
    reshaped: bool = False
    """Even unoptimized, it runs only through non-excludable rules that reshape it."""
    same_evaluations: bool = False
    """A nondeterministic call may not be skipped even in a branch."""
    limited: bool = False
    """It has a LIMIT or an OFFSET."""
    chooses_last: bool = False
    """Nothing filters, joins or groups rows once their order has had a say. So a few orders show all that varies."""
    numeric: float = 0
    """How far apart the user lets two numbers be."""

    @staticmethod
    def of(plan: Plan) -> Tolerance:
        ops = {node.op for node in plan.walk()}
        calls = [node for node in plan.nodes() if "place" in node.fields]
        return Tolerance(
            ordered=plan.is_ordered,
            order_sensitive=not ops.isdisjoint(_ORDER_SENSITIVE),
            one_pass=ops <= set(_ONE_PASS),
            nondeterministic=bool(calls),
            unseeded=any("unseeded" in node.fields for node in calls) or "Sample" in ops,
            groups=not ops.isdisjoint(_GROUPING),
            reshaped=not ops.isdisjoint(_GROUPING) or any(node.plans for node in plan.nodes()),
            limited=not ops.isdisjoint(_LIMITS),
            chooses_last=_chooses_last(plan),
        )

    def shared_with(self, plan: Plan) -> Tolerance:
        """For comparing this query with another."""
        other = Tolerance.of(plan)
        either = {
            name: getattr(self, name) or getattr(other, name)
            for name in ("order_sensitive", "nondeterministic", "unseeded", "groups", "reshaped")
        }
        one_pass = self.one_pass and other.one_pass
        return Tolerance(ordered=self.ordered, one_pass=one_pass, same_evaluations=True, **either)


def _chooses(node: Plan) -> bool:
    """Whether the order of its input may decide which rows or values it gives."""
    calls = [e for root in node.expressions for e in root.walk() if e.op in ("AggregateExpression", "WindowExpression")]
    functions = {call.args[0].op for call in calls} - {"AggregateExpression"}
    has_row_frame = any(e.fields.get("frameType") == "RowFrame" for call in calls for e in call.walk())
    return node.op in (*_LIMITS, "Deduplicate", "Sample") or has_row_frame or not functions <= set(_ORDER_FREE)


def _chooses_last(plan: Plan) -> bool:
    top: list[Plan] = []
    while plan.op in (*_KEEPS_ROWS, *_LIMITS, "WithCTE"):
        top.append(plan)
        plan = plan.children[-1]
    if not any(map(_chooses, top)):
        top.append(plan)
    return not any(_chooses(node) for node in [*top, plan][0].walk() if node not in top)


def pushes_to_scans(plan: Plan) -> bool:
    return any(node.op in ("Filter", "Join") for node in plan.walk())
