"""Project, Filter and Join over symbolic rows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from verifier.ir.trees import Expr, Plan
from verifier.ir.values import zero
from verifier.smt.encode.cells import Cell, Count, NotModelledError, Outcome, Uses, add_uses
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.fields import check_fields
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, no, same
from verifier.smt.encode.theory import Theory

TRANSPARENT = ("SubqueryAlias", "View", "Subquery", "ResolvedHint")
INNER = ("Inner", "Cross")
JOINS = (*INNER, "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti")


class SortKey(NamedTuple):
    cell: Cell
    descending: bool
    nulls_first: bool


class Move(NamedTuple):
    """Something that a row went through, and that may have changed its place among the others."""

    kind: Hashable
    keys: tuple[Cell, ...] = ()
    is_sort: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """A row that may or may not be there."""

    origin: frozenset[Hashable]
    """The table rows that it is made of."""
    present: Term
    cells: Mapping[str, Cell]
    doubt: Term = FALSE
    """Deciding whether it is there raises. It is kept, since Spark need not decide if something later drops it."""
    order: tuple[SortKey, ...] = ()
    """Its keys, where SQL promises that the rows are sorted."""
    moves: tuple[Move, ...] = ()

    @property
    def sure(self) -> Term:
        return all_of(self.present, no(self.doubt))

    def values(self, plan: Plan) -> list[Cell]:
        if any(column.id not in self.cells for column in plan.output):
            raise NotModelledError(f"{plan.op} gives a column that its input does not have")
        return [self.cells[column.id] for column in plan.output]

    def with_cells(self, cells: Mapping[str, Cell]) -> Row:
        return Row(self.origin, self.present, cells, self.doubt, self.order, self.moves)

    def only_if(self, condition: Term, doubt: Term = FALSE) -> Row:
        if condition is TRUE and doubt is FALSE:
            return self
        present = all_of(self.present, condition)
        return Row(self.origin, present, self.cells, any_of(self.doubt, doubt), self.order, self.moves)

    def moved(self, move: Move) -> Row:
        """It is in no order that SQL promises."""
        return Row(self.origin, self.present, self.cells, self.doubt, (), (*self.moves, move))

    def raises(self, plan: Plan) -> Term:
        """Where Spark cannot give this row of the plan's result without raising."""
        return any_of(self.unsortable, all_of(self.present, any_of(*(cell.fault for cell in self.values(plan)))))

    @property
    def unsortable(self) -> Term:
        """Where finding its place raises. Spark evaluates a later key only to break a tie."""
        return all_of(self.present, any_of(self.doubt, *(key.cell.fault for key in self.order[:1])))


def named(plan: Plan, cells: Sequence[Cell]) -> dict[str, Cell]:
    return {column.id: cell for column, cell in zip(plan.output, cells, strict=True)}


JOINED = Move("join")


@dataclass(frozen=True)
class Encoded:
    violation: Term
    loses_error: Term
    tables: list[tuple[str, Term, Sequence[Cell]]]
    """Each symbolic table row: its table, whether it is there, and its cells."""
    choices: Sequence[tuple[Term, Term]] = ()
    """What `before` may choose, each with a value to try first."""
    may_raise: bool = False
    after_may_raise: bool = True
    """Whether an error of `before` could excuse anything."""


def check_types(before: Plan, after: Plan) -> None:
    if [c.type for c in before.output] != [c.type for c in after.output]:
        raise NotModelledError("the rewrite changes the columns or types of a result")


def constant_rows(theory: Theory, plan: Plan) -> list[Row]:
    """Of VALUES, or of a SELECT with no FROM."""
    rows = plan.rows if plan.op == "LocalRelation" else ((),)
    cells = ([theory.constant(v, c.type) for c, v in zip(plan.output, row, strict=True)] for row in rows)
    return [Row(frozenset(), TRUE, named(plan, row)) for row in cells]


def names_read(*plans: Plan) -> set[str]:
    """The names of the table columns that can make a difference."""
    ids, slots = ids_read(*plans), (node for plan in plans for node in plan.walk() if node.op == "Slot")
    return {column.fields["name"] for slot in slots for column in slot.output if column.id in ids}


