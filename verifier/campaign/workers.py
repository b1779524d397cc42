"""Runs batches, in this process or ahead of need in others. Either way they give the same results in the same order."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from queue import SimpleQueue
from typing import Protocol

from verifier.campaign.batches import CheckedCase, Runner
from verifier.campaign.options import Options
from verifier.campaign.order import SMALL_BATCH, Order
from verifier.campaign.worker_process import WorkerProcess
from verifier.oracles.economy import Economy
from verifier.oracles.subject import Scope, Subject
from verifier.progress import silent
from verifier.spark.session import Spark
from verifier.strategies.cases import Example

_LEAST_SHARE = 1 / 16


class Source(Protocol):
    def __call__(self, spark: Spark, order: Order) -> Iterable[Example]: ...


@dataclass(frozen=True)
class Batch:
    subject: Subject
    source: Source
    number: int
    size: int
    start: int = 0
    deadline: float = math.inf
    """By the wall clock, which workers share. No case is begun after it, but for a subject's first."""

    @property
    def key(self) -> tuple[str, int]:
        return self.subject.name, self.number

    def run(self, spark: Spark, options: Options) -> Iterator[CheckedCase]:
        runner = Runner(spark, self.subject, options.modes, options.question, self._economy)
        return runner.run(self._examples(spark, options))

    @property
    def _economy(self) -> Economy:
        """A named rule's small batches, which are all that it gets by default, all get generated code."""
        share = min(max(SMALL_BATCH / self.size, _LEAST_SHARE), 1)
        return Economy(share, spares_code=share < 1 or self.subject.scope is not Scope.RULE)

    def _examples(self, spark: Spark, options: Options) -> Iterator[Example]:
        if self.start and time.time() > self.deadline:
            return
        order = Order(options.seed, *self.key, self.start, self.size, options.modes, options.question)
        for example in self.source(spark, order):
            yield example
            if time.time() > self.deadline:
                return

    def run_whole(self, spark: Spark, options: Options) -> list[CheckedCase]:
        return list(self.run(spark, options))


class Workers:
    """This process is one of the jobs. It minimizes too, and takes a batch whenever it would have to wait."""

    def __init__(self, spark: Spark, options: Options) -> None:
        self._spark, self._options = spark, replace(options, progress=silent)
        self._started: dict[tuple[str, int], Future[list[CheckedCase]]] = {}
        self._most_processes = options.jobs - 1
        self._processes: list[WorkerProcess] = []
        self._idle = SimpleQueue[WorkerProcess]()
        # Each thread waits for one process. Batches queue up here, so one can be withdrawn until it starts.
        self._threads = ThreadPoolExecutor(self._most_processes) if self._most_processes else None

    def results(self, batch: Batch, likely_next: Sequence[Batch]) -> Iterable[CheckedCase]:
        future = self._started.pop(batch.key, None)
        self._hand_out(likely_next)
        if future is None or future.cancel():
            return batch.run(self._spark, self._options)
        for later in likely_next:
            if not future.done() and self._started[later.key].cancel():
                self._started[later.key] = own = Future[list[CheckedCase]]()
                own.set_running_or_notify_cancel()
                own.set_result(later.run_whole(self._spark, self._options))
        return future.result()

    def has_begun(self, key: tuple[str, int]) -> bool:
        """Whether that batch is under way or done, and waits to be taken."""
        return key in self._started and (self._started[key].running() or self._started[key].done())

    def _hand_out(self, batches: Sequence[Batch]) -> None:
        wanted = {batch.key for batch in batches}
        for key in [key for key, future in self._started.items() if key not in wanted and future.cancel()]:
            del self._started[key]
        for batch in batches:
            if self._threads is not None and batch.key not in self._started:
                if len(self._processes) < self._most_processes:
                    self._processes.append(WorkerProcess(self._spark))
                    self._idle.put(self._processes[-1])
                self._started[batch.key] = self._threads.submit(self._run_in_worker, batch)

    def _run_in_worker(self, batch: Batch) -> list[CheckedCase]:
        process = self._idle.get()
        try:
            return process.run(partial(batch.run_whole, options=self._options))
        finally:
            self._idle.put(process)

    def close(self) -> None:
        if self._threads is not None:
            self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.ask_to_stop()
        for process in self._processes:
            process.wait_or_kill()
