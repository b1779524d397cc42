"""Queries of any shape, for rules that come with no strategy of their own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from strategies.expressions import Vocabulary, Writer
from strategies.queries import JOINS, join, selection, table
from strategies.shapes import lazy_with
from strategies.terms import Term, compose, constant, listed
from verifier.ir.types import BIGINT, BOOLEAN, INT, INT_ARRAY, VOID

_SET_OPERATIONS = ("UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL")
_AGGREGATES = (
    *("count({0})", "count(DISTINCT {0})", "count(*)", "sum({0})", "sum(DISTINCT {0})", "min({0})", "max({0})"),
    "size(collect_list({0}))",  # Spark gives such an aggregate an operator of its own.
)
_WINDOWS = ("row_number()", "rank()", "dense_rank()", "count({0})", "sum({0})", "max({0})", "first({0})", "lag({0})")


@dataclass(frozen=True)
class Relation:
    """A query, and its columns as an outer query names them."""

    query: Term
    columns: list[Term]
    shadowed: tuple[Term, ...] = ()
    """The input's columns whose names it gives to something else."""


def _sql(template: str, *args: Term) -> Term:
    return compose(template, VOID, *args)


def _value(writer: Writer) -> Term:
    return writer.interesting(writer.pick((1, 2, 2, 3)))


def _predicate(writer: Writer) -> Term:
    def conjunct() -> Term:
        term = writer.interesting(writer.pick((0, 1, 2, 2)))
        return term if term.type == BOOLEAN else writer.comparison(term)

    parts = [conjunct() for _ in range(writer.pick((1, 1, 2, 2, 3)))]
    if writer.chance(0.25):
        # Rules propagate what one conjunct says of a column into the others.
        read = [term for part in parts for term in part.walk() if term.column] or [writer.column(writer.type())]
        parts = _pinning(writer, writer.pick(read), parts)
    return compose("({0})", BOOLEAN, listed(parts, " AND " if writer.chance(0.8) else " OR "))


def _pinning(writer: Writer, column: Term, parts: list[Term]) -> list[Term]:
    """Equal values need not be identical, so sometimes a conjunct asks how the column prints."""
    asks = writer.chance(0.4) and not column.type.parts
    loose = [type for type in writer.vocabulary.types if type.is_floating or type.collation]
    if asks and loose and writer.chance(0.5):
        column, parts = writer.column(writer.pick(loose)), parts[1:]
    has_twin = column.type.is_floating and writer.chance(0.5)
    value = constant(writer.pick((0.0, -0.0)), column.type) if has_twin else writer.literal(column.type, nulls=0)
    printed = compose(
        "CAST({0} AS STRING) " + writer.pick(("=", "<>")) + " CAST({1} AS STRING)", BOOLEAN, column, value
    )
    return [compose("{0} = {1}", BOOLEAN, column, value), *parts, *[printed] * asks]


def _select(writer: Writer, items: list[Term], rest: Term, keyword: str = "SELECT") -> Relation:
    """Names are sometimes those of the input's columns, which rules must not confuse."""
    names: list[str] = []
    shadowed = []
    for item in items:
        others = [writer.column(item.type) for _ in range(2)]
        borrowed = next((other for other in others if other.sql != item.sql), others[0])
        free = borrowed.sql.isidentifier() and not borrowed.value and borrowed.sql not in (*names, "false")
        names.append(borrowed.sql if free and writer.chance(0.4) else writer.fresh_name())
        shadowed += [borrowed] * (names[-1] == borrowed.sql != item.sql)
    named = [compose(f"{{0}} AS {name}", item.type, item) for item, name in zip(items, names, strict=True)]
    columns = [Term(name, item.type, is_input=True) for item, name in zip(items, names, strict=True)]
    return Relation(_sql(f"{keyword} {{0}} {{1}}", listed(named), rest), columns, tuple(shadowed))


def _items(writer: Writer) -> list[Term]:
    return [
        writer.column(INT),
        *(_value(writer) if writer.chance(0.4) else writer.column(writer.type()) for _ in range(writer.pick((1, 2)))),
    ]


def _filtered(writer: Writer, source: Term, probability: float) -> Term:
    return (
        _sql("FROM {0} WHERE {1}", source, _predicate(writer))
        if writer.chance(probability)
        else _sql("FROM {0}", source)
    )


def _plain(writer: Writer, source: Term) -> Relation:
    keyword = "SELECT DISTINCT" if writer.chance(0.15) else "SELECT"
    return _select(writer, _items(writer), _filtered(writer, source, 0.6), keyword)


