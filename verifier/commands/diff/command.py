"""Judges the models in the order of their dependencies, and says what each change reaches."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.commands.diff.allowance import Allowance
from verifier.commands.diff.edits import Edits
from verifier.commands.diff.judge import Judge
from verifier.commands.diff.warehouse import Warehouse
from verifier.commands.model_result import ModelResult, ModelStatus
from verifier.commands.prove.command import Limits
from verifier.commands.results import Results, keeping
from verifier.errors import VerifierError
from verifier.inputs.parsing.names import Name
from verifier.inputs.project.loading import read_projects
from verifier.inputs.project.model import Model
from verifier.inputs.sameness import Sameness
from verifier.inputs.schema import read_schema
from verifier.progress import Activity
from verifier.spark.session import Setup

_Models = Mapping[Name, Model]


@dataclass(frozen=True)
class Request:
    base: Path
    new: Path
    schema: str | None = None
    sameness: Sameness = field(default_factory=Sameness)
    allowed: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)


def diff(pool: SparkPool, request: Request, options: Options) -> Results:
    spark, setup = pool.spark(), Setup(options.settings)
    schema = read_schema(spark, setup, request.schema, options.variables, rows=False)
    base, new = read_projects(spark, setup, request.base, request.new, schema)
    models = {**base.models, **new.models}
    if not models:
        raise VerifierError("Neither side has a model.")
    allowance, order = Allowance(request.allowed, models.values(), request.sameness), _in_order(base.models, new.models)
    warehouse = Warehouse(spark, base, new, options)
    edits = Edits(warehouse, spark, request.sameness, options, request.limits)
    judge, judged = Judge(base, new, warehouse, edits, request.sameness, allowance), dict[Name, ModelResult]()

    def results() -> Results:
        return Results(
            options.seed,
            options.strict,
            spark.installation.version,
            models=_with_downstream({k: r for k, r in judged.items() if _is_listed(models[k], r)}, new.models),
            errors=[f"{r.name} ({r.path}): {r.reason}" for r in judged.values() if r.is_bad_input and not r.allowed],
            not_reached=[f"model {models[key].name}" for key in order if key not in judged],
        )

    with keeping(results):
        for key in order:
            started, result = time.monotonic(), allowance.applied(judge.judged(key))
            judged[key] = replace(result, seconds=round(time.monotonic() - started, 3))
            is_news = result.status not in (ModelStatus.UNCHANGED, ModelStatus.AFFECTED)
            verdict = f"{result.name}: {result.status}" * is_news
            options.progress(Activity("comparing", len(judged), len(order), "models", verdict=verdict))
    return results().adding(warnings=allowance.unused())


def _is_listed(model: Model, result: ModelResult) -> bool:
    """A seed, a declared table or a file of settings is no model, until it changes."""
    return bool(model.sql or model.reads) or result.status is not ModelStatus.UNCHANGED


def _in_order(base: _Models, new: _Models) -> list[Name]:
    """Each after what it reads on both sides, or on the new side where the change turns a dependency round."""
    models = {**base, **new}
    _sorted(base, base)  # Only to refuse a circle.
    try:
        order = _sorted(models, base, new)
    except VerifierError:
        order = _sorted(models, new)
    # What computes the name of a table goes last, with its readers, so that it sees every difference.
    late: set[Name] = set()
    for key in order:
        late |= {key} if models[key].reads_anything or not late.isdisjoint(models[key].reads) else set()
    return sorted(order, key=late.__contains__)


def _sorted(models: _Models, *sides: _Models) -> list[Name]:
    graph = {
        key: sorted({parent for side in sides if key in side for parent in side[key].reads if parent in models} - {key})
        for key in sorted(models)
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        names = " -> ".join(models[key].name for key in error.args[1])
        raise VerifierError(
            f"These models read each other in a circle: {names}. Leave one out of both sides."
        ) from error


def _with_downstream(judged: Mapping[Name, ModelResult], models: _Models) -> list[ModelResult]:
    """Gravest first."""
    readers: defaultdict[Name, list[Name]] = defaultdict(list)
    for key, model in models.items():
        for parent in model.reads - {key}:
            readers[parent].append(key)

    def with_downstream(key: Name, result: ModelResult) -> ModelResult:
        if result.status not in (ModelStatus.CHANGED, ModelStatus.UNKNOWN):
            return result
        below, pending = set[Name](), [key]
        while pending:
            fresh = set(readers[pending.pop()]) - below
            below, pending = below | fresh, [*pending, *fresh]
        affects = {r.name: r.affected_by[result.name] for r in judged.values() if result.name in r.affected_by}
        # Of one that is new, or that differs for reasons of its own, nothing is proved.
        steady = (ModelStatus.UNCHANGED, ModelStatus.EQUIVALENT, ModelStatus.AFFECTED)
        spares = [r.name for key, r in judged.items() if key in below and r.name not in affects and r.status in steady]
        return replace(result, affects=affects, spares=tuple(spares))

    statuses = list(ModelStatus)
    return sorted((with_downstream(*item) for item in judged.items()), key=lambda result: statuses.index(result.status))
