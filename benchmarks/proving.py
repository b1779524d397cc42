"""Proves pairs one after another, with any commit's code, in a process that is replaced if a pair takes too long."""

from __future__ import annotations

import json
import select
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.launch import ROOT, environment

_PATIENCE = 90
_ANSWER_EACH_LINE = """
import json, pathlib, sys, verifier
for pair in map(json.loads, sys.stdin):
    try:
        result = verifier.prove(pair["before"], pair["after"], schema=pathlib.Path(sys.argv[1]))
        answer = {"verdict": str(result.verdict), "seconds": result.seconds, "reason": result.reason}
    except verifier.VerifierError as error:
        answer = {"verdict": "error", "seconds": 0, "reason": str(error)}
    print(json.dumps(answer), flush=True)
"""
_WARM_UP = {"before": "SELECT count(*) FROM range(3) WHERE id > 1", "after": "SELECT count(*) FROM range(3)"}


def answers(pairs: Sequence[Mapping[str, str]], schema: Path, tree: str | None) -> Iterator[dict[str, Any]]:
    waiting = list(pairs)
    while waiting:
        words, pipe = [sys.executable, "-c", _ANSWER_EACH_LINE, str(schema.resolve())], subprocess.PIPE
        with subprocess.Popen(
            words, stdin=pipe, stdout=pipe, text=True, cwd=tree or ROOT, env=environment(tree)
        ) as prover:
            answer = _ask(prover, _WARM_UP, patience=None)
            if answer is None:
                raise RuntimeError("The prover did not start.")
            while waiting and answer:
                answer = _ask(prover, waiting[0], _PATIENCE)
                yield {"id": waiting.pop(0)["id"], **(answer or {"verdict": "stopped", "seconds": _PATIENCE})}
            prover.kill()


def _ask(prover: subprocess.Popen[str], pair: Mapping[str, str], patience: float | None) -> dict[str, Any] | None:
    assert prover.stdin and prover.stdout
    print(json.dumps(pair), file=prover.stdin, flush=True)
    line = prover.stdout.readline() if select.select([prover.stdout], [], [], patience)[0] else ""
    return json.loads(line) if line else None
