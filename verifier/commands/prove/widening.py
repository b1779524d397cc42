"""How to compare the values of two columns whose types differ, without making different values alike."""

from __future__ import annotations

from dataclasses import replace

from verifier.ir.types import (
    DAY_TIME,
    DOUBLE,
    MOST_DIGITS,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    YEAR_MONTH,
    DataType,
    decimal,
)

_DIGITS_OF_A_DOUBLE = 15


def views_of(old: DataType, new: DataType) -> list[tuple[str, str]] | None:
    """Expressions of a column `{}`, for BEFORE and for AFTER. The values are the same if each pair agrees.

    None if no value of one type is a value of the other.
    """
    if old == new:
        return [("{}", "{}")]
    if common := _common_type(old, new):
        return [(_cast(old, common), _cast(new, common))]
    if old.is_floating != new.is_floating and old.is_numeric and new.is_numeric:
        return _as_doubles(old, new)
    if old.is_numeric and new.is_numeric:
        return _where_it_fits(old, new, decimal(MOST_DIGITS, max(old.scale, new.scale)))
    if old.is_instant and new.is_instant:
        return _where_it_fits(old, new, TIMESTAMP if TIMESTAMP in (old, new) else TIMESTAMP_NTZ)
    return None


def _cast(source: DataType, target: DataType, function: str = "CAST") -> str:
    """A struct's field may have braces in its name."""
    return "{}" if source == target else f"{function}({{}} AS {target.sql.replace('{', '{{').replace('}', '}}')})"


def _common_type(one: DataType, other: DataType) -> DataType | None:
    """One that holds every value of both."""
    if one == other or other.name == "void":
        return one
    if one.name == "void":
        return other
    if one.parts or other.parts:
        return _common_nested_type(one, other)
    if one.is_text or other.is_text:
        return None if "variant" in (one.name, other.name) else STRING
    if one.is_integral and other.is_integral:
        return max(one, other, key=lambda type: type.bits)
    if one.is_floating and other.is_floating:
        return DOUBLE
    if one.is_interval and other.is_interval and one.bits == other.bits:
        return YEAR_MONTH if one.bits == YEAR_MONTH.bits else DAY_TIME
    if all(type.is_numeric and not type.is_floating for type in (one, other)):
        scale = max(one.scale, other.scale)
        digits = max(type.digits - type.scale for type in (one, other)) + scale
        return decimal(digits, scale) if digits <= MOST_DIGITS else None
    return None


def _common_nested_type(one: DataType, other: DataType) -> DataType | None:
    if one.name != other.name or [name.lower() for name in one.labels] != [name.lower() for name in other.labels]:
        return None
    parts = [part for pair in zip(one.parts, other.parts, strict=True) if (part := _common_type(*pair))]
    return replace(one, parts=tuple(parts)) if len(parts) == len(one.parts) else None


def _as_doubles(old: DataType, new: DataType) -> list[tuple[str, str]]:
    """A DOUBLE stands for the nearest number of the other type. Adding zero takes the sign off -0.0."""
    exact = new if old.is_floating else old
    views = [(f"{_cast(old, DOUBLE)} + 0D", f"{_cast(new, DOUBLE)} + 0D")]
    if exact.digits > _DIGITS_OF_A_DOUBLE:
        views.append((_cast(old, exact, "TRY_CAST"), _cast(new, exact, "TRY_CAST")))
    return views


def _where_it_fits(old: DataType, new: DataType, target: DataType) -> list[tuple[str, str]]:
    """`target` holds every value of one of them. A value of the other that does not fit must not pass for NULL."""
    return [(_cast(old, target, "TRY_CAST"), _cast(new, target, "TRY_CAST")), ("{} IS NULL", "{} IS NULL")]
