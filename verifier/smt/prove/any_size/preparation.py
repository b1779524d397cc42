"""Leaves of two plans just what differs, and what the proof can see through. All else becomes a table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from verifier.ir.trees import Expr, Plan, column, expr, literal, plan, table, where
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.fields import check_fields, unknown_fields
from verifier.smt.encode.order import is_identity
from verifier.smt.encode.rows import INNER
from verifier.smt.prove.any_size import orders
from verifier.smt.prove.any_size.operators import aggregates, grouping
from verifier.smt.prove.any_size.operators.plans import GENERATORS, NODES
from verifier.smt.prove.any_size.shapes import Shapes, is_label
from verifier.smt.prove.any_size.tables import Opaque

_MOST_VALUES = 32
_FUNCTIONS_OF_THEIR_INPUT = (
    orders.CUT,
    "Window",
    "WindowGroupLimit",
    "Aggregate",
    "Distinct",
    "Deduplicate",
    "Generate",
    "Intersect",
    "Except",
)
_PASS_COLUMNS_ON = (orders.CUT, "Window", "WindowGroupLimit", "Deduplicate", "Generate")
_COMPARE_WHOLE_ROWS = ("Intersect", "Except", "Distinct")
_READ_BY_POSITION = (*_COMPARE_WHOLE_ROWS, "Union", "Deduplicate")
_PLAIN = ("Slot", "Project", "Filter", "LocalRelation", "OneRowRelation")


def without_ctes(root: Plan) -> Plan:
    """Each reference has the definition in its place, and each `With` too."""

    @cache
    def inlined(node: Plan) -> Plan:
        definition = root.ctes.get(node.fields["cteId"]) if node.op == "CTERelationRef" else None
        if node.op == "WithCTE" and not unknown_fields(node):
            return inlined(next(child for child in node.children if child.op != "CTERelationDef"))
        if definition and [c.type for c in definition.output] == [c.type for c in node.output]:
            check_fields(node)
            check_fields(definition)
            if definition.outer_columns:
                raise NotModelledError("a CTE is correlated")
            pairs = zip(definition.output, node.output, strict=True)
            renamed = [expr("Alias", old.type, [old], {"name": new.fields["name"], "id": new.id}) for old, new in pairs]
            return orders.selecting(renamed, inlined(definition.children[0]))
        return node.rebuilt(list(map(inlined, node.children)), lambda e: with_plans(e, lambda _, own: inlined(own)))

    return inlined(root.transformed(Expr.without_let))


def with_plans(root: Expr, change: Callable[[Expr, Plan], Plan]) -> Expr:
    def changed(e: Expr) -> Expr | None:
        if not e.plans:
            return None
        args = [arg.replace(changed) for arg in e.args]
        return expr(e.op, e.type, args, e.fields, e.value, [change(e, own) for own in e.plans], e.name)

    return root.replace(changed) if any(e.plans for e in root.walk()) else root


def is_seen_through(node: Plan) -> bool:
    """Whether `operators` knows it. None of those leaves the engine a choice."""
    if is_label(node):
        return True
    if node.op not in NODES or unknown_fields(node):
        return False
    parts, nodes = node.parts, [e for root in node.expressions for e in root.walk()]
    if node.op == "Window":
        keys = [*parts.get("partitionSpec", ()), *parts.get("orderSpec", ())]
        return grouping.can_group_by(keys) and all(
            grouping.ignores_ties(e) for e in nodes if e.op == "WindowExpression"
        )
    if node.op == "Aggregate":
        calls = (e for e in nodes if not e.is_scalar and e.op == "AggregateExpression")
        return grouping.can_group_by(parts.get("groupingExpressions", ())) and all(map(aggregates.is_order_free, calls))
    if node.op == "Generate":
        return parts["generator"][0].op in GENERATORS and parts["generator"][0].args[0].type.name == "array"
    if node.op == "Deduplicate" and {c.id for c in node.output} - {key.id for key in node.expressions}:
        return False
    if node.op in ("Distinct", "Deduplicate", "Intersect", "Except"):
        return grouping.can_group_by(node.output) and node.fields.get("isAll") != "true"
    return len(node.rows) <= _MOST_VALUES


@dataclass(frozen=True)
class _Applied:
    """A node of BEFORE that is not seen through."""

    table: str
    action: Hashable
    inputs: Sequence[Plan]


class Preparation:
    """Call `of` for BEFORE, and then for AFTER."""

    def __init__(
        self,
        sides: Sequence[Plan],
        is_same: Callable[[Plan, Plan], bool],
        describe: Callable[[Plan], tuple[Opaque, Collection[int]]],
        *,
        shares: bool,
    ) -> None:
        """If it `shares`, all that is the same on both sides becomes a table, and so does each window.

        `describe` also gives the columns of a plan that are never NULL.
        """
        self.shapes, self.opaque = Shapes(), dict[str, Opaque]()
        self.has_hidden_something = False
        """Of what it could have seen through."""
        self._is_same, self._describe, self._shares = is_same, describe, shares
        old, new = ({self.shapes.of(node) for node in side.walk()} for side in sides)
        self._common = old & new
        self._copies: Counter[int] = Counter()
        self._unmatched: list[_Applied] = []
        self._described: dict[int, tuple[Opaque, Collection[int]]] = {}
        self._is_after = False

    def of(self, side: Plan, *, is_after: bool) -> Plan:
        self._is_after, self._copies = is_after, Counter()
        return self._prepared(side, _ids(side))

    def _prepared(self, node: Plan, needed: set[str]) -> Plan:
        """It may lack columns that are not `needed`."""
        if is_label(node):
            return self._prepared(node.children[0], needed)
        if self._is_shared(node):
            return self._shared(node)
        if node.op in orders.LIMITS:
            return self._limited(orders.cut(node).plan, needed)
        if node.op == orders.CUT:
            return self._limited(node, needed)
        if not is_seen_through(node) or (self._shares and node.op == "Window" and not node.outer_columns):
            self.has_hidden_something |= is_seen_through(node)
            return self._applied(node, needed)
        return self._pruned(_without_unread_copies(node, needed) if node.op == "Project" else node, needed)

    def _pruned(self, node: Plan, needed: set[str]) -> Plan:
        has_own_columns = node.op in ("Project", "Aggregate", "Expand")
        read = _read_by(node) if has_own_columns else _read_by(node) | needed
        is_positional = node.op in _READ_BY_POSITION
        children = [self._input(child, _ids(child) if is_positional else read) for child in node.children]
        gone = set() if has_own_columns else _ids(*node.children) - _ids(*children)
        parts = {name: [with_plans(e, self._subquery) for e in part] for name, part in node.parts.items()}
        return plan(node.op, children, parts, node.fields, [c for c in node.output if c.id not in gone], node.rows)

    def _input(self, node: Plan, needed: set[str]) -> Plan:
        """With just the columns that are needed, in their order."""
        prepared, wanted = self._prepared(node, needed), [column for column in node.output if column.id in needed]
        is_just_so = [c.id for c in prepared.output] == [c.id for c in wanted]
        return prepared if is_just_so else orders.selecting(wanted, prepared)

    def _subquery(self, e: Expr, node: Plan) -> Plan:
        is_unread = e.op == "Exists" and e.fields.get("joinCond") == "0"
        return self._input(node, set() if is_unread else _ids(node))

    def _is_shared(self, node: Plan) -> bool:
        if self.shapes.of(node) not in self._common or node.outer_columns or all(map(_is_plain, node.walk())):
            return False
        if node.op in orders.LIMITS or is_seen_through(node):
            self.has_hidden_something |= self._shares
            return self._shares
        return self._shares or node.op not in _FUNCTIONS_OF_THEIR_INPUT

    def _shared(self, node: Plan) -> Plan:
        shape, is_settled = self.shapes.of(node), all(map(is_seen_through, node.walk()))
        if shape not in self._described:
            self._described[shape] = self._describe(self._unshared(node)) if is_settled else (Opaque(), ())
        # Where the engine has a choice, each copy may choose for itself.
        self._copies[shape] += not is_settled
        name, (known, never_null) = f"subplan {shape} {self._copies[shape]}", self._described[shape]
        self.opaque[name] = replace(known, is_single=orders.most_rows(node) <= 1)
        return _table(name, node.output, never_null)

    def _unshared(self, node: Plan) -> Plan:
        shares, self._shares = self._shares, False
        try:
            return self._input(node, _ids(node))
        finally:
            self._shares = shares

    def _limited(self, cut: Plan, needed: set[str]) -> Plan:
        if cut.op != orders.CUT:
            return self._prepared(cut, needed)
        kind, amount, source = cut.fields["kind"], cut.fields["amount"], cut.children[0]
        if amount == "0":
            return self._prepared(source if kind == "Offset" else where(literal(False, BOOLEAN), source), needed)
        if (kind, amount) == ("GlobalLimit", "1") and _is_constant(source):
            return self._prepared(plan("Distinct", [source], {}, {}, source.output), needed)
        return self._applied(cut, needed)

    def _applied(self, node: Plan, needed: set[str]) -> Plan:
        """A node that does the same to the same rows is the same table, with the same choices to make."""
        if node.op not in _FUNCTIONS_OF_THEIR_INPUT or node.outer_columns:
            raise NotModelledError(f"the rewrite changes what is around or beneath {node.fields.get('kind', node.op)}")
        check_fields(node)
        if node.op != orders.CUT and not is_seen_through(node) and any(map(orders.has_layout, node.children)):
            raise NotModelledError(f"{node.op} of rows that may be in some order")
        given = {column.id: column for child in node.children for column in child.output}
        own = {column.id: i for i, column in enumerate(c for c in node.output if c.id not in given)}
        read: dict[str, int] = {}
        action = self.shapes.own(node, lambda id: read.setdefault(id, len(read)) if id in given else own.get(id, id))
        if node.op in _COMPARE_WHOLE_ROWS:
            columns, output = [list(child.output) for child in node.children], list(node.output)
        else:
            passed = [c for c in node.output if c.id in given and c.id in needed and node.op in _PASS_COLUMNS_ON]
            columns = [[*(given[id] for id in read), *passed]]
            output = [*passed, *(c for c in node.output if c.id in own or node.op not in _PASS_COLUMNS_ON)]
        inputs = [
            orders.selecting(own, self._prepared(child, {c.id for c in own}))
            for child, own in zip(node.children, columns, strict=True)
        ]
        return _table(self._name((action, tuple(c.type for c in output)), inputs, node), output, ())

    def _name(self, action: Hashable, inputs: Sequence[Plan], node: Plan) -> str:
        for other in self._unmatched if self._is_after else ():
            if other.action == action and all(map(self._is_same, other.inputs, inputs)):
                self._unmatched.remove(other)
                return other.table
        name = f"{node.op} {len(self.opaque)}"
        known = self._describe(inputs[0])[0] if node.op == orders.CUT else Opaque()
        is_single = (node.fields.get("kind"), node.fields.get("amount")) == ("GlobalLimit", "1")
        self.opaque[name] = (
            Opaque(is_single=is_single) if known.may_raise else Opaque(False, False, frozenset(), is_single)
        )
        self._unmatched += [_Applied(name, action, inputs)] * (not self._is_after)
        return name


def _table(name: str, columns: Sequence[Expr], never_null: Collection[int]) -> Plan:
    return table(name, [column(str(i), c.type, id=c.id, nullable=i not in never_null) for i, c in enumerate(columns)])


def _is_plain(node: Plan) -> bool:
    """It costs little to see through, and a rewrite may rely on what it does."""
    is_inner_join = node.op == "Join" and node.fields["joinType"] in INNER
    return is_seen_through(node) and (is_inner_join or is_label(node) or node.op in _PLAIN)


def _ids(*nodes: Plan) -> set[str]:
    return {column.id for node in nodes for column in node.output}


def _without_unread_copies(project: Plan, needed: set[str]) -> Plan:
    """A column that is computed stays, since it may raise."""
    if any("id" not in e.fields for e in project.expressions):
        raise NotModelledError("a projected column has no id")
    sources = ((e, e.args[0] if e.op == "Alias" else e) for e in project.expressions)
    kept = [e for e, source in sources if e.id in needed or not (source.is_column or source.is_constant)]
    return orders.selecting(kept, project.children[0])


def _is_constant(node: Plan) -> bool:
    """Whether all its rows are alike, and DISTINCT would leave their values as they are."""
    columns = node.expressions
    return node.op == "Project" and all(
        e.op == "Alias" and e.args[0].is_constant and is_identity(e.type) for e in columns
    )


def _read_by(node: Plan) -> set[str]:
    nodes = [e for root in node.expressions for e in root.walk()]
    return {e.id for e in (*nodes, *(c for e in nodes for own in e.plans for c in own.outer_columns)) if e.is_column}
