"""`verifier check` and `verifier rules`."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from verifier.checks import builtins, corpus, selection, shards
from verifier.checks.against.base import with_base, with_modes
from verifier.checks.campaign import Campaign, Entry, Extent
from verifier.checks.learning import Learner
from verifier.checks.options import Options
from verifier.checks.subject import Subject
from verifier.checks.usercode import Loaded, UserCode, files_in, load
from verifier.checks.workbench import Workbench
from verifier.errors import VerifierError
from verifier.report.model import Listing, Report
from verifier.rules import BUILT_IN
from verifier.spark.jvm import FOR_A_LONG_RUN
from verifier.spark.results import short_name
from verifier.spark.session import Setup, Spark

_MOST_BUILT_IN, _MOST_NAMED, _MOST_OF_ALL = 500, 200, 1000
_LONG, _LONG_WITH_NO_SPARE_CORE, _CASES_A_SECOND = 90, 1800, 20


@dataclass(frozen=True)
class Request:
    names: tuple[str, ...] = ()
    every: bool = False
    code: UserCode = field(default_factory=UserCode)
    corpus: tuple[Path, ...] = ()
    mutant: str | None = None
    extent: Extent = field(default_factory=Extent)

    def paths(self, options: Options) -> list[Path]:
        """The user's files and folders that the run reads."""
        base = [options.against.code] if options.against and options.against.code else []
        return [*self.code.scala, *self.code.jars, *self.corpus, *base]


def check(bench: Workbench, request: Request, options: Options, report: Report) -> None:
    names = list(dict.fromkeys(request.names or (() if request.code or request.every else BUILT_IN)))
    ours = [BUILT_IN[name] for name in names if name in BUILT_IN]
    if request.every and names:
        raise VerifierError("Give --all or the names of rules, not both.")
    if request.mutant and (len(ours) != 1 or len(names) != 1):
        raise VerifierError(
            "--mutant goes with one built-in rule, as in `verifier check lazy-with --mutant hoist-always`."
        )
    bench.flags = FOR_A_LONG_RUN if _is_long(request.extent, options.jobs) else ()
    loaded = load(bench, request.code, built_in=bool(ours))
    spark, base = loaded.spark, Setup(options.settings, request.code.extensions)
    spark.check_settings(base)
    entries = []

    def patched(subject: Subject) -> Subject:
        return with_base(bench, loaded, request.code, subject, options.against)

    for rule in ours:
        if rule.since > spark.installation.release:
            report.warn(
                f"{rule.name} is not applicable: Spark {spark.installation.version} has nothing for it to rewrite."
            )
        else:
            subject = builtins.subject_of(rule, options.settings, request.mutant, spark.catalogue(Setup()))
            entries.append(Entry(patched(subject), builtins.Shapes(rule.name), [rule.name], _MOST_BUILT_IN))
    seeds = tuple(
        corpus.seed_of(spark, base, case)
        for case in corpus.read_queries(spark, base, request.corpus, options.variables)
    )
    if request.every:
        subject = patched(selection.every_rule(base))
        rows = list(dict.fromkeys(map(short_name, [*spark.catalogue(base).batches, *spark.catalogue(base).traced])))
        entries.append(Entry(subject, Learner(subject, seeds), rows, _MOST_OF_ALL))
    for subject in [] if request.every else map(patched, _subjects(loaded, request, names, base)):
        entries.append(Entry(subject, Learner(subject, seeds), [subject.name], _MOST_NAMED))
        if subject.untraced:
            report.warn(f"Not traced, only run off against on: {', '.join(subject.untraced)}.")
        if subject.off is None:
            report.warn(f"{subject.name} has no switch, so only its steps are judged.")
    for peer in [entry.subject.base for entry in entries if entry.subject.base][:1]:
        options = with_modes(options, spark, peer)
    _run(spark, entries, request, replace(options, replay=request.code.flags + options.replay), report)


