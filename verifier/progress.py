"""What a command is doing, for whoever shows it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Activity:
    task: str
    done: int = 0
    total: int = 0
    """Zero for a task that is not counted."""
    unit: str = ""
    note: str = ""
    verdict: str = ""
    """One line on the query, pair or function that has just ended. Unlike the rest, it is never skipped."""

    @property
    def amount(self) -> str:
        counted = f"{self.done} of {self.total} {self.unit}" if self.total else ""
        return ", ".join(filter(None, [counted, self.note]))

    def __str__(self) -> str:
        return f"{self.task}: {self.amount}" if self.amount else self.task


Progress: TypeAlias = Callable[[Activity], None]


def silent(activity: Activity) -> None:
    pass
