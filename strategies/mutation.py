"""Small changes to a query that is known to be interesting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from strategies.expressions import Writer
from strategies.terms import Term, compose
from verifier.ir.types import VOID

Path = tuple[int, ...]


def _paths(term: Term, path: Path = ()) -> Iterator[tuple[Path, Term]]:
    # A term of several parts with no brackets around them is a list or a clause.
    if term.type != VOID and (not term.args or term.template.endswith((")", "]", "END")) or term.is_input):
        yield path, term
    for i, arg in enumerate(term.args):
        yield from _paths(arg, (*path, i))


def _put(term: Term, path: Path, new: Term) -> Term:
    if not path:
        return new
    return replace(
        term, args=tuple(_put(arg, path[1:], new) if i == path[0] else arg for i, arg in enumerate(term.args))
    )


def _everywhere(term: Term, old: Term, new: Term) -> Term:
    return new if term.sql == old.sql else replace(term, args=tuple(_everywhere(arg, old, new) for arg in term.args))


def mutated(writer: Writer, tree: Term, *, inputs: Sequence[Term] | None = None) -> Term:
    """The tree with one term changed, in one place or wherever it stands. `inputs` are a user's own columns."""
    places = list(_paths(tree))
    if not places:
        return tree
    path, old = writer.pick(places)
    nearby = [term for term in old.walk() if term.is_input]
    with writer.reading(*sorted(old.tables or tree.tables)[:2] or ("t",), inputs=nearby or inputs):
        new = _replacement(writer, old)
    return _everywhere(tree, old, new) if writer.chance(0.5) else _put(tree, path, new)


def _replacement(writer: Writer, old: Term) -> Term:
    if not old.args and not old.column and not old.is_input and writer.chance(0.7):
        return writer.literal(old.type, nulls=0.15)
    signature = tuple(arg.type for arg in old.args)
    siblings = [
        f for f in writer.vocabulary.forms if (f.args, f.result) == (signature, old.type) and f.template != old.template
    ]
    if old.args and siblings and writer.chance(0.35):
        return compose(writer.pick(siblings).template, old.type, *old.args)
    if len(set(signature)) == 1 < len(signature) and writer.chance(0.25):
        return replace(old, args=old.args[::-1])
    roll = writer.random.random()
    if roll < 0.12:
        return writer.nondeterministic(old.type)
    if roll < 0.22:
        return compose(
            "IF({0}, {1}, {2})", old.type, writer.comparison(writer.column(writer.type())), old, writer.leaf(old.type)
        )
    if roll < 0.34:
        return writer.raising(old.type)
    return writer.term(old.type, writer.pick((0, 1, 1, 2)))
