"""Names the cause of a mismatch, in a way that does not depend on the case that showed it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from verifier.ir.trees import Expr, Plan
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Kind
from verifier.oracles.oracle import Mismatch

# Ids are hashes of the words in this module, and users store ids. To reword one takes a new `baseline.ID_SCHEME`.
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
_PLUMBING = ("Alias", "AttributeReference", "Literal")
_SCAFFOLDING = ("Project", "SubqueryAlias", "View", "Slot")
# One wrong rewrite can give any of these, depending on the rows.
_SYMPTOMS_OF_A_REWRITE = (Kind.NEW_ERROR, Kind.LOST_ERROR, Kind.EXTRA_EVALUATION, Kind.INVALID_PLAN)


@dataclass(frozen=True)
class Change:
    """One thing that the step rewrote, or else one operator of the query."""

    what: str
    detail: str = ""
    """The first scheme of ids did not have it."""
    adds_node: bool = False

    def __str__(self) -> str:
        return f"{self.what} {self.detail}".strip()


_ORDER = Change("order of evaluation")


@dataclass(frozen=True)
class Cause:
    changes: tuple[Change, ...]
    order_dependent: bool = False

    @staticmethod
    def named(what: str) -> Cause:
        return Cause((Change(what),))

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(map(str, self._telling))

    def __str__(self) -> str:
        return ", ".join(self.terms)

    @property
    def first_scheme_text(self) -> str:
        return ", ".join(dict.fromkeys(change.what for change in self._telling if change.what))

    @property
    def added_nodes(self) -> set[Change]:
        return {change for change in self._telling if change.adds_node}

    @property
    def _telling(self) -> tuple[Change, ...]:
        return (_ORDER,) if self.order_dependent else self.changes


def finding_id(kind: Kind, blame: str, cause: str) -> str:
    return first_scheme_id(Kind.WRONG_RESULT if kind in _SYMPTOMS_OF_A_REWRITE else kind, blame, cause)


def first_scheme_id(kind: Kind, blame: str, cause: str) -> str:
    return hashlib.sha256(f"{kind}|{blame}|{cause}".encode()).hexdigest()[:6]


def cause_of(mismatch: Mismatch, comparator: Comparator) -> Cause:
    """What the faulty step rewrote. Once the case is minimal, that is its cause."""
    oracle, query = mismatch.oracle, mismatch.oracle.analyzed_plan(mismatch, comparator)
    if mismatch.step is None:
        operators = _operators(query) if query and oracle.is_named_by_operators else ()
        terms = [*oracle.cause(mismatch, comparator), *operators] or ["plan"]
        return Cause(tuple(map(Change, terms)), mismatch.order_dependent)
    before, after = comparator.executor.trees_around(mismatch.step)
    if before is None or after is None or query is None:
        return Cause((Change(f"throws {mismatch.error}"),), mismatch.order_dependent)
    return Cause(changes_between(before, after, query), mismatch.order_dependent)


def changes_between(before: Plan, after: Plan, query: Plan) -> tuple[Change, ...]:
    changes = sorted(set(_rewritten(before, after)), key=lambda change: (change.what, change.detail))
    if any(change.adds_node for change in changes):
        changes += _aggregation_in_subquery(query)
    return tuple(changes) or (Change("plan"),)


def _family(e: Expr) -> str:
    return _FAMILY.get(e.op, e.name or e.op)


def _operators(plan: Plan) -> list[str]:
    return sorted({_family(node) for node in plan.nodes() if node.op not in _PLUMBING}) or ["plan"]


def _height(plan: Plan) -> int:
    return 1 + max(map(_height, plan.children), default=0)


def _rewritten(before: Plan, after: Plan) -> Iterator[Change]:
    if before is after:
        return
    old, new = before.expressions, after.expressions
    if after.children and (after.children[0] is before or (_height(after) > _height(before) and after.op != before.op)):
        yield Change(f"adds a {after.op}", adds_node=True)
        yield from _rewritten(before, after.children[0])
    elif before.op == after.op and len(before.children) == len(after.children) and len(old) == len(new):
        if before.fields.get("joinType") != after.fields.get("joinType"):
            yield Change("Join")
        for one, other in zip(old, new, strict=True):
            yield from _replaced(one, other)
        for child, other_child in zip(before.children, after.children, strict=True):
            yield from _rewritten(child, other_child)
    elif before.op not in _SCAFFOLDING:
        yield Change(before.op)


def _replaced(before: Expr, after: Expr) -> Iterator[Change]:
    """The innermost node that holds each change."""
    if before is after:
        return
    old, new = before.split("And"), after.split("And")
    if set(old) < set(new):
        yield from (Change(f"new {_family(conjunct)}") for conjunct in new if conjunct not in old)
        return
    if before.op == after.op and len(before.args) == len(after.args):
        differing = [(a, b) for a, b in zip(before.args, after.args, strict=True) if a is not b]
        # Where operands were regrouped, the change is in this node and not in any one of them.
        if differing and (len(differing) == 1 or _family(before) != "arithmetic"):
            for one, other in differing:
                yield from _replaced(one, other)
            return
    if before.is_column:
        type = before.type
        yield Change("float column" if type.is_floating else "collated string column" if type.collation else "column")
    else:
        yield Change(_family(before), _replacement(before, after))


def _replacement(before: Expr, after: Expr) -> str:
    """Tells apart two rewrites of one family, as `x * 0` to `0` and `0 - x` to `x`."""
    if before.op == "Let" or any(node.plans for node in before.walk()):
        return ""  # What takes the place of these depends on what they hold.
    is_operand = after.op != "Literal" and after in set(before.walk())
    if not is_operand and _family(after) == _family(before):
        return ""
    target = "its operand" if is_operand else _family(after)
    # Each arithmetic operator has identities of its own. Rules treat the members of other families alike.
    if _family(before) in ("arithmetic", "division"):
        return f"({before.op} to {target})"
    return "" if is_operand else f"(to {target})"


def _aggregation_in_subquery(query: Plan) -> list[Change]:
    """Decorrelation has a path for `count`, which is not NULL on no rows, and another for nested aggregates."""
    subqueries = (subquery for node in query.nodes() for subquery in node.plans)
    for subquery in subqueries:
        if aggregates := [node for node in subquery.walk() if node.op == "Aggregate"]:
            counts = any(e.op == "Count" for root in aggregates[0].expressions for e in root.walk())
            nested = " of an aggregate" if len(aggregates) > 1 else ""
            return [Change("", f"{'count' if counts else 'aggregate'}{nested} in the subquery")]
    return []
