"""Operators that take one input row by row, or only arrange its rows."""

from __future__ import annotations

from dataclasses import replace

from verifier.ir import types
from verifier.ir.types import BOOLEAN, INT, STRING, DataType
from verifier.strategies.relations import Join, Limited, Query, Select, Sorted, SortKey, Written, WrittenSource
from verifier.strategies.stacks.stack import Input, Stack, all_of
from verifier.strategies.terms import Term, compose, listed

_LAYOUT_HINTS = (
    ("REPARTITION(2)", 1, "Repartition"),
    ("COALESCE(1)", 2, "Repartition"),
    ("REPARTITION(1)", 2, "Repartition"),
    ("REPARTITION({})", 2, "RepartitionByExpression"),
    ("REPARTITION_BY_RANGE(1, {})", 1, "RepartitionByExpression"),
    ("REBALANCE({})", 1, "RebalancePartitions"),
    ("REBALANCE", 1, "RebalancePartitions"),
)
DIRECTIONS = ("", "", "", "DESC", "DESC", "NULLS LAST", "DESC NULLS FIRST")


def _nondeterministic(stack: Stack, type: DataType) -> list[Term]:
    """Now and then one such term, since most rules that move a node must leave it in place."""
    is_allowed = stack.writer.nondeterminism and not stack.outer
    return [stack.writer.nondeterministic(type)] if is_allowed and stack.chance(0.05) else []


def filtered(stack: Stack, below: Input) -> Input:
    tests = [stack.condition(below), *_nondeterministic(stack, BOOLEAN)]
    return stack.over(replace(stack.everything(below), where=all_of(stack.writer.random.sample(tests, len(tests)))))


def projected(stack: Stack, below: Input) -> Input:
    values = [stack.value(below, plain=0.5) for _ in range(stack.pick((1, 2, 2, 3, 3)))]
    if stack.chance(0.15):
        values.append(stack.pick(values))
    values += _nondeterministic(stack, INT)
    return stack.select(values, below, stack.condition(below) if stack.chance(0.15) else None)


def nested(stack: Stack, below: Input) -> Input:
    """Packs columns into a struct, an array or a map, and takes them out again further up."""
    first = stack.column(below)
    second, type = stack.column(below, first.type), first.type
    second = second if second.type == type else first
    pair = types.struct(x=type, y=type)
    packing, packed, unpackings = stack.pick(
        (
            ("named_struct('x', {0}, 'y', {1})", pair, ("{0}.x", "{0}.y")),
            ("IF({0} IS NULL, NULL, named_struct('x', {0}, 'y', {1}))", pair, ("{0}.x", "{0}.y")),
            ("array({0}, {1})", types.array(type), ("{0}[0]", "get({0}, 1)", "try_element_at({0}, 3)")),
            ("array(named_struct('x', {0}, 'y', {1}))", types.array(pair), ("{0}[0].x", "{0}.y[0]")),
        )
    )
    middle = stack.select([stack.column(below), compose(packing, packed, first, second)], below)
    middle = stack.perhaps_more(middle, 0.5)
    parts = [compose(stack.pick(unpackings), type, column) for column in middle.columns if column.type == packed]
    return stack.select([stack.column(middle), *parts[:2]], middle)


def _sorted(stack: Stack, query: Query, *, totally: bool) -> Sorted:
    width = len(query.columns)
    positions = stack.writer.random.sample(range(width), width if totally else min(width, stack.pick((1, 1, 2))))
    return Sorted(query, tuple(SortKey(position, stack.pick(DIRECTIONS)) for position in positions))


def ordered(stack: Stack, below: Input) -> Input:
    query = _sorted(stack, stack.everything(below), totally=stack.chance(0.6))
    return stack.over(replace(query, clause="SORT BY") if stack.chance(0.12) else query)


def limited(stack: Stack, below: Input) -> Input:
    """Mostly under an order, since any rows will do without one."""
    query: Query = stack.everything(below)
    if not isinstance(stack.query(below), Sorted | Limited) and stack.chance(0.7):
        query = _sorted(stack, query, totally=stack.chance(0.85))
    limit, offset = stack.pick((1, 1, 1, 2, 2, 3, 0, 100)), stack.pick((1, 1, 2, 0))
    cuts = ((limit, None), 5, "Limit GlobalLimit"), ((limit, offset), 1, "Offset"), ((None, offset), 0.7, "Offset")
    return stack.over(Limited(query, *stack.favouring(cuts)))


def distinct(stack: Stack, below: Input) -> Input:
    if stack.chance(0.4):
        return stack.over(replace(stack.everything(below), distinct=True))
    return stack.over(
        Select(stack.named(stack.some(below.comparable, stack.pick((1, 2, 2)))), below.source, distinct=True)
    )


