"""From many suspects to one finding for each cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from verifier.checks.confirm import confirm
from verifier.checks.minimize import minimize
from verifier.checks.options import Options
from verifier.checks.trial import Suspect
from verifier.report.model import STATUSES, Finding, Report
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import RejectedError, Setup, Spark

_MOST_UNCONFIRMED = 6


@dataclass
class _Group:
    """The suspects of one status, kind and blame."""

    causes: dict[frozenset[str], Finding] = field(default_factory=dict)
    counted: set[tuple[str, int]] = field(default_factory=set)
    tries: int = 0
    unconfirmed: int = 0
    best: tuple[bool, bool] = (False, False)


class Findings:
    """Minimizing is slow, so it is spent on suspects that may have a cause not yet seen, or show one better."""

    def __init__(self, spark: Spark, report: Report, options: Options, *, tries: int = 3) -> None:
        self._spark, self._report, self._options, self._tries = spark, report, options, tries
        self._groups: dict[tuple[object, ...], _Group] = defaultdict(_Group)

    def settle(self, suspects: Iterable[Suspect]) -> None:
        for suspect in sorted(suspects, key=_promise):
            fault = suspect.fault
            group = self._groups[
                suspect.status, fault.blame, fault.kind, fault.order_dependent, suspect.source, suspect.line
            ]
            finding = self._finding(group, suspect)
            if finding is not None and (key := (finding.id, hash(suspect.case.query))) not in group.counted:
                group.counted.add(key)
                finding.count += 1

    def _finding(self, group: _Group, suspect: Suspect) -> Finding | None:
        may_fail = suspect.status == "new" or (self._report.strict and suspect.status in ("exposed", "order-dependent"))
        # While all that was found is known, every different step is followed up, so a baseline hides nothing.
        thorough = (
            may_fail
            and group.unconfirmed < _MOST_UNCONFIRMED
            and all(f.status == "known" for f in group.causes.values())
        )
        matches = (
            f
            for cause, f in group.causes.items()
            if (suspect.changes <= cause if thorough else cause <= suspect.changes)
        )
        finding = next(matches, None)
        convincing = suspect.fault.visible, suspect.fault.shows_value and suspect.status != "unrelated"
        allowed = 1 if suspect.status == "unrelated" else self._tries
        if convincing > group.best or (finding is None and (thorough or group.tries < allowed)):
            group.tries += 1
            better, group.best = convincing > group.best, max(convincing, group.best)
            if (found := self._follow(suspect)) is not None:
                finding = self.add(found, replacing=better)
                group.causes[frozenset(finding.cause.split(", "))] = group.causes[suspect.changes] = finding
            else:
                group.unconfirmed += 1
        return finding or next(iter(group.causes.values()), None)

    def _follow(self, suspect: Suspect) -> Finding | None:
        self._options.progress(f"minimizing a {suspect.fault.kind} of {suspect.fault.blame}")
        strict = self._report.strict
        try:
            minimized = minimize(self._spark, suspect, strict=strict, seconds=self._options.shrink_seconds)
            finding = confirm(self._spark, suspect, minimized, strict=strict)
        except (SparkDiedError, RejectedError) as error:
            self._report.doubts.append(f"{error}, while confirming a {suspect.fault.kind} in: {suspect.case.query}")
            return None
        if finding is None:
            self._report.warn(
                f"A {suspect.fault.kind} ({suspect.fault.blame}) showed on rows in memory, but not in an ordinary "
                f"query on Parquet, so it is no finding:\n{minimized.case.text(minimized.database)}"
            )
        return finding

    def add(self, finding: Finding, *, replacing: bool = False) -> Finding:
        """The report's finding with this id. It has the gravest status under which the cause was met."""
        finding.count = 0
        loads = [("--extensions", name) for name in finding.extensions] + [
            ("--rule", name) for name in finding.injected if not finding.function
        ]
        # A jar that was compiled for the run is in the cache, which a report should not name by its owner.
        jars = self._spark.jars_in_use(Setup(extensions=finding.extensions))
        finding.jars = tuple(str(jar).replace(str(Path.home()), "~", 1) for jar in jars)
        finding.replay = (*self._options.replay, *(word for pair in loads for word in pair))
        if finding.status != "fixed" and any(finding.id == entry.id for entry in self._options.baseline):
            finding.status = "known"
        for other in self._report.findings:
            if (other.id, other.source) == (finding.id, finding.source):
                graver = STATUSES.index(other.status) - STATUSES.index(finding.status)
                if graver > 0 or (replacing and graver == 0):
                    vars(other).update(vars(finding), count=other.count)
                return other
        self._report.findings.append(finding)
        return finding


def _promise(suspect: Suspect) -> tuple[object, ...]:
    """The most convincing first, then the smallest."""
    fault, case = suspect.fault, suspect.case
    return not fault.visible, not fault.shows_value, len(case.query), case.query, case.settings
