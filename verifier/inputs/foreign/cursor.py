"""A place in a statement's tokens."""

from __future__ import annotations

import re
from collections.abc import Sequence

from verifier.inputs.foreign.dialects import Dialect
from verifier.inputs.parsing.names import Name
from verifier.inputs.parsing.statements import NotUnderstoodError
from verifier.inputs.parsing.text import tokens


class Cursor:
    def __init__(self, sql: str, dialect: Dialect, found: Sequence[re.Match[str]] | None = None) -> None:
        self._sql, self.dialect = sql, dialect
        self._tokens = list(tokens(sql, dialect.lexer)) if found is None else found
        self.position = 0

    @property
    def done(self) -> bool:
        return self.position == len(self._tokens)

    @property
    def text(self) -> str:
        return self.between(0, len(self._tokens))

    def between(self, start: int, end: int) -> str:
        return self._sql[self._tokens[start].start() : self._tokens[end - 1].end()] if start < end else ""

    def peek(self, ahead: int = 0) -> str:
        """In upper case, and '' at the end."""
        at = self.position + ahead
        return self._tokens[at][0].upper() if at < len(self._tokens) else ""

    def sees(self, *phrases: str) -> str:
        """The first of these phrases that comes next, or ''."""
        return next((p for p in phrases if all(self.peek(i) == word for i, word in enumerate(p.split()))), "")

    def takes(self, *phrases: str) -> str:
        phrase = self.sees(*phrases)
        self.position += len(phrase.split())
        return phrase

    def expect(self, *phrases: str) -> str:
        if not (phrase := self.takes(*phrases)):
            raise self.stuck()
        return phrase

    def end(self) -> None:
        if not self.done:
            raise self.stuck()

    def stuck(self) -> NotUnderstoodError:
        near = " ".join(self.between(self.position, min(self.position + 6, len(self._tokens))).split())
        return NotUnderstoodError(f"`{near}` is not understood" if near else "it ends too soon")

    def token(self) -> str:
        if self.done:
            raise self.stuck()
        self.position += 1
        return self._tokens[self.position - 1][0]

    def identifier(self) -> str:
        if not re.match(r'[\w"`]', self.peek()):
            raise self.stuck()
        word = self.token()
        return word[1:-1].replace(word[0] * 2, word[0]) if word[0] in '"`' else word

    def name(self) -> Name:
        parts = [self.identifier()]
        while self.takes("."):
            parts.append(self.identifier())
        return tuple(parts)

    def step(self) -> None:
        """Over a token, or a bracket with all that it holds."""
        depth = 0
        while True:
            word = self.token()
            depth += (word in "([") - (word in ")]")
            if depth <= 0:
                return

    def bracketed(self) -> Cursor:
        start = self.position
        if self.peek() != "(":
            raise self.stuck()
        self.step()
        return Cursor(self._sql, self.dialect, self._tokens[start + 1 : self.position - 1])

    def until(self, *phrases: str) -> str:
        """The text up to one of these phrases outside brackets, or to the end."""
        start = self.position
        while not self.done and not self.sees(*phrases):
            self.step()
        return self.between(start, self.position)

    def items(self) -> list[Cursor]:
        """The rest, cut at each comma outside brackets."""
        found, start, angles = [], self.position, 0
        while not self.done:
            if self.sees("ARRAY <", "MAP <", "STRUCT <"):
                angles += 1
            elif angles and self.peek() == ">":
                angles -= 1
            elif not angles and self.peek() == ",":
                found.append(Cursor(self._sql, self.dialect, self._tokens[start : self.position]))
                start = self.position + 1
            self.step()
        last = self._tokens[start:]
        return [*found, Cursor(self._sql, self.dialect, last)] if last or found else []
