"""Holds rows to their tables' constraints. Spark evaluates each CHECK and each generated column."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from verifier.commands.prove.task import Task
from verifier.inputs.catalog import scratch_table
from verifier.inputs.inserts import within_length
from verifier.inputs.parsing.tables import (
    Assumed,
    Check,
    Constraint,
    Generated,
    Key,
    TableDefinition,
    UniqueOn,
    Unreadable,
)
from verifier.ir.case import Case, Database, Table
from verifier.ir.constraints import conforming
from verifier.ir.trees import Plan
from verifier.ir.types import BOOLEAN, quoted
from verifier.ir.values import Row
from verifier.smt.encode.constraints import Condition, Constraints
from verifier.smt.encode.order import is_identity
from verifier.spark.errors import RejectedError
from verifier.spark.session import Execution, Setup, Spark

_REPAIRS = 2
_NO_ROWS_OF_THEIR_OWN = ("Project", "SubqueryAlias", "View", "Slot")


@dataclass
class _Group:
    """Constraints on single rows of one table that share columns."""

    table: Table
    constraints: list[Check | Generated]
    columns: list[str]
    case: Case
    handle: str
    matters: bool = True
    """The pair reads one of its columns."""
    fixed: dict[str, Row | None] = field(default_factory=dict)
    """For the values of its columns: those with the generated ones computed, or None if they break a CHECK."""
    valid: list[Row] = field(default_factory=list)

    def values(self, row: Row) -> Row:
        return tuple(row[self.table.position(name)] for name in self.columns)

    def put(self, row: Row, values: Row) -> Row:
        placed = dict(zip(map(self.table.position, self.columns), values, strict=True))
        return tuple(placed.get(i, value) for i, value in enumerate(row))

    @property
    def is_waived(self) -> bool:
        return not self.matters and not self.valid


class Admissible:
    def __init__(self, spark: Spark, new_handle: Callable[[], str], task: Task, setup: Setup) -> None:
        self._setup = setup
        self._spark, self._new_handle, self._settings, self._inputs = (
            spark,
            new_handle,
            task.table_settings,
            task.tables,
        )
        self.tables = task.before.tables
        self.handles: dict[str, tuple[str, Check | Generated]] = {}
        """For each plan that computes a constraint: its table, and the constraint."""
        self._groups: list[_Group] = []
        self._duplicates: list[tuple[Case, str]] = []
        self._unreadable: list[tuple[str, Constraint]] = []
        self._read: Collection[str] = ()
        for table, source in zip(self.tables, task.tables, strict=False):
            self._add(table, source.definition)

    def _plan(self, sql: str, table: Table) -> tuple[Case, str, Plan] | None:
        """None if Spark does not take it."""
        case, handle = (Case(sql, (Table(table.name, table.columns),), self._settings), self._new_handle())
        try:
            tree = self._spark.plan(handle, case, self._setup, optimize=False).value.tree
        except RejectedError:
            return None
        assert tree is not None
        return case, handle, tree

    def _add(self, table: Table, definition: TableDefinition) -> None:
        readable = []
        for constraint in (*definition.constraints, *_implied(definition)):
            if isinstance(constraint, Check | Generated) and self._hold(table, constraint):
                readable.append(constraint)
            elif isinstance(constraint, UniqueOn) and (planned := self._plan(_duplicates(table, constraint), table)):
                self._duplicates.append(planned[:2])
            elif isinstance(constraint, Check | Generated | UniqueOn | Unreadable):
                self._unreadable.append((table.name, constraint))
        for constraints in _connected(readable):
            names = {name for constraint in constraints for name in constraint.columns}
            columns = tuple(c for c in table.columns if c.name.lower() in names) or table.columns[:1]
            planned = self._plan(_fixing(replace(table, columns=columns), constraints), replace(table, columns=columns))
            assert planned is not None
            self._groups.append(_Group(table, constraints, [column.name for column in columns], *planned[:2]))

    def _hold(self, table: Table, constraint: Check | Generated) -> bool:
        sql = constraint.condition if isinstance(constraint, Check) else _computed(table, constraint)
        planned = self._plan(f"SELECT ({sql}) FROM {quoted(table.name)}", table)
        if planned is None or any(node.op not in _NO_ROWS_OF_THEIR_OWN for node in planned[2].walk()):
            return False
        if isinstance(constraint, Check) and planned[2].output[0].type != BOOLEAN:
            return False
        self.handles[planned[1]] = table.name, constraint
        return True

    def focus(self, read: Collection[str]) -> None:
        """`read` has the names of the columns that the pair reads."""
        read = {name.lower() for name in read}
        for group in self._groups:
            is_assumed = any(isinstance(constraint, Assumed) for constraint in group.constraints)
            group.matters = is_assumed or any(name.lower() in read for name in group.columns)
        self._read = read | {name.lower() for group in self._groups if group.matters for name in group.columns}

    def for_proofs(self, trees: Sequence[Plan], *, everything: bool = False) -> Constraints:
        """`trees` are those of `handles`."""
        wanted = [c for group in self._groups if group.matters or everything for c in group.constraints]
        conditions: dict[str, list[Condition]] = {}
        for (name, constraint), tree in zip(self.handles.values(), trees, strict=True):
            [root], table = tree.expressions, next(table for table in self.tables if table.name == name)
            # What held of the clock when a row was written need not hold now.
            is_lasting = not root.is_nondeterministic and all(e.op != "Clock" for e in root.walk())
            if constraint.assumed and is_lasting and constraint in wanted:
                own = (
                    table.columns[table.position(constraint.column)].name if isinstance(constraint, Generated) else None
                )
                conditions.setdefault(name, []).append(Condition(root, own, not isinstance(constraint, Assumed)))
        return Constraints(tuple(map(scratch_table, self._inputs)), conditions)

    def admitted(self, databases: Sequence[Database], *, repair: bool = True) -> list[Database]:
        """Those that obey every constraint that can be read, once their generated columns are computed.

        With `repair`, values that break a CHECK give way to some that do not, and rows that still break one go.
        """
        current = [conforming(database, self.tables) for database in databases]
        for _ in range(_REPAIRS if self._groups else 0):
            self._evaluate(current)
            current = [conforming(self._mended(database, repair=repair), self.tables) for database in current]
        self._evaluate(current)
        current = [db for db in current if repr(self._mended(db, repair=False, drop=True)) == repr(dict(db))]
        for case, handle in self._duplicates if current else ():
            [run] = self._spark.run(case, [Execution(handle)], current).value
            current = [
                db for db, found in zip(current, run.outcomes, strict=True) if not found.error and not found.rows
            ]
        return current

    def _evaluate(self, databases: Sequence[Database]) -> None:
        for group in self._groups:
            rows = (group.values(row) for database in databases for row in database[group.table.name])
            fresh = {repr(values): values for values in rows if repr(values) not in group.fixed}
            if fresh:
                singly = [{group.table.name: (values,)} for values in fresh.values()]
                [run] = self._spark.run(group.case, [Execution(group.handle)], singly).value
                found = [None if outcome.error or not outcome.rows else outcome.rows[0] for outcome in run.outcomes]
                group.fixed.update(zip(fresh, found, strict=True))
                group.valid += [values for values in found if values is not None]

    def _mended(self, database: Database, *, repair: bool, drop: bool = False) -> Database:
        mended = dict(database)
        for group in (group for group in self._groups if not group.is_waived):
            rows = []
            for i, row in enumerate(mended[group.table.name]):
                values = group.fixed[repr(group.values(row))]
                if values is None and repair and group.valid:
                    values = group.valid[(i + len(repr(row))) % len(group.valid)]
                if values is not None or not (repair or drop):
                    rows.append(row if values is None else group.put(row, values))
            mended[group.table.name] = tuple(rows)
        return mended

    @property
    def generated_positions(self) -> set[tuple[str, int]]:
        generated = ((g.table, c) for g in self._groups for c in g.constraints if isinstance(c, Generated))
        return {(table.name, table.position(constraint.column)) for table, constraint in generated}

    @property
    def all_have_valid_rows(self) -> bool:
        return all(group.valid for group in self._groups)

    def unchecked(self, database: Database) -> tuple[list[str], list[str]]:
        """The constraints that these rows may break: those on columns that the pair reads, and the others."""
        at_stake = [c for table, c in self._unreadable if len(database.get(table, ())) >= _fewest_rows(c)]
        mattering = [c for c in at_stake if not c.columns or any(name in self._read for name in c.columns)]
        waived = [c for g in self._groups if g.is_waived and database.get(g.table.name) for c in g.constraints]
        return [c.text for c in mattering], [c.text for c in (*at_stake, *waived) if c not in mattering]


def _fewest_rows(constraint: Constraint) -> int:
    """That can break it."""
    return constraint.fewest_rows if isinstance(constraint, Unreadable) else 1 + isinstance(constraint, UniqueOn)


def _implied(table: TableDefinition) -> Iterator[Constraint]:
    """What a table's rows obey, though its DDL does not say so, or not in a way that Python can check."""
    for name in (name for name in table.storage.partitions if table.column(name).type.is_text):
        text = f"the partition column {name} is never ''"
        yield Check(columns=(name,), text=text, condition=f"{quoted(name)} <> ''", assumed=False)
    for key in (constraint for constraint in table.constraints if isinstance(constraint, Key)):
        if not all(is_identity(table.column(name).type) for name in key.columns):
            yield UniqueOn(columns=key.columns, text=key.text, expressions=tuple(map(quoted, key.columns)))


