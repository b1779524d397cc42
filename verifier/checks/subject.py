"""What is on trial in `verifier check`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from verifier.spark.session import Build, Setup

EVERY_RULE = ("*",)


@dataclass(frozen=True)
class Peer:
    """One side of a comparison: a Spark, its code and its settings."""

    name: str
    build: Build
    setup: Setup
    watch: tuple[str, ...] = ()
    """Its own version of the rules under check."""

    @property
    def reference(self) -> Setup:
        return replace(self.setup, inert=bool(self.setup.extensions or self.setup.rules))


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
    base: Peer | None = None
    """What it is a patch of."""

    @property
    def reference(self) -> Setup:
        return self.off or self.on
