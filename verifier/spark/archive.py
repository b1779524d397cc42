"""An archive of the classes that Spark loads, which the JVM maps in place of reading them. It halves the start-up."""

from __future__ import annotations

import contextlib
import subprocess
import threading

from filelock import Timeout

from verifier.errors import VerifierError
from verifier.ir.case import Case, Column, Table
from verifier.ir.types import DOUBLE, INT, STRING
from verifier.spark.cache import discard, is_sealed, lock_of, publish
from verifier.spark.compiler import archive_path
from verifier.spark.install import Installation
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Build, Execution, Setup, Spark

_PATIENCE = 180.0
_TABLES = (Table("t", (Column("a", INT, nullable=False), Column("d", DOUBLE), Column("s", STRING))),)
_ROWS = {"t": ((0, None, "a"), (1, 0.5, None))}
_REHEARSAL = (
    "SELECT CASE WHEN a IN (1, 2) OR d < rand(1) THEN CAST(6 / a AS STRING) ELSE upper(s) END FROM t WHERE a + 1 > 0",
    "SELECT x.a, count(DISTINCT y.d), rank() OVER (ORDER BY x.a), max(nullif(trim(y.s), 'a')) FROM t x LEFT JOIN t y "
    "ON x.a = y.a AND x.s LIKE 'a%' WHERE x.a IN (SELECT a FROM t EXCEPT SELECT 5) GROUP BY 1 ORDER BY 1 LIMIT 2",
)


class Archiver:
    """Makes the archive beside the run, unless it is there or another process is making it."""

    def __init__(self, installation: Installation) -> None:
        self._path = archive_path(installation)
        self._draft = self._path.with_suffix(".draft")
        flags = (f"-XX:ArchiveClassesAtExit={self._draft}",)
        self._spark = Spark(Build(installation), patience=_PATIENCE, flags=flags)
        self._stopped = False
        self._thread = threading.Thread(target=self._make, daemon=True)
        if not is_sealed(self._path, thorough=False):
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
        with contextlib.suppress(Timeout, OSError), lock_of(self._path, timeout=0):
            if is_sealed(self._path, thorough=False):
                return
            discard(self._path)
            discard(self._draft)
            with self._spark, contextlib.suppress(VerifierError, SparkDiedError, subprocess.TimeoutExpired, ValueError):
                self._rehearse()
                if self._spark.start().finish() == 0 and self._draft.exists():
                    self._publish()
            self._draft.unlink(missing_ok=True)
            # An empty file says that this Java cannot make one.
            if not self._stopped and not self._path.exists():
                self._draft.touch()
                publish(self._draft, self._path)

    def _publish(self) -> None:
        for outdated in self._path.parent.glob(f"{self._path.name.rpartition('-')[0]}-*.jsa"):
            outdated.unlink()
            discard(outdated.with_suffix(".seal"))
        publish(self._draft, self._path)

    def _rehearse(self) -> None:
        spark = self._spark
        for query in _REHEARSAL:
            case = Case(query, _TABLES)
            spark.statement(query, Setup())
            spark.plan("0/written", case, Setup(), optimize=False).wait()
            spark.plan("0/optimized", case, Setup(), optimize=True, watch=["*"]).wait()
            spark.run(case, [Execution("0/written"), Execution("0/optimized", interpret=False)], [_ROWS]).wait()
            spark.query(case, _ROWS, Setup())
