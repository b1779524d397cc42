"""A table of any size: each column is an unknown function of a row's identity."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from verifier.ir.case import Table
from verifier.ir.trees import Expr, Plan
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import FALSE, Term, all_of, implies, no, same
from verifier.smt.encode.order import equal, is_identity
from verifier.smt.encode.rows import Row, ids_read
from verifier.smt.encode.theory import Theory
from verifier.smt.prove.any_size.binding import Fresh, Pick
from verifier.smt.prove.bounded.tables import CONSTRAINTS


@dataclass(frozen=True)
class Opaque:
    """What is known of a subplan that stands as a table."""

    may_raise: bool = True
    has_doubt: bool = True
    faulty: frozenset[int] | None = None
    """The columns that may hold an error. None for all."""
    is_single: bool = False
    """It has at most one row."""


class Tables:
    def __init__(
        self, theory: Theory, constraints: Constraints, opaque: Mapping[str, Opaque], plans: Sequence[Plan]
    ) -> None:
        self.theory, self._constraints, self._opaque = theory, constraints, opaque
        self._declared = {table.name: table for table in constraints.tables}
        self._scanned = {node.fields["table"]: node.output for p in plans for node in p.walk() if node.op == "Slot"}
        self._read = ids_read(*plans)
        self._cells: dict[Hashable, Cell] = {}
        self._stored: dict[Hashable, Term] = {}

    def may_raise(self, table: str) -> Term:
        return self.theory.flag((table, "raises")) if table in self._opaque and self._opaque[table].may_raise else FALSE

    def is_single(self, table: str) -> bool:
        return table in self._opaque and self._opaque[table].is_single

    def row(self, scan: Plan, pick: Pick) -> Row:
        table = scan.fields["table"]
        cells = {c.id: self._cell(table, i, c, pick.row) for i, c in enumerate(scan.output) if c.id in self._read}
        has_doubt = table in self._opaque and self._opaque[table].has_doubt
        doubt = self.theory.flag((table, "doubt"), [pick.row]) if has_doubt else FALSE
        return Row(frozenset(), all_of(pick.is_used, self._is_stored(table, pick.row)), cells, doubt)

    def _cell(self, table: str, position: int, column: Expr, row: Term) -> Cell:
        if (key := (table, position, row.get_id())) not in self._cells:
            cell = self.theory.unknown(key[:2], [row], column.type, nullable=column.fields["nullable"] == "true")
            opaque = self._opaque.get(table)
            is_faulty = opaque is not None and (opaque.faulty is None or position in opaque.faulty)
            self._cells[key] = cell.with_fault(self.theory.flag((*key[:2], "fault"), [row])) if is_faulty else cell
        return self._cells[key]

    def _named(self, table: str, names: Sequence[str], row: Term) -> list[Cell]:
        columns = self._scanned[table]
        positions = {column.fields["name"].lower(): i for i, column in enumerate(columns)}
        return [self._cell(table, i, columns[i], row) for i in (positions[name.lower()] for name in names)]

    def _is_stored(self, table: str, row: Term) -> Term:
        """Whether the table has this row. If so, the row obeys its constraints."""
        if (key := (table, row.get_id())) not in self._stored:
            theory = self.theory
            self._stored[key] = stored = theory.flag((table, "has"), [row])
            if table in self._opaque:
                keys: Sequence[Sequence[str]] = [()] * self._opaque[table].is_single
            else:
                keys = self._declared[table].keys if table in self._declared else ()
                checked = [
                    c.fields["name"] for c in self._scanned[table] if c.fields["name"] in self._constraints.columns
                ]
                cells = dict(zip(checked, self._named(table, checked, row), strict=True))
                self._constraints.require(theory, table, stored, cells)
                theory.assumptions.update([CONSTRAINTS] * bool(keys))
            for names in keys:
                # The key tells which row it is.
                values = self._named(table, names, row)
                found = theory.apply((table, tuple(names)), [value.data for value in values], row.sort())
                theory.require(implies(all_of(stored, *(no(value.null) for value in values)), same(row, found)))
        return self._stored[key]

    def add_parents(self, binding: Fresh) -> None:
        for pick in binding.picks:
            binding.parents += self._parents(pick, ())

    def _parents(self, pick: Pick, seen: tuple[Table, ...]) -> list[Pick]:
        table = self._declared.get(pick.table) if isinstance(pick.table, str) else None
        if table is None or table in seen:
            return []
        found = []
        for reference in (reference for reference in table.references if reference.table in self._scanned):
            parent = self.theory.apply((table.name, reference), [pick.row], pick.row.sort())
            own, targets = (
                self._named(table.name, reference.columns, pick.row),
                self._named(reference.table, reference.targets, parent),
            )
            if all(a.type == b.type and is_identity(a.type) for a, b in zip(own, targets, strict=True)):
                points = all_of(self._is_stored(table.name, pick.row), *(no(cell.null) for cell in own))
                matches = (all_of(no(b.null), equal(self.theory, a, b)) for a, b in zip(own, targets, strict=True))
                self.theory.require(implies(points, all_of(self._is_stored(reference.table, parent), *matches)))
                self.theory.assumptions.add(CONSTRAINTS)
                found.append(Pick(reference.table, parent, pick.is_used))
                found += self._parents(found[-1], (*seen, table))
        return found
