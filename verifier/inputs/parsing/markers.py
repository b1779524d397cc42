"""Parameter markers, `:name` and `?`. Each becomes the value that `--var` gives it, or a name that binding knows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count

from verifier.inputs.parsing.names import unquoted
from verifier.inputs.parsing.statements import NotUnderstoodError
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.text import tokens
from verifier.ir.types import quoted
from verifier.ir.values import string_literal
from verifier.spark.errors import RejectedError
from verifier.spark.results import Span
from verifier.spark.session import Spark

_MARKER = re.compile(r":\s*(\w+|`[^`]+`)|\?")
_MAY_HOLD_ANY_VALUE = ("query", "dmlStatementNoWith", "variableDefaultExpression", "assignmentList")
_LIST_KEYS = ("aggregationClause", "groupingSet")
_NEED_CONSTANTS = ("partitionSpec", "CreateUserDefinedFunction")


def remedy(name: str) -> str:
    return f"Give it a value with --var {name.lstrip(':?')}=VALUE."


def literal(spark: Spark, value: str) -> str:
    """What is no SQL literal is a string, so that 2024-01-01 is not a subtraction."""
    try:
        syntax = Syntax(spark, f"SELECT {value}")
    except RejectedError:
        return string_literal(value)
    constant = syntax.first("ConstantDefault")
    is_literal = constant and syntax.text(constant) == value.strip() and not any(_markers(syntax))
    return value.strip() if is_literal else string_literal(value)


class Markers:
    """Those of one script. The question marks are numbered through it, as `?1`."""

    def __init__(self, spark: Spark, given: Mapping[str, str]) -> None:
        self._spark, self._given, self._numbers = spark, given, count(1)
        self.fixed: dict[str, str] = {}
        """The literal that each stood for, if it was given one."""

    def replaced(self, sql: str) -> tuple[str, list[str]]:
        """With the markers that have no value. Each now stands as a quoted name."""
        if not any(token[0] in ":?" for token in tokens(sql)):
            return sql, []
        try:
            syntax = Syntax(self._spark, sql, plan=False)
        except RejectedError:
            return sql, []  # It is another database's SQL, or parsing it will say what is wrong.
        changes, open_ = [], []
        for span in _markers(syntax):
            text = syntax.text(span)
            name = f"?{next(self._numbers)}" if text == "?" else f":{unquoted(text[1:].strip())}"
            if name[1:] in self._given:
                self.fixed[name] = literal(self._spark, self._given[name[1:]])
                changes.append((span, f" {self.fixed[name]} "))
            else:
                _check_place(syntax, span, name)
                changes.append((span, quoted(name)))
                open_.append(name)
        return (_spelled_out(syntax.edited(changes)) if changes else sql), open_


def _markers(syntax: Syntax) -> Iterator[Span]:
    end = 0
    for span in syntax.spans:
        if span.start >= end and "Parameter" in span.label and _MARKER.fullmatch(syntax.text(span)):
            end = span.end
            yield span


def with_brackets(syntax: Syntax, span: Span) -> Span:
    """The expression with all the parentheses around it, of which Spark's parser leaves no trace."""
    for outer in reversed(syntax.spans):
        if outer.label == "ParenthesizedExpression":
            inner = outer.children[1]
            span = outer if (inner.start, inner.end) == (span.start, span.end) else span
    return span


def _check_place(syntax: Syntax, marker: Span, name: str) -> None:
    marker = with_brackets(syntax, marker)
    around = [span for span in syntax.spans if span.rule and span.start <= marker.start and marker.end <= span.end]
    kinds = {kind for span in around for kind in (span.rule, span.label)}
    alone = {span.rule for span in around if (span.start, span.end) == (marker.start, marker.end)}
    if any(syntax.text(span.children[0]).upper() == "IDENTIFIER" for span in around):
        raise NotUnderstoodError(f"{name} is part of a name. {remedy(name)}")
    has_order = any(span.rule == "sortItem" and span.children[0].end == marker.end for span in around)
    is_key = "groupByClause" in alone or any(
        span.rule in _LIST_KEYS and any((c.start, c.end) == (marker.start, marker.end) for c in span.children)
        for span in around
    )
    if is_key or (has_order and any(span.rule == "sortItem" and span.start == marker.start for span in around)):
        raise NotUnderstoodError(f"{name} stands where a number means a column. {remedy(name)}")
    is_free = "primaryExpression" in alone and not kinds.isdisjoint(_MAY_HOLD_ANY_VALUE)
    if not is_free or not kinds.isdisjoint(_NEED_CONSTANTS) or quoted(name) in syntax.sql:
        raise NotUnderstoodError(f"{name} stands where Spark needs a constant. {remedy(name)}")


def _spelled_out(sql: str) -> str:
    """Each IDENTIFIER() of plain strings as the name that they make."""
    starts = {token.start() for token in tokens(sql)}

    def name(call: re.Match[str]) -> str:
        joined = "".join(re.findall(r"'([\w.]*)'", call[0]))
        is_name = call.start() in starts and re.fullmatch(r"\w+(\.\w+)*", joined)
        return ".".join(map(quoted, joined.split("."))) if is_name else call[0]

    return re.sub(r"(?i)\bIDENTIFIER\s*\(\s*'[\w.]*'(?:\s*(?:\|\|\s*)?'[\w.]*')*\s*\)", name, sql)
