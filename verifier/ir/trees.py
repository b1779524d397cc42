"""Expressions and plans. Equal trees are one object, so comparing and hashing cost nothing at any depth."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

from verifier.ir.types import DataType
from verifier.ir.values import Row, Value

MOST_DEPTH = 2000
HOLE = "VerifierHole"
"""The class that stands in a law for any expression."""
_KEEPS_ORDER = (
    "Project",
    "Filter",
    "GlobalLimit",
    "LocalLimit",
    "Offset",
    "SubqueryAlias",
    "View",
    "WithCTE",
    "CTERelationDef",
    "ResolvedHint",
)

_interned: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()
_serials = count()
_callers_limits: list[int] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room for trees as deep as `MOST_DEPTH`."""
    _callers_limits.append(sys.getrecursionlimit())
    try:
        with _recursion_limit(max(sys.getrecursionlimit(), 12 * MOST_DEPTH)):
            yield
    finally:
        _callers_limits.pop()


def callers_recursion() -> AbstractContextManager[None]:
    """Undoes `deep_recursion` for a while. Inside a user's `@given`, Hypothesis warns of any limit but its own."""
    return _recursion_limit(_callers_limits[0] if _callers_limits else sys.getrecursionlimit())


@contextmanager
def _recursion_limit(limit: int) -> Iterator[None]:
    outer = sys.getrecursionlimit()
    sys.setrecursionlimit(limit)
    try:
        yield
    finally:
        sys.setrecursionlimit(outer)


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    """Build one with `expr`. `op` is the Catalyst class, and `fields` its other arguments."""

    op: str
    type: DataType
    args: tuple[Expr, ...]
    fields: Mapping[str, str]
    value: Value
    plans: tuple[Plan, ...]
    name: str
    is_nondeterministic: bool
    """Anywhere in this tree."""
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def id(self) -> str:
        return self.fields["id"]

    @property
    def is_column(self) -> bool:
        return self.op == "AttributeReference"

    @property
    def is_scalar(self) -> bool:
        """False for aggregates, window functions, generators and sort orders."""
        return "scalar" not in self.fields

    @property
    def is_constant(self) -> bool:
        """Spark has worked out its `value`."""
        return self.op == "Literal" or self.fields.get("folded") == "value"

    def with_args(self, args: Sequence[Expr], **fields: str) -> Expr:
        return expr(self.op, self.type, args, {**self.fields, **fields}, self.value, self.plans, self.name)

    def walk(self) -> Iterator[Expr]:
        """Each distinct node once, parents first."""
        seen, pending = {self}, [self]
        while pending:
            node = pending.pop()
            yield node
            fresh = [arg for arg in dict.fromkeys(node.args) if arg not in seen]
            seen.update(fresh)
            pending.extend(reversed(fresh))

    def replace(self, rule: Callable[[Expr], Expr | None]) -> Expr:
        """Replaces each outermost node for which `rule` gives something."""
        return rule(self) or (self.with_args([arg.replace(rule) for arg in self.args]) if self.args else self)

    def transformed(self, change: Callable[[Expr], Expr]) -> Expr:
        """With every node changed, from the leaves up, subqueries included."""
        args, plans = [arg.transformed(change) for arg in self.args], [p.transformed(change) for p in self.plans]
        return change(expr(self.op, self.type, args, self.fields, self.value, plans, self.name))

    def without_let(self) -> Expr:
        """If it is a `With`, its body with the definition in place of each reference."""
        if self.op != "Let":
            return self
        return self.args[1].replace(lambda node: self.args[0] if node.op == "LetRef" and node.id == self.id else None)

    def split(self, op: str) -> list[Expr]:
        """The operands of a chain of `op`, in order."""
        operands, pending = [], [self]
        while pending:
            node = pending.pop()
            if node.op == op:
                pending.extend(reversed(node.args))
            else:
                operands.append(node)
        return operands


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Build one with `plan`. `parts` holds the expressions, by the name of Catalyst's argument."""

    op: str
    children: tuple[Plan, ...]
    parts: Mapping[str, tuple[Expr, ...]]
    fields: Mapping[str, str]
    output: tuple[Expr, ...]
    rows: tuple[Row, ...]
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def expressions(self) -> list[Expr]:
        return [e for part in self.parts.values() for e in part]

    @property
    def condition(self) -> Expr | None:
        return next(iter(self.parts.get("condition", ())), None)

    @property
    def final_sort(self) -> Plan | None:
        """The ORDER BY or SORT BY whose order its rows keep."""
        node = self
        definitions: dict[str, Plan] = {}
        while node.op in _KEEPS_ORDER or node.fields.get("cteId") in definitions:
            if node.subqueries:
                return None  # Spark may make a join of it.
            definitions |= {child.fields["id"]: child for child in node.children if child.op == "CTERelationDef"}
            below = [child for child in node.children if child.op != "CTERelationDef"]
            node = below[0] if below else definitions[node.fields["cteId"]]
        return node if node.op == "Sort" else None

    @property
    def is_ordered(self) -> bool:
        """Whether it ends in ORDER BY."""
        sort = self.final_sort
        return sort is not None and sort.fields["global"] == "true"

    def rebuilt(self, children: Sequence[Plan], change: Callable[[Expr], Expr] = lambda e: e) -> Plan:
        parts = {name: tuple(map(change, part)) for name, part in self.parts.items()}
        return plan(self.op, children, parts, self.fields, self.output, self.rows)

    def transformed(self, change: Callable[[Expr], Expr]) -> Plan:
        """With every expression node under it changed."""
        return self.rebuilt([child.transformed(change) for child in self.children], lambda e: e.transformed(change))

    def walk(self) -> Iterator[Plan]:
        """Each node, parents first, subqueries included."""
        yield self
        for below in (*self.children, *self.subqueries):
            yield from below.walk()

    @cached_property
    def ctes(self) -> Mapping[str, Plan]:
        """The definitions under it, by id."""
        return {node.fields["id"]: node for node in self.walk() if node.op == "CTERelationDef"}

    @cached_property
    def scans(self) -> int:
        """How often it reads a table or a CTE."""
        return sum(node.op in ("Slot", "CTERelationRef") for node in self.walk())

    @cached_property
    def outer_columns(self) -> tuple[Expr, ...]:
        """The columns of enclosing queries that it reads."""
        own = [c for e in self._own_nodes if e.op == "OuterReference" for c in e.walk() if c.is_column]
        given = {column.id for child in self.children for column in child.output}
        nested = [c for subquery in self.subqueries for c in subquery.outer_columns if c.id not in given]
        below = [column for child in self.children for column in child.outer_columns]
        return tuple({column.id: column for column in (*below, *own, *nested)}.values())

    def nodes(self) -> Iterator[Expr]:
        """Every expression node under this plan."""
        return (node for part in self.walk() for node in part._own_nodes)

    @cached_property
    def _own_nodes(self) -> tuple[Expr, ...]:
        return tuple(node for root in self.expressions for node in root.walk())

    @cached_property
    def subqueries(self) -> tuple[Plan, ...]:
        return tuple(subquery for node in self._own_nodes for subquery in node.plans)


