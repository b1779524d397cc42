"""The answer for one pair. report.json holds it field for field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from verifier.ir.verdict import Verdict
from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind

SINGLE_PAIR = "p1"
_MOST_TYPES = 12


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
    types: Mapping[str, str] = field(default_factory=dict)
    """For a law: what T and U stand for."""
    holes: Mapping[str, str] = field(default_factory=dict)
    """For a law: the SQL in each hole."""
    columns: tuple[str, ...] = field(default=(), metadata={"internal": True})
    """Those that the difference lies in, where only some are compared. Empty if it lies in which rows there are."""

    series: Mapping[str, tuple[str, ...]] = field(default_factory=dict, metadata={"internal": True})
    """The tables as they are printed, with one line for many rows that follow a pattern."""

    def __str__(self) -> str:
        lines = [f"{self.kind}, with ANSI {'on' if self.ansi else 'off'}"]
        lines[0] += f", for {_assignment(self.types)}" if self.types else ""
        columns = [name for name, sql in self.holes.items() if sql.strip("`") == name]
        filled = [f"{name} is {sql}" for name, sql in self.holes.items() if name not in columns]
        filled += [f"{', '.join(columns)} {'are columns' if columns[1:] else 'is a column'}"] * bool(columns)
        lines += [f"{'' if i else 'holes:':7} {text}" for i, text in enumerate(filled)]
        for name, rows in self.tables.items():
            each = (", ".join(f"{column} = {cell}" for column, cell in row.items()) or "a row" for row in rows)
            lines += [f"{name + ':':7} {row}" for row in self.series.get(name) or list(each) or ["no rows"]]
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


def _assignment(types: Mapping[str, str]) -> str:
    return " and ".join(f"{variable} = {type}" for variable, type in types.items())


@dataclass(frozen=True)
class Remedy:
    """Guards, types and a mode under which a law does hold."""

    assume: tuple[str, ...]
    """Besides those that were given."""
    ansi: bool | None
    """None for every mode that was checked."""
    types: tuple[Mapping[str, str], ...]
    """Each value of T and U at which it holds."""
    other_types: tuple[Mapping[str, str], ...]
    bound: int | None
    """If it is only `bounded`."""
    each_is_needed: bool
    """Spark refutes the law without any one of the guards."""
    assumptions: tuple[str, ...]
    """What its proof takes on trust, besides that strings are valid."""

    def __str__(self) -> str:
        flags = [f"--assume '{guard}'" for guard in self.assume]
        flags += [] if self.ansi is None else [f"--ansi {'on' if self.ansi else 'off'}"]
        lines = [
            " ".join(
                [
                    "holds",
                    *[f"on tables of up to {self.bound} rows"] * bool(self.bound),
                    *["with"] * bool(flags),
                    *flags,
                ]
            )
        ]
        if len(self.types) > len(self.other_types) > 0:
            lines[0] += f"{',' * bool(flags)} except for {_listed(self.other_types)}"
        elif self.other_types:
            lines[0] += f"{',' * bool(flags)} for {_listed(self.types)}"
        if len(self.assume) > 1:
            lines.append(
                "  Spark refutes it without any one of these."
                if self.each_is_needed
                else "  The proof takes each of these."
            )
        return "\n".join([*lines, *(f"  assuming: {assumption}" for assumption in self.assumptions)])


def _listed(assignments: Sequence[Mapping[str, str]]) -> str:
    shown = [" and ".join(types.values()) for types in assignments[:_MOST_TYPES]]
    more = [f"{len(assignments) - _MOST_TYPES} more"] * (len(assignments) > _MOST_TYPES)
    return f"{' and '.join(assignments[0])} = {'; '.join([*shown, *more])}"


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
    holds_with: tuple[Remedy, ...] = ()
    """For a law that does not pass as it stands."""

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
        lines += map(str, self.holds_with)
        return "\n".join([*filter(None, lines), *(f"note: {note}" for note in self.notes)]).replace("\n", "\n  ")


def combined(by_mode: Mapping[str, Sequence[ProofResult]]) -> ProofResult:
    modes = {mode: _worst(results).verdict for mode, results in by_mode.items()}
    return replace(_worst([result for results in by_mode.values() for result in results]), modes=modes)


def _worst(results: Sequence[ProofResult]) -> ProofResult:
    """With the notes of all, and for a pass their assumptions and the smallest bound."""
    worst = min(results, key=lambda result: (result.verdict.strength, result.bound or 0))
    return replace(
        worst,
        assumptions=tuple(sorted({a for result in results for a in result.assumptions})) if worst else (),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
    )
