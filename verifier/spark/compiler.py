"""Compiles Scala with the compiler in Spark's own jars, and caches the result."""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from verifier.errors import VerifierError
from verifier.spark.cache import cache_folder, discard, is_whole_jar, lock_of
from verifier.spark.cache_keys import content_digest, digest_of
from verifier.spark.install import Installation, java_environment, java_for, java_hint, users_java_options

_BRIDGE = Path(__file__).parent / "bridge"
_AGENT = "Premain-Class: org.apache.spark.sql.catalyst.verifier.Branches\nCan-Redefine-Classes: true\n"


def bridge_jar(spark: Installation) -> Path:
    compat = _BRIDGE / "compat" / f"Spark{min(spark.release[0], 4)}.scala"
    common = [source for source in sorted(_BRIDGE.glob("*/*.scala")) if source.parent != compat.parent]
    return compile_jar("bridge", [*common, compat], spark)


def agent_jar() -> Path:
    """Only a manifest. Through it Java lets the bridge put probes into a rule's classes."""
    jar = cache_folder() / f"agent-{digest_of(_AGENT)}.jar"
    if not is_whole_jar(jar):
        with lock_of(jar):
            if not is_whole_jar(jar):
                discard(jar)
                with zipfile.ZipFile(jar, "w") as archive:
                    archive.writestr("META-INF/MANIFEST.MF", _AGENT)
    return jar


def compile_jar(name: str, sources: Sequence[Path], spark: Installation, jars: Sequence[Path] = ()) -> Path:
    """Sources that are not Scala go into the jar as they are."""
    digest = hashlib.sha256((content_digest(jars) + content_digest(spark.classpath)).encode())
    for source in sources:
        digest.update(source.name.encode() + b"\0" + source.read_bytes() + b"\0")
    jar = cache_folder() / f"{name}-{spark.version}-{digest.hexdigest()[:20]}.jar"
    if not is_whole_jar(jar):
        with lock_of(jar), tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
            if not is_whole_jar(jar):
                discard(jar)
                _compile(spark, sources, [*jars, spark.jars / "*"], Path(scratch) / jar.name).replace(jar)
    return jar


def _compile(spark: Installation, sources: Sequence[Path], classpath: Sequence[Path], jar: Path) -> Path:
    command = [
        *(str(java_for(spark)), *users_java_options()),
        *("-Xss64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
        *("-cp", os.pathsep.join(map(str, classpath))),
        *("scala.tools.nsc.Main", "-usejavacp", "-nowarn", "-encoding", "UTF-8", "-d", str(jar)),
        *(str(source) for source in sources if source.suffix == ".scala"),
    ]
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=False, env=java_environment()
    )
    if result.returncode != 0:
        raise VerifierError(f"The Scala does not compile:\n{(result.stderr + result.stdout).strip()}{java_hint(spark)}")
    with zipfile.ZipFile(jar, "a") as archive:
        for resource in sources:
            if resource.suffix != ".scala":
                archive.write(resource, resource.name)
    return jar
