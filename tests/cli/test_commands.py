import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import processes, wait_until
from verifier.rules import BUILT_IN

BUGS = Path(__file__).parents[1] / "cases" / "spark-bugs"


def jvms_in(folder):
    return [p.command for p in processes().values() if "verifier.Main" in p.command and str(folder) in p.command]


def gate_under_way(command, *flags):
    process = command("check", "--examples", "1000", "--jobs", "2", *flags, wait=False)
    while " of 1000 cases" not in (line := process.stderr.readline()):
        assert line, "it ended early"
    return process


def assert_nothing_is_left(folder):
    assert jvms_in(folder) == []
    assert [path.name for path in (folder / "tmp").iterdir()] == []
    assert not {path.name for path in folder.iterdir()} & {
        "spark-warehouse",
        "derby.log",
        "metastore_db",
        ".hypothesis",
    }


def assert_one_clear_error(result, message):
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_help_and_version_need_no_java_and_no_solver(command):
    assert "check" in command("--help", env={"PATH": "", "JAVA_HOME": ""}).stdout
    assert command("--version").stdout.startswith("catalyst-verifier 0.")
    probe = "import sys, verifier.cli.main, verifier.pytest_plugin\n"
    probe += "print({'z3', 'hypothesis', 'pyspark'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "set()\n"


def test_no_java(command):
    assert_one_clear_error(command("check", env={"PATH": "", "JAVA_HOME": ""}), "Install Java 17")


def test_old_java(command, tmp_path):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text("#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2\n")
    java.chmod(0o755)
    assert_one_clear_error(command("check", env={"JAVA_HOME": str(tmp_path)}), "is Java 8, which is too old")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["check", "lazy-wiht"], "Did you mean lazy-with?"),
        (["check", "--budget", "soon"], "such as 90s"),
        (["check", "--conf", "oops"], "KEY=VALUE"),
        (["check", "--baseline", "missing.json"], "--update-baseline"),
        (["prove", "a"], "BEFORE and AFTER"),
        (["query", "missing.sql"], "no file or folder"),
    ],
)
def test_bad_input_exits_2(command, tmp_path, args, message):
    assert_one_clear_error(command(*args), message)
    assert_nothing_is_left(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "stop"),
    [
        pytest.param(os.killpg, signal.SIGTERM, id="timeout"),
        pytest.param(os.killpg, signal.SIGINT, id="ctrl-c", marks=pytest.mark.thorough),
        pytest.param(os.kill, signal.SIGTERM, id="kill", marks=pytest.mark.thorough),
    ],
)
def test_an_interrupted_run_reports_what_it_has(command, tmp_path, send, stop):
    process = gate_under_way(command, "--json")
    assert jvms_in(tmp_path)
    send(process.pid, stop)
    try:
        output, errors = process.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    report = json.loads(output)
    assert (process.returncode, report["complete"], "Traceback" in errors) == (3, False, False), errors
    assert report["rules"][0]["cases"] > 0
    assert [name in left for name, left in zip(BUILT_IN, report["not_reached"], strict=True)] == [True] * 3
    assert json.loads((tmp_path / "reports/latest/report.json").read_text()) == report
    assert_nothing_is_left(tmp_path)


@pytest.mark.thorough
def test_the_workers_of_a_killed_run_end_too(command, tmp_path):
    process = gate_under_way(command)
    assert len(jvms_in(tmp_path)) >= 2
    process.kill()
    # A worker holds standard error open for as long as it lives.
    process.communicate(timeout=60)
    wait_until(lambda: not jvms_in(tmp_path), 60, "a JVM outlived the run")
    assert_nothing_is_left(tmp_path)


def test_pairs_with_a_bad_line(command, tmp_path):
    pairs = [{"id": "good", "before": "-a", "after": "0 - a"}, {"id": "bad", "before": "nope", "after": "a"}]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    result = command("prove", "--pairs", "pairs.jsonl", "--schema", "a INT", env={"NO_COLOR": "1", "FORCE_COLOR": "1"})
    assert_one_clear_error(result, "line 2 (bad)")
    assert "good: proved" in result.stdout
    assert result.stderr.index("good: proved") < result.stderr.index("bad: error")
    assert "\x1b[32m" not in result.stdout


@pytest.mark.thorough
def test_a_finding_from_report_to_repro_to_baseline(command, tmp_path):
    summary = tmp_path / "summary.md"
    first = command("query", BUGS / "reorder-try-add.sql", "--json", env={"GITHUB_STEP_SUMMARY": str(summary)})
    [finding] = json.loads(first.stdout)["findings"]
    assert (first.returncode, finding["blame"]) == (1, "ReorderAssociativeOperator")
    assert finding["id"] in summary.read_text()
    assert_nothing_is_left(tmp_path)

    script = (tmp_path / "reports/latest" / finding["repro"]).read_text()
    mended = script.replace("SETUP = [", f"SETUP = [{'SET ' + finding['workaround'][0]!r},")
    codes = [
        subprocess.run([sys.executable, "-c", text], cwd=tmp_path, capture_output=True).returncode
        for text in (script, mended)
    ]
    assert codes == [1, 0]

    (tmp_path / "case.sql").write_text((tmp_path / "reports/latest" / finding["case"]).read_text())
    assert command("query", "case.sql", "--baseline", "known.json", "--update-baseline").returncode == 0
    assert [entry["id"] for entry in json.loads((tmp_path / "known.json").read_text())["known"]] == [finding["id"]]


@pytest.mark.thorough
def test_the_fixture_fails_with_the_counterexample(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        """
def test_right_rewrite(verifier):
    verifier.assert_rewrite("a = 1 OR a = 2", "a IN (1, 2)", schema="a INT", ansi=False)

def test_wrong_rewrite(verifier):
    verifier.assert_rewrite("a - a", "0", schema="a INT")

def test_wrong_rule(verifier):
    verifier.assert_sound("SimplifyCaseConversionExpressions", examples=20)
"""
    )
    output = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 1 passed" in output
    assert "a = NULL" in output
    assert "INSERT INTO t VALUES" in output
