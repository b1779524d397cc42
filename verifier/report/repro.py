"""repro.py: a finding as a script that needs only PySpark."""

from __future__ import annotations

from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind
from verifier.report import wording
from verifier.report.model import Report
from verifier.report.templates import render_template
from verifier.triage.finding import ChecklistLine, Confirmation, Finding

_ATTEMPTS = 8


def render(finding: Finding, report: Report) -> str:
    """Users' text goes in through `ascii`, so it stays a Python string."""
    constants = {
        "BUG": f"{wording.headline(finding)} (Spark {report.spark})",
        "TEST": _test(finding),
        "JARS": list(finding.jars),
        "EXTENSIONS": list(finding.extensions),
        "INJECTED": list(finding.injected),
        "STARTUP": [tuple(setting.split("=", 1)) for setting in finding.startup],
        "SETUP": list(finding.statements[:-1]),
        "QUERY": finding.equivalent if finding.question is ChecklistLine.SQL else finding.query,
        "RIGHT_ROWS": _selects(finding.expected),
        "WRONG_ROWS": _selects(finding.actual) if _test(finding) == "wrong rows" else [],
        "ATTEMPTS": _ATTEMPTS if finding.operator and finding.needs else 1,
        "ORDERED": finding.ordered,
        "RULE": finding.catalyst_rule,
    }
    return render_template("repro.py.jinja", constants={name: _literal(value) for name, value in constants.items()})


def _selects(answer: Answer) -> list[str]:
    casts = (
        ", ".join(f"CAST({cell} AS {type})" for cell, type in zip(row, answer.types, strict=True))
        for row in answer.rows
    )
    return [f"SELECT {row}" for row in casts]


def _test(finding: Finding) -> str:
    """How the script can tell that the bug is there."""
    if finding.kind is Kind.BACKEND_MISMATCH:
        return "backends"
    if finding.question in (ChecklistLine.DETERMINISTIC, ChecklistLine.SQL, ChecklistLine.EXAMPLES):
        return finding.question.value
    if finding.question is ChecklistLine.TYPE and not finding.actual.error:
        return "wrong rows"  # The type may be mended, or the value.
    if finding.expected.error:
        return "errors" if finding.kind is Kind.NEW_ERROR else "raises"
    if finding.kind is Kind.EXTRA_EVALUATION and finding.expected.rows == finding.actual.rows:
        return "calls" if finding.expected.draws or finding.catalyst_rule is None else "step"
    return "step" if finding.confirmed_by is Confirmation.STEP else "wrong rows" if finding.one_of_many else "rows"


def _literal(value: object) -> str:
    if isinstance(value, list) and value:
        return "[\n" + "".join(f"    {item!a},\n" for item in value) + "]"
    return ascii(value)
