"""Generate: `explode`, `posexplode` and `inline`, and the generator that Spark writes itself."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import z3

from verifier.ir.trees import Expr, Plan
from verifier.ir.types import INT
from verifier.smt.encode.cells import Cell, NotModelledError
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, implies, no
from verifier.smt.encode.rows import Row
from verifier.smt.prove.bounded.counting import MOST_ROWS
from verifier.smt.prove.bounded.operators.grouping import copy_of
from verifier.smt.prove.bounded.run import Run, TooLargeError

SHORT = "an exploded array or map whose length the query does not show has no more elements than the bound on rows"
EXPLODING = ("Explode", "PosExplode", "Inline")


def generate(run: Run, plan: Plan) -> list[Row]:
    [generator] = plan.parts["generator"]
    if generator.op == "ReplicateRows" and plan.fields["outer"] != "true":
        return _replicate(run, plan, generator)
    if generator.op not in EXPLODING:
        raise NotModelledError(f"the generator {generator.name}")
    if generator.op == "PosExplode" and generator.args[0].type.name == "map":
        raise NotModelledError("the order of a map's entries")
    return [made for row in run.of(plan.children[0]) for made in _explode(run, plan, generator, row)]


def _made(plan: Plan, row: Row, which: Hashable, generated: Sequence[Cell]) -> Row:
    columns = plan.parts.get("generatorOutput", ())
    if [column.type for column in columns] != [cell.type for cell in generated]:
        raise NotModelledError("a generator's columns do not have the types of its values")
    cells = {**row.cells, **{column.id: cell for column, cell in zip(columns, generated, strict=True)}}
    kept = {column.id: cells[column.id] for column in plan.output if column.id in cells}
    return Row(row.origin | {(which, row.origin)}, row.present, kept, row.doubt, (), row.moves)


def _explode(run: Run, plan: Plan, generator: Expr, row: Row) -> list[Row]:
    theory, collection = run.theory, run.value(generator.args[0], row)
    fault, size = collection.fault, theory.size(collection)
    rows = []
    for i in range(_longest(run, collection, row)):
        cells = [cell.with_fault(fault) for cell in _entry(run, generator, collection, i)]
        rows.append(_made(plan, row, i, cells).only_if(all_of(no(fault), no(collection.null), size > i)))
    # One row of NULLs stands for the rows of a collection that raises.
    is_empty = any_of(collection.null, size == 0) if plan.fields["outer"] == "true" else FALSE
    nulls = [theory.null(column.type).with_fault(fault) for column in plan.parts.get("generatorOutput", ())]
    return [*rows, _made(plan, row, "none", nulls).only_if(any_of(fault, is_empty), fault)]


def _entry(run: Run, generator: Expr, collection: Cell, i: int) -> list[Cell]:
    theory, position = run.theory, z3.BitVecVal(i, INT.bits)
    cells = [theory.element(collection, position, part) for part in range(len(collection.type.parts))]
    if generator.op == "Inline":
        [record] = cells
        return [theory.field(record, n).unless(record.null) for n in range(len(record.type.parts))]
    return [Cell(INT, FALSE, position), *cells] if generator.op == "PosExplode" else cells


def _longest(run: Run, collection: Cell, row: Row) -> int:
    """`reach` sees to it that the bound passes each position and size that the plan asks about."""
    known = 0 if run.settled(collection.null) is TRUE else _known_length(run, collection.data)
    if known is not None:
        if known > MOST_ROWS:
            raise TooLargeError
        return known
    # A query with no table would be `proved`, and not `bounded`.
    if run.side.concrete or not run.side.reads_a_table:
        raise NotModelledError("the length of an exploded array or map")
    bound = max(map(len, run.side.tables.values()))
    is_read = all_of(row.present, no(collection.null), no(collection.fault))
    run.theory.assumptions.add(SHORT)
    run.theory.require(implies(is_read, run.theory.size(collection) <= bound))
    return bound


def _known_length(run: Run, data: Term) -> int | None:
    """The most elements, if it is built in the query or given."""
    if z3.is_app_of(data, z3.Z3_OP_ITE):
        yes, otherwise = (_known_length(run, branch) for branch in data.children()[1:])
        return None if yes is None or otherwise is None else max(yes, otherwise)
    return run.theory.lengths.get(data.get_id())


def _replicate(run: Run, plan: Plan, generator: Expr) -> list[Row]:
    """Spark rewrites INTERSECT ALL and EXCEPT ALL to this."""
    rows, output = run.of(plan.children[0]), []
    most = run.most_copies(plan.children[0])
    for row in rows:
        times, *cells = (run.value(arg, row) for arg in generator.args)
        run.side.beyond.append(all_of(row.present, any_of(times.null, times.data > most)))
        copied = {**row.cells, **{c.id: cell for c, cell in zip(plan.parts["generatorOutput"], cells, strict=True)}}
        output += [
            copy_of(row, ("copy", n), copied).only_if(any_of(times.fault, times.data > n), times.fault)
            for n in range(most)
        ]
    return output
