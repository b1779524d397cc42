"""Small changes to a query that is known to be interesting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias, TypeVar, cast

from verifier.ir.types import BOOLEAN, VOID
from verifier.strategies.relations import Combined, Derived, Limited, Query, Relation, Scan, Select, Sorted, SortKey
from verifier.strategies.terms import Node, Term, compose
from verifier.strategies.writer import Writer

N = TypeVar("N", bound=Node)
_Path: TypeAlias = tuple[int, ...]

_COMPARISONS = tuple(f"({{0}} {symbol} {{1}})" for symbol in ("=", "<>", "<=>", "<", "<=", ">", ">="))


def _paths(node: Node, path: _Path = ()) -> Iterator[tuple[_Path, Node]]:
    yield path, node
    # A scan's columns say what its table has.
    for i, child in enumerate(() if isinstance(node, Scan) else node.children):
        if not isinstance(node, Term) or f"{{{i}}}" in node.template:
            yield from _paths(child, (*path, i))


def _is_whole(term: Term) -> bool:
    """A term of several parts with no brackets around them is a list or a clause."""
    return term.is_input or (term.type != VOID and (not term.args or term.template.endswith((")", "]", "END"))))


def _put(node: Node, path: _Path, new: Node) -> Node:
    if not path:
        return new
    children = [_put(child, path[1:], new) if i == path[0] else child for i, child in enumerate(node.children)]
    return node.with_children(children)


def _everywhere(node: Node, old: Node, new: Node) -> Node:
    if isinstance(node, Scan):
        return node
    return new if node == old else node.with_children([_everywhere(child, old, new) for child in node.children])


def flattened(tree: Node) -> Term:
    """The same SQL and terms, with its relations as one template around them. A scan's columns are not shown."""
    if isinstance(tree, Term):
        return tree
    held: list[Term] = []

    def marked(node: Node) -> Node:
        if isinstance(node, Scan):
            held.extend(node.read)
            return node
        if not isinstance(node, Term):
            return node.with_children([marked(child) for child in node.children])
        held.append(node)
        return Term(f"\0{len(held) - 1}\1", node.type)

    template = marked(tree).sql.replace("{", "{{").replace("}", "}}").replace("\0", "{").replace("\1", "}")
    return compose(template, VOID, *held)


def restructured(writer: Writer, tree: Node) -> Node:
    """The tree with one relation changed: another kind of join or set operation, a clause dropped, a sort turned."""
    places = [(path, others) for path, n in _paths(tree) if isinstance(n, Relation) and (others := n.variants())]
    if not places:
        return tree
    path, others = writer.pick(places)
    return _put(tree, path, writer.pick(others))


def with_another_operator(writer: Writer, tree: Node) -> Node:
    """The tree with an operator put in that keeps the columns. What a rule overlooks is often such a one."""
    places = [(path, node) for path, node in _paths(tree) if isinstance(node, Query) and node.is_comparable]
    if not places:
        return tree
    path, query = writer.pick(places)
    in_order = Sorted(query, tuple(map(SortKey, range(len(query.columns)))))
    around = (
        *(in_order, Limited(in_order, writer.pick((1, 2, 2))), Limited(in_order, None, 1)),
        *(Select((), Derived(query), distinct=True), Combined(query, "UNION ALL", nudged(writer, query))),
    )
    return _put(tree, path, writer.pick(around))


def nudged(writer: Writer, tree: N, columns: Sequence[Term] = ()) -> N:
    """The tree with one comparison, constant or column changed. `columns` are those in scope around it."""
    terms = [(path, node) for path, node in _paths(tree) if isinstance(node, Term)]
    comparisons = [(path, term) for path, term in terms if term.template in _COMPARISONS]
    leaves = [(path, term) for path, term in terms if term.is_input or term.value is not None]
    if comparisons and writer.chance(0.5):
        path, old = writer.pick(comparisons)
        new = compose(writer.pick([other for other in _COMPARISONS if other != old.template]), BOOLEAN, *old.args)
    elif leaves:
        path, old = writer.pick(leaves)
        others = [each for each in _beside(old, [*columns, *_columns_in(tree)]) if each.type == old.type]
        new = writer.pick(others or [old]) if old.is_input else writer.literal(old.type, nulls=0)
    else:
        return tree
    return cast(N, _put(tree, path, new))


