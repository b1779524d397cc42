"""LIMIT and OFFSET on small tables. A limit that so few rows never reach would hide whatever it does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from verifier.ir.trees import Plan
from verifier.smt.prove.bounded.side import LIMITS, whole_number

_MULTIPLYING = ("Join", "LateralJoin", "Union", "Expand", "Generate", "CTERelationRef")


def _amounts(plan: Plan, *ops: str) -> list[int]:
    return [amount for node in plan.walk() if node.op in ops and (amount := whole_number(node.expressions[0]))]


def has_limits(plans: Sequence[Plan]) -> bool:
    return any(_amounts(plan, *LIMITS) for plan in plans)


def scaled_down(plans: Sequence[Plan], size: int) -> list[dict[int, int]]:
    """Small amounts to try in place of large ones, if only their order can matter.

    With an offset, or with two limits whose rows are put together, their sums and products can matter too.
    """
    amounts = sorted({amount for plan in plans for amount in _amounts(plan, *LIMITS)})
    mixes = len(amounts) > 1 and any(node.op in _MULTIPLYING for plan in plans for node in plan.walk())
    if not amounts or amounts[-1] < size or mixes or any(_amounts(plan, "Offset") for plan in plans):
        return []
    # 1 alone would not do, since it is its own square.
    starts = (1, 2) if len(amounts) == 1 and size > 2 else (1,)
    return [{amount: rank for rank, amount in enumerate(amounts, start)} for start in starts]


def rows_needed(plan: Plan, scaled: Mapping[int, int]) -> dict[str, float]:
    """For each place, the fewest rows on which it cuts and leaves something."""
    skipped = sum(_amounts(plan, "Offset"))
    offsets = {f"OFFSET {amount}": skipped + 1.0 for amount in _amounts(plan, "Offset")}
    limits = _amounts(plan, "GlobalLimit", "LocalLimit")
    return {f"LIMIT {amount}": skipped + scaled.get(amount, amount) + 1.0 for amount in limits} | offsets
