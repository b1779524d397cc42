"""What every run of a call can tell: of its backends, its state, its errors, and whether its values fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from verifier.commands.audit.calls import COLUMNS, Call, Form, Input
from verifier.commands.audit.likeness import identical, is_null
from verifier.commands.audit.observations import Observation, Observations, Probe, gives
from verifier.commands.audit.probes import state
from verifier.commands.audit.runner import Runner
from verifier.ir.case import Settings
from verifier.ir.values import to_sql
from verifier.spark.call_runs import CallRun, Facts, Way
from verifier.spark.outcomes import Outcome
from verifier.spark.switches import CODEGEN, MUST_COMPILE, NO_CODEGEN
from verifier.triage.finding import ChecklistLine as Line

_MOST_RECHECKS = 16


@dataclass(frozen=True)
class Answer:
    """What a fresh instance gives for one input, in each backend. It is None where that is unknown, or changes."""

    input: Input
    interpreted: Outcome | None
    generated: Outcome | None

    @property
    def by_backend(self) -> list[tuple[Settings, Outcome]]:
        pairs = (NO_CODEGEN, self.interpreted), (CODEGEN, self.generated)
        return [(backend + _to_show(outcome), outcome) for backend, outcome in pairs if outcome]

    @property
    def result(self) -> Outcome | None:
        """The one that both backends give, unless it is an error."""
        one, other = self.interpreted, self.generated
        return one if one and other and not one.error and identical(one, other) else None


def _to_show(outcome: Outcome) -> Settings:
    return MUST_COMPILE if outcome.error and "Compile" in outcome.error.name else ()


def on_columns(runner: Runner, inputs: Sequence[Input], seen: Observations) -> list[Answer]:
    probe = partial(on_columns, runner)
    answers = in_form(runner, COLUMNS, inputs, seen, probe)
    for answer in answers if runner.call.sample.deterministic else ():
        if answer.interpreted and answer.generated:
            seen.trials[Line.BACKENDS] += 1
            if not identical(answer.interpreted, answer.generated):
                backend, outcome = answer.by_backend[1]
                witness = runner.on(answer.input).with_settings(backend)
                contrast = f", but {gives(answer.interpreted)} in the interpreter"
                found = Observation(Line.BACKENDS, runner.call, witness, outcome, contrast, answer.interpreted)
                seen.note(replace(found, input=answer.input, probe=probe))
    return answers


def in_form(
    runner: Runner, form: Form, inputs: Sequence[Input], seen: Observations, probe: Probe | None
) -> list[Answer]:
    """`probe` is what led here, and will do so again for smaller inputs."""
    facts = runner.facts(form)
    fresh, shared, generated = runner.run(inputs, [Way(), Way(fresh=False), Way(generated=True, fresh=False)], form)
    answers = [Answer(*each) for each in zip(inputs, fresh.outcomes, generated.outcomes, strict=True)]
    if facts.deterministic:
        answers = _steady(runner, form, answers, shared, seen, probe)
        for backend, run in ((NO_CODEGEN, shared), (CODEGEN, generated)):
            state.note_overwritten(runner, form, inputs, run, backend, seen)
    for i, answer in enumerate(answers):
        if any(outcome.error and outcome.error.is_too_large for _, outcome in answer.by_backend):
            answers[i] = Answer(answer.input, None, None)
        elif _crashes_on_denied_null(facts, answer):
            answers[i] = replace(answer, generated=None)
        for backend, outcome in answers[i].by_backend:
            misfit = (fresh if backend == NO_CODEGEN else generated).misfits.get(i)
            faults = _faults(facts, outcome, misfit, seen)
            if _should_be_null(runner.call, facts, answer.input) and not outcome.error and not is_null(outcome):
                faults.append((Line.NULL_INTOLERANCE, ""))
            for line, contrast in faults:
                if line is not Line.ERRORS or _is_own_error(runner.call, answers[i], outcome, backend):
                    witness = runner.on(answer.input, form).with_settings(backend)
                    found = Observation(line, runner.call, witness, outcome, contrast, outcome, input=answer.input)
                    seen.note(
                        replace(_shown_as_text(found), probe=probe, stands_alone=line in (Line.TYPE, Line.NULLABLE))
                    )
    return answers


def _crashes_on_denied_null(facts: Facts, answer: Answer) -> bool:
    """Generated code trusts `nullable`, so that is no second fault."""
    if all(facts.nullable) or answer.interpreted is None or answer.generated is None:
        return False
    return is_null(answer.interpreted) and answer.generated.error is not None


def _should_be_null(call: Call, facts: Facts, input: Input) -> bool:
    if facts.kind != "scalar" or None not in input[0]:
        return False
    return any(
        value is None and column.name in facts.inferred
        for column, value in zip(call.columns.values(), input[0], strict=False)
    )


def _is_own_error(call: Call, answer: Answer, outcome: Outcome, backend: Settings) -> bool:
    """Only the interpreter tells where an error came from. One from inside a lambda is not the function's."""
    error = answer.interpreted.error if answer.interpreted else None
    if error and error.is_internal and backend != NO_CODEGEN:
        return False
    site = outcome.error.site if outcome.error else None
    has_lambda = any(arg.type is None and "->" in arg.sql for arg in call.sample.args)
    return not (has_lambda and site) or str(site).startswith(call.sample.classes)


