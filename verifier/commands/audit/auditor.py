"""Audits one function at a time, by itself and against the base if there is one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from random import Random

from verifier.campaign.options import Options
from verifier.commands.audit.calls import Call
from verifier.commands.audit.confirmation import Confirmer
from verifier.commands.audit.documentation import Docs
from verifier.commands.audit.effort import Effort
from verifier.commands.audit.examiner import Examiner
from verifier.commands.audit.inputs import Inputs
from verifier.commands.audit.verdicts import Checklist
from verifier.commands.function_result import FunctionResult, Mark, NullIntolerance
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.subject import Peer, Scope, Subject
from verifier.oracles.trial import Trial
from verifier.oracles.version import VersionOracle
from verifier.spark import call_runs
from verifier.spark.errors import RequestError
from verifier.spark.jvm import SparkDiedError
from verifier.spark.registry import Function
from verifier.spark.session import Setup, Spark
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.examination import examine
from verifier.triage.finding import ChecklistLine, Finding, Status

_COMPARED_ROWS = 40


@dataclass(frozen=True)
class Task:
    function: Function
    calls: Sequence[Call]
    effort: Effort


@dataclass(frozen=True)
class Audited:
    result: FunctionResult
    findings: Sequence[Finding]
    changes: Sequence[Candidate]
    """Answers that differ from the base's. They are yet to be minimized."""


class Auditor:
    """It keeps nothing from one function to the next, so any process can audit any of them."""

    def __init__(self, spark: Spark, setup: Setup, peer: Peer | None, options: Options, entries: Sequence[str]) -> None:
        """`entries` are those of all the functions that it may be given."""
        call_runs.probe_code(spark, entries)
        self._spark, self._setup, self._peer, self._options = spark, setup, peer, options
        self._builder = options.triage_queue(spark).resolver.builder

    def __call__(self, task: Task) -> Audited:
        function, changes = task.function, list[Candidate]()
        try:
            result, found = self._surviving(self._spark, self._setup, task)
            if peer := self._peer:
                _, old = self._surviving(self._spark.other(peer.build), peer.setup, task)
                found = _beside(found, old, peer)
                is_unsteady = ChecklistLine.DETERMINISTIC in result.lines(Mark.NO)
                changes += self._changes(task.calls, is_unsteady=is_unsteady)
        except (SparkDiedError, RequestError) as error:
            reason = f"timed out or crashed: {error}"
            result, found = FunctionResult(function.name, NullIntolerance.UNTESTED, reason, kind=function.kind), []
        return Audited(result, found, changes)

    def _changes(self, calls: Sequence[Call], *, is_unsteady: bool) -> Iterator[Candidate]:
        subject = Subject("", (), self._setup, scope=Scope.QUERY, base=self._peer)
        for call, mode in product(calls, self._options.modes):
            inputs = Inputs(call, Random(repr((self._options.seed, call.sample.template)))).first(_COMPARED_ROWS)
            inputs += [
                (call.with_values(row, {i: None}),) for one in inputs[:3] for row in one[:1] for i in call.columns
            ]
            databases = [{"t": call.rows_of(input)} for input in inputs]
            with Trial(self._spark, subject, call.case(mode), databases, self._options.question) as trial:
                # A function, or a type, that only one side has is no change in an answer.
                found = examine(trial, [VersionOracle]) if trial.twin and trial.twin.both_accept else []
            # A result that changes from run to run is on the checklist already.
            found = [candidate for candidate in found if not is_unsteady or self._is_repeatable(candidate)]
            yield from (replace(candidate, origin=Origin(function=call.sample.function)) for candidate in found)

    def _is_repeatable(self, candidate: Candidate) -> bool:
        with candidate.executor(self._spark) as executor:
            return candidate.mismatch.oracle.is_repeatable(candidate.mismatch, Comparator(executor))

    def _surviving(self, spark: Spark, setup: Setup, task: Task) -> tuple[FunctionResult, list[Finding]]:
        """An argument that sets the size of the result can fill the heap, or take hours."""
        try:
            return self._checklist(spark, setup, task, small=False)
        except SparkDiedError as error:
            result, found = self._checklist(spark, setup, task, small=True)
            return replace(result, limit=f"It was given only small values, since others stopped Spark ({error})"), found

    def _checklist(
        self, spark: Spark, setup: Setup, task: Task, *, small: bool
    ) -> tuple[FunctionResult, list[Finding]]:
        function, options, effort = task.function, self._options, task.effort
        examined = Examiner(spark, setup, Docs(function), options.modes, effort, options.seed, small=small).examine(
            task.calls
        )
        if not examined.calls:
            return FunctionResult(function.name, NullIntolerance.UNTESTED, examined.problem, kind=function.kind), []
        confirmer = Confirmer(
            spark,
            setup,
            self._builder,
            examined.calls[0].sample.expression,
            function.implementation,
            not effort.is_sweep,
        )
        checklist = Checklist(examined, confirmer, Docs(function))
        return checklist.result(function.name), checklist.findings


def _beside(found: list[Finding], on_base: list[Finding], peer: Peer) -> list[Finding]:
    """What the base has too is `unrelated`, and what only it has is `fixed`."""
    old, new = ({finding.first_scheme_id for finding in side} for side in (on_base, found))
    kept = [replace(f, status=Status.UNRELATED) if f.first_scheme_id in old else f for f in found]
    return kept + [replace(f, status=Status.FIXED, against=peer.name) for f in on_base if f.first_scheme_id not in new]
