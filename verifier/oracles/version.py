"""The same case on another Spark, or under other settings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from verifier.ir.case import Settings
from verifier.ir.trees import Plan
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.tolerance import pushes_to_scans
from verifier.oracles.compare.twin import Twin, Way
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.oracle import Mismatch, Oracle
from verifier.oracles.subject import Peer, Scope
from verifier.oracles.trial import Trial
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Setup

_MOST_IN_A_CASE = 3

_Argument = tuple[tuple[str, str, int], str | None]
"""A function's class and name, and a position, with the constant there, if it is one."""


@dataclass(frozen=True)
class VersionOracle(Oracle):
    name = "version"
    needs_plan = False

    old: Peer
    way: Way
    errors: tuple[str | None, str | None]
    """What the old side and the new side raise."""
    remedy: Settings = ()
    """The settings, of those that differ between the two, that restore the old answer."""
    also_unoptimized: bool = False
    """It must show without the optimizer too. For a patch, the other oracles judge what its rules change."""
    needs_rows: bool = False
    """Its error comes of the rows. A smaller query that raises as Spark folds a constant would not show which."""
    texts: frozenset[_Argument] = frozenset()
    """The strings that a user's query gives to functions. With another format, it is another change."""

    @classmethod
    def find(cls, trial: Trial) -> Iterator[Mismatch]:
        """One for each pair of errors and setting that explains it."""
        twin, is_patch = trial.twin, trial.subject.scope is not Scope.QUERY
        if twin is None or (is_patch and not twin.old.is_accepted):
            return
        in_memory = (Way.AS_CONFIGURED, Way.INTERPRETED)
        twin.start((Way.UNOPTIMIZED,) if is_patch else in_memory)
        places = [(way, index) for way in in_memory for index in trial.executor.smallest_first]
        if trial.has_users_rows and pushes_to_scans(twin.accepting.executor.tree):
            places.append((Way.END_TO_END, 0))
        found: list[VersionOracle] = []
        for way, index in places:
            if len(found) == _MOST_IN_A_CASE or (is_patch and not twin.differ(Way.UNOPTIMIZED, index)):
                continue
            if not twin.differ(way, index) or any(replace(seen, way=way)._shows(twin, index) for seen in found):
                continue
            remedy = next((r for r in _differing_settings(twin) if twin.restores(way, index, r)), ())
            errors = _errors(twin, way, index)
            needs_rows = not is_patch and any(errors) and not _raises_on_no_rows(twin)
            texts = frozenset() if is_patch else _texts(twin)
            found.append(cls(twin.peer, way, errors, remedy, is_patch, needs_rows, texts))
            yield found[-1]._mismatch(twin, trial.setup, index)

    def _mismatch(self, twin: Twin, setup: Setup, index: int) -> Mismatch:
        old, new = (side.outcome(self.way, index) for side in (twin.old, twin.new))
        blame = self.remedy[0][0] if self.remedy else Component.RELEASE
        return Mismatch(self, Kind.CHANGED_RESULT, blame, setup, index, old, new)

    def _shows(self, twin: Twin, index: int) -> bool:
        """Whether this database shows this change, and not another."""
        if not twin.differ(self.way, index) or _errors(twin, self.way, index) != self.errors:
            return False
        if self.also_unoptimized and not twin.differ(Way.UNOPTIMIZED, index):
            return False
        if self.remedy:
            return twin.restores(self.way, index, self.remedy)
        return not twin.other_settings or not twin.restores(self.way, index, twin.other_settings)

    def twin(self, mismatch: Mismatch, comparator: Comparator) -> Twin:
        return Twin(comparator, mismatch.setup, self.old)

    def recheck(self, mismatch: Mismatch, comparator: Comparator, index: int) -> Mismatch | None:
        twin = self.twin(mismatch, comparator)
        twin.accepting.executor.analyze()
        places = {place for place, constant in self.texts if constant is not None}
        if any(place in places for place, _ in (_texts(twin) - self.texts if places else ())):
            return None
        if self.needs_rows and self._shows(twin, index) and _raises_on_no_rows(twin):
            return None
        return self._mismatch(twin, mismatch.setup, index) if self._shows(twin, index) else None

    @property
    def is_costly(self) -> bool:
        return self.way is Way.END_TO_END

    def run_end_to_end(
        self, mismatch: Mismatch, comparator: Comparator, settings: Settings
    ) -> tuple[Outcome, Outcome] | None:
        twin = self.twin(mismatch, comparator)
        if not twin.differ(Way.END_TO_END, 0, both=settings):
            return None
        return twin.old.outcome(Way.END_TO_END, 0, settings), twin.new.outcome(Way.END_TO_END, 0, settings)

    def is_repeatable(self, mismatch: Mismatch, comparator: Comparator) -> bool:
        if mismatch.expected.error or mismatch.actual.error or mismatch.expected.types != mismatch.actual.types:
            return True
        old = self.twin(mismatch, comparator).old
        return old.outcome(Way.END_TO_END, 0).result == old.outcome(Way.END_TO_END, 0).result

    def analyzed_plan(self, mismatch: Mismatch, comparator: Comparator) -> Plan:
        return self.twin(mismatch, comparator).accepting.executor.tree

    def cause(self, mismatch: Mismatch, comparator: Comparator) -> Sequence[str]:
        if not any(self.errors):
            return ["another result"]
        return [" became ".join(error or "a result" for error in self.errors)]


def _errors(twin: Twin, way: Way, index: int) -> tuple[str | None, str | None]:
    old, new = (side.outcome(way, index).error for side in (twin.old, twin.new))
    return old.name if old else None, new.name if new else None


def _texts(twin: Twin) -> frozenset[_Argument]:
    return frozenset(
        (
            (call.op, call.fields.get("functionName", ""), position),
            repr(argument.value) if argument.is_constant else None,
        )
        for call in twin.accepting.executor.tree.nodes()
        for position, argument in enumerate(call.args)
        if position and argument.type.name == "string"
    )


def _raises_on_no_rows(twin: Twin) -> bool:
    return twin.old.raises_on_no_rows() or twin.new.raises_on_no_rows()


def _differing_settings(twin: Twin) -> list[Settings]:
    """Each by itself, and then all together."""
    settings = twin.other_settings
    return [(pair,) for pair in settings] + ([settings] if len(settings) > 1 else [])
