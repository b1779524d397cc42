"""One statement, as Spark's parser sees it."""

from __future__ import annotations

import re

from verifier.inputs.text import check_size, tokens
from verifier.spark.results import Span
from verifier.spark.session import Spark

Name = tuple[str, ...]
"""The parts of a qualified name, in lower case."""


def unquoted(word: str) -> str:
    return word[1:-1].replace("``", "`") if word.startswith("`") else word


def name_of(text: str) -> Name:
    glued = re.findall(r"(?:`[^`]*`)+|\w+", " ".join(t[0] for t in tokens(text)).replace("` `", "``"))
    return tuple(unquoted(part).lower() for part in glued)


class Syntax:
    def __init__(self, spark: Spark, sql: str) -> None:
        check_size(sql)
        self.sql = sql
        self.root = spark.outline(sql)
        self.spans = self.root.walk()

    def text(self, span: Span) -> str:
        return self.sql[span.start : span.end]

    def all(self, *kinds: str, within: Span | None = None) -> list[Span]:
        """The outermost nodes with one of these rules or labels."""
        found, pending = [], [within or self.root]
        while pending:
            span = pending.pop()
            if span.rule in kinds or span.label in kinds:
                found.append(span)
            else:
                pending.extend(reversed(span.children))
        return found

    def first(self, *kinds: str, within: Span | None = None) -> Span | None:
        return next(iter(self.all(*kinds, within=within)), None)

    def words(self, before: Span | None = None) -> list[str]:
        """The tokens in upper case, up to a node."""
        return [self.text(s).upper() for s in self.spans if not s.rule and (before is None or s.end <= before.start)]

    def edited(self, changes: list[tuple[Span, str]]) -> str:
        sql = self.sql
        for span, text in sorted(changes, key=lambda change: -change[0].start):
            sql = sql[: span.start] + text + sql[span.end :]
        return sql
