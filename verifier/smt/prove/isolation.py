"""Runs a hard problem where it can be stopped: on some, z3 overruns its own limits by minutes."""

from __future__ import annotations

import os
import pickle
import signal
import warnings
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

AVAILABLE = hasattr(os, "fork")


def isolated(work: Callable[[], T], seconds: float) -> T | None:
    """The result of `work` from a copy of this process, or None if that ran out of time or died."""
    if not AVAILABLE:
        return work()
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        # The other threads only wait on pipes or show progress, and the copy needs neither.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                outcome: T | Exception = work()
            except Exception as error:
                outcome = error
            with os.fdopen(writer, "wb") as pipe:
                pipe.write(pickle.dumps(outcome))
        finally:
            os._exit(0)
    os.close(writer)
    try:
        with os.fdopen(reader, "rb") as pipe:
            data = pipe.read()
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    try:
        result: T | Exception = pickle.loads(data)
    except (EOFError, pickle.UnpicklingError):
        return None
    if isinstance(result, Exception):
        raise result
    return result
