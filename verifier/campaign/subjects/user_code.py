"""The code that users bring: `--scala`, `--jars` and `--extensions`."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from verifier.campaign.spark_pool import SparkPool
from verifier.errors import VerifierError
from verifier.ir.case import Settings
from verifier.spark.compiler import compile_jar
from verifier.spark.install import Installation
from verifier.spark.results import ClassKind
from verifier.spark.session import Spark


@dataclass(frozen=True)
class UserCode:
    scala: tuple[Path, ...] = ()
    jars: tuple[Path, ...] = ()
    extensions: tuple[str, ...] = ()
    given: UserCode | None = None
    """What the user named, if these are copies."""

    def __bool__(self) -> bool:
        return bool(self.scala or self.jars or self.extensions)

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags that bring the same classes again."""
        named = self.given or self
        return tuple(
            word
            for flag, paths in (("--scala", named.scala), ("--jars", named.jars))
            for path in paths
            for word in (flag, str(path))
        )


@dataclass(frozen=True)
class Loaded:
    spark: Spark
    own_jars: tuple[Path, ...]
    """Where to look for the user's rules: what was compiled, or else the jars."""

    def classes(self, kind: ClassKind) -> list[str]:
        names = _classes(self.own_jars)
        return [name for name, found in zip(names, self.spark.kinds(names), strict=True) if found is kind]

    @property
    def edits_spark(self) -> bool:
        """Whether one of the user's classes replaces one of Spark's."""
        sparks_names = {name for name in _classes(self.own_jars) if name.startswith("org.apache.spark.")}
        return bool(sparks_names) and not sparks_names.isdisjoint(
            _classes(self.spark.installation.jars.glob("spark-*.jar"))
        )


def _classes(jars: Iterable[Path]) -> list[str]:
    names: dict[str, None] = {}
    for jar in jars:
        with zipfile.ZipFile(jar) as archive:
            entries = (re.fullmatch(r"([\w/]+(?:\$[A-Z]\w*)*)\$?\.class", name) for name in sorted(archive.namelist()))
            names.update(dict.fromkeys(entry[1].replace("/", ".") for entry in entries if entry))
    return list(names)


def load(
    pool: SparkPool, code: UserCode, *, built_in: bool = False, into: Installation | None = None, startup: Settings = ()
) -> Loaded:
    for jar in code.jars:
        if not jar.is_file() or not zipfile.is_zipfile(jar):
            raise VerifierError(f"--jars: {jar} is not a jar file.")
    jars = [jar.resolve() for jar in code.jars]
    compiled = [compile_jar("user", _sources(code.scala), into or pool.installation, jars)] if code.scala else []
    built_in = built_in or any(name.startswith("verifier.") for name in code.extensions)
    spark = pool.spark([*compiled, *jars], built_in=built_in, of=into, startup=startup)
    for name, kind in zip(code.extensions, spark.kinds(code.extensions) if code.extensions else (), strict=True):
        if kind is ClassKind.MISSING:
            raise VerifierError(f"There is no class {name}. Give its full name, and bring it with --scala or --jars.")
        if kind is ClassKind.RULE:
            raise VerifierError(f"{name} is a rule, not an extension. Name it as an argument: `verifier check {name}`.")
    return Loaded(spark, tuple(compiled or jars))


def _sources(paths: Sequence[Path]) -> list[Path]:
    sources = []
    for path in paths:
        found = [file for file in files_in(path) if file.suffix == ".scala"] if path.exists() else []
        if not found:
            raise VerifierError(f"--scala: {path} is not a .scala file, or a folder that holds one.")
        sources += found
    return sources


def files_in(path: Path) -> list[Path]:
    """The file itself, or the Scala in a folder."""
    if not path.exists():
        raise VerifierError(f"There is no file or folder {path}.")
    return sorted(path.rglob("*.scala")) if path.is_dir() else [path]
