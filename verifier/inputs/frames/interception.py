"""Stands between DataFrame code and PySpark while the code is called.

The code may have its session from anywhere, so PySpark's classes are patched, and not one object. A method is left
alone only if it is listed as harmless. Threads that were running before see PySpark as it is.
"""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any, NoReturn

from pyspark import SparkContext
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader, DataFrameWriter, GroupedData, SparkSession
from pyspark.sql.catalog import Catalog
from pyspark.sql.conf import RuntimeConfig
from pyspark.sql.sql_formatter import SQLStringFormatter
from pyspark.sql.udf import UDFRegistration

from verifier.errors import VerifierError
from verifier.inputs.frames import refusals
from verifier.inputs.frames.places import place_of_call
from verifier.inputs.frames.tables import Tables
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.host import adopted, check_sources

_TRANSFORMATIONS = """
    agg alias asTable coalesce colRegex crossJoin cube distinct drop dropDuplicates drop_duplicates dropna exceptAll
    exists fillna filter groupBy groupby groupingSets hint intersect intersectAll join lateralJoin limit melt
    nearestByJoin observe offset orderBy randomSplit repartition repartitionById repartitionByRange replace rollup
    sample sampleBy scalar select selectExpr sort sortWithinPartitions subtract to toDF union unionAll unionByName
    unpivot where withColumn withColumnRenamed withColumns withColumnsRenamed withMetadata withWatermark zip
    zipWithIndex describe summary"""
_OF_A_FRAME = """
    columns dtypes explain isLocal isStreaming na printSchema sameSemantics schema semanticHash sparkSession stat
    storageLevel transform"""
_HARMLESS = {
    SparkSession: "Builder builder catalog conf sparkContext udf version",
    SparkContext: "accumulator broadcast emptyRDD getConf getLocalProperty getOrCreate parallelize range runJob",
    GroupedData: "agg avg count max mean min sum",
    DataFrameReader: "format",
    DataFrameWriter: "",
    Catalog: "",
    RuntimeConfig: "isModifiable",
    UDFRegistration: "",
}
_ON_CONSTANTS = ("collect", "count", "first", "head", "take", "tail", "isEmpty", "toPandas", "show")
"""Actions that may run on a DataFrame which reads no table."""
_ONLY_TUNE = (
    *("spark.sql.shuffle.partitions", "spark.sql.adaptive.", "spark.sql.autoBroadcastJoinThreshold"),
    *("spark.sql.broadcastTimeout", "spark.sql.files.maxPartitionBytes", "spark.sql.execution.arrow.pyspark."),
)

_Handler = Callable[..., object]


