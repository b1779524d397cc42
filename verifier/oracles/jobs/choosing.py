"""Picks the few variations that a case gets, so that as many pairs of levels as can be meet in one of them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from random import Random

from verifier.ir.case import Case, Settings, Table, merged
from verifier.ir.layout import PLAIN, Layout
from verifier.oracles.jobs.factors import Factor, Level
from verifier.oracles.jobs.variation import Variation

_CANDIDATES = 12
_FAVOURED = 4


@dataclass(frozen=True)
class Choice:
    variation: Variation
    at_run_time: Settings
    """Those of its settings that make it another job even if its plan is the same."""


class Chooser:
    def __init__(self, factors: Sequence[Factor], random: Random, favoured: Collection[str] = ()) -> None:
        """`favoured` are the classes that the code under check mentions."""
        self._factors, self._random = factors, random
        self._weights = [[_FAVOURED if _brings(level, favoured) else 1 for level in factor] for factor in factors]
        self._met: set[tuple[tuple[int, int], ...]] = set()

    @property
    def worth(self) -> int:
        """About as many jobs as it takes for each pair of levels to meet."""
        *_, second, first = sorted(map(len, self._factors))
        return first * second

    def choose(self, storage: Variation, case: Case, known: Collection[str]) -> Choice:
        """A setting that is not `known` to this Spark is left out."""
        picks = max((self._candidate() for _ in range(_CANDIDATES)), key=self._gain)
        self._met.update(combinations(enumerate(picks), 2))
        levels = [factor[pick] for factor, pick in zip(self._factors, picks, strict=True)]
        settings = merged(storage.settings, *(level.settings for level in levels))
        layouts = ((table.name, _layout(table, storage, levels, case)) for table in case.tables)
        return Choice(
            Variation(
                tuple(pair for pair in settings if pair[0] in known),
                tuple((name, layout) for name, layout in layouts if layout != PLAIN),
            ),
            merged(*(level.settings for level in levels if level.at_run_time)),
        )

    def _candidate(self) -> list[int]:
        return [self._random.choices(range(len(weights)), weights)[0] for weights in self._weights]

    def _gain(self, picks: Sequence[int]) -> int:
        fresh = (pair for pair in combinations(enumerate(picks), 2) if pair not in self._met)
        return sum(max(self._weights[factor][pick] for factor, pick in pair) for pair in fresh)


def sharing_files(choices: Sequence[Choice]) -> list[Choice]:
    """A table that is behind a view in one of them is so in all. Under another name it would be written again."""
    viewed = sorted({name for c in choices for name, layout in c.variation.layouts if layout.needs_view})

    def shared(variation: Variation) -> Variation:
        own = dict(variation.layouts)
        layouts = own | {name: replace(own.get(name, PLAIN), behind_view=True) for name in viewed}
        return replace(variation, layouts=tuple(layouts.items()))

    return [replace(choice, variation=shared(choice.variation)) for choice in choices]


def _brings(level: Level, classes: Collection[str]) -> bool:
    return bool(level.brings) and any(re.search(level.brings, name) for name in classes)


def _layout(table: Table, storage: Variation, levels: Sequence[Level], case: Case) -> Layout:
    layout = dict(storage.layouts).get(table.name, PLAIN)
    if not case.names.isdisjoint(table.scratch_names):
        return replace(layout, partitions=())
    for level in levels:
        if level.table in (None, table.name):
            layout = replace(layout, **level.reading)  # type: ignore[arg-type]
    # A view over files takes no CHAR or VARCHAR, and V2 reads no VARIANT.
    has_odd_type = any(c.declared or any(part.name == "variant" for part in c.type.walk()) for c in table.columns)
    return replace(layout, v2=False) if has_odd_type else layout
