"""The unknowns of a search: which of the skeleton's rows are there, how often, and what their cells hold."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from itertools import combinations, product
from string import ascii_lowercase

import z3

from verifier.ir import values
from verifier.ir.trees import Expr, Plan
from verifier.ir.types import DataType
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, implies, ite, no
from verifier.smt.search.aggregates import Row
from verifier.smt.search.functions import DAY
from verifier.smt.search.relations import Stored
from verifier.smt.search.skeleton import Place, Skeleton
from verifier.smt.search.terms import Datum, Words, equal, is_number, real, unit

MOST_COPIES = 20_000
_MOST_MEMBERS = 8
_DAYS = (-25_000, 47_000)
_A_PLAIN_DAY = 18_262

Assignment = Sequence[int | bool]
"""A value for each variable."""


class Firmness(IntEnum):
    """How late a wish is given up."""

    VALUE = 0
    FACTOR = 1
    FLAG = 2
    WANTED = 3
    SAFETY = 4


@dataclass(frozen=True)
class Variable:
    term: Term
    preferred: int | bool
    firmness: Firmness


@dataclass(frozen=True)
class _Cell:
    """By the numbers of its variables. A key has `options`, of which its variable picks the second or not."""

    datum: Datum
    null: int | None
    value: int | None
    options: tuple[Fraction, Fraction] | None = None


def words_for(plans: Sequence[Plan], checks: Sequence[Expr]) -> Words:
    """The plans' strings, though of a long list only the first few and those in which the plans differ."""
    own = [dict.fromkeys(e.value for e in plan.nodes() if e.is_constant and isinstance(e.value, str)) for plan in plans]
    lists = (e for plan in plans for e in plan.nodes() if e.op in ("In", "InSet"))
    late = {text for e in lists for text in list(dict.fromkeys(arg.value for arg in e.args))[_MOST_MEMBERS:]}
    texts = [text for texts in own for text in texts if text not in late or not all(text in other for other in own)]
    texts += [e.value for check in checks for e in check.walk() if e.is_constant and isinstance(e.value, str)]
    patterns = [text for text in texts if re.search("[%_]", text)]
    matching = [text.replace("%", filler).replace("_", "x") for text in patterns for filler in ("", "x")]
    cased = any(e.op in ("Upper", "Lower") for plan in plans for e in plan.nodes())
    recased = [change(text) for text in (*texts, "a") for change in (str.upper, str.lower) if cased]
    spare = [*ascii_lowercase, *map("".join, product(ascii_lowercase, repeat=2))]
    return Words([*texts, *matching, *recased, "", "1", "2", "A", "2020-01-01"], spare)


