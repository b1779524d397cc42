"""What counts as the same result. By default that is the same values, of the same types, in the same places."""

from __future__ import annotations

import math
from dataclasses import dataclass

from verifier.errors import VerifierError
from verifier.inputs.parsing.names import unquoted


@dataclass(frozen=True)
class Sameness:
    by_name: bool = False
    allow_new_columns: bool = False
    ignore_types: bool = False
    ignore_columns: tuple[str, ...] = ()
    tolerance: float = 0.0
    """Two numbers may be this far apart, or this share of the larger if that is more."""
    only: frozenset[str] | None = None
    """The columns to compare, in lower case. `diff` narrows these down to find the ones that differ."""

    def __post_init__(self) -> None:
        is_number = isinstance(self.tolerance, int | float) and not isinstance(self.tolerance, bool)
        if not (is_number and math.isfinite(self.tolerance) and 0 <= self.tolerance < 1):
            raise VerifierError(f"The tolerance is a number from 0 to below 1, such as 1e-9, not {self.tolerance!r}.")
        if not all(isinstance(name, str) for name in self.ignore_columns):
            raise VerifierError("The columns to ignore are given by their names, as text.")

    def ignores(self, column: str) -> bool:
        return any(unquoted(name).lower() == column.lower() for name in self.ignore_columns)
