"""Finds in a query's parse tree what fills the holes of an identity."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from verifier.oracles.identities.table import IDENTITIES
from verifier.spark.results import Span

_WORDS = frozenset(word for identity in IDENTITIES for word in identity.words)
_ARGUMENTS = ("functionArgument", "expression")
_KEYWORDS = {"havingClause": {"having"}, "pivotClause": {"pivot"}, "aggregationClause": {"cube", "rollup", "sets"}}


@dataclass(frozen=True)
class Filling:
    """One aggregate or window call, with the SELECT that it stands in."""

    words: frozenset[str]
    """Its function, and the keywords around it."""
    argument: str
    keys: tuple[str, ...]
    source: str
    """From FROM to the end of WHERE."""
    pivot_value: str
    ctes: tuple[str, ...]
    """The WITH clauses in scope, the innermost first."""

    def fill(self, template: str, pivot_type: str = "") -> str:
        k, j, *_ = *self.keys, self.argument, self.argument
        holes = {
            "x": self.argument,
            "groups": self.source + (f" GROUP BY {', '.join(self.keys)}" if self.keys else ""),
            "rows": f"(SELECT {self.argument} AS x, {k} AS k, {j} AS j {self.source})",
            "v": f"CAST({self.pivot_value} AS {pivot_type})",
        }
        sql = template.format_map(holes)
        for depth, clause in enumerate(self.ctes):
            sql = f"{clause} SELECT * FROM ({sql})" if depth else f"{clause} {sql}"
        return sql


def may_have_fillings(sql: str) -> bool:
    """It spares most queries a parse."""
    return not _WORDS.isdisjoint(re.findall(r"\w+", sql.lower()))


def fillings(sql: str, root: Span) -> list[Filling]:
    found: list[Filling] = []
    pending: list[tuple[Span, tuple[str, ...]]] = [(root, ())]
    while pending:
        span, ctes = pending.pop()
        if span.label == "RegularQuerySpecification":
            found += _Select(sql, span, ctes).fillings()
        own = tuple(sql[child.start : child.end] for child in span.children if child.rule == "ctes")
        # A definition reads those before it.
        for child in span.children:
            before = (sql[span.start : child.start].rstrip().removesuffix(","),)
            is_later_definition = span.rule == "ctes" and child is not _first(span, "namedQuery")
            pending.append((child, (before if is_later_definition else () if child.rule == "ctes" else own) + ctes))
    return list(dict.fromkeys(found))


def _first(span: Span, rule: str) -> Span | None:
    return next((child for child in span.children if child.rule == rule), None)


def _within(span: Span | None, *kinds: str) -> Iterator[Span]:
    """The outermost nodes with one of these rules or labels, leaving subqueries out."""
    for child in span.children if span else ():
        if child.rule in kinds or child.label in kinds:
            yield child
        elif child.rule != "query":
            yield from _within(child, *kinds)


class _Select:
    def __init__(self, sql: str, span: Span, ctes: tuple[str, ...]) -> None:
        self._sql, self._span, self._ctes = sql, span, ctes
        self._pivot = next(_within(span, "pivotClause"), None)

    def _text(self, span: Span) -> str:
        return self._sql[span.start : span.end]

    def fillings(self) -> Iterator[Filling]:
        if (source := self._source()) is None:
            return
        values = _within(next(_within(self._pivot, "pivotValue"), None), "expression")
        value = next(map(self._text, values), "NULL")
        for call in self._calls(self._span):
            tokens = {self._text(part).lower() for part in call.children if part.rule not in _ARGUMENTS}
            arguments = (self._text(part) for part in call.children if part.rule in _ARGUMENTS)
            keys = self._keys(_first(call, "windowSpec"))
            argument = next((text for text in arguments if text != "*"), keys[0] if keys else "1")
            if words := tokens & _WORDS:
                yield Filling(frozenset(words | self._keywords()), argument, keys, source, value, self._ctes)

    def _calls(self, span: Span) -> Iterator[Span]:
        for call in _within(span, "FunctionCall", "First", "Last", "Any_value"):
            yield call
            yield from self._calls(call)

    def _source(self) -> str | None:
        clauses = [c for c in self._span.children if c.rule in ("fromClause", "lateralView", "whereClause")]
        if not clauses:
            return None
        return self._sql[clauses[0].start : self._pivot.start if self._pivot else clauses[-1].end].rstrip(" ")

    def _keywords(self) -> set[str]:
        return {
            self._text(token).lower()
            for clause in _within(self._span, *_KEYWORDS)
            for token in clause.walk()
            if self._text(token).lower() in _KEYWORDS[clause.rule]
        }

    def _keys(self, window: Span | None) -> tuple[str, ...]:
        """Those of its window, its PIVOT or its GROUP BY, with each ordinal and alias spelled out."""
        if self._pivot:
            column = self._text(next(_within(self._pivot, "pivotColumn")))
            return column, column
        items = list(_within(_first(self._span, "selectClause"), "namedExpression"))
        meanings = {str(number): self._text(item.children[0]) for number, item in enumerate(items, 1)}
        meanings |= {self._text(item.children[-1]): self._text(item.children[0]) for item in items}
        keys = map(self._text, _within(window or _first(self._span, "aggregationClause"), "expression"))
        return tuple(dict.fromkeys(meanings.get(key, key) for key in keys if key.lower() != "all"))
