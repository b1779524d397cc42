"""The sentences that every format shares."""

from __future__ import annotations

import shlex
from collections import Counter
from pathlib import Path

from verifier.report.model import STATUSES, Comparison, Finding, Report

_KINDS = {
    "wrong-result": "gives a wrong result",
    "new-error": "raises where the query as written does not",
    "lost-error": "loses an error",
    "extra-evaluation": "evaluates a nondeterministic expression more often than written",
    "backend-mismatch": "gives different results in generated code and in the interpreter",
    "wrong-declaration": "declares something untrue",
}
QUESTIONS = {
    "null-intolerance": "Is it null-intolerant, and does it say so?",
    "nullable": "Is `nullable` true to what it returns?",
    "backends": "Do generated code and the interpreter agree, errors included?",
    "folding": "Does folding constant arguments give what columns give?",
    "deterministic": "Is `deterministic` true?",
    "evaluations": "Is each argument evaluated at most once?",
    "errors": "Does it raise only errors of a named class?",
}
_STATUSES = {
    "order-dependent": "Spark promises no order of evaluation here, so it fails the run only under --strict.",
    "exposed": "The step of {rule} is right, but the query goes wrong only with it on. Fails only under --strict.",
    "fixed": "It is wrong with {rule} off, and right with it on.",
    "unrelated": "It was met on the way, and is no fault of the rule or patch under check.",
    "known": "It is in the baseline.",
}


def visible(text: str) -> str:
    """Control characters as escapes, so that they stay text. Line breaks and tabs are kept."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def headline(finding: Finding) -> str:
    if finding.kind == "changed-result":
        old, new = finding.expected.error, finding.actual.error
        change = f"now raises {new}" if new else f"no longer raises {old}" if old else "gives another result"
        return f"{finding.function or 'The query'} {change}" + f" ({finding.blame})" * (finding.blame != "release")
    if finding.function:
        return finding.cause
    who = {
        "backend": "Spark",
        "subexpression-elimination": "Subexpression elimination",
        "scan-pushdown": "Pushdown to the scan",
    }
    return f"{who.get(finding.blame, finding.blame)} {_KINDS[finding.kind]}"


def labels(finding: Finding) -> tuple[str, str]:
    """What to call the two answers."""
    if finding.kind == "changed-result":
        return "was", "is now"
    if finding.kind == "backend-mismatch":
        return "interpreter", "generated code"
    return ("expected", "actual") if finding.confirmed_by == "query" else ("before the step", "after the step")


def answers(finding: Finding) -> list[tuple[str, str]]:
    expected, actual = finding.expected, finding.actual

    return list(zip(labels(finding), (expected.against(actual), actual.against(expected)), strict=True))


def remarks(finding: Finding) -> list[str]:
    said = [_STATUSES[finding.status].format(rule=finding.rule)] if finding.status in _STATUSES else []
    if finding.status == "fixed" and finding.against:
        said = ["The base has this fault, and the patch does not."]
    if finding.kind == "changed-result":
        said.append(f"The old answer is that of {finding.against}.")
    if finding.wrong_side:
        said.append(f"The {finding.wrong_side} answer is not that of the query as written.")
    if finding.confirmed_by == "step":
        said.append("Spark ran the plans before and after the step. In the whole query, a later step hides the fault.")
    if finding.by_model:
        said.append("The rule cannot be switched off, so the expected answer is the model's.")
    if not finding.minimal:
        said.append("Minimizing reached its time limit, so a smaller case may exist.")
    return said


def remedy(finding: Finding) -> str:
    return "restore it with" if finding.kind == "changed-result" else "avoid it with"


def comparison(patch: Comparison) -> str:
    share = f"{patch.plans_differ} of {plural(patch.cases, 'case')}"
    return f"{patch.rule}: the plan differs from that of the base ({patch.base}) in {share}."


def origin(finding: Finding) -> str:
    return (
        f"From {finding.source}, line {finding.line}."
        if finding.source
        else f"Seen in {plural(finding.count, 'case')}."
    )


def account(finding: Finding) -> str:
    """The case and its two answers, as plain text."""
    return finding.sql + "".join(f"{label}: {text}\n" for label, text in answers(finding))


def replay(finding: Finding, folder: Path) -> str:
    if finding.function:
        return shlex.join(["verifier", "audit", finding.function, *finding.replay])
    return shlex.join(["verifier", "query", str(folder / finding.case), *finding.replay])


def verdict(report: Report) -> str:
    statuses = Counter(finding.status for finding in report.findings)
    statuses.update(proof.verdict for proof in report.proofs)
    order = (*STATUSES, "proved", "bounded", "refuted", "unknown")
    found = ", ".join(f"{statuses[status]} {status}" for status in order if statuses[status])
    return f"{report.outcome.upper()}" + (f" ({found})" if found else "") + ("" if report.complete else ", incomplete")


def context(report: Report) -> str:
    return f"Spark {report.spark}, seed {report.seed}, {report.seconds:.0f} s"


def queries(report: Report) -> str:
    checked = [query for query in report.queries if query.skipped is None]
    steps, proved, bounded, inputs = (
        sum(getattr(query, count) for query in checked)
        for count in ("steps", "steps_proved", "steps_bounded", "inputs")
    )
    if report.against:
        changed = [f"{query.source}:{query.line}" for query in checked if query.findings]
        found = f"These answer differently: {', '.join(changed)}" if changed else "No answer changed."
        compared = f"{len(checked)} of {len(report.queries)} queries compared with {report.against}"
        return f"{compared}, on {plural(inputs, 'input')}. {found}"
    within = f"{bounded} bounded, " if bounded else ""
    return (
        f"{len(checked)} of {len(report.queries)} queries checked, on {plural(inputs, 'input')}. "
        f"Of {plural(steps, 'optimizer step')}, {proved} proved, {within}{steps - proved - bounded} only run."
    )


def functions(report: Report) -> str:
    verdicts = Counter(function.null_intolerance for function in report.functions)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return f"{plural(len(report.functions), 'scalar function')}: {counts}."


def other_functions(report: Report) -> list[str]:
    kinds = dict.fromkeys(report.other_functions.values())
    names = {kind: [name for name, its in report.other_functions.items() if its == kind] for kind in kinds}
    return [
        f"Not audited, {plural(len(found), kind + ' function')}: {', '.join(found)}" for kind, found in names.items()
    ]
