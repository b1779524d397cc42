"""Dates and times as people write them."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_MONTHS = "january february march april may june july august september october november december"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"\s?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?[0-5]\d)?)?)?"
)
_ISO, *_OTHERS = (
    re.compile(day + _TIME, re.IGNORECASE)
    for day in (
        r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)[-. ]+(?P<month>[a-z]{3,9})[-., ]+(?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
)
_YEAR_LAST = {
    DAY_FIRST: re.compile(r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})" + _TIME, re.IGNORECASE),
    MONTH_FIRST: re.compile(r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})" + _TIME, re.IGNORECASE),
}


def is_iso(text: str) -> bool:
    return _moment(_ISO.fullmatch(text)) is not None


def readings(text: str) -> dict[str, datetime]:
    """Its value under each order of day and month in which it is a date. A year needs four digits."""
    found = {
        order: next(filter(None, (_moment(form.fullmatch(text)) for form in (_ISO, *_OTHERS, own))), None)
        for order, own in _YEAR_LAST.items()
    }
    return {order: moment for order, moment in found.items() if moment}


def _moment(parts: re.Match[str] | None) -> datetime | None:
    if parts is None:
        return None
    month, hour = parts["month"].lower(), int(parts["hour"] or 0)
    named = (number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(month))
    if parts["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    micros = int((parts["fraction"] or "").ljust(6, "0")[:6])
    with suppress(ValueError):
        day = date(int(parts["year"]), int(month) if month.isdigit() else next(named, 0), int(parts["day"]))
        clock = time(hour, int(parts["minute"] or 0), int(parts["second"] or 0), micros)
        return datetime.combine(day, clock, _zone(parts["zone"]))
    return None


def _zone(text: str | None) -> timezone | None:
    if text is None or text.isalpha():
        return UTC if text else None
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[3:].lstrip(":") or 0))
    return timezone(-offset if text[0] == "-" else offset)
