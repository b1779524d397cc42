"""What Spark answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verifier.ir.trees import Plan
from verifier.ir.types import DataType
from verifier.ir.values import Row
from verifier.spark import wire
from verifier.spark.jvm import Json


@dataclass(frozen=True, slots=True)
class Failure:
    name: str
    """Spark's error class, or else the Java class."""
    message: str

    @staticmethod
    def read(json: Json) -> Failure:
        return Failure(json["name"], json["message"])

    @property
    def is_internal(self) -> bool:
        """A crash, as against an error that SQL defines."""
        return self.name != self.name.upper() or self.name.startswith("INTERNAL_ERROR")

    @property
    def is_too_large(self) -> bool:
        """The bridge gave up on a value that would fill its memory, so the run says nothing."""
        return self.name == "TOO_LARGE"


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one plan gave on one database: rows or an error."""

    names: tuple[str, ...]
    types: tuple[DataType, ...]
    cells: Json
    """The rows as the bridge wrote them, in which identical values are equal."""
    draws: Mapping[str, int]
    error: Failure | None = None
    otherwise: Json = None
    """The rows, if only conditions raised and each of those had a conjunct that was false or NULL."""
    reached: Mapping[str, int] = field(default_factory=dict)
    """For each draw in a Project, the rows that got there."""

    @property
    def rows(self) -> list[Row]:
        return [wire.read_row(row, self.types) for row in self.cells or self.otherwise or ()]


@dataclass(frozen=True, slots=True)
class Run:
    outcomes: list[Outcome]
    planned: bool
    """False if the plan failed before it saw any row."""

    @staticmethod
    def read(json: Json) -> Run:
        names = tuple(name for name, _ in json["columns"])
        types = tuple(wire.read_type(type) for _, type in json["columns"])
        outcomes = [
            Outcome(names, types, None, {}, Failure.read(o["error"]), o.get("otherwise"))
            if "error" in o
            else Outcome(names, types, o["rows"], o["draws"], reached=o["reached"])
            for o in json["outcomes"]
        ]
        return Run(outcomes, json["planned"])


@dataclass(frozen=True, slots=True)
class Step:
    """One change by one rule. `after` is None if the rule threw, and both are if no trees were asked for."""

    rule: str
    handle: str
    nested: bool
    before: Plan | None
    after: Plan | None
    error: Failure | None


@dataclass(frozen=True, slots=True)
class Planned:
    handle: str
    steps: list[Step]
    tree: Plan | None
    """The analyzed plan, for a query that was not optimized."""
    columns: list[tuple[str, DataType]]
    digest: int
    """Equal for two plans that are the same but for their ids."""

    @staticmethod
    def read(handle: str, json: Json) -> Planned:
        trees = dict(enumerate(wire.read_trees(json["trees"])))
        steps = [
            Step(
                step["rule"],
                f"{handle}/{i}",
                step["nested"],
                trees.get(step["before"]),
                trees.get(step["after"]),
                step["error"] and Failure.read(step["error"]),
            )
            for i, step in enumerate(json["steps"])
        ]
        columns = [(name, wire.read_type(type)) for name, type in json["columns"]]
        return Planned(handle, steps, trees.get(json["tree"]), columns, json["digest"])


@dataclass(frozen=True, slots=True)
class Span:
    """A node of Spark's parse tree. A token has no `rule`."""

    rule: str
    label: str
    start: int
    end: int
    children: list[Span]

    @staticmethod
    def read(json: Json) -> Span:
        spans: list[Span] = []
        for rule, label, start, end, parent in json:
            spans.append(Span(rule, label, start, end, []))
            if parent >= 0:
                spans[parent].children.append(spans[-1])
        return spans[0]

    def walk(self) -> list[Span]:
        """Every node, parents first."""
        found, pending = [], [self]
        while pending:
            found.append(pending.pop())
            pending.extend(reversed(found[-1].children))
        return found


@dataclass(frozen=True, slots=True)
class ParsedNode:
    """A node of a statement's parsed plan. A field is text, a number, a flag, a list, a dict, a type or a node."""

    kind: str
    fields: Mapping[str, Any]

    @staticmethod
    def read(json: Json) -> Any:
        if isinstance(json, list):
            return [ParsedNode.read(item) for item in json]
        if not isinstance(json, dict) or "node" not in json:
            return json
        if json["node"] == "DataType":
            return ParsedNode("DataType", {"type": wire.read_type(json["type"]), "of": ParsedNode.read(json["fields"])})
        return ParsedNode(json["node"], {name: ParsedNode.read(v) for name, v in json.items() if name != "node"})


@dataclass(frozen=True, slots=True)
class ResultColumn:
    name: str
    type: DataType
    """With CHAR and VARCHAR."""
    unnamed: bool
    """Spark made its name of its text."""


@dataclass(frozen=True, slots=True)
class Catalogue:
    """The rules that a session really has."""

    batches: Mapping[str, str]
    """The optimizer's rules in order, each with its first batch."""
    mandatory: frozenset[str]
    traced: tuple[str, ...]
    """The logical rules that extensions put in."""
    untraced: tuple[str, ...]
    """Everything else that they put in, with the hook."""

    @staticmethod
    def read(json: Json) -> Catalogue:
        batches: dict[str, str] = {}
        for rule in json["optimizer"]:
            batches.setdefault(rule["name"], rule["batch"])
        return Catalogue(
            batches,
            frozenset(rule["name"] for rule in json["optimizer"] if rule["mandatory"]),
            tuple(dict.fromkeys(rule["name"] for rule in json["injected"] if rule["traced"])),
            tuple(f"{rule['name']} ({rule['hook']})" for rule in json["injected"] if not rule["traced"]),
        )


def short_name(rule: str) -> str:
    """`OptimizeIn` for `org.apache.spark.sql.catalyst.optimizer.OptimizeIn`."""
    parts = rule.rsplit(".", 1)[-1].split("$")
    return next((part for part in reversed(parts) if part[:1].isupper()), parts[0] or rule)
