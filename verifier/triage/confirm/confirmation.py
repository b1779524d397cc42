"""Runs a minimized mismatch end to end, as a user would, and gathers what its finding will say."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

from verifier.ir.case import TIME_ZONE, Case, Settings, merged
from verifier.ir.trees import Plan
from verifier.ir.types import MICROS_A_DAY, DataType
from verifier.ir.values import Value
from verifier.oracles.compare.answer import Answer
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.compare.tolerance import Tolerance
from verifier.oracles.identity import IdentityOracle
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.kinds import Kind, Visibility
from verifier.oracles.model import ModelOracle
from verifier.oracles.oracle import Mismatch
from verifier.oracles.step import StepOracle
from verifier.oracles.version import VersionOracle
from verifier.spark.executor import EVERY_RULE
from verifier.spark.outcomes import Outcome
from verifier.spark.session import Setup
from verifier.spark.switches import (
    CODEGEN,
    EXCLUDED_RULES,
    MUST_COMPILE,
    NO_AQE,
    NO_BROADCAST,
    NO_CODEGEN,
    NO_ELIMINATION,
    NO_PUSHDOWN,
    NO_REBASE,
    ONE_PARTITION,
)
from verifier.triage.building import Evidence
from verifier.triage.candidate import Candidate
from verifier.triage.confirm.jobs import job_evidence
from verifier.triage.confirm.remedies import explained_change, workaround
from verifier.triage.finding import Confirmation

# Spark plans a query on tiny Parquet tables otherwise than one on tables of unknown size.
_LIKELY: tuple[Settings, ...] = ((), NO_BROADCAST + NO_AQE)
_CIRCUMSTANCES = (*_LIKELY, NO_CODEGEN + NO_ELIMINATION, CODEGEN, NO_PUSHDOWN)
_YEAR_1900 = -25_567


def shows_end_to_end(mismatch: Mismatch, comparator: Comparator) -> bool:
    """A quick test, under the likeliest settings alone."""
    needed = _for_storing(mismatch, comparator)
    shown = (mismatch.oracle.run_end_to_end(mismatch, comparator, needed + settings) for settings in _LIKELY)
    return any(_is_as_plain(outcomes, mismatch) for outcomes in shown)


def _is_as_plain(outcomes: tuple[Outcome, Outcome] | None, mismatch: Mismatch) -> bool:
    """Where the rows differ in memory, a mere count of evaluations is not enough."""
    if outcomes is None:
        return False
    expected, actual = (replace(Answer.of(outcome), draws=0, names=()) for outcome in outcomes)
    return mismatch.visibility < Visibility.ROWS or expected != actual


def confirm(candidate: Candidate, mismatch: Mismatch, comparator: Comparator) -> Evidence:
    """`mismatch` is the candidate's, as rechecked by the comparator."""
    return replace(_evidence(candidate, mismatch, comparator), one_of_many=_is_one_of_many(mismatch, comparator))


def _is_one_of_many(mismatch: Mismatch, comparator: Comparator) -> bool:
    if mismatch.kind is not Kind.WRONG_RESULT or isinstance(mismatch.oracle, ModelOracle | IdentityOracle):
        return False
    if not comparator.tolerance.order_sensitive:
        return False
    fixed = comparator.determinism(comparator.executor.unoptimized, 0)
    return not fixed.rows or (comparator.tolerance.ordered and not fixed.order)


