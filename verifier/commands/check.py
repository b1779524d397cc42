"""`verifier check` and `verifier merge`."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from verifier.campaign import shard_file, shards
from verifier.campaign.cases import corpus, kept
from verifier.campaign.cases.kept import Keeper, KeptCase
from verifier.campaign.cases.sources import QuerySearch
from verifier.campaign.options import Options
from verifier.campaign.schedule import Campaign, Extent, Target
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects import builtins, selection
from verifier.campaign.subjects.base import patched_rules, with_base, with_modes
from verifier.campaign.subjects.startup import started
from verifier.campaign.subjects.user_code import Loaded, UserCode, files_in
from verifier.campaign.totals import CampaignResult
from verifier.commands.prove.command import proved_laws
from verifier.commands.results import Results, keeping
from verifier.errors import VerifierError
from verifier.oracles.subject import Peer, Subject
from verifier.rules import BUILT_IN
from verifier.spark.bytecode import branches
from verifier.spark.jvm import FOR_A_LONG_RUN
from verifier.spark.results import ClassKind, short_name
from verifier.spark.session import Setup, Spark
from verifier.triage.baseline import ID_SCHEME
from verifier.triage.signature import key_of
from verifier.version import __version__

_MOST_BUILT_IN, _MOST_NAMED, _MOST_OF_ALL = 500, 200, 1000
_LONG, _LONG_WITH_NO_SPARE_CORE, _CASES_A_SECOND = 90, 480, 20

_Laws = dict[str, tuple[int, int]]
"""For each built-in rule, how many of its laws are proved, and how many it has."""


@dataclass(frozen=True)
class Request:
    names: tuple[str, ...] = ()
    every: bool = False
    code: UserCode = field(default_factory=UserCode)
    corpus: tuple[Path, ...] = ()
    mutant: str | None = None
    extent: Extent = field(default_factory=Extent)
    allow_unproved: bool = False
    seed_corpus: bool = True
    corpus_dir: Path | None = None
    kept: tuple[KeptCase, ...] | None = None
    """What `corpus_dir` holds, if it was read on another machine."""

    def paths(self, options: Options) -> list[Path]:
        """The user's files and folders that the run reads."""
        base = [options.against.code] if options.against and options.against.code else []
        return [*self.code.scala, *self.code.jars, *self.corpus, *base]

    @property
    def rules(self) -> list[str]:
        return list(dict.fromkeys(self.names or (() if self.code or self.every else BUILT_IN)))


def check(pool: SparkPool, request: Request, options: Options) -> Results:
    began, request = time.time(), with_kept_cases(request)
    built_in = [name for name in request.rules if name in BUILT_IN]
    if request.every and request.rules:
        raise VerifierError("Give --all or the names of rules, not both.")
    if request.mutant and (len(built_in) != 1 or len(request.rules) != 1):
        raise VerifierError(
            "--mutant goes with one built-in rule, as in `verifier check lazy-with --mutant hoist-always`."
        )
    pool.flags = FOR_A_LONG_RUN if _is_long(request.extent, options.jobs) else ()
    loaded, code, options = started(pool, request.code, options, built_in=bool(built_in))
    request = replace(request, names=tuple(request.rules), code=code)
    targets = [_covered(loaded.spark, target) for target in _targets(pool, loaded, request, options)]
    if request.allow_unproved:
        targets = [replace(target, must_satisfy_solver=()) for target in targets]
    if peer := next((target.subject.base for target in targets if target.subject.base), None):
        options = with_modes(options, loaded.spark, peer)
    laws, doubts = _prove_laws(loaded.spark, [target.subject.name for target in targets])
    start = Results(options.seed, options.strict, pool.installation.version).adding(
        doubts=doubts, warnings=list(_warnings(built_in, targets, pool.installation.version))
    )
    keeper = Keeper(request.kept or ()) if request.corpus_dir else None
    with_code = replace(options, replay=request.code.flags + options.replay)
    campaign = Campaign(loaded.spark, targets, request.extent, with_code, began, keeper)
    with keeping(lambda: replace(_results(start, campaign.result(), laws), not_reached=campaign.not_reached())):
        try:
            campaign.run()
        finally:
            # A shard leaves the folder as it is, since every shard must start from the same cases.
            if keeper and request.corpus_dir and request.extent.shard is None:
                kept.write(request.corpus_dir, keeper.added)
    results = _results(start, campaign.result(), laws)
    if request.extent.shard is None:
        return results
    version = pool.installation.version
    shard = shards.Shard(
        *request.extent.shard,
        run=_identity(request, replace(options, conf=options.conf + loaded.spark.build.startup), targets, version),
        seed=options.seed,
        strict=options.strict,
        spark=version,
        subjects=[target.record for target in targets],
        laws=laws,
        warnings=list(start.warnings),
        doubts=doubts,
        baseline=list(options.baseline),
        replayed=campaign.replayed,
        batches=campaign.records,
        id_scheme=ID_SCHEME,
        kept=[case.text for case in keeper.added] if keeper else [],
    )
    note = f"This is {shard}. `verifier merge` gives the verdict of the whole run."
    return replace(results, shard=shard_file.render(shard)).adding(warnings=[note])


