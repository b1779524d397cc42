"""Ten minutes of `verifier check --all` with the seed corpus off: what it finds, and how much of the rules it takes.

SEEDS and MINUTES choose the runs. The reports stay in reports/latest, since each finding has to be read.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.launch import ROOT, SEEDS, command

MINUTES = os.environ.get("MINUTES", "10")
OLD_SPARK = ROOT / ".sparks/3.5.0"
_GONE, _STILL_THERE = 0, 1
"""What `repro.py` exits with. It has another status for a case that the Spark cannot run."""

_Findings = dict[Path, dict[str, Any]]
"""By their `repro.py`."""


def _with_status(status: int, findings: _Findings, spark: Path | None) -> _Findings:
    words = [sys.executable, "-m", "benchmarks.repros", *map(str, findings)]
    environment = {**os.environ, "PYTHONPATH": str(spark or "")}
    statuses = json.loads(subprocess.run(words, cwd=ROOT, env=environment, capture_output=True, check=True).stdout)
    return {script: findings[script] for script, its in zip(findings, statuses, strict=True) if its == status}


def _has_other_rows(finding: dict[str, Any]) -> bool:
    expected, actual = finding["expected"], finding["actual"]
    return not (expected["error"] or actual["error"]) and expected["rows"] != actual["rows"]


def _wrong_results(seed: str, spark: Path | None) -> _Findings:
    """The findings in which plain PySpark gives other rows."""
    out = ROOT / "reports/latest" / f"discovery-{spark.name if spark else 'installed'}-{seed}"
    flags = ["check", "--all", "--no-seed-corpus", "--seed", seed, *(["--spark-home", str(spark)] if spark else [])]
    command(*flags, "--examples", "1")  # Fills the cache.
    seconds, report = command(*flags, "--budget", f"{MINUTES}m", out=out)
    fired = [rule for rule in report["rules"] if rule["fired"]]
    taken, branches = (sum(rule[key] for rule in fired) for key in ("branches_taken", "branches"))
    print(
        f"Spark {report['spark']}, seed {seed}: {fired[0]['cases']} cases in {seconds:.0f} s; {len(fired)} rules fire, "
        f"and {taken} of their {branches} branches are taken ({taken / branches:.1%}); {len(report['doubts'])} doubts",
        flush=True,
    )
    wrong = {out / f["repro"]: f for f in report["findings"] if f["repro"] and _has_other_rows(f)}
    return _with_status(_STILL_THERE, wrong, spark)


def _show(findings: _Findings) -> None:
    for finding in findings.values():
        print(f"  {finding['id']} {finding['blame']}: {finding['query']}", flush=True)


def on_installed_spark() -> None:
    for seed in SEEDS:
        found = _wrong_results(seed, None)
        print(f"{len(found)} wrong results show on plain PySpark:")
        _show(found)


def on_old_spark() -> None:
    """Spark's own fix confirms these."""
    subprocess.run(["make", "--silent", OLD_SPARK.relative_to(ROOT)], cwd=ROOT, check=True)
    for seed in SEEDS:
        found = _wrong_results(seed, OLD_SPARK)
        fixed = _with_status(_GONE, found, None)
        print(f"{len(found)} wrong results show on plain PySpark, and {len(fixed)} are gone in the installed one:")
        _show(fixed)
