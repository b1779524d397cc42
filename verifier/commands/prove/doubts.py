"""Reasons why a proof, though it holds, does not earn a pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from verifier.commands.prove import membership, staging
from verifier.commands.prove.runs import PairRuns
from verifier.inputs import settings
from verifier.ir.text import expression_text, plan_text
from verifier.ir.trees import Expr, Plan
from verifier.ir.verdict import Verdict
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.prove.bounded import vacuity
from verifier.smt.prove.prover import LEAST_BOUND, Proof, Question, find, prove

_CONDITIONALS = ("If", "CaseWhen", "Coalesce", "NaNvl")


def doubts(runs: PairRuns, proof: Proof, question: Question) -> Iterator[str]:
    yield from _about_settings(runs)
    if runs.task.assumptions and not runs.admissible.all_have_valid_rows:
        yield "no row was found that meets the assumptions"
    yield from staging.doubts(runs.trees, runs.task)
    if any(e.op == "Clock" and e.fields["source"] == "now" for tree in runs.trees for e in tree.nodes()):
        yield "Spark reads the clock anew for each 'now', and not when the query starts"
    old, new = map(_calls_that_see_layout, runs.trees)
    if moved := (old - new) + (new - old):
        yield f"{next(iter(moved))[0]} depends on how rows are stored or joined, and the sides differ in that"
    if runs.joins_sorted_rows:
        yield "AFTER evaluates a subquery on sorted rows. Spark makes a join of that, which need not keep their order"
    if not any(_failing_constants(runs.trees[0])) and (constant := next(_failing_constants(runs.trees[1]), None)):
        yield f"{expression_text(constant)} raises, and only CASE or IF keeps Spark from evaluating a constant"
    yield from _about_emptiness(runs, proof, question)
    if proof.may_raise:
        yield from _about_needless_errors(runs, question)
    yield from _about_membership(runs, question)


def _about_settings(runs: PairRuns) -> Iterator[str]:
    for key in runs.task.differing:
        # The values of a nondeterministic call follow the partitions.
        is_known = key in settings.UNDERSTOOD and not runs.task.is_blind
        if not is_known and (runs.tolerance.nondeterministic or not settings.is_only_about_speed(key)):
            yield f"the sides differ in the setting {key}, whose bearing on answers is not known"
    # The analyzed plan shows what a setting does to an expression, but not how Spark will then run a subquery.
    if runs.task.unusual and any(node.plans for tree in runs.trees for node in tree.nodes()):
        yield f"the bearing of the setting {runs.task.unusual[0]} on subqueries is not known"


def _calls_that_see_layout(tree: Plan) -> Counter[tuple[str, tuple[str, ...]]]:
    """Each call whose value follows the order, the partitions or the files of its rows, with what decides those."""
    return Counter(
        (e.name or e.op, layout)
        for node in tree.walk()
        for root in node.expressions
        for e in root.walk()
        if e.fields.get("place") and ("unseeded" not in e.fields or e.op.startswith("InputFile"))
        if (layout := _layout(node))
    )


def _layout(plan: Plan) -> tuple[str, ...]:
    """Any change beneath a join can change its strategy."""
    nodes = list(plan.walk())
    joins = [f"{plan_text(node)} {node.fields['hint']}" for node in nodes if node.op == "Join"]
    hints = [node.fields["hints"] for node in nodes if node.op == "ResolvedHint" and joins]
    return (*joins, *hints, *(node.op for node in nodes if node.op == "Stored"))


def evaluated_early(plan: Plan) -> Iterator[Expr]:
    """All that no CASE or IF keeps Spark from evaluating ahead of its turn, as it does in folding a constant."""
    pending = [root for node in plan.walk() for root in node.expressions]
    while pending:
        e = pending.pop()
        yield e
        if e.op != "TryEval":
            pending += e.args[:1] if e.op in _CONDITIONALS else e.args


def _failing_constants(plan: Plan) -> Iterator[Expr]:
    return (e for e in evaluated_early(plan) if e.fields.get("folded") == "error")


def _about_emptiness(runs: PairRuns, proof: Proof, question: Question) -> Iterator[str]:
    """Spark's own rows settle most of these, and spare the solver."""
    before, size = runs.trees[0], proof.bound or LEAST_BOUND
    unseen = runs.never_given

    def can_give(column: int | None, *, despite_errors: bool) -> bool:
        encode = partial(vacuity.gives, before, question.constraints, size, column, despite_errors)
        return find(encode, question.effort) is not None

    try:
        if None in unseen and proof.verdict is Verdict.BOUNDED and not can_give(None, despite_errors=False):
            yield f"BEFORE gives no row on any table of up to {size} rows"
        for column in unseen if proof.may_raise else ():
            if not can_give(column, despite_errors=False) and can_give(column, despite_errors=True):
                what = "a row" if column is None else f"a value for {runs.columns[0][column].name}"
                yield f"BEFORE raises wherever it would give {what}, which would excuse any rewrite"
    except NotModelledError:
        if None in unseen and runs.has_raised:
            yield "BEFORE gave no row, and raised, on the inputs that were tried, which would excuse any rewrite"


def _about_needless_errors(runs: PairRuns, question: Question) -> Iterator[str]:
    """Spark drops the division of `a / b > 0 OR true`. So the rewrite must also be right without it."""
    old, new = runs.executor.new_handle(), runs.executor.new_handle()
    if not runs.executor.spark.simplify(runs.before.plan, old):
        return
    runs.executor.spark.simplify(runs.after.plan, new)
    before, after, *constraints = runs.exported(old, new, *runs.admissible.handles)
    if not _also_holds(before, after, replace(question, constraints=runs.admissible.for_proofs(constraints))):
        yield "BEFORE has an error that Spark need not raise, and without it the rewrite was not proved"


def _about_membership(runs: PairRuns, question: Question) -> Iterator[str]:
    if not any(e.op == "InSubquery" for tree in runs.trees for e in tree.nodes()):
        return
    before, after = map(membership.with_null_as_false, runs.trees)
    if (before, after) != runs.trees and not _also_holds(before, after, question):
        yield "Spark gives false for an IN subquery whose value is NULL, and with that the rewrite was not proved"


def _also_holds(before: Plan, after: Plan, question: Question) -> bool:
    """If not, its witnesses are tried on the pair itself."""
    proof = prove(before, after, replace(question, keep_errors=False, seek_lost_errors=False))
    if proof.verdict is Verdict.UNKNOWN:
        question.refuted(proof.witnesses)
    return proof.verdict is not Verdict.UNKNOWN
