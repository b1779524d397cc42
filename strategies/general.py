"""Queries of any shape, for rules that come with no strategy of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from verifier.ir.types import BIGINT, BOOLEAN, INT, INT_ARRAY
from verifier.strategies.cases import join, selection
from verifier.strategies.relations import (
    FILTERING_JOINS,
    JOINS,
    Combined,
    Derived,
    Item,
    Join,
    Lateral,
    Limited,
    Query,
    Scan,
    Select,
    Sorted,
    SortKey,
    Source,
    With,
    select,
)
from verifier.strategies.terms import Term, compose, constant, extended, listed
from verifier.strategies.vocabulary import Vocabulary
from verifier.strategies.writer import Writer

_SET_OPERATIONS = ("UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL")
_AGGREGATES = (
    *("count({0})", "count(DISTINCT {0})", "count(*)", "sum({0})", "sum(DISTINCT {0})", "min({0})", "max({0})"),
    "size(collect_list({0}))",  # Spark gives such an aggregate an operator of its own.
)
_NESTING = (0, 0.35, 0.6)
"""The chance of a subquery in FROM, by the depth that is left."""
_WINDOWS = ("rank()", "dense_rank()", "count({0})", "sum({0})", "max({0})")
_WINDOWS_THAT_SEE_TIES = ("row_number()", "first({0})", "lag({0})")


def _value(writer: Writer) -> Term:
    return writer.interesting(writer.pick((1, 2, 2, 3)))


def _predicate(writer: Writer) -> Term:
    def conjunct() -> Term:
        term = writer.interesting(writer.pick((0, 1, 2, 2)))
        return term if term.type == BOOLEAN else writer.comparison(term)

    parts = [writer.random.part(conjunct) for _ in range(writer.pick((1, 1, 2, 2, 3)))]
    if writer.chance(0.25):
        # Rules propagate what one conjunct says of a column into the others.
        read = [term for part in parts for term in part.terms if term.column and term.type.is_comparable]
        column = writer.pick(read or [writer.column(writer.type(comparable=True))])
        parts.insert(0, compose("({0} = {1})", BOOLEAN, column, writer.literal(column.type, nulls=0)))
    if len(parts) == 1:
        return parts[0]
    return compose("({0})", BOOLEAN, listed(parts, " OR " if writer.chance(0.2) else " AND "))


def _where(writer: Writer, probability: float) -> Term | None:
    return writer.random.part(lambda: _predicate(writer) if writer.uses("WHERE", probability) else None)


def _select(writer: Writer, values: Sequence[Term], source: Source, where: Term | None = None) -> Select:
    """Names are sometimes those of the input's columns, which rules must not confuse."""
    names: list[str] = []
    for value in values:
        others = [writer.column(value.type) for _ in range(2 * writer.chance(0.4))]
        free = [c for c in others if (c.column or c.is_input) and c.sql.isidentifier() and c.sql not in names]
        free.sort(key=lambda column: column == value)
        names.append(free[0].sql if free else writer.fresh_name())
    return Select(tuple(map(Item, values, names)), source, where)


def _items(writer: Writer, *, comparable: bool = False) -> list[Term]:
    def item() -> Term:
        value = _value(writer) if writer.chance(0.4) else writer.column(writer.type(comparable=comparable))
        return value if value.type.is_comparable or not comparable else writer.comparison(value)

    return [writer.key(), *(writer.random.part(item) for _ in range(writer.pick((0, 1, 2), (1, 8, 8))))]


def _plain(writer: Writer, source: Source, *, comparable: bool = False) -> Select:
    distinct = writer.uses("DISTINCT", 0.15)
    items = _items(writer, comparable=comparable or distinct)
    return replace(_select(writer, items, source, _where(writer, 0.6)), distinct=distinct)


def _call(writer: Writer, templates: Sequence[str], depth: int) -> Term:
    """Of an aggregate or a window function, on the keys' type. Only INTs are summed, which cannot overflow."""
    type = writer.schema.key_type
    template = writer.pick([template for template in templates if type == INT or not template.startswith("sum")])
    name = template.partition("(")[0]
    result = BIGINT if name in ("count", "sum") else type if name in ("min", "max", "first", "lag") else INT
    return compose(template, result, writer.term(type, depth)) if "{0}" in template else Term(template, result)


