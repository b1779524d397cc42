import re
from pathlib import Path

import pytest

from verifier.commands.query import Request, check_queries
from verifier.triage.reduce.queries import size

CASES = Path(__file__).parents[1] / "cases"
BUGS = sorted((CASES / "spark-bugs").glob("*.sql"))
# In 3.5 this is the parser's doing.
OUT_OF_REACH = {"between-in-branch": (3, 5)}
FIRST_RELEASE_WITH_SYNTAX = {"propagate-collated": (4, 0)}


def header(path, field):
    return re.search(rf"-- {field}: (.*)", path.read_text())[1]


def check(run, sql, **request):
    return run(check_queries, Request(inline=(sql,), **{"variations": 0, **request}))


def is_wrong(spark, path):
    return "{}.{}.0".format(*spark.installation.release) in header(path, "wrong on").split()


@pytest.mark.parametrize("rows", ["given", "removed"])
@pytest.mark.parametrize("path", BUGS, ids=lambda path: path.stem)
def test_known_bug_is_found_where_it_is_and_nowhere_else(run, spark, path, rows):
    if spark.installation.release <= OUT_OF_REACH.get(path.stem, (0, 0)):
        pytest.skip("out of reach")
    lines = [line for line in path.read_text().splitlines() if not line.startswith("--")]
    report = check(run, "\n".join(line for line in lines if rows == "given" or not line.startswith("INSERT")))
    if spark.installation.release < FIRST_RELEASE_WITH_SYNTAX.get(path.stem, (0, 0)):
        assert report.outcome == "error" and "PARSE_SYNTAX_ERROR" in report.errors[0]
    elif is_wrong(spark, path):
        assert header(path, "at fault") in {finding.blame for finding in report.findings}
    else:
        assert not [finding.sql for finding in report.findings if finding.status == "new"]
        assert (report.outcome, report.queries[-1].inputs > 0) == ("passed", True)


@pytest.mark.slow
@pytest.mark.parametrize("variations", [0, pytest.param(16, marks=pytest.mark.thorough)])
def test_everyday_queries_raise_no_alarm(run, variations):
    report = run(
        check_queries,
        Request((CASES / "analytic.sql",), examples=12 if variations else 4, variations=variations),
        ansi="on",
    )
    assert len(report.queries) >= 100
    assert ([f.sql for f in report.findings if f.status == "new"], report.errors, report.doubts) == ([], [], [])


def test_a_rule_that_mends_a_non_excludable_rules_bug_is_not_accused(run):
    report = check(run, "SELECT CAST(NULL AS INT) IN (SELECT a FROM t)", schema="a INT")
    # With ANSI off, NullPropagation does give NULL for an empty table, where SQL says false.
    assert [finding.blame for finding in report.findings if "INSERT" not in finding.sql] == ["NullPropagation"]
    assert "NullPropagation" not in {finding.blame for finding in report.findings if "INSERT" in finding.sql}


def test_stale_not_null_flags_do_not_spoil_the_unoptimized_query(run):
    sql = """CREATE TABLE t (b INT NOT NULL, e DOUBLE); INSERT INTO t VALUES (0, 0);
        CREATE TABLE u (a INT, s STRING); INSERT INTO u VALUES (NULL, '1');
        SELECT * FROM t EXCEPT ALL SELECT a, 0 FROM u UNION SELECT a, sqrt(a) FROM u WHERE md5(s) = 'a'"""
    report = check(run, sql)
    assert (report.outcome, report.findings, report.queries[0].inputs_with_result > 0) == ("passed", [], True)


@pytest.mark.slow
def test_two_causes_in_one_rule_have_two_ids(run, spark):
    inner = ("SELECT max(n) FROM (SELECT count(*) AS n", "SELECT count(*) FROM (SELECT sum(b) AS s")
    tables = "CREATE TABLE t (a INT); INSERT INTO t VALUES (1); CREATE TABLE u (b INT); INSERT INTO u VALUES (2);"
    sql = tables + ";".join(f"SELECT ({start} FROM u WHERE b = a)) FROM t" for start in inner)
    report = run(check_queries, Request(inline=(sql,), examples=2), ansi="on")
    ids = [query.findings for query in report.queries]
    assert len(ids[1]) == 1
    assert ids[0] != ids[1] and (ids[0] or spark.installation.release >= (4, 0))


def test_a_fault_that_the_smallest_case_loses_end_to_end_is_still_reported(run, spark):
    """In Spark 3.5 the plan gains a column. With `t` empty that shows in memory, but a scan of no files is dropped."""
    if spark.installation.release >= (4, 0):
        pytest.skip("mended in this Spark")
    sql = """CREATE TABLE t (a INT); INSERT INTO t VALUES (1); CREATE TABLE u (b INT); INSERT INTO u VALUES (1);
        SELECT a FROM t WHERE EXISTS (SELECT 1 FROM u WHERE b = a OR a IN (SELECT b FROM u))"""
    report = run(check_queries, Request(inline=(sql,), examples=2), ansi="on")
    assert ("RewritePredicateSubquery", "query") in {(f.blame, f.confirmed_by) for f in report.findings}


@pytest.mark.thorough
def test_a_right_step_that_leads_a_non_excludable_rule_astray_is_not_blamed(run):
    sql = "SELECT 3 NOT IN (SELECT a FROM t WHERE a < 3) FROM (SELECT count(*) FROM t WHERE a = 9)"
    report = run(check_queries, Request(inline=(sql,), schema="a INT NOT NULL"), ansi="off", shrink_seconds=1)
    assert {finding.blame for finding in report.findings} == {"RewritePredicateSubquery"}


