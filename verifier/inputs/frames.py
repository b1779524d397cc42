"""DataFrame code as a case: it is called on stand-ins for the tables, and Spark's plan of the result is taken."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from verifier.errors import VerifierError
from verifier.inputs.catalog import Bound, Catalog, InputTable, scratch_table
from verifier.inputs.pairs import Code
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.case import Case, Table, merged
from verifier.ir.types import quoted
from verifier.ir.values import string_literal
from verifier.spark.host import host_session, serialized
from verifier.spark.session import Setup, Spark

_MARKER = "catalyst-verifier has no rows for "


def frame_case(spark: Spark, setup: Setup, code: Code, catalog: Catalog) -> Case:
    bound, frame = framed(spark, setup, code, catalog)
    return replace(catalog.case(bound), settings=catalog.effective_settings, frame=frame)


def framed(
    spark: Spark, setup: Setup, code: Code, catalog: Catalog, *, as_predicate: bool = False
) -> tuple[Bound, str]:
    """The tables that it reads, and its plan."""
    if not isinstance(code, Column) and (isinstance(code, DataFrame) or not callable(code)):
        raise VerifierError(f"Give SQL, a Column, or a function of DataFrames, not {type(code).__name__}.")
    with host_session(merged(setup.settings, catalog.effective_settings)) as session:
        if session.version != spark.installation.version:
            raise VerifierError(f"PySpark is {session.version}, so Spark {spark.installation.version} cannot check it.")
        wanted = list(catalog.inputs.values()) if isinstance(code, Column) else _parameters(code, catalog)
        frames = {table.scratch: _stand_in(session, scratch_table(table)) for table in wanted}

        def built() -> DataFrame:
            result = code if isinstance(code, Column) else _called(code, [frames[table.scratch] for table in wanted])
            return _as_frame(session, result, list(frames.values()), as_predicate=as_predicate)

        try:
            first = built()
            # Only a second call tells a seed that PySpark made up from one that was written.
            again = [] if first._jdf.queryExecution().analyzed().deterministic() else [built()]
            plans = [serialized(frame) for frame in (first, *again)]
        except AnalysisException as error:
            raise DoesNotAnalyzeError(str(error).split(";\n")[0], "AnalysisException") from error
        except Py4JError as error:
            reason = next(iter(str(error).splitlines()[1:]), str(error)).strip(": ")
            raise VerifierError(f"Its plan cannot be sent to another JVM: {reason}") from error
    path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    frame = json.dumps({"plans": plans, "marker": _MARKER, "python": sys.executable, "path": path})
    return Bound(f"-- {name_of(code)}", tuple(wanted)), frame


def name_of(code: Code) -> str:
    name = str(code) if isinstance(code, Column) else getattr(code, "__name__", type(code).__name__)
    return " ".join(name.split())


def _parameters(function: Callable[..., object], catalog: Catalog) -> list[InputTable]:
    """The table for each parameter: by name if all names match, and otherwise in the schema's order."""
    parameters, tables = inspect.signature(function).parameters.values(), list(catalog.inputs.values())
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return tables
    names = [p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    by_scratch = {table.scratch: table for table in tables}
    named = [by_scratch.get(name.lower()) or catalog.inputs.get(catalog.find((name,)) or ()) for name in names]
    if None not in named:
        return [table for table in named if table]
    if len(names) > len(tables) or any(own not in (None, placed) for own, placed in zip(named, tables, strict=False)):
        raise VerifierError(
            f"Its parameters ({', '.join(names)}) do not match the schema's tables ({', '.join(by_scratch)}). "
            "Name each after its table."
        )
    return tables[: len(names)]


def _stand_in(session: SparkSession, table: Table) -> DataFrame:
    """Any attempt to read it raises, since what the code would then do depends on rows that are not there."""
    unreadable = f"raise_error({string_literal(_MARKER + table.name)})"
    columns = ", ".join(f"CAST({unreadable} AS {c.type.sql}) AS {quoted(c.name)}" for c in table.columns)
    frame = session.sql(f"SELECT {columns} WHERE {unreadable} IS NULL")
    for column in (column for column in table.columns if column.declared):
        # The analyzer pads what is compared with a CHAR, which it knows by this.
        frame = frame.withMetadata(column.name, {"__CHAR_VARCHAR_TYPE_STRING": column.stored_type.sql})
    return frame.alias(table.name)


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
