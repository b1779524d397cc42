"""checklist.md, for a reviewer who has never seen the tool."""

from __future__ import annotations

from verifier.commands.function_result import Check, FunctionResult, Mark
from verifier.report import wording
from verifier.report.checklist_wording import LINES
from verifier.report.markdown import block, page, table, text
from verifier.report.model import Report
from verifier.report.sections import by_section

_FEW_FUNCTIONS = 30
_KEY = (
    "Each function was run on real Spark, on many inputs. "
    "A ticked line was tested and showed no fault, so there is nothing to do; that is evidence, and no proof. "
    "A line marked **Failed** has its smallest query and the usual mend. "
    "A line marked **Open** is for the reviewer: it could not be tested, or it is the function's own choice."
)


def render(report: Report) -> str:
    is_long = len(report.functions) > _FEW_FUNCTIONS
    parts = [f"# Function checklist, Spark {text(report.spark or '')}", text(wording.functions(report)), _KEY]
    parts += _causes(report) if is_long else []
    in_order = sorted(report.functions, key=lambda function: not function.lines(Mark.NO))
    return page(parts + [part for function in in_order for part in _function(function, briefly=is_long)])


def _causes(report: Report) -> list[str]:
    parts = []
    for section, findings in by_section(report.findings).items():
        rows = ([f.id, f.question or "", ", ".join(wording.functions_of(f)), f.seen or f.cause] for f in findings)
        parts += [f"## {section}, by cause", table([["finding", "line", "functions", "seen"], *rows])]
    return parts


def _function(function: FunctionResult, *, briefly: bool) -> list[str]:
    """`briefly` puts the ticked lines together."""
    heading = f"## {text(function.name)}: {wording.function_outcome(function)}"
    if not function.checks:
        return [heading, text(wording.sentence(function.reason or ""))]
    by_mark = [check for mark in (Mark.NO, Mark.OPEN, Mark.YES) for check in function.checks if check.answer is mark]
    items = [_item(check) for check in by_mark if not briefly or check.answer is not Mark.YES]
    items += [f"- [x] Nothing to do for: {', '.join(function.lines(Mark.YES))}."] * briefly
    advice = f"Advice: {text(function.advice)}" if function.advice else ""
    return [heading, text(wording.function_trials(function)), "\n".join(items), advice]


def _item(check: Check) -> str:
    question, mend = LINES[check.question]
    if check.answer is not Mark.NO:
        box = "[x]" if check.answer is Mark.YES else "[ ] **Open.**"
        return f"- {box} {question} {text(wording.sentence(check.evidence))}"
    shown = [part for fault in check.faults for part in (text(f"{fault.seen}."), block(fault.sql, "sql"))]
    body = "\n\n".join([*(shown or [text(f"{check.evidence}.")]), f"The usual mend: {mend}"])
    return f"- [ ] **Failed.** {question}\n\n" + "".join(f"  {line}".rstrip() + "\n" for line in body.split("\n"))
