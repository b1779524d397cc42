"""The proleptic Gregorian calendar on Python's integers, for any number of days from 1970."""

from __future__ import annotations

from calendar import monthrange
from datetime import date, timedelta

DAYS_A_CYCLE, YEARS_A_CYCLE = 146_097, 400
MONTHS_IN = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
A_MONDAY = 4

_EPOCH = date(1970, 1, 1)


def parts(days: int) -> tuple[int, int, int]:
    """The year, month and day."""
    cycles, rest = divmod(days, DAYS_A_CYCLE)
    day = _EPOCH + timedelta(rest)
    return day.year + cycles * YEARS_A_CYCLE, day.month, day.day


def day_number(year: int, month: int, day: int) -> int:
    """A day past the end of the month stands for its last."""
    cycles, rest = divmod(year - _EPOCH.year, YEARS_A_CYCLE)
    year = _EPOCH.year + rest
    return cycles * DAYS_A_CYCLE + (date(year, month, min(day, monthrange(year, month)[1])) - _EPOCH).days


def plus_months(days: int, months: int) -> int:
    year, month, day = parts(days)
    years, month = divmod(month - 1 + months, 12)
    return day_number(year + years, month + 1, day)


def start_of(unit: str, days: int) -> int:
    if unit == "WEEK":
        return days - (days - A_MONDAY) % 7
    year, month, _ = parts(days)
    return day_number(year, month - (month - 1) % MONTHS_IN[unit], 1)
