"""A PySpark session in this process, in which users' DataFrame code can run. Theirs is left as it was."""

from __future__ import annotations

import atexit
import base64
import gc
import re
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
_PORTABLE_LEAVES = ("OneRowRelation", "LocalRelation", "Range", "CTERelationRef", "UnionLoopRef")
_FIXED = (("spark.sql.variable.substitute", "false"), ("spark.sql.runSQLOnFiles", "false"))
_NOT_BY_ROW = re.compile("PythonUDAF|PythonUDTF|InPandas|InArrow")

_State = dict[tuple[type, str], Any]
_GLOBALS = (
    *((SparkContext, name) for name in ("_gateway", "_jvm", "_active_spark_context")),
    *((SparkSession, name) for name in ("_instantiatedSession", "_activeSession")),
)
_own: _State = dict.fromkeys(_GLOBALS)
_opened: list[int] = []
"""When the session that is in use was made, in milliseconds."""


@contextmanager
def host_session(settings: Settings) -> Iterator[SparkSession]:
    """A copy of the user's session, with their registered functions and these settings, and none of their views."""
    if is_remote():
        raise VerifierError("DataFrame code cannot be checked through Spark Connect. Use a classic SparkSession.")
    with _session() as base:
        active = base._jsparkSession
        copy = SparkSession(base.sparkContext, active.cloneSession())
        for key, value in (*settings, *_FIXED):
            copy.conf.set(key, value)
        forget_views(copy)
        # Expressions read the mode from the session that is active when they are made.
        sessions = base._jvm.SparkSession  # type: ignore[union-attr]
        earlier = sessions.getActiveSession()
        sessions.setActiveSession(copy._jsparkSession)
        _opened.append(base._jvm.System.currentTimeMillis())  # type: ignore[union-attr]
        try:
            yield copy
        finally:
            _opened.pop()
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


def forget_views(session: SparkSession) -> None:
    session._jsparkSession.sessionState().catalog().clearTempTables()


def adopted(session: SparkSession, frame: DataFrame) -> DataFrame:
    """Its plan as a DataFrame of this session, so that a view of it, and all that is built on it, is made here."""
    check_sources(frame)
    datasets = getattr(getattr(session._jvm, f"{frame._jdf.getClass().getName()}$"), "MODULE$")
    return DataFrame(datasets.ofRows(session._jsparkSession, frame._jdf.queryExecution().analyzed()), session)


def _nodes(plan: Any) -> Iterator[Any]:
    """Those of its subqueries too."""
    pending = [plan]
    while pending:
        yield (node := pending.pop())
        pending += [*_items(node.children()), *_items(node.subqueries())]


def _items(sequence: Any) -> list[Any]:
    return [sequence.apply(i) for i in range(sequence.size())]


def check_sources(frame: DataFrame) -> None:
    """That it reads nothing of the user's. This runs no job."""
    for node in _nodes(frame._jdf.queryExecution().analyzed()):
        kind = node.nodeName()
        is_theirs = kind == "View" and not _is_our_view(node)
        if is_theirs or (kind not in (*_PORTABLE_LEAVES, "LogicalRDD") and node.children().isEmpty()):
            raise VerifierError(
                f"It uses one of your own tables, views or files ({kind}), by a DataFrame that was made outside it "
                "or a subquery in a Column. Declare it in the schema, and take it as a parameter or by spark.table."
            )


def _is_our_view(view: Any) -> bool:
    """Theirs may well have a table's name, and rows that would pass for constants."""
    made = view.desc()
    return bool(view.isTempView() and made.identifier().database().isEmpty() and made.createTime() >= _opened[-1])


def check_udfs(frame: DataFrame) -> None:
    """That each is a function of one row, or of a batch of rows with a value for each."""
    plan = frame._jdf.queryExecution().analyzed()
    for node in _nodes(plan):
        kinds = {node.nodeName()}
        pending = _items(node.expressions()) if "Aggregate" in kinds or "Window" in kinds or "Generate" in kinds else []
        while pending:
            kinds.add((expression := pending.pop()).nodeName())
            pending += _items(expression.children())
        if kind := next((kind for kind in sorted(kinds) if _NOT_BY_ROW.search(kind)), None):
            raise VerifierError(
                f"It gives whole groups or tables to Python ({kind}). Only a UDF with one value for each row can be "
                "checked. Use a built-in aggregate, or a UDF over collect_list."
            )


def serialized(frame: DataFrame) -> str:
    """Its analyzed plan, for another JVM of the same Spark."""
    session = frame.sparkSession
    plan = _portable(session, frame._jdf.queryExecution().analyzed())
    return base64.b64encode(session._jvm.org.apache.spark.util.Utils.serialize(plan)).decode()  # type: ignore[union-attr]


def _portable(session: SparkSession, plan: Any) -> Any:
    """With the rows of each `createDataFrame` in the plan itself, and no views, which cannot be serialized."""
    jvm: Any = session._jvm
    while nodes := [node for node in _nodes(plan) if node.nodeName() in ("View", "LogicalRDD")]:
        replacements = jvm.java.util.HashMap()
        for node in nodes:
            replacements.put(node, node.child() if node.nodeName() == "View" else _literal_rows(session, node))
        # A Scala map is a partial function, which Py4J has no other way to give.
        changed = plan.transformDownWithSubqueries(jvm.PythonUtils.toScalaMap(replacements))
        if changed.fastEquals(plan):
            raise VerifierError("It has a view or literal rows where they cannot be checked. Join with them instead.")
        plan = changed
    return plan


def _literal_rows(session: SparkSession, scan: Any) -> Any:
    jvm: Any = session._jvm
    whole = session._jsparkSession.internalCreateDataFrame(scan.rdd(), scan.schema(), False)
    rows = whole.takeAsList(_MOST_ROWS + 1)
    if rows.size() > _MOST_ROWS:
        raise VerifierError(f"It holds a DataFrame of more than {_MOST_ROWS} rows. Pass that in as an argument.")
    relations = jvm.org.apache.spark.sql.catalyst.plans.logical.LocalRelation
    return relations.fromExternalRows(scan.output(), jvm.PythonUtils.toSeq(rows))
