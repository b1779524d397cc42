"""Turns half-decorrelated subqueries back into ordinary correlated ones.

PullupCorrelatedPredicates moves a subquery's correlated conditions into its `joinCond`, adds their columns to its
output and grouping keys, and puts a DomainJoin where an outer value is needed further down. Later rules make a join
of that. A subquery stays as it is unless its shape shows that the ordinary one means the same.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from typing import TypeAlias

from verifier.ir.trees import Expr, Plan, expr, plan, project, where
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.fields import unknown_fields
from verifier.smt.encode.order import is_identity
from verifier.smt.encode.rows import INNER, TRANSPARENT

_SUBQUERIES = ("ScalarSubquery", "Exists", "ListQuery", "LateralSubquery")
_ROW_BY_ROW = (*TRANSPARENT, "Filter", "Sort", "Distinct", "Generate")
_KEYS = {
    "Project": "projectList",
    "Aggregate": "groupingExpressions",
    "Window": "partitionSpec",
    "WindowGroupLimit": "partitionSpec",
    "Deduplicate": "keys",
}
"""A condition on a column that is listed there may be tested below the node as well as above."""
_DOMAIN_FIELDS = {"domainAttrs", "child", "joinType", "condition"}
_EQUALITIES = ("EqualTo", "EqualNullSafe")

_Ties: TypeAlias = Mapping[str, Expr]
"""By id, the columns that are `<=>` to a value of the outer row in each row that can matter."""


class _UnclearError(Exception):
    pass


def recorrelated(root: Plan) -> Plan:
    if any(map(_is_pulled_up, root.nodes())):
        root = root.transformed(_ordinary_if_clear)
    return _with_any_domains(root) if root.op == "Subquery" else root


def _with_any_domains(node: Plan) -> Plan:
    """Spark also optimizes a subquery by itself. With no outer query in sight, a domain may be any relation."""
    node = node.rebuilt([_with_any_domains(child) for child in node.children])
    if node.op != "DomainJoin" or not _is_known_domain(node):
        return node
    return _join_to(plan("Domain", [], {}, {}, node.parts.get("domainAttrs", ())), node.children[0], node)


def _is_known_domain(node: Plan) -> bool:
    return node.fields.keys() <= _DOMAIN_FIELDS and node.fields["joinType"] in ("Inner", "LeftOuter")


def _join_to(domain: Plan, child: Plan, node: Plan) -> Plan:
    parts = {"condition": [node.condition]} if node.condition else {}
    return plan("Join", [domain, child], parts, {"joinType": node.fields["joinType"]}, node.output)


def _is_pulled_up(e: Expr) -> bool:
    return e.op in _SUBQUERIES and e.fields.get("joinCond", "0") != "0"


def _ordinary_if_clear(e: Expr) -> Expr:
    try:
        return _ordinary(e) if _is_pulled_up(e) and not unknown_fields(e) and not e.is_nondeterministic else e
    except _UnclearError:
        return e


def _ordinary(e: Expr) -> Expr:
    [query], split = e.plans, len(e.args) - int(e.fields["joinCond"])
    inner = _ids(query.output)
    joined = [part for condition in e.args[split:] for part in condition.split("And")]
    if any(node.plans or node.op == "OuterReference" for part in joined for node in part.walk()):
        raise _UnclearError
    read = [node for part in joined for node in part.walk() if node.is_column and node.id not in inner]
    conditions = [part.replace(lambda node: _outer(node) if node in read else None) for part in joined]
    pinned = set(_fixed(conditions, _EQUALITIES))
    ties = _fixed(conditions, ["EqualNullSafe"])
    if e.op == "ScalarSubquery" and e.fields.get("mayHaveCountBug") != "[false]":
        body = _ungrouped(query, conditions, pinned, ties)
    elif e.op == "ScalarSubquery" and e.fields.get("needSingleJoin") != "[true]" and not _is_single(query, pinned):
        raise _UnclearError  # A second match would repeat the outer row, where the ordinary subquery raises.
    else:
        body = _filtered(conditions, _without_domains(query, ties))
    width = 1 if e.op == "ScalarSubquery" else int(e.fields.get("numCols", len(body.output)))
    if width < len(body.output):
        body = _selected(body.output[:width], body)
    args = list(dict.fromkeys([*e.args[:split], *read]))
    fields = {**e.fields, "outerAttrs": str(len(args)), "joinCond": "0"}
    fields |= {name: "[]" for name in ("mayHaveCountBug", "needSingleJoin") if name in fields}
    return expr(e.op, e.type, args, fields, plans=[body], name=e.name)


def _ungrouped(node: Plan, conditions: Sequence[Expr], pinned: Collection[str], ties: _Ties) -> Plan:
    """Where no group matches, Spark gives what the aggregate and the nodes above it make of no rows."""
    if unknown_fields(node) or not node.children or not _inner_ids(conditions) <= _passed(node):
        raise _UnclearError
    child = node.children[0]
    if node.op == "Aggregate":
        keys = node.parts.get("groupingExpressions", ())
        if not _is_single(node, pinned) or not _inner_ids(conditions) <= _ids(keys):
            raise _UnclearError
        results = [e for e in node.parts.get("aggregateExpressions", ()) if not e.is_column]
        if any(map(_reads_a_key, results)):
            raise _UnclearError
        below = _filtered(conditions, _without_domains(child, ties))
        return _kept(node, {"aggregateExpressions": results}, below)
    if node.op not in ("Project", "SubqueryAlias") and (node.op, child.op) != ("Filter", "Aggregate"):
        raise _UnclearError
    below = _ungrouped(child, conditions, pinned, ties)
    gone = _ids(child.output) - _ids(below.output)
    parts = {name: [e for e in part if not (e.is_column and e.id in gone)] for name, part in node.parts.items()}
    kept = [e for part in parts.values() for e in part]
    if not all(parts.values()) or _inner_ids(kept) & gone or not _inner_ids(conditions) <= gone:
        raise _UnclearError
    return _kept(node, parts, below)


def _kept(node: Plan, parts: Mapping[str, Sequence[Expr]], child: Plan) -> Plan:
    """The node with fewer columns. The first, which is the subquery's value, must stay."""
    given = parts.get("projectList", parts.get("aggregateExpressions", child.output))
    output = [column for column in node.output if column.id in {e.id for e in given}]
    if not output or output[0] is not node.output[0]:
        raise _UnclearError
    return plan(node.op, [child], parts, node.fields, output)


