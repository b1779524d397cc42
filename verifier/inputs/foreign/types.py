"""PostgreSQL's and MySQL's types as Spark's. A type is widened, and where none is wide enough the proof says so."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from verifier.inputs.foreign.cursor import Cursor
from verifier.inputs.foreign.dialects import Dialect
from verifier.inputs.parsing.names import Name, end_alike
from verifier.inputs.parsing.statements import NotUnderstoodError
from verifier.ir import types
from verifier.ir.types import DataType

_MOST_DIGITS = 38
_ANY_NUMBER = types.decimal(_MOST_DIGITS, 18)
_INTEGER_BITS = {
    8: "tinyint int1 bool boolean",
    16: "smallint int2 smallserial serial2 year",
    24: "mediumint int3",
    32: "int integer int4 serial4 oid",
    64: "bigint int8 bigserial serial8",
}
_BITS = {name: bits for bits, names in _INTEGER_BITS.items() for name in names.split()}
_PLAIN = {
    types.BINARY: "bytea blob tinyblob mediumblob longblob binary varbinary varbit bit_varying "
    "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection",
    types.STRING: "text tinytext mediumtext longtext bpchar name citext uuid json jsonb xml inet cidr macaddr macaddr8 "
    "set tsvector tsquery int4range int8range numrange tsrange tstzrange daterange line lseg box path circle "
    'hstore ltree pg_lsn regclass "char"',
    types.DATE: "date",
    types.TIMESTAMP: "timestamp timestamptz datetime time timetz",
    types.DOUBLE: "double double_precision float8",
    types.FLOAT: "float4",
    types.decimal(19, 2): "money",
}
_BY_NAME = {name.replace("_", " "): type for type, names in _PLAIN.items() for name in names.split()} | {
    "pg_lsn": types.STRING
}
_ONE_SPELLING = ("text", "name", "uuid")
_VARYING = ("varchar", "character varying", "char varying", "nvarchar", "national varchar")
_PADDED = ("char", "character", "nchar", "national char")


@dataclass(frozen=True)
class ForeignType:
    type: DataType
    bounds: tuple[int, int | None] | None = None
    """Its least and greatest value, where Spark's type holds more."""
    labels: tuple[str, ...] = ()
    """An enum's values."""
    caveat: str | None = None
    not_null: bool = False
    unique: bool = False
    loose: bool = False
    """Two spellings may be one value, as '1 year' and '12 months' are."""
    checks: tuple[str, ...] = ()
    """A domain's conditions on VALUE."""


def foreign_type(text: str, dialect: Dialect, defined: Mapping[Name, ForeignType]) -> ForeignType:
    """`defined` has the file's own enums and domains, by their names in lower case."""
    if element := re.fullmatch(r"(?is)(.*?)(?:\s*\[\s*\d*\s*\])+|(.*?)\s+array", text):
        inner = foreign_type(element[1] or element[2], dialect, defined)
        return ForeignType(types.array(inner.type), caveat=inner.caveat)
    arguments = re.search(r"(?s)\((.*)\)", text)
    words = re.sub(r"(?s)\(.*\)|\bwith(out)? time zone\b", " ", text.lower()).split()
    unsigned = "unsigned" in words or "zerofill" in words
    name = " ".join(word for word in words if word not in ("unsigned", "signed", "zerofill"))
    name = name.removeprefix("pg_catalog.")
    if name == "enum":
        return enum(Cursor(arguments[1] if arguments else "", dialect))
    if name not in _BITS and name not in _BY_NAME and (own := _defined(name, defined)):
        return own
    sizes = [int(size) for size in re.findall(r"-?\d+", arguments[1])] if arguments and name != "set" else []
    found = _number(name, sizes, dialect, unsigned=unsigned) or _other(name, sizes, dialect)
    if found is None:
        raise NotUnderstoodError(f"the type {text} is not known")
    return replace(found, bounds=found.bounds or (0, None)) if unsigned else found


