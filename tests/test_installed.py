"""The package as users get it: built into a wheel, and used from a suite of their own."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SUITE = """
import strategies as own
from hypothesis import given

import verifier as package
from verifier import strategies


def test_each_name_finds_its_own_module():
    assert own.LIMIT == 3
    assert "installed" in strategies.__file__


@given(strategies.rows("a INT", max_size=own.LIMIT))
def test_with_hypothesis_own_deadline(verifier, rows):
    verifier.assert_toggle("SELECT a + 1 FROM t", rows, schema="a INT", rule="OptimizeIn", ansi=False)


def test_a_law(verifier):
    verifier.assert_rewrite("coalesce(x, y)", "x", holes="x INT, y INT", assume=["not_null(x)"], timeout=5)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("verifier", "strategies"):
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "."], cwd=source, check=True)
    [built] = source.glob("*.whl")
    return zipfile.ZipFile(built)


@pytest.fixture
def run_suite(wheel, tmp_path):
    wheel.extractall(tmp_path / "installed")
    folder = tmp_path / "suite"
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "strategies.py").write_text("LIMIT = 3\n")

    def run(text):
        (folder / "test_mine.py").write_text(text)
        words = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--hypothesis-seed=0", "test_mine.py"]
        # Under CI, Hypothesis has no deadline anyway.
        environment = {name: value for name, value in os.environ.items() if name != "CI"}
        environment["PYTHONPATH"] = str(tmp_path / "installed")
        return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True).stdout

    return run


@pytest.mark.slow
def test_the_wheel_has_one_top_level_name_and_the_data_files(wheel):
    names = wheel.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"verifier"}
    assert {"verifier/strategies/shapes/lazy_with.py", "verifier/rules/lazy_with/laws.jsonl"} <= set(names)


@pytest.mark.slow
def test_a_suite_with_a_strategies_module_of_its_own_passes(run_suite):
    output = run_suite(SUITE)
    assert "3 passed" in output, output
    assert "OptimizeIn changed no plan in any call of assert_toggle" in output


@pytest.mark.thorough
def test_the_readmes_test_fails_on_the_wrong_rule_with_one_row(run_suite):
    [test] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())
    assert len(test.splitlines()) <= 10
    output = run_suite(test)
    assert "1 failed" in output and "acme.IsolateColumn changes the answer" in output, output
    assert re.search(r"INSERT INTO t VALUES \([^()]*\);", output), output
