"""The machine's processes, for tests that start and stop real ones."""

import subprocess
import time
from typing import NamedTuple


class Process(NamedTuple):
    parent: int
    command: str


def processes():
    """By their ids."""
    listed = subprocess.run(["ps", "-eww", "-o", "pid=,ppid=,args="], capture_output=True, text=True, check=True).stdout
    rows = (line.split(None, 2) for line in listed.splitlines())
    return {int(pid): Process(int(parent), command) for pid, parent, command in rows}


def mentioning(path):
    """The commands that have it in an argument."""
    return [process.command for process in processes().values() if str(path) in process.command]


def wait_until(condition, seconds, failure):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, failure
        time.sleep(0.05)
