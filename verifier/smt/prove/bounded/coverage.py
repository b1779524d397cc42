"""How many rows it takes to exercise a plan: to fill each relation, cut at each limit and turn each condition.

`reach` reads that number off the plan's constants. This asks the solver, for what no constant shows: that five
conditional aggregates are all true takes five rows, and that two groups each have a duplicate takes four.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property, reduce
from itertools import combinations

from verifier.ir.text import expression_text
from verifier.ir.trees import Expr, Plan
from verifier.ir.types import DataType
from verifier.ir.values import Value, scaled
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, no
from verifier.smt.encode.order import less
from verifier.smt.encode.rows import Row
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.bounded import tables
from verifier.smt.prove.bounded.counting import count, number
from verifier.smt.prove.bounded.operators.plans import PlanRun
from verifier.smt.prove.bounded.reach import Probe, Reach
from verifier.smt.prove.bounded.run import TooLargeError
from verifier.smt.prove.bounded.side import LIMITS, Side, whole_number
from verifier.smt.prove.solver import Effort, solve

LARGEST = 8
"""The most rows to which a bound is raised unasked."""
_RELATE_ROWS = ("Aggregate", "Window", "Intersect", "Except", "Deduplicate")
_COMPARE_ROWS = (*_RELATE_ROWS, "Sort", "Distinct", "Join", "Union")


@dataclass(frozen=True)
class Target:
    """Something that should be so on some tables."""

    key: Hashable
    words: str
    rows: float
    """How many rows of one relation it speaks of. Infinite for a probe, which is never taken for dead code."""


class Coverage:
    def __init__(
        self, plan: Plan, reach: Reach, constraints: Constraints, limits: Mapping[int, int], effort: Effort
    ) -> None:
        self._plan, self._reach, self._constraints = plan, reach, constraints
        self._limits, self._effort = limits, effort
        self._definitions = {node.fields["id"]: node for node in plan.walk() if node.op == "CTERelationDef"}
        self._depends_on_size = cache(self._relates_rows)

    def missed(self, size: int) -> str | None:
        """A quick look, which asks about the plan at large only where so few rows are likely to be too few."""
        if self._rows_per_row <= size and not self._reach.probes:
            return None
        theory, targets = self._targets(size)
        wanted = {target: term for target, term in targets.items() if self._estimate(target) > size}
        return next((target.words for target in self._uncovered(theory, wanted)[0]), None)

    def rows_needed(self, size: int) -> tuple[str, float]:
        """The fewest rows, from `size` up, that cover all but dead code, and a place that takes so many."""
        missed = self._uncovered(*self._targets(size))[0]
        if not missed:
            return "", size
        if probe := next((target for target in missed if target.rows == math.inf), None):
            return probe.words, math.inf
        larger, dead = self._beyond(size, missed)
        if doubtful := next((target for target in dead if self._estimate(target) > larger), None):
            return doubtful.words, math.inf
        live = [target for target in missed if target not in dead]
        place, rows = "", size
        while live and rows < larger:
            place, rows = live[0].words, rows + 1
            live = self._uncovered(*self._targets(rows, live))[0]
        return place, rows

    def _beyond(self, size: int, missed: list[Target]) -> tuple[int, list[Target]]:
        """A larger size, and what is not covered there either. Zero if the solver could not tell."""
        likely = max(2 * size, *map(self._estimate, missed))
        for larger in range(int(min(likely, LARGEST)), size, -1):
            try:
                dead, is_certain = self._uncovered(*self._targets(larger, missed))
            except TooLargeError:
                continue
            return larger * is_certain, dead
        return size, missed

    def _uncovered(self, theory: Theory, targets: Mapping[Target, Term]) -> tuple[list[Target], bool]:
        """And whether the solver has ruled them out. One model tends to cover many."""
        left = dict(targets)
        while left:
            answer = solve(theory, any_of(*left.values()), self._effort)
            if answer.model is None:
                return list(left), answer.impossible
            still = {target: term for target, term in left.items() if not answer.model.holds(term)}
            if len(still) == len(left):
                return list(left), False
            left = still
        return [], True

    def _targets(self, size: int, only: Collection[Target] | None = None) -> tuple[Theory, dict[Target, Term]]:
        theory = Theory(exact=False)
        stored = tables.symbolic(theory, [self._plan], self._constraints, size)
        side = Side(theory, "a", self._plan, stored, limits=self._limits)
        PlanRun(side).of(self._plan)
        ways: dict[Target, list[Term]] = {target: [] for target in only or ()}
        for target, term in (*self._probes(side), *self._relations(side), *self._cuts(side), *self._values(side)):
            # What the very shape of the plan rules out, such as two rows of a total, is no target.
            if target in ways or (only is None and (term is not FALSE or target.rows == math.inf)):
                ways.setdefault(target, []).append(term)
        return theory, {target: any_of(*terms) for target, terms in ways.items()}

    def _probes(self, side: Side) -> Iterator[tuple[Target, Term]]:
        for probe in dict.fromkeys(self._reach.probes):
            found = (all_of(there, _exceeds(side.theory, probe, args)) for there, args in side.evaluations(probe.node))
            yield Target(probe, f"a count or sum in {expression_text(probe.node)}", math.inf), any_of(*found)

    def _relations(self, side: Side) -> Iterator[tuple[Target, Term]]:
        readers = {child: node.op for node in self._plan.walk() if node.op in _COMPARE_ROWS for child in node.children}
        readers |= {plan: e.op for e in self._plan.nodes() if e.op == "ScalarSubquery" for plan in e.plans}
        for node, evaluations in side.relations.items():
            for rows in evaluations if self._depends_on_size(node) else ():
                yield Target(node, f"a row that comes out of {node.op}", 1), any_of(*(row.present for row in rows))
                if node in readers and len(rows) > 1:
                    yield from self._pairs(node, rows, readers[node])

    def _pairs(self, node: Plan, rows: Sequence[Row], reader: str) -> Iterator[tuple[Target, Term]]:
        yield Target(node, f"two rows that go into {reader}", 2), count(row.present for row in rows) > number(1)
        for id in (column.id for column in node.output if column.id in self._reach.counts):
            unequal = (
                all_of(one.present, other.present, no(one.cells[id].identical(other.cells[id])))
                for one, other in combinations(rows, 2)
            )
            yield Target((node, id), f"two different counts that go into {reader}", 2), any_of(*unequal)

    def _cuts(self, side: Side) -> Iterator[tuple[Target, Term]]:
        for cut, evaluations in side.cut_rows.items():
            amount = side.limit(cut)
            words = f"{'OFFSET' if cut.op == 'Offset' else 'LIMIT'} {whole_number(cut.expressions[0])}"
            for present in evaluations if self._depends_on_size(cut) else ():
                if len(present) > 1:
                    yield Target(cut, words, amount + 1), count(present) > number(amount)

    def _values(self, side: Side) -> Iterator[tuple[Target, Term]]:
        text = cache(expression_text)
        for node, row, evaluator in side.evaluators:
            for e, cell in evaluator.evaluated() if self._depends_on_size(node) else ():
                is_constant = e.op == "Literal" or "folded" in e.fields
                for what, holds in () if is_constant else _outcomes(side.theory, cell):
                    yield Target((node, e), f"a row on which {text(e)} is {what}", 1), all_of(row.present, holds)
                if e.op in ("And", "Or") and all(map(self._reads_a_count, e.args)):
                    left, right = (evaluator(arg).cell.is_true for arg in e.args)
                    for own, alone in zip(e.args, (all_of(left, no(right)), all_of(right, no(left))), strict=True):
                        words = f"a row on which, of {text(e)}, only {text(own)} is true"
                        yield Target((node, e), words, 1), all_of(row.present, alone)

    def _reads_a_count(self, e: Expr) -> bool:
        return any(part.is_column and part.id in self._reach.counts for part in e.walk())

    def _relates_rows(self, plan: Plan) -> bool:
        """Whether one of its rows can take several rows of one table, or a longer array."""
        read = [self._definitions.get(node.fields["cteId"]) for node in plan.walk() if node.op == "CTERelationRef"]
        return (
            any(node.op in (*_RELATE_ROWS, *LIMITS, "Generate") for node in plan.walk())
            or any(definition and self._depends_on_size(definition) for definition in read)
            or max(self._scans(plan).values(), default=0) > 1
        )

    def _estimate(self, target: Target) -> float:
        """Rows that are likely to be enough, if any are."""
        return target.rows * self._rows_per_row

    @cached_property
    def _rows_per_row(self) -> float:
        nodes = list(self._plan.nodes())
        conditional = {e for e in nodes if e.op == "AggregateExpression" and _is_conditional(e)}
        shifts = sum(abs(whole_number(e.args[1])) for e in dict.fromkeys(nodes) if e.op in ("Lag", "Lead"))
        in_group = max(len(conditional), 1) * max(self._reach.rows.values(), default=1) + shifts
        return max(self._scans(self._plan).values(), default=1) * in_group

    def _scans(self, plan: Plan) -> Counter[str]:
        """How many rows of each table can go into one row of the result."""
        if plan.op == "Slot":
            return Counter([plan.fields["table"]])
        if plan.op == "CTERelationRef" and plan.fields["cteId"] in self._definitions:
            return self._scans(self._definitions[plan.fields["cteId"]])
        below = [self._scans(child) for child in plan.children if child.op != "CTERelationDef"]
        inner = [self._scans(p) for root in plan.expressions for e in root.walk() for p in e.plans]
        own: Counter[str] = reduce(Counter.__or__ if plan.op == "Union" else Counter.__add__, below, Counter())
        return sum(inner, own)


def _is_conditional(call: Expr) -> bool:
    return any(e.type.name == "boolean" for arg in call.args for e in arg.walk())


def _outcomes(theory: Theory, cell: Cell) -> list[tuple[str, Term]]:
    if cell.type.name == "boolean":
        return [("true", cell.is_true), ("false", all_of(no(cell.null), no(cell.is_true)))]
    is_zero = [cell.identical(theory.constant(0, cell.type))] if cell.type.is_integral else []
    return [("not NULL", no(cell.null)), *(("not 0", all_of(no(cell.null), no(zero))) for zero in is_zero)]


def _exceeds(theory: Theory, probe: Probe, args: list[Cell]) -> Term:
    cell = args[probe.position]
    if probe.rival is not None:
        rival = args[probe.rival]
        return all_of(no(cell.null), no(rival.null), less(theory, rival, cell))
    passed = []
    for edge in probe.edges:
        if (value := _number(edge, cell.type)) is not None:
            limit = theory.constant(value, cell.type)
            passed.append(less(theory, limit, cell) if edge > 0 else less(theory, cell, limit))
    return all_of(no(cell.null), any_of(*passed))


def _number(value: float, type: DataType) -> Value:
    if type.is_floating:
        return float(value)
    digits = math.trunc(Decimal(value).scaleb(type.scale))
    return None if abs(digits) > type.bounds[1] else scaled(digits, type) if type.name == "decimal" else digits
