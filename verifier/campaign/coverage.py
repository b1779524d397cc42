"""Which branches of each rule's code the cases have taken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from verifier.spark.bytecode import RuleBranches


def by_rule(taken: int, rules: Sequence[RuleBranches]) -> Iterator[tuple[RuleBranches, int]]:
    """Each rule with its own bits of `taken`."""
    for rule in rules:
        yield rule, taken & ((1 << len(rule.places)) - 1)
        taken >>= len(rule.places)


def lines_with_untaken_branches(rule: RuleBranches, taken: int) -> list[str]:
    places = {place for bit, place in enumerate(rule.places) if not taken >> bit & 1}
    return [f"{file}:{line}" for file, line in sorted(places)]
