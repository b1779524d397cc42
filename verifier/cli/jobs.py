"""From each command's arguments to its job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from verifier.checks import rule, shards
from verifier.checks.cluster import check_on_cluster
from verifier.checks.options import Options
from verifier.checks.pair import Limits, Prover
from verifier.checks.usercode import UserCode
from verifier.checks.workbench import Workbench
from verifier.cli import flags
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair, read_pairs
from verifier.report.model import SINGLE_PAIR, Report


def prove(
    sides: Sequence[str],
    schema: str | None,
    as_predicate: bool,
    pairs: Path | None,
    timeout: str,
    bench: Workbench,
    options: Options,
    report: Report,
) -> None:
    # An expression may start with a minus, so the parser lets unknown flags through to here.
    if flag := next((side for side in sides if side.startswith("--") and "\n" not in side), None):
        raise VerifierError(f"There is no flag {flag}. See `verifier prove --help`.")
    if len(sides) != (0 if pairs else 2):
        raise VerifierError("Give BEFORE and AFTER, each in quotes, or else --pairs FILE.jsonl.")
    before, after = sides or ("", "")
    given = Pair(SINGLE_PAIR, before, after, schema, as_predicate=as_predicate)
    wanted = list(read_pairs(pairs, given)) if pairs else [given]
    if not wanted:
        raise VerifierError(f"{pairs} holds no pairs.")
    limits = Limits(flags.seconds(timeout, "--timeout"))
    Prover(bench.spark(), options, limits).answer_all(wanted, report)


def user_code(scala: list[Path] | None, jars: list[str] | None, extensions: list[str] | None) -> UserCode:
    return UserCode(tuple(scala or ()), tuple(map(Path, flags.listed(jars))), flags.listed(extensions))


def check(
    request: rule.Request,
    budget: str | None,
    shard: str | None,
    cluster: str | None,
    parts: int | None,
    bench: Workbench,
    options: Options,
    report: Report,
) -> None:
    if shard and (cluster or options.exhaustive):
        other = "--cluster makes its own shards" if cluster else "give --update-baseline to `verifier merge`"
        raise VerifierError(f"--shard does not go with that: {other}.")
    extent = replace(request.extent, budget=flags.seconds(budget, "--budget") if budget else None)
    request = replace(request, extent=replace(extent, shard=None if shard is None else flags.shard(shard)))
    if cluster:
        check_on_cluster(cluster, parts, bench.installation, request, options, report)
    else:
        rule.check(bench, request, options, report)


def merge(paths: Sequence[Path], bench: Workbench, options: Options, report: Report) -> None:
    found = shards.read(paths)
    shards.check_whole(found)
    if options.baseline and {*options.baseline} != {*found[0].baseline}:
        raise VerifierError("The shards did not run with this baseline. Give each of them the same --baseline.")
    shards.merge(found, report)
