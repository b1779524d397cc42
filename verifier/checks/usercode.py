"""The code that users bring: `--scala`, `--jars` and `--extensions`."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from verifier.checks.workbench import Workbench
from verifier.errors import VerifierError
from verifier.spark.compiler import compile_jar
from verifier.spark.session import Spark


@dataclass(frozen=True)
class UserCode:
    scala: tuple[Path, ...] = ()
    jars: tuple[Path, ...] = ()
    extensions: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.scala or self.jars or self.extensions)

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags that bring the same classes again."""
        return tuple(
            word
            for flag, paths in (("--scala", self.scala), ("--jars", self.jars))
            for path in paths
            for word in (flag, str(path))
        )


@dataclass(frozen=True)
class Loaded:
    spark: Spark
    own_jars: tuple[Path, ...]
    """Where to look for the user's rules: what was compiled, or else the jars."""

    def classes(self, kind: str) -> list[str]:
        names: dict[str, None] = {}
        for jar in self.own_jars:
            with zipfile.ZipFile(jar) as archive:
                entries = (
                    re.fullmatch(r"([\w/]+(?:\$[A-Z]\w*)*)\$?\.class", entry) for entry in sorted(archive.namelist())
                )
                names.update(dict.fromkeys(entry[1].replace("/", ".") for entry in entries if entry))
        return [name for name, found in zip(names, self.spark.kinds(list(names)), strict=True) if found == kind]


def load(bench: Workbench, code: UserCode, *, built_in: bool = False) -> Loaded:
    for jar in code.jars:
        if not jar.is_file() or not zipfile.is_zipfile(jar):
            raise VerifierError(f"--jars: {jar} is not a jar file.")
    jars = [jar.resolve() for jar in code.jars]
    compiled = [compile_jar("user", _sources(code.scala), bench.installation, jars)] if code.scala else []
    built_in = built_in or any(name.startswith("verifier.") for name in code.extensions)
    spark = bench.spark([*compiled, *jars], built_in=built_in)
    for name, kind in zip(code.extensions, spark.kinds(code.extensions) if code.extensions else (), strict=True):
        if kind == "missing":
            raise VerifierError(f"There is no class {name}. Give its full name, and bring it with --scala or --jars.")
        if kind == "rule":
            raise VerifierError(f"{name} is a rule, not an extension. Name it as an argument: `verifier check {name}`.")
    return Loaded(spark, tuple(compiled or jars))


def _sources(paths: Sequence[Path]) -> list[Path]:
    sources = []
    for path in paths:
        found = (
            sorted(path.rglob("*.scala")) if path.is_dir() else [path] * (path.is_file() and path.suffix == ".scala")
        )
        if not found:
            raise VerifierError(f"--scala: {path} is not a .scala file, or a folder that holds one.")
        sources += found
    return sources