def _aggregate(writer: Writer) -> Term:
    template, argument = writer.pick(_AGGREGATES), writer.term(INT, writer.pick((0, 0, 1)))
    if writer.chance(0.15) and not template.startswith("size"):
        return compose(template + " FILTER (WHERE {1})", BIGINT, argument, writer.term(BOOLEAN, 1))
    return compose(template, INT if template.startswith(("m", "size")) else BIGINT, argument)


def _grouped(writer: Writer, source: Term) -> Relation:
    keys = [
        writer.term(writer.pick((INT, writer.type())), writer.pick((0, 0, 1))) for _ in range(writer.pick((0, 1, 1, 2)))
    ]
    items = keys + [_aggregate(writer) for _ in range(writer.pick((0, 1, 1, 2)) or not keys)]
    rest = _filtered(writer, source, 0.25)
    if keys:
        ordinals = ", ".join(str(i + 1) for i in range(len(keys)))
        rest = _sql("{0} GROUP BY " + (f"ROLLUP({ordinals})" if writer.chance(0.1) else ordinals), rest)
    if writer.chance(0.2):
        rest = _sql("{0} HAVING {1} > 1", rest, _aggregate(writer))
    return _select(writer, items, rest)


def _windowed(writer: Writer, source: Term) -> Relation:
    def call() -> Term:
        template = writer.pick(_WINDOWS)
        partition = "PARTITION BY {1} " if writer.chance(0.7) else ""
        type = BIGINT if template.startswith(("count", "sum")) else INT
        return compose(
            f"{template} OVER ({partition}ORDER BY {{2}})",
            type,
            *(writer.term(INT, 0) for _ in range(2)),
            writer.column(INT),
        )

    return _select(
        writer, [call(), writer.column(INT), *([call()] if writer.chance(0.3) else [])], _sql("FROM {0}", source)
    )


def _limited(writer: Writer, source: Term) -> Relation:
    inner = _plain(writer, source)
    order = " ORDER BY " + ", ".join(f"{i + 1}{writer.pick(('', ' DESC'))}" for i in range(len(inner.columns)))
    limit = f" LIMIT {writer.pick((0, 1, 1, 2, 5))}" + writer.pick(("", "", " OFFSET 1", " OFFSET 0"))
    return replace(inner, query=_sql("{0}" + writer.pick((order + limit, order + limit, order, limit)), inner.query))


def _combined(writer: Writer, source: Term) -> Relation:
    items = _items(writer)
    left = _select(writer, items, _sql("FROM {0}", source))
    if writer.chance(0.5):
        is_ambiguous = left.shadowed and writer.chance(0.8)
        test = writer.comparison(writer.pick(left.shadowed)) if is_ambiguous else _predicate(writer)
        right = _sql("{0} WHERE {1}", left.query, test)
    else:
        with writer.reading("u", deterministic=True):
            right = _select(
                writer, [writer.column(item.type) for item in items], _filtered(writer, table(writer, "u"), 0.3)
            ).query
    weights = [writer.vocabulary.weights.get(operation.split()[0].title(), 1) ** 0.7 for operation in _SET_OPERATIONS]
    [operation] = writer.random.choices(_SET_OPERATIONS, weights)
    return Relation(_sql(f"{{0}} {operation} {{1}}", left.query, right), left.columns)


def _with_subquery(writer: Writer, source: Term) -> Relation:
    outer = writer.column(INT)
    with writer.reading("u", deterministic=True):
        tests = [
            compose("{0} " + writer.pick(("=", "=", "<")) + " {1}", BOOLEAN, writer.column(INT), outer)
        ] * writer.chance(0.6)
        tests += [_predicate(writer)] * writer.chance(0.3)
        rest = (
            _sql("FROM {0} WHERE {1}", table(writer, "u"), listed(tests, " AND "))
            if tests
            else _sql("FROM {0}", table(writer, "u"))
        )
        inner, total = writer.column(INT), _aggregate(writer)
    test = writer.pick(
        (
            compose("({0} " + writer.pick(("IN", "NOT IN")) + " (SELECT {1} {2}))", BOOLEAN, outer, inner, rest),
            compose(writer.pick(("", "NOT ")) + "EXISTS (SELECT {0} {1})", BOOLEAN, inner, rest),
            compose("({0} <= (SELECT {1} {2}))", BOOLEAN, outer, total, rest),
        )
    )
    if writer.chance(0.1):
        return _select(
            writer,
            [outer, Term("side.found", total.type)],
            _sql("FROM {0}, LATERAL (SELECT {1} AS found {2}) side", source, total, rest),
        )
    if writer.chance(0.35):
        return _select(writer, [outer, test], _sql("FROM {0}", source))
    test = (
        compose("{0} " + writer.pick(("AND", "OR")) + " {1}", BOOLEAN, test, _predicate(writer))
        if writer.chance(0.3)
        else test
    )
    return _select(writer, _items(writer), _sql("FROM {0} WHERE {1}", source, test))


