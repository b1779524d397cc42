"""Which columns of its tables can have any bearing on each column of a plan, and on which rows it gives."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from verifier.ir.trees import Expr, Plan

Sources = frozenset[tuple[str, str]]
"""Tables, each with a column in lower case. The column ANY_ROW stands for which rows the table has."""

ANY_ROW = ""
_COMPUTED = ("projectList", "aggregateExpressions", "windowExpressions")
_BY_ID = (
    *("Project", "Aggregate", "Window", "Filter", "Join", "LateralJoin", "Sort", "Generate"),
    *("GlobalLimit", "LocalLimit", "Offset", "SubqueryAlias", "View", "Stored", "ResolvedHint", "CTERelationDef"),
    *("Repartition", "RepartitionByExpression", "RebalancePartitions"),
)
"""These read no column but those that their expressions name."""


@dataclass(frozen=True)
class Lineage:
    rows: Sources
    columns: tuple[Sources, ...]

    @property
    def everything(self) -> Sources:
        return self.rows.union(*self.columns)


def lineage_of(plan: Plan) -> Lineage:
    """It errs only on the side of more sources."""
    return _Tracer(plan.ctes).traced(plan, {})


class _Tracer:
    def __init__(self, ctes: Mapping[str, Plan]) -> None:
        self._ctes = ctes
        self._definitions: dict[str, Lineage] = {}

    def traced(self, node: Plan, outer: Mapping[str, Sources]) -> Lineage:
        if node.op == "Slot":
            table = node.fields["table"]
            return Lineage(_of(table, ANY_ROW), tuple(_of(table, c.fields["name"].lower()) for c in node.output))
        if node.op == "CTERelationRef" and (definition := self._definition(node.fields["cteId"], outer)):
            return definition
        children = [child for child in node.children if node.op != "WithCTE" or child.op != "CTERelationDef"]
        below = [self.traced(child, outer) for child in children]
        rows = _union(child.rows for child in below)
        if node.op in ("Union", "WithCTE"):
            return Lineage(rows, tuple(map(_union, zip(*(child.columns for child in below), strict=True))))
        known = dict(outer)
        for child, lineage in zip(children, below, strict=True):
            for column, sources in zip(child.output, lineage.columns, strict=True):
                known[column.id] = known.get(column.id, frozenset()) | sources
        everything = _union((*known.values(), *(self._sources(e, known) for e in node.expressions), rows))
        if node.op == "Expand":
            cells, width = [self._sources(e, known) for e in node.parts["projections"]], len(node.output)
            return Lineage(rows, tuple(_union(cells[i::width]) for i in range(width)))
        if node.op not in _BY_ID:
            return Lineage(everything, (everything,) * len(node.output))
        return self._by_id(node, known, rows, everything)

    def _by_id(self, node: Plan, known: Mapping[str, Sources], rows: Sources, everything: Sources) -> Lineage:
        named = {e.id: self._sources(e, known) for part in _COMPUTED for e in node.parts.get(part, ())}
        # A window's partitions and order stand in each of its expressions too, and drop no row.
        deciding = [e for part, found in node.parts.items() if part not in _COMPUTED for e in found]
        generated = {e.id for e in node.parts.get("generatorOutput", ())}
        deciding = [] if node.op == "Window" else [e for e in deciding if not (e.is_column and e.id in generated)]
        rows = rows.union(*(self._sources(e, known) for e in deciding))
        given = {**known, **dict.fromkeys(generated, rows), **named}
        return Lineage(rows, tuple(given.get(column.id, everything) for column in node.output))

    def _definition(self, id: str, outer: Mapping[str, Sources]) -> Lineage | None:
        """None within a recursive one, whose loop is taken to mix all that it reads."""
        if id not in self._definitions:
            self._definitions[id] = Lineage(frozenset(), ())
            self._definitions[id] = self.traced(self._ctes[id], outer)
        return self._definitions[id] if self._definitions[id].columns else None

    def _sources(self, root: Expr, known: Mapping[str, Sources]) -> Sources:
        found: list[Sources] = []
        for e in root.walk():
            if e.is_column:
                found.append(known[e.id] if e.id in known else _union(known.values()))
            for subquery in (self.traced(plan, known) for plan in e.plans):
                found.append(subquery.rows if e.op == "Exists" else subquery.everything)
        return _union(found)


def _of(table: str, column: str) -> Sources:
    return frozenset({(table, column)})


def _union(sources: Iterable[Sources]) -> Sources:
    return frozenset[tuple[str, str]]().union(*sources)
