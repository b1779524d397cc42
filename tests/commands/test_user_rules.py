import re
from dataclasses import replace
from pathlib import Path

import pytest

from verifier.campaign.options import Options
from verifier.campaign.schedule import Extent
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.user_code import UserCode, load
from verifier.commands import query
from verifier.commands.check import Request, check
from verifier.errors import VerifierError
from verifier.triage.baseline import Known

ROOT = Path(__file__).parents[2]
CODE = UserCode((ROOT / "tests/cases/rules", ROOT / "examples/wrong-rule"))
PLANTED = re.findall(r"object ((?:Wrong|Right)\w+)", (ROOT / "tests/cases/rules/Planted.scala").read_text())
ON_PLANS = [
    f"{file.lower()}.{name}"
    for file in ("Plans", "MorePlans", "OtherPlans")
    for name in re.findall(r"object ((?:Wrong|Right)\w+)", (ROOT / f"tests/cases/rules/{file}.scala").read_text())
]
BEYOND_THE_MODEL = "RightDoubleReverse"


def gate(run, name, examples=None, **options):
    return run(check, Request((name,), code=CODE, extent=Extent(examples)), **{"shrink_seconds": 5, **options})


def new(report):
    return [finding for finding in report.findings if finding.status == "new"]


@pytest.mark.thorough
@pytest.mark.parametrize("name", [name for name in PLANTED if "Wrong" in name])
def test_a_planted_wrong_rule_is_caught(run, name):
    report = gate(run, f"planted.{name}")
    assert name in {finding.blame for finding in new(report)}


@pytest.mark.thorough
@pytest.mark.parametrize("name", [name for name in ON_PLANS if "Wrong" in name])
def test_a_planted_wrong_rule_on_plans_is_caught(run, name):
    assert name.partition(".")[2] in {finding.blame for finding in new(gate(run, name))}


@pytest.mark.thorough
@pytest.mark.parametrize("name", [name for name in ON_PLANS if "Right" in name])
def test_a_planted_right_rule_on_plans_passes(run, name):
    assert gate(run, name).outcome == "passed"


@pytest.mark.thorough
@pytest.mark.parametrize("name", [name for name in PLANTED if "Right" in name and name != BEYOND_THE_MODEL])
def test_a_planted_right_rule_passes(run, name):
    assert gate(run, f"planted.{name}").outcome == "passed"


@pytest.mark.thorough
def test_a_planted_right_rule_beyond_the_model_passes_only_when_allowed_to(run):
    request = Request((f"planted.{BEYOND_THE_MODEL}",), code=CODE, extent=Extent(20))
    outcomes = [run(check, replace(request, allow_unproved=allowed)).outcome for allowed in (False, True)]
    assert outcomes == ["inconclusive", "passed"]


@pytest.mark.thorough
def test_the_worked_example_is_caught_replayed_and_mended(run):
    finding = new(gate(run, "acme.IsolateColumn", 30))[0]
    assert (finding.blame, finding.confirmed_by) == ("IsolateColumn", "query")
    replay = query.Request(inline=(finding.sql,), code=CODE, rules=finding.injected)
    assert finding.id in {f.id for f in run(query.check_queries, replay, shrink_seconds=5).findings}
    assert gate(run, "acme.IsolateColumnFixed", 10).outcome == "passed"


@pytest.mark.thorough
def test_an_edited_copy_replaces_sparks_rule(run):
    report = gate(run, "CombineConcats", 20)
    assert {(f.blame, f.kind) for f in new(report)} >= {("CombineConcats", "wrong-result")}


@pytest.mark.thorough
def test_a_physical_rule_is_run_off_against_on(run):
    report = run(
        check,
        Request(code=UserCode(CODE.scala, extensions=("unruly.DropsFilters",)), extent=Extent(20)),
        shrink_seconds=5,
    )
    assert "DropsFilters" in {finding.blame for finding in new(report)}
    assert [hook.changed > 0 for hook in report.hooks] == [True]


