"""What every command is told."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from verifier.ir.case import ANSI, BOUND, Settings
from verifier.progress import Progress, silent
from verifier.smt.prove.prover import Question
from verifier.spark.install import Installation
from verifier.spark.session import Spark
from verifier.triage.allowance import Allowance
from verifier.triage.baseline import Known
from verifier.triage.building import FindingBuilder
from verifier.triage.deduplicator import Deduplicator
from verifier.triage.queue import TriageQueue
from verifier.triage.reduce.minimizer import TIME_LIMIT
from verifier.triage.resolver import Resolver

MODES: dict[str, tuple[Settings, ...]] = {
    "on": (((ANSI, "true"),),),
    "off": (((ANSI, "false"),),),
    "default": ((),),
    "both": (((ANSI, "true"),), ((ANSI, "false"),)),
}


@dataclass(frozen=True)
class Against:
    """What to compare with. Whatever is not given is as on the side under check."""

    installation: Installation | None = None
    code: Path | None = None
    """An earlier version of the user's code: a .scala file or a jar."""
    conf: Settings = ()
    own_modes: bool = True
    """No ANSI mode was asked for, so each side may keep its default."""
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    ansi: str = "both"
    conf: Settings = ()
    seed: int = 0
    strict: bool = False
    baseline: tuple[Known, ...] = ()
    jobs: int = 1
    bound: int = BOUND
    exhaustive: bool = False
    """Go on with a rule that has already failed, as a baseline needs."""
    shrink_seconds: float = TIME_LIMIT
    progress: Progress = silent
    replay: tuple[str, ...] = ()
    """The flags that bring the same Spark and the same code again."""
    against: Against | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    """For `${name}` in users' SQL."""

    @property
    def modes(self) -> tuple[Settings, ...]:
        """One, if the mode is set with `--conf`."""
        chosen = tuple(pair for pair in self.conf if pair[0] == ANSI)
        return (chosen,) if chosen else MODES[self.ansi]

    @property
    def question(self) -> Question:
        """What the gate asks about each step."""
        return Question(keep_errors=self.strict, bound=self.bound)

    @property
    def settings(self) -> Settings:
        return tuple(pair for pair in self.conf if pair[0] != ANSI)

    def triage_queue(self, spark: Spark, allowance: Allowance | None = None) -> TriageQueue:
        builder = FindingBuilder(spark.build, self.replay, self.against.flags if self.against else ())
        resolver = Resolver(spark, builder, self.strict, self.shrink_seconds, self.progress, allowance or Allowance())
        return TriageQueue(resolver, Deduplicator(self.baseline, strict=self.strict))


def mode_name(settings: Settings) -> str:
    return "on" if dict(settings)[ANSI].lower() == "true" else "off"
