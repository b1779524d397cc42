"""Queries as typed relational trees. Each node knows its columns, its SQL, and its near relatives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

from verifier.ir.types import quoted
from verifier.strategies.terms import Node, Term

OUTER_JOINS = ("LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
FILTERING_JOINS = ("LEFT SEMI JOIN", "LEFT ANTI JOIN")
JOINS = ("JOIN", "JOIN", *OUTER_JOINS, *FILTERING_JOINS)
SET_OPERATIONS = ("UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL")


@dataclass(frozen=True, eq=False, repr=False)
class _Part(Node):
    """Its children are those of its fields that hold a node, or a tuple of nodes."""

    def _held(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: value
            for name, value in values.items()
            if isinstance(value, Node) or (isinstance(value, tuple) and value and isinstance(value[0], Node))
        }

    @property
    def children(self) -> Sequence[Node]:
        return [child for value in self._held().values() for child in (value if isinstance(value, tuple) else [value])]

    def with_children(self, children: Sequence[Node]) -> Self:
        new = iter(children)
        changes: dict[str, Any] = {
            name: tuple(next(new) for _ in value) if isinstance(value, tuple) else next(new)
            for name, value in self._held().items()
        }
        return replace(self, **changes)


class Relation(_Part):
    @property
    def columns(self) -> list[Term]:
        """As a query over it names them."""
        raise NotImplementedError

    def variants(self) -> list[Relation]:
        """Those that differ from it in one clause, and have the same columns."""
        return []

    @property
    def is_comparable(self) -> bool:
        return all(column.type.is_comparable for column in self.columns)


class Source(Relation):
    """What may stand after FROM."""


class Named(Source):
    """A source that can have an alias."""

    alias: str

    @property
    def qualified_columns(self) -> list[Term]:
        return [Term(f"{self.alias}.{column.sql}", column.type, is_input=True) for column in self.columns]


class Query(Relation):
    """What may stand alone."""


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Named):
    """A table, or a CTE."""

    name: str
    read: tuple[Term, ...]
    alias: str = ""

    @property
    def columns(self) -> list[Term]:
        return list(self.read)

    def _written(self) -> str:
        return quoted(self.name) + (f" {quoted(self.alias)}" if self.alias not in ("", self.name) else "")


@dataclass(frozen=True, eq=False, repr=False)
class Derived(Named):
    query: Query
    alias: str = ""

    @property
    def columns(self) -> list[Term]:
        return self.query.columns

    def _written(self) -> str:
        return f"({self.query}) {self.alias}".rstrip()


@dataclass(frozen=True, eq=False, repr=False)
class Join(Source):
    left: Source
    kind: str
    right: Source
    condition: Term

    @property
    def columns(self) -> list[Term]:
        return self.left.columns + ([] if self.kind in FILTERING_JOINS else self.right.columns)

    def _written(self) -> str:
        return f"{self.left} {self.kind} {self.right} ON {self.condition}"

    def variants(self) -> list[Relation]:
        kinds = FILTERING_JOINS if self.kind in FILTERING_JOINS else ("JOIN", *OUTER_JOINS)
        return [replace(self, kind=kind) for kind in kinds if kind != self.kind]


@dataclass(frozen=True, eq=False, repr=False)
class Lateral(Source):
    left: Source
    right: Derived

    @property
    def columns(self) -> list[Term]:
        return self.left.columns + self.right.columns

    def _written(self) -> str:
        return f"{self.left}, LATERAL {self.right}"


@dataclass(frozen=True, eq=False, repr=False)
class Item(_Part):
    """One of a select list."""

    value: Term
    name: str = ""

    def _written(self) -> str:
        return f"{self.value} AS {self.name}" if self.name else self.value.sql


@dataclass(frozen=True, eq=False, repr=False)
class Select(Query):
    items: tuple[Item, ...]
    """No items stand for `*`."""
    source: Source
    where: Term | None = None
    having: Term | None = None
    keys: int = 0
    """It groups by so many of its first items."""
    rollup: bool = False
    distinct: bool = False
    hint: str = ""

    @property
    def columns(self) -> list[Term]:
        named = [Term(item.name or item.value.sql, item.value.type, is_input=True) for item in self.items]
        return named or self.source.columns

    def _written(self) -> str:
        ordinals = ", ".join(str(i + 1) for i in range(self.keys))
        clauses = (
            "SELECT",
            self.hint and f"/*+ {self.hint} */",
            "DISTINCT" * self.distinct,
            ", ".join(item.sql for item in self.items) or "*",
            f"FROM {self.source}",
            self.where and f"WHERE {self.where}",
            ordinals and (f"GROUP BY ROLLUP({ordinals})" if self.rollup else f"GROUP BY {ordinals}"),
            self.having and f"HAVING {self.having}",
        )
        return " ".join(clause for clause in clauses if clause)

    def variants(self) -> list[Relation]:
        return [
            *[replace(self, distinct=not self.distinct)] * self.is_comparable,
            *[replace(self, where=None)] * bool(self.where),
            *[replace(self, having=None)] * bool(self.having),
            *[replace(self, rollup=not self.rollup)] * bool(self.keys),
        ]


def select(values: Sequence[Term], source: Source, where: Term | None = None) -> Select:
    """With no names for its columns."""
    return Select(tuple(map(Item, values)), source, where)


class SortKey(NamedTuple):
    position: int
    direction: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Sorted(Query):
    query: Query
    keys: tuple[SortKey, ...]
    clause: str = "ORDER BY"
    """Or SORT BY, DISTRIBUTE BY or CLUSTER BY."""

    @property
    def columns(self) -> list[Term]:
        return self.query.columns

    def _written(self) -> str:
        names = [str(i + 1) if self.clause == "ORDER BY" else column.sql for i, column in enumerate(self.columns)]
        keys = ", ".join(f"{names[key.position]} {key.direction}".rstrip() for key in self.keys)
        return f"{_operand(self.query, Select, Combined)} {self.clause} {keys}"

    def variants(self) -> list[Relation]:
        first, *others = self.keys
        directions = ("", "DESC", "NULLS LAST") if self.clause in ("ORDER BY", "SORT BY") else ()
        turned = [(SortKey(first.position, way), *others) for way in directions if way != first.direction]
        return [self.query, *(replace(self, keys=keys) for keys in turned)]


@dataclass(frozen=True, eq=False, repr=False)
class Limited(Query):
    query: Query
    limit: int | None
    offset: int | None = None

    @property
    def columns(self) -> list[Term]:
        return self.query.columns

    def _written(self) -> str:
        cuts = (f" {word} {n}" for word, n in (("LIMIT", self.limit), ("OFFSET", self.offset)) if n is not None)
        return _operand(self.query, Select, Combined, Sorted) + "".join(cuts)

    def variants(self) -> list[Relation]:
        others = (Limited(self.query, *cut) for cut in ((0, None), (1, None), (2, None), (2, 1), (None, 1)))
        return [self.query, *(other for other in others if other != self)]


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Query):
    left: Query
    operation: str
    right: Query

    @property
    def columns(self) -> list[Term]:
        return self.left.columns

    def _written(self) -> str:
        return f"{_operand(self.left, Select)} {self.operation} {_operand(self.right, Select)}"

    def variants(self) -> list[Relation]:
        others = [operation for operation in SET_OPERATIONS if operation != self.operation and self.is_comparable]
        return [self.left, *(replace(self, operation=operation) for operation in others)]


@dataclass(frozen=True, eq=False, repr=False)
class With(Query):
    name: str
    definition: Query
    body: Query

    @property
    def columns(self) -> list[Term]:
        return self.body.columns

    def _written(self) -> str:
        return f"WITH {self.name} AS ({self.definition}) {_operand(self.body, Select, Combined, Sorted, Limited)}"


@dataclass(frozen=True, eq=False, repr=False)
class Written(Query):
    """Any other query. The template has `{0}`, `{1}`... for its parts."""

    template: str
    parts: tuple[Node, ...]
    output: tuple[Term, ...]

    @property
    def children(self) -> Sequence[Node]:
        return self.parts

    def with_children(self, children: Sequence[Node]) -> Self:
        return replace(self, parts=tuple(children))

    @property
    def columns(self) -> list[Term]:
        return list(self.output)

    def _written(self) -> str:
        return self.template.format(*self.parts)


@dataclass(frozen=True, eq=False, repr=False)
class WrittenSource(Source):
    """Any other FROM clause. The SELECT above it names its columns."""

    template: str
    parts: tuple[Node, ...]

    def _written(self) -> str:
        return self.template.format(*self.parts)


def _operand(query: Query, *bare: type[Query]) -> str:
    return query.sql if isinstance(query, bare) else f"({query})"
