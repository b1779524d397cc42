"""An archive of the classes that Spark loads, which the JVM maps in place of reading them. It halves the start-up."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import threading
from pathlib import Path

from verifier.spark.archive_files import ArchiveFiles
from verifier.spark.install import Installation

_LONG_RUN_SECONDS = 60.0
_SECONDS_TO_STOP = 5.0


class Archiver:
    """Has a missing archive made by a process that nothing waits for.

    That starts when the run ends, so as not to slow it. A long run starts it sooner, as its machine may end with it.
    """

    def __init__(self, installation: Installation) -> None:
        self._installation, self._files = installation, ArchiveFiles(installation)
        self.process: subprocess.Popen[bytes] | None = None
        self._is_wanted = not self._files.is_complete
        self._starting = threading.Lock()
        self._timer = threading.Timer(_LONG_RUN_SECONDS, self.start)
        self._timer.daemon = True
        if self._is_wanted:
            self._timer.start()

    def start(self) -> None:
        self._timer.cancel()
        with self._starting, contextlib.suppress(OSError):
            if self._is_wanted and not self._files.is_complete:
                self._is_wanted = False
                self.process = self._detached()

    def stop(self) -> None:
        self._timer.cancel()
        with self._starting:
            self._is_wanted = False
        if self.process is not None:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(_SECONDS_TO_STOP)
            self.process.kill()

    def _detached(self) -> subprocess.Popen[bytes]:
        """It holds neither the command's streams nor its folder, so whoever waits for those is not kept waiting."""
        cache, spark = self._files.folder.parent, self._installation
        imports = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "verifier.spark.archive_process", spark.jars, spark.version, cache],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=cache,
            env={**os.environ, "PYTHONPATH": imports, "VERIFIER_CACHE": str(cache)},
            start_new_session=True,
        )
        # A caller that lives on is left no zombie.
        threading.Thread(target=process.wait, daemon=True).start()
        return process
