"""checklist.md, for a reviewer who has never seen the tool."""

from __future__ import annotations

import re

from verifier.commands.function_result import Check, Fault, FunctionResult, Mark
from verifier.report import wording
from verifier.report.checklist_wording import LINES
from verifier.report.markdown import block, page, table, text
from verifier.report.model import Report
from verifier.report.sections import by_section

_FEW_FUNCTIONS, _LONGEST_ANSWER = 30, 300
_KEY = (
    "Each function was run on real Spark, on many inputs. "
    "A ticked line was tested and showed no fault, so there is nothing to do; that is evidence, and no proof. "
    "A line marked **Failed** has its smallest query and the usual mend. "
    "A line marked **Open** is for the reviewer: it could not be tested, or it is the function's own choice."
)


def render(report: Report) -> str:
    is_long = len(report.functions) > _FEW_FUNCTIONS
    parts = [f"# Function checklist, Spark {text(report.spark or '')}", text(wording.functions(report)), _KEY]
    if is_long:
        questions = "\n".join(f"- **{line}**: {words.question}" for line, words in LINES.items())
        parts += [*_causes(report), "## The lines of the checklist", questions]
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
    advice = f"Advice: {_prose(function.advice)}" if function.advice else ""
    return [heading, text(wording.function_trials(function)), "\n".join(items), advice]


def _prose(words: str) -> str:
    """What stands between backticks is code, and nothing else is markup."""
    parts = re.split(r"`([^`\n]+)`", words)
    return "".join(f"`{wording.visible(part)}`" if i % 2 else text(part) for i, part in enumerate(parts))


def _case(fault: Fault) -> str:
    answers = {"expected": fault.expected.against(fault.actual), "actual": fault.actual.against(fault.expected)}
    comments = (f"-- {label}: {' '.join(answer.splitlines())[:_LONGEST_ANSWER]}\n" for label, answer in answers.items())
    return fault.sql + "".join(comments) * (fault.expected != fault.actual)


def _item(check: Check) -> str:
    question, mend = LINES[check.question]
    if check.answer is not Mark.NO:
        box = "[x]" if check.answer is Mark.YES else "[ ] **Open.**"
        return f"- {box} {question} {_prose(wording.sentence(check.evidence))}"
    shown = [part for fault in check.faults for part in (_prose(f"{fault.seen}."), block(_case(fault), "sql"))]
    body = "\n\n".join([*(shown or [text(f"{check.evidence}.")]), f"The usual mend: {mend}"])
    return f"- [ ] **Failed.** {question}\n\n" + "".join(f"  {line}".rstrip() + "\n" for line in body.split("\n"))
