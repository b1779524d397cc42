"""What the probes have seen of one function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from verifier.commands.audit.calls import Call, Input, Rows
from verifier.commands.audit.likeness import identical
from verifier.commands.function_result import Check, Mark
from verifier.ir.values import to_cell
from verifier.oracles.compare.answer import Answer
from verifier.spark.outcomes import Outcome
from verifier.spark.switches import CODEGEN, NO_CODEGEN
from verifier.triage.finding import ChecklistLine as Line

Probe: TypeAlias = Callable[[Sequence[Input], "Observations"], object]
_LONGEST_VALUE, _MOST_ROWS = 80, 6


@dataclass(frozen=True)
class Observation:
    """Something wrong, with the query that should show it end to end."""

    line: Line
    call: Call
    witness: Rows
    seen: Outcome
    contrast: str = ""
    """What makes it a fault, where the answer alone does not show that."""
    expected: Outcome | None = None
    references: tuple[Rows, ...] = ()
    """Queries whose rows together are what is expected. They count for more than `expected`."""
    alike: Callable[[Outcome, Outcome], bool] = identical
    cause: str | None = None
    """The code at fault, where other functions may share it."""
    statement: str | None = None
    """The fault in words, where its witness does not tell it."""
    stands_alone: bool = False
    """It is a fault of the expression as an object, even if no query shows it."""
    input: Input | None = None
    probe: Probe | None = None
    """With those two it can be minimized."""

    @property
    def error_name(self) -> str | None:
        return self.seen.error.name if self.seen.error else None

    @property
    def backend(self) -> str:
        settings = set(self.witness.case.settings)
        return "the interpreter" if settings >= set(NO_CODEGEN) else "generated code" * (settings >= set(CODEGEN))

    @property
    def text(self) -> str:
        if self.statement:
            return self.statement
        where = f" in {self.backend}" if self.backend else ""
        return f"{_subject(self.witness)} {gives(self.seen)}{where}{self.contrast}"


@dataclass
class Observations:
    trials: Counter[Line] = field(default_factory=Counter)
    results: int = 0
    """The trials that gave a result, not an error."""
    against: dict[Line, list[Observation]] = field(default_factory=dict)
    remarks: dict[Line, Check] = field(default_factory=dict)
    """What to say of a line that does not fail."""
    tolerance: list[Observation] = field(default_factory=list)
    """A NULL argument did not give NULL, and no declaration says that it would."""

    def note(self, observation: Observation) -> None:
        self.against.setdefault(observation.line, []).append(observation)

    def remark(self, line: Line, text: str) -> None:
        known = self.remarks.setdefault(line, Check(line, Mark.YES, text))
        if known.answer is Mark.YES and text not in known.evidence:
            self.remarks[line] = Check(line, Mark.YES, f"{known.evidence}; {text}")

    def leave_open(self, line: Line, why: str) -> None:
        if line not in self.remarks or self.remarks[line].answer is Mark.YES:
            self.remarks[line] = Check(line, Mark.OPEN, why)


def gives(outcome: Outcome) -> str:
    answer = Answer.of(outcome)
    return str(answer) if answer.error else f"gives {clipped(str(answer), 2 * _LONGEST_VALUE)}"


def clipped(text: str, longest: int = _LONGEST_VALUE) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."


def _subject(witness: Rows) -> str:
    narrow = witness.without_unread_columns()
    columns, query = narrow.case.tables[0].columns, narrow.case.query
    is_one_call = query.endswith(" FROM t") and not query.startswith("SELECT g, ")
    call = clipped(narrow.select_list if is_one_call else query, 3 * _LONGEST_VALUE)
    if not narrow.rows:
        return f"{call} on no rows"
    given = [
        f"{c.name}{'' if c.nullable else ' NOT NULL'}{f' ({c.type.sql})' * _needs_type(c.type.sql)} = "
        + ", ".join(clipped(to_cell(row[i], c.type)) for row in narrow.rows[:_MOST_ROWS])
        + ", ..." * (len(narrow.rows) > _MOST_ROWS)
        for i, c in enumerate(columns)
        if c.name in query and c.name != "c"
    ]
    return f"{call} with {('; ' if len(narrow.rows) > 1 else ', ').join(given)}" if given else call


def _needs_type(sql: str) -> bool:
    return "COLLATE" in sql or "DECIMAL" in sql
