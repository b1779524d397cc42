"""Meets a goal while changing as little as it can of an assignment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

import z3

from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, collectable
from verifier.smt.search.products import Product, Products
from verifier.smt.search.variables import Assignment, Firmness, Variable

_STEPS = 1_500_000
_MOST_ROUNDS = 200
_LARGEST_FACTOR = 100_000
_MOST_TURNS = 8
"""At fixing a factor of one product."""

_Wishes = dict[int, tuple[Term, Firmness]]
"""Switches, by their ids."""


class Nearest:
    def __init__(
        self, variables: Sequence[Variable], facts: Sequence[Term], safety: Sequence[Term], products: Products
    ) -> None:
        # A context of its own makes a model independent of what was solved before.
        self._context = collectable(z3.Context())
        self._variables, self._products = variables, products
        self._terms = [self._own(variable.term) for variable in variables]
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._solver.set(rlimit=_STEPS, ctrl_c=False)
        self._solver.add(self._own(all_of(*facts)))
        self._made = 0
        self._safety = self._switches(safety, Firmness.SAFETY)
        self._wish = cache(lambda variable, value: self._switch(self._terms[variable] == value))
        self._translated = cache(lambda product: product.translated(self._context))
        self._model: z3.ModelRef | None = None

    def _own(self, term: Term) -> Term:
        return term.translate(self._context)

    def _switch(self, term: Term) -> Term:
        self._made += 1
        switch = z3.Bool(f"switch {self._made}", self._context)
        self._solver.add(z3.Implies(switch, term))
        return switch

    def _switches(self, terms: Sequence[Term], firmness: Firmness) -> _Wishes:
        distinct = {term.get_id(): term for term in terms if term is not TRUE and term is not FALSE}
        switches = [self._switch(self._own(term)) for term in distinct.values()]
        return {switch.get_id(): (switch, firmness) for switch in switches}

    def _value(self, term: Term) -> Term:
        assert self._model is not None
        return self._model.eval(term, model_completion=True)

    def holds(self, term: Term) -> bool:
        """In the last assignment that was found."""
        return bool(z3.is_true(self._value(self._own(term))))

    def meeting(self, goal: Term, start: Assignment, also: Sequence[Term] = ()) -> Assignment | None:
        """It meets as many of `also` as go with the goal, the last ones first."""
        if goal is FALSE:
            return None
        switches = [self._wish(i, value) for i, value in enumerate(start)]
        wishes = {s.get_id(): (s, v.firmness) for s, v in zip(switches, self._variables, strict=True)}
        products = list(map(self._translated, self._products.within([all_of(goal, *also)])))
        self._solver.push()
        try:
            self._solver.add(self._own(goal))
            firm = self._safety | self._switches(also[::-1], Firmness.WANTED)
            aims = [self._own(term) for term in (goal, *also)] if products else []
            if not self._settle(firm) or not self._settle(wishes := wishes | firm, aims, products):
                return None
        finally:
            self._solver.pop()
        return [start[i] if switch.get_id() in wishes else self._found(i) for i, switch in enumerate(switches)]

    def _found(self, variable: int) -> int | bool:
        value = self._value(self._terms[variable])
        return bool(z3.is_true(value)) if z3.is_bool(value) else int(value.as_long())

    def _settle(self, wishes: _Wishes, aims: Sequence[Term] = (), products: Sequence[Product] = ()) -> bool:
        """Takes the least firm of each conflict out of `wishes`, until the aims are met with the true products."""
        turns = Counter[Product]()
        for _ in range(_MOST_ROUNDS):
            conflict = self._conflict([switch for switch, _ in wishes.values()])
            if conflict is None:
                wrong = self._misleading(aims, products)
                if not wrong or any(turns[product] == _MOST_TURNS for product in wrong):
                    return not wrong
                for product in wrong:
                    switch = self._switch(self._fixed(product, turns[product]))
                    wishes[switch.get_id()] = switch, Firmness.FACTOR
                    turns[product] += 1
            elif not conflict:
                return False
            else:
                least = min(wishes[id][1] for id in conflict)
                given_up = [id for id, (_, firmness) in wishes.items() if firmness is least and id in conflict]
                # A factor that is fixed again goes to the end, so each has its turn.
                for id in {Firmness.VALUE: given_up, Firmness.FACTOR: given_up[:1]}.get(least, given_up[-1:]):
                    del wishes[id]
        return False

    def _misleading(self, aims: Sequence[Term], products: Sequence[Product]) -> list[Product]:
        """Those on whose wrong values the model relies. Most belong to rows that are not there."""
        corrected: list[tuple[Term, Term]] = []
        wrong: dict[Product, tuple[Term, Term]] = {}
        for product in products:
            value = self._value(z3.substitute(product.exact, *corrected))
            if not value.eq(self._value(product.result)):
                corrected.append(wrong.setdefault(product, (product.result, value)))
        met = z3.And(*(aim for aim in aims if z3.is_true(self._value(aim))), self._context) if wrong else None

        def breaks(*corrections: tuple[Term, Term]) -> bool:
            return not z3.is_true(self._value(z3.substitute(met, *corrections)))

        if not wrong or not breaks(*corrected):
            return []
        felt = [product for product, correction in wrong.items() if breaks(correction)] or list(wrong)
        # One may be wrong only through its factors.
        causes = map(self._translated, self._products.within(product.result for product in felt))
        return [product for product in causes if not self._value(product.exact).eq(self._value(product.result))]

    def _fixed(self, product: Product, turn: int) -> Term:
        """At first a factor stays what it is. Later ones are plain numbers, which other values are easily fitted to."""
        value = round(self._value(product.factor(turn)).as_fraction(), 2)
        if turn >= _MOST_TURNS // 2 or not 0 < abs(value) < _LARGEST_FACTOR:
            value = 10 ** (turn // 2 % 3)
        return product.fixed(turn, z3.RealVal(value, self._context))

    def _conflict(self, switches: Sequence[Term]) -> set[int] | None:
        """None if there is a model. No switch is to blame if the goal cannot be met, or z3 cannot tell."""
        # z3py's own check would spend more time on its arguments than z3 does on the problem.
        asts = (z3.Ast * len(switches))(*(switch.ast for switch in switches))
        result = z3.Z3_solver_check_assumptions(self._context.ref(), self._solver.solver, len(switches), asts)
        if result == z3.Z3_L_TRUE:
            self._model = self._solver.model()
            return None
        return {switch.get_id() for switch in self._solver.unsat_core()} if result == z3.Z3_L_FALSE else set()
