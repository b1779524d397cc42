"""What `diff` knows of a project, whichever way it is kept."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing.names import Name
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.tables import Constraint
from verifier.inputs.parsing.text import tokens
from verifier.ir.types import quoted

Columns = tuple[tuple[str, str], ...]
"""Names, each with a type as text."""


class Form(Enum):
    QUERY = auto()
    """A file of one query. The order of its rows counts, and other files may read it by the file's name."""
    TABLE = auto()
    """A query that fills a table."""
    VIEW = auto()
    KEPT = auto()
    """A query whose rows go into a table that keeps those of earlier runs."""
    SCRIPT = auto()
    """Statements that leave the model's table or view."""
    OTHER_SQL = auto()
    """A script that is compared as a whole, and leaves nothing for others to read."""
    DECLARED = auto()
    """A table of which only the DDL is known."""
    OPAQUE = auto()
    """It has no SQL that can be compared, as a seed or a Python model."""

    @property
    def is_query(self) -> bool:
        return self in (Form.QUERY, Form.TABLE, Form.VIEW, Form.KEPT)


@dataclass(frozen=True)
class Model:
    name: str
    table: Name
    """Its key in the project, and in a catalog."""
    path: str
    form: Form
    sql: str = ""
    reads: frozenset[Name] = frozenset()
    uncompared: Mapping[str, object] = field(default_factory=dict)
    """All else that decides what it holds, by what a message calls it. If one differs, the model is unknown."""
    steering: frozenset[str] | None = frozenset()
    """The columns that decide which rows its table keeps, beyond what the SQL says. None if any may."""
    assumptions: tuple[str, ...] = ()
    obstacle: str | None = None
    """Why its two versions cannot be compared."""
    reads_anything: bool = False
    """It computes the name of a table."""
    written_beside: frozenset[Name] = frozenset()
    """The models that its script leaves."""
    disturbs: bool = False
    """It does more than make a table of its own, so adding it may change others."""
    is_view: bool = False
    unseen: str = ""
    """Templates that run with it, and are not in its SQL."""
    is_inlined: bool = False
    """No table of it exists. Its readers hold its SQL."""
    added_columns: Columns = ()
    """Those that its table has after the query's."""

    @property
    def script(self) -> str:
        """As it is compared."""
        return self._creating("TABLE") if self.form.is_query and self.form is not Form.QUERY else self.sql

    @property
    def creation(self) -> str | None:
        """What gives its readers their rows. None if those may be any."""
        if self.form in (Form.QUERY, Form.TABLE, Form.VIEW):
            return self._creating("VIEW" if self.form is Form.VIEW else "TABLE")
        return self.sql if self.form is Form.SCRIPT else None

    def _creating(self, kind: str) -> str:
        """On the query's first line, so that an error names the right one."""
        return f"CREATE {kind} {'.'.join(map(quoted, self.table))} AS {as_script(self.sql)}"

    def has_sql_of(self, other: Model) -> bool:
        return self.sql == other.sql or words_of(self.sql) == words_of(other.sql)


def words_of(sql: str) -> list[str]:
    """Without comments and layout. The lexer cuts a number or `>=` apart, so a blank within one must stay."""
    words, end = list[str](), 0
    try:
        if as_script(sql) != sql:
            return [sql]  # A notebook keeps code in its comments.
        for token in tokens(sql):
            is_apart = bool(words) and token.start() > end and not {words[-1], token[0]} & {"(", ")", ",", ";"}
            words += [" ", token[0]] if is_apart else [token[0]]
            end = token.end()
    except VerifierError:
        return [sql]
    # The value of a SET is its text, blanks and all.
    return [sql] if any(word.upper() == "SET" for word in words) else words


@dataclass(frozen=True)
class SourceTest:
    text: str
    """What it says of the table, as an assumption."""
    constraint: Constraint | None = None
    not_null: str | None = None


@dataclass(frozen=True)
class Table:
    """What a project says of a table without any DDL."""

    measured: Columns = ()
    """As the warehouse has them."""
    declared: Columns = ()
    tests: tuple[SourceTest, ...] = ()


@dataclass(frozen=True)
class Project:
    models: Mapping[Name, Model]
    catalog: Catalog
    """With `--schema`, and the project's own DDL."""
    tables: Mapping[Name, Table] = field(default_factory=dict)
    remedy: str = "Add its CREATE TABLE to the folder, or give it with --schema."
    """For a table whose columns are not known."""
