"""Runs a hard problem where it can be stopped: on some, z3 overruns its own limits by minutes."""

from __future__ import annotations

import os
import pickle
import signal
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

AVAILABLE = hasattr(os, "fork")
_is_copy = False


def isolated(work: Callable[[], T], seconds: float) -> T | None:
    """The result of `work` from a copy of this process, or None if that ran out of time or died."""
    return next(iter(results_in_time(lambda: [work()], seconds)), None)


def results_in_time(work: Callable[[], Iterable[T]], seconds: float) -> list[T]:
    """What `work` yields in a copy of this process, until that runs out of time or dies."""
    if seconds <= 0:
        return []
    if not AVAILABLE or _is_copy:
        return list(work())
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        # The other threads only wait on pipes or show progress, and the copy needs neither.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            _send(work, writer, seconds)
        finally:
            os._exit(0)
    os.close(writer)
    results: list[T] = []
    try:
        with os.fdopen(reader, "rb") as pipe, suppress(EOFError, pickle.UnpicklingError):
            while not isinstance(result := pickle.load(pipe), Exception):
                results.append(result)
            raise result
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    return results


def is_copy() -> bool:
    """Whether this process is timed from outside."""
    return _is_copy


def _send(work: Callable[[], Iterable[object]], writer: int, seconds: float) -> None:
    global _is_copy
    _is_copy = True
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    with os.fdopen(writer, "wb") as pipe:
        try:
            for result in work():
                pipe.write(pickle.dumps(result))
                pipe.flush()
        except Exception as error:
            pipe.write(pickle.dumps(error))
