"""Works through items in this process and, once enough work is left, in others too. Results keep the items' order."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from verifier.campaign.worker_process import WorkerDiedError, WorkerProcess
from verifier.spark.session import Spark

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_FOR_A_WORKER = 20.0
"""The work that must be left for each worker, if it is to pay for starting and warming a JVM."""
_WARM_UP_SECONDS = 4.0
"""What a cold JVM adds to the first items. It says nothing of the pace of the rest."""
_READ_AHEAD = 32
"""For each worker, of items that are made on demand."""
_POLL_SECONDS = 0.25


@dataclass(eq=False)
class _Slot(Generic[Item, Result]):
    item: Item
    is_portable: bool
    is_taken: bool = False
    outcome: Future[Result] = field(default_factory=Future)


class ParallelMap(Generic[Item, Result]):
    """This process is one of the jobs. It also does again whatever fails in a worker, so errors are raised here."""

    def __init__(
        self,
        spark: Spark,
        jobs: int,
        here: Callable[[Item], Result],
        in_worker: Callable[[Spark], Callable[[Item], Result]],
        is_portable: Callable[[Item], bool] = lambda item: True,
    ) -> None:
        """`in_worker` is pickled, and makes a worker's own `here`. Only portable items are sent to workers."""
        self._spark, self._most_workers = spark, jobs - 1
        self._here, self._in_worker, self._is_portable = here, in_worker, is_portable
        self._slots = deque[_Slot[Item, Result]]()
        self._changed = threading.Condition()
        self._processes: list[WorkerProcess] = []
        self._closed = threading.Event()
        self._began, self._done = time.monotonic(), 0

    def __enter__(self) -> ParallelMap[Item, Result]:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        for process in self._processes:
            process.ask_to_stop()
        for process in self._processes:
            process.wait_or_kill()

    def results(self, items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
        """An error, whether of making an item or of working on it, is raised after the results before it."""
        ahead = len(items) if isinstance(items, Sized) else 1 + _READ_AHEAD * self._most_workers
        unread, error = iter(items), None
        if self._most_workers:
            threading.Thread(target=self._start_workers, daemon=True).start()
        while True:
            try:
                for item in islice(unread, ahead - len(self._slots)):
                    self._add(item)
            except Exception as raised:
                unread, error = iter(()), raised
            if not self._slots:
                break
            slot = self._finished_first()
            yield slot.item, slot.outcome.result()
        if error:
            raise error

    def _add(self, item: Item) -> None:
        with self._changed:
            self._slots.append(_Slot(item, self._is_portable(item)))
            self._changed.notify_all()

    def _finished_first(self) -> _Slot[Item, Result]:
        """While a worker has the first item, this process takes later ones, unless one of those has failed."""
        first, has_failed = self._slots[0], False
        while True:
            with self._changed:
                if first.outcome.done():
                    return self._slots.popleft()
                slot = next((slot for slot in ([first] if has_failed else self._slots) if not slot.is_taken), None)
                if slot is None:
                    self._changed.wait()
                    continue
                slot.is_taken = True
            try:
                self._finish(slot, self._here(slot.item))
            except Exception as error:
                slot.outcome.set_exception(error)
                has_failed = True

    def _finish(self, slot: _Slot[Item, Result], result: Result) -> None:
        with self._changed:
            slot.outcome.set_result(result)
            self._done += slot.is_portable
            self._changed.notify_all()

    def _start_workers(self) -> None:
        """In a thread, so that one long item does not keep the others waiting. Without a worker, the run is slower."""
        with suppress(OSError):
            while len(self._processes) < self._most_workers and not self._closed.wait(_POLL_SECONDS):
                with self._changed:
                    if not self._closed.is_set() and self._another_worker_pays():
                        self._processes.append(WorkerProcess(self._spark))
                        threading.Thread(target=self._feed, args=(self._processes[-1],), daemon=True).start()

    def _another_worker_pays(self) -> bool:
        # The first item is this process's next, so a single one never gets a worker.
        spare = sum(slot.is_portable and not slot.is_taken for slot in islice(self._slots, 1, None))
        pace = max(0.0, time.monotonic() - self._began - _WARM_UP_SECONDS) / (self._done + 1)
        workers = len(self._processes) + 1
        return spare >= workers and spare * pace >= workers * _SECONDS_FOR_A_WORKER

    def _feed(self, process: WorkerProcess) -> None:
        # It takes no item until its JVM is up, so nothing waits for that.
        with suppress(Exception):
            process.run(partial(_prepare, self._in_worker))
            while slot := self._take_for_worker():
                try:
                    self._finish(slot, process.run(partial(_work_on, slot.item)))
                except WorkerDiedError:
                    self._hand_back(slot)
                    return
                except Exception:
                    self._hand_back(slot)

    def _take_for_worker(self) -> _Slot[Item, Result] | None:
        with self._changed:
            while not self._closed.is_set():
                if slot := next((slot for slot in self._slots if slot.is_portable and not slot.is_taken), None):
                    slot.is_taken = True
                    return slot
                self._changed.wait()
        return None

    def _hand_back(self, slot: _Slot[Item, Result]) -> None:
        with self._changed:
            slot.is_taken = slot.is_portable = False
            self._changed.notify_all()


_work: dict[Spark, Callable[[Any], Any]] = {}
"""In a worker. It is kept from item to item, with whatever it has cached."""


def _prepare(make: Callable[[Spark], Callable[[Item], Result]], spark: Spark) -> None:
    spark.start()
    _work[spark] = make(spark)


def _work_on(item: object, spark: Spark) -> Any:
    return _work[spark](item)
