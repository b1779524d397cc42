"""Runs the commands of each page in docs/jobs, and holds them to the exit status that it gives."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OLD_SPARK = ROOT / ".sparks" / "3.5.0"
DBT = ROOT / ".dbt" / "bin" / "dbt"
needs_dbt = pytest.mark.skipif(not DBT.exists(), reason="`make .dbt` installs it")


def run_line(line, folder):
    program, *args = shlex.split(line)
    path = {"dbt": DBT, "cp": "cp"}.get(program) or Path(sys.executable).with_name(program)
    for_dbt = {"PYTHONPATH": str(OLD_SPARK), "SPARK_LOCAL_IP": "127.0.0.1", "DO_NOT_TRACK": "1"}
    environment = os.environ | (for_dbt if program == "dbt" else {})
    return subprocess.run([path, *args], cwd=folder, capture_output=True, text=True, env=environment)


@pytest.fixture
def follow(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "old-spark").symlink_to(OLD_SPARK)

    def follow_page(name):
        """For each command: what it printed, its report and the text for a pull request."""
        page = (ROOT / "docs" / "jobs" / name).read_text()
        folder, results = tmp_path / "".join(re.findall(r"(?m)^cd (.*)", page)), []
        for line, status in re.findall(r"(?m)^((?:verifier|pytest|dbt|cp) .*?) +# exits (\d)$", page):
            done = run_line(line, folder)
            assert done.returncode == int(status), done.stdout + done.stderr
            if line.startswith(("dbt", "cp")):
                continue
            files = {file.name: file.read_text() for file in (folder / "reports/latest").glob("*.*")}
            results.append((done.stdout, json.loads(files["report.json"]), files.get("pull-request.md")))
        return results

    return follow_page


@pytest.mark.thorough
def test_reviewing_a_patch(follow):
    (_, right, _), (_, wrong, text) = follow("patch.md")
    assert right["comparisons"][0]["plans_differ"] > 0
    old_bug = [finding for report in (right, wrong) for finding in report["findings"] if "*" in finding["query"]]
    assert {finding["status"] for finding in old_bug} == {"unrelated"}
    failing = [finding["query"] for finding in wrong["findings"] if finding["status"] == "new"]
    assert failing and all("0 - " in query and query in text for query in failing)


@pytest.mark.thorough
def test_writing_a_rule_from_its_law(follow):
    (output, _, _), _, (_, report, _) = follow("new-rule.md")
    page = (ROOT / "docs/jobs/new-rule.md").read_text()
    assert re.search(r"(?m)^holds with .*", page)[0] in " ".join(output.split())
    assert (
        re.search(r"(?s)```scala\n(.*?)```", page)[1] in (ROOT / "examples/new-rule/DropEqualBranch.scala").read_text()
    )
    assert report["rules"][0]["proved"] > 5


@pytest.mark.thorough
def test_gating_an_extension(follow):
    _, (_, report, _) = follow("extension.md")
    assert [(rule["name"], rule["fired"] > 0) for rule in report["rules"]] == [("acme.Tidy", True)]


@pytest.mark.thorough
@pytest.mark.skipif(not OLD_SPARK.exists(), reason="`make .sparks/3.5.0` installs it")
def test_upgrading_spark(follow):
    (output, release, _), (_, setting, _) = follow("upgrade.md")
    sample = re.search(r"(?s)```\n(\[new.*?)```", (ROOT / "docs/jobs/upgrade.md").read_text())[1]
    assert all(line in output for line in sample.splitlines())
    for report in (release, setting):
        assert [(f["kind"], f["blame"]) for f in report["findings"]] == [("changed-result", "spark.sql.ansi.enabled")]


@pytest.mark.thorough
def test_refactoring(follow):
    (_, same, _), (_, other, _), (suite, _, _) = follow("refactor.md")
    assert [report["proofs"][0]["verdict"] for report in (same, other)] == ["proved", "refuted"]
    assert "1 failed, 2 passed" in suite
    assert "FAILED test_orders.py::test_the_filter_can_go_first[left]" in suite


@pytest.mark.thorough
@needs_dbt
def test_gating_a_pull_request(follow):
    (_, right, _), (output, wrong, comment), (_, allowed, _) = follow("pull-request.md")
    assert [(m["status"], m["verdict"]) for m in right["models"]] == [
        *[("equivalent", "proved")] * 3,
        *[("unchanged", None)] * 7,
    ]
    sample = re.search(r"(?s)```\n(stg_payments.*?)```", (ROOT / "docs/jobs/pull-request.md").read_text())[1]
    assert sample in output
    assert {m["name"] for m in wrong["models"] if m["status"] == "affected"} == {"order_totals", "daily_earnings"}
    assert "fee = NULL" in comment and allowed["models"][0]["allowed"]


@pytest.mark.thorough
@needs_dbt
def test_the_workflow_for_dbt(tmp_path):
    example = ROOT / "examples" / "dbt"
    for side in ("base", "new"):
        shutil.copytree(example / "shop", tmp_path / side)
    shutil.copytree(example / "slip", tmp_path / "new", dirs_exist_ok=True)
    steps = re.findall(r"(?m)- run: ((?:dbt|verifier) .*)", (example / "workflow.yml").read_text())
    done = [run_line(line, tmp_path) for line in ("dbt seed --project-dir base --profiles-dir base", *steps)]
    assert [step.returncode for step in done] == [0, 0, 0, 0, 1], done[-1].stdout + done[-1].stderr
    assert "--allow stg\\_payments.net\\_amount" in (tmp_path / "reports/latest/pull-request.md").read_text()
