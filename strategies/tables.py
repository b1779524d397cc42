"""The tables of a generated query. A generator knows them by their roles: `t`, `u` and `v`."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Sequence
from random import Random

from verifier.ir import types
from verifier.ir.case import Column, Table
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.strategies.relations import Scan
from verifier.strategies.terms import Node, Term, reference

_NAMES = {
    BOOLEAN: "pq", INT: "abc", BIGINT: "lm", DOUBLE: "de", STRING: "sv", types.TINYINT: "yz", types.SMALLINT: "hj",
    types.FLOAT: "fg", types.DECIMALS[0]: "nk", types.DECIMALS[1]: "wx", types.DATE: ("dt", "du"),
    types.TIMESTAMP: ("ts", "tt"), types.LOWERCASE_STRING: ("cs", "ct"), types.INT_ARRAY: ("xs", "ys"),
    types.INT_MAP: ("mp",), types.PAIR: ("st", "su"), types.BINARY: ("bs", "bt"),
}  # fmt: skip


def column_names(type: DataType) -> Sequence[str]:
    return _NAMES.get(type) or (f"o{zlib.crc32(type.sql.encode()) % 997}0",)


class InventedTables:
    """They gain a column whenever a query wants one. Names differ between tables, so none needs a qualifier."""

    types: Sequence[DataType] = ()
    key_type = INT
    names: Collection[str] = ()
    """Those that an alias must not take."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._columns: dict[str, Column] = {}

    def has(self, role: str, type: DataType) -> bool:
        return True

    def column(self, role: str, type: DataType) -> Term:
        names = column_names(type)
        [name] = self._random.choices(names, range(2 * len(names) - 1, 0, -2))
        name += "" if role == "t" else str(ord(role) - ord("s"))
        if name not in self._columns:
            self._columns[name] = Column(name, type, nullable=self._random.random() < 0.88)
        return reference(role, self._columns[name])

    def scan(self, role: str) -> Scan:
        """It carries a column, so that the table has one even if the query reads none."""
        return Scan(role, (self.column(role, INT),))


class GivenTables:
    """A user's. One table may play several roles, each under an alias."""

    def __init__(self, random: Random, tables: Sequence[Table], *, qualify: bool) -> None:
        self._random, self._qualify = random, qualify
        first = random.randrange(len(tables)) if len(tables) > 1 else 0
        self._tables = {role: tables[(first + i) % len(tables)] for i, role in enumerate("tuv")}
        self._aliases: dict[str, str] = {}
        for role, table in self._tables.items():
            taken = {name.lower() for name in self._aliases.values()}
            choices = (table.name, *(f"{table.name}{n}" for n in (2, 3, 4)))
            self._aliases[role] = next(name for name in choices if name.lower() not in taken)
        self.names = {name.lower() for table in tables for name in (table.name, *(c.name for c in table.columns))}
        self.types = [column.type for column in self._tables["t"].columns]
        shared = [t for t in self.types if t.is_comparable and all(self.has(role, t) for role in "uv")]
        self.key_type = shared[0] if shared and INT not in shared else INT

    def has(self, role: str, type: DataType) -> bool:
        return any(column.type == type for column in self._tables[role].columns)

    def column(self, role: str, type: DataType) -> Term:
        column = self._random.choice([column for column in self._tables[role].columns if column.type == type])
        return reference(role, column, self._aliases[role] if self._qualify else "")

    def scan(self, role: str) -> Scan:
        table, alias = self._tables[role], self._aliases[role]
        return Scan(table.name, tuple(reference(role, column, alias) for column in table.columns), alias)


def tables_of(*trees: Node) -> tuple[Table, ...]:
    """The invented tables, with the columns that these trees read."""
    columns: dict[str, dict[str, Column]] = {}
    for table, column in (term.column for tree in trees for term in tree.terms if term.column):
        columns.setdefault(table, {}).setdefault(column.name, column)
    return tuple(Table(name, tuple(found[key] for key in sorted(found))) for name, found in sorted(columns.items()))
