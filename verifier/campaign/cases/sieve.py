"""Takes many expressions through the analyzer, the optimizer, z3 and Janino at once, with their errors kept apart.

It passes nothing. It only picks the expressions that are worth a case of their own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from random import Random

from verifier.campaign.cases.probes import HangError
from verifier.campaign.coverage import few_that_take
from verifier.ir.case import Case, Database, Settings
from verifier.ir.constraints import conforming
from verifier.ir.trees import Plan, project
from verifier.ir.values import Row
from verifier.oracles.subject import Subject
from verifier.smt.prove.prover import Question
from verifier.smt.prove.solver import BRIEF
from verifier.smt.prove.steps import prove_step
from verifier.spark.errors import RequestError
from verifier.spark.executor import Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Planned
from verifier.spark.session import Spark
from verifier.strategies.cases import Example
from verifier.strategies.databases import databases_near, edge_databases, small_databases
from verifier.strategies.relations import Query, Scan, select
from verifier.strategies.tables import tables_of
from verifier.strategies.terms import Term

_RANDOM_ROWS, _ROWS_NEAR_A_WITNESS = 24, 6
_HOISTED = ("BETWEEN", "nullif(")
"""Spark may move an operand of these into a Project of its own, and then the columns no longer stand apart."""


class Interest(IntEnum):
    NONE = 0
    UNTRIED = 1
    FIRED = 2
    NEW_BRANCH = 3
    OTHER_ERROR = 4
    WRONG_VALUE = 5


@dataclass(frozen=True)
class Sifted:
    term: Term
    interest: Interest
    rows: Database | None = None
    """Those on which it went wrong."""


def select_list(terms: Sequence[Term]) -> Query:
    columns = (term for root in terms for term in root.terms if term.column)
    return select(terms, Scan("t", tuple(dict.fromkeys(columns))))


@dataclass
class Sieve:
    spark: Spark
    subject: Subject
    watch: Sequence[str]
    question: Question
    random: Random
    branches: int = 0
    """Those of the watched rules that its lists have taken."""
    too_hard: set[frozenset[str]] = field(default_factory=set)
    """The types of each expression on which the exact model ran out of time. Others of those types would too."""

    def __call__(self, terms: Sequence[Term], settings: Settings) -> list[Sifted]:
        """The most interesting first."""
        alone = [term for term in terms if any(word in term.sql for word in _HOISTED)]
        sifted = self._sifted([term for term in terms if term not in alone], settings)
        untried = (Sifted(term, Interest.UNTRIED) for term in alone)
        return sorted([*sifted, *untried], key=lambda each: -each.interest)

    def _sifted(self, terms: Sequence[Term], settings: Settings) -> list[Sifted]:
        """If Spark does not take them together, each half is tried."""
        try:
            return self._together(terms, settings) if terms else []
        except RequestError:
            if len(terms) == 1:
                return [Sifted(terms[0], Interest.UNTRIED)]
        return self._sifted(terms[::2], settings) + self._sifted(terms[1::2], settings)

    def _together(self, terms: Sequence[Term], settings: Settings) -> list[Sifted]:
        query = select_list(terms)
        case = Case(query.sql, tables_of(query), settings)
        rows: tuple[Row, ...] = ()
        try:
            with Executor(self.spark, case, [], self.subject.reference) as executor:
                planned = executor.optimized(self.subject.on, self.watch, trees=True, cover=self._cover).value
                rewrites = list(_rewrites(planned, len(terms)))
                rows = self._rows(case, query, rewrites)
                differences = executor.compare_columns(planned, {"t": rows})
                pioneers = self._pioneers(executor, planned)
        except SparkDiedError as death:
            raise HangError(Example(case, [{}, *({"t": (row,)} for row in rows)]), death) from None
        fired, sifted = {column for column, _, _ in rewrites}, []
        for column, (term, found) in enumerate(zip(terms, differences, strict=True)):
            errors = [*found.new_errors, *(found.lost_errors if self.question.keep_errors else ())]
            if wrong := found.wrong_values or errors:
                interest = Interest.WRONG_VALUE if found.wrong_values else Interest.OTHER_ERROR
                sifted.append(Sifted(term, interest, _narrowed(rows[wrong[0]], case, term)))
            elif column in pioneers:
                sifted.append(Sifted(term, Interest.NEW_BRANCH))
            else:
                sifted.append(Sifted(term, Interest.FIRED if column in fired else Interest.NONE))
        return sifted

    @property
    def _cover(self) -> list[str]:
        return [rule for rule in self.watch if rule in self.subject.cover]

    def _pioneers(self, executor: Executor, planned: Planned) -> list[int]:
        """A few columns that between them take the list's new branches."""
        known, self.branches = self.branches, self.branches | planned.branches
        if known == self.branches:
            return []
        return few_that_take(dict(enumerate(executor.branches_by_column(self.subject.on, self._cover))), ~known)

    def _witnesses(self, before: Plan, after: Plan) -> Sequence[Database]:
        types = frozenset(node.type.name for root in before.expressions for node in root.walk())
        proof = prove_step(before, after, replace(self.question, effort=BRIEF, exact=types not in self.too_hard))
        if proof.timed_out:
            self.too_hard.add(types)
        return proof.witnesses

    def _rows(self, case: Case, query: Query, rewrites: Sequence[tuple[int, Plan, Plan]]) -> tuple[Row, ...]:
        """The solver's, some near those, each column's edges, and some near the constants."""
        tables, databases = case.tables, list[Database]()
        for _, before, after in rewrites:
            for witness in self._witnesses(before, after):
                databases.append(conforming(witness, tables))
                databases += databases_near(databases[-1], tables, self.random, count=_ROWS_NEAR_A_WITNESS)
        databases += edge_databases(tables, size=1)
        databases += small_databases(tables, self.random, query.constants, count=_RANDOM_ROWS, bags=False)
        return tuple(row for database in databases for row in database.get("t", ()))


def _rewrites(planned: Planned, width: int) -> Iterator[tuple[int, Plan, Plan]]:
    """Each column that a step changed, with the step as if that column stood alone."""
    for step in planned.steps:
        before, after = step.before, step.after
        if before and after and before.op == after.op == "Project" and len(before.output) == len(after.output) == width:
            for column, (old, new) in enumerate(zip(before.expressions, after.expressions, strict=True)):
                if old is not new:
                    yield column, project([old], before.children[0]), project([new], after.children[0])


def _narrowed(row: Row, case: Case, term: Term) -> Database:
    [whole], [own] = case.tables, tables_of(term)
    return {"t": (tuple(row[whole.position(column.name)] for column in own.columns),)}