def _passed(node: Plan) -> set[str]:
    """The columns that it does not compute. An alias may have the id of a column below it."""
    return _ids(node.output) - {e.id for e in node.expressions if e.op == "Alias"}


def _reads_a_key(e: Expr) -> bool:
    return e.is_column or (e.op != "AggregateExpression" and any(map(_reads_a_key, e.args)))


def _is_single(node: Plan, pinned: Collection[str]) -> bool:
    """Whether at most one of its rows has given values in the `pinned` columns."""
    pinned = _passed(node).intersection(pinned)
    if node.op == "Aggregate":
        return all(key.is_column and key.id in pinned for key in node.parts.get("groupingExpressions", ()))
    if node.op == "DomainJoin":
        domain = _ids(node.parts.get("domainAttrs", ()))
        linked = {a.id for a, b in _sides(_conjuncts(node), _EQUALITIES) if _inner_ids([b]) <= domain}
        return domain <= pinned and _is_single(node.children[0], {*pinned, *linked})
    return node.op in (*TRANSPARENT, "Project", "Filter") and _is_single(node.children[0], pinned)


def _without_domains(node: Plan, ties: _Ties) -> Plan:
    domains = _Domains()
    narrowed = domains.narrowed(node, ties)
    # A join of two unrelated domains has combinations that no outer row has, and may raise on them.
    if not all(one <= other or other <= one for one, other in combinations(domains.found, 2)):
        raise _UnclearError
    return narrowed