def _is_long(extent: Extent, jobs: int) -> bool:
    """Whether the optimizing compiler will pay. With no core to spare, it takes its time from the cases."""
    seconds = extent.budget or (extent.examples or 0) / _CASES_A_SECOND
    return seconds >= (_LONG if 2 * jobs <= (os.cpu_count() or 1) else _LONG_WITH_NO_SPARE_CORE)


def _run(spark: Spark, entries: list[Entry], request: Request, options: Options, report: Report) -> None:
    campaign = Campaign(spark, entries, request.extent, options, report)
    for row in report.rules:
        if row.name in BUILT_IN:
            report.doubts += builtins.prove_laws(BUILT_IN[row.name], row)
    warnings, doubts = list(report.warnings), list(report.doubts)
    campaign.run()
    if request.extent.shard:
        shard = shards.Shard(
            *request.extent.shard,
            run=_identity(request, options, report, campaign),
            seed=options.seed,
            strict=options.strict,
            spark=spark.installation.version,
            headings=campaign.headings,
            laws={row.name: (row.laws_proved, row.laws) for row in report.rules if row.laws},
            warnings=warnings,
            doubts=doubts,
            baseline=list(options.baseline),
            replayed=campaign.replayed,
            chunks=campaign.records,
        )
        report.shard = shards.render(shard)
        report.warn(f"This is {shard}. `verifier merge` gives the verdict of the whole run.")


def _identity(request: Request, options: Options, report: Report, campaign: Campaign) -> dict[str, str]:
    contents = [hashlib.sha256(f.read_bytes()).digest() for path in request.paths(options) for f in files_in(path)]
    facts = {
        "the verifier's version": report.version,
        "Spark's version": report.spark,
        "--seed": options.seed,
        "the list of rules": [heading.name for heading in campaign.headings],
        "--mutant": request.mutant,
        "--extensions": request.code.extensions,
        "--examples": request.extent.examples,
        "--budget": request.extent.budget,
        "--ansi": options.ansi,
        "--conf": options.conf,
        "--strict": options.strict,
        "--bound": options.bound,
        "--against": [heading.base for heading in campaign.headings],
        "the baseline": sorted(entry.id for entry in options.baseline),
        "the hash of the code and corpus": hashlib.sha256(b"".join(contents)).hexdigest()[:12],
    }
    return {name: str(value) for name, value in facts.items()}


def _subjects(loaded: Loaded, request: Request, names: list[str], base: Setup) -> list[Subject]:
    if names:
        return [selection.rule_subject(loaded, name, base) for name in names if name not in BUILT_IN]
    extensions = request.code.extensions or loaded.classes("extension")
    subjects = [selection.extension_subject(loaded.spark, name, base.settings) for name in extensions]
    traced = {rule for subject in subjects for rule in subject.watch}
    loose = [] if request.code.extensions else [rule for rule in loaded.classes("rule") if rule not in traced]
    subjects += [selection.rule_subject(loaded, rule, base) for rule in loose]
    if not subjects:
        raise VerifierError("Your code holds no Rule[LogicalPlan] and no SparkSessionExtensions function.")
    return subjects


def list_rules(bench: Workbench, code: UserCode, options: Options, report: Report) -> None:
    loaded = load(bench, code)
    catalogue = loaded.spark.catalogue(Setup(options.settings, code.extensions))
    for rule in BUILT_IN.values():
        applies = rule.since <= bench.installation.release
        about = f"{rule.summary}. Mutants: {', '.join(rule.mutants)}"
        report.listing.append(
            Listing(rule.name, "built in", f"{rule.switch}=false" if applies else "not applicable", about)
        )
    for name in dict.fromkeys([*loaded.classes("rule"), *catalogue.traced]):
        report.listing.append(Listing(name, "yours", "left out of the session", ""))
    for name, batch in catalogue.batches.items():
        off = selection.switch(name, catalogue)
        toggle = "none: only its steps are judged" if off is None else " ".join(f"{k}={v}" for k, v in off)
        if name not in catalogue.traced:
            report.listing.append(Listing(short_name(name), "Spark", toggle, batch))
