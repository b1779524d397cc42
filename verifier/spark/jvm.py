"""The life of one JVM that runs the bridge, and the line protocol to it."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import shutil
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from verifier.spark.install import java_environment, users_java_options

Json: TypeAlias = Any

_OPENED_PACKAGES = (
    "java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util java.util.concurrent "
    "java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.security.action sun.util.calendar"
)
_FLAGS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_PACKAGES.split()),
    "-Djdk.reflect.useDirectMethodHandle=false",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Duser.timezone=UTC",
    "-Dfile.encoding=UTF-8",
    f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}",
    # Each plan node asks for a logger, and the default selector walks the stack to answer.
    "-Dlog4j2.contextSelector=org.apache.logging.log4j.core.selector.BasicContextSelector",
    # A broadcast join does not read the context's settings, and would take 16 MB or more for each table.
    "-Dspark.buffer.pageSize=64k",
    "-Xmx1600m",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-CreateCoredumpOnCrash",
    "-XX:-UsePerfData",
    "-XX:+DisplayVMOutputToStderr",
    "-Xlog:disable",
    # The optimizing compiler takes a core for a minute before it pays.
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:+UseSerialGC",
    "-Xms800m",
    "-Xmn400m",
    "-XX:+UseTransparentHugePages",
    # Spark records a stack trace for each plan, RDD and error.
    "-XX:MaxJavaStackTraceDepth=16",
    # The JVM would otherwise drop the message of an exception once it has been thrown often.
    "-XX:-OmitStackTraceInFastThrow",
)
# With less inlining and fewer passes, the optimizing compiler takes half the time, and keeps most of its gain.
FOR_A_LONG_RUN = (
    *("-XX:TieredStopAtLevel=4", "-XX:MaxInlineLevel=5", "-XX:FreqInlineSize=100", "-XX:InlineSmallCode=1000"),
    *("-XX:-DoEscapeAnalysis", "-XX:LoopOptsCount=5", "-XX:-UseLoopPredicate", "-XX:LoopUnrollLimit=0"),
)


class SparkDiedError(Exception):
    """The JVM ended or hung."""


class Reply:
    """The answer to a request, which may not have come yet."""

    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self.answer: bytes | SparkDiedError | None = None

    def get(self) -> Json:
        while self.answer is None:
            self._jvm.receive()
        if isinstance(self.answer, SparkDiedError):
            raise self.answer
        return json.loads(self.answer)


class Jvm:
    """Requests queue up and are answered in order, so Python can work while Spark does."""

    def __init__(self, java: Path, classpath: Sequence[Path], *, patience: float, flags: Sequence[str] = ()) -> None:
        self.patience = patience
        self.closed, self.end = False, ""
        self._waiting: deque[Reply] = deque()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        with _starting:
            self.scratch = Path(tempfile.mkdtemp(prefix="catalyst-verifier-"))
            self.process = self._start(java, classpath, flags)
            _running.add(self)
        threading.Thread(target=self._read, daemon=True).start()

    def _start(self, java: Path, classpath: Sequence[Path], flags: Sequence[str]) -> subprocess.Popen[bytes]:
        command = [
            *(str(java), *users_java_options(), *_FLAGS, *flags, f"-Djava.io.tmpdir={self.scratch}"),
            *("-cp", os.pathsep.join(map(str, classpath))),
            *("org.apache.spark.sql.catalyst.verifier.Main", str(self.scratch)),
        ]
        with (self.scratch / "stderr").open("wb") as log:
            # In a session of its own, Ctrl-C reaches only Python, which then ends the JVM in good order.
            return subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.scratch,
                env={**java_environment(), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"},
                start_new_session=True,
            )

    def _read(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as lines:
            for line in lines:
                # A JVM that crashes writes its last words here too, and they are no answer.
                if line.startswith((b'{"ok":', b'{"failed":')) and line.endswith(b"}\n"):
                    self._lines.put(line)
        self._lines.put(b"")

    def send(self, request: Json) -> Reply:
        assert self.process.stdin is not None
        reply = Reply(self)
        self._waiting.append(reply)
        # If the JVM is dead, `receive` says so.
        with contextlib.suppress(OSError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        return reply

    def receive(self) -> None:
        """Waits for the oldest open request."""
        try:
            line = self._lines.get(timeout=self.patience)
        except queue.Empty:
            self.close(f"Spark gave no answer in {self.patience:g} s")
            return
        if line:
            self._waiting.popleft().answer = line
            return
        status = self.process.wait()
        log = self.scratch / "stderr"
        last_words = log.read_text(errors="replace").strip()[-600:] if log.exists() else ""
        self.close(f"The JVM ended with status {status}" + (f": {last_words}" if last_words else ""))

    def finish(self) -> int:
        """Lets it end by itself, and gives its exit status."""
        assert self.process.stdin is not None
        self.process.stdin.close()
        return self.process.wait(self.patience)

    def close(self, reason: str = "Spark was stopped") -> None:
        self.closed, self.end = True, self.end or reason
        self.kill()
        assert self.process.stdin is not None
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        for reply in self._waiting:
            reply.answer = SparkDiedError(reason)
        self._waiting.clear()

    def kill(self) -> None:
        """The part of `close` that is safe from any thread."""
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
        _running.discard(self)


_running: set[Jvm] = set()
_starting = threading.Lock()


def kill_every_jvm() -> None:
    """For a process that is about to exit. No thread can start a JVM after this."""
    _starting.acquire()
    for jvm in _running.copy():
        jvm.kill()
