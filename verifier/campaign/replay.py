"""The cases in a baseline, which are run again before any new one."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.script import Query, Script
from verifier.oracles.kinds import Kind
from verifier.spark.session import Setup, Spark
from verifier.strategies.cases import Example
from verifier.triage.baseline import Known


def stored_query(spark: Spark, setup: Setup, entry: Known) -> Query | None:
    """None if this Spark no longer takes the case."""
    try:
        items = Script(spark, setup, Catalog()).read("\n;\n".join(entry.statements))
        return [item for item in items if isinstance(item, Query)][-1]
    except (VerifierError, IndexError):
        return None


def stored_examples(spark: Spark, setup: Setup, entries: Sequence[Known]) -> list[Example]:
    queries = (stored_query(spark, setup, entry) for entry in entries)
    return [Example(query.case, [query.database], query.history) for query in queries if query is not None]


def stale_entries(replayed: Sequence[Known], reproduced: Collection[Known], *, compares: bool) -> list[Known]:
    """A changed result can show only in a run that `compares` two Sparks."""
    could_show = (entry for entry in dict.fromkeys(replayed) if compares or entry.kind != Kind.CHANGED_RESULT)
    return [entry for entry in could_show if entry not in reproduced]
