"""Chooses the functions, and audits each."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from verifier.campaign.cases.corpus import read_queries
from verifier.campaign.options import Options
from verifier.campaign.parallel_map import ParallelMap
from verifier.campaign.replay import stale_entries
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.base import peer_of, with_modes
from verifier.campaign.subjects.startup import started
from verifier.campaign.subjects.user_code import Loaded, UserCode
from verifier.commands.audit.auditor import Auditor, Task
from verifier.commands.audit.calls import Call
from verifier.commands.audit.confirmation import TIME_TYPE
from verifier.commands.audit.effort import FOR_A_FEW, FOR_NEW_CODE, FOR_THE_REGISTRY
from verifier.commands.function_result import FunctionResult, Mark, NullIntolerance
from verifier.commands.results import Results, keeping
from verifier.errors import VerifierError
from verifier.inputs.parsing.names import name_of
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.text import read_text
from verifier.ir.case import Case, merged
from verifier.ir.types import VOID
from verifier.ir.values import to_sql
from verifier.progress import Activity, silent
from verifier.spark import registry
from verifier.spark.registry import Function, Sample
from verifier.spark.results import ClassKind
from verifier.spark.session import Setup, Spark
from verifier.spark.warm_up import warm_up_collations
from verifier.strategies.edges import plain_values

_MOST_CALLS = 4


@dataclass(frozen=True)
class Request:
    names: tuple[str, ...] = ()
    code: UserCode = field(default_factory=UserCode)
    corpus: tuple[Path, ...] = ()
    since: Path | None = None


def audit(pool: SparkPool, request: Request, options: Options) -> Results:
    earlier = _names_in(request.since) if request.since else set()
    loaded, code, options = started(pool, request.code, options)
    request = replace(request, code=code)
    spark, setup = loaded.spark, _setup(loaded, request.code, options)
    warm_up_collations(spark)
    functions = [f for f in _chosen(spark, setup, request) if f.name not in earlier]
    corpus = [query.case for query in read_queries(spark, setup, request.corpus, options.variables)]
    extra = tuple(_with_constants(spark, case) for case in corpus)
    functions = [replace(f, examples=extra + f.examples) for f in functions]
    options.progress(Activity("reading the functions' examples"))
    samples = registry.samples(spark, setup, functions)
    peer = peer_of(pool, loaded, request.code, setup, options.against) if options.against else None
    options = replace(with_modes(options, spark, peer) if peer else options, replay=request.code.flags + options.replay)
    triage, audited = options.triage_queue(spark), list[FunctionResult]()

    def results() -> Results:
        triage.abandon()
        return Results(
            options.seed,
            options.strict,
            spark.installation.version,
            against=peer.name if peer else None,
            functions=audited,
            other_functions={f.name: f.kind for f in functions if f.kind != "scalar"},
            findings=triage.deduplicator.result().findings,
            not_reached=[function.name for function in functions[len(audited) :]],
            doubts=triage.deduplicator.doubts,
        )

    effort = FOR_NEW_CODE if request.code or request.since else FOR_A_FEW if request.names else FOR_THE_REGISTRY
    tasks = [Task(function, _calls(samples[function.name]), effort) for function in functions]
    entries = sorted({entry for task in tasks for call in task.calls[:1] for entry in call.sample.entries})
    auditor_on = partial(Auditor, setup=setup, peer=peer, options=replace(options, progress=silent), entries=entries)
    with keeping(results), ParallelMap(spark, options.jobs, auditor_on(spark), auditor_on) as parallel:
        for _, one in parallel.results(tasks):
            triage.add(one.changes)
            for finding in one.findings:
                triage.deduplicator.add(finding)
            has_changed = any(triaged.symptom for triaged in triage.resolve())
            audited.append(one.result)
            verdict = _verdict(one.result, has_changed=has_changed)
            options.progress(Activity("auditing", len(audited), len(functions), "functions", verdict=verdict))
    known = [entry for entry in options.baseline if entry.function in {f.name for f in functions}]
    stale = stale_entries(known, triage.deduplicator.result().reproduced, compares=peer is not None)
    warnings = [f"No function is new since {request.since}."] if request.since and not functions else []
    return results().adding(doubts=_doubts(request, results()), warnings=warnings).with_stale(stale)


def _verdict(result: FunctionResult, *, has_changed: bool) -> str:
    failed = ", ".join(result.lines(Mark.NO))
    first = result.null_intolerance if result.kind == "scalar" or result.reason else result.kind
    parts = [first, *[f"fails {failed}"] * bool(failed), *["differs from the base"] * has_changed]
    return f"{result.name}: {'; '.join(parts)}"


def _setup(loaded: Loaded, code: UserCode, options: Options) -> Setup:
    # The functions on TIME are in the registry even where the type is switched off.
    hidden = ((TIME_TYPE, "true"),) if TIME_TYPE.lower() in loaded.spark.setting_names else ()
    setup = Setup(merged(hidden, options.settings), code.extensions or tuple(loaded.classes(ClassKind.EXTENSION)))
    if setup.extensions:
        return setup
    # An expression that no extension registers is called by its class's name, in snake case.
    registered = {function.implementation for function in registry.functions(loaded.spark, setup)}
    return replace(setup, rules=tuple(name for name in loaded.classes(ClassKind.EXPRESSION) if name not in registered))


def _doubts(request: Request, results: Results) -> list[str]:
    """About the functions that the user named or brought."""
    if not request.names and not request.code:
        return []
    untested = [f for f in results.functions if f.null_intolerance is NullIntolerance.UNTESTED]
    return [f"{function.name} is untested: {function.reason}" for function in untested] + [
        f"{function.name}: {check.evidence}."
        for function in results.functions
        for check in function.checks
        if check.is_doubt and not function.lines(Mark.NO)
    ]


def _chosen(spark: Spark, setup: Setup, request: Request) -> list[Function]:
    functions = {function.name: function for function in registry.functions(spark, setup)}
    for name in request.names:
        if name.lower() not in functions:
            close = difflib.get_close_matches(name.lower(), functions, n=2)
            raise VerifierError(
                f"There is no function {name}." + (f" Did you mean {' or '.join(close)}?" if close else "")
            )
    if request.names:
        return [functions[name] for name in dict.fromkeys(name.lower() for name in request.names)]
    if not request.code:
        return list(functions.values())
    stock = set(registry.functions(spark, Setup()))
    if not (own := [function for function in functions.values() if function not in stock]):
        raise VerifierError("Your code holds no Expression, and no extension that injects a function.")
    return own


def _names_in(path: Path) -> set[str]:
    try:
        content = json.loads(read_text(path))
        names = {function["name"] for function in content["functions"]} | set(content.get("other_functions", ()))
    except (ValueError, KeyError, TypeError) as error:
        raise VerifierError(f"--since: {path} is not a report.json of `verifier audit`.") from error
    if not names:
        raise VerifierError(f"--since: {path} lists no functions. Give the report.json of a whole `verifier audit`.")
    return names


def _with_constants(spark: Spark, case: Case) -> str:
    """A sample call needs values, so each column becomes a plain one of its type."""
    syntax = Syntax(spark, case.query)
    types = {column.name.lower(): column.type for table in case.tables for column in table.columns}
    named = (
        (span, types.get(name_of(syntax.text(span))[-1].lower()))
        for span in syntax.all("ColumnReference", "Dereference")
    )
    return syntax.edited([(span, to_sql(plain_values(type)[:2][-1], type)) for span, type in named if type])


def _oddness(sample: Sample) -> tuple[bool, bool]:
    """`array()` has a type of which there can be no column."""
    typed = [(arg.type, arg.value) for arg in sample.args if arg.type]
    return any(VOID in type.walk() for type, _ in typed), any(value is None for _, value in typed)


def _calls(samples: Sequence[Sample]) -> list[Call]:
    """One for each arity and then each signature, with no NULL in its example where there is a choice."""
    # `count(DISTINCT x)` is a use of `count(x)`, which has a line of its own. A `*` would read the columns that we add.
    plain = [s for s in samples if s.kind == "scalar" or not re.search(r"(?i)\b(DISTINCT|FILTER)\b", s.template)]
    plain = [s for s in plain if all(arg.sql != "*" for arg in s.args)]
    ranked = sorted(plain, key=_oddness)
    distinct = {(s.template.lower(), tuple(arg.type for arg in s.args)): s for s in reversed(ranked)}
    by_arity = {len(s.args): s for s in distinct.values()}
    chosen = list(dict.fromkeys([*by_arity.values(), *reversed(distinct.values())]))[: max(_MOST_CALLS, len(by_arity))]
    return [Call(sample) for sample in chosen]
