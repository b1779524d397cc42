"""Dates and timestamps: their fields, arithmetic and truncation."""

import z3

from verifier.ir.forms import Form, T, forms
from verifier.ir.trees import Expr
from verifier.ir.types import DATE, DAY_TIME, INT, TIMESTAMP, TIMESTAMP_NTZ, YEAR_MONTH
from verifier.smt.encode import gregorian, instants
from verifier.smt.encode.call import Call
from verifier.smt.encode.cells import Cell, choose
from verifier.smt.encode.logic import Term, ite, no, resized, within
from verifier.smt.encode.table import operator

_DATE_UNITS = ("WEEK", *gregorian.MONTHS_IN)
_MICROS_IN = {"MILLISECOND": 1000, "SECOND": 10**6, "MINUTE": 60 * 10**6, "HOUR": 3600 * 10**6}
_SPELLINGS = {"YYYY": "YEAR", "YY": "YEAR", "MON": "MONTH", "MM": "MONTH", "DD": "DAY"}
_DAYS_WITH_NO_WEEK = 11
"""The first so many dates, whose week Spark gets wrong."""
_IN_UTC = "In a time zone other than UTC it is an unknown function."


@operator("DateAdd", [Form("date_add({0}, {1})", (DATE, INT), DATE)])
@operator("DateSub", [Form("date_sub({0}, {1})", (DATE, INT), DATE)])
@operator("DateDiff", [Form("datediff({0}, {1})", (DATE, DATE), INT)])
def days(call: Call) -> Cell:
    left, right = (resized(cell.data, 32) for cell in call.strict())
    return call.result(left + right if call.node.op == "DateAdd" else left - right)


@operator("DateFromUnixDate", [Form("date_from_unix_date({0})", (INT,), DATE)])
@operator("UnixDate", [Form("unix_date({0})", (DATE,), INT)])
def day_number(call: Call) -> Cell:
    return call.result(call.strict()[0].data)


@operator("Year", [Form("year({0})", (DATE,), INT)])
@operator("Quarter", [Form("quarter({0})", (DATE,), INT)])
@operator("Month", [Form("month({0})", (DATE,), INT)])
@operator("DayOfMonth", [Form("day({0})", (DATE,), INT)])
def field(call: Call) -> Cell:
    year, month, day = instants.parts(call.theory, call.strict()[0].data)
    fields = {"Year": year, "Quarter": instants.quarter(month), "Month": month, "DayOfMonth": day}
    return call.result(fields[call.node.op])


def _unless_overflowing(call: Call, data: Term, overflows: Term) -> Cell:
    """These raise in either mode."""
    call.raises(overflows)
    return call.result(data)


@operator("AddMonths", [Form("add_months({0}, {1})", (DATE, INT), DATE)])
@operator("DateAddYMInterval", [Form("({0} + {1})", (DATE, YEAR_MONTH), DATE)])
def plus_months(call: Call) -> Cell:
    date, months = call.strict()
    return _unless_overflowing(call, *instants.plus_months(call.theory, date.data, months.data))


@operator(
    "SubtractDates",
    [Form("CAST({0} - {1} AS INTERVAL DAY TO SECOND)", (DATE, DATE), DAY_TIME)],
    limits="With `spark.sql.legacy.interval.enabled` it is an unknown function.",
    fields=["legacyInterval"],
)
def days_between(call: Call) -> Cell | None:
    if not call.type.is_interval:
        return None
    left, right = (cell.data for cell in call.strict())
    # A difference that wraps could come back into range.
    call.raises(no(within(resized(left, 33) - resized(right, 33), INT.bounds)))
    return _unless_overflowing(call, *instants.midnight(call.theory, left - right))


@operator(
    "TimestampAddInterval",
    forms("({0} + {1})", (TIMESTAMP, TIMESTAMP_NTZ), (T, DAY_TIME)),
    limits=f"Day-time intervals. {_IN_UTC}",
    fields=["timeZoneId"],
)
@operator(
    "TimeAdd",
    [Form("({0} - {1})", (TIMESTAMP, DAY_TIME), TIMESTAMP)],
    limits="The name of TimestampAddInterval in older releases.",
    fields=["timeZoneId"],
)
def plus_interval(call: Call) -> Cell | None:
    start, interval = call.node.args
    is_modelled = start.type == call.type and call.type in (TIMESTAMP, TIMESTAMP_NTZ) and interval.type.is_interval
    if not is_modelled or interval.type.bits != 64 or not instants.is_in_utc(call.node):
        return None
    left, right = (cell.data for cell in call.strict())
    return _unless_overflowing(call, left + right, no(within(resized(left, 65) + resized(right, 65), call.type.bounds)))


def _unit(e: Expr) -> str | None:
    """Only a constant has a value."""
    name = e.value.upper() if isinstance(e.value, str) and e.value.isascii() else None
    return name and _SPELLINGS.get(name, name)


@operator(
    "TruncDate",
    [Form(f"trunc({{0}}, '{unit}')", (DATE,), DATE) for unit in ("MM", "year", "QUARTER", "WEEK")],
    limits="To a constant unit.",
)
def truncate_date(call: Call) -> Cell | None:
    unit = _unit(call.node.args[1])
    if unit is None or unit not in _DATE_UNITS:
        return None
    date = call.arg(0)
    call.reached = no(date.null)
    start, overflows = instants.start_of(call.theory, date.data, unit)
    if unit == "QUARTER":
        return _unless_overflowing(call, start, overflows)
    least = DATE.bounds[0]
    if unit != "WEEK":
        return call.result(ite(overflows, z3.BitVecVal(gregorian.start_of(unit, least), 32), start))
    for day in range(least, least + _DAYS_WITH_NO_WEEK):
        start = ite(date.data == day, z3.BitVecVal(_wrapped_monday(day), 32), start)
    return call.result(start)


def _wrapped_monday(day: int) -> int:
    """Spark looks for the next Monday from six days back, in 32 bits."""
    distance = (gregorian.A_MONDAY - (day - 6) + 2**31) % 2**32 - 2**31
    return day - 6 + distance % 7


@operator(
    "TruncTimestamp",
    [Form(f"date_trunc('{unit}', {{0}})", (TIMESTAMP,), TIMESTAMP) for unit in ("DAY", "HOUR", "minute", "MONTH")],
    [Form("date_trunc('SECOND', {0})", (TIMESTAMP,), TIMESTAMP, exact=False)],
    limits=f"To a constant unit. Left open in the very first second, where releases wrap or raise. {_IN_UTC}",
    fields=["timeZoneId"],
)
def truncate_timestamp(call: Call) -> Cell | None:
    unit, theory = _unit(call.node.args[0]), call.theory
    is_modelled = call.node.args[1].type == call.type == TIMESTAMP and instants.is_in_utc(call.node)
    if not is_modelled or unit is None or unit not in (*_DATE_UNITS, "DAY", *_MICROS_IN, "MICROSECOND"):
        return None
    instant = call.arg(1)
    call.reached = no(instant.null)
    if unit == "MICROSECOND":
        return call.result(instant.data)
    if unit in _MICROS_IN:
        start, overflows = instants.rounded_down(theory, instant.data, _MICROS_IN[unit])
        if unit in ("MINUTE", "HOUR"):
            return _unless_overflowing(call, start, overflows)
        return choose(overflows, call.unknown([instant], when=overflows), call.result(start))
    day = instants.day_of(theory, instant.data)
    start = day if unit == "DAY" else instants.start_of(theory, day, unit)[0]
    return _unless_overflowing(call, *instants.midnight(theory, start))
