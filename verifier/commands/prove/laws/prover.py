"""The verdict on a whole law: at every type, in each ANSI mode."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from verifier.campaign.options import Options, mode_name
from verifier.commands.proof_result import ProofResult, combined
from verifier.commands.prove.assumptions import ContradictionError
from verifier.commands.prove.laws import instances
from verifier.commands.prove.laws.claim import Claim
from verifier.commands.prove.laws.guards import GuardSearch, OutOfTimeError
from verifier.commands.prove.laws.instances import Instance
from verifier.commands.prove.laws.judge import Judge
from verifier.commands.prove.laws.law import Law
from verifier.commands.prove.laws.posing import Poser
from verifier.commands.prove.sides import BEFORE
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.holes import Hole
from verifier.inputs.pairs import Pair
from verifier.inputs.program import Program
from verifier.ir.verdict import Verdict
from verifier.smt.prove.solver import Effort
from verifier.spark.session import Setup, Spark

_TIMEOUTS_FOR_GUARDS, _TIMEOUTS_AFTER_UNKNOWN = 6, 3
_CUT_SHORT = "The search for guards ran out of time. A longer --timeout gives it more."
_NO_GUARDS = "No guards on the holes were found under which it holds."


class LawProver:
    def __init__(
        self, spark: Spark, pair: Pair, holes: Mapping[str, Hole], schema: Catalog, options: Options, effort: Effort
    ) -> None:
        """`schema` has the user's settings, but no ANSI mode."""
        self._law = Law(Program(spark, Setup(), schema.copy()), pair, holes)
        self._poser = Poser(spark, self._law, schema)
        self._judge, self._effort = Judge(self._poser, options, effort), effort
        self._modes = list(map(mode_name, options.modes))
        assignments = instances.assignments(self._law.type_variables, spark.installation.release)
        self._instances = [Instance(types, mode) for types in assignments for mode in options.modes]
        few = list(filter(instances.is_representative, self._instances))
        if len(few) < len(self._instances) and all(map(self._is_parametric, filter(self._judge.applies, few))):
            self._instances = few if any(map(self._judge.applies, few)) else self._instances
        self._check_that_it_is_a_law()

    def _is_parametric(self, instance: Instance) -> bool:
        """Then T and U never meet, since Spark would coerce one to the other."""
        claim = self._judge.analysis(instance)
        return isinstance(claim, Claim) and claim.is_parametric

    def _check_that_it_is_a_law(self) -> None:
        """Somewhere both sides must analyze, and the assumptions hold."""
        errors: list[VerifierError] = []
        for instance in self._instances:
            if isinstance(found := self._judge.analysis(instance), Claim):
                return
            errors.append(found)
        # The error that got furthest says most.
        error = min(errors, key=lambda e: (not isinstance(e, ContradictionError), getattr(e, "side", "") == BEFORE))
        # A position would be one in the text with our stand-ins for the holes.
        raise VerifierError(re.sub(r";? line \d+,? pos \d+.*", "", str(error), flags=re.DOTALL)) from error

    def is_proved(self) -> bool:
        """By z3 alone, which takes a fraction of the time of `answer`."""
        applicable = filter(self._judge.applies, self._instances)
        return all(self._judge.proof(i, self._law.guards).verdict is Verdict.PROVED for i in applicable)

    def answer(self) -> ProofResult:
        by_mode: dict[str, list[ProofResult]] = {mode: [] for mode in self._modes}
        deadline = self._effort.deadline
        for instance in self._instances:
            found = by_mode[mode_name(instance.mode)]
            if any(result.counterexample for result in found) or not self._judge.applies(instance):
                continue
            if time.monotonic() > deadline:
                found.append(ProofResult("", Verdict.UNKNOWN, reason="there was no time for the other types"))
                continue
            found.append(self._at(instance, found))
            if found[-1].verdict is Verdict.UNKNOWN:
                deadline = min(deadline, time.monotonic() + _TIMEOUTS_AFTER_UNKNOWN * self._effort.seconds)
        by_mode = {mode: found for mode, found in by_mode.items() if found}
        result = combined(by_mode)
        result = replace(result, assumptions=(*result.assumptions, *self._scopes()))
        if result.verdict is Verdict.REFUTED:
            result = self._with_remedies(result, _TIMEOUTS_FOR_GUARDS)
            return result if result.holds_with or _CUT_SHORT in result.notes else _noting(result, _NO_GUARDS)
        result = _noting(result, *self._notes(by_mode))
        return result if result else self._with_remedies(result, 1)

    def _at(self, instance: Instance, earlier: Sequence[ProofResult]) -> ProofResult:
        judge, guards = self._judge, self._law.guards
        # Once it cannot pass, only a refutation is still worth much time.
        proof = judge.proof(instance, guards, glance=not all(earlier))
        where = ", ".join(f"{variable} = {type}" for variable, type in instance.types)
        if not proof.verdict.passes:
            result = judge.refutation(instance, guards)
            result = ProofResult("", Verdict.UNKNOWN, reason=proof.reason) if result is None else result
        elif (
            not instances.is_representative(instance)
            or (result := judge.objection(judge.twin(instance), guards, not earlier)) is None
        ):
            is_general = not where or self._is_parametric(instance)
            return ProofResult(
                "", proof.verdict, proof.bound, (*proof.assumptions, *[instances.UNTRIED] * (not is_general))
            )
        return replace(result, reason=f"for {where}, {result.reason}") if result.reason and where else result

    def _scopes(self) -> list[str]:
        """A hole in a query reads what all of its places see."""
        return [
            f"{name} reads no column" + (f" but {', '.join(shown)}" if shown else "")
            for name, columns in self._poser.scopes.items()
            for shown in [[c for c in columns if c.rpartition(".")[2] not in columns or "." not in c]]
        ]

    def _notes(self, by_mode: Mapping[str, Sequence[ProofResult]]) -> tuple[str, ...]:
        notes = [
            f"With ANSI {mode}, BEFORE does not analyze or the assumptions cannot hold."
            for mode in self._modes
            if mode not in by_mode
        ]
        if variables := self._law.type_variables:
            tried = {instance.types for instance in self._instances}
            count = len({i.types for i in self._instances if self._judge.applies(i)})
            what = (
                f"types for {variables[0]}" if len(variables) == 1 else f"pairs of types for {' and '.join(variables)}"
            )
            notes.append(f"It applies to {count} of the {len(tried)} {what} that were tried.")
        return tuple(notes)

    def _with_remedies(self, result: ProofResult, timeouts: int) -> ProofResult:
        applicable = [instance for instance in self._instances if self._judge.applies(instance)]
        try:
            seconds = min(timeouts * self._effort.seconds, self._effort.deadline - time.monotonic())
            for remedy in GuardSearch(self._judge, applicable, seconds).remedies():
                result = replace(result, holds_with=(*result.holds_with, remedy))
        except OutOfTimeError:
            return _noting(result, _CUT_SHORT)
        return result


def _noting(result: ProofResult, *notes: str) -> ProofResult:
    return replace(result, notes=result.notes + notes)
