"""Proofs for tables of any size, from one symbolic row of each table. docs/proofs.md gives the argument."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from verifier.ir.trees import Plan
from verifier.smt.encode.cells import Cell, NotModelledError, Outcome
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE, Term, all_of, any_of, implies, no
from verifier.smt.encode.rows import (
    INNER,
    JOINS,
    TRANSPARENT,
    Encoded,
    Row,
    Rows,
    added_effects,
    check_types,
    constant_rows,
    extra_evaluations,
    named,
    names_read,
    skipped_evaluations,
    unread,
)
from verifier.smt.encode.theory import Theory
from verifier.smt.prove import nodes

_MOST_OUTER_JOINS = 3
"""Each doubles the work here. `any_size` has no such limit."""


@dataclass(frozen=True)
class Goal:
    """`after` gives the rows of `before`, each made of the same table rows."""

    before: Plan
    after: Plan
    names: Mapping[tuple[bool, Plan], Hashable]
    """Which leaves are the same relation, by (is in `after`, leaf)."""
    each_column: bool
    """Both are Projects of what some node may evaluate, so one column's error excuses no other column."""
    inner: bool
    """A node above may drop a row, so an error on one excuses nothing else."""


def goals(before: Plan, after: Plan, *, each_column: bool = False, inner: bool = False) -> Iterator[Goal]:
    """What must hold for the rewrite to be right. Any other node must stay, and is proved by its expressions."""
    check_types(before, after)
    if before.final_sort and not after.final_sort:
        raise NotModelledError("the rewrite loses an order")
    before, after = nodes.split_aggregates(before), nodes.split_aggregates(after)
    if max(map(_outer_joins, (before, after))) > _MOST_OUTER_JOINS:
        raise NotModelledError(f"over {_MOST_OUTER_JOINS} outer joins, row by row")
    _check_nesting(before)
    _check_nesting(after)
    old, new = _leaves(before), _leaves(after)
    if len(set(old)) < len(old) or len(set(new)) < len(new):
        raise NotModelledError("a plan reads one relation twice under the same ids")
    names: dict[tuple[bool, Plan], Hashable] = {(False, leaf): i for i, leaf in enumerate(old)}
    names |= {(True, leaf): old.index(leaf) for leaf in new if leaf in old}
    changed = [leaf for leaf in old if leaf not in new]
    for leaf in (leaf for leaf in new if leaf not in old):
        partner = next((other for other in changed if nodes.kind(other) == nodes.kind(leaf)), None)
        if partner is None:
            raise NotModelledError(f"the rewrite changes the plan's shape around {leaf.op}")
        changed.remove(partner)
        names[True, leaf] = names[False, partner]
        for inputs in nodes.inputs(partner, leaf):
            yield from goals(*inputs, each_column=leaf.op not in nodes.POSITIONAL, inner=True)
    if any(leaf.op != "Slot" for leaf in changed) and new:
        raise NotModelledError(f"the rewrite removes {changed[0].op}")
    yield Goal(before, after, names, each_column, inner)


def is_complete(*plans: Plan) -> bool:
    """Whether one row of each table stands for everything, so that more rows would show nothing more."""
    nodes_ = [node for plan in plans for node in plan.walk()]
    simple = all(node.op == "Slot" or _is_constant(node) or _is_rowwise(node) for node in nodes_)
    inner = all(node.fields.get("joinType", "Inner") in INNER for node in nodes_)
    read_once = all(
        len(names := [n.fields["table"] for n in p.walk() if n.op == "Slot"]) == len({*names}) for p in plans
    )
    return simple and inner and read_once and not any(e.plans for plan in plans for e in plan.nodes())


def _is_rowwise(plan: Plan) -> bool:
    return plan.op in (*TRANSPARENT, "Stored", "Project", "Filter") or (
        plan.op == "Join" and plan.fields["joinType"] in JOINS
    )


def _is_constant(plan: Plan) -> bool:
    return plan.op == "OneRowRelation" or (plan.op == "LocalRelation" and len(plan.rows) <= 1)


def _leaves(plan: Plan) -> list[Plan]:
    if _is_rowwise(plan):
        return [leaf for child in plan.children for leaf in _leaves(child)]
    return [] if _is_constant(plan) else [plan]


def _outer_joins(plan: Plan) -> int:
    if not _is_rowwise(plan):
        return 0
    return plan.fields.get("joinType", "").endswith("Outer") + sum(map(_outer_joins, plan.children))


def _is_monotone(plan: Plan) -> bool:
    if not _is_rowwise(plan):
        return True
    return plan.fields.get("joinType", "Inner") in INNER and all(map(_is_monotone, plan.children))


