"""Makes a finding of an observation that an end-to-end run shows too."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from verifier.commands.audit.calls import call_in, database
from verifier.commands.audit.probes import Observation, agree, is_null
from verifier.ir.case import ANSI, Case
from verifier.oracles.compare.answer import Answer
from verifier.oracles.crash import ANY_CLASSED_ERROR
from verifier.oracles.kinds import Component, Kind
from verifier.spark.errors import RejectedError
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import NO_CODEGEN, NO_ELIMINATION, ONE_PARTITION
from verifier.triage.building import Evidence, FindingBuilder, Identity
from verifier.triage.candidate import Origin
from verifier.triage.cause import first_scheme_id
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Finding, Status

_FAULTS = {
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


@dataclass(frozen=True)
class Confirmer:
    spark: Spark
    setup: Setup
    builder: FindingBuilder
    first_class: str
    """That of the function's first call. Ids of the first scheme hash it, whichever call failed."""

    def finding(self, observation: Observation) -> Finding | None:
        question = observation.question
        case = observation.case.with_settings(self.setup.settings, observation.backend)
        if question is Line.EVALUATIONS:
            case = case.with_settings(ONE_PARTITION, NO_ELIMINATION)
        if question is Line.NULLABLE:
            case = replace(case, query=f"SELECT ({call_in(case)}) IS NULL FROM t")
        if (evidence := self._shown(observation, case)) is None:
            return None
        evidence = self._with_fewer_settings(observation, evidence)
        origin = Origin(function=observation.sample.function, question=question)
        rows, identity = database(observation.row), self._identity(observation)
        return self.builder.build(identity, Status.NEW, evidence, rows, self.setup, origin)

    def _shown(self, observation: Observation, case: Case) -> Evidence | None:
        """The case holds all the settings of the run."""
        rows, setup = database(observation.row), replace(self.setup, settings=())

        def run(case: Case) -> Outcome:
            return self.spark.query(case, rows, setup, count_evaluations=observation.question is Line.EVALUATIONS)

        try:
            seen = run(case)
            expected = _expected(observation, case, seen, run)
        except RejectedError:
            return None  # Parquet cannot hold every type and value.
        return None if expected is None else Evidence(case, expected, Answer.of(seen))

    def _with_fewer_settings(self, observation: Observation, evidence: Evidence) -> Evidence:
        def alike(case: Case | None) -> Evidence | None:
            shown = self._shown(observation, case) if case else None
            return shown if shown and _errors(shown) == _errors(evidence) else None

        # The two settings of a backend only make sense together.
        groups = [{key} for key, _ in self.setup.settings + NO_ELIMINATION if key != ANSI]
        groups.append({key for key, _ in observation.backend})
        # Mostly none matters, which one run shows.
        for keys in (set().union(*groups), *groups):
            evidence = alike(_without(evidence.case, keys)) or evidence
        if alike(evidence.case.in_other_ansi_mode()):
            evidence = alike(evidence.case.without_setting(ANSI)) or evidence
        return evidence

    def _identity(self, observation: Observation) -> Identity:
        question, sample, error = observation.question, observation.sample, observation.seen.error
        kind, complaint = _FAULTS[question]

        def blame(expression: str) -> str:
            return Component.BACKEND if question is Line.BACKENDS else expression

        def id_for(expression: str) -> str:
            return first_scheme_id(kind, blame(expression), f"{expression} {question}")

        written, evaluated = sample.expression, sample.evaluated_expression
        id = id_for(written)
        # Functions that let one error out of one shared method have one bug.
        if question is Line.ERRORS and error and error.site:
            id = first_scheme_id(kind, error.site, error.name)
        return Identity(
            kind,
            blame(written),
            f"{sample.function}: {complaint}",
            id,
            first_scheme_id=id_for(self.first_class),
            root_id=id_for(evaluated) if evaluated != written else None,
        )


def _errors(evidence: Evidence) -> tuple[str | None, str | None]:
    return evidence.expected.error, evidence.actual.error


def _without(case: Case, keys: Collection[str]) -> Case | None:
    """None if it has none of these settings."""
    kept = tuple((key, value) for key, value in case.settings if key not in keys)
    return replace(case, settings=kept) if kept != case.settings else None


def _expected(observation: Observation, case: Case, seen: Outcome, run: Callable[[Case], Outcome]) -> Answer | None:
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
    if question is Line.BACKENDS:
        again = run(case.with_settings(NO_CODEGEN))
    else:
        again = run(replace(observation.other_case or case, settings=case.settings))
    return None if agree(seen, again) else replace(Answer.of(again), names=seen.names)
