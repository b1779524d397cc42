"""Faults of Spark's that only a real job, a script's own tables or an identity shows."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from verifier.commands.query import Request, check_queries
from verifier.report import repro
from verifier.triage.baseline import Known

ROOT = Path(__file__).parents[2]
BUGS = sorted((ROOT / "tests/cases/job-bugs").glob("*.sql"))
# Where the header has words in place of a class, or names a helper that is no rule.
BLAMES = {
    "nested-aggregate": "PullupCorrelatedPredicates",
    "parquet-negative-zero": "scan-pushdown",
    "pruned-struct-default": "SchemaPruning",
    "vector-array-null": "vectorized-reader",
}
TABLES = """CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 1), (1, 2), (2, 3), (3, NULL), (4, 1), (1, 5);
    CREATE TABLE u (a INT, c INT); INSERT INTO u VALUES (1, 7), (1, 8), (2, 7), (5, 7);"""


def header(path, field):
    return re.search(rf"-- {field}: (.*)", path.read_text())[1].split()


def blame_of(path):
    return BLAMES.get(path.stem, header(path, "at fault")[0])


def script_of(path, *, bare=False):
    sql = re.sub(r"(?m)^--.*\n", "", path.read_text())
    return re.sub(r"(?m)^SET .*\n|/\*\+.*?\*/", "", sql) if bare else sql


def check(run, sql, *, variations=16, **options):
    return run(check_queries, Request(inline=(sql,), examples=8, variations=variations), **{"ansi": "on", **options})


def bug(name):
    return next(path for path in BUGS if path.stem == name)


@pytest.fixture
def release(spark):
    return "{}.{}.0".format(*spark.installation.release)


@pytest.mark.slow
@pytest.mark.parametrize("path", BUGS, ids=lambda path: path.stem)
def test_a_script_as_it_stands_shows_its_bug_where_it_is_and_nowhere_else(run, release, path):
    if release not in header(path, "tried on") or release == "3.5.0":
        pytest.skip("not tried on this release, or in a syntax that it may lack")
    report = check(run, script_of(path), variations=0, shrink_seconds=2)
    expected = [blame_of(path)] if release in header(path, "wrong on") else []
    assert ([finding.blame for finding in report.findings], report.errors, report.doubts) == (expected, [], [])


@pytest.mark.thorough
@pytest.mark.parametrize("bare", [False, True], ids=["as given", "with no SET or hint"])
@pytest.mark.parametrize("old", ["3.5.0", "4.1.0"])
def test_the_bugs_of_old_releases_are_found(command, tmp_path, old, bare):
    wrong = [path for path in BUGS if old in header(path, "wrong on")]
    for path in wrong:
        (tmp_path / path.name).write_text(script_of(path, bare=bare))
    done = command("query", *(path.name for path in wrong), "--spark-home", ROOT / ".sparks" / old, "--json")
    found = {(finding["source"], finding["blame"]) for finding in json.loads(done.stdout)["findings"]}
    assert {(path.name, blame_of(path)) for path in wrong} - found == set()


@pytest.mark.thorough
def test_a_variation_finds_the_settings_that_a_bug_needs_and_its_files_carry_them(run, release, tmp_path):
    if release not in header(path := bug("bloom-filter-collated"), "wrong on"):
        pytest.skip("not a bug here")
    report = check(run, script_of(path, bare=True), shrink_seconds=20)
    [finding] = report.findings
    needs = {need.partition("=")[0].rsplit(".", 1)[-1] for need in finding.needs}
    assert (finding.oracle, finding.blame) == ("physical", "InjectRuntimeFilter")
    assert needs >= {"autoBroadcastJoinThreshold", "applicationSideScanSizeThreshold"}
    (tmp_path / "repro.py").write_text(repro.render(finding, report))
    assert subprocess.run([sys.executable, "repro.py"], cwd=tmp_path, capture_output=True).returncode == 1
    replayed = check(run, finding.sql, variations=0, shrink_seconds=0, baseline=(Known.of(finding),))
    assert [f.status for f in replayed.findings] == ["known"]


def test_no_variation_undoes_a_setting_that_avoids_a_bug(run, release):
    if release not in header(path := bug("parquet-negative-zero"), "wrong on"):
        pytest.skip("not a bug here")
    avoided = tuple((f"spark.sql.{format}.filterPushdown", "false") for format in ("parquet", "orc"))
    assert check(run, script_of(path), conf=avoided).outcome == "passed"


@pytest.mark.slow
def test_the_variations_bring_about_the_operators_that_they_are_for(run):
    sql = f"{TABLES} SELECT t.a, size(collect_list(b)), max(c) FROM t JOIN u ON t.a = u.a WHERE c = 7 GROUP BY 1;"
    report = check(
        run, sql + "SELECT a, max(b) FROM t GROUP BY a UNION ALL SELECT a, max(b) FROM t GROUP BY a", variations=32
    )
    assert (report.outcome, report.jobs) == ("passed", sum(query.jobs for query in report.queries))
    wanted = {
        *(f"{join}HashJoinExec: Build{side}" for join in ("Broadcast", "Shuffled") for side in ("Left", "Right")),
        *("SortMergeJoinExec", "CartesianProductExec", "ReusedExchangeExec", "FilterExec: bloom filter"),
        *(f"{kind}AggregateExec" for kind in ("Hash", "ObjectHash", "Sort")),
        *(f"AQEShuffleReadExec: {kind}" for kind in ("coalesced", "local")),
        *(f"FileSourceScanExec: {kind}" for kind in ("Parquet", "ORC", "vectorized", "pushdown", "pruned", "bucketed")),
        *("BatchScanExec", "InMemoryTableScanExec", "WholeStageCodegenExec"),
    }
    assert wanted - report.operators.keys() == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t LIMIT 2",
        "SELECT b FROM (SELECT * FROM t LIMIT 3) WHERE a = 3",
        "SELECT a, first(b), collect_list(b), stddev(b / 10) FROM t GROUP BY a",
        "SELECT a, b, row_number() OVER (ORDER BY a) FROM t ORDER BY a",
        "SELECT a, rand(1), spark_partition_id() FROM t SORT BY a",
    ],
)
def test_a_result_that_follows_the_partitions_is_no_finding(run, query):
    report = check(run, TABLES + query, variations=8)
    assert (report.outcome, report.findings, report.jobs > 4) == ("passed", [], True)


def test_the_right_answer_is_that_of_the_rows_which_a_lossy_format_gives_back(run):
    sql = """CREATE TABLE t (s STRING, n INT) USING csv OPTIONS (nullValue 'x');
        INSERT INTO t VALUES ('x', 1), ('y', 2);
        SELECT n FROM t WHERE s IS NULL"""
    report = check(run, sql, variations=0)
    assert (report.outcome, report.warnings, "FileSourceScanExec: CSV" in report.operators) == ("passed", [], True)


def test_a_script_that_spark_cannot_run_is_said_so(run):
    report = check(run, "CREATE TABLE t (a INT); INSERT INTO t VALUES ('1'); SELECT a FROM t", variations=2)
    assert (report.outcome, report.jobs) == ("passed", 2)
    assert "could not be run as it stands: [INCOMPATIBLE_DATA_FOR_TABLE" in report.warnings[0]