def test_an_error_on_a_rejected_row_is_order_dependent_under_any_node(run):
    sql = "SELECT DISTINCT 1 FROM (SELECT a AS r FROM t) WHERE r = 0 AND pmod(r, 0) >= 0"
    assert {finding.status for finding in check(run, sql, schema="a INT").findings} == {"order-dependent"}


def buried(text):
    """The file's query deep inside 40 lines of another, over 200 rows."""
    *setup, query = [line for line in text.splitlines() if not line.startswith("--")]
    rows = ", ".join(f"({i}, 'name {i % 7}', {i * 3 % 11}.5)" for i in range(200))
    noise = [f"CASE WHEN id % {i + 2} = 0 THEN upper(label) ELSE concat(label, '{i}') END AS n{i}," for i in range(28)]
    columns = ", ".join(f"c{i}" for i in range(2 if query.startswith("SELECT a,") else 1))
    lines = [
        *("WITH facts AS (", "SELECT", *noise, "id, amount", "FROM noise", "WHERE amount BETWEEN 0 AND 100", "),"),
        *("totals AS (", "SELECT n1, count(*) AS n, max(amount) AS most", "FROM facts GROUP BY n1", "),"),
        f"core ({columns}) AS ({query.rstrip(';')})",
        "SELECT core.*, totals.n FROM core CROSS JOIN totals WHERE totals.most > 0;",
    ]
    table = [
        "CREATE TABLE noise (id INT, label STRING, amount DECIMAL(5,1)) USING parquet;",
        f"INSERT INTO noise VALUES {rows};",
    ]
    return "\n".join([*setup, *table, *lines]), query


MISSED_WHEN_BURIED = {
    "in-subquery-null": "Only the model sees it. It cannot hold 200 rows, and gets no generated rows that show it.",
    "between-in-branch": "Under a join, evaluations count only on tables of one row, and none reaches the call.",
}


@pytest.mark.thorough
@pytest.mark.parametrize("path", BUGS, ids=lambda path: path.stem)
def test_a_buried_bug_comes_back_small(run, spark, path, request):
    if not is_wrong(spark, path) or spark.installation.release <= OUT_OF_REACH.get(path.stem, (0, 0)):
        pytest.skip("not a bug to be found here")
    if reason := MISSED_WHEN_BURIED.get(path.stem):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=StopIteration, strict=True))
    sql, original = buried(path.read_text())
    # With the usual time limit, the result would depend on the machine's speed.
    report = run(check_queries, Request(inline=(sql,)), shrink_seconds=900)
    finding = next(f for f in report.findings if f.blame == header(path, "at fault"))
    assert finding.minimal
    assert size(finding.query)[0] <= size(original)[0] + 6, finding.sql
    assert finding.sql.count("), (") <= 3


def test_files_as_teams_keep_them(run, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    report = check(
        run,
        f"""
        USE CATALOG main; CREATE SCHEMA IF NOT EXISTS sales;
        CREATE TABLE main.sales.Orders (id INT, s VARCHAR(9)) USING delta \
            PARTITIONED BY (day DATE) LOCATION '{elsewhere}';
        INSERT INTO sales.orders PARTITION (day = '2020-01-01') VALUES (1, 'a;b');
        CREATE OR REPLACE VIEW words (w) AS VALUES ('x');
        CREATE VIEW sales.recent AS SELECT main.sales.orders.id FROM main.sales.orders WHERE day > '2019-01-01';
        CREATE TABLE copied USING delta AS SELECT id FROM sales.recent;
        INSERT OVERWRITE DIRECTORY '{elsewhere}' USING parquet SELECT id FROM copied;
        INSERT INTO archive SELECT lower(upper(w)) FROM words;
        DELETE FROM copied WHERE id > 1
        """,
    )
    assert (report.errors, report.doubts) == ([], [])
    assert [query.line for query in report.queries] == [6, 7, 8, 9, 10]
    assert [(f.blame, f.line) for f in report.findings] == [("SimplifyCaseConversionExpressions", 9)]
    assert len(report.warnings) == 2
    assert not elsewhere.exists()


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("SELECT * FROM {{ ref('orders') }}", "dbt compile"),
        ("SELECT reflect('java.lang.Thread', 'activeCount')", "side effects"),
        ("SELECT TRANSFORM (1) USING 'cat' AS (a)", "runs a program"),
    ],
)
def test_what_cannot_be_checked_is_skipped_with_its_reason(run, sql, reason):
    report = check(run, sql)
    assert (report.outcome, reason in report.queries[0].skipped) == ("inconclusive", True)


def test_a_bad_query_is_named_and_the_rest_are_checked(run):
    report = check(run, "SELECT nope FROM t;\nSELECT a FROM t", schema="a INT")
    assert (report.outcome, "line 1" in report.errors[0], report.queries[1].skipped) == ("error", True, None)


def test_rows_from_data_files_come_with_a_warning(run, spark, tmp_path):
    from verifier.ir.case import Case, Column, Table
    from verifier.ir.types import STRING
    from verifier.spark.session import Setup

    spark.query(Case("SELECT 1", (Table("kept", (Column("s", STRING),)),)), {"kept": (("ß",),)}, Setup())
    [stored] = spark.start().scratch.glob("warehouse/*/kept/*.parquet")
    (tmp_path / "a[1].parquet").write_bytes(stored.read_bytes())
    report = check(run, "SELECT lower(upper(s)) FROM people", data=(f"people={tmp_path / 'a[1].parquet'}",))
    assert "'ß'" in report.findings[0].sql
    assert any("--data" in warning for warning in report.warnings)
