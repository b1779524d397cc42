"""The choices that single out one row of a plan's result: a row for each scan, and a branch for each union."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Protocol

import z3

from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, ite
from verifier.smt.prove.any_size.likeness import Traits, likeness

POSITION = ("position",)
"""Stands for a table in `Binding.row`, to choose an element of an array."""
_MOST_FIXED_BRANCHES = 4
_UNUSED, _SAME_ROLE, _OWN, _FAVOURED = 0.4, 0.15, 0.2, 1.5
"""What each adds to the likeness of a row."""


@cache
def _row_sort() -> Term:
    return z3.DeclareSort("row")


@dataclass(frozen=True, eq=False)
class Pick:
    """A row of a table, by its identity: two duplicates are two rows."""

    table: Hashable
    row: Term
    is_used: Term = TRUE
    """Otherwise it lies in a branch that was not taken, and counts as absent."""
    traits: Traits = frozenset()
    represents: bool = False
    """It only stands for its group."""


class Witnessed(Protocol):
    """A bag that a row depends on, as on its subquery."""

    @property
    def witnessing(self) -> Fresh: ...


class Binding:
    """It also keeps what building the row met."""

    def __init__(self, *, tracks_errors: bool = False) -> None:
        self.tracks_errors = tracks_errors
        """Then each subquery gets rows too, since it may raise on any."""
        self.picks: list[Pick] = []
        self.branches: list[tuple[int, Term]] = []
        self.searched: list[Witnessed] = []
        self.conditions: list[Term] = []
        """Each stage at which the row may be dropped."""
        self.errors: list[Term] = []
        self.up_front: list[Term] = []
        """The errors of uncorrelated subqueries, which no row has to reach."""
        self._mask, self._represents = TRUE, False

    def row(self, table: Hashable, traits: Traits) -> Pick:
        raise NotImplementedError

    def branch(self, count: int) -> Term | None:
        """Its number, or None for the first that has a row."""
        raise NotImplementedError

    def takes_own_match(self, match: Witnessed) -> bool:
        """For an outer join: whether to take any row that matches, in place of rows chosen here."""
        return False

    def passes_over_match(self) -> Term:
        """A match that is in doubt leaves the unmatched row in doubt too, so both are there."""
        return FALSE

    @contextmanager
    def only_if(self, condition: Term) -> Iterator[None]:
        outer, self._mask = self._mask, all_of(self._mask, condition)
        yield
        self._mask = outer

    @contextmanager
    def representing(self) -> Iterator[None]:
        outer, self._represents = self._represents, True
        yield
        self._represents = outer

    @property
    def may_raise(self) -> Term:
        return any_of(*self.errors, *self.up_front)


class Fresh(Binding):
    """New variables, so that the row is any row."""

    def __init__(self, name: str, exists: Term = TRUE, *, tracks_errors: bool = False) -> None:
        """Unless it `exists`, its rows are arbitrary and of no use."""
        super().__init__(tracks_errors=tracks_errors)
        self._name, self.exists, self._made = name, exists, 0
        self.parents: list[Pick] = []
        """The rows that references lead to."""

    def _variable(self, sort: Term) -> Term:
        self._made += 1
        return z3.Const(f"{self._name}.{self._made}", sort)

    def row(self, table: Hashable, traits: Traits) -> Pick:
        row = self._variable(z3.BitVecSort(32) if table == POSITION else _row_sort())
        self.picks.append(Pick(table, row, self._mask, traits, self._represents))
        return self.picks[-1]

    def branch(self, count: int) -> Term:
        self.branches.append((count, self._variable(z3.IntSort())))
        return self.branches[-1][1]

    def passes_over_match(self) -> Term:
        return self._variable(z3.BoolSort())

    def reachable(self) -> list[Fresh]:
        """Itself, and the witnesses of what it searched."""
        return list(dict.fromkeys([self, *(own for bag in self.searched for own in bag.witnessing.reachable())]))


@dataclass(frozen=True)
class Guess:
    """How to choose among the rows at hand. Any guess is sound, and a wrong one proves nothing."""

    follows_branches: bool = True
    """Take the branch that a like union took. Otherwise the first with a row."""
    merges: bool = False
    """Take the row of whichever branch was taken."""
    source: int = 0
    """Which of the favoured rows to lean to."""
    departure: tuple[int, int] | None = None
    """At this choice, take this option and not the first."""


@dataclass
class Hand:
    """The rows to choose from."""

    favoured: Sequence[Fresh]
    others: Sequence[Fresh] = field(default_factory=list)


class Chosen(Binding):
    def __init__(self, hand: Hand, guess: Guess, *, tracks_errors: bool = False) -> None:
        super().__init__(tracks_errors=tracks_errors)
        self._guess = guess
        sources = list(dict.fromkeys([*hand.favoured, *hand.others]))
        self._rows = {p: _FAVOURED * (s in hand.favoured) for s in sources for p in (*s.picks, *s.parents)}
        self._rows |= {
            p: _FAVOURED + _OWN * (1 + 2 * bool(guess.source))
            for s in hand.favoured[guess.source :][:1]
            for p in s.picks
        }
        self._exists = {p: s.exists for s in sources for p in (*s.picks, *s.parents)}
        self._branches = [branch for source in hand.favoured for branch in source.branches]
        self._places = {pick: i for i, pick in enumerate(self._rows)}
        self._used: set[Pick] = set()
        self.options: list[int] = []
        """How many there were at each choice."""
        self.trail: list[Hashable] = [len(self._rows), len(self._branches)]
        """What was taken, in terms that are the same for two hands that were made alike."""

    def _option(self, count: int) -> int:
        self.options.append(count)
        departure = self._guess.departure
        return departure[1] if departure and departure[0] == len(self.options) - 1 and departure[1] < count else 0

    def row(self, table: Hashable, traits: Traits) -> Pick:
        def worth(pick: Pick) -> float:
            role = _SAME_ROLE * (pick.represents == self._represents) + _UNUSED * (pick not in self._used)
            return self._rows[pick] + likeness(traits, pick.traits) + role

        ranked = sorted((pick for pick in self._rows if pick.table == table), key=worth, reverse=True)
        if not ranked:
            self.trail.append(None)
            return Pick(table, z3.Const("absent", z3.BitVecSort(32) if table == POSITION else _row_sort()), FALSE)
        best = ranked[self._option(len(ranked))]
        taken = [best, *(p for p in ranked if p is not best and self._guess.merges and best.is_used is not TRUE)]
        self._used.add(best)
        self.trail.append(tuple(self._places[pick] for pick in taken))
        self.picks.append(_first_used([replace(p, is_used=all_of(p.is_used, self._exists[p])) for p in taken]))
        return self.picks[-1]

    def branch(self, count: int) -> Term | None:
        alike = [number for size, number in self._branches if size == count]
        turn = sum(size == count for size, _ in self.branches)
        followed = alike[turn % len(alike) :] + alike[: turn % len(alike)] if alike else []
        fixed = [z3.IntVal(number) for number in range(count if count <= _MOST_FIXED_BRANCHES else 0)]
        first = [*followed[:1], None] if self._guess.follows_branches else [None, *followed[:1]]
        options = [*first, *followed[1:], *(count - 1 - number for number in followed[:1]), *fixed]
        self.trail.append(option := self._option(len(options)))
        self.branches.append((count, options[option]))
        return options[option]

    def takes_own_match(self, match: Witnessed) -> bool:
        unused = {pick.table for pick in self._rows if pick not in self._used and self._rows[pick]}
        lacks_rows = any(pick.table not in unused for pick in match.witnessing.picks)
        self.trail.append(takes_own := lacks_rows != bool(self._option(2)))
        return takes_own


def _first_used(picks: Sequence[Pick]) -> Pick:
    merged = picks[-1]
    for pick in reversed(picks[:-1]):
        merged = replace(
            pick, row=ite(pick.is_used, pick.row, merged.row), is_used=any_of(pick.is_used, merged.is_used)
        )
    return merged


def other_guesses(first: Chosen, hand: Hand) -> list[Guess]:
    """After the plain guess, which made `first`, has failed."""
    merges = any(pick.is_used is not TRUE for source in hand.favoured for pick in source.picks)
    follows = bool(first.branches) and any(source.branches for source in hand.favoured)
    wholesale = [Guess(False)] * follows + [Guess(not follows, merges=True)] * merges
    own = {pick.table for source in hand.favoured[:1] for pick in source.picks}
    rivals = [i for i, source in enumerate(hand.favoured) if i and any(pick.table in own for pick in source.picks)]
    wholesale += [Guess(source=i) for i in rivals[:2]]
    options = range(1, max(first.options, default=0))
    return wholesale + [Guess(departure=(i, n)) for n in options for i, count in enumerate(first.options) if n < count]
