"""The bridge's JSON, to and from `verifier.ir`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from verifier.errors import VerifierError
from verifier.ir.case import Column, Database, Statement, Table, View
from verifier.ir.trees import MOST_DEPTH, expr, plan
from verifier.ir.types import DataType
from verifier.ir.values import Opaque, Row, Value, Variant
from verifier.spark.jvm import Json


def read_type(json: Json) -> DataType:
    return DataType(
        json["name"],
        json.get("precision", 0),
        json.get("scale", 0),
        json.get("collation", ""),
        tuple(map(read_type, json.get("parts", ()))),
        tuple(json["labels"]) if json["name"] == "struct" else (),
    )


def read_value(json: Json, type: DataType) -> Value:
    if json is None:
        return None
    if isinstance(json, dict) and "hex" not in json:
        return Opaque(json["opaque"]) if "opaque" in json else Variant(json["json"], json["schema"], json["bytes"])
    if type.is_floating:
        return float(json)
    if type.name == "decimal":
        return Decimal(json)
    if type.name == "binary" or isinstance(json, dict):
        return bytes.fromhex(json if type.name == "binary" else json["hex"])
    if type.name == "array":
        return tuple(read_value(item, type.parts[0]) for item in json)
    if type.name == "map":
        return tuple(read_row(entry, type.parts) for entry in json)
    return read_row(json, type.parts) if type.name == "struct" else json


def read_row(json: Json, types: Sequence[DataType]) -> Row:
    return tuple(read_value(item, type) for item, type in zip(json, types, strict=True))


def read_columns(json: Json) -> tuple[Column, ...]:
    return tuple(Column.of(name, read_type(type), nullable) for name, type, nullable in json)


def write_value(value: Value, type: DataType) -> Json:
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Variant):
        return {"json": value.json, "schema": value.schema, "bytes": ""}
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else repr(value).replace("inf", "Infinity")
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        return value.hex() if type.name == "binary" else {"hex": value.hex()}
    if type.name == "array":
        return [write_value(item, type.parts[0]) for item in value]
    return [write_row(entry, type.parts) for entry in value] if type.name == "map" else write_row(value, type.parts)


def write_row(row: Row, types: Sequence[DataType]) -> Json:
    return [write_value(value, type) for value, type in zip(row, types, strict=True)]


def write_tables(tables: Sequence[Table]) -> Json:
    return [{"name": t.name, "columns": [[c.name, c.stored_type.sql, c.nullable] for c in t.columns]} for t in tables]


def write_views(views: Sequence[View]) -> Json:
    return [{"name": v.name, "sql": v.sql, "settings": v.settings, "stored": v.stored} for v in views]


def write_statements(statements: Sequence[Statement]) -> Json:
    return [{"sql": s.sql, "settings": s.settings, "lasting": s.lasting} for s in statements]


def write_databases(databases: Sequence[Database], tables: Sequence[Table]) -> Json:
    types = {t.name: [c.type for c in t.columns] for t in tables}
    return [{name: [write_row(row, types[name]) for row in db.get(name, ())] for name in types} for db in databases]


def read_trees(json: Json) -> list[Any]:
    """The `Expr` or `Plan` of each node, by its number."""
    types = [read_type(t) for t in json["types"]]
    built: list[Any] = []

    def pick(numbers: Sequence[int]) -> list[Any]:
        return [built[number] for number in numbers]

    depths: list[int] = []
    for node in json["nodes"]:
        depths.append(1 + max((depths[i] for i in node.get("args") or node.get("children", ())), default=0))
        if depths[-1] > MOST_DEPTH:
            raise VerifierError(f"Operators are nested more than {MOST_DEPTH} deep, which is the limit.")
        if "plan" in node:
            output = pick(node["output"])
            rows = [read_row(row, [c.type for c in output]) for row in node["rows"]]
            parts = {name: pick(numbers) for name, numbers in node["parts"].items()}
            built.append(plan(node["plan"], pick(node["children"]), parts, node["fields"], output, rows))
        else:
            type = types[node["type"]]
            args, plans = pick(node.get("args", ())), pick(node.get("plans", ()))
            value = read_value(node.get("value"), type)
            built.append(expr(node["op"], type, args, node.get("fields"), value, plans, node.get("name", "")))
    return built
