"""Whether `after` gives the rows of `before` on tables of any size, and raises only where that may."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap, takewhile

from verifier.ir.trees import Plan
from verifier.smt.encode.cells import NotModelledError
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE
from verifier.smt.encode.rows import check_types
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.any_size import orders, written
from verifier.smt.prove.any_size.bags import Member, World
from verifier.smt.prove.any_size.binding import Binding
from verifier.smt.prove.any_size.differences import differing_parts
from verifier.smt.prove.any_size.operators.plans import PlanWalker
from verifier.smt.prove.any_size.preparation import Preparation, without_ctes
from verifier.smt.prove.any_size.reasoning import Patience, Reasoner
from verifier.smt.prove.any_size.tables import Opaque, Tables
from verifier.smt.prove.any_size.walker import NO_ROW, showing
from verifier.smt.prove.solver import Effort

_WORK, _BRIEF_WORK = 500, 150
"""How often each scan may be given a row: where only the clock sets a limit, and where z3's count of steps does."""


@dataclass
class Proved:
    assumptions: set[str] = field(default_factory=set)
    may_raise: bool = False
    after_may_raise: bool = False


def proved(
    before: Plan, after: Plan, constraints: Constraints, effort: Effort, patience: Patience, *, keep_errors: bool
) -> Proved | None:
    """Raises NotModelledError."""
    check_types(before, after)
    if any(root.is_nondeterministic for side in (before, after) for node in side.walk() for root in node.expressions):
        raise NotModelledError("the plan is nondeterministic, and not only row by row")
    whole = partial(_proved_whole, constraints=constraints, effort=effort, patience=patience, keep_errors=keep_errors)
    if (parts := differing_parts(before, after)) not in ([], [(before, after)]):
        with suppress(NotModelledError):
            proofs = list(takewhile(bool, starmap(whole, parts)))
            if len(proofs) == len(parts):
                # What is around them may raise.
                assumptions = {assumption for proof in proofs if proof for assumption in proof.assumptions}
                return Proved(assumptions, may_raise=True, after_may_raise=True)
    old, new = written.tables_read(before), written.tables_read(after)
    beneath = [_raises_no_more(table, old, whole) for table in new]
    beneath += [_raises_no_more(table, new, whole) for table in old if keep_errors]
    if None in beneath or not (found := whole(before, after)):
        return None
    found.assumptions.update(assumption for proof in beneath if proof for assumption in proof.assumptions)
    return replace(found, may_raise=found.may_raise or bool(old), after_may_raise=found.after_may_raise or bool(new))


def _raises_no_more(table: Plan, others: Sequence[Plan], whole: Callable[[Plan, Plan], Proved | None]) -> Proved | None:
    """That writing it never raises, or only where writing one of the others does."""
    alike = [other for other in others if [c.type for c in other.output] == [c.type for c in table.output]]
    for other in sorted(alike, key=lambda other: other.fields["name"] != table.fields["name"]):
        if proof := whole(other, table):
            return proof
    proof = whole(table, table)
    return proof if proof and not proof.after_may_raise else None


def _proved_whole(
    before: Plan, after: Plan, constraints: Constraints, effort: Effort, patience: Patience, *, keep_errors: bool
) -> Proved | None:
    ordered = _in_order(without_ctes(before), without_ctes(after))
    sides = [written.as_queries(written.as_result(side)) for side in ordered]
    sharing = _Attempt(sides, constraints, effort, patience, keep_errors=keep_errors, shares=True)
    with suppress(NotModelledError):
        if sharing.succeeds():
            return sharing.proved
    if not sharing.preparation.has_hidden_something:
        return None
    whole = _Attempt(sides, constraints, effort, patience, keep_errors=keep_errors, shares=False)
    return whole.proved if whole.succeeds() else None


def _in_order(before: Plan, after: Plan) -> tuple[Plan, Plan]:
    old = orders.keyed(before)
    if not old.keys:
        return old.plan, after
    new = orders.keyed(after)
    if old.directions != new.directions:
        raise NotModelledError("the rewrite changes an order")
    return old.plan, new.plan


class _Attempt:
    def __init__(
        self,
        sides: Sequence[Plan],
        constraints: Constraints,
        effort: Effort,
        patience: Patience,
        *,
        keep_errors: bool,
        shares: bool,
    ) -> None:
        self._sides, self._constraints, self._effort, self._keep_errors = sides, constraints, effort, keep_errors
        self.preparation = Preparation(sides, self._is_same, self._describe, shares=shares)
        self._patience = patience
        self.proved = Proved()

    def succeeds(self) -> bool:
        before, after = self._sides
        return self._is_same(self.preparation.of(before, is_after=False), self.preparation.of(after, is_after=True))

    def _world(self, plans: Sequence[Plan]) -> World:
        tables = Tables(
            Theory(exact=False, coarse=self._patience.is_coarse), self._constraints, self.preparation.opaque, plans
        )
        work = (_BRIEF_WORK if self._effort.steps else _WORK) * sum(plan.scans for plan in plans)
        return World(tables, self.preparation.shapes, plans, work)

    def _describe(self, plan: Plan) -> tuple[Opaque, Collection[int]]:
        world = self._world([plan])
        binding = world.fresh(tracks_errors=True)
        member = _member(world, plan, binding)
        self.proved.assumptions |= world.theory.assumptions
        faulty = frozenset(i for i, cell in enumerate(member.shown) if cell.fault is not FALSE)
        never_null = {i for i, cell in enumerate(member.shown) if cell.null is FALSE}
        return Opaque(binding.may_raise is not FALSE, member.row.doubt is not FALSE, faulty), never_null

    def _is_same(self, before: Plan, after: Plan) -> bool:
        if [c.type for c in before.output] != [c.type for c in after.output]:
            return False
        world = self._world([before, after])
        reasoner = Reasoner(
            world, replace(self._effort, steps=self._effort.steps * max(before.scans, 1)), self._patience
        )
        if not reasoner.are_equal(partial(_member, world, before), partial(_member, world, after)):
            return False
        old, new = partial(_raising, world, before), partial(_raising, world, after)
        if not reasoner.raises_only_with(new, old) or (self._keep_errors and not reasoner.raises_only_with(old, new)):
            return False
        self.proved.may_raise |= old(world.fresh(tracks_errors=True)).row.present is not FALSE
        self.proved.after_may_raise |= new(world.fresh(tracks_errors=True)).row.present is not FALSE
        self.proved.assumptions |= world.theory.assumptions
        return True


def _member(world: World, plan: Plan, binding: Binding) -> Member:
    return showing(PlanWalker(world, plan, binding, {}).member(plan), plan)


def _raising(world: World, plan: Plan, binding: Binding) -> Member:
    """It is there where the plan may raise."""
    _member(world, plan, binding)
    return Member(replace(NO_ROW, present=binding.may_raise), ())
