"""Whether a function is null-intolerant, and whether it says so."""

from __future__ import annotations

from dataclasses import replace

from verifier.commands.audit.examiner import Examined
from verifier.commands.audit.shrinking import plainest
from verifier.commands.function_result import Check, Mark, NullIntolerance
from verifier.triage.finding import ChecklistLine as Line


def intolerance(examined: Examined, check: Check) -> tuple[NullIntolerance, Check]:
    """`check` says whether a declaration was contradicted."""
    verdict, said = _verdict(examined, check)
    inherits = all(call.sample.inherits_eval for call in examined.calls)
    said += f". Its class {'inherits' if inherits else 'does not inherit'} the default null-propagating eval"
    is_open = verdict is NullIntolerance.MISSED or check.is_doubt
    mark = Mark.NO if verdict is NullIntolerance.UNSOUND else Mark.OPEN if is_open else Mark.YES
    return verdict, replace(check, answer=mark, evidence=said)


def _verdict(examined: Examined, check: Check) -> tuple[NullIntolerance, str]:
    seen = examined.seen
    if check.answer is Mark.NO:
        return NullIntolerance.UNSOUND, f"It says so, but {check.evidence}"
    if check.is_doubt:
        return NullIntolerance.TOLERANT, f"It says so, and {check.evidence}"
    if seen.tolerance:
        return NullIntolerance.TOLERANT, f"It is not, and does not say that it is: {plainest(seen.tolerance)[0].text}"
    if not any(call.positions for call in examined.calls):
        return NullIntolerance.TOLERANT, "It takes no value as an argument, so there is nothing to infer"
    if not (trials := seen.trials[Line.NULL_INTOLERANCE]):
        return NullIntolerance.TOLERANT, "It is not: Spark refuses a NULL argument"
    if examined.undeclared:
        return NullIntolerance.MISSED, f"It gave NULL in all {trials} trials, but does not say so"
    return NullIntolerance.DECLARED, f"It says so, and gave NULL in all {trials} trials"


def advice(examined: Examined, release: tuple[int, ...]) -> str:
    call = examined.undeclared[0]
    real = call.sample.evaluated_expression
    line = "`override def nullIntolerant: Boolean = true`" if release >= (4, 0) else "`with NullIntolerant`"
    action = (
        f"Add {line} to {real}"
        if real == examined.calls[0].sample.expression
        else f"Make its replacement, a {real}, null-intolerant in each argument"
    )
    query = f"SELECT * FROM t WHERE {call.sql()} IS NOT NULL"
    return f"{action}. Then `{query}` pushes IS NOT NULL for its columns to the scan."
