"""A condition that is null-intolerant in a column implies IS NOT NULL, wherever a failed condition drops the row."""

from verifier.ir.trees import Expr, Plan, column, expr, join, literal, table, where
from verifier.ir.types import BOOLEAN, INT, DataType
from verifier.rules.law import Law, placeholder, predicate

_A, _B = column("a", INT), column("b", INT)
_LEFT, _RIGHT = table("t", [_A]), table("u", [_B])


def _intolerant(name: str, type: DataType, *args: Expr) -> Expr:
    """Any function that is NULL when an argument is."""
    result = placeholder(name, type, *args, deterministic=True)
    for arg in args:
        result = expr("If", type, [predicate("IsNull", arg), literal(None, type), result])
    return result


def _not_null(tested: Expr, source: Plan) -> Plan:
    return where(predicate("IsNotNull", tested), source)


def below_join(kind: str, *, left: bool) -> tuple[Plan, Plan]:
    condition = predicate(
        "And", placeholder("other", BOOLEAN, _A, _B, deterministic=True), _intolerant("p", BOOLEAN, _A, _B)
    )
    sides = (_not_null(_A, _LEFT), _RIGHT) if left else (_LEFT, _not_null(_B, _RIGHT))
    return join(kind, _LEFT, _RIGHT, condition), join(kind, *sides, condition)


def laws() -> list[Law]:
    def in_filter(condition: Expr) -> tuple[Plan, Plan]:
        return where(condition, _LEFT), where(predicate("And", predicate("IsNotNull", _A), condition), _LEFT)

    inner = _intolerant("f", INT, _A)
    return [
        Law(
            "an intolerant conjunct implies IS NOT NULL",
            (in_filter(predicate("And", placeholder("other", BOOLEAN, _A), _intolerant("p", BOOLEAN, _A))),),
        ),
        Law(
            "intolerance composes",
            (in_filter(_intolerant("p", BOOLEAN, inner)), in_filter(predicate("IsNotNull", inner))),
        ),
        Law(
            "it moves to the left of an inner, semi or right outer join",
            tuple(below_join(kind, left=True) for kind in ("Inner", "LeftSemi", "RightOuter")),
        ),
        Law(
            "it moves to the right of an inner, semi, anti or left outer join",
            tuple(below_join(kind, left=False) for kind in ("Inner", "LeftSemi", "LeftAnti", "LeftOuter")),
        ),
    ]
