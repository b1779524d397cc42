"""How long the gate takes to catch each planted wrong rule, beside the released commit. SEEDS chooses the runs."""

from __future__ import annotations

import re
from statistics import median

from benchmarks.launch import RELEASED, ROOT, SEEDS, command, released_tree

_RULES = ROOT / "tests/cases/rules"


def _catch_all(file: str, seed: str, *flags: str, tree: str | None = None) -> None:
    source = _RULES / file
    package, names = source.stem.lower(), re.findall(r"object (Wrong\w+)", source.read_text(encoding="utf-8"))

    def gate(name: str, *more: str) -> tuple[float, bool]:
        seconds, report = command(
            "check", f"{package}.{name}", "--scala", str(source), "--seed", seed, *flags, *more, tree=tree
        )
        return seconds, any((f["status"], f["blame"]) == ("new", name) for f in report["findings"])

    gate(names[0], "--budget", "70s")  # Fills the cache.
    runs = {name: gate(name) for name in names}
    times, missed = (
        [seconds for seconds, _ in runs.values()],
        [name for name, (_, caught) in runs.items() if not caught],
    )
    print(
        f"{RELEASED if tree else 'now'}, {file}, seed {seed}: {len(names) - len(missed)} of {len(names)} caught; "
        f"median {median(times):.1f} s, longest {max(times):.0f} s. Missed: {', '.join(missed) or 'none'}",
        flush=True,
    )


def main() -> None:
    with released_tree() as tree:
        for seed in SEEDS:
            _catch_all("Planted.scala", seed, tree=tree)
            _catch_all("Planted.scala", seed, "--no-seed-corpus")
            _catch_all("OtherPlans.scala", seed, "--no-seed-corpus")
