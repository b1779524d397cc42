"""Turns the order of a plan's rows into columns, so that equal bags are in equal orders."""

from __future__ import annotations

from dataclasses import dataclass

from verifier.ir.trees import Expr, Plan, column, expr, plan, where
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.fields import check_fields
from verifier.smt.prove.any_size.shapes import is_label

LIMITS = ("GlobalLimit", "LocalLimit", "Offset")
_PARTITION = ("Repartition", "RepartitionByExpression", "RebalancePartitions")
_LAY_OUT_ROWS = ("Sort", "Window", "Union", "Generate", "CTERelationRef", *_PARTITION)
CUT = "Cut"
"""A limit or offset whose `keys` say in which order it counts."""


@dataclass(frozen=True)
class Keyed:
    """The plan has these keys after its own columns."""

    plan: Plan
    keys: tuple[Expr, ...] = ()
    directions: tuple[tuple[str, str], ...] = ()


def selecting(columns: list[Expr], child: Plan) -> Plan:
    output = [e if e.is_column else column(e.fields["name"], e.type, id=e.id) for e in columns]
    return plan("Project", [child], {"projectList": columns}, {}, output)


def most_rows(node: Plan) -> float:
    below = [most_rows(child) for child in node.children]
    amount = node.expressions[0].value if node.op == "GlobalLimit" else None
    if isinstance(amount, int):
        return min(amount, *below)
    if node.op == "OneRowRelation" or (node.op == "Aggregate" and not node.parts.get("groupingExpressions")):
        return 1
    keeps_or_drops = node.op in ("Project", "Filter", "Sort", "Union", "Aggregate", "Distinct", *LIMITS) or is_label(
        node
    )
    return sum(below) if keeps_or_drops else float("inf")


def keyed(node: Plan) -> Keyed:
    """With no keys if its rows are in no order that matters."""
    if node.final_sort is None or most_rows(node) <= 1:
        return Keyed(node)
    if not node.is_ordered:
        raise NotModelledError("SORT BY")
    return _keyed(node)


def _keyed(node: Plan) -> Keyed:
    check_fields(node)
    if node.op == "Sort":
        orders = [order for order in node.parts["order"] if not order.args[0].is_constant]
        names = [f"key {node.serial} {i}" for i in range(len(orders))]
        keys = [expr("Alias", o.type, o.args[:1], {"name": n, "id": n}) for o, n in zip(orders, names, strict=True)]
        both = selecting([*node.output, *keys], node.children[0])
        return Keyed(
            both,
            both.output[len(node.output) :],
            tuple((o.fields["direction"], o.fields["nullOrdering"]) for o in orders),
        )
    if node.op in LIMITS:
        return cut(node, _keyed(_beneath(node)))
    below = _keyed(node.children[0])
    if node.op == "Project":
        whole = selecting([*node.expressions, *below.keys], below.plan)
    elif node.condition is not None:
        whole = where(node.condition, below.plan)
    else:
        whole = selecting([*node.output, *below.keys], below.plan)
    return Keyed(whole, below.keys, below.directions)


def _beneath(limit: Plan) -> Plan:
    """A LIMIT is a global one over a local one."""
    child = limit.children[0]
    is_pair = limit.op == "GlobalLimit" and child.op == "LocalLimit" and child.expressions == limit.expressions
    return child.children[0] if is_pair else child


def cut(limit: Plan, below: Keyed | None = None) -> Keyed:
    check_fields(limit)
    source, amount = _beneath(limit), limit.expressions[0].value
    below = below or keyed(source)
    if not isinstance(amount, int):
        raise NotModelledError("a limit or an offset is no constant")
    if limit.op != "Offset" and amount >= most_rows(source):
        return below
    if not below.keys and has_layout(source) and (amount or limit.op == "Offset"):
        raise NotModelledError("a limit of rows that may be in some order")
    fields = {"kind": limit.op, "amount": str(amount), "directions": repr(below.directions)}
    return Keyed(plan(CUT, [below.plan], {"keys": below.keys}, fields, below.plan.output), below.keys, below.directions)


def has_layout(node: Plan) -> bool:
    """Whether its author may count on the order or the partitions of its rows, though SQL does not promise them."""
    return any(below.op in _LAY_OUT_ROWS or len(below.rows) > 1 for below in node.walk())


def is_partitioned(node: Plan) -> bool:
    return any(below.op in _PARTITION for below in node.walk())
