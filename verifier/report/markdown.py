"""Markdown for a bug tracker, a pull request and a CI summary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from verifier.report import model_wording, wording
from verifier.report.model import Report
from verifier.report.sections import Section, by_section
from verifier.report.wording import visible
from verifier.text import plural
from verifier.triage.finding import Finding, Status

SUMMARY_BYTES = 1_000_000
"""GitHub drops a job summary of over 1 MiB."""
_MOST_LINES, _MOST_ROWS, _LONGEST_CELL, _LONGEST_TEXT = 30, 300, 300, 5000
_COMMENT_BYTES = 65_000
"""GitHub refuses a longer comment."""
_CUT = "The rest does not fit here. It is in report.html."


def text(words: str) -> str:
    """One line in which nothing is markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@!]", lambda match: f"\\{match[0]}", " ".join(visible(words).split("\n")))


def block(content: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", content))])
    return f"{fence}{language}\n{visible(content).rstrip()}\n{fence}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the head."""
    head, *body = ([text(_clipped(cell, _LONGEST_CELL)) for cell in row] for row in rows[: _MOST_ROWS + 1])
    lines = "\n".join(f"| {' | '.join(line)} |" for line in (head, ["---"] * len(head), *body))
    more = len(rows) - 1 - len(body)
    return lines + (f"\n\nreport.html has {plural(more, 'more row')}." if more else "")


def _clipped(words: str, longest: int = _LONGEST_TEXT) -> str:
    return words if len(words) <= longest else f"{words[:longest]} ..."


def page(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def bug_report(finding: Finding, report: Report) -> str:
    needs = finding.extensions + finding.injected
    parts = [
        f"# {text(wording.headline(finding))}",
        text(" ".join([f"Spark {report.spark}, {finding.kind}.", *wording.remarks(finding)])),
        f"It needs {text(', '.join(needs))}." if needs else "",
        block(finding.sql, "sql"),
        block("\n".join(f"{label + ':':16} {answer}" for label, answer in wording.answers(finding))),
        block(finding.actual.message) if finding.actual.message else "",
        block("\n".join(f"{label}: {line}" for label, line in facts)) if (facts := wording.facts(finding)) else "",
    ]
    if step := finding.step:
        parts += [f"## The step of {text(step.rule)}", "Before:", block(step.before), "After:", block(step.after)]
    if finding.also:
        parts += [
            "## The same cause also shows in",
            block("\n".join(f"{s.query}; -- {s.kind}" for s in finding.also), "sql"),
        ]
    if finding.workaround:
        parts += ["## Workaround", block("\n".join(f"SET {setting};" for setting in finding.workaround), "sql")]
    return page(parts)


def summary(report: Report, most_bytes: int = SUMMARY_BYTES) -> str:
    """Findings first, so that what is cut is what matters least."""
    parts = _opening(f"verifier {report.command}", report, [*report.errors, *wording.doubts(report), *report.warnings])
    for section, findings in by_section(report.findings).items():
        is_in_full = section in (Section.WRONG_VALUES, Section.OTHER_FAULTS, Section.NOT_PROMISED)
        parts += [f"### {section}", *(map(_finding, findings) if is_in_full else [_listed(findings)])]
    if report.proofs:
        worst_first = sorted(report.proofs, key=lambda proof: proof.verdict.strength)
        rows = (
            [
                proof.id,
                proof.verdict,
                "\n".join(map(str, (*proof.holds_with, proof.counterexample or proof.reason or ""))),
            ]
            for proof in worst_first
        )
        parts.append(table([["pair", "verdict", "why"], *rows]))
    parts += _models(report)
    parts += [text(_clipped(wording.queries(report)))] if report.queries else []
    parts += [text(wording.functions(report))] if report.functions else []
    return _fitted([*parts, *_rules(report)], most_bytes)


def _fitted(parts: Sequence[str], most_bytes: int) -> str:
    """Whole parts alone, so that no code block is left open."""
    room, kept = most_bytes - len(page([_CUT]).encode()), list[str]()
    for part in parts:
        room -= len(f"{part}\n\n".encode(errors="backslashreplace"))
        if room < 0:
            return page([*kept, _CUT]) if kept else ""
        kept.append(part)
    return page(kept)


def pull_request(report: Report) -> str:
    parts = [*_opening("catalyst-verifier", report, [*report.errors, *wording.doubts(report)]), *_rules(report)]
    if report.models:
        return _fitted([*parts, *_models(report)], _COMMENT_BYTES)
    fixed = [finding for finding in report.findings if finding.status is Status.FIXED]
    for title, listed in {"What the patch breaks or changes": report.failing, "What it fixes": fixed}.items():
        parts += [f"### {title}", *(list(map(_finding, listed)) or ["Nothing was found."])]
    if others := [finding for finding in report.findings if finding not in (*report.failing, *fixed)]:
        parts += ["### Not held against it", _listed(others)]
    return page(parts)


def _models(report: Report) -> list[str]:
    """What a reviewer must look at stands open. The rest is folded."""
    parts = []
    for model in model_wording.in_full(report.models):
        facts = "\n".join(f"- **{label}:** {text(_clipped(words))}" for label, words in model_wording.facts(model))
        witnesses = [block(_clipped(model_wording.caption(witness))) for witness in model.witnesses]
        remarks = "\n".join(model_wording.remarks(model))
        folded = f"<details><summary>Assumptions and notes</summary>\n\n{block(_clipped(remarks))}\n\n</details>"
        heading = f"### {text(model_wording.headline(model))}"
        parts.append(page([heading, facts, *witnesses, folded * bool(remarks)]).strip())
    return parts


def _opening(title: str, report: Report, problems: Sequence[str]) -> list[str]:
    lines = [f"- {text(_clipped(line))}" for line in problems[:_MOST_LINES]]
    more = [f"report.html has {len(problems) - _MOST_LINES} more."] if len(problems) > _MOST_LINES else []
    return [f"## {title}: {text(wording.verdict(report))}", text(wording.context(report)), *lines, *more]


def _rules(report: Report) -> list[str]:
    rules = report.rules_to_show
    shown = table(wording.rule_table(rules)) if rules else ""
    if not report.has_few_rules:
        shown = f"<details><summary>The {plural(len(rules), 'rule')} that fired</summary>\n\n{shown}\n\n</details>"
    hooks = table(wording.hook_table(report)) if report.hooks else ""
    return [
        shown,
        *map(text, wording.coverage(report.rules)),
        *(text(wording.comparison(patch)) for patch in report.comparisons),
        hooks,
        _operators(report),
    ]


def _operators(report: Report) -> str:
    counts = table(wording.operator_table(report))
    return f"<details><summary>{wording.jobs(report)}</summary>\n\n{counts}\n\n</details>" if report.jobs else ""


def _listed(findings: Sequence[Finding]) -> str:
    return table([["id", "status", "finding"], *([f.id, f.status, wording.headline(f)] for f in findings)])


def _finding(finding: Finding) -> str:
    lines = [*wording.answers(finding), *wording.details(finding)]
    comments = "".join(f"-- {label}: {' '.join(_clipped(line, _LONGEST_CELL).splitlines())}\n" for label, line in lines)
    heading = f"#### {finding.id}, {finding.status}: {text(wording.headline(finding))}"
    return f"{heading}\n\n{block(_clipped(finding.sql.rstrip()) + chr(10) + comments, 'sql')}"
