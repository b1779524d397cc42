"""One seed gives one result, however the work is spread."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pyspark
import pytest

from tests.processes import processes
from verifier.campaign import shard_file
from verifier.campaign.schedule import Extent
from verifier.commands.check import Request, check
from verifier.commands.cluster import WantedSpark
from verifier.errors import VerifierError
from verifier.report import json_file
from verifier.rules import BUILT_IN
from verifier.spark.install import find_spark

SEED = 3
REQUEST = Request(("in-coalescing",), mutant="raising-members", extent=Extent(60))
ARGS = ("check", "in-coalescing", "--mutant", "raising-members", "--examples", "60", "--seed", SEED, "--json")


def gist(text):
    report = json.loads(text)
    findings = [(f["id"], f["status"], f["count"], f["sql"]) for f in report["findings"]]
    return report["outcome"], report["rules"], findings


@pytest.fixture(scope="module")
def alone(run):
    expected = gist(json_file.render(run(check, REQUEST, seed=SEED)))
    assert expected[0] == "failed"
    return expected


@pytest.fixture(scope="module")
def records(run):
    return [run(check, replace(REQUEST, extent=Extent(60, shard=(i, 2))), seed=SEED).shard for i in (1, 2)]


def store(folder, records):
    for i, record in enumerate(records):
        (folder / "shards" / str(i)).mkdir(parents=True)
        (folder / "shards" / str(i) / "shard.json").write_text(record)


@pytest.mark.slow
def test_two_jobs(run, alone):
    assert gist(json_file.render(run(check, REQUEST, seed=SEED, jobs=2))) == alone


@pytest.mark.slow
def test_shards(command, tmp_path, records, alone):
    store(tmp_path, records)
    merged = command("merge", "shards", "--json", env={"PATH": "", "JAVA_HOME": ""})
    assert (merged.returncode, gist(merged.stdout)) == (1, alone)


def of_another_seed(record):
    shard = shard_file.parse(record, "")
    return shard_file.render(replace(shard, run={**shard.run, "--seed": "4"}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda one, two: [one], "missing: 2/2"),
        (lambda one, two: [one, two, two], "given twice"),
        (lambda one, two: [one, of_another_seed(two)], "different runs: --seed is 3"),
        (lambda one, two: [one, two[:-9]], "damaged"),
    ],
)
def test_merge_refuses(command, tmp_path, records, choose, message):
    store(tmp_path, choose(*records))
    refused = command("merge", "shards")
    assert (refused.returncode, message in refused.stderr) == (2, True), refused.stderr


@pytest.mark.thorough
def test_a_local_cluster(command, alone):
    done = command(*ARGS, "--cluster", "local-cluster[2,1,1024]")
    assert gist(done.stdout) == alone, done.stderr


@pytest.mark.thorough
def test_a_cluster_gets_its_settings_and_its_shards_get_theirs(command, tmp_path):
    (tmp_path / "events").mkdir()
    for_the_cluster = ["spark.eventLog.enabled=true", f"spark.eventLog.dir={tmp_path / 'events'}"]
    switched_off = f"{BUILT_IN['in-coalescing'].switch}=false"
    flags = [word for setting in (*for_the_cluster, switched_off) for word in ("--conf", setting)]
    done = command("check", "in-coalescing", "--examples", 5, "--cluster", "local[1]", *flags)
    assert (done.returncode, "never fired" in done.stdout) == (3, True), done.stderr
    assert list((tmp_path / "events").iterdir())


def test_a_worker_uses_its_own_spark_only_if_that_is_the_one_asked_for(tmp_path):
    installed = find_spark()
    elsewhere = replace(WantedSpark.of(installed), installation=replace(installed, jars=tmp_path / "absent"))
    assert elsewhere.on_this_machine() == installed
    with pytest.raises(VerifierError, match=r"lacks the Spark .* that was asked for"):
        replace(elsewhere, digest="of a patched build").on_this_machine()


@pytest.fixture
def standalone(tmp_path):
    """A master and two workers on loopback. Gives its URL, and the workers."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, home, started = f"spark://127.0.0.1:{port}", Path(pyspark.__file__).parent, []
    environment = {**os.environ, "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_DAEMON_MEMORY": "512m"}
    environment |= {"SPARK_LOCAL_DIRS": str(tmp_path), "PYSPARK_PYTHON": sys.executable}

    def start(role, *args):
        words = ["bash", home / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        words += ["--host", "127.0.0.1", "--webui-port", "0", *map(str, args)]
        started.append(subprocess.Popen(words, env=environment, cwd=tmp_path, start_new_session=True, **quiet))

    (tmp_path / "master.conf").write_text("spark.master.rest.enabled false")
    try:
        start("Master", "--port", port, "--properties-file", tmp_path / "master.conf")
        for number in range(2):
            start("Worker", "--cores", 1, "--memory", "1g", "--work-dir", tmp_path / f"work{number}", url)
        yield url, started[1:]
    finally:
        for process in started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def is_running_a_shard(worker):
    running, family = processes(), {worker.pid}
    while more := {pid for pid, process in running.items() if process.parent in family} - family:
        family |= more
    return any(pid in family and "verifier.Main" in process.command for pid, process in running.items())


@pytest.mark.thorough
def test_a_standalone_cluster_that_loses_a_worker(command, standalone, alone):
    url, workers = standalone
    process = command(*ARGS, "--cluster", url, "--jobs", 2, wait=False)
    while not (busy := [worker for worker in workers if is_running_a_shard(worker)]):
        assert process.poll() is None, process.communicate()
        time.sleep(0.5)
    os.killpg(busy[0].pid, signal.SIGKILL)
    output, errors = process.communicate()
    assert gist(output) == alone, errors
