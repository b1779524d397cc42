"""Products and quotients of unknowns. z3 can take minutes on those, so each is a variable until a factor is fixed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

import z3

from verifier.smt.encode.logic import Term

_NAME = re.compile(r"product\d+")


@dataclass(frozen=True, eq=False)
class Product:
    result: Term
    left: Term
    right: Term
    is_quotient: bool

    def translated(self, context: z3.Context) -> Product:
        result, left, right = (term.translate(context) for term in (self.result, self.left, self.right))
        return Product(result, left, right, self.is_quotient)

    @property
    def exact(self) -> Term:
        return self.left / self.right if self.is_quotient else self.left * self.right

    def factor(self, turn: int) -> Term:
        """The one to fix, at the first try and at each later one."""
        return self.right if turn % 2 == 0 else self.result if self.is_quotient else self.left

    def fixed(self, turn: int, value: Term) -> Term:
        """That this factor has the value, and the linear equation that is then left."""
        other = self.factor(turn + 1)
        return z3.And(self.factor(turn) == value, (self.left if self.is_quotient else self.result) == other * value)


class Products:
    def __init__(self) -> None:
        self._by_factors: dict[tuple[int, int, bool], Product] = {}
        self._by_name: dict[str, Product] = {}

    def times(self, left: Term, right: Term) -> Term:
        is_linear = z3.is_rational_value(left) or z3.is_rational_value(right)
        return left * right if is_linear else self._variable(left, right, is_quotient=False)

    def over(self, left: Term, right: Term) -> Term:
        return left / right if z3.is_rational_value(right) else self._variable(left, right, is_quotient=True)

    def _variable(self, left: Term, right: Term, *, is_quotient: bool) -> Term:
        key, name = (left.get_id(), right.get_id(), is_quotient), f"product{len(self._by_name)}"
        if key not in self._by_factors:
            self._by_factors[key] = self._by_name[name] = Product(z3.Real(name), left, right, is_quotient)
        return self._by_factors[key].result

    def within(self, terms: Iterable[Term]) -> list[Product]:
        """Those that the terms depend on, the innermost first."""
        found: set[str] = set()
        pending = list(terms) if self._by_name else []
        while pending:
            # z3 prints a term far faster than Python can walk it.
            for name in set(_NAME.findall(pending.pop().sexpr())) - found:
                found.add(name)
                pending += [self._by_name[name].left, self._by_name[name].right]
        return [product for name, product in self._by_name.items() if name in found]
