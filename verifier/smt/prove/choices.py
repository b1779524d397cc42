"""A rewrite is wrong only if it is wrong whatever `before` chooses where SQL leaves it a choice."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from verifier.smt.encode.logic import Term, all_of, no
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.solver import Answer, Effort, solve

_MOST_TRIES = 40


def solve_for_every(theory: Theory, goal: Term, choices: Sequence[tuple[Term, Term]], effort: Effort) -> Answer:
    """Each choice comes with a first value. Values that defeat a model are added, until none does or none is left."""
    if not choices:
        return solve(theory, goal, effort)
    # The facts are true of any values, so each try has its own instance of them.
    problem = all_of(goal, *theory.facts)
    free = [(choice, z3.Const(f"any {choice}", choice.sort())) for choice, _ in choices]
    open_goal = z3.substitute(goal, *free)
    tries = [z3.substitute(problem, *choices)]
    for _ in range(_MOST_TRIES):
        answer = solve(theory, all_of(*tries), effort)
        if answer.impossible or answer.model is None:
            return answer
        rescue = solve(Theory(exact=theory.exact), no(answer.model.partly(open_goal)), effort).model
        if rescue is None:
            return answer
        another = z3.substitute(problem, *((choice, rescue.partly(value, complete=True)) for choice, value in free))
        if any(another.eq(tried) for tried in tries):
            return answer
        tries.append(another)
    return Answer()
