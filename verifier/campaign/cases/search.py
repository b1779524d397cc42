"""Finds queries that make a rule fire, and varies those. Planning a query costs a tenth of checking it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from hypothesis import strategies as st

from verifier.campaign.batches import case_key
from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.job_probes import LOPSIDED, changes_plan
from verifier.campaign.cases.vocabulary import plans_vocabulary, vocabulary
from verifier.ir.case import Case, Database, Settings
from verifier.oracles.subject import Scope, Subject
from verifier.spark.errors import AnalyzerCrashError, BridgeError, RejectedError
from verifier.spark.executor import EVERY_RULE, Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Planned
from verifier.spark.session import Pending, Setup, Spark
from verifier.strategies import general, pipelines
from verifier.strategies.cases import Example, Shape, trees, with_rows
from verifier.strategies.choices import Choices
from verifier.strategies.mutation import mutated
from verifier.strategies.sampling import sample
from verifier.strategies.tables import tables_of
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_ROUND = 24
_MOST_ROUNDS = 16
_ROUNDS_FOR_A_HOOK, _ROUNDS_OF_JOBS = 32, 6
"""A case that a hook leaves alone wastes its real jobs, so a long search pays."""
_FAMILY = 3
"""How many variations of one query count toward enough."""

BatchSeed = tuple[int, str, int]
"""The run's seed, the subject and the batch's number."""


@dataclass(frozen=True, eq=False)
class _Probe:
    seed: Seed
    case: Case
    fired: bool
    wanted: bool
    """It fired, or for a patch, its plan is not the base's. Or planning it threw."""
    rows: Database | None = None
    """Those on which it fired, if that took a real job."""

    @property
    def example(self) -> st.SearchStrategy[Example]:
        given = [self.seed.rows] if self.seed.rows else []
        generated = with_rows(self.case, self.seed.tree).map(lambda e: replace(e, databases=[*given, *e.databases]))
        own = {table.name: self.rows[table.name] for table in self.case.tables} if self.rows else None
        return generated if own is None else st.one_of(st.just(Example(self.case, [own])), generated)


@st.composite
def _variations(
    draw: st.DrawFn, families: Sequence[Sequence[Seed]], words: Sequence[Vocabulary], *, peel: bool
) -> Seed:
    """With `peel`, some are an inner query by itself, since what stands around it may hide its fault."""
    choices = Choices(draw)
    seed: Seed = choices.choice(choices.choice(families))
    tree = seed.tree
    inner = [node for node in tree.walk() if peel and node is not tree and node.sql.startswith("SELECT ")]
    if inner and choices.random() < 0.4:
        return replace(seed, tree=choices.choice(inner), ancestor=seed.family)
    for _ in range(choices.choice((1, 1, 2))):
        tree = mutated(Writer(choices, choices.choice(words)), tree, inputs=seed.inputs)
    return replace(seed, tree=tree, ancestor=seed.family)


def _families(probes: Iterable[_Probe]) -> list[list[_Probe]]:
    found = defaultdict(list)
    for probe in probes:
        found[probe.seed.family].append(probe)
    return list(found.values())


def _interleaved(probes: Iterable[_Probe]) -> list[_Probe]:
    """The first of each family, then the second, and so on."""
    return [probe for turn in zip_longest(*_families(probes)) for probe in turn if probe]


def _is_accepted(plan: Pending[Planned]) -> bool:
    try:
        plan.wait()
    except RejectedError:
        return False
    return True


def _is_changed(old: Pending[Planned], new: Planned) -> bool:
    """If only the patch takes the query, it answers for all of it."""
    return not _is_accepted(old) or old.value.digest != new.digest


