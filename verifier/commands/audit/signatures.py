"""The other calls that a sample suggests: with each type that the function takes, and with other constants."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress, islice
from random import Random

from verifier.campaign.cases.hazards import SIDE_EFFECTS
from verifier.commands.audit.calls import Call, can_store
from verifier.commands.audit.leaves import with_leaf_type
from verifier.commands.audit.runner import Runner
from verifier.commands.audit.values import Values, simple_values
from verifier.ir import types
from verifier.ir.types import DataType
from verifier.ir.values import Value, to_sql
from verifier.spark import call_runs
from verifier.spark.call_runs import Facts, Way
from verifier.spark.registry import Argument

_TYPES = (
    *(*types.ATOMS, types.decimal(38, 0), types.BINARY, DataType("timestamp_ntz"), *types.DURATIONS),
    *(types.INT_ARRAY, types.array(types.STRING), types.INT_MAP, types.PAIR),
)
_LATER_TYPES = {(4, 0): DataType("variant"), (4, 1): DataType("time(6)")}
_MOST_COLUMNS_RETYPED_ALONE, _MANY_ARGUMENTS = 3, 24
_LAMBDA = re.compile(r"(?s)(\w+|\([\w\s,]+\))\s*->(.*)")


def as_evaluated(runner: Runner, facts: Facts) -> Call:
    """With the types that Spark casts the example's arguments to, so that their edge values get there."""
    call, arguments = runner.call, dict[int, Argument]()
    for i, column in call.columns.items():
        if (type := facts.casts.get(column.name)) and can_store(type):
            case = replace(call.case(runner.mode), query=f"SELECT CAST({column.name} AS {type.sql}) FROM t")
            [run] = call_runs.evaluate(runner.spark, runner.setup, case, [[call.rows_of([call.example])]], [Way()]).runs
            if rows := run.outcomes[0].rows:
                arguments[i] = _argument(rows[0][0], type)
    other = _with_arguments(call, arguments)
    return other if arguments and runner.calling(other).accepts() else call


def with_other_types(runner: Runner, *, every_mix: bool) -> list[Call]:
    """Those that Spark takes with no cast. Short of `every_mix`, each brings a type that no other has."""
    call, release = runner.call, runner.spark.installation.release
    if call.sample.function in SIDE_EFFECTS:
        return []
    tried = [*_TYPES, *(type for since, type in _LATER_TYPES.items() if since <= release)]
    # Decimals of up to 18 digits are held in a long.
    tried += [types.decimal(18, 0), types.decimal(19, 4)] * every_mix
    atoms = dict.fromkeys(part for type in call.types for part in type.walk() if not part.parts)
    changes = [{i: with_leaf_type(c.type, old, new) for i, c in call.columns.items()} for old in atoms for new in tried]
    if len(call.columns) <= _MOST_COLUMNS_RETYPED_ALONE:
        changes += [{i: new} for i in call.columns for new in tried]
        changes += [dict.fromkeys(call.columns, new) for new in tried]
    candidates = {other.types: other for change in changes if (other := retyped(call, change)).types != call.types}
    valid = [other for other in candidates.values() if all(map(_has_valid_keys, other.types))]
    bare, cases = replace(call.case(runner.mode), query=call.sql()), [other.case(runner.mode) for other in valid]
    found, seen = [], _kinds_of_value(call)
    for other in compress(valid, call_runs.may_accept(runner.spark, runner.setup, bare, cases)):
        parts = _kinds_of_value(other)
        if not (every_mix or parts - seen):
            continue
        if (facts := runner.calling(other.without_reader()).accepts()) and not facts.casts:
            found.append(_resolved(other, facts))
            seen |= parts
    return found


def _kinds_of_value(call: Call) -> set[object]:
    return {part.name if part.parts else part for type in call.types for part in type.walk()}


def _has_valid_keys(type: DataType) -> bool:
    return all(part.parts[0].is_comparable for part in type.walk() if part.name == "map")


def retyped(call: Call, types: Mapping[int, DataType]) -> Call:
    changed = {i: type for i, type in types.items() if type != call.columns[i].type}
    return _with_arguments(call, {i: _argument(simple_values(type)[:5][-1], type) for i, type in changed.items()})


def with_other_constants(runner: Runner, count: int, random: Random) -> list[Call]:
    """For the arguments that cannot be columns, such as a format. Spark refuses many of these."""
    call, found = runner.call, list[Call]()
    values = Values(runner.coverage.code.constants if runner.coverage else (), small=True)
    for i, argument in enumerate(call.sample.args if call.sample.function not in SIDE_EFFECTS else ()):
        if i in call.columns or argument.type is None or not can_store(argument.type):
            continue
        pool = values.worth_trying(argument.type, [argument.value], random)[1:]
        tried = [*_hard_to_print(argument.value)[: count // 2], *random.sample(pool, min(len(pool), 4 * count))]
        others = (
            _with_arguments(call, {i: replace(_argument(value, argument.type), variable=False)}) for value in tried
        )
        found += islice((other for other in others if runner.calling(other).accepts()), count)
    return found


def _hard_to_print(example: Value) -> list[Value]:
    """Or hard to tell from the example."""
    return [f"{example}'", example.swapcase(), f"{example}\\", ""] if isinstance(example, str) else []


def with_more_arguments(runner: Runner) -> list[Call]:
    """With its last arguments repeated, a few times and so often that Spark splits the generated code into methods."""
    call, found = runner.call, list[Call]()
    sample, count = call.sample, len(call.sample.args)
    if not re.fullmatch(r"\w+\((\{\d+\},\s*)*\{\d+\}\)", sample.template) or sample.function in SIDE_EFFECTS:
        return []
    for times in (1, _MANY_ARGUMENTS):
        for repeated in (sample.args[-1:], sample.args[-2:]):
            args = (*sample.args, *repeated * (times // len(repeated) or 1))
            holes = "".join(f", {{{i}}}" for i in range(count, len(args)))
            other = Call(replace(sample, template=f"{sample.template[:-1]}{holes})", args=args))
            if facts := runner.calling(other.without_reader()).accepts():
                found.append(_resolved(other, facts))
                break
    return found


def with_null_lambdas(runner: Runner) -> list[Call]:
    """Each lambda in turn gives NULL, of its own type."""
    call = runner.call
    matches = ((i, _LAMBDA.fullmatch(arg.sql)) for i, arg in enumerate(call.sample.args) if arg.type is None)
    others = (
        _with_arguments(call, {i: Argument(f"{m[1]} -> IF(true, NULL, {m[2].strip()})")}) for i, m in matches if m
    )
    return [other for other in others if runner.calling(other).accepts()]


def _argument(value: Value, type: DataType) -> Argument:
    return Argument(to_sql(value, type), type, value, variable=True)


def _with_arguments(call: Call, arguments: Mapping[int, Argument]) -> Call:
    return Call(replace(call.sample, args=tuple(arguments.get(i, arg) for i, arg in enumerate(call.sample.args))))


def _resolved(call: Call, facts: Facts) -> Call:
    """Other types may bring another class."""
    return Call(replace(call.sample, classes=facts.classes, result=facts.types[0], deterministic=facts.deterministic))
