"""Looks for the weakest guards, and the types and modes, under which a law does hold."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from verifier.campaign.options import mode_name
from verifier.commands.proof_result import Remedy
from verifier.commands.prove.laws.instances import Instance, is_representative
from verifier.commands.prove.laws.judge import Judge
from verifier.inputs.holes import Guard, Guards, Property, is_deterministic
from verifier.smt.encode.theory import VALID_STRINGS

_MOST_ALTERNATIVES = 3
# A stronger kind of guard is offered only if it makes the law hold at more types, or in another mode.
_LEVELS = ((), (Property.DETERMINISTIC, Property.NEVER_RAISES), tuple(Property)[:3], tuple(Property))


class OutOfTimeError(Exception):
    pass


class GuardSearch:
    def __init__(self, judge: Judge, instances: Sequence[Instance], seconds: float) -> None:
        self._judge, self._law, self._instances = judge, judge.law, instances
        self._deadline = time.monotonic() + seconds
        self._hard: list[Instance] = []
        """Those at which some guards have failed. The next guards are tried there first."""
        self._disputed: set[Instance] = set()
        """Those at which Spark has objected to a proof."""

    def remedies(self) -> Iterator[Remedy]:
        """Raises OutOfTimeError."""
        reached: set[Instance] = set()
        for properties in _LEVELS:
            every = self._guards(properties)
            if properties and not every:
                continue
            scope = [i for i in self._instances if self._holds(i, every) and self._is_earned(i, every)]
            objected = {first.mode for first in _firsts(scope) if not self._is_earned(first, every, thorough=True)}
            scope = [instance for instance in scope if instance.mode not in objected]
            if not reached.issuperset(scope):
                for guards in self._weakest(every, scope):
                    yield from self._described(guards, scope)
                reached.update(scope)
            if len(reached) == len(self._instances):
                return

    def _guards(self, properties: Sequence[Property]) -> list[Guard]:
        """Strongest first. A constant in the place of a column is no weaker a guard than any other, in one row."""
        law, found = self._law, []
        for property in reversed(properties):
            for name, hole in reversed(law.holes.items()):
                is_pointless = (property is Property.FOLDABLE and (hole.parameters or law.is_local(hole))) or (
                    property is Property.DETERMINISTIC and is_deterministic(name, law.guards)
                )
                found += [Guard(property, name)] * (not is_pointless and Guard(property, name) not in law.guards)
        return found

    def _holds(self, instance: Instance, guards: Sequence[Guard]) -> bool:
        if time.monotonic() > self._deadline:
            raise OutOfTimeError
        judge, assumed = self._judge, self._law.guards | frozenset(guards)
        if not judge.proof(instance, assumed, glance=True).verdict.passes:
            return False
        return instance not in self._disputed or judge.objection(judge.twin(instance), assumed, True) is None

    def _is_earned(self, instance: Instance, guards: Sequence[Guard], *, thorough: bool = False) -> bool:
        """As any pass is, by Spark's runs. The plain filling depends on no guard about errors or determinism."""
        kept = (g for g in guards if thorough or g.property in (Property.NOT_NULL, Property.FOLDABLE))
        assumed, judge = self._law.guards | frozenset(kept), self._judge
        return not is_representative(instance) or judge.objection(judge.twin(instance), assumed, thorough) is None

    def _weakest(self, every: Sequence[Guard], scope: Sequence[Instance]) -> list[list[Guard]]:
        """Sets from which no guard can go. Each but the first does without one guard of the first."""
        found = [self._minimal(every, scope)]
        for banned in found[0]:
            others = [guard for guard in every if guard != banned]
            if len(found) < _MOST_ALTERNATIVES and self._failing(others, scope) is None:
                guards = self._minimal(others, scope)
                found += [guards] * (guards not in found)
        return found

    def _minimal(self, start: Sequence[Guard], scope: Sequence[Instance]) -> list[Guard]:
        """Drops guards while the hard instances allow, and starts again if another instance then fails."""
        while True:
            kept, hard = list(start), [instance for instance in self._hard if instance in scope]
            for guard in start:
                if all(self._holds(instance, [g for g in kept if g != guard]) for instance in hard):
                    kept.remove(guard)
            if kept == list(start) or self._failing(kept, scope) is None:
                return kept

    def _failing(self, guards: Sequence[Guard], scope: Sequence[Instance]) -> Instance | None:
        ordered = sorted(scope, key=lambda instance: instance not in self._hard)
        failing = next((instance for instance in ordered if not self._holds(instance, guards)), None)
        if failing is None:
            failing = next(
                (first for first in _firsts(scope) if not self._is_earned(first, guards, thorough=True)), None
            )
            self._disputed.update(filter(None, [failing]))
        self._hard += [failing] if failing and failing not in self._hard else []
        return failing

    def _is_needed(self, guard: Guard, guards: Sequence[Guard], scope: Sequence[Instance]) -> bool:
        """Whether Spark refutes the law without it."""
        others = [other for other in guards if other != guard]
        judge, assumed = self._judge, self._law.guards | frozenset(others)
        for instance in (i for i in self._hard if i in scope and not self._holds(i, others)):
            is_proved = judge.proof(instance, assumed, glance=True).verdict.passes
            result = (
                judge.objection(judge.twin(instance), assumed, True)
                if is_proved
                else judge.refutation(instance, assumed)
            )
            if result is not None and result.counterexample:
                return True
        return False

    def _described(self, guards: Sequence[Guard], scope: Sequence[Instance]) -> Iterator[Remedy]:
        """One for both modes if the types are the same, and else one for each."""
        holes = list(self._law.holes)
        assume = tuple(map(str, sorted(guards, key=lambda g: (list(Property).index(g.property), holes.index(g.hole)))))
        is_minimal = all(self._is_needed(guard, guards, scope) for guard in guards)
        assumed: Guards = self._law.guards | frozenset(guards)
        proofs = [self._judge.proof(instance, assumed, glance=True) for instance in scope]
        bounds = [proof.bound for proof in proofs if proof.bound]
        assumptions = tuple(sorted({text for proof in proofs for text in proof.assumptions} - {VALID_STRINGS}))
        modes = list(dict.fromkeys(instance.mode for instance in self._instances))
        missed = {i.types for i in self._instances if i not in scope}
        is_mode_free = not any(i.types in missed for i in scope)
        for mode in [None] if is_mode_free else modes:
            tried = [i for i in self._instances if mode in (None, i.mode)]
            types, others = (
                [*dict.fromkeys(i.types for i in tried if (i in scope) == holds)] for holds in (True, False)
            )
            if types:
                yield Remedy(
                    assume,
                    None if mode is None else mode_name(mode) == "on",
                    tuple(dict(chosen) for chosen in types if chosen),
                    tuple(map(dict, others)),
                    min(bounds, default=None),
                    is_minimal,
                    assumptions,
                )


def _firsts(scope: Sequence[Instance]) -> list[Instance]:
    """One for each mode. Spark runs these with errors and nondeterministic calls in the holes, too."""
    return list({instance.mode: instance for instance in reversed(scope)}.values())
