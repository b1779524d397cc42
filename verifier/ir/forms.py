"""Ways to write an operator in SQL. Generation and the conformance test both follow from them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from verifier.ir.types import DataType


@dataclass(frozen=True, slots=True)
class Form:
    template: str
    """SQL with `{0}`, `{1}`... for the arguments."""
    args: tuple[DataType, ...]
    result: DataType
    op: str = ""
    """The Catalyst class that it is written for."""
    exact: bool = True
    """False where the model leaves some results open."""
    since: tuple[int, int] = (3, 5)
    modelled: bool = True
    """False for a function from Spark's registry."""

    @property
    def function(self) -> str:
        """Its name, if it is written as a call."""
        return self.template.partition("(")[0]

    def sql(self, *args: str) -> str:
        return self.template.format(*args)


def forms(
    template: str,
    types: Iterable[DataType],
    signature: tuple[DataType | None, ...],
    result: DataType | None = None,
    *,
    exact: bool = True,
    since: tuple[int, int] = (3, 5),
) -> list[Form]:
    """One form for each of `types`, which stands in for every None in `signature` and `result`."""
    return [
        Form(
            template,
            tuple(arg or t for arg in signature),
            result or t,
            exact=exact and not t.collation,
            since=max(since, (4, 0)) if t.collation else since,
        )
        for t in types
    ]


T = None
"""The type variable of `forms`."""
