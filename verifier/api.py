"""The Python API. Import its names from `verifier`."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from os import PathLike
from pathlib import Path

from verifier import __version__
from verifier.checks.campaign import Extent
from verifier.checks.options import Options
from verifier.checks.pair import TIMEOUT, Limits, Prover
from verifier.checks.rule import Request, check
from verifier.checks.usercode import UserCode
from verifier.checks.workbench import Workbench
from verifier.inputs.pairs import Pair
from verifier.ir.trees import deep_recursion
from verifier.report import wording
from verifier.report.model import SINGLE_PAIR, ProofResult, Report
from verifier.spark.install import find_spark

_Paths = Sequence[str | PathLike[str]] | str | PathLike[str]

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


def _request(
    rules: Sequence[str],
    scala: _Paths,
    jars: _Paths,
    extensions: Sequence[str] | str,
    corpus: _Paths,
    examples: int | None,
) -> Request:
    def paths(given: _Paths) -> tuple[Path, ...]:
        return (Path(given),) if isinstance(given, str | PathLike) else tuple(map(Path, given))

    code = UserCode(paths(scala), paths(jars), (extensions,) if isinstance(extensions, str) else tuple(extensions))
    return Request(tuple(rules), code=code, corpus=paths(corpus), extent=Extent(examples))


def _problems(request: Request, options: Options) -> list[str]:
    """What would keep `verifier check` from passing."""
    with _ONE_AT_A_TIME, deep_recursion():
        bench = _workbench(None)
        report = Report("check", __version__, options.seed, options.strict, bench.installation.version)
        check(bench, request, options, report)
    failing = [finding for finding in report.sorted_findings if finding.fails(strict=options.strict)]
    return [f"{wording.headline(finding)}:\n{wording.account(finding)}" for finding in failing] + report.doubts


def rules_jar(*, spark_home: str | PathLike[str] | None = None) -> Path:
    """The jar with the three built-in rules, compiled for this Spark, to put in a job's `spark.jars`."""
    return _workbench(Path(spark_home) if spark_home else None).rules_jar()
