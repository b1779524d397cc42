"""The search itself: one attempt for each shape of skeleton, the plainest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import islice

import z3

from verifier.ir import values
from verifier.ir.case import Table
from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, implies, no, same
from verifier.smt.encode.rows import names_read
from verifier.smt.prove.bounded.tables import scanned_by
from verifier.smt.prove.isolation import results_in_time
from verifier.smt.prove.solver import Effort
from verifier.smt.search.aggregates import Row
from verifier.smt.search.expressions import Test
from verifier.smt.search.functions import ORDERINGS
from verifier.smt.search.growth import Solution, family_of
from verifier.smt.search.nearest import Nearest
from verifier.smt.search.paths import Paths
from verifier.smt.search.relations import Relations
from verifier.smt.search.skeleton import Place, Skeleton, Usage
from verifier.smt.search.terms import is_number, real, total, unit
from verifier.smt.search.variables import Assignment, Variables, words_for

_Found = tuple[dict[int, values.Row], dict[int, int]]
_VISIBLE = Fraction(1, 50)
"""Rounding may hide a smaller difference."""


@dataclass(frozen=True)
class Shape:
    paths: int = 1
    doubles_facts: bool = False
    counts_every_group: bool = False


_SHAPES = (
    Shape(),
    Shape(doubles_facts=True),
    Shape(paths=2),
    Shape(counts_every_group=True),
    Shape(2, doubles_facts=True),
)


@dataclass
class Attempt:
    """On one skeleton, which was made for the first of the plans."""

    plans: Sequence[Plan]
    constraints: Constraints
    skeleton: Skeleton
    heavy: dict[int, Place | None] = field(default_factory=dict)

    def solutions(self, effort: Effort, variations: int = 0) -> list[Solution]:
        """One on which the first plan gives rows, then some on which the plans differ, then variations of the first."""
        found = results_in_time(partial(self._solve, variations), effort.seconds_left)
        families = {row: family_of(self.skeleton, row, place) for row, place in self.heavy.items()}
        return [Solution(self.skeleton, rows, {families[row]: n for row, n in sizes.items()}) for rows, sizes in found]

    def _solve(self, variations: int) -> Iterator[_Found]:
        try:
            problem = _Problem(self)
            yield from map(problem.variables.read, problem.assignments(variations))
        except (NotModelledError, z3.Z3Exception):
            return


def attempts(plans: Sequence[Plan], constraints: Constraints) -> Iterator[Attempt]:
    plans = [plan.transformed(Expr.without_let) for plan in plans]
    tables = scanned_by(plans) | {table.name: table for table in constraints.tables}
    usage, tried = Usage(), []
    usage.measured |= {
        (t.name, i) for t in tables.values() for i, c in enumerate(t.columns) if c.name in constraints.columns
    }
    try:
        for plan in plans:  # What either plan does with a column decides how both treat it.
            _skeleton(plan, tables, usage, Shape())
        for shape in _SHAPES:
            for first, plan in enumerate(plans):
                skeleton = _skeleton(plan, tables, usage, shape)
                groups = skeleton.groups if shape.counts_every_group else skeleton.counted
                facts = ((skeleton.fact(group), group) for group in groups)
                heavy = {
                    row: next((p for p in g.inputs if g.is_distinct and p.row == row), None)
                    for row, g in facts
                    if row is not None
                }
                if skeleton.rows and (outline := (skeleton.classes(), skeleton.pins(), heavy)) not in tried:
                    tried.append(outline)
                    yield Attempt([*plans[first:], *plans[:first]], constraints, skeleton, heavy)
    except NotModelledError:
        return


def _skeleton(plan: Plan, tables: dict[str, Table], usage: Usage, shape: Shape) -> Skeleton:
    skeleton = Skeleton(tables, usage)
    for _ in range(shape.paths):
        Paths(skeleton, plan).add()
    if shape.doubles_facts:
        skeleton.double_facts()
    skeleton.obey_constraints()
    return skeleton


class _Problem:
    def __init__(self, attempt: Attempt) -> None:
        self._plans, constraints, skeleton = attempt.plans, attempt.constraints, attempt.skeleton
        checks = [check for own in constraints.conditions.values() for check in own]
        words = words_for(self._plans, [check.tree for check in checks])
        self.variables = Variables(skeleton, names_read(*self._plans) | constraints.columns, words, attempt.heavy)
        self._relations = relations = Relations(self._plans, self.variables.stored(), words)
        self._outputs = [relations.of(self._plans[0], {})]
        self._filled, self._tests = list(relations.filled), dict(relations.evaluate.tests)
        self._outputs += [relations.of(plan, {}) for plan in self._plans[1:]]
        facts = [*self.variables.facts, *self._checks(attempt)]
        self._nearest = Nearest(self.variables.all, facts, relations.evaluate.safety, relations.evaluate.products)

    def _checks(self, attempt: Attempt) -> Iterator[Term]:
        for number in attempt.skeleton.kept:
            row = self.variables.row(number)
            for check in attempt.constraints.conditions.get(attempt.skeleton.rows[number].name, ()):
                tree = check.tree.transformed(Expr.without_let)
                cells = {e.id: row.cells[e.fields["name"]] for e in tree.walk() if e.is_column}
                value = self._relations.evaluate(tree, Row(row.present, cells))
                holds = same(row.cells[check.column].data, value.data) if check.column else no(value.is_false)
                yield implies(row.present, holds)

    def assignments(self, variations: int) -> Iterator[Assignment]:
        nearest, plain = self._nearest, [variable.preferred for variable in self.variables.all]
        has_rows = any_of(*(row.present for row in self._outputs[0]))
        base = nearest.meeting(has_rows, plain, also=self._filled)
        targets = list(self._targets()) if base and variations else []
        yield from filter(None, [base])
        for difference in self._differences():
            yield from filter(None, [nearest.meeting(difference, base or plain)])
        if base:
            spread = targets[:: max(1, len(targets) // max(variations, 1))]
            yield from islice(filter(None, (nearest.meeting(t, base, also=[has_rows]) for t in spread)), variations)

    def _differences(self) -> Iterator[Term]:
        """In the number of rows, or in what some column adds up to."""
        if len(self._outputs) < 2:
            return
        yield no(same(*(total((row.present, row.weight) for row in rows) for rows in self._outputs)))
        columns = zip(*(plan.output for plan in self._plans), strict=False)
        tallies = [zip(*map(self._tallies, pair, self._outputs), strict=True) for pair in columns]
        gaps = [one - other for pairs in tallies for one, other in pairs if not one.eq(other)]
        yield any_of(*(any_of(gap >= real(_VISIBLE), gap <= real(-_VISIBLE)) for gap in gaps))

    def _tallies(self, column: Expr, rows: Sequence[Row]) -> tuple[Term, Term]:
        cells = [self._relations.evaluate(column, row) for row in rows]
        filled = [all_of(row.present, no(cell.null)) for row, cell in zip(rows, cells, strict=True)]
        return total((flag, real(1)) for flag in filled), total(zip(filled, (c.number for c in cells), strict=True))

    def _targets(self) -> Iterator[Term]:
        """Each condition just true, just false and NULL, on a row that reaches it."""
        for e, tests in self._tests.items():
            reached = [test for test in tests if self._nearest.holds(test.reached)]
            test = next((test for test in reached if self._nearest.holds(test.result.is_true)), (reached or tests)[0])
            outcomes = [all_of(test.reached, outcome) for outcome in _outcomes(e, test) if outcome is not FALSE]
            yield from (outcome for outcome in outcomes if not self._nearest.holds(outcome))


def _outcomes(e: Expr, test: Test) -> list[Term]:
    result = test.result
    if e.op not in ORDERINGS or not is_number(e.args[0].type):
        return [result.is_true, result.is_false, result.null]
    gap = test.args[0].number - test.args[1].number
    step = real(max(unit(arg.args[0].type if arg.op == "Cast" else arg.type) for arg in e.args))
    near = (same(gap, real(0)), all_of(gap > 0, gap <= step), all_of(gap < 0, gap >= -step))
    return [*(all_of(no(result.null), place) for place in near), result.null]
