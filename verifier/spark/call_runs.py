"""The bridge's requests about one call of one function. The case is `SELECT call FROM t`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from verifier.ir.case import Case, Settings
from verifier.ir.types import DataType
from verifier.ir.values import Row
from verifier.spark import wire
from verifier.spark.jvm import Json
from verifier.spark.outcomes import Failure, Outcome, Run
from verifier.spark.session import Pending, Setup, Spark, write_setup

Partitions: TypeAlias = Sequence[Sequence[Row]]
"""One input of a call: the rows of `t`. Only an aggregate cares how they are split."""


@dataclass(frozen=True)
class Way:
    generated: bool = False
    fresh: bool = True
    """Each input gets an instance of its own."""
    serialized: bool = False
    """The expression has been through Java serialization."""
    ships_buffers: bool = True
    """An aggregate's buffers are serialized before they are merged."""

    @property
    def json(self) -> Json:
        return {**vars(self), "shipsBuffers": self.ships_buffers}


@dataclass(frozen=True)
class Facts:
    """What analysis tells of a call."""

    kind: str
    types: tuple[DataType, ...]
    nullable: tuple[bool, ...]
    deterministic: bool
    classes: tuple[str, ...]
    """What it resolves to, and then each replacement of that."""
    root: str
    """The class that is evaluated."""
    arity: int
    """The number of that one's children."""
    declared: bool
    """That one says that it is null-intolerant."""
    inferred: frozenset[str]
    """The columns that Spark's declarations say are needed for the result not to be NULL."""
    casts: Mapping[str, DataType]
    """For each column that it does not take as it is, the type that Spark casts it to."""
    fields: int
    """A digest of all but the children of its nodes. It shows whether they know of the ANSI mode."""


@dataclass(frozen=True)
class CallRun:
    """An outcome for each input."""

    outcomes: list[Outcome]
    misfits: Mapping[int, str]
    """In what a value does not fit its type."""
    overwritten: Mapping[int, Outcome]
    """What a result had become after the later inputs."""


@dataclass(frozen=True)
class OwnCode:
    """The code that is the expression's own."""

    entries: tuple[str, ...]
    places: tuple[tuple[str, int], ...]
    """The source file and the line of each branch."""
    constants: tuple[int | float | str, ...]


@dataclass(frozen=True)
class Evaluated:
    runs: list[CallRun]
    taken: list[int]
    """The branches that have been taken, by their position in `OwnCode.places`."""
    novel: list[int]
    """The inputs that were the first to take one."""


@dataclass(frozen=True)
class EqualCall:
    """Another call that `semanticEquals` takes for the same."""

    other: int | None
    """Its position among those that were given."""
    field: str | None
    """Or else the field that was changed, with its value."""
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Inspected:
    compared: int
    equal: list[EqualCall]
    copies: int
    fault_of_copy: str | None
    undeclared_state: list[tuple[str, str]]
    """Each class and field."""
    sql: str | None
    name: str
    """The one that `sql` calls it by, by default."""
    printer: str
    """The class whose `sql` it has."""


@dataclass(frozen=True)
class Printed:
    """A query's result as `spark-sql` prints it."""

    lines: list[str]
    error: Failure | None
    varies: bool
    """The query is nondeterministic, or reads the clock."""


def describe(spark: Spark, setup: Setup, case: Case) -> Pending[Facts]:
    def read(json: Json) -> Facts:
        return Facts(
            json["kind"],
            tuple(wire.read_type(type) for _, type in json["columns"]),
            tuple(json["nullable"]),
            json["deterministic"],
            tuple(json["classes"]),
            json["root"],
            json["arity"],
            json["declared"],
            frozenset(json["inferred"]),
            {name: wire.read_type(type) for name, type in json["casts"].items()},
            json["fields"],
        )

    return spark.request("describeCall", read, **_call(setup, case))


def may_accept(spark: Spark, setup: Setup, call: Case, others: Sequence[Case]) -> list[bool]:
    """A quick guess whether it would take the columns of each other case with no cast. Its query is just the call."""
    tables = [wire.write_tables(other.tables) for other in others]
    return spark.request("mayAccept", list, **_call(setup, call), others=tables).value


def own_code(spark: Spark, entries: tuple[str, ...]) -> OwnCode:
    json = spark.request("ownCode", dict, entries=entries).value
    return OwnCode(entries, tuple(map(tuple, json["places"])), tuple(json["constants"]))


def probe_code(spark: Spark, entries: Sequence[str]) -> None:
    """It makes `own_code` quick for all of these, and does not wait."""
    spark.request("probeCode", int, entries=entries)


def planned(spark: Spark, setup: Setup, case: Case, rows: Sequence[Row], *, parquet: bool) -> Outcome | None:
    """By its optimized physical plan, with no scheduler. None if `parquet` cannot hold the rows."""
    inputs = _write_inputs(case, [[rows]])
    run = spark.request("planCall", Run.read, **_call(setup, case), inputs=inputs, parquet=parquet).value
    return run.outcomes[0] if run.outcomes else None


def evaluate(
    spark: Spark,
    setup: Setup,
    case: Case,
    inputs: Sequence[Partitions],
    ways: Sequence[Way],
    *,
    optimize: bool = False,
    code: OwnCode | None = None,
    taken: Sequence[int] = (),
) -> Evaluated:
    json = spark.request(
        "evaluateCall",
        dict,
        **_call(setup, case, optimize=optimize),
        inputs=_write_inputs(case, inputs),
        ways=[way.json for way in ways],
        coverage=code and {"entries": code.entries, "taken": taken},
    ).value
    runs = [
        CallRun(
            run.outcomes,
            {int(i): text for i, text in own["misfits"].items()},
            {int(i): Run.read({**own, "outcomes": [later]}).outcomes[0] for i, later in own["overwritten"].items()},
        )
        for run, own in zip(Run.read_all(json["runs"]), json["runs"], strict=True)
    ]
    return Evaluated(runs, json["coverage"]["taken"], json["coverage"]["novel"])


def inspect(spark: Spark, setup: Setup, case: Case, inputs: Sequence[Partitions], others: Sequence[Case]) -> Inspected:
    json = spark.request(
        "inspectCall",
        dict,
        **_call(setup, case),
        inputs=_write_inputs(case, inputs),
        others=[_call(setup, other) for other in others],
        way=Way().json,
        coverage=None,
    ).value
    return Inspected(
        json["compared"],
        [EqualCall(one.get("other"), one.get("field"), Run.read(one["run"]).outcomes) for one in json["equal"]],
        json["copies"],
        json["copy"],
        [(owner, field) for owner, field in json["state"]],
        json["sql"],
        json["name"],
        json["printer"],
    )


def printed(spark: Spark, setup: Setup, sql: str, settings: Settings, *, in_memory: bool) -> Printed:
    session = write_setup(setup.with_settings(settings))
    json = spark.request("example", dict, setup=session, sql=sql, inMemory=in_memory).value
    return Printed(json["lines"], json["error"] and Failure.read(json["error"]), json["varies"])


def _call(setup: Setup, case: Case, *, optimize: bool = False) -> Json:
    settings = write_setup(setup.with_settings(case.settings))
    return {"setup": settings, "tables": wire.write_tables(case.tables), "sql": case.query, "optimize": optimize}


def _write_inputs(case: Case, inputs: Sequence[Partitions]) -> Json:
    types = [column.type for column in case.tables[0].columns]
    return [[[wire.write_row(row, types) for row in rows] for rows in partitions] for partitions in inputs]
