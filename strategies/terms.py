"""Generated SQL as a tree, and the typed expressions in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from verifier.ir.case import Column
from verifier.ir.types import DataType, quoted
from verifier.ir.values import Value, to_sql


class Node:
    """It prints as its SQL."""

    @property
    def children(self) -> Sequence[Node]:
        raise NotImplementedError

    def with_children(self, children: Sequence[Node]) -> Self:
        raise NotImplementedError

    def _written(self) -> str:
        raise NotImplementedError

    @cached_property
    def sql(self) -> str:
        return self._written()

    def __repr__(self) -> str:
        return self.sql

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.sql)  # Hypothesis would otherwise print the fields.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.sql == other.sql

    def __hash__(self) -> int:
        return hash(self.sql)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def terms(self) -> list[Term]:
        return [node for node in self.walk() if isinstance(node, Term)]

    @property
    def constants(self) -> list[tuple[Value, DataType]]:
        return [(term.value, term.type) for term in self.terms if term.value is not None]

    @cached_property
    def is_nondeterministic(self) -> bool:
        return any(term.is_nondeterministic_call for term in self.terms)

    @cached_property
    def tables(self) -> frozenset[str]:
        return frozenset(term.column[0] for term in self.terms if term.column)


@dataclass(frozen=True, eq=False, repr=False)
class Term(Node):
    template: str
    type: DataType
    args: tuple[Node, ...] = ()
    """Expressions, or subqueries."""
    column: tuple[str, Column] | None = None
    """The table and column, for a reference to one."""
    value: Value = None
    is_nondeterministic_call: bool = False
    is_input: bool = False
    """A column of a subquery, or of a table that a user defined."""

    @property
    def children(self) -> Sequence[Node]:
        return self.args

    def with_children(self, children: Sequence[Node]) -> Self:
        return replace(self, args=tuple(children))

    def _written(self) -> str:
        return self.template.format(*(arg.sql for arg in self.args)) if self.args else self.template

    @property
    def qualifier(self) -> str:
        """Of a column, if it has one."""
        return self.sql.rpartition(".")[0]

    @cached_property
    def depth(self) -> int:
        """The operators on its longest path."""
        return max((arg.depth + 1 for arg in self.args if isinstance(arg, Term)), default=0)

    @cached_property
    def size(self) -> int:
        """The operators in it."""
        return sum(bool(term.args) for term in self.terms)


def constant(value: Value, type: DataType) -> Term:
    return Term(to_sql(value, type), type, value=value)


def reference(table: str, column: Column, qualifier: str = "") -> Term:
    prefix = f"{quoted(qualifier)}." if qualifier else ""
    return Term(prefix + quoted(column.name), column.type, column=(table, column))


def compose(template: str, type: DataType, *args: Node) -> Term:
    return Term(template, type, args)


def listed(terms: Sequence[Term], separator: str = ", ") -> Term:
    """Terms side by side. The result has the type of the first."""
    return Term(separator.join(f"{{{i}}}" for i in range(len(terms))), terms[0].type, tuple(terms))


def extended(call: Term, clause: str, *args: Term) -> Term:
    """One term with its clause, so that no mutation parts them. The clause has a `{}` for each of `args`."""
    places = (f"{{{i}}}" for i in range(len(call.args), len(call.args) + len(args)))
    return compose(call.template + clause.format(*places), call.type, *call.args, *args)
