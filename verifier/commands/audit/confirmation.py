"""Makes a finding of an observation that an end-to-end run shows too."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from verifier.commands.audit.calls import Rows
from verifier.commands.audit.likeness import is_null
from verifier.commands.audit.lines import FAULTS, UNDECLARED_STATE
from verifier.commands.audit.observations import Observation
from verifier.ir.case import ANSI, Case
from verifier.oracles.compare.answer import Answer
from verifier.oracles.crash import ANY_CLASSED_ERROR
from verifier.oracles.kinds import Component
from verifier.spark.errors import RejectedError, StatementError
from verifier.spark.outcomes import Failure, Outcome, ResultSet
from verifier.spark.session import Setup, Spark
from verifier.spark.switches import NO_CODEGEN, ONE_PARTITION
from verifier.triage.building import Evidence, FindingBuilder, Identity
from verifier.triage.candidate import Origin
from verifier.triage.cause import first_scheme_id
from verifier.triage.finding import ChecklistLine as Line
from verifier.triage.finding import Confirmation, Finding, Status

TIME_TYPE = "spark.sql.timeType.enabled"
_BACKEND = {key for key, _ in NO_CODEGEN}


@dataclass(frozen=True)
class Confirmer:
    spark: Spark
    setup: Setup
    builder: FindingBuilder
    first_class: str
    """That of the function's first call. Ids of the first scheme hash it, whichever call failed."""
    implementation: str
    """The function's class, with its package."""
    tries_other_mode: bool = True
    """Otherwise a case keeps its ANSI mode, whether that matters or not."""

    def finding(self, observation: Observation) -> Finding | None:
        witness = self._witness(observation)
        if observation.line is Line.EXAMPLES:
            return self._as_seen(observation, witness, Confirmation.QUERY)
        # Mostly no setting matters, which one run shows.
        plain = replace(witness, case=_without(witness.case, set().union(*_optional(witness.case))) or witness.case)
        evidence = self._shown(observation, plain)
        if evidence is None or evidence.actual.error != observation.error_name:
            evidence = (self._shown(observation, witness) if plain.case != witness.case else None) or evidence
        if evidence is None:
            return None
        return self._built(observation, self._with_fewer_settings(observation, witness, evidence), witness)

    def in_memory(self, observation: Observation) -> Finding | None:
        """What the expression itself gets wrong is a fault, even where today's operators happen to hide it."""
        if not observation.stands_alone:
            return None
        return self._as_seen(observation, self._witness(observation), Confirmation.MEMORY)

    def _as_seen(self, observation: Observation, witness: Rows, by: Confirmation) -> Finding:
        hidden = {key for key, _ in self.setup.settings if key == TIME_TYPE and "time" not in _text(witness).lower()}
        witness = replace(witness, case=_without(witness.case, hidden) or witness.case)
        expected = Answer.of(observation.expected or observation.seen)
        return self._built(observation, Evidence(witness.case, expected, Answer.of(observation.seen), by), witness)

    def _built(self, observation: Observation, evidence: Evidence, witness: Rows) -> Finding:
        origin = Origin(function=observation.call.sample.function, question=observation.line)
        identity = self.identity(observation)
        built = self.builder.build(identity, Status.NEW, evidence, {"t": witness.rows}, self.setup, origin)
        return replace(built, seen=observation.text)

    def _witness(self, observation: Observation) -> Rows:
        witness = observation.witness
        witness = replace(witness, case=witness.case.beneath(self.setup.settings))
        if observation.line is Line.NULLABLE:
            witness = witness.with_query(f"SELECT ({witness.select_list}) IS NULL FROM t")
        if observation.line is Line.SQL:
            return witness  # The text may name fewer columns than the call does.
        return witness.without_unread_columns() if witness.case.tables else witness

    def _run(self, observation: Observation, rows: Rows) -> Outcome:
        """The case holds all the settings of the run."""
        setup, counts = replace(self.setup, settings=()), observation.line is Line.EVALUATIONS
        try:
            return self.spark.query(rows.case, {"t": rows.rows}, setup, count_evaluations=counts)
        except RejectedError as error:
            if isinstance(error, StatementError) or observation.line is not Line.SQL:
                raise
            return Outcome(error=error.failure)

    def _shown(self, observation: Observation, witness: Rows) -> Evidence | None:
        try:
            seen = self._run(observation, witness)
            expected = self._expected(observation, witness, seen)
        except RejectedError:
            return None  # Parquet cannot hold every type and value.
        if expected is None:
            return None
        equivalent = observation.references[0].case.query if observation.line is Line.SQL else None
        return Evidence(witness.case, expected, Answer.of(seen), equivalent=equivalent)

    def _expected(self, observation: Observation, witness: Rows, seen: Outcome) -> Answer | None:
        """What an end-to-end run should have given, if it did not."""
        line, shape = observation.line, Answer(types=Answer.of(seen).types, names=seen.names)
        if line is Line.ERRORS:
            has_crashed = seen.error and seen.error.is_internal
            return replace(shape, error=ANY_CLASSED_ERROR.name) if has_crashed else None
        if line is Line.NULL_INTOLERANCE:
            return replace(shape, rows=(("NULL",),)) if not seen.error and not is_null(seen) else None
        if line is Line.NULLABLE:
            return replace(shape, rows=(("true",),)) if seen.rows == [(False,)] else None
        if line is Line.EVALUATIONS:
            counts = [count for place, count in seen.evaluations.items() if place in observation.seen.evaluations]
            return replace(Answer.of(seen), draws=len(counts)) if any(count > 1 for count in counts) else None
        right = self._right(observation, witness)
        if right is None or observation.alike(seen, right):
            return None
        return replace(Answer.of(right), names=seen.names or right.names)

    def _right(self, observation: Observation, witness: Rows) -> Outcome | None:
        if observation.line is Line.BACKENDS:
            return self._run(observation, witness.with_settings(NO_CODEGEN))
        if observation.line is Line.DETERMINISTIC:
            return self._run(observation, witness)
        if not observation.references:
            return observation.expected
        settings = witness.case.settings
        references = (replace(rows, case=replace(rows.case, settings=settings)) for rows in observation.references)
        parts = [self._run(observation, _narrowed_like(rows, witness)) for rows in references]
        if len(parts) == 1:
            return parts[0]
        rows = [row for part in parts for row in part.rows]
        return (
            None if any(part.error for part in parts) else replace(parts[0], result=ResultSet.of(rows, parts[0].types))
        )

    def _with_fewer_settings(self, observation: Observation, witness: Rows, evidence: Evidence) -> Evidence:
        def alike(case: Case | None) -> Evidence | None:
            shown = self._shown(observation, replace(witness, case=case)) if case else None
            return shown if shown and _errors(shown) == _errors(evidence) else None

        for group in _optional(evidence.case):
            evidence = alike(_without(evidence.case, group)) or evidence
        if self.tries_other_mode and alike(evidence.case.in_other_ansi_mode()):
            evidence = replace(evidence, case=evidence.case.without_setting(ANSI))
        return evidence

    def identity(self, observation: Observation) -> Identity:
        line, sample, error = observation.line, observation.call.sample, observation.seen.error
        kind, complaint = UNDECLARED_STATE if line is Line.STATE and not observation.references else FAULTS[line]

        def blame(expression: str) -> str:
            return Component.BACKEND if line is Line.BACKENDS else expression

        def id_for(expression: str) -> str:
            return first_scheme_id(kind, blame(expression), f"{expression} {line}")

        written, evaluated = sample.expression, sample.evaluated_expression
        id = id_for(written)
        # Functions that let one error out of one shared method have one bug.
        if line is Line.ERRORS and error and error.site:
            id = first_scheme_id(kind, error.site, error.name)
        return Identity(
            kind,
            blame(written),
            f"{sample.function}: {complaint}",
            id,
            first_scheme_id=id_for(self.first_class),
            root_id=id_for(evaluated) if evaluated != written else None,
            shared_cause=self._thrower(error) if line is Line.ERRORS and error else observation.cause,
        )

    def _thrower(self, error: Failure) -> str | None:
        """The method of Spark's or of the user's that threw, or the library whose errors nobody catches."""
        if error.thrower is None:
            return None
        library = ".".join(error.thrower.split(".")[:3])
        owner = ".".join(self.implementation.split(".")[:2])
        is_users = owner != "org.apache" and error.thrower.startswith(f"{owner}.")
        return error.thrower if is_users or library == "org.apache.spark" else library


def _optional(case: Case) -> list[set[str]]:
    """The two settings of a backend only make sense together. One partition is so here, and not in a user's Spark."""
    return [*({key} for key, _ in case.settings if key not in (ANSI, *_BACKEND, *dict(ONE_PARTITION))), _BACKEND]


def _text(rows: Rows) -> str:
    return replace(rows.case, settings=()).text({"t": rows.rows})


def _narrowed_like(rows: Rows, witness: Rows) -> Rows:
    """The same table need not be written twice."""
    return rows if rows.case.tables == witness.case.tables else rows.without_unread_columns()


def _errors(evidence: Evidence) -> tuple[str | None, str | None]:
    return evidence.expected.error, evidence.actual.error


def _without(case: Case, keys: Collection[str]) -> Case | None:
    """None if it has none of these settings."""
    kept = tuple((key, value) for key, value in case.settings if key not in keys)
    return replace(case, settings=kept) if kept != case.settings else None
