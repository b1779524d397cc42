"""What is being checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from verifier.oracles.budget import NO_JOBS, JobBudget
from verifier.spark.results import Hook, Planned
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
    hooks: tuple[Hook, ...] = ()
    """Those of the extensions under check."""
    mentions: frozenset[str] = frozenset()
    """The classes that the code of its untraced hooks names, and the methods that injected them."""
    budget: JobBudget = NO_JOBS
    base: Peer | None = None
    """What it is compared with."""
    cover: tuple[str, ...] = ()
    """The rules whose branches are counted."""

    @property
    def untraced(self) -> tuple[Hook, ...]:
        """The parts of an extension that only whole runs can test."""
        return tuple(hook for hook in self.hooks if not hook.is_traced)

    @property
    def is_tried_on_files(self) -> bool:
        """A rule of the user's may match only on tables of files, so each case is also planned over those."""
        return self.scope is Scope.RULE and any(hook.is_traced for hook in self.hooks)

    def fires_on_files(self, planned: Planned) -> bool:
        return any(self.hooks[position].name in self.watch for position in planned.likely_hooks)

    @property
    def reference(self) -> Setup:
        """Under which the unoptimized query is analyzed."""
        return (self.off or self.on) if self.scope is Scope.RULE else self.on.without_rules
