"""Compiles Scala with the compiler in Spark's own jars, and caches the result."""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from verifier.errors import VerifierError
from verifier.spark.install import Installation, find_java

_BRIDGE = Path(__file__).parent / "bridge"


def cache_folder() -> Path:
    folder = Path(os.environ.get("VERIFIER_CACHE") or platformdirs.user_cache_dir("catalyst-verifier"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise VerifierError(f"Cannot make the cache {folder}: {error.strerror}. Set VERIFIER_CACHE.") from error
    return folder.resolve()


def jars_digest(jars: Sequence[Path]) -> str:
    """Changes whenever one of the jars is rebuilt or moved."""
    stamps = [(str(jar), stat.st_size, stat.st_mtime_ns) for jar in jars for stat in [jar.stat()]]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:20]


def bridge_jar(spark: Installation) -> Path:
    compat = _BRIDGE / "compat" / f"Spark{min(spark.release[0], 4)}.scala"
    return compile_jar("bridge", [*sorted(_BRIDGE.glob("*.scala")), compat], spark)


def archive_path(spark: Installation) -> Path:
    """A class archive serves one Java and one bridge. Those of one Spark's folder share all but the last part."""
    home = hashlib.sha256(bytes(spark.jars)).hexdigest()[:8]
    key = jars_digest([find_java().resolve(), bridge_jar(spark)])
    return cache_folder() / f"classes-{spark.version}-{home}-{key}.jsa"


def compile_jar(name: str, sources: Sequence[Path], spark: Installation, jars: Sequence[Path] = ()) -> Path:
    """Sources that are not Scala go into the jar as they are."""
    digest = hashlib.sha256(jars_digest([*jars, *spark.classpath]).encode())
    for source in sources:
        digest.update(source.name.encode() + b"\0" + source.read_bytes() + b"\0")
    jar = cache_folder() / f"{name}-{spark.version}-{digest.hexdigest()[:20]}.jar"
    if not jar.exists():
        with FileLock(jar.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
            if not jar.exists():
                _compile(sources, [*jars, spark.jars / "*"], Path(scratch) / jar.name).replace(jar)
    return jar


def _compile(sources: Sequence[Path], classpath: Sequence[Path], jar: Path) -> Path:
    command = [
        str(find_java()),
        *("-Xss64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
        *("-cp", os.pathsep.join(map(str, classpath))),
        *("scala.tools.nsc.Main", "-usejavacp", "-nowarn", "-encoding", "UTF-8", "-d", str(jar)),
        *(str(source) for source in sources if source.suffix == ".scala"),
    ]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        raise VerifierError(f"The Scala does not compile:\n{(result.stderr + result.stdout).strip()}")
    with zipfile.ZipFile(jar, "a") as archive:
        for resource in sources:
            if resource.suffix != ".scala":
                archive.write(resource, resource.name)
    return jar
