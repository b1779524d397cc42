"""The documented examples, against their documented results."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from verifier.commands.audit.calls import Rows
from verifier.commands.audit.documentation import Example
from verifier.commands.audit.observations import Observation, Observations, clipped
from verifier.commands.audit.runner import Runner
from verifier.ir.case import ANSI, TIME_ZONE, Case, Settings, merged
from verifier.ir.types import STRING
from verifier.spark import call_runs
from verifier.spark.call_runs import Printed
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.outcomes import Outcome, ResultSet
from verifier.triage.finding import ChecklistLine as Line

# Spark's own examples are written for Los Angeles, and none says which ANSI mode it is for.
_SESSIONS: list[Settings] = [
    (*zone, *mode)
    for mode in ((), ((ANSI, "false"),), ((ANSI, "true"),))
    for zone in ((), ((TIME_ZONE, "America/Los_Angeles"),))
]
_FRACTION = re.compile(r"(-?\d+\.\d+(?:E-?\d+)?)")


def examples(runner: Runner, seen: Observations) -> None:
    if not runner.docs.examples:
        seen.leave_open(Line.EXAMPLES, "it has no documented example")
    for example in runner.docs.examples:
        try:
            _run(runner, example, seen)
        except RefusedError:
            seen.leave_open(Line.EXAMPLES, f"`{clipped(example.sql)}` is no query that the audit runs")


def _run(runner: Runner, example: Example, seen: Observations) -> None:
    def printed(session: Settings, *, in_memory: bool = False) -> Printed:
        try:
            settings = merged(session, example.settings)
            return call_runs.printed(runner.spark, runner.setup, example.sql, settings, in_memory=in_memory)
        except RefusedError:
            raise
        except RejectedError as error:
            return Printed([], error.failure, varies=False)

    is_true = any(_is_as_documented(printed(session, in_memory=True), example) for session in _SESSIONS)
    if is_true or _is_as_documented(first := printed(_SESSIONS[0]), example):
        seen.trials[Line.EXAMPLES] += 1
        return
    actual = Outcome(error=first.error) if first.error else _as_text("\n".join(first.lines))
    given = f"raises {first.error.name}" if first.error else f"prints {clipped(' / '.join(first.lines))}"
    text = f"`{clipped(example.sql, 200)}` {given}, and is documented as {clipped(' / '.join(_lines(example.result)))}"
    if excuse := _excuse(runner, example, first, again=printed(_SESSIONS[0])):
        seen.leave_open(Line.EXAMPLES, f"`{clipped(example.sql, 200)}` cannot be compared. {excuse}")
        return
    if any(_is_as_documented(printed(session), example) for session in _SESSIONS[1:]):
        seen.trials[Line.EXAMPLES] += 1
        return
    if printed(_SESSIONS[1]).lines != first.lines:
        seen.leave_open(Line.EXAMPLES, f"{text}. Its result depends on the time zone")
        return
    witness = Rows(Case(example.sql, settings=example.settings), ())
    found = Observation(
        Line.EXAMPLES, runner.call, witness, actual, expected=_as_text("\n".join(_lines(example.result)))
    )
    seen.note(replace(found, statement=text))


def _excuse(runner: Runner, example: Example, printed: Printed, again: Printed) -> str | None:
    if printed.error:
        return "It needs a table" if printed.error.name == "TABLE_OR_VIEW_NOT_FOUND" else None
    if printed.varies or again.lines != printed.lines or runner.docs.depends_on_order:
        return "Its result is nondeterministic"
    if not runner.call.sample.args and runner.call.sample.kind == "scalar":
        return "Its result may come from the session"
    return None if example.result else "It gives no result"


def _as_text(text: str) -> Outcome:
    return Outcome(types=(STRING,), result=ResultSet.of([(text,)], (STRING,)))


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _is_as_documented(printed: Printed, example: Example) -> bool:
    if printed.error:
        return printed.error.name in example.result or bool(re.search(r"(?i)exception|error", example.result))
    actual, documented = sorted(_lines("\n".join(printed.lines))), sorted(_lines(example.result))
    return len(actual) == len(documented) and all(map(_same_line, actual, documented))


def _same_line(actual: str, documented: str) -> bool:
    """The last digits of a double depend on the JVM, and on the partitions of a sum."""
    ones: Sequence[str] = _FRACTION.split(actual)
    others = _FRACTION.split(documented)
    fractions = zip(ones[1::2], others[1::2], strict=False)
    return ones[::2] == others[::2] and all(a == b or _is_rounding(a, b) for a, b in fractions)


def _is_rounding(one: str, other: str) -> bool:
    return max(len(one), len(other)) > 15 and math.isclose(float(one), float(other), rel_tol=1e-13, abs_tol=1e-15)
