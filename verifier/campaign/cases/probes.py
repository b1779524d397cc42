"""Plans and screens queries, to see which are worth a case. That costs a fifth of one, and passes nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.job_probes import LOPSIDED, changes_plan
from verifier.ir.case import Case, Database, Settings
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Component
from verifier.oracles.screen import Screen
from verifier.oracles.subject import Scope, Subject
from verifier.spark.errors import AnalyzerCrashError, BridgeError, RejectedError, RequestError
from verifier.spark.executor import EVERY_RULE, Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Planned
from verifier.spark.session import Pending, Spark
from verifier.strategies.cases import Example, example_of, needs_several_rows
from verifier.strategies.choices import Choices
from verifier.strategies.databases import dense_databases
from verifier.strategies.tables import tables_of

_FIRST_SUSPECTS = 4
_DENSE_FOR_THE_RULE, _DENSE_FOR_ANY = 32, 6


class HangError(Exception):
    """Spark died or hung while it planned this example."""

    def __init__(self, example: Example, death: SparkDiedError) -> None:
        self.example = replace(example, is_suspect=True, death=str(death))


@dataclass(frozen=True, eq=False)
class Probe:
    seed: Seed
    case: Case
    fired: bool
    wanted: bool
    """It fired, or for a patch, its plan is not the base's. Or planning it threw."""
    branches: int = 0
    outline: int = 0
    databases: Sequence[Database] = ()
    """Those that it was tried on."""
    suspicion: str | None = None
    """If planning it threw, or the reference interpreter saw its answer change: the rule or the part that did so."""

    def example(self, choices: Choices, aim: str | None) -> Example:
        databases = list(self.databases or _databases(self.seed, self.case, choices))
        return Example(self.case, databases, tree=self.seed.tree, aim=aim, is_suspect=self.is_suspect)

    @property
    def is_suspect(self) -> bool:
        return self.seed.is_suspect or self.suspicion is not None


def _databases(seed: Seed, case: Case, choices: Choices) -> list[Database]:
    return [*filter(None, [seed.rows]), *example_of(case, seed.tree, choices).databases]


