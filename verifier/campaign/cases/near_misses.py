"""Strings that match a date or number format, or nearly do. Parsers differ in which of those they let through."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from verifier.ir.types import DataType

_TOKEN = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_LETTERS = frozenset("GyYuMLdDEeFQqwWaHhKkmsSVzOXxZ")
_NUMBER_FORMAT = re.compile(r"(?i)(?:S|MI)?[$L]?[09,G]*[.D]?[09]*[$L]?(?:S|MI|PR)?")

_USUAL = datetime(2024, 3, 7, 4, 5, 6, 123456)
"""Each of its fields but the year has one digit, so that padding shows."""
_OTHERS = (
    datetime(2024, 11, 23, 16, 45, 56, 100000),
    datetime(2023, 12, 31, 0, 0),
    datetime(1582, 10, 10, 12),
    datetime(1500, 2, 28),
    datetime(1899, 12, 31, 23, 59, 59),
    datetime(1, 1, 1),
)
_OUT_OF_RANGE = {
    **dict.fromkeys("yYu", ("0000", "24", "12024", "+12024", "-2024")),
    **dict.fromkeys("ML", ("13", "00")),
    **dict.fromkeys("hK", ("00", "12", "13")),
    **dict.fromkeys("Hk", ("24", "00")),
    **dict.fromkeys("ms", ("60",)),
    **dict.fromkeys("VzOXxZ", ("Z", "+01", "+0100", "+01:00", "+1:00", "GMT+1", "PST", "+19:00")),
    "d": ("32", "00"),
    "D": ("367",),
    "S": ("1", "1234567", "1234567890"),
    "E": ("Mon", "Thursday"),
}
_WORDS = {"G": "AD", "V": "UTC", "z": "UTC", "O": "GMT+1"}

_DEFAULT_PATTERNS = {"date": "yyyy-MM-dd", "timestamp": "yyyy-MM-dd HH:mm:ss", "timestamp_ntz": "yyyy-MM-dd HH:mm:ss"}
_INSTANTS = (
    *("2024", "2024-03", "20240307", "2024-03-07", "2024-03-07T", "2024-03-07T04:05:06Z", "2024-03-07 04:05"),
    *("2024-03-07 04:05:06.1234567", "2024-03-07 04:05:06+01:00", "2024-03-07 04:05:06 PST", "epoch"),
)
_NUMBERS = (
    *("1", " 1 ", "\t1\n", "\u00a01", "+1", "-0", "-0.0", "1.", ".5", "1.5", "1e2", "1e", "1e400", "1,000", "1_000"),
    *("1d", "1f", "1L", "0x1F", "- 1", "+", ".", "\u0661", "inf", "-Infinity", "nan", "128", "2147483648"),
    *("9223372036854775808", "1" * 39, "0." + "0" * 39 + "1"),
)
_TRUTHS = ("true", " TRUE ", "t", "yes", "on", "1", "2", "tru")
_INTERVALS = ("1 02:03:04", "1-2", "1", "-1-2", "1-12", "1 25:00:00", "1 day", "INTERVAL '1' DAY", " 1-2 ")


def of_format(format: str) -> list[str]:
    """The first matches it. There are none if it is no format."""
    tokens = [match[0] for match in _TOKEN.finditer(format)]
    letters = {token[0] for token in tokens if token[0].isalpha()}
    if _NUMBER_FORMAT.fullmatch(format) and re.search("[09]", format):
        return list(dict.fromkeys(_of_number_format(format.upper())))
    is_pattern = letters <= _LETTERS and not letters.isdisjoint("yYuMdDHhms")
    return list(dict.fromkeys(_of_pattern(tokens))) if is_pattern else []


def of_type(type: DataType) -> list[str]:
    """For a cast from a string. The first is a value of the type."""
    if type.is_instant:
        return list(dict.fromkeys([*of_format(_DEFAULT_PATTERNS[type.name]), *_INSTANTS]))
    if type.is_numeric:
        return list(_NUMBERS)
    return list(_TRUTHS if type.name == "boolean" else _INTERVALS if type.is_interval else ())


def _of_pattern(tokens: Sequence[str]) -> Iterator[str]:
    def written(moment: datetime, **instead: str) -> str:
        return "".join(instead.get(token[0], _field(token, moment)) for token in tokens)

    parts = [_field(token, _USUAL) for token in tokens]
    yield (exact := "".join(parts))
    yield "".join(part.lstrip("0") or part for part in parts)
    yield from (exact + tail for tail in (" ", "x", " 04:05:06", "T04:05:06Z", ".123", "0"))
    yield from (f" {exact}", exact.lower(), exact.upper(), re.sub(r"[-/.]", lambda m: "/-"[m[0] == "/"], exact))
    yield from map(written, _OTHERS)
    yield from (written(_USUAL.replace(year=year, month=2), d="29") for year in (2023, 1500))
    for place, (token, part) in enumerate(zip(tokens, parts, strict=True)):
        if token[0] in _LETTERS:
            others = (
                [part.lstrip("0"), f"0{part}"] if part.isdigit() else [_field(token[0] * n, _USUAL) for n in (3, 4)]
            )
            for other in (*others, *_OUT_OF_RANGE.get(token[0], ())):
                yield "".join([*parts[:place], other, *parts[place + 1 :]])
        elif place:
            yield "".join(parts[:place])


def _field(token: str, moment: datetime) -> str:
    letter, width = token[0], len(token)
    numbers = {
        **dict.fromkeys("yYu", moment.year % 100 if width == 2 else moment.year),
        **dict.fromkeys("ML", moment.month),
        **dict.fromkeys("Qq", (moment.month + 2) // 3),
        **dict.fromkeys("eFwW", 1),
        **{"d": moment.day, "D": moment.timetuple().tm_yday, "m": moment.minute, "s": moment.second},
        **{"H": moment.hour, "k": moment.hour or 24, "K": moment.hour % 12, "h": moment.hour % 12 or 12},
    }
    if letter == "E" or (letter in "ML" and width > 2):
        name = moment.strftime("%A" if letter == "E" else "%B")
        return name if width > 3 else name[:3]
    if letter in numbers:
        return str(numbers[letter]).zfill(width)
    if letter in "XxZ":
        return "+01:00" if width == 5 or (width == 3 and letter != "Z") else "+01" if token in "Xx" else "+0100"
    if letter == "S":
        return f"{moment.microsecond:06}".ljust(width, "0")[:width]
    if letter == "a":
        return "AM" if moment.hour < 12 else "PM"
    if letter == "'":
        return token[1:-1].replace("''", "'") or "'"
    return "" if letter in "[]" else _WORDS.get(letter, token)


def _of_number_format(format: str) -> Iterator[str]:
    spelled = re.sub("[09]", "1", format).translate(str.maketrans("GDL", ",.$"))
    yield (exact := re.sub("S|MI|PR", "", spelled))
    yield from (re.sub("S|MI", sign, spelled.removesuffix("PR")) for sign in "-+")
    yield from (f"<{exact}>", f"-{exact}", f"{exact}-", f"+{exact}", f" {exact} ", f"{exact}x", f"{exact}1")
    yield from (exact.replace("1", "11", 1), exact.replace("1", "", 1), exact.replace("1", "0"), exact.replace("1", ""))
    yield from (exact.replace(mark, other) for mark in ",.$" for other in ("", mark * 2, f"{mark} "))
    yield from (exact.partition(".")[0], "." + exact.partition(".")[2], "1", "-" + exact.replace("1", "0"))
