"""Values for an argument: edges, near misses of a value that is known to be valid, and what its code mentions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from random import Random

from verifier.commands.audit.leaves import with_distinct_keys
from verifier.ir.types import BIGINT, DOUBLE, DataType
from verifier.ir.values import Value, scaled, single, unscaled
from verifier.strategies.edges import DOCUMENTS, any_value, odd_values, plain_values, values_near

_SMALL, _LONGEST = 70, 300
"""An argument that sets a size stays below the first. A string or an array that a constant suggests, the second."""
_LENGTHS = (9, 17, 70)
"""Past a word, past a usual first capacity, and past one word of null bits."""
_NUMERALS = ("0", "00", "13", "32", "60", "99", "-1", "2147483648", "99999999999999999999")
_MARKS = " \t-+.,:/\\'\"$%_*()[]{}0aZé😀"
_VARIANTS = ("1", '"a"', "null", "true", "1.5", "[]", '[1,null,"a"]', '{"a":1}', '{"a":{"b":[1,2]},"c":null}', "{}")
_NANOS_A_DAY = 86_400 * 10**9


@cache
def simple_values(type: DataType) -> tuple[Value, ...]:
    if type.name == "variant":
        return _VARIANTS
    if type.name.startswith("time("):
        return 0, _NANOS_A_DAY // 2, _NANOS_A_DAY - 10**9
    if type.name.startswith("interval ") and not type.is_duration:
        unit = 12 if "year" in type.name or "month" in type.name else _NANOS_A_DAY // 1000
        return 0, unit, -unit, 3 * unit
    return plain_values(type)


@dataclass(frozen=True)
class Values:
    mentioned: Sequence[int | float | str] = ()
    """The constants in the expression's code."""
    small: bool = False
    """It may set the size of the result, or of the work."""

    def worth_trying(self, type: DataType, examples: Sequence[Value], random: Random) -> list[Value]:
        known = [example for example in examples if example is not None]
        near = [self.changed(example, type, random) for example in known[:3] for _ in range(6)]
        misses = [miss for example in known[:2] if type.name == "string" for miss in _near_misses(example)]
        found = [*known, *simple_values(type), *odd_values(type), *self._suggested(type, known), *misses, *near]
        return list({repr(value): value for value in found if self._allows(value, type, known)}.values())

    def _allows(self, value: Value, type: DataType, known: Sequence[Value]) -> bool:
        if not self.small or type.name == "boolean" or type.parts or value in known:
            return True
        if type.name == "string":
            return not re.search(r"\d{3}", str(value))
        return type.name == "binary" or (type.is_numeric and (value == 0 or 0.001 <= abs(value) <= _SMALL))

    def _suggested(self, type: DataType, known: Sequence[Value]) -> list[Value]:
        numbers = [constant for constant in self.mentioned if not isinstance(constant, str)]
        words = [constant for constant in self.mentioned if isinstance(constant, str)]
        sizes = [n + step for n in numbers if isinstance(n, int) and 1 < n < _LONGEST for step in (0, 1)][:12]
        if type.is_numeric:
            return values_near([(n, BIGINT if isinstance(n, int) else DOUBLE) for n in numbers], type)
        if type.name == "string":
            words += [chr(n) for n in numbers if isinstance(n, int) and 9 <= n < 127]
            around = [text for word in words for seed in known[:1] for text in (f"{word}{seed}", f"{seed}{word}")]
            return [*words, *around, *(("abcdefg" * _LONGEST)[:size] for size in (*sizes, *_LENGTHS))]
        if type.name == "binary":
            return [bytes((200 + 7 * i) % 256 for i in range(size)) for size in (*sizes, *_LENGTHS)]
        if type.name == "array":
            items = [*simple_values(type.parts[0]), *(item for example in known for item in example)]
            long = [tuple(items[i % len(items)] for i in range(size)) for size in (*sizes[:4], *_LENGTHS)]
            return [*long, *((item,) for item in self._suggested(type.parts[0], ())[:12])]
        return []

    def changed(self, value: Value, type: DataType, random: Random) -> Value:
        """Mostly by a little."""
        other = self._changed(value, type, random)
        return other if other is None or self._allows(other, type, ()) else value

    def _changed(self, value: Value, type: DataType, random: Random) -> Value:
        if value is None or random.random() < 0.25:
            return self._any(type, random)
        if type.name == "string" and isinstance(value, str):
            return self._edited(value, random)
        if type.name == "binary":
            return random.choice([value[: random.randint(0, len(value))], value + b"\x80", value[1:]])
        if type.name == "struct":
            at = random.randrange(len(value))
            return (*value[:at], self._part(value[at], type.parts[at], random), *value[at + 1 :])
        if type.parts:
            return self._collection(value, type, random)
        return _nudged(value, type, random) if type.is_numeric else self._any(type, random)

    def _any(self, type: DataType, random: Random) -> Value:
        if (type.is_numeric or type.is_instant) and random.random() < 0.3:
            return any_value(type, random)
        pools = simple_values(type), odd_values(type), self._suggested(type, ())
        return random.choice(random.choice([pool for pool in pools if pool]))

    def _part(self, value: Value, type: DataType, random: Random) -> Value:
        return None if random.random() < 0.2 else self._changed(value, type, random)

    def _collection(self, items: tuple[Value, ...], type: DataType, random: Random) -> Value:
        item_type = type.parts[0] if type.name == "array" else DataType("struct", parts=type.parts)
        at = random.randrange(len(items) + 1)
        old = random.choice(items) if items else None
        if type.name == "map":
            new = self._changed(old or tuple(self._any(part, random) for part in type.parts), item_type, random)
        else:
            new = self._part(old, item_type, random)
        before, after = items[:at], items[at:]
        edits = [(*before, new, *after), (*before, new, *after[1:]), before + after[1:], after + items]
        edited = random.choice(edits)[:_LONGEST]
        return with_distinct_keys(edited) if type.name == "map" else edited

    def _edited(self, text: str, random: Random) -> str:
        at, words = random.randint(0, len(text)), [word for word in self.mentioned if isinstance(word, str)]
        mark = random.choice(words if words and random.random() < 0.3 else _MARKS)
        head, tail = text[:at], text[at:]
        edits = [head + mark + tail, head + mark + tail[1:], head + tail[1:], head + tail[:1] + tail, head, tail]
        edits.append(head + tail[:1].swapcase() + tail[1:])
        if numerals := list(re.finditer(r"\d+", text)):
            old = random.choice(numerals)
            edits += [text[: old.start()] + new + text[old.end() :] for new in random.sample(_NUMERALS, 3)]
        return random.choice(edits)[:_LONGEST]


def _near_misses(text: Value) -> Iterator[str]:
    if isinstance(text, str) and text:
        yield from (f" {text}", f"{text} ", f"{text}\n", text[:-1], text[1:], text.swapcase(), text + text, f"{text}x")
        yield from DOCUMENTS["json"] if text[0] in "{[" else ()


def _nudged(value: Value, type: DataType, random: Random) -> Value:
    if type.is_floating:
        near = random.choice([value + 1, value - 1, -value, value * 2, value / 2, value + 0.5])
        return single(near) if type.name == "float" else near
    digits = unscaled(Decimal(value), type)
    near = random.choice([digits + 1, digits - 1, -digits, digits * 2, digits // 2, digits * 10])
    within = min(max(near, type.bounds[0]), type.bounds[1])
    return scaled(within, type) if type.name == "decimal" else within
