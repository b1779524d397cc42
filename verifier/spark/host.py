"""A PySpark session in this process, in which users' DataFrame code can run. Theirs is left as it was."""

from __future__ import annotations

import atexit
import base64
import gc
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.udf import UserDefinedFunction
from pyspark.sql.utils import is_remote

from verifier.errors import VerifierError
from verifier.ir.case import Settings
from verifier.spark.context import LOCAL

_MOST_ROWS = 200
_PORTABLE_LEAVES = ("OneRowRelation", "LocalRelation", "Range", "CTERelationRef")

_State = dict[tuple[type, str], Any]
_GLOBALS = (
    *((SparkContext, name) for name in ("_gateway", "_jvm", "_active_spark_context")),
    *((SparkSession, name) for name in ("_instantiatedSession", "_activeSession")),
)
_own: _State = dict.fromkeys(_GLOBALS)


@contextmanager
def host_session(settings: Settings) -> Iterator[SparkSession]:
    """A copy of the user's session, so that their registered functions are there, with these settings."""
    if is_remote():
        raise VerifierError("DataFrame code cannot be checked through Spark Connect. Use a classic SparkSession.")
    with _session() as base:
        active = base._jsparkSession
        copy = SparkSession(base.sparkContext, active.cloneSession())
        for key, value in settings:
            copy.conf.set(key, value)
        # Expressions read the mode from the session that is active when they are made.
        sessions = base._jvm.SparkSession  # type: ignore[union-attr]
        earlier = sessions.getActiveSession()
        sessions.setActiveSession(copy._jsparkSession)
        try:
            yield copy
        finally:
            sessions.setActiveSession(earlier.get()) if earlier.isDefined() else sessions.clearActiveSession()


@contextmanager
def _session() -> Iterator[SparkSession]:
    theirs = SparkSession._instantiatedSession
    if theirs is not None and theirs.sparkContext._jsc is not None:
        yield SparkSession.getActiveSession() or theirs
        return
    # PySpark keeps one JVM in its globals. Left there, ours would be what the user's `getOrCreate` finds.
    outer = _swap(_own)
    try:
        yield SparkSession._instantiatedSession or _start()
    finally:
        _own.update(_swap(outer))


def _start() -> SparkSession:
    warehouse = tempfile.mkdtemp(prefix="catalyst-verifier-")
    atexit.register(shutil.rmtree, warehouse, ignore_errors=True)
    settings = {**LOCAL, "spark.sql.warehouse.dir": warehouse, "spark.log.level": "OFF"}
    return SparkSession.Builder().config(map=dict(settings)).getOrCreate()


def _swap(state: _State) -> _State:
    earlier: _State = {place: getattr(*place) for place in _GLOBALS}
    for place, value in state.items():
        setattr(*place, value)
    # A UDF remembers its twin in the JVM where it was last used.
    for held in gc.get_objects():
        if type(held) is UserDefinedFunction:
            held._judf_placeholder = None
    return earlier


def serialized(frame: DataFrame) -> str:
    """Its analyzed plan, for another JVM of the same Spark."""
    session = frame.sparkSession
    plan = _portable(session, frame._jdf.queryExecution().analyzed())
    return base64.b64encode(session._jvm.org.apache.spark.util.Utils.serialize(plan)).decode()  # type: ignore[union-attr]


def _portable(session: SparkSession, plan: Any) -> Any:
    """With the rows of each `createDataFrame` in the plan itself."""
    jvm: Any = session._jvm
    children, kind = plan.children(), plan.getClass().getSimpleName()
    if children.nonEmpty():
        parts = [_portable(session, children.apply(i)) for i in range(children.size())]
        return plan.withNewChildren(jvm.PythonUtils.toSeq(parts))
    if kind in _PORTABLE_LEAVES:
        return plan
    if kind != "LogicalRDD":
        raise VerifierError(f"It reads a table or file by itself ({kind}). Pass that in as an argument.")
    whole = session._jsparkSession.internalCreateDataFrame(plan.rdd(), plan.schema(), False)
    rows = whole.takeAsList(_MOST_ROWS + 1)
    if rows.size() > _MOST_ROWS:
        raise VerifierError(f"It holds a DataFrame of more than {_MOST_ROWS} rows. Pass that in as an argument.")
    relations = jvm.org.apache.spark.sql.catalyst.plans.logical.LocalRelation
    return relations.fromExternalRows(plan.output(), jvm.PythonUtils.toSeq(rows))
