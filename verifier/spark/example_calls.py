"""Finds the calls of a function in the queries that document it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifier.ir.case import Case
from verifier.ir.values import to_sql
from verifier.spark import wire
from verifier.spark.errors import RejectedError, RequestError
from verifier.spark.jvm import Json
from verifier.spark.results import Span
from verifier.spark.session import Execution, Setup, Spark

READ_CALL = "{call}"
_EXPRESSIONS = ("expression", "booleanExpression", "valueExpression", "primaryExpression")
_WINDOW = re.compile(r"(?i)\s*\bOVER\b")


@dataclass(frozen=True)
class ExampleCall:
    template: str
    """With `{i}` for each argument, and without its window."""
    texts: tuple[str, ...]
    """Each argument as a constant."""
    columns: Sequence[list[Json] | None]
    """For an argument that reads the example's rows, its value on each."""
    is_windowed: bool
    reader: str | None
    """The call around it, with `READ_CALL` in its place."""


def calls_in(spark: Spark, setup: Setup, name: str, sql: str) -> Iterator[ExampleCall]:
    """Each use of the function or operator."""
    try:
        spans = spark.outline(sql).walk() if name.lower() in sql.lower() else []
    except RejectedError:
        return
    source = next((sql[s.start : s.end] for s in spans if s.rule == "fromClause"), None)
    for span in spans:
        if span.rule not in _EXPRESSIONS or len(span.children) < 2:
            continue
        over = (child.start for child in span.children if not child.rule and _WINDOW.match(sql, child.start))
        end = next(over, span.end)
        args = [arg for arg in _operands(span) if arg.end <= end]
        ends = [span.start, *(edge for arg in args for edge in (arg.start, arg.end)), end]
        around = [sql[start:stop] for start, stop in zip(ends[::2], ends[1::2], strict=True)]
        if name.lower() in re.findall(r"\w+|[^\w\s(),`]+", " ".join(around).lower()):
            template = ("".join(f"{text}{{{i}}}" for i, text in enumerate(around[:-1])) + around[-1]).rstrip()
            is_call = span.label == "FunctionCall" or re.fullmatch(r"(?s)[\w`]+\s*\(.*\)", template)
            read = [_read(spark, setup, sql[arg.start : arg.end], source if _has_column(arg) else None) for arg in args]
            yield ExampleCall(
                template if is_call else f"({template})",
                tuple(text for text, _ in read),
                [values for _, values in read],
                end < span.end,
                _reader(sql, spans, span),
            )


def _has_column(argument: Span) -> bool:
    return any(span.label == "ColumnReference" for span in argument.walk())


def _read(spark: Spark, setup: Setup, argument: str, source: str | None) -> tuple[str, list[Json] | None]:
    """An argument that reads the example's FROM clause, such as an aggregated sketch, becomes its first value."""
    case = Case(f"SELECT {argument} {source}")
    with spark.scope() as scope, contextlib.suppress(RequestError):
        if source is not None:
            planned = spark.plan(f"{scope}/argument", case, setup, optimize=False, trees=False).value
            outcome = spark.run(case, [Execution(planned.handle)], [{}]).value[0].outcomes[0]
            if values := sorted((row[0] for row in outcome.rows), key=lambda value: value is None):
                type = outcome.types[0]
                return to_sql(values[0], type), [wire.write_value(value, type) for value in values]
    return argument, None


def _reader(sql: str, spans: Sequence[Span], call: Span) -> str | None:
    outer = [s for s in spans if s.label == "FunctionCall" and s.start < call.start and call.end < s.end]
    return f"{sql[outer[-1].start : call.start]}{READ_CALL}{sql[call.end : outer[-1].end]}" if outer else None


def _operands(span: Span) -> Iterator[Span]:
    for child in span.children:
        yield from [child] if child.rule in _EXPRESSIONS else _operands(child)
