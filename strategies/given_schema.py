"""The gate's generators, held to a user's tables and options."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from verifier.errors import VerifierError
from verifier.ir.case import Table
from verifier.ir.constraints import fitted
from verifier.ir.python_values import to_python
from verifier.ir.types import BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.strategies import general
from verifier.strategies.cells import cells
from verifier.strategies.choices import Choices, generated
from verifier.strategies.ddl import Field
from verifier.strategies.operators import forms_for
from verifier.strategies.relations import Query
from verifier.strategies.tables import GivenTables
from verifier.strategies.terms import Term
from verifier.strategies.vocabulary import CLAUSES, Vocabulary
from verifier.strategies.writer import Writer


@dataclass(frozen=True)
class Allowed:
    operators: Collection[str] | None
    nulls: bool
    errors: bool
    nondeterminism: bool


def python_values(field: Field, allow_nulls: bool) -> st.SearchStrategy[Any]:
    column = field.column
    found = cells(column.type, nullable=allow_nulls and column.nullable, null_parts=allow_nulls and field.null_parts)
    return found.map(lambda value: to_python(fitted(value, column.declared) if column.declared else value, column.type))


def expressions(
    type: DataType, table: Table, allowed: Allowed, max_depth: int, max_size: int
) -> st.SearchStrategy[Term]:
    vocabulary = _vocabulary([type, *(column.type for column in table.columns)], allowed, CLAUSES)

    def write(choices: Choices) -> Term:
        schema = GivenTables(choices, [table], qualify=False)
        return Writer(choices, vocabulary, schema, max_depth=max_depth, max_size=max_size).term(type, max_depth)

    return generated(write)


def queries(
    tables: Sequence[Table], clauses: Collection[str] | None, allowed: Allowed, max_depth: int, max_size: int
) -> st.SearchStrategy[Query]:
    wanted = CLAUSES if clauses is None else [str(clause).upper() for clause in clauses]
    if unknown := [clause for clause in wanted if clause not in CLAUSES]:
        raise VerifierError(f"The strategies have no clause {unknown[0]}. They have: {', '.join(CLAUSES)}.")
    vocabulary = _vocabulary([column.type for table in tables for column in table.columns], allowed, wanted)

    def write(choices: Choices) -> Query:
        writer = Writer(choices, vocabulary, GivenTables(choices, tables, qualify=True), max_size=max_size)
        return general.layered(writer, max_depth)

    return generated(write)


def _vocabulary(types: Sequence[DataType], allowed: Allowed, clauses: Collection[str]) -> Vocabulary:
    own = list(dict.fromkeys(part for type in types for part in type.walk()))
    return Vocabulary(
        forms_for(own, allowed.operators, allow_nulls=allowed.nulls, allow_errors=allowed.errors),
        list(dict.fromkeys([*own, BOOLEAN, INT, DOUBLE, STRING])),
        clauses=clauses,
        nulls=allowed.nulls,
        nondeterminism=allowed.nondeterminism,
    )
