"""Spark's data types, without nullability."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

_DIGITS = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 19}
MOST_DIGITS = 38
"""Of a decimal."""
_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}
MICROS_A_DAY = 86_400_000_000
_MONTHS = {"year": 12, "month": 1}
_MICROS = {"day": MICROS_A_DAY, "hour": 3_600_000_000, "minute": 60_000_000, "second": 1}
_PLAIN_NAME = re.compile(r"[a-z]{1,2}[0-9]*|[A-Za-z][A-Za-z0-9]*_[A-Za-z0-9_]*[0-9]")
_BOUNDED = re.compile(r"(?:var)?char\((\d+)\)")
_SHORT_KEYWORDS = {"as", "at", "by", "do", "if", "in", "is", "no", "of", "on", "or", "to"}


def quoted(name: str) -> str:
    """An identifier as SQL. Only a name that cannot be a keyword goes without backticks."""
    if _PLAIN_NAME.fullmatch(name) and name not in _SHORT_KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


@dataclass(frozen=True, slots=True)
class DataType:
    name: str
    precision: int = 0
    scale: int = 0
    collation: str = ""
    parts: tuple[DataType, ...] = ()
    """An array's element, a map's key and value, or a struct's fields."""
    labels: tuple[str, ...] = ()

    @property
    def is_integral(self) -> bool:
        return self.name in _BITS

    @property
    def is_floating(self) -> bool:
        return self.name in ("float", "double")

    @property
    def is_numeric(self) -> bool:
        return self.is_integral or self.is_floating or self.name == "decimal"

    @property
    def is_instant(self) -> bool:
        return self.name in ("date", "timestamp", "timestamp_ntz")

    @property
    def is_duration(self) -> bool:
        """Any number of microseconds, or of months. An interval with fewer fields holds only some."""
        return self in DURATIONS

    @property
    def is_interval(self) -> bool:
        """A year-month or day-time interval, with any fields."""
        return self.name.startswith("interval ")

    @property
    def step(self) -> int:
        """The integer that holds a value is a multiple of this: 12 months, for INTERVAL YEAR."""
        return (_MONTHS | _MICROS)[self.name.split()[-1]] if self.is_interval else 1

    @property
    def length(self) -> int | None:
        """Of a CHAR or a VARCHAR, which only a table's column can be."""
        bounded = _BOUNDED.fullmatch(self.name)
        return int(bounded[1]) if bounded else None

    @property
    def is_padded(self) -> bool:
        return self.name.startswith("char(")

    @property
    def is_text(self) -> bool:
        return self.name == "string" or self.length is not None

    @property
    def is_comparable(self) -> bool:
        """Whether Spark can compare, sort and group its values."""
        return all(part.name not in ("map", "variant", "interval") for part in self.walk())

    def walk(self) -> Iterator[DataType]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def with_texts(self, change: Callable[[DataType], DataType]) -> DataType:
        """With each string type in it changed."""
        return change(self) if self.is_text else replace(self, parts=tuple(p.with_texts(change) for p in self.parts))

    @property
    def bits(self) -> int:
        """The width of the integer that holds a value of this type."""
        if self.name == "decimal":
            return int(10**self.precision).bit_length() + 1
        is_narrow = self.name == "date" or (self.is_interval and self.name.split()[-1] in _MONTHS)
        return _BITS.get(self.name, 32 if is_narrow else 64)

    @property
    def digits(self) -> int:
        """The most that an integer or a decimal of this type has."""
        return _DIGITS.get(self.name, self.precision)

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and greatest value of that integer; unscaled, for a decimal."""
        if self.name == "decimal":
            return 1 - 10**self.precision, 10**self.precision - 1
        return -(1 << self.bits - 1), (1 << self.bits - 1) - 1

    @property
    def sql(self) -> str:
        if self.name == "decimal":
            return f"DECIMAL({self.precision},{self.scale})"
        if self.collation:
            return f"{self.name.upper()} COLLATE {self.collation}"
        if self.name == "struct":
            fields = (f"{quoted(n)}: {t.sql}" for n, t in zip(self.labels, self.parts, strict=True))
            return f"STRUCT<{', '.join(fields)}>"
        if self.parts:
            return f"{self.name.upper()}<{', '.join(part.sql for part in self.parts)}>"
        return self.name.upper()


def decimal(precision: int, scale: int) -> DataType:
    return DataType("decimal", precision, scale)


def array(element: DataType) -> DataType:
    return DataType("array", parts=(element,))


def map_of(key: DataType, value: DataType) -> DataType:
    return DataType("map", parts=(key, value))


def struct(**fields: DataType) -> DataType:
    return DataType("struct", parts=tuple(fields.values()), labels=tuple(fields))


VOID = DataType("void")
BOOLEAN = DataType("boolean")
TINYINT = DataType("tinyint")
SMALLINT = DataType("smallint")
INT = DataType("int")
BIGINT = DataType("bigint")
FLOAT = DataType("float")
DOUBLE = DataType("double")
STRING = DataType("string")
LOWERCASE_STRING = DataType("string", collation="UTF8_LCASE")
BINARY = DataType("binary")
DATE = DataType("date")
TIMESTAMP = DataType("timestamp")
TIMESTAMP_NTZ = DataType("timestamp_ntz")
DAY_TIME = DataType("interval day to second")
YEAR_MONTH = DataType("interval year to month")

DURATIONS = (DAY_TIME, YEAR_MONTH)
INTEGRALS = (TINYINT, SMALLINT, INT, BIGINT)
FLOATS = (FLOAT, DOUBLE)
DECIMALS = (decimal(5, 2), decimal(38, 18))
NUMBERS = INTEGRALS + FLOATS + DECIMALS
ATOMS = (BOOLEAN, *NUMBERS, STRING, DATE, TIMESTAMP)
INT_ARRAY = array(INT)
INT_MAP = map_of(INT, STRING)
PAIR = struct(x=INT, y=STRING)
