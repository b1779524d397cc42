"""The flags that commands share, each declared once, and the parsing of flags' values."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from typer import Option

from verifier.errors import VerifierError
from verifier.ir.case import BOUND

DEFAULT_OUT = Path("reports/latest")


class Mode(StrEnum):
    on = "on"
    off = "off"
    both = "both"


@dataclass(frozen=True)
class Shared:
    schema: Annotated[
        str | None, Option(metavar="COLUMNS|FILE", help='"a INT, b INT NOT NULL" for a table t, or DDL.')
    ] = None
    scala: Annotated[list[Path] | None, Option(metavar="FILE", help="Your Scala, a file or folder. Repeatable.")] = None
    jars: Annotated[list[str] | None, Option(metavar="JAR,...", help="Your jars. Repeatable.")] = None
    extensions: Annotated[
        list[str] | None, Option(metavar="CLASS,...", help="SparkSessionExtensions classes to load.")
    ] = None
    corpus: Annotated[
        list[Path] | None, Option(metavar="FILE.sql", help="Your own queries to start from. Repeatable.")
    ] = None
    against: Annotated[
        Path | None,
        Option(metavar="BASE", help="Compare with another Spark, or with an earlier .scala or .jar of your code."),
    ] = None
    against_conf: Annotated[
        list[str] | None, Option(metavar="K=V", help="Compare with a side that has this setting. Repeatable.")
    ] = None
    bound: Annotated[
        int, Option(min=2, max=20, metavar="N", help="The most rows in a table, where no proof holds for any size.")
    ] = BOUND
    data: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="A table and its first 200 rows, from Parquet, CSV or JSON. Repeatable."),
    ] = None
    by_name: Annotated[bool, Option("--by-name", help="Match columns by name, in any order.")] = False
    allow_new_columns: Annotated[bool, Option("--allow-new-columns", help="The new side may have more columns.")] = (
        False
    )
    ignore_types: Annotated[bool, Option("--ignore-types", help="Compare values, whatever their types.")] = False
    ignore_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave this column out on both sides. Repeatable.")
    ] = None
    tolerance: Annotated[
        float, Option(metavar="X", help="Floats and decimals may differ by this, or by this share of the larger.")
    ] = 0
    timeout: Annotated[str, Option(metavar="TIME", help="The solver's time for one question.")] = "10s"
    ansi: Annotated[
        Mode | None,
        Option(
            help="ANSI mode. A file's own SET wins. Default: both, of which the worse verdict counts; "
            "with --against, each side's own."
        ),
    ] = None
    conf: Annotated[list[str] | None, Option(metavar="K=V", help="A Spark setting. Repeatable.")] = None
    var: Annotated[
        list[str] | None, Option("--var", metavar="NAME=VALUE", help="What ${NAME} stands for in your SQL. Repeatable.")
    ] = None
    spark_home: Annotated[
        Path | None, Option(metavar="DIR", help="A distribution, source build or pyspark folder to use instead.")
    ] = None
    seed: Annotated[int, Option(help="The same seed gives the same cases and findings.")] = 0
    strict: Annotated[bool, Option("--strict", help="Also fail on lost, order-dependent and exposed errors.")] = False
    jobs: Annotated[
        int | None,
        Option(min=1, metavar="N", help="The most processes. Default: 2, or 1 on one core. With --cluster, shards."),
    ] = None
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Findings in this file are known, and do not fail.")
    ] = None
    update_baseline: Annotated[bool, Option("--update-baseline", help="Put this run's findings into the baseline.")] = (
        False
    )
    out: Annotated[Path, Option(metavar="DIR", help="Where the reports go. It holds the last run alone.")] = DEFAULT_OUT
    verbose: Annotated[
        bool, Option("--verbose", help="Also show findings that do not fail in full, and what proofs assume.")
    ] = False
    json: Annotated[bool, Option("--json", help="Print report.json, and nothing else, on standard output.")] = False


CODE = ("scala", "jars", "extensions")
AGAINST = ("against", "against_conf")
SAMENESS = ("by_name", "allow_new_columns", "ignore_types", "ignore_column", "tolerance")
RUN = ("ansi", "conf", "var", "spark_home", "seed", "strict", "jobs")
OUTPUT = ("baseline", "update_baseline", "out", "verbose", "json")


def shared(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these flags of `Shared`. It gets their values as its first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        hints = get_type_hints(Shared, include_extras=True)
        added = [
            inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=hints[f.name])
            for f in fields(Shared)
            if f.name in names
        ]
        _, *own = inspect.signature(command).parameters.values()

        @wraps(command)
        def with_flags(**values: Any) -> None:
            given = Shared(**{name: values.pop(name) for name in names})
            command(given, **values)

        # Typer reads a command's flags from its signature.
        with_flags.__dict__["__signature__"] = inspect.Signature([*own, *added])
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return with_flags

    return decorate


def settings(pairs: list[str] | None, flag: str = "--conf") -> tuple[tuple[str, str], ...]:
    parsed = [pair.partition("=") for pair in pairs or ()]
    for key, equals, value in parsed:
        if not key.strip() or not equals:
            raise VerifierError(f"{flag} takes KEY=VALUE, not {key + equals + value!r}.")
    return tuple((key.strip(), value.strip()) for key, _, value in parsed)


def seconds(duration: str, flag: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|s|m|h|)", duration.strip().lower())
    if match is None or float(match[1]) <= 0:
        raise VerifierError(f"{flag} takes a time such as 90s, 10m or 1h, not {duration!r}.")
    return float(match[1]) * {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}[match[2]]


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text.strip())
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise VerifierError(f"--shard takes I/N, with I from 1 to N, such as 2/4. It was given {text!r}.")
    return int(match[1]), int(match[2])


def listed(values: list[str] | None) -> tuple[str, ...]:
    """A flag that is repeated, or holds a list with commas as Spark's own flags do."""
    return tuple(dict.fromkeys(item.strip() for value in values or () for item in value.split(",") if item.strip()))
