"""Nodes that compare whole rows or keys: groups, DISTINCT and the set operations."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from verifier.ir.text import expression_text
from verifier.ir.trees import Expr, Plan, expr, literal
from verifier.ir.trees import plan as new_plan
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, no, same
from verifier.smt.encode.operators.floats import normalized
from verifier.smt.encode.order import is_identity
from verifier.smt.encode.rows import Move, Row, named
from verifier.smt.prove.bounded.counting import count, identical
from verifier.smt.prove.bounded.operators.aggregates import PICK, Aggregate, same_keys
from verifier.smt.prove.bounded.operators.sorting import Order, unordered
from verifier.smt.prove.bounded.run import Run
from verifier.smt.prove.nodes import as_groups

_GROUPED = Move("grouped")


class Groups:
    """Rows by their keys. A key that raises is in no group with one that does not."""

    def __init__(self, run: Run, rows: Sequence[Row], keys: Sequence[Sequence[Cell]]) -> None:
        self._side, self._rows, self._keys = run.side, rows, keys
        self._alike = [
            [all_of(same_keys(run.theory, key, other), *map(_fail_alike, key, other)) for other in keys[:i]]
            for i, key in enumerate(keys)
        ]

    def members(self, i: int) -> list[Term]:
        alike = (TRUE if i == j else self._alike[max(i, j)][min(i, j)] for j in range(len(self._rows)))
        return [all_of(row.present, flag) for row, flag in zip(self._rows, alike, strict=True)]

    def earlier(self, i: int) -> list[Term]:
        return [all_of(row.present, flag) for row, flag in zip(self._rows, self._alike[i], strict=False)]

    def is_first(self, i: int) -> Term:
        return all_of(self._rows[i].present, no(any_of(*self.earlier(i))))

    def row(self, i: int, cells: Mapping[str, Cell]) -> Row:
        """The group, if this row is its first."""
        sure = (all_of(member, no(row.doubt)) for member, row in zip(self.members(i), self._rows, strict=True))
        unsure = FALSE if all(row.doubt is FALSE for row in self._rows) else no(any_of(*sure))
        doubt = any_of(unsure, *(cell.fault for cell in self._keys[i]))
        return Row(self._rows[i].origin, self.is_first(i), cells, doubt, (), (_GROUPED,))

    def shown(self, i: int) -> list[Cell]:
        """The key as Spark gives it, with no negative zero."""
        key = self._keys[i]
        open_ = [n for n, cell in enumerate(key) if not is_identity(cell.type) and not cell.type.is_floating]
        if open_:
            nested = any(key[n].type.parts for n in open_)
            mine, others = [key[n] for n in open_], ([other[n] for n in open_] for other in self._keys)
            unlike = (
                all_of(flag, no(identical(mine, other))) for flag, other in zip(self.members(i), others, strict=True)
            )
            self._side.assume(PICK, TRUE if nested else any_of(*unlike))
        return [replace(c, data=normalized(c.data)) if c.type.is_floating else c for c in key]


def _fail_alike(one: Cell, other: Cell) -> Term:
    return same(one.fault, other.fault)


def aggregate(run: Run, plan: Plan) -> list[Row]:
    results = as_groups(plan, plan.children)
    [node] = results.children
    rows, keys = run.of(plan.children[0]), node.parts["keys"]
    # Partial aggregates are merged in no set order, however their input was sorted.
    order = Order(run.side, _regrouped(unordered(rows), node.parts["calls"]), as_they_arrive=True)
    calls = [Aggregate(run, call, rows, order) for call in node.parts["calls"]]
    if keys:
        groups = Groups(run, rows, [[run.value(key, row) for key in keys] for row in rows])
        found = [(groups.row(i, {}), groups.shown(i), groups.members(i)) for i in range(len(rows))]
    else:
        found = [(Row(frozenset(), TRUE, {}), [], [row.present for row in rows])]
    output = []
    for row, key, members in found:
        if run.settled(row.present) is not FALSE:
            cells = [*key, *(run.record(call.over(members), row) for call in calls)]
            # A correlated subquery names a key by its own column.
            own = {e.id: cell for e, cell in zip(keys, key, strict=True) if e.is_column}
            output.append(run.project(results.parts["projectList"], row.with_cells(named(node, cells) | own)))
    return output


def _regrouped(rows: list[Row], calls: Sequence[Expr]) -> list[Row]:
    """For a DISTINCT call Spark first groups by its arguments, which reorders the rows for every other call."""
    arguments = (arg for call in calls if call.fields.get("isDistinct") == "true" for arg in call.args[0].args)
    keys = tuple(sorted({*map(expression_text, arguments)}))
    return [row.moved(Move(("distinct", keys))) for row in rows] if keys else rows


def distinct(run: Run, plan: Plan) -> list[Row]:
    [child] = plan.children
    if plan.op == "Deduplicate" and {c.id for c in child.output} - {key.id for key in plan.expressions}:
        return aggregate(run, _as_aggregate(plan))
    rows = run.of(child)
    groups = Groups(run, rows, [row.values(child) for row in rows])
    return [groups.row(i, named(plan, groups.shown(i))) for i in range(len(rows))]


def _as_aggregate(node: Plan) -> Plan:
    """Of each group, `dropDuplicates` keeps the row that arrives first, in an order that is the engine's to choose."""

    def first(column: Expr) -> Expr:
        function = expr("First", column.type, [column], {"ignoreNulls": "false", "scalar": "false"}, name="first")
        call = expr("AggregateExpression", column.type, [function], {"mode": "Complete", "scalar": "false"})
        return expr("Alias", column.type, [call], {"name": column.fields["name"], "id": column.id})

    keys = {key.id for key in node.expressions}
    parts = {
        # With no key at all, no rows would still make one group.
        "groupingExpressions": node.expressions or [literal(True, BOOLEAN)],
        "aggregateExpressions": [column if column.id in keys else first(column) for column in node.output],
    }
    return new_plan("Aggregate", node.children, parts, {}, node.output)


