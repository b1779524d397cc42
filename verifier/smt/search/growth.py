"""A solved database, and those that come of it with fewer rows, repeated rows, or very many."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from verifier.ir.case import Database
from verifier.ir.series import stepped
from verifier.ir.values import Row
from verifier.smt.search.skeleton import Place, Skeleton

_MOST_FAMILIES = 12


@dataclass(frozen=True)
class Family:
    """Rows that are copied together, and the cells in which each copy has a value of its own."""

    rows: frozenset[int]
    varied: frozenset[Place]
    step: int = 1


@dataclass(frozen=True)
class Solution:
    skeleton: Skeleton
    rows: Mapping[int, Row]
    sizes: Mapping[Family, int]

    @property
    def database(self) -> Database:
        return self._grown(self.sizes)

    @property
    def copies(self) -> int:
        return sum(self.sizes.values())

    def _grown(self, sizes: Mapping[Family, int], without: int | None = None) -> Database:
        tables: defaultdict[str, list[Row]] = defaultdict(list)
        for row in (row for row in self.rows if row != without):
            own = [(family, size) for family, size in sizes.items() if row in family.rows]
            copies = (self._copy(row, family, i) for family, size in own for i in range(1, size))
            tables[self.skeleton.rows[row].name] += [self.rows[row], *copies]
        return {name: tuple(rows) for name, rows in tables.items()}

    def _copy(self, row: int, family: Family, number: int) -> Row:
        cells = zip(self.skeleton.places(row), self.rows[row], strict=True)
        return tuple(
            stepped(value, self.skeleton.column(place).type, number * family.step) if place in family.varied else value
            for place, value in cells
        )

    def with_a_row_less(self) -> list[Database]:
        """So that each join has no match."""
        return [self._grown(self.sizes, without=row) for row in self.rows]

    def with_a_row_twice(self) -> list[Database]:
        """So that each join has two matches, and there are duplicates and ties."""
        return [self._grown({**self.sizes, family_of(self.skeleton, row): 2}) for row in self.rows]

    def with_more_groups(self, sizes: Iterable[int]) -> Iterator[Database]:
        """So many copies of a row: alike, or with other values in one cell by which rows are grouped or sorted."""
        skeleton = self.skeleton
        facts = [row for row in map(skeleton.fact, skeleton.groups) if row is not None and row in self.rows]
        places = [place for place in skeleton.telling if place.row in self.rows]
        families = [*(family_of(skeleton, row) for row in facts[:3]), *(family_of(skeleton, p.row, p) for p in places)]
        for size in sizes:
            for family in list(dict.fromkeys(families))[:_MOST_FAMILIES]:
                # A value may stand at either edge of what a condition allows.
                is_measured = any(skeleton.name(place) in skeleton.usage.measured for place in family.varied)
                for step in (family.step, -family.step)[: 1 + is_measured]:
                    yield self._grown({**self.sizes, Family(family.rows, family.varied, step): size})


def family_of(skeleton: Skeleton, row: int, place: Place | None = None) -> Family:
    """What joins a cell that varies is copied with it, and a copy differs in each key of its table."""
    classes = skeleton.classes()
    rows, varied = {row}, set(classes.get(skeleton.root(place), ()) if place else ())
    while True:
        rows |= {place.row for place in varied}
        keys = (skeleton.places(row, key) for row in sorted(rows) for key in skeleton.rows[row].keys)
        if (key := next((key for key in keys if varied.isdisjoint(key)), None)) is None:
            # Other keys have small numbers, which the copies' must not run into.
            is_key = any(skeleton.name(p) in skeleton.usage.joined - skeleton.usage.measured for p in varied)
            return Family(frozenset(rows), frozenset(varied), 1000 if is_key and _are_wide(skeleton, varied) else 1)
        least_joined = min(reversed(key), key=lambda place: len(classes[skeleton.root(place)]))
        varied.update(classes[skeleton.root(least_joined)])


def _are_wide(skeleton: Skeleton, places: Iterable[Place]) -> bool:
    return all(skeleton.column(place).type.name in ("int", "bigint") for place in places)