@dataclass
class _Domains:
    """A domain has a row for each outer row. Just this outer row's is enough if the ties can be pushed down to it."""

    found: list[set[Expr]] = field(default_factory=list)

    def narrowed(self, node: Plan, ties: _Ties) -> Plan:
        if not any(below.op == "DomainJoin" for below in node.walk()):
            # Spark evaluates this part once, for all the outer rows.
            is_closed = not any(e.op == "OuterReference" for e in node.nodes())
            return plan("Subquery", [node], {}, {"correlated": "false"}, node.output) if is_closed else node
        if unknown_fields(node) or any(e.plans and _has_domain(e) for root in node.expressions for e in root.walk()):
            raise _UnclearError
        ties = {id: value for id, value in ties.items() if id in _passed(node)}
        if node.op == "DomainJoin":
            return self._joined(node, ties)
        return node.rebuilt([self.narrowed(*pair) for pair in zip(node.children, _pushed(node, ties), strict=True)])

    def _joined(self, node: Plan, ties: _Ties) -> Plan:
        columns, kind = node.parts.get("domainAttrs", ()), node.fields["joinType"]
        # A domain keeps only one of two values that are equal and not identical.
        is_tied = all(column.id in ties and is_identity(column.type) for column in columns)
        if not is_tied or not _is_known_domain(node):
            raise _UnclearError
        self.found.append({ties[column.id] for column in columns})
        one_row = plan("OneRowRelation", [], {}, {}, [])
        domain = project([ties[column.id] for column in columns], one_row, [column.id for column in columns])
        own = _among(ties, columns)
        child = self.narrowed(node.children[0], _across(node, ties if kind == "Inner" else own))
        return _join_to(domain, child, node)


def _has_domain(e: Expr) -> bool:
    return any(node.op == "DomainJoin" for query in e.plans for node in query.walk())


def _pushed(node: Plan, ties: _Ties) -> list[_Ties]:
    """For each child."""
    if node.op in _ROW_BY_ROW:
        return [ties]
    if node.op in _KEYS:
        return [_among(ties, node.parts.get(_KEYS[node.op], ()))]
    if node.op in ("Union", "Intersect", "Except"):
        pairs = (zip(node.output, child.output, strict=True) for child in node.children)
        return [{theirs.id: ties[own.id] for own, theirs in pair if own.id in ties} for pair in pairs]
    kind = node.fields.get("joinType") if node.op == "Join" else None
    if kind in INNER:
        return [_across(node, ties)] * 2
    if kind in ("LeftOuter", "LeftSemi", "LeftAnti", "RightOuter"):
        kept = _among(ties, node.children[kind == "RightOuter"].output)
        sides = [kept, _across(node, kept)]
        return sides[::-1] if kind == "RightOuter" else sides
    raise _UnclearError


def _across(join: Plan, ties: _Ties) -> _Ties:
    """With the columns that the join's condition makes equal to a tied one."""
    pairs = _sides(_conjuncts(join), ["EqualNullSafe"])
    return {**{a.id: ties[b.id] for a, b in pairs if b.is_column and b.id in ties}, **ties}


def _sides(conditions: Sequence[Expr], ops: Collection[str]) -> Iterator[tuple[Expr, Expr]]:
    """Each column that one of these compares, with what it is compared to."""
    for condition in (condition for condition in conditions if condition.op in ops):
        yield from ((a, b) for a, b in (condition.args, condition.args[::-1]) if a.is_column and a.type == b.type)


def _conjuncts(join: Plan) -> list[Expr]:
    return join.condition.split("And") if join.condition else []


def _fixed(conditions: Sequence[Expr], ops: Collection[str]) -> _Ties:
    return {column.id: value for column, value in _sides(conditions, ops) if not _inner_ids([value])}


def _among(ties: _Ties, columns: Sequence[Expr]) -> _Ties:
    return {id: ties[id] for id in _ids(columns) if id in ties}


def _ids(expressions: Sequence[Expr]) -> set[str]:
    return {e.id for e in expressions if e.is_column}


def _inner_ids(expressions: Sequence[Expr]) -> set[str]:
    own = (_inner_ids(e.args) for e in expressions if e.op != "OuterReference")
    return _ids(expressions).union(*own)


def _outer(column: Expr) -> Expr:
    return expr("OuterReference", column.type, [column])


def _filtered(conditions: Sequence[Expr], child: Plan) -> Plan:
    return where(reduce(lambda left, right: expr("And", BOOLEAN, [left, right]), conditions), child)


def _selected(columns: Sequence[Expr], child: Plan) -> Plan:
    return plan("Project", [child], {"projectList": columns}, {}, columns)
