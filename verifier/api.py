"""The Python API. Import its names from `verifier`."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Mapping
from functools import cache
from os import PathLike
from pathlib import Path

from verifier.checks.options import Options
from verifier.checks.pair import TIMEOUT, Limits, Prover
from verifier.checks.workbench import Workbench
from verifier.inputs.pairs import Pair
from verifier.ir.trees import deep_recursion
from verifier.report.model import SINGLE_PAIR, ProofResult
from verifier.spark.install import find_spark

# Neither z3's main context nor the line to the JVM may be shared.
_ONE_AT_A_TIME = threading.Lock()


@cache
def _workbench(spark_home: Path | None) -> Workbench:
    bench = Workbench(find_spark(spark_home))
    atexit.register(bench.close)
    return bench


def _options(ansi: bool | None, conf: Mapping[str, str] | None, strict: bool, seed: int = 0) -> Options:
    mode = "both" if ansi is None else "on" if ansi else "off"
    return Options(mode, tuple((key, str(value)) for key, value in (conf or {}).items()), seed, strict)


def prove(
    before: str,
    after: str,
    *,
    schema: str | PathLike[str] | None = None,
    as_predicate: bool = False,
    ansi: bool | None = None,
    strict: bool = False,
    timeout: float = TIMEOUT,
    conf: Mapping[str, str] | None = None,
    spark_home: str | PathLike[str] | None = None,
) -> ProofResult:
    """Is `after` a right rewrite of `before`? Each is a SQL expression or query.

    `ansi=None` checks both modes. Spark starts on the first call, in a JVM of its own that ends with the process.
    Raises `VerifierError` for bad input.
    """
    with _ONE_AT_A_TIME, deep_recursion():
        spark = _workbench(Path(spark_home) if spark_home else None).spark()
        pair = Pair(SINGLE_PAIR, before, after, None if schema is None else str(schema), as_predicate=as_predicate)
        return Prover(spark, _options(ansi, conf, strict), Limits(timeout)).answer(pair)
