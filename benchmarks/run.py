"""The timings in docs/figures.md: `make bench`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import verifier


def chain(terms):
    before = " OR ".join(f"x = {i}" for i in range(terms))
    after = f"x IN ({', '.join(map(str, range(terms)))})"
    result = verifier.prove(before, after, schema="x BIGINT", timeout=120)
    assert result.verdict == "proved", result
    return result.seconds


def command(*args):
    with tempfile.TemporaryDirectory() as out:
        started = time.monotonic()
        words = [Path(sys.executable).with_name("verifier"), *args, "--out", out]
        status = subprocess.run(words, capture_output=True).returncode
        assert status in (0, 1), f"{args} exited {status}"
        return time.monotonic() - started


def main():
    for _ in range(3):
        chain(300)
    for terms in (500, 5000):
        print(
            f"{terms}-term OR chain against its IN, both modes, best of 3: {min(chain(terms) for _ in range(3)):.2f} s"
        )
    commands = [("prove", "a", "a", "--schema", "a INT"), ("audit", "trim"), ("check",), ("audit",)]
    for args in commands if "--chains" not in sys.argv else ():
        print(f"verifier {' '.join(args)}: {command(*args):.1f} s", flush=True)


if __name__ == "__main__":
    main()
