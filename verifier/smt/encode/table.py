"""The operator table. One entry gives an operator's encoding, its generation and its conformance test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from verifier.ir.forms import Form
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell

Encoding: TypeAlias = Callable[[Call], Cell | None]
"""None declines a call, which is then an unknown function."""


@dataclass(frozen=True)
class Operator:
    op: str
    encode: Encoding
    forms: tuple[Form, ...]
    limits: str
    """What the model leaves open, for the docs."""
    fields: frozenset[str]
    """Those that the encoding reads, or that have no bearing on the result."""


OPERATORS: dict[str, Operator] = {}

# A call's type already shows whether precision may be lost.
EVAL_MODE = ("evalMode", "evalContext.evalMode", "evalContext.allowDecimalPrecisionLoss")
FAIL_ON_ERROR = ("failOnError",)


def operator(
    op: str, *forms: Sequence[Form], limits: str = "", fields: Sequence[str] = ()
) -> Callable[[Encoding], Encoding]:
    """Registers the meaning of the Catalyst class `op`, with at least one way to write it."""

    def register(encode: Encoding) -> Encoding:
        written = tuple(replace(form, op=op) for group in forms for form in group)
        if not written or op in OPERATORS:
            raise ValueError(f"{op} needs exactly one entry, and a form for its conformance test")
        OPERATORS[op] = Operator(op, encode, written, limits, frozenset(fields))
        return encode

    return register
