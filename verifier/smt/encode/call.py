"""What an operator's encoding works with."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from verifier.ir.trees import Expr
from verifier.smt.encode.cells import Cell, Count, Outcome, add_uses
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, no
from verifier.smt.encode.theory import Theory


class Call:
    """One evaluation of one node. Asking for an argument evaluates it, so its errors and evaluations count."""

    def __init__(self, node: Expr, theory: Theory, evaluate: Callable[[Expr], Outcome], row: Hashable) -> None:
        self.node = node
        self.type = node.type
        self.theory = theory
        self.evaluate = evaluate
        self.row = row
        self.errors: list[Term] = []
        self.uses: dict[Hashable, Count] = {}
        self.reached: Term = TRUE
        """After `strict`: no argument was NULL, so the operation itself runs."""

    @property
    def mode(self) -> str:
        """LEGACY, ANSI or TRY."""
        fields = self.node.fields
        strict = "true" in (fields.get("failOnError"), fields.get("ansiEnabled"))
        return fields.get("mode") or ("ANSI" if strict else "LEGACY")

    def take(self, node: Expr, when: Term = TRUE) -> Cell:
        outcome = self.evaluate(node)
        self.errors.append(all_of(when, outcome.error))
        add_uses(self.uses, outcome.uses, when)
        return outcome.cell

    def arg(self, index: int, when: Term = TRUE) -> Cell:
        return self.take(self.node.args[index], when)

    def every(self) -> list[Cell]:
        return [self.take(arg) for arg in self.node.args]

    def strict(self) -> list[Cell]:
        """The arguments from left to right, stopping at the first NULL."""
        cells = []
        for arg in self.node.args:
            cells.append(self.take(arg, self.reached))
            self.reached = all_of(self.reached, no(cells[-1].null))
        return cells

    def raises(self, when: Term) -> None:
        self.errors.append(all_of(self.reached, when))

    def result(self, data: Term, *, null: Term = FALSE, number: Term | None = None) -> Cell:
        return Cell(self.type, any_of(no(self.reached), null), data, number)

    def checked(self, data: Term, fails: Term, *, wraps: bool = False) -> Cell:
        """A failure raises under ANSI and is NULL in try mode. In legacy mode it is NULL unless it `wraps`."""
        if self.mode == "ANSI":
            self.raises(fails)
        return self.result(data, null=fails if self.mode == "TRY" or (self.mode == "LEGACY" and not wraps) else FALSE)

    @property
    def key(self) -> Hashable:
        """Tells unknown functions apart: the class, and every field that is not an argument."""
        node = self.node
        return node.op, tuple(sorted(node.fields.items())), node.type, tuple(a.type for a in node.args), node.plans

    def unknown(self, cells: Sequence[Cell], *, total: bool = False, when: Term = TRUE) -> Cell:
        """Some function of these values. Unless it is `total`, it may also raise or give NULL."""
        if when is FALSE:
            return self.theory.null(self.type)
        self.theory.uninterpreted.add(self.node.name or self.node.op)
        args = [cell.data for cell in cells]
        if not total:
            self.raises(all_of(when, self.theory.flag((self.key, "raises"), args)))
        return self.theory.unknown(self.key, args, self.type, nullable=not total).unless(no(self.reached))

    def outcome(self, cell: Cell) -> Outcome:
        return Outcome(cell, any_of(*self.errors), self.uses)