def _shown_as_text(found: Observation) -> Observation:
    """A row brings a decimal to the scale of its type, so only a function that reads it first shows another."""
    if "another scale" not in found.contrast or found.seen.error or len(found.seen.rows) != 1:
        return found
    call, constant = found.witness.select_list, to_sql(found.seen.rows[0][0], found.seen.types[0])
    witness, reference = (found.witness.with_query(f"SELECT string({sql}) FROM t") for sql in (call, constant))
    return replace(found, witness=witness, references=(reference,), statement=found.text)


def _faults(facts: Facts, outcome: Outcome, misfit: str | None, seen: Observations) -> list[tuple[Line, str]]:
    seen.trials[Line.ERRORS] += 1
    if misfit:
        return [(Line.TYPE, f", and the value {misfit}")]
    if outcome.error:
        return [(Line.ERRORS, "")] * outcome.error.is_internal
    seen.results += 1
    seen.trials[Line.TYPE] += 1
    seen.trials[Line.NULLABLE] += 1
    if all(facts.nullable):
        return []
    if facts.kind in ("scalar", "aggregate"):
        return [(Line.NULLABLE, ", though it says that it is not nullable")] * is_null(outcome)
    cells = (zip(row, facts.nullable, strict=True) for row in outcome.rows)
    has_null = any(value is None and not nullable for row in cells for value, nullable in row)
    return [(Line.TYPE, ", with a NULL in a column that is not nullable")] * has_null


def _is_very_same(one: Outcome, other: Outcome) -> bool:
    return one is other or (
        identical(one, other) and (one.error and one.error.name) == (other.error and other.error.name)
    )


def rechecked(unlike: Sequence[int], in_value: Sequence[int]) -> list[int]:
    """A sample of each. Rows that only raise another error must not crowd out the few whose values differ."""
    return sorted({i for some in (unlike, in_value) for i in some[:: 1 + len(some) // _MOST_RECHECKS]})


def _steady(
    runner: Runner, form: Form, answers: list[Answer], shared: CallRun, seen: Observations, probe: Probe | None
) -> list[Answer]:
    """One instance has answered all the inputs in each backend. Where it differs from a fresh one, this finds why."""
    seen.trials[Line.STATE] += len(answers) - 1 if answers else 0
    seen.trials[Line.DETERMINISTIC] += len(answers)
    unlike = [
        i
        for i, (answer, outcome) in enumerate(zip(answers, shared.outcomes, strict=True))
        if not all(_is_very_same(outcome, other) for _, other in answer.by_backend)
    ]
    if not unlike:
        return answers
    inputs, settled = [answer.input for answer in answers], list(answers)
    for i in unlike:
        is_steady = identical(shared.outcomes[i], answers[i].by_backend[0][1])
        settled[i] = Answer(inputs[i], answers[i].interpreted if is_steady else None, None)
    chosen = rechecked(
        unlike, [i for i in unlike if not all(identical(shared.outcomes[i], o) for _, o in answers[i].by_backend)]
    )
    again = runner.run([inputs[i] for i in chosen], [Way(), Way(generated=True), Way(generated=True)], form)
    for i, *outcomes in zip(chosen, *(run.outcomes for run in again), strict=True):
        (_, first), (_, generated) = answers[i].by_backend
        steady: list[Outcome | None] = []
        for backend, one, other, after_others in (
            (NO_CODEGEN, first, outcomes[0], shared.outcomes[i]),
            (CODEGEN, outcomes[1], outcomes[2], generated),
        ):
            steady.append(one if identical(one, other) else None)
            if not identical(one, other):
                witness = runner.on(inputs[i], form).with_settings(backend)
                found = Observation(
                    Line.DETERMINISTIC, runner.call, witness, one, f", but {gives(other)} in another run"
                )
                seen.note(replace(found, input=inputs[i], probe=probe))
            elif not identical(one, after_others):
                state.note_leak(runner, form, inputs[: i + 1], one, backend, seen)
        settled[i] = Answer(inputs[i], *steady)
    return settled
