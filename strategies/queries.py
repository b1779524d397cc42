"""Puts generated terms into queries, and gives those tables and rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hypothesis import strategies as st

from strategies.expressions import Vocabulary, Writer
from strategies.rows import databases
from strategies.sampling import Choices
from strategies.terms import Term, compose
from verifier.ir.case import Case, Column, Database, Statement, Table
from verifier.ir.types import BOOLEAN, INT, VOID

Shape: TypeAlias = Callable[[Writer], Term]

JOINS = ("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN")
_BAG_WORDS = (
    "GROUP BY",
    "DISTINCT",
    "UNION",
    "EXCEPT",
    "INTERSECT",
    " OVER ",
    "(SELECT",
    "LIMIT",
    "COUNT(",
    "SUM(",
    "MIN(",
    "MAX(",
)


@dataclass(frozen=True)
class Example:
    case: Case
    databases: list[Database]
    history: tuple[Statement, ...] | None = None
    """For a stored case: its own way to make the tables."""


@st.composite
def examples(draw: st.DrawFn, query: Shape, vocabulary: Vocabulary) -> Example:
    """`query` writes a whole query."""
    tree = query(Writer(Choices(draw), vocabulary))
    return draw(with_rows(Case(tree.sql, tables_of(tree)), tree))


@st.composite
def trees(draw: st.DrawFn, query: Shape, vocabularies: Sequence[Vocabulary]) -> Term:
    choices = Choices(draw)
    return query(Writer(choices, choices.choice(vocabularies)))


def with_rows(case: Case, tree: Term) -> st.SearchStrategy[Example]:
    constants = [(term.value, term.type) for term in tree.walk() if term.value is not None]
    bags = any(word in case.query.upper() for word in _BAG_WORDS)
    count = 12 if bags or len(case.tables) > 1 else 24
    return databases(case.tables, constants=constants, count=count, bags=bags).map(lambda found: Example(case, found))


def tables_of(tree: Term) -> tuple[Table, ...]:
    columns: dict[str, dict[str, Column]] = {}
    for term in tree.walk():
        if term.column:
            table, column = term.column
            columns.setdefault(table, {}).setdefault(column.name, column)
    return tuple(Table(name, tuple(found[key] for key in sorted(found))) for name, found in sorted(columns.items()))


def table(writer: Writer, name: str) -> Term:
    """A table's name. It carries a column, so that the table has one even if the query reads none."""
    with writer.reading(name):
        return Term(name, VOID, column=writer.column(INT).column)


def projection(writer: Writer, value: Shape) -> Term:
    return compose("SELECT {0} FROM {1}", VOID, value(writer), table(writer, "t"))


def selection(writer: Writer, predicate: Shape) -> Term:
    test = predicate(writer)
    return compose("SELECT {0} FROM {1} WHERE {2}", VOID, writer.column(writer.type()), table(writer, "t"), test)


def join(writer: Writer, predicate: Shape) -> Term:
    """The predicate is the join's condition, and sometimes there is another above the join."""
    kind = writer.pick(JOINS)
    with writer.reading("t", "u", deterministic=True):
        condition = predicate(writer)
        if writer.chance(0.6):
            keys = writer.column(INT, "t"), writer.column(INT, "u")
            condition = compose("{0} = {1} AND {2}", BOOLEAN, *keys, condition)
    with writer.reading(*(("t",) if "SEMI" in kind or "ANTI" in kind else ("t", "u"))):
        columns = [writer.column(writer.type(), name) for name in (writer.tables[0], writer.tables[-1])]
        sides = table(writer, "t"), table(writer, "u")
        query = compose(f"SELECT {{0}}, {{1}} FROM {{2}} {kind} {{3}} ON {{4}}", VOID, *columns, *sides, condition)
        return compose("{0} WHERE {1}", VOID, query, predicate(writer)) if writer.chance(0.25) else query


def placed(predicate: Shape, *, value: Shape | None = None, projections: float = 0.45) -> Shape:
    """Queries with the predicate, or the value, in a projection, a filter or a join condition."""

    def query(writer: Writer) -> Term:
        if writer.chance(projections):
            return projection(writer, value or predicate)
        return (selection if writer.chance(0.68) else join)(writer, predicate)

    return query
