"""Scalar functions, near enough to find rows by. None means that a call is left to the solver's choice."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from datetime import date
from fractions import Fraction
from typing import Any, Protocol

import z3

from verifier.ir.trees import Expr
from verifier.ir.values import Value
from verifier.smt.encode.logic import FALSE, TRUE, Term, all_of, any_of, ite, no, same
from verifier.smt.search.products import Products
from verifier.smt.search.terms import Datum, Words, either, equal, is_number, not_distinct, null_of, real

DAY = 86_400_000_000
_EPOCH = date(1970, 1, 1).toordinal()
_MARCH_1900 = date(1900, 3, 1).toordinal() - _EPOCH
_LABELS = ("Alias", "UnaryPositive", "KnownNotNull", "KnownNullable", "KnownFloatingPointNormalized", "Collate")
_UNCHANGED = (*_LABELS, "NormalizeNaNAndZero", "CheckOverflow", "TryEval", "UnixDate", "DateFromUnixDate")


class Context(Protocol):
    words: Words
    products: Products
    safety: list[Term]
    """That nothing raises."""


Function = Callable[[Context, Expr, Sequence[Datum]], Datum | None]


def keeps_value(e: Expr) -> bool:
    if e.op == "StaticInvoke":
        return e.fields.get("functionName") == "readSidePadding"
    if e.op != "Cast":
        return e.op in _UNCHANGED
    source, target = e.args[0].type, e.type
    if source.is_numeric and target.is_numeric:
        return target.is_floating or (not source.is_floating and target.scale >= source.scale) or target.scale > 1
    return source.name.removesuffix("_ntz") == target.name.removesuffix("_ntz")


def _strict(compute: Callable[..., Term]) -> Function:
    return lambda _, __, args: Datum(any_of(*(arg.null for arg in args)), compute(*(arg.number for arg in args)))


def _floor(number: Term) -> Term:
    return z3.ToReal(z3.ToInt(number))


def _truncated(number: Term) -> Term:
    return ite(number < 0, -_floor(-number), _floor(number))


def _connective(_: Context, e: Expr, args: Sequence[Datum]) -> Datum:
    true, false = [arg.is_true for arg in args], [arg.is_false for arg in args]
    holds, fails = (all_of(*true), any_of(*false)) if e.op == "And" else (any_of(*true), all_of(*false))
    return Datum(all_of(no(holds), no(fails)), holds)


def _member(_: Context, __: Expr, args: Sequence[Datum]) -> Datum:
    subject, *members = args
    found = any_of(*(all_of(no(member.null), equal(subject, member)) for member in members))
    return Datum(any_of(subject.null, all_of(no(found), any_of(*(member.null for member in members)))), found)


def _branches(_: Context, e: Expr, args: Sequence[Datum]) -> Datum:
    result = args[-1] if len(args) % 2 else null_of(e.type)
    for test, value in reversed(list(zip(args[::2], args[1::2], strict=False))):
        result = either(test.is_true, value, result)
    return result


def _coalesce(_: Context, __: Expr, args: Sequence[Datum]) -> Datum:
    result = args[-1]
    for arg in reversed(args[:-1]):
        result = either(arg.null, result, arg)
    return result


def extreme(args: Sequence[Datum], *, greatest: bool) -> Datum:
    best, *others = args
    for other in others:
        beats = other.number > best.number if greatest else other.number < best.number
        best = either(any_of(best.null, all_of(no(other.null), beats)), other, best)
    return best


def _quotient(context: Context, e: Expr, args: Sequence[Datum]) -> Datum:
    left, right = args
    is_zero = FALSE if right.among is not None and 0 not in right.among else same(right.data, real(0))
    context.safety.append(any_of(left.null, right.null, no(is_zero)))
    exact = context.products.over(left.data, right.data)
    whole = _floor(exact) if e.op == "Pmod" else _truncated(exact)
    data = exact if e.op == "Divide" else whole
    if e.op in ("Remainder", "Pmod"):
        data = left.data - context.products.times(whole, right.data)
    return Datum(any_of(left.null, right.null, is_zero), data)


def _rounded(_: Context, e: Expr, args: Sequence[Datum]) -> Datum | None:
    if not isinstance(places := e.args[1].value, int) or abs(places) > 38:
        return None
    factor = real(Fraction(10) ** places)
    return Datum(args[0].null, _floor(args[0].data * factor + real(Fraction(1, 2))) / factor)


def _calendar(day: Term) -> dict[str, Term]:
    """Right from March 1900 to February 2100, where each fourth year is a leap year."""
    days = z3.ToInt(day) - _MARCH_1900
    years = (4 * days + 3) / 1461
    in_year = days - 1461 * years / 4
    months = (5 * in_year + 2) / 153
    month = ite(months < 10, months + 3, months - 9)
    return {
        "Year": ite(months < 10, years + 1900, years + 1901),
        "Quarter": (month + 2) / 3,
        "Month": month,
        "DayOfMonth": in_year - (153 * months + 2) / 5 + 1,
        "DayOfWeek": (z3.ToInt(day) + 4) % 7 + 1,
        "WeekDay": (z3.ToInt(day) + 3) % 7,
    }


def _date_part(_: Context, e: Expr, args: Sequence[Datum]) -> Datum:
    return Datum(args[0].null, z3.ToReal(_calendar(args[0].data)[e.op]))


def _start_of(_: Context, e: Expr, args: Sequence[Datum]) -> Datum | None:
    is_date = e.op == "TruncDate"
    value, name = args[not is_date], str(e.args[is_date].value).lower()
    day = value.data if is_date else _floor(value.data / DAY)
    parts = _calendar(day)
    if name in ("year", "yyyy", "yy"):
        start = z3.ToReal((1461 * (parts["Year"] - 1901)) / 4) + (date(1901, 1, 1).toordinal() - _EPOCH)
    elif name in ("month", "mon", "mm", "week"):
        start = day - z3.ToReal(parts["WeekDay"] if name == "week" else parts["DayOfMonth"] - 1)
    elif name in ("day", "dd"):
        start = day
    else:
        return None
    return Datum(value.null, start if is_date else start * DAY)


def _cast(context: Context, e: Expr, args: Sequence[Datum]) -> Datum | None:
    [value], source, target = args, e.args[0].type, e.type
    if source.name == "string":
        return _tabulated(lambda text: _parsed(text, target.name))(context, e, args)
    if value.null is TRUE:
        return null_of(target)
    if target.name == "boolean":
        return Datum(value.null, no(same(value.data, real(0))))
    if source.is_instant and target.is_instant:
        return Datum(value.null, value.data * DAY if source.name == "date" else _floor(value.data / DAY))
    is_plain = is_number(target) and (source.is_numeric or source.name == "boolean")
    return Datum(value.null, _truncated(value.number)) if is_plain else None


def _parsed(text: str, target: str) -> Value:
    if target == "boolean":
        return {"true": True, "false": False}[text]
    if target == "date" or target.startswith("timestamp"):
        return (date.fromisoformat(text[:10]).toordinal() - _EPOCH) * (1 if target == "date" else DAY)
    return int(text) if target.endswith("int") else Fraction(text)


def _tabulated(compute: Callable[..., Value]) -> Function:
    """A function of one string and some constants, by its results on each string that is worth trying."""

    def apply(context: Context, e: Expr, args: Sequence[Datum]) -> Datum | None:
        open_ = [i for i, arg in enumerate(e.args) if not arg.is_constant]
        if len(open_) != 1 or e.args[open_[0]].type.name != "string":
            return None
        words, subject, result = context.words, args[open_[0]], null_of(e.type)
        tried = words.likely if subject.among is None else map(words.word, sorted(subject.among))
        known = []
        for word in tried:
            try:
                value = words.constant(compute(*(a.value if a.is_constant else word for a in e.args)), e.type)
            except (ValueError, TypeError, KeyError, AttributeError, ZeroDivisionError, re.error):
                continue
            known.append(same(subject.data, real(words.code(word))))
            result = either(known[-1], value or null_of(e.type), result)
        context.safety.append(any_of(subject.null, *known))
        return result.unless(subject.null)

    return apply


def _substring(text: str, position: int, count: int) -> str:
    start = position - 1 if position > 0 else len(text) + position if position else 0
    return text[max(start, 0) : max(start + count, 0)]


def _like(text: str, pattern: str) -> bool:
    parts = (".*" if p == "%" else "." if p == "_" else re.escape(p[-1]) for p in re.findall(r"(?s)\\.|.", pattern))
    return re.fullmatch("".join(parts), text, re.DOTALL) is not None


_ON_STRINGS: dict[str, Callable[..., Any]] = {
    "Substring": _substring,
    "Like": _like,
    "RLike": lambda text, pattern: re.search(pattern, text) is not None,
    "Upper": str.upper,
    "Lower": str.lower,
    "Length": len,
    "StartsWith": str.startswith,
    "EndsWith": str.endswith,
    "Contains": operator.contains,
    "Concat": lambda *parts: "".join(parts),
    "StringTrim": str.strip,
    "StringTrimLeft": str.lstrip,
    "StringTrimRight": str.rstrip,
    "StringReplace": str.replace,
}
ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanOrEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanOrEqual": operator.ge,
}
FUNCTIONS: dict[str, Function] = {
    **dict.fromkeys(("And", "Or"), _connective),
    "Not": lambda _, __, args: Datum(args[0].null, no(args[0].data)),
    "IsNull": lambda _, __, args: Datum(FALSE, args[0].null),
    "IsNotNull": lambda _, __, args: Datum(FALSE, no(args[0].null)),
    "EqualTo": lambda _, __, args: Datum(any_of(args[0].null, args[1].null), equal(*args)),
    "EqualNullSafe": lambda _, __, args: Datum(FALSE, not_distinct(*args)),
    **{op: _strict(compare) for op, compare in ORDERINGS.items()},
    **dict.fromkeys(("In", "InSet"), _member),
    **dict.fromkeys(("If", "CaseWhen"), _branches),
    "Coalesce": _coalesce,
    **dict.fromkeys(("Greatest", "Least"), lambda _, e, args: extreme(args, greatest=e.op == "Greatest")),
    **dict.fromkeys(("Add", "DateAdd", "TimeAdd", "TimestampAddInterval"), _strict(operator.add)),
    **dict.fromkeys(("Subtract", "DateSub", "DateDiff", "SubtractTimestamps"), _strict(operator.sub)),
    "SubtractDates": _strict(lambda end, start: (end - start) * DAY),
    **dict.fromkeys(("AddMonths", "DateAddYMInterval"), _strict(lambda day, n: day + _floor(n * 1461 / 48))),
    "Multiply": lambda context, e, args: _strict(context.products.times)(context, e, args),
    **dict.fromkeys(("Divide", "IntegralDivide", "Remainder", "Pmod"), _quotient),
    "UnaryMinus": _strict(operator.neg),
    "Abs": _strict(lambda number: ite(number < 0, -number, number)),
    "Floor": _strict(_floor),
    "Ceil": _strict(lambda number: -_floor(-number)),
    **dict.fromkeys(("Round", "BRound"), _rounded),
    "Cast": _cast,
    **dict.fromkeys(("Year", "Quarter", "Month", "DayOfMonth", "DayOfWeek", "WeekDay"), _date_part),
    **dict.fromkeys(("TruncDate", "TruncTimestamp"), _start_of),
    "Hour": _strict(lambda micros: z3.ToReal(z3.ToInt(micros * 24 / DAY) % 24)),
    **{op: _tabulated(compute) for op, compute in _ON_STRINGS.items()},
}
