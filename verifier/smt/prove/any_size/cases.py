"""Nested claims. z3 is told only the facts about a claim's own rows and bags, which keeps a model cheap."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, fields, replace

import z3

from verifier.smt.encode.logic import Term, all_of, collectable
from verifier.smt.prove.any_size.bags import Bag, TooHardError, World, names_in
from verifier.smt.prove.any_size.binding import Fresh
from verifier.smt.prove.solver import Answer, Effort, Model, limited

_STEPS = 6_000_000
"""For one call of z3. A guess that takes more is mostly wrong."""


@dataclass
class Case:
    """What is assumed, and what has been tried under that."""

    claims: list[Term] = field(default_factory=list)
    rows: list[Fresh] = field(default_factory=list)
    """The latest first."""
    names: set[str] = field(default_factory=set)
    bags: dict[Bag, None] = field(default_factory=dict)
    inherited: frozenset[Bag] = frozenset()
    """Those that it is not about, though an outer case is."""
    same_as: dict[Bag, Bag] = field(default_factory=dict)
    tried: set[Hashable] = field(default_factory=set)
    instances: Counter[Bag] = field(default_factory=Counter)


class Cases:
    def __init__(self, world: World, effort: Effort) -> None:
        self._world, self._effort = world, replace(effort, steps=effort.steps or _STEPS)
        # A context of its own makes a model independent of what was solved before.
        self._context = collectable(z3.Context())
        self._named: dict[int, tuple[Term, frozenset[str]]] = {}
        self.current = Case()

    @contextmanager
    def assuming(self, claim: Term, rows: Sequence[Fresh] = (), *, is_apart: bool = False) -> Iterator[Case]:
        """A case that `is_apart` is about other bags than the current one."""
        outer = self.current
        case = Case(**{part.name: copy(getattr(outer, part.name)) for part in fields(Case)})
        case.rows, case.instances = [*rows, *outer.rows], Counter()
        case.inherited = frozenset(outer.bags) if is_apart else outer.inherited
        self.current = case
        try:
            self.add(claim)
            yield case
        finally:
            self.current = outer

    @contextmanager
    def assuming_nothing(self) -> Iterator[None]:
        outer, self.current = self.current, Case()
        try:
            yield
        finally:
            self.current = outer

    def add(self, claim: Term) -> None:
        case, names = self.current, names_in(claim)
        bags = self._world.named(names)
        case.claims.append(claim)
        case.bags |= dict.fromkeys(bags)
        case.names.update(names, *(bag.depends_on for bag in bags))

    def knows(self, term: Term) -> bool:
        """Whether the current case has all its rows and bags."""
        if (id := term.ast.value) not in self._named:
            self._named[id] = term, frozenset(names_in(term))
        return self._named[id][1] <= self.current.names

    def answer(self) -> Answer:
        # A new solver simplifies the claims together. One that is added to would work on each bit of a wide decimal.
        solver = z3.SimpleSolver(ctx=self._context)
        problem = all_of(*self.current.claims, *filter(self.knows, self._world.theory.facts))
        solver.add(problem.translate(self._context))
        result = limited(solver, self._effort)
        if self._effort.is_spent:
            raise TooHardError
        return Answer(result == z3.unsat, Model(solver.model()) if result == z3.sat else None)
