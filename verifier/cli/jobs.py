"""From each command's arguments to its job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from verifier.campaign import shard_file, shards
from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.user_code import UserCode
from verifier.cli import flags
from verifier.commands import check as gate
from verifier.commands.cluster import check_on_cluster
from verifier.commands.diff import command as diffing
from verifier.commands.proof_result import SINGLE_PAIR
from verifier.commands.prove.command import Limits, Prover
from verifier.commands.results import Results
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair, read_pairs
from verifier.inputs.sameness import Sameness


def prove(
    sides: Sequence[str],
    defaults: Pair,
    pairs: Path | None,
    shared: flags.Shared,
    budget: str | None,
    pool: SparkPool,
    options: Options,
) -> Results:
    # An expression may start with a minus, so the parser lets unknown flags through to here.
    if flag := next((side for side in sides if side.startswith("--") and "\n" not in side), None):
        raise VerifierError(f"There is no flag {flag}. See `verifier prove --help`.")
    if len(sides) != (0 if pairs else 2):
        raise VerifierError("Give BEFORE and AFTER, each in quotes, or else --pairs FILE.jsonl.")
    before, after = sides or ("", "")
    given = replace(defaults, id=SINGLE_PAIR, before=before, after=after, sameness=_sameness(shared))
    wanted = list(read_pairs(pairs, given)) if pairs else [given]
    if not wanted:
        raise VerifierError(f"{pairs} holds no pairs.")
    return Prover(pool.spark(), options, _limits(shared, budget), shared.data or ()).answer_all(wanted)


def diff(
    base: Path,
    new: Path,
    shared: flags.Shared,
    allowed: Sequence[str],
    budget: str | None,
    pool: SparkPool,
    options: Options,
) -> Results:
    request = diffing.Request(base, new, shared.schema, _sameness(shared), tuple(allowed), _limits(shared, budget))
    return diffing.diff(pool, request, options)


def _limits(given: flags.Shared, budget: str | None) -> Limits:
    return Limits(flags.seconds(given.timeout, "--timeout"), flags.seconds(budget, "--budget") if budget else None)


def _sameness(given: flags.Shared) -> Sameness:
    ignored = flags.listed(given.ignore_column)
    return Sameness(given.by_name, given.allow_new_columns, given.ignore_types, ignored, given.tolerance)


def user_code(given: flags.Shared) -> UserCode:
    return UserCode(
        tuple(given.scala or ()), tuple(map(Path, flags.listed(given.jars))), flags.listed(given.extensions)
    )


def check(
    request: gate.Request,
    budget: str | None,
    shard: str | None,
    cluster: str | None,
    parts: int | None,
    pool: SparkPool,
    options: Options,
) -> Results:
    if shard and (cluster or options.exhaustive):
        other = "--cluster makes its own shards" if cluster else "give --update-baseline to `verifier merge`"
        raise VerifierError(f"--shard does not go with that: {other}.")
    extent = replace(request.extent, budget=flags.seconds(budget, "--budget") if budget else None)
    request = replace(request, extent=replace(extent, shard=None if shard is None else flags.shard(shard)))
    if cluster:
        return check_on_cluster(cluster, parts, pool.installation, request, options)
    return gate.check(pool, request, options)


def merge(paths: Sequence[Path], corpus_dir: Path | None, pool: SparkPool, options: Options) -> Results:
    found = shard_file.read(paths)
    shards.check_whole(found)
    if options.baseline and {*options.baseline} != {*found[0].baseline}:
        raise VerifierError("The shards did not run with this baseline. Give each of them the same --baseline.")
    gate.keep_cases_of(found, corpus_dir)
    return gate.merge(found)
