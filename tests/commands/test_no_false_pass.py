"""Every difference ends as a finding, or makes the run inconclusive. These tests use the command alone."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CASES = Path(__file__).parents[1] / "cases"
ELUSIVE = ("--scala", CASES / "elusive")
TABLE = "CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (-1);"
POSITIVE_ROWS = f"{TABLE} SELECT a FROM t WHERE a > 0"


@pytest.fixture
def report_of(command):
    def run(*args):
        done = command(*args, "--ansi", "off", "--jobs", 1, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def gate(report_of, tmp_path):
    def check(*args, queries):
        (tmp_path / "corpus.sql").write_text(f"{TABLE} {queries}")
        return report_of("check", *args, *ELUSIVE, "--corpus", "corpus.sql", "--examples", 6)

    return check


def test_a_difference_that_no_step_explains_is_a_finding(report_of):
    report = report_of("query", "-e", POSITIVE_ROWS, *ELUSIVE, "--rule", "elusive.DropsFiltersOnFiles")
    assert report["outcome"] == "failed"
    assert [(f["kind"], f["step"], f["confirmed_by"]) for f in report["findings"]] == [("wrong-result", None, "query")]


def test_a_mismatch_that_is_not_confirmed_is_inconclusive(report_of):
    report = report_of("query", "-e", POSITIVE_ROWS, *ELUSIVE, "--rule", "elusive.DropsFiltersInMemory")
    assert (report["outcome"], report["findings"]) == ("inconclusive", [])
    assert "(DropsFiltersInMemory) on rows in memory" in report["doubts"][0]


def test_a_spark_that_disagrees_with_the_model_is_inconclusive(report_of):
    """The model is asked because of the subquery, which only non-excludable rules can take apart."""
    sql = """CREATE TABLE t (a INT, d DOUBLE); INSERT INTO t VALUES (1, double('NaN'));
        SELECT d > 0, (SELECT count(*) FROM t AS u WHERE u.a < t.a) FROM t"""
    report = report_of("query", "-e", sql, "--scala", CASES / "edited-spark")
    assert report["outcome"] == "inconclusive"
    assert "The model and Spark disagree" in report["doubts"][0]


@pytest.mark.parametrize(
    "more",
    [
        pytest.param("", id="on a generated query", marks=pytest.mark.thorough),
        pytest.param("SELECT a + 1 FROM t", id="on the corpus"),
    ],
)
def test_an_analysis_rule_that_throws_is_a_finding(gate, more):
    report = gate("--extensions", "elusive.ThrowsInAnalysis", queries=f"SELECT ~(~a) FROM t; {more}")
    assert report["outcome"] == "failed"
    [finding] = [f for f in report["findings"] if f["status"] == "new"]
    assert (finding["blame"], finding["actual"]["error"]) == ("ThrowsOnOperators", "java.lang.IllegalStateException")


def test_a_case_on_which_the_bridge_throws_is_inconclusive(gate):
    report = gate("elusive.HidesAbs", queries="SELECT ~(~a) FROM t; SELECT abs(a) FROM t")
    assert (report["outcome"], report["rules"][0]["fired"] > 0) == ("inconclusive", True)
    assert "bridge to Spark threw java.lang.IllegalStateException" in report["doubts"][0]


def test_a_rule_whose_witnesses_keep_not_reproducing_is_inconclusive(gate):
    report = gate("elusive.NoHashIsSeven", queries="SELECT hash(a) = 7 FROM t")
    assert report["outcome"] == "inconclusive"
    assert "neither proved nor refuted" in report["doubts"][0]
