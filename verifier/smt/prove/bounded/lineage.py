"""What a value is made of, in terms that two plans over the same tables share."""

from __future__ import annotations

from verifier.ir.trees import Expr, Plan


class Lineage:
    def __init__(self, plan: Plan) -> None:
        self._definitions = {e.id: e.args[0] for e in plan.nodes() if e.op == "Alias"}
        self._names = {e.id: e.fields["name"].lower() for e in plan.nodes() if e.is_column}
        ctes = {node.fields["id"]: node for node in plan.walk() if node.op == "CTERelationDef"}
        for node in plan.walk():
            if cte := ctes.get(node.fields.get("cteId", "")):
                self._definitions |= {a.id: b for a, b in zip(node.output, cte.output, strict=False) if a.id != b.id}

    def define(self, column: Expr, source: Expr) -> None:
        """For a column that the prover puts in place of a grouping key or an aggregate call."""
        self._definitions[column.id] = source

    def of(self, root: Expr) -> frozenset[str]:
        """The names of the table columns, and of the aggregates and window functions, that it comes from."""
        found, seen, pending = set(), set(), [root]
        while pending:
            for e in (e for e in pending.pop().walk() if e not in seen):
                seen.add(e)
                pending += [column for subquery in e.plans for column in subquery.output]
                if e.is_column and e.id in self._definitions:
                    pending.append(self._definitions[e.id])
                elif e.is_column or not e.is_scalar:
                    found.add(self._names.get(e.id, e.id) if e.is_column else e.op)
        return frozenset(found)
