"""CREATE FUNCTION with a body in SQL. Spark gets each as a temporary function, and so says what a call means."""

from __future__ import annotations

from dataclasses import replace

from verifier.errors import VerifierError
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog, InputTable, SqlFunction, WrittenTable
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.statements import Mode, NotUnderstoodError
from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.types import quoted
from verifier.spark.errors import RejectedError

_NO_SUCH_FUNCTION = ("UNRESOLVED_ROUTINE", "UNRESOLVABLE_TABLE_VALUED_FUNCTION")


class Functions:
    def __init__(self, binder: Binder, catalog: Catalog, *, exact: bool) -> None:
        self._binder, self._analyzer, self._catalog, self._exact = binder, binder.analyzer, catalog, exact

    def create(self, statement: st.CreateSqlFunction) -> Name | None:
        """Its key, unless one of that name stays."""
        catalog, name = self._catalog, dotted(statement.full_name)
        key = catalog.key(statement.full_name, temporary=statement.temporary)
        if key in catalog.sql_functions and statement.mode is Mode.IF_ABSENT:
            return None
        if key in catalog.sql_functions and statement.mode is Mode.CREATE:
            raise VerifierError(f"The function {name} is there already, so Spark would refuse to create it.")
        try:
            self._create(key, statement)
        except VerifierError as error:
            catalog.sql_functions[key] = f"its definition was not taken: {str(error).splitlines()[0].rstrip('.')}"
            raise
        return key

    def _create(self, key: Name, statement: st.CreateSqlFunction) -> None:
        catalog, binder, name = self._catalog, self._binder, dotted(statement.full_name)
        reads, calls = len(binder.reads), len(binder.calls)
        for parameter in (parameter for parameter in statement.parameters if parameter.default):
            binder.bind_names(self._analyzer.syntax(f"SELECT {parameter.default}"))
            if binder.calls[calls:]:
                raise NotUnderstoodError(f"The default of {parameter.name} calls a SQL function. Pass it in the call.")
        syntax = self._analyzer.syntax(statement.body)
        body, is_built_in = binder.bind_names(syntax), self._is_built_in(statement.name)
        if is_built_in and statement.temporary:
            raise NotUnderstoodError(f"Spark has a function named {name} already. Give yours another name.")
        used = (*binder.reads[reads:], *binder.calls[calls:])
        if not statement.temporary and (temporary := next((other for other in used if not other[0]), None)):
            raise VerifierError(f"Spark refuses a lasting function that uses {temporary[-1]}, which is temporary.")
        function = SqlFunction(statement, syntax, catalog.namespace, catalog.settings, body, is_built_in)
        catalog.sql_functions[key] = function
        call = self.on_any_arguments(key)
        del binder.calls[calls:]
        self._analyzer.columns(call)
        if self._exact and not self._analyzer.is_deterministic(call):
            raise NotUnderstoodError(f"The body of {name} is nondeterministic, so its calls cannot be told apart.")

    def drop(self, statement: st.DropFunction) -> Name:
        key = self._catalog.key(statement.name, temporary=statement.temporary)
        self._catalog.sql_functions.pop(key, None)
        return key

    def on_any_arguments(self, key: Name) -> Bound:
        """A query that calls it on each row of a table."""
        function, source = self._binder.function(key), self._definition(key).statement
        table = TableDefinition((f"{key[-1]}_arguments",))
        for parameter in source.parameters:
            table = table.with_column(parameter.name, self._analyzer.type(parameter.type))
        call = f"{function.sql}({', '.join(quoted(column.name) for column in table.columns)})"
        if not table.columns:
            return replace(function, sql=f"SELECT * FROM {call}" if source.is_table else f"SELECT {call} AS result")
        scratch = self._catalog.scratch_names.of((key, table.columns), table.name)
        arguments = Bound(quoted(scratch), (InputTable(scratch, table),))
        if source.is_table:
            return Bound.over(f"SELECT * FROM {arguments.sql}, LATERAL {call}", arguments, function)
        return Bound.over(f"SELECT {call} AS result FROM {arguments.sql}", arguments, function)

    def written_beneath(self, key: Name) -> set[Name]:
        """The tables that it reads, and that the script has written."""
        start = len(self._binder.reads)
        self._binder.function(key)
        return {read for read in self._binder.reads[start:] if isinstance(self._catalog.relations[read], WrittenTable)}

    def _definition(self, key: Name) -> SqlFunction:
        function = self._catalog.sql_functions[key]
        assert isinstance(function, SqlFunction)
        return function

    def _is_built_in(self, name: str) -> bool:
        for sql in (f"SELECT {quoted(name)}()", f"SELECT * FROM {quoted(name)}()"):
            try:
                self._analyzer.columns(Bound(sql))
            except RejectedError as error:
                if error.failure.name.startswith(_NO_SUCH_FUNCTION):
                    continue
            return True
        return False
