"""What a scan or an aggregate is used for. Those of two plans that are used alike are tried for each other first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import TypeAlias

from verifier.ir.trees import Expr, Plan

Traits: TypeAlias = frozenset[Hashable]
_Column: TypeAlias = tuple[Plan, str]


def likeness(one: Traits, other: Traits) -> float:
    """From 0 to 1."""
    return len(one & other) / len(one | other) if one or other else 1.0


class Uses:
    def __init__(self, plans: Iterable[Plan]) -> None:
        self._sources: defaultdict[str, list[Expr]] = defaultdict(list)
        self._stored: defaultdict[str, set[_Column]] = defaultdict(set)
        self._columns = cache(self._read_by)
        self.of_call = cache(self._of_call)
        self._scans: defaultdict[Plan, set[Hashable]] = defaultdict(set)
        plans = list(plans)
        nodes = list(dict.fromkeys(node for plan in plans for node in plan.walk()))
        for node in nodes:
            self._note_sources(node)
        for e in (e for node in nodes for root in node.expressions for e in root.walk()):
            if (e.type.name == "boolean" and e.op not in ("And", "Or", "Not")) or e.op == "AggregateExpression":
                self._note_use(e, self.of_call(e))
        for position, column in (pair for plan in plans for pair in enumerate(plan.output)):
            self._note_use(column, [("output", position)])

    def _note_sources(self, node: Plan) -> None:
        for column in node.output if node.op == "Slot" else ():
            self._stored[column.id].add((node, column.fields["name"]))
        for e in (e for e in node.expressions if e.op == "Alias"):
            self._sources[e.id].append(e.args[0])
        for child in node.children if node.op == "Union" else ():
            for column, source in zip(node.output, child.output, strict=False):
                self._sources[column.id].append(source)
        for i, e in enumerate(node.parts.get("projections", ()) if node.output else ()):
            self._sources[node.output[i % len(node.output)].id].append(e)

    def _read_by(self, root: Expr) -> frozenset[_Column]:
        found: set[_Column] = set()
        seen, pending = set[str](), [root]
        while pending:
            for id in {e.id for e in pending.pop().walk() if e.is_column} - seen:
                seen.add(id)
                found |= self._stored[id]
                pending += self._sources[id]
        return frozenset(found)

    def _note_use(self, e: Expr, traits: Iterable[Hashable]) -> None:
        for scan, name in self._columns(e):
            self._scans[scan].update((name, trait) for trait in traits)

    def _of_call(self, e: Expr) -> Traits:
        constants = (repr(node.value) for node in e.walk() if node.is_constant)
        functions = (node.op for node in e.walk() if e.op == "AggregateExpression" and node.args)
        return frozenset((*(name for _, name in self._columns(e)), *constants, *functions))

    def of_scan(self, scan: Plan) -> Traits:
        return frozenset(self._scans[scan])
