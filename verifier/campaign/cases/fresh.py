"""New queries for a search: enumerated from what a rule matches, and at random."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from random import Random

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.settings import settings_for
from verifier.campaign.cases.sieve import Interest, Sieve
from verifier.ir.case import Settings
from verifier.strategies import general, pipelines
from verifier.strategies.cases import Shape
from verifier.strategies.choices import Choices
from verifier.strategies.enumeration import enumerated
from verifier.strategies.shapes.known_bugs import SEED_CORPUS
from verifier.strategies.stacks.queries import matched_operators, nestings, stacked
from verifier.strategies.terms import Term
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_SELECT_LIST = 30
_MOST_SUSPECTS, _MOST_OTHERS = 3, 8
"""Of one select list."""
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
        terms = enumerated(self.words, self.seed, self.turn * _STRIDE)
        for number in count():
            if self.words.focus and (share < 0.5 or number % 3 == 2):
                yield from self._sifted(list(islice(terms, _SELECT_LIST)), self.modes[number % len(self.modes)])
            for shape in islice(shapes, _SEEDS_A_LIST):
                query = shape(Writer(self.choices, self.words))
                yield Seed(query, settings=self._settings(query.sql), shape=shape)

    @property
    def _share_of_plans(self) -> float:
        """Any rule on conditions mentions AND."""
        nodes = len(matched_operators(self.words.mentioned))
        operators = sum(forms[0].op != "And" for forms in self.words.focus)
        return min(max(nodes / (nodes + 0.25 * operators), 0.15), 0.92) if nodes or operators else 0.7

    def _settings(self, sql: str) -> Settings:
        return settings_for(sql, self.read_settings, self.sieve.spark.defaults, self.choices)

    def _sifted(self, terms: Sequence[Term], mode: Settings) -> Iterator[Seed]:
        settings = (*mode, *self._settings(" ".join(term.sql for term in terms)))
        sifted = self.sieve(terms, settings)
        suspects = [each for each in sifted if each.interest >= Interest.OTHER_ERROR][:_MOST_SUSPECTS]
        others = [each for each in sifted if Interest.NONE < each.interest < Interest.OTHER_ERROR][:_MOST_OTHERS]
        yield from (Seed(each.query, rows=each.rows, settings=settings, is_suspect=True) for each in suspects)
        yield from (Seed(each.query, settings=settings) for each in others)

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
