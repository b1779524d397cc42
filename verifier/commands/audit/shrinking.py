"""Cuts an observation down to the plainest input that still shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from verifier.commands.audit.calls import Call, Input, distinct
from verifier.commands.audit.leaves import with_distinct_keys
from verifier.commands.audit.observations import Observation, Observations
from verifier.commands.audit.values import simple_values
from verifier.ir.types import DataType
from verifier.ir.values import Value, to_cell

T = TypeVar("T")

_MOST_ROUNDS, _MOST_CANDIDATES, _MOST_TESTS = 12, 60, 24
_ODD = 4
"""What a value that is not a plain one adds to the size, in characters."""


def size_of(call: Call, input: Input) -> int:
    cells = (pair for row in input for pair in zip(row, call.types, strict=True))
    return sum(len(ascii(to_cell(v, t))) + _ODD * (v not in simple_values(t)) if v is not None else 2 for v, t in cells)


def plainest(observations: Sequence[Observation]) -> list[Observation]:
    def oddness(o: Observation) -> tuple[bool, bool, int]:
        rows = size_of(o.call, o.input) if o.input is not None else len(ascii(o.witness.rows))
        return o.stands_alone and not o.references, o.seen.error is not None, len(o.witness.case.query) + rows

    return sorted(observations, key=oddness)


def shrunk(observation: Observation) -> Observation:
    for _ in range(_MOST_ROUNDS):
        if observation.input is None or observation.probe is None:
            break
        call, size = observation.call, size_of(observation.call, observation.input)
        smaller = [input for input in distinct(list(_simpler(call, observation.input))) if size_of(call, input) < size]
        if not smaller:
            break
        seen = Observations()
        observation.probe(smaller[:_MOST_CANDIDATES], seen)
        alike = [o for o in seen.against.get(observation.line, ()) if _is_same_fault(o, observation)]
        if not (alike := [o for o in alike if o.input is not None and size_of(call, o.input) < size]):
            break
        observation = plainest(alike)[0]
    return observation


def _is_same_fault(one: Observation, other: Observation) -> bool:
    def traits(o: Observation) -> tuple[object, ...]:
        error, expected = o.seen.error, o.expected.error if o.expected else None
        return o.backend, error and (error.name, error.thrower), expected and expected.name

    return traits(one) == traits(other)


def _simpler(call: Call, input: Input) -> Iterator[Input]:
    if call.takes_groups:
        yield from _parts(input)
    for r, row in enumerate(input[:8]):
        for c, (value, type) in enumerate(zip(row, call.types, strict=True)):
            for other in _simpler_values(value, type):
                yield (*input[:r], (*row[:c], other, *row[c + 1 :]), *input[r + 1 :])


def _simpler_values(value: Value, type: DataType) -> Iterator[Value]:
    if value is None:
        return
    yield from simple_values(type)[:4]
    if type.name == "struct":
        for i, part in enumerate(type.parts):
            yield from ((*value[:i], other, *value[i + 1 :]) for other in _simpler_values(value[i], part))
    elif type.name == "array":
        yield from _parts(value)
        for i, item in enumerate(value[:3]):
            yield from ((*value[:i], other, *value[i + 1 :]) for other in _simpler_values(item, type.parts[0]))
    elif type.name == "map":
        yield from map(with_distinct_keys, _parts(value))
    elif type.name in ("string", "binary"):
        yield from _parts(value)
    elif type.is_integral:
        yield value // 10


def _parts(items: Value) -> Iterator[Value]:
    """Without a half, a quarter or one of its items."""
    for width in dict.fromkeys(max(1, len(items) // share) for share in (2, 4, 12)):
        yield from (items[:start] + items[start + width :] for start in range(0, len(items), width))


def fewest(items: Sequence[T], suffice: Callable[[Sequence[T]], bool]) -> Sequence[T]:
    """Drops ever smaller stretches, for a limited number of tests. All the items are known to suffice."""
    width, start = max(1, len(items) // 2), 0
    for _ in range(_MOST_TESTS):
        if start >= len(items):
            if width == 1:
                break
            width, start = width // 2, 0
        rest = [*items[:start], *items[start + width :]]
        if rest and suffice(rest):
            items, width = rest, max(1, min(width, len(rest) // 2))
        else:
            start += width
    return items
