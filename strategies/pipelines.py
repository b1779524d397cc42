"""Stacks of operators over shared keys, with plain expressions. Physical rules match on such shapes.

Each relation has three columns of one type, so that any operator fits on any other and their keys often meet.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from verifier.ir.case import Column, Table
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.strategies import general
from verifier.strategies.relations import (
    FILTERING_JOINS,
    JOINS,
    Combined,
    Derived,
    Item,
    Join,
    Limited,
    Query,
    Scan,
    Select,
    Sorted,
    SortKey,
    Source,
    select,
)
from verifier.strategies.terms import Term, compose, listed, reference
from verifier.strategies.writer import Writer

_NAMES = ("a", "b", "c")
_AGGREGATES = ("count({0})", "count(*)", "count(DISTINCT {0})", "min({0})", "max({0})", "size(collect_list({0}))")
_RANKS = ("row_number()", "rank()", "dense_rank()", "lag({0})", "count({0})", "max({0})")
_FRAMES = ("", "", " ROWS 1 PRECEDING", " ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")
_SET_OPERATIONS = ("UNION ALL", "UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT")
_LAYOUT_HINTS = ("REPARTITION(3)", "REPARTITION(2, a)", "REPARTITION_BY_RANGE(2, b)", "COALESCE(1)", "REBALANCE(a)")


def _as(alias: str, source: Scan | Derived) -> Source:
    return replace(source, alias=alias)


class _Pipeline:
    def __init__(self, writer: Writer, type: DataType) -> None:
        self._writer, self._type = writer, type
        self._pick, self._chance = writer.pick, writer.chance

    def source(self, depth: int) -> Scan | Derived:
        if depth > 0:
            return Derived(self.query(depth))
        table = self._pick("ttu")
        return Scan(table, tuple(reference(table, Column(name, self._type)) for name in _NAMES))

    def query(self, depth: int) -> Query:
        weights = [weight * self._writer.vocabulary.weight(nodes) ** 0.5 for _, weight, nodes in _OPERATORS]
        return self._pick(_OPERATORS, weights)[0](self, depth - 1)

    def _positions(self, count: int) -> list[int]:
        """The first ones, which are the keys of a grouping below, most often. They come in any order."""
        return self._writer.random.sample(range(count if self._chance(0.65) else len(_NAMES)), count)

    def _columns(self, count: int, of: str = "") -> list[Term]:
        return [self._input(_NAMES[position], of) for position in self._positions(count)]

    def _column(self, of: str = "") -> Term:
        return self._input(self._pick(_NAMES), of)

    def _input(self, name: str, of: str) -> Term:
        return Term(f"{of}.{name}".lstrip("."), self._type, is_input=True)

    def _named(self, values: Sequence[Term]) -> tuple[Item, ...]:
        """The last is repeated, if they are fewer than three."""
        return tuple(map(Item, [*values, values[-1], values[-1]], _NAMES))

    def _call(self, template: str, *args: Term) -> Term:
        return compose(f"CAST({template} AS {self._type.sql})", self._type, *args)

    def _test(self, left: Term, right: Term | None = None) -> Term:
        operator = self._pick(("=", "<", ">=", "<>"))
        return compose(f"({{0}} {operator} {{1}})", BOOLEAN, left, right or self._writer.literal(self._type, nulls=0))

    def _everything(self, depth: int) -> Select:
        return Select((), self.source(depth))

    def filtered(self, depth: int) -> Query:
        column = self._column()
        test = self._test(column) if self._chance(0.8) else compose("{0} IS NULL", BOOLEAN, column)
        return Select(self._named(self._columns(3)), self.source(depth), test)

    def grouped(self, depth: int) -> Query:
        keys = self._columns(self._pick((0, 1, 1, 2, 2, 2)), "g")
        calls = [self._call(self._pick(_AGGREGATES), self._column("g")) for _ in range(3 - len(keys))]
        source = _as("g", self.source(depth))
        return Select(self._named([*keys, *calls]), source, keys=len(keys), rollup=self._chance(0.1))

    def distinct(self, depth: int) -> Query:
        kept = self._columns(self._pick((1, 2, 3)))
        return Select(self._named(kept), Derived(replace(select(kept, self.source(depth)), distinct=True)))

    def windowed(self, depth: int) -> Query:
        keys = self._columns(self._pick((0, 1, 1, 1, 2)), "w")
        args = [self._column("w"), listed(self._columns(3, "w")), *([listed(keys)] if keys else [])]
        partition = "PARTITION BY {2} " * bool(keys)
        if self._chance(0.4):
            call = self._call(f"{self._pick(_AGGREGATES[:2] + _AGGREGATES[3:5])} OVER ({partition.rstrip()})", *args)
        else:
            function = self._pick(_RANKS)
            frame = self._pick(_FRAMES) if function.startswith(("count", "max")) else ""
            call = self._call(f"{function} OVER ({partition}ORDER BY {{1}}{frame})", *args)
        return Select(self._named([*self._columns(2, "w"), call]), _as("w", self.source(depth)))

    def ordered(self, depth: int) -> Query:
        positions = self._positions(self._pick((1, 2, 2, 3, 3)))
        keys = tuple(SortKey(position, self._pick(("", "", "DESC", "NULLS LAST"))) for position in positions)
        query = Sorted(self._everything(depth), keys)
        return self._cut(query) if self._chance(0.65) else query

    def limited(self, depth: int) -> Query:
        return self._cut(self._everything(depth))

    def _cut(self, query: Query) -> Query:
        count = self._pick((1, 1, 2, 3))
        return self._pick((Limited(query, count), Limited(query, count, 1), Limited(query, None, count)), (3, 1, 1))

    def joined(self, depth: int) -> Query:
        kind, width = self._pick(JOINS), self._pick((0, 1, 1, 1, 1, 2))
        pairs = zip(self._columns(width, "l"), self._columns(width, "r"), strict=True)
        tests = [compose("{0} " + self._pick(("=", "=", "=", "<=>")) + " {1}", BOOLEAN, *pair) for pair in pairs]
        if not tests or self._chance(0.3):
            tests.append(self._test(self._column("l"), self._column("r")))
        shown = [*self._columns(2, "l"), self._column("l" if kind in FILTERING_JOINS else "r")]
        left, right = self._two(depth)
        return Select(self._named(shown), Join(_as("l", left), kind, _as("r", right), listed(tests, " AND ")))

    def combined(self, depth: int) -> Query:
        left, right = self._two(depth)
        return Combined(Select((), left), self._pick(_SET_OPERATIONS), select(self._columns(3), right))

    def with_subquery(self, depth: int) -> Query:
        outer, inner = self._two(depth)
        link = compose("{0} = {1}", BOOLEAN, self._column("i"), self._column("o")) if self._chance(0.5) else None
        test = self._pick(("{0} IN ({1})", "{0} NOT IN ({1})", "EXISTS ({1})", "{0} < ({1})"))
        value = compose("max({0})", self._type, self._column("i")) if "<" in test else self._column("i")
        subquery = select([value], _as("i", inner), link)
        return Select((), _as("o", outer), compose(test, BOOLEAN, self._column("o"), subquery))

    def _two(self, depth: int) -> tuple[Scan | Derived, Scan | Derived]:
        """Sometimes the same twice, which Spark then computes once."""
        deep = self.source(depth)
        other = deep if self._chance(0.15) else self.source(self._pick((0, 0, min(depth, 1))))
        return (deep, other) if self._chance(0.6) else (other, deep)

    def redistributed(self, depth: int) -> Query:
        if self._chance(0.5):
            return replace(self._everything(depth), hint=self._pick(_LAYOUT_HINTS))
        keys = tuple(map(SortKey, self._positions(self._pick((1, 2)))))
        return Sorted(self._everything(depth), keys, self._pick(("DISTRIBUTE BY", "SORT BY", "CLUSTER BY")))

    def exploded(self, depth: int) -> Query:
        a, b, c = (self._input(name, "e") for name in _NAMES)
        generator = compose("explode(array({0}, {1}))", self._type, b, c)
        return Select(self._named([a, b, generator]), _as("e", self.source(depth)))


_OPERATORS: Sequence[tuple[Callable[[_Pipeline, int], Query], float, tuple[str, ...]]] = (
    (_Pipeline.filtered, 1.5, ("Filter",)),
    (_Pipeline.grouped, 3, ("Aggregate", "Expand")),
    (_Pipeline.distinct, 1.5, ("Aggregate", "Distinct")),
    (_Pipeline.windowed, 2, ("Window",)),
    (_Pipeline.ordered, 3, ("Sort", "Limit", "GlobalLimit", "LocalLimit", "Offset")),
    (_Pipeline.limited, 0.7, ("Limit", "GlobalLimit", "LocalLimit", "Offset")),
    (_Pipeline.joined, 3.5, ("Join",)),
    (_Pipeline.combined, 1.5, ("Union", "Except", "Intersect")),
    (_Pipeline.with_subquery, 0.7, ("InSubquery", "Exists", "ScalarSubquery")),
    (_Pipeline.redistributed, 0.7, ("Repartition", "RepartitionByExpression")),
    (_Pipeline.exploded, 0.3, ("Generate",)),
)


def pipeline(writer: Writer) -> Query:
    type = writer.pick((INT, INT, INT, INT, BIGINT, STRING, DOUBLE))
    return _Pipeline(writer, type).query(writer.pick((1, 2, 2, 2, 3, 3)))


INTEGER_TABLES = tuple(Table(table, tuple(Column(name, INT) for name in _NAMES)) for table in "tu")


def on_integers(writer: Writer) -> Query:
    """It reads only `INTEGER_TABLES`, so that many such queries can share their files."""
    return _Pipeline(writer, INT).query(writer.pick((2, 2, 3)))


def queries(writer: Writer) -> Query:
    """For code that may look at how a plan is run. Code that names many operators mostly gets rich expressions."""
    share = 0.2 if general.is_about_expressions(writer.vocabulary) else 0.75
    return pipeline(writer) if writer.chance(share) else general.queries(writer)
