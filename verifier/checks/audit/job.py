"""Chooses the functions, and audits each."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from strategies.values import plain_values
from verifier.checks.against.base import peer_of, with_modes
from verifier.checks.against.changes import changes_in
from verifier.checks.against.twin import twin_of
from verifier.checks.audit.calls import Call, database
from verifier.checks.audit.trials import Evidence, Trials
from verifier.checks.audit.verdicts import Judge
from verifier.checks.corpus import read_queries
from verifier.checks.findings import Findings
from verifier.checks.lab import Lab
from verifier.checks.options import Options
from verifier.checks.stored import note_stale
from verifier.checks.subject import Peer
from verifier.checks.trial import Suspect
from verifier.checks.usercode import UserCode, load
from verifier.checks.workbench import Workbench
from verifier.errors import VerifierError
from verifier.inputs.names import name_of
from verifier.inputs.syntax import Syntax
from verifier.inputs.text import read_text
from verifier.ir.case import Case, merged
from verifier.ir.values import to_sql
from verifier.report.model import Finding, FunctionResult, Report
from verifier.spark import registry
from verifier.spark.jvm import SparkDiedError
from verifier.spark.registry import Function, Sample
from verifier.spark.session import RejectedError, Setup, Spark

_MOST_CALLS = 4
_TIME_TYPE = "spark.sql.timeType.enabled"


@dataclass(frozen=True)
class Request:
    names: tuple[str, ...] = ()
    code: UserCode = field(default_factory=UserCode)
    corpus: tuple[Path, ...] = ()
    since: Path | None = None


def audit(bench: Workbench, request: Request, options: Options, report: Report) -> None:
    earlier = _names_in(request.since) if request.since else set()
    loaded = load(bench, request.code)
    spark = loaded.spark
    # The functions on TIME are in the registry even where the type is switched off.
    hidden = tuple((key, "true") for key in (_TIME_TYPE,) if key.lower() in spark.setting_names)
    setup = Setup(merged(hidden, options.settings), request.code.extensions or tuple(loaded.classes("extension")))
    registered = {function.implementation for function in registry.functions(spark, setup)}
    # An expression that no extension registers is called by its class's name, in snake case.
    setup = replace(
        setup, rules=() if setup.extensions else tuple(c for c in loaded.classes("expression") if c not in registered)
    )
    functions = [f for f in _chosen(spark, setup, request) if f.name not in earlier]
    extra = tuple(
        _with_constants(spark, case) for case in read_queries(spark, setup, request.corpus, options.variables)
    )
    findings = Findings(spark, report, replace(options, replay=request.code.flags + options.replay))
    report.other_functions = {f.name: f.kind for f in functions if f.kind != "scalar"}
    scalar = [replace(f, examples=extra + f.examples) for f in functions if f.kind == "scalar"]
    options.progress("reading the examples")
    samples = registry.samples(spark, setup, scalar)
    peer = peer_of(bench, loaded, request.code, setup, options.against) if options.against else None
    if peer is not None:
        report.against, options = peer.name, with_modes(options, spark, peer)
    for done, function in enumerate(scalar, 1):
        calls = _calls(samples[function.name], options.seed)
        try:
            result, found = _audited(spark, setup, function, calls, options)
            if peer is not None:
                found = _beside(found, _audited(spark.other(peer.build), peer.setup, function, calls, options), peer)
                findings.settle(_changes(spark, setup, peer, calls, options))
        except SparkDiedError as error:
            result, found = FunctionResult(function.name, "untested", f"timed out or crashed: {error}"), []
        report.functions.append(result)
        for finding in found:
            findings.add(finding)
        options.progress("functions", done, len(scalar))
    note_stale(report, [entry for entry in options.baseline if entry.function in {f.name for f in scalar}])
    if request.names or request.code:
        report.doubts += [
            f"{r.name} is untested: {r.reason}" for r in report.functions if r.null_intolerance == "untested"
        ]
        report.doubts += [
            f"{name} is no scalar function, so it was not audited."
            for name in report.other_functions
            if name in request.names
        ]
    if request.since and not functions:
        report.warn(f"No function is new since {request.since}.")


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


def _calls(samples: Sequence[Sample], seed: int) -> list[Call]:
    """One for each arity and then each signature, with no NULL in its example where there is a choice."""
    ranked = sorted(samples, key=lambda s: any(arg.type and arg.value is None for arg in s.args))
    distinct = {(s.template.lower(), tuple(arg.type for arg in s.args)): s for s in reversed(ranked)}
    by_arity = {len(s.args): s for s in distinct.values()}
    chosen = list(dict.fromkeys([*by_arity.values(), *reversed(distinct.values())]))[: max(_MOST_CALLS, len(by_arity))]
    return [Call(sample, seed) for sample in chosen]


def _beside(found: list[Finding], base: tuple[FunctionResult, list[Finding]], peer: Peer) -> list[Finding]:
    """What the base has too is `unrelated`, and what only it has is `fixed`."""
    old, new = {finding.id for finding in base[1]}, {finding.id for finding in found}
    kept = [replace(finding, status="unrelated") if finding.id in old else finding for finding in found]
    return kept + [replace(f, status="fixed", against=peer.name) for f in base[1] if f.id not in new]


def _changes(spark: Spark, setup: Setup, peer: Peer, calls: Sequence[Call], options: Options) -> Iterator[Suspect]:
    for call, mode in product(calls, options.modes):
        rows = call.rows + [call.with_null(row, position) for row in call.rows[:3] for position in call.columns]
        with Lab(spark, call.case(mode), list(map(database, rows)), setup) as lab, twin_of(lab, setup, peer) as twin:
            # A function, or a type, that only one side has is no change in an answer.
            if not twin.new.is_rejected and not twin.old.is_rejected:
                yield from (replace(s, function=call.sample.function) for s in changes_in(twin, peer))


def _audited(
    spark: Spark, setup: Setup, function: Function, chosen: Sequence[Call], options: Options
) -> tuple[FunctionResult, list[Finding]]:
    evidence, calls, problem = Evidence(), [], "it has no example that is a scalar call. Give one with --corpus"
    first_of_arity = {len(call.sample.args): call for call in reversed(chosen)}
    for call in chosen:
        roots = set()
        for mode in options.modes:
            trials = Trials(spark, setup, call, mode, evidence)
            try:
                root = trials.columns()
            except RejectedError as error:
                problem = f"Spark refused its call: {error}"
                continue
            calls.append(call)
            # The columns have shown the other mode; the rest is repeated only for an expression that knows of it.
            if root not in roots and call is first_of_arity[len(call.sample.args)]:
                trials.literal_nulls()
                trials.required_columns()
                trials.folding()
                trials.evaluations()
            roots.add(root)
    if not calls:
        return FunctionResult(function.name, "untested", problem), []
    if evidence.undeclared and not evidence.tolerance:
        _try_other_types(spark, setup, max(calls, key=lambda call: len(call.columns)), options, evidence)
    judge = Judge(spark, setup, calls, evidence)
    return judge.result(function.name), judge.findings


def _try_other_types(spark: Spark, setup: Setup, call: Call, options: Options, evidence: Evidence) -> None:
    """Before advising a declaration: `to_unix_timestamp` ignores its format when it is given a timestamp."""
    apart = Evidence()
    for other in call.retyped():
        trials = Trials(spark, setup, other, options.modes[0], apart)
        if trials.is_taken_as_is():
            trials.columns()
    evidence.tolerance += apart.tolerance
    evidence.trials["null-intolerance"] += apart.trials["null-intolerance"]
