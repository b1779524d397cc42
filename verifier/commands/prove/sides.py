"""Reads the two sides of a pair, each a script, an expression or DataFrame code, over the same tables."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from verifier.errors import VerifierError
from verifier.inputs.catalog import Bound, Catalog, InputTable
from verifier.inputs.pairs import Code, Pair
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.inputs.parsing.text import JINJA, has_jinja, read_text, statements, tokens
from verifier.inputs.program import Program
from verifier.inputs.schema import as_file
from verifier.ir.types import quoted
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.session import Setup, Spark

BEFORE, AFTER = "BEFORE", "AFTER"
_SELECT = "SELECT "
# Of text that is neither a statement nor an expression, these say which it was meant to be.
_OPENINGS = (
    "SELECT",
    "WITH",
    "VALUES",
    "TABLE",
    "FROM",
    "SET",
    "CREATE",
    "INSERT",
    "MERGE",
    "UPDATE",
    "DELETE",
    "DECLARE",
    "%",
)


@contextmanager
def naming(side: str) -> Iterator[None]:
    """An error says which side it is in."""
    try:
        yield
    except DoesNotAnalyzeError as error:
        raise DoesNotAnalyzeError(error.reason, error.error_class, side) from error
    except RefusedError as error:
        raise VerifierError(f"{side} was not run: {error}.") from error
    except RejectedError as error:
        raise DoesNotAnalyzeError(str(error), error.failure.name, side) from error
    except VerifierError as error:
        raise VerifierError(f"In {side}: {error}") from error


class Sides:
    def __init__(
        self, spark: Spark, setup: Setup, pair: Pair, schema: Catalog, for_after: Catalog | None = None
    ) -> None:
        """AFTER has a schema of its own where other models have filled its tables."""
        self._spark, self._setup, self._pair, self._schema = spark, setup, pair, schema
        self._for_after = for_after or schema
        self._sources = {
            side: self._source(side, given) for side, given in ((BEFORE, pair.before), (AFTER, pair.after))
        }
        self.before = self._read(BEFORE, schema.copy())

    def both(self) -> tuple[Program, Program]:
        samples = self._sample_tables()
        before = self._read(BEFORE, self._schema.copy(), samples) if samples else self.before
        after = self._after(before, samples)
        if changed := after.changed - before.changed:
            # A table that either side merges into starts with any rows on both.
            before = self._read(BEFORE, self._schema.copy(), samples, changed=changed)
            after = self._after(before, samples)
        before.notes += [f"The rows inserted into {dotted(key)} are taken for a sample." for key in samples]
        return before, after

    def _source(self, side: str, given: str | Code) -> str | Code:
        with naming(side):
            path = as_file(given) if isinstance(given, str) and not self._pair.origin else None
            source = read_text(path) if path else given
            return as_script(source) if isinstance(source, str) else source

    def _after(self, before: Program, samples: Collection[Name] = ()) -> Program:
        """It may read the tables that BEFORE declares, as if they stood in the schema. Its markers are BEFORE's."""
        catalog = replace(self._for_after.copy(), scratch_names=before.catalog.scratch_names)
        catalog.relations |= before.declared
        catalog.markers = {name: unknown for name, unknown in before.catalog.markers.items() if unknown}
        shared = before.declared.keys() - self._schema.relations.keys()
        return self._read(AFTER, catalog, samples, shared=shared, changed=before.changed)

    def _sample_tables(self) -> list[Name]:
        """Where the scripts bring all their own tables and rows, what they insert alike is only an example."""
        own = {key: words for key, words in self.before.inserted_values.items() if None not in words}
        if not own or self._schema.relations or self.before.declared:
            return []
        unwritten = self._read(BEFORE, self._schema.copy(), own)
        after = self._after(unwritten)
        written = {*after.created, *after.binder.targets}
        return [key for key in own if key not in written or after.inserted_values.get(key) == own[key]]

    def _read(
        self,
        side: str,
        catalog: Catalog,
        samples: Collection[Name] = (),
        *,
        shared: Collection[Name] = (),
        changed: Collection[Name] = (),
    ) -> Program:
        program, source = Program(self._spark, self._setup, catalog, samples), self._sources[side]
        program.shared, program.changed = set(shared), set(changed)
        with naming(side):
            if not isinstance(source, str):
                from verifier.inputs.frames import framed  # PySpark is slow to import.

                bound, frame = framed(
                    self._spark,
                    self._setup,
                    source,
                    catalog,
                    as_predicate=self._pair.as_predicate,
                    binder=program.binder,
                )
                program.queries.append(replace(program.output(bound), frame=frame))
            elif (expression := _expression_in(program, source)) is not None:
                other = self._sources[AFTER if side == BEFORE else BEFORE]
                program.queries.append(program.output(self._as_query(program, expression, other)))
            else:
                program.read(source)
                if self._pair.as_predicate:
                    raise VerifierError("--as-predicate is for expressions, and this is a query.")
        return program

    def _as_query(self, program: Program, expression: str, other: str | Code) -> Bound:
        """With several tables, it reads the first in which both sides resolve, or else the first in which it does."""
        tables: list[InputTable | None] = [*program.catalog.inputs.values()]
        bound = _bound(program, program.marked(_SELECT + expression).removeprefix(_SELECT))
        fitting, errors = [], []
        for table in tables or [None]:
            try:
                self._check(program, bound, table)
            except RefusedError:
                raise
            except RejectedError as error:
                errors.append(error)
            else:
                fitting.append(table)
        if not fitting:
            lacks_columns = not tables and errors[0].failure.name.startswith("UNRESOLVED_COLUMN")
            hint = ' Give the columns with --schema "a INT, ...".' if lacks_columns else ""
            raise DoesNotAnalyzeError(f"{errors[0]}{hint}", errors[0].failure.name)
        shared = (table for table in fitting if len(fitting) > 1 and self._resolves(program, other, table))
        table = next(shared, fitting[0])
        return program.binder.values.bind(self._over(bound, table))

    def _over(self, expression: Bound, table: InputTable | None) -> Bound:
        source, own = f" FROM {quoted(table.scratch)}" if table else "", expression.sql
        sql = f"SELECT 'kept'{source} WHERE {own}" if self._pair.as_predicate else f"SELECT {own}{source}"
        return Bound.over(sql, _reading(table), expression)

    def _check(self, program: Program, expression: Bound, table: InputTable | None) -> None:
        if program.binder.values.may_be_in(expression.sql):
            query = self._over(expression, table)
            if program.binder.values.bind(query) != query:
                return
        case = program.catalog.case(Bound.over(expression.sql, _reading(table), expression))
        name, case = table.scratch if table else None, case.beneath(program.catalog.defaults)
        self._spark.check_expression(case, program.setup, name, as_predicate=self._pair.as_predicate)

    def _resolves(self, program: Program, source: str | Code, table: InputTable | None) -> bool:
        try:
            if isinstance(source, str) and (expression := _expression_in(program, source)) is not None:
                self._check(program, _bound(program, expression), table)
        except VerifierError:
            return False
        return True


def _reading(table: InputTable | None) -> Bound:
    return Bound("", (table,) if table else ())


def _expression_in(program: Program, text: str) -> str | None:
    """None if the text is a script."""
    if has_jinja(text):
        raise VerifierError(JINJA)
    parts = statements(text)
    if not parts:
        raise VerifierError("There is no SQL.")
    if len(parts) > 1:
        return None
    sql = program.substituted(parts[0].sql)
    try:
        # A column may be named `reset`, or `use`.
        is_statement = program.syntax(sql).first("query", "identifierReference") is not None
    except RejectedError:
        is_statement = next(tokens(sql))[0].upper() in _OPENINGS
    return None if is_statement else sql


def _bound(program: Program, expression: str) -> Bound:
    try:
        bound = program.binder.bind_names(program.syntax(_SELECT + expression))
    except RejectedError as error:
        if error.failure.is_internal:
            raise
        return Bound(expression)  # Checking it by itself gives the error's place in the user's own text.
    return replace(bound, sql=bound.sql.removeprefix(_SELECT))
