"""Finds queries that make a rule fire or take a new branch, and varies those."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.probes import Probe, Prober, Reached
from verifier.campaign.records import case_key
from verifier.strategies.choices import Choices
from verifier.strategies.mutation import mutated
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

ROUND = 24
_FAMILY = 3
"""How many variations of one query are taken while other queries may yet be found."""


@dataclass(frozen=True)
class Search:
    prober: Prober
    fresh: Iterator[Seed]
    words: Sequence[Vocabulary]
    choices: Choices
    reached: Reached
    given: Sequence[Seed] = ()
    """The user's queries, and those kept from earlier runs."""
    takes_any_branch: bool = False
    """A query that takes a new branch is worth a case, even if the rule aimed at does not fire on it."""
    share: float = 1
    """Of the queries on which the rule fires, and that have nothing else to offer, those that become cases."""
    first_round: int = ROUND
    patience: int | None = None
    """The rounds after which it gives up, if nothing has fired."""
    ends_when_stale: bool = False
    """It ends with the first round in which the rule fires on no query that takes a new branch."""

    def run(self, count: int, *, rounds: int, fill: bool) -> Iterator[Probe]:
        """Up to that many, each as soon as it is found. With `fill`, the best of the others make up the number."""
        parents: dict[str, list[Seed]] = defaultdict(list, {seed.family: [seed] for seed in self.given})
        seen, families, passed_over = set[str](), Counter[str](), list[Probe]()
        has_fired, is_stale = False, False
        for round_ in range(rounds):
            if families.total() >= count or (round_ == self.patience and not has_fired) or is_stale:
                break
            is_stale = self.ends_when_stale and (has_fired or round_ > 0)
            for probe in self._round(round_, list(parents.values())):
                if (key := case_key(probe.case)) in seen:
                    continue
                seed, has_new_branch = probe.seed, self.reached.has_new_branch(probe.branches)
                is_new = has_new_branch or self.reached.has_new_outline(probe)
                is_worth_it = seed.is_suspect or self.reached.is_new_suspect(probe)
                is_worth_it |= has_new_branch and (probe.wanted or self.takes_any_branch)
                is_worth_it |= probe.wanted and families[seed.family] < _FAMILY and self._takes(is_new=is_new)
                has_fired |= probe.fired
                is_stale &= not (probe.fired and has_new_branch)
                if probe.wanted:
                    seen.add(key)
                # Until the rule fires, a query that gets further into its code is the best lead there is.
                if has_new_branch or (probe.fired and len(parents) < ROUND):
                    parents[seed.family].append(seed)
                if is_worth_it and families.total() < count:
                    families[seed.family] += 1
                    seen.add(key)
                    self.reached.add(probe)
                    yield probe
                else:
                    self.reached.branches |= 0 if self.takes_any_branch else probe.branches
                    passed_over.append(probe)
        best_first = sorted(passed_over, key=lambda probe: (not probe.wanted, not probe.fired))
        others = {case_key(p.case): p for p in best_first if p.wanted or (fill and case_key(p.case) not in seen)}
        yield from islice(others.values(), count - families.total())

    def _takes(self, *, is_new: bool) -> bool:
        """One that was screened and shows nothing new may be passed over, so that more are screened."""
        return self.choices.random() < self.share * (2 if is_new else 1)

    def _round(self, number: int, families: Sequence[Sequence[Seed]]) -> list[Probe]:
        """Fresh queries keep coming, since variations of one find seldom reach another type or shape."""
        is_by_plans_of_hook = self.prober.hook is not None and not self.prober.by_jobs
        size = self.first_round if number == 0 else ROUND
        varied = 0 if not families else size // 6 if is_by_plans_of_hook else size // 3
        seeds = [*(self.given if number == 0 else ()), *islice(self.fresh, size - varied)]
        seeds += [self._variation(families) for _ in range(varied)]
        return sorted(self.prober(seeds), key=lambda probe: (not probe.is_suspect, not probe.wanted))

    def _variation(self, families: Sequence[Sequence[Seed]]) -> Seed:
        choices = self.choices
        # The user's own queries come first, and the later a find, the rarer the branch that it took.
        position = (
            choices.randrange(len(self.given))
            if self.given and choices.random() < 0.5
            else max(choices.randrange(len(families)) for _ in range(2))
        )
        seed: Seed = choices.choice(families[min(position, len(families) - 1)])
        seed, tree = (
            replace(seed, ancestor=seed.family, is_suspect=False, rows=seed.rows if seed.home else None),
            seed.tree,
        )
        # For a hook, what stands around an inner query may hide its fault.
        inner = [
            n for n in tree.walk() if self.prober.hook is not None and n is not tree and n.sql.startswith("SELECT ")
        ]
        if inner and choices.random() < 0.4:
            return replace(seed, tree=choices.choice(inner))
        for _ in range(choices.choice((1, 1, 2))):
            tree = mutated(Writer(choices, choices.choice(self.words)), tree, inputs=seed.inputs)
        return replace(seed, tree=tree)
