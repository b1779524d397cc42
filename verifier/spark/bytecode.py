"""What the compiled code of a rule tells of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from verifier.spark.session import Spark


@dataclass(frozen=True)
class Mentions:
    classes: Sequence[str] = ()
    """The short names of those that it matches on."""
    constants: Sequence[int | float | str] = ()
    settings: Sequence[str] = ()
    digest: int = 0
    """Equal for two builds of the same code."""


@dataclass(frozen=True)
class RuleBranches:
    """Each outcome of each test in a rule's code."""

    rule: str
    places: tuple[tuple[str, int], ...]
    """The source file and the line of each."""
    digest: int = 0


@cache
def mentions(spark: Spark, rule: str) -> Mentions:
    return spark.request("mentions", lambda json: Mentions(**json), name=rule).value


@cache
def branches(spark: Spark, rules: tuple[str, ...]) -> tuple[RuleBranches, ...]:
    """In the order of the bits of `Planned.branches`."""
    found = spark.request("branches", list, names=list(rules)).value
    pairs = zip(rules, found, strict=True)
    return tuple(RuleBranches(rule, tuple(map(tuple, places)), mentions(spark, rule).digest) for rule, places in pairs)
