"""A user's queries as trees that the generator can vary."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.text import read_text
from verifier.inputs.script import Level, Query, Script
from verifier.ir.case import Case, Database, Settings
from verifier.ir.types import VOID, DataType, quoted
from verifier.oracles.subject import Peer
from verifier.spark.errors import RejectedError
from verifier.spark.results import Span
from verifier.spark.session import Setup, Spark
from verifier.strategies.cases import Shape
from verifier.strategies.terms import Node, Term

_EXPRESSIONS = ("booleanExpression", "valueExpression", "primaryExpression")


@dataclass(frozen=True)
class Seed:
    """A query that may be worth varying."""

    tree: Node
    home: Case | None = None
    """The user's own tables and settings, for a query of theirs."""
    ancestor: str | None = None
    rows: Database | None = None
    """Those that the user's script inserts, or on which it went wrong in a select list."""
    settings: Settings = ()
    is_suspect: bool = False
    shape: Shape | None = None
    """What wrote it. For a stack, that writes others with the same operators in the same order."""

    @property
    def family(self) -> str:
        """The query that it is a variation of, or else its own."""
        return self.ancestor or self.tree.sql

    @property
    def is_users_own(self) -> bool:
        """Just as the user wrote it."""
        return self.home is not None and self.ancestor is None

    @property
    def inputs(self) -> list[Term] | None:
        if self.home is None:
            return None
        return [Term(quoted(c.name), c.type, is_input=True) for table in self.home.tables for c in table.columns]


def read_queries(spark: Spark, setup: Setup, paths: Sequence[Path], variables: Mapping[str, str]) -> list[Query]:
    queries = []
    for path in paths:
        for item in Script(spark, setup, Catalog(variables=variables)).read(read_text(path)):
            if isinstance(item, Query):
                queries.append(item)
            elif item.level is not Level.NOTE:
                raise VerifierError(f"{path}, line {item.line}: {item.text}")
    if paths and not queries:
        raise VerifierError("The corpus holds no query.")
    return queries


def _first_type(spark: Spark, setup: Setup, case: Case) -> DataType:
    with spark.scope() as scope:
        [(_, type), *_] = spark.plan(f"{scope}/q", case, setup, optimize=False, trees=False).value.columns
        return type


def _accepting(spark: Spark, setup: Setup, case: Case, base: Peer | None) -> tuple[Spark, Setup]:
    """If only the user's rules or patch reject the query, that is for the oracles to report."""
    errors, unpatched = [], [(spark.other(base.build), base.setup)] if base else []
    for tried in ((spark, setup), (spark, setup.without_rules), *unpatched):
        try:
            _first_type(*tried, case)
        except RejectedError as error:
            errors.append(error)
        else:
            return tried
    raise VerifierError(f"In the corpus: {errors[0]}\n{case.query}") from errors[0]


def seed_of(spark: Spark, setup: Setup, query: Query, base: Peer | None = None) -> Seed:
    case = query.case
    spark, setup = _accepting(spark, setup, case, base)
    syntax = Syntax(spark, case.query)
    source = syntax.first("fromClause")

    def type_of(span: Span) -> DataType:
        sql = f"SELECT {syntax.text(span)} {syntax.text(source) if source else ''}"
        try:
            return _first_type(spark, setup, replace(case, query=sql))
        except RejectedError:
            return VOID

    def parts(span: Span) -> list[Span]:
        inner = (child.rule in _EXPRESSIONS and child.children[0].rule not in _EXPRESSIONS for child in span.children)
        whole = (child.rule in _EXPRESSIONS and len(child.children) > 1 for child in span.children)
        return [
            part
            for child, a, b in zip(span.children, inner, whole, strict=True)
            for part in ([child] if a or b else parts(child))
        ]

    def term(span: Span, type: DataType) -> Term:
        args = [] if span.label in ("ColumnReference", "Dereference", "ConstantDefault") else parts(span)
        if not args:
            return Term(syntax.text(span), type, is_input=span.label != "ConstantDefault")
        edges = [span.start, *(edge for arg in args for edge in (arg.start, arg.end)), span.end]
        texts = [
            case.query[a:b].replace("{", "{{").replace("}", "}}") for a, b in zip(edges[::2], edges[1::2], strict=True)
        ]
        template = "".join(f"{text}{{{i}}}" for i, text in enumerate(texts[:-1])) + texts[-1]
        return Term(template, type, tuple(term(arg, type_of(arg)) for arg in args))

    return Seed(term(syntax.root, VOID), case, rows=query.database if any(query.database.values()) else None)
