"""Extensions whose faults no step shows, and results that are nondeterministic."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from verifier.campaign.schedule import Extent
from verifier.campaign.subjects.user_code import UserCode, load
from verifier.commands import check as gate
from verifier.commands import query
from verifier.errors import VerifierError
from verifier.ir.case import Case
from verifier.report import repro
from verifier.spark.session import Setup
from verifier.triage.baseline import Known

CASES = Path(__file__).parents[1] / "cases"
HOOKS, PLANTED = (CASES / "hooks", CASES / "faulty-code"), CASES / "physical"
TABLES = """CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (1, 1), (2, 2), (2, 3), (4, 4), (3, 5);
    CREATE TABLE u (c INT); INSERT INTO u VALUES (4), (3);"""
SORTED = "SELECT a FROM t WHERE b > 1 ORDER BY a"


def planted(kind):
    names = re.findall(r"class (\w+) extends \(SparkSessionExtensions", (PLANTED / f"{kind}.scala").read_text())
    return [f"physical.{kind.lower()}.{name}" for name in names]


def check_query(run, sql, *, extension=None, rule=None, variations=0, **options):
    code = UserCode(HOOKS, extensions=(extension,) if extension else ())
    request = query.Request(inline=(TABLES + sql,), code=code, rules=(rule,) if rule else (), variations=variations)
    return run(query.check_queries, request, **{"ansi": "off", "shrink_seconds": 3, **options})


def new(report):
    return [finding for finding in report.findings if finding.status == "new"]


def run_repro(finding, report, folder):
    (folder / "repro.py").write_text(repro.render(finding, report))
    return subprocess.run([sys.executable, "repro.py"], cwd=folder, capture_output=True, text=True)


@pytest.mark.thorough
def test_each_hook_runs_and_is_counted_by_its_public_name(run):
    report = check_query(run, SORTED, extension="hooks.EveryHook", variations=4)
    names = (
        "PlanNormalizationRule PlannerStrategy QueryStagePrepRule QueryStageOptimizerRule RuntimeOptimizerRule Columnar"
    )
    assert {hook.hook: hook.changed for hook in report.hooks} == {f"inject{name}": 1 for name in names.split()}
    assert (report.outcome, report.findings) == ("passed", [])


@pytest.mark.thorough
def test_the_generator_steers_toward_a_hook_and_one_that_changes_nothing_earns_no_pass(run):
    report = run(gate.check, gate.Request(("hooks.OneIdleHook",), code=UserCode(HOOKS), extent=Extent(4)))
    changed = {hook.rule: hook.changed for hook in report.hooks}
    assert (report.outcome, changed["hooks.PlansSorts"] >= 2, changed["hooks.Idle"]) == ("inconclusive", True, 0)
    assert "Idle (injectQueryStageOptimizerRule) changed no plan" in report.doubts[0]


def test_a_plan_that_the_fast_path_cannot_run_is_run_as_a_job(run):
    report = check_query(run, SORTED, extension="hooks.NeedsTheScheduler")
    assert (report.outcome, report.findings, report.hooks[0].changed) == ("passed", [], 1)


@pytest.mark.parametrize(
    ("rule", "sql"),
    [
        ("LimitIntoFullJoin", "SELECT * FROM t FULL JOIN u ON -a = -c LIMIT 2"),
        ("ShortensLimits", "SELECT * FROM t LIMIT 3"),
        ("SortsUpward", "SELECT a DIV 3, b FROM t ORDER BY 1 DESC"),
    ],
)
def test_a_nondeterministic_result_must_be_a_possible_one(run, rule, sql):
    code = UserCode(HOOKS)
    request = query.Request(inline=(TABLES + sql,), code=code, rules=(f"hooks.{rule}",), examples=3, variations=0)
    report = run(query.check_queries, request, ansi="off", shrink_seconds=0)
    [finding] = report.findings
    assert (finding.blame, finding.kind, finding.confirmed_by) == (rule, "wrong-result", "query")
    assert finding.one_of_many


@pytest.mark.thorough
def test_a_fault_on_several_partitions_is_found_replayed_and_known(run, tmp_path):
    (tmp_path / "corpus.sql").write_text(TABLES + SORTED)
    request = gate.Request(
        ("acme.SortLocally",), code=UserCode(HOOKS), corpus=(tmp_path / "corpus.sql",), extent=Extent(6)
    )
    [finding] = new(run(gate.check, request, shrink_seconds=25))
    assert (finding.blame, finding.oracle, bool(finding.needs)) == ("SortLocally", "physical", True)
    replay = gate.Request(("acme.SortLocally",), code=UserCode(HOOKS), extent=Extent(1))
    report = run(gate.check, replay, baseline=(Known.of(finding),), shrink_seconds=0, ansi="off")
    assert ([f.status for f in report.findings if f.id == finding.id], report.stale) == (["known"], [])


@pytest.mark.thorough
def test_a_plugin_starts_with_spark_and_its_extension_is_checked(command, tmp_path):
    settings = "spark.plugins=hooks.Plugin", "spark.hooks.extension=hooks.DropsFilters"
    conf = [word for setting in settings for word in ("--conf", setting)]
    sql = TABLES + "SELECT a FROM t WHERE a > 1"
    done = command("query", "-e", sql, "--scala", HOOKS[0], *conf, "--ansi", "off", "--variations", 0, "--json")
    [finding] = json.loads(done.stdout)["findings"]
    assert (finding["blame"], finding["startup"]) == ("DropsFilters", list(settings))
    script = tmp_path / "reports/latest" / finding["repro"]
    assert subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True).returncode == 1


def test_a_setting_that_would_lead_away_from_scratch_space_is_refused(run):
    with pytest.raises(VerifierError, match=r"spark\.sql\.warehouse\.dir"):
        run(query.check_queries, query.Request(inline=("SELECT 1",)), conf=(("spark.sql.warehouse.dir", "elsewhere"),))


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["acme.AqeOnly", "acme.DropShuffle", "acme.SortLocally", *planted("Wrong")])
def test_a_planted_physical_fault_fails_the_gate_with_a_script_that_shows_it(run, name, tmp_path):
    report = run(gate.check, gate.Request((name,), code=UserCode((*HOOKS, PLANTED))), shrink_seconds=20)
    finding = new(report)[0]
    done = run_repro(finding, report, tmp_path)
    assert (done.returncode, "It is still there." in done.stdout) == (1, True), done.stderr


@pytest.mark.thorough
@pytest.mark.parametrize("name", planted("Right"))
def test_a_planted_right_physical_rule_passes(run, name):
    report = run(
        gate.check, gate.Request((name,), code=UserCode((*HOOKS, PLANTED)), extent=Extent(50)), shrink_seconds=5
    )
    assert (report.outcome, report.hooks[0].changed > 0) == ("passed", True)


@pytest.mark.thorough
def test_the_script_of_a_nondeterministic_result_takes_any_right_answer(run, tmp_path):
    report = check_query(run, "SELECT * FROM t LIMIT 3", rule="hooks.ShortensLimits", shrink_seconds=0)
    [finding] = report.findings
    mended = replace(finding, injected=(), expected=replace(finding.expected, rows=(("7", "7"),)))
    assert [run_repro(each, report, tmp_path).returncode for each in (finding, mended)] == [1, 0]


@pytest.mark.thorough
def test_a_job_that_hangs_ends_in_an_error_and_spark_lives_on(pool):
    spark = load(pool, UserCode(HOOKS)).spark
    jvm, case = spark.start(), Case("SELECT count(*) FROM range(0, 3, 1, 2)")
    assert spark.query(case, {}, Setup(extensions=("hooks.Hangs",))).error.name.endswith("JobHangs")
    assert (spark.query(case, {}, Setup()).rows, spark.start()) == ([(3,)], jvm)
