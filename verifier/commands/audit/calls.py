"""One sample call: its queries, and the rows to try them on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from verifier.campaign.cases.hazards import SIDE_EFFECTS, SIZED
from verifier.ir.case import Case, Column, Database, Settings, Table
from verifier.ir.types import BIGINT, BINARY, DATE, DECIMALS, DOUBLE, INT, INT_ARRAY, STRING, TIMESTAMP, DataType
from verifier.ir.values import Row, Value, to_sql
from verifier.spark.registry import Argument, Sample
from verifier.strategies.edges import any_value, odd_values, plain_values

_ROWS = 14
_OTHER_TYPES = (BIGINT, DOUBLE, DECIMALS[0], STRING, BINARY, DATE, TIMESTAMP, INT_ARRAY)


def _can_vary(type: DataType) -> bool:
    simple = type.is_numeric or type.is_instant or type.name in ("boolean", "string", "binary")
    return simple or (bool(type.parts) and all(map(_can_vary, type.parts)))


def _can_store(type: DataType) -> bool:
    known = _can_vary(type) or type.name.startswith(("interval ", "variant", "time("))
    return known or (bool(type.parts) and all(map(_can_store, type.parts)))


@dataclass(frozen=True)
class Call:
    sample: Sample
    seed: int

    @cached_property
    def columns(self) -> dict[int, Column]:
        """By the position of the argument that each stands for."""
        args = enumerate(self.sample.args)
        return {i: Column(f"c{i}", arg.type) for i, arg in args if arg.variable and arg.type and _can_store(arg.type)}

    @property
    def positions(self) -> list[int]:
        """Where a NULL can go. A lambda is no value."""
        return [i for i, arg in enumerate(self.sample.args) if arg.type is not None]

    def sql(self, replacing: Mapping[int, str] | None = None) -> str:
        texts = {i: column.name for i, column in self.columns.items()} | dict(replacing or {})
        return self.sample.sql([texts.get(i, arg.sql) for i, arg in enumerate(self.sample.args)])

    def case(self, mode: Settings, replacing: Mapping[int, str] | None = None, *, nullable: bool = True) -> Case:
        columns = tuple(Column(c.name, c.type, nullable) for c in self.columns.values()) or (Column("c", INT),)
        return Case(f"SELECT {self.sql(replacing)} FROM t", (Table("t", columns),), mode)

    def constants(self, row: Row) -> dict[int, str]:
        return {i: to_sql(value, column.type) for (i, column), value in zip(self.columns.items(), row, strict=False)}

    @cached_property
    def rows(self) -> list[Row]:
        """None has a NULL, unless the example does. The first is the example."""
        example = tuple(self.sample.args[i].value for i in self.columns) or (0,)
        if not self.columns or self.sample.function in SIDE_EFFECTS:
            return [example]
        seeds = Random(repr((self.seed, self.sample.template)))
        others = [self._varied(example, Random(seeds.randint(0, 2**62))) for _ in range(_ROWS)]
        return list({repr(row): row for row in (example, *others)}.values())

    def _varied(self, example: Row, random: Random) -> Row:
        # Keeping most of the example keeps the call valid.
        changed = random.randrange(len(example))
        return tuple(
            self._value(column.type, value, random) if i == changed or random.random() < 0.3 else value
            for i, (column, value) in enumerate(zip(self.columns.values(), example, strict=True))
        )

    def _value(self, type: DataType, example: Value, random: Random) -> Value:
        if not _can_vary(type) or (self.sample.function in SIZED and (type.is_instant or type.name == "string")):
            return example
        if random.random() < 0.45 or (self.sample.function in SIZED and type.is_integral):
            return random.choice(plain_values(type))
        return (
            random.choice(odd_values(type) or plain_values(type)) if random.random() < 0.75 else any_value(type, random)
        )

    def retyped(self) -> Iterator[Call]:
        """The call with one argument, or all of one type, given another type. Spark refuses most of these."""
        groups = [{i} for i in self.columns]
        groups += [{i for i, c in self.columns.items() if c.type == column.type} for column in self.columns.values()]
        for group in dict.fromkeys(map(frozenset, groups)):
            for type in _OTHER_TYPES:
                if all(self.columns[i].type != type for i in group):
                    value = plain_values(type)[1]
                    other = Argument(to_sql(value, type), type, value, variable=True)
                    args = tuple(other if i in group else arg for i, arg in enumerate(self.sample.args))
                    yield Call(replace(self.sample, args=args), self.seed)

    def with_null(self, row: Row, position: int) -> Row:
        return tuple(None if i == position else value for i, value in zip(self.columns, row, strict=True))


def call_in(case: Case) -> str:
    """The inverse of `Call.case`."""
    return case.query.removeprefix("SELECT ").removesuffix(" FROM t")


def database(row: Row) -> Database:
    return {"t": (row,)}
