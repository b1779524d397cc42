"""An exported notebook as a script whose lines keep their numbers.

Each cell ends with a semicolon. One that runs anything but SQL is left as its magic word, as `%python`, to be refused.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from verifier.errors import LineError, VerifierError
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import unquoted
from verifier.inputs.parsing.text import tokens

_LANGUAGES = {"--": "sql", "#": "python", "//": "scala"}
"""A source file's own, by how it opens a comment."""
_HEADER = re.compile(r"\s*(--|#|//) Databricks notebook source")
_SIGNS = re.compile(r"(?m)^[ \t]*(--) (?:COMMAND -{5,}[ \t]*$|MAGIC %)")
_MAGIC = re.compile(r"\s*%%?([\w-]+)")
_SQL, _PROSE = ("sql", "sparksql"), ("md", "md-sandbox", "markdown")
_WIDGET = re.compile(
    r"""(?is)CREATE\s+WIDGET\s+(?:TEXT|DROPDOWN|COMBOBOX|MULTISELECT)\s+(\w+|`[^`]+`)"""
    r"""\s+DEFAULT\s+('[^'\\]*'|"[^"\\]*")(?:\s+CHOICES\s.*)?"""
)

_Cell = tuple[int, str, str]
"""Its first line, the language that it is in unless it says otherwise, and its text."""


def as_script(text: str) -> str:
    """Any other text comes back as it is."""
    plain = re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")
    if notebook := _jupyter(text):
        cells = _jupyter_cells(notebook, text)
    elif mark := _HEADER.match(plain) or _sign(plain):
        cells = _source_cells(plain, mark[1])
    elif re.match(r"\s*%%?sql\s", text):
        cells = iter([(1, "sql", text)])
    else:
        return text
    pieces, line = [], 1
    for first, language, source in cells:
        sql = _closed(_sql_of(language, source), first)
        pieces += ["\n" * (first - line), sql]
        line = max(line, first) + sql.count("\n")
    return "".join(pieces)


def _sign(text: str) -> re.Match[str] | None:
    """Of an export that has lost its first line. One within a string is none."""
    signs, strings = list(_SIGNS.finditer(text)), []
    with suppress(LineError):
        strings = [token.span() for token in tokens(text) if token.lastgroup == "quoted"] if signs else []
    return next((sign for sign in signs if not any(start < sign.start() < end for start, end in strings)), None)


def is_export(text: str) -> bool:
    return bool(_HEADER.match(text))


def statement_of(sql: str) -> st.Statement | None:
    """For what only a notebook has."""
    if magic := _MAGIC.fullmatch(sql):
        return st.Other(f"A %{magic[1]} cell", has_query=True)
    if widget := _WIDGET.fullmatch(sql):
        return st.CreateWidget(unquoted(widget[1]), widget[2][1:-1])
    if widget := re.fullmatch(r"(?is)REMOVE\s+WIDGET\s+(\w+|`[^`]+`)", sql):
        return st.CreateWidget(unquoted(widget[1]), None)
    return None


def with_braces(sql: str, widgets: Collection[str]) -> str:
    """A widget's older spellings, `$name` and `getArgument('name')`, as `${name}`."""
    for name in widgets:
        braced = f"${{{name}}}"
        sql = f"'{braced}'".join(re.split(rf"""(?i:\bgetArgument)\(\s*['"]{re.escape(name)}['"]\s*\)""", sql))
        sql = braced.join(re.split(rf"\${re.escape(name)}(?!\w)", sql))
    return sql


def _source_cells(text: str, comment: str) -> Iterator[_Cell]:
    line, opening = 1, rf"(?m)^[ \t]*{comment} "
    for cell in re.split(rf"{opening}COMMAND -{{5,}}[ \t]*$", text):
        source = re.sub(rf"{opening}(DBTITLE \d|Databricks notebook source).*", "", cell)
        magic = re.compile(rf"{opening}MAGIC\b ?(.*)")
        hidden = "\n".join(found[1] if (found := magic.match(own)) else "" for own in source.split("\n"))
        plain = magic.sub("", source)
        if hidden.strip() and _has_code(plain, comment):
            # No export has both in one cell, so nothing says in which order they run.
            if _sql_of("", hidden):
                raise LineError(line, "this cell has both MAGIC lines and code. Give each a cell of its own.")
            hidden = ""
        if hidden.strip():
            yield line, _LANGUAGES[comment], hidden
        elif _has_code(plain, comment):
            yield line, _LANGUAGES[comment], plain
        line += cell.count("\n")


def _has_code(source: str, comment: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith(comment) for line in source.split("\n"))


def _jupyter(text: str) -> Mapping[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{") and isinstance((notebook := json.loads(text)).get("cells"), list):
            return dict(notebook)
    return None


def _jupyter_cells(notebook: Mapping[str, Any], text: str) -> Iterator[_Cell]:
    """The lines are those of the JSON, which has one for each line of a cell."""
    places = re.finditer(r'"source"\s*:\s*(\[\s*)?', text)
    try:
        metadata = notebook.get("metadata", {})
        about = (metadata.get(key, {}) for key in ("application/vnd.databricks.v1+notebook", "kernelspec"))
        language = next((part["language"] for part in about if part.get("language")), None)
        language = (language or metadata.get("language_info", {}).get("name", "python")).lower()
        for cell in notebook["cells"]:
            place = next(places, None)
            source = "".join(cell["source"]).replace("\r\n", "\n")
            if cell["cell_type"] == "code" and _has_code(source, "--" if language in _SQL else "#"):
                yield text.count("\n", 0, place.end() if place else 0) + 1, language, source
    except (AttributeError, KeyError, TypeError) as error:
        raise VerifierError("this is not a notebook of nbformat 4.") from error


def _sql_of(language: str, source: str) -> str:
    blank = source[: len(source) - len(source.lstrip())]
    if magic := _MAGIC.match(source):
        language, source = magic[1].lower(), blank + source[magic.end() :]
    if language in _PROSE:
        return ""
    word = re.sub(r"[^\w-]", "", language) or "unknown"
    return source if language in _SQL else f"{blank}%{word}"


def _closed(sql: str, line: int) -> str:
    """A quote or a comment that one cell leaves open must not swallow the next."""
    try:
        ends = [token.end() for token in tokens(sql)]
    except LineError as error:
        raise LineError(line, f"in the cell that starts here, {error.reason}") from error
    return sql[: ends[-1]] + ";" if ends else ""
