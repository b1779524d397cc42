"""The values on which releases of Spark are apt to differ, for each place in a query that reads one."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from verifier.campaign.cases import near_misses
from verifier.ir.python_values import from_python
from verifier.ir.trees import Expr
from verifier.ir.types import DataType
from verifier.ir.values import Value, zero

_OLD = (
    *(datetime(1, 1, 1), datetime(1000, 3, 1, 12), datetime(1500, 2, 28), datetime(1582, 10, 4, 23, 59, 59)),
    *(
        datetime(1582, 10, 10),
        datetime(1582, 10, 15),
        datetime(1883, 11, 18, 12, 3),
        datetime(1899, 12, 31, 23, 59, 59),
    ),
)
_MALFORMED = (
    *(b"\x80", b"\x81", b"\xff", b"caf\xe9", b"\xe2\x82", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"),
    *(b"\xd8\x00", b"\x00\xd8", b"\x00a\x00", b"\xff\xfea\x00", b"\xef\xbb\xbfa", b"\x00\x11\x00\x00"),
)
"""Each is cut short, out of range or opened by a byte order mark in some charset."""
_UNENCODABLE = ("é", "€", "Ā", "日本", "😀", "\x81", "\ufffd", "\ufeffa", b"\xff", b"a\xe2\x82")
_FORMAT_OPTION = re.compile(r"""(?i)(?:date|timestamp(?:NTZ)?)Format['"]\s*,\s*(?:'((?:[^'\\]|\\.)+)'|"([^"]+)")""")
_DOCUMENT_READERS = ("JsonToStructs", "CsvToStructs")
_PARSERS = re.compile(r"(?i)cast|parse|to_?(?:date|number|timestamp|unix)|timestamp")


def of_type(type: DataType) -> list[Value]:
    """For any column that a query reads."""
    if type.is_floating:
        return [-0.0, 0.0]
    if type.is_instant:
        return [from_python(moment.date() if type.name == "date" else moment, type) for moment in _OLD]
    if type.name == "binary":
        return list(_MALFORMED)
    zeros = [(0.0, -0.0), (-0.0, 0.0)] if type.name == "array" and type.parts[0].is_floating else []
    return zeros + _within(type, of_type)


def holding(texts: Sequence[str | bytes], type: DataType) -> list[Value]:
    """Values of the type that hold these strings, or become them in a cast."""
    if type.name == "string":
        return list(texts)
    if type.is_integral:
        numbers = (int(text) for text in texts if isinstance(text, str) and re.fullmatch(r"[0-9]{1,18}", text))
        return [number for number in numbers if number <= type.bounds[1]]
    return _within(type, lambda part: holding(texts, part))


def _within(type: DataType, values: Callable[[DataType], list[Value]]) -> list[Value]:
    plain = [zero(part) for part in type.parts]
    found = [(*plain[:i], value, *plain[i + 1 :]) for i, part in enumerate(type.parts) for value in values(part)]
    return [(pair,) for pair in found] if type.name == "map" else list(found)


def texts_for(call: Expr, sql: str) -> list[str | bytes]:
    """For what the call parses or encodes. The first is one that it should take."""
    constants = [arg.value for arg in call.args if arg.type.name == "string" and isinstance(arg.value, str)]
    if call.op in _DOCUMENT_READERS:
        return list(_documents(call, sql))
    if any(map(_is_charset, constants)) and "binary" in (each.type.name for each in (call, *call.args)):
        return ["a", *_UNENCODABLE]
    reads_text = any(arg.type.name == "string" and not arg.is_constant for arg in call.args)
    if not reads_text or not _PARSERS.search(call.op + call.fields.get("functionName", "")):
        return []
    formatted = [text for constant in constants for text in near_misses.of_format(constant)]
    return list(formatted or near_misses.of_type(call.type))


def _is_charset(name: str) -> bool:
    """Java knows some names that Python does not."""
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        return name.lower().startswith(("x-", "ibm", "windows-"))
    return True


def _documents(call: Expr, sql: str) -> Iterator[str]:
    """One field at a time has a near miss, and the others are empty."""
    # A tree does not show a call's options. A wrong guess from the text only costs some rows.
    formats = ["".join(quoted).replace("\\", "") for quoted in _FORMAT_OPTION.findall(sql)]
    is_array = call.type.name == "array"
    fields = call.type.parts[0] if is_array else call.type
    for place, (name, type) in enumerate(zip(fields.labels, fields.parts, strict=False)):
        formatted = [text for format in formats if type.is_instant for text in near_misses.of_format(format)]
        for text in (*formatted, *near_misses.of_type(type)):
            if call.op == "CsvToStructs":
                yield ",".join(f'"{text}"' if i == place else "" for i in range(len(fields.parts)))
            else:
                yield json.dumps([{name: text}] if is_array else {name: text})
