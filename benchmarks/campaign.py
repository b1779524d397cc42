"""Thirty minutes of the gate: does it slow down, or grow?"""

from __future__ import annotations

import re
import subprocess
import tempfile
import time

from benchmarks.launch import COMMAND

MINUTES = 30


def _gigabytes(root: int) -> float:
    """The resident memory of a process and of all that it started."""
    listed = subprocess.run(["ps", "-eo", "pid=,ppid=,rss="], capture_output=True, text=True, check=True).stdout
    rows = [tuple(map(int, line.split())) for line in listed.splitlines()]
    family = {root}
    while more := {pid for pid, parent, _ in rows if parent in family} - family:
        family |= more
    return sum(kilobytes for pid, _, kilobytes in rows if pid in family) / 2**20


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        words = [COMMAND, "check", "--budget", f"{MINUTES}m", "--out", out]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as gate:
            assert gate.stdout is not None
            started, minute, peak = time.monotonic(), 0, 0.0
            for line in gate.stdout:
                peak = max(peak, _gigabytes(gate.pid))
                if (progress := re.fullmatch(r"[\w-]+: (\d+)\n", line)) and time.monotonic() - started > 60 * minute:
                    # The three rules take turns, so each has had about as many.
                    print(
                        f"{time.monotonic() - started:.0f} s: {3 * int(progress[1])} cases, {peak:.2f} GB", flush=True
                    )
                    minute, peak = minute + 3, 0.0
                elif not progress and re.match(
                    r"\[new|warning|PASSED|FAILED|INCONCLUSIVE|ERROR|[\w-]+ +\d+/\d+ ", line
                ):
                    print(line, end="")
