"""Whether one outcome is a right answer, given another. Nothing here needs Spark or z3."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from verifier.ir.case import Database
from verifier.ir.types import DataType
from verifier.ir.values import Value
from verifier.oracles.compare.closeness import are_close
from verifier.oracles.compare.tolerance import Tolerance
from verifier.oracles.kinds import Kind
from verifier.spark.outcomes import Outcome, ResultSet

_NEXT_TO_ZERO = 1e-9


def difference(
    expected: Outcome, actual: Outcome, tolerance: Tolerance, database: Database, *, strict: bool
) -> Kind | None:
    """The kind of fault in `actual`, if it has one."""
    if _is_too_large(expected, actual):
        return None
    single = all(len(rows) <= 1 for rows in database.values())
    # Fewer evaluations shift a seeded stream, and a failed run has no counts to show it by.
    comparable = not tolerance.unseeded and (not tolerance.nondeterministic or (single and tolerance.one_pass))
    if expected.error:
        if actual.result is None or not comparable:
            return None
        lenient = expected.lenient_result
        if lenient is not None and not tolerance.nondeterministic and not lenient.is_same_bag(actual.result):
            return Kind.WRONG_RESULT
        return Kind.LOST_ERROR if strict and not expected.error.is_internal else None
    if actual.error:
        return Kind.NEW_ERROR if comparable or actual.error.is_internal else None
    if expected.types != actual.types:
        return Kind.WRONG_RESULT
    if expected.evaluations != actual.evaluations:
        more, fewer = _evaluates_more(actual, expected), _evaluates_more(expected, actual)
        if more and not fewer and (single or tolerance.one_pass):
            return Kind.EXTRA_EVALUATION
        if (more or not comparable) and not _skips_rows(expected, actual, tolerance):
            return None
    if tolerance.unseeded or (not tolerance.one_pass and any(count > 1 for count in expected.evaluations.values())):
        return None
    return None if same_rows(expected, actual, tolerance, ordered=tolerance.ordered) else Kind.WRONG_RESULT


def _is_too_large(*outcomes: Outcome) -> bool:
    return any(outcome.error and outcome.error.is_too_large for outcome in outcomes)


def _evaluates_more(one: Outcome, other: Outcome) -> bool:
    return any(count > other.evaluations.get(place, 0) for place, count in one.evaluations.items())


def _skips_rows(expected: Outcome, actual: Outcome, tolerance: Tolerance) -> bool:
    """Whether other rows get to a call that both make. Then a shifted stream is no accident."""
    if tolerance.unseeded or not tolerance.one_pass:
        return False
    return tolerance.same_evaluations or any(
        rows != expected.reached.get(place, rows) for place, rows in actual.reached.items()
    )


def contradicts(modelled: Outcome, actual: Outcome, tolerance: Tolerance) -> bool:
    if modelled.error or actual.error or modelled.types != actual.types:
        return False
    respelled = replace(actual, result=ResultSet.of(actual.rows, actual.types))
    return not same_rows(modelled, respelled, tolerance, ordered=False)


def has_changed(old: Outcome, new: Outcome, tolerance: Tolerance) -> bool:
    """Between two Sparks, where neither answer is known to be the right one."""
    if _is_too_large(old, new):
        return False
    if not old.error and not new.error and old.types != new.types:
        return True
    # Any row may get any value of a seeded stream, unless rows meet it in their table's order.
    if tolerance.unseeded or (tolerance.nondeterministic and not tolerance.one_pass):
        return False
    if old.error or new.error:
        return not (old.error and new.error)
    return not same_rows(old, new, tolerance, ordered=tolerance.ordered)


def same_rows(one: Outcome, other: Outcome, tolerance: Tolerance, *, ordered: bool) -> bool:
    if one.result is None or other.result is None or one.result.size != other.result.size:
        return False
    if one.result == other.result or (not ordered and one.result.is_same_bag(other.result)):
        return True
    if tolerance.numeric and are_close(one.rows, other.rows, one.types, tolerance.numeric, ordered=ordered):
        return True
    if not tolerance.groups:
        return False
    ours, theirs = _loose_rows(one), _loose_rows(other)
    return ours == theirs if ordered else sorted(ours) == sorted(theirs)


def differing_columns(one: Outcome, other: Outcome, tolerance: Tolerance) -> list[int]:
    """Positions without which the two agree. None, if they have other numbers of rows."""

    def agree(positions: Sequence[int]) -> bool:
        ours, theirs = (_narrowed(outcome, positions) for outcome in (one, other))
        return same_rows(ours, theirs, tolerance, ordered=tolerance.ordered)

    if len(one.rows) != len(other.rows):
        return []
    kept: list[int] = []
    # Two columns may each have the right values, and pair them wrongly.
    for position in range(len(one.types)):
        kept += [position] * agree([*kept, position])
    return [position for position in range(len(one.types)) if position not in kept]


def _narrowed(outcome: Outcome, positions: Sequence[int]) -> Outcome:
    types = tuple(outcome.types[i] for i in positions)
    rows = [tuple(row[i] for i in positions) for row in outcome.rows]
    return replace(outcome, types=types, result=ResultSet.of(rows, types))


def is_part_of(whole: Outcome, part: Outcome) -> bool:
    """As bags, and taking values for the same if one group may hold both."""
    return Counter(_loose_rows(part)) <= Counter(_loose_rows(whole))


def _loose_rows(outcome: Outcome) -> list[str]:
    return [repr(list(map(_loose, row, outcome.types))) for row in outcome.rows]


def differs_by_rounding(one: Outcome, other: Outcome) -> bool:
    """Partial sums that are merged leave a tiny number where one pass leaves zero, and no digits of the two agree."""

    def flushed(outcome: Outcome) -> list[str]:
        rows = ([0.0 if isinstance(v, float) and abs(v) < _NEXT_TO_ZERO else v for v in row] for row in outcome.rows)
        return sorted(repr(list(map(_loose, row, outcome.types))) for row in rows)

    return sorted(_loose_rows(one)) != sorted(_loose_rows(other)) and flushed(one) == flushed(other)


def _loose(value: Value, type: DataType) -> object:
    """The same for values that one group may hold."""
    if value is None:
        return None
    if type.is_floating:
        return f"{value + 0.0:.{9 if type.name == 'double' else 4}e}" if math.isfinite(value) else repr(value)
    if type.name == "array":
        return [_loose(item, type.parts[0]) for item in value]
    if type.name == "struct":
        return list(map(_loose, value, type.parts))
    return value.casefold().rstrip() if type.collation and isinstance(value, str) else repr(value)
