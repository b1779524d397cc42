"""Markdown for a bug tracker, a pull request and a CI summary."""

from __future__ import annotations

import re

from verifier.report import wording
from verifier.report.model import Finding, FunctionResult, Report
from verifier.report.wording import visible

_MOST_SUMMARIZED = 30


def text(words: str) -> str:
    """One line in which nothing is markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@!]", lambda match: f"\\{match[0]}", " ".join(visible(words).split("\n")))


def block(content: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", content))])
    return f"{fence}{language}\n{visible(content).rstrip()}\n{fence}"


def table(head: list[str], rows: list[list[object]]) -> str:
    lines = [head, ["---"] * len(head), *([text(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _page(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def bug_report(finding: Finding, report: Report) -> str:
    parts = [
        f"# {text(wording.headline(finding))}",
        text(" ".join([f"Spark {report.spark}, {finding.kind}.", *wording.remarks(finding)])),
        f"It needs {text(', '.join(finding.extensions + finding.injected))}."
        if finding.extensions + finding.injected
        else "",
        block(finding.sql, "sql"),
        block("\n".join(f"{label + ':':16} {answer}" for label, answer in wording.answers(finding))),
        block(finding.actual.message) if finding.actual.message else "",
    ]
    if step := finding.step:
        parts += [f"## The step of {text(step.rule)}", "Before:", block(step.before), "After:", block(step.after)]
    if finding.workaround:
        parts += ["## Workaround", block("\n".join(f"SET {setting};" for setting in finding.workaround), "sql")]
    return _page(parts)


def checklist(report: Report) -> str:
    parts = [f"# Function checklist, Spark {text(report.spark or '')}", text(wording.functions(report))]
    parts += [part for function in report.functions for part in _function(function)]
    return _page(parts + [text(line) for line in wording.other_functions(report)])


def _function(function: FunctionResult) -> list[str]:
    marks = {"yes": "[x] ", "no": "[ ] **No.** ", "open": "[ ] "}
    lines = [f"- {marks[c.answer]}{wording.QUESTIONS[c.question]} {text(c.evidence)}." for c in function.checks]
    advice = f"Advice: {text(function.advice)}" if function.advice else ""
    return [
        f"## {text(function.name)}: {function.null_intolerance}",
        "\n".join(lines) or text(function.reason or ""),
        advice,
    ]


def summary(report: Report) -> str:
    parts = [f"## verifier {report.command}: {text(wording.verdict(report))}", text(wording.context(report))]
    parts += [f"- {text(line)}" for line in (*report.errors, *report.doubts, *report.warnings)[:_MOST_SUMMARIZED]]
    parts += _rules(report)
    if report.proofs:
        parts.append(
            table(
                ["pair", "verdict", "why"],
                [[p.id, p.verdict, p.counterexample or p.reason or ""] for p in report.proofs],
            )
        )
    parts += [text(wording.queries(report))] if report.queries else []
    parts += [text(wording.functions(report))] if report.functions else []
    if findings := report.sorted_findings:
        parts.append(_listed(findings))
    for finding in [f for f in findings if f.fails(strict=report.strict)][:_MOST_SUMMARIZED]:
        parts += _finding(finding)
    return _page(parts)


def pull_request(report: Report) -> str:
    parts = [f"## catalyst-verifier: {text(wording.verdict(report))}", text(wording.context(report))]
    parts += [*(f"- {text(line)}" for line in (*report.errors, *report.doubts)), *_rules(report)]
    findings = report.sorted_findings
    failing = [finding for finding in findings if finding.fails(strict=report.strict)]
    sections = {
        "What the patch breaks or changes": failing,
        "What it fixes": [finding for finding in findings if finding.status == "fixed"],
    }
    for title, listed in sections.items():
        parts += [
            f"## {title}",
            *([part for finding in listed for part in _finding(finding)] or ["Nothing was found."]),
        ]
    if others := [f for f in findings if f not in failing and f.status != "fixed"]:
        parts += ["## Not held against it", _listed(others)]
    return _page(parts)


def _rules(report: Report) -> list[str]:
    fired = [rule for rule in report.rules if rule.fired or len(report.rules) <= 10]
    counts = ["cases", "fired", "proved", "bounded", "refuted", "unknown", "executed"]
    rows: list[list[object]] = [[rule.name, *(getattr(rule, count) for count in counts)] for rule in fired]
    return [table(["rule", *counts], rows) if rows else "", *(text(wording.comparison(c)) for c in report.comparisons)]


def _listed(findings: list[Finding]) -> str:
    return table(["id", "status", "finding"], [[f.id, f.status, wording.headline(f)] for f in findings])


def _finding(finding: Finding) -> list[str]:
    lines = [*wording.answers(finding), *((wording.remedy(finding), setting) for setting in finding.workaround)]
    comments = "".join(f"-- {label}: {line}\n" for label, line in lines)
    return [f"### {finding.id}: {text(wording.headline(finding))}", block(finding.sql + comments, "sql")]
