"""Ctrl-C and SIGTERM. The first ends the command, and no later one can cut its report short."""

from __future__ import annotations

import os
import signal
import sys
import threading

_STOPS = (signal.SIGINT, signal.SIGTERM)
_RESEND_SECONDS = 0.05
"""Sent at once, the interrupt would be raised in the hook that sends it, and be dropped again."""


class Interrupts:
    def __init__(self) -> None:
        self.came = False

    def __enter__(self) -> Interrupts:
        sys.unraisablehook = self._on_finalizer_error
        self._listen()
        return self

    def __exit__(self, *exception: object) -> None:
        _ignore_stops()

    def _listen(self) -> None:
        for stop in _STOPS:
            signal.signal(stop, self._interrupt)

    def _interrupt(self, number: int, frame: object) -> None:
        _ignore_stops()
        self.came = True
        raise KeyboardInterrupt

    def _on_finalizer_error(self, details: sys.UnraisableHookArgs) -> None:
        """Python drops an exception that is raised in a finalizer, and z3's terms run those all the time."""
        if details.exc_type is KeyboardInterrupt:
            threading.Timer(_RESEND_SECONDS, os.kill, (os.getpid(), signal.SIGINT)).start()
            self._listen()
        # An interrupt can leave an object half built, and then its finalizer is bound to fail.
        elif not self.came:
            sys.__unraisablehook__(details)

    def raise_if_lost(self) -> None:
        """For one that was swallowed in some other way."""
        if self.came:
            _ignore_stops()
            raise KeyboardInterrupt


def _ignore_stops() -> None:
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)
