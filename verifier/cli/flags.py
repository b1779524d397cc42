"""The flags that commands share."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verifier.errors import VerifierError
from verifier.ir.case import BOUND


class Mode(StrEnum):
    on = "on"
    off = "off"
    both = "both"


Ansi = Annotated[
    Mode | None,
    typer.Option(
        help="ANSI mode. A file's own SET wins. Default: both, of which the worse verdict counts; "
        "with --against, each side's own."
    ),
]
Conf = Annotated[list[str] | None, typer.Option(metavar="K=V", help="A Spark SQL setting. Repeatable.")]
Var = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="What ${NAME} stands for in your SQL. Repeatable."),
]
SparkHome = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A distribution, source build or pyspark folder to use instead.")
]
Against = Annotated[
    Path | None,
    typer.Option(metavar="BASE", help="Compare with another Spark, or with an earlier .scala or .jar of your code."),
]
AgainstConf = Annotated[
    list[str] | None, typer.Option(metavar="K=V", help="Compare with a side that has this setting. Repeatable.")
]
Schema = Annotated[
    str | None, typer.Option(metavar="COLUMNS|FILE", help='"a INT, b INT NOT NULL" for a table t, or DDL.')
]
Scala = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Your Scala, a file or folder. Repeatable.")]
Jars = Annotated[list[str] | None, typer.Option(metavar="JAR,...", help="Your jars. Repeatable.")]
Extensions = Annotated[
    list[str] | None, typer.Option(metavar="CLASS,...", help="SparkSessionExtensions classes to load.")
]
Corpus = Annotated[
    list[Path] | None, typer.Option(metavar="FILE.sql", help="Your own queries to start from. Repeatable.")
]
Baseline = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Findings in this file are known, and do not fail.")
]
UpdateBaseline = Annotated[bool, typer.Option("--update-baseline", help="Put this run's findings into the baseline.")]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", min=1, metavar="N", help="Processes for check. Default: 2, or 1 on one core. With --cluster, shards."
    ),
]
Bound = Annotated[
    int, typer.Option(min=2, max=20, metavar="N", help="The most rows in a table, where no proof holds for any size.")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same cases and findings.")]
Strict = Annotated[bool, typer.Option("--strict", help="Also fail on lost, order-dependent and exposed errors.")]
Json = Annotated[bool, typer.Option("--json", help="Print report.json, and nothing else, on standard output.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the reports go. It holds the last run alone.")]


@dataclass(frozen=True)
class Shared:
    ansi: Mode | None
    conf: list[str] | None
    spark_home: Path | None
    seed: int
    strict: bool
    json: bool
    out: Path
    baseline: Path | None = None
    update_baseline: bool = False
    jobs: int | None = None
    bound: int = BOUND
    against: Path | None = None
    against_conf: list[str] | None = None
    var: list[str] | None = None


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
