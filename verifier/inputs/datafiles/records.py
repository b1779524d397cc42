"""The start of a text file, and the records in it before they have types."""

from __future__ import annotations

import bz2
import gzip
import json
import zlib
from codecs import getincrementaldecoder
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from verifier.errors import VerifierError

MOST_BYTES = 16 << 20
COMPRESSIONS: dict[str, Callable[[Path], BufferedIOBase]] = {".gz": gzip.GzipFile, ".bz2": bz2.BZ2File}


class Cell(str):
    """Text from a CSV file, which may stand for a value of any type."""

    decimal_mark: str
    """That of its file, if the file shows it."""

    def __new__(cls, text: str, decimal_mark: str = "") -> Cell:
        cell = super().__new__(cls, text)
        cell.decimal_mark = decimal_mark
        return cell


class Number(str):
    """A JSON number, as it is spelled."""


@dataclass(frozen=True)
class Record:
    where: str
    """The file and the line."""
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Head:
    path: Path
    text: str
    is_whole: bool

    def at(self, line: int) -> str:
        return f"{self.path}, line {line}"


def head_of(path: Path) -> Head:
    """If the file is longer than what is read, the text ends with a whole line where it has one."""
    try:
        with COMPRESSIONS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path) as file:
            data = file.read(MOST_BYTES)
    except (OSError, EOFError, zlib.error) as error:
        raise VerifierError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    encoding, is_whole = json.detect_encoding(data), len(data) < MOST_BYTES
    fix = "Save it as CSV or JSON in UTF-8, or as Parquet."
    try:
        text = getincrementaldecoder(encoding)().decode(data, is_whole)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise VerifierError(f"{path}, line {line}: this is not {encoding.upper()} text. {fix}") from error
    if "\0" in text:
        raise VerifierError(f"{path} is not text. {fix}")
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return Head(path, text if is_whole else text[: text.rfind("\n") + 1] or text, is_whole)
