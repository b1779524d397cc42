"""What the gate needs to know about a built-in rule."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from verifier.ir.case import Settings


@dataclass(frozen=True)
class BuiltIn:
    name: str
    summary: str
    folder: Path
    extension: str
    """The class for `spark.sql.extensions`."""
    catalyst_rules: tuple[str, ...]
    """The rules whose steps are under check."""
    switch: str
    mutants: Mapping[str, str]
    """Extension classes that load the rule with one guard taken away."""
    also_off: Settings = ()
    narrow: Mapping[str, str] = field(default_factory=dict)
    """For a rule of Spark's, a Scala function that cuts its step down to the part under check."""
    intolerant: frozenset[str] = frozenset()
    since: tuple[int, int] = (3, 5)

    @property
    def laws(self) -> Path:
        """A file for `verifier prove --pairs`."""
        return self.folder / "laws.jsonl"

    @property
    def sources(self) -> list[Path]:
        return sorted([*self.folder.glob("*.scala"), *self.folder.glob("*.txt")])


def mutants(package: str, *names: str) -> dict[str, str]:
    return {name: f"verifier.mutants.{package}.{name.title().replace('-', '')}" for name in names}
