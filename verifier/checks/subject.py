"""What is on trial in `verifier check`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from verifier.spark.results import short_name
from verifier.spark.session import Setup

EVERY_RULE = ("*",)


@dataclass(frozen=True)
class Subject:
    name: str
    watch: tuple[str, ...]
    """The Catalyst rules whose steps are judged."""
    on: Setup
    off: Setup | None
    """None where there is no switch."""
    named: bool = True
    """False under `--all`, where an error that only comes of reordering is no rule's fault."""
    narrow: Mapping[str, str] = field(default_factory=dict)
    intolerant: frozenset[str] = frozenset()
    untraced: tuple[str, ...] = ()
    """The parts of an extension that only running it off against on can test."""

    @property
    def reference(self) -> Setup:
        return self.off or self.on

    def row_of(self, rule: str) -> str:
        """The line of the summary that a step of this rule counts under."""
        return short_name(rule) if self.watch == EVERY_RULE else self.name
