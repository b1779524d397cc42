"""Puts generated terms into queries, and gives those tables and rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hypothesis import strategies as st

from verifier.ir.case import Case, Database, Statement
from verifier.ir.types import BOOLEAN
from verifier.strategies.choices import generated
from verifier.strategies.databases import databases
from verifier.strategies.relations import FILTERING_JOINS, JOINS, Join, Query, select
from verifier.strategies.tables import tables_of
from verifier.strategies.terms import Node, Term, compose
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

Shape: TypeAlias = Callable[[Writer], Query]
TermShape: TypeAlias = Callable[[Writer], Term]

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


def trees(query: Shape, vocabularies: Sequence[Vocabulary]) -> st.SearchStrategy[Query]:
    return generated(lambda choices: query(Writer(choices, choices.choice(vocabularies))))


def examples(query: Shape, vocabulary: Vocabulary) -> st.SearchStrategy[Example]:
    return trees(query, [vocabulary]).flatmap(lambda tree: with_rows(Case(tree.sql, tables_of(tree)), tree))


def with_rows(case: Case, tree: Node) -> st.SearchStrategy[Example]:
    constants = [(term.value, term.type) for term in tree.terms if term.value is not None]
    bags = any(word in case.query.upper() for word in _BAG_WORDS)
    count = 12 if bags or len(case.tables) > 1 else 24
    return databases(case.tables, constants=constants, count=count, bags=bags).map(lambda found: Example(case, found))


def projection(writer: Writer, value: TermShape) -> Query:
    return select([value(writer)], writer.scan("t"))


def selection(writer: Writer, predicate: TermShape) -> Query:
    test = predicate(writer)
    return select([writer.column(writer.type())], writer.scan("t"), test)


def join(writer: Writer, predicate: TermShape) -> Query:
    """The predicate is the join's condition, and sometimes there is another above the join."""
    kind = writer.pick(JOINS)
    with writer.reading("t", "u", deterministic=True):
        condition = predicate(writer)
        if writer.chance(0.6):
            condition = compose("{0} = {1} AND {2}", BOOLEAN, writer.key("t"), writer.key("u"), condition)
    with writer.reading(*(("t",) if kind in FILTERING_JOINS else ("t", "u"))):
        columns = [writer.column(writer.type(), name) for name in (writer.tables[0], writer.tables[-1])]
        source = Join(writer.scan("t"), kind, writer.scan("u"), condition)
        return select(columns, source, predicate(writer) if writer.uses("WHERE", 0.25) else None)


def placed(predicate: TermShape, *, value: TermShape | None = None, projections: float = 0.45) -> Shape:
    """Queries with the predicate, or the value, in a projection, a filter or a join condition."""

    def query(writer: Writer) -> Query:
        if writer.chance(projections):
            return projection(writer, value or predicate)
        return (selection if writer.chance(0.68) else join)(writer, predicate)

    return query
