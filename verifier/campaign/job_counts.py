"""What the real jobs of a run were seen to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from verifier.oracles.trial import Trial
from verifier.spark.results import Hook


@dataclass
class JobCounts:
    count: int = 0
    operators: dict[str, int] = field(default_factory=dict)
    """In how many of them each physical operator ran, by itself and with each way in which it worked."""

    @staticmethod
    def of(trial: Trial) -> JobCounts:
        ran = [job for job in trial.jobs if not job.outcome.error]
        labels = (label for job in ran for label in {label for operator in job.operators for label in operator.labels})
        return JobCounts(len(trial.jobs), dict(sorted(Counter(labels).items())))

    def add(self, other: JobCounts) -> None:
        self.count += other.count
        self.operators = dict(Counter(self.operators) + Counter(other.operators))

    @property
    def sorted_operators(self) -> dict[str, int]:
        return dict(sorted(self.operators.items()))


@dataclass(frozen=True)
class HookResult:
    hook: str
    """The method of SparkSessionExtensions that took the rule."""
    rule: str
    changed: int
    """The cases, or the queries, whose plan it changed. A check rule changes none, and counts those that it saw."""


def hooks_that_acted(trial: Trial) -> list[Hook]:
    """In a real job, or in a step that was traced."""
    hooks = trial.executor.spark.catalogue(trial.setup).hooks if trial.jobs else trial.subject.hooks
    fired, in_jobs = {step.rule for step, _ in trial.proofs}, {position for job in trial.jobs for position in job.hooks}
    return [
        hook for position, hook in enumerate(hooks) if position in in_jobs or (hook.is_traced and hook.name in fired)
    ]


def hook_results(hooks: Sequence[Hook], changed: Counter[str]) -> list[HookResult]:
    """`changed` goes by `hook_key`."""
    return list(
        dict.fromkeys(
            HookResult(hook.method, hook.name.partition("$$anon")[0], changed[hook_key(hook)]) for hook in hooks
        )
    )


def hook_key(hook: Hook) -> str:
    return f"{hook.method} {hook.name}"
