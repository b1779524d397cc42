"""Conditions on a table's columns, as constraints that proofs use and witnesses obey."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verifier.commands.prove.task import Task
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog, InputTable, scratch_table
from verifier.inputs.holes import Condition
from verifier.inputs.parsing.names import folded, name_of
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import Assumed
from verifier.ir.case import Case, Settings, Table
from verifier.ir.types import quoted
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.session import Setup, Spark


class ContradictionError(VerifierError):
    def __init__(self, texts: Sequence[str] = ()) -> None:
        super().__init__(f"The assumptions cannot all hold: no row meets {' and '.join(dict.fromkeys(texts))}.")


def assuming(spark: Spark, setup: Setup, task: Task, catalog: Catalog, conditions: Sequence[Condition]) -> Task:
    """A table that only an assumption reads joins the task, so that a contradiction in it is seen."""
    if not conditions:
        return task
    tables = {table.scratch: table for table in task.tables}
    others = [table for table in catalog.inputs.values() if table.scratch not in tables]
    for condition in conditions:
        placer = _Placer(spark, setup, task.table_settings, catalog, condition)
        for table, constraint in placer.among(list(tables.values()), others):
            tables = (
                {linked.scratch: linked for linked in catalog.linked([table])} | tables if table in others else tables
            )
            own = tables[table.scratch].definition
            tables[table.scratch] = replace(table, definition=replace(own, constraints=(*own.constraints, constraint)))
        others = [table for table in others if table.scratch not in tables]
    scratch = tuple(scratch_table(table, for_proofs=False) for table in tables.values())
    before, after = (replace(case, tables=scratch) for case in (task.before, task.after))
    return replace(task, before=before, after=after, tables=list(tables.values()))


class _Placer:
    """Finds the table that a condition is about."""

    def __init__(self, spark: Spark, setup: Setup, settings: Settings, catalog: Catalog, condition: Condition) -> None:
        self._catalog = catalog
        self._spark, self._setup, self._settings, self._condition = spark, setup, settings, condition
        self._errors: list[RejectedError] = []

    def among(self, read: Sequence[InputTable], others: Sequence[InputTable]) -> list[tuple[InputTable, Assumed]]:
        """One that reads no column is about each table."""
        for tables in (read, others):
            fitting = [(table, found) for table in tables if (found := self._on(table))]
            if len(fitting) > 1 and any(found.columns for _, found in fitting):
                names = " and ".join(table.scratch for table, _ in fitting)
                raise self._error(f"its columns are in both {names}. Name the table before each.")
            if fitting:
                return fitting
        if not self._errors:
            raise self._error("there is no table for it to be about. Give one with --schema.")
        # The table that has its columns tells best what is wrong with it.
        error = min(self._errors, key=lambda error: error.failure.name.startswith("UNRESOLVED_COLUMN"))
        hint = " An assumption reads the columns of one table." * (len(self._errors) > 1)
        raise DoesNotAnalyzeError(f"{error}{hint}", error.failure.name, f"the assumption `{self._condition.text}`")

    def _error(self, reason: str) -> VerifierError:
        return VerifierError(f"In the assumption `{self._condition.text}`: {reason}")

    def _on(self, table: InputTable) -> Assumed | None:
        spark, tables = self._spark, (Table(table.scratch, table.definition.columns),)
        try:
            if (sql := self._requalified(table)) is None:
                return None
            spark.check_expression(Case(sql, tables, self._settings), self._setup, table.scratch, as_predicate=True)
            with spark.scope() as scope:
                case = Case(f"SELECT ({sql}) FROM {quoted(table.scratch)}", tables, self._settings)
                tree = spark.plan(f"{scope}/assumption", case, self._setup, optimize=False).value.tree
        except RefusedError as error:
            raise self._error(f"it was not run: {error}.") from error
        except RejectedError as error:
            self._errors.append(error)
            return None
        assert tree is not None
        if any(e.is_nondeterministic or e.op == "Clock" for e in tree.nodes()):
            raise self._error("it must be deterministic, and may not read the clock.")
        columns = tuple(dict.fromkeys(e.fields["name"].lower() for e in tree.nodes() if e.is_column))
        return Assumed(columns=columns, text=self._condition.text, condition=f"({sql}) IS TRUE")

    def _requalified(self, table: InputTable) -> str | None:
        """With the scratch table's name for the user's. None if it has that name already, for another table."""
        syntax = Syntax(self._spark, f"SELECT {self._condition.sql}", Setup(self._settings))
        if syntax.all("query", within=syntax.first("namedExpression")):
            raise self._error("it is about one row, so it may not hold a subquery.")
        columns, changes = {column.name.lower() for column in table.definition.columns}, []
        for base in (span.children[0] for span in syntax.spans if span.label == "Dereference"):
            is_name = all(
                part.label in ("Dereference", "ColumnReference") for part in base.walk() if part.rule == base.rule
            )
            name = folded(name_of(syntax.text(base))) if is_name else ()
            named = self._catalog.inputs.get(self._catalog.find(name, fuller=False) or ()) if name else None
            if named and named.scratch == table.scratch:
                changes.append((base, quoted(table.scratch)))
            elif name == (table.scratch,) and table.scratch not in columns:
                return None
        return syntax.edited(changes).removeprefix("SELECT ")
