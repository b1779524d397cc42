"""The process that makes a class archive. It outlives the command that started it, and ends by itself."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

from filelock import Timeout

from verifier.errors import VerifierError
from verifier.ir.case import Case, Column, Table
from verifier.ir.layout import Buckets, Layout
from verifier.ir.types import DOUBLE, INT, STRING
from verifier.spark.archive_files import ArchiveFiles
from verifier.spark.cache import discard, lock_of
from verifier.spark.install import Installation
from verifier.spark.jvm import SparkDiedError, kill_every_jvm
from verifier.spark.session import Build, Execution, Setup, Spark
from verifier.spark.switches import NO_BROADCAST, sql_settings

_TIME_LIMIT = 900.0
_NICENESS = 10
_POLL_SECONDS = 0.1
_TABLES = (Table("t", (Column("a", INT, nullable=False), Column("d", DOUBLE), Column("s", STRING))),)
_ROWS = {"t": ((0, None, "a"), (1, 0.5, None))}
_REHEARSAL = (
    "SELECT CASE WHEN a IN (1, 2) OR d < rand(1) THEN CAST(6 / a AS STRING) ELSE upper(s) END FROM t WHERE a + 1 > 0",
    "SELECT x.a, count(DISTINCT y.d), rank() OVER (ORDER BY x.a), max(nullif(trim(y.s), 'a')) FROM t x LEFT JOIN t y "
    "ON x.a = y.a AND x.s LIKE 'a%' WHERE x.a IN (SELECT a FROM t EXCEPT SELECT 5) GROUP BY 1 ORDER BY 1 LIMIT 2",
)
_JOBS = (
    (Layout(), ()),
    (Layout("orc", partitions=("a",), cached=True), NO_BROADCAST + sql_settings("shuffle.partitions=2")),
    (Layout(buckets=Buckets(2, ("a",)), v2=True, hint="SHUFFLE_HASH"), sql_settings("sources.useV1SourceList=csv")),
)


def make_archive(installation: Installation, cache: Path, seconds: float = _TIME_LIMIT) -> None:
    """Unless it is there or another process is making it. No JVM can be started in this process afterwards."""
    if not cache.is_dir():
        return
    files = ArchiveFiles(installation)
    with contextlib.suppress(Timeout), lock_of(files.path, timeout=0):
        # The command's own temporary folder may go when the command ends.
        scratch = cache / f"scratch-{files.path.stem}"
        discard(scratch)
        scratch.mkdir()
        tempfile.tempdir = str(scratch)
        stopped, deadline = threading.Event(), time.monotonic() + seconds
        maker = threading.Thread(target=_make, args=(installation, files, scratch, stopped), daemon=True)
        try:
            maker.start()
            # If the cache is deleted, the lock goes with it, and another process may begin.
            while maker.is_alive() and time.monotonic() < deadline and scratch.is_dir():
                maker.join(_POLL_SECONDS)
        finally:
            stopped.set()
            kill_every_jvm()
            discard(scratch)


def _make(installation: Installation, files: ArchiveFiles, scratch: Path, stopped: threading.Event) -> None:
    files.copy_jars(scratch)
    if files.is_complete:
        return
    discard(files.path)
    draft, status = scratch / "draft.jsa", 1
    with Spark(Build(installation), patience=_TIME_LIMIT) as spark:
        try:
            jvm = spark.launch(files.classpath, [f"-XX:ArchiveClassesAtExit={draft}"])
            _rehearse(spark)
            status = jvm.finish()
        except SparkDiedError:
            return
        except VerifierError:
            pass
    # A JVM that was killed says nothing of what this Java can do, so a later run tries again.
    if stopped.is_set() or status < 0:
        return
    if status != 0 or not draft.exists():
        discard(draft)
        draft.touch()
    files.publish(draft)


def _rehearse(spark: Spark) -> None:
    for query in _REHEARSAL:
        case = Case(query, _TABLES)
        spark.statement(query, Setup())
        spark.plan("0/unoptimized", case, Setup(), optimize=False).wait()
        spark.plan("0/optimized", case, Setup(), optimize=True, watch=["*"]).wait()
        spark.run(case, [Execution("0/unoptimized"), Execution("0/optimized", interpret=False)], [_ROWS]).wait()
        for layout, settings in _JOBS:
            spark.query(Case(query, (replace(_TABLES[0], layout=layout),), settings), _ROWS, Setup())


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.nice(_NICENESS)
    jars, version, folder = sys.argv[1:]
    make_archive(Installation(Path(jars), version), Path(folder))
