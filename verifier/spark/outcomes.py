"""What a plan gives when Spark runs it: rows or an error."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from verifier.ir.types import DataType
from verifier.ir.values import Row
from verifier.spark import wire
from verifier.spark.jvm import Json

_NOT_STORABLE = ("UNSUPPORTED_DATA_TYPE", "INCONSISTENT_BEHAVIOR", "INVALID_COLUMN_NAME", "INVALID_SCHEMA")


@dataclass(frozen=True, slots=True)
class Failure:
    name: str
    """Spark's error class, or else the Java class."""
    message: str
    site: str | None = None
    """For an error with no class: the method of an expression, or of its helper, that threw it."""
    thrower: str | None = field(default=None, compare=False)
    """The innermost method outside the Java platform, with its package."""

    @staticmethod
    def read(json: Json) -> Failure:
        return Failure(json["name"], json["message"], json["site"], json["thrower"])

    @property
    def is_internal(self) -> bool:
        """A crash, as against an error that SQL defines."""
        return self.name != self.name.upper() or self.name.startswith("INTERNAL_ERROR")

    @property
    def is_too_large(self) -> bool:
        """The bridge gave up on a value that would fill its memory, so the run says nothing."""
        return self.name == "TOO_LARGE"

    @property
    def is_about_storage(self) -> bool:
        """Parquet cannot hold every type, name and value."""
        return self.name.startswith(_NOT_STORABLE)


@dataclass(frozen=True, slots=True)
class ResultSet:
    """Rows, equal only if their values are identical and in one order: NaN equals NaN, and -0.0 is not 0.0.

    They are decoded on demand, since most are only compared.
    """

    _cells: Json
    types: tuple[DataType, ...] = field(compare=False)

    @staticmethod
    def of(rows: Sequence[Row], types: tuple[DataType, ...]) -> ResultSet:
        """Java and Python spell a float differently, so compare it only with another that was made here."""
        return ResultSet([wire.write_row(row, types) for row in rows], types)

    @property
    def rows(self) -> list[Row]:
        return [wire.read_row(row, self.types) for row in self._cells]

    @property
    def size(self) -> int:
        return len(self._cells)

    def column(self, position: int) -> ResultSet:
        return ResultSet([[row[position]] for row in self._cells], (self.types[position],))

    def is_same_bag(self, other: ResultSet) -> bool:
        return self == other or sorted(map(json.dumps, self._cells)) == sorted(map(json.dumps, other._cells))


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one plan gave on one database. It has a `result` or an `error`."""

    names: tuple[str, ...] = ()
    types: tuple[DataType, ...] = ()
    result: ResultSet | None = None
    error: Failure | None = None
    lenient_result: ResultSet | None = None
    """The rows, if only conditions raised and each of those had a conjunct that was false or NULL."""
    evaluations: Mapping[str, int] = field(default_factory=dict)
    """How often each nondeterministic call was evaluated, by its place in the query."""
    reached: Mapping[str, int] = field(default_factory=dict)
    """For each such call in a Project, the rows that got there."""

    @property
    def rows(self) -> list[Row]:
        return self.result.rows if self.result else []


@dataclass(frozen=True, slots=True)
class Run:
    outcomes: list[Outcome]
    planned: bool
    """False if the plan failed before it saw any row."""

    @staticmethod
    def read_all(json: Json) -> list[Run]:
        """An outcome that is the same as the first run's is the same object."""
        first = [Run.read(run) for run in json[:1]]
        return [*first, *(Run.read(run, first[0].outcomes) for run in json[1:])]

    @staticmethod
    def read(json: Json, repeated: Sequence[Outcome] = ()) -> Run:
        names = tuple(name for name, _ in json["columns"])
        types = tuple(wire.read_type(type) for _, type in json["columns"])

        def outcome(json: Json) -> Outcome:
            if "error" not in json:
                result = ResultSet(json["rows"], types)
                return Outcome(names, types, result, evaluations=json["evaluations"], reached=json["reached"])
            lenient = None if json.get("otherwise") is None else ResultSet(json["otherwise"], types)
            return Outcome(names, types, error=Failure.read(json["error"]), lenient_result=lenient)

        return Run([outcome(own) if own else repeated[i] for i, own in enumerate(json["outcomes"])], json["planned"])


@dataclass(frozen=True, slots=True)
class ColumnDifferences:
    """The positions of the rows on which one column is not as unoptimized."""

    wrong_values: Sequence[int]
    new_errors: Sequence[int]
    lost_errors: Sequence[int]


@dataclass(frozen=True, slots=True)
class Operator:
    """A node of a physical plan."""

    name: str
    traits: tuple[str, ...] = ()
    """Such as a join's build side, or a scan's format."""

    @property
    def labels(self) -> list[str]:
        return [self.name, *(f"{self.name}: {trait}" for trait in self.traits)]


@dataclass(frozen=True, slots=True)
class Job:
    """A query that Spark's scheduler ran on real tables."""

    outcome: Outcome
    operators: tuple[Operator, ...]
    """Those that it ended with, parents first."""
    planned: tuple[Operator, ...]
    """Those that it began with. Adaptive execution changes them."""
    shape: int | None
    """Of the plan that it began with, if it had one."""
    rules: frozenset[str]
    """Those of the analyzer and the optimizer that changed its plan."""
    hooks: tuple[int, ...]
    """The extensions' hooks that did, by their position in the `Catalogue`."""
    stored: tuple[Outcome, ...]
    """What each table held, if that was asked."""

    @staticmethod
    def read(json: Json) -> Job:
        return Job(
            Run.read(json).outcomes[0],
            tuple(Operator(name, tuple(traits)) for name, *traits in json["operators"]),
            tuple(Operator(name, tuple(traits)) for name, *traits in json["plannedOperators"]),
            json["shape"],
            frozenset(json["rules"]),
            tuple(json["hooks"]),
            tuple(Run.read(table).outcomes[0] for table in json["stored"]),
        )
