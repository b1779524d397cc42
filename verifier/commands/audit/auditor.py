"""Audits one function at a time, by itself and against the base if there is one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from verifier.campaign.options import Options
from verifier.commands.audit.calls import Call, database
from verifier.commands.audit.probes import Observations, Probes
from verifier.commands.audit.verdicts import Checklist
from verifier.commands.function_result import FunctionResult, Mark, NullIntolerance
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.subject import Peer, Scope, Subject
from verifier.oracles.trial import Trial
from verifier.oracles.version import VersionOracle
from verifier.spark.errors import BridgeError, RejectedError
from verifier.spark.jvm import SparkDiedError
from verifier.spark.registry import Function
from verifier.spark.session import Setup, Spark
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.examination import examine
from verifier.triage.finding import ChecklistLine, Finding, Status


@dataclass(frozen=True)
class Audited:
    result: FunctionResult
    findings: Sequence[Finding]
    changes: Sequence[Candidate]
    """Answers that differ from the base's. They are yet to be minimized."""


class Auditor:
    """It keeps nothing from one function to the next, so any process can audit any of them."""

    def __init__(self, spark: Spark, setup: Setup, peer: Peer | None, options: Options) -> None:
        self._spark, self._setup, self._peer, self._options = spark, setup, peer, options
        self._builder = options.triage_queue(spark).resolver.builder

    def __call__(self, task: tuple[Function, Sequence[Call]]) -> Audited:
        (function, calls), changes = task, list[Candidate]()
        try:
            result, found = self._checklist(self._spark, self._setup, function, calls)
            if peer := self._peer:
                _, old = self._checklist(self._spark.other(peer.build), peer.setup, function, calls)
                found = _beside(found, old, peer)
                is_unsteady = ChecklistLine.DETERMINISTIC in result.lines(Mark.NO)
                changes += self._changes(calls, is_unsteady=is_unsteady)
        except (SparkDiedError, BridgeError) as error:
            result, found = (
                FunctionResult(function.name, NullIntolerance.UNTESTED, f"timed out or crashed: {error}"),
                [],
            )
        return Audited(result, found, changes)

    def _changes(self, calls: Sequence[Call], *, is_unsteady: bool) -> Iterator[Candidate]:
        subject = Subject("", (), self._setup, scope=Scope.QUERY, base=self._peer)
        for call, mode in product(calls, self._options.modes):
            rows = call.rows + [call.with_null(row, position) for row in call.rows[:3] for position in call.columns]
            with Trial(
                self._spark, subject, call.case(mode), list(map(database, rows)), self._options.question
            ) as trial:
                # A function, or a type, that only one side has is no change in an answer.
                found = examine(trial, [VersionOracle]) if trial.twin and trial.twin.both_accept else []
            # A result that changes from run to run is on the checklist already.
            found = [candidate for candidate in found if not is_unsteady or self._is_repeatable(candidate)]
            yield from (replace(candidate, origin=Origin(function=call.sample.function)) for candidate in found)

    def _is_repeatable(self, candidate: Candidate) -> bool:
        with candidate.executor(self._spark) as executor:
            return candidate.mismatch.oracle.is_repeatable(candidate.mismatch, Comparator(executor))

    def _checklist(
        self, spark: Spark, setup: Setup, function: Function, chosen: Sequence[Call]
    ) -> tuple[FunctionResult, list[Finding]]:
        seen, calls, problem = Observations(), [], "it has no example that is a scalar call. Give one with --corpus"
        first_of_arity = {len(call.sample.args): call for call in reversed(chosen)}
        for call in chosen:
            roots = set()
            for mode in self._options.modes:
                probes = Probes(spark, setup, call, mode, seen)
                try:
                    root = probes.columns()
                except RejectedError as error:
                    problem = f"Spark refused its call: {error}"
                    continue
                calls.append(call)
                # The columns have shown the other mode; the rest is repeated only for an expression that knows of it.
                if root not in roots and call is first_of_arity[len(call.sample.args)]:
                    probes.literal_nulls()
                    probes.required_columns()
                    probes.folding()
                    probes.evaluations()
                roots.add(root)
        if not calls:
            return FunctionResult(function.name, NullIntolerance.UNTESTED, problem), []
        if seen.undeclared and not seen.tolerance:
            self._try_other_types(spark, setup, max(calls, key=lambda call: len(call.columns)), seen)
        checklist = Checklist(spark, setup, calls, seen, self._builder)
        return checklist.result(function.name), checklist.findings

    def _try_other_types(self, spark: Spark, setup: Setup, call: Call, seen: Observations) -> None:
        """Before advising a declaration: `to_unix_timestamp` ignores its format when it is given a timestamp."""
        apart = Observations()
        for other in call.retyped():
            probes = Probes(spark, setup, other, self._options.modes[0], apart)
            if probes.is_taken_as_is():
                probes.columns()
        seen.tolerance += apart.tolerance
        seen.trials[ChecklistLine.NULL_INTOLERANCE] += apart.trials[ChecklistLine.NULL_INTOLERANCE]


def _beside(found: list[Finding], on_base: list[Finding], peer: Peer) -> list[Finding]:
    """What the base has too is `unrelated`, and what only it has is `fixed`."""
    old, new = ({finding.first_scheme_id for finding in side} for side in (on_base, found))
    kept = [replace(f, status=Status.UNRELATED) if f.first_scheme_id in old else f for f in found]
    return kept + [replace(f, status=Status.FIXED, against=peer.name) for f in on_base if f.first_scheme_id not in new]