def with_kept_cases(request: Request) -> Request:
    return request if request.kept is not None else replace(request, kept=kept.read(request.corpus_dir))


def keep_cases_of(found: Sequence[shards.Shard], folder: Path | None) -> None:
    if folder:
        kept.write(folder, (kept.parse(text, shard) for shard in found for text in shard.kept))


def merge(found: Sequence[shards.Shard]) -> Results:
    """Of a whole run's shards, or of those that were done when it was cut short."""
    first = found[0]
    start = Results(first.seed, first.strict, first.spark).adding(doubts=first.doubts, warnings=first.warnings)
    not_reached = [f"shard {name}" for name in shards.missing(found)]
    return replace(_results(start, shards.merged(found), first.laws), not_reached=not_reached)


def _results(start: Results, result: CampaignResult, laws: _Laws) -> Results:
    rules = [
        replace(row, laws_proved=proved, laws=count)
        for row in result.rules
        for proved, count in [laws.get(row.name, (0, 0))]
    ]
    results = replace(start, rules=rules, comparisons=result.comparisons, findings=result.findings)
    results = replace(results, jobs=result.jobs.count, operators=result.jobs.sorted_operators, hooks=result.hooks)
    return results.adding(doubts=result.doubts, warnings=result.warnings).with_stale(result.stale)


def _targets(pool: SparkPool, loaded: Loaded, request: Request, options: Options) -> Iterator[Target]:
    def as_patch(subject: Subject) -> Subject:
        subject = replace(subject, budget=replace(subject.budget, seed=options.seed), cover=subject.watch)
        return with_base(pool, loaded, request.code, subject, options.against)

    spark, base = loaded.spark, Setup(options.settings, request.code.extensions)
    spark.check_settings(base)
    for rule in (BUILT_IN[name] for name in request.rules if name in BUILT_IN):
        if rule.since <= spark.installation.release:
            subject = as_patch(builtins.subject_of(rule, options.settings, request.mutant, spark.catalogue(Setup())))
            yield Target(subject, builtins.Shapes(rule.name), (rule.name,), _MOST_BUILT_IN, subject.watch)
    queries = corpus.read_queries(spark, base, request.corpus, options.variables)

    @cache
    def seeds(peer: Peer | None) -> tuple[corpus.Seed, ...]:
        return tuple(corpus.seed_of(spark, base, query, peer) for query in queries)

    def search(subject: Subject, first: tuple[str, ...] = ()) -> QuerySearch:
        return QuerySearch(subject, seeds(subject.base), request.kept or (), request.seed_corpus, first)

    if request.every:
        subject, catalogue = as_patch(selection.every_rule(spark, base)), spark.catalogue(base)
        subject = replace(subject, cover=tuple(dict.fromkeys([*catalogue.batches, *catalogue.traced])))
        rows, patched = tuple(dict.fromkeys(map(short_name, subject.cover))), patched_rules(spark, subject)
        # A user who gates on `--all` can do nothing about a rule of Spark's that the model does not cover.
        yield Target(subject, search(subject, patched), rows, _MOST_OF_ALL, catalogue.traced, patched=patched)
        return
    for subject in map(as_patch, _named_subjects(loaded, request, base)):
        yield Target(subject, search(subject), (subject.name,), _MOST_NAMED, subject.watch)


