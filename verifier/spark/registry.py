"""Spark's function registry, with the calls in its documented examples taken apart."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from verifier.ir.case import Case
from verifier.ir.types import DataType
from verifier.ir.values import Value, to_sql
from verifier.spark import wire
from verifier.spark.cache import cache_folder, is_sealed, publish
from verifier.spark.cache_keys import content_digest, digest_of
from verifier.spark.compiler import bridge_jar
from verifier.spark.errors import RejectedError, RequestError
from verifier.spark.jvm import Json
from verifier.spark.results import Span
from verifier.spark.session import Execution, Setup, Spark, write_setup

_EXPRESSIONS = ("expression", "booleanExpression", "valueExpression", "primaryExpression")
_MOST_SAMPLES = 8
# For a function with no example. Most of Spark's are casts, such as `int(x)`.
_GUESSES = ("'1'", "1", "'2020-01-01'", "'12:00:00'", "1, 1", "'a', 'a'", "'a', 1")


@dataclass(frozen=True)
class Function:
    name: str
    kind: str
    """`scalar`, `aggregate`, `window` or `generator`."""
    implementation: str
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Argument:
    sql: str
    type: DataType | None = None
    """None for what is not a constant, such as a lambda."""
    value: Value = None
    variable: bool = False
    """A column may stand here."""


@dataclass(frozen=True)
class Sample:
    """One valid call."""

    function: str
    template: str
    args: tuple[Argument, ...]
    result: DataType
    classes: tuple[str, ...]
    """What it resolves to, and then each replacement of that."""
    deterministic: bool
    inherits_eval: bool
    """Its class leaves `eval` to a superclass that propagates NULL."""

    @property
    def expression(self) -> str:
        return self.classes[0] if self.classes else self.function

    @property
    def evaluated_expression(self) -> str:
        return self.classes[-1] if self.classes else self.function

    def sql(self, args: Sequence[str]) -> str:
        return re.sub(r"\{(\d+)\}", lambda hole: args[int(hole[1])], self.template)


def functions(spark: Spark, setup: Setup) -> list[Function]:
    listed = spark.request("functions", list, setup=write_setup(setup)).value
    found = {
        f["name"]: Function(
            f["name"], f["kind"], f["class"] or "", tuple(re.findall(r"(?ms)^\s*> (.*?);\s*$", f["examples"] or ""))
        )
        for f in listed
    }
    return list(found.values())


def samples(spark: Spark, setup: Setup, wanted: Sequence[Function]) -> dict[str, list[Sample]]:
    """Cached on disk, since taking all the examples apart costs thousands of analyses."""
    code = content_digest([*spark.build.jars_with_functions(setup), bridge_jar(spark.installation), Path(__file__)])
    path = cache_folder() / f"samples-{digest_of(code, setup)}.json"
    stored: dict[str, Json] = json.loads(path.read_text(encoding="utf-8")) if is_sealed(path) else {}
    keys = {f.name: f"{f.name} {digest_of(f.examples)}" for f in wanted}
    if missing := [f for f in wanted if keys[f.name] not in stored]:
        stored.update({keys[f.name]: _taken_apart(spark, setup, f) for f in missing})
        draft = path.with_suffix(f".{spark.start().process.pid}")
        draft.write_text(json.dumps(stored), encoding="utf-8")
        publish(draft, path)
    return {f.name: [_sample(f.name, entry) for entry in stored[keys[f.name]]] for f in wanted}


def _taken_apart(spark: Spark, setup: Setup, function: Function) -> list[Json]:
    found = []
    examples = function.examples or [f"SELECT {function.name}({args})" for args in _GUESSES]
    calls = dict.fromkeys(call for sql in examples for call in _calls(spark, setup, function.name, sql))
    # Every arity first, so that the limit cuts only repeats.
    arities = [len(args) for _, args in calls]
    ranked = sorted(enumerate(calls), key=lambda pair: arities[: pair[0]].count(arities[pair[0]]))
    for _, (template, args) in ranked[:_MOST_SAMPLES]:
        with contextlib.suppress(RequestError):
            answer = spark.request("sample", dict, setup=write_setup(setup), template=template, args=args).value
            found += [{**answer, "template": template, "texts": args}] if answer["scalar"] else []
    return found


def _calls(spark: Spark, setup: Setup, name: str, sql: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each use of the function or operator, as a template and its arguments."""
    try:
        spans = spark.outline(sql).walk() if name.lower() in sql.lower() else []
    except RejectedError:
        return
    source = next((sql[s.start : s.end] for s in spans if s.rule == "fromClause"), None)
    for span in spans:
        if span.rule in _EXPRESSIONS and len(span.children) > 1:
            args = list(_operands(span))
            ends = [span.start, *(edge for arg in args for edge in (arg.start, arg.end)), span.end]
            around = [sql[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
            if name.lower() in re.findall(r"\w+|[^\w\s(),`]+", " ".join(around).lower()):
                template = "".join(f"{text}{{{i}}}" for i, text in enumerate(around[:-1])) + around[-1]
                is_call = re.fullmatch(r"(?s)[\w`]+\s*\(.*\)", template)
                texts = (sql[arg.start : arg.end] for arg in args)
                yield template if is_call else f"({template})", tuple(_constant(spark, setup, t, source) for t in texts)


def _constant(spark: Spark, setup: Setup, argument: str, source: str | None) -> str:
    """An argument that reads the example's FROM clause, such as an aggregated sketch, becomes its value."""
    case = Case(f"SELECT {argument} {source}")
    with spark.scope() as scope, contextlib.suppress(RequestError):
        if source is not None:
            planned = spark.plan(f"{scope}/argument", case, setup, optimize=False, trees=False).value
            outcome = spark.run(case, [Execution(planned.handle)], [{}]).value[0].outcomes[0]
            return to_sql(outcome.rows[0][0], outcome.types[0]) if outcome.rows else argument
    return argument


def _operands(span: Span) -> Iterator[Span]:
    for child in span.children:
        yield from [child] if child.rule in _EXPRESSIONS else _operands(child)


def _sample(name: str, entry: Json) -> Sample:
    def argument(sql: str, known: Json) -> Argument:
        if known is None:
            return Argument(sql)
        type = wire.read_type(known["type"])
        return Argument(sql, type, wire.read_value(known["value"], type), known["variable"])

    args = tuple(map(argument, entry["texts"], entry["args"]))
    return Sample(
        name,
        entry["template"],
        args,
        wire.read_type(entry["result"]),
        tuple(entry["classes"]),
        entry["deterministic"],
        entry["inheritsEval"],
    )
