"""The scratch tables and views that stand in for a user's own."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field

from verifier.inputs.ddl import linked
from verifier.inputs.syntax import Name, Syntax, name_of
from verifier.ir.case import Case, Database, Settings, Table, merged
from verifier.ir.types import quoted
from verifier.ir.values import Row


@dataclass
class Catalog:
    tables: dict[str, Table] = field(default_factory=dict)
    rows: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    views: dict[str, tuple[str, set[str]]] = field(default_factory=dict)
    """Each view's statement, and the scratch names that it reads."""
    private: set[str] = field(default_factory=set)
    """Tables whose rows came from the user's data files."""
    settings: Settings = ()
    _scratch: dict[Name, str] = field(default_factory=dict)

    def copy(self) -> Catalog:
        return Catalog(*(copy.copy(value) for value in vars(self).values()))

    def beneath(self, defaults: Settings) -> Catalog:
        """A copy with these settings wherever it has none of its own."""
        copied = self.copy()
        copied.settings = merged(defaults, self.settings)
        return copied

    def claim(self, name: Name) -> str:
        """The scratch name for a new table or view: its last part, unless another has that."""
        if name not in self._scratch:
            self._scratch[name] = name[-1] if name[-1] not in self._scratch.values() else "_".join(name)
        scratch = self._scratch[name]
        self.drop(scratch)
        return scratch

    def drop(self, scratch: str) -> None:
        for store in (self.tables, self.rows, self.views):
            store.pop(scratch, None)
        self.private.discard(scratch)

    def find(self, name: Name) -> str | None:
        """`sales.orders` finds `main.sales.orders`, and the reverse, if nothing else could be meant."""
        live = {
            known: scratch
            for known, scratch in self._scratch.items()
            if scratch in self.tables or scratch in self.views
        }
        if name in live:
            return live[name]
        alike = [scratch for known, scratch in live.items() if name and known[-len(name) :] == name[-len(known) :]]
        return alike[0] if len(alike) == 1 else None

    def localized(self, syntax: Syntax) -> tuple[str, set[str]]:
        """The query with scratch names, and the names that it reads."""
        changes, read, qualifiers = [], set(), {}
        for relation in (span for span in syntax.spans if span.label in ("TableName", "Table")):
            reference = syntax.first("identifierReference", "multipartIdentifier", within=relation)
            name = name_of(syntax.text(reference)) if reference else ()
            if reference is None or (scratch := self.find(name)) is None:
                continue
            read.add(scratch)
            if name != (scratch,):
                aliased = scratch == name[-1] or relation.end > reference.end or relation.label == "Table"
                changes.append((reference, quoted(scratch) + ("" if aliased else f" AS {quoted(name[-1])}")))
                qualifiers.update({name[-length:]: name[-1] for length in range(2, len(name) + 1)})
        for span in syntax.spans if qualifiers else ():
            if span.label == "Dereference" and (short := qualifiers.get(name_of(syntax.text(span)))):
                changes.append((span, quoted(short)))
        return syntax.edited(changes), read

    def case(self, query: str, read: set[str]) -> Case:
        """The query with just the tables and views that it needs, and the tables that those refer to."""
        needed, tables = set(read), linked(list(self.tables.values()))
        while True:
            more = {name for view in needed & self.views.keys() for name in self.views[view][1]}
            more |= {ref.table for table in tables if table.name in needed for ref in table.references}
            if more <= needed:
                break
            needed |= more
        views = tuple(sql for name, (sql, _) in self.views.items() if name in needed)
        return Case(query, tuple(table for table in tables if table.name in needed), self.settings, views)

    def database(self, case: Case) -> Database:
        return {table.name: self.rows.get(table.name, ()) for table in case.tables}