@pytest.mark.thorough
def test_a_corpus_starts_the_generator_off(run, tmp_path):
    corpus = tmp_path / "corpus.sql"
    corpus.write_text("CREATE TABLE sales (tags ARRAY<STRING>);\nSELECT size(array_distinct(tags)) FROM sales")
    request = Request(("unruly.OnlyTags",), code=CODE, corpus=(corpus,), extent=Extent(5))
    assert "array_distinct(tags)" in new(run(check, request))[0].query


@pytest.mark.thorough
def test_a_rule_that_throws_is_a_finding(run, tmp_path):
    (tmp_path / "corpus.sql").write_text("CREATE TABLE t (a INT); SELECT ~a FROM t")
    request = Request(("unruly.Throws",), code=CODE, corpus=(tmp_path / "corpus.sql",), extent=Extent(1))
    [finding] = new(run(check, request, shrink_seconds=1))
    assert (finding.blame, finding.actual.error) == ("Throws", "java.lang.IllegalStateException")


@pytest.mark.slow
def test_a_rule_that_leaves_a_plan_with_no_columns_is_a_finding(run, tmp_path):
    (tmp_path / "corpus.sql").write_text("CREATE TABLE t (a INT); SELECT a FROM t UNION ALL SELECT a + 1 FROM t")
    request = Request(("unruly.BreaksUnions",), code=CODE, corpus=(tmp_path / "corpus.sql",), extent=Extent(1))
    report = run(check, request, shrink_seconds=1)
    assert ({finding.blame for finding in new(report)}, report.doubts) == ({"BreaksUnions"}, [])


@pytest.mark.thorough
def test_a_death_that_does_not_repeat_is_told_and_costs_no_case(pool, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    with SparkPool(pool.installation) as own:
        request = Request(("unruly.DiesOnce",), code=CODE, extent=Extent(8))
        report = check(own, request, Options(conf=(("spark.unruly.fuse", str(fuse)),)))
    assert (fuse.exists(), report.rules[0].cases, list(report.doubts)) == (False, 8, [])
    assert any("ended with status 9" in warning for warning in report.warnings)


@pytest.mark.thorough
def test_the_search_finds_a_query_on_which_a_rule_throws(run):
    [finding] = new(gate(run, "unruly.Throws", 5))
    assert (finding.actual.error, "~" in finding.query) == ("java.lang.IllegalStateException", True)


@pytest.mark.thorough
def test_a_rule_that_never_fires_is_inconclusive(run):
    assert gate(run, "unruly.Idle", 5).outcome == "inconclusive"


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["unruly.Loops", "unruly.Hoards"])
def test_a_rule_that_takes_spark_down_is_named_and_the_run_goes_on(pool, name):
    with SparkPool(pool.installation, patience=15) as own:
        report = check(own, Request((name, "planted.RightPlusZero"), code=CODE, extent=Extent(5)), Options())
    [finding] = new(report)
    assert (finding.actual.error, "~" in finding.query) == ("SPARK_DIED", True)
    assert report.rules[1].cases == 5


@pytest.mark.thorough
def test_the_replay_of_a_baseline_goes_on_past_a_case_that_hangs(pool):
    name, code = "HangsOrDropsAbs", UserCode((ROOT / "tests/cases/elusive",))
    table = "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (-1)"
    calls = {"hangs": "~a", "wrong": "abs(a)"}
    known = tuple(Known(id, "wrong-result", name, id, (*table, f"SELECT {call} FROM t")) for id, call in calls.items())
    with SparkPool(pool.installation, patience=15) as own:
        request = Request((f"elusive.{name}",), code=code, extent=Extent(0))
        report = check(own, request, Options(ansi="off", baseline=known, shrink_seconds=1))
    assert {finding.actual.error or finding.kind for finding in new(report)} == {"SPARK_DIED", "wrong-result"}


def test_a_compile_error_shows_the_compilers_message(pool, tmp_path):
    (tmp_path / "Bad.scala").write_text("object Bad { val n: Int = missing }")
    with pytest.raises(VerifierError, match=r"Bad.scala:1: error: not found: value missing"):
        load(pool, UserCode((tmp_path / "Bad.scala",)))
