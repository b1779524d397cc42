"""Ctrl-C and SIGTERM. The first ends the command, and no later one can cut its report short."""

from __future__ import annotations

import signal
import sys

_STOPS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    def __init__(self) -> None:
        self.came = False

    def __enter__(self) -> Interrupts:
        sys.unraisablehook = _hide_interrupt
        for stop in _STOPS:
            signal.signal(stop, self._interrupt)
        return self

    def __exit__(self, *exception: object) -> None:
        _ignore_stops()

    def _interrupt(self, number: int, frame: object) -> None:
        _ignore_stops()
        self.came = True
        raise KeyboardInterrupt

    def raise_if_lost(self) -> None:
        """Python drops an exception that is raised in a finalizer, and z3's terms run those all the time."""
        if self.came:
            raise KeyboardInterrupt


def _ignore_stops() -> None:
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)


def _hide_interrupt(details: sys.UnraisableHookArgs) -> None:
    if details.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(details)
