"""report.html: one page that needs no network."""

from __future__ import annotations

import difflib
import re
from collections import Counter

from verifier.oracles.compare.answer import Answer
from verifier.report import model_wording, wording
from verifier.report.model import Report
from verifier.report.sections import by_section
from verifier.report.templates import render_template
from verifier.triage.finding import StepPlans

Marked = list[tuple[str, bool]]


def _marked(step: StepPlans) -> tuple[Marked, Marked]:
    """Each plan as stretches of text, with whether the step changed them."""
    before, after = (re.findall(r"\w+|\s+|.", plan) for plan in (step.before, step.after))
    opcodes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return (
        [("".join(before[i:j]), tag != "equal") for tag, i, j, _, _ in opcodes if j > i],
        [("".join(after[i:j]), tag != "equal") for tag, _, _, i, j in opcodes if j > i],
    )


def _rows(answer: Answer, other: Answer) -> list[tuple[tuple[str, ...], bool]]:
    """Each row, with whether the other answer lacks it."""
    unmatched, rows = Counter(other.rows), []
    for row in answer.rows:
        rows.append((row, unmatched[row] <= 0))
        unmatched[row] -= 1
    return rows


def render(report: Report) -> str:
    sections = by_section(report.findings)
    return render_template(
        "report.html.jinja",
        report=report,
        wording=wording,
        model_wording=model_wording,
        sections=sections,
        marked=_marked,
        rows=_rows,
    )
