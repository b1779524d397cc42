"""Finds Java, and the jars of the Spark to be used."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifier.errors import VerifierError

OLDEST = (3, 5)
NEWEST = (4, 3)
_OLDEST_JAVA = 17
_JAVA_REMEDY = (
    f"Install Java {_OLDEST_JAVA} or later (on Debian, `apt install openjdk-17-jre-headless`), "
    "and put it on PATH or set JAVA_HOME."
)
_JAR_FOLDERS = (
    ".",
    "jars",
    "pyspark/jars",
    "assembly/target/scala-*/jars",
    "lib/python*/site-packages/pyspark/jars",
)


@dataclass(frozen=True)
class Installation:
    jars: Path
    version: str

    @property
    def release(self) -> tuple[int, int]:
        major, minor = self.version.split(".")[:2]
        return int(major), int(minor)

    @property
    def classpath(self) -> list[Path]:
        return sorted(self.jars.glob("*.jar"))

    @property
    def warning(self) -> str | None:
        if self.release <= NEWEST:
            return None
        return f"Spark {self.version} is newer than {NEWEST[0]}.{NEWEST[1]}, the last release tried. Trying it."


def find_spark(home: Path | None = None, flag: str = "--spark-home") -> Installation:
    """`home` is an unpacked distribution, a source build, or an environment or folder that holds pyspark."""
    if home is None:
        package = importlib.util.find_spec("pyspark")
        if package is None or package.origin is None:
            raise VerifierError("PySpark is not installed. Run `pip install pyspark`, or give --spark-home.")
        home = Path(package.origin).parent
        # Under spark-submit, and in a cluster's workers, it is imported from python/lib/pyspark.zip.
        home = home.parents[3] if home.parent.suffix == ".zip" else home
    for pattern in _JAR_FOLDERS:
        for jar in sorted(home.glob(f"{pattern}/spark-catalyst_*.jar")):
            if version := re.fullmatch(r"spark-catalyst_[\d.]+-(\d+\.\d+\..+)\.jar", jar.name):
                found = Installation(jar.parent.resolve(), version[1])
                if found.release < OLDEST:
                    raise VerifierError(f"Spark {found.version} in {home} is too old. Use 3.5 or later.")
                return found
    raise VerifierError(
        f"No Spark in {home}: it has no jars/spark-catalyst_*.jar. Give {flag} an unpacked distribution, "
        "a source tree after `build/sbt package`, or a pyspark folder."
    )


def find_java() -> Path:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home) / "bin") if home else None)
    if java is None:
        where = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise VerifierError(f"No Java was found {where}. {_JAVA_REMEDY}")
    version = java_version(Path(java))
    if version < _OLDEST_JAVA:
        raise VerifierError(f"{java} is Java {version}, which is too old for Spark. {_JAVA_REMEDY}")
    return Path(java)


@cache
def java_version(java: Path) -> int:
    try:
        output = subprocess.run([java, "-version"], capture_output=True, text=True, check=False, timeout=60).stderr
    except (OSError, subprocess.TimeoutExpired) as error:
        raise VerifierError(f"{java} does not run ({error}). {_JAVA_REMEDY}") from error
    version = re.search(r'version "(?:1\.)?(\d+)', output)
    if version is None:
        raise VerifierError(f"{java} does not say its version: {output.strip()!r}. {_JAVA_REMEDY}")
    return int(version[1])
