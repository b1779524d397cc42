"""BETWEEN and `nullif` over operands that are nondeterministic or raise, behind guards and in branches."""

from verifier.ir.types import BOOLEAN, DOUBLE, INT, STRING
from verifier.strategies.cases import placed
from verifier.strategies.terms import Term, compose, constant
from verifier.strategies.writer import Writer

_GENERATORS = (
    ("uuid()", STRING),
    ("randstr(1, {seed})", STRING),
    ("uniform(0, 3, {seed})", INT),
    ("shuffle(array(0, 1, 2))[0]", INT),
    ("reflect('java.lang.String', 'valueOf', {seed})", STRING),
)
_GUARDED = (
    "((NOT {0}) AND {1})",
    "({0} OR {1})",
    "IF({0}, {2}, {1})",
    "CASE WHEN {0} THEN {2} ELSE {1} END",
    "CASE WHEN {0} THEN false WHEN {2} THEN {1} END",
    "CASE WHEN {0} THEN true WHEN {1} THEN {2} ELSE false END",
    "coalesce(IF({0}, true, NULL), {1})",
)


def _definition(writer: Writer, hazard: Term, depth: int) -> Term:
    roll = writer.random.random()
    if roll < 0.25:
        return hazard
    if roll < 0.45 and writer.nondeterminism:
        return writer.nondeterministic(writer.pick((INT, DOUBLE, writer.type())))
    if roll < 0.55 and writer.nondeterminism:
        template, type = writer.pick(_GENERATORS)
        return Term(template.format(seed=writer.random.randint(1, 9)), type, is_nondeterministic_call=True)
    if roll < 0.62:
        return compose("({0} / {1})", DOUBLE, writer.nondeterministic(DOUBLE), writer.column(INT))
    if roll < 0.75 and depth:
        return _nullif(writer, _definition(writer, hazard, depth - 1))
    return writer.term(writer.type(), 2)


def _bound(writer: Writer, operand: Term) -> Term:
    return writer.literal(operand.type) if writer.chance(0.8) else writer.term(operand.type, 1)


def _nullif(writer: Writer, operand: Term) -> Term:
    return compose("nullif({0}, {1})", operand.type, operand, _bound(writer, operand))


def _use(writer: Writer, operand: Term) -> Term:
    if writer.chance(0.35):
        return writer.comparison(_nullif(writer, operand))
    template = "({0} NOT BETWEEN {1} AND {2})" if writer.chance(0.15) else "({0} BETWEEN {1} AND {2})"
    if operand.type in (INT, DOUBLE) and writer.chance(0.5):
        low = writer.pick((0, 0, 1))
        return compose(template, BOOLEAN, operand, constant(low, INT), constant(low + writer.pick((0, 1, 3)), INT))
    return compose(template, BOOLEAN, operand, _bound(writer, operand), _bound(writer, operand))


def _predicate(writer: Writer) -> Term:
    hazard, unsafe = writer.hazard()

    def use() -> Term:
        return _use(writer, _definition(writer, hazard, 2))

    if writer.chance(0.12):
        # Several branches whose tests share a guarded term.
        tests = writer.comparison(hazard), writer.comparison(hazard)
        return compose(
            "CASE WHEN {0} THEN false WHEN {1} THEN {3} WHEN {2} THEN {4} ELSE false END",
            BOOLEAN,
            unsafe,
            *tests,
            use(),
            use(),
        )
    term = use()
    for _ in range(writer.pick((0, 1, 1, 1, 2))):
        guard = unsafe if writer.chance(0.6) else writer.varying(BOOLEAN, 1)
        term = compose(
            writer.pick(_GUARDED), BOOLEAN, guard, term, use() if writer.chance(0.15) else writer.term(BOOLEAN, 1)
        )
    return term


def _value(writer: Writer) -> Term:
    if writer.chance(0.75):
        return _predicate(writer)
    hazard, unsafe = writer.hazard()
    value = _nullif(writer, _definition(writer, hazard, 2))
    return compose("IF({0}, {1}, {2})", value.type, unsafe, writer.literal(value.type), value)


queries = placed(_predicate, value=_value)
