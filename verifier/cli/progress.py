"""Progress, on standard error."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TaskID, TextColumn
from rich.progress import Progress as Bars

from verifier.checks.options import Progress
from verifier.report.terminal import say
from verifier.report.wording import visible

_LOG_EVERY = 10.0


@contextmanager
def progress_on(console: Console) -> Iterator[Progress]:
    """Bars on a terminal. In a log, a line now and then."""
    if not console.is_terminal:
        last = [0.0]

        def log(task: str, done: int = 0, total: int | None = None) -> None:
            if time.monotonic() - last[0] > _LOG_EVERY or done == total:
                last[0] = time.monotonic()
                say(console, task + (f": {done}" if done else "") + (f"/{total}" if total else ""))

        yield log
        return
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Bars(*columns, console=console, transient=True) as bars:
        tasks: dict[str, TaskID] = {"": bars.add_task("", total=None)}

        def draw(task: str, done: int = 0, total: int | None = None) -> None:
            if done and task not in tasks:
                tasks[task] = bars.add_task(visible(task), total=total)
            bars.update(tasks[""], description=visible(task), visible=not done)
            if done:
                bars.update(tasks[task], completed=done)

        yield draw
