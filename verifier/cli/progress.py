"""Progress, on standard error."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TaskID, TextColumn
from rich.progress import Progress as Bars

from verifier.progress import Activity, Progress
from verifier.report.terminal import say
from verifier.report.wording import visible

_LOG_EVERY = 15.0


@contextmanager
def progress_on(console: Console) -> Iterator[Progress]:
    """Bars on a terminal. In a log, a line now and then. Both get every verdict."""
    if not console.is_terminal:
        yield _Log(console)
        return
    task, amount = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[amount]}"))
    with Bars(SpinnerColumn(), task, BarColumn(), amount, console=console, transient=True) as bars:
        uncounted = bars.add_task("", total=None, amount="")
        counted: dict[str, TaskID] = {}

        def show(activity: Activity) -> None:
            _say_verdict(console, activity)
            bars.update(uncounted, description=visible(activity.task), visible=not activity.total)
            if activity.total:
                if activity.task not in counted:
                    counted[activity.task] = bars.add_task(visible(activity.task), amount="")
                bar = counted[activity.task]
                bars.update(bar, completed=activity.done, total=activity.total, amount=activity.amount)

        yield show


def _say_verdict(console: Console, activity: Activity) -> None:
    if activity.verdict:
        say(console, " ".join(activity.verdict.splitlines()), "dim")


class _Log:
    def __init__(self, console: Console) -> None:
        self._console, self._due = console, 0.0

    def __call__(self, activity: Activity) -> None:
        _say_verdict(self._console, activity)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _LOG_EVERY
            say(self._console, str(activity))
