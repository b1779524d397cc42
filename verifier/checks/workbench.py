"""The Sparks that a job uses: one JVM for each set of jars."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from verifier.checks.options import Progress, silent
from verifier.rules import BUILT_IN
from verifier.spark.archive import Archiver
from verifier.spark.compiler import compile_jar
from verifier.spark.install import Installation
from verifier.spark.session import PATIENCE, Build, Spark


class Workbench:
    def __init__(self, installation: Installation, progress: Progress = silent, *, patience: float = PATIENCE) -> None:
        self.installation = installation
        self._progress = progress
        self._patience = patience
        self._sparks: list[Spark] = []
        self._archivers: dict[Installation, Archiver] = {}
        self.flags: Sequence[str] = ()
        """For the JVMs that start from now on."""

    def __enter__(self) -> Workbench:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close(hurry=kind is not None)

    def close(self, *, hurry: bool = False) -> None:
        for spark in self._sparks:
            spark.close()
        try:
            for archiver in self._archivers.values():
                if archiver.is_busy and not hurry:
                    self._progress("archiving Spark's classes, once, for a quicker start")
                    archiver.wait()
        finally:
            for archiver in self._archivers.values():
                archiver.stop()

    def rules_jar(self) -> Path:
        return rules_jar(self.installation)

    def spark(self, jars: Sequence[Path] = (), *, built_in: bool = False, of: Installation | None = None) -> Spark:
        """The built-in rules do nothing until they are loaded, so a JVM that has them serves for one that need not."""
        self._progress("starting Spark (its first start also compiles the bridge)")
        installation = of or self.installation
        if installation not in self._archivers:
            self._archivers[installation] = Archiver(installation)
        wanted = (*jars, rules_jar(installation)) if built_in else tuple(jars)
        for spark in self._sparks:
            others = tuple(jar for jar in spark.jars if not jar.name.startswith("rules-"))
            if spark.installation == installation and wanted in (spark.jars, others):
                return spark
        return Spark(Build(installation, wanted), patience=self._patience, family=self._sparks, flags=self.flags)


def rules_jar(installation: Installation) -> Path:
    applicable = [rule for rule in BUILT_IN.values() if rule.since <= installation.release]
    return compile_jar("rules", [source for rule in applicable for source in rule.sources], installation)
