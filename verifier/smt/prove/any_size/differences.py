"""The smallest parts in which two plans differ. All around them does the same to the same rows."""

from __future__ import annotations

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.fields import unknown_fields
from verifier.smt.prove.any_size import orders
from verifier.smt.prove.any_size.preparation import is_seen_through

_Parts = list[tuple[Plan, Plan]]


def differing_parts(before: Plan, after: Plan) -> _Parts:
    """By the plans' very ids, so it finds most in the steps of a rule."""
    # A part that reads a CTE does not see that it is sorted.
    is_sorted = any(node.op in ("Sort", "UnionLoop") for cte in before.ctes.values() for node in cte.walk())
    return [(before, after)] if is_sorted else _parts(before, after)


def _parts(before: Plan, after: Plan) -> _Parts:
    if before is after:
        return []
    inner = _inner_pairs(before, after)
    if inner is None or any(_columns(old) != _columns(new) for old, new in inner):
        return [(before, after)]
    return list(dict.fromkeys(part for pair in inner for part in _parts(*pair)))


def _columns(plan: Plan) -> list[object]:
    return [(column.id, column.type) for column in plan.output]


def _inner_pairs(before: Plan, after: Plan) -> _Parts | None:
    """Their inputs and subqueries, if they differ in nothing else and only the rows of those matter."""
    outlines = [
        (n.op, n.fields, n.rows, len(n.children), {name: len(p) for name, p in n.parts.items()})
        for n in (before, after)
    ]
    if not before.children or outlines[0] != outlines[1] or not (_ignores_layout(before) and _ignores_layout(after)):
        return None
    pairs = list(zip(before.children, after.children, strict=True))
    expressions = zip(before.expressions, after.expressions, strict=True)
    return pairs if all(_is_alike(old, new, pairs) for old, new in expressions) else None


def _ignores_layout(node: Plan) -> bool:
    if node.op in ("WithCTE", "CTERelationDef"):
        return not unknown_fields(node) and (node.op == "WithCTE" or not orders.is_partitioned(node))
    if node.op in orders.LIMITS:
        return not unknown_fields(node) and (node.is_ordered or not orders.has_layout(node))
    return is_seen_through(node) or (
        node.op in ("Window", "WindowGroupLimit") and not orders.has_layout(node.children[0])
    )


def _is_alike(old: Expr, new: Expr, subqueries: _Parts) -> bool:
    """But for the plans in them, which it adds to `subqueries`."""
    if old is new or (old.is_column and new.is_column):
        return old is new or (old.id, old.type) == (new.id, new.type)
    outlines = [(e.op, e.type, e.fields, repr(e.value), len(e.args), len(e.plans)) for e in (old, new)]
    if outlines[0] != outlines[1]:
        return False
    subqueries += zip(old.plans, new.plans, strict=True)
    return all(_is_alike(a, b, subqueries) for a, b in zip(old.args, new.args, strict=True))
