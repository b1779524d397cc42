import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.commands.results import unwrapped
from verifier.ir.trees import deep_recursion
from verifier.report.model import Report
from verifier.spark.install import find_spark

settings.register_profile("ci", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("explore", settings.get_profile("ci"), derandomize=False, max_examples=2000)
settings.load_profile("ci")


@pytest.fixture(scope="session")
def pool():
    """TEST_SPARK_HOME runs the tests on another Spark than the installed one."""
    home = os.environ.get("TEST_SPARK_HOME")
    with SparkPool(find_spark(Path(home) if home else None)) as pool:
        yield pool


@pytest.fixture(scope="session")
def spark(pool):
    """One JVM for the whole run. The built-in rules are on its classpath, and loaded only where a test asks."""
    return pool.spark(built_in=True)


@pytest.fixture(scope="session")
def run(pool):
    """Runs a command, on the shared JVM, and gives the report."""

    def run_job(job, request, **options):
        with deep_recursion(), unwrapped():
            return Report.of(job(pool, request, Options(**options)), "test")

    pool.spark(built_in=True)
    return run_job


@pytest.fixture
def command(tmp_path):
    """Runs `verifier` in a process of its own, in an empty folder with an empty temporary folder."""

    def start(*args, env=None, wait=True):
        (tmp_path / "tmp").mkdir(exist_ok=True)
        environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp"), "GITHUB_STEP_SUMMARY": "", **(env or {})}
        words = [Path(sys.executable).with_name("verifier"), *map(str, args)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        launch = subprocess.run if wait else subprocess.Popen
        return launch(words, cwd=tmp_path, env=environment, start_new_session=not wait, **streams)

    return start
