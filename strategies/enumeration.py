"""Small trees over the operators that a rule matches: each operator under each other, at every type that they share."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from itertools import chain, zip_longest
from random import Random
from typing import NamedTuple

from verifier.ir.case import Column
from verifier.ir.forms import Form
from verifier.ir.types import BOOLEAN, DataType
from verifier.strategies.edges import odd_values, plain_values, values_near
from verifier.strategies.tables import column_names
from verifier.strategies.terms import Term, compose, constant, reference
from verifier.strategies.vocabulary import Vocabulary

_ANY_OPERAND = 0.15
"""The share of trees whose inner operator may be any. Rules also ask of an operand whether it is nullable or cheap."""
_RELATIVES = 0.7
"""The share of trees that are like one on which the rule fired, once there is one."""
_OF_NAMED_TYPES = 0.35
"""The share of the other trees that keep to the types that the rule names, if it names any."""


class Skeleton(NamedTuple):
    outer: Form
    position: int = 0
    inner: Form | None = None

    @property
    def operators(self) -> tuple[str, str]:
        return self.outer.op, self.inner.op if self.inner else ""

    @property
    def operand_types(self) -> set[DataType]:
        return {*self.outer.args, *(self.inner.args if self.inner else ())}


@cache
def skeletons(vocabulary: Vocabulary, seed: int) -> list[Skeleton]:
    """Pairs of operators take turns, so that any stretch of the list has many."""
    matched = [form for forms in vocabulary.focus for form in forms]
    by_result = defaultdict(list)
    for form in dict.fromkeys([*matched, *(form for form in vocabulary.usable if form.op == "Cast")]):
        by_result[form.result].append(form)
    pairs: dict[tuple[str, str], list[Skeleton]] = defaultdict(list)
    for outer in matched:
        pairs[outer.op, ""].append(Skeleton(outer))
        for position, type in enumerate(outer.args):
            for inner in by_result[type]:
                pairs[outer.op, inner.op].append(Skeleton(outer, position, inner))
    random = Random(seed)
    shuffled = [random.sample(group, len(group)) for group in random.sample(list(pairs.values()), len(pairs))]
    return [skeleton for skeleton in chain.from_iterable(zip_longest(*shuffled)) if skeleton]


@cache
def _related(vocabulary: Vocabulary, seed: int) -> dict[object, list[Skeleton]]:
    """The skeletons by their pair of operators, and by their inner form."""
    related: dict[object, list[Skeleton]] = defaultdict(list)
    for skeleton in skeletons(vocabulary, seed):
        for key in filter(None, (skeleton.operators, skeleton.inner)):
            related[key].append(skeleton)
    return related


@cache
def _of_named_types(vocabulary: Vocabulary, seed: int) -> list[Skeleton]:
    """Most rules name BOOLEAN, so alone it says nothing."""
    named = {*vocabulary.favoured_types, BOOLEAN}
    return [
        each for each in skeletons(vocabulary, seed) if each.operand_types <= named and each.operand_types != {BOOLEAN}
    ]


class Enumeration:
    """From the skeleton numbered `start`, without end. Each gets other leaves when its turn comes again."""

    def __init__(self, vocabulary: Vocabulary, seed: int, start: int) -> None:
        self._vocabulary, self._random = vocabulary, Random(f"{seed} {start}")
        self._listed, self._related, self._next = skeletons(vocabulary, seed), _related(vocabulary, seed), start
        self._of_named_types = _of_named_types(vocabulary, seed)
        self._origins: dict[Term, Skeleton] = {}
        self._favoured: dict[tuple[str, str], list[Skeleton]] = defaultdict(list)

    def take(self, count: int) -> list[Term]:
        chosen = [self._skeleton() for _ in range(count if self._listed else 0)]
        self._origins = {_Leaves(self._vocabulary, self._random).filled(each): each for each in chosen}
        return list(self._origins)

    def favour(self, term: Term) -> None:
        """One of those last taken. A rule looks for few of the pairs that it mentions."""
        skeleton = self._origins[term]
        self._favoured[skeleton.operators].append(skeleton)

    def _skeleton(self) -> Skeleton:
        random = self._random
        if self._favoured and random.random() < _RELATIVES:
            like = random.choice(random.choice(list(self._favoured.values())))
            other_types, other_outer = self._related[like.operators], self._related[like.inner or like.operators]
            return random.choice(random.choice(([like], other_types, other_outer)))
        if self._of_named_types and random.random() < _OF_NAMED_TYPES:
            return random.choice(self._of_named_types)
        self._next += 1
        return self._listed[(self._next - 1) % len(self._listed)]


def _column(type: DataType, number: int) -> Term:
    """The third of a type is NOT NULL."""
    name = column_names(type)[0]
    return reference("t", Column(f"{name}{'_' * (len(name) > 2)}{number}", type, nullable=number < 3))


class _Leaves:
    """Rules look for a constant beside a column, and for one operand in two places."""

    def __init__(self, vocabulary: Vocabulary, random: Random) -> None:
        self._vocabulary, self._random = vocabulary, random
        self._written: list[Term] = []

    def filled(self, skeleton: Skeleton) -> Term:
        outer, position, inner = skeleton
        if inner is None:
            position = self._random.randrange(len(outer.args))
        if self._random.random() < _ANY_OPERAND and (others := self._vocabulary.by_result.get(outer.args[position])):
            inner = self._random.choice(others[self._random.choice(list(others))])
        operand = self._applied(inner) if inner else self._column(outer.args[position])
        return self._around(outer, position, operand, inner)

    def _applied(self, form: Form) -> Term:
        position = 0 if self._random.random() < 0.7 else self._random.randrange(len(form.args))
        return self._around(form, position, self._column(form.args[position]), None)

    def _around(self, form: Form, position: int, operand: Term, like: Form | None) -> Term:
        args = [operand if i == position else self._beside(type, like) for i, type in enumerate(form.args)]
        self._written.append(compose(form.template, form.result, *args))
        return self._written[-1]

    def _column(self, type: DataType) -> Term:
        self._written.append(_column(type, self._random.choice((1, 1, 1, 2, 3))))
        return self._written[-1]

    def _beside(self, type: DataType, like: Form | None) -> Term:
        # Spark folds a constant beside a test before most rules see it.
        if like and self._random.random() < (0.5 if type == BOOLEAN else 0.1) and (other := self._on_same_column(type)):
            return other
        earlier, roll = [term for term in self._written if term.type == type], self._random.random()
        if roll < 0.2 and earlier:
            return self._random.choice(earlier)
        if roll < 0.32 and like and like.result == type:
            return self._applied(like)
        return self._column(type) if roll < 0.42 else self._constant(type)

    def _on_same_column(self, type: DataType) -> Term | None:
        """Another of the matched operators, as in `a IS NULL OR a = 1`."""
        column = self._written[0]
        fitting = [
            [f for f in forms if (f.result, f.args[0]) == (type, column.type)] for forms in self._vocabulary.focus
        ]
        if not any(fitting):
            return None
        return self._around(self._random.choice(self._random.choice(list(filter(None, fitting)))), 0, column, None)

    def _constant(self, type: DataType) -> Term:
        """The edges of the other types in the tree count too, since a cast moves a constant to those."""
        others = [(value, term.type) for term in self._written if term.type != type for value in odd_values(term.type)]
        groups = [plain_values(type)[:3], plain_values(type), odd_values(type), [None]]
        groups += [values_near(others, type), values_near(self._vocabulary.constants, type)]
        shares = [share * bool(group) for share, group in zip((4, 2, 3, 1, 3, 3), groups, strict=True)]
        return constant(self._random.choice(self._random.choices(groups, shares)[0]), type)
