"""JSON objects: one to a line, one after another, or in an array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from verifier.errors import VerifierError
from verifier.inputs.datafiles.records import MOST_BYTES, Head, Number, Record

_BETWEEN = re.compile(r"[\s,\x1e]*")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object has the key {next(key for key in keys if keys.count(key) > 1)!r} twice")
    return found


DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=_object, strict=False
)


def json_text(value: Any) -> str:
    """With each number as it was spelled."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{json_text(key)}:{json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    return str(value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def read_json(head: Head, most: int) -> tuple[list[str], list[Record]]:
    """The keys, in the order that they first come in, and the records."""
    records = list(islice(_records(head), most))
    if not records and not head.is_whole:
        raise VerifierError(f"{head.path} has no whole row in its first {MOST_BYTES >> 20} MiB. Save it as JSON lines.")
    return list(dict.fromkeys(key for record in records for key in record.values)), records


def _records(head: Head) -> Iterator[Record]:
    """An array is read item by item, since only the start of a large one is at hand."""
    text, position, line, counted, in_array = head.text, 0, 1, 0, False
    while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        try:
            value, position = DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            if not head.is_whole and "\n" not in text[error.pos :].rstrip():
                return
            near = text[error.pos :].partition("\n")[0][:30]
            raise VerifierError(f"{head.at(error.lineno)}: this is not JSON at {near!r}. {error.msg}.") from error
        except (ValueError, RecursionError) as error:
            reason = error if isinstance(error, ValueError) else "its values are nested too deep"
            raise VerifierError(f"{head.at(line)}: {reason}.") from error
        if not isinstance(value, dict):
            raise VerifierError(
                f'{head.at(line)}: {json_text(value)[:40]} is not a row. Write each as an object: {{"column": value}}.'
            )
        yield Record(head.at(line), value)
    if in_array and head.is_whole:
        raise VerifierError(f"{head.at(line)}: the array is never closed, so the file may be cut short.")
