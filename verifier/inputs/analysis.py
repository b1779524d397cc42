"""What Spark says of a query, under the settings that a script has reached."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from verifier.inputs.catalog import Bound, Catalog, Variable, scratch_table
from verifier.inputs.parsing.syntax import Syntax
from verifier.ir.case import Case, Settings
from verifier.ir.trees import Plan
from verifier.ir.types import DataType
from verifier.ir.values import to_sql, zero
from verifier.spark.outcomes import Outcome
from verifier.spark.results import ResultColumn
from verifier.spark.session import Execution, Setup, Spark
from verifier.spark.variables import subquery_types, variable_places


class Analyzer:
    """Each method raises RejectedError if Spark does not take the query."""

    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog) -> None:
        self._spark, self._setup, self._catalog = spark, setup, catalog
        self.release = spark.installation.release

    def syntax(self, sql: str) -> Syntax:
        return Syntax(self._spark, sql, self._setup.with_settings(self._catalog.effective_settings))

    def columns(self, query: Bound, settings: Settings | None = None) -> list[ResultColumn]:
        with self._spark.scope() as scope:
            case = self._case(query, settings)
            self._spark.plan(f"{scope}/columns", case, self._setup, optimize=False, trees=False).wait()
            return self._spark.result_columns(f"{scope}/columns")

    def type(self, sql: str) -> DataType:
        """The one that a query sees in a value of this type."""
        return self.columns(Bound(f"SELECT CAST(NULL AS {sql})"))[0].type

    def is_deterministic(self, query: Bound) -> bool:
        """Leaving aside the statements that wrote its tables."""
        roots = (root for node in _own(self.tree(query)) for root in node.expressions)
        return not any("place" in e.fields for root in roots for e in root.walk())

    def tree(self, query: Bound) -> Plan:
        with self._spark.scope() as scope:
            tree = self._spark.plan(f"{scope}/tree", self._case(query), self._setup, optimize=False).value.tree
        assert tree is not None
        return tree

    def outcome(self, case: Case) -> Outcome:
        """Of the unoptimized query, on the rows that the catalog has."""
        case = case.beneath(self._catalog.defaults)
        with self._spark.scope() as scope:
            planned = self._spark.plan(f"{scope}/rows", case, self._setup, optimize=False, trees=False).value
            [run] = self._spark.run(case, [Execution(planned.handle)], [self._catalog.database(case)]).value
        return run.outcomes[0]

    def variable_places(self, query: Bound, variables: Iterable[Variable]) -> set[int]:
        """Where each name starts that Spark takes for one of these variables."""
        # Where Spark needs a constant, it may refuse a NULL.
        declared = {v.name: f"{v.type.sql} DEFAULT {v.constant or to_sql(zero(v.type), v.type)}" for v in variables}
        return variable_places(self._spark, self._case(query), self._setup, declared)

    def subquery_types(self, query: Bound) -> list[tuple[str, DataType, bool]]:
        return subquery_types(self._spark, self._case(query), self._setup)

    def _case(self, query: Bound, settings: Settings | None = None) -> Case:
        tables = tuple(replace(scratch_table(table), references=()) for table in query.tables)
        return Case(query.sql, tables, self._catalog.effective_settings if settings is None else settings, query.views)


def _own(plan: Plan) -> Iterator[Plan]:
    if plan.op != "Stored":
        yield plan
        for below in (*plan.children, *plan.subqueries):
            yield from _own(below)
