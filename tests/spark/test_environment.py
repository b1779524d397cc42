"""A damaged cache, and a Java that is set up for other programs."""

import os
import shutil
import zipfile
from pathlib import Path
from time import sleep

import pytest

from tests.processes import mentioning, wait_until
from verifier.errors import VerifierError
from verifier.spark import cache
from verifier.spark.archive_files import ArchiveFiles
from verifier.spark.cache_keys import content_digest
from verifier.spark.compiler import bridge_jar, compile_jar
from verifier.spark.install import Installation, java_for
from verifier.triage import baseline

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[:60] + bytes(40) + data[100:],
}


@pytest.mark.thorough
def test_a_damaged_jar_is_compiled_again(pool, tmp_path, monkeypatch):
    monkeypatch.setenv("VERIFIER_CACHE", str(tmp_path / "cache"))
    (tmp_path / "A.scala").write_text("object A")
    jar = compile_jar("a", [tmp_path / "A.scala"], pool.installation)
    whole = jar.read_bytes()
    for damage in DAMAGE.values():
        jar.write_bytes(damage(whole))
        assert not cache.is_whole_jar(jar)
    assert "A.class" in zipfile.ZipFile(compile_jar("a", [tmp_path / "A.scala"], pool.installation)).namelist()
    assert cache.is_whole_jar(jar)


def test_a_fresh_install_of_the_same_spark_finds_what_was_compiled(pool, tmp_path):
    fresh = tmp_path / "jars"
    fresh.mkdir()
    first, *others = pool.installation.classpath
    shutil.copyfile(first, fresh / first.name)
    for jar in others:
        (fresh / jar.name).symlink_to(jar)
    again = Installation(fresh, pool.installation.version)
    assert bridge_jar(again) == bridge_jar(pool.installation)
    assert ArchiveFiles(again).path == ArchiveFiles(pool.installation).path


def test_a_key_follows_the_content_of_a_file_and_not_its_time(tmp_path, monkeypatch):
    monkeypatch.setenv("VERIFIER_CACHE", str(tmp_path / "cache"))
    jar, keys = tmp_path / "a.jar", []
    for content, time in ((b"old", 1), (b"old", 2), (b"new", 2)):
        jar.write_bytes(content)
        os.utime(jar, (time, time))
        keys.append(content_digest([jar]))
        sleep(0.02)  # For the file system's clock to move on.
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("how", DAMAGE)
def test_a_seal_shows_damage(tmp_path, how):
    path = tmp_path / "classes.jsa"
    (tmp_path / "draft").write_bytes(b"x" * 1000)
    cache.publish(tmp_path / "draft", path)
    os.utime(path, (0, 0))
    assert cache.is_sealed(path, thorough=False)
    path.write_bytes(DAMAGE[how](path.read_bytes()))
    assert not cache.is_sealed(path, thorough=False)


@pytest.mark.thorough
def test_a_run_rebuilds_all_of_a_damaged_cache(command, tmp_path):
    env = {"VERIFIER_CACHE": str(tmp_path / "cache")}

    def audit_and_wait_for_the_archive():
        assert command("audit", "trim", env=env).returncode == 0
        wait_until(lambda: not mentioning(tmp_path / "cache"), 900, "the archiver did not end")

    audit_and_wait_for_the_archive()
    for path in filter(Path.is_file, list((tmp_path / "cache").rglob("*"))):
        data = path.read_bytes()
        path.unlink()
        path.write_bytes(DAMAGE["cut short"](data))
    audit_and_wait_for_the_archive()
    assert [cache.is_sealed(path) and path.stat().st_size > 0 for path in (tmp_path / "cache").glob("*.jsa")] == [True]


def test_options_for_other_java_programs_do_not_stop_ours(command):
    env = {"JAVA_TOOL_OPTIONS": "-XX:+UseG1GC -Xms4g -Dacme=1", "_JAVA_OPTIONS": "-XX:+UseParallelGC -Xmx64m"}
    result = command("prove", "a", "a", "--schema", "a INT", env=env)
    assert result.returncode == 0, result.stderr


def test_a_java_too_new_for_the_spark_is_named(tmp_path, monkeypatch):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!{shutil.which('sh')}\necho 'openjdk version \"25.0.2\"' >&2\n")
    java.chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert java_for(Installation(tmp_path, "4.3.0")) == java
    with pytest.raises(VerifierError, match=r"Java 25, which is too new for Spark 3\.5\.0"):
        java_for(Installation(tmp_path, "3.5.0"))


ENTRY = '"id": "a", "kind": "b", "blame": "c", "cause": "d"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000, "not a baseline"),
        ('{"format": "1", "known": []}', "not a baseline"),
        ('{"format": 1, "known": {}}', "not a baseline"),
        ('{"format": 1, "known": [null]}', "entry 1 is not an object"),
        ('{"format": 1, "known": [{' + ENTRY + ', "statements": "SELECT 1"}]}', '"statements"'),
        ('{"format": 1, "known": [{' + ENTRY + ', "statements": [1]}]}', '"statements"'),
        ('{"format": 1, "known": [{' + ENTRY.replace('"c"', "[]") + ', "statements": ["x"]}]}', '"blame"'),
    ],
    ids=range(7),
)
def test_a_damaged_baseline_is_refused(text, message):
    with pytest.raises(VerifierError, match=message):
        baseline.parse(text, "known.json")
