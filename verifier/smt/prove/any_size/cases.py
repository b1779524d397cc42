"""Nested claims in one solver. Each is told only the facts about its own rows and bags, which keeps a model cheap."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import z3

from verifier.smt.encode.logic import Term, collectable
from verifier.smt.prove.any_size.bags import Bag, TooHardError, World, names_in
from verifier.smt.prove.any_size.binding import Fresh
from verifier.smt.prove.solver import Answer, Effort, Model, limited

_STEPS = 6_000_000
"""For one call of z3. A guess that takes more is mostly wrong."""


@dataclass
class Case:
    """What is assumed, and what has been tried under that."""

    rows: list[Fresh] = field(default_factory=list)
    bags: dict[Bag, None] = field(default_factory=dict)
    inherited: frozenset[Bag] = frozenset()
    """Those of the case that this one is part of."""
    tried: set[Hashable] = field(default_factory=set)
    instances: Counter[Bag] = field(default_factory=Counter)
    names: set[str] = field(default_factory=set)
    told: set[int] = field(default_factory=set)
    """The theory's facts that the solver has, by position."""
    same_as: dict[Bag, Bag] = field(default_factory=dict)

    def narrowed(self, rows: Sequence[Fresh], *, is_apart: bool) -> Case:
        inherited = frozenset(self.bags) if is_apart else self.inherited
        copies = set(self.tried), Counter[Bag](), set(self.names), set(self.told), dict(self.same_as)
        return Case([*rows, *self.rows], dict(self.bags), inherited, *copies)


class Cases:
    def __init__(self, world: World, effort: Effort) -> None:
        self._world, self._effort = world, replace(effort, steps=effort.steps or _STEPS)
        # A context of its own makes a model independent of what was solved before.
        self._context = collectable(z3.Context())
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._facts: list[tuple[frozenset[str], Term]] = []
        self._named: dict[int, tuple[Term, frozenset[str]]] = {}
        self.current = Case()

    @contextmanager
    def assuming(self, claim: Term, rows: Sequence[Fresh] = (), *, is_apart: bool = False) -> Iterator[Case]:
        """A case that `is_apart` is about other bags than the current one."""
        outer = self.current
        self.current = outer.narrowed(rows, is_apart=is_apart)
        self._solver.push()
        try:
            self.add(claim)
            yield self.current
        finally:
            self._solver.pop()
            self.current = outer

    def add(self, term: Term) -> None:
        case, names = self.current, names_in(term)
        self._solver.add(term.translate(self._context))
        bags = self._world.named(names)
        case.bags |= dict.fromkeys(bags)
        case.names.update(names, *(bag.depends_on for bag in bags))

    def knows(self, term: Term) -> bool:
        """Whether the current case has all its rows and bags."""
        return self._names(term) <= self.current.names

    def _names(self, term: Term) -> frozenset[str]:
        if (id := term.get_id()) not in self._named:
            self._named[id] = term, frozenset(names_in(term))
        return self._named[id][1]

    def answer(self) -> Answer:
        case, facts = self.current, self._world.theory.facts
        self._facts += [(frozenset(names_in(fact)), fact.translate(self._context)) for fact in facts[len(self._facts) :]]
        for i, (names, fact) in enumerate(self._facts):
            if i not in case.told and names <= case.names:
                case.told.add(i)
                z3.Z3_solver_assert(self._context.ref(), self._solver.solver, fact.ast)
        result = limited(self._solver, self._effort)
        if self._effort.is_spent:
            raise TooHardError
        return Answer(result == z3.unsat, Model(self._solver.model()) if result == z3.sat else None)