def _columns_in(tree: Node) -> list[Term]:
    sources = (node for node in tree.walk() if isinstance(node, Scan | Derived) and node.alias)
    return [column for source in sources for column in source.qualified_columns]


def _beside(column: Term, columns: Sequence[Term]) -> list[Term]:
    """The others of its source, which are in scope wherever it is."""
    return [other for other in columns if other != column and other.qualifier == column.qualifier]


def _with_second_test(writer: Writer, tree: Node, test: Term) -> Term:
    """One that is nearly the same, or else one of another column."""
    columns = _columns_in(tree)
    nearby = [other for term in test.terms if term.is_input for other in _beside(term, columns)]
    if nearby and writer.chance(0.6):
        with writer.reading(inputs=nearby):
            second = writer.comparison(writer.pick(nearby))
    else:
        second = nudged(writer, test, columns)
    return compose(writer.pick(("({0} AND {1})", "({0} AND {1})", "({0} OR {1})")), BOOLEAN, test, second)


def mutated(writer: Writer, tree: Node, *, inputs: Sequence[Term] | None = None) -> Node:
    """The tree with one relation or term changed, in one place or wherever it stands. `inputs` are a user's columns."""
    nodes = list(_paths(tree))
    is_one_select = sum(isinstance(node, Relation) for _, node in nodes) <= 2
    places = [(path, node) for path, node in nodes if isinstance(node, Term) and _is_whole(node)]
    if not is_one_select and writer.chance(0.45):
        return writer.pick((restructured, with_another_operator, nudged), (4, 2, 3))(writer, tree)
    if not places:
        return restructured(writer, tree)
    tests = [(path, term) for path, term in places if term.type == BOOLEAN and term.args]
    if not is_one_select and tests and writer.chance(0.4):
        path, test = writer.pick(tests)
        parts = [arg for arg in test.args if isinstance(arg, Term) and arg.type == BOOLEAN]
        is_cut = parts and writer.chance(0.7)
        return _put(tree, path, writer.pick(parts) if is_cut else _with_second_test(writer, tree, test))
    path, old = writer.pick(places)
    nearby = _inputs_near(tree, path)
    with writer.reading(*sorted(old.tables or tree.tables)[:2] or ("t",), inputs=nearby or inputs):
        new = _replacement(writer, old)
    return _everywhere(tree, old, new) if writer.chance(0.5) else _put(tree, path, new)


def _inputs_near(tree: Node, path: _Path) -> list[Term]:
    """Columns that are likely to be in scope: those that the term reads, and any others of the same subquery."""
    around = [tree]
    for position in path:
        around.append(around[-1].children[position])
    terms = (node for node in reversed(around) if isinstance(node, Term))
    own = next(filter(None, ([term for term in node.terms if term.is_input] for node in terms)), [])
    aliases = {term.sql.partition(".")[0] for term in own if "." in term.sql}
    return list(dict.fromkeys([*own, *(t for t in tree.terms if t.is_input and t.sql.partition(".")[0] in aliases)]))


def with_other_constant(writer: Writer, tree: Node) -> Node:
    places = [(path, node) for path, node in _paths(tree) if isinstance(node, Term) and node.value is not None]
    if not places:
        return tree
    path, old = writer.pick(places)
    return _put(tree, path, writer.literal(old.type))


def _replacement(writer: Writer, old: Term) -> Term:
    if not old.args and not old.column and not old.is_input and writer.chance(0.7):
        return writer.literal(old.type, nulls=0.15)
    signature = tuple(arg.type if isinstance(arg, Term) else VOID for arg in old.args)
    siblings = [
        f for f in writer.vocabulary.forms if (f.args, f.result) == (signature, old.type) and f.template != old.template
    ]
    if old.args and siblings and writer.chance(0.35):
        return compose(writer.pick(siblings).template, old.type, *old.args)
    if len(set(signature)) == 1 < len(signature) and writer.chance(0.25):
        return old.with_children(old.args[::-1])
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
