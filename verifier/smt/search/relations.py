"""Evaluates a plan on the skeleton's rows. Few of them can join, so even a join of twenty tables has few rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from verifier.ir.trees import Expr, Plan, column
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, no
from verifier.smt.search.aggregates import Ordering, Row, aggregated, firsts, windowed
from verifier.smt.search.expressions import Expressions
from verifier.smt.search.terms import Datum, Words, alike

_MOST_ROWS = 48
"""Of one relation. The rest are overlooked."""

Cells = Mapping[str, Datum]
Stored = Mapping[str, Sequence[tuple[Row, Sequence[Datum | None]]]]
"""Each table's rows, with the cells that are read."""


class Relations:
    def __init__(self, plans: Sequence[Plan], stored: Stored, words: Words) -> None:
        self._ctes = {id: cte for plan in plans for id, cte in plan.ctes.items()}
        self._stored = stored
        self.evaluate = Expressions(words, self.of)
        self.uncorrelated: dict[Plan, list[Row]] = {}
        self.filled: list[Term] = []
        """For each node that drops rows, from the leaves up: some row gets through."""

    def of(self, plan: Plan, outer: Cells) -> list[Row]:
        if plan in self.uncorrelated:
            return self.uncorrelated[plan]
        outer = {c.id: outer[c.id] for c in plan.outer_columns if c.id in outer}
        rows = _possible(_NODES.get(plan.op, Relations._passed)(self, plan, outer))
        if not outer:
            self.uncorrelated[plan] = rows
            if plan.condition is not None or plan.op in ("Intersect", "Except"):
                self.filled.append(any_of(*(row.present for row in rows)))
        return rows

    def values(self, plan: Plan, row: Row) -> list[Datum]:
        return [self.evaluate(c, row) for c in plan.output]

    def _input(self, plan: Plan, outer: Cells) -> list[Row]:
        """With the enclosing row's cells, which the node's expressions may read."""
        rows = self.of(next(child for child in plan.children if child.op != "CTERelationDef"), outer)
        return [Row(row.present, {**outer, **row.cells}, row.copies) for row in rows] if outer else rows

    def _passed(self, plan: Plan, outer: Cells) -> list[Row]:
        """For any other node. Columns that it adds are left to the solver."""
        rows = self._input(plan, outer) if plan.children else [Row(TRUE, {})]
        given = {c.id for child in plan.children for c in child.output}
        added = {c.id: self.evaluate.unknown(c.id, (), c.type) for c in plan.output if c.id not in given}
        return [Row(row.present, {**row.cells, **added}, row.copies) for row in rows] if added else rows

    def _scan(self, plan: Plan, _: Cells) -> list[Row]:
        return [_named(plan, cells, row) for row, cells in self._stored.get(plan.fields["table"], ())]

    def _constants(self, plan: Plan, _: Cells) -> list[Row]:
        rows = (
            plan.rows
            if plan.op == "LocalRelation"
            else zip(range(*(int(plan.fields[n]) for n in ("start", "end", "step")))[:_MOST_ROWS])
        )
        constant = self.evaluate.words.constant
        return [
            _named(plan, [constant(v, c.type) for v, c in zip(row, plan.output, strict=True)], Row(TRUE, {}))
            for row in rows
        ]

    def _reference(self, plan: Plan, outer: Cells) -> list[Row]:
        if (cte := self._ctes.get(plan.fields["cteId"])) is None:
            raise NotModelledError("a CTE that is defined elsewhere")
        return [_named(plan, self.values(cte, row), row) for row in self.of(cte, outer)]

    def _project(self, plan: Plan, outer: Cells) -> list[Row]:
        columns = plan.parts.get("projectList", ())
        return [_named(plan, [self.evaluate(e, row) for e in columns], row) for row in self._input(plan, outer)]

    def _inner_joins(self, plan: Plan, outer: Cells) -> list[Row]:
        """A filter and the inner joins beneath it. Each conjunct is applied as soon as its columns are there."""
        inputs, conjuncts = _flattened(plan)
        own = {c.id for source in inputs for c in source.output}
        rows, known = [Row(TRUE, outer)], set[str]()

        def ready(source: Plan) -> list[Expr]:
            have = known | {c.id for c in source.output}
            return [conjunct for conjunct in conjuncts if _ids(conjunct) & own <= have]

        while inputs:
            source = max(inputs, key=lambda s: any(e.op == "EqualTo" and _ids(e) & known for e in ready(s)))
            tests = sorted(ready(source), key=lambda e: e.op != "EqualTo")
            inputs.remove(source)
            conjuncts = [conjunct for conjunct in conjuncts if conjunct not in tests]
            known.update(c.id for c in source.output)
            rows = _possible([self._pair(tests, one, other) for other in self.of(source, outer) for one in rows])
        return rows

    def _pair(self, tests: Sequence[Expr | None], one: Row, other: Row) -> Row:
        both = [row.copies for row in (one, other) if row.copies is not None]
        copies = self.evaluate.products.times(*both) if both[1:] else both[0] if both else None
        row = Row(all_of(one.present, other.present), {**one.cells, **other.cells}, copies)
        for test in tests:
            row = self.evaluate.holds(test, row)
        return row

    def _join(self, plan: Plan, outer: Cells) -> list[Row]:
        kind = plan.fields["joinType"]
        if plan.op == "Join" and kind in ("Inner", "Cross"):
            return self._inner_joins(plan, outer)
        left = self._input(plan, outer)
        right = self.of(plan.children[1], outer) if plan.op == "Join" else []
        others = [right if plan.op == "Join" else self.evaluate.rows(plan.parts["right"][0], row) for row in left]
        pairs = [
            [self._pair([plan.condition], one, other) for other in own] for one, own in zip(left, others, strict=True)
        ]
        matched = [any_of(*(pair.present for pair in own)) for own in pairs]
        self.filled += [any_of(*matched)] * (not outer)
        if kind in ("LeftSemi", "LeftAnti"):
            return [row.only_if(m if kind == "LeftSemi" else no(m)) for row, m in zip(left, matched, strict=True)]
        if kind.startswith("ExistenceJoin"):
            flag = plan.output[-1].id
            return [
                Row(r.present, {**r.cells, flag: Datum(FALSE, m)}, r.copies) for r, m in zip(left, matched, strict=True)
            ]
        rows = []
        for row, own in zip(left, map(_possible, pairs), strict=True):
            rows += _with_padding(row, own) if kind in ("LeftOuter", "LeftSingle", "FullOuter") else own
        if kind in ("RightOuter", "FullOuter"):
            rows += [row.only_if(no(any_of(*(own[j].present for own in pairs)))) for j, row in enumerate(right)]
        return rows

    def _lifted(self, roots: Sequence[Expr], op: str) -> tuple[list[Expr], dict[str, Expr]]:
        """With a column in place of each node of this class, and those nodes by their columns' ids."""
        calls = {f"call {e.serial}": e for root in roots for e in root.walk() if e.op == op}
        columns = {e: column(id, e.type) for id, e in calls.items()}
        return [root.replace(columns.get) for root in roots], calls

    def _aggregate(self, plan: Plan, outer: Cells) -> list[Row]:
        rows, grouping = self._input(plan, outer), plan.parts.get("groupingExpressions", ())
        results, calls = self._lifted(plan.parts.get("aggregateExpressions", ()), "AggregateExpression")
        keys = [[self.evaluate(key, row) for key in grouping] for row in rows]
        groups = [(Row(TRUE, outer), rows)]
        if grouping:
            # The rows before the first of a group are not in it.
            members = (
                [r.only_if(alike(keys[i], keys[j])) for j, r in enumerate(rows) if j >= i] for i in range(len(rows))
            )
            groups = [
                (Row(first, row.cells), own) for first, row, own in zip(firsts(rows, keys), rows, members, strict=True)
            ]
        output = []
        for row, own in groups:
            found = {
                id: aggregated(call, _possible(own), self.evaluate) or self._unknown(call, row)
                for id, call in calls.items()
            }
            whole = Row(row.present, {**row.cells, **found})
            output.append(_named(plan, [self.evaluate(e, whole) for e in results], whole))
        return output

    def _unknown(self, call: Expr, row: Row) -> Datum:
        return self.evaluate.unknown(call.args[0].op, [Datum(FALSE, row.present)], call.type)

    def _window(self, plan: Plan, outer: Cells) -> list[Row]:
        rows = self._input(plan, outer)
        results, calls = self._lifted(plan.parts.get("windowExpressions", ()), "WindowExpression")
        keys = [[self.evaluate(key, row) for key in plan.parts.get("partitionSpec", ())] for row in rows]
        partitions = [[row.only_if(alike(key, own)) for row, key in zip(rows, keys, strict=True)] for own in keys]
        order = Ordering(plan.parts.get("orderSpec", ()), rows, self.evaluate)
        columns = {id: windowed(call, order, partitions, self.evaluate) for id, call in calls.items()}
        output = []
        for i, row in enumerate(rows):
            whole = Row(
                row.present,
                {**row.cells, **{id: columns[id][i] or self._unknown(call, row) for id, call in calls.items()}},
            )
            output.append(
                Row(row.present, {**row.cells, **{e.id: self.evaluate(e, whole) for e in results}}, row.copies)
            )
        return output

    def _distinct(self, plan: Plan, outer: Cells) -> list[Row]:
        rows = self._input(plan, outer)
        keys = [[self.evaluate(key, row) for key in plan.parts.get("keys", plan.output)] for row in rows]
        return [Row(first, row.cells) for first, row in zip(firsts(rows, keys), rows, strict=True)]

    def _union(self, plan: Plan, outer: Cells) -> list[Row]:
        return [_named(plan, self.values(child, row), row) for child in plan.children for row in self.of(child, outer)]

    def _compared(self, plan: Plan, outer: Cells) -> list[Row]:
        left, right = (self.of(child, outer) for child in plan.children)
        keys, others = (
            [self.values(side, row) for row in rows] for side, rows in zip(plan.children, (left, right), strict=True)
        )
        kept = left if plan.fields["isAll"] == "true" else [Row(first, {}) for first in firsts(left, keys)]
        found = (
            any_of(*(all_of(r.present, alike(key, other)) for r, other in zip(right, others, strict=True)))
            for key in keys
        )
        return [
            _named(plan, key, row.only_if(f if plan.op == "Intersect" else no(f)))
            for row, key, f in zip(kept, keys, found, strict=True)
        ]

    def _expand(self, plan: Plan, outer: Cells) -> list[Row]:
        flat, width, rows = plan.parts.get("projections", ()), len(plan.output), self._input(plan, outer)
        sets = [flat[i : i + width] for i in range(0, len(flat), width or 1)]
        return [_named(plan, [self.evaluate(e, row) for e in own], row) for own in sets for row in rows]

    def _cut(self, plan: Plan, outer: Cells) -> list[Row]:
        rows, amount = self._input(plan, outer), plan.expressions[0].value
        if not isinstance(amount, int) or (plan.op != "Offset" and amount >= len(rows)):
            return rows
        orders = plan.final_sort.parts["order"] if plan.final_sort else ()
        order = Ordering(orders, rows, self.evaluate)
        inside = (order.position(i, rows) < amount for i in range(len(rows)))
        return [row.only_if(no(flag) if plan.op == "Offset" else flag) for row, flag in zip(rows, inside, strict=True)]


