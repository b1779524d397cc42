"""The dumps are what pg_dump 15 and mariadb-dump 10 printed for schemas of our own."""

from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.commands.prove.command import Limits, Prover
from verifier.commands.query import Request, check_queries
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.pairs import Pair
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Script
from verifier.spark.session import Setup

CASES = Path(__file__).parents[1] / "cases"
POSTGRES, SMALL, MARIADB = (str(CASES / "dumps" / f"{name}.sql") for name in ("postgres", "postgres-small", "mariadb"))


def types_of(spark, schema, *name):
    columns = read_schema(spark, Setup(), schema).inputs[name].definition.columns
    return {column.name: column.stored_type.sql for column in columns}


def test_postgres_types_keep_their_range(spark):
    expected = {
        **{"a": "SMALLINT", "c": "BIGINT", "d": "DECIMAL(38,18)", "f": "DECIMAL(38,6)", "g": "FLOAT", "h": "DOUBLE"},
        **{"j": "CHAR(3)", "k": "STRING", "l": "VARCHAR(4)", "y": "ARRAY<INT>", "ab": "BOOLEAN", "ac": "BINARY"},
        **{"af": "STRING", "ah": "INT", "al": "BIGINT", "aq": "DECIMAL(5,0)", "Quoted Name": "INT", "order": "INT"},
    }
    found = types_of(spark, POSTGRES, "public", "types")
    assert (len(found), {name: found[name] for name in expected}) == (47, expected)


def test_mysql_types_keep_their_range(spark):
    expected = {
        **{"a": "TINYINT", "b": "SMALLINT", "c": "INT", "d": "INT", "e": "BIGINT", "f": "DECIMAL(20,0)"},
        **{"g": "DECIMAL(10,0)", "i": "FLOAT", "k": "DOUBLE", "m": "BINARY", "o": "VARCHAR(4)", "ab": "TINYINT"},
    }
    found = types_of(spark, MARIADB, "shop", "types")
    assert (len(found), {name: found[name] for name in expected}) == (30, expected)


@pytest.mark.parametrize(
    ("schema", "before", "after", "verdict"),
    [
        (SMALL, "SELECT id FROM orders WHERE price > 0", "SELECT id FROM orders WHERE price >= 1", "refuted"),
        (SMALL, "SELECT DISTINCT email FROM customers", "SELECT email FROM customers", "proved"),
        (SMALL, "SELECT m = 'a' FROM customers", "SELECT m <> 'b' FROM customers", "proved"),
        (POSTGRES, "SELECT status = 'new' FROM public.users", "SELECT status <> 'paid' FROM public.users", "proved"),
        (POSTGRES, "SELECT id FROM adults", "SELECT id FROM public.users WHERE age > 17", "proved"),
        (POSTGRES, "SELECT id FROM adults", "SELECT id FROM public.users WHERE age > 18", "refuted"),
        (POSTGRES, "SELECT total FROM lines", "SELECT CAST(qty * price AS DECIMAL(18,2)) FROM lines", "proved"),
        (POSTGRES, "SELECT ah >= 1 FROM types", "SELECT ah = ah FROM types", "proved"),
        (POSTGRES, "SELECT uid FROM lines", "SELECT uid FROM lines JOIN old.users u ON uid = u.id", "refuted"),
        (POSTGRES, "SELECT uid FROM lines", "SELECT uid FROM lines JOIN public.users u ON uid = u.id", "proved"),
        (
            POSTGRES,
            "SELECT count(oldid) FROM lines",
            "SELECT count(*) FROM lines JOIN old.users u ON oldid = u.id",
            "unknown",
        ),
        (MARIADB, "SELECT b < 256 FROM types", "SELECT b = b FROM types", "proved"),
        (MARIADB, "SELECT pay > 0 FROM emp", "SELECT pay > 1 FROM emp", "refuted"),
        (MARIADB, "SELECT id FROM emp", "SELECT id FROM emp JOIN dept USING (code)", "unknown"),
    ],
    ids=lambda value: Path(value).stem if value.endswith(".sql") else value[:30],
)
def test_a_dumps_constraints_hold_as_far_as_they_are_sure(spark, schema, before, after, verdict):
    result = Prover(spark, Options(ansi="on"), Limits(timeout=30)).answer(Pair("p", before, after, schema))
    assert result.verdict == verdict, str(result)


@pytest.mark.parametrize(("table", "reason"), [("par", "INHERITS"), ("mv", "materialized view"), ("odd", "odd")])
def test_what_a_dump_has_that_is_not_understood_stops_only_its_readers(spark, table, reason):
    query = f"SELECT 1 FROM {table}"
    with pytest.raises(VerifierError, match=reason):
        Prover(spark, Options(), Limits()).answer(Pair("p", query, query, POSTGRES))


def test_a_query_is_checked_whatever_its_first_words(run):
    report = run(check_queries, Request((CASES / "dropped-queries.sql",)))
    assert [(query.line, bool(query.findings)) for query in report.queries] == [(3, True), (4, True), (5, False)]


def rows_of(spark, script):
    *_, query = Script(spark, Setup(), Catalog()).read(script + "; SELECT * FROM t")
    return query, query.database["t"]


def test_rows_follow_their_table(spark):
    script = """CREATE TABLE t (p INT, c CHAR(3), d INT DEFAULT 7) USING parquet PARTITIONED BY (p);
        INSERT INTO t (c, p) VALUES ('a', 1); ALTER TABLE t ADD COLUMNS (e INT DEFAULT 8);
        ALTER TABLE t RENAME COLUMN d TO f"""
    query, rows = rows_of(spark, script)
    assert ([c.name for c in query.case.tables[0].columns], rows) == (["c", "f", "e", "p"], (("a  ", 7, 8, 1),))


def test_variant_rows_load_and_keep_their_types(spark):
    if spark.installation.release < (4, 0):
        pytest.skip("not in this Spark")
    values = (
        "parse_json('\"a\"')",
        "parse_json('null')",
        "parse_json('{\"k\": [1]}')",
        "CAST(DATE '2020-01-01' AS VARIANT)",
    )
    query, _ = rows_of(spark, "CREATE TABLE t (v VARIANT); " + "; ".join(f"INSERT INTO t SELECT {v}" for v in values))
    case = type(query.case)("SELECT schema_of_variant(v), to_json(v) FROM t", query.case.tables)
    assert sorted(spark.query(case, query.database, Setup()).rows) == [
        ("DATE", '"2020-01-01"'),
        ("OBJECT<k: ARRAY<BIGINT>>", '{"k":[1]}'),
        ("STRING", '"a"'),
        ("VOID", "null"),
    ]
