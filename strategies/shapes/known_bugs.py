"""The seed corpus: shapes that copy known bugs of Spark. A rule that repeats one of those mistakes is caught at once.

They show nothing about finding unknown bugs, so `--no-seed-corpus` leaves them out.
"""

from __future__ import annotations

from verifier.ir.types import BOOLEAN, DOUBLE, INT
from verifier.strategies.cases import Shape, selection
from verifier.strategies.relations import Combined, Item, Query, Select
from verifier.strategies.shapes import lazy_with
from verifier.strategies.terms import Term, compose, constant
from verifier.strategies.writer import Writer


def _equal_but_not_identical(writer: Writer) -> Query:
    """One conjunct pins a column to a constant, and another asks how it prints."""
    column = writer.column(writer.pick([DOUBLE, *(t for t in writer.vocabulary.types if t.is_floating or t.collation)]))
    is_float = column.type.is_floating
    value = constant(writer.pick((0.0, -0.0)), column.type) if is_float else writer.literal(column.type, nulls=0)
    template = f"({{0}} = {{1}} AND CAST({{0}} AS STRING) {writer.pick(('=', '<>'))} CAST({{1}} AS STRING))"
    return selection(writer, lambda _: compose(template, BOOLEAN, column, value))


def _alias_hides_column(writer: Writer) -> Query:
    """The two sides differ in a filter on a column whose name the select list gives to another."""
    shown, hidden = writer.column(INT), writer.column(INT)
    left = Select((Item(shown, hidden.sql),), writer.scan("t"))
    test: Term = writer.comparison(hidden)
    return Combined(
        left, writer.pick(("EXCEPT", "EXCEPT", "INTERSECT", "UNION")), Select(left.items, left.source, test)
    )


SEED_CORPUS: dict[str, tuple[Shape, str]] = {
    "SPARK-55647": (_equal_but_not_identical, "EqualTo"),
    "SPARK-58383": (_alias_hides_column, "Except"),
    "SPARK-58818": (lazy_with.queries, "With"),
}
"""By the public report, each with the Catalyst class whose rules it is for."""
