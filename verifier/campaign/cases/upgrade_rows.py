"""Rows for comparing two releases: a database that gets through the query, with one column changed at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, zip_longest

from verifier.campaign.cases import upgrade_values
from verifier.campaign.cases.solved_rows import giving_rows
from verifier.campaign.cases.value_flow import Source, ValueFlow
from verifier.ir.case import Column, Database
from verifier.ir.constraints import conforming
from verifier.ir.series import stepped
from verifier.ir.values import Value, zero
from verifier.oracles.job_rows import size_of
from verifier.spark.executor import Executor

_MOST, _FEWEST, _FEW_SCANS = 400, 60, 4
_MOST_BASES, _MOST_PAIRS = 40, 20


def upgrade_rows(executors: Sequence[Executor], databases: Sequence[Database]) -> list[Database]:
    """`executors` are those of the sides that take the query. The first of `databases` to give rows is varied."""
    if not executors or not executors[0].case.tables:
        return []
    variations = _Variations(executors)
    if not variations.values:
        return []
    base, scans = variations.base(databases), executors[0].tree.scans
    by_column = [variations.of_column(base, source) for source in variations.values]
    # Each column has its turn, so that a wide query loses only its least likely values.
    in_turn = chain.from_iterable(zip_longest(variations.of_zeros(base), *by_column))
    most = max(_FEWEST, _MOST * _FEW_SCANS // max(scans, _FEW_SCANS, size_of(base) // _FEW_SCANS))
    return [base, *islice(filter(None, in_turn), most)]


class _Variations:
    def __init__(self, executors: Sequence[Executor]) -> None:
        self._executors, self._tables = executors, executors[0].case.tables
        self._columns: dict[Source, Column] = {(t.name, i): c for t in self._tables for i, c in enumerate(t.columns)}
        self._lineage = ValueFlow(executors[0].tree, self._tables)
        self._parsable: dict[Source, Value] = {}
        found: defaultdict[Source, list[Value]] = defaultdict(list)
        sql = "\n".join([executors[0].case.query, *(view.query for view in executors[0].case.views)])
        for tree in (executor.tree for executor in executors):
            flow = ValueFlow(tree, self._tables)
            for call in dict.fromkeys(tree.nodes()):
                for source in flow.sources(call.args) if (texts := upgrade_values.texts_for(call, sql)) else ():
                    found[source] += (values := upgrade_values.holding(texts, self._columns[source].type))
                    self._parsable = ({source: values[0]} if values else {}) | self._parsable
            for source in flow.sources(tree.nodes()):
                found[source] += upgrade_values.of_type(self._columns[source].type)
        # repr tells the two zeros apart.
        self.values = {source: list({repr(v): v for v in own}.values()) for source, own in found.items() if own}

    def base(self, databases: Sequence[Database]) -> Database:
        """It gives rows on both sides if any does. The solver does not know what a format takes, so that is put in."""
        plain = {table.name: (tuple(zero(column.type) for column in table.columns),) for table in self._tables}
        filled = [*islice(filter(size_of, databases), _MOST_BASES), plain]
        tried = [each for database in filled for each in (self._with(database, self._parsable), database)]
        passing = [set(giving_rows(executor, tried)) for executor in self._executors]
        best = set.intersection(*passing) or set.union(*passing) or {0}
        # A column whose cells are all NULL, as on the empty side of an outer join, shows less.
        return tried[min(best, key=lambda i: (-sum(bool(tried[i].get(name)) for name, _ in self.values), i))]

    def of_column(self, base: Database, source: Source) -> Iterator[Database]:
        """Of several rows, it is not known which gets through, or whether they must differ."""
        for value in self.values[source]:
            in_all, in_first = (self._with(base, {source: value}, everywhere=each) for each in (True, False))
            yield from [in_all] if repr(in_all) == repr(in_first) else [in_all, in_first]

    def of_zeros(self, base: Database) -> Iterator[Database]:
        """Both zeros at once: in two rows, on the two sides of a join, and in two columns."""
        floats = [source for source in self.values if self._columns[source].type.is_floating]
        for source in floats:
            for one, other in ((0.0, -0.0), (-0.0, 0.0)):
                first = self._with(base, {source: one})
                yield self._with_another_row(first, source, other)
                if len(self._lineage.equated(source)) > 1:
                    yield self._with(first, {source: other}, alone=True)
        for left, right in islice(combinations(floats, 2), _MOST_PAIRS):
            yield from (self._with(base, {left: value, right: -value}) for value in (0.0, -0.0))

    def _with(
        self, base: Database, values: Mapping[Source, Value], *, alone: bool = False, everywhere: bool = True
    ) -> Database:
        """The columns that are joined to one change with it. In a key, only the first row's value is replaced."""
        rows = {name: [list(row) for row in own] for name, own in base.items()}
        for source, value in values.items():
            if not rows.get(source[0]):
                continue
            old, type = rows[source[0]][0][source[1]], self._columns[source].type
            in_all = everywhere and not any(map(self._is_key, self._lineage.equated(source)))
            for name, position in [source] if alone else self._lineage.equated(source):
                for row in rows.get(name, ()) if self._columns[name, position].type == type else ():
                    row[position] = value if in_all or repr(row[position]) == repr(old) else row[position]
        return conforming({name: tuple(map(tuple, own)) for name, own in rows.items()}, self._tables)

    def _is_key(self, source: Source) -> bool:
        table = next(table for table in self._tables if table.name == source[0])
        return any(source[1] in map(table.position, key) for key in table.keys)

    def _with_another_row(self, base: Database, source: Source, value: Value) -> Database:
        table = next(table for table in self._tables if table.name == source[0])
        if not (rows := base.get(table.name)):
            return base
        row = list(rows[0])
        for position in {table.position(key[-1]) for key in table.keys}:
            row[position] = stepped(row[position], table.columns[position].type, len(rows))
        row[source[1]] = value
        return conforming({**base, table.name: (*rows, tuple(row))}, self._tables)