def _joined(writer: Writer, source: Term) -> Relation:
    kind, items, key = writer.pick(JOINS), _items(writer), writer.column(INT)
    with writer.reading("v", deterministic=True):
        other, shown, name = writer.column(INT), writer.column(writer.type()), table(writer, "v")
        above = writer.comparison(other)
    rest = _sql(f"FROM {{0}} {kind} {{1}} ON {{2}} = {{3}}", source, name, key, other)
    if "SEMI" in kind or "ANTI" in kind:
        return _select(writer, items, rest)
    return _select(writer, [*items, shown], _sql("{0} WHERE {1}", rest, above) if writer.chance(0.4) else rest)


def _exploded(writer: Writer, source: Term) -> Relation:
    generator = compose(writer.pick(("explode({0})", "explode_outer({0})")), INT, writer.term(INT_ARRAY, 1))
    return _select(writer, [generator, writer.column(INT)], _filtered(writer, source, 0.2))


_LAYERS: dict[Callable[[Writer, Term], Relation], tuple[float, tuple[str, ...]]] = {
    _plain: (5, ("Distinct",)),
    _grouped: (3, ("Aggregate", "AggregateExpression", "Expand")),
    _windowed: (1.5, ("Window", "WindowExpression")),
    _limited: (2, ("Sort", "Limit", "GlobalLimit", "LocalLimit", "Offset")),
    _combined: (3, ("Union", "Except", "Intersect")),
    _with_subquery: (3, ("InSubquery", "Exists", "ScalarSubquery", "ListQuery", "LateralJoin")),
    _joined: (2, ("Join",)),
    _exploded: (0.7, ("Generate",)),
}
PLAN_NODES = frozenset(node for _, nodes in _LAYERS.values() for node in nodes) - {"Join"}


def _layered(writer: Writer, depth: int) -> Relation:
    weights = [
        weight * max(writer.vocabulary.weights.get(node, 1) for node in nodes) ** 0.7
        for weight, nodes in _LAYERS.values()
    ]
    [layer] = writer.random.choices(list(_LAYERS), weights)
    if depth == 0:
        with writer.reading("t", deterministic=layer is not _plain):
            return layer(writer, table(writer, "t"))
    inner, alias = _layered(writer, depth - 1), writer.fresh_name()
    as_cte = writer.chance(0.12)
    with writer.reading("t", deterministic=True, inputs=inner.columns):
        outer = layer(writer, Term(alias, VOID) if as_cte else _sql(f"({{0}}) {alias}", inner.query))
    return replace(outer, query=_sql(f"WITH {alias} AS ({{0}}) {{1}}", inner.query, outer.query)) if as_cte else outer


def layered(writer: Writer, depth: int) -> Term:
    """A query that is `depth` subqueries deep."""
    return _layered(writer, depth).query


def is_about_expressions(vocabulary: Vocabulary) -> bool:
    """Whether more operators are favoured than plan nodes. Any rule on conditions mentions AND."""
    return sum(forms[0].op != "And" for forms in vocabulary.focus) > len(PLAN_NODES & vocabulary.weights.keys())


def queries(writer: Writer) -> Term:
    weights = writer.vocabulary.weights
    share = 0.08 if is_about_expressions(writer.vocabulary) else 0.7 if PLAN_NODES & weights.keys() else 0.3
    if writer.chance(share):
        return layered(writer, writer.pick((0, 0, 1, 1, 2)))
    # Whatever moves, copies or shares an operand is wrong first on a guarded one that raises or is nondeterministic.
    if writer.chance(0.5 if "With" in weights else 0.04):
        return lazy_with.queries(writer)
    if writer.chance(0.6 if "Join" in weights else 0.1):
        return join(writer, _predicate)
    if writer.chance(0.7 if "Filter" in weights else 0.35):
        return selection(writer, _predicate)
    return _sql(
        "SELECT {0} FROM {1}", listed([_value(writer) for _ in range(writer.pick((1, 2, 2, 3)))]), table(writer, "t")
    )
