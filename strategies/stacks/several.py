"""Operators with several inputs: joins, set operations, CTEs and subqueries."""

from __future__ import annotations

from dataclasses import replace

from verifier.ir.types import BOOLEAN
from verifier.strategies.relations import (
    FILTERING_JOINS,
    Combined,
    Derived,
    Join,
    Limited,
    Query,
    Scan,
    Select,
    Sorted,
    SortKey,
    With,
    Written,
    WrittenSource,
)
from verifier.strategies.stacks import groups
from verifier.strategies.stacks.stack import Input, Stack, all_of
from verifier.strategies.terms import Term, compose, listed

_JOINS = (
    ("JOIN", 3, "Inner InnerLike"),
    ("CROSS JOIN", 0.4, "Cross InnerLike"),
    ("LEFT JOIN", 2.5, "LeftOuter"),
    ("RIGHT JOIN", 1, "RightOuter"),
    ("FULL JOIN", 1.2, "FullOuter"),
    ("LEFT SEMI JOIN", 1, "LeftSemi LeftSemiOrAnti LeftExistence"),
    ("LEFT ANTI JOIN", 1, "LeftAnti LeftSemiOrAnti LeftExistence"),
)
_JOIN_HINTS = ("BROADCAST", "BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL")
_SET_OPERATIONS = (
    *(("UNION ALL", 4, "Union"), ("UNION", 2, "Distinct")),
    *(("EXCEPT", 1, "Except"), ("EXCEPT ALL", 0.7, "Except")),
    *(("INTERSECT", 0.7, "Intersect"), ("INTERSECT ALL", 0.7, "Intersect")),
)
_OF_ONE_ROW = (
    "SELECT {0} AS a",
    "SELECT explode(array({0}, {0})) AS a",
    "SELECT * FROM explode(array({0}, {0})) AS v(a)",
    "SELECT a FROM (SELECT {0} AS a)",
)


def _both(left: Input, right: Input) -> Input:
    """For writing terms over the two."""
    return Input(left.source, left.columns + right.columns)


def joined(stack: Stack, below: Input, other: Input | None = None) -> Input:
    """It leaves the join in FROM, so that the operator above stands right on it."""
    left, right = below, other or stack.side(below)
    if stack.chance(0.4):
        left, right = right, left
    if isinstance(right.source, Join):
        right = stack.over(stack.everything(right))
    kind, both = stack.favouring(_JOINS), _both(left, right)
    tests = [stack.link(left, right) for _ in range(stack.pick((0, 1, 1, 1, 1, 1, 2)))]
    if tests and stack.leans_to("Or", 0.06):
        tests[0] = compose("({0} OR {1})", BOOLEAN, tests[0], stack.link(left, right))
    tests += [stack.test(stack.pick((left, right, both)))] * stack.chance(0.35)
    tests += [stack.either_pair(left, right)] if stack.chance(0.08) else []
    if stack.chance(0.04):
        tests.append(subquery_test(stack, stack.pick((left, right))))
    join = Join(left.source, kind, right.source, all_of(tests) if tests else Term("true", BOOLEAN))
    above = Input(join, left.columns if kind in FILTERING_JOINS else both.columns)
    if stack.chance(0.1):
        hint = f"{stack.pick(_JOIN_HINTS)}({stack.pick(both.columns).sql.split('.')[0]})"
        return stack.over(replace(stack.everything(above), hint=hint))
    return above


def combined(stack: Stack, below: Input, other: Input | None = None) -> Input:
    left = stack.everything(below)
    if stack.chance(0.6):
        left = Select(
            stack.named([stack.value(below, plain=0.8) for _ in range(stack.pick((1, 2, 2, 3)))]), below.source
        )
    right: Query
    if other is None and stack.chance(0.3):
        test = stack.condition(below)
        right = replace(left, where=test)
        if stack.chance(0.5):
            left = replace(left, where=stack.akin(test, below) if stack.chance(0.7) else stack.condition(below))
    else:
        other = other or stack.side()
        right = Select(
            stack.named(
                [
                    stack.exactly(other, column.type) if stack.chance(0.9) else stack.writer.literal(column.type)
                    for column in left.columns
                ]
            ),
            other.source,
        )
    sides = (left, right) if stack.chance(0.7) or not left.items else (right, left)
    return stack.over(Combined(sides[0], stack.favouring(_SET_OPERATIONS), sides[1]))


