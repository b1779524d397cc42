"""What is being checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from verifier.spark.session import Build, Setup


class Scope(Enum):
    """What the subject answers for."""

    RULE = auto()
    """One rule or extension, and nothing else that goes wrong on the way."""
    OPTIMIZER = auto()
    """Every rule, as under `--all`."""
    QUERY = auto()
    """All that Spark does with a user's query."""


@dataclass(frozen=True)
class Peer:
    """One side of a comparison: a Spark, its code and its settings."""

    name: str
    build: Build
    setup: Setup
    watch: tuple[str, ...] = ()
    """Its own version of the rules under check."""


@dataclass(frozen=True)
class Subject:
    name: str
    watch: tuple[str, ...]
    """The Catalyst rules whose steps are judged."""
    on: Setup
    off: Setup | None = None
    """None for a non-excludable rule, and for more than one rule."""
    scope: Scope = Scope.RULE
    narrow: Mapping[str, str] = field(default_factory=dict)
    """For a rule of Spark's, a Scala function that cuts its step down to the part under check."""
    intolerant: frozenset[str] = frozenset()
    untraced: tuple[str, ...] = ()
    """The parts of an extension that only running it off against on can test."""
    base: Peer | None = None
    """What it is compared with."""

    @property
    def reference(self) -> Setup:
        """Under which the unoptimized query is analyzed."""
        return (self.off or self.on) if self.scope is Scope.RULE else self.on.without_rules
