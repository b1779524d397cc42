"""How many trials a function gets. They are counted and never timed, so that a seed repeats."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Extent:
    first: int
    """The most inputs that differ from the example in one place."""
    pairs: int = 0
    """The most that differ from it in two."""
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
    """Only the longest call is searched, and each other type gets one run on nullable columns."""
    is_exhaustive: bool = False
    """Every mix of types is tried, and each of those on Parquet too."""


FOR_THE_REGISTRY = Effort(
    search=Extent(first=60, rounds=4, each_round=20),
    glance=Extent(first=10),
    null_rows=60,
    mixes=9,
    constants=0,
    rows=8,
    many_rows=12,
    twin_calls=1,
    collations=("UTF8_LCASE",),
    is_sweep=True,
)
FOR_A_FEW = Effort(
    search=Extent(first=120, pairs=200, rounds=8, each_round=40, patience=2),
    glance=Extent(first=20),
    null_rows=160,
    mixes=16,
    constants=1,
    rows=16,
    many_rows=48,
    twin_calls=2,
)
FOR_NEW_CODE = Effort(
    search=Extent(first=300, pairs=2500, rounds=30, each_round=120, patience=4),
    glance=Extent(first=40, rounds=1, each_round=30),
    null_rows=500,
    mixes=64,
    constants=4,
    rows=32,
    many_rows=240,
    twin_calls=6,
    collations=(*FOR_A_FEW.collations, "UNICODE_CI_AI"),
    is_exhaustive=True,
)
