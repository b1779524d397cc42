"""The rows that a MERGE, an UPDATE or a DELETE leaves in its table, as a query.

It is a union of up to three branches: the table's rows that the source matches, those that it does not, and the
source's other rows. Each branch has just the names in scope that Spark gives its clauses.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from verifier.errors import VerifierError
from verifier.inputs import inserts
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, end_alike, folded, name_of
from verifier.inputs.parsing.statements import Action, Branch, NotUnderstoodError
from verifier.inputs.parsing.tables import Generated, TableDefinition
from verifier.ir.case import ANSI, TIME_ZONE, Column, merged
from verifier.ir.layout import listed
from verifier.ir.types import quoted

_AUTO_MERGE = "spark.databricks.delta.schema.automerge.enabled"
_SEVERAL_MATCHES = "raise_error('Several rows of the source match one row of the target.')"


@dataclass(frozen=True)
class _Clause:
    condition: str
    deletes: bool
    values: Mapping[str, str]
    """By column in lower case."""


class RowChange:
    """With `exact`, it refuses what Spark would refuse or might do in another way."""

    def __init__(
        self, statement: st.ChangeRows, table: TableDefinition, binder: Binder, catalog: Catalog, *, exact: bool
    ) -> None:
        self._statement, self._table, self._binder, self._catalog = statement, table, binder, catalog
        self._exact, self._name = exact, dotted(statement.name)
        self._clauses = {
            branch: [self._clause(action) for action in statement.actions if action.branch is branch]
            for branch in Branch
        }

    @property
    def assigned(self) -> set[str]:
        """The columns that it gives new values."""
        return {name for clauses in self._clauses.values() for clause in clauses for name in clause.values}

    @property
    def needs_one_match(self) -> bool:
        """Spark lets several rows of the source match one row only where it ignores them, or deletes the row anyway."""
        return self._clauses[Branch.MATCHED] not in ([], [_Clause("true", deletes=True, values={})])

    def rows(self) -> Bound:
        if self._exact and self.assigned and any(isinstance(c, Generated) for c in self._table.constraints):
            raise NotUnderstoodError(f"{self._name} has a generated column, which is not followed.")
        branches = [self._branch(branch, source) for branch, source in self._sources()]
        return Bound.over(" UNION ALL ".join(branch.sql for branch in branches), *branches)

    def _sources(self) -> Iterator[tuple[Branch, str]]:
        """What stands after FROM in each branch that can have rows."""
        statement, clauses = self._statement, self._clauses
        target, on = statement.target.sql, f"ON ({statement.on})"
        if statement.source is None:
            yield Branch.NOT_MATCHED_BY_SOURCE, target
            return
        source = statement.source.sql
        self._check(f"{target} JOIN {source} {on}", clauses[Branch.MATCHED])
        if not clauses[Branch.MATCHED] and not clauses[Branch.NOT_MATCHED_BY_SOURCE]:
            yield Branch.NOT_MATCHED_BY_SOURCE, target
        else:
            if not clauses[Branch.MATCHED]:
                yield Branch.MATCHED, f"{target} LEFT SEMI JOIN {source} {on}"
            elif self.needs_one_match:
                yield Branch.MATCHED, f"{target} JOIN {source} {on}"
            yield Branch.NOT_MATCHED_BY_SOURCE, f"{target} LEFT ANTI JOIN {source} {on}"
        if clauses[Branch.NOT_MATCHED]:
            yield Branch.NOT_MATCHED, f"{source} LEFT ANTI JOIN {target} {on}"

    def _select(self, items: Sequence[str], source: str, where: str = "true") -> Bound:
        condition = f" WHERE {where}" * (where != "true")
        # Spark 3.5 can fail on a CTE that nothing reads, and a MERGE that keeps every row reads none for those.
        is_whole_table = self._statement.source is not None and source == self._statement.target.sql
        return self._binder.query(
            f"{self._statement.ctes * (not is_whole_table)}SELECT {', '.join(items)} FROM {source}{condition}"
        )

    def _check(self, source: str, clauses: Sequence[_Clause]) -> None:
        """In a WHERE, Spark refuses aggregates, windows and generators, as it does in these statements."""
        conditions = " AND ".join(clause.condition for clause in clauses) or "true"
        values = [
            f"CAST({value} AS {self._table.column(name).type.sql}) IS NULL"
            for clause in clauses
            for name, value in clause.values.items()
        ]
        analyzer, choice = self._binder.analyzer, self._select(["1"], source, conditions)
        analyzer.columns(choice)
        if self._exact and not analyzer.is_deterministic(choice):
            raise NotUnderstoodError(f"Which rows of {self._name} it changes is nondeterministic.")
        if values:
            analyzer.columns(self._select(["1"], source, " AND ".join(values)))

    def _branch(self, branch: Branch, source: str) -> Bound:
        """First the clauses' own expressions, in the session's mode. Then the casts, which raise in any mode."""
        statement, table, clauses = self._statement, self._table, self._clauses[branch]
        self._check(source, clauses)
        is_new, conditions = branch is Branch.NOT_MATCHED, [clause.condition for clause in clauses]
        items = (
            {}
            if is_new
            else {f"old{i}": f"{statement.target.qualifier}.{quoted(c.name)}" for i, c in enumerate(table.columns)}
        )
        targets: dict[str, Column] = {}
        for number, clause in enumerate(clauses):
            for name, value in clause.values.items():
                label = _label(number, table, name)
                items[label], targets[label] = (
                    _case(conditions[: number + 1], [*["NULL"] * number, value]),
                    table.column(name),
                )
        if targets:
            items["clause"] = _case(conditions, [str(number) for number in range(len(clauses))])
        query = self._select(list(items.values()), source, self._kept(branch))
        given = dict(zip(items, self._binder.columns(query), strict=True))
        converted = {label for label, column in targets.items() if given[label].type != column.stored_type}
        for label in converted if self._exact else ():
            inserts.check_assignable(table, targets[label], given[label].type)
        if converted and self._evolves:
            raise NotUnderstoodError(f"Schema evolution may change the types of {self._name}. Add a CAST.")
        settings, name = (
            self._catalog.effective_settings,
            f"{statement.name[-1]}_{branch if statement.source else 'changed'}",
        )
        view = self._binder.view((f"{name}_query",), query, settings, tuple(items))
        rows = replace(view, sql=f"SELECT {', '.join(self._stored(branch))} FROM {view.sql}")
        if not converted:
            return rows
        strict = self._binder.view((name,), rows, merged(settings, ((ANSI, "true"),)))
        return replace(strict, sql=f"SELECT {listed([c.name for c in table.columns])} FROM {strict.sql}")

    def _kept(self, branch: Branch) -> str:
        clauses, statement = self._clauses[branch], self._statement
        conditions = [clause.condition for clause in clauses]
        if branch is Branch.NOT_MATCHED:
            return _case(conditions, ["true"] * len(clauses), "false")
        kept = _case(conditions, [str(not clause.deletes).lower() for clause in clauses], "true")
        if kept == "false" and conditions[0] != "true":
            # Every row goes, and yet a condition may raise.
            kept = _case(conditions, [str(number) for number in range(len(clauses))]) + " < 0"
        if branch is Branch.MATCHED and clauses and statement.source:
            partners = f"FROM {statement.source.sql} WHERE {statement.on}"
            if self._binder.analyzer.release < (4, 0):
                return f"IF((SELECT count(*) {partners}) > 1, {_SEVERAL_MATCHES}, {kept})"
            # A scalar subquery raises on a second row. With a count, a key on the source would leave no proof.
            return f"IF((SELECT true AS only_one_match {partners}), {kept}, false)"
        return kept

    def _stored(self, branch: Branch) -> Iterator[str]:
        table, clauses = self._table, self._clauses[branch]
        for position, column in enumerate(table.columns):
            name = column.name.lower()
            values = {
                f"clause = {number}": inserts.stored_value(table, column, _label(number, table, name))
                for number, clause in enumerate(clauses)
                if name in clause.values
            }
            conditions = list(values)
            if branch is Branch.NOT_MATCHED or (values and clauses[0].condition == "true"):
                conditions[-1] = "true"
            yield f"{_case(conditions, list(values.values()), f'old{position}')} AS {quoted(column.name)}"

    def _clause(self, action: Action) -> _Clause:
        condition = f"({action.condition})" if action.condition else "true"
        values: dict[str, str] = {}
        for target, value in self._starred() if action.assignments is None else action.assignments:
            if (name := self._column(target)) in values:
                raise VerifierError(f"It gives {self._name}.{name} two values.")
            is_default = value.upper() == "DEFAULT"
            if is_default and "default" in folded(tuple(self._source_columns())):
                raise NotUnderstoodError("Its source has a column named default, which hides DEFAULT. Qualify it.")
            values[name] = self._default(name) if is_default else f"({value})"
        if action.verb == "INSERT":
            values |= {name: self._default(name) for c in self._table.columns if (name := c.name.lower()) not in values}
        return _Clause(condition, action.verb == "DELETE", values)

    def _source_columns(self) -> list[str]:
        source = self._statement.source
        return [column.name for column in self._binder.columns(self._select(["*"], source.sql))] if source else []

    def _starred(self) -> st.Assignments:
        source = self._statement.source
        assert source is not None
        if self._evolves and (
            new := next((name for name in self._source_columns() if not self._table.has(name)), None)
        ):
            raise NotUnderstoodError(f"Schema evolution adds {new} to {self._name}. Add it to the table's DDL.")
        return tuple(((c.name,), f"{source.qualifier}.{quoted(c.name)}") for c in self._table.columns)

    @property
    def _evolves(self) -> bool:
        settings = {key.lower(): value.lower() for key, value in self._catalog.effective_settings}
        return self._statement.evolves or (self._statement.source is not None and settings.get(_AUTO_MERGE) == "true")

    def _column(self, target: Name) -> str:
        own, qualifier = folded(name_of(self._statement.target.qualifier)), folded(target[:-1])
        if qualifier and (self._table.has(target[0]) or not end_alike(own, qualifier) or len(qualifier) > len(own)):
            raise NotUnderstoodError(f"It sets {dotted(target)}, which is not a whole column of {self._name}.")
        column = self._table.column(target[-1])
        if self._binder.is_case_sensitive and column.name != target[-1]:
            raise VerifierError(f"{self._name} has no column {target[-1]}, where letter case matters.")
        if self._exact and self._table.defaults.get(column.name.lower(), "NULL") is None:
            raise NotUnderstoodError(f"It sets {self._name}.{column.name}, which the table fills by itself.")
        return column.name.lower()

    def _default(self, name: str) -> str:
        table = self._table
        default, is_zoned = table.defaults.get(name, "NULL"), TIME_ZONE in dict(self._catalog.settings)
        is_of_a_zone = default != "NULL" and is_zoned and table.column(name).type.name == "timestamp"
        if table.has("default") or (self._exact and (default is None or is_of_a_zone)):
            raise NotUnderstoodError(f"It leaves {self._name}.{name} to the table to fill, which is not understood.")
        return f"CAST({default or 'NULL'} AS {table.column(name).type.sql})"


def _label(clause: int, table: TableDefinition, column: str) -> str:
    return f"new{table.columns.index(table.column(column))}_{clause}"


def _case(conditions: Sequence[str], values: Sequence[str], otherwise: str = "NULL") -> str:
    """The value of the first condition that is true."""
    if "true" in conditions:
        last = conditions.index("true")
        conditions, values, otherwise = conditions[:last], values[:last], values[last]
    if all(value == otherwise for value in values):
        return otherwise
    branches = " ".join(f"WHEN {condition} THEN {value}" for condition, value in zip(conditions, values, strict=True))
    return f"CASE {branches} ELSE {otherwise} END"
