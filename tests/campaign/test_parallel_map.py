import os
import signal
import time
from functools import partial

import pytest

from tests.processes import processes, wait_until
from verifier.campaign import parallel_map
from verifier.campaign.parallel_map import ParallelMap
from verifier.smt.prove.isolation import isolated

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")

PATIENCE = 180


@pytest.fixture
def eager(monkeypatch):
    """Any work pays for a worker."""
    monkeypatch.setattr(parallel_map, "_SECONDS_FOR_A_WORKER", 0)


def children():
    return {pid for pid, p in processes().items() if p.parent == os.getpid() and "worker_process" in p.command}


def hang(folder):
    (folder / "pid.part").write_text(str(os.getpid()))
    (folder / "pid.part").rename(folder / "solver")
    time.sleep(PATIENCE)


def act(folder, item):
    (folder / item).touch()
    if item == "raises":
        raise LookupError(item)
    if item == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "solves":
        isolated(partial(hang, folder), PATIENCE)
    return "worker"


def actor(folder, spark):
    return partial(act, folder)


def here_after(path):
    def here(item):
        wait_until(path.exists, PATIENCE, "no worker took its item")
        return "here"

    return here


@pytest.mark.slow
def test_results_keep_their_order_and_what_fails_in_a_worker_is_done_here(spark, eager, tmp_path):
    items = ["first", "plain", "raises", "stays", "after", "dies", "last"]
    with ParallelMap(spark, 2, here_after(tmp_path / "dies"), partial(actor, tmp_path), "stays".__ne__) as parallel:
        results = list(parallel.results(iter(items)))
    assert results == [(item, "worker" if item in ("plain", "after") else "here") for item in items]
    assert not (tmp_path / "stays").exists()
    assert children() == set()


@pytest.mark.thorough
def test_an_interrupt_ends_a_worker_and_the_solver_that_it_forked(spark, eager, tmp_path):
    def interrupted(item):
        here_after(tmp_path / "solver")(item)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), ParallelMap(spark, 2, interrupted, partial(actor, tmp_path)) as parallel:
        list(parallel.results(["first", "solves"]))
    solver = processes().get(int((tmp_path / "solver").read_text()))
    assert children() == set()
    assert solver is None or "defunct" in solver.command


@pytest.mark.parametrize(("items", "seconds_that_pay"), [(["only", "stays"], 0), (["first", "second"], 20)])
def test_one_item_or_little_work_gets_no_worker(spark, monkeypatch, tmp_path, items, seconds_that_pay):
    def workers_seen(item):
        time.sleep(0.1)
        return children()

    monkeypatch.setattr(parallel_map, "_SECONDS_FOR_A_WORKER", seconds_that_pay)
    monkeypatch.setattr(parallel_map, "_POLL_SECONDS", 0.01)
    with ParallelMap(spark, 4, workers_seen, partial(actor, tmp_path), "stays".__ne__) as parallel:
        assert [seen for _, seen in parallel.results(items)] == [set(), set()]


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("texts", [["1", "2", "x", "4"], ["1", "2", None, "4"]], ids=["working", "reading"])
def test_an_error_comes_after_the_results_before_it(spark, jobs, texts):
    seen = []
    with pytest.raises((ValueError, TypeError)), ParallelMap(spark, jobs, int, None) as parallel:
        seen.extend(number for _, number in parallel.results(map(str.strip, texts)))
    assert seen == [1, 2]
