"""Runs batches, in this process or ahead of need in others. Either way they give the same results in the same order."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from typing import Protocol

from strategies.queries import Example
from verifier.campaign.batches import CheckedCase, Runner
from verifier.campaign.cases.search import BatchSeed, HangError
from verifier.campaign.options import Options
from verifier.errors import VerifierError
from verifier.ir.case import Settings
from verifier.ir.trees import deep_recursion
from verifier.oracles.subject import Subject
from verifier.progress import silent
from verifier.spark.session import Build, Spark

_SECONDS_TO_STOP = 5.0


class Source(Protocol):
    def __call__(self, spark: Spark, seed: BatchSeed, count: int, modes: Sequence[Settings]) -> Sequence[Example]:
        """That many examples, which depend on the seed alone."""


@dataclass(frozen=True)
class Batch:
    subject: Subject
    source: Source
    number: int
    size: int

    @property
    def key(self) -> tuple[str, int]:
        return self.subject.name, self.number

    def run(self, spark: Spark, options: Options) -> Iterator[CheckedCase]:
        try:
            examples = self.source(spark, (options.seed, *self.key), self.size, options.modes)
        except HangError as error:
            examples = [error.example]
        return Runner(spark, self.subject, options.modes, options.question).run(examples)


class Workers:
    """This process is one of the jobs. It minimizes too, and takes a batch whenever it would have to wait."""

    def __init__(self, spark: Spark, options: Options) -> None:
        self._spark, self._options = spark, replace(options, progress=silent)
        self._started: dict[tuple[str, int], Future[list[CheckedCase]]] = {}
        self._others = set(multiprocessing.active_children())
        context, settings = multiprocessing.get_context("spawn"), (spark.build, spark.patience, spark.flags)
        helpers = options.jobs - 1
        self._pool = ProcessPoolExecutor(helpers, context, _start_worker, settings) if helpers else None

    def results(self, batch: Batch, likely_next: Sequence[Batch]) -> Iterable[CheckedCase]:
        try:
            future = self._started.pop(batch.key, None)
            self._hand_out(likely_next)
            if future is None or future.cancel():
                return batch.run(self._spark, self._options)
            for later in likely_next:
                if not future.done() and self._started[later.key].cancel():
                    self._started[later.key] = own = Future[list[CheckedCase]]()
                    own.set_running_or_notify_cancel()
                    own.set_result(list(later.run(self._spark, self._options)))
            return future.result()
        except BrokenProcessPool as error:
            raise VerifierError("A worker process died. Run again, perhaps with fewer --jobs.") from error

    def _hand_out(self, batches: Sequence[Batch]) -> None:
        wanted = {batch.key for batch in batches}
        for key in [key for key, future in self._started.items() if key not in wanted and future.cancel()]:
            del self._started[key]
        for batch in batches:
            if self._pool is not None and batch.key not in self._started:
                self._started[batch.key] = self._pool.submit(_run_in_worker, batch, self._options)

    def close(self) -> None:
        workers = set(multiprocessing.active_children()) - self._others
        for worker in workers:
            worker.terminate()
        for worker in workers:
            # One that is deep in z3 runs no signal handler. Its JVM ends when its input closes.
            if not wait([worker.sentinel], _SECONDS_TO_STOP):
                worker.kill()
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


_sparks: list[Spark] = []


def _start_worker(build: Build, patience: float, flags: Sequence[str]) -> None:
    def stop(number: int, frame: object) -> None:
        # A signal to the whole process group comes twice, and a second wait for the JVM would never end.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            for spark in _sparks:
                spark.close()
        finally:
            os._exit(0)

    Spark(build, patience=patience, family=_sparks, flags=flags)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, stop)


def _run_in_worker(batch: Batch, options: Options) -> list[CheckedCase]:
    with deep_recursion():
        return list(batch.run(_sparks[0], options))
