"""Project, Filter and Join over symbolic rows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from verifier.ir.trees import Expr, Plan
from verifier.ir.values import zero
from verifier.smt.cells import Cell, Count, NotModelledError, Outcome, Uses, add_uses
from verifier.smt.expressions import Evaluator
from verifier.smt.logic import FALSE, TRUE, Term, all_of, any_of, no
from verifier.smt.theory import Theory

TRANSPARENT = ("SubqueryAlias", "View", "Subquery", "ResolvedHint")
INNER = ("Inner", "Cross")
JOINS = (*INNER, "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti")


class SortKey(NamedTuple):
    cell: Cell
    descending: bool
    nulls_first: bool


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """A row that may or may not be there."""

    origin: frozenset[Hashable]
    """The table rows that it is made of."""
    present: Term
    cells: Mapping[str, Cell]
    order: tuple[SortKey, ...] = ()
    """Its keys, if the rows are sorted."""

    @staticmethod
    def of(
        plan: Plan, origin: frozenset[Hashable], present: Term, cells: Sequence[Cell], order: tuple[SortKey, ...] = ()
    ) -> Row:
        """A row of the plan's output."""
        return Row(origin, present, {column.id: cell for column, cell in zip(plan.output, cells, strict=True)}, order)

    def values(self, plan: Plan) -> list[Cell]:
        if any(column.id not in self.cells for column in plan.output):
            raise NotModelledError(f"{plan.op} gives a column that its input does not have")
        return [self.cells[column.id] for column in plan.output]

    def only_if(self, condition: Term) -> Row:
        return self if condition is TRUE else Row(self.origin, all_of(self.present, condition), self.cells, self.order)


@dataclass(frozen=True)
class Encoded:
    violation: Term
    loses_error: Term
    tables: list[tuple[str, Term, Sequence[Cell]]]
    """Each symbolic table row: its table, whether it is there, and its cells."""
    choices: Sequence[tuple[Term, Term]] = ()
    """What `before` may choose, each with a value to try first."""


def check_types(before: Plan, after: Plan) -> None:
    if [c.type for c in before.output] != [c.type for c in after.output]:
        raise NotModelledError("the rewrite changes the columns or types of a result")


def constant_rows(theory: Theory, plan: Plan) -> list[Row]:
    """Of VALUES, or of a SELECT with no FROM."""
    rows = plan.rows if plan.op == "LocalRelation" else ((),)
    cells = ([theory.constant(v, c.type) for c, v in zip(plan.output, row, strict=True)] for row in rows)
    return [Row.of(plan, frozenset(), TRUE, row) for row in cells]


def names_read(*plans: Plan) -> set[str]:
    """The names of the table columns that can make a difference. Nodes such as Union read theirs by position."""
    ids: set[str] = set()
    for plan in plans:
        ids.update(column.id for column in plan.output)
        for node in (node for node in plan.walk() if node.op != "Slot"):
            ids.update(e.id for root in node.expressions for e in root.walk() if e.is_column)
            subqueries = (subquery for root in node.expressions for e in root.walk() for subquery in e.plans)
            ids.update(column.id for subquery in subqueries for column in subquery.output)
            if node.op not in (*TRANSPARENT, "Project", "Filter", "Join", "Aggregate"):
                ids.update(column.id for child in node.children for column in child.output)
    slots = (node for plan in plans for node in plan.walk() if node.op == "Slot")
    return {column.fields["name"] for slot in slots for column in slot.output if column.id in ids}


def unread(theory: Theory, column: Expr) -> Cell:
    """A variable would drag its type's theory into the problem for nothing."""
    return theory.constant(None if column.fields["nullable"] == "true" else zero(column.type), column.type)


