import os
import signal
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
import z3

from tests.processes import processes, wait_until
from verifier.campaign.options import Options
from verifier.campaign.workers import Batch, Workers
from verifier.errors import VerifierError, crash_message
from verifier.oracles.subject import Subject
from verifier.spark.session import Setup

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")

SUBJECT = Subject("any", (), Setup())
PATIENCE = 120


def nothing(spark, *asked):
    return []


def sleeps(spark):
    time.sleep(10 * PATIENCE)


def factors(spark):
    """Stays inside z3, where Python runs no signal handler."""
    x, y = (z3.ZeroExt(128, z3.BitVec(name, 128)) for name in "xy")
    z3.solve(x * y == 2**255 - 19)


def restarts_spark_for_ever(spark):
    while True:
        spark.start().process.wait()
        spark.close()


def raises(spark):
    raise LookupError("no such shape")


def prints(spark):
    os.write(1, b"a library's chatter\n")


@dataclass(frozen=True)
class InWorker:
    """A source of no examples. It tells which process took it, and then acts."""

    folder: Path
    act: object
    starts_spark: bool = False

    def __call__(self, spark, *asked):
        if self.starts_spark:
            spark.start()
        (self.folder / "pid.part").write_text(str(os.getpid()))
        (self.folder / "pid.part").rename(self.folder / "pid")
        self.act(spark)
        return []


def batch(number, source=nothing):
    return Batch(SUBJECT, source, number, size=1)


def hand_out(workers, *batches):
    """Any batch that was handed out before, and is not among these, is withdrawn."""
    assert list(workers.results(batch(-1), batches)) == []


def pid_once_taken(folder):
    wait_until((folder / "pid").exists, PATIENCE, "no worker took the batch")
    return int((folder / "pid").read_text())


@pytest.fixture
def workers(spark):
    with closing(Workers(spark, Options(jobs=2))) as workers:
        yield workers


def test_a_worker_that_dies_is_a_clear_error(workers, tmp_path):
    busy = batch(0, InWorker(tmp_path, sleeps))
    hand_out(workers, busy)
    os.kill(pid_once_taken(tmp_path), signal.SIGKILL)
    with pytest.raises(VerifierError, match="A worker process died"):
        workers.results(busy, [])


def test_closing_after_batches_were_withdrawn_is_silent(workers, tmp_path, capfd):
    hand_out(workers, batch(0, InWorker(tmp_path, sleeps)), *map(batch, range(1, 9)))
    pid = pid_once_taken(tmp_path)
    hand_out(workers)
    workers.close()
    assert (pid in processes(), capfd.readouterr().err) == (False, "")


@pytest.mark.slow
@pytest.mark.parametrize("act", [factors, restarts_spark_for_ever])
def test_a_closed_worker_leaves_no_jvm_and_no_file(workers, tmp_path, monkeypatch, capfd, act):
    with tempfile.TemporaryDirectory() as scratch:
        monkeypatch.setenv("TMPDIR", scratch)
        hand_out(workers, batch(0, InWorker(tmp_path, act, starts_spark=True)))
        pid = pid_once_taken(tmp_path)
        assert any(scratch in process.command for process in processes().values())
        workers.close()
        files = list(Path(scratch).iterdir())
        left = [process for other, process in processes().items() if other == pid or scratch in process.command]
    assert (files, left, capfd.readouterr().err) == ([], [], "")


@pytest.mark.slow
def test_a_worker_that_does_not_stop_is_killed(workers, tmp_path):
    hand_out(workers, batch(0, InWorker(tmp_path, sleeps)))
    pid = pid_once_taken(tmp_path)
    os.kill(pid, signal.SIGSTOP)
    workers.close()
    assert pid not in processes()


def test_a_worker_is_outside_the_process_group_that_ctrl_c_reaches(workers, tmp_path):
    hand_out(workers, batch(0, InWorker(tmp_path, sleeps)))
    assert os.getpgid(pid_once_taken(tmp_path)) != os.getpgid(0)


def test_a_crash_in_a_worker_is_raised_here_with_its_place(workers, tmp_path):
    crashing = batch(0, InWorker(tmp_path, raises))
    hand_out(workers, crashing)
    assert pid_once_taken(tmp_path) != os.getpid()
    with pytest.raises(LookupError, match="no such shape") as raised:
        workers.results(crashing, [])
    assert "in raises" in crash_message(raised.value)


def test_what_a_worker_prints_is_kept_out_of_its_results_and_of_the_json(workers, tmp_path, capfd):
    printing = batch(0, InWorker(tmp_path, prints))
    hand_out(workers, printing)
    pid_once_taken(tmp_path)
    assert workers.results(printing, []) == []
    assert capfd.readouterr() == ("", "a library's chatter\n")
