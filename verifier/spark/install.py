"""Finds Java, and the jars of the Spark to be used."""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifier.errors import VerifierError

OLDEST = (3, 5)
NEWEST = (4, 3)
_OLDEST_JAVA = 17
_NEWEST_JAVA = 25
# Before this release, Spark's Hadoop calls a method that later Javas have disabled.
_TAKES_ANY_JAVA, _NEWEST_JAVA_BEFORE = (4, 2), 22
_JAVA_OPTIONS = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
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


def java_for(spark: Installation) -> Path:
    java = find_java()
    if spark.release < _TAKES_ANY_JAVA and java_version(java) > _NEWEST_JAVA_BEFORE:
        raise VerifierError(
            f"{java} is Java {java_version(java)}, which is too new for Spark {spark.version}. "
            "Set JAVA_HOME to Java 17 or 21."
        )
    return java


def java_hint(spark: Installation) -> str:
    """For a failure under a Java that has not been tried."""
    version = java_version(find_java())
    hint = f"\nJava {version} may be too new for Spark {spark.version}. Set JAVA_HOME to Java 17, 21 or {_NEWEST_JAVA}."
    return hint if version > _NEWEST_JAVA else ""


def java_environment() -> dict[str, str]:
    """SPARK_HOME, SPARK_LOCAL_DIRS and the like describe some other Spark."""
    return {
        key: value for key, value in os.environ.items() if not key.startswith(("SPARK_", "HADOOP_", *_JAVA_OPTIONS))
    }


def users_java_options() -> list[str]:
    """Properties and agents. Their choice of heap or collector is for other programs, and would clash with ours."""
    try:
        options = shlex.split(" ".join(os.environ.get(name, "") for name in _JAVA_OPTIONS))
    except ValueError as error:
        raise VerifierError(f"{' or '.join(_JAVA_OPTIONS)} has a quote that is never closed.") from error
    return [
        option for option in options if re.match(r"-D|-javaagent:|-agentlib:|--add-(opens|exports|modules)=", option)
    ]


@cache
def java_version(java: Path) -> int:
    try:
        output = subprocess.run(
            [java, "-version"], capture_output=True, text=True, check=False, timeout=60, env=java_environment()
        ).stderr
    except (OSError, subprocess.TimeoutExpired) as error:
        raise VerifierError(f"{java} does not run ({error}). {_JAVA_REMEDY}") from error
    version = re.search(r'version "(?:1\.)?(\d+)', output)
    if version is None:
        raise VerifierError(f"{java} does not say its version: {output.strip()!r}. {_JAVA_REMEDY}")
    return int(version[1])
