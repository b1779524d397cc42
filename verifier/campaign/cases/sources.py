"""The cases of a batch: what to aim at, and how many each aim gets."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from random import Random

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.fresh import FreshQueries, of_shape
from verifier.campaign.cases.kept import KeptCase
from verifier.campaign.cases.probes import HangError, Probe, Prober, Reached
from verifier.campaign.cases.search import ROUND, Search, Turn
from verifier.campaign.cases.sieve import Sieve
from verifier.campaign.cases.vocabulary import plans_vocabulary, vocabulary
from verifier.campaign.coverage import bits_of
from verifier.campaign.order import Order
from verifier.oracles.subject import Scope, Subject
from verifier.spark.bytecode import branches, mentions
from verifier.spark.executor import EVERY_RULE
from verifier.spark.results import short_name
from verifier.spark.session import Setup, Spark
from verifier.strategies import pipelines
from verifier.strategies.cases import Example
from verifier.strategies.choices import Choices
from verifier.strategies.stacks.queries import matched_operators
from verifier.strategies.vocabulary import Vocabulary

_CASES_A_ROUND = 2
"""A search for a named rule may take a round for so many of its cases."""
_ROUNDS_FOR_A_HOOK, _ROUNDS_OF_JOBS = 32, 6
"""A case that a hook leaves alone wastes its real jobs, so a long search pays."""
_CASES_A_TURN, _ROUNDS_A_TURN, _KEPT_FOR_A_TURN = 30, 12, 10
"""Under `--all`, rules take turns. The cases that a turn has left are aimed at no rule."""
_MANY_BRANCHES = 50
_MOST_KEPT, _FIRST_ROUND, _SEARCHES = 8, 6, 3
_TAKEN, _TAKEN_UNDER_ALL = 0.2, 0.45


@dataclass(frozen=True)
class QuerySearch:
    subject: Subject
    corpus: tuple[Seed, ...] = ()
    kept: tuple[KeptCase, ...] = ()
    seed_corpus: bool = True
    first: tuple[str, ...] = ()
    """Under `--all`, the rules whose code a patch changes."""

    def __call__(self, spark: Spark, order: Order) -> Iterator[Example]:
        return islice(_Batch(self, spark, order).examples(), order.size)


class _Batch:
    def __init__(self, source: QuerySearch, spark: Spark, order: Order) -> None:
        self._source, self._subject, self._spark, self._order = source, source.subject, spark, order
        self._setup = Setup(extensions=self._subject.on.extensions, inert=bool(self._subject.on.extensions))
        self._choices, self._reached, self._left = Choices(order.batch_seed), Reached(), order.size

    def examples(self) -> Iterator[Example]:
        subject = self._subject
        yield from self._examples(self._for_hooks())
        if subject.watch == EVERY_RULE:
            # The user's queries come first, with a few variations each.
            if corpus := self._source.corpus:
                search, share = (
                    self._search(EVERY_RULE, [self._words()], 0, corpus),
                    min(len(corpus) + self._left // 8, self._left),
                )
                yield from self._examples(search.run(share, rounds=share, fill=False))
            yield from self._turn_by_turn()
            yield from self._filled(partial(self._search, EVERY_RULE, [self._words()], self._order.number), self._left)
        elif subject.watch or not subject.untraced:
            hinted = [words for rule in subject.watch if _has_hints(words := self._words(rule))]
            if base := subject.base:
                edits = (vocabulary(self._spark, self._setup, rule, base) for rule in subject.watch)
                hinted += filter(_has_hints, edits)
            turn, vocabularies = self._order.start // 50, hinted or [self._words()]
            rounds = max(self._left // _CASES_A_ROUND, 16) if subject.watch else 3 + self._left // 16
            yield from self._filled(
                partial(self._search, subject.watch, vocabularies, turn, self._source.corpus), rounds
            )

    def _turn_by_turn(self) -> Iterator[Example]:
        turns, covered = list(self._turns()), branches(self._spark, self._subject.cover)
        for position, (rule, earlier) in enumerate(turns):
            # A rule with much to explore must leave something to those after it.
            most = max(self._left - _KEPT_FOR_A_TURN * (len(turns) - position - 1), min(self._left, _KEPT_FOR_A_TURN))
            search = self._search((rule,), [self._words(rule)], earlier)
            search = replace(search, turn=Turn(bits_of(rule, covered), _CASES_A_TURN))
            yield from self._examples(search.run(most, rounds=_ROUNDS_A_TURN, fill=False), rule)

    def _examples(self, probes: Iterator[Probe], aim: str | None = None) -> Iterator[Example]:
        """A query that takes Spark down ends its search, and is a case."""
        try:
            for probe in probes:
                self._left -= 1
                yield probe.example(self._choices, aim)
        except HangError as error:
            self._left -= 1
            yield error.example

    def _filled(self, search: Callable[[], Search], rounds: int) -> Iterator[Example]:
        """The rest of the batch. If Spark's death cuts a search short, another takes over."""
        for _ in range(_SEARCHES):
            last = None
            for last in self._examples(search().run(self._left, rounds=rounds, fill=True)):
                yield last
            if last is None or last.death is None:
                return

    def _words(self, rule: str | None = None) -> Vocabulary:
        return vocabulary(self._spark, self._setup, rule)

    def _search(
        self, watch: Sequence[str], words: Sequence[Vocabulary], turn: int, corpus: Sequence[Seed] = ()
    ) -> Search:
        spark, subject, order, choices = self._spark, self._subject, self._order, self._choices
        rules = [rule for rule in watch if watch != EVERY_RULE]
        fresh = FreshQueries(
            words[0],
            [key for rule in rules for key in mentions(spark, rule).settings],
            Sieve(spark, subject, watch, order.question, choices),
            order.modes,
            choices,
            order.seed,
            turn,
            self._source.seed_corpus,
            is_users_rule=subject.scope is Scope.RULE and bool(subject.hooks),
        )
        in_turn = chain.from_iterable(zip(*(replace(fresh, words=each) for each in words), strict=False))
        kept = [case.seed for case in self._source.kept if not case.rules.isdisjoint(map(short_name, rules))]
        given = [
            *corpus,
            *choices.sample(kept, min(len(kept), _MOST_KEPT if watch != subject.watch else order.size)),
        ]
        return Search(
            Prober(spark, subject, watch, order.modes, choices),
            in_turn,
            words,
            choices,
            self._reached,
            given,
            share=_TAKEN_UNDER_ALL if subject.scope is Scope.OPTIMIZER else _TAKEN,
            # A cold JVM is slow, and a wrong rule often shows at once.
            first_round=_FIRST_ROUND if subject.scope is Scope.RULE and order.number == 0 else ROUND,
        )

    def _turns(self) -> Iterator[tuple[str, int]]:
        """The rules that this batch aims at, each with the number of its earlier turns. A large one has more."""
        order, catalogue = self._order, self._spark.catalogue(self._subject.on)
        rules = [rule for rule in catalogue.batches if _has_hints(self._words(rule))]
        Random(order.seed).shuffle(rules)
        sizes = {each.rule: len(each.places) for each in branches(self._spark, self._subject.cover)}
        rules += [rule for rule in rules if sizes.get(rule, 0) >= _MANY_BRANCHES]
        # What a patch changed, and the user's own rules, get every other turn.
        first = [*self._source.first, *(rule for rule in catalogue.traced if rule not in self._source.first)]
        for number in range(-(-order.start // _CASES_A_TURN), -(-(order.start + order.size) // _CASES_A_TURN)):
            turn, listed = (number // 2, rules if number % 2 else first) if first else (number, rules)
            rounds, place = divmod(turn, len(listed))
            yield listed[place], rounds * listed.count(listed[place]) + listed[:place].count(listed[place])

    def _for_hooks(self) -> Iterator[Probe]:
        """Each hook that is not traced gets an equal share, and the traced rules get one together."""
        subject, order, choices = self._subject, self._order, self._choices
        shares = len(subject.untraced) + bool(subject.watch)
        for turn, hook in enumerate(subject.untraced):
            hinted = [found for own in hook.classes if (found := self._words(own)).weights]
            words = [*hinted * 5, plans_vocabulary(self._spark, self._setup)]
            prober = Prober(self._spark, subject, (), order.modes, choices, subject.hooks.index(hook))
            share = len(range(turn, order.size, shares))
            rounds = min(_ROUNDS_FOR_A_HOOK, 2 * share)
            fresh = of_shape(pipelines.queries, words, choices)
            search = Search(prober, fresh, words, choices, Reached(), self._source.corpus, patience=(rounds + 1) // 2)
            probes = list(search.run(share, rounds=rounds, fill=True))
            if not any(probe.wanted for probe in probes):
                fresh = of_shape(pipelines.on_integers, words, choices)
                by_jobs = replace(search, prober=replace(prober, by_jobs=True), fresh=fresh, patience=None)
                tried = by_jobs.run(share, rounds=min(_ROUNDS_OF_JOBS, share), fill=True)
                probes = [*(probe for probe in tried if probe.wanted), *probes][:share]
            yield from probes


def _has_hints(words: Vocabulary) -> bool:
    return bool(words.weights or matched_operators(words.mentioned))
