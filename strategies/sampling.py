"""Draws a fixed number of examples that depend on the seed alone.

Hypothesis's own backend mixes in constants from whichever modules are imported, and spends its first examples
on near-duplicates. Shrinking, its other job, is done on real Spark by `verifier.checks.minimize`.
"""

from __future__ import annotations

import math
from contextvars import ContextVar
from functools import cache
from random import Random
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

T = TypeVar("T")

_BACKEND = "catalyst-verifier"
_source: ContextVar[Random] = ContextVar("source")


class SeededProvider(PrimitiveProvider):
    def draw_boolean(self, p: float = 0.5) -> bool:
        return _source.get().random() < p

    def draw_integer(self, min_value: int | None = None, max_value: int | None = None, **_: Any) -> int:
        low = min_value if min_value is not None else (max_value or 0) - 2**64
        return _source.get().randint(low, max_value if max_value is not None else max(low, 0) + 2**64)

    def draw_float(self, *, min_value: float = -math.inf, max_value: float = math.inf, **_: Any) -> float:
        return _source.get().uniform(max(min_value, -1e9), min(max_value, 1e9))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 8) -> str:
        size = self.draw_integer(min_size, min(max_size, min_size + 8))
        return "".join(chr(intervals[self.draw_integer(0, len(intervals) - 1)]) for _ in range(size))

    def draw_bytes(self, min_size: int = 0, max_size: int = 8) -> bytes:
        return _source.get().randbytes(self.draw_integer(min_size, min(max_size, min_size + 8)))


AVAILABLE_PROVIDERS[_BACKEND] = f"{__name__}.SeededProvider"

bulk_randoms = st.integers(0, 2**62).map(Random)
"""For choices in bulk, such as the cells of thirty tables, which would cost too much as draws of their own."""
_bits = cache(lambda count: st.integers(0, (1 << count) - 1))


class Choices(Random):
    """`Random`'s methods over Hypothesis's draws. Unlike `st.randoms`, it honours weights."""

    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def getrandbits(self, k: int) -> int:
        return self._draw(_bits(k))

    def random(self) -> float:
        # The simplest draw makes every chance come out false.
        return 1 - (self.getrandbits(12) + 1) / 4096


def sample(strategy: st.SearchStrategy[T], *, seed: object, count: int) -> list[T]:
    examples: list[T] = []

    @settings(
        backend=_BACKEND,
        max_examples=count + 1,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(example: T) -> None:
        examples.append(example)

    token = _source.set(Random(repr(seed)))
    try:
        collect()
    finally:
        _source.reset(token)
    # Hypothesis opens with the simplest example, whatever the seed.
    return examples[-count:] if count else []
