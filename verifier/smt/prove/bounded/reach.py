"""Whether small tables reach every count, rank, offset and frame of a plan. If not, agreeing on them says little."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from enum import IntEnum
from functools import reduce

from verifier.ir.text import expression_text
from verifier.ir.trees import Expr, Plan
from verifier.ir.types import DataType
from verifier.smt.encode.table import OPERATORS
from verifier.smt.prove.bounded.counting import MOST_ROWS
from verifier.smt.prove.bounded.lengths import cut_short, longest, longest_in, written_length
from verifier.smt.prove.bounded.lineage import Lineage
from verifier.smt.prove.bounded.operators.generators import EXPLODING
from verifier.smt.prove.bounded.side import whole_number
from verifier.smt.prove.nodes import as_groups

_COUNTS = ("Count", "RowNumber", "Rank", "DenseRank")
_SHARES = ("PercentRank", "CumeDist")
_ONE_OF_ITS_ARGUMENTS = (
    *("Alias", "OuterReference", "Coalesce", "NaNvl", "UnaryPositive", "UnaryMinus", "Abs", "KnownNotNull"),
    *("Min", "Max", "First", "Last", "CreateNamedStruct", "CreateArray", "GetStructField", "TryEval", "SortOrder"),
)
_FIRST_ARGUMENT = ("AggregateExpression", "WindowExpression", "NthValue")
_BLIND_TO_SIZE = ("IsNull", "IsNotNull", "DateAdd", "DateSub", "Concat", "ConcatWs", "RaiseError")
_CLAMPS = ("Least", "Remainder", "Pmod", "BitwiseAnd")
_CAN_OVERFLOW = ("Add", "Subtract", "Multiply")
_BY_INDEX = ("GetArrayItem", "ElementAt")
_HUGE = 1e300
_MOST_COUNT = 2**30
"""No group or partition is taken to have more rows."""
_READS = ("Slot", "CTERelationRef")
_COMPARES_ROWS = ("Distinct", "Deduplicate", "Intersect", "Except")


class Growth(IntEnum):
    """How a value follows from the number of rows."""

    NONE = 0
    SUM = 1
    """Of a column, so that a few large values stand for many small ones."""
    COUNT = 2
    SCALED = 3
    """A count that is multiplied, divided or shifted. No one number of rows is where its tests turn."""


@dataclass(frozen=True)
class Flow:
    """What a value may be made of."""

    growth: Growth = Growth.NONE
    constant: float = 0
    """The largest of the constants that it may be, by magnitude."""
    data: bool = False
    confined: bool = False
    """A CHECK may keep the data small, so that no large value can stand for many rows."""
    shifted: bool = False
    """A count, plus or minus one."""

    def __or__(self, other: Flow) -> Flow:
        return Flow(*map(max, astuple(self), astuple(other)))


_DATA = Flow(data=True)


@dataclass(frozen=True)
class Probe:
    """On some row, an argument of `node` must lie beyond one of `edges`, or be greater than the argument `rival`."""

    node: Expr
    position: int
    edges: tuple[float, ...] = ()
    rival: int | None = None


@dataclass
class Reach:
    rows: dict[str, float] = field(default_factory=dict)
    """For each place that needs them, the fewest rows in a table. Infinite if no number is known to do."""
    probes: list[Probe] = field(default_factory=list)
    counts: set[str] = field(default_factory=set)
    """The ids of the columns that hold a count or a rank."""


def reach_of(plan: Plan, other: Plan, checked: Collection[str]) -> Reach:
    """`other` is the side that it is compared with, and `checked` has the names of the columns under a CHECK."""
    walker = _Walker(plan, _ranges(other), checked, cut_short(plan, other))
    walker.of(plan)
    return walker.reach


def _ranges(plan: Plan) -> set[Hashable]:
    lineage = Lineage(plan)
    return {_range_of(e, lineage) for e in plan.nodes() if e.op in ("Sum", "Cast", *_CAN_OVERFLOW)}


def _range_of(e: Expr, lineage: Lineage) -> Hashable:
    """Which value a node keeps within which type. A cast may put a sum of sums back into the type of the whole."""
    step = (e.op, frozenset(_magnitude(arg.value) for arg in e.args)) if e.op in _CAN_OVERFLOW else None
    return e.type, lineage.of(e) - {"AggregateExpression"}, step


def _magnitude(value: object) -> float:
    if isinstance(value, tuple):
        return max(map(_magnitude, value), default=0)
    try:
        number = abs(float(value))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return 0
    return number if math.isfinite(number) else 0


def _merged(flows: Iterable[Flow]) -> Flow:
    return reduce(Flow.__or__, flows, Flow())


def _largest(type: DataType) -> float:
    return math.inf if type.is_floating else type.bounds[1] / 10**type.scale


class _Walker:
    def __init__(
        self, plan: Plan, shared_ranges: Collection[Hashable], checked: Collection[str], short: Collection[DataType]
    ) -> None:
        """The other side too keeps a value within each of the `shared_ranges`.

        An array or map of a type in `short` may be taken to have no more elements than a table has rows.
        """
        self.definitions = {node.fields["id"]: node for node in plan.walk() if node.op == "CTERelationDef"}
        self.reach = Reach()
        self._shared_ranges, self._checked, self._short = shared_ranges, checked, short
        self._lineage = Lineage(plan)
        self._columns: dict[str, Flow] = {}

    def _need(self, rows: float, place: str) -> None:
        self.reach.rows[place] = max(rows, self.reach.rows.get(place, 0))

    def of(self, plan: Plan) -> list[Flow]:
        """That of each column."""
        flows = self._output(plan, [self.of(child) for child in plan.children])
        if any(flow.growth for flow in flows) and not any(node.op in _READS for node in plan.walk()):
            # A count of constant rows is a constant, which is not worked out here.
            flows = [Flow(constant=MOST_ROWS) if flow.growth else flow for flow in flows]
        for flow in flows if plan.op in _COMPARES_ROWS else ():
            self._among(flow, f"a count in {plan.op}")
        self._columns.update(zip((column.id for column in plan.output), flows, strict=True))
        self.reach.counts |= {column.id for column in plan.output if self._columns[column.id].growth >= Growth.COUNT}
        return flows

    def _output(self, plan: Plan, below: list[list[Flow]]) -> list[Flow]:
        if plan.op == "Slot":
            return [Flow(data=True, confined=column.fields["name"] in self._checked) for column in plan.output]
        if plan.op == "LocalRelation":
            cells = (pair for row in plan.rows for pair in zip(row, plan.output, strict=True))
            for length in filter(None, (longest(value, column.type, self._short) for value, column in cells)):
                self._need(length, f"the {length} elements of a value in VALUES")
            return [Flow(constant=_magnitude(tuple(row[i] for row in plan.rows))) for i in range(len(plan.output))]
        if plan.op == "Range":
            return [Flow(constant=max(abs(int(plan.fields["start"])), abs(int(plan.fields["end"]) - 1)))]
        if plan.op in ("Union", "Intersect", "Except"):
            return [_merged(column) for column in zip(*below, strict=True)]
        if plan.op == "CTERelationRef" and plan.fields["cteId"] in self.definitions:
            return [self._columns.get(column.id, _DATA) for column in self.definitions[plan.fields["cteId"]].output]
        if plan.op == "Expand":
            flows, width = list(map(self.flow, plan.parts.get("projections", ()))), len(plan.output)
            return [_merged(flows[i::width]) for i in range(width)]
        if plan.op == "Aggregate":
            return self._aggregate(plan)
        if plan.op == "Generate" and plan.parts["generator"][0].op in EXPLODING:
            return self._exploded(plan)
        for root in plan.expressions:
            flow = self.flow(root)
            if root.op == "Alias":
                self._columns[root.id] = flow
        return [self._columns.get(column.id, _DATA) for column in plan.output]

    def _aggregate(self, plan: Plan) -> list[Flow]:
        results = as_groups(plan, plan.children)
        [groups] = results.children
        for column, source in zip(groups.output, groups.parts["keys"] + groups.parts["calls"], strict=True):
            self._lineage.define(column, source)
            self._columns[column.id] = flow = self.flow(source)
            self.reach.counts |= {column.id} if flow.growth >= Growth.COUNT else set()
        for key in groups.parts["keys"]:
            self._among(self.flow(key), "a count in a grouping key")
        return list(map(self.flow, results.parts["projectList"]))

    def _exploded(self, plan: Plan) -> list[Flow]:
        [generator], columns = plan.parts["generator"], plan.parts.get("generatorOutput", ())
        flow, length = self.flow(generator.args[0]), written_length(generator.args[0])
        if flow.confined and length is None:
            self._need(math.inf, f"the lengths that a CHECK allows in {expression_text(generator)}")
        self._columns |= {column.id: flow for column in columns}
        if generator.op == "PosExplode":
            self._columns[columns[0].id] = Flow(Growth.COUNT) if length is None else Flow(constant=length)
        return [self._columns.get(column.id, _DATA) for column in plan.output]

    def _among(self, flow: Flow, place: str) -> None:
        """Its values are compared with each other."""
        if flow.growth >= Growth.COUNT and flow.constant:
            self._need(flow.constant + 1, place)

    def flow(self, e: Expr) -> Flow:
        if self._short and (length := longest_in(e, self._short)):
            self._need(length, f"the elements of {expression_text(e)}")
        if e.op == "Literal" or "folded" in e.fields:
            return Flow(constant=_magnitude(e.value))
        if e.is_column:
            return self._columns.get(e.id, _DATA)
        if e.op in ("Let", "LetRef"):
            if e.op == "Let":
                self._columns[f"let {e.id}"] = self.flow(e.args[0])
            return self.flow(e.args[1]) if e.op == "Let" else self._columns.get(f"let {e.id}", _DATA)
        args = [self.flow(arg) for arg in (e.split(e.op) if e.op in ("And", "Or") else e.args)]
        inner = [flow for plan in e.plans for flow in self.of(plan)]
        self._check_offsets(e)
        if e.op in ("ScalarSubquery", "ListQuery"):
            return _merged(inner)
        return self._result(e, args)

    def _check_offsets(self, e: Expr) -> None:
        if e.op in ("Lag", "Lead", "NthValue"):
            self._need(abs(whole_number(e.args[1])) + 1, f"{e.name} by {whole_number(e.args[1])}")
        if e.op == "WindowExpression" and e.args[0].op not in ("Lag", "Lead"):
            *keys, frame = e.args[1].args
            is_by_rank = any(key.op == "SortOrder" and self.flow(key).growth >= Growth.COUNT for key in keys)
            counts_rows = frame.fields.get("frameType") == "RowFrame" or is_by_rank
            for rows in (abs(whole_number(bound)) for bound in frame.args if counts_rows and bound.value is not None):
                self._need(rows + 2, f"a frame of {rows} rows")

    def _result(self, e: Expr, args: list[Flow]) -> Flow:
        if e.op in _COUNTS or e.op in _SHARES:
            return Flow(Growth.COUNT if e.op in _COUNTS else Growth.SCALED)
        if e.op == "Size" and e.args[0].type in self._short:
            return Flow(Growth.COUNT)
        if e.op in _BY_INDEX and e.args[0].type in self._short and e.args[0].type.name == "array" and args[1].constant:
            # One more element than it names, or a few subscripts would pass for all.
            self._need(args[1].constant + (e.op == "GetArrayItem") + 1, expression_text(e))
        if e.op in ("Sum", "Average"):
            return _total(e, args[0])
        if e.op in _FIRST_ARGUMENT:
            return args[0]
        if e.op in ("Lag", "Lead"):
            return args[0] | args[2]
        if e.op in ("If", "CaseWhen"):
            return _merged(args[1::2] + args[-1:])
        if e.op in ("Min", "Max"):
            self._among(args[0], f"a count in {e.name}")
        if e.op in _ONE_OF_ITS_ARGUMENTS:
            return _merged(args)
        if e.op in ("Add", "Subtract", "Multiply", "Divide"):
            if (rows := _rows_to_overflow(e, args)) < _MOST_COUNT and not self._is_shared(e):
                self._need(rows, f"the overflow of {expression_text(e)}")
            return _arithmetic(e, *args)
        if e.op == "Cast":
            return self._cast(e, args[0])
        if e.op in ("Round", "BRound") and (e.args[1].value or 0) > 0:
            return args[0]
        if (e.op in OPERATORS or e.op == "InSubquery") and e.op not in _BLIND_TO_SIZE:
            self._test(e, args)
        if e.type.name == "boolean":
            return Flow(constant=1)
        merged = _merged(args)
        if e.op in _CLAMPS and not merged.growth and not all(arg.data for arg in args):
            return Flow(constant=merged.constant)
        return merged if e.op in OPERATORS else _DATA

    def _is_shared(self, e: Expr) -> bool:
        return _range_of(e, self._lineage) in self._shared_ranges

    def _cast(self, e: Expr, flow: Flow) -> Flow:
        source, target = e.args[0].type, e.type
        if source.name == "boolean":
            return Flow(constant=1)
        is_narrower = source.is_numeric and target.is_numeric and _largest(target) < _largest(source)
        if flow.growth is Growth.SUM and is_narrower and not source.is_floating and not self._is_shared(e):
            self.reach.probes.append(Probe(e, 0, (_largest(target), -_largest(target))))
        if flow.growth < Growth.COUNT or target.name == "boolean":
            return flow if source.is_numeric else _DATA
        if (target.is_numeric and _largest(target) < _MOST_COUNT) or (target.is_integral and not source.is_integral):
            self._need(math.inf, expression_text(e))
        return flow if target.is_numeric else _DATA

    def _test(self, e: Expr, args: Sequence[Flow]) -> None:
        """An operator whose result turns at some value of its arguments."""
        is_positional = e.op != "InSubquery" and not all(arg.type.is_numeric for arg in e.args)
        for position, flow in ((position, flow) for position, flow in enumerate(args) if flow.growth):
            others = [other for i, other in enumerate(args) if i != position]
            limit = max(other.constant for other in (*others, Flow()))
            only_data = bool(others) and all(other == _DATA for other in others)
            is_number = e.op != "InSubquery" and e.args[position].type.is_numeric
            has_many_turns = e.op in ("Round", "BRound") or (is_positional and is_number)
            if (has_many_turns and flow.growth >= Growth.COUNT) or (flow.growth is Growth.SCALED and not only_data):
                self._need(math.inf, _place(e))
            elif flow.growth is Growth.COUNT and limit:
                self._need(math.floor(limit) + 1, _place(e))
            if is_number and limit:
                self.reach.probes.append(Probe(e, position, _edges(e, limit)))
            elif is_number and len(args) == 2 and e.args[0].type == e.args[1].type and others[0].data:
                is_short = flow.growth is Growth.COUNT or flow.confined
                self.reach.probes += [Probe(e, position, rival=1 - position)] * (is_short and not others[0].growth)


def _edges(e: Expr, limit: float) -> tuple[float, ...]:
    """A sum that can only be very negative does not reach 100."""
    constants = (arg.value for arg in e.args if arg.type.is_numeric and _magnitude(arg.value) == limit)
    return tuple(map(float, constants)) or (limit, -limit)


def _place(e: Expr) -> str:
    return f"a count or rank in {expression_text(e)}"


def _total(e: Expr, term: Flow) -> Flow:
    if term.data or term.growth is Growth.SUM:
        return Flow(Growth.SUM, data=True, confined=term.confined)
    is_count = e.op == "Sum" and term.growth <= Growth.COUNT and term.constant in (0, 1)
    return Flow(Growth.COUNT if is_count else Growth.SCALED)


def _rows_to_overflow(e: Expr, args: Sequence[Flow]) -> float:
    """For integer arithmetic on a count or a rank."""
    (count, _), (other, operand) = sorted(zip(args, e.args, strict=True), key=lambda pair: -pair[0].growth)
    if count.growth < Growth.COUNT or not e.type.is_integral:
        return math.inf
    room = _largest(e.type)
    if count.growth is Growth.SCALED or (other.growth and e.op == "Multiply"):
        return math.floor(math.sqrt(room)) + 1  # The factor is not known.
    while operand.op == "Cast" and operand.args[0].type.is_integral:
        operand = operand.args[0]
    size = min(_largest(operand.type), room) if other.data else other.constant
    return math.floor(room / max(size, 1) if e.op == "Multiply" else room - size) + 1


def _arithmetic(e: Expr, left: Flow, right: Flow) -> Flow:
    both, adds = left | right, e.op in ("Add", "Subtract")
    if both.data and not (both.confined and both.growth and both.constant and not adds):
        # A shift by a constant moves the point at which a later test turns.
        return Flow(min(both.growth, Growth.SUM), both.constant if adds else 0, data=True, confined=both.confined)
    if not both.growth:
        small, large = min(filter(None, (left.constant, right.constant, 1))), max(both.constant, 1)
        return Flow(constant=min(left.constant + right.constant if adds else large * large / small, _HUGE))
    if adds and both.constant + both.shifted <= 1:
        return Flow(both.growth, shifted=both.shifted or bool(both.constant))
    return Flow(Growth.SCALED)
