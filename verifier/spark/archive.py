"""An archive of the classes that Spark loads, which the JVM maps in place of reading them. It halves the start-up."""

from __future__ import annotations

import contextlib
import subprocess
import threading
from dataclasses import replace

from filelock import Timeout

from verifier.errors import VerifierError
from verifier.ir.case import Case, Column, Table
from verifier.ir.layout import Buckets, Layout
from verifier.ir.types import DOUBLE, INT, STRING
from verifier.spark.archive_files import ArchiveFiles
from verifier.spark.cache import discard, lock_of
from verifier.spark.install import Installation
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Build, Execution, Setup, Spark
from verifier.spark.switches import NO_BROADCAST, sql_settings

_PATIENCE = 180.0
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


class Archiver:
    """Makes the archive beside the run, unless it is there or another process is making it."""

    def __init__(self, installation: Installation) -> None:
        self._files = ArchiveFiles(installation)
        self._draft = self._files.path.with_suffix(".draft")
        self._spark = Spark(Build(installation), patience=_PATIENCE)
        self._stopped = False
        self._thread = threading.Thread(target=self._make, daemon=True)
        if not self._files.is_complete:
            self._thread.start()

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive()

    def wait(self) -> None:
        while self.is_busy:
            self._thread.join(0.2)

    def stop(self) -> None:
        self._stopped = True
        while self.is_busy:
            self._spark.close()
            self._thread.join(0.05)

    def _make(self) -> None:
        files = self._files
        with contextlib.suppress(Timeout, OSError), lock_of(files.path, timeout=0):
            files.copy_jars()
            if files.is_complete or self._stopped:
                return
            discard(files.path)
            discard(self._draft)
            with self._spark, contextlib.suppress(VerifierError, SparkDiedError, subprocess.TimeoutExpired, ValueError):
                jvm = self._spark.launch(files.classpath, [f"-XX:ArchiveClassesAtExit={self._draft}"])
                self._rehearse()
                if jvm.finish() == 0 and self._draft.exists():
                    files.publish(self._draft)
            self._draft.unlink(missing_ok=True)
            if not self._stopped and not files.path.exists():
                self._draft.touch()
                files.publish(self._draft)

    def _rehearse(self) -> None:
        spark = self._spark
        for query in _REHEARSAL:
            case = Case(query, _TABLES)
            spark.statement(query, Setup())
            spark.plan("0/unoptimized", case, Setup(), optimize=False).wait()
            spark.plan("0/optimized", case, Setup(), optimize=True, watch=["*"]).wait()
            spark.run(case, [Execution("0/unoptimized"), Execution("0/optimized", interpret=False)], [_ROWS]).wait()
            for layout, settings in _JOBS:
                spark.query(Case(query, (replace(_TABLES[0], layout=layout),), settings), _ROWS, Setup())
