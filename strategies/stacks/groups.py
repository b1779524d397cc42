"""Operators that look at groups of rows: aggregates, grouping sets, PIVOT and windows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random

from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, INT, TINYINT, DataType
from verifier.strategies.edges import has_twins
from verifier.strategies.relations import Item, Select, Written
from verifier.strategies.stacks.rows import DIRECTIONS
from verifier.strategies.stacks.stack import Input, Stack
from verifier.strategies.terms import Term, compose, constant, extended, listed
from verifier.strategies.vocabulary import Vocabulary

_COMMON = {"count": 60, "sum": 30, "min": 15, "max": 15, "avg": 8, "first": 3, "collect_set": 3, "collect_list": 3}
_COMMON |= {"row_number": 8, "rank": 5, "dense_rank": 4, "lag": 2, "lead": 2}
_TAKE_DISTINCT = ("count(", "sum(", "avg(", "min(", "max(", "collect_", "bit_", "var", "percentile(", "mode(")
_ROW_BOUNDS = ("UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "UNBOUNDED FOLLOWING")
_GROUPING_SETS = ("ROLLUP({0})", "CUBE({0})", "GROUPING SETS (({0}), ())", "GROUPING SETS (({0}), ({1}), ({1}))")


@lru_cache(maxsize=1024)
def _callable_on(vocabulary: Vocabulary, present: frozenset[DataType], *, over_window: bool) -> dict[str, list[Form]]:
    by_name: dict[str, list[Form]] = {}
    for form in vocabulary.window_functions if over_window else vocabulary.aggregates:
        if present.issuperset(form.args):
            by_name.setdefault(form.function, []).append(form)
    return by_name


def _applied(stack: Stack, below: Input, *, over_window: bool = False) -> Term:
    """An aggregate, or else a window function, that takes the input's columns."""
    present = frozenset(column.type for column in below.columns)
    if not (by_name := _callable_on(stack.writer.vocabulary, present, over_window=over_window)):
        column = stack.column(below)
        return compose(stack.pick(("min({0})", "max({0})")), column.type, column)
    name = stack.favouring([(name, _COMMON.get(name, 1), found[0].op) for name, found in by_name.items()])
    plainest = [form for form in by_name[name] if form.template == by_name[name][0].template]
    on_last = [form for form in plainest if below.columns[-1].type in form.args and stack.chance(0.5)]
    form = stack.pick(on_last or plainest if stack.chance(0.85) else by_name[name])
    return compose(form.template, form.result, *(stack.operand(below, type) for type in form.args))


def aggregate(stack: Stack, below: Input, *, over: str = "", keys: Sequence[Term] = ()) -> Term:
    """`over` is a window, with a `{}` for each of `keys`."""
    is_count = stack.chance(0.1)
    call = Term("count(*)", BIGINT) if is_count else _applied(stack, below)
    if over and "WITHIN" in call.template and "ORDER" in over:
        call = Term("count(*)", BIGINT)
    if not over and "WITHIN" not in call.template:
        if call.args and call.template.startswith(_TAKE_DISTINCT) and stack.leans_to("Expand CollectSet", 0.25):
            call = replace(call, template=call.template.replace("(", "(DISTINCT ", 1))
        if stack.chance(0.15):
            call = extended(call, " FILTER (WHERE {})", stack.test(below))
    return _steady(extended(call, over, *keys) if over else call)


def _steady(call: Term) -> Term:
    """In a form that does not depend on the order of the rows, or on a sketch's own coin flips."""
    if call.type.name == "array" and call.type.is_comparable:
        return compose("sort_array({0})", call.type, call)
    is_sketch = call.type.name == "binary" and all(isinstance(arg, Term) and arg.type != call.type for arg in call.args)
    return compose("({0} IS NULL)", BOOLEAN, call) if is_sketch or not call.type.is_comparable else call


def result(stack: Stack, below: Input) -> Term:
    """An aggregate, or an expression of one."""
    call = aggregate(stack, below)
    kind = stack.weighted({"plain": 16, "test": 1, "default": 1, "branch": 1, "plus": call.type.is_integral})
    if kind == "default":
        return compose("coalesce({0}, {1})", call.type, call, stack.writer.literal(call.type, nulls=0))
    if kind == "branch":
        return compose("IF({0}, {1}, NULL)", call.type, stack.against_constant(call), stack.writer.literal(call.type))
    if kind == "plus":
        return compose("({0} + 1Y)", call.type, call)
    return stack.against_constant(call) if kind == "test" else call


def _distinct_calls(stack: Stack, below: Input) -> list[Term]:
    """Two sets of distinct values take an Expand."""
    return [compose("count(DISTINCT {0})", BIGINT, value) for value in (stack.column(below), stack.value(below))]


