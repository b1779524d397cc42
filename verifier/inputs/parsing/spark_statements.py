"""From Spark's parsed plan of a statement to what the statement does."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import name_of
from verifier.inputs.parsing.parsed import Fields, mode_of, name_in
from verifier.inputs.parsing.spark_changes import change_rows, set_variables
from verifier.inputs.parsing.spark_routines import create_function, declare_variables, drop_function, drop_variable
from verifier.inputs.parsing.spark_tables import (
    ALTERATIONS,
    alter_table,
    create_table,
    delta_checks,
    table_like,
    temporary_table,
)
from verifier.inputs.parsing.statements import Mode, NotUnderstoodError, Statement
from verifier.inputs.parsing.syntax import Syntax
from verifier.ir.values import string_literal
from verifier.spark.results import ParsedNode

_HARMLESS = re.compile(
    r"Show\w+|Describe\w+|Explain\w+|Analyze\w+|Refresh\w+|CommentOn\w+|List(Files|Jars|Archives)Command|UncacheTable"
    r"|ClearCacheCommand|CreateIndex|(Un)?[sS]etViewProperties"
)
_TABLE = re.compile("Unresolved(Table|TableOrView|View|Relation)")
_ONLY_ROWS = (
    *("TruncatePartition", "LoadData", "OverwriteByExpression"),
    *("AddPartitions", "DropPartitions", "RenamePartitions", "RecoverPartitions", "RepairTable", "SetTableLocation"),
    *("SetTableProperties", "UnsetTableProperties", "SetTableSerDeProperties", "AlterTableClusterBy"),
)


def statement_of(syntax: Syntax) -> Statement:
    plan = syntax.plan
    if plan.kind == "Query":
        return st.Select(syntax)
    if _HARMLESS.fullmatch(plan.kind):
        return _harmless(plan)
    if plan.kind in ALTERATIONS:
        return alter_table(plan)
    if plan.kind in _READERS:
        return _READERS[plan.kind](plan, syntax)
    return _other(syntax)


def _harmless(plan: ParsedNode) -> st.Harmless:
    targets = (node for node in plan.fields.values() if isinstance(node, ParsedNode) and _TABLE.fullmatch(node.kind))
    name = next(map(name_in, targets), ())
    needed = () if plan.fields.get("ifExists") else name
    if plan.kind in ("AnalyzeTable", "AnalyzeColumn"):
        return st.Analyze(
            needed, None if plan.fields.get("allColumns") else tuple(plan.fields.get("columnNames") or ())
        )
    return st.Uncache(needed, name) if plan.kind in ("UncacheTable", "ClearCacheCommand") else st.Harmless(needed)


def _drop(plan: ParsedNode, syntax: Syntax) -> Statement:
    return st.Drop(name_in(plan.fields["child"]), plan.fields["ifExists"], is_view=plan.kind == "DropView")


def _properties(plan: ParsedNode, syntax: Syntax) -> Statement:
    changes = delta_checks(plan)
    return st.Alter(name_in(plan.fields["table"]), changes) if changes else _other(syntax)


def _other(syntax: Syntax) -> st.Other:
    words = [syntax.text(span).upper() for span in syntax.spans if not span.rule][:2]
    what = " ".join(words if words[0] in ("CREATE", "ALTER", "DROP", "SET", "ADD", "EXECUTE") else words[:1])
    is_multi_insert = syntax.first("MultiInsertQuery") is not None
    return st.Other(
        "An INSERT into several tables" if is_multi_insert else what,
        has_query=is_multi_insert or syntax.first("query") is not None or "ExecuteImmediate" in syntax.plan.kind,
        keeps_definitions=is_multi_insert or syntax.plan.kind in _ONLY_ROWS,
    )


def _view(plan: ParsedNode, syntax: Syntax) -> Statement:
    # A change to the columns under a view is refused when the view is read, so its schema mode has no bearing.
    harmless = ("comment", "properties", "originalText", "plan", "query", "viewSchemaMode", "options", "isLazy")
    with Fields(plan, *harmless) as fields:
        kind, cached = fields.take("viewType") or "", plan.kind == "CacheTableAsSelect"
        name = ("global_temp",) * (kind == "GlobalTempView") + name_in(fields.take("name", "child", "tempViewName"))
        if fields.take("collation"):
            return st.Obscure((name,), "DEFAULT COLLATION on a view is not understood")
        columns = tuple(column for column, _ in fields.take("userSpecifiedColumns") or ())
        alters, temporary = plan.kind == "AlterViewAs", cached or "Temp" in kind
        mode = Mode.REPLACE if alters else mode_of(fields)
        return st.CreateView(name, syntax.last_query, columns, mode, temporary=temporary, cached=cached, alters=alters)


def _insert(plan: ParsedNode, syntax: Syntax) -> Statement:
    head = syntax.all("insertInto")[0]
    query = syntax.sql[: head.start] + syntax.sql[head.end :].strip()
    words = " ".join(syntax.text(span) for span in head.walk() if not span.rule)
    if plan.kind == "InsertIntoDir":
        return st.Insert(None, query, words, overwrite=True, path=plan.fields["storage"].fields["locationUri"] or "")
    target, insert = plan.fields["table"], st.Insert(name_in(plan.fields["table"]), query, words, overwrite=False)
    try:
        with Fields(plan, "table", "query") as fields:
            insert = replace(
                insert,
                overwrite=bool(fields.take("overwrite")),
                columns=tuple(fields.take("userSpecifiedCols") or ()),
                by_name=bool(fields.take("byName", "isByName")),
                partitions={
                    column.lower(): "NULL" if value is None else string_literal(value)
                    for column, values in fields.take("partitionSpec") or ()
                    for value in values
                },
                partition_clause=tuple(
                    name_of(syntax.text(span.children[0]))[0] for span in syntax.all("partitionVal", within=head)
                ),
            )
    except NotUnderstoodError:
        return replace(insert, unusual=words)
    has_options = any(not option.startswith("__") for option in target.fields.get("options") or ())
    return replace(insert, unusual=words if has_options else None)


def _set(plan: ParsedNode, syntax: Syntax) -> Statement:
    key, values = plan.fields["kv"] or ("", ())
    is_local = syntax.first("SetTimeZone") is not None and syntax.text(syntax.spans[-1]).upper() == "LOCAL"
    return st.Set(key, values[0], f"the local time zone is {values[0]}" * is_local) if values else st.Harmless()


def _use(plan: ParsedNode, syntax: Syntax) -> Statement:
    name = name_in(next(iter(plan.fields.values())))
    return st.Use(catalog=name[0]) if plan.kind == "SetCatalogCommand" else st.Use(name)


def _create_namespace(plan: ParsedNode, syntax: Syntax) -> Statement:
    plain = {key for key, _ in plan.fields["properties"]} <= {"comment", "location", "owner"}
    return st.Harmless() if plain or syntax.first("collationSpec") is None else _other(syntax)


def _each(kinds: str, reader: Callable[[ParsedNode, Syntax], Statement]) -> dict[str, Any]:
    return dict.fromkeys(kinds.split(), reader)


_READERS: dict[str, Callable[[ParsedNode, Syntax], Statement]] = {
    **_each("CreateTable ReplaceTable CreateTableAsSelect ReplaceTableAsSelect", create_table),
    **_each("CreateTableLike CreateTableLikeCommand", table_like),
    **_each("CreateView CreateViewCommand AlterViewAs CacheTableAsSelect", _view),
    **_each("InsertIntoStatement InsertIntoDir UnresolvedInsert OverwriteByExpression", _insert),
    **_each("SetCatalogAndNamespace SetNamespaceCommand SetCatalogCommand", _use),
    **_each("CreateFunction CreateFunctionCommand CreateSQLFunctionCommand CreateUserDefinedFunction", create_function),
    **_each("DropFunction DropFunctionCommand", drop_function),
    **_each("MergeIntoTable UpdateTable DeleteFromTable", change_rows),
    "CreateVariable": declare_variables,
    "SetVariable": set_variables,
    "DropVariable": drop_variable,
    **_each("DropTable DropView", _drop),
    **_each("SetTableProperties UnsetTableProperties", _properties),
    "DropIndex": lambda plan, _: st.DropIndex(plan.fields["indexName"], name_in(plan.fields["table"])),
    "CreateTempViewUsing": temporary_table,
    "CacheTable": lambda plan, _: st.Cache(name_in(plan.fields["table"])),
    "TruncateTable": lambda plan, _: st.Truncate(name_in(plan.fields["table"])),
    "RenameTable": lambda plan, _: st.Rename(name_in(plan.fields["child"]), name_in(plan.fields["newName"])),
    "SetCommand": _set,
    "ResetCommand": lambda plan, _: st.Reset(plan.fields["config"]),
    "CreateNamespace": _create_namespace,
    "DropNamespace": lambda plan, _: st.DropNamespace(name=name_in(plan.fields["namespace"])),
}
