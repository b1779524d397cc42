"""The generators are written against `random.Random`. This puts Hypothesis behind that interface."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Any, TypeVar

from hypothesis import strategies as st

T = TypeVar("T")

_STEPS = 256
"""Hypothesis spreads its draws evenly over so few integers. Over more, it favours the small ones."""
_LONGEST_CHAIN = 12
"""Hypothesis limits how deep strategies nest."""


@lru_cache(maxsize=1024)
def one_to(count: int) -> st.SearchStrategy[int]:
    """Not from zero. Hypothesis takes each such draw for a `one_of`, and spends its patience on redrawing them."""
    return st.integers(1, count)


class Choices(Random):
    """Plain seeded choices, for the gate. It has a minimizer of its own, and a draw costs ten times as much."""

    def part(self, build: Callable[[], T]) -> T:
        return build()


class DrawnChoices(Choices):
    """Each choice is a draw. It shrinks to the first option, and to a chance that does not come up."""

    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw
        self._pending: list[Callable[[], Any]] = []
        self._parts = _parts(self)

    def part(self, build: Callable[[], T]) -> T:
        """Hypothesis sees these choices as one subtree, which it can delete, or put in the place of its parent."""
        self._pending.append(build)
        built: T = self.draw(self._parts)
        return built

    def getrandbits(self, k: int) -> int:
        return self._below(1 << k)

    def random(self) -> float:
        return 1 - (self._below(_STEPS) + 0.5) / _STEPS

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        start, stop = (0, start) if stop is None else (start, stop)
        return start + step * self._below(-((start - stop) // step))

    def choice(self, seq: Any) -> Any:
        return seq[self._below(len(seq))]

    def choices(self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        bounds = cum_weights or list(accumulate(weights))
        return [population[self._position(bounds)] for _ in range(k)]

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        left = list(population)
        return [left.pop(self.randrange(len(left))) for _ in range(k)]

    def _below(self, count: int) -> int:
        return self.draw(one_to(count)) - 1

    def _position(self, bounds: Sequence[float]) -> int:
        """A second draw is made only where the first falls among options that are rarer than one step."""
        step = bounds[-1] / _STEPS
        low = self._below(_STEPS) * step
        if bisect_left(bounds, low + step) - bisect_right(bounds, low) > 1:
            low += self._below(_STEPS) * step / _STEPS
        return min(bisect_right(bounds, low), len(bounds) - 1)


@st.composite
def _parts(draw: st.DrawFn, choices: DrawnChoices) -> Any:
    outer, choices.draw = choices.draw, draw
    try:
        return choices._pending.pop()()
    finally:
        choices.draw = outer


@st.composite
def generated(draw: st.DrawFn, generate: Callable[[DrawnChoices], T]) -> T:
    """A generator as a strategy."""
    return generate(DrawnChoices(draw))


def chains(element: st.SearchStrategy[T], min_size: int, max_size: int) -> st.SearchStrategy[list[T]]:
    """Lists in which each tail is a subtree. From `st.lists`, shrinking drops no element of more than a few draws."""

    def tail(choices: DrawnChoices, size: int) -> list[T]:
        if size == _LONGEST_CHAIN:
            return choices.draw(st.lists(element, min_size=max(min_size - size, 0), max_size=max_size - size))
        goes_on = choices.choice((False, True, True, True, True) if size < max_size else (False,)) or size < min_size
        return [choices.draw(element), *choices.part(lambda: tail(choices, size + 1))] if goes_on else []

    return generated(lambda choices: choices.part(lambda: tail(choices, 0)))
