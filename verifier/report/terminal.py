"""The report for a terminal. Everything goes through `Text`, so that no markup in users' text is obeyed."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from verifier.campaign.counts import RuleResult
from verifier.commands.function_result import Mark
from verifier.commands.proof_result import SINGLE_PAIR
from verifier.commands.results import RunOutcome
from verifier.ir.verdict import Verdict
from verifier.report import model_wording, wording
from verifier.report.model import Report
from verifier.report.sections import by_section
from verifier.report.wording import visible
from verifier.text import plural
from verifier.triage.finding import Finding, Status

_COLOURS = {
    RunOutcome.PASSED: "green",
    RunOutcome.FAILED: "red",
    RunOutcome.ERROR: "red",
    RunOutcome.INCONCLUSIVE: "yellow",
}
_SHOWN_REASONS, _FEW_FUNCTIONS = 3, 10


def say(console: Console, text: str, style: str = "", indent: int = 0) -> None:
    lines = (" " * indent + line for line in visible(text).rstrip().split("\n"))
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def show(console: Console, report: Report, folder: Path | None, *, verbose: bool = False) -> None:
    """Unless `verbose`, only a finding that fails the run is shown in full."""
    if report.listing:
        _listing(console, report)
        return
    _findings(console, report, folder, verbose=verbose)
    _proofs(console, report)
    _models(console, report)
    if report.rules:
        _rules(console, report, verbose=verbose)
    for patch in report.comparisons:
        say(console, wording.comparison(patch))
    if report.functions:
        _functions(console, report)
    if report.queries:
        say(console, wording.queries(report))
    _jobs(console, report, verbose=verbose)
    for warning in report.warnings:
        say(console, f"warning: {warning}", "yellow")
    for doubt in wording.doubts(report):
        say(console, f"inconclusive: {doubt}", "yellow")
    where = f". Reports are in {folder}" if folder else ""
    say(console, f"{wording.verdict(report)}: {wording.context(report)}{where}", f"bold {_COLOURS[report.outcome]}")


def _findings(console: Console, report: Report, folder: Path | None, *, verbose: bool) -> None:
    for section, findings in by_section(report.findings).items():
        say(console, f"{section}:", "bold")
        for finding in findings:
            fails = finding.fails(strict=report.strict)
            colour = "red" if fails else "green" if finding.status is Status.FIXED else "yellow"
            if fails or verbose:
                say(console, wording.title(finding), f"bold {colour}")
                _finding(console, finding, folder)
            else:
                say(console, wording.one_line(finding), colour)
    if not verbose and len(report.failing) < len(report.findings):
        say(console, "--verbose shows the case of each finding that does not fail the run.", "dim")
        console.print()


def _finding(console: Console, finding: Finding, folder: Path | None) -> None:
    def labelled(lines: Sequence[tuple[str, str]]) -> None:
        for label, text in lines:
            say(console, f"{label + ':':16} {text}", indent=2)

    say(console, " ".join([wording.origin(finding), *wording.remarks(finding)]), "dim", 2)
    say(console, finding.sql, "cyan", 4)
    labelled(wording.answers(finding))
    labelled([("message", finding.actual.message)] if finding.actual.message else [])
    if step := finding.step:
        for label, plan in (("before", step.before), ("after", step.after)):
            say(console, f"plan {label} {step.rule}:", indent=2)
            say(console, plan, "dim", 4)
    labelled(wording.details(finding))
    labelled([("replay", wording.replay(finding, folder))] if folder else [])
    console.print()


def _proofs(console: Console, report: Report) -> None:
    for proof in report.proofs:
        first, _, rest = str(proof).partition("\n")
        label = f"{proof.id}: " if proof.id != SINGLE_PAIR or len(report.proofs) > 1 else ""
        say(console, label + first, "green" if proof else "red" if proof.verdict is Verdict.REFUTED else "yellow")
        if rest:
            say(console, rest)


def _models(console: Console, report: Report) -> None:
    for model in model_wording.in_full(report.models):
        say(
            console,
            model_wording.headline(model),
            "bold red" if model.fails else "yellow" if model.is_open else "green",
        )
        if account := model_wording.account(model):
            say(console, account, indent=2)


def _table(console: Console, rows: Sequence[Sequence[str]], *, numeric: bool) -> None:
    """The first row is the head. It is as wide as it needs, where rich's own table would cut cells to fit."""
    cells = [[" ".join(visible(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = (
            cell.rjust(width) if numeric and position else cell.ljust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        say(console, "  ".join(padded), "" if number else "bold")


def _rules(console: Console, report: Report, *, verbose: bool) -> None:
    shown, idle = report.rules_to_show, report.idle_rules
    _table(console, wording.rule_table(shown), numeric=True)
    console.print()
    for line in wording.coverage(report.rules):
        say(console, line, "dim")
    for rule in shown if verbose else ():
        _rule_details(console, rule)
    if idle:
        names = f": {', '.join(idle)}" if verbose else ", which --verbose names."
        say(console, f"{len(shown)} rules fired. {len(idle)} never did{names}", "dim")


def _jobs(console: Console, report: Report, *, verbose: bool) -> None:
    if report.hooks:
        _table(console, wording.hook_table(report), numeric=False)
        console.print()
    if report.jobs:
        say(console, wording.jobs(report) + ("" if verbose else " --verbose counts each."))
    if report.operators and verbose:
        _table(console, wording.operator_table(report), numeric=True)
        console.print()


def _rule_details(console: Console, rule: RuleResult) -> None:
    share = rule.rows_with_result / (rule.rows or 1)
    say(console, f"{rule.name}: {share:.0%} of {plural(rule.rows, 'run')} gave a result, not an error.", "dim")
    if rule.assumptions:
        say(console, f"assuming: {'; '.join(rule.assumptions)}", "dim", 2)
    for reason, count in rule.reasons.most_common(_SHOWN_REASONS):
        say(console, f"unknown in {plural(count, 'case')}: {reason}", "dim", 2)


def _listing(console: Console, report: Report) -> None:
    width = max(len(entry.name) for entry in report.listing)
    say(console, f"{'rule':{width}}  {'from':8}  switched off by", "bold")
    for entry in report.listing:
        others = f", with {' and '.join(entry.excludes[1:])}" if entry.excludes[1:] else ""
        toggle = f"excludedRules{others}" if entry.excludes else entry.toggle
        say(console, f"{entry.name:{width}}  {entry.origin:8}  {toggle}")
        if entry.is_built_in:
            say(console, entry.about, "dim", 2)
    say(console, f"{len(report.listing)} rules, on Spark {report.spark}")


def _functions(console: Console, report: Report) -> None:
    rows = [
        [f.name, verdict, ", ".join(f.lines(Mark.NO)), f.reason or ", ".join(f.lines(Mark.OPEN))]
        for f in report.functions
        for verdict in [f.null_intolerance if f.kind == "scalar" or f.reason else f"({f.kind})"]
    ]
    _table(console, [["function", "null intolerance", "fails", "left open"], *rows], numeric=False)
    for function in report.functions if len(report.functions) <= _FEW_FUNCTIONS else ():
        say(console, f"\n{function.name}: {wording.function_outcome(function)}", "bold")
        if function.checks:
            say(console, wording.function_trials(function), "dim", 2)
        for check in function.checks:
            say(
                console,
                f"{check.answer:4} {wording.QUESTIONS[check.question]} {wording.sentence(check.evidence)}",
                indent=2,
            )
        if function.advice:
            say(console, f"advice: {function.advice}", "yellow", 2)
    say(console, "\n" + wording.functions(report))
