"""Notebooks, markers, variables, functions, materialized views and MERGE. The pairs' verdicts are model-labelled."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.errors import VerifierError
from verifier.inputs.pairs import Pair
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.text import statements
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Level, Query, Script
from verifier.ir.trees import deep_recursion
from verifier.spark.session import Setup

FOLDER = Path(__file__).parents[1] / "cases" / "everyday"
PAIRS = [
    pytest.param(pair, id=pair["id"], marks=() if pair.get("quick") else pytest.mark.thorough)
    for pair in map(json.loads, (FOLDER / "pairs.jsonl").read_text().splitlines())
]
NEED_SPARK_4 = ("declare.sql", "sql-function.sql")
START = {"start_date": "2024-01-01"}


def answer(spark, before, after, schema=None, ansi=True, variables=None):
    with deep_recursion():
        return Prover(spark, Options(variables=variables or {}), Limits(timeout=30)).answer(
            Pair("p", before, after, schema, ansi)
        )


def read(spark, text, schema=None, variables=None):
    return list(Script(spark, Setup(), read_schema(spark, Setup(), schema, variables)).read(text))


def rows_of(spark, query):
    """As a real job gives them, on the tables as the script made them."""
    case = replace(query.case, history=query.history)
    return sorted(spark.query(case, query.database, Setup()).rows, key=repr)


def needs_spark_4(spark):
    if spark.installation.release < (4, 0):
        pytest.skip("not in this Spark")


@pytest.mark.parametrize("pair", PAIRS)
def test_pair_gets_its_verdict(spark, pair):
    if tuple(pair.get("since", ())) > spark.installation.release:
        pytest.skip("not in this Spark")
    try:
        result = answer(spark, pair["before"], pair["after"], pair["schema"], pair.get("ansi"), pair.get("variables"))
        verdict, said = result.verdict, str(result)
    except VerifierError as error:
        verdict, said = "refused", str(error)
    assert verdict in pair["expect"].split("|"), said
    assert pair.get("says", "") in said
    assert "disagree" not in said


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("add-columns.sql", [4]),
        ("declare.sql", [3]),
        ("materialized-view.sql", [2]),
        ("merge.sql", [3, 4, 5]),
        ("notebook.sql", [11, 15]),
        ("parameters.sql", [2]),
        ("sql-function.sql", [2, 3]),
        ("unset-variable.sql", [2]),
    ],
)
def test_each_statement_of_a_file_becomes_a_query(spark, name, lines):
    items = read(spark, (FOLDER / name).read_text(), variables=START if name.startswith("unset") else None)
    if name in NEED_SPARK_4 and spark.installation.release < (4, 0):
        assert "They came with 4.0" in items[0].text
    else:
        assert [(type(item), item.line) for item in items] == [(Query, line) for line in lines]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "old", "right", "wrong"),
    [
        ("add-columns.sql", "SELECT id,", "SELECT id + 0 AS id,", "SELECT 0 AS id,"),
        ("declare.sql", "day >= cutoff", "cutoff <= day", "day > cutoff"),
        ("materialized-view.sql", "BY id", "BY 1", "BY id HAVING id > 0"),
        ("merge.sql", "id < 0", "id <= -1", "id <= 0"),
        ("notebook.sql", "amount > 0", "0 < amount", "amount >= 0"),
        ("parameters.sql", "day >= :start_date", "NOT day < :start_date", "day > :start_date"),
        ("sql-function.sql", "host_of(email)", "substring_index(email, '@', -1)", "host_of(upper(email))"),
        ("unset-variable.sql", "WHERE day >=", "WHERE NOT day <", "WHERE day >"),
    ],
)
def test_a_file_against_itself_and_its_edits(spark, name, old, right, wrong):
    if name in NEED_SPARK_4:
        needs_spark_4(spark)
    text, variables = (FOLDER / name).read_text(), START if name.startswith("unset") else None
    results = [answer(spark, text, text.replace(old, new), variables=variables) for new in (old, right, wrong)]
    assert [bool(result) for result in results] == [True, True, False], list(map(str, results))
    assert results[2].verdict == "refuted"


def test_an_unset_variable_names_its_flag(spark):
    [remark] = read(spark, (FOLDER / "unset-variable.sql").read_text())
    assert (remark.level, remark.text) == (
        Level.ERROR,
        "${start_date} is not set. Give it with --var start_date=VALUE.",
    )


def test_later_statements_see_the_rows_that_a_merge_leaves(spark):
    *_, last = read(
        spark,
        """
        CREATE TABLE t (id INT, v STRING DEFAULT 'new') USING delta;
        INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (NULL, 'e');
        MERGE INTO t USING (VALUES (1L, 'x'), (2L, NULL), (7L, 'y'), (8L, NULL)) AS s ON id = col1
        WHEN MATCHED AND col2 IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET v = v || col2
        WHEN NOT MATCHED AND col2 = 'y' THEN INSERT (v, id) VALUES (col2, col1)
        WHEN NOT MATCHED THEN INSERT (id) VALUES (col1)
        WHEN NOT MATCHED BY SOURCE AND id = 3 THEN UPDATE SET id = -id;
        UPDATE t SET v = upper(v) WHERE id > 7;
        DELETE FROM t WHERE v = 'd' OR id > 100;
        SELECT * FROM t
        """,
    )
    assert sorted(last.database["t"], key=repr) == [(-3, "c"), (1, "ax"), (7, "y"), (8, "NEW"), (None, "e")]


@pytest.mark.thorough
def test_a_merge_that_raises_leaves_the_rows(spark):
    merge = "MERGE INTO t USING (VALUES 1, 1) s ON a = col1 WHEN MATCHED THEN UPDATE SET a = 2"
    _, remark, last = read(spark, f"INSERT INTO t VALUES 1; {merge}; SELECT a FROM t", "a INT")
    assert ("MERGE fails" in remark.text, last.database) == (True, {"t": ((1,),)})


@pytest.mark.thorough
def test_a_real_job_has_the_scripts_variables_and_functions(spark):
    needs_spark_4(spark)
    *_, query, limited, note = read(
        spark,
        """
        INSERT INTO t VALUES 1, 2, 3; DECLARE n INT DEFAULT 1; SET VAR n = (SELECT max(a) - n FROM t);
        CREATE FUNCTION util.plus(x INT, y INT DEFAULT 10) RETURNS STRING RETURN x + y;
        SELECT util.plus(a), n FROM t WHERE a >= n;
        SELECT a FROM t ORDER BY a LIMIT n
        """,
        "a INT",
    )
    assert (rows_of(spark, query), rows_of(spark, limited)) == ([("12", 2), ("13", 2)], [(1,), (2,)])
    assert "only for the script's own value of n" in note.text


@pytest.mark.thorough
def test_a_counterexample_shows_the_markers_value_and_replays(spark):
    needs_spark_4(spark)
    function = "CREATE TEMPORARY FUNCTION f(x INT) RETURN x <> 7; "
    before, after = f"{function}SELECT a FROM t WHERE a = :x AND f(:x)", "SELECT a FROM t WHERE a = :x"
    found = answer(spark, before, after, "a INT").counterexample
    assert found.tables == {"t": ({"a": "7"},), "parameter_x": ({"x": "7"},)}
    *_, old, new = read(spark, found.sql)
    assert (rows_of(spark, old), rows_of(spark, new)) == ([], [(7,)])


def lines_of(notebook):
    return [(statement.line, statement.sql) for statement in statements(as_script(notebook))]


def test_a_python_export_keeps_its_lines():
    cells = ["# Databricks notebook source\n# MAGIC %md\n# MAGIC It's prose", "# a remark", "df = spark.table('t')"]
    cells += [
        "# DBTITLE 1,Two\n# MAGIC %sql\n# MAGIC SELECT 1; -- one \\\n# MAGIC\n# MAGIC SELECT\n# MAGIC   2",
        "# MAGIC %run ./x",
    ]
    assert lines_of("\n# COMMAND ----------\n".join(cells)) == [
        (7, "%python"),
        (11, "SELECT 1"),
        (13, "SELECT\n  2"),
        (16, "%run"),
    ]


def test_a_jupyter_notebook_has_the_lines_of_its_json():
    sources = [("markdown", ["SELECT 0"]), ("code", ["%%sql\n", "SELECT 1"]), ("code", ["import os"]), ("code", [])]
    text = json.dumps({"cells": [{"cell_type": kind, "source": lines} for kind, lines in sources]}, indent=1)
    found = lines_of(text)
    assert [sql for _, sql in found] == ["SELECT 1", "%python"]
    assert [text.split("\n")[line - 1].strip() for line, _ in found] == ['"SELECT 1"', '"import os"']


def test_query_is_told_of_a_cell_that_runs_a_program(spark):
    remark, query = read(spark, "-- MAGIC %scala\n-- MAGIC println(1)\n-- COMMAND ----------\nSELECT 1")
    assert (remark.line, remark.level, query.line) == (1, Level.SKIPPED, 4)
    assert remark.text.startswith("A %scala cell was not executed")


def test_query_passes_over_no_body_in_silence(spark):
    needs_spark_4(spark)
    function, declared = read(
        spark,
        "CREATE TEMPORARY FUNCTION ones() RETURNS TABLE (n INT) RETURN SELECT 1;\n"
        "DECLARE v BIGINT DEFAULT 1; SET VAR v = (SELECT max(id) FROM range(3))",
    )
    assert "checked only where it is called" in function.text
    assert "range(3)" in declared.case.text({})
