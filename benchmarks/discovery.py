"""Ten minutes of `verifier check --all` with the seed corpus off: what it finds, and how much of the rules it takes.

SEEDS and MINUTES choose the runs. The reports stay in reports/latest, since each finding has to be read.
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.launch import ROOT, SEEDS, command

MINUTES = os.environ.get("MINUTES", "10")
OLD_SPARK = ROOT / ".sparks/3.5.0"


def _is_there(script: Path, spark: Path | None) -> bool | None:
    """On plain PySpark. None if the case cannot be run there."""
    environment = {**os.environ, "PYTHONPATH": str(spark or "")}
    status = subprocess.run([sys.executable, script], env=environment, capture_output=True, check=False).returncode
    return {0: False, 1: True}.get(status)


def _wrong_results(seed: str, spark: Path | None) -> list[tuple[dict[str, Any], Path]]:
    """The findings in which Spark gives other rows, with the scripts that show them on plain PySpark."""
    out = ROOT / "reports/latest" / f"discovery-{spark.name if spark else 'installed'}-{seed}"
    home = ["--spark-home", str(spark)] if spark else []
    seconds, report = command(
        "check", "--all", "--no-seed-corpus", "--budget", f"{MINUTES}m", "--seed", seed, *home, out=out
    )
    fired = [rule for rule in report["rules"] if rule["fired"]]
    taken, branches = (sum(rule[key] for rule in fired) for key in ("branches_taken", "branches"))
    print(
        f"Spark {report['spark']}, seed {seed}: {fired[0]['cases']} cases in {seconds:.0f} s; {len(fired)} rules fire, "
        f"and {taken} of their {branches} branches are taken ({taken / branches:.0%}); {len(report['doubts'])} doubts",
        flush=True,
    )
    sides = ((f, f["expected"], f["actual"]) for f in report["findings"] if f["repro"])
    wrong = (
        f
        for f, expected, actual in sides
        if not (expected["error"] or actual["error"]) and expected["rows"] != actual["rows"]
    )
    return [(finding, out / finding["repro"]) for finding in wrong if _is_there(out / finding["repro"], spark)]


def _show(finding: dict[str, Any]) -> None:
    print(f"  {finding['id']} {finding['blame']}: {finding['query']}", flush=True)


def on_installed_spark() -> None:
    for seed in SEEDS:
        found = _wrong_results(seed, None)
        print(f"{len(found)} wrong results show on plain PySpark:")
        for finding, _ in found:
            _show(finding)


def on_old_spark() -> None:
    """Spark's own fix confirms these."""
    subprocess.run(["make", "--silent", OLD_SPARK.relative_to(ROOT)], cwd=ROOT, check=True)
    for seed in SEEDS:
        found = _wrong_results(seed, OLD_SPARK)
        fixed = [finding for finding, script in found if _is_there(script, None) is False]
        print(
            f"{len(found)} wrong results show on plain PySpark, and {len(fixed)} of them are gone in the installed one:"
        )
        for finding in fixed:
            _show(finding)
