"""What `diff` says of one model. report.json holds it field for field."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from verifier.commands.proof_result import Counterexample
from verifier.ir.verdict import Verdict


class ModelStatus(StrEnum):
    """In the order in which reports list them."""

    CHANGED = "changed"
    REMOVED = "removed"
    UNKNOWN = "unknown"
    AFFECTED = "affected"
    """Its own SQL means what it did, and reads something that differs."""
    EQUIVALENT = "equivalent"
    ADDED = "added"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Witness:
    columns: tuple[str, ...]
    """Those that it shows to differ. Empty if it is the rows that do."""
    counterexample: Counterexample


@dataclass(frozen=True)
class Reach:
    """What may differ in a model."""

    rows: bool = False
    columns: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.rows or bool(self.columns)

    def __or__(self, other: Reach) -> Reach:
        return Reach(self.rows or other.rows, tuple(dict.fromkeys((*self.columns, *other.columns))))


@dataclass(frozen=True)
class ModelResult:
    name: str
    path: str
    status: ModelStatus
    verdict: Verdict | None = None
    """`proved` or `bounded`, for the columns that are `same`."""
    bound: int | None = None
    reason: str | None = None
    """Why it is unknown in whole or in part, or why it is changed without a witness."""
    rows_differ: bool = False
    differing: tuple[str, ...] = ()
    same: tuple[str, ...] = ()
    """Together they give the same rows on both sides."""
    undecided: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    retyped: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    reordered: bool = False
    ignored: tuple[str, ...] = ()
    respelled: tuple[str, ...] = ()
    """The columns whose names are in another letter case."""
    witnesses: tuple[Witness, ...] = ()
    affected_by: Mapping[str, Reach] = field(default_factory=dict)
    """By the model upstream in which the difference arises."""
    affects: Mapping[str, Reach] = field(default_factory=dict)
    """By the model downstream."""
    spares: tuple[str, ...] = ()
    """The models downstream that provably do not depend on what differs."""
    allowed: bool = False
    """`--allow` accepts all that was shown to differ."""
    is_open: bool = False
    """Some of it is unknown, and `--allow` does not accept that."""
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    loses_errors: bool = field(default=False, metadata={"internal": True})
    """It is a view, and its old version raises on some input where the new one does not."""
    is_bad_input: bool = field(default=False, metadata={"internal": True})

    @property
    def fails(self) -> bool:
        return self.status in (ModelStatus.CHANGED, ModelStatus.REMOVED) and not self.allowed
