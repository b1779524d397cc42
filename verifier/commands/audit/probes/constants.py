"""Many values as constants. A query for each would cost too much, so one struct holds many calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifier.commands.audit.calls import Form, distinct
from verifier.commands.audit.observations import Observations
from verifier.commands.audit.probes.answers import Answer, on_columns
from verifier.commands.audit.probes.arguments import compare_forms
from verifier.commands.audit.runner import Runner
from verifier.ir.values import Row
from verifier.spark import call_runs
from verifier.spark.call_runs import Way
from verifier.spark.errors import RejectedError
from verifier.triage.finding import ChecklistLine as Line

_PACKED, _MOST_SUSPECTS = 24, 3


def all_constant(runner: Runner, answers: Sequence[Answer], seen: Observations) -> None:
    _screen(runner, list(runner.call.columns), answers, seen)


def each_constant(runner: Runner, answers: Sequence[Answer], seen: Observations) -> None:
    """The other arguments are columns, which hold the example."""
    call = runner.call
    for position in call.columns if len(call.columns) > 1 else ():
        rows = (call.with_values(call.example, {position: call.value(a.input[0], position)}) for a in answers)
        _screen(runner, [position], on_columns(runner, distinct([(row,) for row in rows]), seen), seen)


def _screen(runner: Runner, positions: Sequence[int], answers: Sequence[Answer], seen: Observations) -> None:
    """An error would spoil the whole struct, so only the rows that have a result are tried."""
    call, valid = runner.call, [answer for answer in answers if answer.result]

    def form(answer: Answer) -> Form:
        return Form({i: call.value(answer.input[0], i) for i in positions}, optimize=True)

    def suspects(some: Sequence[Answer]) -> Iterator[Answer]:
        runs = _values(runner, [form(answer) for answer in some], some[0].input[0])
        if runs is None and len(some) > 1:
            yield from suspects(some[: len(some) // 2])
            yield from suspects(some[len(some) // 2 :])
            return
        for i, answer in enumerate(some):
            assert answer.result
            if runs is None or any(repr(values[i]) != repr(answer.result.rows[0][0]) for values in runs):
                yield answer
            else:
                seen.trials[Line.FOLDING if len(positions) == len(call.columns) else Line.ARGUMENTS] += 1

    for start in range(0, len(valid), _PACKED):
        for _, answer in zip(range(_MOST_SUSPECTS), suspects(valid[start : start + _PACKED]), strict=False):
            compare_forms(runner, [form(answer)], [answer.input], seen)


def _values(runner: Runner, forms: Sequence[Form], row: Row) -> list[Row] | None:
    """By each backend. None if Spark refuses one of the calls, or one raises."""
    query = f"SELECT struct({', '.join(map(runner.call.sql, forms))}) FROM t"
    case, ways = replace(runner.call.case(runner.mode), query=query), [Way(), Way(generated=True)]
    is_folded = len(forms[0].constants) == len(runner.call.columns)
    try:
        runs = call_runs.evaluate(
            runner.spark, runner.setup, case, [[[row]]], ways[: 2 - is_folded], optimize=True
        ).runs
    except RejectedError:
        return None
    return None if any(run.outcomes[0].error for run in runs) else [run.outcomes[0].rows[0][0] for run in runs]
