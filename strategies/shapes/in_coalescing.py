"""Chains of `=` and IN under OR."""

from collections.abc import Callable

from verifier.ir.types import BOOLEAN, INT, PAIR
from verifier.strategies.cases import placed
from verifier.strategies.terms import Term, compose, listed
from verifier.strategies.writer import Writer

_CONTEXTS = ("(NOT {0})", "({0} IS NULL)", "({0} AND {1})", "({1} AND {0})", "IF({0}, {1}, NULL)", "({0} <=> {1})")


def _plain(writer: Writer) -> list[Term]:
    # Spark rewrites `p = true` before the rule sees it.
    type = next((t for t in writer.palette if t != BOOLEAN), INT)
    subject = writer.varying(type, writer.pick((0, 0, 1, 2)))
    if writer.chance(0.06):
        subject = writer.pick((writer.literal(INT), writer.column(PAIR)))
    return _tests(writer, subject, lambda: writer.column(subject.type), lambda: writer.varying(BOOLEAN, 2), 0.25)


def _raising(writer: Writer) -> list[Term]:
    """Something that raises, as the subject or as a member, with its guard between the tests."""
    hazard, unsafe = writer.hazard()
    if writer.chance(0.5):
        subject = writer.column(INT)
        guarded = [compose("{0} = {1}", BOOLEAN, subject, writer.literal(INT)), unsafe] if writer.chance(0.5) else []
        return [
            *guarded,
            compose("{0} = {1}", BOOLEAN, subject, hazard),
            *_tests(writer, subject, lambda: hazard, lambda: unsafe, 0.5),
        ]
    opening = [compose("{0} = {1}", BOOLEAN, writer.column(INT), hazard), unsafe] if writer.chance(0.6) else []
    return opening + _tests(writer, hazard, lambda: writer.column(INT), lambda: unsafe, 0.4)


def _drawing(writer: Writer) -> list[Term]:
    """A nondeterministic call as the subject, as a member, or between the tests."""
    subject = writer.nondeterministic(INT) if writer.chance(0.3) else writer.column(INT)
    if writer.chance(0.5):
        return _tests(writer, subject, lambda: writer.nondeterministic(INT), lambda: writer.varying(BOOLEAN, 1), 0.5)
    return _tests(writer, subject, lambda: writer.column(INT), lambda: writer.nondeterministic(BOOLEAN), 0.6)


def _tests(
    writer: Writer, subject: Term, odd_member: Callable[[], Term], other: Callable[[], Term], others: float
) -> list[Term]:
    def member() -> Term:
        return odd_member() if writer.chance(0.3) else writer.literal(subject.type)

    disjuncts = []
    for _ in range(writer.pick((2, 2, 3, 3, 4, 5))):
        if writer.chance(0.3):
            count = writer.pick((1, 2, 2, 3, 12))
            members = [writer.literal(subject.type) if count > 3 else member() for _ in range(count)]
            disjuncts.append(compose("{0} IN ({1})", BOOLEAN, subject, listed(members)))
        else:
            template = "{0} <=> {1}" if writer.chance(0.07) else "{1} = {0}" if writer.chance(0.3) else "{0} = {1}"
            disjuncts.append(compose(template, BOOLEAN, subject, member()))
        if writer.chance(others):
            disjuncts.append(other())
    return disjuncts


def _chain(writer: Writer) -> Term:
    disjuncts = writer.pick((_plain, _plain, _raising, _drawing))(writer)
    chain = compose("({0})", BOOLEAN, listed(disjuncts, " OR "))
    return compose(writer.pick(_CONTEXTS), BOOLEAN, chain, writer.term(BOOLEAN, 1)) if writer.chance(0.3) else chain


queries = placed(_chain)
