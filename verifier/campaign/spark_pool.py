"""The Sparks that a command uses: one JVM for each set of jars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from verifier.ir.case import Settings
from verifier.progress import Activity, Progress, silent
from verifier.rules import BUILT_IN
from verifier.spark.archive import Archiver
from verifier.spark.compiler import compile_jar
from verifier.spark.install import Installation
from verifier.spark.session import PATIENCE, Build, Spark


class SparkPool:
    def __init__(self, installation: Installation, progress: Progress = silent, *, patience: float = PATIENCE) -> None:
        self.installation = installation
        self._progress = progress
        self._patience = patience
        self._sparks: list[Spark] = []
        self._archivers: dict[Installation, Archiver] = {}
        self.flags: Sequence[str] = ()
        """For the JVMs that start from now on."""

    def __enter__(self) -> SparkPool:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        self.close(hurry=kind is not None)

    def close(self, *, hurry: bool = False) -> None:
        """A run that was cut short, and so is in a `hurry`, leaves no process behind to make an archive."""
        for spark in self._sparks:
            spark.close()
        for archiver in self._archivers.values():
            if hurry:
                archiver.stop()
            else:
                archiver.start()

    def spark(
        self,
        jars: Sequence[Path] = (),
        *,
        built_in: bool = False,
        of: Installation | None = None,
        startup: Settings = (),
    ) -> Spark:
        """The built-in rules do nothing until they are loaded, so a JVM that has them serves for one that need not."""
        self._progress(Activity("starting Spark (its first start also compiles a little Scala)"))
        installation = of or self.installation
        if installation not in self._archivers:
            self._archivers[installation] = Archiver(installation)
        wanted = Build(installation, tuple(jars), rules_jar(installation) if built_in else None, startup)
        for spark in self._sparks:
            if wanted in (spark.build, replace(spark.build, built_in_rules=None)):
                return spark
        return Spark(wanted, patience=self._patience, family=self._sparks, flags=self.flags)


def rules_jar(installation: Installation) -> Path:
    applicable = [rule for rule in BUILT_IN.values() if rule.since <= installation.release]
    return compile_jar("rules", [source for rule in applicable for source in rule.sources], installation)
