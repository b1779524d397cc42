"""Files as people save them, and SQL text as statements."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from verifier.errors import LineError, VerifierError
from verifier.ir.trees import MOST_DEPTH

MOST_BYTES = 32 << 20
MOST_STATEMENT = 2_000_000
MOST_NESTING = 400
_TOO_LONG = f"The statement has more than {MOST_STATEMENT:,} characters, which is the limit."

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SPARK_QUOTES = r"""(?<!\w)[rR]'[^']*'|(?<!\w)[rR]"[^"]*"|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`"""
_OPENERS, _CLOSERS, _PREFIXES = ("(", "CASE"), (")", "END"), ("NOT", "!", "-", "+", "~")


def lexer(quotes: str = _SPARK_QUOTES, blanks: str = r"--(?:\\\n|[^\r\n])*") -> re.Pattern[str]:
    """A function's body may stand between dollar signs in any dialect. Spark's `--` goes on after a backslash."""
    return re.compile(
        rf"""(?P<blank>\s+|{blanks})
          |(?P<comment>/\*(?!\+))
          |(?P<quoted>{quotes}|(?<![\w}}])(?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag))
          |(?P<unclosed>['"`])
          |\w+|.""",
        re.VERBOSE | re.DOTALL,
    )


SPARK_LEXER = lexer()


@dataclass(frozen=True)
class StatementText:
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


def tokens(text: str, lexer: re.Pattern[str] = SPARK_LEXER) -> Iterator[re.Match[str]]:
    """All but blanks and comments, cut as Spark's lexer cuts them."""
    position = 0
    while match := lexer.match(text, position):
        position = match.end()
        if match.lastgroup == "comment":
            position = _comment_end(text, match.start())
        elif match.lastgroup == "unclosed":
            raise LineError(text.count("\n", 0, position) + 1, f"this {match[0]} is never closed.")
        elif match.lastgroup != "blank":
            yield match


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise LineError(text.count("\n", 0, start) + 1, "this comment is never closed.")


def statements(text: str, lexer: re.Pattern[str] = SPARK_LEXER) -> list[StatementText]:
    found: list[StatementText] = []
    line, counted, start, end = 1, 0, None, 0
    for token in chain(tokens(text, lexer), [None]):
        if token is not None and token[0] != ";":
            start, end = token.start() if start is None else start, token.end()
            if end - start > MOST_STATEMENT:
                raise LineError(text.count("\n", 0, start) + 1, _TOO_LONG)
        elif start is not None:
            line, counted = line + text.count("\n", counted, start), start
            found.append(StatementText(text[start:end], line))
            start = None
    return found


def check_size(sql: str) -> None:
    """Spark's parser takes minutes, or all the stack, over what lies beyond these."""
    if len(sql) > MOST_STATEMENT:
        raise VerifierError(_TOO_LONG)
    depth = prefixes = 0
    for token in tokens(sql):
        word = token[0].upper()
        depth += (word in _OPENERS) - (word in _CLOSERS)
        prefixes = prefixes + 1 if word in _PREFIXES else 0
        if depth > MOST_NESTING:
            raise VerifierError(f"Parentheses or CASEs are nested more than {MOST_NESTING} deep, which is the limit.")
        if prefixes > MOST_DEPTH:
            raise VerifierError(f"Operators are nested more than {MOST_DEPTH} deep, which is the limit.")


JINJA = "This is a Jinja template. Run `dbt compile`, and check the files in target/compiled."


def has_jinja(text: str) -> bool:
    """Templates also stand in strings, as in `'{{ var("day") }}'`, where JSON's braces are not followed by a call."""
    outside = re.sub(r"--[^\n]*|'(?:[^'\\]|\\.)*+'|/\*.*?\*/", " ", text, flags=re.DOTALL)
    return bool(re.search(r"\{\{|\{%|\{#", outside) or re.search(r"\{\{-?\s*(?:var|env_var|ref|source)\(", text))
