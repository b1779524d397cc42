"""Reasons why a proof, though it holds, does not earn a pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from verifier.checks.proving.runs import Runs
from verifier.inputs import settings
from verifier.ir.trees import Plan
from verifier.smt.bounded import vacuity
from verifier.smt.cells import NotModelledError
from verifier.smt.prover import LEAST_BOUND, Proof, Question, find, prove

_OPEN_TO_CHOICE = ("GlobalLimit", "Offset", "Sample", "Window", "Deduplicate")
_SETTLED_AGGREGATES = ("Count", "Min", "Max", "Sum", "Average")


def doubts(runs: Runs, proof: Proof, question: Question) -> Iterator[str]:
    yield from _about_settings(runs)
    yield from _about_emptiness(runs, proof, question)
    if proof.may_raise:
        yield from _about_needless_errors(runs, question)


def _about_settings(runs: Runs) -> Iterator[str]:
    for key in runs.task.differing:
        # The values of a draw follow the partitions.
        if key not in settings.UNDERSTOOD and (runs.leeway.draws or not settings.is_only_about_speed(key)):
            yield f"the sides differ in the setting {key}, whose bearing on answers is not known"
    # The analyzed plan shows what a setting does to an expression, but not how Spark will then run a subquery.
    if runs.task.unusual and any(node.plans for tree in runs.trees for node in tree.nodes()):
        yield f"the bearing of the setting {runs.task.unusual[0]} on subqueries is not known"


def _about_emptiness(runs: Runs, proof: Proof, question: Question) -> Iterator[str]:
    """Spark's own rows settle most of these, and spare the solver."""
    before, size = runs.trees[0], proof.bound or LEAST_BOUND
    unseen = [column for column in (None, *range(len(before.output))) if column not in runs.with_rows]

    def can_give(column: int | None, *, despite_errors: bool) -> bool:
        encode = partial(vacuity.gives, before, question.constraints, size, column, despite_errors)
        return find(encode, question.effort) is not None

    try:
        if None in unseen and proof.verdict == "bounded" and not can_give(None, despite_errors=False):
            yield f"BEFORE gives no row on any table of up to {size} rows"
        for column in unseen if proof.may_raise else ():
            if not can_give(column, despite_errors=False) and can_give(column, despite_errors=True):
                what = "a row" if column is None else f"a value for {runs.columns[0][column].name}"
                yield f"BEFORE raises wherever it would give {what}, which would excuse any rewrite"
    except NotModelledError:
        if None in unseen and runs.has_raised:
            yield "BEFORE gave no row, and raised, on the inputs that were tried, which would excuse any rewrite"


def _about_needless_errors(runs: Runs, question: Question) -> Iterator[str]:
    """Spark drops the division of `a / b > 0 OR true`. So the rewrite must also be right without it."""
    old, new = (f"{execution.plan}/simplified" for execution in (runs.written, runs.after))
    if not runs.spark.simplify(runs.written.plan, old):
        return
    runs.spark.simplify(runs.after.plan, new)
    before, after, *constraints = runs.exported(old, new, *runs.admissible.handles)
    question = replace(
        question, keep_errors=False, seek_lost_errors=False, constraints=runs.admissible.for_proofs(constraints)
    )
    proof = prove(before, after, question)
    if proof.verdict == "unknown":
        question.refuted(proof.witnesses)
        yield "BEFORE has an error that Spark need not raise, and without it the rewrite was not proved"


def unrepeatable(trees: list[Plan]) -> Counter[str]:
    """How often the plans read each written table whose rows could come out otherwise if it were computed again."""
    reads: Counter[str] = Counter()
    for tree in trees:
        shared = {node.fields["cteId"] for node in tree.walk() if node.op == "CTERelationRef"}
        in_ctes = {n for d in tree.walk() if d.op == "CTERelationDef" and d.fields["id"] in shared for n in d.walk()}
        for stored in (node for node in tree.walk() if node.op == "Stored" and _is_open(node)):
            reads[stored.fields["name"].rstrip("_0123456789")] += 1 + (stored in in_ctes)
    return reads


def _is_open(plan: Plan) -> bool:
    aggregates = (e.args[0].op for e in plan.nodes() if e.op == "AggregateExpression")
    return (
        any(node.op in _OPEN_TO_CHOICE for node in plan.walk())
        or any(e.draws for e in plan.nodes())
        or any(op not in _SETTLED_AGGREGATES for op in aggregates)
    )
