"""Plan nodes other than Project, Filter and Join: one that gets the same input gives the same output."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from verifier.ir.trees import Expr, Plan, column, expr, plan, project
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.fields import check_fields
from verifier.smt.encode.rows import TRANSPARENT

# These copy columns through without reading them, so a column that nothing reads may be pruned.
_PASSING = ("Sort", "GlobalLimit", "LocalLimit", "Offset", "Window", "Repartition", "RepartitionByExpression")
# These read their children by position, and evaluate nothing.
POSITIONAL = ("Union", "Except", "Intersect", "Distinct", "WithCTE", "CTERelationDef")
_GROUPS = "Groups"
_IDS = ("id", "resultId")


def kind(node: Plan) -> Hashable:
    return node.op, node.fields.get("table")


def split_aggregates(node: Plan) -> Plan:
    children = [split_aggregates(child) for child in node.children]
    return as_groups(node, children) if node.op == "Aggregate" else node.rebuilt(children)


def as_groups(node: Plan, children: Sequence[Plan]) -> Plan:
    """An Aggregate as a Project of its keys and calls, which the rows above it can see through."""
    results, keys = node.parts.get("aggregateExpressions", ()), node.parts.get("groupingExpressions", ())
    if any(key.is_nondeterministic for key in keys):
        raise NotModelledError("a grouping key is nondeterministic")
    check_fields(node)
    tag = results[0].id if results else ""
    keys = tuple(_by_id(key.args[0] if key.op == "Alias" else key) for key in keys)
    columns = {key: column("key", key.type, id=f"{tag} key {i}") for i, key in enumerate(keys)}
    calls: dict[Expr, Expr] = {}

    def lift(e: Expr) -> Expr | None:
        if e.op == "AggregateExpression":
            return calls.setdefault(
                e if e.is_nondeterministic else e.with_args(e.args, resultId=""),
                column(f"{e.args[0].name}(...)", e.type, id=f"{tag} call {len(calls)}"),
            )
        return columns.get(e)

    lifted = [_by_id(e).replace(lift) for e in results]
    groups = plan(
        _GROUPS, children, {"keys": list(columns), "calls": list(calls)}, {}, [*columns.values(), *calls.values()]
    )
    return project([e.args[0] if e.op == "Alias" else e for e in lifted], groups, [e.id for e in results])


def _by_id(e: Expr) -> Expr:
    return e.replace(lambda node: column(node.id, node.type, id=node.id) if node.is_column else None)


def column_keys(node: Plan) -> list[Hashable]:
    """Names under which two matched nodes have the same columns."""
    return [c.id for c in node.output] if node.op in _PASSING else list(range(len(node.output)))


def never_null(node: Plan, id: str) -> bool:
    """Derived from the tables. The flags on other attributes are among the things under check."""
    if node.op == "Slot":
        return any(c.id == id and c.fields["nullable"] == "false" for c in node.output)
    if node.op == _GROUPS:
        source = dict(zip((c.id for c in node.output), node.parts["keys"] + node.parts["calls"], strict=True))[id]
        if source.op == "AggregateExpression":
            return source.args[0].op == "Count"
        return source.is_column and never_null(node.children[0], source.id)
    if node.op == "Project":
        found = [
            e.args[0] if e.op == "Alias" else e for e in node.parts.get("projectList", ()) if e.fields.get("id") == id
        ]
        return any(e.is_column and never_null(node.children[0], e.id) for e in found)
    if node.op in (*_PASSING, *TRANSPARENT, "Stored", "Filter") or (
        node.op == "Join" and node.fields["joinType"] == "Inner"
    ):
        return any(never_null(child, id) for child in node.children if any(c.id == id for c in child.output))
    return False


def inputs(before: Plan, after: Plan) -> list[tuple[Plan, Plan]]:
    """Pairs of plans that must agree for the two nodes to agree."""
    changed = NotModelledError(f"the rewrite changes {'Aggregate' if before.op == _GROUPS else before.op} itself")
    if before.op == "Slot":
        return []
    if len(before.children) != len(after.children) or not before.children:
        raise changed
    if before.op in POSITIONAL:
        if before.fields != after.fields:
            raise changed
        return list(zip(before.children, after.children, strict=True))
    if len(before.children) > 1:
        raise changed
    old: list[Expr] = []
    new: list[Expr] = []
    shapes = [
        {name: [_shape(e, found) for e in part] for name, part in node.parts.items()}
        for node, found in ((before, old), (after, new))
    ]
    if shapes[0] != shapes[1] or before.fields != after.fields:
        raise changed
    old_input, new_input = before.children[0], after.children[0]
    if before.op in _PASSING:
        own = [
            [c.id for c in node.output if c.id not in {i.id for i in node.children[0].output}]
            for node in (before, after)
        ]
        kept = {c.id for c in new_input.output}
        if own[0] != own[1] or not kept <= {c.id for c in old_input.output}:
            raise changed
        passed = [c for c in old_input.output if c.id in kept]
        old, new = old + passed, new + passed
    elif before.op != _GROUPS:
        if len(old_input.output) != len(new_input.output):
            raise changed
        old, new = old + list(old_input.output), new + list(new_input.output)
    if [e.type for e in old] != [e.type for e in new]:
        raise changed
    return [(project(old, old_input), project(new, new_input))]


def _shape(e: Expr, scalars: list[Expr]) -> Expr:
    """What is left of `e` once its row-by-row parts are moved to `scalars`."""
    if e.op != "Alias" and all(node.is_scalar for node in e.walk()):
        scalars.append(e)
        return expr("Hole", e.type)
    fields = {name: value for name, value in e.fields.items() if name not in (*_IDS, "name")}
    return expr(e.op, e.type, [_shape(arg, scalars) for arg in e.args], fields, plans=e.plans)
