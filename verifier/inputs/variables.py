"""DECLARE and SET VAR. A constant is just one value of its variable, which stands for any."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from verifier.errors import VerifierError
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog, Variable
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, folded, unquoted
from verifier.inputs.parsing.statements import NotUnderstoodError
from verifier.inputs.parsing.text import tokens
from verifier.inputs.values import QUALIFIERS, any_value
from verifier.ir.case import ANSI, merged
from verifier.ir.types import DataType, quoted
from verifier.ir.values import Row, to_sql


@dataclass(frozen=True)
class Assignment:
    name: str
    value: Bound
    """A query of one row and one column."""
    is_computed: bool
    """From tables, markers or other variables."""


class Variables:
    """With `follows`, a computed value is what its query gives. Without, it too stands for any."""

    def __init__(self, binder: Binder, catalog: Catalog, given: Callable[[str], str | None], *, follows: bool) -> None:
        """`given` has the literal at which the user fixes a variable."""
        self._binder, self._analyzer, self._catalog = binder, binder.analyzer, catalog
        self._given, self._follows = given, follows

    def declare(self, statement: st.DeclareVariables) -> list[Assignment]:
        type = self._analyzer.type(statement.type) if statement.type else None
        calls = len(self._binder.calls)
        query, is_computed = self._value(statement.default, type)
        has_subquery = (
            sum(span.rule == "query" for span in self._analyzer.syntax(f"SELECT {statement.default}").spans) > 1
        )
        if has_subquery or self._binder.calls[calls:]:
            raise VerifierError("Spark takes no subquery or SQL function in a variable's default. Use SET VAR.")
        type = type or self._analyzer.columns(query)[0].type
        names = [_plain(name) for name in statement.names]
        for name in names:
            if name.lower() in self._catalog.declared_variables and not statement.replaces:
                raise VerifierError(f"The variable {name} is there already, so Spark would refuse to declare it.")
            if type.name == "void":
                raise NotUnderstoodError(f"The variable {name} has no type. Give it one.")
        return [self._assign(Variable(name, type, Bound(""), statement.default), query, is_computed) for name in names]

    def set(self, statement: st.SetVariables) -> list[Assignment]:
        """All the values are computed before any is assigned."""
        variables = [self._find(name) for name in statement.names]
        if len({variable.name for variable in variables}) < len(variables):
            raise VerifierError("It sets one variable twice.")
        if statement.query:
            values = self._row(statement.query, len(variables))
        else:
            _check_aliases(variables, statement.values)
            values = [
                self._default(variable) if sql.upper() == "DEFAULT" else self._value(sql, variable.type)
                for variable, sql in zip(variables, statement.values, strict=True)
            ]
        return [self._assign(variable, *value) for variable, value in zip(variables, values, strict=True)]

    def drop(self, statement: st.DropVariable) -> None:
        if not statement.if_exists:
            self._find(statement.name)
        self._catalog.declared_variables.pop(_plain(statement.name).lower(), None)

    def _find(self, name: Name) -> Variable:
        if (variable := self._catalog.declared_variables.get(_plain(name).lower())) is None:
            raise VerifierError(f"The variable {dotted(name)} is not declared above this.")
        return variable

    def _value(self, expression: str, type: DataType | None) -> tuple[Bound, bool]:
        start = len(self._binder.values.reads)
        if type and self._binder.values.may_be_in(expression):
            self._binder.query(f"SELECT CAST({expression} AS {type.sql})")  # A marker takes the variable's type.
        query = self._binder.query(f"SELECT {expression}")
        has_subquery = self._analyzer.syntax(query.sql).first("fromClause") is not None
        return query, bool(query.tables or has_subquery or self._binder.values.reads[start:])

    def _default(self, variable: Variable) -> tuple[Bound, bool]:
        query, is_computed = self._value(variable.default, variable.type)
        if is_computed:
            raise NotUnderstoodError(
                f"The default of {variable.name} reads a variable or a marker, so Spark may not go back to it."
            )
        return query, is_computed

    def _row(self, sql: str, width: int) -> list[tuple[Bound, bool]]:
        """As for a scalar subquery, no row gives NULLs and two raise."""
        query, settings = self._binder.query(sql), self._catalog.effective_settings
        if (found := len(self._analyzer.columns(query))) != width:
            raise VerifierError(f"It sets {width} variables, and its query gives {found} columns.")
        names = tuple(f"c{i}" for i in range(width))
        row = self._binder.view(("variable_row",), query, settings, names, stored=self._follows)
        return [(replace(row, sql=f"SELECT (SELECT {name} FROM {row.sql})"), True) for name in names]

    def _assign(self, variable: Variable, query: Bound, is_computed: bool) -> Assignment:
        catalog, key = self._catalog, variable.name.lower()
        version = catalog.assignments[key] = catalog.assignments.get(key, 0) + 1
        value = self._cast(variable, query)
        if (given := self._given(variable.name)) is not None:
            if any(isinstance(read, Variable) and read.name.lower() == key for read in self._binder.values.reads):
                raise NotUnderstoodError(f"{variable.name} changes after it is read, so --var cannot fix its value.")
            constant = _literal(variable, self._rows(variable, self._cast(variable, Bound(f"SELECT {given}"))))
            variable = replace(variable, read=Bound(constant), constant=constant, about=f"{variable.name} is {given}")
        elif self._follows and (is_computed or not variable.type.is_comparable):
            if not is_computed:
                self._rows(variable, value)
            stored = self._binder.view(
                (f"variable_{key}",), value, catalog.effective_settings, stored=True, repeat=version
            )
            value = replace(stored, sql=f"SELECT * FROM {stored.sql}")
            variable = replace(variable, read=replace(value, sql=f"({value.sql})"), constant="", about="")
        else:
            variable = self._for_any_value(variable, value, version, must_run=not is_computed)
        catalog.declared_variables[key] = variable
        return Assignment(key, value, is_computed)

    def _cast(self, variable: Variable, query: Bound) -> Bound:
        """Whatever the mode, a value that does not fit its variable raises."""
        name, settings = quoted(variable.name), self._catalog.effective_settings
        if self._analyzer.columns(query)[0].type == variable.type:
            return replace(query, sql=f"SELECT * FROM ({query.sql}) AS given ({name})")
        given = self._binder.view((f"{variable.name}_query",), query, settings, ("given",))
        cast = replace(given, sql=f"SELECT CAST(given AS {variable.type.sql}) AS {name} FROM {given.sql}")
        strict = self._binder.view((f"{variable.name}_value",), cast, merged(settings, ((ANSI, "true"),)))
        return replace(strict, sql=f"SELECT * FROM {strict.sql}")

    def _for_any_value(self, variable: Variable, value: Bound, version: int, *, must_run: bool) -> Variable:
        """Its own value, on the rows that the script has, becomes the sample row of its table."""
        catalog, rows = self._catalog, self._rows(variable, value, must_run=must_run)
        is_private = any(table.scratch in catalog.private for table in value.tables)
        constant = _literal(variable, rows) if rows and not is_private else ""
        # Two scripts share the table only if they give the variable the same value, even where that is not compared.
        identity = version, self._follows and self._analyzer.is_deterministic(value) and constant
        unknown = any_value(catalog, variable.name.lower(), variable.type, identity)
        [table] = unknown.read.tables
        catalog.rows[table.scratch] = tuple(row for row in rows if row[0] is not None)
        catalog.private |= {table.scratch} if is_private else set()
        return replace(variable, read=unknown.read, constant=constant, about=unknown.about)

    def _rows(self, variable: Variable, value: Bound, *, must_run: bool = True) -> tuple[Row, ...]:
        outcome = self._analyzer.outcome(self._catalog.case(value))
        if outcome.error and must_run:
            raise VerifierError(f"The value of {variable.name} raises: {outcome.error.message.strip()}")
        return tuple(outcome.rows)


def _check_aliases(variables: Sequence[Variable], values: Sequence[str]) -> None:
    """Spark makes a select list of the values, in which a name may be the alias of an earlier one."""
    for position, sql in enumerate(values):
        words = ["", *(unquoted(token[0]).lower() if token[0][0] == "`" else token[0].lower() for token in tokens(sql))]
        bare = {word for before, word in pairwise(words) if before != "."}
        if name := next((v.name for v in variables[:position] if v.name.lower() in bare), None):
            raise NotUnderstoodError(
                f"It sets {name} and then reads it, which may give the new value. "
                f"Write session.{name} for the old one, or a second SET VAR for the new."
            )


def _literal(variable: Variable, rows: tuple[Row, ...]) -> str:
    return f"CAST({to_sql(rows[0][0], variable.type)} AS {variable.type.sql})"


def _plain(name: Name) -> str:
    if folded(name[:-1]) not in QUALIFIERS:
        raise VerifierError(f"{dotted(name)} is not the name of a session's variable.")
    return name[-1]
