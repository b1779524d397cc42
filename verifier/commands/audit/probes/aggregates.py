"""What only an aggregate is asked: of partitions, order, no rows, NULLs, and its other uses."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from random import Random

from verifier.commands.audit.calls import Input, Rows, distinct
from verifier.commands.audit.leaves import leaves
from verifier.commands.audit.likeness import DOUBLE_TOLERANCE, FLOAT_TOLERANCE, SKETCH_TOLERANCE, Likeness
from verifier.commands.audit.observations import Observation, Observations, gives
from verifier.commands.audit.probes.jobs import Job, Use
from verifier.commands.audit.runner import Runner
from verifier.ir.types import DataType
from verifier.ir.values import Row, Value
from verifier.spark.call_runs import Partitions, Way
from verifier.spark.outcomes import Outcome
from verifier.spark.switches import CODEGEN, NO_CODEGEN, sql_settings
from verifier.triage.finding import ChecklistLine as Line

_MOST_PERMUTED, _MOST_IN_A_SKETCH, _MOST_IN_A_JOB = 5, 8, 12
_SPILLING = sql_settings("objectHashAggregate.sortBased.fallbackThreshold=1")
_FRAMES = {
    "ORDER BY i ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW": lambda i: slice(i + 1),
    "ORDER BY i ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING": lambda i: slice(i + 1, i + 3),
}


def is_ordinary(value: Value, type: DataType) -> bool:
    """A sum of a few of these is the same in any order, but for rounding."""
    if type.is_duration:
        return bool(abs(value) < 2**50 if "day" in type.name else abs(value) < 2**20)
    return not type.is_numeric or value != value or value == 0 or 1e-3 <= abs(value) <= (40 if type.bits < 16 else 1e4)


class Aggregate:
    def __init__(self, runner: Runner, groups: Sequence[Input], random: Random) -> None:
        self._runner, self._call, self._docs, self._random = runner, runner.call, runner.docs, random
        self._groups = [g for g in groups if not self._docs.is_approximate or len(g) <= _MOST_IN_A_SKETCH]
        self.alike = Likeness(True, self._docs.is_approximate, self._docs.depends_on_order or self._docs.is_approximate)

    def _is_ordinary(self, group: Input) -> bool:
        return all(is_ordinary(value, type) for value, type in leaves(group, self._call.types))

    @cached_property
    def _computes(self) -> bool:
        """Whether its results hold numbers that it was not given, as a sum does and a maximum does not."""
        groups = [group for group in self._groups if len(group) > 1]
        for group, outcome in zip(groups, self._runner.answers(groups), strict=True):
            given = {repr(value) for value, _ in leaves(group, self._call.types)}
            numbers = (
                value for value, type in leaves(outcome.rows, outcome.types) if type.is_numeric or type.is_duration
            )
            if any(repr(value) not in given for value in numbers):
                return True
        return False

    def _may_differ(self, group: Input, one: Outcome, other: Outcome) -> bool:
        """Whether a sum overflows, and what it loses to rounding, depends on its order."""
        if self._is_ordinary(group) or not self._computes:
            return False
        is_lost = any(outcome.error or outcome.rows == [(None,)] for outcome in (one, other))
        types = (*one.types, *self._call.types)
        return is_lost or any(part.is_floating for type in types for part in type.walk())

    def is_excused(self, group: Input, outcome: Outcome) -> bool:
        """One that is documented to depend on order may give what any order gives."""
        if not (self._docs.depends_on_order or self._docs.hints_at_order or self._docs.is_approximate):
            return False
        if len(group) > _MOST_PERMUTED:
            return True
        return any(self.alike(outcome, other) for other in self._runner.answers(distinct(list(permutations(group)))))

    def check(self, seen: Observations) -> None:
        self.merges(self._groups, seen)
        self.orders(self._groups, seen)
        tolerance = f"floats may differ by {DOUBLE_TOLERANCE:g} of their size, or {FLOAT_TOLERANCE:g} for FLOAT"
        if self._docs.is_approximate:
            tolerance = f"as a sketch, on up to {_MOST_IN_A_SKETCH} rows and within {SKETCH_TOLERANCE:.0%}"
        if self._docs.is_approximate or any(part.is_floating for part in self._call.sample.result.walk()):
            seen.remark(Line.MERGE, tolerance)
            seen.remark(Line.ORDER, tolerance)

    def merges(self, groups: Sequence[Input], seen: Observations) -> None:
        runner = self._runner
        wholes = dict(zip(map(repr, groups), runner.answers(groups), strict=True))
        trials = [(group, split) for group in groups for split in self._splits(group)]
        splits, shared = [split for _, split in trials], Way(fresh=False)
        runs = runner.run_split(splits, [shared, replace(shared, generated=True), replace(shared, ships_buffers=False)])
        for (group, split), *outcomes, unshipped in zip(trials, *(run.outcomes for run in runs), strict=True):
            whole, keeps_order = wholes[repr(group)], sum(map(bool, split)) < 2
            seen.trials[Line.MERGE] += not whole.error
            seen.trials[Line.BUFFER] += not whole.error
            for backend, outcome in zip((NO_CODEGEN, CODEGEN), outcomes, strict=True):
                if whole.error or self.alike(outcome, whole):
                    continue
                if not keeps_order and self._may_differ(group, outcome, whole):
                    continue
                # Even a copy of a buffer may break a tie another way, but it may lose none of a long list.
                is_long_list = len(group) > _MOST_PERMUTED and any(type.parts for type in whole.types)
                if not (keeps_order and is_long_list) and self.is_excused(group, outcome):
                    continue
                line = Line.BUFFER if backend == NO_CODEGEN and self.alike(unshipped, whole) else Line.MERGE
                otherwise = "if no buffer is serialized" if line is Line.BUFFER else "in one partition, with no merge"
                witness = self._partitioned(split).with_settings(backend)
                found = Observation(line, self._call, witness, outcome, f", but {gives(whole)} {otherwise}", whole)
                seen.note(replace(found, alike=self.alike, input=group, probe=self.merges))
                break

    def _splits(self, group: Input) -> Iterator[Partitions]:
        """The rows keep their order. A group's NULL rows lie together in some, and alone in one."""
        yield from ([group, ()], [(), group])
        cuts = range(1, len(group)) if len(group) <= _MOST_IN_A_SKETCH else (1, len(group) // 2)
        yield from ([group[:cut], group[cut:]] for cut in cuts)
        if 2 < len(group) <= _MOST_IN_A_SKETCH:
            yield from ([(row,) for row in group], [group[:1], (), group[1:]])

    def _partitioned(self, split: Partitions) -> Rows:
        """Each branch of a union is aggregated by itself first."""
        call = self._call
        rows = call.on_all([tuple(part) for part in split], "", self._runner.mode)
        names = ", ".join(column.name for column in call.columns.values()) or "g"
        branches = " UNION ALL ".join(f"SELECT {names} FROM t WHERE g = {g}" for g in range(len(split)))
        return rows.with_query(f"SELECT {call.selected(call.sql())} FROM ({branches})")

    def orders(self, groups: Sequence[Input], seen: Observations) -> None:
        runner = self._runner
        if not self._call.sample.deterministic:
            seen.remark(Line.ORDER, "it says that it is not deterministic")
            return
        alike = replace(self.alike, unordered=self._docs.is_approximate)
        trials = [
            (group, other)
            for group in groups
            for other in distinct([group, group[::-1], tuple(self._random.sample(group, len(group)))])[1:]
        ]
        wholes, others = (runner.answers([trial[side] for trial in trials]) for side in (0, 1))
        for (group, other), whole, outcome in zip(trials, wholes, others, strict=True):
            seen.trials[Line.ORDER] += not (whole.error and outcome.error)
            if not alike(outcome, whole) and not self._may_differ(group, outcome, whole):
                contrast = f", but {gives(whole)} for the same rows in another order"
                found = Observation(
                    Line.ORDER, self._call, runner.on(other), outcome, contrast, whole, (runner.on(group),)
                )
                if self._docs.depends_on_order:
                    seen.remark(Line.ORDER, "it does depend on the order, as its docs say")
                elif self._docs.hints_at_order:
                    seen.leave_open(Line.ORDER, f"{found.text}. See whether its docs say so")
                else:
                    seen.note(replace(found, alike=alike, input=group, probe=self.orders))

    def jobs(self, seen: Observations, *, every_use: bool) -> None:
        groups = [g for g in self._groups if self._is_ordinary(g) and 0 < len(g) <= _MOST_PERMUTED]
        # DISTINCT turns -0.0 into 0.0, which a sketch shows.
        groups = [g for g in groups if all(repr(value) != "-0.0" for value, _ in leaves(g, self._call.types))]
        groups = sorted(groups, key=lambda group: len(group) == 1)[:_MOST_IN_A_JOB]
        groups += _with_shared_values([row for group in groups for row in group if None not in row])
        sql = self._call.sql()
        uses = [Use(Line.PARQUET, sql)]
        once_each, later = sql.replace("(", "(DISTINCT ", 1), " FILTER (WHERE i > 0)"
        if every_use:
            uses += [
                Use(Line.BUFFER, sql, has_neighbours=True, settings=_SPILLING),
                Use(Line.DISTINCT_FILTER, once_each, lambda group: [_distinct_rows(group)]),
                Use(Line.DISTINCT_FILTER, sql + later, lambda group: [group[1:]]),
                Use(Line.DISTINCT_FILTER, once_each + later, lambda group: [_distinct_rows(group[1:])]),
                *(_windowed(sql, frame) for frame in _FRAMES),
            ]
        for use in uses:
            Job(self._runner, use, self.alike, self.is_excused).check(groups, seen)
        if every_use and not seen.trials[Line.WINDOW]:
            whole = Use(Line.WINDOW, f"{sql} OVER (PARTITION BY g)", lambda g: [g] * len(g), is_windowed=True)
            Job(self._runner, whole, self.alike).check(groups, seen)


def _with_shared_values(rows: Sequence[Row]) -> list[Input]:
    """Rows that are distinct, though they agree in a column."""
    other = next((row for row in rows if len(row) > 1 and all(a != b for a, b in zip(row, rows[0], strict=True))), None)
    return [(rows[0], rows[0], other, (rows[0][0], *other[1:]))] if other else []


def _windowed(sql: str, frame: str) -> Use:
    def frames(group: Input) -> list[Input]:
        return [group[_FRAMES[frame](i)] for i in range(len(group))]

    return Use(Line.WINDOW, f"{sql} OVER (PARTITION BY g {frame})", frames, is_windowed=True)


def _distinct_rows(group: Input) -> Input:
    def key(value: Value) -> object:
        return tuple(map(key, value)) if isinstance(value, tuple) else "NaN" if _is_nan(value) else value

    return tuple({key(row): row for row in reversed(group)}.values())[::-1]


def _is_nan(value: Value) -> bool:
    return isinstance(value, float) and math.isnan(value)
