"""A process with a Spark of its own, which runs the jobs that it is sent. Like a JVM, it ends when its input closes.

`ProcessPoolExecutor` cannot stop a job that is under way, its workers outlive a parent that is killed, and on
Python 3.11 it crashes when a worker ends while a cancelled job is queued.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from typing import IO, NoReturn, TypeVar, cast

from verifier.errors import VerifierError
from verifier.ir.trees import deep_recursion
from verifier.spark.jvm import kill_every_jvm
from verifier.spark.session import Spark

T = TypeVar("T")

_SECONDS_TO_STOP = 5.0


class WorkerDiedError(VerifierError):
    pass


class WorkerProcess:
    def __init__(self, like: Spark) -> None:
        # It is outside our process group, so Ctrl-C reaches only this process, which then ends it in good order.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        assert self._process.stdin is not None and self._process.stdout is not None
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._spark_arguments = like.build, like.patience, like.flags

    def run(self, job: Callable[[Spark], T]) -> T:
        """One at a time. The job, and what it gives or raises, must be picklable."""
        request = pickle.dumps((self._spark_arguments, job))
        try:
            _send(request, self._requests)
            reply = _receive(self._replies)
        except (OSError, EOFError) as error:
            raise WorkerDiedError("A worker process died. Run again, perhaps with fewer --jobs.") from error
        result, raised = pickle.loads(reply)
        if raised is not None:
            raise raised
        return cast(T, result)

    def ask_to_stop(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def wait_or_kill(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_STOP)
        # Its group holds any solver that it forked.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._replies.close()


def _send(message: bytes, stream: IO[bytes]) -> None:
    stream.write(len(message).to_bytes(8) + message)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    def exactly(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise EOFError
        return data

    return exactly(int.from_bytes(exactly(8)))


def serve() -> NoReturn:
    """The worker's side."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests = queue.SimpleQueue[bytes]()
    # This thread can end the process even while z3 solves, when Python would run no signal handler.
    threading.Thread(target=_read_until_closed, args=(requests,), daemon=True).start()
    sparks: list[Spark] = []
    try:
        with deep_recursion(), contextlib.suppress(BrokenPipeError):
            while True:
                _send(_answer(requests.get(), sparks), replies)
    except Exception:
        traceback.print_exc()
    finally:
        _end()


def _answer(request: bytes, sparks: list[Spark]) -> bytes:
    try:
        (build, patience, flags), job = pickle.loads(request)
        spark = sparks[0] if sparks else Spark(build, patience=patience, family=sparks, flags=flags)
        return pickle.dumps((job(spark), None))
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc(limit=-12)}")
        return pickle.dumps((None, error))


def _read_until_closed(requests: queue.SimpleQueue[bytes]) -> NoReturn:
    try:
        while True:
            requests.put(_receive(sys.stdin.buffer))
    finally:
        _end()


def _end() -> NoReturn:
    try:
        kill_every_jvm()
    finally:
        os._exit(0)
