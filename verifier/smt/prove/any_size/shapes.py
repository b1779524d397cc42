"""Numbers plans so that two get the same number if they differ only in ids, names and hints."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache

from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.fields import EXPRESSIONS, PLANS, unknown_fields
from verifier.smt.encode.rows import TRANSPARENT

_LABELS = frozenset({"resultId", "exprId", "hint"})


class Shapes:
    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._plans: dict[Plan, int] = {}

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def of(self, plan: Plan) -> int:
        """A column of an enclosing query counts by its position in `plan.outer_columns`."""
        if plan not in self._plans:
            self._plans[plan] = self.of(plan.children[0]) if is_label(plan) else self._number(self._key(plan))
        return self._plans[plan]

    def _key(self, plan: Plan) -> Hashable:
        if plan.op == "Slot":
            return plan.fields["table"], tuple((c.fields["name"], c.type, c.fields["nullable"]) for c in plan.output)
        place = _places(plan)
        children = tuple((self.of(child), *(place(c.id) for c in child.outer_columns)) for child in plan.children)
        return self.own(plan, place), children, tuple((c.type, place(c.id)) for c in plan.output), repr(plan.rows)

    def own(self, plan: Plan, place: Callable[[str], Hashable]) -> Hashable:
        """What the node itself does. `place` tells its columns apart."""
        shape = self._numbering(place)
        parts = tuple((name, *map(shape, part)) for name, part in plan.parts.items())
        return plan.op, _fields(plan, is_known=plan.op in PLANS), parts

    def of_expression(self, plan: Plan, e: Expr) -> int:
        """One that reads the node's input."""
        return self._numbering(_places(plan))(e)

    def _numbering(self, place: Callable[[str], Hashable]) -> Callable[[Expr], int]:
        @cache
        def shape(e: Expr) -> int:
            if e.is_column:
                return self._number((e.type, place(e.id)))
            if e.op == "Alias" and not unknown_fields(e):
                return shape(e.args[0])
            plans = tuple((self.of(plan), *(place(c.id) for c in plan.outer_columns)) for plan in e.plans)
            fields = _fields(e, is_known=e.op in EXPRESSIONS)
            return self._number((e.op, e.type, fields, repr(e.value), tuple(map(shape, e.args)), plans))

        return shape


def _places(plan: Plan) -> Callable[[str], Hashable]:
    # Of two columns with one id, the model reads the last.
    places: dict[str, Hashable] = {c.id: ("own", i) for i, c in enumerate(plan.output)}
    places |= {c.id: (n, i) for n, child in enumerate(plan.children) for i, c in enumerate(child.output)}
    outer = {c.id: i for i, c in enumerate(plan.outer_columns)}
    return lambda id: (places.get(id), outer.get(id)) if id in places or id in outer else id


def _fields(node: Expr | Plan, *, is_known: bool) -> Hashable:
    return tuple(sorted(field for field in node.fields.items() if not (is_known and field[0] in _LABELS)))


def is_label(plan: Plan) -> bool:
    """It only names its input, or gives a hint."""
    if plan.op not in TRANSPARENT or unknown_fields(plan):
        return False
    return [(c.id, c.type) for c in plan.output] == [(c.id, c.type) for c in plan.children[0].output]
