"""How long a campaign with a budget may minimize."""

from __future__ import annotations

import time
from dataclasses import dataclass

_SHARE = 0.2
_MOST_SHARES = 12
_LESS_FOR_AN_ASIDE = 4


@dataclass
class Allowance:
    campaign: float
    """Its seconds, summed over its processes."""
    ends: float
    spent: float = 0
    resolved: int = 0

    def seconds(self, *, matters: bool) -> float:
        """The more findings there have been, the more are still to come. With none left, a case is only confirmed."""
        left = min(_SHARE * self.campaign - self.spent, self.ends - time.time())
        return max(left, 0) / min(2 + self.resolved, _MOST_SHARES) / (1 if matters else _LESS_FOR_AN_ASIDE)

    def spend(self, seconds: float) -> None:
        self.spent, self.resolved = self.spent + seconds, self.resolved + 1
