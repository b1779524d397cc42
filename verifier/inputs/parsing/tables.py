"""A table as its DDL defines it, and what ALTER TABLE does to that."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from verifier.errors import VerifierError
from verifier.inputs.parsing.names import Name, dotted
from verifier.ir.case import Column
from verifier.ir.layout import Buckets
from verifier.ir.types import DataType

# These keep a table's columns in the order of its DDL. Spark's own formats put the partition columns last.
_KEEP_THEIR_ORDER = ("delta", "iceberg")


@dataclass(frozen=True, kw_only=True)
class Constraint:
    columns: tuple[str, ...]
    """In lower case."""
    text: str = field(compare=False)
    """As the user wrote it, for messages."""
    name: str | None = field(default=None, compare=False)
    assumed: bool = True
    """False if some rows may break it. Then no proof uses it, though a witness still obeys it."""


@dataclass(frozen=True, kw_only=True)
class Key(Constraint):
    primary: bool = False


@dataclass(frozen=True, kw_only=True)
class ForeignKey(Constraint):
    table: Name
    targets: tuple[str, ...] = ()
    """None for the table's primary key."""


@dataclass(frozen=True, kw_only=True)
class Check(Constraint):
    condition: str
    """Spark SQL, which no row makes false."""


@dataclass(frozen=True, kw_only=True)
class Assumed(Check):
    """It comes from `--assume`, and not from the table's DDL."""


@dataclass(frozen=True, kw_only=True)
class Generated(Constraint):
    column: str
    expression: str


@dataclass(frozen=True, kw_only=True)
class UniqueOn(Constraint):
    """A key on expressions, or on some of the rows."""

    expressions: tuple[str, ...]
    where: str = "true"
    assumed: bool = False


@dataclass(frozen=True, kw_only=True)
class Unreadable(Constraint):
    """No witness can be shown to obey it, unless it has fewer than `fewest_rows` in the table."""

    fewest_rows: int = 1
    assumed: bool = False


@dataclass(frozen=True)
class Storage:
    format: str = ""
    location: tuple[str, ...] = ()
    """Its path and its options."""
    partitions: tuple[str, ...] = ()
    """The columns whose values name folders, in lower case."""
    layout: tuple[str, ...] = ()
    """Buckets, clustering and properties, none of which changes its rows."""
    layout_columns: tuple[str, ...] = ()
    """Those that its buckets or clustering name."""
    options: tuple[tuple[str, str], ...] = ()
    """With their names in lower case."""
    path: str = ""
    has_hidden_partitions: bool = False
    """As by `days(ts)`, which is no column."""
    buckets: Buckets | None = None


