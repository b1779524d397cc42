"""`python -m benchmarks.repros SCRIPT...` runs each `repro.py` on plain PySpark, and prints the exit statuses.

Each gets a new session. They share a JVM, whose start would otherwise be nine tenths of the time.
"""

from __future__ import annotations

import json
import runpy
import sys
from contextlib import redirect_stdout

from pyspark.sql import SparkSession


def _exit_status(script: str) -> object:
    sys.argv = [script]
    try:
        with redirect_stdout(sys.stderr):
            runpy.run_path(script, run_name="__main__")
    except SystemExit as end:
        return end.code
    finally:
        if session := SparkSession.getActiveSession():
            session.stop()
    return 0


if __name__ == "__main__":
    print(json.dumps([_exit_status(script) for script in sys.argv[1:]]))
