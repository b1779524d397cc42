"""CREATE TABLE and ALTER TABLE, from Spark's parsed plan."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce

from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import folded, unquoted
from verifier.inputs.parsing.parsed import Fields, mode_of, name_in
from verifier.inputs.parsing.statements import NotUnderstoodError, Statement
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import (
    Change,
    Check,
    Constraint,
    ForeignKey,
    Generated,
    Key,
    Storage,
    TableDefinition,
)
from verifier.ir.layout import WAREHOUSE, Buckets
from verifier.ir.types import quoted
from verifier.spark.results import ParsedNode

_DELTA_CHECK = "delta.constraints."


def create_table(plan: ParsedNode, syntax: Syntax) -> Statement:
    with Fields(plan, "query") as fields, Fields(fields.take("tableSpec"), "comment", "external") as spec:
        properties = dict(spec.take("properties"))
        storage = _storage(fields.take("partitioning"), spec, properties)
        table = TableDefinition(name_in(fields.take("name")), collation=spec.take("collation") or "", storage=storage)
        schema = fields.take("tableSchema")
        for column in schema.fields["of"] if schema else fields.take("columns") or ():
            table = _new_column(column)(table)
        constraints = [_constraint(node)(table) for node in spec.take("constraints") or ()]
        constraints += [_delta_check(table, *pair) for pair in properties.items() if _is_delta_check(pair[0])]
        table, mode = _with_generated_inputs(table).with_constraints(constraints), mode_of(fields)
    if not plan.kind.endswith("AsSelect"):
        return st.CreateTable(table, mode)
    if table.collation:
        raise NotUnderstoodError("DEFAULT COLLATION on a table that is made by a query is not understood")
    return st.CreateTableAs(table, syntax.last_query, mode)


def _storage(transforms: list[ParsedNode], spec: Fields, properties: dict[str, str]) -> Storage:
    identities = [t for t in transforms if t.kind == "IdentityTransform"]
    others = [t for t in transforms if t not in identities]
    serde, options, path = spec.take("serde"), spec.take("optionExpression").fields["options"], spec.take("location")
    format = (spec.take("provider") or ("hive " + str(serde.fields["storedAs"]) if serde else "")).lower()
    values = {
        key.lower(): str(value.fields.get("value") if isinstance(value, ParsedNode) else value)
        for key, value in (*options, *(serde.fields["serdeProperties"] if serde else ()))
    }
    return Storage(
        format=format,
        location=tuple(map(str, filter(None, [path, *options, serde]))),
        partitions=tuple(t.fields["ref"].fields["parts"][0].lower() for t in identities),
        layout=(*map(str, others), *map(str, sorted(properties.items()))),
        layout_columns=folded(tuple(name for transform in others for name in _columns_of(transform))),
        options=tuple(values.items()),
        path=path or values.get("path", ""),
        has_hidden_partitions=any(format == "iceberg" or not re.search("Bucket|ClusterBy", t.kind) for t in others),
        buckets=next((_buckets(t) for t in others if t.kind.endswith("BucketTransform")), None),
    )


def _buckets(transform: ParsedNode) -> Buckets:
    columns, order = (folded(tuple(_columns_of(transform.fields.get(name)))) for name in ("columns", "sortedColumns"))
    return Buckets(transform.fields["numBuckets"].fields["value"], columns, order)


def _columns_of(part: object) -> Iterator[str]:
    if isinstance(part, ParsedNode) and part.kind == "FieldReference":
        yield part.fields["parts"][0]
    elif isinstance(part, ParsedNode | list):
        for inner in part.fields.values() if isinstance(part, ParsedNode) else part:
            yield from _columns_of(inner)


def _sql(expression: ParsedNode | str | None) -> str | None:
    return expression.fields["originalSQL"] if isinstance(expression, ParsedNode) else expression


def _position(node: ParsedNode | None) -> str | None:
    """The column that it comes after, or '' for FIRST."""
    return unquoted(node.fields["position"].removeprefix("FIRST").removeprefix("AFTER ")) if node else None


def _new_column(node: ParsedNode) -> Change:
    with Fields(node, "comment") as fields:
        name, type, nullable = fields.take("name", "colName"), fields.take("dataType"), fields.take("nullable")
        metadata = fields.take("metadata") or {}
        default = _sql(fields.take("defaultValue", "default")) or metadata.get("CURRENT_DEFAULT")
        generated = _sql(fields.take("generationExpression")) or metadata.get("GENERATION_EXPRESSION")
        is_identity, after = fields.take("identityColumnSpec"), _position(fields.take("position"))

    def change(table: TableDefinition) -> TableDefinition:
        table = table.with_column(name, type.fields["type"], nullable=nullable, after=after)
        if default or generated or is_identity:
            table = table.with_default(name, default)
        if generated:
            text = f"{name} GENERATED ALWAYS AS ({generated})"
            column = name.lower()
            table = table.with_constraints(
                [Generated(columns=(column,), text=text, column=column, expression=generated)]
            )
        return table

    return change


def _with_generated_inputs(table: TableDefinition) -> TableDefinition:
    """A generated column may read one that is defined after it."""
    constraints = (
        replace(c, columns=(c.column, *table.columns_in(c.expression))) if isinstance(c, Generated) else c
        for c in table.constraints
    )
    return replace(table, constraints=tuple(constraints))


def _check(table: TableDefinition, condition: str) -> Check:
    return Check(columns=table.columns_in(condition), text=f"CHECK ({condition})", condition=condition)


def _is_delta_check(key: str) -> bool:
    return key.lower().startswith(_DELTA_CHECK)


def _delta_check(table: TableDefinition, key: str, condition: str) -> Check:
    return replace(_check(table, condition), name=key[len(_DELTA_CHECK) :])


def delta_checks(plan: ParsedNode) -> list[Change]:
    """What SET or UNSET TBLPROPERTIES does to the CHECK constraints that Delta keeps there."""

    def change(key: str, condition: str | None, table: TableDefinition) -> TableDefinition:
        table = table.without_constraint(key[len(_DELTA_CHECK) :])
        return table.with_constraints([_delta_check(table, key, condition)] if condition else [])

    given = dict(plan.fields.get("properties") or ()) | dict.fromkeys(plan.fields.get("propertyKeys") or ())
    return [partial(change, key, condition) for key, condition in given.items() if _is_delta_check(key)]


def _constraint(node: ParsedNode) -> Callable[[TableDefinition], Constraint]:
    with Fields(node, "tableName", "child") as fields:
        name, traits = fields.take("userProvidedName"), fields.take("userProvidedCharacteristic").fields
        condition, columns = fields.take("condition"), folded(fields.take("columns", "childColumns") or ())
        target, targets = fields.take("parentTableId"), folded(fields.take("parentColumns") or ())
    if condition:
        return lambda table: replace(_check(table, condition), name=name, assumed=traits["enforced"] is not False)
    assumed = traits["rely"] if traits["rely"] is not None else traits["enforced"] is not False
    listed = ", ".join(columns)
    if target:
        text = f"FOREIGN KEY ({listed}) REFERENCES {'.'.join(target)}"
        reference = ForeignKey(columns=columns, text=text, table=tuple(target), targets=targets)
        return lambda _: replace(reference, name=name, assumed=assumed)
    if node.kind not in ("PrimaryKeyConstraint", "UniqueConstraint"):
        raise NotUnderstoodError(f"Spark's {node.kind} is not understood")
    primary = node.kind == "PrimaryKeyConstraint"
    text = f"{'PRIMARY KEY' if primary else 'UNIQUE'} ({listed})"
    return lambda _: Key(columns=columns, text=text, name=name, assumed=assumed, primary=primary)


def temporary_table(plan: ParsedNode, syntax: Syntax) -> Statement:
    with Fields(plan) as fields:
        name = ("global_temp",) * bool(fields.take("global")) + name_in(fields.take("tableIdent"))
        options = fields.take("options")
        storage = Storage(fields.take("provider").lower(), tuple(map(str, options)))
        table, schema = TableDefinition(name, storage=storage), fields.take("userSpecifiedSchema")
        for column in schema.fields["of"] if schema else ():
            table = _new_column(column)(table)
        path = dict(options).get("path", "")
        if path.startswith(f"{WAREHOUSE}/") and len(options) == 1:
            return st.ViewOfFiles(table, mode_of(fields), owner=path.removeprefix(f"{WAREHOUSE}/"))
        return st.CreateTable(table, mode_of(fields))


def table_like(plan: ParsedNode, syntax: Syntax) -> Statement:
    with Fields(plan, "properties") as fields:
        files = fields.take("fileFormat")
        location = [fields.take("location"), fields.take("serdeInfo"), *(files.fields.values() if files else ())]
        storage = Storage((fields.take("provider") or "").lower(), tuple(map(str, filter(None, location))))
        name, source = name_in(fields.take("name", "targetTable")), name_in(fields.take("source", "sourceTable"))
        return st.CreateTableLike(name, source, mode_of(fields), storage)


def alter_table(plan: ParsedNode) -> Statement:
    name = name_in(plan.fields.get("table") or plan.fields["child"])
    try:
        with Fields(plan, "table", "child") as fields:
            changes = list(ALTERATIONS[plan.kind](fields))
    except NotUnderstoodError as error:
        return st.Obscure((name,), f"in its ALTER TABLE, {error}")
    return st.Alter(name, changes)


def _top_level(node: ParsedNode) -> str:
    name = name_in(node)
    if len(name) > 1:
        raise NotUnderstoodError(f"a change to the field {'.'.join(map(quoted, name))} is not understood")
    return name[0]


def _add_columns(fields: Fields) -> Iterator[Change]:
    yield from map(_new_column, fields.take("columnsToAdd"))


def _alter_columns(fields: Fields) -> Iterator[Change]:
    for spec in fields.take("specs"):
        with Fields(spec) as own:
            yield from _alter_column(own)


def _alter_column(fields: Fields) -> Iterator[Change]:
    name = _top_level(fields.take("column"))
    fields.take("comment", "newComment", "dropComment")
    if type := fields.take("dataType", "newDataType"):
        yield lambda table: table.with_type(name, type.fields["type"])
    if (nullable := fields.take("nullable", "newNullability")) is not None:
        yield lambda table: table.with_nullability(name, nullable)
    if (after := _position(fields.take("position", "newPosition"))) is not None:
        yield lambda table: table.moved(name, after)
    default = _sql(fields.take("setDefaultExpression", "newDefaultExpression"))
    if fields.take("dropDefault") or default is not None:
        yield lambda table: table.with_default(name, default or "NULL")


def _drop_columns(fields: Fields) -> Iterator[Change]:
    names, if_exists = [_top_level(node) for node in fields.take("columnsToDrop")], fields.take("ifExists")
    yield lambda table: reduce(
        TableDefinition.without_column, [name for name in names if table.has(name) or not if_exists], table
    )


def _rename_column(fields: Fields) -> Iterator[Change]:
    old, new = _top_level(fields.take("column")), fields.take("newName")
    yield lambda table: table.with_column_renamed(old, new)


def _replace_columns(fields: Fields) -> Iterator[Change]:
    yield lambda table: replace(table, columns=(), constraints=(), defaults={})
    yield from _add_columns(fields)


def _add_constraint(fields: Fields) -> Iterator[Change]:
    constraint = _constraint(fields.take("tableConstraint", "checkConstraint"))
    yield lambda table: table.with_constraints([constraint(table)])


def _drop_constraint(fields: Fields) -> Iterator[Change]:
    name = fields.take("name")
    fields.take("ifExists", "cascade")
    yield lambda table: table.without_constraint(name)


def _default_collation(fields: Fields) -> Iterator[Change]:
    collation = fields.take("collation")
    yield lambda table: replace(table, collation=collation)


ALTERATIONS: dict[str, Callable[[Fields], Iterator[Change]]] = {
    "AddColumns": _add_columns,
    "AlterColumn": _alter_column,
    "AlterColumns": _alter_columns,
    "DropColumns": _drop_columns,
    "RenameColumn": _rename_column,
    "ReplaceColumns": _replace_columns,
    "AddConstraint": _add_constraint,
    "AddCheckConstraint": _add_constraint,
    "DropConstraint": _drop_constraint,
    "AlterTableCollation": _default_collation,
}
