"""The process that makes the class archive, which no command waits for."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.processes import mentioning, wait_until
from verifier.campaign.spark_pool import SparkPool
from verifier.spark.archive import Archiver
from verifier.spark.archive_files import ArchiveFiles
from verifier.spark.cache import lock_of
from verifier.spark.compiler import bridge_jar

PATIENCE = 300


@pytest.fixture
def cache(pool, tmp_path_factory, monkeypatch):
    """It has the bridge, and no archive."""
    folder = tmp_path_factory.mktemp("cache")
    shutil.copy2(bridge_jar(pool.installation), folder)
    monkeypatch.setenv("VERIFIER_CACHE", str(folder))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


def under_way(installation, cache):
    archiver = Archiver(installation)
    archiver.start()
    wait_until(lambda: any("verifier.Main" in words for words in mentioning(cache)), PATIENCE, "no JVM started")
    return archiver


def leftovers(cache):
    return [*mentioning(cache), *cache.glob("*.jsa"), *cache.glob("scratch-*")]


@pytest.mark.slow
def test_a_stopped_archiver_leaves_nothing_half_made(pool, cache):
    archiver = under_way(pool.installation, cache)
    assert os.getsid(archiver.process.pid) != os.getsid(0)
    archiver.stop()
    assert leftovers(cache) == []


@pytest.mark.thorough
def test_it_ends_when_its_cache_is_deleted(pool, cache):
    archiver = under_way(pool.installation, cache)
    shutil.rmtree(cache, ignore_errors=True)
    archiver.process.wait(PATIENCE)
    assert leftovers(cache) == []


@pytest.mark.thorough
def test_it_gives_up_at_its_time_limit(pool, cache):
    script = "import sys, pathlib, verifier.spark.archive_process as p, verifier.spark.install as i\n"
    script += "p.make_archive(i.find_spark(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]), seconds=2)"
    subprocess.run([sys.executable, "-c", script, pool.installation.jars, cache], check=True, timeout=PATIENCE)
    assert leftovers(cache) == []


@pytest.mark.thorough
def test_it_leaves_the_archive_to_a_process_that_has_the_lock(pool, cache):
    archiver, files = Archiver(pool.installation), ArchiveFiles(pool.installation)
    with lock_of(files.path):
        archiver.start()
        assert archiver.process.wait(PATIENCE) == 0
    assert not files.folder.exists()


def test_none_starts_after_an_interrupt_or_for_an_archive_that_is_there(pool, cache, tmp_path):
    with pytest.raises(KeyboardInterrupt), SparkPool(pool.installation) as own:
        own.spark()
        raise KeyboardInterrupt
    assert mentioning(cache) == []
    (cache / "empty").touch()
    files = ArchiveFiles(pool.installation)
    files.copy_jars(tmp_path)
    files.publish(cache / "empty")
    archiver = Archiver(pool.installation)
    archiver.start()
    assert archiver.process is None


@pytest.mark.thorough
def test_a_short_command_ends_first_and_the_archive_is_still_made(pool, cache, command, tmp_path):
    files = ArchiveFiles(pool.installation)
    done = command("prove", "a", "a", "--schema", "a INT", "--spark-home", pool.installation.jars)
    assert (done.returncode, files.is_complete, bool(mentioning(cache))) == (0, False, True), done.stderr
    wait_until(lambda: not mentioning(cache), 900, "the archiver did not end")
    assert files.is_usable
    assert [*(tmp_path / "tmp").iterdir(), *cache.glob("scratch-*")] == []
