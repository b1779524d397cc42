"""Puts generated terms into queries, and gives those tables and rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hypothesis import strategies as st

from verifier.ir.case import Case, Database, Statement
from verifier.ir.types import BOOLEAN, STRING
from verifier.strategies.choices import Choices, generated
from verifier.strategies.databases import small_databases
from verifier.strategies.edges import DOCUMENTS
from verifier.strategies.relations import FILTERING_JOINS, JOINS, Join, Query, Scan, select
from verifier.strategies.tables import tables_of
from verifier.strategies.terms import Node, Term, compose
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

Shape: TypeAlias = Callable[[Writer], Query]
TermShape: TypeAlias = Callable[[Writer], Term]

_BAG_WORDS = (
    "DISTINCT",
    "UNION",
    "EXCEPT",
    "INTERSECT",
    " OVER ",
    "(SELECT",
    "LIMIT",
    "OFFSET",
    " BY ",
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
    tree: Node | None = None
    """For a generated case: what the query was written from."""
    aim: str | None = None
    """The rule that it was written for."""
    is_suspect: bool = False
    """It was seen to go wrong already."""
    death: str | None = None
    """How Spark ended, if it did so when a search tried this."""


def trees(query: Shape, vocabularies: Sequence[Vocabulary]) -> st.SearchStrategy[Query]:
    return generated(lambda choices: query(Writer(choices, choices.choice(vocabularies))))


def examples(query: Shape, vocabulary: Vocabulary) -> st.SearchStrategy[Example]:
    return trees(query, [vocabulary]).flatmap(lambda tree: with_rows(Case(tree.sql, tables_of(tree)), tree))


def with_rows(case: Case, tree: Node) -> st.SearchStrategy[Example]:
    return generated(lambda choices: example_of(case, tree, choices))


def needs_several_rows(case: Case, tree: Node) -> bool:
    is_stack = any(isinstance(node, Scan) and node.alias for node in tree.walk())
    return is_stack or any(word in case.query.upper() for word in _BAG_WORDS)


def example_of(case: Case, tree: Node, choices: Choices) -> Example:
    constants = [
        *tree.constants,
        *((text, STRING) for word, texts in DOCUMENTS.items() if word in case.query for text in texts),
    ]
    bags = needs_several_rows(case, tree)
    count = 12 if bags or len(case.tables) > 1 else 24
    return Example(case, small_databases(case.tables, choices, constants, count=count, bags=bags), tree=tree)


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
