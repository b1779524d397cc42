"""Stacks of operators over shared keys, with plain expressions. Physical rules match on such shapes.

Each relation has three columns of one type, so that any operator fits on any other and their keys often meet.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from strategies import general
from strategies.expressions import Writer
from strategies.queries import JOINS
from strategies.terms import Term, compose, listed, reference
from verifier.ir.case import Column, Table
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, VOID, DataType

_NAMES = ("a", "b", "c")
_AGGREGATES = ("count({0})", "count(*)", "count(DISTINCT {0})", "min({0})", "max({0})", "size(collect_list({0}))")
_RANKS = ("row_number()", "rank()", "dense_rank()", "lag({0})", "count({0})", "max({0})")
_FRAMES = ("", "", " ROWS 1 PRECEDING", " ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING")
_SET_OPERATIONS = ("UNION ALL", "UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT")
_CUTS = ("LIMIT {0}", "LIMIT {0}", "LIMIT {0}", "LIMIT {0} OFFSET 1", "OFFSET {0}")
_LAYOUT_HINTS = ("REPARTITION(3)", "REPARTITION(2, a)", "REPARTITION_BY_RANGE(2, b)", "COALESCE(1)", "REBALANCE(a)")


def _sql(template: str, *args: Term) -> Term:
    return compose(template, VOID, *args)


class _Pipeline:
    def __init__(self, writer: Writer, type: DataType) -> None:
        self._writer, self._type = writer, type
        self._pick, self._chance = writer.pick, writer.chance

    def relation(self, depth: int) -> Term:
        """What may stand after FROM."""
        if depth > 0:
            return _sql("({0})", self.query(depth))
        table = self._pick("ttu")
        # It carries the columns, so that the table has them all.
        return Term(table, VOID, tuple(reference(table, Column(name, self._type)) for name in _NAMES))

    def query(self, depth: int) -> Term:
        favoured = self._writer.vocabulary.weights
        weights = [weight * max(favoured.get(node, 1) for node in nodes) ** 0.5 for _, weight, nodes in _OPERATORS]
        [(operator, _, _)] = self._writer.random.choices(_OPERATORS, weights)
        return operator(self, depth - 1)

    def _columns(self, count: int, of: str = "") -> list[Term]:
        """The first ones, which are the keys of a grouping below, most often. They come in any order."""
        names = self._writer.random.sample(_NAMES[:count] if self._chance(0.65) else _NAMES, count)
        return [Term(f"{of}.{name}".lstrip("."), self._type, is_input=True) for name in names]

    def _column(self, of: str = "") -> Term:
        return Term(f"{of}.{self._pick(_NAMES)}".lstrip("."), self._type, is_input=True)

    def _named(self, values: Sequence[Term]) -> Term:
        """The last is repeated, if they are fewer than three."""
        padded = [*values, values[-1], values[-1]]
        return listed([_sql(f"{{0}} AS {name}", value) for name, value in zip(_NAMES, padded, strict=False)])

    def _call(self, template: str, *args: Term) -> Term:
        return compose(f"CAST({template} AS {self._type.sql})", self._type, *args)

    def _test(self, left: Term, right: Term | None = None) -> Term:
        operator = self._pick(("=", "<", ">=", "<>"))
        return compose(f"({{0}} {operator} {{1}})", BOOLEAN, left, right or self._writer.literal(self._type, nulls=0))

    def _order(self, count: int) -> Term:
        keys = self._columns(count)
        return listed([_sql("{0}" + self._pick(("", "", " DESC", " NULLS LAST")), key) for key in keys])

    def filtered(self, depth: int) -> Term:
        test = self._test(self._column()) if self._chance(0.8) else _sql("{0} IS NULL", self._column())
        return _sql("SELECT {0} FROM {1} WHERE {2}", self._named(self._columns(3)), self.relation(depth), test)

    def grouped(self, depth: int) -> Term:
        keys = self._columns(self._pick((0, 1, 1, 2, 2, 2)), "g")
        calls = [self._call(self._pick(_AGGREGATES), self._column("g")) for _ in range(3 - len(keys))]
        select = _sql("SELECT {0} FROM {1} g", self._named([*keys, *calls]), self.relation(depth))
        grouping = " GROUP BY ROLLUP({1})" if self._chance(0.1) else " GROUP BY {1}"
        return _sql("{0}" + grouping, select, listed(keys)) if keys else select

    def distinct(self, depth: int) -> Term:
        kept = self._columns(self._pick((1, 2, 3)))
        return _sql(
            "SELECT {0} FROM (SELECT DISTINCT {1} FROM {2})", self._named(kept), listed(kept), self.relation(depth)
        )

    def windowed(self, depth: int) -> Term:
        keys = self._columns(self._pick((0, 1, 1, 1, 2)), "w")
        partition = _sql("PARTITION BY {0} ", listed(keys)) if keys else _sql("")
        if self._chance(0.4):
            call = self._call(
                self._pick(_AGGREGATES[:2] + _AGGREGATES[3:5]) + " OVER ({1})", self._column("w"), partition
            )
        else:
            function = self._pick(_RANKS)
            frame = self._pick(_FRAMES) if function.startswith(("count", "max")) else ""
            order = listed(self._columns(3, "w"))
            call = self._call(f"{function} OVER ({{1}}ORDER BY {{2}}{frame})", self._column("w"), partition, order)
        return _sql("SELECT {0} FROM {1} w", self._named([*self._columns(2, "w"), call]), self.relation(depth))

    def ordered(self, depth: int) -> Term:
        order = self._order(self._pick((1, 2, 2, 3, 3)))
        cut = self._cut() if self._chance(0.65) else ""
        return _sql(f"SELECT * FROM {{0}} ORDER BY {{1}}{cut}", self.relation(depth), order)

    def limited(self, depth: int) -> Term:
        return _sql(f"SELECT * FROM {{0}}{self._cut()}", self.relation(depth))

    def _cut(self) -> str:
        return " " + self._pick(_CUTS).format(self._pick((1, 1, 2, 3)))

    def joined(self, depth: int) -> Term:
        kind, width = self._pick(JOINS), self._pick((0, 1, 1, 1, 1, 2))
        pairs = zip(self._columns(width, "l"), self._columns(width, "r"), strict=True)
        tests = [compose("{0} " + self._pick(("=", "=", "=", "<=>")) + " {1}", BOOLEAN, *pair) for pair in pairs]
        if not tests or self._chance(0.3):
            tests.append(self._test(self._column("l"), self._column("r")))
        shown = [*self._columns(2, "l"), self._column("l" if "SEMI" in kind or "ANTI" in kind else "r")]
        rest = self._named(shown), *self._two(depth), listed(tests, " AND ")
        return _sql(f"SELECT {{0}} FROM {{1}} l {kind} {{2}} r ON {{3}}", *rest)

    def combined(self, depth: int) -> Term:
        left, right = self._two(depth)
        template = f"SELECT * FROM {{0}} {self._pick(_SET_OPERATIONS)} SELECT {{1}} FROM {{2}}"
        return _sql(template, left, listed(self._columns(3)), right)

    def with_subquery(self, depth: int) -> Term:
        outer, inner = self._two(depth)
        link = _sql(" WHERE {0} = {1}", self._column("i"), self._column("o")) if self._chance(0.5) else _sql("")
        test = self._pick(
            ("{0} IN (SELECT {1}", "{0} NOT IN (SELECT {1}", "EXISTS (SELECT {1}", "{0} < (SELECT max({1})")
        )
        parts = self._column("o"), self._column("i"), outer, inner, link
        return _sql(f"SELECT * FROM {{2}} o WHERE {test} FROM {{3}} i{{4}})", *parts)

    def _two(self, depth: int) -> tuple[Term, Term]:
        """Sometimes the same twice, which Spark then computes once."""
        deep = self.relation(depth)
        other = deep if self._chance(0.15) else self.relation(self._pick((0, 0, min(depth, 1))))
        return (deep, other) if self._chance(0.6) else (other, deep)

    def redistributed(self, depth: int) -> Term:
        if self._chance(0.5):
            return _sql(f"SELECT /*+ {self._pick(_LAYOUT_HINTS)} */ * FROM {{0}}", self.relation(depth))
        clause = self._pick(("DISTRIBUTE BY", "SORT BY", "CLUSTER BY"))
        return _sql(
            f"SELECT * FROM {{0}} {clause} {{1}}", self.relation(depth), listed(self._columns(self._pick((1, 2))))
        )

    def exploded(self, depth: int) -> Term:
        return _sql("SELECT e.a, e.b, explode(array(e.b, e.c)) AS c FROM {0} e", self.relation(depth))


_OPERATORS: Sequence[tuple[Callable[[_Pipeline, int], Term], float, tuple[str, ...]]] = (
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


def pipeline(writer: Writer) -> Term:
    type = writer.pick((INT, INT, INT, INT, BIGINT, STRING, DOUBLE))
    return _Pipeline(writer, type).query(writer.pick((1, 2, 2, 2, 3, 3)))


INTEGER_TABLES = tuple(Table(table, tuple(Column(name, INT) for name in _NAMES)) for table in "tu")


def on_integers(writer: Writer) -> Term:
    """It reads only `INTEGER_TABLES`, so that many such queries can share their files."""
    return _Pipeline(writer, INT).query(writer.pick((2, 2, 3)))


def queries(writer: Writer) -> Term:
    """For code that may look at how a plan is run. Code that names many operators mostly gets rich expressions."""
    share = 0.2 if general.is_about_expressions(writer.vocabulary) else 0.75
    return pipeline(writer) if writer.chance(share) else general.queries(writer)
