"""What a shard records, and `verifier merge`, which makes of all the records the report of one whole run."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cattrs

from verifier.checks.ledger import Followed
from verifier.checks.standings import ChunkRecord, Standings
from verifier.checks.tally import Heading
from verifier.errors import VerifierError
from verifier.report.baseline import Known
from verifier.report.files import SHARD
from verifier.report.model import Report

FORMAT = 1
_CONVERTER = cattrs.Converter(omit_if_default=True)


@dataclass(frozen=True)
class Shard:
    index: int
    count: int
    run: dict[str, str]
    """All that the cases and findings depend on."""
    seed: int
    strict: bool
    spark: str
    headings: list[Heading]
    laws: dict[str, tuple[int, int]]
    """How many of each rule's are proved, and how many it has."""
    warnings: list[str]
    doubts: list[str]
    """Those from before the first case."""
    baseline: list[Known]
    replayed: list[Known]
    chunks: list[ChunkRecord]

    def __str__(self) -> str:
        return f"shard {self.index}/{self.count}"


def render(shard: Shard) -> str:
    return json.dumps({"format": FORMAT, **_CONVERTER.unstructure(shard)}, separators=(",", ":"))


def parse(text: str, source: object) -> Shard:
    try:
        content = json.loads(text)
        if content["format"] > FORMAT:
            raise VerifierError(f"{source} has format {content['format']}, which needs a newer catalyst-verifier.")
        return _CONVERTER.structure(content, Shard)
    except (ValueError, KeyError, TypeError, cattrs.BaseValidationError) as error:
        raise VerifierError(f"{source} is damaged, or is not the record of a shard.") from error


def read(paths: Sequence[Path]) -> list[Shard]:
    """Each path is a shard's output folder, a file in it, or a folder of such folders."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise VerifierError(f"There is no file or folder {path}.")
        found = sorted(path.rglob(SHARD)) if path.is_dir() else [f for f in [path.with_name(SHARD)] if f.exists()]
        if not found:
            raise VerifierError(
                f"{path} has no {SHARD}, which `verifier check --shard I/N` writes if it gets to its end."
            )
        files |= {file.resolve(): file for file in found}
    return [parse(file.read_text(encoding="utf-8", errors="replace"), file) for file in files.values()]


def check_whole(shards: Sequence[Shard]) -> None:
    first, indexes = shards[0], Counter(shard.index for shard in shards)
    for other in shards:
        ours, theirs = ({"the number of shards": str(shard.count), **shard.run} for shard in (first, other))
        if key := next((key for key in {**ours, **theirs} if ours.get(key) != theirs.get(key)), None):
            raise VerifierError(
                f"These are of different runs: {key} is {ours.get(key)} in {first}, and {theirs.get(key)} in {other}."
            )
    if twice := [index for index, copies in indexes.items() if copies > 1]:
        raise VerifierError(f"Shard {twice[0]}/{first.count} is given twice.")
    if missing := [f"{index}/{first.count}" for index in range(1, first.count + 1) if index not in indexes]:
        raise VerifierError(f"These shards are missing: {', '.join(missing)}.")


def merge(shards: Sequence[Shard], report: Report) -> None:
    first = shards[0]
    report.seed, report.strict, report.spark = first.seed, first.strict, first.spark
    report.doubts += first.doubts
    for warning in first.warnings:
        report.warn(warning)
    standings = Standings(first.headings, first.baseline, report)
    for row in report.rules:
        row.laws_proved, row.laws = first.laws.get(row.name, (0, 0))
    for record in sorted((chunk for shard in shards for chunk in shard.chunks), key=lambda c: (c.number, c.subject)):
        if record.subject not in standings.given_up:
            for case in record.cases:
                standings.tallies[record.subject].add(case)
            standings.weigh(record, _not_followed)
    if report.complete:
        standings.conclude(first.replayed)


def _not_followed(position: int) -> Followed:
    return Followed(doubt="A shard left a suspect unexamined that the whole run would have followed up.")
