"""The expression as an object: its fields, its copies, its equality and its `sql`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from verifier.commands.audit.calls import Call, Form, Input
from verifier.commands.audit.likeness import Likeness, identical
from verifier.commands.audit.observations import Observation, Observations, gives
from verifier.commands.audit.runner import Runner
from verifier.ir.case import TIME_ZONE, Case
from verifier.spark import call_runs
from verifier.spark.call_runs import EqualCall, Inspected, Way
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome, ResultSet
from verifier.spark.switches import CODEGEN, NO_CODEGEN
from verifier.triage.finding import ChecklistLine as Line

_MOST_SWAPS = 6


def inspect(runner: Runner, inputs: Sequence[Input], relatives: Sequence[Call], seen: Observations) -> None:
    """`relatives` have the same columns, and other constants."""
    # A sketch's reader has its own checklist.
    read, runner = runner, runner.calling(runner.call.without_reader())
    call, answers = runner.call, runner.answers(inputs)
    others = list(_other_calls(runner, relatives))
    partitions = [[call.rows_of(input)] for input in inputs]
    found = call_runs.inspect(runner.spark, runner.setup, call.case(runner.mode), partitions, [c for c, _ in others])
    example = partial(Observation, call=call, witness=runner.on(inputs[0]), seen=answers[0], stands_alone=True)
    for owner, field in found.undeclared_state[:1]:
        statement = f"{owner} rewrites its field {field} from row to row, and does not say that it is stateful"
        seen.note(example(Line.STATE, statement=statement, cause=f"{owner} is not stateful"))
    seen.trials[Line.COPIES] += found.copies
    if found.fault_of_copy:
        seen.note(example(Line.COPIES, statement=found.fault_of_copy))
    if call.sample.deterministic:
        seen.trials[Line.EQUALITY] += found.compared
        for equal in found.equal:
            _note_unequal(runner, inputs, answers, equal, None if equal.other is None else others[equal.other], seen)
    if not found.compared or not call.sample.deterministic:
        seen.remark(Line.EQUALITY, "no other call of it could be taken for this one")
    _parsed_back(read, found, inputs, seen)


def serialized(runner: Runner, inputs: Sequence[Input], seen: Observations) -> None:
    for backend, way in ((NO_CODEGEN, Way(fresh=False)), (CODEGEN, Way(generated=True, fresh=False))):
        runs = runner.run(inputs, [way, way, replace(way, serialized=True)])
        for input, own, again, copy in zip(inputs, *(run.outcomes for run in runs), strict=True):
            seen.trials[Line.COPIES] += 1
            is_steady = runner.call.sample.deterministic and identical(own, again)
            if not identical(own, copy) and (is_steady or (copy.error and not own.error and not again.error)):
                witness, contrast = (
                    runner.on(input).with_settings(backend),
                    f" once serialized, but {gives(own)} before",
                )
                found = Observation(Line.COPIES, runner.call, witness, copy, contrast, own, stands_alone=True)
                seen.note(replace(found, input=input, probe=partial(serialized, runner)))


def _other_calls(runner: Runner, relatives: Sequence[Call]) -> Iterator[tuple[Case, str]]:
    """Each with what tells it from the runner's."""
    call, case = runner.call, runner.call.case(runner.mode)
    if other_mode := case.in_other_ansi_mode():
        yield other_mode, "made in the other ANSI mode"
    yield case.with_settings(((TIME_ZONE, "Asia/Kolkata"),)), "made in another time zone"
    pairs = [(a, b) for a, b in combinations(call.columns.items(), 2) if a[1].type == b[1].type]
    for (i, first), (j, second) in pairs[:_MOST_SWAPS]:
        form = Form(texts={i: second.name, j: first.name})
        yield call.case(runner.mode, form), call.sql(form)
    yield from ((other.without_reader().case(runner.mode), other.sql()) for other in relatives)


def _note_unequal(
    runner: Runner,
    inputs: Sequence[Input],
    answers: Sequence[Outcome],
    equal: EqualCall,
    other: tuple[Case, str] | None,
    seen: Observations,
) -> None:
    call, alike = runner.call, Likeness()
    for input, own, again, its in zip(inputs, answers, runner.answers(inputs), equal.outcomes, strict=True):
        if not identical(own, again) or (own.types == its.types and alike(own, its)):
            continue
        is_written = other is not None and other[0].settings == runner.mode
        name = other[1] if other and is_written else f"the same call {other[1] if other else f'with {equal.field}'}"
        contrast = f", and {name} {gives(its)}, yet the two are semanticEquals"
        found = Observation(Line.EQUALITY, call, runner.on(input), own, contrast, its)
        found = replace(found, statement=found.text, stands_alone=True, expected=own)
        if is_written and not own.error and not its.error:
            # Spark computes only one of two equal calls.
            types = own.types + its.types
            both = Outcome(types=types, result=ResultSet.of([own.rows[0] + its.rows[0]], types))
            witness = found.witness.with_query(f"SELECT {call.sql()}, {name} FROM t")
            found = replace(found, witness=witness, expected=both, alike=alike)
        seen.note(found)


def _parsed_back(runner: Runner, found: Inspected, inputs: Sequence[Input], seen: Observations) -> None:
    call = runner.call
    if found.sql is None:
        seen.leave_open(Line.SQL, "the analyzer makes an operator of it, which has no text")
        return
    text = found.sql
    if any(name.rsplit(".", 1)[-1] == call.sample.expression for name in runner.setup.rules):
        # The name of a class that no extension registers is our own invention.
        text = re.sub(rf"^{re.escape(found.name)}(?=\()", call.sample.function, text)
    case = replace(call.case(runner.mode), query=f"SELECT {call.selected(text)} FROM t")
    answers, again = (run.outcomes for run in runner.run(inputs, [Way(), Way()]))
    try:
        partitions = [[call.rows_of(input)] for input in inputs]
        parsed = call_runs.evaluate(runner.spark, runner.setup, case, partitions, [Way()]).runs[0].outcomes
    except RejectedError as error:
        parsed = [Outcome(error=error.failure)] * len(inputs)
    for input, own, second, its in zip(inputs, answers, again, parsed, strict=True):
        seen.trials[Line.SQL] += 1
        is_steady = call.sample.deterministic and identical(own, second)
        alike = _same_call if is_steady else _same_type
        if not own.error and not alike(own, its):
            original = runner.on(input)
            contrast = f", though that is the `sql` of {call.sql()}, which {gives(own)}"
            contrast += f" of type {own.types[0].sql}" * (not its.error and own.types != its.types)
            shared = found.printer if found.printer not in call.sample.classes else None
            observation = Observation(Line.SQL, call, original.with_query(case.query), its, contrast, own, (original,))
            seen.note(replace(observation, alike=alike, cause=shared and f"{shared}.sql"))


def _same_type(one: Outcome, other: Outcome) -> bool:
    return one.types == other.types and bool(one.error) == bool(other.error)


def _same_call(one: Outcome, other: Outcome) -> bool:
    return _same_type(one, other) and identical(one, other)
