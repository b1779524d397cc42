"""The TPC-H and TPC-DS queries: checked, with one slip each, and refactored. TPC names their folder."""

from __future__ import annotations

import json
import os
import re
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.launch import ROOT, SEEDS, command, released_tree
from benchmarks.proving import answers
from benchmarks.slips import slipped

_FOLDER = Path(os.environ.get("TPC", ROOT.parent / "shared" / "tpc"))
_SUITES = os.environ.get("SUITES", "h ds").split()
_REFACTORINGS = Path(os.environ.get("REFACTORINGS", Path(__file__).with_name("refactorings.jsonl")))

_Pair = dict[str, str]


def _files(suite: str) -> list[Path]:
    if not (_FOLDER / suite).is_dir():
        sys.exit(f"There is no folder {_FOLDER / suite}. Set TPC to one with h/, ds/, h-schema.sql and ds-schema.sql.")
    return sorted((_FOLDER / suite).glob("*.sql"))


def _text(path: Path) -> str:
    return " ".join(re.sub(r"(?m)^\s*--.*$", "", path.read_text()).split()).removesuffix(";").strip()


def slips_of(suite: str, seed: str) -> list[_Pair]:
    pairs = []
    for path in _files(suite):
        kind, after = slipped(_text(path), Random(f"{seed} {suite} {path.stem}"))
        pairs.append({"id": f"{path.stem} {kind}", "before": _text(path), "after": after})
    return pairs


def refactorings_of(suite: str) -> list[_Pair]:
    """Each is kept as edits, since the queries are not ours to copy. `a ... b` stands for all from a through b."""
    pairs = []
    for entry in map(json.loads, _REFACTORINGS.read_text().splitlines()):
        before = after = _text(_FOLDER / f"{entry['query']}.sql")
        for old, new in entry["edits"]:
            found = re.search(".*?".join(map(re.escape, old.split(" ... "))), after)
            assert found, f"{entry['id']}: {old}"
            after = after[: found.start()] + new + after[found.end() :]
        pairs += [{"id": entry["id"], "before": before, "after": after}] * entry["query"].startswith(f"{suite}/")
    return pairs


def _proofs(suite: str, pairs: Sequence[_Pair], tree: str | None = None) -> list[dict[str, Any]]:
    return list(answers(pairs, _FOLDER / f"{suite}-schema.sql", tree))


def _show(label: str, proofs: Sequence[dict[str, Any]], expected: str) -> None:
    seconds = [proof["seconds"] for proof in proofs]
    verdicts = dict(Counter(proof["verdict"] for proof in proofs))
    print(f"{label}: {verdicts}; median {statistics.median(seconds):.1f} s, longest {max(seconds):.0f} s", flush=True)
    for proof in (proof for proof in proofs if proof["verdict"] != expected):
        print(f"  {proof['id']}: {proof['verdict']} in {proof['seconds']:.0f} s. {proof.get('reason') or ''}")


def slips(tree: str | None = None) -> None:
    """EVERY=5 takes each fifth query."""
    for suite in _SUITES:
        for seed in SEEDS:
            pairs = slips_of(suite, seed)[:: int(os.environ.get("EVERY", "1"))]
            _show(f"TPC-{suite.upper()}, seed {seed}", _proofs(suite, pairs, tree), "refuted")


def released_slips() -> None:
    with released_tree() as tree:
        slips(tree)


def refactorings() -> None:
    _show("refactorings", [proof for suite in _SUITES for proof in _proofs(suite, refactorings_of(suite))], "proved")


def queries() -> None:
    """FLAGS="" runs both ANSI modes and all real jobs."""
    for suite in _SUITES:
        variations = os.environ.get("FLAGS", "--ansi on --variations 2").split()
        seconds, report = command(
            "query", *map(str, _files(suite)), "--schema", str(_FOLDER / f"{suite}-schema.sql"), *variations
        )
        empty = [Path(query["source"]).stem for query in report["queries"] if not query["inputs_with_rows"]]
        found = [f"{f['status']} {f['kind']} of {f['blame']}" for f in report["findings"]]
        print(f"TPC-{suite.upper()}: {len(report['queries'])} queries in {seconds:.0f} s; no rows from {empty}")
        print(f"  findings: {found}", *report["doubts"], *report["errors"], sep="\n  ", flush=True)