def _defined(name: str, defined: Mapping[Name, ForeignType]) -> ForeignType | None:
    parts = tuple(part.strip('"') for part in name.split("."))
    found = [defined[parts]] if parts in defined else [type for key, type in defined.items() if end_alike(key, parts)]
    if len(found) > 1:
        raise NotUnderstoodError(f"several types are named {name}")
    return next(iter(found), None)


def enum(labels: Cursor) -> ForeignType:
    """MySQL also stores '', for a value that is not listed."""
    quoted = [item.text for item in labels.items()]
    if not all(re.fullmatch(r"""'([^'\\]|'')*'|"([^"\\]|"")*\"""", text) for text in quoted):
        return ForeignType(types.STRING)
    listed = [text[1:-1].replace(text[0] * 2, text[0]) for text in quoted]
    return ForeignType(types.STRING, labels=(*listed, *[""] * (labels.dialect is not Dialect.POSTGRES)))


def _number(name: str, sizes: list[int], dialect: Dialect, *, unsigned: bool) -> ForeignType | None:
    if name in ("bool", "boolean") and dialect is not Dialect.MYSQL:
        return ForeignType(types.BOOLEAN)
    if name == "serial":
        bits, unsigned = {Dialect.POSTGRES: (32, False), Dialect.MYSQL: (64, True)}.get(dialect, (64, False))
        return replace(_integer(bits, unsigned=unsigned), not_null=True, unique=dialect is Dialect.MYSQL)
    if name in _BITS:
        return replace(_integer(_BITS[name], unsigned=unsigned or name == "oid"), not_null="serial" in name)
    if name in ("decimal", "numeric", "dec", "fixed"):
        return _decimal(sizes or ([10] if dialect is Dialect.MYSQL else []))
    if name == "real":
        return ForeignType(types.FLOAT if dialect is Dialect.POSTGRES else types.DOUBLE)
    if name == "float":
        is_single = sizes[0] <= 24 if len(sizes) == 1 else dialect is Dialect.MYSQL
        return ForeignType(types.FLOAT if is_single else types.DOUBLE)
    return None


def _integer(bits: int, *, unsigned: bool) -> ForeignType:
    bounds = (0, (1 << bits) - 1) if unsigned else (-(1 << bits - 1), (1 << bits - 1) - 1)
    type = next(t for t in (*types.INTEGRALS, types.decimal(20, 0)) if t.bounds[1] >= bounds[1])
    return ForeignType(type, None if type.bounds == bounds else bounds)


def _decimal(sizes: list[int]) -> ForeignType:
    if not sizes:
        return _narrowed(_ANY_NUMBER)
    precision, scale = (*sizes, 0)[:2]
    whole, scale = max(precision - scale, 0), max(scale, 0)
    if whole + scale <= _MOST_DIGITS:
        return ForeignType(types.decimal(whole + scale, scale))
    return _narrowed(types.decimal(_MOST_DIGITS, max(_MOST_DIGITS - whole, min(scale, 6))))


def _narrowed(type: DataType) -> ForeignType:
    return ForeignType(type, caveat=f"fits {type.sql}, since Spark has no wider decimal")


def _other(name: str, sizes: list[int], dialect: Dialect) -> ForeignType | None:
    if name in _VARYING:
        return ForeignType(DataType(f"varchar({sizes[0]})") if sizes else types.STRING)
    if name in _PADDED or (name == "bpchar" and sizes):
        return ForeignType(DataType(f"char({sizes[0] if sizes else 1})"))
    if name == "bit":
        return ForeignType(types.BOOLEAN if sizes in ([], [1]) else types.BINARY)
    if name in _BY_NAME:
        return ForeignType(_BY_NAME[name], loose=name not in _ONE_SPELLING)
    # JDBC gives an extension's type as text.
    is_extension = "." in name and " " not in name and dialect is Dialect.POSTGRES
    return ForeignType(types.STRING, loose=True) if is_extension or name.startswith("interval") else None
