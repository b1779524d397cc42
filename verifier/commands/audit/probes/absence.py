"""What an aggregate makes of no rows, and of NULLs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from verifier.commands.audit.calls import Form, Input
from verifier.commands.audit.leaves import holds_null, leaves
from verifier.commands.audit.likeness import Likeness, is_null
from verifier.commands.audit.observations import Observation, Observations, gives
from verifier.commands.audit.runner import Runner
from verifier.commands.audit.shrinking import plainest
from verifier.ir.types import BOOLEAN, INT, DataType
from verifier.ir.values import Row, Value, zero
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome, ResultSet
from verifier.strategies.edges import values_near
from verifier.triage.finding import ChecklistLine as Line


def no_rows(runner: Runner, alike: Likeness, seen: Observations) -> None:
    call, docs, [outcome] = runner.call, runner.docs, runner.answers([()])
    null = replace(outcome, result=ResultSet.of([(None,)], outcome.types), error=None)
    found = Observation(Line.NO_ROWS, call, runner.on(()), outcome, expected=null)
    values = list(leaves(outcome.rows, outcome.types))
    required = Form(required=frozenset(call.columns))
    seen.trials[Line.NO_ROWS] += 1
    if outcome.error and (outcome.error.is_internal or not docs.speaks_of_no_rows):
        seen.note(found)
    elif is_null(outcome) and runner.accepts(required) and not runner.facts(required).nullable[0]:
        contrast = ", though on NOT NULL columns it says that it is not nullable"
        witness = runner.on((), required).with_query(f"SELECT ({call.selected(call.sql())}) IS NULL FROM t")
        true = Outcome(types=(BOOLEAN,), result=ResultSet.of([(True,)], (BOOLEAN,)))
        seen.note(replace(found, witness=witness, expected=true, statement=found.text + contrast))
    elif any(_is_extreme(*leaf) for leaf in values) and not docs.speaks_of_no_rows:
        seen.note(
            replace(found, contrast=", which looks like the first value of its buffer. SQL's aggregates give NULL")
        )
    elif any(value for value, _ in values) and not docs.speaks_of_no_rows and not call.sample.reader:
        seen.leave_open(Line.NO_ROWS, f"it {gives(outcome)}, which its docs do not mention")
    elif Line.NO_ROWS not in seen.remarks:
        seen.remark(Line.NO_ROWS, f"it {gives(outcome)}")
    if not outcome.error and not is_null(outcome):
        _in_subquery(runner, outcome, alike, seen)


def _is_extreme(value: Value, type: DataType) -> bool:
    if type.is_floating:
        return not math.isfinite(value) or abs(value) > 1e38
    return type.is_integral and value in type.bounds


def _in_subquery(runner: Runner, outcome: Outcome, alike: Likeness, seen: Observations) -> None:
    """Spark turns a correlated subquery into a join, and takes what no rows give from `defaultResult`."""
    call = runner.call
    query = f"SELECT (SELECT {call.selected(call.sql())} FROM t WHERE g = id) FROM range(1)"
    witness = call.on_all([], "", runner.mode).with_query(query).without_unread_columns()
    try:
        actual = runner.end_to_end(witness)
    except RejectedError:
        return
    if not alike(actual, outcome):
        contrast = f", but {gives(outcome)} outside a subquery"
        found = Observation(Line.NO_ROWS, call, witness, actual, contrast, outcome, alike=alike)
        seen.note(replace(found, cause="no defaultResult"))


def _collects_null(outcome: Outcome) -> bool:
    is_collection = any(type.name in ("array", "map") for type in outcome.types)
    return is_collection and any(row[0] is not None and holds_null(row[0]) for row in outcome.rows)


def null_inputs(runner: Runner, alike: Likeness, groups: Sequence[Input], seen: Observations) -> None:
    """SQL's aggregates pass over a row of NULLs."""
    call, docs, nothing = runner.call, runner.docs, (None,) * len(runner.call.types)
    if not call.columns:
        seen.remark(Line.NULL_INPUTS, "it takes no argument")
        return
    groups = [group for group in groups if all(None not in row for row in group)]
    unlike = _with_a_row(runner, alike, groups, nothing, seen)
    if not unlike and len(call.columns) > 1:
        _with_one_null(runner, alike, groups, seen)
    has_crashed = any(found.seen.error and found.seen.error.is_internal for found in unlike)
    may_choose = docs.speaks_of_nulls or any(_collects_null(found.seen) for found in unlike)
    if unlike and may_choose and not docs.promises_to_ignore_nulls and not has_crashed:
        seen.leave_open(Line.NULL_INPUTS, f"{plainest(unlike)[0].text}. See whether its docs say so")
    else:
        for found in unlike:
            seen.note(found)


def _with_a_row(
    runner: Runner, alike: Likeness, groups: Sequence[Input], row: Row, seen: Observations
) -> list[Observation]:
    """Where that row, first or last, changes the answer."""
    trials = [(group, other) for group in groups for other in ((row, *group), (*group, row))]
    withouts, withs = (runner.answers([trial[side] for trial in trials]) for side in (0, 1))
    unlike = []
    for (group, other), without, outcome in zip(trials, withouts, withs, strict=True):
        seen.trials[Line.NULL_INPUTS] += not without.error
        if not without.error and not alike(outcome, without):
            contrast, reference = f", but {gives(without)} without the row that has a NULL", runner.on(group)
            found = Observation(
                Line.NULL_INPUTS, runner.call, runner.on(other), outcome, contrast, without, (reference,)
            )
            unlike.append(replace(found, alike=alike, input=group, probe=partial(null_inputs, runner, alike)))
    return unlike


def _with_one_null(runner: Runner, alike: Likeness, groups: Sequence[Input], seen: Observations) -> None:
    """A row with a NULL in one argument may count, as in `max_by`. To read it as zero is what unboxing does."""
    call, docs = runner.call, runner.docs
    complete = [row for group in groups for row in group if None not in row]
    for position, column in call.columns.items():
        rows = [call.with_values(row, {position: None}) for row in (call.example, *complete[:: 1 + len(complete) // 3])]
        if not (unlike := [found for row in rows for found in _with_a_row(runner, alike, groups[:24], row, seen)]):
            continue
        # As a key to sort by, a NULL is like any value at one end.
        numbers = values_near([(-100, INT), (100, INT)], column.type)[::4] if column.type.is_numeric else []
        is_zero = bool(numbers) and _acts_as(runner, alike, unlike, position, zero(column.type))
        is_zero &= not any(_acts_as(runner, alike, unlike, position, number) for number in numbers)
        if is_zero and (docs.promises_to_ignore_nulls or not docs.speaks_of_nulls):
            for found in unlike:
                seen.note(replace(found, contrast=f"{found.contrast}: it takes the NULL for 0"))
        else:
            seen.leave_open(Line.NULL_INPUTS, f"{plainest(unlike)[0].text}. See whether its docs say so")


def _acts_as(runner: Runner, alike: Likeness, found: Sequence[Observation], position: int, value: Value) -> bool:
    """Whether each has the same answer with that value for its NULLs."""
    call = runner.call
    groups = [
        tuple(
            call.with_values(row, {position: value}) if call.value(row, position) is None else row
            for row in o.witness.rows
        )
        for o in found
    ]
    return all(map(alike, runner.answers(groups), (one.seen for one in found)))
