"""A table that a script writes has the rows of its query. It keeps no order, and all of it is computed."""

from __future__ import annotations

from functools import cache

from verifier.ir.trees import Plan
from verifier.smt.encode.fields import check_fields
from verifier.smt.prove.any_size.preparation import with_plans
from verifier.smt.prove.any_size.shapes import is_label


def result_table(plan: Plan) -> Plan | None:
    """The written table that the plan gives whole."""
    ids = [column.id for column in plan.output]
    while is_label(plan) or (plan.op == "Project" and [c.id for c in plan.children[0].output] == ids):
        if not is_label(plan) and not all(e.is_column for e in plan.expressions):
            return None
        plan = plan.children[0]
    return plan if plan.op == "Stored" else None


def tables_read(plan: Plan) -> list[Plan]:
    """An error in one of these ends the script, whichever of its rows and columns are read."""
    result = result_table(plan)
    return list(dict.fromkeys(node for node in plan.walk() if node.op == "Stored" and node is not result))


def as_queries(root: Plan) -> Plan:
    """A table that is filled in some order stays, so that nothing counts on that order."""

    @cache
    def unwritten(node: Plan) -> Plan:
        if node.op == "Stored" and node.children[0].final_sort is None:
            check_fields(node)
            return unwritten(node.children[0])
        return node.rebuilt(list(map(unwritten, node.children)), lambda e: with_plans(e, lambda _, own: unwritten(own)))

    return unwritten(root) if any(node.op == "Stored" for node in root.walk()) else root


def as_result(plan: Plan) -> Plan:
    """For a plan whose order is no longer asked for."""
    table = result_table(plan)
    return table.children[0] if table else plan