def _evidence(candidate: Candidate, mismatch: Mismatch, comparator: Comparator) -> Evidence:
    oracle = mismatch.oracle
    query = oracle.analyzed_plan(mismatch, comparator)
    if isinstance(oracle, JobOracle):
        found = job_evidence(mismatch, oracle, comparator)
        return replace(found, case=_standalone(found.case, query, mismatch.setup, mismatch.actual))
    shown = _shown(mismatch, comparator)
    settings, (expected, actual) = shown or ((), (mismatch.expected, mismatch.actual))
    # In a user's query, only what differs from end to end counts.
    step_suffices = isinstance(oracle, StepOracle) and candidate.origin.source is None
    evidence = Evidence(
        _standalone(oracle.case_to_show(candidate.case), query, mismatch.setup.with_settings(settings), actual),
        Answer.of(expected),
        Answer.of(actual),
        Confirmation.QUERY if shown else Confirmation.STEP if step_suffices else Confirmation.MEMORY,
        ordered=query is not None and query.is_ordered and not isinstance(oracle, ModelOracle | IdentityOracle),
        equivalent=oracle.equivalent if isinstance(oracle, IdentityOracle) else None,
    )
    if isinstance(oracle, VersionOracle):
        evidence = replace(evidence, against=oracle.old.name)
        return explained_change(evidence, oracle, oracle.twin(mismatch, comparator), settings) if shown else evidence
    return replace(evidence, workaround=workaround(mismatch, comparator, settings)) if shown else evidence


def _shown(mismatch: Mismatch, comparator: Comparator) -> tuple[Settings, tuple[Outcome, Outcome]] | None:
    """The fewest settings under which an end-to-end run goes wrong, and the two outcomes."""
    for settings in _circumstances(mismatch, comparator):
        outcomes = mismatch.oracle.run_end_to_end(mismatch, comparator, settings)
        if outcomes is None or not _is_as_plain(outcomes, mismatch):
            continue
        for unneeded in settings if len(settings) > 1 else ():
            fewer = tuple(pair for pair in settings if pair != unneeded)
            if mismatch.oracle.run_end_to_end(mismatch, comparator, fewer) == outcomes:
                settings = fewer
        return settings, outcomes
    return None


def _for_storing(mismatch: Mismatch, comparator: Comparator) -> Settings:
    """What an older release needs before it writes the rows to Parquet."""
    executor = comparator.executor
    is_needed = isinstance(mismatch.oracle, VersionOracle) and any(
        _is_ancient(value, column.type)
        for table in executor.case.tables
        for row in executor.databases[0].get(table.name, ())
        for value, column in zip(row, table.columns, strict=True)
    )
    return NO_REBASE if is_needed else ()


def _is_ancient(value: Value, type: DataType) -> bool:
    if value is None or not (type.parts or type.is_instant):
        return False
    if type.is_instant:
        return bool(value < _YEAR_1900 * (1 if type.name == "date" else MICROS_A_DAY))
    items = [item for pair in value for item in pair] if type.name == "map" else value
    return any(map(_is_ancient, items, cycle(type.parts)))


def _circumstances(mismatch: Mismatch, comparator: Comparator) -> Iterator[Settings]:
    yield from (_for_storing(mismatch, comparator) + settings for settings in _CIRCUMSTANCES)
    if mismatch.step is not None:
        # Without the rules that come after the step and hide it.
        executor, own = comparator.executor, mismatch.step.rule
        non_excludable = executor.spark.catalogue(mismatch.setup).non_excludable
        fired = [step.rule for step in executor.optimized(mismatch.setup, EVERY_RULE).value.steps]
        later = fired[fired.index(own) :] if own in fired else []
        if hiding := [rule for rule in dict.fromkeys(later) if rule != own and rule not in non_excludable]:
            yield ((EXCLUDED_RULES, ",".join(hiding)), *NO_CODEGEN, *NO_ELIMINATION)


def _standalone(case: Case, query: Plan | None, setup: Setup, actual: Outcome) -> Case:
    """The case with every setting that it needs outside the verifier."""
    types = [column.type for table in case.tables for column in table.columns]
    types += [node.type for node in query.nodes()] if query else []
    pinned: Settings = ONE_PARTITION if query and Tolerance.of(query).nondeterministic else ()
    if any(part.name.startswith("timestamp") for type in types for part in type.walk()):
        pinned += ((TIME_ZONE, "UTC"),)
    crashes = actual.error is not None and actual.error.is_internal
    own = tuple(pair for pair in setup.settings if crashes or pair not in MUST_COMPILE)
    return replace(case, settings=merged(pinned, case.settings, own))
