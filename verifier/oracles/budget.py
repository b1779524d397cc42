"""How many real jobs a case gets. One costs as much as a few hundred runs in memory."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class JobBudget:
    jobs: int = 0
    """At most, for a case that gets any."""
    share: float = 1
    """Of the cases."""
    for_unproved: bool = False
    """So does each case in which the rule fires only on files, or is not proved where partitions can matter."""
    turn: tuple[int, int] = (0, 1)
    """Where the jobs of one query are shared among its ANSI modes: which mode this is, and of how many."""
    seed: int = 0

    def random(self, query: str, purpose: str) -> Random:
        """It depends on no other case, so neither workers nor shards change what a case gets."""
        return Random(f"{self.seed} {purpose} {query!a}")

    def covers(self, query: str, *, unproved: bool, scale: float = 1) -> bool:
        """Where each case must have jobs, `scale` has no say."""
        share = 1 if self.share == 1 else (1 if unproved and self.for_unproved else self.share) * scale
        return self.jobs > 0 and self.random(query, "share").random() < share


NO_JOBS = JobBudget()
OF_A_BUILT_IN = JobBudget(2, share=1 / 25)
OF_A_RULE = JobBudget(2, share=1 / 12, for_unproved=True)
OF_HOOKS = JobBudget(4)
"""Only a real job runs these, so each case gets some."""
OF_ALL = JobBudget(2, share=1 / 12)
OF_ALL_WITH_HOOKS = JobBudget(4, share=1 / 3)
OF_A_QUERY = JobBudget(16)