def _aggregate(writer: Writer) -> Term:
    call = _call(writer, _AGGREGATES, writer.pick((0, 0, 1)))
    if writer.uses("WHERE", 0.15) and not call.sql.startswith("size"):
        return extended(call, " FILTER (WHERE {})", writer.term(BOOLEAN, 1))
    return call


def _grouped(writer: Writer, source: Source) -> Query:
    keys = [
        writer.term(writer.pick((writer.schema.key_type, writer.type(comparable=True))), writer.pick((0, 0, 1)))
        for _ in range(writer.pick((0, 1, 1, 2)))
    ]
    items = keys + [_aggregate(writer) for _ in range(writer.pick((0, 1, 1, 2)) or not keys)]
    having = None
    if writer.chance(0.2):
        call = _aggregate(writer)
        least = constant(1, INT) if call.type.is_integral else writer.literal(call.type, nulls=0)
        having = compose("{0} > {1}", BOOLEAN, call, least)
    grouped = _select(writer, items, source, _where(writer, 0.25))
    return replace(grouped, keys=len(keys), rollup=bool(keys) and writer.chance(0.1), having=having)


def _windowed(writer: Writer, source: Source) -> Query:
    def call() -> Term:
        function = _call(writer, _WINDOWS + _WINDOWS_THAT_SEE_TIES * writer.vocabulary.nondeterminism, 0)
        if writer.chance(0.7):
            partition = writer.term(writer.schema.key_type, 0)
            return extended(function, " OVER (PARTITION BY {} ORDER BY {})", partition, writer.key())
        return extended(function, " OVER (ORDER BY {})", writer.key())

    return _select(writer, [call(), writer.key(), *([call()] if writer.chance(0.3) else [])], source)


def _limited(writer: Writer, source: Source) -> Query:
    query: Query = _plain(writer, source, comparable=True)
    has_limit = writer.uses("LIMIT", 0.75)
    # With no order, a limit keeps any of the rows.
    if not (has_limit and writer.vocabulary.nondeterminism and not writer.uses("ORDER BY", 0.67)):
        query = Sorted(query, tuple(SortKey(i, writer.pick(("", "DESC"))) for i in range(len(query.columns))))
    return Limited(query, writer.pick((1, 1, 0, 2, 5)), writer.pick((None, None, 1, 0))) if has_limit else query


def _combined(writer: Writer, source: Source) -> Query:
    items = _items(writer, comparable=True)
    left = _select(writer, items, source)
    if writer.uses("WHERE", 0.5):
        right = replace(left, where=_predicate(writer))
    else:
        with writer.reading("u", deterministic=True):
            right = _select(writer, [writer.column(item.type) for item in items], writer.scan("u"), _where(writer, 0.3))
    operations = [operation for operation in _SET_OPERATIONS if operation.split()[0] in writer.vocabulary.clauses]
    weights = [writer.vocabulary.weight([operation.split()[0].title()]) ** 0.7 for operation in operations]
    return Combined(left, writer.pick(operations, weights), right)


def _with_subquery(writer: Writer, source: Source) -> Query:
    outer = writer.key()
    with writer.reading("u", deterministic=True):
        link = compose("{0} " + writer.pick(("=", "=", "<")) + " {1}", BOOLEAN, writer.key(), outer)
        tests = [test for test in (link if writer.chance(0.6) else None, _where(writer, 0.3)) if test]
        rows = select([writer.key()], writer.scan("u"), listed(tests, " AND ") if tests else None)
        total = _aggregate(writer)
    if writer.chance(0.1):
        side = Derived(replace(rows, items=(Item(total, "found"),)), "side")
        return _select(writer, [outer, Term("side.found", total.type)], Lateral(source, side))
    scalar = compose("({0})", total.type, replace(rows, items=(Item(total),)))
    is_alike = total.type == outer.type or (total.type.is_integral and outer.type.is_integral)
    test = writer.pick(
        (
            compose("({0} " + writer.pick(("IN", "NOT IN")) + " ({1}))", BOOLEAN, outer, rows),
            compose(writer.pick(("", "NOT ")) + "EXISTS ({0})", BOOLEAN, rows),
            compose("({0} <= {1})", BOOLEAN, outer, scalar) if is_alike else writer.comparison(scalar),
        )
    )
    if not writer.uses("WHERE", 0.65):
        return _select(writer, [outer, test], source)
    if writer.chance(0.3):
        test = compose("{0} " + writer.pick(("AND", "OR")) + " {1}", BOOLEAN, test, _predicate(writer))
    return _select(writer, _items(writer), source, test)


