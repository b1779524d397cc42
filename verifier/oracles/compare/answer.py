"""An outcome as reports show it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifier.ir.values import to_cell
from verifier.spark.outcomes import Outcome
from verifier.text import plural

_MOST_SHOWN, _MOST_OWN = 12, 4


@dataclass(frozen=True)
class Answer:
    """Each cell is a SQL constant."""

    rows: tuple[tuple[str, ...], ...] = ()
    error: str | None = None
    message: str | None = None
    types: tuple[str, ...] = ()
    draws: int = 0
    """How many times nondeterministic calls were evaluated. The name is a key of report.json."""
    names: tuple[str, ...] = ()
    """Those of its columns."""

    @staticmethod
    def of(outcome: Outcome) -> Answer:
        types = tuple(type.sql for type in outcome.types)
        if outcome.error:
            message = outcome.error.message.strip().split("\n")[0]
            return Answer((), outcome.error.name, message, types, names=outcome.names)
        rows = tuple(tuple(map(to_cell, row, outcome.types)) for row in outcome.rows)
        return Answer(rows, types=types, draws=sum(outcome.evaluations.values()), names=outcome.names)

    def of_columns(self, positions: Sequence[int]) -> Answer:
        def kept(cells: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(cell for i, cell in enumerate(cells) if i in positions)

        return replace(self, rows=tuple(map(kept, self.rows)), types=kept(self.types), names=kept(self.names))

    def __str__(self) -> str:
        if self.error:
            return f"raises {self.error}"
        shown = ", ".join(row[0] if len(row) == 1 else f"({', '.join(row)})" for row in self.rows)
        return shown or "no rows"

    def against(self, other: Answer) -> str:
        """With its types and its count of evaluations, where those are what differs."""
        if self.error or other.error:
            return str(self)
        typed = f" of type {', '.join(self.types)}" if self.types != other.types else ""
        counted = f" (nondeterministic evaluations: {self.draws})" if self.draws != other.draws else ""
        is_long = max(len(self.rows), len(other.rows)) > _MOST_SHOWN
        return f"{self._summary(other) if is_long else self}{typed}{counted}"

    def _summary(self, other: Answer) -> str:
        size = plural(len(self.rows), "row")
        if extra := tuple((Counter(self.rows) - Counter(other.rows)).elements()):
            more = f" and {len(extra) - _MOST_OWN} more" * (len(extra) > _MOST_OWN)
            return f"{size}, of which only this side has {Answer(extra[:_MOST_OWN])}{more}"
        moved = (i for i, (own, its) in enumerate(zip(self.rows, other.rows, strict=False)) if own != its)
        if len(self.rows) == len(other.rows) and (first := next(moved, None)) is not None:
            return f"{size}, of which number {first + 1} is {Answer(self.rows[first : first + 1])}"
        return size
