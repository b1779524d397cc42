"""One sample call, and the queries that give it its arguments in each form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from verifier.commands.audit.leaves import holds_null
from verifier.ir.case import Case, Column, Settings, Table
from verifier.ir.types import INT, STRING, DataType, quoted
from verifier.ir.values import Row, Value, string_literal, to_sql, zero
from verifier.spark.example_calls import READ_CALL
from verifier.spark.registry import Sample

Input: TypeAlias = tuple[Row, ...]
"""What gives one answer: one row, or for an aggregate or a window function the rows of one group."""

GROUP, POSITION = Column("g", INT), Column("i", INT)
"""They number the inputs of a job, and the rows of each."""


def can_store(type: DataType) -> bool:
    simple = type.is_numeric or type.is_instant or type.name in ("boolean", "string", "binary")
    known = simple or type.name.startswith(("interval ", "variant", "time("))
    return known or (bool(type.parts) and all(map(can_store, type.parts)))


@dataclass(frozen=True)
class Form:
    """How the arguments are given, by their positions. Any other is a nullable column."""

    constants: Mapping[int, Value] = field(default_factory=dict)
    required: frozenset[int] = frozenset()
    """NOT NULL columns."""
    computed: frozenset[int] = frozenset()
    dense: frozenset[int] = frozenset()
    """Arrays, maps and structs whose type says that they hold no NULL."""
    texts: Mapping[int, str] = field(default_factory=dict)
    optimize: bool = False


COLUMNS = Form()


@dataclass(frozen=True)
class Rows:
    """A query on `t`, with the rows of that."""

    case: Case
    rows: tuple[Row, ...]

    def with_settings(self, *layers: Settings) -> Rows:
        return replace(self, case=self.case.with_settings(*layers))

    @property
    def select_list(self) -> str:
        """Of a query that is just `SELECT ... FROM t`."""
        return self.case.query.removeprefix("SELECT ").removesuffix(" FROM t")

    def with_query(self, query: str) -> Rows:
        return replace(self, case=replace(self.case, query=query))

    def without_unread_columns(self) -> Rows:
        [table] = self.case.tables
        read = [i for i, column in enumerate(table.columns) if re.search(rf"\b{column.name}\b", self.case.query)] or [0]
        narrow = replace(table, columns=tuple(table.columns[i] for i in read))
        return Rows(replace(self.case, tables=(narrow,)), tuple(tuple(row[i] for i in read) for row in self.rows))


@dataclass(frozen=True)
class Call:
    sample: Sample

    @cached_property
    def columns(self) -> dict[int, Column]:
        """By the position of the argument that each stands for."""
        args = enumerate(self.sample.args)
        return {i: Column(f"c{i}", arg.type) for i, arg in args if arg.variable and arg.type and can_store(arg.type)}

    @cached_property
    def types(self) -> tuple[DataType, ...]:
        """Of a row. A call with no column still needs a table."""
        return tuple(column.type for column in self.columns.values()) or (INT,)

    @property
    def example(self) -> Row:
        return tuple(self.sample.args[i].value for i in self.columns) or (0,)

    @property
    def positions(self) -> list[int]:
        """Where a NULL can go. A lambda is no value."""
        return [i for i, arg in enumerate(self.sample.args) if arg.type is not None]

    @property
    def takes_groups(self) -> bool:
        return self.sample.kind in ("aggregate", "window")

    def sql(self, form: Form = COLUMNS) -> str:
        return self.sample.sql([self._argument(i, form) for i in range(len(self.sample.args))])

    def _argument(self, position: int, form: Form) -> str:
        column, argument = self.columns.get(position), self.sample.args[position]
        if position in form.constants and argument.type:
            return to_sql(form.constants[position], argument.type)
        if column and position in form.computed:
            return _computed(column)
        if column and position in form.dense:
            return _dense(column)
        return form.texts.get(position, column.name if column else argument.sql)

    def selected(self, sql: str, *, by_group: bool = False) -> str:
        """What a query selects for this call: with its window, or with the call that reads its sketch."""
        if self.sample.kind == "window":
            return f"{sql} OVER ({'PARTITION BY g ' * by_group}ORDER BY i)"
        return self.sample.reader.replace(READ_CALL, sql) if self.sample.reader else sql

    def case(self, mode: Settings, form: Form = COLUMNS) -> Case:
        numbering = (POSITION,) * (self.sample.kind == "window")
        return Case(f"SELECT {self.selected(self.sql(form))} FROM t", (self._table(form, numbering),), mode)

    def rows_of(self, input: Sequence[Row]) -> tuple[Row, ...]:
        """Those of the table of `case`."""
        return tuple((*row, i) for i, row in enumerate(input)) if self.sample.kind == "window" else tuple(input)

    def on(self, input: Input, mode: Settings, form: Form = COLUMNS) -> Rows:
        return Rows(self.case(mode, form), self.rows_of(input))

    def on_all(self, inputs: Sequence[Input], selected: str, mode: Settings, form: Form = COLUMNS) -> Rows:
        """In one table, with the rows of the groups mixed."""
        numbered = [(*row, g, i) for g, input in enumerate(inputs) for i, row in enumerate(input)]
        case = Case(f"SELECT {selected} FROM t", (self._table(form, (GROUP, POSITION)),), mode)
        return Rows(case, tuple(sorted(numbered, key=lambda row: row[-1])))

    def _table(self, form: Form, numbering: tuple[Column, ...]) -> Table:
        columns = tuple(replace(column, nullable=i not in form.required) for i, column in self.columns.items())
        return Table("t", (columns or (Column("c", INT),)) + numbering)

    def with_values(self, row: Row, values: Mapping[int, Value]) -> Row:
        if not self.columns:
            return row
        return tuple(values.get(i, value) for i, value in zip(self.columns, row, strict=True))

    def fitted(self, form: Form, inputs: Sequence[Input]) -> list[Input]:
        """With the form's constants, and without those that have a NULL where it allows none."""

        def is_allowed(row: Row) -> bool:
            has_null = any(self.value(row, i) is None for i in form.required)
            return not has_null and not any(holds_null(self.value(row, i)) for i in form.dense)

        fitted = (tuple(self.with_values(row, form.constants) for row in input) for input in inputs)
        return distinct([input for input in fitted if all(map(is_allowed, input))])

    def value(self, row: Row, position: int) -> Value:
        return row[list(self.columns).index(position)]

    def without_reader(self) -> Call:
        return Call(replace(self.sample, reader=None))


def _computed(column: Column) -> str:
    """The same value, from code of its own. An array or a string is then no longer a view of its row."""
    if column.type.name == "array":
        return f"transform({column.name}, e -> e)"
    return f"concat({column.name}, '')" if column.type == STRING else f"coalesce({column.name}, {column.name})"


def _dense(column: Column) -> str:
    name, type = column.name, column.type
    fills = [to_sql(zero(part), part) for part in type.parts]
    if type.name == "array":
        return f"transform({name}, e -> coalesce(e, {fills[0]}))"
    if type.name == "map":
        return f"transform_values({name}, (k, v) -> coalesce(v, {fills[1]}))"
    pairs = zip(type.labels, fills, strict=True)
    return (
        f"named_struct({', '.join(f'{string_literal(n)}, coalesce({name}.{quoted(n)}, {fill})' for n, fill in pairs)})"
    )


def distinct(inputs: Sequence[Input]) -> list[Input]:
    # They are compared as text, since NaN is not equal to itself, and -0.0 is equal to 0.0.
    return list({repr(input): input for input in inputs}.values())
