"""Symbolic SQL values, and the outcomes of evaluating an expression."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias

import z3

from verifier.ir.types import DataType
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, ite, no, same


class NotModelledError(Exception):
    """The prover cannot speak about this. The message is the reason for `unknown`."""


@cache
def sort_of(type: DataType) -> Term:
    if type.name in ("boolean", "void"):
        return z3.BoolSort()
    if type.is_floating:
        return z3.Float32() if type.name == "float" else z3.Float64()
    if type.is_numeric or type.is_instant or type.is_interval:
        return z3.BitVecSort(type.bits)
    return z3.StringSort() if type.name == "string" else z3.DeclareSort(ascii(type.sql))


@cache
def filler(sort: Term) -> Term:
    """What stands in the place of a NULL's data."""
    return FALSE if sort == z3.BoolSort() else z3.Const("none", sort)


@dataclass(frozen=True, slots=True, eq=False)
class Cell:
    """A value or NULL. `data` means nothing where `null` holds."""

    type: DataType
    null: Term
    data: Term
    number: Term | None = None
    """The same integer as a mathematical one, where it came from one: z3 is slow to convert."""
    fault: Term = FALSE
    """In a row: computing it raises, which Spark need not do until something reads it."""

    @property
    def is_true(self) -> Term:
        return all_of(no(self.null), self.data)

    @property
    def is_false(self) -> Term:
        return all_of(no(self.null), no(self.data))

    @property
    def integer(self) -> Term:
        if self.number is not None:
            return self.number
        if z3.is_bv_value(self.data):
            return z3.IntVal(self.data.as_signed_long())
        return z3.BV2Int(self.data, is_signed=True)

    def canonical(self) -> tuple[Term, Term]:
        """Two terms that are the same exactly for identical cells."""
        return self.null, ite(self.null, filler(self.data.sort()), self.data)

    def identical(self, other: Cell) -> Term:
        if self.number is None and other.number is None:
            equal = same(self.data, other.data)
        else:
            equal = same(self.integer, other.integer)
        return all_of(same(self.null, other.null), any_of(self.null, equal))

    def with_fault(self, fault: Term) -> Cell:
        return self if fault is self.fault else Cell(self.type, self.null, self.data, self.number, fault)

    def unless(self, null: Term) -> Cell:
        return Cell(self.type, any_of(null, self.null), self.data, self.number)


def choose(test: Term, yes: Cell, otherwise: Cell) -> Cell:
    null = ite(test, yes.null, otherwise.null)
    if yes.null is TRUE or otherwise.null is TRUE:
        kept = otherwise if yes.null is TRUE else yes
        return Cell(kept.type, null, kept.data, kept.number)
    plain = yes.number is None and otherwise.number is None
    number = None if plain else ite(test, yes.integer, otherwise.integer)
    return Cell(yes.type, null, ite(test, yes.data, otherwise.data), number)


class Count(NamedTuple):
    """How often something is evaluated. Beyond two it makes no difference."""

    once: Term = FALSE
    twice: Term = FALSE


Uses: TypeAlias = Mapping[Hashable, Count]


def add_uses(total: dict[Hashable, Count], uses: Uses, when: Term) -> None:
    for key, count in uses.items():
        once, twice = all_of(when, count.once), all_of(when, count.twice)
        had = total.get(key, Count())
        total[key] = Count(any_of(had.once, once), any_of(had.twice, twice, all_of(had.once, once)))


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """`cell` means nothing where `error` holds."""

    cell: Cell
    error: Term = FALSE
    uses: Uses = field(default_factory=dict)
    """The nondeterministic calls and `With` references that this evaluation reaches."""

    def canonical(self) -> tuple[Term, Term, Term]:
        return self.error, *self.cell.unless(self.error).canonical()
