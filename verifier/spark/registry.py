"""Spark's function registry, with the calls in its documented examples taken apart."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from verifier.ir.types import BINARY, DataType
from verifier.ir.values import Value
from verifier.spark import example_calls, wire
from verifier.spark.cache import cache_folder, is_sealed, publish
from verifier.spark.cache_keys import content_digest, digest_of
from verifier.spark.compiler import bridge_jar
from verifier.spark.errors import RequestError
from verifier.spark.jvm import Json
from verifier.spark.session import Setup, Spark, write_setup

_MOST_SAMPLES = 8
_QUERY = re.compile(r"(?ms)^\s*> (.*?);\s*$")
# For a function with no example. Most of Spark's are casts, such as `int(x)`.
_GUESSES = ("'1'", "1", "'2020-01-01'", "'12:00:00'", "1, 1", "'a', 'a'", "'a', 1", "array(1)", "true", "")


@dataclass(frozen=True)
class Function:
    name: str
    kind: str
    """`scalar`, `aggregate`, `window` or `generator`."""
    implementation: str
    examples: tuple[str, ...]
    description: str = field(default="", compare=False)
    """What its docs say of its usage and its arguments."""
    examples_as_documented: str = field(default="", compare=False)
    """With their results."""


@dataclass(frozen=True)
class Argument:
    sql: str
    type: DataType | None = None
    """None for what is not a constant, such as a lambda."""
    value: Value = None
    variable: bool = False
    """A column may stand here."""
    others: tuple[Value, ...] = ()
    """Its values on all the rows of the example."""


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
    kind: str = "scalar"
    reader: str | None = None
    """For an aggregate that gives a sketch, the call with which its example reads that."""
    entries: tuple[str, ...] = ()
    """Where its own code begins."""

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
        f["name"]: Function(f["name"], f["kind"], f["class"] or "", tuple(_QUERY.findall(text)), f["description"], text)
        for f in listed
        for text in [f["examples"] or ""]
    }
    return list(found.values())


def samples(spark: Spark, setup: Setup, wanted: Sequence[Function]) -> dict[str, list[Sample]]:
    """Cached on disk, since taking all the examples apart costs thousands of analyses."""
    sources = Path(__file__), Path(example_calls.__file__)
    code = content_digest([*spark.build.jars_with_functions(setup), bridge_jar(spark.installation), *sources])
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
    query = "SELECT {}({}) OVER (ORDER BY 1)" if function.kind == "window" else "SELECT {}({})"
    examples = function.examples or [query.format(function.name, args) for args in _GUESSES]
    every = (call for sql in examples for call in example_calls.calls_in(spark, setup, function.name, sql))
    calls = list({(call.template, call.texts): call for call in every}.values())
    # Every arity first, so that the limit cuts only repeats.
    arities = [len(call.texts) for call in calls]
    ranked = sorted(enumerate(calls), key=lambda pair: arities[: pair[0]].count(arities[pair[0]]))
    for _, call in ranked[:_MOST_SAMPLES]:
        template = call.template + " OVER (ORDER BY 1)" * (call.is_windowed and function.kind != "aggregate")
        with contextlib.suppress(RequestError):
            answer = spark.request("sample", dict, setup=write_setup(setup), template=template, args=call.texts).value
            found += [{**answer, **asdict(call)}] if answer["kind"] else []
    return found


def _sample(name: str, entry: Json) -> Sample:
    # What an example of an aggregate gives as a constant is a parameter, even where Spark takes a column too.
    has_parameters = entry["kind"] in ("aggregate", "window") and any(entry["columns"])

    def argument(sql: str, known: Json, column: Json) -> Argument:
        if known is None:
            return Argument(sql)
        type = wire.read_type(known["type"])
        is_variable = known["variable"] and not (has_parameters and column is None)
        others = tuple(wire.read_value(value, type) for value in column or ())
        return Argument(sql, type, wire.read_value(known["value"], type), is_variable, others)

    result = wire.read_type(entry["result"])
    is_sketch = entry["kind"] == "aggregate" and BINARY in result.walk()
    return Sample(
        name,
        entry["template"],
        tuple(map(argument, entry["texts"], entry["args"], entry["columns"])),
        result,
        tuple(entry["classes"]),
        entry["deterministic"],
        entry["inheritsEval"],
        entry["kind"],
        entry["reader"] if is_sketch else None,
        tuple(entry["entries"]),
    )
