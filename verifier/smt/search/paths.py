"""Builds a skeleton, by following one row from each scan up to the result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from verifier.ir.trees import Expr, Plan
from verifier.ir.values import Value
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.search.functions import FUNCTIONS, keeps_value
from verifier.smt.search.skeleton import Group, Place, Skeleton

_MOST_ROWS = 400
_EQUALITIES = ("EqualTo", "EqualNullSafe")
_BLIND_TO_VALUES = ("And", "Or", "IsNull", "IsNotNull", "Exists")
_RANKS = ("RowNumber", "Rank", "DenseRank")


@dataclass(frozen=True)
class Origin:
    """Where a value comes from. Above a union that is several places."""

    places: tuple[Place, ...] = ()
    """The cells that it is a plain copy of."""
    sources: tuple[Place, ...] = ()
    """Those, and the cells that it is computed from."""
    labels: tuple[tuple[Value, range], ...] = ()
    """The constants that it may be, each with the rows of the branch that gives it."""
    counts: tuple[Group, ...] = ()
    """The groups with whose size it grows."""


_Columns: TypeAlias = Mapping[str, Origin]


def _merged(origins: Iterable[Origin]) -> Origin:
    origins = list(origins)
    return Origin(
        tuple(place for origin in origins for place in origin.places),
        tuple(dict.fromkeys(place for origin in origins for place in origin.sources)),
        tuple(label for origin in origins for label in origin.labels),
        tuple(dict.fromkeys(group for origin in origins for group in origin.counts)),
    )


class Paths:
    def __init__(self, skeleton: Skeleton, plan: Plan) -> None:
        self._skeleton, self._plan = skeleton, plan
        self._beneath: tuple[int, ...] = ()
        """The rows under the node whose expressions are being traced."""

    def add(self) -> None:
        """One more path."""
        self._tell(self._follow(self._plan, {}).values())

    def _follow(self, plan: Plan, outer: _Columns) -> dict[str, Origin]:
        origins = self._output(plan, outer)
        return {column.id: origin for column, origin in zip(plan.output, origins, strict=False)}

    def _by_position(self, plan: Plan, outer: _Columns) -> list[Origin]:
        first = len(self._skeleton.rows)
        origins = self._output(plan, outer)
        rows = range(first, len(self._skeleton.rows))
        return [replace(o, labels=tuple((value, own or rows) for value, own in o.labels)) for o in origins]

    def _output(self, plan: Plan, outer: _Columns) -> list[Origin]:
        skeleton, first = self._skeleton, len(self._skeleton.rows)
        if first > _MOST_ROWS:
            raise NotModelledError(f"over {_MOST_ROWS} scans")
        if plan.op == "Slot":
            return [Origin((place,), (place,)) for place in skeleton.places(skeleton.add(plan.fields["table"]))]
        if plan.op == "CTERelationRef" and plan.fields["cteId"] in self._plan.ctes:
            return self._output(self._plan.ctes[plan.fields["cteId"]], outer)
        if plan.op in ("Union", "Intersect", "Except"):
            sides = [self._by_position(child, outer) for child in plan.children]
            origins = list(map(_merged, zip(*sides, strict=False)))
            for origin in origins if plan.op != "Union" else ():
                skeleton.join(origin.places)
            return origins
        columns = dict(outer)
        for child in (child for child in plan.children if child.op != "CTERelationDef"):
            columns |= self._follow(child, outer)
        rows = tuple(range(first, len(skeleton.rows)))
        if plan.op in ("Distinct", "Deduplicate"):
            skeleton.groups.append(Group(rows))
        self._note_expressions(plan, columns, rows)
        return [columns.get(column.id, Origin()) for column in plan.output]

    def _note_expressions(self, plan: Plan, columns: dict[str, Origin], rows: tuple[int, ...]) -> None:
        """Adds the node's own columns to `columns`."""
        for part, roots in sorted(plan.parts.items(), key=lambda part: part[0] == "condition"):
            origins = []
            for root in roots[0].split("And") if part == "condition" else roots:
                self._beneath = rows
                origins.append(self.trace(root, columns, is_required=part == "condition"))
                if root.op == "Alias":
                    columns[root.id] = origins[-1]
            if part in ("groupingExpressions", "partitionSpec", "orderSpec", "order"):
                self._tell(origins)
            elif part in ("limitExpr", "offsetExpr"):
                self._note_thresholds(roots)
            elif part == "projections":
                columns |= {c.id: _merged(origins[i :: len(plan.output)]) for i, c in enumerate(plan.output)}

    def _tell(self, origins: Iterable[Origin]) -> None:
        self._skeleton.telling += _merged(origins).sources

    def _note_thresholds(self, expressions: Iterable[Expr]) -> None:
        for e in (e for e in expressions if e.is_constant and e.type.is_numeric and e.value is not None):
            if math.isfinite(e.value):
                self._skeleton.usage.thresholds[abs(int(e.value))] = None

    def trace(self, e: Expr, columns: dict[str, Origin], *, is_required: bool = False) -> Origin:
        """With `is_required`, no row gets on unless it is true."""
        skeleton = self._skeleton
        if e.is_constant:
            return Origin(labels=((e.value, range(0)),))
        if e.is_column:
            return columns.get(e.id, Origin())
        if keeps_value(e) or e.op in ("SortOrder", "OuterReference"):
            return self.trace(e.args[0], columns)
        if e.op == "InSubquery":
            sought = [self.trace(arg, columns) for arg in e.args[:-1]]
            for pair in zip(sought, self._subquery(e.args[-1], columns), strict=False):
                self._equate(*pair)
            return Origin()
        if e.plans:
            found = _merged(self._subquery(e, columns))
            # Other paths bring rows into a scalar subquery too, so the solver must be free to choose among them.
            skeleton.measure(found.sources if e.op == "ScalarSubquery" else ())
            return Origin(sources=found.sources, counts=found.counts) if e.op == "ScalarSubquery" else Origin()
        if e.op == "Not" and e.args[0].op in _EQUALITIES and not any(arg.is_constant for arg in e.args[0].args):
            self._compare(e, [self.trace(arg, columns) for arg in e.args[0].args], measures=False)
            return Origin()
        rows = self._beneath
        if e.op == "AggregateExpression":
            return self._aggregate(e, columns, rows)
        args = [self.trace(arg, columns) for arg in e.args]
        if e.op in _RANKS:
            return Origin(counts=(Group(rows),))
        if e.op in ("SpecifiedWindowFrame", "Lag", "Lead", "NthValue", "NTile"):
            self._note_thresholds(e.args)
        if e.op in _EQUALITIES and all(arg.places for arg in args):
            self._equate(*args)
            return Origin()
        if e.op in _EQUALITIES and is_required and (constant := next((a for a in e.args if a.is_constant), None)):
            self._pin(args[e.args[0] is constant], constant.value)
            return self._compare(e, args, measures=False)
        if e.is_scalar and e.op not in FUNCTIONS:
            skeleton.guessed += _merged(args).sources
        return self._compare(e, args, measures=e.op not in (*_BLIND_TO_VALUES, "WindowSpecDefinition"))

    def _subquery(self, e: Expr, columns: dict[str, Origin]) -> list[Origin]:
        rows, inner = self._beneath, self._follow(e.plans[0], columns)
        self._beneath = rows
        columns |= inner
        for condition in e.args[len(e.args) - int(e.fields.get("joinCond", 0)) :]:
            self.trace(condition, columns, is_required=True)
        return list(inner.values())

    def _compare(self, e: Expr, args: list[Origin], *, measures: bool) -> Origin:
        merged = _merged(args)
        self._skeleton.measure(merged.places if measures else ())
        if merged.counts and e.is_scalar:
            self._note_thresholds(e.args)
            self._skeleton.counted += merged.counts if e.type.name == "boolean" else ()
        return Origin(sources=merged.sources, counts=merged.counts if e.type.name != "boolean" else ())

    def _equate(self, one: Origin, other: Origin) -> None:
        both = _merged((one, other))
        self._skeleton.counted += both.counts
        if one.places and other.places:
            self._skeleton.join(both.places)
        else:
            self._skeleton.measure(both.places)

    def _pin(self, origin: Origin, value: Value) -> None:
        for place in origin.places if value is not None else ():
            self._skeleton.pin(place, value)
        if any(label == value for label, _ in origin.labels):
            self._skeleton.dropped.update(row for label, rows in origin.labels if label != value for row in rows)

    def _aggregate(self, e: Expr, columns: dict[str, Origin], rows: tuple[int, ...]) -> Origin:
        function, is_distinct = e.args[0], e.fields.get("isDistinct") == "true"
        inputs = _merged(self.trace(arg, columns) for arg in function.args)
        for test in e.args[1:]:
            self.trace(test, columns)
        group = Group(rows, inputs.sources, is_distinct)
        self._skeleton.groups.append(group)
        self._skeleton.measure(inputs.places if function.op != "Count" else ())
        self._tell([inputs] * is_distinct)
        counts_rows = function.op == "Count" or (function.op == "Sum" and _is_one_of_some_constants(function.args[0]))
        return Origin(sources=inputs.sources, counts=(*inputs.counts, *[group] * counts_rows))


def _is_one_of_some_constants(e: Expr) -> bool:
    if e.op in ("If", "CaseWhen"):
        results = e.args[1::2] + e.args[-1:] * (len(e.args) % 2)
        return all(map(_is_one_of_some_constants, results))
    return e.is_constant or (
        e.op == "Cast" and (e.args[0].type.name == "boolean" or _is_one_of_some_constants(e.args[0]))
    )
