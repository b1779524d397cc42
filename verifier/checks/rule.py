"""`verifier check`: from the names of rules to a report."""

from __future__ import annotations

import difflib
from dataclasses import dataclass

from strategies.sampling import sample
from verifier.checks import builtins
from verifier.checks.campaign import Entry, run_campaign
from verifier.checks.options import Options
from verifier.checks.workbench import Workbench
from verifier.errors import VerifierError
from verifier.report.model import Report
from verifier.rules import BUILT_IN

EXAMPLES = 300


@dataclass(frozen=True)
class Request:
    names: tuple[str, ...] = ()
    mutant: str | None = None
    examples: int | None = None
    budget: float | None = None


def check(bench: Workbench, request: Request, options: Options, report: Report) -> None:
    spark = bench.spark(built_in=True)
    release = spark.installation.release
    entries = []
    for name in request.names or BUILT_IN:
        if name not in BUILT_IN:
            raise VerifierError(f"There is no rule {name!r}. Did you mean {difflib.get_close_matches(name, BUILT_IN)}?")
        strategy = builtins.shapes_of(name, release)
        subject = builtins.subject_of(BUILT_IN[name], options.settings, request.mutant)
        entries.append(
            Entry(
                subject,
                lambda _, seed, count, s=strategy: sample(s, seed=seed, count=count),
                request.examples or EXAMPLES,
                [name],
            )
        )
    run_campaign(spark, entries, options, report, budget=request.budget)
    for row in report.rules:
        report.doubts += builtins.prove_laws(BUILT_IN[row.name], row)
