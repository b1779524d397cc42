"""Draws a fixed number of examples that depend on the seed alone, also inside a user's own `@given`.

Hypothesis's engine mixes in constants from whichever modules are imported, and spends its first examples on
near-duplicates. Its interface for fuzzers has neither trait: it turns a string of bytes into one example.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, TypeVar

from hypothesis import Verbosity, given, settings
from hypothesis import strategies as st

from verifier.ir.trees import callers_recursion

T = TypeVar("T")

_BYTES = 16_384
_MOST_FAILURES = 100


def sample(strategy: st.SearchStrategy[T], *, seed: object, count: int) -> list[T]:
    examples: list[T] = []

    def fuzz_target() -> Any:
        # Each setting that matters is given, since the user's profile would fill in the rest.
        @settings(database=None, verbosity=Verbosity.quiet, backend="hypothesis")
        @given(strategy)
        def collect(example: T) -> None:
            examples.append(example)

        return collect.hypothesis.fuzz_one_input  # type: ignore[attr-defined]

    with callers_recursion():
        # Hypothesis refuses a `@given` on a thread that is running another.
        with ThreadPoolExecutor(1) as thread:
            draw_one = thread.submit(fuzz_target).result()
        random, failures = Random(repr(seed)), 0
        while len(examples) < count:
            failures = failures + 1 if draw_one(random.randbytes(_BYTES)) is None else 0
            if failures > _MOST_FAILURES:
                raise RuntimeError("The strategy's examples are too large for Hypothesis.")
    return examples
