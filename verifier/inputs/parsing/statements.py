"""What a statement does, whichever dialect it came in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from verifier.errors import VerifierError
from verifier.inputs.parsing.names import Name
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import Change, Storage, TableDefinition
from verifier.ir.types import quoted


class NotUnderstoodError(VerifierError):
    """It may be valid SQL, but we cannot say what it does."""


class DoesNotAnalyzeError(VerifierError):
    """Spark refuses it, though it might not under other settings."""

    def __init__(self, reason: str, error_class: str, side: str = "") -> None:
        super().__init__(f"In {side}: {reason}" if side else reason)
        self.reason, self.error_class, self.side = reason, error_class, side
        self.query: str | None = None
        """As it reads the scratch tables, if it got that far."""

    def __reduce__(self) -> tuple[object, ...]:
        return DoesNotAnalyzeError, (self.reason, self.error_class, self.side)


class Mode(StrEnum):
    """What a CREATE does to a table or view that is there already."""

    CREATE = "CREATE"
    REPLACE = "CREATE OR REPLACE"
    IF_ABSENT = "CREATE IF NOT EXISTS"


class Statement:
    pass


@dataclass(frozen=True)
class Select(Statement):
    syntax: Syntax


@dataclass(frozen=True)
class CreateTable(Statement):
    definition: TableDefinition
    mode: Mode = Mode.CREATE


@dataclass(frozen=True)
class ViewOfFiles(CreateTable):
    """A temporary view over a folder of the warehouse. A case file reads a table through V2 so."""

    owner: str = ""
    """The table whose folder it is."""


@dataclass(frozen=True)
class CreateTableLike(Statement):
    name: Name
    source: Name
    mode: Mode
    storage: Storage


@dataclass(frozen=True)
class CreateTableAs(Statement):
    definition: TableDefinition
    """With no columns."""
    query: str
    mode: Mode


@dataclass(frozen=True)
class CreateView(Statement):
    name: Name
    query: str
    columns: tuple[str, ...] = ()
    mode: Mode = Mode.CREATE
    temporary: bool = False
    cached: bool = False
    alters: bool = False
    """ALTER VIEW, which means whichever view has that name."""


@dataclass(frozen=True)
class Cache(Statement):
    name: Name


@dataclass(frozen=True)
class Insert(Statement):
    name: Name | None
    """None for a directory."""
    query: str
    head: str
    """Its own words, without the query."""
    overwrite: bool
    columns: tuple[str, ...] = ()
    by_name: bool = False
    partitions: Mapping[str, str] = field(default_factory=dict)
    """The SQL constant of each partition column that has one."""
    partition_clause: tuple[str, ...] = ()
    """All the columns that PARTITION names, as it spells and orders them."""
    path: str = ""
    """Of the directory."""
    unusual: str | None = None
    """A clause that decides, in a way that we do not follow, which rows are written or replaced."""


@dataclass(frozen=True)
class Truncate(Statement):
    name: Name


@dataclass(frozen=True)
class Drop(Statement):
    name: Name
    if_exists: bool = False
    is_view: bool = False


@dataclass(frozen=True)
class DropIndex(Statement):
    name: str
    table: Name = ()


@dataclass(frozen=True)
class Several(Statement):
    statements: Sequence[Statement]


@dataclass(frozen=True)
class Alter(Statement):
    name: Name
    changes: Sequence[Change]


@dataclass(frozen=True)
class Rename(Statement):
    name: Name
    new_name: Name


@dataclass(frozen=True)
class Obscure(Statement):
    """It does something that we do not understand to these tables or views, and to nothing else."""

    names: tuple[Name, ...]
    reason: str


@dataclass(frozen=True)
class CreateFunction(Statement):
    """Unless it is a plain SQL function, nothing ever calls it."""

    name: str


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    default: str | None = None


@dataclass(frozen=True)
class CreateSqlFunction(CreateFunction):
    """The one kind that is called."""

    full_name: Name
    parameters: tuple[Parameter, ...]
    returns: str
    """Its RETURNS clause and its characteristics."""
    body: str
    """As a query, even if it is an expression."""
    is_table: bool
    temporary: bool
    mode: Mode

    @property
    def signature(self) -> str:
        """All that stands between its name and RETURN, without comments."""
        parameters = (f"{quoted(p.name)} {p.type}{f' DEFAULT {p.default}' * bool(p.default)}" for p in self.parameters)
        return f"({', '.join(parameters)}) {self.returns}".strip()


@dataclass(frozen=True)
class DropFunction(Statement):
    name: Name
    if_exists: bool
    temporary: bool


@dataclass(frozen=True)
class DeclareVariables(Statement):
    names: tuple[Name, ...]
    type: str | None
    default: str
    replaces: bool


@dataclass(frozen=True)
class SetVariables(Statement):
    """To an expression each, or to the one row of a query."""

    names: tuple[Name, ...]
    values: tuple[str, ...] = ()
    query: str = ""


@dataclass(frozen=True)
class DropVariable(Statement):
    name: Name
    if_exists: bool


@dataclass(frozen=True)
class CreateWidget(Statement):
    name: str
    default: str | None
    """None removes it."""


@dataclass(frozen=True)
class CreateInPipeline(Statement):
    """A materialized view, or a pipeline's live table or view."""

    statement: CreateTableAs | CreateView
    declared: TableDefinition | None
    """The columns that it lists with their types."""
    assumptions: tuple[str, ...]


