"""Calls DataFrame code, and takes the plan of what it returns."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from verifier.errors import VerifierError
from verifier.inputs.binding import Binder
from verifier.inputs.catalog import Bound, Catalog, InputTable
from verifier.inputs.frames import refusals
from verifier.inputs.frames.interception import Interceptor
from verifier.inputs.frames.places import place_of_definition, place_of_error
from verifier.inputs.frames.tables import MARKER, Tables
from verifier.inputs.pairs import Code
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.ir.case import Case, merged
from verifier.spark.host import check_sources, check_udfs, host_session, serialized
from verifier.spark.session import Setup, Spark


def frame_case(spark: Spark, setup: Setup, code: Code, catalog: Catalog) -> Case:
    bound, frame = framed(spark, setup, code, catalog)
    return replace(catalog.case(bound), settings=catalog.effective_settings, frame=frame)


def framed(
    spark: Spark,
    setup: Setup,
    code: Code,
    catalog: Catalog,
    *,
    as_predicate: bool = False,
    binder: Binder | None = None,
) -> tuple[Bound, str]:
    """The tables that it reads, and its plan. `binder` is told by which names it read them."""
    if not isinstance(code, Column) and (isinstance(code, DataFrame) or not callable(code)):
        raise VerifierError(f"Give SQL, a Column, or a function of DataFrames, not {type(code).__name__}.")
    with host_session(merged(setup.settings, catalog.effective_settings)) as session:
        if session.version != spark.installation.version:
            raise VerifierError(f"PySpark is {session.version}, so Spark {spark.installation.version} cannot check it.")
        given = list(catalog.inputs.values()) if isinstance(code, Column) else _parameters(code, catalog)
        read = {table.scratch: table for table in given}

        def built() -> DataFrame:
            tables = Tables(spark, setup, catalog, session)
            frames = [tables.stand_in(table) for table in given]
            result = code if isinstance(code, Column) else _called(code, frames, tables)
            with _placed(code):
                frame = _as_frame(session, result, frames, as_predicate=as_predicate)
                check_sources(frame)
                check_udfs(frame)
            read.update({table.scratch: table for table in tables.read_by(frame)})
            for key in tables.binder.spellings.keys() & catalog.relations.keys() if binder else ():
                binder.spellings[key] |= tables.binder.spellings[key]  # type: ignore[union-attr]
            return frame

        first = built()
        # Only a second call tells a seed that PySpark made up from one that was written.
        again = [] if first._jdf.queryExecution().analyzed().deterministic() else [built()]
        with _placed(code):
            plans = [serialized(frame) for frame in (first, *again)]
    path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    frame = json.dumps({"plans": plans, "marker": MARKER, "python": sys.executable, "path": path})
    return Bound(f"-- {name_of(code)}", tuple(read.values())), frame


@contextmanager
def _placed(code: Code) -> Iterator[None]:
    """What is wrong with its result has no line but that of its definition."""
    place = "" if isinstance(code, Column) else place_of_definition(code)
    try:
        yield
    except AnalysisException as error:
        raise _not_analyzed(error, place) from error
    except Py4JError as error:
        reason = next(iter(str(error).splitlines()[1:]), str(error)).strip(": ")
        raise VerifierError(f"{place}Its plan cannot be sent to another JVM: {reason}") from error
    except VerifierError as error:
        raise VerifierError(f"{place}{error}") from error


def _not_analyzed(error: AnalysisException, place: str) -> DoesNotAnalyzeError:
    reason = str(error).split(";\n")[0]
    hint = " Name the schema's tables in spark.sql or spark.table." * ("TABLE_OR_VIEW_NOT_FOUND" in reason)
    return DoesNotAnalyzeError(place + (reason.partition("\n")[0] + hint if hint else reason), "AnalysisException")


def name_of(code: Code) -> str:
    name = str(code) if isinstance(code, Column) else getattr(code, "__name__", type(code).__name__)
    return " ".join(name.split())


def _parameters(function: Callable[..., object], catalog: Catalog) -> list[InputTable]:
    """The table for each parameter: by name if all names match, and otherwise in the schema's order."""
    parameters = [p for p in inspect.signature(function).parameters.values() if not _is_session(p, catalog)]
    tables = list(catalog.inputs.values())
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return tables
    names = [p.name for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    by_scratch = {table.scratch: table for table in tables}
    named = [by_scratch.get(name.lower()) or catalog.inputs.get(catalog.find((name,)) or ()) for name in names]
    if None not in named:
        return [table for table in named if table]
    if len(names) > len(tables) or any(own not in (None, placed) for own, placed in zip(named, tables, strict=False)):
        raise VerifierError(
            f"{place_of_definition(function)}"
            f"Its parameters ({', '.join(names)}) do not match the schema's tables ({', '.join(by_scratch)}). "
            "Name each after its table."
        )
    return tables[: len(names)]


def _is_session(parameter: inspect.Parameter, catalog: Catalog) -> bool:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    is_annotated = "SparkSession" in str(parameter.annotation) or isinstance(parameter.default, SparkSession)
    return is_annotated or (parameter.name == "spark" and catalog.find(("spark",)) is None)


def _called(function: Callable[..., object], frames: list[DataFrame], tables: Tables) -> object:
    arguments: list[object] = list(frames)
    keywords = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if _is_session(parameter, tables.schema):
            if parameter.kind is not parameter.KEYWORD_ONLY and position <= len(arguments):
                arguments.insert(position, tables.session)
            else:
                keywords[parameter.name] = tables.session
    interceptor = Interceptor(tables)
    try:
        with interceptor.installed():
            result = function(*arguments, **keywords)
    except (Exception, SystemExit) as error:
        raise interceptor.refusal or _explained(
            error, place_of_error(error) or place_of_definition(function)
        ) from error
    if interceptor.refusal:
        raise interceptor.refusal
    return result


def _explained(error: BaseException, place: str) -> VerifierError:
    if isinstance(error, AnalysisException):
        return _not_analyzed(error, place)
    if MARKER in str(error):
        return VerifierError(place + refusals.HIDDEN_ACTION)
    lacks_session = isinstance(error, NameError) and error.name == "spark"
    mend = "Give it a parameter named spark." if lacks_session else "Correct that, or the schema that it was called on."
    return VerifierError(f"{place}It raised {type(error).__name__}: {str(error).strip().rstrip('.')}. {mend}")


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
