"""Whole queries: operators in a given order, or in any."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from itertools import chain, cycle, islice, product
from random import Random

from verifier.strategies.relations import Query
from verifier.strategies.stacks import groups, rows, several
from verifier.strategies.stacks.stack import Operator, Stack
from verifier.strategies.writer import Writer

_OPERATORS: Sequence[tuple[Operator, float, str]] = (
    (rows.filtered, 5, "Filter"),
    (rows.projected, 3, "Project"),
    (rows.nested, 0.6, "CreateNamedStruct ExtractValue GetStructField"),
    (rows.ordered, 1.2, "Sort"),
    (rows.limited, 2.2, "Limit GlobalLimit LocalLimit Offset"),
    (rows.distinct, 1.5, "Distinct Aggregate"),
    (rows.redistributed, 0.4, "Repartition RepartitionByExpression RepartitionOperation RebalancePartitions"),
    (rows.generated, 1.2, "Generate"),
    (rows.unpivoted, 0.2, "Expand"),
    (rows.constant_rows, 0.3, "LocalRelation OneRowRelation"),
    (rows.emptied, 0.3, "LocalRelation"),
    (groups.grouped, 4.5, "Aggregate AggregateExpression PhysicalAggregation"),
    (groups.grouped_in_sets, 1, "Expand"),
    (groups.pivoted, 0.3, "Pivot"),
    (groups.windowed, 2.5, "Window WindowExpression"),
    (several.joined, 5, "Join ExtractEquiJoinKeys ExtractFiltersAndInnerJoins"),
    (several.combined, 2.5, "Union UnionBase SequentialOrSimpleUnion Except Intersect"),
    (several.used_twice, 0.5, "WithCTE CTERelationDef CTERelationRef"),
    (several.recursive, 0.03, "UnionLoop UnionLoopRef"),
    (several.with_subquery, 3.5, "InSubquery Exists ScalarSubquery ListQuery Subquery ExistenceJoin"),
    (several.lateral, 0.8, "LateralJoin LateralSubquery"),
)
_TAKE_A_SUBQUERY = (several.with_subquery, several.lateral)
"""What stands below one of these may stand in its subquery."""
_LENGTHS = (2, 1, 3, 2, 2, 3)
_LONG, _RETRIES = 600, 2
"""A query of more characters costs as much as several others, and seldom gives rows. So a shorter one is sought."""


def _any_operator(stack: Stack) -> Operator:
    return stack.favouring(_OPERATORS)


def matched_operators(mentioned: Set[str]) -> list[Operator]:
    """Those that give the plan nodes which a rule mentions. Nearly all mention Project, and most queries have one."""
    return [operator for operator, _, nodes in _OPERATORS if (mentioned - {"Project"}) & set(nodes.split())]


def nestings(operators: Sequence[Operator], random: Random, start: int) -> Iterator[tuple[Operator, ...]]:
    """Each order of up to three of them, again and again. The short ones come more often, being fewer."""
    by_length = [list(product(operators, repeat=length)) for length in _LENGTHS]
    in_turn = zip(*(cycle(random.sample(orders, len(orders))) for orders in by_length), strict=False)
    return islice(chain.from_iterable(in_turn), start, None)


def stacked(writer: Writer, order: Sequence[Operator] = ()) -> Query:
    """With these operators right on one another, the first lowest. Others may stand below and above them."""
    query = _stacked(writer, order)
    for _ in range(_RETRIES):
        if len(query.sql) > _LONG:
            query = min(query, _stacked(writer, order), key=lambda each: len(each.sql))
    return query


def _stacked(writer: Writer, order: Sequence[Operator]) -> Query:
    stack = Stack(writer, _any_operator)
    below = stack.perhaps_more(stack.table(), 0.25 if order else 0)
    taker = next((i for i, operator in enumerate(order) if i and operator in _TAKE_A_SUBQUERY), 0)
    if taker and writer.chance(0.6):
        stack.for_subquery, order = list(order[:taker]), order[taker:]
    for operator in order or [_any_operator(stack) for _ in range(writer.pick((1, 2, 2, 2, 2, 3, 3, 3)))]:
        below = operator(stack, below)
    return stack.query(stack.perhaps_more(below, 0.2 if order else 0))
