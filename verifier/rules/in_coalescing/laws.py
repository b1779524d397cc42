"""`x IN A OR x IN B` is `x IN (A ++ B)` for lists of any length, by induction on B.

To the subject, a whole list is a match, a miss, a NULL or an error, just as one placeholder member is.
"""

from verifier.ir.trees import Expr
from verifier.ir.types import BOOLEAN, DataType
from verifier.rules.law import ONE_OF_EACH_EQUALITY, Law, harmless, law, placeholder, predicate


def _either(first: Expr, *rest: Expr) -> Expr:
    return _either(predicate("Or", first, rest[0]), *rest[1:]) if rest else first


def _rewrites(type: DataType) -> dict[str, tuple[Expr, Expr]]:
    x = placeholder("x", type, deterministic=True)
    a, b, m = (placeholder(name, type) for name in "abm")
    safe, other = harmless("safe", type), placeholder("other", BOOLEAN, deterministic=True)

    def among(*members: Expr) -> Expr:
        return predicate("In", x, *members)

    return {
        "x = m is x IN (m)": (predicate("EqualTo", x, m), among(m)),
        "m = x is x IN (m) once x has been evaluated": (
            _either(among(a), predicate("EqualTo", safe, x)),
            among(a, safe),
        ),
        "base: x IN A OR x IN (m) is x IN (A, m)": (_either(among(a), among(m)), among(a, m)),
        "step: x IN A OR x IN (B, m) is (x IN A OR x IN B) OR x IN (m)": (
            _either(among(a), among(b, m)),
            _either(among(a), among(b), among(m)),
        ),
        "a member that cannot raise moves across a deterministic disjunct": (
            _either(among(a), other, among(safe)),
            _either(among(a, safe), other),
        ),
    }


def laws() -> list[Law]:
    by_type = [_rewrites(type) for type in ONE_OF_EACH_EQUALITY]
    return [law(name, *(rewrites[name] for rewrites in by_type)) for name in by_type[0]]
