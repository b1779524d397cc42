"""A bag of rows that depends on a few values, such as a subquery's result or a group, and what is asked of it.

Each answer is an unknown function of those values. `reasoning` finds out more about it, where a proof needs to.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import z3

from verifier.ir.trees import Plan
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, implies, no, same
from verifier.smt.encode.rows import Row
from verifier.smt.prove.any_size.binding import Binding, Fresh
from verifier.smt.prove.any_size.likeness import Traits, Uses
from verifier.smt.prove.any_size.shapes import Shapes
from verifier.smt.prove.any_size.tables import Tables

_NAME = re.compile(r"(?:bag|any)\d+")


class TooHardError(NotModelledError):
    def __str__(self) -> str:
        return "the proof for any size takes too much work"


@dataclass(frozen=True, eq=False)
class Member:
    """One row of a bag, if `row` is present."""

    row: Row
    identity: tuple[Term, ...]
    """The same just for the same row: the table rows that it is made of, or the key of its group."""
    shown: tuple[Cell, ...] = ()
    """What of it counts when two bags are compared."""

    @property
    def terms(self) -> list[Term]:
        return [self.row.present, self.row.doubt, *terms_of(self.shown)]

    def only_if(self, condition: Term) -> Member:
        return replace(self, row=self.row.only_if(condition))


def terms_of(cells: Iterable[Cell]) -> list[Term]:
    return [term for c in cells for term in (c.fault, c.null, c.data, *([] if c.number is None else [c.number]))]


def names_in(term: Term) -> list[str]:
    """Those of the bags and bindings that it speaks of. z3 prints a term far faster than Python can walk it."""
    return list(dict.fromkeys(_NAME.findall(term.sexpr())))


class World:
    """What all bags of one proof share."""

    def __init__(self, tables: Tables, shapes: Shapes, plans: Sequence[Plan], work: int) -> None:
        """`work` is how many scans may be given a row, in all."""
        self.tables, self.theory, self.shapes, self.uses = tables, tables.theory, shapes, Uses(plans)
        self._work, self._fresh = work, count()
        self._bags: dict[Hashable, Bag] = {}
        self._named: dict[str, Bag] = {}
        self._totals: dict[int, tuple[Term, Bag]] = {}

    def note_total(self, term: Term, bag: Bag) -> Term:
        """The bag's members add up to this integer."""
        self._totals[term.get_id()] = term, bag
        return term

    def total_in(self, term: Term) -> Bag | None:
        found = self._totals.get(term.get_id())
        return found[1] if found else None

    def spend(self) -> None:
        self._work -= 1
        if self._work < 0:
            raise TooHardError

    def fresh(self, *, tracks_errors: bool = False) -> Fresh:
        return Fresh(f"any{next(self._fresh)}", tracks_errors=tracks_errors)

    def bag(self, name: Hashable, inputs: Sequence[Term], build: Callable[[Binding], Member], user: Binding) -> Bag:
        """`name` and `inputs` decide all that `build` does."""
        key = name, *(term.get_id() for term in inputs)
        if key not in self._bags:
            self._bags[key] = bag = Bag(self, len(self._bags), name, inputs, build)
            self._named[bag.label] = bag
        self._bags[key].users[user] = None
        return self._bags[key]

    def named(self, names: Iterable[str]) -> list[Bag]:
        return [self._named[name] for name in names if name in self._named]


class Bag:
    def __init__(
        self, world: World, number: int, name: Hashable, inputs: Sequence[Term], build: Callable[[Binding], Member]
    ) -> None:
        self.world, self.number, self.name, self.inputs, self.build = world, number, name, inputs, build
        self.label = f"bag{number}"
        self.users: dict[Binding, None] = {}
        self.sides: set[Plan] = set()
        """The plans that have it."""
        self.base = self
        """The bag that it was derived from."""
        self.traits: Traits = frozenset()
        self.tracks_errors = False
        self.summary: tuple[Hashable, Sequence[Term]] | None = None
        """An aggregate: its kind, and the terms that are the same for equal bags."""
        self.total: Term | None = None
        """If the aggregate adds up what its members show."""
        self.magnitude = 0
        """Then no member shows more."""
        self.filled: Bag | None = None
        """For a sum: its terms, with those that are zero. Without any it is NULL."""
        self.of_witness: Callable[[Member], Term] | None = None
        """True of some member, if there is one."""
        self.of_each: Callable[[Member], Term] | None = None

    def answer(self, question: Hashable, sort: Term) -> Term:
        """A constant that has this bag in its name."""
        theory = self.world.theory
        function = theory.apply((self.name, question), self.inputs, sort)
        named = z3.Const(f"{self.label} {function.decl().name()}", sort)
        theory.require(same(named, function))
        return named

    @cached_property
    def depends_on(self) -> frozenset[str]:
        names = frozenset(name for term in self.inputs for name in names_in(term))
        return names.union(*(bag.depends_on for bag in self.world.named(names)))

    @cached_property
    def exists(self) -> Term:
        return self.answer("exists", z3.BoolSort())

    @property
    def answers(self) -> list[Term]:
        return [self.exists, *(self.summary[1] if self.summary else ())]

    @cached_property
    def _witnessed(self) -> tuple[Fresh, Member]:
        binding = Fresh(self.label, self.exists, tracks_errors=self.tracks_errors)
        member = self.build(binding)
        self.world.tables.add_parents(binding)
        return binding, member

    @property
    def witnessing(self) -> Fresh:
        return self._witnessed[0]

    @property
    def witness(self) -> Member:
        """It is there if any member is. It may be any, so a flag that is FALSE here always is."""
        return self._witnessed[1]

    def fact_about(self, member: Member) -> Term:
        return implies(member.row.present, all_of(self.exists, self.of_each(member) if self.of_each else TRUE))

    def derived(
        self, role: Hashable, change: Callable[[Member, Binding], Member], user: Binding, inputs: Sequence[Term] = ()
    ) -> Bag:
        """`role` and `inputs` decide all that `change` does."""
        bag = self.world.bag((self.name, role), [*self.inputs, *inputs], lambda b: change(self.build(b), b), user)
        bag.base, bag.traits = self.base, bag.traits or self.traits | {role}
        return bag

    def surely(self, user: Binding) -> Term:
        """It has a member that is not in doubt."""
        if self.witness.row.doubt is FALSE:
            return self.exists
        return self.derived("sure", lambda member, _: member.only_if(no(member.row.doubt)), user).exists

    def has(self, role: Hashable, test: Callable[[Member], Term], user: Binding) -> Term:
        """Whether some member passes the test."""
        if (passes := test(self.witness)) is FALSE or passes is TRUE:
            return all_of(passes, self.exists)
        return self.derived(role, lambda member, _: member.only_if(test(member)), user).exists

    def some(self, user: Binding) -> tuple[Term, Term]:
        """Whether it may have a member, and whether telling raises."""
        surely = self.surely(user)
        return self.exists, FALSE if surely is self.exists else all_of(self.exists, no(surely))
