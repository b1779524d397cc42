"""The operators, types and clauses that a generator may write with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate

from verifier.ir.forms import Form
from verifier.ir.types import BOOLEAN, DataType
from verifier.ir.values import Value

CLAUSES = (
    *("WHERE", "DISTINCT", "JOIN", "GROUP BY", "OVER", "ORDER BY", "LIMIT"),
    *("UNION", "EXCEPT", "INTERSECT", "SUBQUERY", "WITH", "EXPLODE"),
)


class Vocabulary:
    """`weights` makes an operator more or less likely than 1. `nulls` is about NULL constants."""

    def __init__(
        self,
        forms: Iterable[Form],
        types: Sequence[DataType],
        *,
        weights: Mapping[str, float] | None = None,
        constants: Sequence[tuple[Value, DataType]] = (),
        favoured_types: Sequence[DataType] = (),
        clauses: Collection[str] = CLAUSES,
        nulls: bool = True,
        nondeterminism: bool = True,
        mentioned: Collection[str] = (),
        aggregates: Sequence[Form] = (),
        window_functions: Sequence[Form] = (),
        unmodelled_share: float = 0.04,
    ) -> None:
        self.forms = tuple(forms)
        self.favoured_types = tuple(dict.fromkeys(favoured_types))
        self.types = (*types, *self.favoured_types * (8 // max(len(self.favoured_types), 1)))
        self.weights = dict(weights or {})
        self.constants = tuple(constants)
        self.clauses, self.nulls, self.nondeterminism = frozenset(clauses), nulls, nondeterminism
        self.mentioned = frozenset(mentioned)
        """Every class that the rule's code names."""
        self.aggregates, self.window_functions = aggregates, window_functions
        self.by_result: dict[DataType, dict[str, list[Form]]] = defaultdict(dict)
        known = {*self.types, BOOLEAN}
        for form in self.forms:
            if form.args and known.issuperset(form.args):
                self.by_result[form.result].setdefault(form.op, []).append(form)
        self.usable = usable = [form for ops in self.by_result.values() for forms in ops.values() for form in forms]
        # The registry's hundreds of functions would crowd out the operators that most rules are about.
        modelled = {form.op for form in usable if form.modelled}
        self.shares = {f.op: self.weights.get(f.op, 1.0 if f.op in modelled else unmodelled_share) for f in usable}
        self.operators, self.cumulative_shares = list(self.shares), list(accumulate(self.shares.values()))
        favoured = dict.fromkeys(form.op for form in usable if self.weights.get(form.op, 1) > 2)
        self.focus = [[form for form in usable if form.op == op] for op in favoured]
        """The forms of each operator that a rule is thought to look for."""

    def weight(self, nodes: Iterable[str]) -> float:
        """That of the most favoured of these classes."""
        return max(self.weights.get(node, 1) for node in nodes)