def ids_read(*plans: Plan) -> set[str]:
    """Nodes such as Union read their columns by position."""
    ids: set[str] = set()
    for plan in plans:
        ids.update(column.id for column in plan.output)
        for node in (node for node in plan.walk() if node.op != "Slot"):
            ids.update(e.id for root in node.expressions for e in root.walk() if e.is_column)
            subqueries = (subquery for root in node.expressions for e in root.walk() for subquery in e.plans)
            ids.update(column.id for subquery in subqueries for column in subquery.output)
            if node.op not in (*TRANSPARENT, "Project", "Filter", "Join", "Aggregate"):
                ids.update(column.id for child in node.children for column in child.output)
    return ids


def unread(theory: Theory, column: Expr) -> Cell:
    """A variable would drag its type's theory into the problem for nothing."""
    return theory.constant(None if column.fields["nullable"] == "true" else zero(column.type), column.type)


class Rows:
    """One run of one plan, which gathers its errors and nondeterministic calls. Subclasses say what the leaves hold.

    Spark may raise wherever a node's expression does on a row of its input. It must raise only if that row, or that
    value, reaches the result. So an error is noted at once in `errors`, and also goes along with the row.
    """

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.errors: list[Term] = []
        self.forced: list[Term] = []
        """Errors in rows that are written to a table."""
        self.uses: dict[Hashable, Count] = {}
        self.reached: dict[tuple[str, Hashable], Term] = {}
        """By place and row: the row gets to the node that holds the call."""

    def leaf(self, plan: Plan) -> list[Row]:
        raise NotImplementedError

    def unmatched(self, row: Row, matches: list[Term], others: list[Row]) -> Term:
        return no(any_of(*matches))

    def evaluator(self, row: Row) -> Evaluator:
        return Evaluator(self.theory, row.cells, row.origin)

    def of(self, plan: Plan) -> list[Row]:
        if plan.op in TRANSPARENT:
            check_fields(plan)
            return self.of(plan.children[0])
        if plan.op == "Stored":
            return self._stored(plan)
        if plan.op == "Project":
            check_fields(plan)
            return [self.project(plan.parts.get("projectList", ()), row) for row in self.of(plan.children[0])]
        if plan.op == "Filter":
            check_fields(plan)
            return [row.only_if(*self.test(plan.condition, row)) for row in self.of(plan.children[0])]
        if plan.op == "Join" and plan.fields["joinType"] in JOINS:
            check_fields(plan)
            left, right = map(self.of, plan.children)
            return self.join(plan, left, right)
        return self.leaf(plan)

    def _stored(self, plan: Plan) -> list[Row]:
        rows = self.of(plan.children[0])
        self.forced += [row.raises(plan) for row in rows]
        return [row.moved(Move("stored")) for row in rows]

    def evaluate(self, evaluator: Evaluator, e: Expr, row: Row) -> Outcome:
        for place in (
            {node.fields["place"] for node in e.walk() if "place" in node.fields} if e.is_nondeterministic else ()
        ):
            self.reached[place, row.origin] = any_of(self.reached.get((place, row.origin), FALSE), row.present)
        return evaluator(e)

    def record(self, outcome: Outcome, row: Row) -> Cell:
        self.errors.append(all_of(row.present, outcome.error))
        add_uses(self.uses, outcome.uses, row.present)
        return outcome.cell.with_fault(outcome.error)

    def project(self, columns: Sequence[Expr], row: Row) -> Row:
        evaluator = self.evaluator(row)
        if any("id" not in column.fields for column in columns):
            raise NotModelledError("a projected column has no id")
        return row.with_cells({c.id: self.record(self.evaluate(evaluator, c, row), row) for c in columns})

    def test(self, condition: Expr | None, row: Row) -> tuple[Term, Term]:
        """Whether no conjunct rejects the row, and whether the condition raises."""
        if condition is None:
            return TRUE, FALSE
        evaluator = self.evaluator(row)
        cell = self.record(self.evaluate(evaluator, condition, row), row)
        if cell.fault is FALSE:
            return cell.is_true, FALSE
        conjuncts = map(evaluator, condition.split("And"))
        return all_of(*(any_of(c.error, c.cell.is_true) for c in conjuncts)), cell.fault

    def join(self, plan: Plan, left: list[Row], right: list[Row]) -> list[Row]:
        return self.joined(plan.fields["joinType"], plan.condition, left, right, plan.children)

    def joined(
        self, kind: str, condition: Expr | None, left: list[Row], right: list[Row], sides: Sequence[Plan]
    ) -> list[Row]:
        pairs = [[self.pair(condition, one, other) for other in right] for one in left]
        if kind == "LeftSemi":
            return [one.moved(JOINED).only_if(*some(row)) for one, row in zip(left, pairs, strict=True)]
        rows = [] if kind == "LeftAnti" else [pair for row in pairs for pair in row]
        if kind in ("LeftOuter", "FullOuter", "LeftAnti"):
            rows += [self._padded(one, pairs[i], right, sides[1]) for i, one in enumerate(left)]
        if kind in ("RightOuter", "FullOuter"):
            rows += [self._padded(one, [row[j] for row in pairs], left, sides[0]) for j, one in enumerate(right)]
        return rows

    def pair(self, condition: Expr | None, left: Row, right: Row) -> Row:
        present, doubt = all_of(left.present, right.present), any_of(left.doubt, right.doubt)
        moves = (*left.moves, *right.moves, JOINED)
        row = Row(left.origin | right.origin, present, {**left.cells, **right.cells}, doubt, (), moves)
        return row.only_if(*self.test(condition, row))

    def _padded(self, row: Row, pairs: list[Row], others: list[Row], other_side: Plan) -> Row:
        alone = self.unmatched(row, [pair.sure for pair in pairs], others)
        doubt = any_of(*(all_of(pair.present, pair.doubt) for pair in pairs))
        nulls = {column.id: self.theory.null(column.type) for column in other_side.output}
        return row.with_cells({**nulls, **row.cells}).moved(JOINED).only_if(alone, doubt)

    @property
    def may_raise(self) -> Term:
        return any_of(*self.errors)

    def must_raise(self, plan: Plan, rows: Sequence[Row]) -> Term:
        return any_of(*self.forced, *(row.raises(plan) for row in rows))