def expr(
    op: str,
    type: DataType,
    args: Sequence[Expr] = (),
    fields: Mapping[str, str] | None = None,
    value: Value = None,
    plans: Sequence[Plan] = (),
    name: str = "",
) -> Expr:
    fields, args, plans = fields or {}, tuple(args), tuple(plans)
    # repr tells -0.0 from 0.0, and makes NaN equal to itself.
    key = (op, type, args, tuple(sorted(fields.items())), repr(value), plans)
    found: Expr | None = _interned.get(key)
    if found is None:
        below = (*args, *(e for subquery in plans for part in subquery.walk() for e in part.expressions))
        is_nondeterministic = "place" in fields or any(e.is_nondeterministic for e in below)
        found = _interned[key] = Expr(op, type, args, fields, value, plans, name, is_nondeterministic)
    return found


def plan(
    op: str,
    children: Sequence[Plan],
    parts: Mapping[str, Sequence[Expr]],
    fields: Mapping[str, str],
    output: Sequence[Expr],
    rows: Sequence[Row] = (),
) -> Plan:
    ordered = {name: tuple(parts[name]) for name in sorted(parts)}
    key = (op, tuple(children), tuple(ordered.items()), tuple(sorted(fields.items())), tuple(output), repr(rows))
    found: Plan | None = _interned.get(key)
    if found is None:
        found = _interned[key] = Plan(op, tuple(children), ordered, fields, tuple(output), tuple(rows))
    return found


def literal(value: Value, type: DataType) -> Expr:
    return expr("Literal", type, value=value)


def column(name: str, type: DataType, *, id: str = "", nullable: bool = True) -> Expr:
    return expr("AttributeReference", type, (), {"name": name, "id": id or name, "nullable": str(nullable).lower()})


def project(expressions: Sequence[Expr], child: Plan, ids: Sequence[str] = ()) -> Plan:
    """A Project whose columns have these ids, or else made-up ones."""
    ids = ids or [f"column {i}" for i in range(len(expressions))]
    named = [expr("Alias", e.type, [e], {"name": id, "id": id}) for e, id in zip(expressions, ids, strict=True)]
    return plan("Project", [child], {"projectList": named}, {}, [column(e.id, e.type) for e in named])


def where(condition: Expr, child: Plan) -> Plan:
    return plan("Filter", [child], {"condition": [condition]}, {}, child.output)


def table(name: str, columns: Sequence[Expr]) -> Plan:
    return plan("Slot", [], {}, {"table": name}, columns)


def join(kind: str, left: Plan, right: Plan, condition: Expr) -> Plan:
    output = left.output if kind in ("LeftSemi", "LeftAnti") else left.output + right.output
    return plan("Join", [left, right], {"condition": [condition]}, {"joinType": kind}, output)
