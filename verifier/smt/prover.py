"""Is `after` a right rewrite of `before`?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from verifier.ir.case import Database
from verifier.ir.trees import Plan
from verifier.ir.values import Row
from verifier.smt import unbounded, witness
from verifier.smt.cells import NotModelledError
from verifier.smt.logic import any_of
from verifier.smt.places import separate_draws
from verifier.smt.solver import Effort, Model, solve
from verifier.smt.theory import Theory
from verifier.smt.unbounded import Encoded


@dataclass(frozen=True)
class Proof:
    """Only Spark can refute: a rewrite with witnesses is `unknown` until one of them reproduces."""

    verdict: str
    """`proved`, `bounded` or `unknown`."""
    assumptions: tuple[str, ...] = ()
    reason: str | None = None
    witnesses: tuple[Database, ...] = ()
    bound: int | None = None


@dataclass(frozen=True)
class Question:
    effort: Effort = Effort()
    keep_errors: bool = False
    """Losing an error is a fault too."""
    intolerant: frozenset[str] = frozenset()


def prove(before: Plan, after: Plan, question: Question = Question()) -> Proof:
    if [c.type for c in before.output] != [c.type for c in after.output]:
        return Proof("unknown", reason="the types of the result differ")
    try:
        goals = list(unbounded.goals(*separate_draws(before, after)))
        return combined([decide(lambda theory, goal=goal: unbounded.encode(theory, goal), question) for goal in goals])  # type: ignore[misc]
    except NotModelledError as error:
        return Proof("unknown", reason=f"not modelled: {error}")


def combined(proofs: list[Proof]) -> Proof:
    """The weakest of them, with the assumptions and witnesses of all."""
    weakest = min(proofs, key=lambda proof: ("unknown", "bounded", "proved").index(proof.verdict))
    assumptions = sorted({assumption for proof in proofs for assumption in proof.assumptions})
    witnesses = tuple(found for proof in proofs for found in proof.witnesses)
    return replace(weakest, assumptions=() if weakest.verdict == "unknown" else tuple(assumptions), witnesses=witnesses)


def decide(encode: Callable[[Theory], Encoded], question: Question) -> Proof:
    """First with the costly operations left unknown, which settles most rewrites, and then exactly."""
    witnesses: list[Database] = []
    for exact in (False, True):
        theory = Theory(exact=exact, intolerant=question.intolerant)
        encoded = encode(theory)
        goal = any_of(encoded.violation, encoded.loses_error) if question.keep_errors else encoded.violation
        answer = solve(theory, goal, question.effort)
        if answer.model is not None:
            witnesses.insert(0, _database(theory, answer.model, encoded))
        if answer.impossible:
            assumptions = tuple(sorted({*theory.assumptions, *answer.trusted}))
            return Proof("proved", assumptions, witnesses=tuple(witnesses[:1] if answer.model else ()))
        if answer.model is not None and not theory.approximated:
            break
    reason = "the solver ran out of time" if answer.model is None else "the solver's witness did not reproduce"
    if answer.model is not None and theory.uninterpreted:
        reason += f" (not modelled: {', '.join(sorted(theory.uninterpreted))})"
    return Proof("unknown", reason=reason, witnesses=tuple(witnesses))


def _database(theory: Theory, model: Model, encoded: Encoded) -> Database:
    tables: defaultdict[str, tuple[Row, ...]] = defaultdict(tuple)
    for name, present, cells in encoded.tables:
        if model.holds(present):
            tables[name] += (tuple(witness.read(theory, model, cell) for cell in cells),)
    return dict(tables)
