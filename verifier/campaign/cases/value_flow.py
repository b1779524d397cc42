"""Which columns of its tables each of a query's values comes from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from verifier.ir.case import Table
from verifier.ir.trees import Expr, Plan

Source = tuple[str, int]
"""A table's name, and the position of one of its columns."""
_NAMES = ("AttributeReference", "LetRef", "NamedLambdaVariable")


class ValueFlow:
    def __init__(self, tree: Plan, tables: Sequence[Table]) -> None:
        self._scanned: dict[str, Source] = {}
        self._inputs: defaultdict[str, list[str]] = defaultdict(list)
        self._copies: defaultdict[str, list[str]] = defaultdict(list)
        for node in tree.walk():
            self._follow(node, tree)
        for named in (e for e in tree.nodes() if e.op in ("Alias", "Let")):
            self._inputs[named.id] += _ids(named.args[:1])
            self._copies[named.id] += [named.args[0].id] if named.args[0].is_column else []
        for call in tree.nodes():
            for function in (arg for arg in call.args if arg.op == "LambdaFunction"):
                for variable in _ids(function.args[1:]):
                    self._inputs[variable] += _ids(arg for arg in call.args if arg.op != "LambdaFunction")
        self._equated = self._equalities(tree, tables)

    def _follow(self, node: Plan, tree: Plan) -> None:
        if node.op == "Slot":
            self._scanned |= {column.id: (node.fields["table"], i) for i, column in enumerate(node.output)}
            return
        definition = tree.ctes.get(node.fields.get("cteId", ""))
        by_position = (
            [definition] if definition else node.children if node.op in ("Union", "Intersect", "Except") else ()
        )
        for source in by_position:
            for own, given in zip(node.output, source.output, strict=False):
                self._inputs[own.id].append(given.id)
                self._copies[own.id].append(given.id)
        known = {column.id for child in node.children for column in child.output}
        known |= {e.id for e in node.expressions if e.op == "Alias"}
        # What a generator or an Expand makes may come of anything that it reads.
        for made in (column for column in node.output if not by_position and column.id not in known):
            self._inputs[made.id] += _ids(node.expressions)

    def sources(self, values: Iterable[Expr]) -> list[Source]:
        return self._reached(_ids(values), self._inputs)

    def equated(self, source: Source) -> set[Source]:
        """With the columns that a join or a foreign key makes equal to it."""
        return self._equated.get(source, {source})

    def _reached(self, ids: list[str], edges: defaultdict[str, list[str]]) -> list[Source]:
        seen = set(ids)
        for id in ids:
            fresh = [other for other in dict.fromkeys(edges[id]) if other not in seen]
            seen.update(fresh)
            ids += fresh
        return list(dict.fromkeys(self._scanned[id] for id in ids if id in self._scanned))

    def _equalities(self, tree: Plan, tables: Sequence[Table]) -> dict[Source, set[Source]]:
        named = {table.name: table for table in tables}
        groups = [
            {(table.name, table.position(own)), (reference.table, named[reference.table].position(target))}
            for table in tables
            for reference in table.references
            for own, target in zip(reference.columns, reference.targets, strict=True)
            if reference.table in named
        ]
        for node in tree.nodes():
            if node.op in ("EqualTo", "EqualNullSafe", "InSubquery"):
                listed = [column for arg in node.args for plan in arg.plans for column in plan.output]
                groups.append(set(self._reached(_ids([*node.args, *listed]), self._copies)))
        classes: dict[Source, set[Source]] = {}
        for group in groups:
            joined = group.union(*(classes.get(source, ()) for source in group))
            classes |= dict.fromkeys(joined, joined)
        return classes


def _ids(values: Iterable[Expr]) -> list[str]:
    names = (node for value in values for node in value.walk() if node.op in _NAMES)
    return [node.fields.get("id") or node.fields.get("exprId", "") for node in names]
