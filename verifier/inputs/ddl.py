"""CREATE TABLE as Spark, MySQL and PostgreSQL write it."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import sqlglot
from sqlglot import exp

from verifier.errors import VerifierError
from verifier.inputs.syntax import Syntax, unquoted
from verifier.inputs.text import tokens
from verifier.ir.case import Column, Reference, Table
from verifier.spark.session import Spark

_COLUMNS = ("colDefinition", "createOrReplaceTableColType", "colType")
_DIALECTS = ("mysql", "postgres", "spark")
_TYPE = exp.DataType.Type
# What sqlglot would not turn into a type that Spark has.
_FOREIGN_TYPES = {
    "STRING": "TEXT TINYTEXT MEDIUMTEXT LONGTEXT VARCHAR NVARCHAR CHAR NCHAR BPCHAR "
    "ENUM SET UUID JSON JSONB INET NAME USERDEFINED",
    "BINARY": "BLOB TINYBLOB MEDIUMBLOB LONGBLOB VARBINARY BINARY",
    "SMALLINT": "SMALLSERIAL UTINYINT YEAR",
    "INT": "SERIAL MEDIUMINT UMEDIUMINT USMALLINT",
    "BIGINT": "BIGSERIAL UINT",
    "DECIMAL(20,0)": "UBIGINT",
    "DOUBLE": "DOUBLE UDOUBLE",
    "FLOAT": "FLOAT",
    "BOOLEAN": "BIT",
    "TIMESTAMP": "DATETIME TIMESTAMP TIMESTAMPTZ TIMESTAMPLTZ",
}
_SPARK_TYPE = {name: spark for spark, names in _FOREIGN_TYPES.items() for name in names.split()}

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


def spark_table(spark: Spark, syntax: Syntax, name: str) -> Table:
    """From a statement that Spark parses. Partition columns come last, as they do in Spark."""
    columns = []
    for definition in syntax.all(*_COLUMNS):
        type = syntax.first("dataType", within=definition)
        assert type is not None
        options = [token[0].upper() for token in tokens(syntax.sql[type.end : definition.end])]
        required = ("NOT", "NULL") in pairwise(options)
        [column] = spark.columns(f"c {syntax.text(type)}")
        columns.append(Column(unquoted(syntax.text(definition.children[0])), column.type, not required))
    table = Table(name, tuple(columns))
    parsed = parse_foreign(syntax.sql) if re.search(r"(?i)\b(primary|unique|references)\b", syntax.sql) else None
    return constrained(table, parsed) if parsed else table


def parse_foreign(sql: str) -> exp.Expression | None:
    for dialect in _DIALECTS if "`" in sql or '"' not in sql else ("postgres", "mysql"):
        try:
            parsed = sqlglot.parse_one(sql, read=dialect)
        except sqlglot.errors.SqlglotError:
            continue
        if isinstance(parsed, exp.Alter) or (isinstance(parsed, exp.Create) and isinstance(parsed.this, exp.Schema)):
            return parsed
    return None


def target_of(statement: exp.Expression) -> tuple[str, ...]:
    table = statement.find(exp.Table)
    return tuple(part.name.lower() for part in table.parts) if table else ()


def foreign_table(spark: Spark, statement: exp.Expression, name: str) -> Table:
    columns = []
    for definition in statement.this.expressions:
        if isinstance(definition, exp.Identifier) or (isinstance(definition, exp.ColumnDef) and not definition.kind):
            raise VerifierError(f"The column {definition.name} has no type.")
        if isinstance(definition, exp.ColumnDef) and definition.kind is not None:
            [column] = spark.columns(f"c {_type(definition.kind)}")
            kinds = [constraint.args.get("kind") for constraint in definition.constraints]
            required = any(isinstance(k, exp.NotNullColumnConstraint) and not k.args.get("allow_null") for k in kinds)
            columns.append(Column(definition.name, column.type, not required))
    return constrained(Table(name, tuple(columns)), statement)


def _type(type: exp.DataType) -> str:
    if type.is_type(_TYPE.ARRAY) and type.expressions:
        return f"ARRAY<{_type(type.expressions[0])}>"
    if type.is_type(_TYPE.TINYINT, _TYPE.SMALLINT, _TYPE.INT, _TYPE.BIGINT):
        return str(type.this.name)  # Without MySQL's display width.
    if type.this == _TYPE.USERDEFINED and re.fullmatch(
        r"(?i)in\w?t\w*|str\w*|big\w+|var\w+", str(type.args.get("kind"))
    ):
        return str(type.args["kind"])  # More likely a slip than a type of the user's own, so Spark gets to say so.
    return _SPARK_TYPE.get(getattr(type.this, "name", "")) or type.sql("spark")


def constrained(table: Table, statement: exp.Expression) -> Table:
    """The table with the keys and references that a CREATE or ALTER statement gives it."""
    primary = [*_keys(statement, (exp.PrimaryKey, exp.PrimaryKeyColumnConstraint))]
    unique = [*_keys(statement, (exp.UniqueColumnConstraint,))]
    references = []
    for reference in statement.find_all(exp.Reference):
        owner = reference.find_ancestor(exp.ForeignKey, exp.ColumnDef)
        own = (owner.name,) if isinstance(owner, exp.ColumnDef) else _names(owner.expressions) if owner else ()
        targets = _names(reference.this.expressions) if isinstance(reference.this, exp.Schema) else ()
        references.append(Reference(own, target_of(reference)[-1], targets))
    known = {column.name.lower() for column in table.columns}
    for name in (name for names in (*primary, *unique, *(r.columns for r in references)) for name in names):
        if name.lower() not in known:
            raise VerifierError(f"A constraint of {table.name} names {name}, which is not one of its columns.")
    required = {name.lower() for key in primary for name in key}
    columns = tuple(replace(c, nullable=c.nullable and c.name.lower() not in required) for c in table.columns)
    return Table(table.name, columns, (*primary, *table.keys, *unique), (*table.references, *references))


def _keys(statement: exp.Expression, kinds: tuple[type[exp.Expression], ...]) -> Iterator[tuple[str, ...]]:
    for key in statement.find_all(*kinds):
        owner = key.find_ancestor(exp.ColumnDef)
        listed = key.expressions or (key.this.expressions if isinstance(key.this, exp.Schema) else [])
        if names := _names(listed) or ((owner.name,) if owner else ()):
            yield names


def _names(nodes: Sequence[exp.Expression]) -> tuple[str, ...]:
    return tuple((node.find(exp.Identifier) or node).name for node in nodes)


def linked(tables: Sequence[Table]) -> tuple[Table, ...]:
    """Gives each reference its target columns, and drops those to tables that are not there."""
    named = {table.name.lower(): table for table in tables}

    def resolved(table: Table, reference: Reference) -> Iterator[Reference]:
        target = named.get(reference.table)
        columns = reference.targets or (target.keys[0] if target and target.keys else ())
        if target is None or len(columns) != len(reference.columns):
            return
        if not {name.lower() for name in columns} <= {column.name.lower() for column in target.columns}:
            raise VerifierError(
                f"{table.name} refers to {target.name} ({', '.join(columns)}), which has no such column."
            )
        yield Reference(reference.columns, target.name, columns)

    return tuple(replace(t, references=tuple(r for ref in t.references for r in resolved(t, ref))) for t in tables)
