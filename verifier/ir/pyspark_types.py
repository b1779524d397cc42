"""PySpark's types and schemas as SQL. Importing this is slow, since it imports PySpark."""

from __future__ import annotations

from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import types as sql_types

from verifier.errors import VerifierError
from verifier.ir.types import quoted


def schema_text(schema: object) -> str:
    """A StructType, a DataFrame, or a mapping from tables' names to either or to their columns, as `--schema`."""
    if isinstance(schema, Mapping):
        return "".join(f"CREATE TABLE {quoted(name)} ({schema_text(table)}\n);\n" for name, table in schema.items())
    if isinstance(schema, DataFrame):
        return schema_text(schema.schema)
    if isinstance(schema, sql_types.StructType):
        return ", ".join(f"{quoted(f.name)} {type_text(f.dataType)}" + " NOT NULL" * (not f.nullable) for f in schema)
    if not isinstance(schema, str):
        raise VerifierError(f"A schema is text, a StructType or a mapping of tables, not {type(schema).__name__}.")
    return schema


def type_text(type: sql_types.DataType) -> str:
    """PySpark's own spelling does not quote the names of fields."""
    if isinstance(type, sql_types.StructType):
        return f"STRUCT<{', '.join(f'{quoted(f.name)}: {type_text(f.dataType)}' for f in type)}>"
    if isinstance(type, sql_types.ArrayType):
        return f"ARRAY<{type_text(type.elementType)}>"
    if isinstance(type, sql_types.MapType):
        return f"MAP<{type_text(type.keyType)}, {type_text(type.valueType)}>"
    return type.simpleString()


def has_required_parts(type: sql_types.DataType) -> bool:
    """Whether some element, map value or field in it may not be NULL. `type_text` does not say so."""
    if isinstance(type, sql_types.StructType):
        return any(not f.nullable or has_required_parts(f.dataType) for f in type)
    if isinstance(type, sql_types.ArrayType):
        return not type.containsNull or has_required_parts(type.elementType)
    if isinstance(type, sql_types.MapType):
        return not type.valueContainsNull or has_required_parts(type.keyType) or has_required_parts(type.valueType)
    return False
