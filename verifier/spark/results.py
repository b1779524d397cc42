"""What Spark says of a query, its plans and its session."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from verifier.ir.trees import Plan
from verifier.ir.types import DataType
from verifier.spark import wire
from verifier.spark.jvm import Json
from verifier.spark.outcomes import Failure


@dataclass(frozen=True, slots=True)
class Step:
    """One change by one rule. `after` is None if the rule threw, and both are if no trees were asked for."""

    rule: str
    before_handle: str
    after_handle: str
    nested: bool
    """It is inside a subquery."""
    before: Plan | None
    after: Plan | None
    error: Failure | None
    invalid: str | None = None
    """Why Spark's own validation rejects the plan after it. That is run only where trees are asked for."""

    @property
    def optimizes_subqueries(self) -> bool:
        """It is the sum of the nested steps before it."""
        return short_name(self.rule) == "OptimizeSubqueries"


@dataclass(frozen=True, slots=True)
class Planned:
    handle: str
    steps: list[Step]
    tree: Plan | None
    """The analyzed plan, for a query that was not optimized."""
    columns: list[tuple[str, DataType]]
    digest: int
    """Equal for two plans that are the same but for their ids."""
    likely_hooks: tuple[int, ...] = ()
    """Those that are likely to change the plan in a real job, by their position in the `Catalogue`."""
    outline: int = 0
    """Equal for two plans with the same nodes, whatever their expressions."""
    branches: int = 0
    """A bit for each branch that was taken, of the rules that were to be covered."""

    @staticmethod
    def read(handle: str, json: Json) -> Planned:
        trees = dict(enumerate(wire.read_trees(json["trees"])))
        steps = [
            Step(
                step["rule"],
                f"{handle}/{i}/before",
                f"{handle}/{i}/after",
                step["nested"],
                trees.get(step["before"]),
                trees.get(step["after"]),
                step["error"] and Failure.read(step["error"]),
                step["invalid"],
            )
            for i, step in enumerate(json["steps"])
        ]
        columns = [(name, wire.read_type(type)) for name, type in json["columns"]]
        facts = json["digest"], tuple(json["hooks"]), json["outline"], int(json["branches"], 16)
        return Planned(handle, steps, trees.get(json["tree"]), columns, *facts)


@dataclass(frozen=True, slots=True)
class Span:
    """A node of Spark's parse tree. A token has no `rule`."""

    rule: str
    label: str
    start: int
    end: int
    children: list[Span] = field(hash=False)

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


class ClassKind(StrEnum):
    RULE = "rule"
    EXTENSION = "extension"
    EXPRESSION = "expression"
    OTHER = "other"
    MISSING = "missing"


@dataclass(frozen=True, slots=True)
class Hook:
    """A rule or a strategy that an extension injected."""

    method: str
    """The one of SparkSessionExtensions that took it."""
    name: str
    classes: tuple[str, ...] = ()
    is_traced: bool = False
    """Each of its steps is seen and judged. The others are tested by whole runs."""

    def __str__(self) -> str:
        return f"{short_name(self.name)} ({self.method})"


@dataclass(frozen=True, slots=True)
class Catalogue:
    """The rules that a session really has."""

    batches: Mapping[str, str]
    """The optimizer's rules in order, each with its first batch."""
    non_excludable: frozenset[str]
    adaptive: tuple[str, ...]
    """The rules with which adaptive execution optimizes a plan again."""
    hooks: tuple[Hook, ...]

    @staticmethod
    def read(json: Json) -> Catalogue:
        batches: dict[str, str] = {}
        for rule in json["optimizer"]:
            batches.setdefault(rule["name"], rule["batch"])
        return Catalogue(
            batches,
            frozenset(rule["name"] for rule in json["optimizer"] if rule["nonExcludable"]),
            tuple(json["adaptive"]),
            tuple(Hook(h["method"], h["name"], tuple(h["classes"]), h["traced"]) for h in json["hooks"]),
        )

    @property
    def traced(self) -> tuple[str, ...]:
        """The logical rules that extensions put in."""
        return tuple(dict.fromkeys(hook.name for hook in self.hooks if hook.is_traced))


def short_name(rule: str) -> str:
    """`OptimizeIn` for `org.apache.spark.sql.catalyst.optimizer.OptimizeIn`."""
    parts = rule.rsplit(".", 1)[-1].split("$")
    return next((part for part in reversed(parts) if part[:1].isupper()), parts[0] or rule)
