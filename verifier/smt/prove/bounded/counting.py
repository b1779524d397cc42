"""Counts of rows, and bags."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeAlias

import z3

from verifier.ir.types import DataType
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, implies, ite, no, same
from verifier.smt.encode.theory import Theory

MOST_ROWS = 120
"""In one relation, so that a count and the difference of two fit a signed byte."""
WIDTH = 8

Bag: TypeAlias = Sequence[tuple[Term, Sequence[Cell]]]
"""Rows, each with whether it is there."""


@cache
def number(value: int) -> Term:
    """Beyond the rows that there can be, all numbers act alike."""
    return z3.BitVecVal(max(-MOST_ROWS - 1, min(value, MOST_ROWS + 1)), WIDTH)


def added(terms: Sequence[Term]) -> Term:
    total = terms[0]
    for term in terms[1:]:
        total = z3.BitVecRef(z3.Z3_mk_bvadd(total.ctx_ref(), total.ast, term.ast), total.ctx)
    return total


def count(flags: Iterable[Term]) -> Term:
    flags = [flag for flag in flags if flag is not FALSE]
    open_ = [ite(flag, number(1), number(0)) for flag in flags if flag is not TRUE]
    return added([number(len(flags) - len(open_)), *open_] if len(flags) > len(open_) or not open_ else open_)


def as_cell(tally: Term, type: DataType) -> Cell:
    return Cell(type, FALSE, z3.ZeroExt(type.bits - WIDTH, tally))


def picked(options: Iterable[tuple[Term, Cell]], otherwise: Cell) -> Cell:
    """The cell whose flag holds. At most one does."""
    for flag, cell in options:
        otherwise = choose(flag, cell, otherwise)
    return otherwise


def identical(one: Sequence[Cell], other: Sequence[Cell]) -> Term:
    return all_of(*(a.identical(b) for a, b in zip(one, other, strict=True)))


def _copies(bag: Bag, row: Sequence[Cell]) -> Term:
    return count(all_of(present, identical(cells, row)) for present, cells in bag)


def same_bags(one: Bag, other: Bag) -> Term:
    sizes = same(*(count(present for present, _ in bag) for bag in (one, other)))
    return all_of(sizes, *(implies(there, same(_copies(one, row), _copies(other, row))) for there, row in one))


def shown_to_differ(theory: Theory, one: Bag, other: Bag) -> Term:
    """Can be made to hold just if the bags differ: the solver names a row to count. Its negation means nothing."""
    if not one or not other:
        return any_of(*(present for present, _ in (*one, *other)))
    probe = [theory.unknown(("probe", i), [], cell.type) for i, cell in enumerate(one[0][1])]
    return no(same(_copies(one, probe), _copies(other, probe)))
