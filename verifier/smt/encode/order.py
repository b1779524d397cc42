"""SQL's equality and order, for every type. Both cells are taken not to be NULL."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from verifier.ir.types import STRING, DataType
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, no, same
from verifier.smt.encode.theory import Theory


def _is_plain(cell: Cell) -> bool:
    type = cell.type
    return type.is_numeric or type.is_instant or type.is_interval or type == STRING or type.name in ("boolean", "void")


def is_identity(type: DataType) -> bool:
    """Whether equal values of this type are identical. Spark sorts a map that it groups by."""
    return not type.is_floating and not type.collation and type.name != "map" and all(map(is_identity, type.parts))


def equal(theory: Theory, left: Cell, right: Cell) -> Term:
    if left.type.is_floating:
        return any_of(same(left.data, right.data), all_of(z3.fpIsZero(left.data), z3.fpIsZero(right.data)))
    if left.number is not None or right.number is not None:
        return same(left.integer, right.integer)
    if _is_plain(left):
        return same(left.data, right.data)
    if left.type.name == "struct":
        return all_of(*(not_distinct(theory, *pair) for pair in _fields(theory, left, right)))
    return same(theory.rank(left), theory.rank(right))


def less(theory: Theory, left: Cell, right: Cell) -> Term:
    if left.type.is_floating:
        # NaN is the greatest.
        return all_of(no(z3.fpIsNaN(left.data)), any_of(z3.fpIsNaN(right.data), z3.fpLT(left.data, right.data)))
    if left.number is not None or right.number is not None:
        return left.integer < right.integer
    if left.type.name in ("boolean", "void"):
        return all_of(no(left.data), right.data)
    if left.type.name == "struct":
        result = FALSE
        for a, b in reversed(_fields(theory, left, right)):
            result = any_of(precedes(theory, a, b), all_of(not_distinct(theory, a, b), result))
        return result
    if _is_plain(left):
        return left.data < right.data
    return theory.rank(left) < theory.rank(right)


def not_distinct(theory: Theory, left: Cell, right: Cell) -> Term:
    """`<=>`, for cells that may be NULL."""
    return any_of(all_of(left.null, right.null), all_of(no(left.null), no(right.null), equal(theory, left, right)))


def precedes(theory: Theory, left: Cell, right: Cell) -> Term:
    """The order with NULL first."""
    return all_of(no(right.null), any_of(left.null, less(theory, left, right)))


def sorts_before(
    theory: Theory, one: Sequence[Cell], other: Sequence[Cell], orders: Sequence[tuple[bool, bool]]
) -> Term:
    """Strictly, by keys of which each is (descending, NULLs first)."""
    result = FALSE
    for a, b, (descending, nulls_first) in reversed(list(zip(one, other, orders, strict=True))):
        by_null = all_of(a.null, no(b.null)) if nulls_first else all_of(no(a.null), b.null)
        by_value = all_of(no(a.null), no(b.null), less(theory, *((b, a) if descending else (a, b))))
        result = any_of(by_null, by_value, FALSE if result is FALSE else all_of(not_distinct(theory, a, b), result))
    return result


def _fields(theory: Theory, left: Cell, right: Cell) -> list[tuple[Cell, Cell]]:
    return [(theory.field(left, i), theory.field(right, i)) for i in range(len(left.type.parts))]
