"""New queries for a search: enumerated from what a rule matches, and at random."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from verifier.strategies.relations import Query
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
        queries, share = self._queries(), self._share_of_plans
        terms = enumerated(self.words, self.seed, self.turn * _STRIDE)
        for number in count():
            if self.words.focus and (share < 0.5 or number % 3 == 2):
                yield from self._sifted(list(islice(terms, _SELECT_LIST)), self.modes[number % len(self.modes)])
            for query in islice(queries, _SEEDS_A_LIST):
                yield Seed(query, settings=self._settings(query.sql))

    @property
    def _share_of_plans(self) -> float:
        """Any rule on conditions mentions AND, and most rules mention Project."""
        mentioned = self.words.mentioned - {"Project"}
        nodes, operators = len(matched_operators(mentioned)), sum(forms[0].op != "And" for forms in self.words.focus)
        return min(max(nodes / (nodes + 0.4 * operators), 0.15), 0.92) if nodes or operators else 0.7

    def _settings(self, sql: str) -> Settings:
        return settings_for(sql, self.read_settings, self.sieve.spark.defaults, self.choices)

    def _sifted(self, terms: Sequence[Term], mode: Settings) -> Iterator[Seed]:
        settings = (*mode, *self._settings(" ".join(term.sql for term in terms)))
        sifted = self.sieve(terms, settings)
        suspects = [each for each in sifted if each.interest >= Interest.OTHER_ERROR][:_MOST_SUSPECTS]
        others = [each for each in sifted if Interest.NONE < each.interest < Interest.OTHER_ERROR][:_MOST_OTHERS]
        yield from (Seed(each.query, rows=each.rows, settings=settings, is_suspect=True) for each in suspects)
        yield from (Seed(each.query, settings=settings) for each in others)

    def _queries(self) -> Iterator[Query]:
        choices, words, share = self.choices, self.words, self._share_of_plans
        orders = nestings(matched_operators(words.mentioned), Random(self.seed), self.turn * _STRIDE // 8)
        while True:
            writer = Writer(choices, words)
            if known := self._known_bug():
                yield known(writer)
            elif choices.random() >= share:
                yield general.around_expressions(writer)
            elif self.is_users_rule and choices.random() < 0.1:
                yield pipelines.pipeline(writer)
            else:
                yield stacked(writer, next(orders, ()) if choices.random() < 0.85 else ())

    def _known_bug(self) -> Shape | None:
        for shape, node in SEED_CORPUS.values() if self.seed_corpus else ():
            if self.choices.random() < ((0.4 if node == "With" else 0.08) if node in self.words.mentioned else 0.01):
                return shape
        return None
