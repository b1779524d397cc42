"""SQL with holes and type variables, cut along Spark's parse tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from verifier.errors import VerifierError
from verifier.inputs.holes import Hole, variables_in, with_types
from verifier.inputs.parsing.names import unquoted
from verifier.inputs.parsing.text import check_size, statements
from verifier.spark.errors import RejectedError
from verifier.spark.results import Span
from verifier.spark.session import Spark
from verifier.text import plural

_SELECT = "SELECT "
_NAMING = ("tableAlias", "namedQuery", "identifierReference")

Fill: TypeAlias = Callable[[Hole, int, Sequence[str]], str]
"""The SQL for a hole, given the number of its occurrence and its arguments."""


@dataclass(frozen=True)
class _Use:
    hole: Hole
    occurrence: int
    args: Sequence[Span]


class Template:
    def __init__(self, spark: Spark, text: str, holes: Mapping[str, Hole]) -> None:
        parts = statements(text)
        if len(parts) != 1:
            raise VerifierError("With holes, this must be one expression or one query.")
        check_size(parts[0].sql)
        self._holes = holes
        self._sql, self._root, self.is_query = _parsed(spark, parts[0].sql)
        self._uses: dict[int, _Use] = {}
        self.occurrences: Counter[str] = Counter()
        self.under_queries: set[str] = set()
        """The holes that stand in a query or a subquery."""
        self.type_variables: set[str] = set()
        self.names: dict[str, None] = {}
        """Each other word that may name a column."""
        self.qualifiers: dict[str, None] = {}
        """Each word that may name a table."""
        self._visit(self._root, in_query=False)

    def _text(self, span: Span) -> str:
        return self._sql[span.start : span.end]

    def _visit(self, span: Span, *, in_query: bool) -> None:
        below: Sequence[Span] = span.children
        if span.rule == "dataType":
            self.type_variables |= variables_in(self._text(span))
            return
        if use := self._use(span):
            self._uses[id(span)], below = use, use.args
            self.occurrences[use.hole.name] += 1
            self.under_queries |= {use.hole.name} if in_query else set()
        elif span.label == "Dereference":
            self.names[self._text(span.children[-1])], below = None, span.children[:1]
        elif not span.rule and (name := unquoted(self._text(span)).lower()) in self._holes:
            raise VerifierError(f"{name} is a hole, and is also used as a keyword or another name. Rename the hole.")
        elif span.rule == "strictIdentifier":
            self.names[self._text(span)] = None
        if span.rule in _NAMING:
            self.qualifiers |= {self._text(span): None} if span.rule == "identifierReference" else {}
            self.qualifiers |= {self._text(part): None for part in span.walk() if part.rule == "strictIdentifier"}
        for child in below:
            self._visit(child, in_query=in_query or span.rule == "query")

    def _use(self, span: Span) -> _Use | None:
        if span.label not in ("ColumnReference", "FunctionCall"):
            return None
        if (hole := self._holes.get(unquoted(self._text(span.children[0])).lower())) is None:
            return None
        args = [child for child in span.children[1:] if child.rule]
        is_plain = all(child.rule or self._text(child) in "(,)" for child in span.children[1:]) and all(
            arg.rule in ("functionArgument", "expression") and self._text(arg) != "*" for arg in args
        )
        if not is_plain or len(args) != len(hole.parameters):
            raise VerifierError(f"{hole.name} takes {plural(len(hole.parameters), 'argument')}: `{self._text(span)}`.")
        return _Use(hole, self.occurrences[hole.name] + 1, args)

    def filled(self, fill: Fill, types: Mapping[str, str]) -> str:
        def written(span: Span) -> str:
            if use := self._uses.get(id(span)):
                return fill(use.hole, use.occurrence, [written(arg) for arg in use.args])
            if span.rule == "dataType":
                return with_types(self._text(span), types)
            pieces, position = [], span.start
            for child in span.children:
                pieces += [self._sql[position : child.start], written(child)]
                position = child.end
            return "".join(pieces) + self._sql[position : span.end]

        return written(self._root)


def _parsed(spark: Spark, sql: str) -> tuple[str, Span, bool]:
    """The text that was parsed, the span of `sql` in it, and whether that is a query."""
    for text, rule in ((sql, "query"), (_SELECT + sql, "expression")):
        try:
            spans = spark.outline(text).walk()
        except RejectedError:
            continue
        whole = (
            span for span in spans if span.rule == rule and (span.start, span.end) == (len(text) - len(sql), len(text))
        )
        if root := next(whole, None):
            return text, root, rule == "query"
    spark.outline(sql if sql.split()[0].upper() in ("SELECT", "WITH") else _SELECT + sql)  # For Spark's own message.
    raise VerifierError("With holes, this must be one expression or one query.")
