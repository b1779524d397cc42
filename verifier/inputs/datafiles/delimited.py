"""CSV with any of the usual delimiters. Its header may come after title rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from verifier.errors import VerifierError
from verifier.inputs.datafiles.conversion import NULL_WORDS
from verifier.inputs.datafiles.numbers import decimal_mark, readings
from verifier.inputs.datafiles.records import MOST_BYTES, Cell, Head, Record
from verifier.inputs.datafiles.times import is_iso

_DELIMITERS = "\t;|,"
"""Of two that fit as well, the earlier is less likely to be part of a value."""
_SAMPLE, _SAMPLE_CHARACTERS, _MOST_TITLES = 100, 10_000, 10

_Line = tuple[int, list[str]]


def read_csv(head: Head, declared: Collection[str], most: int) -> tuple[list[str], list[Record]]:
    """The header's names and the records. `declared` has the table's columns in lower case, if they are known."""
    limit = csv.field_size_limit(MOST_BYTES)
    try:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(_sample(head, each), declared))
        if not any(_fit(_sample(head, delimiter), declared)):
            delimiter = ","
        lines = _read(head, delimiter, most + _SAMPLE)
    finally:
        csv.field_size_limit(limit)
    if not lines:
        return [], []
    start = _declared_header(head, lines, declared) if declared else _likely_header(head, lines)
    (first, header), body = lines[start], lines[start + 1 :]
    # Files that were joined repeat their header.
    body = [(line, cells) for line, cells in body if cells != header][:most]
    names = _names(head.at(first), header, body)
    mark = decimal_mark((cell.strip() for _, cells in body for cell in cells), delimiter)
    records = []
    for line, cells in body:
        if len(cells) < _width(header) or _width(cells) > len(header):
            raise VerifierError(
                f"{head.at(line)} has {len(cells)} cells, and the header on line {first} has {len(header)}. "
                f"Quote each value that holds {delimiter!r}, and take out any line that is not a row."
            )
        values = {name: Cell(cell, mark) if cell else None for name, cell in zip(names, cells, strict=False) if name}
        records.append(Record(head.at(line), values))
    return list(filter(None, names)), records


def _lines(head: Head, delimiter: str, escape: str | None = None, *, strict: bool = True) -> Iterator[_Line]:
    """Those that are not empty, each with its number."""
    # A space after every delimiter is layout, and no part of a value.
    is_padded = not re.search(f'[{delimiter}][^ "\n]', re.sub(r'"[^"]*"', '"', head.text[:_SAMPLE_CHARACTERS]))
    reader = csv.reader(
        io.StringIO(head.text), delimiter=delimiter, escapechar=escape, strict=strict, skipinitialspace=is_padded
    )
    line = 1
    try:
        for cells in reader:
            if _width(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if head.is_whole or "end of data" not in str(error):
            raise VerifierError(
                f'{head.at(line)}: a quoted value is not closed where it should be. Write a quote within one as "".'
            ) from error


def _read(head: Head, delimiter: str, most: int) -> list[_Line]:
    try:
        return list(islice(_lines(head, delimiter), most))
    except VerifierError:
        # Spark writes a quote within quotes as \".
        with suppress(VerifierError):
            if '\\"' in head.text:
                return list(islice(_lines(head, delimiter, "\\"), most))
        raise


def _sample(head: Head, delimiter: str) -> list[_Line]:
    return list(islice(_lines(head, delimiter, strict=False), _SAMPLE))


def _width(cells: Sequence[str]) -> int:
    """Up to the last cell that is not blank."""
    return max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)


def _named(cells: Sequence[str], declared: Collection[str]) -> int:
    return len({cell.strip().lower() for cell in cells}.intersection(declared))


def _usual_length(lines: Sequence[_Line]) -> int:
    lengths = Counter(len(cells) for _, cells in lines)
    return max(lengths, key=lambda length: (length > 1, lengths[length], length), default=0)


def _fit(lines: Sequence[_Line], declared: Collection[str]) -> tuple[int, float, bool]:
    """How well a delimiter fits: the columns that it finds, and the share of lines that it cuts alike."""
    length = _usual_length(lines)
    alike = [cells for _, cells in lines if len(cells) == length > 1]
    named = max((_named(cells, declared) for _, cells in lines), default=0)
    # One line with a semicolon does not make a list of single values a table.
    share = len(alike) / len(lines) if alike and len(lines[-1][1]) > 1 else 0
    return named, share, bool(share) and all(_is_name(cell) for cell in alike[0])


def _is_name(cell: str) -> bool:
    return not readings(cell.strip()) and not is_iso(cell.strip())


def _declared_header(head: Head, lines: Sequence[_Line], declared: Collection[str]) -> int:
    start = max(range(min(len(lines), _SAMPLE)), key=lambda index: _named(lines[index][1], declared))
    if not _named(lines[start][1], declared):
        raise VerifierError(f"{head.path} has no header that names the table's columns. Add one: {','.join(declared)}")
    return start


def _likely_header(head: Head, lines: Sequence[_Line]) -> int:
    """The first line that is as long as most, and of which more is filled than of a title."""
    sample = lines[:_SAMPLE]
    length = _usual_length(sample)
    used = max(_width(cells) for _, cells in sample if len(cells) == length)

    def is_title(cells: Sequence[str]) -> bool:
        filled = [cell for cell in cells if cell.strip()]
        is_label = len(filled) < used and (filled[0].rstrip().endswith(":") or filled[0].startswith("#"))
        return is_label or (_width(cells) < used and (len(filled) == 1 or len(filled) <= used // 2))

    def follows_titles(index: int) -> bool:
        """A title may be as wide as the table. Then a gap comes after it, and then only names, and then values."""
        (above, _), (line, cells), (_, below) = sample[index - 1 : index + 2]
        are_names = all(_is_name(cell) and cell.strip().lower() not in NULL_WORDS for cell in cells[:used])
        is_first = all(list(map(_is_name, own)) != list(map(_is_name, below)) for _, own in sample[:index])
        return line > above + 1 and _width(cells) == used and are_names and is_first and not all(map(_is_name, below))

    start = next((index for index, (_, cells) in enumerate(sample) if not is_title(cells)), 0)
    start = next(filter(follows_titles, range(start + 1, min(len(sample) - 1, _MOST_TITLES))), start)
    (first, title), (line, header) = lines[0], lines[start]
    is_all_text = all(_is_name(cell) for _, cells in sample for cell in cells)
    if is_all_text and start == 1 and line == first + 1 and len(title) == 1 and title[0].isidentifier():
        raise VerifierError(
            f"{head.at(first)}: {title[0]!r} may be a title or the name of the only column. "
            "Put an empty line after a title, or declare the table with --schema."
        )
    if (value := next((cell for cell in header if not _is_name(cell)), None)) is not None:
        raise VerifierError(
            f"{head.at(line)} should name the columns, and {value!r} looks like a value. "
            "Add a header, or declare the table with --schema if that is a column's name."
        )
    return start


def _names(where: str, header: Sequence[str], body: Sequence[_Line]) -> list[str]:
    """A column with no name gets Spark's for it, or none if it is empty."""
    filled = {place for _, cells in body for place, cell in enumerate(cells) if cell.strip()}
    names = [name.strip() or f"_c{place}" * (place in filled) for place, name in enumerate(header)]
    counts = Counter(name.lower() for name in names if name)
    if twice := next((name for name in counts if counts[name] > 1), None):
        raise VerifierError(f"{where}: two columns are named {twice}. Rename one.")
    return names