def used_twice(stack: Stack, below: Input) -> Input:
    """Spark inlines a CTE unless it is nondeterministic. This one is so only in name. A few are used less."""
    name, definition = f"w{stack.alias()}", stack.everything(below)
    if stack.leans_to("CTERelationDef", 0.3):
        definition = replace(definition, where=Term("(spark_partition_id() >= 0)", BOOLEAN))
    uses = [stack.aliased(Scan(name, tuple(definition.columns))) for _ in range(2)]
    uses = [stack.over(Select((), use.source, stack.test(use))) if stack.chance(0.6) else use for use in uses]
    body = stack.pick((joined, combined))(stack, *uses) if stack.chance(0.85) else stack.pick((uses[0], stack.table()))
    return stack.over(With(name, definition, stack.query(stack.perhaps_more(body, 0.2))))


def recursive(stack: Stack, below: Input) -> Input:
    """The count of levels is in the template, so that no mutation makes it endless."""
    name, anchor = f"w{stack.alias()}", stack.everything(below)
    carried = Scan(name, tuple(anchor.columns))
    last, use = stack.aliased(carried), stack.aliased(carried)
    values = [stack.typed(last, column.type, 1) if stack.chance(0.5) else column for column in last.columns]
    names = ", ".join(column.sql for column in anchor.columns)
    template = (
        f"WITH RECURSIVE {name}(depth, {names}) AS "
        "(SELECT 0, * FROM ({0}) UNION ALL SELECT depth + 1, {1} FROM {2} WHERE depth < 2) {3}"
    )
    body = Select(stack.named(use.columns), use.source)
    return stack.over(Written(template, (anchor, listed(values), last.source, body), tuple(body.columns)))


def _correlated(stack: Stack, outer: Input, probability: float) -> Input:
    """Rows for a subquery. The reference to the outer query may lie under other operators, or skip a level."""
    stack.outer.append(outer)
    operators, stack.for_subquery = stack.for_subquery, []
    inner = stack.perhaps_more(stack.table(), 0 if operators else 0.15)
    if stack.chance(probability):
        levels = [
            stack.outer[-1] if stack.chance(0.85) else stack.pick(stack.outer) for _ in range(stack.pick((1, 1, 1, 2)))
        ]
        tests = [stack.link(inner, level) if stack.chance(0.9) else stack.test(level) for level in levels]
        tests += [stack.test(inner)] * stack.chance(0.25)
        inner = stack.over(replace(stack.everything(inner), where=all_of(tests)))
    for operator in operators:
        inner = operator(stack, inner)
    inner = stack.perhaps_more(inner, 0.1 if operators else 0.5)
    stack.outer.pop()
    return inner


def scalar_subquery(stack: Stack, outer: Input, inner: Input | None = None) -> Term:
    if inner is None and stack.leans_to("OneRowRelation", 0.06):
        value = stack.value(outer, plain=0.3)
        return compose("(SELECT {0})", value.type, value)
    inner = inner or _correlated(stack, outer, 0.75)
    query: Query
    if stack.chance(0.12):
        query = Limited(Sorted(Select(stack.named([stack.column(inner)]), inner.source), (SortKey(0),)), 1)
    else:
        having = stack.against_constant(groups.aggregate(stack, inner)) if stack.chance(0.15) else None
        query = Select(stack.named([groups.result(stack, inner)]), inner.source, having=having)
        if having is None and stack.chance(0.15):
            query = Written("{0} GROUP BY {1}", (query, stack.column(inner)), tuple(query.columns))
    return compose("({0})", query.columns[0].type, query)


