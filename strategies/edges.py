"""The values worth trying for each type."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from random import Random

from verifier.ir.types import DataType
from verifier.ir.values import Value, scaled, single, unscaled, zero

_DAY = 86_400_000_000
_FLOATS = (
    *(-0.0, math.nan, math.inf, -math.inf, 0.1, -1.5, 127.5, 128.0, 32768.0, 2.0**24 + 1),
    *(2.0**31 - 0.5, 2.0**31, -(2.0**31) - 0.5, -(2.0**31) - 1, 2.0**53, 2.0**63, -(2.0**63)),
)
_STRINGS = (
    " ",
    "a ",
    " a",
    "aa",
    "ba",
    "aba",
    "%",
    "_",
    "a_b",
    "\\",
    "a\nb",
    "ß",
    "İ",
    "ı",
    "ǆ",
    "é",
    "😀",
    "\U0010ffff",
)
_NUMERALS = ("0", "01", "1.0", "-1", "true", "NaN", "2020-01-01", '{"a":1}', "\uffff")

_LEAP_DAY = 18321
_HOUR = _DAY // 24
_AROUND_CLOCK_CHANGES = (18329 * _DAY + 10 * _HOUR, 18567 * _DAY + 17 * _HOUR // 2, 18567 * _DAY + 19 * _HOUR // 2)
"""In Los Angeles: the end of the hour that 2020 skipped, and half past one on the day that had it twice."""
DOCUMENTS = {
    "json": (
        '{"x":1,"y":"a"}',
        '{"x":"a","y":2}',
        '{"y":{"x":1}}',
        '{"x":1,"x":null}',
        '[{"x":1,"y":"a"}]',
        '{"x":1,',
        "{}",
    ),
    "csv": ("1,a", "a,1", "1", "1,2,3", ",", '"1,2'),
    "timestamp(": ("2020-03-08", "2018-11-04", "2020-02-30"),
}
"""Strings for a query with that word in it."""


@cache
def plain_values(type: DataType) -> tuple[Value, ...]:
    """Simplest first."""
    if type.name == "boolean":
        return False, True
    if type.is_floating:
        return 0.0, 1.0, -1.0, 2.0, 0.5, 3.0
    if type.name == "decimal":
        one = 10**type.scale
        digits = dict.fromkeys([0, one, -one, 2 * one, one // 2, 3 * one // 2])
        return tuple(scaled(d, type) for d in digits if abs(d) <= type.bounds[1])
    if type.name == "string":
        return "", "a", "b", "A", "ab", "1"
    if type.name == "binary":
        return b"", b"a", b"\x00"
    if type.is_instant:
        return tuple(day * (1 if type.name == "date" else _DAY) for day in (0, 1, 18262, 18263))
    if type.parts:
        return _nested(type, [plain_values(part)[:3] for part in type.parts])
    return (0, 1, -1, 2, 3, 6) if type.is_integral or type.is_duration else (zero(type),)


@cache
def odd_values(type: DataType) -> tuple[Value, ...]:
    if type.is_integral or type.is_duration:
        low, high = type.bounds
        narrower = (127, 128, -129, 32768, 2**24 + 1, 2**31, 2**53 + 1)
        return low, high, low + 1, high - 1, high // 2 + 1, -2, 5, 15, 25, 64, *(n for n in narrower if low < n < high)
    if type.name == "double":
        return *_FLOATS, 5e-324, 1.7976931348623157e308, -1.7976931348623157e308, 1e39
    if type.name == "float":
        return tuple(map(single, (*_FLOATS, 1e-45, 3.4028234e38, -3.4028234e38)))
    if type.name == "decimal":
        low, high = type.bounds
        one = 10**type.scale
        near = (1, -1, one - 1, -one // 2, 5 * one // 2, one // 4, 128 * one - 1, 2**31 * one - 1, 2**63 * one)
        return tuple(scaled(d, type) for d in dict.fromkeys((low, high, *near)) if low <= d <= high)
    if type.name == "string":
        return _STRINGS + _NUMERALS
    if type.name == "date":
        return -1, 11016, _LEAP_DAY, 18627, -25567, 2932896, 17839, 18329
    if type.is_instant:
        ends = -25567 * _DAY, 2932897 * _DAY - 1
        return -1, 1, 18262 * _DAY + _DAY // 2, 18263 * _DAY - 1, _LEAP_DAY * _DAY, *ends, *_AROUND_CLOCK_CHANGES
    if type.parts:
        return _nested(type, [(None, *odd_values(part)[:2]) for part in type.parts])
    return (b"\xff", b"abc") if type.name == "binary" else ()


def _nested(type: DataType, parts: list[tuple[Value, ...]]) -> tuple[Value, ...]:
    if type.name == "struct":
        rows = [
            tuple(values[(i + j * k) % len(values)] for j, values in enumerate(parts)) for k in (0, 1) for i in range(3)
        ]
        return tuple(dict.fromkeys(rows))
    keys = parts[0] if type.name == "array" else [key for key in parts[0] if key is not None]
    items = keys if type.name == "array" else [(key, parts[1][i % len(parts[1])]) for i, key in enumerate(keys)]
    repeated = [(items[-1], items[-1])] if type.name == "array" else []
    return tuple(dict.fromkeys([(), *((item,) for item in items), tuple(items), tuple(reversed(items)), *repeated]))


def edge_values(type: DataType) -> tuple[Value, ...]:
    return None, *plain_values(type), *odd_values(type)


def has_twins(type: DataType) -> bool:
    """Whether two of its values may be equal and not identical."""
    return any(part.is_floating or part.collation for part in type.walk())


def twin_of(value: Value, type: DataType) -> Value:
    """An equal value that is not identical, where there is one."""
    if isinstance(value, str) and type.collation:
        return value.swapcase()
    if type.name == "array" and value:
        return tuple(twin_of(item, type.parts[0]) for item in value)
    return -value if type.is_floating and value == 0 else value


def any_value(type: DataType, random: Random) -> Value:
    """From the whole range, at any magnitude."""
    if type.is_integral or type.name == "decimal":
        limit = min(type.bounds[1], 1 << random.randint(1, type.bits))
        number = random.randint(-limit, limit)
        return scaled(number, type) if type.name == "decimal" else number
    if type.is_floating:
        wild = struct.unpack("d", random.randbytes(8))[0]
        value = wild if random.random() < 0.3 else random.uniform(-1, 1) * 10 ** random.randint(-3, 12)
        return single(value) if type.name == "float" else value
    if type.name == "string":
        return "".join(random.choices("aab A1%_ßé😀", k=random.randint(1, 5)))
    if type.is_instant:
        return random.randint(0, 25_000 * (1 if type.name == "date" else _DAY))
    return random.choice(edge_values(type)[1:] or (None,))


def different_values(type: DataType, count: int, near: Sequence[Value], random: Random) -> list[Value]:
    """That many, if the type has them. The first are plain, or among those `near` a query's constants."""
    wanted = [*random.sample(near, min(len(near), count // 2 + random.randrange(2))), *plain_values(type)[1:]]
    steps = (step * sign for step in range(2, count + 2) for sign in (1, -1))
    if type.is_numeric:
        wanted += [value for step in steps for value in _numbers_near(step, type)[:1]]
    else:
        wanted += [f"s{step}" if type.name == "string" else any_value(type, random) for step in steps]
    return list(dict.fromkeys(wanted))[:count]


def values_near(constants: Iterable[tuple[Value, DataType]], type: DataType) -> list[Value]:
    """A query's own constants as values of `type`, each with its neighbours."""
    near: list[Value] = []
    for value, source in constants:
        if value is None or isinstance(value, bytes):
            continue
        if source.is_numeric and type.is_numeric:
            near += _numbers_near(value, type)
        elif source.name == type.name == "string":
            bare = value.replace("%", "").replace("_", "x")
            near += [value, value, bare, value.swapcase(), f" {bare}", bare + "a", bare[:-1]]
        elif source.is_instant and type.is_instant:
            micros = value * (_DAY if source.name == "date" else 1)
            near += [micros // (_DAY if type.name == "date" else 1) + step for step in (0, 0, 1, -1)]
        elif source == type:
            near.append(value)
    return near


def _numbers_near(value: Value, type: DataType) -> list[Value]:
    if type.is_floating:
        exact = [float(value), float(value), -float(value), float(value) + 1]
        return [single(v) for v in exact] if type.name == "float" else exact
    if not math.isfinite(value):
        return []
    digits = unscaled(Decimal(str(value)), type)
    near = [d for d in (digits, digits, digits + 1, digits - 1) if type.bounds[0] <= d <= type.bounds[1]]
    return [scaled(d, type) for d in near] if type.name == "decimal" else list(near)