class Variables:
    def __init__(self, skeleton: Skeleton, read: Collection[str], words: Words, heavy: dict[int, Place | None]) -> None:
        """A `heavy` row may be there many times. Its copies differ in the cell that is given with it."""
        self._skeleton, self._words = skeleton, words
        self.all: list[Variable] = []
        self.facts: list[Term] = []
        self._taken: Counter[str] = Counter()
        self._present = {row: self._flag(preferred=True) for row in skeleton.kept}
        self._copies = {row: self._integer(1, (1, MOST_COPIES)) for row in heavy}
        self._cells: dict[Place, _Cell] = {}
        pins = skeleton.pins()
        self._pinned = {words.number_of(value) for own in pins.values() for value in own}
        for root, places in skeleton.classes().items():
            is_joined = any(skeleton.name(place) in skeleton.usage.joined for place in places)
            if is_joined or any(skeleton.column(place).name in read for place in places):
                self._add_class(places, pins.get(root, ()), is_joined=is_joined)
        self._spread = {place: self._real(self._copies[row]) for row, place in heavy.items() if place}
        self.facts += self._constraints()

    def _flag(self, *, preferred: bool) -> int:
        self.all.append(Variable(z3.Bool(f"v{len(self.all)}"), preferred, Firmness.FLAG))
        return len(self.all) - 1

    def _integer(self, preferred: int, bounds: tuple[int, int]) -> int:
        term = z3.Int(f"v{len(self.all)}")
        self.facts += [term >= bounds[0], term <= bounds[1]]
        self.all.append(Variable(term, min(max(preferred, bounds[0]), bounds[1]), Firmness.VALUE))
        return len(self.all) - 1

    def _real(self, variable: int) -> Term:
        return z3.ToReal(self.all[variable].term)

    def _fresh(self, type: DataType, kind: str) -> Fraction:
        """A plain value that no other of its kind has."""
        while True:
            self._taken[kind] += 1
            count, words = self._taken[kind], self._words
            if type.name == "string":
                number = words.code(words.spare[(count - 1) % len(words.spare)])
            else:
                number = Fraction(
                    (_A_PLAIN_DAY + count) * (1 if type.name == "date" else DAY) if type.is_instant else count
                )
            if number not in self._pinned or count > len(words.spare):
                return number

    def _add_class(self, places: Sequence[Place], pins: Sequence[values.Value], *, is_joined: bool) -> None:
        skeleton = self._skeleton
        types = [skeleton.column(place).type for place in places]
        if not all(is_number(type) or type.name == "string" for type in types):
            self._cells |= {place: self._other(place) for place in places}
            return
        pin = self._words.number_of(pins[0]) if pins else None
        is_measured = len(pins) > 1 or any(skeleton.name(place) in skeleton.usage.measured for place in places)
        is_key = not is_measured and (is_joined or pin is not None)
        kind = f"{types[0].name == 'string'} {is_key}"
        shared = self._fresh(types[0], kind) if pin is None else pin
        for place, type in zip(places, types, strict=True):
            null = self._flag(preferred=False) if skeleton.column(place).nullable else None
            is_null = FALSE if null is None else self.all[null].term
            options = shared, self._fresh(type, kind) if is_key else shared
            if is_key and all(self._fits(number, type) for number in options):
                stray = self._flag(preferred=False)
                data = ite(self.all[stray].term, real(options[1]), real(shared))
                self._cells[place] = _Cell(Datum(is_null, data, frozenset(options)), null, stray, options)
            else:
                value = self._integer(int(shared / unit(type)), self._bounds(type))
                data = self._real(value) if unit(type) == 1 else self._real(value) * real(unit(type))
                self._cells[place] = _Cell(Datum(is_null, data), null, value)

    def _other(self, place: Place) -> _Cell:
        """Of a nested or binary value, only whether it is NULL is solved for."""
        column = self._skeleton.column(place)
        null = self._flag(preferred=False) if column.nullable else None
        value = self._flag(preferred=True) if column.type.name == "boolean" else None
        data = real(0) if value is None else self.all[value].term
        return _Cell(Datum(FALSE if null is None else self.all[null].term, data), null, value)

    def _bounds(self, type: DataType) -> tuple[int, int]:
        if type.name == "string":
            return 0, len(self._words.choices) - 1
        scale = DAY if type.name.startswith("timestamp") else 1
        return (_DAYS[0] * scale, _DAYS[1] * scale) if type.is_instant else type.bounds

    def _fits(self, number: Fraction, type: DataType) -> bool:
        steps = number / unit(type)
        return type.name == "string" or (steps.denominator == 1 and type.bounds[0] <= steps <= type.bounds[1])

    def row(self, row: int) -> Row:
        """With its cells by the names of their columns."""
        cells = {self._skeleton.column(p).name: self._datum(p) for p in self._skeleton.places(row) if p in self._cells}
        copies = self._real(self._copies[row]) if row in self._copies else None
        return Row(self.all[self._present[row]].term, cells, copies)

    def _datum(self, place: Place) -> Datum:
        datum = self._cells[place].datum
        return Datum(datum.null, datum.data, datum.among, self._spread[place]) if place in self._spread else datum

    def stored(self) -> Stored:
        tables = defaultdict(list)
        for table, row in ((self._skeleton.rows[row], self.row(row)) for row in self._skeleton.kept):
            tables[table.name].append((row, [row.cells.get(column.name) for column in table.columns]))
        return tables

    def _constraints(self) -> Iterator[Term]:
        skeleton = self._skeleton

        def filled(row: int, columns: Sequence[str]) -> Term:
            nulls = (self._cells[place].datum.null for place in skeleton.places(row, columns))
            return all_of(self.all[self._present[row]].term, *map(no, nulls))

        def match(row: int, columns: Sequence[str], other: int, targets: Sequence[str]) -> Term:
            pairs = zip(skeleton.places(row, columns), skeleton.places(other, targets), strict=True)
            tests = (equal(self._cells[a].datum, self._cells[b].datum) for a, b in pairs)
            return all_of(filled(row, columns), filled(other, targets), *tests)

        for one, other in combinations(skeleton.kept, 2):
            if skeleton.rows[one] is skeleton.rows[other]:
                yield from (no(match(one, key, other, key)) for key in skeleton.rows[one].keys)
        for row in skeleton.kept:
            for ref in (ref for ref in skeleton.rows[row].references if ref.table in skeleton.tables):
                parents = (other for other in skeleton.kept if skeleton.rows[other].name == ref.table)
                yield implies(
                    filled(row, ref.columns), any_of(*(match(row, ref.columns, p, ref.targets) for p in parents))
                )

    def read(self, assignment: Assignment) -> tuple[dict[int, values.Row], dict[int, int]]:
        """The rows that are there, and how often the heavy ones are."""
        rows = {
            row: tuple(self._value(place, assignment) for place in self._skeleton.places(row))
            for row, present in self._present.items()
            if assignment[present]
        }
        return rows, {row: assignment[copies] for row, copies in self._copies.items() if row in rows}

    def _value(self, place: Place, assignment: Assignment) -> values.Value:
        column, cell = self._skeleton.column(place), self._cells.get(place)
        type = column.type
        if column.nullable and (cell is None or (cell.null is not None and assignment[cell.null])):
            return None
        if cell is None or cell.value is None:
            return _plain(type)
        chosen = assignment[cell.value]
        if type.name == "boolean":
            return chosen
        number = cell.options[chosen] if cell.options else chosen * unit(type)
        if type.name == "string":
            return self._words.word(number)
        if type.is_floating:
            return float(number) if type.name == "double" else values.single(float(number))
        return values.scaled(int(number / unit(type)), type) if type.name == "decimal" else int(number)


def _plain(type: DataType) -> values.Value:
    """An array has an element, so that `explode` gives a row."""
    if type.name == "map":
        return (tuple(map(_plain, type.parts)),)
    return tuple(map(_plain, type.parts)) if type.parts else values.zero(type)
