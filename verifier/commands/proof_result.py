"""The answer for one pair. report.json holds it field for field."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from verifier.ir.verdict import Verdict
from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind

SINGLE_PAIR = "p1"


@dataclass(frozen=True)
class Counterexample:
    """Rows on which Spark ran both sides and got different answers."""

    kind: Kind
    ansi: bool
    tables: Mapping[str, tuple[Mapping[str, str], ...]]
    """Each table's rows, with each cell as a SQL constant."""
    before: Answer
    after: Answer
    before_values: tuple[tuple[str, str], ...]
    """Subexpressions, each with its value."""
    after_values: tuple[tuple[str, str], ...]
    sql: str
    """A script that makes the tables and runs both sides."""
    by_names: bool = field(default=False, metadata={"internal": True})
    """It is the names of the columns that differ."""

    def __str__(self) -> str:
        lines = [f"{self.kind}, with ANSI {'on' if self.ansi else 'off'}"]
        for name, rows in self.tables.items():
            shown = [", ".join(f"{column} = {cell}" for column, cell in row.items()) or "a row" for row in rows] or [
                "no rows"
            ]
            lines += [f"{name + ':':7} {row}" for row in shown]
        for label, answer, values in (
            ("before", self.before, self.before_values),
            ("after", self.after, self.after_values),
        ):
            shown_names = self.by_names or (len(answer.names) > 1 and answer.rows)
            named = f" in the columns {', '.join(answer.names)}" if shown_names else ""
            lines.append(f"{label + ':':7} {answer.against(self.before if label == 'after' else self.after)}{named}")
            width = max((len(text) for text, _ in values), default=0)
            lines += [f"          {text:{width}}  ->  {value}" for text, value in values]
        return "\n".join(lines)


@dataclass(frozen=True)
class ProofResult:
    """The answer for one pair. It runs one way: AFTER may give a result where BEFORE raises."""

    id: str
    verdict: Verdict
    """The worst of `modes`."""
    bound: int | None = None
    assumptions: tuple[str, ...] = ()
    reason: str | None = None
    """Why it is `unknown`."""
    counterexample: Counterexample | None = None
    modes: Mapping[str, Verdict] = field(default_factory=dict)
    """The verdict with ANSI `on` and `off`."""
    notes: tuple[str, ...] = ()
    seconds: float = 0.0

    def __bool__(self) -> bool:
        return self.verdict.passes

    def __str__(self) -> str:
        meaning = {
            Verdict.PROVED: "wherever BEFORE gives a result, AFTER gives that result",
            Verdict.BOUNDED: f"on all tables of up to {self.bound} rows, AFTER gives any result that BEFORE gives",
            Verdict.REFUTED: str(self.counterexample),
            Verdict.UNKNOWN: f"{self.reason}, and no run on Spark refuted it",
        }
        lines = [f"{self.verdict}: {meaning[self.verdict]}"]
        if len({*self.modes.values()}) > 1 or self.verdict is not Verdict.REFUTED:
            lines.append(", ".join(f"ANSI {mode}: {verdict}" for mode, verdict in self.modes.items()))
        lines += [f"assuming: {assumption}" for assumption in self.assumptions]
        return "\n".join([*filter(None, lines), *(f"note: {note}" for note in self.notes)]).replace("\n", "\n  ")
