"""Finds queries that make a rule fire or take a new branch, and varies those."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.probes import Probe, Prober, Reached
from verifier.campaign.cases.variations import Variations
from verifier.campaign.records import case_key
from verifier.strategies.choices import Choices
from verifier.strategies.vocabulary import Vocabulary

ROUND = 24
_MANY_UNTAKEN = 12
_FAMILY = 3
"""How many variations of one query are taken while other queries may yet be found."""


@dataclass(frozen=True)
class Turn:
    """One rule's turn under `--all`. A new branch of any rule is then worth a case, whether or not this one fires."""

    branches: int
    """The rule's own. The turn lasts for as long as it takes new ones."""
    cases: int
    """Beyond so many, a query needs a new branch or a wrong answer to become one."""

    def patience(self, reached: Reached) -> int:
        """How many rounds in a row may take none."""
        return 1 + ((self.branches & ~reached.branches).bit_count() > _MANY_UNTAKEN)


@dataclass(frozen=True)
class Search:
    prober: Prober
    fresh: Iterator[Seed]
    words: Sequence[Vocabulary]
    choices: Choices
    reached: Reached
    given: Sequence[Seed] = ()
    """The user's queries, and those kept from earlier runs."""
    turn: Turn | None = None
    share: float = 1
    """Of the queries on which the rule fires, and that have nothing else to offer, those that become cases."""
    first_round: int = ROUND
    patience: int | None = None
    """The rounds after which it gives up, if nothing has fired."""

    def run(self, count: int, *, rounds: int, fill: bool) -> Iterator[Probe]:
        """Up to that many, each as soon as it is found. With `fill`, the best of the others make up the number."""
        variations = Variations(self.given, self.words, self.choices, peels=self.prober.hook is not None)
        taken, families, passed_over = set[str](), Counter[str](), dict[str, Probe]()
        turn, has_fired, last_gain = self.turn, False, 0
        for number in range(rounds):
            is_stale = turn is not None and number > last_gain + turn.patience(self.reached)
            if len(taken) >= count or (number == self.patience and not has_fired) or is_stale:
                break
            for probe in self._round(number, variations):
                if (key := case_key(probe.case)) in taken:
                    continue
                is_a_gain = self.reached.has_new_branch(probe.branches & (turn.branches if turn else -1))
                variations.add(probe, has_new_branch=is_a_gain)
                has_fired, last_gain = has_fired or probe.fired, number if is_a_gain else last_gain
                has_room = families[probe.seed.family] < _FAMILY and (turn is None or len(taken) < turn.cases)
                if len(taken) < count and self._is_worth_a_case(probe, has_room=has_room):
                    taken.add(key)
                    families[probe.seed.family] += 1
                    self.reached.add(probe)
                    yield probe
                    continue
                if turn is None:
                    self.reached.branches |= probe.branches
                if probe.wanted or key not in passed_over:
                    passed_over[key] = probe
        others = [probe for key, probe in passed_over.items() if fill and key not in taken]
        yield from sorted(others, key=lambda probe: (not probe.wanted, not probe.fired))[: count - len(taken)]

    def _is_worth_a_case(self, probe: Probe, *, has_room: bool) -> bool:
        reached = self.reached
        if probe.seed.is_suspect or reached.is_new_suspect(probe) or (probe.wanted and probe.seed.is_users_own):
            return True
        if reached.has_new_branch(probe.branches) and (probe.wanted or self.turn is not None):
            return True
        # It was screened, and showed nothing. Passing most such queries over lets more be screened.
        share = self.share * (2 if reached.has_new_outline(probe) else 1)
        return probe.wanted and has_room and self.choices.random() < share

    def _round(self, number: int, variations: Variations) -> list[Probe]:
        """Fresh queries keep coming, since variations of one find seldom reach another type or shape."""
        is_by_plans_of_hook = self.prober.hook is not None and not self.prober.by_jobs
        size = self.first_round if number == 0 else ROUND
        varied = 0 if not variations else size // 6 if is_by_plans_of_hook else size // 2
        seeds = list(self.given if number == 0 else ())
        for seed in islice(self.fresh, size - varied):
            seeds.append(seed)
            if seed.is_suspect and size < ROUND:
                break  # It may end the run, and each further select list would keep it waiting.
        seeds += [variations.next() for _ in range(varied)]
        return sorted(
            self.prober(seeds), key=lambda probe: (not probe.is_suspect, not probe.wanted, not probe.seed.is_users_own)
        )
