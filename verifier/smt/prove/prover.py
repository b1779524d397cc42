"""Is `after` a right rewrite of `before`?"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import z3

from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.ir.values import Row
from verifier.ir.verdict import Verdict
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import any_of
from verifier.smt.encode.rows import Encoded
from verifier.smt.encode.theory import Theory
from verifier.smt.prove import isolation, rounding, unbounded, witness
from verifier.smt.prove.any_size import rewrite as any_size
from verifier.smt.prove.any_size.reasoning import QUICK, THOROUGH, Patience
from verifier.smt.prove.bounded import limits, rewrite
from verifier.smt.prove.bounded.coverage import Coverage
from verifier.smt.prove.bounded.reach import reach_of
from verifier.smt.prove.bounded.run import TooLargeError
from verifier.smt.prove.choices import solve_for_every
from verifier.smt.prove.places import separate_calls
from verifier.smt.prove.recorrelation import recorrelated
from verifier.smt.prove.solver import BRIEF, Effort, Model, solve

T = TypeVar("T")

LEAST_BOUND, MOST_BOUND = 2, 20
_MANY_SCANS = 4
_TOO_MANY_SCANS = 6
"""For the slower ways to get anywhere within a limit on z3's steps."""
_LIMITS_CUT = "the two may differ on tables large enough for LIMIT or OFFSET to cut"
_NARROWER = "BEFORE has a nondeterministic result, and AFTER allows only some of its answers"
_UNSORTED = "BEFORE sorts each partition, and AFTER may not sort it so"
ROUNDING = "the floats, which are equal in exact arithmetic, are not rounded further apart than the tolerance"
_NOT_REPRODUCED = "the solver's witness did not reproduce"


@dataclass(frozen=True)
class Proof:
    """Only Spark can refute: a rewrite with witnesses is `unknown` until one of them reproduces."""

    verdict: Verdict
    assumptions: tuple[str, ...] = ()
    reason: str | None = None
    witnesses: tuple[Database, ...] = ()
    bound: int | None = None
    """The size up to which the two agree. It is `unknown` all the same if so few rows say too little."""
    may_raise: bool = False
    """Whether an error of `before` may have excused something."""
    after_may_raise: bool = True
    trusts_declarations: bool = False
    """It rests on an expression's claim to be null-intolerant, which Spark's runs may contradict."""
    timed_out: bool = False


_TIMED_OUT = Proof(Verdict.UNKNOWN, reason="the solver ran out of time", timed_out=True)


def _never(witnesses: Sequence[Database]) -> bool:
    return False


@dataclass(frozen=True)
class Question:
    effort: Effort = Effort()
    keep_errors: bool = False
    """Losing an error is a fault too."""
    seek_lost_errors: bool = False
    """A proof comes with a witness of a lost error, if there is one."""
    intolerant: frozenset[str] = frozenset()
    refuted: Callable[[Sequence[Database]], bool] = _never
    """Asked, with the witnesses so far, before any costly work."""
    bound: int = 0
    """The most rows in a table, where no argument holds for any size. Zero for no such model."""
    constraints: Constraints = field(default_factory=Constraints)
    same_answers: bool = False
    """Where the result is nondeterministic, `after` must allow each answer. Nor may it skip a call that it keeps."""
    exact: bool = True
    """Look again with the exact model, where costly operations left unknown do not settle it."""
    is_large: bool = False
    """Building the terms may outlast the time limit, which only another process can be held to."""
    tolerance: float = 0
    """If it is above zero, the floats of the result may be rounded in other ways."""


