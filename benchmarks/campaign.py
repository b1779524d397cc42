"""Thirty minutes of the gate: does it slow down, or grow?"""

from __future__ import annotations

import re
import subprocess
import tempfile
import time

from benchmarks.launch import COMMAND

MINUTES = 30


def _usage(root: int) -> tuple[float, int]:
    """The resident gigabytes and the CPU seconds of a process and of all that it started."""
    listed = subprocess.run(["ps", "-eo", "pid=,ppid=,rss=,times="], capture_output=True, text=True, check=True).stdout
    rows = [tuple(map(int, line.split())) for line in listed.splitlines()]
    family = {root}
    while more := {row[0] for row in rows if row[1] in family} - family:
        family |= more
    own = [row for row in rows if row[0] in family]
    return sum(row[2] for row in own) / 2**20, sum(row[3] for row in own)


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        words = [COMMAND, "check", "--budget", f"{MINUTES}m", "--jobs", "1", "--out", out]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as gate:
            assert gate.stdout is not None
            started, minute, peak = time.monotonic(), 0, 0.0
            for line in gate.stdout:
                (size, cpu), seconds = _usage(gate.pid), time.monotonic() - started
                peak = max(peak, size)
                if (
                    progress := re.fullmatch(r"[\w-]+: \d+ of \d+ seconds, (\d+) cases\n", line)
                ) and seconds > 60 * minute:
                    # The three rules take turns, so each has had about as many.
                    print(f"{seconds:.0f} s, {cpu} s of CPU: {3 * int(progress[1])} cases, {peak:.2f} GB", flush=True)
                    minute, peak = minute + 3, 0.0
                elif not progress and re.match(
                    r"\[new|warning|inconclusive|PASSED|FAILED|INCONCLUSIVE|ERROR|[\w-]+ +\d+/\d+ ", line
                ):
                    print(line, end="")
