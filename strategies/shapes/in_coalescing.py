"""Chains of `=` and IN under OR."""

from strategies.expressions import Writer
from strategies.queries import placed
from strategies.terms import Term, compose, listed
from verifier.ir.types import BOOLEAN, INT, PAIR

_CONTEXTS = ("(NOT {0})", "({0} IS NULL)", "({0} AND {1})", "({1} AND {0})", "IF({0}, {1}, NULL)", "({0} <=> {1})")


def _chain(writer: Writer) -> Term:
    hazard, unsafe = writer.hazard()
    risky = writer.chance(0.35)
    subject = _subject(writer, hazard, risky=risky)
    disjuncts = []
    for _ in range(writer.pick((2, 2, 3, 3, 4, 5))):
        disjuncts.append(_test(writer, subject, hazard if risky else None))
        if writer.chance(0.5 if risky else 0.25):
            disjuncts.append(unsafe if risky else _other(writer))
    chain = compose("({0})", BOOLEAN, listed(disjuncts, " OR "))
    return compose(writer.pick(_CONTEXTS), BOOLEAN, chain, writer.term(BOOLEAN, 1)) if writer.chance(0.3) else chain


def _subject(writer: Writer, hazard: Term, *, risky: bool) -> Term:
    if risky:
        return hazard if writer.chance(0.35) else writer.column(INT)
    if writer.chance(0.12):
        return writer.pick((writer.draw(INT), writer.draw(INT), writer.literal(INT), writer.column(PAIR)))
    # Spark rewrites `p = true` before the rule sees it.
    type = next((t for t in writer.palette if t != BOOLEAN), INT)
    return writer.varying(type, writer.pick((0, 0, 1, 2)))


def _test(writer: Writer, subject: Term, hazard: Term | None) -> Term:
    def member() -> Term:
        if hazard is not None and writer.chance(0.3):
            return writer.column(INT) if hazard is subject else hazard
        if writer.chance(0.05):
            return writer.draw(subject.type)
        return writer.column(subject.type) if writer.chance(0.15) else writer.literal(subject.type)

    if writer.chance(0.3):
        count = writer.pick((1, 2, 2, 3, 12))
        members = [writer.literal(subject.type) if count > 3 else member() for _ in range(count)]
        return compose("{0} IN ({1})", BOOLEAN, subject, listed(members))
    template = "{0} <=> {1}" if writer.chance(0.07) else "{1} = {0}" if writer.chance(0.35) else "{0} = {1}"
    return compose(template, BOOLEAN, subject, member())


def _other(writer: Writer) -> Term:
    return writer.draw(BOOLEAN) if writer.chance(0.25) else writer.varying(BOOLEAN, 2)


queries = placed(_chain)
