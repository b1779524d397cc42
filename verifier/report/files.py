"""Every file of a report, by its name in the output folder."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from verifier.campaign import shard_file
from verifier.report import checklist, html, json_file, junit, markdown, repro, wording
from verifier.report.model import Report
from verifier.triage.finding import Finding

_LONGEST_NAME = 80


def report_files(report: Report) -> dict[str, str]:
    files: dict[str, str] = {}
    for finding in report.findings:
        files[finding.case] = _case_file(finding, report)
        files[str(PurePosixPath(finding.case).with_name("README.md"))] = markdown.bug_report(finding, report)
        if finding.repro:
            files[finding.repro] = repro.render(finding, report)
    for number, proof in enumerate(report.proofs, 1):
        if proof.counterexample:
            files[f"pairs/{number}.sql"] = proof.counterexample.sql
    for number, model in enumerate(report.models, 1):
        # A model's name may hold anything, so the number is what keeps two files apart.
        name = re.sub(r"\W", "_", model.name, flags=re.ASCII)[:_LONGEST_NAME]
        for place, witness in enumerate(model.witnesses, 1):
            files[f"models/{number}-{name}-{place}.sql"] = witness.counterexample.sql
    if report.functions:
        files["checklist.md"] = checklist.render(report)
    if report.comparisons or report.models:
        files["pull-request.md"] = markdown.pull_request(report)
    if report.shard:
        files[shard_file.FILE_NAME] = report.shard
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
