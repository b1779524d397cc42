"""Names the cause of a fault in a way that does not depend on the case that showed it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from verifier.checks.faults import ELIMINATION, Fault, Sighting
from verifier.checks.lab import Lab, around
from verifier.ir.trees import Expr, Plan
from verifier.ir.types import DataType

_FAMILIES = {
    "arithmetic": "Add Subtract Multiply",
    "division": "Divide IntegralDivide Remainder Pmod",
    "comparison": "EqualTo EqualNullSafe LessThan LessThanOrEqual GreaterThan GreaterThanOrEqual",
    "logic": "And Or Not",
    "conditional": "If CaseWhen",
    "membership": "In InSet",
    "case conversion": "Upper Lower",
    "null test": "IsNull IsNotNull",
    "column": "AttributeReference",
    "constant": "Literal",
    "With": "Let",
}
_FAMILY = {op: family for family, ops in _FAMILIES.items() for op in ops.split()}
ADDS = "adds a"
_PLUMBING = ("Alias", "AttributeReference", "Literal")
_SCAFFOLDING = ("Project", "SubqueryAlias", "View", "Slot")


def finding_id(fault: Fault, cause: str) -> str:
    return hashlib.sha256(f"{fault.kind}|{fault.blame}|{cause}".encode()).hexdigest()[:6]


def changes(lab: Lab, sighting: Sighting) -> frozenset[str]:
    """What the faulty step rewrote. Once the case is minimal, that is its cause."""
    fault = sighting.fault
    if fault.order_dependent:
        return frozenset(["order of evaluation"])
    if sighting.step is None:
        return frozenset([ELIMINATION] if fault.blame == ELIMINATION else functions(lab.tree))
    before, after = lab.spark.trees(*(run.plan for run in around(sighting.step)))
    if before is None or after is None:
        return frozenset([f"throws {fault.error}"])
    return frozenset(_rewritten(before, after)) or frozenset(["plan"])


def _family(e: Expr) -> str:
    return _FAMILY.get(e.op, e.name or e.op)


def _kind(type: DataType) -> str:
    return "float" if type.is_floating else "collated string" if type.collation else ""


def functions(plan: Plan) -> set[str]:
    return {_family(node) for node in plan.nodes() if node.op not in _PLUMBING} or {"plan"}


def _height(plan: Plan) -> int:
    return 1 + max(map(_height, plan.children), default=0)


def _rewritten(before: Plan, after: Plan) -> Iterator[str]:
    if before is after:
        return
    old, new = before.expressions, after.expressions
    if after.children and (after.children[0] is before or (_height(after) > _height(before) and after.op != before.op)):
        yield f"{ADDS} {after.op}"
        yield from _rewritten(before, after.children[0])
    elif before.op == after.op and len(before.children) == len(after.children) and len(old) == len(new):
        if before.fields.get("joinType") != after.fields.get("joinType"):
            yield "Join"
        for one, other in zip(old, new, strict=True):
            yield from _replaced(one, other)
        for child, other_child in zip(before.children, after.children, strict=True):
            yield from _rewritten(child, other_child)
    elif before.op not in _SCAFFOLDING:
        yield before.op


def _replaced(before: Expr, after: Expr) -> Iterator[str]:
    """The innermost node that holds each change."""
    if before is after:
        return
    old, new = before.split("And"), after.split("And")
    if set(old) < set(new):
        yield from (f"new {_family(conjunct)}" for conjunct in new if conjunct not in old)
        return
    if before.op == after.op and len(before.args) == len(after.args):
        differing = [(a, b) for a, b in zip(before.args, after.args, strict=True) if a is not b]
        # Where operands were regrouped, the change is in this node and not in any one of them.
        if differing and (len(differing) == 1 or _family(before) != "arithmetic"):
            for one, other in differing:
                yield from _replaced(one, other)
            return
    yield f"{_kind(before.type) if before.is_column else ''} {_family(before)}".strip()