class Rows:
    """One run of one plan, which gathers its errors and draws. Subclasses say what the leaves hold."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.errors: list[Term] = []
        self.excusable: list[Term] = []
        """Errors of a condition on a row that another of its conjuncts rejects."""
        self.uses: dict[Hashable, Count] = {}

    def leaf(self, plan: Plan) -> list[Row]:
        raise NotImplementedError

    def unmatched(self, row: Row, matches: list[Term], others: list[Row]) -> Term:
        return no(any_of(*matches))

    def evaluator(self, row: Row) -> Evaluator:
        return Evaluator(self.theory, row.cells, row.origin)

    def of(self, plan: Plan) -> list[Row]:
        if plan.op in TRANSPARENT:
            return self.of(plan.children[0])
        if plan.op == "Project":
            return [self.project(plan.parts.get("projectList", ()), row) for row in self.of(plan.children[0])]
        if plan.op == "Filter":
            return [row.only_if(self.test(plan.condition, row)) for row in self.of(plan.children[0])]
        if plan.op == "Join" and plan.fields["joinType"] in JOINS:
            left, right = map(self.of, plan.children)
            return self.join(plan, left, right)
        return self.leaf(plan)

    def record(self, outcome: Outcome, row: Row) -> Cell:
        self.errors.append(all_of(row.present, outcome.error))
        add_uses(self.uses, outcome.uses, row.present)
        return outcome.cell

    def project(self, columns: Sequence[Expr], row: Row) -> Row:
        evaluate = self.evaluator(row)
        if any("id" not in column.fields for column in columns):
            raise NotModelledError("a projected column has no id")
        cells = {column.id: self.record(evaluate(column), row) for column in columns}
        return Row(row.origin, row.present, cells, row.order)

    def test(self, condition: Expr | None, row: Row) -> Term:
        if condition is None:
            return TRUE
        evaluate = self.evaluator(row)
        outcome = evaluate(condition)
        add_uses(self.uses, outcome.uses, row.present)
        if outcome.error is not FALSE:
            conjuncts = [evaluate(conjunct) for conjunct in condition.split("And")]
            rejected = any_of(*(all_of(no(c.error), no(c.cell.is_true)) for c in conjuncts))
            self.errors.append(all_of(row.present, outcome.error, no(rejected)))
            self.excusable.append(all_of(row.present, outcome.error, rejected))
        return all_of(no(outcome.error), outcome.cell.is_true)

    def join(self, plan: Plan, left: list[Row], right: list[Row]) -> list[Row]:
        return self.joined(plan.fields["joinType"], plan.condition, left, right, plan.children)

    def joined(
        self, kind: str, condition: Expr | None, left: list[Row], right: list[Row], sides: Sequence[Plan]
    ) -> list[Row]:
        pairs = [[self.pair(condition, one, other) for other in right] for one in left]
        if kind == "LeftSemi":
            return [one.only_if(any_of(*(p.present for p in row))) for one, row in zip(left, pairs, strict=True)]
        rows = [] if kind == "LeftAnti" else [pair for row in pairs for pair in row]
        if kind in ("LeftOuter", "FullOuter", "LeftAnti"):
            rows += [self._padded(one, pairs[i], right, sides[1]) for i, one in enumerate(left)]
        if kind in ("RightOuter", "FullOuter"):
            rows += [self._padded(one, [row[j] for row in pairs], left, sides[0]) for j, one in enumerate(right)]
        return rows

    def pair(self, condition: Expr | None, left: Row, right: Row) -> Row:
        row = Row(left.origin | right.origin, all_of(left.present, right.present), {**left.cells, **right.cells})
        return row.only_if(self.test(condition, row))

    def _padded(self, row: Row, pairs: list[Row], others: list[Row], other_side: Plan) -> Row:
        alone = self.unmatched(row, [pair.present for pair in pairs], others)
        nulls = {column.id: self.theory.null(column.type) for column in other_side.output}
        return Row(row.origin, all_of(row.present, alone), {**nulls, **row.cells})

    @property
    def raises(self) -> Term:
        return any_of(*self.errors, *self.excusable)


def extra_draws(allowed: Uses, made: Uses) -> Term:
    """No place is evaluated twice on a row in `allowed`: see `separate_draws`."""
    return any_of(
        *(any_of(all_of(count.once, no(allowed.get(key, Count()).once)), count.twice) for key, count in made.items())
    )


def violation(before: Rows, after: Rows, same_rows: Term) -> Term:
    """Holds where `after` is not a right rewrite of `before`."""
    wrong_rows = all_of(no(any_of(*before.errors)), no(after.raises), no(same_rows))
    return any_of(wrong_rows, all_of(no(before.raises), any_of(after.raises, extra_draws(before.uses, after.uses))))
