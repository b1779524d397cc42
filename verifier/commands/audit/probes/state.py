"""Rows that affect each other through one instance of an expression."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.commands.audit.calls import Form, Input, Rows
from verifier.commands.audit.likeness import Likeness, identical
from verifier.commands.audit.observations import Observation, Observations, gives
from verifier.commands.audit.runner import Runner
from verifier.commands.audit.shrinking import fewest, size_of
from verifier.ir.case import Settings
from verifier.spark.call_runs import CallRun, Way
from verifier.spark.outcomes import Outcome
from verifier.spark.switches import CODEGEN
from verifier.triage.finding import ChecklistLine as Line

_MOST_NOTED = 4
"""Each takes several runs to cut down."""


def note_leak(
    runner: Runner, form: Form, inputs: Sequence[Input], alone: Outcome, backend: Settings, seen: Observations
) -> None:
    """The last input gets another answer than it does `alone`."""
    if len(seen.against.get(Line.STATE, ())) >= _MOST_NOTED:
        return
    *earlier, victim = inputs

    def outcomes(before: Sequence[Input]) -> list[Outcome]:
        return runner.run([*before, victim], [Way(generated=backend == CODEGEN, fresh=False)], form)[0].outcomes

    needed = fewest(earlier, lambda before: not identical(outcomes(before)[-1], alone))
    *others, last = outcomes(needed)
    if identical(last, alone):
        return
    has_raised = any(outcome.error for outcome in others)
    witness, *each = (
        _together(runner, form, some, catching=has_raised).with_settings(backend)
        for some in ([*needed, victim], *([input] for input in (*needed, victim)))
    )
    what = "group" if runner.call.takes_groups else "row"
    after = f", after an error on an earlier {what}" * has_raised
    contrast = f" for the last {what}{after}, but {gives(alone)} for that one alone"
    found = Observation(Line.STATE, runner.call, witness, last, contrast, alone, tuple(each), Likeness())
    statement = replace(found, witness=_together(runner, form, [*needed, victim]).with_settings(backend)).text
    # Spark's expressions all build their maps with one class.
    cause = "ArrayBasedMapBuilder" if has_raised and runner.call.sample.result.name == "map" else None
    seen.note(replace(found, statement=statement, stands_alone=True, cause=cause))


def _together(runner: Runner, form: Form, inputs: Sequence[Input], *, catching: bool = False) -> Rows:
    call = runner.call
    selected = call.selected(call.sql(form), by_group=True)
    if catching and call.sample.kind == "scalar":
        # No SQL is closer to a try and a catch around any expression.
        selected = f"string(try_to_binary(string({selected}), 'utf-8'))"
    rows = call.on_all(inputs, selected, runner.mode, form)
    return rows.with_query(rows.case.query + " GROUP BY g" * (call.sample.kind == "aggregate"))


def note_overwritten(
    runner: Runner, form: Form, inputs: Sequence[Input], run: CallRun, backend: Settings, seen: Observations
) -> None:
    if not run.overwritten or len(seen.against.get(Line.STATE, ())) >= _MOST_NOTED:
        return
    first = min(run.overwritten, key=lambda i: size_of(runner.call, inputs[i]))

    def with_later(later: Sequence[Input]) -> CallRun:
        return runner.run([inputs[first], *later], [Way(generated=backend == CODEGEN, fresh=False)], form)[0]

    needed = fewest(inputs[first + 1 :], lambda later: 0 in with_later(later).overwritten)
    if (became := with_later(needed).overwritten.get(0)) is None:
        return
    some = [inputs[first], *needed]
    witness, *each = (_together(runner, form, part).with_settings(backend) for part in (some, *([one] for one in some)))
    contrast = f" for the first row, and that same value {gives(became).replace('gives', 'reads', 1)} after the next"
    found = Observation(
        Line.STATE, runner.call, witness, became, contrast, run.outcomes[first], tuple(each), Likeness()
    )
    seen.note(replace(found, statement=replace(found, seen=run.outcomes[first]).text, stands_alone=True))
