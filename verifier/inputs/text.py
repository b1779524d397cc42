"""Files as people save them, and SQL text as statements."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from verifier.errors import VerifierError

MOST_BYTES = 32 << 20
MOST_STATEMENT = 2_000_000
MOST_NESTING = 400

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_TOKEN = re.compile(
    r"""(?P<blank>\s+|--[^\n]*)
      |(?P<comment>/\*(?!\+))
      |(?P<quoted>(?<!\w)[rR]'[^']*'|(?<!\w)[rR]"[^"]*"|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`)
      |(?P<unclosed>['"`])
      |\w+|.""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Statement:
    sql: str
    line: int


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise VerifierError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MOST_BYTES:
        raise VerifierError(f"{path} is larger than {MOST_BYTES >> 20} MiB, the most that is read. Split it.")
    # SQL and JSON open with ASCII, so a zero byte there gives UTF-16 away.
    unmarked = "utf-16-be" if data[:1] == b"\0" else "utf-16-le" if data[1:2] == b"\0" else "utf-8"
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), unmarked)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise VerifierError(f"{path}, line {line}: this is not {encoding.upper()}. Save the file as UTF-8.") from error
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def tokens(text: str) -> Iterator[re.Match[str]]:
    """All but blanks and comments, cut as Spark's lexer cuts them."""
    position = 0
    while match := _TOKEN.match(text, position):
        position = match.end()
        if match.lastgroup == "comment":
            position = _comment_end(text, match.start())
        elif match.lastgroup == "unclosed":
            raise VerifierError(f"line {text.count(chr(10), 0, position) + 1}: this {match[0]} is never closed.")
        elif match.lastgroup != "blank":
            yield match


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise VerifierError(f"line {text.count(chr(10), 0, start) + 1}: this comment is never closed.")


def statements(text: str) -> list[Statement]:
    found: list[Statement] = []
    line, counted, start, end = 1, 0, None, 0
    for token in (*tokens(text), None):
        if token is not None and token[0] != ";":
            start, end = token.start() if start is None else start, token.end()
        elif start is not None:
            line, counted = line + text.count("\n", counted, start), start
            found.append(Statement(text[start:end], line))
            start = None
    return found


def check_size(sql: str) -> None:
    """Spark's parser takes minutes, or all the stack, over what lies beyond these."""
    if len(sql) > MOST_STATEMENT:
        raise VerifierError(f"The statement has {len(sql):,} characters. The limit is {MOST_STATEMENT:,}.")
    depth = 0
    for token in tokens(sql):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth > MOST_NESTING:
            raise VerifierError(f"Parentheses are nested more than {MOST_NESTING} deep, which is the limit.")


def has_jinja(text: str) -> bool:
    """Templates also stand in strings, as in `'{{ var("day") }}'`, where JSON's braces are not followed by a call."""
    outside = re.sub(r"--[^\n]*|'(?:[^'\\]|\\.)*+'|/\*.*?\*/", " ", text, flags=re.DOTALL)
    return bool(re.search(r"\{\{|\{%|\{#", outside) or re.search(r"\{\{-?\s*(?:var|env_var|ref|source)\(", text))