@dataclass(frozen=True)
class Set(Statement):
    key: str
    value: str
    assumption: str = ""
    """What the value rests on, if Spark takes it from the machine."""


@dataclass(frozen=True)
class Reset(Statement):
    key: str | None


@dataclass(frozen=True)
class Use(Statement):
    database: Name = ()
    catalog: str | None = None


@dataclass(frozen=True)
class Harmless(Statement):
    """It changes no table's columns or rows, and no query's answer."""

    table: Name = ()
    """One without which it fails."""


@dataclass(frozen=True)
class Analyze(Harmless):
    columns: tuple[str, ...] | None = ()
    """Those whose statistics it computes. None for all."""


@dataclass(frozen=True)
class Uncache(Harmless):
    name: Name = ()
    """Empty for every cache."""


@dataclass(frozen=True)
class Other(Statement):
    what: str
    has_query: bool = False
    keeps_definitions: bool = False
    """It changes rows or variables at most."""


@dataclass(frozen=True)
class DropNamespace(Other):
    what: str = "DROP SCHEMA"
    keeps_definitions: bool = True
    name: Name = ()


@dataclass(frozen=True)
class Refresh(Other):
    what: str = "REFRESH MATERIALIZED VIEW"
    keeps_definitions: bool = True
    name: Name = ()


class Branch(StrEnum):
    """The rows that a clause of a MERGE is about."""

    MATCHED = "matched"
    NOT_MATCHED = "inserted"
    NOT_MATCHED_BY_SOURCE = "unmatched"


Assignments = tuple[tuple[Name, str], ...]


@dataclass(frozen=True)
class Action:
    branch: Branch
    verb: str
    condition: str | None
    assignments: Assignments | None
    """None for `*`."""


@dataclass(frozen=True)
class Aliased:
    sql: str = ""
    """As it would stand after FROM."""
    qualifier: str = ""


@dataclass(frozen=True, kw_only=True)
class ChangeRows(Other):
    """A MERGE. An UPDATE or a DELETE is one with no source, which therefore matches no row."""

    keeps_definitions: bool = True
    name: Name
    ctes: str
    target: Aliased
    actions: tuple[Action, ...]
    source: Aliased | None = None
    on: str = ""
    evolves: bool = False


def target_of(statement: Statement) -> Name | None:
    """The table or view whose rows it decides."""
    match statement:
        case CreateTableAs(definition):
            return definition.name
        case CreateView(name) | Insert(name) | Truncate(name) | ChangeRows(name=name):
            return name
        case CreateInPipeline(made):
            return target_of(made)
    return None