def _connected(constraints: Sequence[Check | Generated]) -> list[list[Check | Generated]]:
    groups: list[list[Check | Generated]] = []
    for constraint in constraints:
        touching = [group for group in groups if any({*c.columns} & {*constraint.columns} for c in group)]
        groups = [*(g for g in groups if g not in touching), [*(c for group in touching for c in group), constraint]]
    return groups


def _computed(table: Table, generated: Generated) -> str:
    column = table.columns[table.position(generated.column)]
    return within_length(f"CAST(({generated.expression}) AS {column.type.sql})", column.stored_type)


def _fixing(table: Table, constraints: Sequence[Check | Generated]) -> str:
    computed = {c.column: f"{_computed(table, c)} AS " for c in constraints if isinstance(c, Generated)}
    columns = ", ".join(computed.get(c.name.lower(), "") + quoted(c.name) for c in table.columns)
    tests = " AND ".join(f"coalesce(({c.condition}), true)" for c in constraints if isinstance(c, Check)) or "true"
    return f"SELECT * FROM (SELECT {columns} FROM {quoted(table.name)}) AS {quoted(table.name)} WHERE {tests}"


def _duplicates(table: Table, unique: UniqueOn) -> str:
    filled = " AND ".join(f"({sql}) IS NOT NULL" for sql in unique.expressions)
    return (
        f"SELECT count(*) FROM {quoted(table.name)} WHERE ({unique.where}) AND {filled} "
        f"GROUP BY {', '.join(unique.expressions)} HAVING count(*) > 1"
    )
