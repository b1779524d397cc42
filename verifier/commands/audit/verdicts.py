"""From what was seen of a function to its checklist and its findings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from strategies.values import plain_values
from verifier.commands.audit.calls import Call, call_in, database
from verifier.commands.audit.probes import Observation, Observations, agree, is_null
from verifier.commands.function_result import Check, FunctionResult, Mark, NullIntolerance
from verifier.ir.case import Case
from verifier.ir.values import to_cell
from verifier.oracles.compare.answer import Answer
from verifier.oracles.crash import ANY_CLASSED_ERROR
from verifier.oracles.kinds import Component, Kind
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome
from verifier.spark.session import CODEGEN, NO_CODEGEN, NO_ELIMINATION, ONE_PARTITION, Setup, Spark
from verifier.triage.building import Evidence, FindingBuilder, Identity
from verifier.triage.candidate import Origin
from verifier.triage.cause import first_scheme_id
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Finding, Status

_KINDS = {
    Line.NULL_INTOLERANCE: (Kind.WRONG_DECLARATION, "declares null-intolerance, yet gives a value for a NULL argument"),
    Line.NULLABLE: (Kind.WRONG_DECLARATION, "says that it is not nullable, yet gives NULL"),
    Line.BACKENDS: (Kind.BACKEND_MISMATCH, "generated code and the interpreter disagree"),
    Line.FOLDING: (Kind.WRONG_RESULT, "constants give another result than columns"),
    Line.DETERMINISTIC: (
        Kind.WRONG_DECLARATION,
        "says that it is deterministic, yet gives another result for the same row",
    ),
    Line.EVALUATIONS: (Kind.EXTRA_EVALUATION, "evaluates an argument more than once"),
    Line.ERRORS: (Kind.NEW_ERROR, "raises an error that has no class"),
}
_TRIES = 3


def _text(observation: Observation) -> str:
    columns = observation.case.tables[0].columns
    call = call_in(observation.case)
    given = ", ".join(
        f"{c.name} = {to_cell(v, c.type)}" for c, v in zip(columns, observation.row, strict=True) if c.name in call
    )
    where = {NO_CODEGEN: " in the interpreter", CODEGEN: " in generated code"}.get(observation.backend, "")
    seen = Answer.of(observation.seen)
    other = f", against {Answer.of(observation.other)}" if observation.other else ""
    return f"{call}{f' with {given}' if given else ''} {seen if seen.error else f'gives {seen}'}{where}{other}"


def _plainest(observations: list[Observation]) -> list[Observation]:
    def oddness(o: Observation) -> tuple[object, ...]:
        cells = zip(o.case.tables[0].columns, o.row, strict=True)
        odd = sum(value is not None and value not in plain_values(column.type) for column, value in cells)
        return o.seen.error is not None, odd, len(o.case.query) + len(ascii(o.row))

    return sorted(observations, key=oddness)


class Checklist:
    def __init__(
        self, spark: Spark, setup: Setup, calls: list[Call], evidence: Observations, builder: FindingBuilder
    ) -> None:
        self._builder = builder
        self._spark, self._setup, self._calls, self._evidence = spark, setup, calls, evidence
        self._class = calls[0].sample.classes[0] if calls[0].sample.classes else calls[0].sample.function
        self.findings: list[Finding] = []

    def result(self, name: str) -> FunctionResult:
        evidence = self._evidence
        if not evidence.results and not evidence.against:
            return FunctionResult(name, NullIntolerance.UNTESTED, "every call raised")
        checks = {question: self._check(question) for question in _KINDS}
        verdict, said = self._intolerance(checks[Line.NULL_INTOLERANCE])
        inherits = all(call.sample.inherits_eval for call in self._calls)
        said += f". Its class {'inherits' if inherits else 'does not inherit'} the default null-propagating eval"
        checks[Line.NULL_INTOLERANCE] = Check(
            Line.NULL_INTOLERANCE,
            {
                NullIntolerance.UNSOUND: Mark.NO,
                NullIntolerance.DECLARED: Mark.YES,
                NullIntolerance.TOLERANT: Mark.YES,
            }.get(verdict, Mark.OPEN),
            said,
        )
        missed = verdict is NullIntolerance.MISSED
        return FunctionResult(
            name,
            verdict,
            None,
            self._class,
            inherits,
            tuple(checks.values()),
            self._advice() if missed else None,
            missed and evidence.plain_classes == {self._class},
        )

    def _intolerance(self, check: Check) -> tuple[NullIntolerance, str]:
        evidence = self._evidence
        if check.answer is Mark.NO:
            return NullIntolerance.UNSOUND, f"It says so, but {check.evidence}"
        if witnesses := evidence.tolerance + evidence.against.get(Line.NULL_INTOLERANCE, []):
            return NullIntolerance.TOLERANT, f"It is not: {_text(_plainest(witnesses)[0])}"
        if not any(call.positions for call in self._calls):
            return NullIntolerance.TOLERANT, "It takes no value as an argument, so there is nothing to infer"
        if not (trials := evidence.trials[Line.NULL_INTOLERANCE]):
            return NullIntolerance.TOLERANT, "It is not: Spark refuses a NULL argument"
        if evidence.undeclared:
            return NullIntolerance.MISSED, f"It gave NULL in all {trials} trials, but does not say so"
        return NullIntolerance.DECLARED, f"It says so, and gave NULL in all {trials} trials"

    def _advice(self) -> str:
        call = self._evidence.undeclared[0]
        real = call.sample.classes[-1] if call.sample.classes else self._class
        line = (
            "`override def nullIntolerant: Boolean = true`"
            if self._spark.installation.release >= (4, 0)
            else "`with NullIntolerant`"
        )
        action = (
            f"Add {line} to {real}"
            if real == self._class
            else f"Make its replacement, a {real}, null-intolerant in each argument"
        )
        query = f"SELECT * FROM t WHERE {call.sql()} IS NOT NULL"
        return f"{action}. Then `{query}` pushes IS NOT NULL for its columns to the scan."

    def _check(self, question: Line) -> Check:
        observations = _plainest(self._evidence.against.get(question, []))
        if question in (Line.BACKENDS, Line.FOLDING):
            unstable = {repr(o.row) for o in self._evidence.against.get(Line.DETERMINISTIC, [])}
            steady = [o for o in observations if repr(o.row) not in unstable]
            if observations and not steady:
                return Check(question, Mark.OPEN, "its results change from run to run")
            observations = steady
        for observation in observations[:_TRIES]:
            if finding := self._confirmed(observation):
                self.findings.append(finding)
                return Check(question, Mark.NO, _text(observation))
        if observations:
            return Check(question, Mark.OPEN, f"{_text(observations[0])}, but an end-to-end run did not show it")
        if trials := self._evidence.trials[question]:
            return Check(question, Mark.YES, f"{trials} trials")
        if question is Line.DETERMINISTIC:
            return Check(question, Mark.YES, "it says that it is not deterministic")
        return Check(question, Mark.OPEN, "no call could be tried for this")

    def _confirmed(self, observation: Observation) -> Finding | None:
        question, rows = observation.question, database(observation.row)
        case = observation.case.with_settings(self._setup.settings, observation.backend)
        if question is Line.EVALUATIONS:
            case = case.with_settings(ONE_PARTITION, NO_ELIMINATION)
        if question is Line.NULLABLE:
            case = replace(case, query=f"SELECT ({call_in(case)}) IS NULL FROM t")

        def run(case: Case) -> Outcome:
            return self._spark.query(case, rows, self._setup, count_evaluations=question is Line.EVALUATIONS)

        try:
            seen = run(case)
            expected = self._expected(observation, case, seen, run)
        except RejectedError:
            return None  # Parquet cannot hold every type and value.
        if expected is None:
            return None
        function = self._calls[0].sample.function
        evidence, origin = Evidence(case, expected, Answer.of(seen)), Origin(function=function, question=question)
        return self._builder.build(self._identity(question, seen), Status.NEW, evidence, rows, self._setup, origin)

    def _identity(self, question: Line, seen: Outcome) -> Identity:
        kind, complaint = _KINDS[question]
        blame = Component.BACKEND if question is Line.BACKENDS else self._class
        id = first_id = first_scheme_id(kind, blame, f"{self._class} {question}")
        # Functions that let one error out of one shared method have one bug.
        if question is Line.ERRORS and seen.error and seen.error.site:
            id = first_scheme_id(kind, seen.error.site, seen.error.name)
        return Identity(kind, blame, f"{self._calls[0].sample.function}: {complaint}", id, first_id)

    def _expected(
        self, observation: Observation, case: Case, seen: Outcome, run: Callable[[Case], Outcome]
    ) -> Answer | None:
        """What an end-to-end run should have given, if it did not."""
        question, shape = observation.question, Answer(types=Answer.of(seen).types, names=seen.names)
        if question is Line.ERRORS:
            return replace(shape, error=ANY_CLASSED_ERROR.name) if seen.error and seen.error.is_internal else None
        if question is Line.NULL_INTOLERANCE:
            return replace(shape, rows=(("NULL",),)) if not seen.error and not is_null(seen) else None
        if question is Line.NULLABLE:
            return replace(shape, rows=(("true",),)) if seen.rows == [(False,)] else None
        if question is Line.EVALUATIONS:
            counts = [count for place, count in seen.evaluations.items() if place in observation.seen.evaluations]
            return replace(Answer.of(seen), draws=len(counts)) if any(count > 1 for count in counts) else None
        again = run(case.with_settings(NO_CODEGEN) if question is Line.BACKENDS else observation.other_case or case)
        return None if agree(seen, again) else Answer.of(again)