@dataclass(frozen=True)
class QuerySearch:
    """What it learns lasts for one batch, so that batches can run in any order."""

    subject: Subject
    corpus: tuple[Seed, ...] = ()

    def __call__(self, spark: Spark, seed: BatchSeed, count: int, modes: Sequence[Settings]) -> list[Example]:
        subject = self.subject
        setup = Setup(extensions=subject.on.extensions, inert=bool(subject.on.extensions))
        plain = vocabulary(spark, setup)
        chosen = self._for_hooks(spark, setup, seed, count, modes)
        if subject.watch == EVERY_RULE:
            left = count - len(chosen)
            for rule, share, rounds in self._turns(spark, setup, seed[-1]):
                search = _Search(spark, subject, (rule,), [vocabulary(spark, setup, rule)], modes, gives_up=True)
                probes = search.run((seed, rule), left * share // 50, rounds=rounds)
                chosen += [probe for probe in probes if probe.fired or probe.wanted]
            search = _Search(spark, subject, EVERY_RULE, [plain], modes, self.corpus)
            chosen += search.run(seed, count - len(chosen), rounds=3)
        elif subject.watch or not subject.untraced:
            hinted = [words for rule in subject.watch if (words := vocabulary(spark, setup, rule)).weights]
            if base := subject.base:
                edits = (vocabulary(spark, setup, rule, base) for rule in subject.watch)
                hinted += [words for words in edits if words.weights]
            search = _Search(spark, subject, subject.watch, [*hinted * 5, plain], modes, self.corpus)
            chosen += search.run(seed, count - len(chosen), rounds=_MOST_ROUNDS if subject.watch else 3)
        return [sample(probe.example, seed=(seed, i), count=1)[0] for i, probe in enumerate(chosen)]

    def _for_hooks(
        self, spark: Spark, setup: Setup, seed: BatchSeed, count: int, modes: Sequence[Settings]
    ) -> list[_Probe]:
        """Each hook that is not traced gets an equal share, and the traced rules get one together."""
        subject, chosen = self.subject, list[_Probe]()
        shares = len(subject.untraced) + bool(subject.watch)
        for turn, hook in enumerate(subject.untraced):
            hinted = [words for own in hook.classes if (words := vocabulary(spark, setup, own)).weights]
            mixed = [*hinted * 5, plans_vocabulary(spark, setup)]
            search = _Search(
                spark, subject, (), mixed, modes, self.corpus, gives_up=True, hook=subject.hooks.index(hook)
            )
            share = len(range(turn, count, shares))
            probes = search.run((seed, turn), share, rounds=min(_ROUNDS_FOR_A_HOOK, 2 * share))
            if not any(probe.wanted for probe in probes):
                by_jobs = replace(search, by_jobs=True, gives_up=False)
                tried = by_jobs.run((seed, turn), share, rounds=min(_ROUNDS_OF_JOBS, share))
                probes = [*(probe for probe in tried if probe.wanted), *probes][:share]
            chosen += probes
        return chosen

    def _turns(self, spark: Spark, setup: Setup, batch: int) -> list[tuple[str, int, int]]:
        """The rules that this batch aims at, each with its share of 50 cases and its rounds of search."""
        hints = {rule: vocabulary(spark, setup, rule) for rule in spark.catalogue(self.subject.on).batches}
        on_expressions = [rule for rule, words in hints.items() if general.is_about_expressions(words)]
        on_plans = [rule for rule, words in hints.items() if words.weights and rule not in on_expressions]
        # A query with aggregates or subqueries costs several plain ones to run.
        groups = ((on_expressions, 3, 11, 4), (on_plans, 4, 4, 2))
        return [
            (rules[(batch * turns + i) % len(rules)], share, rounds)
            for rules, turns, share, rounds in groups
            if rules
            for i in range(turns)
        ]


@dataclass(frozen=True)
class _Search:
    spark: Spark
    subject: Subject
    watch: Sequence[str]
    words: Sequence[Vocabulary]
    modes: Sequence[Settings]
    corpus: Sequence[Seed] = ()
    gives_up: bool = False
    """Halfway, if nothing has fired. Many of Spark's rules are for plans that no generated query has."""
    hook: int | None = None
    """The position of a hook to aim at, in place of the rules in `watch`."""
    by_jobs: bool = False
    """The hook may wait for statistics, so each query is run."""

    def run(self, seed: object, count: int, *, rounds: int) -> list[_Probe]:
        """That many queries, those that fire first."""
        probes: dict[str, _Probe] = {}
        for round_ in range(rounds):
            wanted = _families(probe for probe in probes.values() if probe.wanted)
            is_hopeless = self.gives_up and 2 * round_ >= rounds and not any(p.fired for p in probes.values())
            if is_hopeless or sum(min(len(family), _FAMILY) for family in wanted) >= count:
                break
            # Fresh queries keep coming, since variations of one find seldom reach another type or shape.
            found = wanted or _families(probe for probe in probes.values() if probe.fired)
            parents = [[probe.seed for probe in family] for family in found if len(family) < count]
            parents += [[own] for own in self.corpus]
            varied = 0 if not parents else _ROUND // 2 if self.hook is None or self.by_jobs else _ROUND // 6
            fresh = sample(trees(self._shape, self.words), seed=(seed, round_), count=_ROUND - varied)
            seeds = [*(self.corpus if round_ == 0 else ()), *map(Seed, fresh)]
            variations = _variations(parents, self.words, peel=self.hook is not None)
            seeds += sample(variations, seed=(seed, round_, 1), count=varied) if varied else []
            for probe in self._probe(seeds):
                if probe.wanted or case_key(probe.case) not in probes:
                    probes[case_key(probe.case)] = probe
        best = _interleaved(probe for probe in probes.values() if probe.wanted)
        return [*best, *sorted((p for p in probes.values() if not p.wanted), key=lambda p: not p.fired)][:count]

    @property
    def _shape(self) -> Shape:
        if self.by_jobs:
            return pipelines.on_integers
        is_about_plans = any(general.PLAN_NODES & words.weights.keys() for words in self.words)
        is_users_rule = self.subject.scope is Scope.RULE and bool(self.subject.hooks)
        return pipelines.queries if self.hook is not None or (is_users_rule and is_about_plans) else general.queries

    def _fires(self, planned: Planned) -> bool:
        if self.hook is not None:
            return self.hook in planned.likely_hooks
        return bool(planned.steps) or self.subject.fires_on_files(planned)

    def _probe(self, seeds: Sequence[Seed]) -> list[_Probe]:
        cases = [
            replace(seed.home or Case("", tables_of(seed.tree)), query=seed.tree.sql).beneath(
                self.modes[i % len(self.modes)]
            )
            for i, seed in enumerate(seeds)
        ]
        probes, base = [], self.subject.base
        other = self.spark.other(base.build) if base else self.spark
        with self.spark.scope() as scope, other.scope() as other_scope:
            optimize = self.hook is None or base is not None
            plan = partial(self.spark.plan, f"{scope}/probe", setup=self.subject.on, optimize=optimize, trees=False)
            plans = [
                plan(case=case, watch=self.watch, hooks=self.hook is not None or self.subject.is_tried_on_files)
                for case in cases
            ]
            olds = [
                other.plan(f"{other_scope}/probe", case, base.setup, optimize=True, trees=False) if base else None
                for case in cases
            ]
            for seed, case, new, old in zip(seeds, cases, plans, olds, strict=True):
                try:
                    fired = self._fires(new.value)
                    probes.append(_Probe(seed, case, fired, _is_changed(old, new.value) if old else fired))
                except (AnalyzerCrashError, BridgeError):
                    probes.append(_Probe(seed, case, fired=True, wanted=True))
                except RejectedError:
                    if (old and _is_accepted(old)) or self._is_accepted_without_subject(case):
                        probes.append(_Probe(seed, case, fired=True, wanted=True))
                except SparkDiedError:
                    # The gate will meet the same end, and knows what to make of it.
                    raise HangError(Example(case, [{}])) from None
        return self._after_jobs(probes, self.hook) if self.by_jobs and self.hook is not None else probes

    def _after_jobs(self, probes: list[_Probe], hook: int) -> list[_Probe]:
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


class HangError(Exception):
    """Spark died or hung while it planned this example."""

    def __init__(self, example: Example) -> None:
        self.example = example
