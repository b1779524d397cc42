"""How many trials a function gets. They are counted and never timed, so that a seed repeats."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Extent:
    first: int
    """The most inputs that differ from the example in one place."""
    rounds: int = 0
    each_round: int = 0
    patience: int = 1
    """The rounds in a row that may find nothing."""


@dataclass(frozen=True)
class Effort:
    search: Extent
    """For the first call of each arity."""
    glance: Extent
    """For each other call."""
    null_rows: int
    mixes: int
    constants: int
    """How many more values each argument gets as a constant."""
    rows: int
    """For each mix, and for each of the costlier probes."""
    many_rows: int
    """For the cheaper ones."""
    twin_calls: int
    collations: tuple[str, ...] = ("UTF8_LCASE", "UNICODE_CI", "UTF8_BINARY_RTRIM")
    is_sweep: bool = False
    """Only the first and the longest call are searched, and each other type gets one run on nullable columns."""
    is_exhaustive: bool = False
    """Every mix of types is tried, and each of those on Parquet too."""


FOR_THE_REGISTRY = Effort(
    Extent(60, 4, 20),
    Extent(10),
    60,
    12,
    0,
    rows=8,
    many_rows=16,
    twin_calls=1,
    collations=("UTF8_LCASE",),
    is_sweep=True,
)
FOR_A_FEW = Effort(Extent(120, 8, 40, 2), Extent(20), 160, 16, 1, rows=16, many_rows=60, twin_calls=2)
FOR_NEW_CODE = Effort(
    Extent(300, 30, 120, 4), Extent(40, 1, 30), 500, 64, 4, 32, many_rows=240, twin_calls=6, is_exhaustive=True
)