@dataclass
class Reached:
    """What the probes of one batch have reached. Nothing lasts longer, so that batches can run in any order."""

    branches: int = 0
    outlines: set[int] = field(default_factory=set)
    suspicions: Counter[str] = field(default_factory=Counter)

    def is_new_suspect(self, probe: Probe) -> bool:
        """One bug can spoil many queries, so a rule's later suspects are taken ever more seldom."""
        if probe.suspicion is None:
            return False
        self.suspicions[probe.suspicion] += 1
        count = self.suspicions[probe.suspicion]
        return count <= _FIRST_SUSPECTS or count.bit_count() == 1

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
    choices: Choices
    hook: int | None = None
    """The position of a hook to aim at, in place of the rules in `watch`."""
    by_jobs: bool = False
    """The hook may wait for statistics, so each query is run."""

    def __call__(self, seeds: Sequence[Seed]) -> list[Probe]:
        """Leaves out what is no valid SQL."""
        cases = [self._case(seed, self.modes[i % len(self.modes)]) for i, seed in enumerate(seeds)]
        with ExitStack() as stack:
            executors = [stack.enter_context(Executor(self.spark, case, [], self.subject.reference)) for case in cases]
            plans = [self._plans(executor) for executor in executors]
            found = [(e, self._probe(seed, e, *both)) for seed, e, both in zip(seeds, executors, plans, strict=True)]
            probes = self._screened([(executor, probe) for executor, probe in found if probe])
        return self._after_jobs(probes, self.hook) if self.by_jobs and self.hook is not None else probes

    def _plans(self, executor: Executor) -> tuple[Pending[Planned], Pending[Planned] | None]:
        """With the subject, and for a patch with its base."""
        subject, base = self.subject, self.subject.base
        hooks = self.hook is not None or subject.is_tried_on_files
        new = executor.optimized(subject.on, self._traced, hooks=hooks, cover=subject.cover)
        return new, executor.on(base.build, base.setup).optimized(base.setup) if base else None

    @property
    def _traced(self) -> Sequence[str]:
        return EVERY_RULE if self.subject.scope is Scope.OPTIMIZER else self.watch

    def _probe(
        self, seed: Seed, executor: Executor, new: Pending[Planned], old: Pending[Planned] | None
    ) -> Probe | None:
        case = executor.case
        crashed = Probe(seed, case, fired=True, wanted=True, suspicion=Component.ANALYZER)
        try:
            planned, fired = new.value, self._fires(new.value)
            wanted = _is_changed(old, planned) if old else fired
            # Folding a constant may raise its error early, which Spark allows.
            thrown = (
                s.rule for s in planned.steps if s.error and (s.error.is_internal or self.subject.scope is Scope.RULE)
            )
            return Probe(seed, case, fired, wanted, planned.branches, planned.outline, suspicion=next(thrown, None))
        except (AnalyzerCrashError, BridgeError):
            return crashed
        except RejectedError:
            # If Spark takes it without the subject, it is no invalid SQL, and the oracles must see it.
            with suppress(BridgeError):
                if not (old and _is_accepted(old)) and not executor.is_accepted:
                    return None
            return crashed
        except SparkDiedError as death:
            # The gate will meet the same end, and knows what to make of it.
            raise HangError(Example(case, [{}]), death) from None

    def _screened(self, found: Sequence[tuple[Executor, Probe]]) -> list[Probe]:
        """Running one in the reference interpreter costs less than planning it did."""
        subject, started = self.subject, dict[Probe, tuple[Screen, list[Database]]]()
        for executor, probe in found:
            if probe.outline and self.hook is None and (probe.wanted or subject.scope is Scope.OPTIMIZER):
                own = _databases(probe.seed, probe.case, self.choices)
                executor.use([*own, *self._dense_databases(probe)])
                planned = executor.optimized(subject.on, self._traced).value
                started[probe] = Screen(Comparator(executor), [planned], [], generates_code=False), own
        return [_judged(probe, executor, *started[probe]) if probe in started else probe for executor, probe in found]

    def _dense_databases(self, probe: Probe) -> list[Database]:
        """One row at a time is the solver's work. Most faults of plans need rows that tie and match."""
        if not needs_several_rows(probe.case, probe.seed.tree) and len(probe.case.tables) < 2:
            return []
        count = _DENSE_FOR_THE_RULE if probe.wanted and self.watch != EVERY_RULE else _DENSE_FOR_ANY
        return dense_databases(probe.case.tables, self.choices, probe.seed.tree.constants, count=count)

    def _case(self, seed: Seed, mode: Settings) -> Case:
        home = seed.home or Case("", tables_of(seed.tree))
        return replace(home, query=seed.tree.sql).beneath(seed.settings).beneath(mode)

    def _fires(self, planned: Planned) -> bool:
        if self.hook is not None:
            return self.hook in planned.likely_hooks
        return any(
            self.watch == EVERY_RULE or step.rule in self.watch for step in planned.steps
        ) or self.subject.fires_on_files(planned)

    def _on_lopsided_rows(self, probe: Probe) -> Probe:
        """Half keep the rows on which the hook was seen to act."""
        rows = {table.name: LOPSIDED[table.name] for table in probe.case.tables}
        return replace(probe, databases=[rows]) if self.choices.random() < 0.5 else probe

    def _after_jobs(self, probes: list[Probe], hook: int) -> list[Probe]:
        changes = partial(changes_plan, self.spark, self.subject.on, hook)
        try:
            return [
                self._on_lopsided_rows(replace(probe, fired=True, wanted=True))
                if changes(probe.case, broadcast=i % 2 == 0)
                else probe
                for i, probe in enumerate(probes)
            ]
        except SparkDiedError:
            return [replace(probe, wanted=True) for probe in probes]  # The gate will meet the same end.


def _judged(probe: Probe, executor: Executor, screen: Screen, own: list[Database]) -> Probe:
    """Of the dense databases, it keeps only one that it went wrong on."""
    try:
        suspect = screen.suspect()
    except RequestError:
        suspect = Component.UNKNOWN, 0
    except SparkDiedError as death:
        raise HangError(Example(probe.case, executor.databases), death) from None
    if suspect is None:
        return replace(probe, databases=own)
    suspicion, index = suspect
    return replace(probe, databases=own + [executor.databases[index]] * (index >= len(own)), suspicion=suspicion)


def _is_accepted(plan: Pending[Planned]) -> bool:
    try:
        plan.wait()
    except RejectedError:
        return False
    return True


def _is_changed(old: Pending[Planned], new: Planned) -> bool:
    """If only the patch takes the query, it answers for all of it."""
    return not _is_accepted(old) or old.value.digest != new.digest
