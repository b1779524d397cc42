"""The sentences that every format shares."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from verifier.campaign.counts import Comparison, RuleResult
from verifier.commands.function_result import FunctionResult, Mark
from verifier.commands.results import Results
from verifier.ir.verdict import Verdict
from verifier.oracles.kinds import Component, Kind
from verifier.report import model_wording
from verifier.report.checklist_wording import LINES
from verifier.report.model import Report
from verifier.text import plural
from verifier.triage.finding import Confirmation, Finding, Status

_MOST_NOT_REACHED = 12
_KINDS = {
    Kind.WRONG_RESULT: "gives a wrong result",
    Kind.NEW_ERROR: "raises where the unoptimized query does not",
    Kind.LOST_ERROR: "loses an error",
    Kind.EXTRA_EVALUATION: "evaluates a nondeterministic expression too often",
    Kind.BACKEND_MISMATCH: "gives different results in generated code and in the interpreter",
    Kind.WRONG_DECLARATION: "declares something untrue",
    Kind.INVALID_PLAN: "gives a plan that Spark's own validation rejects",
}
_COMPONENTS: dict[str, str] = {
    Component.ELIMINATION: "Subexpression elimination",
    Component.SCAN: "Pushdown to the scan",
    Component.VECTORS: "The vectorized reader",
    Component.PHYSICAL: "A real job",
    Component.ANALYZER: "The analyzer",
    Component.UNKNOWN: "Spark",
}
QUESTIONS = {line: words.question for line, words in LINES.items()}
_STATUSES = {
    Status.ORDER_DEPENDENT: "Spark promises no order of evaluation here, so it fails the run only under --strict.",
    Status.EXPOSED: "The step of {rule} is right, but the query goes wrong only with it on. Fails only under --strict.",
    Status.FIXED: "It is wrong with {rule} off, and right with it on.",
    Status.UNRELATED: "It was met on the way, and is no fault of the rule or patch under check.",
    Status.KNOWN: "It is in the baseline.",
}
_CONFIRMATIONS = {
    Confirmation.STEP: "Spark ran the plans before and after the step. A later step hides the fault in the query.",
    Confirmation.UNTRIED: "Spark showed it on rows in memory. It was neither minimized nor run end to end.",
    Confirmation.MEMORY: "Spark showed it on rows in memory, but not in an end-to-end run.",
}


def visible(text: str) -> str:
    """Control characters as escapes, so that they stay text. Line breaks and tabs are kept."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def headline(finding: Finding) -> str:
    if finding.kind is Kind.CHANGED_RESULT:
        old, new = finding.expected.error, finding.actual.error
        change = f"now raises {new}" if new else f"no longer raises {old}" if old else "gives another result"
        blame = "" if finding.blame == Component.RELEASE else f" ({finding.blame})"
        return f"{finding.function or 'The query'} {change}{blame}"
    if finding.function:
        return finding.cause
    if finding.blame == Component.BACKEND:
        return f"{'Spark' if finding.kind is Kind.BACKEND_MISMATCH else 'Generated code'} {_KINDS[finding.kind]}"
    culprit = _COMPONENTS.get(finding.blame, finding.blame)
    crashes = finding.kind is Kind.NEW_ERROR and finding.expected.error
    return f"{culprit} {'raises an internal error' if crashes else _KINDS[finding.kind]}"


def title(finding: Finding) -> str:
    return f"[{finding.status}] {finding.id} {finding.kind}: {headline(finding)}"


def one_line(finding: Finding) -> str:
    """For a finding that is not shown in full."""
    if finding.source:
        return f"{title(finding)} ({finding.source}, line {finding.line})"
    by_status = {Status.FIXED: "fixed by", Status.EXPOSED: "exposed by"}
    if finding.status in by_status and finding.rule:
        return f"{title(finding)} ({by_status[finding.status]} {finding.rule})"
    return title(finding)


def labels(finding: Finding) -> tuple[str, str]:
    """What to call the two answers."""
    if finding.kind is Kind.CHANGED_RESULT:
        return "was", "is now"
    if finding.kind is Kind.BACKEND_MISMATCH:
        return "interpreter", "generated code"
    is_of_step = finding.confirmed_by is not Confirmation.QUERY and finding.oracle in ("step", None) and finding.step
    return ("before the step", "after the step") if is_of_step else ("expected", "actual")


def answers(finding: Finding) -> list[tuple[str, str]]:
    """The names of the result's columns, and the two answers."""
    expected, actual = finding.expected, finding.actual
    if finding.seen and expected == actual:
        return []  # The fault is not in the answer.
    names = expected.names or actual.names
    columns = [("columns", ", ".join(names))] if names else []
    return columns + list(zip(labels(finding), (expected.against(actual), actual.against(expected)), strict=True))


