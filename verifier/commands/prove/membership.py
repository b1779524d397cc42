"""Spark turns an IN subquery into a flag that a join sets, so where SQL has NULL it gives false."""

from __future__ import annotations

from verifier.ir.trees import Expr, Plan, expr, literal
from verifier.ir.types import BOOLEAN


def with_null_as_false(plan: Plan) -> Plan:
    """The same plan, if each IN subquery stands where NULL and false are alike."""
    return plan.rebuilt(
        [with_null_as_false(child) for child in plan.children],
        lambda root: _condition(root) if root is plan.condition else _value(root),
    )


def _condition(e: Expr) -> Expr:
    """Spark moves each NOT down to the IN, and has a join of its own for NOT IN."""
    if e.op in ("And", "Or", "Not"):
        return e.with_args([_condition(arg) for arg in e.args])
    return _within(e)


def _value(e: Expr) -> Expr:
    if e.op == "InSubquery" or (e.op == "Not" and e.args[0].op == "InSubquery"):
        return expr("Coalesce", BOOLEAN, [_condition(e), literal(value=False, type=BOOLEAN)], name="coalesce")
    return _within(e)


def _within(e: Expr) -> Expr:
    args, plans = [_value(arg) for arg in e.args], [with_null_as_false(plan) for plan in e.plans]
    return expr(e.op, e.type, args, e.fields, e.value, plans, e.name)