def _joined(writer: Writer, source: Source) -> Query:
    kind, items, key = writer.pick(JOINS), _items(writer), writer.key()
    with writer.reading("v", deterministic=True):
        other = writer.key()
        joined = Join(source, kind, writer.scan("v"), compose("{0} = {1}", BOOLEAN, key, other))
        items += [] if kind in FILTERING_JOINS else [writer.column(writer.type())]
        above = writer.comparison(other) if kind not in FILTERING_JOINS and writer.uses("WHERE", 0.4) else None
    return _select(writer, items, joined, above)


def _exploded(writer: Writer, source: Source) -> Query:
    generator = compose(writer.pick(("explode({0})", "explode_outer({0})")), INT, writer.term(INT_ARRAY, 1))
    # A generator may not borrow the name of an input column.
    rest = _select(writer, [writer.key()], source, _where(writer, 0.2))
    return replace(rest, items=(Item(generator, writer.fresh_name()), *rest.items))


class _Layer(NamedTuple):
    write: Callable[[Writer, Source], Query]
    weight: float
    nodes: tuple[str, ...]
    """The Catalyst classes whose rules it is for."""
    clauses: tuple[str, ...]
    """It takes one of these."""


_LAYERS = (
    _Layer(_plain, 5, ("Distinct",), ()),
    _Layer(_grouped, 3, ("Aggregate", "AggregateExpression", "Expand"), ("GROUP BY",)),
    _Layer(_windowed, 1.5, ("Window", "WindowExpression"), ("OVER",)),
    _Layer(_limited, 2, ("Sort", "Limit", "GlobalLimit", "LocalLimit", "Offset"), ("ORDER BY", "LIMIT")),
    _Layer(_combined, 3, ("Union", "Except", "Intersect"), ("UNION", "EXCEPT", "INTERSECT")),
    _Layer(_with_subquery, 3, ("InSubquery", "Exists", "ScalarSubquery", "ListQuery", "LateralJoin"), ("SUBQUERY",)),
    _Layer(_joined, 2, ("Join",), ("JOIN",)),
    _Layer(_exploded, 0.7, ("Generate",), ("EXPLODE",)),
)
PLAN_NODES = frozenset(node for layer in _LAYERS for node in layer.nodes) - {"Join"}


def layered(writer: Writer, depth: int) -> Query:
    """A query that is at most `depth` subqueries deep."""
    return writer.random.part(lambda: _layered(writer, depth))


def _layered(writer: Writer, depth: int) -> Query:
    vocabulary = writer.vocabulary
    layers = [layer for layer in _LAYERS if not layer.clauses or not vocabulary.clauses.isdisjoint(layer.clauses)]
    write = writer.pick(layers, [layer.weight * vocabulary.weight(layer.nodes) ** 0.7 for layer in layers]).write
    if not writer.chance(_NESTING[min(depth, 2)]):
        with writer.reading("t", deterministic=write is not _plain):
            return write(writer, writer.scan("t"))
    inner, alias = layered(writer, depth - 1), writer.fresh_name()
    with writer.reading("t", deterministic=True, inputs=inner.columns):
        if writer.uses("WITH", 0.12):
            return With(alias, inner, write(writer, Scan(alias, tuple(inner.columns))))
        return write(writer, Derived(inner, alias))


def is_about_expressions(vocabulary: Vocabulary) -> bool:
    """Whether more operators are favoured than plan nodes. Any rule on conditions mentions AND."""
    return sum(forms[0].op != "And" for forms in vocabulary.focus) > len(PLAN_NODES & vocabulary.weights.keys())


def queries(writer: Writer) -> Query:
    weights = writer.vocabulary.weights
    share = 0.08 if is_about_expressions(writer.vocabulary) else 0.7 if PLAN_NODES & weights.keys() else 0.3
    return layered(writer, 2) if writer.chance(share) else around_expressions(writer)


def around_expressions(writer: Writer) -> Query:
    """Rich expressions in a select list, a filter or a join condition."""
    weights = writer.vocabulary.weights
    if writer.chance(0.6 if "Join" in weights else 0.1):
        return join(writer, _predicate)
    if writer.chance(0.7 if "Filter" in weights else 0.35):
        return selection(writer, _predicate)
    return select([_value(writer) for _ in range(writer.pick((1, 2, 2, 3)))], writer.scan("t"))
