"""The tables that a plan reads: symbolic ones within their constraints, or given ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import TypeAlias

from verifier.ir.case import Column, Database, Reference, Table
from verifier.ir.trees import Plan, column
from verifier.smt.encode.cells import Cell
from verifier.smt.encode.constraints import Constraints
from verifier.smt.encode.logic import TRUE, Term, all_of, any_of, implies, no
from verifier.smt.encode.order import equal
from verifier.smt.encode.rows import names_read, unread
from verifier.smt.encode.theory import Theory

Stored: TypeAlias = Mapping[str, Sequence[tuple[Term, Sequence[Cell]]]]

CONSTRAINTS = "the tables obey their keys and references"


def scanned_by(plans: Sequence[Plan]) -> dict[str, Table]:
    slots = {node.fields["table"]: node.output for plan in plans for node in plan.walk() if node.op == "Slot"}
    return {
        name: Table(name, tuple(Column(c.fields["name"], c.type, c.fields["nullable"] == "true") for c in output))
        for name, output in slots.items()
    }


def given(theory: Theory, plan: Plan, database: Database) -> Stored:
    return {
        name: [
            (TRUE, [theory.constant(value, c.type) for value, c in zip(row, table.columns, strict=True)])
            for row in database.get(name, ())
        ]
        for name, table in scanned_by([plan]).items()
    }


def rows_of(stored: Stored) -> list[tuple[str, Term, Sequence[Cell]]]:
    return [(name, present, cells) for name, rows in stored.items() for present, cells in rows]


def symbolic(theory: Theory, plans: Sequence[Plan], constraints: Constraints, size: int) -> Stored:
    """With the tables that only references lead to."""
    declared = constraints.tables
    tables = scanned_by(plans) | {table.name: table for table in declared}
    linked = [(*ref.columns, *ref.targets) for table in declared for ref in table.references]
    keys = [key for table in declared for key in table.keys]
    needed = {name.lower() for names in (names_read(*plans), constraints.columns, *linked, *keys) for name in names}

    def cell(table: Table, row: int, c: Column) -> Cell:
        if c.name.lower() in needed:
            return theory.unknown((table.name, row, c.name), [], c.type, nullable=c.nullable)
        return unread(theory, column(c.name, c.type, nullable=c.nullable))

    stored = {
        name: [(theory.flag((name, row)), [cell(table, row, c) for c in table.columns]) for row in range(size)]
        for name, table in tables.items()
    }
    for name, rows in stored.items():
        theory.require(all_of(*(implies(later, earlier) for (earlier, _), (later, _) in pairwise(rows))))
        for present, cells in rows:
            columns = zip(tables[name].columns, cells, strict=True)
            constraints.require(theory, name, present, {c.name: v for c, v in columns if c.name.lower() in needed})
    for fact in (fact for table in declared for fact in _constraints(theory, table, tables, stored)):
        theory.assumptions.add(CONSTRAINTS)
        theory.require(fact)
    return stored


def _constraints(theory: Theory, table: Table, tables: Mapping[str, Table], stored: Stored) -> Iterator[Term]:
    def filled(source: Table, names: Sequence[str]) -> list[tuple[Term, list[Cell]]]:
        rows = [(there, [cells[source.position(name)] for name in names]) for there, cells in stored[source.name]]
        return [(all_of(there, *(no(cell.null) for cell in cells)), cells) for there, cells in rows]

    def match(one: Sequence[Cell], other: Sequence[Cell]) -> Term:
        return all_of(*(equal(theory, a, b) for a, b in zip(one, other, strict=True)))

    for key in table.keys:
        for (first, one), (second, other) in combinations(filled(table, key), 2):
            yield no(all_of(first, second, match(one, other)))
    for ref in (ref for ref in table.references if _is_comparable(table, ref, tables)):
        targets = filled(tables[ref.table], ref.targets)
        for there, cells in filled(table, ref.columns):
            yield implies(there, any_of(*(all_of(found, match(cells, target)) for found, target in targets)))


def _is_comparable(table: Table, ref: Reference, tables: Mapping[str, Table]) -> bool:
    def types(source: Table, names: Sequence[str]) -> list[object]:
        return [source.columns[source.position(name)].type for name in names]

    return ref.table in tables and types(table, ref.columns) == types(tables[ref.table], ref.targets)
