"""The calendar on z3's terms, in UTC. A day is 32 bits, and a microsecond 64.

Dividing bit vectors is slow. So in the rough theory each function is an unknown one, with true facts about how it
compares with the problem's landmarks.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

import z3

from verifier.ir.trees import Expr
from verifier.ir.types import DATE, MICROS_A_DAY, TIMESTAMP, TIMESTAMP_NTZ
from verifier.smt.encode import gregorian
from verifier.smt.encode.gregorian import A_MONDAY, DAYS_A_CYCLE, MONTHS_IN, YEARS_A_CYCLE
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, implies, ite, no, resized, same, within
from verifier.smt.encode.theory import Theory

_UTC = {f'["{name}"]' for name in ("UTC", "Etc/UTC", "GMT", "Z", "+00:00")}
_WIDE = 44
# The formulas count from a first of March before every year that they meet: then nothing is negative, and a leap day
# is the last of its year.
_FIRST_YEAR = -500_000 * YEARS_A_CYCLE
_FIRST_DAY = gregorian.day_number(_FIRST_YEAR, 3, 1)
_DAYS_IN_FOUR_YEARS, _DAYS_IN_FIVE_MONTHS = 1461, 153
_DAYS_WITH_A_MIDNIGHT = -(2**63 // MICROS_A_DAY), 2**63 // MICROS_A_DAY


class Parts(NamedTuple):
    year: Term
    month: Term
    day: Term


def is_in_utc(node: Expr, *operands: Expr) -> bool:
    """Spark reckons with no zone unless one of the values is a TIMESTAMP."""
    types = {e.type for e in (node, *operands)}
    return types <= {DATE, TIMESTAMP_NTZ} or node.fields.get("timeZoneId") in _UTC


def parts(theory: Theory, days: Term) -> Parts:
    if theory.exact or z3.is_bv_value(days):
        return Parts(*(_folded(resized(part, 32), days) for part in _exact_parts(days)))
    theory.approximated = True
    found = Parts(*(theory.apply(("calendar", name), [days], days.sort()) for name in Parts._fields))
    theory.require(all_of(within(found.month, (1, 12)), within(found.day, (1, 31))))

    def fact(point: int) -> Term:
        known, reached = gregorian.parts(point), _at_least(days, point)
        is_that_day = all_of(reached, no(_at_least(days, point + 1)))
        return all_of(same(reached, _not_before(found, known)), implies(is_that_day, found.day == known[2]))

    theory.landmarks.at_each("days", ("parts", days.get_id()), fact)
    return found


def quarter(month: Term) -> Term:
    return _by_month(month, lambda number: (number + 2) // 3)


def day_of(theory: Theory, micros: Term) -> Term:
    days = _rising(theory, "day of", lambda x: _floor_divided(x, MICROS_A_DAY), lambda n: n // MICROS_A_DAY, 32, micros)
    theory.require(TRUE if theory.exact else within(days, (_DAYS_WITH_A_MIDNIGHT[0] - 1, _DAYS_WITH_A_MIDNIGHT[1])))
    return days


def midnight(theory: Theory, days: Term) -> tuple[Term, Term]:
    """And whether that overflows."""
    fits = within(days, _DAYS_WITH_A_MIDNIGHT)
    micros = _rising(theory, "midnight", lambda x: resized(x, 64) * MICROS_A_DAY, lambda n: n * MICROS_A_DAY, 64, days)
    if not theory.exact:
        theory.require(implies(fits, same(day_of(theory, micros), days)))
    return micros, no(fits)


def rounded_down(theory: Theory, micros: Term, unit: int) -> tuple[Term, Term]:
    """To a multiple of `unit`, and whether that overflows."""
    overflows = micros < -(2**63 // unit) * unit
    # On bit vectors `%` takes the sign of the divisor.
    result = _rising(theory, ("multiple", unit), lambda x: x - x % unit, lambda n: n - n % unit, 64, micros)
    theory.require(TRUE if theory.exact else any_of(overflows, result <= micros))
    return result, overflows


def start_of(theory: Theory, days: Term, unit: str) -> tuple[Term, Term]:
    """Of its week, month, quarter or year, and whether that overflows."""
    on_integers = partial(gregorian.start_of, unit)
    overflows = days < _first_reaching(on_integers, DATE.bounds[0], 32)
    start = _rising(theory, ("start", unit), partial(_exact_start, unit), on_integers, 32, days)
    if not theory.exact:
        facts = [start <= days]
        if unit in MONTHS_IN:
            old, new = parts(theory, days), parts(theory, start)
            facts += [same(new.year, old.year), same(new.month, _first_month(old.month, unit)), new.day == 1]
        theory.require(any_of(overflows, all_of(*facts)))
    return start, overflows


def plus_months(theory: Theory, days: Term, months: Term) -> tuple[Term, Term]:
    """And whether that overflows."""
    if theory.exact:
        total = _exact_plus_months(days, months)
        return resized(total, 32), no(within(total, DATE.bounds))
    if not z3.is_bv_value(months):
        theory.approximated = True
        return theory.apply("plus months", [days, months], days.sort()), theory.flag("too many months", [days, months])
    if months.as_signed_long() == 0:
        return days, FALSE
    on_integers = partial(gregorian.plus_months, months=months.as_signed_long())
    first, beyond = (_first_reaching(on_integers, bound, 32) for bound in (DATE.bounds[0], DATE.bounds[1] + 1))
    total = _rising(theory, "plus months", _exact_plus_months, on_integers, 32, days, months)
    return total, any_of(no(_at_least(days, first)), _at_least(days, beyond))


def _rising(
    theory: Theory,
    name: Hashable,
    exact: Callable[..., Term],
    on_integers: Callable[[int], int],
    bits: int,
    *args: Term,
) -> Term:
    """A function that never falls as its first argument rises. Where it overflows, its value means nothing."""
    if theory.exact or all(map(z3.is_bv_value, args)):
        return _folded(resized(exact(*args), bits), *args)
    theory.approximated = True
    result, argument = theory.apply(name, args, z3.BitVecSort(bits)), args[0]
    least, greatest = (DATE if bits == 32 else TIMESTAMP).bounds

    def fact(point: int) -> Term:
        if not least < point <= greatest:
            return TRUE
        return same(result >= point, _at_least(argument, _first_reaching(on_integers, point, argument.size())))

    theory.landmarks.at_each("days" if bits == 32 else "micros", result.get_id(), fact)
    return result


def _first_reaching(function: Callable[[int], int], value: int, bits: int) -> int:
    """The least argument of this width at which it is `value` or more, or else one past the greatest."""
    low, high = -(1 << bits - 1), 1 << bits - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if function(middle) >= value else (middle + 1, high)
    return low


def _folded(term: Term, *inputs: Term) -> Term:
    return z3.simplify(term) if all(map(z3.is_bv_value, inputs)) else term


def _at_least(term: Term, bound: int) -> Term:
    limit = 1 << term.size() - 1
    return TRUE if bound <= -limit else FALSE if bound >= limit else term >= bound


def _not_before(terms: Sequence[Term], numbers: Sequence[int]) -> Term:
    """In the order of a dictionary. Months and days start at 1."""
    if all(number == 1 for number in numbers[1:]):
        return terms[0] >= numbers[0]
    return any_of(terms[0] > numbers[0], all_of(terms[0] == numbers[0], _not_before(terms[1:], numbers[1:])))


def _by_month(month: Term, value: Callable[[int], int]) -> Term:
    result = z3.BitVecVal(value(1), month.size())
    for number in (number for number in range(2, 13) if value(number) != value(number - 1)):
        result = ite(month >= number, z3.BitVecVal(value(number), month.size()), result)
    return result


def _first_month(month: Term, unit: str) -> Term:
    return month if unit == "MONTH" else _by_month(month, lambda number: number - (number - 1) % MONTHS_IN[unit])


def _floor_divided(term: Term, divisor: int) -> Term:
    return ite(term < 0, ~z3.UDiv(~term, divisor), z3.UDiv(term, divisor))


def _exact_parts(days: Term) -> Parts:
    # A century and a year each last a whole number of quarter days, on average.
    quarters = 4 * (resized(days, _WIDE) - _FIRST_DAY) + 3
    centuries, in_century = z3.UDiv(quarters, DAYS_A_CYCLE), resized(z3.URem(quarters, DAYS_A_CYCLE), 20) | 3
    years, in_year = z3.UDiv(in_century, _DAYS_IN_FOUR_YEARS), z3.LShR(z3.URem(in_century, _DAYS_IN_FOUR_YEARS), 2)
    fifths = resized(5 * in_year + 2, 12)
    months, day = z3.UDiv(fifths, _DAYS_IN_FIVE_MONTHS), z3.UDiv(z3.URem(fifths, _DAYS_IN_FIVE_MONTHS), 5) + 1
    year = 100 * centuries + resized(years, _WIDE) + _FIRST_YEAR
    is_next_year = months >= 10
    month = ite(is_next_year, months - 9, months + 3)
    return Parts(ite(is_next_year, year + 1, year), resized(month, _WIDE), resized(day, _WIDE))


def _exact_first_day(year: Term, month: Term) -> Term:
    """Month 13 is the next January."""
    years, months = ite(month < 3, year - 1, year) - _FIRST_YEAR, ite(month < 3, month + 9, month - 3)
    leap_days = z3.LShR(years, 2) - z3.UDiv(years, 100) + z3.UDiv(years, YEARS_A_CYCLE)
    return 365 * years + leap_days + z3.UDiv(_DAYS_IN_FIVE_MONTHS * months + 2, 5) + _FIRST_DAY


def _exact_start(unit: str, days: Term) -> Term:
    if unit == "WEEK":
        wide = resized(days, 33)
        return wide - (wide - A_MONDAY) % 7
    year, month, day = _exact_parts(days)
    return days - resized(day, 32) + 1 if unit == "MONTH" else _exact_first_day(year, _first_month(month, unit))


def _exact_plus_months(days: Term, months: Term) -> Term:
    year, month, day = _exact_parts(days)
    total = 12 * (year - _FIRST_YEAR) + month - 1 + resized(months, _WIDE)
    year, month = z3.UDiv(total, 12) + _FIRST_YEAR, z3.URem(total, 12) + 1
    same_day, last_day = _exact_first_day(year, month) + day - 1, _exact_first_day(year, month + 1) - 1
    return ite(same_day < last_day, same_day, last_day)
