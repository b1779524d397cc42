import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from verifier.checks.workbench import Workbench
from verifier.spark.install import find_spark

settings.register_profile("ci", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("explore", settings.get_profile("ci"), derandomize=False, max_examples=2000)
settings.load_profile("ci")


@pytest.fixture(scope="session")
def bench():
    """TEST_SPARK_HOME runs the tests on another Spark than the installed one."""
    home = os.environ.get("TEST_SPARK_HOME")
    with Workbench(find_spark(Path(home) if home else None)) as workbench:
        yield workbench


@pytest.fixture(scope="session")
def spark(bench):
    """One JVM for the whole run. The built-in rules are on its classpath, and loaded only where a test asks."""
    return bench.spark(built_in=True)
