"""A foreign database's expression as Spark SQL, where it means the same there."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass
from datetime import date
from typing import Any

import sqlglot
from sqlglot import exp

from verifier.inputs.foreign.dialects import Dialect
from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.types import DataType

_EVERYWHERE = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.And, exp.Or, exp.Not, exp.Is),
    *(exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Case, exp.If, exp.Coalesce, exp.DataType),
)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Neg, exp.Abs)
# These agree with Spark's on the plain values of a witness, though not on all.
_NEARLY = (
    *(exp.Lower, exp.Upper, exp.Trim, exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike, exp.Length, exp.Left),
    *(exp.DPipe, exp.Substring, exp.Mod, exp.CurrentDate, exp.CurrentTimestamp, exp.Cast, exp.DataTypeParam),
)
_TYPE = exp.DataType.Type
_LONGEST_EXACT = 19

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Translation:
    sql: str
    exact: bool
    """If not, a witness can be held to it, but no proof can rest on it."""


def translated(sql: str, table: TableDefinition, dialect: Dialect) -> Translation | None:
    if dialect is Dialect.SPARK:
        return Translation(sql, exact=True)
    try:
        tree = sqlglot.parse_one(sql, read=dialect.value or None)
    except sqlglot.errors.SqlglotError:
        return None
    if any(not table.has(column.name) for column in tree.find_all(exp.Column)):
        return None
    tree = exp.paren(tree)
    for node in reversed(list(tree.walk())):
        node.replace(_plain(node, table))
    if not all(isinstance(node, _EVERYWHERE + _ORDERINGS + _ARITHMETIC + _NEARLY) for node in tree.walk()):
        return None
    exact = all(_is_exact(node, table, dialect) for node in tree.walk())
    return Translation(tree.unnest().sql("spark", identify=True), exact)


def _types_in(node: Any, table: TableDefinition) -> list[DataType]:
    return [table.column(column.name).stored_type for column in node.find_all(exp.Column)]


def _plain(node: Any, table: TableDefinition) -> Any:
    """Undoes what PostgreSQL makes of a condition when it prints it: casts everywhere, and ANY for IN."""
    if isinstance(node, exp.Cast):
        operand = node.this.unnest()
        column = table.column(operand.name).stored_type if isinstance(operand, exp.Column) else None
        unbounded = not any(isinstance(part, exp.DataTypeParam) for part in node.to.walk())
        is_text = operand.is_string or (column is not None and column.is_text and not column.is_padded)
        if unbounded and (isinstance(operand, exp.Array) or (is_text and node.to.is_type(*exp.DataType.TEXT_TYPES))):
            return operand
        if unbounded and node.to.is_type(_TYPE.DECIMAL):
            # Spark's DECIMAL has ten digits and no scale.
            if isinstance(operand, exp.Literal):
                return exp.Literal.number(operand.name)
            return exp.cast(operand, "DECIMAL(19, 0)") if column and column.is_integral else exp.Anonymous(this="?")
    if isinstance(node, exp.EQ | exp.NEQ):
        members = node.expression.this.unnest() if isinstance(node.expression, exp.Any | exp.All) else None
        if isinstance(members, exp.Array) and isinstance(node, exp.EQ) == isinstance(node.expression, exp.Any):
            test = exp.In(this=node.this, expressions=members.expressions)
            return test if isinstance(node, exp.EQ) else exp.not_(test)
    return node


def _is_read_alike(literal: Any, table: TableDefinition) -> bool:
    """Of a string. Spark has no date 'infinity' or '0000-00-00'."""
    cast = literal.find_ancestor(exp.Cast)
    beside = _types_in(literal.find_ancestor(exp.Predicate) or literal, table)
    if cast is None and all(type.is_text for type in beside):
        return True
    if cast.to.is_type(_TYPE.DATE) if cast else any(type.name == "date" for type in beside):
        try:
            return date.fromisoformat(literal.name).isoformat() == str(literal.name)
        except ValueError:
            return False
    return bool(re.fullmatch(r"-?\d{1,18}" + r"(\.\d+)?" * bool(cast and cast.to.is_type(_TYPE.DOUBLE)), literal.name))


def _is_exact(node: Any, table: TableDefinition, dialect: Dialect) -> bool:
    is_postgres = dialect is Dialect.POSTGRES
    if isinstance(node, exp.Column):
        type = table.column(node.name).stored_type
        if node.name.lower() in table.caveats or isinstance(node.parent, exp.Is):
            return isinstance(node.parent, exp.Is)
        if type.is_text:
            return node.name.lower() not in table.loose and not type.is_padded
        if type.name == "float":
            # PostgreSQL may round 0.1 to a real, where Spark widens the column.
            return all(literal.is_int for literal in node.root().find_all(exp.Literal))
        return type.is_numeric or type.name in ("boolean", "date")
    if isinstance(node, exp.Literal) and node.is_string:
        return _is_read_alike(node, table)
    if isinstance(node, _ORDERINGS):
        outside_lengths = (column for column in node.find_all(exp.Column) if not column.find_ancestor(exp.Length))
        return not any(table.column(column.name).type.is_text for column in outside_lengths)
    if isinstance(node, _ARITHMETIC):
        # MySQL computes in 64 bits, and Spark rounds a product of long decimals.
        short = all(t.is_integral or 0 < t.precision <= _LONGEST_EXACT for t in _types_in(node, table))
        is_constant = isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal)
        return is_constant or (is_postgres and short and len(list(node.find_all(exp.Mul))) <= 1)
    if isinstance(node, exp.Cast):
        is_widening = node.to.sql() == "DECIMAL(19, 0)" and all(t.is_integral for t in _types_in(node, table))
        is_constant = node.this.unnest().is_string or node.this.unnest().is_int
        return is_widening or (is_constant and node.to.is_type(_TYPE.DATE, _TYPE.INT, _TYPE.BIGINT, _TYPE.DOUBLE))
    return isinstance(node, (*_EVERYWHERE, exp.DataTypeParam)) or (is_postgres and isinstance(node, exp.Length))
