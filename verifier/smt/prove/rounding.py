"""Plans that agree if two others differ only in how the floats of their results are rounded.

Only arithmetic whose value goes straight into the result is rearranged. A rounded number that is tested, grouped,
sorted or cast to an integer can change the result by any amount.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from verifier.ir.trees import Expr, Plan, expr, project
from verifier.ir.types import BOOLEAN, FLOAT
from verifier.smt.prove.polynomials import Arithmetic

_COMPUTING = {"Project": "projectList", "Aggregate": "aggregateExpressions"}
_PASSING = (
    *("Filter", "Join", "Sort", "Window", "GlobalLimit", "LocalLimit", "Offset"),
    *("SubqueryAlias", "View", "Stored", "ResolvedHint", "CTERelationDef"),
)
_FINEST, _FINEST_FOR_FLOAT = 1e-13, 1e-4
"""Tolerances that leave room for some hundred roundings."""


@dataclass(frozen=True)
class _Respelled:
    expression: Expr
    loose: Collection[str]
    """The ids of the columns that may be respelled in their turn."""
    opaque: Collection[Expr]
    """The parts that need their columns to stay exactly as they are."""


def leaves_room(plans: Iterable[Plan], tolerance: float) -> bool:
    """Whether the tolerance is coarser than the floats that these compute with."""
    has_float = any(e.type == FLOAT and e.args and e.op != "Alias" for plan in plans for e in plan.nodes())
    return tolerance >= (_FINEST_FOR_FLOAT if has_float else _FINEST)


def without_floats(plan: Plan) -> Plan:
    """Of each float it tells only whether it is NULL. It raises just where the plan does."""
    return project([expr("IsNull", BOOLEAN, [c]) if c.type.is_floating else c for c in plan.output], plan)


def without_last_round(plan: Plan, tolerance: float) -> Plan:
    """One goes if it moves a value by at most half of the tolerance. The other side may take the rest."""
    return _Rewriter(partial(_unrounded, Fraction(str(tolerance)))).of_result(plan)


def in_exact_arithmetic(plan: Plan) -> Plan:
    """Wherever the plan gives a result, this gives the same real numbers, by one spelling of each polynomial."""
    return _Rewriter(_as_polynomial).of_result(plan)


def _unrounded(tolerance: Fraction, e: Expr) -> _Respelled:
    if e.is_column:
        return _Respelled(e, [e.id], [])
    digits = e.args[1].value if e.op in ("Round", "BRound") and e.args[1].is_constant else None
    goes = digits is not None and digits > 0 and Fraction(1, 10 ** min(digits, 400)) <= tolerance
    return _Respelled(e.args[0] if goes else e, [], [e])


def _as_polynomial(e: Expr) -> _Respelled:
    arithmetic = Arithmetic()
    return _Respelled(arithmetic.spelled(e), arithmetic.columns, arithmetic.opaque)


class _Rewriter:
    """A column is loose if its value reaches nothing but floats of the result."""

    def __init__(self, respell: Callable[[Expr], _Respelled]) -> None:
        self._respell = respell
        self._readings: defaultdict[str, list[set[int]]] = defaultdict(list)
        """For each CTE, the loose positions of each reference to it."""

    def of_result(self, plan: Plan) -> Plan:
        return self._rewritten(plan, {column.id for column in plan.output if column.type.is_floating})

    def _rewritten(self, node: Plan, loose: set[str]) -> Plan:
        for reference in (part for subquery in node.subqueries for part in subquery.walk()):
            self._readings[reference.fields.get("cteId", "")].append(set())
        if node.op in _COMPUTING:
            return self._computing(node, loose)
        if node.op == "CTERelationRef":
            self._readings[node.fields["cteId"]].append(_positions(node, loose))
        if node.op == "WithCTE":
            return self._with_ctes(node, loose)
        if node.op == "Union":
            return node.rebuilt([self._at(child, _positions(node, loose)) for child in node.children])
        kept = loose - _columns_in(node.expressions) if node.op in _PASSING else set()
        return node.rebuilt([self._rewritten(child, kept) for child in node.children])

    def _at(self, node: Plan, positions: Collection[int]) -> Plan:
        """A column may stand in several positions."""
        tight = {column.id for i, column in enumerate(node.output) if i not in positions}
        return self._rewritten(node, {column.id for column in node.output} - tight)

    def _with_ctes(self, node: Plan, loose: set[str]) -> Plan:
        """A definition is read by the query and by later definitions, so those go first."""
        done = {child: self._rewritten(child, loose) for child in node.children if child.op != "CTERelationDef"}
        for definition in reversed([child for child in node.children if child not in done]):
            readings = self._readings[definition.fields["id"]]
            is_recursive = any(part.op == "UnionLoop" for part in definition.walk())
            done[definition] = self._at(
                definition, set.intersection(*readings) if readings and not is_recursive else ()
            )
        return node.rebuilt([done[child] for child in node.children])

    def _computing(self, node: Plan, loose: set[str]) -> Plan:
        part, below, changed = _COMPUTING[node.op], set[str](), {}
        tight = _columns_in(e for name, others in node.parts.items() if name != part for e in others)
        for item in node.parts.get(part, ()):
            if item.id not in loose or item.is_nondeterministic:
                tight |= _columns_in([item])
                continue
            found = self._respell(item if item.is_column else item.args[0])
            changed[item] = item if item.is_column else item.with_args([found.expression])
            below, tight = below.union(found.loose), tight | _columns_in(found.opaque)
        children = [self._rewritten(child, below - tight) for child in node.children]
        return node.rebuilt(children, lambda e: changed.get(e, e))


def _positions(node: Plan, loose: Collection[str]) -> set[int]:
    return {i for i, column in enumerate(node.output) if column.id in loose}


def _columns_in(expressions: Iterable[Expr]) -> set[str]:
    return {e.id for root in expressions for e in root.walk() if e.is_column}
