"""Gives each occurrence of a nondeterministic call a place of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from verifier.ir.trees import Expr, Plan


def separate_calls(before: Plan, after: Plan, *, same_streams: bool) -> tuple[Plan, Plan]:
    """An earlier step may have copied a call. The copies are matched in order.

    Any more count as the last, unless the `same_streams` are wanted: each copy of a seeded call starts its own.
    """
    seen: Counter[str] = Counter()
    return _numbered(before, seen, {}), _numbered(after, Counter(), {} if same_streams else seen)


def _numbered(plan: Plan, seen: Counter[str], limits: Mapping[str, int]) -> Plan:
    def number(node: Expr) -> Expr:
        if not node.is_nondeterministic:
            return node
        args = [number(arg) for arg in node.args]
        if (place := node.fields.get("place")) is None:
            return node.with_args(args)
        seen[place] += 1
        return node.with_args(args, place=f"{place}#{min(seen[place], limits.get(place, seen[place]))}")

    return plan.rebuilt([_numbered(child, seen, limits) for child in plan.children], number)
