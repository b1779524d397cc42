"""The Python API. Import its names from `verifier`."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from verifier.campaign import spark_pool
from verifier.campaign.options import Options
from verifier.campaign.schedule import Extent
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands import query as queries
from verifier.commands.check import Request
from verifier.commands.proof_result import SINGLE_PAIR, ProofResult
from verifier.commands.prove.command import Limits, Prover
from verifier.commands.results import Results, RunOutcome, unwrapped
from verifier.errors import VerifierError
from verifier.inputs.pairs import Code, Pair
from verifier.inputs.sameness import Sameness
from verifier.inputs.schema import as_file
from verifier.inputs.settings import variables_of
from verifier.ir.case import BOUND
from verifier.ir.trees import deep_recursion
from verifier.ir.verdict import TIMEOUT
from verifier.report import wording
from verifier.report.sections import in_order
from verifier.spark.install import find_spark
from verifier.strategies.terms import Node
from verifier.triage.finding import Finding

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StructType

Generated: TypeAlias = Node
"""An expression or a query of `verifier.strategies`."""
Source: TypeAlias = "str | PathLike[str] | Generated | Code"
_Table: TypeAlias = "str | StructType | DataFrame"
Schema: TypeAlias = "_Table | PathLike[str] | Mapping[str, _Table] | None"
_Request = TypeVar("_Request")
_Result = TypeVar("_Result")
_Paths = Sequence[str | PathLike[str]] | str | PathLike[str]

# Neither z3's main context nor the line to the JVM may be shared.
_ONE_AT_A_TIME = threading.Lock()


@cache
def _pool(spark_home: Path | None) -> SparkPool:
    pool = SparkPool(find_spark(spark_home))
    atexit.register(pool.close)
    return pool


def _options(
    ansi: bool | None,
    conf: Mapping[str, str] | None,
    strict: bool,
    seed: int = 0,
    variables: Mapping[str, str] | None = None,
) -> Options:
    mode = "both" if ansi is None else "on" if ansi else "off"
    settings, values = (tuple((key, str(value)) for key, value in (given or {}).items()) for given in (conf, variables))
    return Options(mode, settings, seed, strict, variables=variables_of(values))


def _schema(schema: Schema) -> str | None:
    if schema is None or isinstance(schema, str | PathLike):
        return None if schema is None else str(schema)
    from verifier.ir.pyspark_types import schema_text  # PySpark is slow to import.

    return schema_text(schema)


def _side(side: Source) -> str | Code:
    return str(side) if isinstance(side, PathLike | Node) else side


def prove(
    before: Source,
    after: Source,
    *,
    schema: Schema = None,
    holes: str | None = None,
    assume: Sequence[str] | str = (),
    as_predicate: bool = False,
    by_name: bool = False,
    allow_new_columns: bool = False,
    ignore_types: bool = False,
    ignore_columns: Sequence[str] | str = (),
    tolerance: float = 0,
    data: Mapping[str, str | PathLike[str]] | None = None,
    ansi: bool | None = None,
    strict: bool = False,
    bound: int = BOUND,
    timeout: float = TIMEOUT,
    budget: float | None = None,
    conf: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    spark_home: str | PathLike[str] | None = None,
) -> ProofResult:
    """Is `after` a right rewrite of `before`? Each is SQL, a file, a Column or a function of DataFrames.

    With `holes`, such as "x T, p(INT) BOOLEAN", the pair is a law about every expression in their place.
    The arguments from `by_name` to `tolerance` say what counts as the same result, as the flags of those names do.
    `ansi=None` checks both modes. Spark starts on the first call, in a JVM of its own that ends with the process.
    Raises `VerifierError` for bad input.
    """
    if not 2 <= bound <= 20:
        raise VerifierError(f"bound is a number of rows from 2 to 20, not {bound}.")
    if budget is not None and not budget > 0:
        raise VerifierError(f"budget is a number of seconds above 0, not {budget}.")
    if not isinstance(holes, str | None):
        raise VerifierError(f'holes is text, such as "x T, y T", not {type(holes).__name__}.')
    assumed = (assume,) if isinstance(assume, str) else tuple(map(str, assume or ()))
    ignored = (ignore_columns,) if isinstance(ignore_columns, str) else tuple(ignore_columns or ())
    sameness = Sameness(by_name, allow_new_columns, ignore_types, ignored, tolerance)
    sides, files = (_side(before), _side(after)), [f"{name}={path}" for name, path in (data or {}).items()]
    pair = Pair(
        SINGLE_PAIR, *sides, _schema(schema), as_predicate=as_predicate, holes=holes, assume=assumed, sameness=sameness
    )

    def answer(pool: SparkPool, pair: Pair, options: Options) -> ProofResult:
        return Prover(pool.spark(), options, Limits(timeout, budget), files).answer(pair)

    return _run(answer, pair, replace(_options(ansi, conf, strict, variables=variables), bound=bound), spark_home)


@dataclass(frozen=True)
class CheckResult:
    """True if the check passed. It prints as what kept it from passing."""

    outcome: RunOutcome
    """`passed`, `failed` or `inconclusive`."""
    findings: tuple[Finding, ...]
    """Each has the fields of an entry under `findings` in report.json."""
    _problems: tuple[str, ...] = field(repr=False)

    def __bool__(self) -> bool:
        return self.outcome is RunOutcome.PASSED

    def __str__(self) -> str:
        return "\n\n".join(self._problems) or self.outcome


def check_query(
    query: Source,
    *,
    schema: Schema = None,
    ansi: bool | None = None,
    strict: bool = False,
    conf: Mapping[str, str] | None = None,
    seed: int = 0,
    variables: Mapping[str, str] | None = None,
    spark_home: str | PathLike[str] | None = None,
) -> CheckResult:
    """Is the optimized answer of this SQL, file or function of DataFrames right? As `verifier query` does.

    Raises `VerifierError` for bad input.
    """
    request = queries.Request(schema=_schema(schema))
    if isinstance(query, Node):
        request = replace(request, inline=(query.sql,))
    elif isinstance(query, str | PathLike):
        path = Path(query) if isinstance(query, PathLike) else as_file(query)
        request = replace(request, paths=(path,)) if path else replace(request, inline=(str(query),))
    else:
        request = replace(request, frames=(query,))
    return _checked(queries.check_queries, request, _options(ansi, conf, strict, seed, variables), spark_home)


def _request(
    rules: Sequence[str],
    scala: _Paths,
    jars: _Paths,
    extensions: Sequence[str] | str,
    corpus: _Paths,
    examples: int | None,
    allow_unproved: bool,
) -> Request:
    code, extent = _code(scala, jars, extensions), Extent(examples)
    return Request(tuple(rules), code=code, corpus=_paths(corpus), extent=extent, allow_unproved=allow_unproved)


def _paths(given: _Paths) -> tuple[Path, ...]:
    return (Path(given),) if isinstance(given, str | PathLike) else tuple(map(Path, given))


def _code(scala: _Paths, jars: _Paths, extensions: Sequence[str] | str) -> UserCode:
    return UserCode(_paths(scala), _paths(jars), (extensions,) if isinstance(extensions, str) else tuple(extensions))


def _run(
    job: Callable[[SparkPool, _Request, Options], _Result],
    request: _Request,
    options: Options,
    spark_home: str | PathLike[str] | None,
) -> _Result:
    with _ONE_AT_A_TIME, deep_recursion(), unwrapped():
        return job(_pool(Path(spark_home) if spark_home else None), request, options)


def _checked(
    job: Callable[[SparkPool, _Request, Options], Results],
    request: _Request,
    options: Options,
    spark_home: str | PathLike[str] | None = None,
) -> CheckResult:
    results = _run(job, request, options, spark_home)
    findings = tuple(in_order(results.findings))
    if results.errors:
        raise VerifierError("\n".join(results.errors))
    failing = [finding for finding in findings if finding.fails(strict=options.strict)]
    problems = [f"{wording.headline(finding)}:\n{wording.account(finding)}" for finding in failing] + list(
        results.doubts
    )
    return CheckResult(results.outcome, findings, tuple(problems))


def rules_jar(*, spark_home: str | PathLike[str] | None = None) -> Path:
    """The jar with the three built-in rules, compiled for this Spark, to put in a job's `spark.jars`."""
    return spark_pool.rules_jar(find_spark(Path(spark_home) if spark_home else None))
