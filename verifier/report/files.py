"""Every file of a report, by its name in the output folder."""

from __future__ import annotations

from collections import Counter

from verifier.report import json_file, wording
from verifier.report.model import Finding, Report


def report_files(report: Report) -> dict[str, str]:
    files: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for finding in report.sorted_findings:
        # One cause can show in several of the user's files.
        seen[finding.id] += 1
        folder = f"findings/{finding.id}" + (f"-{seen[finding.id]}" if seen[finding.id] > 1 else "")
        finding.case = f"{folder}/case.sql"
        files[finding.case] = _case_file(finding, report)
    return {**files, "report.json": json_file.render(report)}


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
