"""Rows for a call, and groups of rows for an aggregate. Most stay near its example, which keeps them valid."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product
from random import Random

from verifier.campaign.cases.hazards import SIDE_EFFECTS, may_set_size
from verifier.commands.audit.calls import Call, Input
from verifier.commands.audit.values import Values, simple_values
from verifier.ir.values import Row, Value

_GROUP_SIZES = (1, 2, 2, 3, 3, 4, 5)
_LARGE_GROUPS = (40, 300)
"""Past a usual first capacity, and past what one byte counts."""


class Inputs:
    def __init__(
        self, call: Call, random: Random, mentioned: Sequence[int | float | str] = (), *, small: bool = False
    ) -> None:
        """With `small`, any argument is taken to set a size."""
        self._call, self._random = call, random
        self._values = [Values(mentioned, small or may_set_size(call.sample.function, i)) for i in call.columns]
        self.can_vary = bool(call.columns) and call.sample.function not in SIDE_EFFECTS

    def first(self, most: int, pairs: int = 0, *, large: bool = False) -> list[Input]:
        """The example leads. At `most` so many rows differ from it in one place, and so many `pairs` in two."""
        call = self._call
        if not self.can_vary:
            return [(call.example,), *[(call.example,) * 3, ()] * call.takes_groups]
        rows = self._first_rows(most, pairs)
        return self._groups(rows, max(12, most // 2), large=large) if call.takes_groups else [(row,) for row in rows]

    def _first_rows(self, most: int, most_pairs: int) -> list[Row]:
        call, random, example = self._call, self._random, self._call.example
        pools = [
            values.worth_trying(column.type, [call.sample.args[i].value, *call.sample.args[i].others], random)
            for values, (i, column) in zip(self._values, call.columns.items(), strict=True)
        ]
        one_place = [(*example[:c], value, *example[c + 1 :]) for c, pool in enumerate(pools) for value in pool]
        if len(one_place) > most:
            one_place = [one_place[i] for i in sorted(random.sample(range(len(one_place)), most))]
        if len(pools) == 1:
            return [example, *one_place]
        every_pair = (
            [(i, a, j, b) for i, j in combinations(range(len(pools)), 2) for a, b in product(pools[i], pools[j])]
            if most_pairs
            else []
        )
        pairs = [
            tuple(a if c == i else b if c == j else value for c, value in enumerate(example))
            for i, a, j, b in random.sample(every_pair, min(len(every_pair), most_pairs))
        ]
        pairs += [self._changed_row(random.choice(one_place)) for _ in range(most // 4)]
        anything = [tuple(map(random.choice, pools)) for _ in range(most // 4)]
        return [example, *one_place, *pairs, *anything]

    def _groups(self, rows: Sequence[Row], count: int, *, large: bool) -> list[Input]:
        """Half are of plain values, whose sums do not depend on their order."""
        call, random = self._call, self._random
        args = [call.sample.args[i] for i in call.columns]
        documented = list(zip(*(arg.others or (arg.value,) for arg in args), strict=False))
        pools = [
            [*arg.others, arg.value, *simple_values(type) * (type.name not in ("binary", "struct"))]
            for arg, type in zip(args, call.types, strict=True)
        ]
        plain = [*documented, *(tuple(map(random.choice, pools)) for _ in range(12))]
        nothing = (None,) * len(args)
        groups: list[Input] = [tuple(documented), (), (nothing,), (nothing, nothing)]
        for number in range(count):
            source = random.sample(plain, 3) if number % 2 else [*random.sample(rows, min(2, len(rows))), plain[0]]
            source += [nothing, self._with_null(random.choice(plain))] * (number % 3 == 0)
            groups.append(tuple(random.choices(source, k=random.choice(_GROUP_SIZES))))
        if large:
            groups += [tuple(self._spread(random.choice(plain), i) for i in range(size)) for size in _LARGE_GROUPS]
        return groups

    def _spread(self, row: Row, number: int) -> Row:
        """So that a large group has many different values."""
        first, type = row[0], self._call.types[0]
        if type.name in ("int", "bigint", "double") and not self._values[0].small:
            return (float(number) if type.is_floating else number, *row[1:])
        return (f"{first}{number}", *row[1:]) if type.name == "string" and first is not None else row

    def _with_null(self, row: Row) -> Row:
        at = self._random.randrange(len(row))
        return (*row[:at], None, *row[at + 1 :])

    def changed(self, input: Input) -> Input:
        random = self._random
        if not self._call.takes_groups:
            return (self._changed_row(input[0]),)
        rows, at = input[:5], random.randint(0, min(5, len(input)))
        new = self._changed_row(random.choice(rows) if rows else self._call.example)
        return (*rows[:at], new, *rows[at + random.randrange(2) :])

    def _changed_row(self, row: Row) -> Row:
        random, types, cells = self._random, self._call.types, list(row)
        for c in random.sample(range(len(row)), min(len(row), random.choice((1, 1, 2, 3)))):
            related = [] if self._values[c].small else self._related(cells, c)
            if related and random.random() < 0.25:
                cells[c] = random.choice(related)
            else:
                cells[c] = self._values[c].changed(cells[c], types[c], random)
        return tuple(cells)

    def _related(self, row: Sequence[Value], c: int) -> list[Value]:
        """Values that the other arguments hold, so that one is found in another, or points to its end."""
        type, found = self._call.types[c], list[Value]()
        for other, (value, its_type) in enumerate(zip(row, self._call.types, strict=True)):
            if other == c or value is None:
                continue
            found += [value] * (its_type == type)
            if its_type == type and type.name in ("string", "binary", "array"):
                found += [value[:2], value[-1:], value[1:3]]
            if its_type.parts[:1] == (type,) and its_type.name != "struct":
                found += [item if its_type.name == "array" else item[0] for item in value[:3]]
            if type.name in ("int", "bigint") and its_type.name in ("string", "binary", "array"):
                found += [sign * (len(value) + step) for sign in (1, -1) for step in (-1, 0, 1)]
        return [value for value in found if value is not None]
