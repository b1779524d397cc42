"""The tables that a project does not fill. Both sides read the same ones, each declared when it is first needed."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog, InputTable
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.tables import ForeignKey, TableDefinition
from verifier.inputs.project.model import Columns, Project, SourceTest, Table
from verifier.ir.case import Column
from verifier.ir.types import DataType
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup, Spark


class Sources:
    def __init__(self, spark: Spark, base: Project, new: Project) -> None:
        self._spark, self._project = spark, new
        self.catalog: Catalog = replace(new.catalog, relations={**base.catalog.relations, **new.catalog.relations})
        self._assumptions: dict[Name, list[tuple[tuple[str, ...], str]]] = {}
        self._type = cache(self._parsed_type)

    def declare(self, key: Name) -> bool:
        """False if its columns are not known."""
        table, found = self._project.tables.get(key, Table()), self.catalog.find(key)
        if key in self._assumptions or (found and not table.tests):
            return True
        given = self.catalog.inputs.get(found or ())
        if not given and not (table.measured or table.declared):
            return bool(found)
        self._assumptions[key] = (
            [] if given or table.measured else [((), f"{dotted(key)} has only the declared columns")]
        )
        definition = (
            given.definition if given else TableDefinition(key, self.columns(key, table.measured or table.declared))
        )
        table_now = given or self.catalog.declare(definition)
        for test in table.tests:
            definition = self._tested(key, definition, test)
        self.catalog.relations[found or key] = replace(table_now, definition=definition)
        return True

    def _tested(self, key: Name, definition: TableDefinition, test: SourceTest) -> TableDefinition:
        """A test that names a column which is not there assumes nothing."""
        constraint = test.constraint
        columns = constraint.columns if constraint else (test.not_null or "",)
        if not all(map(definition.has, columns)):
            return definition
        if isinstance(constraint, ForeignKey):
            target = self.catalog.find(constraint.table) if self.declare(constraint.table) else None
            other = self.catalog.relations.get(target or ())
            if not isinstance(other, InputTable) or not all(map(other.definition.has, constraint.targets)):
                return definition
        if constraint is None or constraint.assumed:
            self._assumptions[key].append((columns, test.text))
        return (
            definition.with_constraints([constraint]) if constraint else definition.with_nullability(columns[0], False)
        )

    def assumptions(self, key: Name) -> list[str]:
        return [f"{text} (dbt test)" if columns else text for columns, text in self._assumptions.get(key, ())]

    def columns(self, key: Name, listed: Columns) -> tuple[Column, ...]:
        try:
            return tuple(Column.of(name, self._type(type)) for name, type in listed)
        except RejectedError as error:
            raise VerifierError(f"A column of {dotted(key)} has a type that Spark does not know. {error}") from error

    def _parsed_type(self, text: str) -> DataType:
        [column, *more] = self._spark.columns(f"c {text}", Setup())
        if more:
            raise VerifierError(f"{text!r} is not a type.")
        return column.stored_type
