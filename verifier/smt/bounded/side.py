"""What one evaluation of a whole plan shares with those of its subqueries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import z3

from verifier.ir.trees import Expr, Plan
from verifier.smt.bounded.counting import WIDTH, number
from verifier.smt.bounded.tables import Stored
from verifier.smt.cells import NotModelledError
from verifier.smt.logic import Term
from verifier.smt.rows import Row
from verifier.smt.theory import Theory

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
    ) -> None:
        if any(root.draws for node in plan.walk() for root in node.expressions):
            raise NotModelledError("the plan is nondeterministic, and not only row by row")
        self.theory, self.name, self.tables, self.concrete = theory, name, tables, concrete
        self._limits = limits or {}
        self.definitions = {node.fields["id"]: node for node in plan.walk() if node.op == "CTERelationDef"}
        self.scans: dict[str, list[Plan]] = {table: [] for table in tables}
        self.choices: dict[tuple[Hashable, int], Term] = {}
        """What SQL leaves to the engine, by the table rows that each choice is about."""
        self.distinct: list[Term] = []
        """That no two rows have the same priority, which rules out no order."""
        self.unsettled: list[Term] = []
        """Where an assumption stands in for the truth."""
        self.beyond: list[Term] = []
        """Where the model says nothing."""
        self._chosen: Counter[Hashable] = Counter()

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