def _check_nesting(plan: Plan) -> None:
    """A side that is searched for a match must itself have only inner joins."""
    if _is_rowwise(plan):
        kind = plan.fields.get("joinType", "Inner")
        searched = {"RightOuter": plan.children[:1], "FullOuter": plan.children}.get(kind, plan.children[1:])
        if kind not in INNER and not all(map(_is_monotone, searched)):
            raise NotModelledError("outer, semi or anti joins are nested")
        for child in plan.children:
            _check_nesting(child)


class _OneRow(Rows):
    def __init__(self, theory: Theory, goal: Goal, constraints: Constraints, *, is_after: bool) -> None:
        super().__init__(theory)
        self._goal, self._constraints, self._is_after = goal, constraints, is_after
        self.tables: dict[Hashable, tuple[str, Term, Sequence[Cell]]] = {}
        self._read = names_read(goal.before, goal.after) | constraints.columns
        self.searched: set[Hashable] = set()

    def leaf(self, plan: Plan) -> list[Row]:
        theory = self.theory
        if _is_constant(plan):
            return constant_rows(theory, plan)
        name = self._goal.names[self._is_after, plan]
        cells = [
            theory.unknown((name, key), [], column.type, nullable=not nodes.never_null(plan, column.id))
            if plan.op != "Slot" or column.fields["name"] in self._read
            else unread(theory, column)
            for key, column in zip(nodes.column_keys(plan), plan.output, strict=True)
        ]
        present = theory.flag((name, "present"))
        if plan.op == "Slot":
            self.tables[name] = (plan.fields["table"], present, cells)
            variables = {
                n: cell for c, cell in zip(plan.output, cells, strict=True) if (n := c.fields["name"]) in self._read
            }
            self._constraints.require(theory, plan.fields["table"], present, variables)
        return [Row(frozenset([name]), present, named(plan, cells))]

    def join(self, plan: Plan, left: list[Row], right: list[Row]) -> list[Row]:
        if plan.fields["joinType"] == "LeftSemi":
            self.searched.update(name for row in right for name in row.origin)
        return super().join(plan, left, right)

    def unmatched(self, row: Row, matches: list[Term], others: list[Row]) -> Term:
        """A row that is not in the picture may match too."""
        tables = frozenset(name for other in others for name in other.origin)
        elsewhere = self.theory.flag(("matched elsewhere", row.origin, tables)) if tables else FALSE
        return no(any_of(elsewhere, *matches))

    def outputs(self, plan: Plan) -> dict[frozenset[Hashable], tuple[Row, list[Outcome]]]:
        if self._goal.each_column:
            columns, rows = plan.parts.get("projectList", ()), self.of(plan.children[0])
        else:
            columns, rows = plan.output, self.of(plan)
        by_origin = {row.origin: (row, list(map(self.evaluator(row), columns))) for row in rows}
        if len(by_origin) < len(rows):
            raise NotModelledError("an outer join has a constant side")
        return by_origin


_ABSENT = Row(frozenset(), FALSE, {})


def encode(goal: Goal, constraints: Constraints, same_evaluations: bool, theory: Theory) -> Encoded:
    before, after = (_OneRow(theory, goal, constraints, is_after=is_after) for is_after in (False, True))
    old, new = before.outputs(goal.before), after.outputs(goal.after)
    if before.searched != after.searched:
        raise NotModelledError("the rewrite changes a semi join")
    agreements, errors = [], []
    for origin in dict.fromkeys([*old, *new]):
        (was, expected), (now, actual) = old.get(origin, (_ABSENT, [])), new.get(origin, (_ABSENT, []))
        agreements += [implies(now.present, was.present), implies(was.sure, now.sure)]
        for one, other in zip(expected, actual, strict=False):
            evaluated_anew = any_of(
                extra_evaluations(one.uses, other.uses),
                skipped_evaluations(one.uses, other.uses, {}) if same_evaluations else FALSE,
            )
            alike = all_of(no(other.error), one.cell.identical(other.cell), no(evaluated_anew))
            agreements.append(implies(all_of(now.present, no(one.error)), alike))
        errors.append(all_of(was.present, any_of(was.doubt, *(one.error for one in expected))))
    excused = any_of(*before.forced, *([] if goal.inner else errors))
    wrong = all_of(no(excused), any_of(*after.forced, no(all_of(*agreements))))
    return Encoded(
        any_of(wrong, added_effects(before, after, same_evaluations=same_evaluations)),
        all_of(before.may_raise, no(after.may_raise)),
        list({**before.tables, **after.tables}.values()),
        may_raise=any_of(before.may_raise, *errors) is not FALSE,
        after_may_raise=any_of(after.may_raise, *(o.error for _, row in new.values() for o in row)) is not FALSE,
    )
