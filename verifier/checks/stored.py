"""The cases in a baseline: replayed before new ones are drawn, and brought up to date after."""

from __future__ import annotations

from collections.abc import Sequence

from strategies.queries import Example
from verifier.checks.faults import CHANGED
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.script import Query, Script
from verifier.report.baseline import Known
from verifier.report.model import Report
from verifier.spark.session import Setup, Spark


def stored_query(spark: Spark, setup: Setup, entry: Known) -> Query | None:
    """None if this Spark no longer takes the case."""
    try:
        items = Script(spark, setup, Catalog()).read("\n;\n".join(entry.statements))
        return [item for item in items if isinstance(item, Query)][-1]
    except (VerifierError, IndexError):
        return None


def stored_examples(spark: Spark, setup: Setup, entries: Sequence[Known]) -> list[Example]:
    queries = (stored_query(spark, setup, entry) for entry in entries)
    return [Example(query.case, [query.database]) for query in queries if query is not None]


def note_stale(report: Report, replayed: Sequence[Known]) -> None:
    found = {finding.id for finding in report.findings if finding.status != "fixed"}
    compares = report.against or report.comparisons
    for entry in (entry for entry in replayed if entry.id not in found and (compares or entry.kind != CHANGED)):
        report.stale.append(entry.id)
        report.warn(f"{entry.id} in the baseline ({entry.kind} of {entry.blame}) no longer reproduces.")


def updated(entries: Sequence[Known], report: Report) -> list[Known]:
    """Entries that this run did not replay stay. So does the case of one that it met again, to keep diffs small."""
    worth_keeping = [f for f in report.findings if f.status not in ("fixed", "unrelated")]
    return [*map(Known.of, worth_keeping), *(entry for entry in entries if entry.id not in report.stale)]