def prove(before: Plan, after: Plan, question: Question = Question()) -> Proof:
    if question.tolerance and (proof := _guarded(_up_to_rounding, before, after, question)).verdict.passes:
        return proof
    before, after = recorrelated(before), recorrelated(after)
    constrained = any(table.keys or table.references for table in question.constraints.tables)
    is_complete = unbounded.is_complete(before, after) and not constrained
    has_more_ways = question.exact and not is_complete
    for way in (_row_by_row, partial(_for_any_size, QUICK)) if has_more_ways else ():
        if (proof := _guarded(way, before, after, replace(question, exact=False))).verdict is Verdict.PROVED:
            return proof
    if has_more_ways and question.effort.steps and max(before.scans, after.scans) >= _TOO_MANY_SCANS:
        return proof
    proof = _guarded(_row_by_row, before, after, question)
    if proof.verdict is Verdict.PROVED or (proof.witnesses and is_complete) or question.refuted(proof.witnesses):
        return proof
    is_patient = has_more_ways and not question.effort.steps
    if is_patient and (found := _guarded(partial(_for_any_size, THOROUGH), before, after, question)).verdict.passes:
        return found
    if not question.bound or proof.timed_out:
        return proof
    is_large = not question.effort.steps and max(before.scans, after.scans) >= _MANY_SCANS - 1
    small = _guarded(_up_to_bound, before, after, replace(question, is_large=is_large))
    got_nowhere = small.verdict is Verdict.UNKNOWN and not small.witnesses and not small.bound
    reason = proof.reason if got_nowhere and proof.witnesses else small.reason
    return replace(
        small, reason=reason, witnesses=small.witnesses + proof.witnesses * (small.verdict is Verdict.UNKNOWN)
    )


def _guarded(way: Callable[[Plan, Plan, Question], Proof], before: Plan, after: Plan, question: Question) -> Proof:
    try:
        return way(before, after, question)
    except NotModelledError as error:
        return Proof(Verdict.UNKNOWN, reason=f"not modelled: {error}")
    except z3.Z3Exception as error:
        return Proof(Verdict.UNKNOWN, reason=f"z3 refused the problem: {error}")


def _up_to_rounding(before: Plan, after: Plan, question: Question) -> Proof:
    """One proof for the errors and the NULLs, and one for the numbers."""
    plain = replace(question, tolerance=0)
    plans = [rounding.without_last_round(plan, question.tolerance) for plan in (before, after)]
    exact = list(map(rounding.in_exact_arithmetic, plans))
    if exact == [before, after] or not rounding.leaves_room(plans, question.tolerance):
        return Proof(Verdict.UNKNOWN)
    if (identical := _guarded(partial(_for_any_size, QUICK), before, after, plain)).verdict.passes:
        return identical
    numbers = prove(exact[0], exact[1], replace(plain, keep_errors=False, seek_lost_errors=False))
    if not numbers.verdict.passes:
        return numbers
    rest = prove(rounding.without_floats(plans[0]), rounding.without_floats(plans[1]), plain)
    return combined([rest, replace(numbers, assumptions=(*numbers.assumptions, ROUNDING))])


def _for_any_size(patience: Patience, before: Plan, after: Plan, question: Question) -> Proof:
    effort, is_large = question.effort.for_one_question(), max(before.scans, after.scans) >= _MANY_SCANS
    work = partial(
        any_size.proved, before, after, question.constraints, effort, patience, keep_errors=question.keep_errors
    )
    found = _in_time(work, replace(question, is_large=is_large))
    if found is None:
        return Proof(Verdict.UNKNOWN, reason="no proof for any size was found")
    assumptions = tuple(sorted(found.assumptions))
    proof = Proof(Verdict.PROVED, assumptions, may_raise=found.may_raise, after_may_raise=found.after_may_raise)
    return proof if is_large else replace(proof, witnesses=_objections(before, after, question))


def _objections(before: Plan, after: Plan, question: Question) -> tuple[Database, ...]:
    """The bounded prover's, against a proof for any size. Spark then runs them, as it does any witness."""
    effort = replace(question.effort, steps=BRIEF.steps, seconds=min(question.effort.seconds, BRIEF.seconds))
    glance = replace(question, effort=effort, exact=False, same_answers=False)
    return _guarded(lambda old, new, asked: _on_size(old, new, LEAST_BOUND, asked), before, after, glance).witnesses


def _row_by_row(before: Plan, after: Plan, question: Question) -> Proof:
    goals = list(unbounded.goals(*separate_calls(before, after, same_streams=question.same_answers)))
    return combined(
        [
            _decide(partial(unbounded.encode, goal, question.constraints, question.same_answers), question)
            for goal in goals
        ]
    )


