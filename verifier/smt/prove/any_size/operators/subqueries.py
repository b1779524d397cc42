"""Scalar, EXISTS and IN subqueries."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import z3

from verifier.ir.trees import Expr
from verifier.ir.types import BOOLEAN
from verifier.smt.encode.cells import Cell, NotModelledError, Outcome, choose
from verifier.smt.encode.expressions import Evaluator
from verifier.smt.encode.fields import check_fields
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, implies, no
from verifier.smt.encode.order import equal
from verifier.smt.encode.rows import Row
from verifier.smt.prove.any_size.bags import Bag, Member, terms_of
from verifier.smt.prove.any_size.binding import Binding
from verifier.smt.prove.any_size.operators import aggregates
from verifier.smt.prove.any_size.walker import NO_ROW, Walker


def result(walker: Walker, subquery: Expr, row: Row) -> Bag:
    """For this outer row. Its members show the columns that are read."""
    check_fields(subquery)
    [plan] = subquery.plans
    joined = subquery.args[len(subquery.args) - int(subquery.fields["joinCond"]) :]
    if joined and subquery.op == "ScalarSubquery" and subquery.fields.get("mayHaveCountBug") != "[false]":
        raise NotModelledError("a scalar subquery is half decorrelated")
    inner = {column.id for column in plan.output}
    pulled_up = [e for condition in joined for e in condition.walk() if e.is_column and e.id not in inner]
    outer = walker.outer_cells([*plan.outer_columns, *pulled_up], row)

    def build(binding: Binding) -> Member:
        own = walker.within(binding, outer)
        member = own.member(plan)
        for condition in joined:
            pair = own.pair(condition, NO_ROW.with_cells(outer), member.row)
            member = replace(member, row=pair.with_cells(member.row.cells))
        return replace(
            member, shown=() if subquery.op in ("Exists", "LateralSubquery") else tuple(member.row.values(plan))
        )

    # The columns of a lateral subquery go by their ids, which its shape leaves out.
    name = subquery if joined or subquery.op == "LateralSubquery" else (walker.world.shapes.of(plan), subquery.op)
    return walker.named_bag(name, terms_of(outer.values()), build)


def _raises(member: Member) -> Term:
    return any_of(member.row.doubt, *(cell.fault for cell in member.shown))


class RowEvaluator(Evaluator):
    """Sees through subqueries, where its parent takes them for unknown functions."""

    def __init__(self, walker: Walker, row: Row, definitions: Mapping[Hashable, Outcome] | None = None) -> None:
        super().__init__(walker.theory, row.cells, (), definitions)
        self._walker, self._row, self._binding = walker, row, walker.binding

    def scoped(self, definitions: Mapping[Hashable, Outcome]) -> Evaluator:
        return RowEvaluator(self._walker, self._row, definitions)

    def outer(self, node: Expr) -> Cell:
        if not node.is_column:
            raise NotModelledError("a subquery reads what its enclosing row does not have")
        return self._walker.outer_cells([node])[node.id]

    def unknown(self, node: Expr) -> Outcome:
        if node.op == "InSubquery":
            return self._membership(node)
        if node.op == "Exists":
            exists, error = self._walker.search(self._result(node)).some(self._binding)
            return Outcome(Cell(BOOLEAN, FALSE, exists), error)
        if node.op == "ScalarSubquery":
            return self._scalar(node, self._walker.search(self._result(node)))
        if node.plans or (
            any(e.plans or e.op == "OuterReference" for e in node.walk())
            and any(arg.op == "LambdaFunction" for arg in node.args)
        ):
            raise NotModelledError(f"a subquery in {node.name or node.op}")
        return super().unknown(node)

    def _result(self, subquery: Expr) -> Bag:
        bag = result(self._walker, subquery, self._row)
        self._walker.reach(bag, self._row.present if subquery.plans[0].outer_columns else None)
        return bag

    def _scalar(self, node: Expr, bag: Bag) -> Outcome:
        theory, witness = self.theory, bag.witness
        if not witness.identity and not bag.witnessing.picks:
            value = choose(witness.row.present, witness.shown[0], theory.null(node.type))
            return Outcome(value.with_fault(FALSE), all_of(witness.row.present, _raises(witness)))
        several = aggregates.has_several(bag, self._binding)
        # Spark counts its rows whether or not a branch needs its value.
        if node.plans[0].outer_columns:
            self._binding.errors.append(all_of(self._row.present, several))
        else:
            self._binding.up_front.append(several)
        error = any_of(several, bag.has("raises", _raises, self._binding))
        is_null = bag.answer("is null", z3.BoolSort())
        value = aggregates.cell_of(bag, "value", node.type, is_null)
        bag.of_each = lambda member: implies(no(error), value.identical(member.shown[0]))
        bag.of_witness, bag.summary = (
            bag.of_each,
            (("only value", *(c.type for c in witness.shown)), [value.data, is_null]),
        )
        return Outcome(value.unless(no(bag.exists)), error)

    def _membership(self, node: Expr) -> Outcome:
        check_fields(node)
        *values, query = node.args
        subjects, bag, binding = [self(value) for value in values], self._result(query), self._binding
        sought = [subject.cell for subject in subjects]
        if [cell.type for cell in sought] != [cell.type for cell in bag.witness.shown[: len(sought)]]:
            raise NotModelledError("IN compares a row with a struct")
        matches, possible = (self._alike(bag, sought, or_null=or_null) for or_null in (False, True))
        found = self._walker.search(matches).exists
        raises = any_of(*(subject.error for subject in subjects))
        self._walker.errors.append(all_of(self._row.present, raises))
        error = any_of(all_of(raises, bag.exists), all_of(no(found), bag.has("raises", _raises, binding)))
        is_nullable = any(cell.null is not FALSE for cell in (*sought, *bag.witness.shown))
        return Outcome(Cell(BOOLEAN, all_of(no(found), possible.exists) if is_nullable else FALSE, found), error)

    def _alike(self, bag: Bag, sought: Sequence[Cell], *, or_null: bool) -> Bag:
        def kept(member: Member, _: Binding) -> Member:
            pairs = [
                (any_of(a.null, b.null), equal(self.theory, a, b)) for a, b in zip(sought, member.shown, strict=False)
            ]
            tests = (any_of(null, alike) if or_null else all_of(no(null), alike) for null, alike in pairs)
            return member.only_if(all_of(*tests, TRUE if or_null else no(_raises(member))))

        return bag.derived(("alike", or_null), kept, self._binding, terms_of(sought))
