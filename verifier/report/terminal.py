"""The report for a terminal. Everything goes through `Text`, so that no markup in users' text is obeyed."""

from __future__ import annotations

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from verifier.report import wording
from verifier.report.model import SINGLE_PAIR, Finding, Report, RuleResult
from verifier.report.wording import visible

_COLOURS = {"passed": "green", "failed": "red", "error": "red", "inconclusive": "yellow"}
_SHOWN_REASONS = 3
_WIDEST = 120


def say(console: Console, text: str, style: str = "", indent: int = 0) -> None:
    lines = (" " * indent + line for line in visible(text).rstrip().split("\n"))
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def show(console: Console, report: Report, folder: Path | None) -> None:
    if report.listing:
        _listing(console, report)
        return
    for finding in reversed(report.sorted_findings):
        _finding(console, finding, report, folder)
    for proof in report.proofs:
        first, _, rest = str(proof).partition("\n")
        label = f"{proof.id}: " if proof.id != SINGLE_PAIR or len(report.proofs) > 1 else ""
        say(console, label + first, "green" if proof else "red" if proof.verdict == "refuted" else "yellow")
        if rest:
            say(console, rest)
    if report.rules:
        _rules(console, report.rules)
    for patch in report.comparisons:
        say(console, wording.comparison(patch))
    if report.functions:
        _functions(console, report)
    for line in wording.other_functions(report):
        say(console, line, "dim")
    if report.queries:
        say(console, wording.queries(report))
    for warning in report.warnings:
        say(console, f"warning: {warning}", "yellow")
    for doubt in report.doubts:
        say(console, f"inconclusive: {doubt}", "yellow")
    where = f". Reports are in {folder}" if folder else ""
    say(console, f"{wording.verdict(report)}: {wording.context(report)}{where}", f"bold {_COLOURS[report.outcome]}")


def _finding(console: Console, finding: Finding, report: Report, folder: Path | None) -> None:
    colour = "red" if finding.fails(strict=report.strict) else "green" if finding.status == "fixed" else "yellow"
    say(console, f"[{finding.status}] {finding.id} {finding.kind}: {wording.headline(finding)}", f"bold {colour}")
    say(console, " ".join([wording.origin(finding), *wording.remarks(finding)]), "dim", 2)
    say(console, finding.sql, "cyan", 4)
    for label, text in wording.answers(finding):
        say(console, f"{label + ':':16} {text}", indent=2)
    if finding.step and finding.status not in ("unrelated", "known"):
        for label, plan in (("before", finding.step.before), ("after", finding.step.after)):
            say(console, f"{label} {finding.step.rule}:", indent=2)
            say(console, plan, "dim", 4)
    if finding.workaround:
        say(console, f"{wording.remedy(finding) + ':':16} {' '.join(finding.workaround)}", indent=2)
    if folder:
        say(console, f"{'replay:':16} {wording.replay(finding, folder)}", indent=2)
    console.print()


def _rules(console: Console, rules: list[RuleResult]) -> None:
    shown = [rule for rule in rules if rule.fired or len(rules) <= 10]
    counts = ["cases", "fired", "proved", *["bounded"] * any(r.bounded for r in rules)]
    counts += [*["refuted"] * any(r.refuted for r in rules), "unknown", "executed"]
    laws = any(rule.laws for rule in rules)
    table = Table("rule", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.columns[0].no_wrap = True
    for heading in (*["laws proved"] * laws, *counts):
        table.add_column(heading, justify="right", no_wrap=True)
    for rule in shown:
        cells = [f"{rule.laws_proved}/{rule.laws}"] * laws + [str(getattr(rule, count)) for count in counts]
        table.add_row(Text(visible(rule.name)), *cells)
    console.print(table, width=max(console.width, _WIDEST), crop=False)
    console.print()
    for rule in shown if len(shown) <= 10 else ():
        if rule.rows:
            say(
                console,
                f"{rule.name}: {rule.rows_with_result / rule.rows:.0%} of {rule.rows} inputs gave a result.",
                "dim",
            )
        if rule.assumptions:
            say(console, f"assuming: {'; '.join(rule.assumptions)}", "dim", 2)
        for reason, count in rule.reasons.most_common(_SHOWN_REASONS):
            say(console, f"unknown in {wording.plural(count, 'case')}: {reason}", "dim", 2)
    if idle := [rule.name for rule in rules if rule not in shown]:
        say(console, f"{len(shown)} rules fired. These {len(idle)} never did: {', '.join(idle)}", "dim")


def _listing(console: Console, report: Report) -> None:
    width = max(len(entry.name) for entry in report.listing)
    say(console, f"{'rule':{width}}  {'from':8}  switched off by", "bold")
    for entry in report.listing:
        excluded = entry.toggle.startswith("spark.sql.optimizer.excludedRules=")
        others = [name.rpartition(".")[2] for name in entry.toggle.split(",")[1:]]
        toggle = "excludedRules" + (f", with {' and '.join(others)}" if others else "") if excluded else entry.toggle
        say(console, f"{entry.name:{width}}  {entry.origin:8}  {toggle}")
        if entry.origin == "built in":
            say(console, entry.about, "dim", 2)
    say(console, f"{len(report.listing)} rules, on Spark {report.spark}")


def _functions(console: Console, report: Report) -> None:
    table = Table("function", "NULL", "fails", "left open", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for function in report.functions:
        lines = {
            answer: ", ".join(c.question for c in function.checks if c.answer == answer) for answer in ("no", "open")
        }
        cells = function.name, function.null_intolerance, lines["no"], function.reason or lines["open"]
        table.add_row(*(Text(visible(cell)) for cell in cells))
    console.print(table)
    for function in report.functions if len(report.functions) <= 10 else ():
        say(console, f"\n{function.name}", "bold")
        for check in function.checks:
            say(console, f"{check.answer:4} {wording.QUESTIONS[check.question]} {check.evidence}.", indent=2)
        if function.advice:
            say(console, f"advice: {function.advice}", "yellow", 2)
    say(console, "\n" + wording.functions(report))
