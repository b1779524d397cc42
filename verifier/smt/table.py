"""The operator table. One entry gives an operator's encoding, its generation and its conformance test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from verifier.ir.forms import Form
from verifier.smt.cells import Cell

if TYPE_CHECKING:
    from verifier.smt.call import Call

Encoding: TypeAlias = Callable[["Call"], Cell | None]
"""None declines a call, which is then an unknown function."""


@dataclass(frozen=True)
class Operator:
    op: str
    encode: Encoding
    forms: tuple[Form, ...]
    limits: str
    """What the model leaves open, for the docs."""


OPERATORS: dict[str, Operator] = {}


def operator(op: str, *forms: Sequence[Form], limits: str = "") -> Callable[[Encoding], Encoding]:
    """Registers the meaning of the Catalyst class `op`, with at least one way to write it."""

    def register(encode: Encoding) -> Encoding:
        written = tuple(replace(form, op=op) for group in forms for form in group)
        if not written or op in OPERATORS:
            raise ValueError(f"{op} needs exactly one entry, and a form for its conformance test")
        OPERATORS[op] = Operator(op, encode, written, limits)
        return encode

    return register
