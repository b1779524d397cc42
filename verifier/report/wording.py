"""The sentences that every format shares."""

from __future__ import annotations

import shlex
from collections import Counter
from pathlib import Path

from verifier.report.model import STATUSES, Finding, Report

_KINDS = {
    "wrong-result": "gives a wrong result",
    "new-error": "raises where the query as written does not",
    "lost-error": "loses an error",
    "extra-evaluation": "evaluates a nondeterministic expression more often than written",
    "backend-mismatch": "gives different results in generated code and in the interpreter",
    "wrong-declaration": "declares something untrue",
    "changed-result": "gives another answer",
}
_STATUSES = {
    "order-dependent": "Spark promises no order of evaluation here, so it fails the run only under --strict.",
    "exposed": "The step of {rule} is right, but the query goes wrong only with it on. Fails only under --strict.",
    "fixed": "It is wrong with {rule} off, and right with it on.",
    "unrelated": "It was met on the way, and is no fault of a rule under check.",
    "known": "It is in the baseline.",
}


def visible(text: str) -> str:
    """Control characters as escapes, so that they stay text. Line breaks and tabs are kept."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def headline(finding: Finding) -> str:
    who = {
        "backend": "Spark",
        "subexpression-elimination": "Subexpression elimination",
        "scan-pushdown": "Pushdown to the scan",
    }
    return f"{who.get(finding.blame, finding.blame)} {_KINDS[finding.kind]}"


def labels(finding: Finding) -> tuple[str, str]:
    """What to call the two answers."""
    if finding.kind == "backend-mismatch":
        return "interpreter", "generated code"
    return ("expected", "actual") if finding.confirmed_by == "query" else ("before the step", "after the step")


def answers(finding: Finding) -> list[tuple[str, str]]:
    expected, actual = finding.expected, finding.actual

    return list(zip(labels(finding), (expected.against(actual), actual.against(expected)), strict=True))


def remarks(finding: Finding) -> list[str]:
    said = [_STATUSES[finding.status].format(rule=finding.rule)] if finding.status in _STATUSES else []
    if finding.confirmed_by == "step":
        said.append("Spark ran the plans before and after the step. In the whole query, a later step hides the fault.")
    if not finding.minimal:
        said.append("Minimizing reached its time limit, so a smaller case may exist.")
    return said


def replay(finding: Finding, folder: Path) -> str:
    return shlex.join(["verifier", "query", str(folder / finding.case), *finding.replay])


def verdict(report: Report) -> str:
    statuses = Counter(finding.status for finding in report.findings)
    statuses.update(proof.verdict for proof in report.proofs)
    order = (*STATUSES, "proved", "bounded", "refuted", "unknown")
    found = ", ".join(f"{statuses[status]} {status}" for status in order if statuses[status])
    return f"{report.outcome.upper()}" + (f" ({found})" if found else "") + ("" if report.complete else ", incomplete")


def context(report: Report) -> str:
    return f"Spark {report.spark}, seed {report.seed}, {report.seconds:.0f} s"


def queries(report: Report) -> str:
    checked = [query for query in report.queries if query.skipped is None]
    steps, proved, bounded, inputs = (
        sum(getattr(query, count) for query in checked)
        for count in ("steps", "steps_proved", "steps_bounded", "inputs")
    )
    return (
        f"{len(checked)} of {len(report.queries)} queries checked, on {plural(inputs, 'input')}. Of {plural(steps, 'optimizer step')}, "
        f"{proved} proved, {f'{bounded} bounded, ' if bounded else ''}{steps - proved - bounded} not proved and only run."
    )
