"""How long a campaign with a budget may minimize."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from verifier.oracles.kinds import Kind

_SHARE = 0.2
_MOST_SHARES = 10
_OF_VALUES = (Kind.WRONG_RESULT, Kind.BACKEND_MISMATCH, Kind.CHANGED_RESULT)
_LESS_FOR_AN_ERROR = 4


@dataclass
class Allowance:
    campaign: float = math.inf
    """Its seconds, summed over its processes."""
    ends: float = math.inf
    spent: float = 0
    turns: int = 0

    def seconds(self, kind: Kind) -> float:
        """The more findings there have been, the more are still to come. With none left, a case is only confirmed."""
        share = (_SHARE * self.campaign - self.spent) / min(2 + self.turns, _MOST_SHARES)
        return max(min(share / (1 if kind in _OF_VALUES else _LESS_FOR_AN_ERROR), (self.ends - time.time()) / 2), 0)

    @contextmanager
    def turn(self, kind: Kind) -> Iterator[float]:
        started = time.monotonic()
        try:
            yield self.seconds(kind)
        finally:
            self.spent, self.turns = self.spent + time.monotonic() - started, self.turns + 1
