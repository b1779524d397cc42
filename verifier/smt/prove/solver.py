"""The one place that calls z3."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace

import z3

from verifier.smt.encode.logic import FALSE, Term, all_of, collectable
from verifier.smt.encode.theory import Theory
from verifier.smt.prove import isolation

_BACKSTOP_SECONDS = 5.0
_GLANCE = 2_000_000


@dataclass(frozen=True)
class Effort:
    """`steps` is z3's own count of work, so the same problem gets the same answer on any machine."""

    steps: int = 400_000
    """Zero for no limit."""
    seconds: float = _BACKSTOP_SECONDS
    """For one question."""
    deadline: float = field(default=math.inf, compare=False)
    """By `time.monotonic`, for all questions together."""

    @property
    def seconds_left(self) -> float:
        """For the next question."""
        return min(self.seconds, self.deadline - time.monotonic())

    @property
    def is_spent(self) -> bool:
        return self.seconds_left <= 0

    def for_one_question(self) -> Effort:
        """A question may take many calls of z3, which then share its time."""
        return replace(self, deadline=time.monotonic() + self.seconds_left)


BRIEF = Effort(150_000, 1.5)
"""For a search, where the next problem is worth more than a hard one."""


class Model:
    def __init__(self, model: z3.ModelRef) -> None:
        self._model = model

    def __call__(self, term: Term) -> Term:
        return self._model.eval(term.translate(self._model.ctx), model_completion=True)

    def partly(self, term: Term, *, complete: bool = False) -> Term:
        """As a term to build on. What the model does not mention stays free, unless it is to be `complete`."""
        return self._model.eval(term.translate(self._model.ctx), model_completion=complete).translate(term.ctx)

    def holds(self, term: Term) -> bool:
        return bool(z3.is_true(self(term)))

    def settles(self, term: Term) -> bool:
        """Whether it holds, whatever the variables are that the model does not mention."""
        return bool(z3.is_true(self._model.eval(term.translate(self._model.ctx))))


@dataclass(frozen=True)
class Answer:
    impossible: bool = False
    model: Model | None = None
    trusted: tuple[str, ...] = ()
    """What `impossible` rests on."""


def solve(theory: Theory, goal: Term, effort: Effort) -> Answer:
    """Looks for a model of the goal. It takes things on trust only if there is a model without."""
    if goal is FALSE:
        return Answer(impossible=True)
    problem = all_of(goal, *theory.facts)
    if (
        not theory.exact
        and _check(problem, replace(effort, steps=effort.steps // 20 or _GLANCE), preprocess=False)[0] == z3.unsat
    ):
        return Answer(impossible=True)
    # A context of its own costs more than most proofs, but makes a model independent of what was solved before.
    context = collectable(z3.Context())
    problem = problem.translate(context)
    result, solver = _check(problem, effort, preprocess=theory.exact)
    if result == z3.unsat:
        return Answer(impossible=True)
    model = Model(solver.model()) if result == z3.sat else None
    needed = {name: switch.translate(context) for name, switch in sorted(theory.trusted.items())}

    def suffices(switches: list[Term]) -> bool:
        return bool(_check(z3.And(problem, *switches), effort, preprocess=theory.exact)[0] == z3.unsat)

    if not needed or not suffices(list(needed.values())):
        return Answer(model=model)
    for name in list(needed):
        if len(needed) > 1 and suffices([switch for other, switch in needed.items() if other != name]):
            del needed[name]
    # The model stays: it is an input on which Spark can show the assumption to be false.
    return Answer(impossible=True, model=model, trusted=tuple(needed))


def _check(problem: Term, effort: Effort, *, preprocess: bool) -> tuple[z3.CheckSatResult, z3.Solver]:
    solver = z3.Solver(ctx=problem.ctx) if preprocess else z3.SimpleSolver(ctx=problem.ctx)
    solver.add(problem)
    return limited(solver, effort), solver


def limited(solver: z3.Solver, effort: Effort, *assumptions: Term) -> z3.CheckSatResult:
    if effort.is_spent:
        return z3.unknown
    solver.set(rlimit=effort.steps, ctrl_c=False)
    # z3's timer thread does not survive a fork.
    if not isolation.is_copy():
        solver.set(timeout=math.ceil(max(effort.seconds_left, 0.001) * 1000))
    try:
        return solver.check(*assumptions)
    except z3.Z3Exception:
        return z3.unknown
