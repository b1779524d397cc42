"""SQL values in Python, and their literals.

A date is its day and a timestamp its microsecond, both from 1970. Arrays and structs are tuples, a map is
a tuple of pairs, and a string that is not valid UTF-8 is bytes. A variant is its JSON text, or else a `Variant`.
"""

from __future__ import annotations

import math
import struct
import unicodedata
from datetime import datetime, timedelta
from decimal import Context, Decimal
from typing import Any, NamedTuple, TypeAlias

from verifier.ir.types import STRING, DataType

Value: TypeAlias = Any
Row: TypeAlias = tuple[Value, ...]

_SUFFIX = {"tinyint": "Y", "smallint": "S", "int": "", "bigint": "L", "float": "F", "double": "D"}
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_EPOCH = datetime(1970, 1, 1)
# Parquet refuses older dates by default, and Python's end with 9999.
_CALENDAR_DAYS = range(-25_567, 2_932_897)
_MICROS_A_DAY = 86_400_000_000
_WIDE = Context(prec=100)


class Variant(NamedTuple):
    """A variant that its JSON alone does not give back, as one that holds a date."""

    json: str
    schema: str
    encoding: str = ""


class Opaque(NamedTuple):
    """A constant in a tree that the bridge cannot write out. Its name tells it from the others."""

    name: str


def single(value: float) -> float:
    """The nearest FLOAT."""
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def unscaled(value: Decimal, type: DataType) -> int:
    return int(value.scaleb(type.scale, _WIDE))


def scaled(digits: int, type: DataType) -> Decimal:
    return Decimal(digits).scaleb(-type.scale, _WIDE)


def string_literal(text: str) -> str:
    def escaped(char: str) -> str:
        # A combining mark would make two unlike strings look alike.
        if char in _ESCAPES or (char.isprintable() and not unicodedata.combining(char)):
            return _ESCAPES.get(char, char)
        return f"\\u{ord(char):04X}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08X}"

    # Spark substitutes ${name} before it parses, even inside a string.
    return "'" + "".join(map(escaped, text)).replace("${", "\\u0024{") + "'"


def to_sql(value: Value, type: DataType) -> str:
    """A constant of exactly this type."""
    if value is None:
        return "NULL" if type.name == "void" else f"CAST(NULL AS {type.sql})"
    if type.name == "decimal":
        return f"CAST({value:f} AS {type.sql})"
    if type.collation:
        return f"({to_sql(value, STRING)} COLLATE {type.collation})"
    if type.parts and not value:
        return f"CAST({type.name}() AS {type.sql})"
    return _constant(value, type, exact=True)


def to_cell(value: Value, type: DataType) -> str:
    """A constant for a place that already has the type, as people would write it."""
    if value is None:
        return "NULL"
    if type.is_integral:
        return str(value)
    return f"{value:f}" if type.name == "decimal" else _constant(value, type, exact=False)


def _constant(value: Value, type: DataType, *, exact: bool) -> str:
    if isinstance(value, Opaque):
        return value.name
    if type.name == "boolean":
        return "true" if value else "false"
    if type.is_floating and not math.isfinite(value):
        return f"{type.name}('{'NaN' if math.isnan(value) else '-Infinity' if value < 0 else 'Infinity'}')"
    if type.name == "float":
        shortest = next(x for digits in range(1, 10) if single(x := float(f"{value:.{digits}g}")) == value)
        # The parser refuses the shortest spelling of the largest FLOAT.
        return f"{shortest!r}F" if abs(shortest) < 3.4e38 else f"float({value!r}D)"
    if type.name in _SUFFIX:
        return f"{value!r}{_SUFFIX[type.name]}"
    if isinstance(value, bytes):
        return f"X'{value.hex()}'" if type.name == "binary" else f"CAST(X'{value.hex()}' AS STRING)"
    if type.name == "string":
        return string_literal(value)
    if type.is_instant:
        return _instant(value, type)
    if type.parts:
        return _nested(value, type, exact=exact)
    if type.name == "variant":
        return _variant(value)
    if type.name.startswith("interval") and isinstance(value, int):
        months = "year" in type.name or "month" in type.name
        amount = f"'{value}' MONTH" if months else f"'{Decimal(value).scaleb(-6):f}' SECOND"
        return f"CAST(INTERVAL {amount} AS {type.sql})"
    if type.name.startswith("time(") and isinstance(value, int):
        return f"CAST('{(_EPOCH + timedelta(microseconds=value // 1000)).time()}' AS {type.sql})"
    return f"CAST({string_literal(str(value))} AS {type.sql})"


def _variant(value: str | Variant) -> str:
    if isinstance(value, str):
        return f"parse_json({string_literal(value)})"
    schema = string_literal(value.schema.replace("OBJECT<", "STRUCT<"))
    typed = f"variant_get({_variant(value.json)}, '$', {schema})"
    if value.schema == "BINARY":
        typed = f"unbase64({value.json})"
    return f"to_variant_object({typed})" if "OBJECT<" in value.schema else f"CAST({typed} AS VARIANT)"


def _instant(value: int, type: DataType) -> str:
    if type.name == "date":
        if value in _CALENDAR_DAYS:
            return f"DATE '{(_EPOCH + timedelta(days=value)).date()}'"
        return f"date_from_unix_date({value})"
    if value // _MICROS_A_DAY not in _CALENDAR_DAYS:
        return f"CAST(timestamp_micros({value}L) AS {type.sql})"
    zone = "Z" if type.name == "timestamp" else ""
    return f"{type.sql} '{_EPOCH + timedelta(microseconds=value)}{zone}'"


def _nested(value: Row, type: DataType, *, exact: bool) -> str:
    write = to_sql if exact else to_cell
    if type.name == "array":
        return f"array({', '.join(write(v, type.parts[0]) for v in value)})"
    if type.name == "map":
        return f"map({', '.join(f'{write(k, type.parts[0])}, {write(v, type.parts[1])}' for k, v in value)})"
    fields = zip(type.labels, value, type.parts, strict=True)
    return f"named_struct({', '.join(f'{string_literal(n)}, {write(v, t)}' for n, v, t in fields)})"


def zero(type: DataType) -> Value:
    """The simplest value that is not NULL."""
    if type.name == "struct":
        return tuple(zero(part) for part in type.parts)
    simplest = {"boolean": False, "string": "", "binary": b"", "void": None, "variant": "0", "interval": "0 days"}
    if type.name in simplest:
        return simplest[type.name]
    return () if type.parts else 0.0 if type.is_floating else scaled(0, type) if type.name == "decimal" else 0
