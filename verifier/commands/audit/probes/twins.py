"""Values that are equal and not identical: strings under a collation, -0.0 and 0.0, and two NaNs.

A function compares its arguments if it gives one answer with either twin throughout, and another with both. Then it
must go by SQL's equality. One that tells the twins apart by themselves, as `ascii` does, has made its own choice.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from verifier.commands.audit.calls import Call, Input, distinct
from verifier.commands.audit.leaves import leaves, with_leaf_type, with_leaves
from verifier.commands.audit.likeness import Likeness
from verifier.commands.audit.observations import Observation, Observations, clipped, gives
from verifier.commands.audit.probes.answers import on_columns
from verifier.commands.audit.runner import Runner
from verifier.commands.audit.shrinking import plainest
from verifier.ir.types import STRING, DataType
from verifier.ir.values import Value, to_cell
from verifier.spark.outcomes import Outcome, ResultSet
from verifier.triage.finding import ChecklistLine as Line

_MOST_PLACES = 4
_LOW, _MIDDLE, _HIGH = 2.5, 7.25, 1000.5
"""No arithmetic on two of these gives one of them."""
_FILLINGS = (
    ((_LOW, _LOW), (_MIDDLE, _MIDDLE), (math.nan, math.nan)),
    ((_LOW, _MIDDLE), (_MIDDLE, _HIGH), (_LOW, math.nan)),
    ((_MIDDLE, _LOW), (_HIGH, _MIDDLE), (math.nan, _LOW)),
)
"""For the first float and for all the others: equal, rising and falling."""


def collated(call: Call, collation: str) -> Call:
    new = replace(STRING, collation=collation)
    args = (
        replace(arg, type=with_leaf_type(arg.type, STRING, new)) if i in call.columns and arg.type else arg
        for i, arg in enumerate(call.sample.args)
    )
    return Call(replace(call.sample, args=tuple(args)))


def collations(names: Sequence[str], runner: Runner, inputs: Sequence[Input], seen: Observations) -> None:
    # One that reads the case of a letter, as in a format, is not comparing when it reads a space.
    reads_them = False
    for collation in names:
        own = runner.calling(collated(runner.call, collation))
        facts, strings = own.accepts(), [c.name for c in own.call.columns.values() if "COLLATE" in c.type.sql]
        if facts is None or all(name in facts.casts for name in strings):
            seen.remark(Line.COLLATION, "it takes no collated strings")
            continue
        # These also lose the keys of a map that have become equal.
        same = [_with_values(own.call, input, _is_collated, lambda _, __: "ab") for input in inputs[:8]]
        kept = [_with_values(own.call, input, _is_collated, lambda _, text: text) for input in inputs]
        on_columns(own, distinct([*same, *kept]), seen)
        reads_them = _twins(own, Line.COLLATION, [*same, *kept], seen, reads_them=reads_them)


def floats(runner: Runner, inputs: Sequence[Input], seen: Observations) -> None:
    zeros = [_with_values(runner.call, input, _is_floating, lambda _, __: 0.0) for input in inputs]
    _twins(runner, Line.FLOATS, [*zeros, *inputs], seen)
    _nans(runner, inputs, seen)


def _is_collated(type: DataType) -> bool:
    return bool(type.collation)


def _is_floating(type: DataType) -> bool:
    return type.is_floating


def _with_values(
    call: Call, input: Input, chosen: Callable[[DataType], bool], value_at: Callable[[int, Value], Value]
) -> Input:
    """With a new value in each place of the chosen types, by its number and its old value."""
    places = count()
    return with_leaves(input, call.types, lambda value, type: value_at(next(places), value) if chosen(type) else value)


def _twin(value: Value, collation: str) -> Value:
    if collation.endswith("_RTRIM"):
        return f"{value} "
    if collation.endswith("_AI"):
        return str(value).replace("a", "á")
    if isinstance(value, str):
        return "".join(char.swapcase() if char.isascii() else char for char in value)
    return -value if value == 0 else value


def _twins(
    runner: Runner, line: Line, inputs: Sequence[Input], seen: Observations, *, reads_them: bool = False
) -> bool:
    """Says whether it tells twins apart by themselves."""
    call, docs, chosen = runner.call, runner.docs, _is_collated if line is Line.COLLATION else _is_floating
    alike = Likeness(unordered=docs.depends_on_order)
    collation = max(part.collation for type in call.types for part in type.walk())

    def twinned(input: Input, only: int | None = None) -> Input:
        return _with_values(
            call, input, chosen, lambda i, value: _twin(value, collation) if only in (None, i) else value
        )

    trials = [
        (input, other, place is None)
        for input in distinct(inputs)
        for place in (None, *range(_MOST_PLACES))
        if repr(other := twinned(input, place)) != repr(input)
        and (place is None or repr(other) != repr(twinned(input)))
    ]
    every = distinct([input for trial in trials for input in trial[:2]])
    answers = dict(zip(map(repr, every), runner.answers(every), strict=True))
    unlike, compares_them = list[Observation](), list[Observation]()
    for input, other, is_throughout in trials:
        own, its = answers[repr(input)], answers[repr(other)]
        seen.trials[line] += not (own.error and its.error)
        if alike(own, its):
            continue
        contrast = f", but {gives(own)} with {_cells(call, input)}, which is equal"
        found = Observation(line, call, runner.on(other), its, contrast, own, (runner.on(input),), alike)
        unlike.append(found)
        # A result that only passes a string on differs in nothing but its spelling.
        if not replace(alike, ignores_spelling=True)(own, its):
            reads_them |= is_throughout
            compares_them.append(replace(found, input=input, probe=partial(_twins, runner, line)))
    is_hash = docs.hashes and call.sample.result.is_integral
    choice = docs.own_equality_of_strings if line is Line.COLLATION else docs.own_equality_of_floats
    if not compares_them or (reads_them and not is_hash):
        choice = choice or "It tells such values apart by themselves, which is its own choice"
    if unlike and choice:
        seen.leave_open(line, f"{plainest(compares_them or unlike)[0].text}. {choice}")
    for found in () if choice else compares_them:
        seen.note(found)
    return reads_them


def _cells(call: Call, input: Input) -> str:
    return "; ".join(
        ", ".join(clipped(to_cell(row[c], type)) for row in input[:6]) for c, type in enumerate(call.types)
    )


def _nans(runner: Runner, inputs: Sequence[Input], seen: Observations) -> None:
    """NaN has no twin that SQL can write. Where a function only compares, NaN must do as the greatest value does."""
    call, docs, alike = runner.call, runner.docs, Likeness(unordered=runner.docs.depends_on_order)

    def filled(input: Input, first: float, rest: float) -> Input:
        return _with_values(call, input, _is_floating, lambda i, _: rest if i else first)

    shapes = distinct([filled(input, _LOW, _LOW) for input in inputs])
    shapes = [shape for shape in shapes if sum(type.is_floating for _, type in leaves(shape, call.types)) > 1]
    fillings = [filling for alike_ones in _FILLINGS for filling in alike_ones]
    answers = iter(runner.answers([filled(shape, *filling) for shape in shapes for filling in fillings]))
    for shape in shapes:
        trials = [[(filling, next(answers)) for filling in alike_ones] for alike_ones in _FILLINGS]
        renamed = [[_renamed(outcome, filling) for filling, outcome in trial] for trial in trials]
        compares = all(alike(one, other) for one, other, _ in renamed)
        compares &= not all(alike(renamed[0][0], other[0]) for other in renamed[1:])
        if not compares or any(_has_computed_float(o, filling) for trial in trials for filling, o in trial[:2]):
            continue
        seen.trials[Line.FLOATS] += 1
        for ((ordinary, plain), _, (with_nan, outcome)), (one, _, other) in zip(trials, renamed, strict=True):
            if alike(one, other):
                continue
            is_equal = ordinary[0] == ordinary[1]
            expected = _with_floats(plain, partial(_swapped, dict(zip(ordinary, with_nan, strict=True))))
            law = "NaN equals NaN" if is_equal else "NaN is greater than any other value"
            contrast = f", but {gives(plain)} with {max(ordinary)} for each NaN, though {law}"
            witness = runner.on(filled(shape, *with_nan))
            found = Observation(Line.FLOATS, call, witness, outcome, contrast, expected, alike=alike)
            if docs.own_equality_of_floats or (docs.speaks_of_nan and not is_equal):
                seen.leave_open(Line.FLOATS, f"{found.text}. See whether its docs say so")
            else:
                seen.note(replace(found, input=shape, probe=partial(_nans, runner)))


def _swapped(values: Mapping[float, float], value: float) -> float:
    return values[value]


def _with_floats(outcome: Outcome, change: Callable[[float], float]) -> Outcome:
    if outcome.error:
        return outcome
    rows = with_leaves(outcome.rows, outcome.types, lambda value, type: change(value) if type.is_floating else value)
    return replace(outcome, result=ResultSet.of(rows, outcome.types))


def _renamed(outcome: Outcome, filling: tuple[float, float]) -> Outcome:
    """With each float as the place that it came from."""
    return _with_floats(outcome, lambda value: float(repr(value) != repr(filling[0])))


def _has_computed_float(outcome: Outcome, filling: tuple[float, float]) -> bool:
    given = leaves(outcome.rows, outcome.types)
    return any(type.is_floating and value not in filling for value, type in given)
