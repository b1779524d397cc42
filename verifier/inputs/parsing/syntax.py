"""One statement, as Spark's parser sees it."""

from __future__ import annotations

from verifier.inputs.parsing.text import check_size
from verifier.spark.results import ParsedNode, Span
from verifier.spark.session import Setup, Spark


class Syntax:
    def __init__(self, spark: Spark, sql: str, setup: Setup | None = None, *, plan: bool = True) -> None:
        """Some settings change what the parser takes. Without a `plan`, the text need only fit the grammar."""
        check_size(sql)
        self.sql = sql
        self.root, self.plan = (
            spark.statement(sql, setup or Setup()) if plan else (spark.outline(sql), ParsedNode("", {}))
        )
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

    @property
    def last_query(self) -> str:
        """The query that a CREATE ends with."""
        return self.text(self.all("query")[-1])

    def edited(self, changes: list[tuple[Span, str]]) -> str:
        pieces, position = [], 0
        for span, text in sorted(changes, key=lambda change: change[0].start):
            pieces += [self.sql[position : span.start], text]
            position = span.end
        return "".join(pieces) + self.sql[position:]