def some(rows: Sequence[Row]) -> tuple[Term, Term]:
    """Whether there may be one of these rows, and whether telling raises."""
    present = any_of(*(row.present for row in rows))
    if all(row.doubt is FALSE for row in rows):
        return present, FALSE
    return present, all_of(present, no(any_of(*(row.sure for row in rows))))


def extra_evaluations(allowed: Uses, made: Uses) -> Term:
    """No place is evaluated twice on a row in `allowed`: see `separate_calls`."""
    return any_of(
        *(any_of(all_of(count.once, no(allowed.get(key, Count()).once)), count.twice) for key, count in made.items())
    )


def skipped_evaluations(allowed: Uses, made: Uses, excused: Mapping[Hashable, Term]) -> Term:
    """A nondeterministic call that is still made, though on fewer rows. That shifts the values of later rows."""
    places = {key[0] for key in made if isinstance(key, tuple)}
    return any_of(
        *(
            all_of(count.once, no(made.get(key, Count()).once), no(excused.get(key, FALSE)))
            for key, count in allowed.items()
            if isinstance(key, tuple) and key[0] in places
        )
    )


def added_effects(before: Rows, after: Rows, *, same_evaluations: bool) -> Term:
    """Holds where `before` cannot raise, and `after` may raise or makes other nondeterministic calls.

    Unless it has to make the `same_evaluations`, it may skip one on a row that still gets to the node which holds it.
    """
    excused: dict[Hashable, Term] = (
        {} if same_evaluations else {k: same(v, before.reached.get(k, FALSE)) for k, v in after.reached.items()}
    )
    evaluations = any_of(
        extra_evaluations(before.uses, after.uses), skipped_evaluations(before.uses, after.uses, excused)
    )
    return all_of(no(before.may_raise), any_of(after.may_raise, evaluations))
