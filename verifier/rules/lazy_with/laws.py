"""What a lazy definition may be replaced by. That the Scala expression is such a definition, the runs test."""

from collections.abc import Callable

from verifier.ir.trees import Expr, expr
from verifier.ir.types import BOOLEAN, INT
from verifier.rules.law import Law, law, placeholder, predicate

Body = Callable[[Expr], Expr]

_GUARD, _LOW, _HIGH = placeholder("guard", BOOLEAN), placeholder("low", INT), placeholder("high", INT)


def _bound(let: str, ref: str, definition: Expr, body: Body, id: str) -> Expr:
    inside = body(expr(ref, definition.type, fields={"id": id}))
    return expr(let, inside.type, [definition, inside], {"id": id})


def written(definition: Expr, body: Body, id: str = "1") -> Expr:
    return _bound("Let", "LetRef", definition, body, id)


def lazy(definition: Expr, body: Body, id: str = "1") -> Expr:
    return _bound("verifier.rules.LazyWith", "verifier.rules.LazyRef", definition, body, id)


def between(x: Expr) -> Expr:
    return predicate("And", predicate("GreaterThanOrEqual", x, _LOW), predicate("LessThanOrEqual", x, _HIGH))


def _branch(x: Expr) -> Expr:
    return expr("If", INT, [_GUARD, x, _LOW])


def laws() -> list[Law]:
    varying, fixed = placeholder("definition", INT), placeholder("definition", INT, deterministic=True)

    def anything(x: Expr) -> Expr:
        return placeholder("body", INT, x, x)

    def guarded(x: Expr) -> Expr:
        return predicate("And", _GUARD, x)

    return [
        law(
            "a lazy definition means what With does",
            *((written(varying, b), lazy(varying, b)) for b in (anything, between)),
        ),
        law(
            "a definition that is not reached is not evaluated",
            (guarded(written(varying, between)), lazy(varying, lambda x: guarded(between(x)))),
        ),
        law(
            "definitions nest",
            (written(written(varying, _branch), between, "2"), lazy(lazy(varying, _branch), between, "2")),
        ),
        law("a deterministic definition may be inlined", (written(fixed, anything), anything(fixed))),
        law("a definition that is used once may be inlined", (written(varying, _branch), _branch(varying))),
    ]
