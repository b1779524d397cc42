"""Generated SQL as a typed tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from verifier.ir.case import Column
from verifier.ir.types import DataType, quoted
from verifier.ir.values import Value, to_sql


@dataclass(frozen=True, eq=False)
class Term:
    template: str
    type: DataType
    args: tuple[Term, ...] = ()
    column: tuple[str, Column] | None = None
    """The table and column, for a reference to one."""
    value: Value = None
    is_nondeterministic_call: bool = False
    is_input: bool = False
    """A column of a subquery, or of a table that a user defined."""

    @cached_property
    def sql(self) -> str:
        return self.template.format(*(arg.sql for arg in self.args)) if self.args else self.template

    @cached_property
    def is_nondeterministic(self) -> bool:
        return self.is_nondeterministic_call or any(arg.is_nondeterministic for arg in self.args)

    @cached_property
    def tables(self) -> frozenset[str]:
        return frozenset(self.column[:1] if self.column else ()).union(*(arg.tables for arg in self.args))

    def walk(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.walk()


def constant(value: Value, type: DataType) -> Term:
    return Term(to_sql(value, type), type, value=value)


def reference(table: str, column: Column) -> Term:
    return Term(quoted(column.name), column.type, column=(table, column))


def compose(template: str, type: DataType, *args: Term) -> Term:
    return Term(template, type, args)


def listed(terms: list[Term], separator: str = ", ") -> Term:
    """Terms side by side. The result has the type of the first."""
    return Term(separator.join(f"{{{i}}}" for i in range(len(terms))), terms[0].type, tuple(terms))
