"""Finds queries that make a rule fire, and varies those. Planning a query costs a tenth of checking it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hypothesis import strategies as st

from strategies import general
from strategies.expressions import Vocabulary, Writer
from strategies.mutation import mutated
from strategies.queries import Example, tables_of, trees, with_rows, works_on_bags
from strategies.sampling import Choices, sample
from verifier.checks.corpus import Seed
from verifier.checks.subject import EVERY_RULE, Subject
from verifier.checks.vocabulary import vocabulary
from verifier.ir.case import Case, Settings
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import RejectedError, Setup, Spark

_ROUND = 40
_MOST_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class _Probe:
    seed: Seed
    case: Case
    fired: frozenset[str]


@st.composite
def _variations(draw: st.DrawFn, seeds: Sequence[Seed], words: Sequence[Vocabulary]) -> Seed:
    choices = Choices(draw)
    seed = choices.choice(seeds)
    tree = seed.tree
    for _ in range(choices.choice((1, 1, 2))):
        tree = mutated(Writer(choices, choices.choice(words)), tree, inputs=seed.inputs)
    return replace(seed, tree=tree)


@dataclass(frozen=True)
class Learner:
    """What it learns lasts for one chunk, so that chunks can run in any order."""

    subject: Subject
    corpus: tuple[Seed, ...] = ()

    def __call__(self, spark: Spark, seed: object, count: int, modes: Sequence[Settings]) -> list[Example]:
        words = self._vocabularies(spark)
        every = self.subject.watch == EVERY_RULE
        probes: dict[Case, _Probe] = {}
        for round_ in range(3 if every else _MOST_ROUNDS * max(1, count // 50)):
            plain = [probe for probe in probes.values() if not (every and works_on_bags(probe.case))]
            parents = [probe.seed for probe in _rarest(plain, max(count // 3, 5)) if probe.fired]
            # Fresh queries keep coming, since variations of one find seldom reach another type or shape.
            varied = _ROUND // 2 if parents or self.corpus else 0
            fresh = sample(trees(general.queries, words), seed=(seed, round_), count=_ROUND - varied)
            seeds = [*(self.corpus if round_ == 0 else ()), *map(Seed, fresh)]
            seeds += (
                sample(_variations([*parents, *self.corpus], words), seed=(seed, round_, 1), count=varied)
                if varied
                else []
            )
            for probe in self._probe(spark, seeds, modes):
                probes.setdefault(probe.case, probe)
            if not every and (
                sum(bool(p.fired) for p in probes.values()) >= count
                or (not self.subject.watch and len(probes) >= count)
            ):
                break
        # A query with aggregates or subqueries costs ten plain ones to run.
        costly = [probe for probe in probes.values() if every and works_on_bags(probe.case)]
        chosen = _rarest(costly, count // 8)
        chosen += _rarest([probe for probe in probes.values() if probe not in costly], count - len(chosen))
        return (
            list(sample(st.tuples(*(with_rows(p.case, p.seed.tree) for p in chosen)), seed=seed, count=1)[0])
            if chosen
            else []
        )

    def _vocabularies(self, spark: Spark) -> list[Vocabulary]:
        plain = Setup(extensions=self.subject.on.extensions, inert=bool(self.subject.on.extensions))
        watch = self.subject.watch
        rules = list(spark.catalogue(self.subject.on).batches) if watch == EVERY_RULE else watch
        hinted = [words for words in (vocabulary(spark, plain, rule) for rule in rules) if words.weights]
        if watch == EVERY_RULE:
            # Expression rules have far more cases to them than plan rules have.
            hinted += [words for words in hinted if words.focus and not general.PLAN_NODES & words.weights.keys()] * 6
        return hinted * (1 if watch == EVERY_RULE else 5) + [vocabulary(spark, plain)] * max(1, len(hinted) // 6)

    def _probe(self, spark: Spark, seeds: Sequence[Seed], modes: Sequence[Settings]) -> list[_Probe]:
        cases = [
            replace(seed.home or Case("", tables_of(seed.tree)), query=seed.tree.sql).beneath(modes[i % len(modes)])
            for i, seed in enumerate(seeds)
        ]
        probes = []
        with spark.scope() as scope:
            watch = self.subject.watch
            plans = [
                spark.plan(f"{scope}/probe", case, self.subject.on, optimize=True, watch=watch, trees=False)
                for case in cases
            ]
            for seed, case, plan in zip(seeds, cases, plans, strict=True):
                try:
                    probes.append(_Probe(seed, case, frozenset(step.rule for step in plan.value.steps)))
                except RejectedError:
                    continue
                except SparkDiedError:
                    # The gate will meet the same end, and knows what to make of it.
                    raise HangError(Example(case, [{}])) from None
        return probes


class HangError(Exception):
    """Spark died or hung while it planned this example."""

    def __init__(self, example: Example) -> None:
        self.example = example


def _rarest(probes: list[_Probe], count: int) -> list[_Probe]:
    """Greedily, those that fire what the others chosen have fired least."""
    fired: Counter[str] = Counter()
    chosen = []
    while probes and len(chosen) < count:
        best = max(
            range(len(probes)), key=lambda i: max((1 / (1 + fired[rule]) for rule in probes[i].fired), default=0)
        )
        chosen.append(probes.pop(best))
        fired.update(chosen[-1].fired)
    return chosen