def facts(finding: Finding) -> list[tuple[str, str]]:
    """What is known of a fault that no step shows."""
    lines = {
        "seen": finding.seen,
        "usual mend": LINES[finding.question].mend if finding.question else None,
        "equivalent": finding.equivalent,
        "operator": finding.operator,
        "turned on by": "; ".join((*finding.startup, *finding.needs)),
        "plan changed by": ", ".join(finding.changed_by),
    }
    return [(label, text) for label, text in lines.items() if text]


def details(finding: Finding) -> list[tuple[str, str]]:
    """Its facts, its other symptoms, and its remedy."""
    also = [("also shows as", f"{symptom.kind} in {symptom.query}") for symptom in finding.also]
    remedy = "restore it with" if finding.kind is Kind.CHANGED_RESULT else "avoid it with"
    return facts(finding) + also + ([(remedy, " ".join(finding.workaround))] if finding.workaround else [])


def remarks(finding: Finding) -> list[str]:
    said = [_STATUSES[finding.status].format(rule=finding.rule)] if finding.status in _STATUSES else []
    if finding.status is Status.FIXED and finding.against:
        said = ["The base has this fault, and the patch does not."]
    if finding.status is Status.NEW and finding.order_dependent:
        said.append("Spark promises no order of evaluation here, but a rule that you name is held to it.")
    if finding.kind is Kind.CHANGED_RESULT and finding.against:
        said.append(f"The old answer is that of {finding.against}.")
    if finding.wrong_side:
        said.append(f"The {finding.wrong_side} answer is not that of the unoptimized query.")
    if finding.blame == Component.UNKNOWN:
        said.append("No single step or setting was found to explain it.")
    if finding.confirmed_by in _CONFIRMATIONS:
        said.append(_CONFIRMATIONS[finding.confirmed_by])
    elif not finding.minimal:
        said.append("Minimizing reached its limit, so a smaller case may exist.")
    if finding.one_of_many:
        said.append("The expected answer is one of several right ones, and the actual one is none of them.")
    if finding.equivalent and not finding.question:
        said.append("The expected answer is that of an equivalent query.")
    if finding.partial_remedy:
        said.append(f"{' '.join(finding.partial_remedy)} restores this case, but not your query.")
    if finding.by_model:
        said.append("The rule is non-excludable, so the expected answer is the model's.")
    return said


def comparison(patch: Comparison) -> str:
    share = f"{patch.plans_differ} of {plural(patch.cases, 'case')}"
    return f"{patch.rule}: the plan differs from that of the base ({patch.base}) in {share}."


def origin(finding: Finding) -> str:
    if finding.source:
        return f"From {finding.source}, line {finding.line}."
    if finding.question:
        return f"Seen in {plural(len(functions_of(finding)), 'function')}."
    return f"Seen in {plural(finding.count, 'case')}."


def account(finding: Finding) -> str:
    """The case and its two answers, as plain text."""
    return finding.sql + "".join(f"{label}: {text}\n" for label, text in answers(finding))


def replay(finding: Finding, folder: Path) -> str:
    if finding.function:
        return shlex.join(["verifier", "audit", finding.function, *finding.replay])
    return shlex.join(["verifier", "query", str(folder / finding.case), *finding.replay])


def verdict(results: Results) -> str:
    counts = Counter[str]([*(f.status for f in results.findings), *(proof.verdict for proof in results.proofs)])
    order = (*Status, Verdict.PROVED, Verdict.BOUNDED, Verdict.REFUTED, Verdict.UNKNOWN)
    found = ", ".join([*(f"{counts[w]} {w}" for w in order if counts[w]), *model_wording.counts(results.models)])
    return results.outcome.upper() + (f" ({found})" if found else "") + ("" if results.complete else ", incomplete")


def context(report: Report) -> str:
    return f"Spark {report.spark}, seed {report.seed}, {report.seconds:.0f} s"


def doubts(results: Results) -> list[str]:
    """Why the run is inconclusive, and what it did not get to."""
    shown, more = results.not_reached[:_MOST_NOT_REACHED], len(results.not_reached) - _MOST_NOT_REACHED
    rest = f"; and {more} more, which report.json lists" if more > 0 else ""
    return [*results.doubts, *([f"Not reached: {'; '.join(shown)}{rest}."] if shown else [])]


def rule_table(rules: Sequence[RuleResult]) -> list[list[str]]:
    """Its head, and then a row for each rule."""
    counts = ["cases", "rejected", "fired", "proved", "bounded", "refuted", "unknown", "executed"]
    has_laws = any(rule.laws for rule in rules)
    has_branches = any(rule.branches for rule in rules)
    rows = [["rule", *(["laws proved"] if has_laws else []), *counts, *["branches"] * has_branches]]
    for rule in rules:
        laws = [f"{rule.laws_proved}/{rule.laws}"] if has_laws else []
        rows.append(
            [rule.name, *laws, *(str(getattr(rule, count)) for count in counts), *[share_taken(rule)] * has_branches]
        )
    return rows


