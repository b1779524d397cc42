"""Laws: rewrites over placeholders that stand for any expression."""

from __future__ import annotations

from dataclasses import dataclass

from verifier.ir.trees import Expr, Plan, expr, project, table
from verifier.ir.types import BOOLEAN, DOUBLE, INT, LOWERCASE_STRING, STRING, DataType

ONE_OF_EACH_EQUALITY = (INT, DOUBLE, STRING, LOWERCASE_STRING)
"""Identity, IEEE's, bytes, and an unknown equivalence, which stands for every other type."""


@dataclass(frozen=True)
class Law:
    name: str
    rewrites: tuple[tuple[Plan, Plan], ...]
    """Each (before, after) must be proved."""


def law(name: str, *rewrites: tuple[Expr, Expr]) -> Law:
    source = table("t", [])
    return Law(name, tuple((project([before], source), project([after], source)) for before, after in rewrites))


def placeholder(name: str, type: DataType, *args: Expr, deterministic: bool = False) -> Expr:
    """Any function of `args`: it may be NULL, raise or, unless told otherwise, be nondeterministic."""
    return expr(f"placeholder {name}", type, args, {} if deterministic else {"place": name})


def harmless(name: str, type: DataType) -> Expr:
    """Any expression that is deterministic and never raises."""
    return expr("TryEval", type, [placeholder(name, type, deterministic=True)])


def predicate(op: str, *args: Expr) -> Expr:
    return expr(op, BOOLEAN, args)
