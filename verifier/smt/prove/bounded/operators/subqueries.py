"""Scalar, EXISTS, IN and lateral subqueries. A correlated one is evaluated anew for each row."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.cells import Cell, NotModelledError, Outcome
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.fields import check_fields
from verifier.smt.encode.logic import FALSE, all_of, any_of, no
from verifier.smt.encode.order import equal
from verifier.smt.encode.rows import Row, some
from verifier.smt.prove.bounded.counting import count, picked
from verifier.smt.prove.bounded.run import Run


class RowEvaluator(Evaluator):
    """Sees through subqueries, where its parent takes them for unknown functions."""

    def __init__(self, run: Run, row: Row, definitions: Mapping[Hashable, Outcome] | None = None) -> None:
        super().__init__(run.theory, row.cells, row.origin, definitions)
        self._run, self._row = run, row
        run.side.evaluators += [(node, row, self) for node in run.side.under_way[-1:]]

    def scoped(self, definitions: Mapping[Hashable, Outcome]) -> Evaluator:
        return RowEvaluator(self._run, self._row, definitions)

    def outer(self, node: Expr) -> Cell:
        cell = self._run.outer.get(node.fields.get("id", ""))
        if cell is None and (self._run.outer or not node.is_column):
            raise NotModelledError("a subquery reads what its enclosing row does not have")
        return cell or super().outer(node)

    def unknown(self, node: Expr) -> Outcome:
        if node.op == "InSubquery":
            return self._membership(node)
        if node.op not in ("Exists", "ScalarSubquery"):
            if (
                any(e.plans for e in node.walk()) and any(arg.op == "LambdaFunction" for arg in node.args)
            ) or node.plans:
                raise NotModelledError(f"a subquery in {node.name or node.op}")
            return super().unknown(node)
        rows = rows_of(self._run, node, self._row)
        present = [row.present for row in rows]
        if node.op == "Exists":
            exists, error = some(rows)
            return Outcome(Cell(BOOLEAN, FALSE, exists), error)
        error = any_of(*(row.raises(node.plans[0]) for row in rows))
        value = picked(((row.present, row.values(node.plans[0])[0]) for row in rows), self.theory.null(node.type))
        several = count(present) > 1 if len(rows) > 1 else FALSE
        # Spark counts its rows whether or not a branch needs its value.
        if node.args:
            self._run.errors.append(all_of(self._row.present, several))
        else:
            self._run.raises_up_front(several)
        return Outcome(value.with_fault(FALSE), any_of(error, several))

    def _membership(self, node: Expr) -> Outcome:
        *values, query = node.args
        subjects = [self(value) for value in values]
        check_fields(node)
        rows = rows_of(self._run, query, self._row)
        faults = [row.raises(query.plans[0]) for row in rows]
        matches, possible = [], []
        for row in rows:
            pairs = list(zip((subject.cell for subject in subjects), row.values(query.plans[0]), strict=False))
            if any(a.type != b.type for a, b in pairs):
                raise NotModelledError("IN compares a row with a struct")
            tests = [(any_of(a.null, b.null), equal(self.theory, a, b)) for a, b in pairs]
            matches.append(all_of(row.present, *(all_of(no(null), alike) for null, alike in tests)))
            possible.append(all_of(row.present, *(any_of(null, alike) for null, alike in tests)))
        found = any_of(*(all_of(match, no(fault)) for match, fault in zip(matches, faults, strict=True)))
        raises = any_of(*(subject.error for subject in subjects))
        self._run.errors.append(all_of(self._row.present, raises))
        error = any_of(all_of(raises, some(rows)[0]), all_of(no(found), any_of(*faults)))
        return Outcome(Cell(BOOLEAN, all_of(no(found), any_of(*possible)), found), error)


def rows_of(run: Run, node: Expr, outer: Row) -> list[Row]:
    """The subquery's rows for this outer row. Spark makes a join of it, so it may raise though no branch reaches it."""
    check_fields(node)
    [plan] = node.plans
    joined = node.args[len(node.args) - int(node.fields["joinCond"]) :]
    if joined and node.op == "ScalarSubquery" and node.fields.get("mayHaveCountBug") != "[false]":
        raise NotModelledError("a scalar subquery is half decorrelated")
    if any(e.op == "OuterReference" for e in plan.nodes()):
        inner = run.nested({**run.outer, **outer.cells})
        rows = inner.of(plan)
        run.errors.append(all_of(outer.present, inner.may_raise))
    else:
        rows = run.once(plan)
    pulled_up = run.nested(run.outer)
    for condition in joined:
        rows = [
            row.only_if(pair.present, pair.doubt) for row in rows for pair in [pulled_up.pair(condition, outer, row)]
        ]
    run.errors += pulled_up.errors
    return rows


def lateral(run: Run, plan: Plan) -> list[Row]:
    [subquery], output = plan.parts["right"], []
    kind = plan.fields["joinType"]
    for row in run.of(plan.children[0]):
        rows = rows_of(run, subquery, row)
        output += run.joined(kind, plan.condition, [row], rows, [plan.children[0], subquery.plans[0]])
    return output
