"""From suspects to findings: minimizes and confirms those that the ledger chooses."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from verifier.checks.against.changes import confirm_change, is_change_shown, same_change
from verifier.checks.confirm import confirm, is_shown
from verifier.checks.faults import CHANGED
from verifier.checks.ledger import Followed, Lead, Ledger
from verifier.checks.minimize import Minimized, Test, minimize, same_fault
from verifier.checks.options import Options
from verifier.checks.trial import Suspect
from verifier.ir.case import Case, Database
from verifier.report.model import Finding, Report
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import RejectedError, Setup, Spark

_ORDINARY_TRIES = 3


class Findings:
    def __init__(self, spark: Spark, report: Report, options: Options) -> None:
        self._spark, self._options = spark, options
        self._ledger = Ledger(report, options.baseline)

    def settle(self, suspects: Iterable[Suspect]) -> list[Finding]:
        """The findings that they count toward."""
        follow = partial(followed, self._spark, self._options)
        found = (self._ledger.weigh(lead_of(s), partial(follow, s)) for s in most_promising_first(suspects))
        return [finding for finding in found if finding]

    def add(self, finding: Finding) -> None:
        self._ledger.add(replayable(finding, self._spark, self._options)).count += 1


def most_promising_first(suspects: Iterable[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda s: (-_convincing(s), len(s.case.query), s.case.query, s.case.settings))


def _convincing(suspect: Suspect) -> int:
    return 2 * suspect.fault.visible + (suspect.fault.shows_value and suspect.status != "unrelated")


def lead_of(suspect: Suspect) -> Lead:
    fault = suspect.fault
    return Lead(
        suspect.status,
        fault.kind,
        fault.blame,
        fault.order_dependent,
        tuple(sorted(suspect.changes)),
        _convincing(suspect),
        hashlib.blake2b(ascii(suspect.case.query).encode(), digest_size=6).hexdigest(),
        f"{suspect.source}:{suspect.line}" if suspect.source else suspect.function or "",
    )


def followed(main: Spark, options: Options, suspect: Suspect) -> Followed:
    fault, spark = suspect.fault, main.other(suspect.home) if suspect.home else main
    options.progress(f"minimizing a {fault.kind} of {fault.blame}")
    test: Test = partial(same_change, spark) if fault.change else partial(same_fault, spark, strict=options.strict)

    def confirmed(small: Minimized) -> Finding | None:
        if fault.change:
            return confirm_change(spark, suspect, small)
        return confirm(spark, suspect, small, strict=options.strict)

    try:
        small = minimize(spark, suspect, test, seconds=options.shrink_seconds)
        found = confirmed(small)
        # Minimizing can end where a scan skips the rows, or where an empty table leaves a join nothing to run.
        is_weak = found is None or (found.confirmed_by != "query" and found.status == "new" and _has_empty_table(small))
        if is_weak and (again := _minimized_on_parquet(spark, suspect, test, options)):
            found = confirmed(again) or found
    except (SparkDiedError, RejectedError) as error:
        return Followed(doubt=f"{error}, while confirming a {fault.kind} in: {suspect.case.query}")
    if found is None:
        return Followed(
            warning=f"A {fault.kind} ({fault.blame}) showed on rows in memory, but not in an ordinary "
            f"query on Parquet, so it is no finding:\n{small.case.text(small.database)}"
        )
    return Followed(replayable(found, spark, options))


def _has_empty_table(small: Minimized) -> bool:
    return not all(small.database.get(table.name) for table in small.case.tables)


def _minimized_on_parquet(spark: Spark, suspect: Suspect, test: Test, options: Options) -> Minimized | None:
    """Slower: each cut must keep the fault in an ordinary query too."""
    shows = is_change_shown if suspect.fault.change else partial(is_shown, strict=options.strict)

    def in_both(suspect: Suspect, case: Case, databases: Sequence[Database]) -> int | None:
        start = 0
        for _ in range(_ORDINARY_TRIES):
            if start == len(databases) or (index := test(suspect, case, databases[start:])) is None:
                break
            start += index + 1
            if shows(spark, suspect, case, databases[start - 1]):
                return start - 1
        return None

    largest_first = sorted(suspect.databases, key=lambda database: -sum(map(len, database.values())))
    if (first := in_both(suspect, suspect.case, largest_first)) is None:
        return None
    shown = replace(suspect, databases=tuple(largest_first[first:]))
    return minimize(spark, shown, in_both, seconds=options.shrink_seconds)


def replayable(finding: Finding, spark: Spark, options: Options) -> Finding:
    loads = [("--extensions", name) for name in finding.extensions]
    loads += [("--rule", name) for name in finding.injected if not finding.function]
    # A jar that was compiled for the run is in the cache, which a report should not name by its owner.
    jars = spark.jars_in_use(Setup(extensions=finding.extensions))
    return replace(
        finding,
        jars=tuple(str(jar).replace(str(Path.home()), "~", 1) for jar in jars),
        replay=(
            *options.replay,
            *(options.against.flags if options.against and finding.kind == CHANGED else ()),
            *(word for pair in loads for word in pair),
        ),
    )