def share_taken(rule: RuleResult) -> str:
    return f"{100 * rule.branches_taken // rule.branches}%" if rule.branches else ""


def coverage(rules: Sequence[RuleResult]) -> list[str]:
    """Of many rules together, and the lines at which each named or patched one has a branch that no case took."""
    fired = [rule for rule in rules if rule.fired]
    taken, total = sum(rule.branches_taken for rule in fired), sum(rule.branches for rule in fired)
    said = [
        f"The cases took {taken} of the {total} branches of the rules that fired ({100 * taken // max(total, 1)}%)."
    ]
    untaken = [
        f"{rule.name} has a branch that no case took at {_lines(rule.untaken_at)}." for rule in rules if rule.untaken_at
    ]
    return said * (len(fired) > 1 and total > 0) + untaken


def _lines(places: Sequence[str]) -> str:
    by_file = groupby((place.rpartition(":") for place in places), key=lambda parts: parts[0])
    return "; ".join(f"{file}:{', '.join(line for _, _, line in found)}" for file, found in by_file)


def queries(results: Results) -> str:
    checked = [query for query in results.queries if query.skipped is None]
    steps, proved, bounded, inputs, with_rows = (
        sum(getattr(query, count) for query in checked)
        for count in ("steps", "steps_proved", "steps_bounded", "inputs", "inputs_with_rows")
    )
    share = f"{len(checked)} of {len(results.queries)} queries"
    databases = f"{plural(inputs, 'small database')}, of which {with_rows} gave rows"
    if results.against:
        changed = [f"{query.source}:{query.line}" for query in checked if query.findings]
        found = f"These answer differently: {', '.join(changed)}" if changed else "No answer changed."
        return f"{share} compared with {results.against}, on {databases}. {found}"
    within = f"{bounded} bounded, " if bounded else ""
    return (
        f"{share} checked, on {databases}. "
        f"Of {plural(steps, 'optimizer step')}, {proved} proved, {within}{steps - proved - bounded} only run."
    )


def jobs(results: Results) -> str:
    names = [label for label in results.operators if ":" not in label]
    return f"{plural(results.jobs, 'real job')} ran {plural(len(names), 'kind')} of physical operator."


def operator_table(results: Results) -> list[list[str]]:
    return [["physical operator", "jobs"], *([label, str(count)] for label, count in results.operators.items())]


def hook_table(results: Results) -> list[list[str]]:
    rows = ([hook.hook, hook.rule, str(hook.changed)] for hook in results.hooks)
    return [["hook", "rule", "plans changed"], *rows]


def functions(results: Results) -> str:
    outcomes = Counter(function_outcome(function).split(",")[0] for function in results.functions)
    verdicts = Counter(f.null_intolerance for f in results.functions if f.kind == "scalar" and f.checks)
    counts, of_scalars = (", ".join(f"{count} {word}" for word, count in c.most_common()) for c in (outcomes, verdicts))
    said = f"{plural(len(results.functions), 'function')}: {counts}."
    return said + f" Null intolerance of the scalar ones: {of_scalars}." * (verdicts.total() > 1)


def function_outcome(function: FunctionResult) -> str:
    failed, left_open = function.lines(Mark.NO), function.lines(Mark.OPEN)
    if not function.checks:
        return "not tested"
    if failed:
        return f"failed, on {plural(len(failed), 'line')}"
    if any(check.is_doubt for check in function.checks):
        return "inconclusive"
    return f"passed, with {plural(len(left_open), 'line')} left open" if left_open else "passed"


def function_trials(function: FunctionResult) -> str:
    """What it is, and how much of it was seen."""
    kind = {"aggregate": "An aggregate function", "generator": "A generator"}.get(
        function.kind, f"A {function.kind} function"
    )
    said = [f"{kind} ({function.expression}), called with {plural(function.signatures, 'set')} of types and constants."]
    if function.branches:
        said.append(f"The trials took {function.branches_taken} of the {function.branches} branches of its own code.")
    if function.untaken_at:
        said.append(f"The others are at {_lines(function.untaken_at)}.")
    return " ".join([*said, *([f"{function.limit}."] if function.limit else [])])


def functions_of(finding: Finding) -> list[str]:
    return sorted({name for name in (finding.function, *(symptom.function for symptom in finding.also)) if name})


def sentence(words: str) -> str:
    """A call keeps the case of its name."""
    return (words.capitalize()[:1] + words[1:] if re.match(r"(it|its|no|none|the|every) ", words) else words) + "."
