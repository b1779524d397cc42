"""Smaller versions of a query, cut along Spark's own parse tree. Spark then rejects those that make no sense."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from verifier.ir.case import Case
from verifier.ir.types import quoted
from verifier.spark.results import Span

_EXPRESSIONS = ("expression", "booleanExpression", "valueExpression", "primaryExpression")
_QUERIES = ("query", "queryTerm", "queryPrimary", "querySpecification")
_RELATIONS = ("relation", "relationPrimary")
_OPTIONAL = (
    *("ctes", "whereClause", "havingClause", "aggregationClause", "queryOrganization", "relationExtension"),
    *("joinRelation", "lateralView", "windowClause", "hint", "setQuantifier", "whenClause", "joinType"),
    *("tableAlias", "windowFrame", "qualifyClause", "sample", "collateClause"),
)
# Keywords that open an optional stretch of their parent.
_OPENERS = (
    "ELSE",
    "AS",
    "FILTER",
    "LIMIT",
    "OFFSET",
    "ORDER",
    "PARTITION",
    "NOT",
    "DESC",
    "ASC",
    "NULLS",
    "WITH",
    "ALL",
)
_CONSTANTS = ("0", "1", "true", "false", "NULL", "''", "'a'", "2")
_NEAREST, _FEW_QUERIES = 8, 1


def size(sql: str) -> tuple[int, int, int]:
    """What each reduction must lower."""
    tokens = re.findall(r"'(?:[^'\\]|\\.)*'|\w+(?:\.\d\w*)?|\S", sql)
    return len(tokens), sum(map(len, tokens)), len(sql)


class Reductions:
    def __init__(self, case: Case, root: Span, rewritten: str | None = None) -> None:
        self._rewritten = rewritten
        self._case = case
        self._sql = case.query
        self._spans = root.walk()
        self.words = {self._text(s).strip("`").lower() for s in self._spans if not s.rule}

    def _text(self, span: Span) -> str:
        return self._sql[span.start : span.end]

    def _with(self, start: int, end: int, text: str = "") -> str:
        before, after = self._sql[:start], self._sql[end:]
        if not text:
            return before.rstrip(" ") + after if after[:1] in ("", " ", ")", ",", "\n") else before + after
        return before + " " * before[-1:].isalnum() + text + " " * after[:1].isalnum() + after

    def tidied(self) -> str:
        """Without comments and line breaks."""
        tokens = [span for span in self._spans if not span.rule]
        gaps = [" " * (later.start > earlier.end) for earlier, later in pairwise(tokens)]
        return "".join(gap + self._text(token) for gap, token in zip(["", *gaps], tokens, strict=True))

    def __iter__(self) -> Iterator[str]:
        """The boldest first. They start from what was rewritten, on its own, and go outward."""
        yield self.tidied()
        queries, expressions = (
            self._distinct(self._spans[0], _QUERIES)[1:],
            self._distinct(self._spans[0], _EXPRESSIONS),
        )
        if self._rewritten:
            yield from self._alone([text for text in reversed(expressions) if self._rewritten in text][:_NEAREST])
            yield from (text for text in reversed(queries) if self._rewritten in text)
        yield from queries
        largest_first = sorted(self._spans, key=lambda s: s.start - s.end)
        # A deep query has hundreds of ways to change an expression, so its clauses and relations go before those.
        is_deep = len(queries) > _FEW_QUERIES
        for span in largest_first if is_deep else ():
            yield from self._deletions(span) if span.rule not in _EXPRESSIONS else ()
            yield from self._replacements(span) if span.rule in (*_QUERIES, *_RELATIONS) else ()
        yield from self._alone(expressions)
        for span in largest_first:
            yield from self._deletions(span)
            yield from self._replacements(span)
        yield from self._narrowed()
        yield from self._renamed()

    def _distinct(self, within: Span, rules: tuple[str, ...]) -> list[str]:
        found = sorted((s for s in within.walk() if s.rule in rules), key=lambda s: s.start - s.end)
        return list(dict.fromkeys(map(self._text, found)))

    def _alone(self, expressions: Sequence[str]) -> Iterator[str]:
        for text in expressions:
            bare = re.sub(r"\b[A-Za-z_]\w*\.(?=[A-Za-z_`])", "", text)
            names = set(re.findall(r"\w+", bare.lower()))
            for table in self._case.tables if size(text)[0] > 2 else ():
                if any(column.name.lower() in names for column in table.columns) or len(self._case.tables) == 1:
                    yield f"SELECT {bare} FROM {quoted(table.name)}"
                    if len(self._case.tables) > 1 or self._sql.upper().count("SELECT") > 1:
                        yield f"SELECT 1 FROM {quoted(table.name)} WHERE {bare}"

    def _deletions(self, span: Span) -> Iterator[str]:
        if span.rule in _OPTIONAL and span.end > span.start:
            yield self._with(span.start, span.end)
        parts = span.children
        for i, part in enumerate(parts):
            word = "" if part.rule else self._text(part).upper()
            if word == "," and 0 < i < len(parts) - 1:
                yield self._with(part.start, parts[i + 1].end)
                yield self._with(parts[i - 1].start, parts[i + 1].start)
            elif word in _OPENERS:
                yield from (self._with(part.start, later.end) for later in parts[i : i + 8])
        if span.rule == "namedExpression" and len(parts) > 1:
            yield self._with(parts[0].end, span.end)

    def _replacements(self, span: Span) -> Iterator[str]:
        if len(span.children) == 1 and span.children[0].rule in _EXPRESSIONS + _QUERIES + _RELATIONS:
            return
        options: list[str] = []
        if span.rule in _EXPRESSIONS:
            inner = self._distinct(span, _EXPRESSIONS)[1:]
            columns = [
                quoted(c.name) for table in self._case.tables for c in table.columns if c.name.lower() in self.words
            ]
            options = [*inner[:_NEAREST], *inner[-3:], *_CONSTANTS, *columns[:_NEAREST]]
            if span.label == "Dereference":
                options.insert(0, self._text(span.children[-1]))
            if span.label == "ConstantDefault":
                options += _shorter_constants(self._text(span))
        elif span.rule in _QUERIES:
            options = self._distinct(span, _QUERIES)[1:]
        elif span.rule in _RELATIONS:
            options = [*self._distinct(span, _RELATIONS)[1:], *(quoted(table.name) for table in self._case.tables)]
            alias = next((self._text(part) for part in span.children if part.rule == "tableAlias"), "")
            options += [f"{quoted(table.name)} {alias}" for table in self._case.tables if alias]
        elif span.rule == "namedExpressionSeq":
            options = ["1", "*"]
        yield from (self._with(span.start, span.end, option) for option in options)

    def _narrowed(self) -> Iterator[str]:
        """The sides of a set operation, and a CTE's list of names, can lose a column only together."""
        lists = [s.children[::2] for s in self._spans if s.rule in ("namedExpressionSeq", "identifierSeq")]
        for width in sorted({len(items) for items in lists} - {1}):
            for i in range(width):
                sql = self._sql
                for items in sorted(
                    (items for items in lists if len(items) == width), key=lambda items: -items[i].start
                ):
                    start, end = (items[i - 1].end, items[i].end) if i else (items[0].start, items[1].start)
                    sql = sql[:start] + sql[end:]
                yield sql

    def _renamed(self) -> Iterator[str]:
        """Changes that only make sense everywhere at once."""
        for text in self._distinct(self._spans[0], _EXPRESSIONS):
            places = sorted({(s.start, s.end) for s in self._spans if s.rule in _EXPRESSIONS and self._text(s) == text})
            if len(places) > 1:
                span = next(s for s in self._spans if s.rule in _EXPRESSIONS and (s.start, s.end) == places[0])
                columns = [quoted(c.name) for table in self._case.tables for c in table.columns]
                for option in [
                    *self._distinct(span, _EXPRESSIONS)[1 : _NEAREST + 1],
                    *columns[:_NEAREST],
                    *_CONSTANTS[:2],
                ]:
                    sql = self._sql
                    for start, end in reversed(places):
                        sql = sql[:start] + option + sql[end:]
                    yield sql


def _shorter_constants(text: str) -> list[str]:
    if number := re.fullmatch(r"-?[\d.]+(?:[eE][-+]?\d+)?([A-Za-z]*)", text):
        return [f"{digit}{number[1]}" for digit in "012"]
    if re.fullmatch(r"'[^'\\]+'", text):
        return [text[:i] + text[i + 1 :] for i in range(1, min(len(text) - 1, 12))] + [text[: len(text) // 2] + "'"]
    return []
