"""Starts the command, or a plain PySpark session, as a user would."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

import verifier
from verifier.rules import BUILT_IN
from verifier.spark.context import LOCAL

COMMAND = str(Path(sys.executable).with_name("verifier"))
ROOT = Path(__file__).parents[1]
RELEASED = "bc16f38"
SEEDS = os.environ.get("SEEDS", "1 2 3").split()


@contextmanager
def released_tree() -> Iterator[str]:
    """A copy of the released commit, with a cache of its own."""
    with tempfile.TemporaryDirectory() as tree:
        archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "x", "-C", tree], input=archive, check=True)
        yield tree


def environment(tree: str | None) -> dict[str, str]:
    return {**os.environ, **({"PYTHONPATH": tree, "VERIFIER_CACHE": f"{tree}/cache"} if tree else {})}


def command(*args: str, tree: str | None = None, out: Path | None = None) -> tuple[float, dict[str, Any]]:
    """The seconds that it took, and its report. `tree` has another commit's code to run."""
    with tempfile.TemporaryDirectory() as scratch:
        started, words = time.monotonic(), [COMMAND, *args, "--json", "--out", str(out or scratch)]
        done = subprocess.run(words, capture_output=True, text=True, env=environment(tree))
        if done.returncode == 2 or not done.stdout:
            raise RuntimeError(f"verifier {' '.join(args)} ended with status {done.returncode}: {done.stderr}")
        return time.monotonic() - started, json.loads(done.stdout)


@contextmanager
def session_with_rules() -> Iterator[tuple[SparkSession, Path]]:
    """On both cores, with a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            **LOCAL,
            "spark.master": "local[2]",
            "spark.log.level": "OFF",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": scratch,
            "spark.driver.extraClassPath": str(verifier.rules_jar()),
            "spark.sql.extensions": ",".join(rule.extension for rule in BUILT_IN.values()),
        }
        spark = SparkSession.Builder().config(map=dict(settings)).getOrCreate()
        try:
            yield spark, Path(scratch)
        finally:
            spark.stop()