def _up_to_bound(before: Plan, after: Plan, question: Question) -> Proof:
    """From one row upward, so that a witness is the smallest. If a size is too hard, the one before stands."""
    if not any(node.op == "Slot" for plan in (before, after) for node in plan.walk()):
        return _on_size(before, after, 1, question)
    held: list[Proof] = []
    wanted = question.bound
    while True:
        for size in range(len(held) + 1, wanted + 1):
            proof = _on_size(before, after, size, question)
            if proof.verdict is not Verdict.PROVED and (proof.witnesses or size <= LEAST_BOUND):
                return proof
            if proof.verdict is not Verdict.PROVED:
                break
            held.append(proof)
        proof = replace(combined(held), verdict=Verdict.BOUNDED, bound=len(held))
        if (checked := _in_time(partial(_shortfalls, before, after, len(held), question), question)) is None:
            return _TIMED_OUT
        if (shortfall := next(iter(checked), None)) is None:
            return proof
        if not shortfall.raises_bound or len(held) < wanted:
            remedy = f" (it takes --bound {shortfall.rows:.0f})" * (wanted < shortfall.rows <= MOST_BOUND)
            reason = f"tables of up to {len(held)} rows do not reach {shortfall.place}{remedy}"
            return replace(proof, verdict=Verdict.UNKNOWN, assumptions=(), reason=reason)
        wanted = int(shortfall.rows)


def _on_size(before: Plan, after: Plan, size: int, question: Question) -> Proof:
    goal = rewrite.Goal(before, after, size, question.constraints)
    try:
        return _holds(goal, replace(question, seek_lost_errors=question.seek_lost_errors and size == 1))
    except TooLargeError as error:
        return Proof(Verdict.UNKNOWN, reason=f"not modelled: {error}")


@dataclass(frozen=True)
class _Shortfall:
    place: str
    rows: float = math.inf
    raises_bound: bool = False


def _shortfalls(before: Plan, after: Plan, size: int, question: Question) -> list[_Shortfall]:
    shortfall = _shortfall(before, after, size, replace(question, effort=question.effort.for_one_question()))
    return [shortfall] if shortfall else []


def _shortfall(before: Plan, after: Plan, size: int, question: Question) -> _Shortfall | None:
    """A place that tables of this size do not reach."""
    plans, checked = (before, after), question.constraints.columns
    scaled = next(iter(limits.scaled_down(plans, size)), {}) if question.same_answers else {}
    reaches = {plan: reach_of(plan, other, checked) for plan, other in (plans, plans[::-1])}
    needs = [pair for plan in plans for pair in (reaches[plan].rows | limits.rows_needed(plan, scaled)).items()]
    place, rows = max(needs, key=lambda need: need[1], default=("", 0))
    if rows > size:
        return _Shortfall(place, rows)
    coverages = [Coverage(p, reach, question.constraints, scaled, question.effort) for p, reach in reaches.items()]
    if not question.same_answers:
        return next((_Shortfall(missed) for coverage in coverages if (missed := coverage.missed(size))), None)
    for coverage in coverages:
        place, rows = coverage.rows_needed(size)
        if rows > size:
            return _Shortfall(place, rows, raises_bound=rows < math.inf)
    return None


def _holds(goal: rewrite.Goal, question: Question) -> Proof:
    def decided(goal: rewrite.Goal, question: Question = question) -> Proof:
        return _decide(partial(rewrite.encode, goal), question)

    proof, plans = decided(goal), (goal.before, goal.after)
    others = [(replace(goal, as_one_partition=True), _UNSORTED)] * rewrite.ends_in_sort_by(goal.before)
    if question.same_answers and limits.has_limits(plans):
        scaled = [replace(goal, limits=amounts) for amounts in limits.scaled_down(plans, goal.size)]
        others += [(other, _LIMITS_CUT) for other in scaled]
        others += [(replace(g, before=g.after, after=g.before, rows_only=True), _NARROWER) for g in scaled or [goal]]
    for other, reason in others if proof.verdict is Verdict.PROVED else ():
        result = decided(other, replace(question, seek_lost_errors=False, keep_errors=False))
        if result.verdict is not Verdict.PROVED:
            return replace(result, reason=reason if result.witnesses else result.reason)
    return proof


