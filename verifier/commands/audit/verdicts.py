"""From what was seen of a function to its checklist and its findings."""

from __future__ import annotations

from dataclasses import replace

from verifier.commands.audit.calls import Call, call_in
from verifier.commands.audit.confirmation import Confirmer
from verifier.commands.audit.probes import Observation, Observations
from verifier.commands.function_result import Check, FunctionResult, Mark, NullIntolerance
from verifier.ir.values import to_cell
from verifier.oracles.compare.answer import Answer
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import CODEGEN, NO_CODEGEN
from verifier.strategies.edges import plain_values
from verifier.triage.building import FindingBuilder
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Finding

_TRIES = 3
_OTHER_RUN = {Line.BACKENDS: "in the interpreter", Line.FOLDING: "on columns", Line.DETERMINISTIC: "in another run"}
_FAILED_BY_ONE_BACKEND = (Line.NULL_INTOLERANCE, Line.NULLABLE, Line.ERRORS)
"""A fault in one backend alone can fail these lines, and then makes the backends differ too."""


def _text(observation: Observation) -> str:
    columns = observation.case.tables[0].columns
    call = call_in(observation.case)
    given = ", ".join(
        f"{c.name} = {to_cell(v, c.type)}" for c, v in zip(columns, observation.row, strict=True) if c.name in call
    )
    where = {NO_CODEGEN: " in the interpreter", CODEGEN: " in generated code"}.get(observation.backend, "")
    return f"{call}{f' with {given}' if given else ''} {_verb(observation.seen)}{where}{_contrast(observation)}"


def _verb(outcome: Outcome) -> str:
    answer = Answer.of(outcome)
    return str(answer) if answer.error else f"gives {answer}"


def _contrast(observation: Observation) -> str:
    """What makes it a fault, where the answer alone does not show that."""
    if observation.question is Line.EVALUATIONS:
        return f", and evaluates an argument {max(observation.seen.evaluations.values())} times"
    return f", but {_verb(observation.other)} {_OTHER_RUN[observation.question]}" if observation.other else ""


def _plainest(observations: list[Observation]) -> list[Observation]:
    def oddness(o: Observation) -> tuple[object, ...]:
        cells = zip(o.case.tables[0].columns, o.row, strict=True)
        odd = sum(value is not None and value not in plain_values(column.type) for column, value in cells)
        return o.seen.error is not None, odd, len(o.case.query) + len(ascii(o.row))

    return sorted(observations, key=oddness)


def _first_of_each_query(observations: list[Observation]) -> list[Observation]:
    """The optimizer can hide all that one query showed, as it does with a literal NULL."""
    queries = dict.fromkeys(o.case.query for o in observations)
    return [o for query in queries for o in [o for o in observations if o.case.query == query][:_TRIES]]


class Checklist:
    def __init__(
        self, spark: Spark, setup: Setup, calls: list[Call], evidence: Observations, builder: FindingBuilder
    ) -> None:
        self._spark, self._calls, self._evidence = spark, calls, evidence
        self._class = calls[0].sample.expression
        self._confirmer = Confirmer(spark, setup, builder, self._class)
        self._failed: dict[Line, tuple[Observation, Finding]] = {}

    @property
    def findings(self) -> list[Finding]:
        return [finding for _, finding in self._failed.values()]

    def result(self, name: str) -> FunctionResult:
        evidence = self._evidence
        if not evidence.results and not evidence.against:
            return FunctionResult(name, NullIntolerance.UNTESTED, "every call raised")
        # The backends come last, since another line may explain why they differ.
        checks = {line: self._check(line) for line in sorted(Line, key=lambda line: line is Line.BACKENDS)}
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
            tuple(checks[question] for question in Line),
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
        real = call.sample.evaluated_expression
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
        unexplained = [o for o in observations if self._explanation(o) is None]
        explained = [o for o in observations if self._explanation(o) is not None]
        for observation in _first_of_each_query(unexplained) + explained[:_TRIES]:
            if finding := self._confirmer.finding(observation):
                root = self._explanation(observation)
                self._failed[question] = observation, replace(finding, root_id=root.id) if root else finding
                return Check(question, Mark.NO, _text(observation))
        if observations:
            return Check(question, Mark.OPEN, f"{_text(observations[0])}, but an end-to-end run did not show it")
        if trials := self._evidence.trials[question]:
            return Check(question, Mark.YES, f"{trials} trials")
        if question is Line.DETERMINISTIC:
            return Check(question, Mark.YES, "it says that it is not deterministic")
        return Check(question, Mark.OPEN, "no call could be tried for this")

    def _explanation(self, observation: Observation) -> Finding | None:
        """For backends that differ: the finding of a line that just one of them fails on the same row."""
        if observation.question is not Line.BACKENDS:
            return None
        for question, (confirmed, finding) in self._failed.items():
            failing = {
                other.backend
                for other in self._evidence.against[question]
                if other.has_input_of(observation) and other.error_name == confirmed.error_name
            }
            if question in _FAILED_BY_ONE_BACKEND and len(failing) == 1:
                return finding
        return None
