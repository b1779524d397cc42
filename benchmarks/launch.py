"""Starts the command, or a plain PySpark session, as a user would."""

from __future__ import annotations

import json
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


def command(*args: str) -> tuple[float, dict[str, Any]]:
    """The seconds that it took, and its report."""
    with tempfile.TemporaryDirectory() as out:
        started = time.monotonic()
        done = subprocess.run([COMMAND, *args, "--json", "--out", out], capture_output=True, text=True)
        if done.returncode == 2:
            raise RuntimeError(f"verifier {' '.join(args)}: {done.stderr}")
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
