"""Whether small tables reach every count, rank, offset and frame of a plan. If not, agreeing on them says little."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce

from verifier.ir.text import expression_text
from verifier.ir.trees import Expr, Plan
from verifier.smt.bounded.side import whole_number
from verifier.smt.nodes import as_groups
from verifier.smt.table import OPERATORS

_COUNTS = ("Count", "RowNumber", "Rank", "DenseRank")
_SHARES = ("PercentRank", "CumeDist")
_ONE_OF_ITS_ARGUMENTS = (
    *("Alias", "OuterReference", "Coalesce", "NaNvl", "UnaryPositive", "UnaryMinus", "Abs", "KnownNotNull"),
    *("Min", "Max", "First", "Last", "CreateNamedStruct", "CreateArray", "GetStructField", "TryEval", "SortOrder"),
)
_FIRST_ARGUMENT = ("AggregateExpression", "WindowExpression", "NthValue")
_BLIND_TO_SIZE = ("IsNull", "IsNotNull", "DateAdd", "DateSub", "Concat", "ConcatWs", "RaiseError")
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

    def __or__(self, other: Flow) -> Flow:
        return Flow(max(self.growth, other.growth), max(self.constant, other.constant), self.data or other.data)


_DATA = Flow(data=True)


@dataclass(frozen=True)
class Probe:
    """On some row, an argument of `node` must be greater than `limit` by magnitude, or than the argument `rival`."""

    node: Expr
    position: int
    limit: float = 0
    rival: int | None = None


@dataclass
class Reach:
    rows: dict[str, float] = field(default_factory=dict)
    """For each place that needs them, the fewest rows in a table. Infinite if no number is known to do."""
    probes: list[Probe] = field(default_factory=list)
    cuts: list[Plan] = field(default_factory=list)
    """Limits whose input has passed a test of a count, and so may have few rows."""
    conjunctions: list[Expr] = field(default_factory=list)
    """Those that must be true on some row, in a plan that reads one table many times."""


def reach_of(plan: Plan, size: int) -> Reach:
    walker = _Walker({node.fields["id"]: node for node in plan.walk() if node.op == "CTERelationDef"})
    walker.of(plan)
    if max(_scans(plan, walker.definitions).values(), default=0) > size:
        roots = [root for node in plan.walk() if node.op not in ("Aggregate", "Window") for root in node.expressions]
        inner = {arg for root in roots for e in root.walk() if e.op == "And" for arg in e.args}
        conditions = [node.condition for node in plan.walk() if node.condition]
        chains = [e for root in roots for e in root.walk() if e.op == "And" and e not in inner]
        walker.reach.conjunctions = [e for e in dict.fromkeys([*conditions, *chains]) if e.value is None]
    return walker.reach


def _scans(plan: Plan, definitions: Mapping[str, Plan]) -> Counter[str]:
    """How many rows of each table can go into one row of the result."""
    if plan.op == "Slot":
        return Counter([plan.fields["table"]])
    if plan.op == "CTERelationRef" and plan.fields["cteId"] in definitions:
        return _scans(definitions[plan.fields["cteId"]], definitions)
    below = [_scans(child, definitions) for child in plan.children if child.op != "CTERelationDef"]
    inner = [_scans(p, definitions) for root in plan.expressions for e in root.walk() for p in e.plans]
    own: Counter[str] = reduce(Counter.__or__ if plan.op == "Union" else Counter.__add__, below, Counter())
    return sum(inner, own)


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


class _Walker:
    def __init__(self, definitions: Mapping[str, Plan]) -> None:
        self.definitions = definitions
        self.reach = Reach()
        self._columns: dict[str, Flow] = {}
        self._tests = 0

    def _need(self, rows: float, place: str) -> None:
        self.reach.rows[place] = max(rows, self.reach.rows.get(place, 0))

    def of(self, plan: Plan) -> list[Flow]:
        """That of each column."""
        tests = self._tests
        below = [self.of(child) for child in plan.children]
        if plan.op == "GlobalLimit" and self._tests > tests:
            self.reach.cuts.append(plan)
        flows = self._output(plan, below)
        for flow in flows if plan.op in _COMPARES_ROWS else ():
            self._among(flow, f"a count in {plan.op}")
        self._columns.update(zip((column.id for column in plan.output), flows, strict=True))
        return flows

    def _output(self, plan: Plan, below: list[list[Flow]]) -> list[Flow]:
        if plan.op == "LocalRelation":
            return [Flow(constant=_magnitude(tuple(row[i] for row in plan.rows))) for i in range(len(plan.output))]
        if plan.op == "Range":
            return [Flow(constant=max(abs(int(plan.fields["start"])), abs(int(plan.fields["end"]) - 1)))]
        if plan.op in ("Union", "Intersect", "Except"):
            return [_merged(column) for column in zip(*below, strict=True)]
        if plan.op == "CTERelationRef" and plan.fields["cteId"] in self.definitions:
            self._tests += bool(self.reach.probes)
            return [self._columns.get(column.id, _DATA) for column in self.definitions[plan.fields["cteId"]].output]
        if plan.op == "Expand":
            flows, width = list(map(self.flow, plan.parts.get("projections", ()))), len(plan.output)
            return [_merged(flows[i::width]) for i in range(width)]
        if plan.op == "Aggregate":
            return self._aggregate(plan)
        for root in plan.expressions:
            flow = self.flow(root)
            if root.op == "Alias":
                self._columns[root.id] = flow
        return [self._columns.get(column.id, _DATA) for column in plan.output]

    def _aggregate(self, plan: Plan) -> list[Flow]:
        results = as_groups(plan, plan.children)
        [groups] = results.children
        for column, source in zip(groups.output, groups.parts["keys"] + groups.parts["calls"], strict=True):
            self._columns[column.id] = self.flow(source)
        for key in groups.parts["keys"]:
            self._among(self.flow(key), "a count in a grouping key")
        return list(map(self.flow, results.parts["projectList"]))

    def _among(self, flow: Flow, place: str) -> None:
        """Its values are compared with each other."""
        if flow.growth >= Growth.COUNT and flow.constant:
            self._need(flow.constant + 1, place)

    def flow(self, e: Expr) -> Flow:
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
        if e.op == "SpecifiedWindowFrame" and e.fields["frameType"] == "RowFrame" and e.args[0] is not e.args[1]:
            for bound in (bound for bound in e.args if bound.value is not None):
                self._need(abs(whole_number(bound)) + 2, f"a frame of {abs(whole_number(bound))} rows")
        if e.op in ("Lag", "Lead", "NthValue"):
            self._need(abs(whole_number(e.args[1])) + 1, f"{e.name} by {whole_number(e.args[1])}")

    def _result(self, e: Expr, args: list[Flow]) -> Flow:
        if e.op in _COUNTS or e.op in _SHARES:
            return Flow(Growth.COUNT if e.op in _COUNTS else Growth.SCALED)
        if e.op in ("Sum", "Average"):
            return _total(e, args[0])
        if e.op in _FIRST_ARGUMENT:
            return args[0]
        if e.op in ("Lag", "Lead"):
            return args[0] | args[2]
        if e.op in ("If", "CaseWhen"):
            return _merged(args[1::2] + args[-1:])
        if e.op in _ONE_OF_ITS_ARGUMENTS:
            return _merged(args)
        if e.op in ("Add", "Subtract", "Multiply", "Divide"):
            return _arithmetic(e, *args)
        if e.op == "Cast":
            return self._cast(e, args[0])
        if e.op in ("Round", "BRound") and (e.args[1].value or 0) > 0:
            return args[0]
        if (e.op in OPERATORS or e.op == "InSubquery") and e.op not in _BLIND_TO_SIZE:
            self._test(e, args)
        if e.type.name == "boolean":
            return Flow(constant=1)
        return _merged(args) if e.op in OPERATORS else _DATA

    def _cast(self, e: Expr, flow: Flow) -> Flow:
        source, target = e.args[0].type, e.type
        if flow.growth < Growth.COUNT or target.name == "boolean":
            return flow if source.is_numeric or source.name == "boolean" else _DATA
        is_narrow = target.is_numeric and not target.is_floating and target.bounds[1] < 10**target.scale * 2**30
        if is_narrow or (target.is_integral and not source.is_integral):
            self._need(math.inf, expression_text(e))
        return flow if target.is_numeric else _DATA

    def _test(self, e: Expr, args: Sequence[Flow]) -> None:
        """An operator whose result turns at some value of its arguments."""
        for position, flow in ((position, flow) for position, flow in enumerate(args) if flow.growth):
            self._tests += 1
            others = [other for i, other in enumerate(args) if i != position]
            limit = max(other.constant for other in (*others, Flow()))
            only_data = bool(others) and all(o.data and not o.constant and o.growth <= Growth.SUM for o in others)
            rounds = e.op in ("Round", "BRound") and flow.growth >= Growth.COUNT
            if rounds or (flow.growth is Growth.SCALED and not only_data):
                self._need(math.inf, _place(e))
            elif flow.growth is Growth.COUNT and limit:
                self._need(math.floor(limit) + 1, _place(e))
            if e.op != "InSubquery" and e.args[position].type.is_numeric:
                is_pair = len(args) == 2 and e.args[0].type == e.args[1].type
                rivals = [1 - position] * (is_pair and flow.growth is Growth.COUNT and args[1 - position] == _DATA)
                self.reach.probes += [Probe(e, position, limit)] * bool(limit)
                self.reach.probes += [Probe(e, position, rival=rival) for rival in rivals]


def _place(e: Expr) -> str:
    return f"a count or rank in {expression_text(e)}"


def _total(e: Expr, term: Flow) -> Flow:
    if term.data or term.growth is Growth.SUM:
        return Flow(Growth.SUM, data=True)
    is_count = e.op == "Sum" and term.growth <= Growth.COUNT and term.constant in (0, 1)
    return Flow(Growth.COUNT if is_count else Growth.SCALED)


def _arithmetic(e: Expr, left: Flow, right: Flow) -> Flow:
    both, adds = left | right, e.op in ("Add", "Subtract")
    if both.data:
        # A shift by a constant moves the point at which a later test turns.
        return Flow(min(both.growth, Growth.SUM), both.constant if adds else 0, data=True)
    if not both.growth:
        small = min(filter(None, (left.constant, right.constant, 1)))
        return Flow(constant=left.constant + right.constant if adds else max(both.constant, 1) ** 2 / small)
    return Flow(both.growth if adds and both.constant <= 1 else Growth.SCALED)
