"""The call in a whole query, which Spark optimizes and plans, against what the function gives by itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from verifier.commands.audit.calls import Input, Rows
from verifier.commands.audit.likeness import Likeness
from verifier.commands.audit.observations import Observation, Observations, gives
from verifier.commands.audit.runner import Runner
from verifier.commands.audit.shrinking import fewest, size_of
from verifier.ir.case import Settings
from verifier.ir.types import INT
from verifier.ir.values import Row
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome, ResultSet
from verifier.spark.switches import MUST_COMPILE
from verifier.triage.finding import ChecklistLine as Line


@dataclass(frozen=True)
class Use:
    """A way to write the call in a query."""

    line: Line
    sql: str
    rows_for: Callable[[Input], list[Input]] = lambda input: [input]
    """The inputs whose answers it should give for this one: one, or in a window one for each row."""
    is_windowed: bool = False
    has_neighbours: bool = False
    """Another aggregate's buffer lies before its own."""
    settings: Settings = ()
    again: str | None = None
    """The same call in other words, as one more column."""


@dataclass(frozen=True)
class Job:
    runner: Runner
    use: Use
    alike: Likeness
    is_excused: Callable[[Input, Outcome], bool] = lambda input, outcome: False
    """Whether the function is free to give that answer too."""

    def check(self, inputs: Sequence[Input], seen: Observations) -> None:
        """A use that Spark refuses, and rows that Parquet cannot hold, count as no trial."""
        try:
            inputs = self._without_errors([input for input in inputs if input])
            wrong = self._wrong(inputs)
        except RejectedError:
            return
        seen.trials[self.use.line] += len(inputs) * (wrong is not None)
        if wrong:
            seen.note(self._observation(self._smallest(inputs, wrong)))

    def _run(self, inputs: Sequence[Input]) -> Outcome | None:
        """Only a file makes Spark merge an aggregate's buffers."""
        return self.runner.planned(self._rows(inputs), parquet=self.use.line in (Line.PARQUET, Line.BUFFER))

    def _without_errors(self, inputs: Sequence[Input]) -> list[Input]:
        return [
            input for input, its in zip(inputs, self._in_memory(inputs), strict=True) if not any(o.error for o in its)
        ]

    def _in_memory(self, inputs: Sequence[Input]) -> list[list[Outcome]]:
        parts = [self.use.rows_for(input) for input in inputs]
        outcomes = iter(self.runner.answers([part for some in parts for part in some]))
        return [[next(outcomes) for _ in some] for some in parts]

    def _rows(self, inputs: Sequence[Input]) -> Rows:
        call, use = self.runner.call, self.use
        is_grouped = call.sample.kind == "aggregate" and not use.is_windowed
        second = "count(i), " * use.has_neighbours + "i, " * use.is_windowed + f"{use.again}, " * bool(use.again)
        rows = call.on_all(inputs, f"g, {second}{call.selected(use.sql, by_group=True)}", self.runner.mode)
        return rows.with_query(rows.case.query + " GROUP BY g" * is_grouped).with_settings(use.settings, MUST_COMPILE)

    def _expected(self, g: int, input: Input, outcomes: Sequence[Outcome]) -> list[Row]:
        use = self.use
        return [
            (g, *[len(input)] * use.has_neighbours, *[i] * use.is_windowed, *row * (2 if use.again else 1))
            for i, outcome in enumerate(outcomes)
            for row in outcome.rows
        ]

    def _wrong(self, inputs: Sequence[Input]) -> list[Input] | None:
        """An error spoils them all."""
        if not inputs or (actual := self._run(inputs)) is None:
            return None
        if actual.error:
            return list(inputs)
        rows, wrong = actual.rows, []
        for g, (input, outcomes) in enumerate(zip(inputs, self._in_memory(inputs), strict=True)):
            own = [row for row in rows if row[0] == g]
            if not self.alike.same_rows(own, self._expected(g, input, outcomes), actual.types):
                given = replace(outcomes[0], result=ResultSet.of([row[-1:] for row in own], actual.types[-1:]))
                wrong += [input] * (self.use.is_windowed or not self.is_excused(self.use.rows_for(input)[0], given))
        return wrong

    def _smallest(self, inputs: Sequence[Input], wrong: Sequence[Input]) -> Sequence[Input]:
        first = min(wrong, key=lambda input: size_of(self.runner.call, input))
        needed = [first] if self._wrong([first]) else fewest(inputs, lambda some: bool(self._wrong(some)))
        if len(needed) > 1:
            return needed
        return [tuple(fewest(needed[0], lambda rows: bool(self._wrong(self._without_errors([tuple(rows)])))))]

    def _observation(self, inputs: Sequence[Input]) -> Observation:
        witness, in_memory = self._rows(inputs), self._in_memory(inputs)
        rows = [row for g, pair in enumerate(zip(inputs, in_memory, strict=True)) for row in self._expected(g, *pair)]
        own_types = in_memory[0][0].types
        types = (INT,) * (1 + self.use.has_neighbours + self.use.is_windowed) + own_types * (2 if self.use.again else 1)
        expected, actual = Outcome(types=types, result=ResultSet.of(rows, types)), self._run(inputs)
        assert actual is not None
        is_unserializable = actual.error is not None and "NotSerializable" in actual.error.name
        line = Line.COPIES if is_unserializable else self.use.line
        contrast = f", where the function by itself {gives(expected)}"
        is_replaced = "(DISTINCT " in self.use.sql and len(self.runner.call.sample.classes) > 1
        cause = "DISTINCT applies to the arguments of the replacement" if is_replaced else None
        return Observation(line, self.runner.call, witness, actual, contrast, expected, alike=self.alike, cause=cause)
