"""Explains a minimized fault that only a real job shows: what turns it on, what turns it off, and what is to blame."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verifier.ir.case import ANSI, Settings
from verifier.ir.trees import Plan
from verifier.oracles.compare.answer import Answer
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.jobs.oracle import JobOracle
from verifier.oracles.kinds import Component
from verifier.oracles.oracle import Mismatch
from verifier.oracles.script import ON_TWO_CORES
from verifier.spark import switches
from verifier.spark.errors import RejectedError
from verifier.spark.executor import EVERY_RULE
from verifier.spark.outcomes import Job
from verifier.spark.results import short_name
from verifier.spark.switches import sql_settings
from verifier.triage.building import Evidence

_PLUMBING = re.compile(
    "WholeStageCodegen|InputAdapter|Columnar|Adaptive|QueryStage|Exchange|Project|Filter|^SortExec|Subquery|AQE|Empty"
)
_SCAN_FEATURES: Sequence[tuple[Settings, str]] = (
    *((sql_settings(f"{format}.filterPushdown=false"), Component.SCAN) for format in ("parquet", "orc", "csv", "json")),
    *((sql_settings(f"{format}.aggregatePushdown=false"), Component.SCAN) for format in ("parquet", "orc")),
    (switches.NO_CACHE_PRUNING, "InMemoryTableScanExec"),
    *(((pair,), Component.VECTORS) for pair in switches.NO_VECTORS),
)
_OTHER_PLANS = (sql_settings("optimizer.disableHints=true"), switches.NO_BROADCAST, switches.NO_AQE)
_BACKENDS = ((switches.NO_ELIMINATION, Component.ELIMINATION), (switches.NO_CODEGEN, Component.BACKEND))
_ELSEWHERE = (*ON_TWO_CORES, (switches.SHUFFLE_PARTITIONS, "200"))
"""What a case file may meet outside the verifier, where these are 1."""


@dataclass(frozen=True)
class _Suspect:
    remedy: Settings
    blame: str | None
    """None for the operator that the remedy takes out of the plan."""


def job_evidence(mismatch: Mismatch, oracle: JobOracle, comparator: Comparator) -> Evidence:
    executor, setup = comparator.executor, mismatch.setup
    job, _ = oracle.observe(comparator, setup, 0)
    case = oracle.case_to_show(executor.case)
    settings = [(key, value) for key, value in case.settings if key != ANSI]

    def run_with(extra: Settings) -> tuple[Job | None, bool]:
        """Also whether that job is right."""
        try:
            other, found = oracle.regardless_of_memory.observe(comparator, setup.with_settings(extra), 0)
        except RejectedError:
            return None, False
        return other, found is None and not (other.outcome.error and other.outcome.error.is_internal)

    operator, blame, remedy = _main_operator(job), mismatch.blame, tuple[tuple[str, str], ...]()
    if blame == Component.PHYSICAL:
        blame = _rule_that_lost_a_column(mismatch, comparator) or operator or blame
        for suspect in () if mismatch.expected.error else _suspects(job, mismatch, comparator):
            cured, is_right = run_with(suspect.remedy)
            if cured and is_right:
                operator = _operator_at_fault(suspect, job, cured) or operator
                blame, remedy = suspect.blame or operator or blame, suspect.remedy
                break
    is_set = dict(case.with_settings(setup.settings).settings)
    pinned = tuple(
        {key: "1" for key, value in _ELSEWHERE if key not in is_set and run_with(((key, value),))[1]}.items()
    )
    hooks = executor.spark.catalogue(setup).hooks
    return Evidence(
        case.with_settings(pinned),
        Answer.of(mismatch.expected),
        Answer.of(mismatch.actual),
        ordered=executor.tree.is_ordered,
        workaround=remedy,
        blame=blame,
        operator=operator,
        needs=(*(f"{key}={value}" for key, value in (*settings, *pinned)), *oracle.layout_terms(executor.case)),
        changed_by=tuple(dict.fromkeys(str(hooks[position]) for position in job.hooks)),
    )


def _suspects(job: Job, mismatch: Mismatch, comparator: Comparator) -> Iterator[_Suspect]:
    """The most specific first. Taking away a rule that only leads to the faulty operator avoids the fault too."""
    spark = comparator.executor.spark
    catalogue = spark.catalogue(mismatch.setup)
    in_memory = {step.rule for step in comparator.executor.optimized(mismatch.setup, EVERY_RULE).value.steps}
    fired = [rule for rule in catalogue.batches if rule in job.rules and rule not in catalogue.non_excludable]

    def excluding(rules: Sequence[str], key: str = switches.EXCLUDED_RULES) -> Iterator[_Suspect]:
        return (_Suspect(((key, rule),), short_name(rule)) for rule in rules)

    yield from excluding([rule for rule in fired if rule not in in_memory])
    if any(operator.name == "AdaptiveSparkPlanExec" for operator in job.operators):
        rewrites = [rule for rule in catalogue.adaptive if not re.search("JoinSelection|HashJoin", rule)]
        yield from excluding(rewrites, switches.EXCLUDED_ADAPTIVE_RULES)
    for name in _telling_operators(job):
        word = re.findall("[A-Z][a-z]+", name.removesuffix("Exec"))[-1:]
        named = (key for key in sorted(spark.flips) if word and word != ["Scan"] and word[0].lower() in key.lower())
        is_on = (
            key for key in named if spark.flips[key] == "false" and not re.search("legacy|streaming|\\.v2\\.", key)
        )
        yield from (_Suspect(((key, "false"),), name) for key in is_on)
    yield from (_Suspect(remedy, blame) for remedy, blame in _SCAN_FEATURES)
    yield from (_Suspect(remedy, None) for remedy in _OTHER_PLANS)
    yield from (_Suspect(remedy, blame) for remedy, blame in _BACKENDS)
    yield from excluding([rule for rule in reversed(fired) if rule in in_memory])


def _telling_operators(job: Job) -> list[str]:
    operators = (*job.operators, *job.planned)
    return list(dict.fromkeys(o.name for o in operators if o.traits or not _PLUMBING.search(o.name)))


def _main_operator(job: Job) -> str | None:
    """The topmost that does more than pass rows on."""
    names = [name for name in _telling_operators(job) if not _PLUMBING.search(name)]
    return next(iter(names or [operator.name for operator in job.operators]), None)


def _operator_at_fault(suspect: _Suspect, wrong: Job, right: Job) -> str | None:
    """The one that the suspect names, or else the first that the job that is right does not have."""
    names = _telling_operators(wrong)
    if suspect.blame in names:
        return suspect.blame
    if suspect.blame in (Component.SCAN, Component.VECTORS):
        return next((name for name in names if "Scan" in name), None)
    gone = [o.name for o in wrong.planned if o not in right.planned and o.name in names]
    gone += [o.name for o in wrong.operators if o not in right.operators and o.name in names]
    return next(iter(gone), None)


def _rule_that_lost_a_column(mismatch: Mismatch, comparator: Comparator) -> str | None:
    """For a crash that the unoptimized query has too, where a non-excludable rule may be behind it."""
    if not mismatch.expected.error:
        return None
    steps = comparator.executor.optimized(mismatch.setup, EVERY_RULE, trees=True).value.steps
    for step in reversed([step for step in steps if not step.nested]):
        if step.after is None or (step.before and _reads_lost_column(step.after) > _reads_lost_column(step.before)):
            return short_name(step.rule)
    return None


def _reads_lost_column(plan: Plan) -> bool:
    def is_dangling(node: Plan) -> bool:
        given = {column.id for child in node.children for column in child.output}
        roots = [root for root in node.expressions if not any(e.plans or e.op == "OuterReference" for e in root.walk())]
        read = {e.id for root in roots for e in root.walk() if e.is_column}
        return node.op in ("Project", "Filter", "Join", "Aggregate", "Sort") and not read <= given

    return any(map(is_dangling, plan.walk()))
