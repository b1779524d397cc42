"""Boolean terms. These fold constants and skip z3py's checks, which otherwise take most of a proof's time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import z3

Term: TypeAlias = Any


def collectable(context: z3.Context) -> z3.Context:
    """Any thread may run Python's collector, and free a term while z3 works. z3 must be told, or its heap breaks."""
    z3.Z3_enable_concurrent_dec_ref(context.ref())
    return context


_CONTEXT = collectable(z3.main_ctx())
_RAW = _CONTEXT.ref()
TRUE: Term = z3.BoolVal(True)
FALSE: Term = z3.BoolVal(False)


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def _connect(terms: Iterable[Term], neutral: Term, decisive: Term, make: Any) -> Term:
    kept = []
    for term in terms:
        if term is decisive:
            return decisive
        if term is not neutral:
            kept.append(term)
    if len(kept) < 2:
        return kept[0] if kept else neutral
    return z3.BoolRef(make(_RAW, len(kept), (z3.Ast * len(kept))(*(term.ast for term in kept))), _CONTEXT)


def all_of(*terms: Term) -> Term:
    return _connect(terms, TRUE, FALSE, z3.Z3_mk_and)


def any_of(*terms: Term) -> Term:
    return _connect(terms, FALSE, TRUE, z3.Z3_mk_or)


def no(term: Term) -> Term:
    if term is TRUE or term is FALSE:
        return truth(term is FALSE)
    return z3.BoolRef(z3.Z3_mk_not(_RAW, term.ast), _CONTEXT)


def implies(premise: Term, conclusion: Term) -> Term:
    return any_of(no(premise), conclusion)


def same(left: Term, right: Term) -> Term:
    """Identity: -0.0 is not 0.0, and NaN is NaN."""
    if left.ast.value == right.ast.value:
        return TRUE
    return z3.BoolRef(z3.Z3_mk_eq(_RAW, left.ast, right.ast), _CONTEXT)


def ite(test: Term, yes: Term, otherwise: Term) -> Term:
    if test is TRUE or yes.ast.value == otherwise.ast.value:
        return yes
    if test is FALSE:
        return otherwise
    kinds = (z3.BoolRef, z3.BitVecRef, z3.FPRef, z3.SeqRef, z3.ArithRef, z3.ExprRef)
    kind = next(kind for kind in kinds if isinstance(yes, kind))
    return kind(z3.Z3_mk_ite(_RAW, test.ast, yes.ast, otherwise.ast), _CONTEXT)


def sort_id(term: Term) -> int:
    return int(z3.Z3_get_sort_id(_RAW, z3.Z3_get_sort(_RAW, term.ast)))


def applied(function: Term, args: Sequence[Term]) -> Term:
    ast = z3.Z3_mk_app(_RAW, function.ast, len(args), (z3.Ast * len(args))(*(arg.ast for arg in args)))
    return z3.z3._to_expr_ref(ast, _CONTEXT)


def resized(bits: Term, width: int) -> Term:
    """Sign-extended, or cut to its low bits."""
    extra = width - bits.size()
    return bits if extra == 0 else z3.SignExt(extra, bits) if extra > 0 else z3.Extract(width - 1, 0, bits)


def within(bits: Term, bounds: tuple[int, int]) -> Term:
    """Whether a signed integer of any width lies within the bounds."""
    limit = 1 << bits.size() - 1
    low, high = bounds
    return all_of(TRUE if low <= -limit else bits >= low, TRUE if high >= limit - 1 else bits <= high)
