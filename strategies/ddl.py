"""Reads types and schemas with no JVM. What it does not understand it refuses, since rows would have to obey it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from verifier.errors import VerifierError
from verifier.ir import types
from verifier.ir.case import Column, Table
from verifier.ir.types import DAY_TIME, DataType

if TYPE_CHECKING:
    from pyspark.sql import types as sql_types

T = TypeVar("T")

_TOKEN = re.compile(r"--[^\n]*|/\*.*?\*/|(`(?:[^`]|``)+`|'(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\"|\w+|\S)", re.DOTALL)
_SIMPLE = {
    **{t.name: t for t in (*types.INTEGRALS, *types.FLOATS, types.BOOLEAN, types.BINARY, types.DATE, types.TIMESTAMP)},
    "byte": types.TINYINT, "short": types.SMALLINT, "integer": types.INT, "long": types.BIGINT, "real": types.FLOAT,
    "timestamp_ltz": types.TIMESTAMP, "timestamp_ntz": DataType("timestamp_ntz"),
}  # fmt: skip


@dataclass(frozen=True)
class Field:
    column: Column
    null_parts: bool = True
    """False if some element, map value or field in it may not be NULL."""


def table_of(name: str, fields: list[Field]) -> Table:
    return Table(name, tuple(field.column for field in fields))


def read_type(given: str | sql_types.DataType) -> Field:
    """As a column with no name."""
    if isinstance(given, str):
        parser = _Parser(given)
        return parser.whole(lambda: parser.typed(""))
    from pyspark.sql import types as sql_types  # Slow to import.

    from verifier.ir.pyspark_types import has_required_parts, type_text

    if not isinstance(given, sql_types.DataType):
        raise VerifierError(f"A type is SQL text or one of PySpark's types, not {type(given).__name__}.")
    return replace(read_type(type_text(given)), null_parts=not has_required_parts(given))


def read_tables(given: object) -> dict[str, list[Field]]:
    """Columns alone are those of a table `t`."""
    if isinstance(given, str):
        parser = _Parser(given)
        return parser.whole(parser.tables)
    if isinstance(given, Mapping) and given:
        return {name: read_table(table) for name, table in given.items()}
    from pyspark.sql.types import StructType  # Slow to import.

    if not isinstance(given, StructType) or not len(given):
        raise VerifierError(f"A schema is SQL text, a StructType or a mapping of tables, with a column. Not {given!r}.")
    fields = [(field, read_type(field.dataType)) for field in given]
    return {"t": [replace(read, column=replace(read.column, name=f.name, nullable=f.nullable)) for f, read in fields]}


def read_table(given: object) -> list[Field]:
    first, *others = read_tables(given).values()
    if others:
        raise VerifierError("This takes the schema of one table, and was given several.")
    return first


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [token for token in _TOKEN.findall(text.lstrip("\ufeff")) if token][::-1]
        self._null_parts = True

    def whole(self, read: Callable[[], T]) -> T:
        result = read()
        if self._tokens:
            raise self._unexpected("the end")
        return result

    def _unexpected(self, wanted: str) -> VerifierError:
        found = self._tokens[-1] if self._tokens else "the end"
        return VerifierError(f"The strategies cannot read {self._text!r}: expected {wanted}, and found {found}.")

    def _takes(self, *words: str) -> bool:
        if [token.lower() for token in self._tokens[: -len(words) - 1 : -1]] != list(words):
            return False
        del self._tokens[-len(words) :]
        return True

    def _expect(self, *words: str) -> None:
        if not self._takes(*words):
            raise self._unexpected(" ".join(words).upper())

    def _next(self, pattern: str, wanted: str) -> str:
        if not self._tokens or not re.fullmatch(pattern, self._tokens[-1], re.DOTALL):
            raise self._unexpected(wanted)
        return str(self._tokens.pop())

    def _name(self) -> str:
        name = self._next(r"\w+|`.+`", "a name")
        return name[1:-1].replace("``", "`") if name[0] == "`" else name

    def _number(self) -> int:
        return int(self._next("[0-9]{1,9}", "a number"))

    def tables(self) -> dict[str, list[Field]]:
        tables = {}
        while self._takes("create", "table"):
            self._takes("if", "not", "exists")
            name = self._name()
            self._expect("(")
            tables[name] = self._fields(self._column)
            self._expect(")")
            if self._takes("using"):
                self._name()
            self._takes(";")
        if not tables and self._takes("struct", "<"):
            tables["t"] = self._fields(self._column)
            self._expect(">")
        return tables or {"t": self._fields(self._column)}

    def _fields(self, read: Callable[[], Field]) -> list[Field]:
        fields = [read()]
        while self._takes(","):
            fields.append(read())
        if len({field.column.name.lower() for field in fields}) < len(fields):
            raise VerifierError(f"Two columns have one name in {self._text!r}.")
        return fields

    def _column(self) -> Field:
        self._null_parts = True
        return self._field()

    def _field(self) -> Field:
        name = self._name()
        self._takes(":")
        field = self.typed(name)
        nullable = not self._takes("not", "null")
        if self._takes("comment"):
            self._next("['\"].+", "a string")
        return replace(field, column=replace(field.column, nullable=nullable))

    def typed(self, name: str) -> Field:
        return Field(Column.of(name, self._type()), self._null_parts)

    def _type(self) -> DataType:
        for name, type in _SIMPLE.items():
            if self._takes(name):
                return type
        if self._takes("string"):
            return DataType("string", collation=self._name().upper() if self._takes("collate") else "")
        if self._takes(*DAY_TIME.name.split()):
            return DAY_TIME
        if self._takes("decimal") or self._takes("dec") or self._takes("numeric"):
            return self._decimal()
        for name in ("varchar", "char"):
            if self._takes(name, "("):
                type = DataType(f"{name}({self._number()})")
                self._expect(")")
                return type
        return self._nested()

    def _decimal(self) -> DataType:
        precision, scale = 10, 0
        if self._takes("("):
            precision, scale = self._number(), self._number() if self._takes(",") else 0
            self._expect(")")
        if not max(scale, 1) <= precision <= 38:
            raise VerifierError(f"There is no type DECIMAL({precision},{scale}).")
        return types.decimal(precision, scale)

    def _nested(self) -> DataType:
        if self._takes("array", "<"):
            type = types.array(self._type())
        elif self._takes("map", "<"):
            key = self._type()
            self._expect(",")
            type = types.map_of(key, self._type())
            if any(part.name in ("array", "map") for part in key.walk()):
                raise VerifierError(f"No Python dict can have keys of type {key.sql}.")
        elif self._takes("struct", "<"):
            columns = [field.column for field in self._fields(self._field)]
            self._null_parts &= all(column.nullable for column in columns)
            type = DataType(
                "struct", parts=tuple(c.stored_type for c in columns), labels=tuple(c.name for c in columns)
            )
        else:
            raise self._unexpected("a type that they can generate")
        self._expect(">")
        return type
