"""The queries that a search varies, and their variations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from verifier.campaign.cases.corpus import Seed
from verifier.campaign.cases.probes import Probe
from verifier.strategies.choices import Choices
from verifier.strategies.mutation import mutated
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_MOST_FAMILIES = 24
"""Beyond so many, a query that fires is varied only if it took a new branch."""
_SHARE_WRITTEN_ANEW = 0.5
_SHARES = (4, 5, 2)
"""Of the given queries, of those that fired, and of the leads."""


class Variations:
    """With `peels`, some are an inner query by itself, since what stands around it may hide its fault."""

    def __init__(self, given: Sequence[Seed], words: Sequence[Vocabulary], choices: Choices, *, peels: bool) -> None:
        self._words, self._choices, self._peels = words, choices, peels
        self._given = {seed.family: [seed] for seed in given}
        self._fired: dict[str, list[Seed]] = defaultdict(list)
        self._leads: dict[str, list[Seed]] = defaultdict(list)
        """They got further into the rule's code than others did, without firing."""

    def __bool__(self) -> bool:
        return bool(self._given or self._fired or self._leads)

    def add(self, probe: Probe, *, has_new_branch: bool) -> None:
        if has_new_branch or (probe.fired and len(self._fired) < _MOST_FAMILIES):
            (self._fired if probe.fired else self._leads)[probe.seed.family].append(probe.seed)

    def next(self) -> Seed:
        choices, pools = self._choices, (self._given, self._fired, self._leads)
        [pool] = choices.choices(pools, [share * bool(pool) for share, pool in zip(_SHARES, pools, strict=True)])
        # The later a find, the rarer the branch that it took.
        family = list(pool.values())[max(choices.randrange(len(pool)) for _ in range(2))]
        # In a short query, a change is likelier to hit the part that the rule looks at.
        parent = min(choices.choices(family, k=2), key=lambda seed: len(seed.tree.sql))
        if parent.shape and choices.random() < _SHARE_WRITTEN_ANEW:
            writer = Writer(choices, choices.choice(self._words))
            return Seed(parent.shape(writer), settings=parent.settings, shape=parent.shape)
        seed = replace(parent, ancestor=parent.family, is_suspect=False, rows=parent.rows if parent.home else None)
        tree = seed.tree
        inner = [node for node in tree.walk() if self._peels and node is not tree and node.sql.startswith("SELECT ")]
        if inner and choices.random() < 0.4:
            return replace(seed, tree=choices.choice(inner))
        for _ in range(choices.choice((1, 1, 2))):
            tree = mutated(Writer(choices, choices.choice(self._words)), tree, inputs=seed.inputs)
        return replace(seed, tree=tree)
