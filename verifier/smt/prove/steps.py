"""Proves a rule's step by the expressions that it changed, each once up to the names of its columns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from verifier.ir.trees import Expr, Plan, column, project, table
from verifier.ir.verdict import Verdict
from verifier.smt.encode.fields import unknown_fields
from verifier.smt.encode.rows import TRANSPARENT
from verifier.smt.encode.table import OPERATORS
from verifier.smt.prove.nodes import never_null
from verifier.smt.prove.prover import Proof, Question, combined, prove
from verifier.smt.prove.solver import Effort

_EVALUATING = ("Project", "Filter", "Join", "Aggregate", "Sort", "Window", "Generate")
"""They give the same rows, in the same order, if each of their expressions gives the same values."""
_HOLDERS = ("Alias", "SortOrder", "AggregateExpression", "WindowExpression", "Count", "Sum", "Min", "Max", "Explode")

_Change = tuple[Expr, Expr, Plan]
"""An expression, what took its place, and the node that holds it."""


class _NotLocalError(Exception):
    pass


def prove_step(before: Plan, after: Plan, question: Question) -> Proof:
    """A rewrite that is right only where it stands, or that moves a node, is proved as a whole."""
    return prove_expressions(before, after, question) or prove(before, after, question)


def prove_expressions(before: Plan, after: Plan, question: Question) -> Proof | None:
    """None unless the step only replaces expressions, and each is proved by itself."""
    try:
        changes = list(_changes(before, after))
    except _NotLocalError:
        return None
    proofs = [Proof(Verdict.PROVED, after_may_raise=False)]
    for change in changes:
        asked = replace(question.effort, deadline=math.inf), question.keep_errors, question.intolerant
        proofs.append(_proved_once(*_renamed(*change), *asked))
        if proofs[-1].verdict is not Verdict.PROVED or proofs[-1].witnesses:
            return None
    return combined(proofs)


@lru_cache(maxsize=8192)
def _proved_once(before: Plan, after: Plan, effort: Effort, keep_errors: bool, intolerant: frozenset[str]) -> Proof:
    """By the solver's first look. The exact model is for the whole step, where it can give a witness too."""
    return prove(before, after, Question(effort, keep_errors, intolerant=intolerant, exact=False))


def _bare(plan: Plan) -> Plan:
    return _bare(plan.children[0]) if plan.op in TRANSPARENT and not unknown_fields(plan) else plan


def _changes(before: Plan, after: Plan) -> Iterator[_Change]:
    if before is after:
        return
    if _columns(before) != _columns(after):
        raise _NotLocalError
    before, after = _bare(before), _bare(after)
    if _layout(before) != _layout(after) or _columns(before) != _columns(after) or unknown_fields(before):
        raise _NotLocalError
    for children in zip(before.children, after.children, strict=True):
        yield from _changes(*children)
    # How often a nondeterministic call is made, and on which rows, depends on all that stands around it.
    if any(e.is_nondeterministic for e in (*before.expressions, *after.expressions)):
        raise _NotLocalError
    pairs = [(old, new) for old, new in zip(before.expressions, after.expressions, strict=True) if old is not new]
    if pairs and (before.op not in _EVALUATING or not all(map(_reads_only_plain_keys, (before, after)))):
        raise _NotLocalError
    changes = [change for old, new in pairs for change in _innermost(old, new, before)]
    # A condition that gains a conjunct need only be true on the same rows, and may turn from NULL to false.
    if any(new is after.condition and new.op == "And" for _, new, _ in changes):
        raise _NotLocalError
    yield from changes


def _reads_only_plain_keys(node: Plan) -> bool:
    """Outside its calls, an aggregate may only repeat its keys as they are written."""

    def read(e: Expr) -> set[str]:
        return {e.id} if e.is_column else set() if e.op == "AggregateExpression" else set().union(*map(read, e.args))

    keys, results = (node.parts.get(name, ()) for name in ("groupingExpressions", "aggregateExpressions"))
    return all(key.is_column for key in keys) and all(read(e) <= {key.id for key in keys} for e in results)


def _columns(plan: Plan) -> list[object]:
    return [(c.id, c.type) for c in plan.output]


def _layout(plan: Plan) -> object:
    return plan.op, plan.fields, len(plan.children), {name: len(p) for name, p in plan.parts.items()}, repr(plan.rows)


def _innermost(old: Expr, new: Expr, node: Plan) -> Iterator[_Change]:
    is_same_call = (old.op, old.type, old.fields, old.plans) == (new.op, new.type, new.fields, new.plans)
    is_alike = is_same_call and [arg.type for arg in old.args] == [arg.type for arg in new.args]
    differing = [(a, b) for a, b in zip(old.args, new.args, strict=False) if a is not b]
    # Where several operands of a scalar changed, they may only have been regrouped.
    if is_alike and differing and _passes_errors_on(old) and (len(differing) == 1 or not old.is_scalar):
        for a, b in differing:
            yield from _innermost(a, b, node)
    elif all(e.is_scalar and not e.plans and e.op != "OuterReference" for root in (old, new) for e in root.walk()):
        yield old, new, node
    else:
        raise _NotLocalError


def _passes_errors_on(e: Expr) -> bool:
    """If it swallowed an operand's error, a rewrite that only loses that error would change its value."""
    is_known = e.op in (*OPERATORS, *_HOLDERS) and not unknown_fields(e)
    return is_known and e.op != "TryEval" and e.fields.get("mode") != "TRY" and "folded" not in e.fields


def _renamed(old: Expr, new: Expr, node: Plan) -> tuple[Plan, Plan]:
    """The two over a table of their own. A column that `node` does not get stays unknown to it, and stops the proof."""
    given = {(c.id, c.type) for child in node.children for c in child.output}
    columns: dict[str, Expr] = {}

    def rename(e: Expr) -> Expr:
        if e.is_column and (e.id, e.type) in given and e.id not in columns:
            nullable = not any(never_null(child, e.id) for child in node.children)
            columns[e.id] = column(f"c{len(columns)}", e.type, nullable=nullable)
        return columns[e.id] if e.is_column and (e.id, e.type) in given else e

    old, new = old.transformed(rename), new.transformed(rename)
    source = table("t", list(columns.values()))
    return project([old], source), project([new], source)