def _covered(spark: Spark, target: Target) -> Target:
    return replace(target, branches=branches(spark, target.subject.cover))


def _named_subjects(loaded: Loaded, request: Request, base: Setup) -> list[Subject]:
    if request.rules:
        return [selection.rule_subject(loaded, name, base) for name in request.rules if name not in BUILT_IN]
    extensions = request.code.extensions or loaded.classes(ClassKind.EXTENSION)
    subjects = [selection.extension_subject(loaded.spark, name, base.settings) for name in extensions]
    traced = {rule for subject in subjects for rule in subject.watch}
    loose = [] if request.code.extensions else [rule for rule in loaded.classes(ClassKind.RULE) if rule not in traced]
    subjects += [selection.rule_subject(loaded, rule, base) for rule in loose]
    if not subjects:
        raise VerifierError("Your code holds no Rule[LogicalPlan] and no SparkSessionExtensions function.")
    return subjects


def _warnings(built_in: Sequence[str], targets: Sequence[Target], version: str) -> Iterator[str]:
    for name in built_in:
        if all(target.subject.name != name for target in targets):
            yield f"{name} is not applicable: Spark {version} has nothing for it to rewrite."
    for subject in (target.subject for target in targets if target.is_named):
        if subject.off is None:
            yield f"{subject.name} is non-excludable, so only its steps are judged."


def _prove_laws(spark: Spark, subjects: Sequence[str]) -> tuple[_Laws, list[str]]:
    """Also the reasons for doubt."""
    laws, doubts = {}, []
    for rule in (BUILT_IN[name] for name in subjects if name in BUILT_IN):
        proved = proved_laws(spark, rule.laws)
        laws[rule.name] = sum(proved.values()), len(proved)
        doubts += [f"{rule.name}: this law was not proved: {law}" for law, holds in proved.items() if not holds]
    return laws, doubts


def _is_long(extent: Extent, jobs: int) -> bool:
    """Whether the optimizing compiler will pay. With no core to spare, it takes its time from the cases."""
    seconds = extent.budget or (extent.examples or 0) / _CASES_A_SECOND
    return seconds >= (_LONG if 2 * jobs <= (os.cpu_count() or 1) else _LONG_WITH_NO_SPARE_CORE)


def _identity(request: Request, options: Options, targets: Sequence[Target], spark: str) -> dict[str, str]:
    """The names are keys of shard.json."""
    contents = [hashlib.sha256(f.read_bytes()).digest() for path in request.paths(options) for f in files_in(path)]
    facts = {
        "the verifier's version": __version__,
        "Spark's version": spark,
        "--seed": options.seed,
        "the list of rules": [target.subject.name for target in targets],
        "--mutant": request.mutant,
        "--extensions": request.code.extensions,
        "--examples": request.extent.examples,
        "--budget": request.extent.budget,
        "--ansi": options.ansi,
        "--conf": options.conf,
        "--strict": options.strict,
        "--bound": options.bound,
        "--against": [target.record.base for target in targets],
        "the baseline": sorted(entry.id for entry in options.baseline),
        "the hash of the code and corpus": hashlib.sha256(b"".join(contents)).hexdigest()[:12],
    }
    # The first release had none of these, so each is left out where it has its default.
    later = {
        "--allow-unproved": request.allow_unproved,
        "--no-seed-corpus": not request.seed_corpus,
        "the hash of --corpus-dir": request.kept and key_of(*(case.key for case in request.kept)),
    }
    return {name: str(value) for name, value in (facts | {k: v for k, v in later.items() if v}).items()}
