"""Arguments that are NOT NULL, computed or constant. Generated code differs for each mix of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, product
from random import Random

from verifier.commands.audit.calls import Call, Form, Input, distinct
from verifier.commands.audit.likeness import identical, is_null
from verifier.commands.audit.observations import Observation, Observations, gives
from verifier.commands.audit.probes.answers import Answer, in_form, on_columns
from verifier.commands.audit.probes.nulls import judge
from verifier.commands.audit.runner import Runner
from verifier.ir.values import Row
from verifier.spark.call_runs import Way
from verifier.spark.outcomes import Outcome
from verifier.spark.switches import CODEGEN, NO_CODEGEN, NO_ELIMINATION, ONE_PARTITION
from verifier.triage.finding import ChecklistLine as Line

_COLUMN, _REQUIRED, _CONSTANT, _COMPUTED = _ROLES = ("column", "required", "constant", "computed")
_COUNTED = re.compile(r"(?<=IF\()rand\(\d+\) < 0\.5, c")


def mixes(
    runner: Runner, answers: Sequence[Answer], most: int, more_constants: int, random: Random, seen: Observations
) -> None:
    """Each mix gets the constants of one of the inputs. Each argument then gets `more_constants`, and NULL."""
    call, inputs = runner.call, [answer.input for answer in answers]
    rows = [row for answer in answers if answer.result for row in answer.input[:1] if None not in row]
    if not call.columns or not rows:
        return
    forms = [_form(call, roles, row) for roles, row in zip(_mixes(len(call.columns), most, random), cycle(rows))]
    every_row = [row for input in inputs for row in input[:1]]
    for position in call.columns:
        values = {repr(value): value for row in every_row if (value := call.value(row, position)) is not None}
        chosen = random.sample(list(values.values()), min(len(values), more_constants))
        forms += [Form({position: value}) for value in (None, *chosen)]
    if call.sample.kind == "scalar":
        folded = [rows[0], *random.sample(every_row, min(len(every_row), more_constants))]
        forms += [replace(_form(call, [_CONSTANT] * len(call.columns), row), optimize=True) for row in folded]
    compare_forms(runner, forms, inputs, seen)


def not_null(runner: Runner, answers: Sequence[Answer], seen: Observations) -> None:
    """Most expressions are nullable only if an argument is, or if one may hold a NULL."""
    columns = runner.call.columns
    required, nested = Form(required=frozenset(columns)), frozenset(i for i, c in columns.items() if c.type.parts)
    forms = [required, *[replace(required, dense=nested)] * bool(nested)]
    compare_forms(runner, forms, [answer.input for answer in answers], seen)


def _mixes(count: int, most: int, random: Random) -> list[tuple[str, ...]]:
    """All, or else those in which at most one argument stands out, and then any."""
    if len(_ROLES) ** count <= most:
        return list(product(_ROLES, repeat=count))[1:]
    uniform = [(role,) * count for role in _ROLES]
    pairs = [(_CONSTANT, _COLUMN), (_REQUIRED, _COLUMN), (_COLUMN, _REQUIRED), (_COLUMN, _CONSTANT)]
    one_out = [(*[rest] * i, role, *[rest] * (count - i - 1)) for rest, role in pairs for i in range(count)]
    others = [tuple(random.choices(_ROLES, k=count)) for _ in range(most)]
    return list(dict.fromkeys([*uniform, *one_out, *others]))[1:most]


def _form(call: Call, roles: Sequence[str], row: Row) -> Form:
    def having(wanted: str) -> frozenset[int]:
        return frozenset(i for i, role in zip(call.columns, roles, strict=True) if role == wanted)

    constants = {i: call.value(row, i) for i in sorted(having(_CONSTANT))}
    return Form(constants, having(_REQUIRED), having(_COMPUTED))


def compare_forms(runner: Runner, forms: Sequence[Form], inputs: Sequence[Input], seen: Observations) -> None:
    call = runner.call
    # The analyzer checks constants that it cannot check in a column.
    tried = [(form, fitted) for form in forms if (fitted := call.fitted(form, inputs)) and runner.accepts(form)]
    every = distinct([input for _, fitted in tried for input in fitted])
    of_columns = {repr(answer.input): answer for answer in on_columns(runner, every, seen)}
    for form, fitted in tried:
        probe, own = partial(compare_forms, runner, [form]), Observations()
        is_folded = _is_folded(call, form)
        if is_folded:
            fitted = fitted * 2  # The second shows a constant that the first has changed.
        answers = in_form(runner, form, fitted, own, probe)
        if call.sample.kind == "scalar" and not form.computed:
            judge(runner, form, answers, [False] * len(answers), seen)
        seen.trials += own.trials
        for found in (found for some in own.against.values() for found in some):
            if is_folded and found.backend == "generated code":
                continue
            # An error on constants, or where columns give one too, comes of the values and not of the form.
            reference = of_columns.get(repr(found.input))
            if found.line is not Line.ERRORS or (reference and reference.result and not form.constants):
                seen.note(found)
        for answer in answers if call.sample.deterministic else ():
            for found in _differences(runner, form, answer, of_columns[repr(answer.input)], seen):
                seen.note(replace(found, input=answer.input, probe=probe))


def _is_folded(call: Call, form: Form) -> bool:
    """Spark then never compiles it."""
    return len(form.constants) == len(call.columns) and call.sample.kind == "scalar" and call.sample.deterministic


def _differences(
    runner: Runner, form: Form, answer: Answer, on_columns: Answer, seen: Observations
) -> Iterator[Observation]:
    is_folded = _is_folded(runner.call, form)
    line = Line.FOLDING if is_folded else Line.ARGUMENTS
    if len(both := on_columns.by_backend) == 2 and not identical(both[0][1], both[1][1]):
        return  # That is the fault of another line.
    if any(f"c{i}" in runner.facts().inferred for i, value in form.constants.items() if value is None):
        return  # The optimizer makes a NULL of it, by a declaration that has a line of its own.
    # Folding uses the interpreter, whichever backend runs the rest.
    references = on_columns.interpreted, None if is_folded else on_columns.generated
    outcomes = answer.interpreted, answer.generated
    for backend, outcome, expected in zip((NO_CODEGEN, CODEGEN), outcomes, references, strict=True):
        if outcome is None or expected is None or not _is_comparable(form, outcome, expected):
            continue
        seen.trials[line] += 1
        if not identical(outcome, expected):
            shown = next(settings for settings, its in answer.by_backend if its is outcome and settings[:2] == backend)
            witness = runner.on(answer.input, form).with_settings(() if is_folded else shown)
            reference = runner.on(answer.input).with_settings(backend)
            contrast = f", but {gives(expected)} on nullable columns"
            yield Observation(line, runner.call, witness, outcome, contrast, expected, (reference,))


def _is_comparable(form: Form, outcome: Outcome, expected: Outcome) -> bool:
    """A constant may settle the result's type, be checked before it is needed, or spare the other arguments."""
    if outcome.types != expected.types:
        return False
    if not form.constants:
        return True
    if outcome.error:
        was_needed = not is_null(expected) or all(value is None for value in form.constants.values())
        return outcome.error.is_internal and not expected.error and was_needed
    return not (expected.error and is_null(outcome))


