"""What one evaluation of a whole plan shares with those of its subqueries."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence

import z3

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.logic import Term
from verifier.smt.encode.rows import Row
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.bounded.counting import WIDTH, number
from verifier.smt.prove.bounded.tables import Stored

LIMITS = ("GlobalLimit", "LocalLimit", "Offset")


class Side:
    def __init__(
        self,
        theory: Theory,
        name: str,
        plan: Plan,
        tables: Stored,
        *,
        limits: Mapping[int, int] | None = None,
        concrete: bool = False,
        total_sorts: Collection[Plan] = (),
    ) -> None:
        """`total_sorts` are SORT BYs that are to be read as on one partition."""
        if any(root.is_nondeterministic for node in plan.walk() for root in node.expressions):
            raise NotModelledError("the plan is nondeterministic, and not only row by row")
        self.theory, self.name, self.tables, self.concrete = theory, name, tables, concrete
        self._limits, self.total_sorts = limits or {}, total_sorts
        self.definitions = {node.fields["id"]: node for node in plan.walk() if node.op == "CTERelationDef"}
        self.reads_a_table = any(node.op == "Slot" for node in plan.walk())
        self.scans: dict[str, list[Plan]] = {table: [] for table in tables}
        self.choices: dict[tuple[Hashable, int], Term] = {}
        """What SQL leaves to the engine, by the table rows that each choice is about."""
        self.distinct: list[Term] = []
        """That no two rows have the same priority, which rules out no order."""
        self.unsettled: list[Term] = []
        """Where an assumption stands in for the truth."""
        self.beyond: list[Term] = []
        """Where the model says nothing."""
        self.overflows: defaultdict[Hashable, list[Term]] = defaultdict(list)
        """For each bound of a RANGE frame, where it lies outside its type. Spark then raises, or wraps it."""
        self._chosen: Counter[Hashable] = Counter()
        self.under_way: list[Plan] = []
        """The node that is being evaluated, after those that wait for it."""
        self.evaluators: list[tuple[Plan, Row, Evaluator]] = []
        self.relations: defaultdict[Plan, list[list[Row]]] = defaultdict(list)
        """The rows of each evaluation of a node."""
        self.cut_rows: defaultdict[Plan, list[list[Term]]] = defaultdict(list)
        """For each evaluation of a limit, whether each row of its input is there."""

    def choice(self, about: Hashable) -> Term:
        key = about, self._chosen[about]
        self._chosen[about] += 1
        self.choices[key] = z3.BitVec(f"{self.name} choice {len(self.choices)}", WIDTH)
        return self.choices[key]

    def priorities(self, rows: Sequence[Row]) -> list[Term]:
        """An order of the engine's choosing."""
        if len(rows) < 2:
            return [number(0)] * len(rows)
        chosen = [self.choice(row.origin) for row in rows]
        self.distinct.append(z3.Distinct(*chosen))
        return chosen

    def arrivals(self, rows: Sequence[Row]) -> list[Term]:
        """An unknown order, which is the same on both sides for rows that came the same way."""

        def arrival(row: Row) -> Term:
            keys = [term for move in row.moves for cell in move.keys for term in cell.canonical()]
            way = ("arrival", row.origin, tuple(move.kind for move in row.moves))
            return self.theory.apply(way, keys, z3.BitVecSort(WIDTH))

        return list(map(arrival, rows))

    def evaluations(self, node: Expr) -> Iterator[tuple[Term, list[Cell]]]:
        """For each row on which the node was evaluated: whether that is there, and the node's arguments."""
        for _, row, evaluator in self.evaluators:
            if evaluator.has_evaluated(node):
                yield row.present, [evaluator(arg).cell for arg in node.args]

    def assume(self, assumption: str, unless: Term) -> None:
        self.theory.assumptions.add(assumption)
        self.unsettled.append(unless)

    def limit(self, node: Plan) -> int:
        amount = whole_number(node.expressions[0])
        return self._limits.get(amount, amount)


def whole_number(e: Expr) -> int:
    if not e.type.is_integral or e.value is None:
        raise NotModelledError("a limit or an offset is no constant")
    return int(e.value)
