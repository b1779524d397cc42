"""Which branches of each rule's code the cases have taken."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from verifier.spark.bytecode import RuleBranches

T = TypeVar("T")


def by_rule(taken: int, rules: Sequence[RuleBranches]) -> Iterator[tuple[RuleBranches, int]]:
    """Each rule with its own bits of `taken`."""
    for rule in rules:
        yield rule, taken & ((1 << len(rule.places)) - 1)
        taken >>= len(rule.places)


def lines_with_untaken_branches(rule: RuleBranches, taken: int) -> list[str]:
    places = {place for bit, place in enumerate(rule.places) if not taken >> bit & 1}
    return [f"{file}:{line}" for file, line in sorted(places)]


def bits_of(rule: str, rules: Sequence[RuleBranches]) -> int:
    """The branches of that rule, among those of all."""
    shift = 0
    for each in rules:
        if each.rule == rule:
            return ((1 << len(each.places)) - 1) << shift
        shift += len(each.places)
    return 0


def few_that_take(branches: Mapping[T, int], wanted: int) -> list[T]:
    """A greedy set cover of the wanted branches that any of them takes. Each adds no more than the one before."""
    chosen: list[T] = []
    while gains := {key: gain for key, taken in branches.items() if (gain := (taken & wanted).bit_count())}:
        chosen.append(max(gains, key=gains.__getitem__))
        wanted &= ~branches[chosen[-1]]
    return chosen