def evaluations(runner: Runner, inputs: Sequence[Input], seen: Observations) -> None:
    call = runner.call
    form = Form(texts={i: f"IF(rand({i}) < 0.5, {column.name}, {column.name})" for i, column in call.columns.items()})
    if not call.columns or not (facts := runner.accepts(form)):
        return
    if facts.deterministic and len({repr(outcome.rows) for outcome in runner.answers(inputs)}) > 1:
        statement = f"{call.sql(form)} says that it is deterministic, though its arguments are not"
        [outcome] = runner.answers(inputs[:1], form)
        witness = runner.on(inputs[0], form)
        seen.note(Observation(Line.DETERMINISTIC, call, witness, outcome, statement=statement, stands_alone=True))
    # The function may be nondeterministic itself.
    places = {f"rand@{match.start()}" for match in _COUNTED.finditer(call.case(runner.mode, form).query)}
    runs = runner.run(inputs, [Way(fresh=False), Way(generated=True, fresh=False)], form)
    for backend, run in zip((NO_CODEGEN, CODEGEN), runs, strict=True):
        for input, outcome in zip(inputs, run.outcomes, strict=True):
            counts = {place: count for place, count in outcome.evaluations.items() if place in places}
            seen.trials[Line.EVALUATIONS] += bool(counts)
            if (most := max(counts.values(), default=0)) > 1:
                witness = runner.on(input, form).with_settings(backend, ONE_PARTITION, NO_ELIMINATION)
                contrast = f", and evaluates an argument {most} times"
                found = Observation(Line.EVALUATIONS, call, witness, replace(outcome, evaluations=counts), contrast)
                seen.note(replace(found, input=input, probe=partial(evaluations, runner)))
