"""Values as PySpark takes them in `createDataFrame`, to and from those of `verifier.ir.values`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from verifier.errors import VerifierError
from verifier.ir.types import DataType
from verifier.ir.values import Value, scaled, single, unscaled

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def to_python(value: Value, type: DataType) -> Any:
    if value is None:
        return None
    match type.name:
        case "date":
            return _EPOCH.date() + timedelta(days=value)
        case "timestamp" | "timestamp_ntz":
            return (_EPOCH + value * _MICROSECOND).replace(tzinfo=UTC if type.name == "timestamp" else None)
        case "interval day to second":
            return value * _MICROSECOND
        case "array":
            return [to_python(item, type.parts[0]) for item in value]
        case "map":
            return {to_python(key, type.parts[0]): to_python(item, type.parts[1]) for key, item in value}
        case "struct":
            return tuple(map(to_python, value, type.parts))
    return value


def from_python(value: Any, type: DataType) -> Value:
    """A TIMESTAMP with no zone is in UTC, as the verifier's sessions are."""
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    match type.name, value:
        case (_, None) | ("boolean", bool()):
            return value
        case _, str() if type.is_text and _is_unicode(value) and len(value) <= (type.length or len(value)):
            return value
        case "binary", bytes() | bytearray():
            return bytes(value)
        case _, int() if is_number and type.is_integral and type.bounds[0] <= value <= type.bounds[1]:
            return value
        case _ if is_number and type.is_floating:
            return single(float(value)) if type.name == "float" else float(value)
        case "decimal", _ if is_number and (exact := Decimal(str(value))).is_finite():
            digits = unscaled(exact, type)
            if scaled(digits, type) == exact and abs(digits) <= type.bounds[1]:
                return scaled(digits, type)
        case "date", date() if not isinstance(value, datetime):
            return (value - _EPOCH.date()).days
        case "timestamp" | "timestamp_ntz", datetime():
            offset = value.utcoffset() if type.name == "timestamp" else None
            return (value.replace(tzinfo=None) - _EPOCH - (offset or timedelta())) // _MICROSECOND
        case name, timedelta() if name.startswith("interval day"):
            return value // _MICROSECOND
        case "array", list() | tuple():
            return tuple(from_python(item, type.parts[0]) for item in value)
        case "map", Mapping() if None not in value:
            return tuple((from_python(k, type.parts[0]), from_python(v, type.parts[1])) for k, v in value.items())
        case "struct", Mapping() if value.keys() <= set(type.labels):
            return tuple(map(from_python, map(value.get, type.labels), type.parts))
        case "struct", Sequence() if not isinstance(value, str | bytes) and len(value) == len(type.parts):
            return tuple(map(from_python, value, type.parts))
    raise VerifierError(f"{value!r} is not a value of type {type.sql}.")


def _is_unicode(text: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in text)