def redistributed(stack: Stack, below: Input) -> Input:
    if stack.chance(0.75):
        whole = stack.everything(stack.over(stack.everything(below)) if isinstance(below.source, Join) else below)
        return stack.over(replace(whole, hint=stack.favouring(_LAYOUT_HINTS).format(whole.columns[0])))
    query = stack.everything(below)
    key = stack.pick((query.columns[0].sql, query.columns[0].sql, "'k'"))
    return stack.over(
        Written(f"{{0}} {stack.pick(('DISTRIBUTE', 'CLUSTER'))} BY {key}", (query,), tuple(query.columns))
    )


def generated(stack: Stack, below: Input) -> Input:
    first, alias = stack.column(below), stack.alias()
    type = first.type
    second = stack.typed(below, type, 0)
    pair = "named_struct('x', {0}, 'y', {1})"
    array = stack.pick(("array({0}, {1})", "array_compact(array({0}, {1}))", "IF({0} IS NULL, NULL, array({1}, {0}))"))
    pairs = stack.pick(
        (f"array({pair})", f"IF({{0}} = {{1}}, NULL, array({pair}, NULL))", f"filter(array({pair}), e -> e.x IS NULL)")
    )
    function, argument, results = stack.favouring(
        (
            (("explode", array, (type,)), 5, "Explode ExplodeBase"),
            (("posexplode", array, (INT, type)), 2, "PosExplode ExplodeBase"),
            (("explode", pairs, (types.struct(x=type, y=type),)), 2, "ExplodeBase"),
            (("explode", "map(1, {0}, 2, {1})", (INT, type)), 1, "ExplodeBase"),
            (("inline", pairs, (type, type)), 1.5, "Inline"),
            (("stack", "2, {0}, {1}", (type,)), 0.7, ""),
            (("json_tuple", f"to_json({pair}), 'x', 'y'", (STRING, STRING)), 0.7, "JsonTuple"),
        )
    )
    call = compose(f"{function}({argument})", results[0], first, second)
    if function != "stack" and function != "json_tuple" and stack.chance(0.5):
        # Rules infer filters only for a generator that reads a column.
        below = stack.select([*stack.some(below.comparable, 2), compose(argument, types.VOID, first, second)], below)
        call = compose(f"{function}({{0}})", results[0], below.columns[-1])
        below = replace(below, columns=below.columns[:-1])
    names = "xy"[: len(results)]
    view = f"{{0}} LATERAL VIEW {'OUTER ' * stack.chance(0.35)}{{1}} {alias} AS {', '.join(names)}"
    made = [Term(f"{alias}.{name}", result, is_input=True) for name, result in zip(names, results, strict=True)]
    made = [
        compose("{0}.x", type, column) if column.type.labels == ("x", "y") != type.labels else column for column in made
    ]
    kept = [*stack.some(below.comparable, stack.pick((1, 2))), *made[stack.pick((0, 0, 0, 1)) :]]
    return stack.over(Select(stack.named(kept), WrittenSource(view, (below.source, call))))


def unpivoted(stack: Stack, below: Input) -> Input:
    first = stack.column(below)
    three = stack.as_abc([stack.column(below), first, stack.typed(below, first.type, 0)], below)
    clause = f"SELECT * FROM {{0}} UNPIVOT {'INCLUDE NULLS ' * stack.chance(0.5)}(v FOR n IN (b, c))"
    columns = (("a", three.columns[0].type), ("n", STRING), ("v", first.type))
    unpivot = Written(clause, (three.source,), tuple(Term(name, type, is_input=True) for name, type in columns))
    middle = stack.over(unpivot)
    return stack.select(middle.columns, middle)


def constant_rows(stack: Stack, below: Input) -> Input:
    """Rules know how many rows these are, and evaluate what stands on them."""
    column_types = [column.type for column in below.comparable[:3]]
    rows = [listed([stack.writer.literal(t, nulls=0.2) for t in column_types]) for _ in range(stack.pick((1, 1, 2, 3)))]
    names = "abc"[: len(column_types)]
    columns = tuple(Term(name, type, is_input=True) for name, type in zip(names, column_types, strict=True))
    values = listed([compose("({0})", types.VOID, row) for row in rows])
    if len(rows) == 1 and stack.chance(0.5):
        query: Query = Written(
            "SELECT {0}",
            (listed([compose(f"{{0}} AS {n}", types.VOID, v) for n, v in zip(names, rows[0].args, strict=True)]),),
            columns,
        )
    else:
        query = Written(f"SELECT * FROM VALUES {{0}} AS v({', '.join(names)})", (values,), columns)
    return stack.over(query)


def emptied(stack: Stack, below: Input) -> Input:
    query = stack.everything(below)
    never = Term("false", BOOLEAN)
    return stack.over(Limited(query, 0) if stack.chance(0.3) else replace(query, where=never))
