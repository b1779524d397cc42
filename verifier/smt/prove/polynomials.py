"""Arithmetic on floats as polynomials over the real numbers, each spelled in one way."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce

from verifier.ir.text import expression_text
from verifier.ir.trees import Expr, expr, literal
from verifier.ir.types import BIGINT, DOUBLE, MOST_DIGITS, DataType
from verifier.smt.encode.cells import NotModelledError

_Polynomial = dict[tuple[Expr, ...], Fraction]
"""Each product of factors, with its coefficient. One of zero stays: its factors may be NULL, or drown the rest."""

_MOST_TERMS = 64
_LARGEST_COEFFICIENT = 10**100
_UNFAILING = {"mode": "LEGACY"}
_CONTINUOUS = ("Coalesce", "Abs", "Greatest", "Least")


class Arithmetic:
    def __init__(self) -> None:
        self.columns: set[str] = set()
        """The ids of the floats that it computes with."""
        self.opaque: list[Expr] = []
        """The parts that it leaves as they are."""

    def spelled(self, e: Expr) -> Expr:
        return self._factor(e) if e.is_column else _cast(_spelling(self._polynomial(e)), e.type)

    def _polynomial(self, e: Expr) -> _Polynomial:
        if e.is_constant and e.value is not None and math.isfinite(e.value):
            return {(): Fraction(str(e.value))}
        if _is_arithmetic(e):
            return self._computed(e)
        if e.op == "AggregateExpression" and _is_linear(e):
            return self._total(e)
        return {(_cast(self._factor(e), DOUBLE),): Fraction(1)}

    def _computed(self, e: Expr) -> _Polynomial:
        first, *rest = map(self._polynomial, e.args)
        match e.op:
            case "Add":
                return _sum([*first.items(), *rest[0].items()])
            case "Subtract":
                return _sum([*first.items(), *_scaled(rest[0], Fraction(-1)).items()])
            case "Multiply":
                return _product(first, rest[0])
            case "Divide":
                return _product(first, _reciprocal(rest[0]))
        return _scaled(first, Fraction(-1)) if e.op == "UnaryMinus" else first

    def _total(self, call: Expr) -> _Polynomial:
        """Only a constant comes out of it: `sum(a + b)` passes over rows that `sum(a)` does not."""
        function, *condition = call.args
        self.opaque += condition
        coefficient, terms = _factored(self._polynomial(function.args[0]))

        def aggregate(op: str, type: DataType, argument: Expr, **fields: str) -> Expr:
            inner = expr(op, type, [argument], {"scalar": "false", **fields}, name=op.lower())
            own = {**call.fields, "resultId": f"{call.fields.get('resultId')} {op}"}
            return _cast(expr(call.op, type, [inner, *condition], own), DOUBLE)

        total: _Polynomial = {(aggregate("Sum", DOUBLE, _spelling(terms), **_UNFAILING),): coefficient}
        if function.op == "Sum":
            return total
        return _product(total, _reciprocal({(aggregate("Count", BIGINT, function.args[0]),): Fraction(1)}))

    def _factor(self, e: Expr) -> Expr:
        """It gives NULL for an error, since it may now be evaluated where a NULL beside it spared it."""
        if e.is_column:
            if e.type.is_floating:
                self.columns.add(e.id)
            return e
        values = _value_positions(e) if e.type.is_floating else set()
        self.opaque += [arg for i, arg in enumerate(e.args) if i not in values]
        args = [self.spelled(arg) if i in values else arg for i, arg in enumerate(e.args)]
        return expr("TryEval", e.type, [e.with_args(args)]) if e.is_scalar else e


def _value_positions(e: Expr) -> set[int]:
    """Of the arguments that move it no more than they move themselves."""
    last = len(e.args) - 1
    by_op = {"If": {1, 2}, "CaseWhen": {*range(1, len(e.args), 2), last}}
    return set(range(len(e.args))) if e.op in _CONTINUOUS else by_op.get(e.op, set())


def _is_arithmetic(e: Expr) -> bool:
    """On floats, or on decimals whose type holds every result exactly."""
    if not e.args or not all(arg.type.is_numeric for arg in e.args):
        return False
    if e.type.is_floating:
        return e.op in ("Add", "Subtract", "Multiply", "Divide", "UnaryMinus", "UnaryPositive", "Cast")
    source = e.args[0].type
    if e.op == "Cast" and not source.is_floating:
        return e.type.scale >= source.scale and e.type.digits - e.type.scale >= source.digits - source.scale
    return e.op in ("Add", "Subtract", "Multiply", "UnaryMinus") and 0 < e.type.precision < MOST_DIGITS


def _is_linear(call: Expr) -> bool:
    """A sum or a mean of floats, or a sum with ten digits to spare."""
    function = call.args[0]
    if call.fields["isDistinct"] == "true" or function.op not in ("Sum", "Average"):
        return False
    source = function.args[0].type
    has_room = function.op == "Sum" and function.type.digits >= source.digits + 9
    return source.is_numeric and (function.type.is_floating or has_room)


def _sum(terms: Iterable[tuple[tuple[Expr, ...], Fraction]]) -> _Polynomial:
    total: _Polynomial = {}
    for factors, coefficient in terms:
        total[factors] = total.get(factors, 0) + coefficient
    if len(total) > _MOST_TERMS:
        raise NotModelledError(f"arithmetic of more than {_MOST_TERMS} terms")
    return total


def _scaled(polynomial: _Polynomial, by: Fraction) -> _Polynomial:
    return {factors: coefficient * by for factors, coefficient in polynomial.items()}


def _product(one: _Polynomial, other: _Polynomial) -> _Polynomial:
    return _sum((tuple(sorted(a + b, key=_rank)), x * y) for a, x in one.items() for b, y in other.items())


def _reciprocal(divisor: _Polynomial) -> _Polynomial:
    coefficient, rest = _factored(divisor)
    [factors, *others] = rest
    parts = [_spelling(rest)] if others or not rest[factors] else factors
    inverses = (expr("Divide", DOUBLE, [literal(1.0, DOUBLE), part], _UNFAILING) for part in parts)
    return {tuple(sorted(inverses, key=_rank)): 1 / coefficient}


def _factored(polynomial: _Polynomial) -> tuple[Fraction, _Polynomial]:
    """Its first coefficient that is not zero, and what that is multiplied by."""
    first = next((polynomial[factors] for factors in _in_order(polynomial) if polynomial[factors]), Fraction(1))
    return first, _scaled(polynomial, 1 / first)


def _rank(factor: Expr) -> tuple[str, int]:
    """By names, since the two sides have other ids."""
    return expression_text(factor).lower(), factor.serial


def _in_order(polynomial: _Polynomial) -> list[tuple[Expr, ...]]:
    return sorted(polynomial, key=lambda factors: [*map(_rank, factors)])


def _spelling(polynomial: _Polynomial) -> Expr:
    def term(factors: tuple[Expr, ...]) -> Expr:
        coefficient = polynomial[factors]
        if coefficient and not Fraction(1, _LARGEST_COEFFICIENT) < abs(coefficient) < _LARGEST_COEFFICIENT:
            raise NotModelledError("arithmetic with constants near the ends of DOUBLE")
        constant = [literal(float(coefficient), DOUBLE)] * (coefficient != 1 or not factors)
        return reduce(lambda a, b: expr("Multiply", DOUBLE, [a, b], _UNFAILING), [*constant, *factors])

    return reduce(lambda a, b: expr("Add", DOUBLE, [a, b], _UNFAILING), map(term, _in_order(polynomial)))


def _cast(e: Expr, type: DataType) -> Expr:
    return e if e.type == type else expr("Cast", type, [e], _UNFAILING)