def find(encode: Callable[[Theory], Encoded], effort: Effort) -> tuple[Database, ...] | None:
    """Tables on which the encoded goal may hold. None if there are none."""
    proof = _decide(encode, Question(effort))
    return None if proof.verdict is Verdict.PROVED else proof.witnesses


def combined(proofs: list[Proof]) -> Proof:
    """The weakest of them, with the assumptions and witnesses of all."""
    weakest = min(proofs, key=lambda proof: proof.verdict.strength)
    assumptions = sorted({assumption for proof in proofs for assumption in proof.assumptions})
    witnesses = tuple(found for proof in proofs for found in proof.witnesses)
    return replace(
        weakest,
        may_raise=any(proof.may_raise for proof in proofs),
        after_may_raise=any(proof.after_may_raise for proof in proofs),
        assumptions=() if weakest.verdict is Verdict.UNKNOWN else tuple(assumptions),
        witnesses=witnesses,
        trusts_declarations=any(proof.trusts_declarations for proof in proofs),
    )


def _decide(encode: Callable[[Theory], Encoded], question: Question) -> Proof:
    """First with the costly operations left unknown, which settles most rewrites, and then exactly."""
    look = partial(_look, encode, question)
    rough, is_approximate = _in_time(partial(look, exact=False), question) or (_TIMED_OUT, True)
    if (
        rough.verdict is Verdict.PROVED
        or (rough.witnesses and not is_approximate)
        or not question.exact
        or question.refuted(rough.witnesses)
    ):
        return rough
    exact, _ = isolation.isolated(partial(look, exact=True), question.effort.seconds_left) or (_TIMED_OUT, True)
    return exact if exact.verdict is Verdict.PROVED else replace(exact, witnesses=exact.witnesses + rough.witnesses)


def _in_time(work: Callable[[], T], question: Question) -> T | None:
    """None if it ran out."""
    return isolation.isolated(work, question.effort.seconds_left) if question.is_large else work()


def _look(encode: Callable[[Theory], Encoded], question: Question, *, exact: bool) -> tuple[Proof, bool]:
    """And whether something was left unknown that the exact model knows."""
    theory = Theory(exact=exact, intolerant=question.intolerant)
    return _attempt(theory, encode, replace(question, effort=question.effort.for_one_question())), theory.approximated


def _attempt(theory: Theory, encode: Callable[[Theory], Encoded], question: Question) -> Proof:
    encoded = encode(theory)
    goal = any_of(encoded.violation, encoded.loses_error) if question.keep_errors else encoded.violation
    answer = solve_for_every(theory, goal, encoded.choices, question.effort)
    seek = answer.impossible and question.seek_lost_errors
    models = answer.model, solve(theory, encoded.loses_error, Effort()).model if seek else None
    witnesses = tuple(_database(theory, model, encoded) for model in models if model is not None)
    if answer.impossible:
        return Proof(
            Verdict.PROVED,
            tuple(sorted({*theory.assumptions, *answer.trusted})),
            witnesses=witnesses,
            may_raise=encoded.may_raise,
            after_may_raise=encoded.after_may_raise,
            trusts_declarations=bool(answer.trusted),
        )
    if not witnesses:
        return _TIMED_OUT
    unknowns = f" (not modelled: {', '.join(sorted(theory.uninterpreted))})" if theory.uninterpreted else ""
    return Proof(Verdict.UNKNOWN, reason=_NOT_REPRODUCED + unknowns, witnesses=witnesses)


def _database(theory: Theory, model: Model, encoded: Encoded) -> Database:
    tables: defaultdict[str, tuple[Row, ...]] = defaultdict(tuple)
    for name, present, cells in (*encoded.tables, *theory.hole_values):
        if model.holds(present):
            tables[name] += (tuple(witness.read(theory, model, cell) for cell in cells),)
    return dict(tables)
