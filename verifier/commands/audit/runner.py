"""Runs one call in one ANSI mode."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from verifier.commands.audit.calls import COLUMNS, Call, Form, Input, Rows
from verifier.commands.audit.documentation import Docs
from verifier.ir.case import Case, Settings
from verifier.spark import call_runs
from verifier.spark.call_runs import CallRun, Facts, OwnCode, Partitions, Way
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Setup, Spark


@dataclass
class Coverage:
    code: OwnCode
    taken: list[int] = field(default_factory=list)
    novel: list[Input] = field(default_factory=list)
    """The inputs that took a new branch, since this was last emptied."""

    @property
    def is_full(self) -> bool:
        return len(self.taken) == len(self.code.places)


@dataclass(frozen=True)
class Runner:
    spark: Spark
    setup: Setup
    docs: Docs
    call: Call
    mode: Settings
    coverage: Coverage | None = None
    known: dict[Case, Facts] = field(default_factory=dict)
    """Runners that are derived from this one share it."""

    def calling(self, call: Call) -> Runner:
        return replace(self, call=call)

    def facts(self, form: Form = COLUMNS) -> Facts:
        case = self.call.case(self.mode, form)
        if case not in self.known:
            self.known[case] = call_runs.describe(self.spark, self.setup, case).value
        return self.known[case]

    def accepts(self, form: Form = COLUMNS) -> Facts | None:
        try:
            return self.facts(form)
        except RejectedError:
            return None

    def run(self, inputs: Sequence[Input], ways: Sequence[Way], form: Form = COLUMNS) -> list[CallRun]:
        return self.run_split([[input] for input in inputs], ways, form)

    def run_split(self, inputs: Sequence[Partitions], ways: Sequence[Way], form: Form = COLUMNS) -> list[CallRun]:
        coverage = self.coverage if self.coverage and not self.coverage.is_full else None
        evaluated = call_runs.evaluate(
            self.spark,
            self.setup,
            self.call.case(self.mode, form),
            [[self.call.rows_of(rows) for rows in partitions] for partitions in inputs],
            ways,
            optimize=form.optimize,
            code=coverage.code if coverage else None,
            taken=coverage.taken if coverage else (),
        )
        if coverage:
            coverage.taken = evaluated.taken
            coverage.novel += [tuple(row for rows in inputs[i] for row in rows) for i in evaluated.novel]
        return evaluated.runs

    def answers(self, inputs: Sequence[Input], form: Form = COLUMNS) -> list[Outcome]:
        """By the interpreter. An aggregate has a new buffer for each, and anything else a fresh instance."""
        return self.run(inputs, [Way(fresh=self.call.sample.kind != "aggregate")], form)[0].outcomes

    def planned(self, rows: Rows, *, parquet: bool) -> Outcome | None:
        return call_runs.planned(self.spark, self.setup, rows.case, rows.rows, parquet=parquet)

    def on(self, input: Input, form: Form = COLUMNS) -> Rows:
        return self.call.on(input, self.mode, form)

    def end_to_end(self, rows: Rows) -> Outcome:
        return self.spark.query(rows.case, {"t": rows.rows}, self.setup)
