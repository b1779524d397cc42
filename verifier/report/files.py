"""Every file of a report, by its name in the output folder."""

from __future__ import annotations

from collections import Counter

from verifier.report import html, json_file, junit, markdown, repro, wording
from verifier.report.model import Finding, Report

SHARD = "shard.json"


def report_files(report: Report) -> dict[str, str]:
    files: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for finding in report.sorted_findings:
        # One cause can show in several of the user's files.
        seen[finding.id] += 1
        folder = f"findings/{finding.id}" + (f"-{seen[finding.id]}" if seen[finding.id] > 1 else "")
        finding.case = f"{folder}/case.sql"
        finding.repro = f"{folder}/repro.py"
        files[finding.case] = _case_file(finding, report)
        files[finding.repro] = repro.render(finding, report)
        files[f"{folder}/README.md"] = markdown.bug_report(finding, report)
    for number, proof in enumerate(report.proofs, 1):
        if proof.counterexample:
            files[f"pairs/{number}.sql"] = proof.counterexample.sql
    if report.functions:
        files["checklist.md"] = markdown.checklist(report)
    if report.comparisons:
        files["pull-request.md"] = markdown.pull_request(report)
    if report.shard:
        files[SHARD] = report.shard
    formats = {
        "report.json": json_file.render,
        "report.html": html.render,
        "junit.xml": junit.render,
        "summary.md": markdown.summary,
    }
    return files | {name: render(report) for name, render in formats.items()}


def _case_file(finding: Finding, report: Report) -> str:
    header = [
        f"{wording.headline(finding)} (Spark {report.spark}).",
        *(f"{k}: {v}" for k, v in wording.answers(finding)),
    ]
    if finding.extensions:
        header.append(f"It needs spark.sql.extensions={','.join(finding.extensions)}")
    # spark-sql splits at a semicolon, and joins lines at a backslash, even in some comments.
    comments = (wording.visible(line).replace("\n", " ").replace(";", ",").rstrip("\\") for line in header)
    return "".join(f"-- {line}\n" for line in comments) + finding.sql
