"""What a NULL argument gives, on each path that the other arguments lead down."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from verifier.commands.audit.calls import COLUMNS, Form, Input
from verifier.commands.audit.likeness import is_null
from verifier.commands.audit.observations import Observation, Observations
from verifier.commands.audit.probes.answers import Answer, in_form, on_columns
from verifier.commands.audit.probes.search import Searched
from verifier.commands.audit.runner import Runner
from verifier.triage.finding import ChecklistLine as Line


def null_columns(runner: Runner, searched: Searched, most: int, random: Random, seen: Observations) -> list[Answer]:
    call = runner.call
    if not call.columns:
        return []
    complete = [a for a in searched.some(len(searched.answers), random) if None not in a.input[0]] or searched.answers
    originals: dict[str, tuple[Input, Answer]] = {}
    for answer in complete:
        for position in call.columns if len(originals) < most else ():
            input = (call.with_values(answer.input[0], {position: None}),)
            originals.setdefault(repr(input), (input, answer))
    answers = on_columns(runner, [*(input for input, _ in originals.values()), ((None,) * len(call.columns),)], seen)
    if call.sample.kind == "scalar":
        judge(runner, COLUMNS, answers, [*(old.result is not None for _, old in originals.values()), False], seen)
    return answers


def null_constants(runner: Runner, answers: Sequence[Answer], seen: Observations) -> None:
    """For the arguments that cannot be columns. `arguments` compares a NULL constant with a NULL in a column."""
    for position in runner.call.positions:
        form = Form({position: None})
        if position in runner.call.columns or not runner.accepts(form):
            continue
        nulled = in_form(runner, form, [answer.input for answer in answers], seen, None)
        # A constant that is refused when it is first used is no tolerated NULL.
        judge(runner, form, nulled, [False] * len(nulled), seen)


def judge(
    runner: Runner, form: Form, answers: Sequence[Answer], were_valid: Sequence[bool], seen: Observations
) -> None:
    """Looks for tolerance, since every run checks a declaration. An error counts only if the row was valid before."""
    call, inferred = runner.call, runner.facts().inferred
    for answer, was_valid in zip(answers, were_valid, strict=True):
        nulls = [column.name for i, column in call.columns.items() if call.value(answer.input[0], i) is None]
        for backend, outcome in answer.by_backend if nulls or None in form.constants.values() else ():
            if outcome.error and not was_valid:
                continue
            seen.trials[Line.NULL_INTOLERANCE] += 1
            if not is_null(outcome) and not inferred.intersection(nulls):
                witness = runner.on(answer.input, form).with_settings(backend)
                seen.tolerance.append(Observation(Line.NULL_INTOLERANCE, call, witness, outcome, input=answer.input))