def subquery_test(stack: Stack, outer: Input) -> Term:
    kinds = ("in", 3, "InSubquery ListQuery"), ("exists", 3, "Exists"), ("scalar", 3, "ScalarSubquery")
    kind, negation = stack.favouring(kinds), "NOT " * stack.chance(0.45)
    if kind == "scalar":
        scalar = scalar_subquery(stack, outer)
        return (
            stack.compared(stack.column(outer, scalar.type), scalar)
            if stack.chance(0.5)
            else stack.against_constant(scalar)
        )
    inner = _correlated(stack, outer, 0.85 if kind == "exists" else 0.45)
    if kind == "exists":
        return compose(f"({negation}EXISTS ({{0}}))", BOOLEAN, stack.query(inner))
    members = stack.some(inner.comparable, stack.pick((1, 1, 1, 2)))
    sought = listed(
        [stack.column(outer, m.type) if stack.chance(0.85) else stack.typed(outer, m.type, 1) for m in members]
    )
    return compose(f"(({{0}}) {negation}IN ({{1}}))", BOOLEAN, sought, Select(stack.named(members), inner.source))


def _on_aggregate(stack: Stack, below: Input, keys: list[Term]) -> Input:
    """A subquery beside an aggregate, in the select list or in HAVING."""
    call, inner = groups.aggregate(stack, below), stack.perhaps_more(stack.table(), 0.3)
    members = Select(stack.named([stack.column(inner, call.type)]), inner.source)
    test = compose(f"({{0}} {'NOT ' * stack.chance(0.4)}IN ({{1}}))", BOOLEAN, call, members)
    if stack.chance(0.5):
        return stack.over(Select(stack.named([*keys, call]), below.source, having=test, keys=len(keys)))
    return stack.over(Select(stack.named([*keys, test]), below.source, keys=len(keys)))


def with_subquery(stack: Stack, below: Input) -> Input:
    kept = stack.some(below.comparable, stack.pick((1, 2)))
    places = ("where", 6, "Filter"), ("or", 2, "ExistenceJoin"), ("select", 3, "Project"), ("grouped", 1, "Aggregate")
    place = stack.favouring((*places, ("alike", 1, "PlanMerger"), ("of groups", 0.7, "Aggregate")))
    if place == "of groups":
        return _on_aggregate(stack, below, kept[:1])
    if place == "alike":
        inner = _correlated(stack, below, 0.3)
        sides = (
            stack.over(Select((), inner.source, stack.test(inner))) if stack.chance(0.3) else inner for _ in range(2)
        )
        return stack.select([*kept, *(scalar_subquery(stack, below, side) for side in sides)], below)
    if place in ("select", "grouped"):
        term = scalar_subquery(stack, below) if stack.chance(0.55) else subquery_test(stack, below)
        if place == "select":
            return stack.select([*kept, term], below)
        values = [*kept, compose("max({0})", term.type, term)]
        return stack.over(Select(stack.named(values), below.source, keys=len(kept)))
    test = subquery_test(stack, below)
    if stack.chance(0.15):
        test = compose(stack.pick(("({0} AND {1})", "({0} OR {1})")), BOOLEAN, test, stack.akin(test, below))
    if place == "or":
        wrapper = stack.pick(("({0} OR {1})", "({0} OR {1})", "(NOT ({0} AND {1}))", "(({0}) IS NULL OR {1})"))
        test = compose(wrapper, BOOLEAN, test, subquery_test(stack, below) if stack.chance(0.2) else stack.test(below))
    return stack.over(replace(stack.everything(below), where=all_of([test, *[stack.test(below)] * stack.chance(0.25)])))


def lateral(stack: Stack, below: Input) -> Input:
    if stack.leans_to("OneRowRelation", 0.18):
        value = stack.value(below, plain=0.3)
        template = stack.pick(_OF_ONE_ROW)
        side = stack.over(Written(template, (value,), (Term("a", value.type, is_input=True),)))
    else:
        inner = _correlated(stack, below, 0.9)
        side = groups.grouped(stack, inner) if stack.chance(0.4) else inner
        side = stack.select([stack.value(_both(side, below)), side.comparable[-1]], side) if stack.chance(0.3) else side
        side = side if isinstance(side.source, Derived) else stack.over(stack.everything(side))
    kind = stack.pick(("JOIN", "LEFT JOIN"))
    source = WrittenSource(f"{{0}} {kind} LATERAL {{1}}", (below.source, side.source))
    if stack.chance(0.5):
        condition = stack.test(_both(below, side)) if stack.chance(0.5) else Term("(1 = 1)", BOOLEAN)
        source = WrittenSource(f"{source.template} ON {{2}}", (below.source, side.source, condition))
    return stack.over(Select(stack.named([*stack.some(below.comparable, 2), *side.comparable[-2:]]), source))