def _possible(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.present is not FALSE][:_MOST_ROWS]


def _named(plan: Plan, cells: Sequence[Datum | None], row: Row) -> Row:
    return Row(row.present, {c.id: cell for c, cell in zip(plan.output, cells, strict=False) if cell}, row.copies)


def _with_padding(row: Row, pairs: Sequence[Row]) -> list[Row]:
    """The first pair stands for the unmatched row too. Otherwise each outer join would double the rows."""
    if not pairs:
        return [row]
    first, alone = pairs[0], all_of(row.present, no(any_of(*(pair.present for pair in pairs))))
    cells = {id: cell if id in row.cells else cell.unless(alone) for id, cell in first.cells.items()}
    return [Row(any_of(first.present, alone), cells, first.copies), *pairs[1:]]


def _flattened(plan: Plan) -> tuple[list[Plan], list[Expr]]:
    if plan.op != "Filter" and (plan.op != "Join" or plan.fields["joinType"] not in ("Inner", "Cross")):
        return [plan], []
    below = list(map(_flattened, plan.children))
    own = plan.condition.split("And") if plan.condition else []
    return [source for sources, _ in below for source in sources], [*(e for _, tests in below for e in tests), *own]


@lru_cache(maxsize=1024)
def _ids(e: Expr) -> frozenset[str]:
    return frozenset(node.id for node in e.walk() if node.is_column)


_NODES: dict[str, Callable[[Relations, Plan, Cells], list[Row]]] = {
    "Slot": Relations._scan,
    **dict.fromkeys(("LocalRelation", "Range"), Relations._constants),
    "CTERelationRef": Relations._reference,
    "Project": Relations._project,
    "Filter": Relations._inner_joins,
    **dict.fromkeys(("Join", "LateralJoin"), Relations._join),
    "Aggregate": Relations._aggregate,
    "Window": Relations._window,
    **dict.fromkeys(("Distinct", "Deduplicate"), Relations._distinct),
    "Union": Relations._union,
    **dict.fromkeys(("Intersect", "Except"), Relations._compared),
    "Expand": Relations._expand,
    **dict.fromkeys(("GlobalLimit", "Offset"), Relations._cut),
}
