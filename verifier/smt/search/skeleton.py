"""One table row for each scan of a plan, and which of their cells must be equal for the rows to join."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from verifier.ir.case import Column, Table
from verifier.ir.values import Value


class Place(NamedTuple):
    """A cell of one of the skeleton's rows."""

    row: int
    position: int


@dataclass
class Usage:
    """What the plans do with each table column, which is named by its table and position."""

    joined: set[tuple[str, int]] = field(default_factory=set)
    """It is equated to another column."""
    measured: set[tuple[str, int]] = field(default_factory=set)
    """More than its identity matters: it is ordered, computed with, or given to a function."""
    thresholds: dict[int, None] = field(default_factory=dict)
    """Numbers of rows at which something turns: limits, offsets, frames, and what a count or rank is compared with."""


@dataclass(frozen=True)
class Group:
    """The rows beneath a node that puts rows together."""

    rows: tuple[int, ...]
    inputs: tuple[Place, ...] = ()
    """The cells that its aggregate reads."""
    is_distinct: bool = False


class Skeleton:
    def __init__(self, tables: Mapping[str, Table], usage: Usage) -> None:
        self.tables, self.usage = tables, usage
        self.rows: list[Table] = []
        self.dropped: set[int] = set()
        self.groups: list[Group] = []
        self.counted: list[Group] = []
        """Those whose size a condition looks at."""
        self.telling: list[Place] = []
        """The cells by which rows are grouped, sorted or told apart."""
        self.guessed: list[Place] = []
        """Those that go into a function which the search does not know."""
        self._parents: dict[Place, Place] = {}
        self._pins: list[tuple[Place, Value]] = []

    def add(self, table: str) -> int:
        self.rows.append(self.tables[table])
        return len(self.rows) - 1

    @property
    def kept(self) -> list[int]:
        return [row for row in range(len(self.rows)) if row not in self.dropped]

    def places(self, row: int, columns: Sequence[str] | None = None) -> list[Place]:
        table = self.rows[row]
        return [Place(row, i) for i in (range(len(table.columns)) if columns is None else map(table.position, columns))]

    def column(self, place: Place) -> Column:
        return self.rows[place.row].columns[place.position]

    def name(self, place: Place) -> tuple[str, int]:
        return self.rows[place.row].name, place.position

    def root(self, place: Place) -> Place:
        """The same for cells that are equated."""
        while place in self._parents:
            place = self._parents[place]
        return place

    def equate(self, one: Place, other: Place) -> None:
        if (low := min(roots := (self.root(one), self.root(other)))) != max(roots):
            self._parents[max(roots)] = low

    def join(self, places: Sequence[Place]) -> None:
        self.usage.joined.update(map(self.name, places))
        for place in places:
            self.equate(places[0], place)

    def measure(self, places: Sequence[Place]) -> None:
        self.usage.measured.update(map(self.name, places))

    def pin(self, place: Place, value: Value) -> None:
        self._pins.append((place, value))

    def classes(self) -> dict[Place, list[Place]]:
        """The cells that are equated, by their root."""
        found = defaultdict(list)
        for place in (place for row in self.kept for place in self.places(row)):
            found[self.root(place)].append(place)
        return found

    def pins(self) -> dict[Place, list[Value]]:
        """The constants that each class is equated to."""
        found: dict[Place, list[Value]] = defaultdict(list)
        for place, value in self._pins:
            if place.row not in self.dropped and value not in found[self.root(place)]:
                found[self.root(place)].append(value)
        return found

    def fact(self, group: Group) -> int | None:
        """The row that there are many of in a real group: one that is aggregated, or else the one most joined."""
        classes = self.classes()

        def promise(row: int) -> tuple[bool, bool, int]:
            is_joined = [len(classes[self.root(place)]) > 1 for place in self.places(row)]
            is_unique = any(all(is_joined[p.position] for p in self.places(row, key)) for key in self.rows[row].keys)
            return any(place.row == row for place in group.inputs), not is_unique, sum(is_joined)

        return max((row for row in group.rows if row not in self.dropped), key=promise, default=None)

    def double_facts(self) -> None:
        """Gives each group a second row, which joins as the first does."""
        classes, pins = self.classes(), self.pins()
        for row in dict.fromkeys(row for row in map(self.fact, self.groups) if row is not None):
            twin = self.add(self.rows[row].name)
            keys = {place for key in self.rows[row].keys for place in self.places(row, key)}
            for place in self.places(row):
                is_tied = len(classes[self.root(place)]) > 1 or self.root(place) in pins
                if is_tied or (place in self.telling and place not in keys and self.name(place) in self.usage.joined):
                    self.equate(place, Place(twin, place.position))

    def obey_constraints(self) -> None:
        """Rows with one key become one row, and each reference gets a row to point at."""
        row = 0
        while row < len(self.rows):
            for key in self.rows[row].keys:
                self.usage.joined.update(map(self.name, self.places(row, key)))
            if row not in self.dropped:
                self._add_parents(row)
            row += 1
        while (pair := next(self._with_one_key(), None)) is not None:
            for one, other in zip(*map(self.places, pair), strict=True):
                self.equate(one, other)
            self._pins += [(Place(pair[0], place.position), v) for place, v in self._pins if place.row == pair[1]]
            self.dropped.add(pair[1])

    def _add_parents(self, row: int) -> None:
        for reference in (reference for reference in self.rows[row].references if reference.table in self.tables):
            own = self.places(row, reference.columns)
            others = [other for other in self.kept if self.rows[other].name == reference.table]
            roots = list(map(self.root, own))
            parent = next((o for o in others if list(map(self.root, self.places(o, reference.targets))) == roots), None)
            if parent is None:
                # References can go round in a circle.
                parent = others[-1] if others and len(others) > 2 * len(self.tables) else self.add(reference.table)
            for pair in zip(own, self.places(parent, reference.targets), strict=True):
                self.join(pair)

    def _with_one_key(self) -> Iterator[tuple[int, int]]:
        for one, other in combinations(self.kept, 2):
            for key in self.rows[one].keys if self.rows[one] is self.rows[other] else ():
                if list(map(self.root, self.places(one, key))) == list(map(self.root, self.places(other, key))):
                    yield one, other
