"""What a batch asks of its source of cases, and how large each batch is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verifier.ir.case import Settings
from verifier.smt.prove.prover import Question

SMALL_BATCH, BATCH_OF_ALL, LARGE_BATCH = 50, 400, 800
"""What a batch learns ends with it, so a long run is best served by large ones. But its findings wait for its end."""
_GROWING = (50, 50, 200, 400, 3200)
_CASES_A_SECOND_OF_BUDGET = 5
"""A batch of a built-in rule then takes about a seventh of the budget."""


@dataclass(frozen=True)
class Order:
    """The cases depend on nothing else."""

    seed: int
    subject: str
    number: int
    start: int
    """How many cases the batches before it have."""
    size: int
    modes: Sequence[Settings]
    question: Question

    @property
    def batch_seed(self) -> str:
        return repr((self.seed, self.subject, self.number))


def batch_span(number: int, largest: int) -> range:
    """The numbers of a batch's cases."""
    sizes = [min(size, largest) for size in _GROWING]
    start = sum(sizes[:number]) + max(number - len(sizes), 0) * sizes[-1]
    return range(start, start + sizes[min(number, len(sizes) - 1)])


def largest_batch(budget: float | None) -> int:
    """For a named rule that is given a number of cases, or a budget."""
    return LARGE_BATCH if budget is None else max(BATCH_OF_ALL, round(_CASES_A_SECOND_OF_BUDGET * budget))
