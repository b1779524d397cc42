"""Plans queries, to see which are worth checking. That costs a tenth of checking them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.job_probes import LOPSIDED, changes_plan
from verifier.ir.case import Case, Database, Settings
from verifier.oracles.subject import Subject
from verifier.spark.errors import AnalyzerCrashError, BridgeError, RejectedError
from verifier.spark.executor import Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Planned
from verifier.spark.session import Pending, Spark
from verifier.strategies.cases import Example, example_of
from verifier.strategies.choices import Choices
from verifier.strategies.tables import tables_of


class HangError(Exception):
    """Spark died or hung while it planned this example."""

    def __init__(self, example: Example) -> None:
        self.example = example


@dataclass(frozen=True, eq=False)
class Probe:
    seed: Seed
    case: Case
    fired: bool
    wanted: bool
    """It fired, or for a patch, its plan is not the base's. Or planning it threw."""
    branches: int = 0
    outline: int = 0
    rows: Database | None = None
    """Those on which it fired, if that took a real job."""

    def example(self, choices: Choices, aim: str | None) -> Example:
        if self.rows and choices.random() < 0.5:
            return Example(self.case, [{table.name: self.rows[table.name] for table in self.case.tables}])
        example = replace(example_of(self.case, self.seed.tree, choices), aim=aim)
        return replace(example, databases=[self.seed.rows, *example.databases]) if self.seed.rows else example


@dataclass
class Reached:
    """What the probes of one batch have reached. Nothing lasts longer, so that batches can run in any order."""

    branches: int = 0
    outlines: set[int] = field(default_factory=set)

    def has_new_branch(self, branches: int) -> bool:
        return bool(branches & ~self.branches)

    def has_new_outline(self, probe: Probe) -> bool:
        return probe.wanted and probe.outline not in self.outlines

    def add(self, probe: Probe) -> None:
        self.branches |= probe.branches
        self.outlines |= {probe.outline} if probe.wanted else set()


@dataclass(frozen=True)
class Prober:
    spark: Spark
    subject: Subject
    watch: Sequence[str]
    modes: Sequence[Settings]
    hook: int | None = None
    """The position of a hook to aim at, in place of the rules in `watch`."""
    by_jobs: bool = False
    """The hook may wait for statistics, so each query is run."""

    def __call__(self, seeds: Sequence[Seed]) -> list[Probe]:
        """Leaves out what is no valid SQL."""
        cases = [self._case(seed, self.modes[i % len(self.modes)]) for i, seed in enumerate(seeds)]
        probes, subject, base = [], self.subject, self.subject.base
        other = self.spark.other(base.build) if base else self.spark
        with self.spark.scope() as scope, other.scope() as other_scope:
            optimize, hooks = self.hook is None or base is not None, self.hook is not None or subject.is_tried_on_files
            plan = partial(self.spark.plan, f"{scope}/probe", setup=subject.on, optimize=optimize, trees=False)
            plans = [plan(case=case, watch=self.watch, hooks=hooks, cover=subject.cover) for case in cases]
            olds = [
                other.plan(f"{other_scope}/probe", case, base.setup, optimize=True, trees=False) if base else None
                for case in cases
            ]
            for seed, case, new, old in zip(seeds, cases, plans, olds, strict=True):
                try:
                    planned, fired = new.value, self._fires(new.value)
                    wanted = _is_changed(old, planned) if old else fired
                    probes.append(Probe(seed, case, fired, wanted, planned.branches, planned.outline))
                except (AnalyzerCrashError, BridgeError):
                    probes.append(Probe(seed, case, fired=True, wanted=True))
                except RejectedError:
                    if (old and _is_accepted(old)) or self._is_accepted_without_subject(case):
                        probes.append(Probe(seed, case, fired=True, wanted=True))
                except SparkDiedError:
                    # The gate will meet the same end, and knows what to make of it.
                    raise HangError(Example(case, [{}])) from None
        return self._after_jobs(probes, self.hook) if self.by_jobs and self.hook is not None else probes

    def _case(self, seed: Seed, mode: Settings) -> Case:
        home = seed.home or Case("", tables_of(seed.tree))
        return replace(home, query=seed.tree.sql).beneath(seed.settings).beneath(mode)

    def _fires(self, planned: Planned) -> bool:
        if self.hook is not None:
            return self.hook in planned.likely_hooks
        return bool(planned.steps) or self.subject.fires_on_files(planned)

    def _after_jobs(self, probes: list[Probe], hook: int) -> list[Probe]:
        changes = partial(changes_plan, self.spark, self.subject.on, hook)
        try:
            return [
                replace(probe, fired=True, wanted=True, rows=LOPSIDED)
                if changes(probe.case, broadcast=i % 2 == 0)
                else probe
                for i, probe in enumerate(probes)
            ]
        except SparkDiedError:
            return [replace(probe, wanted=True) for probe in probes]  # The gate will meet the same end.

    def _is_accepted_without_subject(self, case: Case) -> bool:
        """Then it is no invalid SQL, and the oracles must see it."""
        if not self.subject.on.extensions:
            return False
        with Executor(self.spark, case, [], self.subject.reference) as executor, suppress(BridgeError):
            return executor.is_accepted
        return True


def _is_accepted(plan: Pending[Planned]) -> bool:
    try:
        plan.wait()
    except RejectedError:
        return False
    return True


def _is_changed(old: Pending[Planned], new: Planned) -> bool:
    """If only the patch takes the query, it answers for all of it."""
    return not _is_accepted(old) or old.value.digest != new.digest