def grouped(stack: Stack, below: Input) -> Input:
    keys = stack.some(below.comparable, stack.pick((0, 0, 1, 1, 1, 2, 2)))
    if keys and stack.chance(0.2):
        keys.insert(stack.pick((0, len(keys))), stack.value(below, plain=0.2))
    keys = [stack.coarser(key) if stack.chance(0.08) else key for key in keys]
    keys = [stack.wrapped(key) if has_twins(key.type) and stack.chance(0.15) else key for key in keys]
    stack.keyed(keys)
    calls = [result(stack, below) for _ in range(stack.pick((0, 1, 1, 1, 2, 2, 3)) or not keys)]
    if len(calls) > 1 and stack.chance(0.2):
        calls[1] = stack.akin(calls[0], below)
    calls = [*_distinct_calls(stack, below), *calls[: stack.pick((0, 1))]] if stack.leans_to("Expand", 0.06) else calls
    having = stack.against_constant(aggregate(stack, below)) if stack.chance(0.15) else None
    query = Select(stack.named([*keys, *calls]), below.source, having=having, keys=len(keys))
    above = stack.over(query)
    if len(above.columns) > 1 and stack.chance(0.2):
        return stack.select(stack.some(above.columns[::-1], len(above.columns) - 1), above)
    return above


def grouped_in_sets(stack: Stack, below: Input) -> Input:
    keys = stack.some(below.comparable, stack.pick((1, 2, 2)))
    markers = [compose("grouping({0})", TINYINT, keys[0]), Term("grouping_id()", BIGINT)]
    calls = [result(stack, below) for _ in range(stack.pick((0, 1, 1, 2)))] + [stack.pick(markers)] * stack.chance(0.3)
    query = Select(stack.named([*keys, *calls]), below.source)
    sets = compose(stack.pick(_GROUPING_SETS), BOOLEAN, listed(keys), keys[0])
    if stack.chance(0.2):
        having = stack.against_constant(stack.pick([*keys, *calls]))
        return stack.over(Written("{0} GROUP BY {1} HAVING {2}", (query, sets, having), tuple(query.columns)))
    return stack.over(Written("{0} GROUP BY {1}", (query, sets), tuple(query.columns)))


def pivoted(stack: Stack, below: Input) -> Input:
    three = stack.as_abc([stack.column(below) for _ in range(3)], below)
    key, pivot, measure = (replace(column, template=column.sql.split(".")[1]) for column in three.columns)
    call = _applied(stack, Input(three.source, (measure,)))
    values = [stack.writer.literal(pivot.type, nulls=0.1) for _ in range(2)]
    made = [Term(name, call.type, is_input=True) for name in "xy"]
    template = "SELECT * FROM {0} PIVOT ({1} FOR b IN ({2} AS x, {3} AS y))"
    middle = stack.over(Written(template, (three.source, call, *values), (key, *made)))
    return stack.select([middle.columns[0], *map(_steady, middle.columns[1:])], middle)


def _frame(stack: Stack, order: Sequence[Term]) -> str:
    if not order or not stack.leans_to("RangeFrame UnboundedFollowing", 0.6):
        return ""
    is_range = stack.chance(0.3)
    has_offsets = not is_range or (len(order) == 1 and order[0].type.is_numeric)
    bounds = [bound for bound in _ROW_BOUNDS if has_offsets or not bound[0].isdigit()]
    low = 0 if stack.chance(0.4) else stack.writer.random.randrange(len(bounds) - 1)
    return f" {'RANGE' if is_range else 'ROWS'} BETWEEN {bounds[low]} AND {stack.pick(bounds[max(low, 1) :])}"


def _window_call(stack: Stack, below: Input, partition: Sequence[Term], order: Sequence[Term], ways: str) -> Term:
    clauses = ["PARTITION BY " + ", ".join(["{}"] * len(partition))] * bool(partition) + [ways] * bool(order)
    over, keys = f" OVER ({' '.join(clauses)}", [*partition, *order]
    if order and stack.leans_to("RowNumber Rank DenseRank Lag Lead", 0.8):
        call = _applied(stack, below, over_window=True)
        return extended(call, over + ")", *keys)
    return aggregate(stack, below, over=f"{over}{_frame(stack, order)})", keys=keys)


def windowed(stack: Stack, below: Input) -> Input:
    """With all columns in the order, no tie can show."""
    if len(below.comparable) > 3 and stack.chance(0.7):
        below = stack.select(stack.some(below.comparable, 3), below)
    calls: list[Term] = []
    for _ in range(stack.pick((1, 1, 2, 2, 3))):
        # The windows of one query are often the same or nearly so, also in its subqueries.
        random = Random(stack.habit if stack.chance(0.6) else stack.writer.random.getrandbits(16))
        first = below.comparable[:3]
        columns = [*random.sample(first, len(first)), *below.comparable[3:]]
        partition = [stack.coarser(key) if stack.chance(0.2) else key for key in columns[: random.choice((0, 1, 1, 2))]]
        partition += [constant(1, INT)] * stack.chance(0.08)
        rest = [column for column in columns if column not in partition] or columns
        order = random.choice((rest, rest, rest[:1], rest[:1], []))
        directions = [stack.pick(DIRECTIONS) if stack.chance(0.3) else random.choice(DIRECTIONS) for _ in order]
        ways = "ORDER BY " + ", ".join(f"{{}} {direction}".rstrip() for direction in directions)
        stack.keyed([*partition, *order[:1]])
        calls.append(_window_call(stack, below, partition, order, ways))
    kept = below.comparable[:3] if stack.chance(0.6) else stack.some(below.comparable, stack.pick((1, 2)))
    above = stack.over(Select(stack.named([*kept, *calls[::-1]]), below.source))
    if above.columns[-1].type == INT and stack.chance(0.4):
        top = stack.compared(above.columns[-1], constant(stack.pick((1, 1, 2, 2, 3, 0)), INT))
        return stack.over(Select(tuple[Item](), above.source, top))
    return above