class Interceptor:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._session = tables, tables.session
        self._others = set(threading.enumerate()) - {threading.current_thread()}
        self._inside = threading.local()
        self._readers: list[DataFrameReader] = []
        self.refusal: VerifierError | None = None
        """The first. It stands even if the code catches it, since on real rows the code would go another way."""

    @contextmanager
    def installed(self) -> Iterator[None]:
        frame = type(self._session.range(0))
        harmless, handlers = {**_HARMLESS, frame: _OF_A_FRAME}, self._handlers(frame)
        for owner, listed in harmless.items():
            for name in (name for name in dir(owner) if name[0] != "_" and name not in listed.split()):
                # A context's properties only describe it.
                if owner is not SparkContext or inspect.isroutine(getattr(owner, name)):
                    handlers.setdefault((owner, name), partial(self._refuse_call, owner, name))
        with ExitStack() as stack:
            for (owner, name), handler in handlers.items():
                if hasattr(owner, name):
                    stack.enter_context(self._patched(owner, name, handler))
            yield

    def _handlers(self, frame: type) -> dict[tuple[type, str], _Handler]:
        """Each is called as the method is, with PySpark unpatched."""
        session, tables = self._session, self._tables
        by_owner: dict[type, dict[str, _Handler]] = {
            SparkSession: {
                "table": lambda _, tableName: tables.table(tableName),
                "sql": self._sql,
                "read": self._new_reader,
                "tvf": lambda _: session.tvf,
                **dict.fromkeys(("getActiveSession", "active"), lambda _: session),
                **{name: partial(_on, session, name) for name in ("createDataFrame", "range", "emptyDataFrame")},
            },
            SparkSession.Builder: {
                "getOrCreate": self._get_or_create,
                "create": partial(self._refuse_call, SparkSession.Builder, "create"),
            },
            SparkContext: dict.fromkeys(("setLogLevel", "setJobDescription", "setJobGroup"), lambda *_, **__: None),
            DataFrameReader: {"table": self._read_table},
            Catalog: {"dropTempView": lambda _, viewName: tables.drop_view(viewName)},
            RuntimeConfig: {"get": partial(_on, session.conf, "get"), "set": self._set},
            UDFRegistration: {"register": partial(_on, session.udf, "register")},
            GroupedData: {"pivot": self._pivot},
            frame: {
                **{name: partial(self._transformed, name) for name in _TRANSFORMATIONS.split()},
                **{name: partial(self._action, name) for name in _ON_CONSTANTS},
                **dict.fromkeys(("cache", "persist"), self._cache),
                "unpersist": lambda frame, *_, **__: frame,
                "createTempView": lambda frame, name: tables.create_view(name, frame, replacing=False),
                **dict.fromkeys(
                    ("createOrReplaceTempView", "registerTempTable"),
                    lambda frame, name: tables.create_view(name, frame, replacing=True),
                ),
            },
        }
        return {(owner, name): handler for owner, own in by_owner.items() for name, handler in own.items()}

    @contextmanager
    def _patched(self, owner: type, name: str, handler: _Handler) -> Iterator[None]:
        original, is_own = inspect.getattr_static(owner, name), name in vars(owner)
        is_property = isinstance(original, property | cached_property)

        def call(receiver: Any, *arguments: Any, **keywords: Any) -> object:
            if threading.current_thread() not in self._others and not getattr(self._inside, "handler", False):
                return self._handled(partial(handler, receiver, *arguments, **keywords))
            bound = original.__get__(*((None, receiver) if isinstance(receiver, type) else (receiver, type(receiver))))
            return bound if is_property else bound(*arguments, **keywords)

        is_of_class = isinstance(original, classmethod | staticmethod)
        setattr(owner, name, property(call) if is_property else classmethod(call) if is_of_class else call)
        try:
            yield
        finally:
            setattr(owner, name, original) if is_own else delattr(owner, name)

    def _handled(self, handle: Callable[[], object]) -> object:
        self._inside.handler = True
        try:
            return handle()
        except VerifierError as error:
            placed = VerifierError(f"{place_of_call()}{error}")
            if isinstance(error, RejectedError) and not isinstance(error, RefusedError):
                placed = DoesNotAnalyzeError(str(placed), error.failure.name)
            self.refusal = self.refusal or placed
            raise placed from None
        finally:
            self._inside.handler = False

    def _refuse_call(self, owner: type, name: str, /, *arguments: object, **keywords: object) -> NoReturn:
        raise VerifierError(refusals.reason(owner, name))

    def _transformed(self, name: str, frame: DataFrame, /, *arguments: object, **keywords: object) -> object:
        """A DataFrame from outside would have all that is built on it analyzed under the user's settings."""
        own = frame if frame.sparkSession is self._session else adopted(self._session, frame)
        return getattr(own, name)(*arguments, **keywords)

    def _reads_no_table(self, frame: DataFrame) -> bool:
        check_sources(frame)
        return not self._tables.read_by(frame)

    def _action(self, name: str, frame: DataFrame, /, *arguments: object, **keywords: object) -> object:
        if not self._reads_no_table(frame):
            self._refuse_call(DataFrame, name)
        return getattr(frame, name)(*arguments, **keywords)

    def _pivot(self, grouped: GroupedData, pivot_col: str, values: list[Any] | None = None) -> GroupedData:
        if values is None and not self._reads_no_table(grouped._df):
            raise VerifierError(refusals.PIVOT)
        return grouped.pivot(pivot_col, values)

    def _cache(self, frame: DataFrame, *arguments: object, **keywords: object) -> DataFrame:
        """Nothing is cached, since all sessions of a context share one cache."""
        if not frame._jdf.queryExecution().analyzed().deterministic():
            raise VerifierError("It caches a nondeterministic DataFrame, which fixes its rows. Pass that in instead.")
        return frame

    def _sql(self, _: SparkSession, /, sqlQuery: str, args: Any = None, **named: Any) -> DataFrame:
        views: dict[int, str] = {}
        tables = self._tables

        class Formatter(SQLStringFormatter):
            def _convert_value(self, val: Any, field_name: str) -> str | None:
                if not isinstance(val, DataFrame):
                    return super()._convert_value(val, field_name)
                tables.create_view(name := views.setdefault(id(val), f"_argument_{len(views)}"), val, replacing=True)
                return name

        return tables.sql(Formatter(self._session).format(sqlQuery, **named) if named else sqlQuery, args)

    def _new_reader(self, _: SparkSession) -> DataFrameReader:
        self._readers.append(self._session.read)
        return self._readers[-1]

    def _read_table(self, reader: DataFrameReader, tableName: str) -> DataFrame:
        if reader not in self._readers:
            raise VerifierError("It uses a reader that was made outside it, and may have options. Use spark.table.")
        return self._tables.table(tableName)

    def _get_or_create(self, builder: SparkSession.Builder) -> SparkSession:
        for key, value in builder._options.items():
            self._set(self._session.conf, key, value)
        return self._session

    def _set(self, _: RuntimeConfig, key: str, value: object) -> None:
        """The plan does not carry a setting, so one that may change an answer must be the check's own."""
        conf = self._session.conf
        if key.startswith(_ONLY_TUNE) or not conf.isModifiable(key):
            # The code may read it back. One of the context's has no effect on a session that is running.
            with suppress(AnalysisException):
                conf.set(key, str(value))
        elif str(conf.get(key, None) or conf.get(key)).lower() != str(value).lower():
            raise VerifierError(f"It sets {key}. Take that out, or give the same value in `conf`.")


def _on(target: object, name: str, _: object, /, *arguments: object, **keywords: object) -> object:
    """The same call, on the check's own session."""
    return getattr(target, name)(*arguments, **keywords)
