"""What each name in a script stands for, at one point of the script."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from verifier.errors import VerifierError
from verifier.inputs.history import History
from verifier.inputs.parsing.names import Name, dotted, end_alike, folded
from verifier.inputs.parsing.statements import CreateInPipeline, CreateSqlFunction, CreateView, Use
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import Constraint, ForeignKey, Key, TableDefinition, Unreadable
from verifier.ir.case import Case, Database, Reference, Settings, Table, View, merged
from verifier.ir.types import DataType
from verifier.ir.values import Row

_TEMPORARY = ""
"""Opens the key of a temporary view, which hides a table of its name."""
_GLOBAL = "global_temp"


@dataclass(frozen=True)
class InputTable:
    """It may hold any rows. A scratch table stands in for it."""

    scratch: str
    definition: TableDefinition


@dataclass(frozen=True)
class Bound:
    """SQL in which each name is that of a scratch table or view, with all that it reads."""

    sql: str
    tables: tuple[InputTable, ...] = ()
    views: tuple[View, ...] = ()

    @staticmethod
    def over(sql: str, *sources: Bound) -> Bound:
        tables = {table.scratch: table for source in sources for table in source.tables}
        views = dict.fromkeys(view for source in sources for view in source.views)
        return Bound(sql, tuple(tables.values()), tuple(views))


@dataclass(frozen=True)
class WrittenTable:
    """A script has written to it, so its rows are those of a query."""

    definition: TableDefinition
    contents: Bound
    unreadable: str | None = None
    """Why reading it back may not be the same as reading that query."""


@dataclass(frozen=True)
class LazyView:
    """As in Spark, its names are looked up anew whenever it is read."""

    statement: CreateView
    syntax: Syntax
    namespace: Use
    settings: Settings
    as_made: Bound


@dataclass(frozen=True)
class Obscured:
    reason: str


@dataclass(frozen=True)
class SqlFunction:
    """As with a view, the names in its body are looked up anew at each call."""

    statement: CreateSqlFunction
    syntax: Syntax
    namespace: Use
    settings: Settings
    as_made: Bound
    is_built_in: bool
    """Spark has a function of the same name."""


@dataclass(frozen=True)
class Unknown:
    """A value that may be any of its type."""

    name: str
    type: DataType
    read: Bound
    """The expression that gives it."""

    @property
    def about(self) -> str:
        return f"{self.name} is any {self.type.sql}, or NULL"


@dataclass(frozen=True)
class Variable:
    name: str
    type: DataType
    read: Bound
    default: str
    constant: str = ""
    """The value that the script gives it, if that is known."""
    about: str = ""
    """What a proof that reads it assumes."""


Relation = InputTable | WrittenTable | LazyView | Obscured


class ScratchNames:
    """One name for each table, and for each version of a view."""

    def __init__(self) -> None:
        self._given: dict[Hashable, str] = {}

    def copy(self) -> ScratchNames:
        copied = ScratchNames()
        copied._given = dict(self._given)
        return copied

    def of(self, owner: Hashable, name: Name, avoid: Iterable[str] = ()) -> str:
        """Its last part, unless another has that."""
        if owner not in self._given:
            taken, name = {*self._given.values(), *avoid}, folded(name)
            choices = (choice for n in count(2) for choice in (name[-1], "_".join(name), f"{name[-1]}_{n}"))
            self._given[owner] = next(choice for choice in choices if choice not in taken)
        return self._given[owner]

    def __contains__(self, scratch: str) -> bool:
        return scratch in self._given.values()


@dataclass
class Catalog:
    relations: dict[Name, Relation] = field(default_factory=dict)
    """By full name in lower case."""
    rows: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)
    """Tables whose rows came from the user's data files."""
    functions: set[str] = field(default_factory=set)
    """Those that are never called, since they run a program."""
    namespace: Use = field(default_factory=Use)
    settings: Settings = ()
    """Those of SET statements."""
    defaults: Settings = ()
    """Those of the command line, which a SET overrides."""
    variables: Mapping[str, str] = field(default_factory=dict)
    scratch_names: ScratchNames = field(default_factory=ScratchNames)
    made: set[Name] = field(default_factory=set)
    """What one side of a pair creates. Its full name is known, so no other name finds it."""
    history: History = field(default_factory=History)
    sql_functions: dict[Name, SqlFunction | str] = field(default_factory=dict)
    """By key, as relations are. Text says why one cannot be called."""
    declared_variables: dict[str, Variable] = field(default_factory=dict)
    assignments: dict[str, int] = field(default_factory=dict)
    """How often each variable has been given a value."""
    markers: dict[str, Unknown | None] = field(default_factory=dict)
    """As `:name` or `?1`. None until its type is known."""
    given: Mapping[str, str] = field(default_factory=dict)
    """The values of `--var`, which no SET changes."""
    widgets: dict[str, str] = field(default_factory=dict)
    """Each with its default."""
    pipeline: dict[Name, tuple[CreateInPipeline, Use]] = field(default_factory=dict)
    """The materialized views, by key."""

    def copy(self) -> Catalog:
        copied = Catalog(*(copy.copy(value) for value in vars(self).values()))
        return replace(copied, scratch_names=self.scratch_names.copy())

    def beneath(self, defaults: Settings) -> Catalog:
        """A copy with these settings wherever it has none of its own."""
        return replace(self.copy(), defaults=merged(self.defaults, defaults))

    @property
    def effective_settings(self) -> Settings:
        return merged(self.defaults, self.settings)

    def key(self, name: Name, *, temporary: bool = False, namespace: Use | None = None) -> Name:
        """The full name of a table or view that is made under this name."""
        current, name = namespace or self.namespace, folded(name)
        if temporary:
            return name if name[0] == _GLOBAL and name[1:] else (_TEMPORARY, name[-1])
        *catalog, database = current.database or ("default",)
        qualifiers = (*(catalog or [current.catalog or "spark_catalog"]), database)
        full = folded(qualifiers[: max(3 - len(name), 0)]) + name
        full = full[1:] if full[0] == "spark_catalog" else full
        return full[1:] if full[0] == "default" and len(full) == 2 else full

    def find(self, name: Name, *, namespace: Use | None = None, fuller: bool = True) -> Name | None:
        """`orders` finds `sales.orders`, if nothing else could be meant. With `fuller`, so does the reverse."""
        name = self.outside_pipeline(name)
        if len(name) == 1 and (temporary := self.key(name, temporary=True)) in self.relations:
            return temporary
        full = self.key(name, namespace=namespace)
        if full in self.relations:
            return full
        alike = [
            key
            for key in self.relations
            if key[0] not in (_TEMPORARY, _GLOBAL) and key not in self.made
            if end_alike(key, full) and (fuller or len(key) > len(full))
        ]
        if len(alike) > 1:
            raise VerifierError(f"{dotted(name)} could be {' or '.join(map(dotted, alike))}. Say which.")
        return alike[0] if alike else None

    def outside_pipeline(self, name: Name) -> Name:
        """A pipeline calls its own table `t` also `LIVE.t`."""
        is_live = len(name) == 2 and name[0].lower() == "live" and self.key(name) not in self.relations
        own = (self.key(name[1:]), self.key(name[1:], temporary=True)) if is_live else ()
        return name[1:] if any(key in self.pipeline for key in own) else name

    def declare(self, definition: TableDefinition, *, temporary: bool = False) -> InputTable:
        key = self.key(definition.name, temporary=temporary)
        self.drop(key)
        full = key[1:] if key[0] == _TEMPORARY else key
        table = InputTable(
            self.scratch_names.of(key, full), replace(definition, name=(*full[:-1], definition.name[-1]))
        )
        self.relations[key] = table
        return table

    def drop(self, key: Name) -> None:
        if isinstance(gone := self.relations.pop(key, None), InputTable):
            self.rows.pop(gone.scratch, None)
            self.private.discard(gone.scratch)

    def change_references(
        self, key: Name, name: Name | None, lost: Iterable[str] = (), *, doubted: bool = False
    ) -> None:
        """Those to this table now lead to `name`, or go. One to a `lost` column can no longer be read."""

        def changed(constraint: Constraint) -> Iterator[Constraint]:
            if not isinstance(constraint, ForeignKey) or key not in self._targets(constraint):
                yield constraint
            elif not set(lost).isdisjoint(constraint.targets):
                yield Unreadable(columns=constraint.columns, text=constraint.text, name=constraint.name)
            elif name is not None:
                yield replace(constraint, table=name, assumed=constraint.assumed and not doubted)

        for own, table in self.inputs.items():
            constraints = tuple(new for old in table.definition.constraints for new in changed(old))
            if constraints != table.definition.constraints:
                self.relations[own] = replace(table, definition=replace(table.definition, constraints=constraints))

    @property
    def inputs(self) -> dict[Name, InputTable]:
        return {key: table for key, table in self.relations.items() if isinstance(table, InputTable)}

    def _targets(self, reference: ForeignKey) -> list[Name]:
        full = self.key(reference.table, namespace=Use())
        return [full] if full in self.relations else [key for key in self.relations if end_alike(key, full)]

    def linked(self, tables: Iterable[InputTable]) -> list[InputTable]:
        """These tables and those that they refer to. Each reference now names a scratch table and its columns."""
        found, pending = {}, list(tables)
        while pending:
            table = pending.pop(0)
            if table.scratch not in found:
                constraints = [
                    new for old in table.definition.constraints for new in self._resolved(table, old, pending)
                ]
                found[table.scratch] = replace(
                    table, definition=replace(table.definition, constraints=tuple(constraints))
                )
        order = [table.scratch for table in self.inputs.values()]
        return sorted(found.values(), key=lambda t: order.index(t.scratch) if t.scratch in order else len(order))

    def _resolved(self, owner: InputTable, constraint: Constraint, reached: list[InputTable]) -> Iterator[Constraint]:
        if not isinstance(constraint, ForeignKey):
            yield constraint
            return
        keys = self._targets(constraint)
        # An unqualified name may well mean the table beside the owner, but the database's search path decides.
        beside = [key for key in keys if key[:-1] == folded(owner.definition.name[:-1])]
        key = keys[0] if len(keys) == 1 else beside[0] if beside else None
        target = self.relations.get(key or ())
        if not isinstance(target, InputTable):
            if key is None and keys:
                yield Unreadable(columns=constraint.columns, text=constraint.text)
            return
        own, other = owner.definition, target.definition
        primary = [c.columns for c in other.constraints if isinstance(c, Key) and c.primary]
        targets = constraint.targets or next(iter(primary), ())
        if len(targets) != len(constraint.columns):
            yield Unreadable(columns=constraint.columns, text=constraint.text)
            return
        pairs = [(own.column(a), other.column(b)) for a, b in zip(constraint.columns, targets, strict=True)]
        is_sure = len(keys) == 1 and len(keys[0]) >= len(self.key(constraint.table, namespace=Use()))
        pads_alike = all(
            a.declared == b.declared for a, b in pairs if a.stored_type.is_padded or b.stored_type.is_padded
        )
        assumed = constraint.assumed and is_sure and pads_alike and other.loose.isdisjoint(targets)
        reached.append(target)
        yield replace(constraint, table=(target.scratch,), targets=targets, assumed=assumed)

    def case(self, bound: Bound) -> Case:
        """With the settings of SET statements alone."""
        return Case(bound.sql, tuple(map(scratch_table, self.linked(bound.tables))), self.settings, bound.views)

    def database(self, case: Case) -> Database:
        return {table.name: self.rows.get(table.name, ()) for table in case.tables}


def scratch_table(table: InputTable, *, for_proofs: bool = True) -> Table:
    """Of a table that is `linked`. A witness must also obey the keys and references that a proof may not use."""
    constraints = [c for c in table.definition.constraints if c.assumed or not for_proofs]
    keys = sorted((c for c in constraints if isinstance(c, Key)), key=lambda key: not key.primary)
    references = (Reference(c.columns, c.table[0], c.targets) for c in constraints if isinstance(c, ForeignKey))
    return Table(table.scratch, table.definition.columns, tuple(key.columns for key in keys), tuple(references))