@dataclass(frozen=True)
class TableDefinition:
    name: Name = field(compare=False)
    columns: tuple[Column, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    defaults: Mapping[str, str | None] = field(default_factory=dict)
    """By column in lower case. None for one that we cannot compute, as an identity column's."""
    collation: str = ""
    storage: Storage = Storage()
    caveats: Mapping[str, str] = field(default_factory=dict)
    """By column: what a proof assumes, where no type of Spark's holds all its values."""
    loose: frozenset[str] = frozenset()
    """Columns whose strings their own database may hold equal where Spark does not."""
    unenforced: tuple[type[Constraint], ...] = ()
    """The kinds of constraint that its database takes, and does not check."""

    def column(self, name: str) -> Column:
        found = next((column for column in self.columns if column.name.lower() == name.lower()), None)
        if found is None:
            raise VerifierError(f"{dotted(self.name)} has no column {name}.")
        return found

    def has(self, name: str) -> bool:
        return any(column.name.lower() == name.lower() for column in self.columns)

    @property
    def has_partitions_last(self) -> bool:
        names = tuple(column.name.lower() for column in self.columns)
        return names[len(names) - len(self.storage.partitions) :] == self.storage.partitions

    def columns_in(self, sql: str) -> tuple[str, ...]:
        """Those that an expression may read, in any dialect: each whose name stands in it as a word."""
        text = sql.lower().replace("``", "`").replace('""', '"')
        names = (column.name.lower() for column in self.columns)
        return tuple(name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))

    def with_column(
        self, name: str, type: DataType, *, nullable: bool = True, after: str | None = None
    ) -> TableDefinition:
        """It goes last, unless it is to come `after` another, or first for ''."""
        if self.has(name):
            raise VerifierError(f"{dotted(self.name)} has two columns named {name}.")
        column = Column.of(name, self._collated(type), nullable)
        return replace(self, columns=(*self.columns, column)).moved(name, after)

    def _collated(self, type: DataType) -> DataType:
        return type.with_texts(lambda text: replace(text, collation=text.collation or self.collation))

    def moved(self, name: str, after: str | None) -> TableDefinition:
        columns = list(self.columns)
        if after is not None:
            columns.remove(column := self.column(name))
            columns.insert(columns.index(self.column(after)) + 1 if after else 0, column)
        partitions = () if self.storage.format in _KEEP_THEIR_ORDER else self.storage.partitions
        places = {name: place for place, name in enumerate(partitions)}
        return replace(self, columns=tuple(sorted(columns, key=lambda c: places.get(c.name.lower(), -1))))

    def _changed(self, name: str, new: Column) -> TableDefinition:
        old = self.column(name)
        return replace(self, columns=tuple(new if column is old else column for column in self.columns))

    def with_nullability(self, name: str, nullable: bool) -> TableDefinition:
        return self._changed(name, replace(self.column(name), nullable=nullable or Constraint in self.unenforced))

    def with_type(self, name: str, type: DataType) -> TableDefinition:
        old = self.column(name)
        new = Column.of(old.name, self._collated(type), old.nullable)
        if new == old:
            return self
        # A condition may mean something else on the new type.
        return self._changed(name, new)._doubting(c for c in self._on(name) if not isinstance(c, Key | ForeignKey))

    def with_default(self, name: str, default: str | None) -> TableDefinition:
        return replace(self, defaults={**self.defaults, self.column(name).name.lower(): default})

    def without_column(self, name: str) -> TableDefinition:
        gone, touching = self.column(name), self._on(name)
        return replace(
            self,
            columns=tuple(column for column in self.columns if column is not gone),
            constraints=tuple(c for c in self.constraints if c not in touching),
            defaults={column: value for column, value in self.defaults.items() if column != name.lower()},
        )

    def with_column_renamed(self, old: str, new: str) -> TableDefinition:
        def renamed(name: str) -> str:
            return new.lower() if name == old.lower() else name

        def kept(constraint: Constraint) -> Constraint:
            columns = tuple(map(renamed, constraint.columns))
            if columns == constraint.columns or isinstance(constraint, Key | ForeignKey):
                return replace(constraint, columns=columns)
            return Unreadable(columns=columns, text=constraint.text, name=constraint.name)

        return replace(
            self._changed(old, replace(self.column(old), name=new)),
            constraints=tuple(map(kept, self.constraints)),
            defaults={renamed(name): value for name, value in self.defaults.items()},
            caveats={renamed(name): value for name, value in self.caveats.items()},
            loose=frozenset(map(renamed, self.loose)),
            storage=replace(self.storage, partitions=tuple(map(renamed, self.storage.partitions))),
        )

    def with_constraints(self, constraints: Iterable[Constraint]) -> TableDefinition:
        table = self
        for constraint in constraints:
            if missing := next((name for name in constraint.columns if not self.has(name)), None):
                raise VerifierError(
                    f"A constraint of {dotted(self.name)} names {missing}, which is not one of its columns."
                )
            for name in constraint.columns if isinstance(constraint, Key) and constraint.primary else ():
                table = table.with_nullability(name, nullable=False)
            added = replace(constraint, assumed=False) if isinstance(constraint, self.unenforced) else constraint
            table = replace(table, constraints=(*table.constraints, added))
        return table

    def without_constraint(self, name: str, kind: type[Constraint] = Constraint) -> TableDefinition:
        """If none has that name, it may be one that the database gave to any of those with no name."""
        kept = tuple(c for c in self.constraints if not isinstance(c, kind) or (c.name or "").lower() != name.lower())
        if len(kept) < len(self.constraints):
            return replace(self, constraints=kept)
        return self._doubting(c for c in self.constraints if c.name is None and isinstance(c, kind))

    @property
    def sure_keys(self) -> set[tuple[str, ...]]:
        return {c.columns for c in self.constraints if isinstance(c, Key) and c.assumed}

    def has_constraint(self, name: str) -> bool:
        return any((c.name or "").lower() == name.lower() for c in self.constraints)

    def without_index(self, name: str) -> TableDefinition:
        """If none has that name, it may be one that the database gave to a key."""
        if self.has_constraint(name):
            return self.without_constraint(name)
        keys = (c for c in self.constraints if isinstance(c, Key) and c.primary == (name.upper() == "PRIMARY"))
        return self._doubting(key for key in keys if key.name is None or key.primary)

    def with_constraint_renamed(self, old: str, new: str) -> TableDefinition:
        renamed = (replace(c, name=new) if (c.name or "").lower() == old.lower() else c for c in self.constraints)
        return replace(self, constraints=tuple(renamed))

    def not_enforcing(self, kind: type[Constraint]) -> TableDefinition:
        table = replace(self, unenforced=(*self.unenforced, kind))
        return table._doubting(c for c in self.constraints if isinstance(c, kind))

    def _on(self, column: str) -> list[Constraint]:
        return [constraint for constraint in self.constraints if column.lower() in constraint.columns]

    def _doubting(self, doubted: Iterable[Constraint]) -> TableDefinition:
        doubted = list(doubted)
        constraints = (replace(c, assumed=False) if c in doubted else c for c in self.constraints)
        return replace(self, constraints=tuple(constraints))


Change = Callable[[TableDefinition], TableDefinition]
