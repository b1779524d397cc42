"""The order and the headings under which every format lists findings."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum

from verifier.oracles.kinds import Kind
from verifier.triage.finding import ChecklistLine, Finding, Status

_ABOUT_VALUES = (Kind.WRONG_RESULT, Kind.BACKEND_MISMATCH, Kind.CHANGED_RESULT, Kind.WRONG_DECLARATION)


class Section(StrEnum):
    WRONG_VALUES = "Wrong values"
    OTHER_FAULTS = "Errors and other faults"
    NOT_PROMISED = "Order of evaluation, which Spark does not promise"
    KNOWN = "In the baseline"
    FIXED = "Fixed by what was checked"
    UNRELATED = "Met on the way, and no fault of what was checked"


def section_of(finding: Finding) -> Section:
    by_status = {Status.KNOWN: Section.KNOWN, Status.FIXED: Section.FIXED, Status.UNRELATED: Section.UNRELATED}
    if finding.status in by_status:
        return by_status[finding.status]
    if finding.order_dependent or finding.status is Status.ORDER_DEPENDENT:
        return Section.NOT_PROMISED
    return Section.WRONG_VALUES if _has_wrong_values(finding) else Section.OTHER_FAULTS


def _has_wrong_values(finding: Finding) -> bool:
    expected, actual = finding.expected, finding.actual
    if expected.error or actual.error or finding.question in (ChecklistLine.SQL, ChecklistLine.EXAMPLES):
        return False
    if finding.question and expected == actual:
        return False
    return finding.kind in _ABOUT_VALUES or (finding.kind is Kind.EXTRA_EVALUATION and expected.rows != actual.rows)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    sections = list(Section)
    return sorted(findings, key=lambda f: (sections.index(section_of(f)), f.status.rank, f.kind.rank, f.blame, f.id))


def by_section(findings: Iterable[Finding]) -> dict[Section, list[Finding]]:
    found: dict[Section, list[Finding]] = {}
    for finding in in_order(findings):
        found.setdefault(section_of(finding), []).append(finding)
    return found
