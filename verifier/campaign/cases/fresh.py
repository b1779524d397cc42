"""New queries for a search: enumerated from what a rule matches, and at random."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, islice
from random import Random

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.settings import read_by, settings_for, zone_for
from verifier.campaign.cases.sieve import Interest, Sieve, Sifted, select_list
from verifier.ir.case import Settings
from verifier.strategies import general, pipelines
from verifier.strategies.cases import Shape
from verifier.strategies.choices import Choices
from verifier.strategies.enumeration import Enumeration
from verifier.strategies.shapes.known_bugs import SEED_CORPUS
from verifier.strategies.stacks.queries import matched_operators, nestings, stacked
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_SELECT_LIST = 30
_MOST_SUSPECTS, _MOST_OTHERS = 3, 6
"""Of one select list."""
_PIONEERS_A_QUERY, _PATIENCE = 3, 2
"""Lists follow one another until so many in a row have taken no new branch."""
_SEEDS_A_LIST = 6
"""So many other queries come after each select list."""
_STRIDE = 240
"""Each search for a rule starts so much further on in its enumerations."""


def of_shape(shape: Shape, words: Sequence[Vocabulary], choices: Choices) -> Iterator[Seed]:
    return (Seed(shape(Writer(choices, choices.choice(words)))) for _ in count())


@dataclass(frozen=True)
class FreshQueries:
    """For the rule that `words` were read from, or for any if they favour nothing."""

    words: Vocabulary
    read_settings: Sequence[str]
    sieve: Sieve
    modes: Sequence[Settings]
    choices: Choices
    seed: int
    """The run's. All searches for one rule go through the same enumerations."""
    turn: int
    """How many searches for this rule came before."""
    seed_corpus: bool = True
    is_users_rule: bool = False

    def __iter__(self) -> Iterator[Seed]:
        shapes, share = self._shapes(), self._share_of_plans
        terms = Enumeration(self.words, self.seed, self.turn * _STRIDE)
        unused = list(self._own_settings)
        for number in count():
            if self.words.focus and (share < 0.5 or number % 3 == 2):
                # A setting may open much of a rule, so each gets lists of its own.
                settings = unused.pop() if unused and number % 2 else self._settings()
                yield from self._from_lists(terms, settings, _PATIENCE if share < 0.5 else 1)
            for shape in islice(shapes, _SEEDS_A_LIST):
                query = shape(Writer(self.choices, self.words))
                yield Seed(query, settings=self._settings() + zone_for(query.sql, self.choices), shape=shape)

    @property
    def _share_of_plans(self) -> float:
        """Any rule on conditions mentions AND."""
        nodes = len(matched_operators(self.words.mentioned))
        operators = sum(forms[0].op != "And" for forms in self.words.focus)
        return min(max(nodes / (nodes + 0.25 * operators), 0.15), 0.92) if nodes or operators else 0.7

    @cached_property
    def _own_settings(self) -> list[Settings]:
        own = read_by(self.read_settings, self.sieve.spark.defaults)
        return self.choices.sample(own, len(own))

    def _settings(self) -> Settings:
        return settings_for(self._own_settings, self.sieve.spark.defaults, self.choices)

    def _from_lists(self, terms: Enumeration, settings: Settings, patience: int) -> Iterator[Seed]:
        """One select list, and more for as long as they take new branches."""
        lists_left = 1
        while lists_left:
            known, listed = self.sieve.branches, terms.take(_SELECT_LIST)
            zone = zone_for(" ".join(term.sql for term in listed), self.choices)
            all_settings = (*self.choices.choice(self.modes), *settings, *zone)
            sifted = self.sieve(listed, all_settings)
            for each in sifted:
                if each.interest >= Interest.FIRED:
                    terms.favour(each.term)
            lists_left = patience if self.sieve.branches != known else lists_left - 1
            yield from _seeds(sifted, all_settings, others=1 if lists_left else _MOST_OTHERS)

    def _shapes(self) -> Iterator[Shape]:
        choices, share = self.choices, self._share_of_plans
        orders = nestings(matched_operators(self.words.mentioned), Random(self.seed), self.turn * _STRIDE // 8)
        while True:
            if known := self._known_bug():
                yield known
            elif choices.random() >= share:
                yield general.around_expressions
            elif self.is_users_rule and choices.random() < 0.1:
                yield pipelines.pipeline
            elif choices.random() < 0.85 and (order := next(orders, None)):
                yield partial(stacked, order=order)
            else:
                yield stacked

    def _known_bug(self) -> Shape | None:
        for shape, node in SEED_CORPUS.values() if self.seed_corpus else ():
            if self.choices.random() < ((0.4 if node == "With" else 0.08) if node in self.words.mentioned else 0.01):
                return shape
        return None


def _seeds(sifted: Sequence[Sifted], settings: Settings, *, others: int) -> Iterator[Seed]:
    for each in [each for each in sifted if each.interest >= Interest.OTHER_ERROR][:_MOST_SUSPECTS]:
        yield Seed(select_list([each.term]), rows=each.rows, settings=settings, is_suspect=True)
    pioneers = [each.term for each in sifted if each.interest is Interest.NEW_BRANCH]
    for start in range(0, len(pioneers), _PIONEERS_A_QUERY):
        yield Seed(select_list(pioneers[start : start + _PIONEERS_A_QUERY]), settings=settings)
    for each in [each for each in sifted if each.interest in (Interest.FIRED, Interest.UNTRIED)][:others]:
        yield Seed(select_list([each.term]), settings=settings)
