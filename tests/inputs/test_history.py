"""The statements with which a script is run as it stands."""

import pytest

from verifier.inputs.catalog import Catalog
from verifier.inputs.script import Query, Script
from verifier.ir.case import Case, Column, Statement, Table
from verifier.ir.layout import Buckets, Layout
from verifier.ir.types import INT, STRING
from verifier.spark.errors import RefusedError
from verifier.spark.session import Setup

T = "CREATE TABLE t (a INT) USING parquet"


def last_query(spark, sql):
    return [item for item in Script(spark, Setup(), Catalog()).read(sql) if isinstance(item, Query)][-1]


def as_it_stands(query):
    return Case(query.case.query, query.case.tables, query.case.settings, query.case.views, history=query.history)


@pytest.mark.parametrize(
    ("statements", "rows"),
    [
        (
            [
                T,
                "INSERT INTO t VALUES (1)",
                "SET spark.sql.shuffle.partitions=3",
                "INSERT INTO t VALUES (2)",
                "SELECT a FROM t",
            ],
            [(1,), (2,)],
        ),
        ([T, "INSERT INTO t VALUES (1)", "TRUNCATE TABLE t", "INSERT INTO t VALUES (2)", "SELECT a FROM t"], [(2,)]),
        (
            [
                "CREATE TABLE t (a INT, p INT) USING orc PARTITIONED BY (p) "
                "CLUSTERED BY (a) SORTED BY (a) INTO 2 BUCKETS",
                "INSERT INTO t PARTITION (p = '1') VALUES (5)",
                "INSERT OVERWRITE t PARTITION (p = '2') VALUES (6)",
                "ANALYZE TABLE t COMPUTE STATISTICS FOR ALL COLUMNS",
                "SELECT a FROM t",
            ],
            [(5,), (6,)],
        ),
        (
            [
                *(T, "INSERT INTO t VALUES (1)", "ALTER TABLE t ADD COLUMNS (b INT DEFAULT 7)"),
                *("ALTER TABLE t ALTER COLUMN b SET DEFAULT 8", "INSERT INTO t (a) VALUES (2)", "SELECT b FROM t"),
            ],
            [(7,), (8,)],
        ),
        (
            [
                *(T, "CREATE TEMPORARY VIEW v AS SELECT a FROM t", "CACHE TABLE v", "INSERT INTO t VALUES (1)"),
                "SELECT a FROM v",
            ],
            [(1,)],
        ),
    ],
)
def test_a_scripts_own_statements_are_kept(spark, statements, rows):
    case = as_it_stands(last_query(spark, ";\n".join(statements)))
    assert case.statements({}) == statements
    assert sorted(spark.query(case, {}, Setup()).rows) == rows


def test_only_what_the_query_reads_is_made_and_a_table_may_be_made_twice(spark):
    sql = f"""{T}; INSERT INTO t VALUES (1); CREATE TABLE other (x INT); CREATE TABLE u AS SELECT a + 1 AS b FROM t;
        DROP TABLE t; {T}; INSERT INTO t VALUES (5); SELECT a, b FROM t, u"""
    case = as_it_stands(last_query(spark, sql))
    assert "other" not in case.text({})
    assert spark.query(case, {}, Setup()).rows == [(5, 2)]


def test_a_table_that_files_cannot_follow_is_made_anew_as_it_then_is(spark):
    sql = "CREATE TABLE t (a INT, b INT) USING delta; INSERT INTO t VALUES (1, 2); ALTER TABLE t DROP COLUMN a; TABLE t"
    case = as_it_stands(last_query(spark, sql))
    assert case.statements({})[:-1] == ["CREATE TABLE t (b INT) USING parquet", "INSERT INTO t VALUES (2)"]


@pytest.mark.parametrize(
    "rest",
    [
        "(a INT) USING parquet LOCATION '/outside'",
        "(a INT) USING csv OPTIONS (path 'outside')",
        "(a INT) USING csv OPTIONS (compression 'outside.Codec', rowValidationXSDPath 'outside')",
        "(a INT) USING outside.Source",
        "(a INT) USING jdbc OPTIONS (url 'outside')",
        "(a STRING DEFAULT reflect('outside.Class', 'run')) USING parquet",
        "(a INT); ALTER TABLE t ADD COLUMNS (b STRING DEFAULT java_method('outside.Class', 'run'))",
        "(a INT); ALTER TABLE t SET LOCATION '/outside'",
    ],
)
def test_no_path_or_class_of_the_scripts_gets_to_spark(spark, rest):
    text = as_it_stands(last_query(spark, f"CREATE TABLE t {rest}; SELECT a FROM t")).text({})
    assert ("CREATE TABLE t" in text, "outside" in text) == (True, False)


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE t (a INT) USING parquet LOCATION 'PLACE'",
        "CREATE TABLE t (a INT) USING jdbc",
        "CREATE TEMPORARY VIEW t (a INT) USING parquet OPTIONS (path 'PLACE')",
        "CREATE TEMPORARY VIEW t (a INT) USING parquet OPTIONS (path '${spark.sql.warehouse.dir}/../x')",
        "INSERT OVERWRITE DIRECTORY 'PLACE' USING parquet SELECT 1",
    ],
)
def test_the_bridge_refuses_a_statement_that_leaves_scratch_space(spark, tmp_path, sql):
    history = (Statement("t", sql.replace("PLACE", str(tmp_path / "place"))),)
    with pytest.raises(RefusedError):
        spark.query(Case("SELECT 1", history=history), {}, Setup())


@pytest.mark.parametrize(
    "layout",
    [
        Layout("orc", partitions=("a",), inserts=2, empty_file=True),
        Layout(buckets=Buckets(2, ("s",), ("s",)), cached=True, hint="BROADCAST"),
        Layout(partitions=("a",), v2=True),
    ],
)
def test_a_case_file_with_a_layout_holds_its_rows_and_is_read_back(spark, layout):
    rows = ((1, "x"), (2, None), (None, ""))
    table = Table("t", (Column("a", INT), Column("s", STRING)), layout=layout)
    case = Case("SELECT * FROM t", (table,), (("spark.sql.sources.useV1SourceList", "csv"),))
    written = spark.job(case, {"t": rows}, Setup())
    read = spark.job(as_it_stands(last_query(spark, case.text({"t": rows}))), {}, Setup())
    assert set(written.outcome.rows) == set(read.outcome.rows) == set(rows)
    assert written.planned == read.planned
    assert any(operator.name == "BatchScanExec" for operator in read.operators) == layout.v2


def test_a_long_run_of_inserts_becomes_one(spark):
    inserts = "".join(f"INSERT INTO t VALUES ({n});" for n in range(45))
    case = as_it_stands(last_query(spark, f"{T}; {inserts} SELECT count(*) FROM t"))
    assert (len(case.history), spark.query(case, {}, Setup()).rows) == (2, [(45,)])
