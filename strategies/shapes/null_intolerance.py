"""Conditions over expressions that are null-intolerant, declared or not, and over some that only look it."""

from verifier.ir.forms import Form
from verifier.ir.types import BOOLEAN, DATE, DOUBLE, INT, STRING, TIMESTAMP, DataType
from verifier.strategies.cases import placed
from verifier.strategies.terms import Term, compose, listed
from verifier.strategies.writer import Writer

_INTOLERANT = (
    *(Form(f"{name}({{0}})", (STRING,), STRING) for name in ("trim", "ltrim", "rtrim", "upper", "md5")),
    Form("trim(BOTH {1} FROM {0})", (STRING, STRING), STRING),
    Form("concat({0}, {1})", (STRING, STRING), STRING),
    Form("get_json_object({0}, '$.a')", (STRING,), STRING),
    Form("length({0})", (STRING,), INT),
    Form("round({0}, -1)", (INT,), INT),
    Form("({0} + {1})", (INT, INT), INT),
    Form("round({0}, 1)", (DOUBLE,), DOUBLE),
    Form("bround({0})", (DOUBLE,), DOUBLE),
    Form("trunc({0}, 'MM')", (DATE,), DATE),
    Form("date_trunc('DAY', {0})", (TIMESTAMP,), TIMESTAMP),
)
_NEAR_MISSES = (
    "(coalesce({0}, {1}) = {2})",
    "({0} <=> {1})",
    "(NOT ({0} <=> {2}))",
    "({0} = {2} OR {1} = {2})",
    "({0} > {2} OR {1} <> {2})",
    "(NOT ({0} IS NOT NULL))",
    "({2} IN ({0}, {1}))",
    "({1} IN ({0}, {2}))",
    "(IF({1} = {2}, {1}, {0}) = {2})",
)


def _chain(writer: Writer, type: DataType, depth: int) -> Term:
    if depth == 0:
        return writer.column(type) if writer.chance(0.85) else writer.varying(type, 1)
    form = writer.pick([form for form in _INTOLERANT if form.result == type])
    return compose(form.template, type, *(_chain(writer, arg, writer.random.randrange(depth)) for arg in form.args))


def _conjunct(writer: Writer) -> Term:
    type = writer.pick((STRING, STRING, STRING, INT, INT, DOUBLE, DATE, TIMESTAMP))
    if writer.chance(0.35):
        first = _chain(writer, type, writer.pick((0, 0, 1)))
        # With one column on both sides, most of these would be intolerant after all.
        others = [writer.column(type) for _ in range(3)]
        operands = first, next((c for c in others if c.sql not in first.sql), others[0]), writer.literal(type, nulls=0)
        return compose(writer.pick(_NEAR_MISSES), BOOLEAN, *operands)
    if writer.chance(0.1):
        return writer.varying(BOOLEAN, 2)
    return writer.comparison(_chain(writer, type, writer.pick((1, 1, 2))))


def _predicate(writer: Writer) -> Term:
    return listed([_conjunct(writer) for _ in range(writer.pick((1, 2, 2, 3)))], " AND ")


queries = placed(_predicate, projections=0.04)
