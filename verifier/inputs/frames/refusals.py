"""Why DataFrame code may not make a call, and what to write instead."""

from __future__ import annotations

_ROWS = "which reads rows. Only transformations can be checked"
_BY_GROUP = "which gives whole batches or groups to Python. Only a UDF with one value for each row can be checked."
_REASONS = {
    "collect count first head take tail isEmpty toLocalIterator foreach foreachPartition approxQuantile corr cov": (
        f"{_ROWS}. Join with the aggregate or the rows that it needs, or pass the value in."
    ),
    "show": f"{_ROWS}. Take it out.",
    "toPandas toArrow pandas_api to_pandas_on_spark to_koalas plot": (
        f"{_ROWS}. Return the DataFrame, and convert it outside the function."
    ),
    "crosstab transpose freqItems": f"{_ROWS}. Use agg, or pivot with a list of its values.",
    "rdd toJSON": "and what an RDD does is not in the plan. Use DataFrame functions or a UDF.",
    "checkpoint localCheckpoint": "which runs the query and cuts its plan. Take it out of the function.",
    "write writeTo writeStream mergeInto save saveAsTable insertInto": (
        "and nothing is written in a check. Return the DataFrame, and write it outside the function."
    ),
    "load csv json parquet orc text xml jdbc schema option options readStream textFile wholeTextFiles binaryFiles": (
        "to read files or another source. Declare a table in the schema, and take it as a parameter or by "
        "spark.table, with no options."
    ),
    "mapInPandas mapInArrow apply applyInPandas applyInArrow applyInPandasWithState cogroup": _BY_GROUP,
    "createGlobalTempView createOrReplaceGlobalTempView": "which would outlast the check. Use createOrReplaceTempView.",
    "stop newSession create": "and the check needs the session that it gives. Do that outside the function.",
}
_BY_NAME = {name: reason for names, reason in _REASONS.items() for name in names.split()}
_OTHERWISE = "which is not known to be a transformation of the schema's tables. Do that outside the function."
_OF_THE_CATALOG = "and the check has only the schema's tables, not your catalog. Do that outside the function."

PIVOT = 'It calls pivot without its values, which Spark would look up in the rows. List them: pivot("column", [...]).'
HIDDEN_ACTION = "It runs an action on its input. Only transformations can be checked."


def reason(owner: type, name: str) -> str:
    if owner.__name__ == "Catalog":
        return f"It calls spark.catalog.{name}, {_OF_THE_CATALOG}"
    if owner.__name__ == "DataFrameWriter":
        name = "write"
    is_action = _BY_NAME.get(name, "").startswith(_ROWS)
    return f"It {'runs an action,' if is_action else 'calls'} {name}, {_BY_NAME.get(name, _OTHERWISE)}"