def copy_of(row: Row, which: Hashable, cells: Mapping[str, Cell]) -> Row:
    return Row(row.origin | {which}, row.present, cells, row.doubt, (), row.moves)


def union(run: Run, plan: Plan) -> list[Row]:
    if any([c.type for c in child.output] != [c.type for c in plan.output] for child in plan.children):
        raise NotModelledError("the sides of a UNION have different types")
    return [
        copy_of(row, ("branch", i), named(plan, row.values(child)))
        for i, child in enumerate(plan.children)
        for row in run.of(child)
    ]


def compared(run: Run, plan: Plan) -> list[Row]:
    """INTERSECT and EXCEPT. With ALL, the right side's copies of a row pair off with the left side's first ones."""
    left, right = map(run.of, plan.children)
    keys = [row.values(plan.children[0]) for row in left]
    others = [(row.present, row.values(plan.children[1])) for row in right]
    groups, output = Groups(run, left, keys), []
    unreadable = any_of(*(row.raises(plan.children[1]) for row in right))
    for i, row in enumerate(left):
        matches = [all_of(present, same_keys(run.theory, keys[i], cells)) for present, cells in others]
        if plan.fields["isAll"] == "true":
            present, paired = row.present, count(groups.earlier(i)) < count(matches)
        else:
            present, paired = groups.is_first(i), any_of(*matches)
        group = groups.row(i, named(plan, groups.shown(i)))
        blind = any_of(unreadable, *(cell.fault for cell in keys[i]))
        kept = all_of(present, any_of(blind, paired if plan.op == "Intersect" else no(paired)))
        doubt = any_of(blind, row.doubt if plan.fields["isAll"] == "true" else group.doubt)
        output.append(replace(group, present=kept, doubt=doubt))
    return output


def expand(run: Run, plan: Plan) -> list[Row]:
    """Each row once for each grouping set."""
    width, flat = len(plan.output), plan.parts.get("projections", ())
    if not width:
        raise NotModelledError("an Expand has no columns")
    return [
        copy_of(row, ("set", i), named(plan, [run.value(e, row) for e in flat[i : i + width]]))
        for row in run.of(plan.children[0])
        for i in range(0, len(flat), width)
    ]
