"""DataFrame code as a case: it is called on stand-ins for the tables, and Spark's plan of the result is taken."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql import types as sql_types

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.pairs import Code
from verifier.ir.case import Case, Table, merged
from verifier.ir.types import quoted
from verifier.ir.values import string_literal
from verifier.spark.host import host_session, serialized
from verifier.spark.session import Setup, Spark

_MARKER = "catalyst-verifier has no rows for "


def frame_case(spark: Spark, setup: Setup, code: Code, catalog: Catalog, *, as_predicate: bool = False) -> Case:
    if not isinstance(code, Column) and (isinstance(code, DataFrame) or not callable(code)):
        raise VerifierError(f"Give SQL, a Column, or a function of DataFrames, not {type(code).__name__}.")
    with host_session(merged(catalog.settings, setup.settings)) as session:
        if session.version != spark.installation.version:
            raise VerifierError(f"PySpark is {session.version}, so Spark {spark.installation.version} cannot check it.")
        wanted = list(catalog.tables) if isinstance(code, Column) else _parameters(code, catalog)
        frames = {name: _stand_in(session, catalog.tables[name]) for name in wanted}
        try:
            result = code if isinstance(code, Column) else _called(code, [frames[name] for name in wanted])
            plan = serialized(_as_frame(session, result, list(frames.values()), as_predicate=as_predicate))
        except AnalysisException as error:
            raise VerifierError(str(error).split(";\n")[0]) from error
        except Py4JError as error:
            reason = next(iter(str(error).splitlines()[1:]), str(error)).strip(": ")
            raise VerifierError(f"Its plan cannot be sent to another JVM: {reason}") from error
    path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    frame = json.dumps({"plan": plan, "marker": _MARKER, "python": sys.executable, "path": path})
    return replace(catalog.case(f"-- {name_of(code)}", set(wanted)), frame=frame)


def name_of(code: Code) -> str:
    name = str(code) if isinstance(code, Column) else getattr(code, "__name__", type(code).__name__)
    return " ".join(name.split())


def _parameters(function: Callable[..., object], catalog: Catalog) -> list[str]:
    """The table for each parameter: by name if all names match, and otherwise in the schema's order."""
    parameters = inspect.signature(function).parameters.values()
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return list(catalog.tables)
    names = [p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    named = [table for name in names if (table := catalog.find((name.lower(),))) in catalog.tables]
    if len(named) == len(names):
        return [name for name in named if name]
    if len(names) > len(catalog.tables) or any(name != at for name, at in _clashes(names, catalog)):
        raise VerifierError(
            f"Its parameters ({', '.join(names)}) do not match the schema's tables ({', '.join(catalog.tables)}). "
            "Name each after its table."
        )
    return list(catalog.tables)[: len(names)]


def _clashes(names: list[str], catalog: Catalog) -> list[tuple[str, str]]:
    """Each parameter that is named after a table, with the table that its position would give it."""
    placed = zip(names, catalog.tables, strict=False)
    return [(name.lower(), table.lower()) for name, table in placed if catalog.find((name.lower(),))]


def _stand_in(session: SparkSession, table: Table) -> DataFrame:
    """Any attempt to read it raises, since what the code would then do depends on rows that are not there."""
    unreadable = f"raise_error({string_literal(_MARKER + table.name)})"
    columns = ", ".join(f"CAST({unreadable} AS {c.type.sql}) AS {quoted(c.name)}" for c in table.columns)
    return session.sql(f"SELECT {columns} WHERE {unreadable} IS NULL").alias(table.name)


def _called(function: Callable[..., object], frames: list[DataFrame]) -> object:
    try:
        return function(*frames)
    except AnalysisException:
        raise
    except Exception as error:
        if _MARKER in str(error):
            raise VerifierError(
                "It runs an action, such as collect() or count(), on its input. Only transformations can be checked."
            ) from None
        raise VerifierError(f"It raised {type(error).__name__}: {error}") from error


def _as_frame(session: SparkSession, result: object, frames: list[DataFrame], *, as_predicate: bool) -> DataFrame:
    """A Column reads the first table in which it resolves."""
    if isinstance(result, DataFrame):
        if as_predicate:
            raise VerifierError("as_predicate is for expressions, and this is a DataFrame.")
        return result
    if not isinstance(result, Column):
        raise VerifierError(f"It returned {type(result).__name__}, not a DataFrame or a Column.")
    errors = []
    for frame in frames or [session.sql("SELECT 1")]:
        try:
            return frame.filter(result).select(sql.lit("kept")) if as_predicate else frame.select(result)
        except AnalysisException as error:
            errors.append(error)
    raise errors[0]


def schema_text(schema: object) -> str:
    """A StructType, a DataFrame, or a mapping from tables' names to either or to their columns, as `--schema`."""
    if isinstance(schema, Mapping):
        return "".join(f"CREATE TABLE {quoted(name)} ({schema_text(table)}\n);\n" for name, table in schema.items())
    if isinstance(schema, DataFrame):
        return schema_text(schema.schema)
    if isinstance(schema, sql_types.StructType):
        return ", ".join(f"{quoted(f.name)} {_type(f.dataType)}" + " NOT NULL" * (not f.nullable) for f in schema)
    if not isinstance(schema, str):
        raise VerifierError(f"A schema is text, a StructType or a mapping of tables, not {type(schema).__name__}.")
    return schema


def _type(type: sql_types.DataType) -> str:
    """PySpark's own spelling does not quote the names of fields."""
    if isinstance(type, sql_types.StructType):
        return f"STRUCT<{', '.join(f'{quoted(f.name)}: {_type(f.dataType)}' for f in type)}>"
    if isinstance(type, sql_types.ArrayType):
        return f"ARRAY<{_type(type.elementType)}>"
    if isinstance(type, sql_types.MapType):
        return f"MAP<{_type(type.keyType)}, {_type(type.valueType)}>"
    return type.simpleString()
