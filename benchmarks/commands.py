"""How long the commands take, once the bridge is cached."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import verifier
from benchmarks.launch import command
from verifier.spark.context import LOCAL

_PEER_PAIRS = Path(__file__).parents[2] / "shared" / "peer-pairs"
_BARE = f"from pyspark.sql import SparkSession as S; S.builder.config(map={LOCAL}).getOrCreate()"


def _chain(terms: int) -> float:
    before = " OR ".join(f"x = {i}" for i in range(terms))
    result = verifier.prove(before, f"x IN ({', '.join(map(str, range(terms)))})", schema="x BIGINT", timeout=120)
    assert result.verdict == "proved", result
    return result.seconds


def _python(code: str) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    return time.monotonic() - started


def _peer_pairs() -> None:
    if not _PEER_PAIRS.exists():
        print(f"peer pairs: left out, as there is no {_PEER_PAIRS}")
        return
    files = "--pairs", str(_PEER_PAIRS / "pairs.jsonl"), "--schema", str(_PEER_PAIRS / "schema.sql")
    proofs = command("prove", *files, "--ansi", "off")[1]["proofs"]
    median = statistics.median(proof["seconds"] for proof in proofs)
    print(f"peer pairs: {dict(Counter(proof['verdict'] for proof in proofs))}, median {median:.3f} s")


def main() -> None:
    command("check", "--examples", "1")
    print(f"a bare SparkSession, best of 3: {min(_python(_BARE) for _ in range(3)):.1f} s")
    print(f"and one query: {min(_python(_BARE + '.sql(' + repr('SELECT 1') + ').collect()') for _ in range(3)):.1f} s")
    for args in (("prove", "a = 1 OR a = 2", "a IN (1, 2)", "--schema", "a INT"), ("audit", "trim")):
        print(f"verifier {args[0]}, of one, best of 3: {min(command(*args)[0] for _ in range(3)):.1f} s", flush=True)
    for name in ("check", "audit"):
        print(f"verifier {name}: {command(name)[0]:.1f} s", flush=True)
    _peer_pairs()
    for terms in (300, 500, 5000):
        print(f"{terms}-term OR chain against its IN, best of 3: {min(_chain(terms) for _ in range(3)):.2f} s")
