"""What the operators of one query share: its tables, its aliases, and ways to write terms over a relation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from string import ascii_lowercase
from typing import TypeAlias, TypeVar

from verifier.ir import types
from verifier.ir.case import Column
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.strategies.edges import has_twins
from verifier.strategies.mutation import nudged
from verifier.strategies.relations import Derived, Item, Query, Scan, Select, Source
from verifier.strategies.terms import Term, compose, listed, reference
from verifier.strategies.writer import Writer

T = TypeVar("T")

_KEY_TYPES = {
    INT: 14,
    DOUBLE: 3,
    STRING: 1.5,
    types.LOWERCASE_STRING: 2,
    BIGINT: 1,
    types.DECIMALS[0]: 1.5,
    types.FLOAT: 0.5,
    BOOLEAN: 0.5,
    types.TIMESTAMP: 0.3,
    types.PAIR: 0.5,
    types.INT_ARRAY: 0.3,
    types.array(DOUBLE): 0.3,
    types.BINARY: 0.3,
}
_COMPARISONS = (
    *(("=", 3, "EqualTo"), ("<>", 1, "Not"), ("<=>", 1, "EqualNullSafe")),
    *(("<", 1, "LessThan"), ("<=", 1, "LessThanOrEqual"), (">", 1, "GreaterThan"), (">=", 1, "GreaterThanOrEqual")),
)
_FAVOUR, _KEEPS_NAMES, _KEEPS_TO_KEYS = 0.6, 0.7, 0.35


@dataclass(frozen=True)
class Input:
    """What an operator reads. Its columns are qualified, so a subquery at any depth can name them."""

    source: Source
    columns: tuple[Term, ...]

    @property
    def comparable(self) -> list[Term]:
        return [column for column in self.columns if column.type.is_comparable]


Operator: TypeAlias = Callable[["Stack", Input], Input]


class Stack:
    def __init__(self, writer: Writer, any_operator: Callable[[Stack], Operator]) -> None:
        self.writer, self.pick, self.chance = writer, writer.pick, writer.chance
        self._any_operator = any_operator
        known = {type: share for type, share in _KEY_TYPES.items() if type in writer.vocabulary.types}
        favoured = writer.vocabulary.favoured_types
        self.key_type = self.pick(favoured) if favoured and self.chance(0.4) else self.weighted(known)
        column_types = [self.key_type] * 3 + list(dict.fromkeys(writer.palette))[: self.pick((0, 1, 1, 2))]
        writer.palette = [self.key_type, *column_types[2:]]
        self._tables = {table: self._columns_of(table, column_types) for table in "tu"}
        self._aliases = (f"q{n}" for n in count(1))
        self._side_operators_left = 2
        self.habit = writer.random.getrandbits(16)
        """A seed for the choices that several operators are to make alike."""
        self.outer: list[Input] = []
        """The inputs of the enclosing queries, the nearest last."""
        self.for_subquery: list[Operator] = []
        """To stand within the next subquery, the first lowest."""
        self._keys: set[Term] = set()

    def _columns_of(self, table: str, column_types: Sequence[DataType]) -> tuple[Term, ...]:
        pairs = zip(ascii_lowercase, column_types, strict=False)
        return tuple(reference(table, Column(name, type, nullable=self.chance(0.85))) for name, type in pairs)

    def weighted(self, options: Mapping[T, float]) -> T:
        return self.pick(list(options), list(options.values()))

    def favouring(self, options: Sequence[tuple[T, float, str]]) -> T:
        """Each option has a weight, and the Catalyst classes that it leads to. Those that the rule names mostly win."""
        mentioned = self.writer.vocabulary.mentioned
        named_ones = [option for option in options if not mentioned.isdisjoint(option[2].split())]
        options = named_ones if named_ones and self.chance(_FAVOUR) else options
        return self.pick(options, [weight for _, weight, _ in options])[0]

    def leans_to(self, nodes: str, odds: float) -> bool:
        """A chance, whose odds are better if the rule mentions one of these classes."""
        return self.favouring(((False, 1, ""), (True, odds, nodes)))

    def alias(self) -> str:
        return next(self._aliases)

    def table(self) -> Input:
        name = self.pick("ttu")
        return self.aliased(Scan(name, self._tables[name]))

    def aliased(self, source: Scan | Derived) -> Input:
        source = replace(source, alias=self.alias())
        columns = source.qualified_columns
        within = {_bare(term) for term in source.terms if term in self._keys}
        self.keyed([column for column in columns if _bare(column) in within])
        return Input(source, tuple(columns))

    def keyed(self, terms: Sequence[Term]) -> None:
        """Notes what an operator joins, groups or tests on. Rules look for the next one to use the same columns."""
        self._keys.update(term for term in terms if term.is_input)

    def _keys_first(self, columns: Sequence[Term], count: int = 1) -> Sequence[Term]:
        """Sometimes only the keys among them, if there are that many."""
        keys = [column for column in columns if column in self._keys]
        return keys if len(keys) >= count and self.chance(_KEEPS_TO_KEYS) else columns

    def over(self, query: Query) -> Input:
        return self.aliased(Derived(query))

    def named(self, values: Sequence[Term]) -> tuple[Item, ...]:
        """Columns mostly keep their names, which leaves no alias between two operators. Others take theirs."""
        names = [""] * len(values)
        for i, value in enumerate(values) if self.chance(_KEEPS_NAMES) else ():
            own = value.sql.partition(".")[2]
            names[i] = own if value.is_input and own not in names else ""
        free = (letter for letter in ascii_lowercase if letter not in names)
        return tuple(Item(value, name or next(free)) for value, name in zip(values, names, strict=True))

    def select(self, values: Sequence[Term], below: Input, where: Term | None = None) -> Input:
        return self.over(Select(self.named(values), below.source, where))

    def as_abc(self, values: Sequence[Term], below: Input) -> Input:
        """For a clause that takes only bare names."""
        return self.over(Select(tuple(map(Item, values, "abc")), below.source))

    def everything(self, below: Input) -> Select:
        """With no Project of its own where it can, so that the operator above stands right on the one below."""
        is_whole = isinstance(below.source, Scan | Derived) and len(below.comparable) == len(below.columns)
        if is_whole:
            return Select((), below.source)
        columns = self.some(below.comparable, 4)
        by_name = {
            column.sql.partition(".")[2]: column
            for column in self.writer.random.sample(below.comparable, len(below.comparable))
        }
        return Select(self.named(list(by_name.values())[:4] if self.chance(0.6) else columns), below.source)

    def query(self, below: Input) -> Query:
        return below.source.query if isinstance(below.source, Derived) else self.everything(below)

    def side(self, like: Input | None = None) -> Input:
        """A second input. Sometimes it is the first again, which rules may merge or share."""
        if like and self.chance(0.15) and isinstance(like.source, Scan | Derived):
            return self.aliased(like.source)
        return self.perhaps_more(self.table(), 0.4)

    def perhaps_more(self, below: Input, probability: float) -> Input:
        while self._side_operators_left and self.chance(probability):
            self._side_operators_left -= 1
            below = self._any_operator(self)(self, below)
        return below

    def some(self, columns: Sequence[Term], count: int) -> list[Term]:
        """Often the first ones, which are the keys of a grouping below."""
        count = min(count, len(columns))
        columns = self._keys_first(columns, count)
        return self.writer.random.sample(columns[:count] if self.chance(0.4) else columns, count)

    def column(self, below: Input, type: DataType | None = None) -> Term:
        """A comparable one, or one that can be compared with `type`. Where there is none, a constant."""
        fitting = [column for column in below.comparable if type is None or _are_alike(column.type, type)]
        if not fitting:
            return self.writer.literal(type or self.key_type)
        return self.pick(fitting if type else self._keys_first(fitting))

    def exactly(self, below: Input, type: DataType) -> Term:
        """A column of just that type, or else a constant. The last is often what the operator below computed."""
        fitting = [column for column in below.columns if column.type == type]
        if not fitting:
            return self.writer.literal(type)
        return fitting[-1] if self.chance(0.3) else self.pick(self._keys_first(fitting))

    def typed(self, below: Input, type: DataType, depth: int) -> Term:
        with self.writer.reading(deterministic=True, inputs=below.columns):
            return self.writer.term(type, depth)

    def operand(self, below: Input, type: DataType) -> Term:
        """For an aggregate or a window function. It is often an expression, if the rule mentions one that fits."""
        favoured = [[form for form in forms if form.result == type] for forms in self.writer.vocabulary.focus]
        if (fitting := [forms for forms in favoured if forms and forms[0].op != "And"]) and self.chance(0.5):
            with self.writer.reading(deterministic=True, inputs=below.columns):
                term = self.writer.apply(self.pick(self.pick(fitting)), 1)
            if any(part.is_input for part in term.terms):
                return term
        return self.typed(below, type, self.pick((0, 1))) if self.chance(0.25) else self.exactly(below, type)

    def value(self, below: Input, plain: float = 0.6) -> Term:
        """A comparable term, which is a column with the chance `plain`."""
        if self.chance(plain):
            return self.column(below)
        if self.chance(0.25):
            return self.writer.literal(self.column(below).type, nulls=0.2)
        with self.writer.reading(deterministic=True, inputs=below.columns):
            term = self.writer.interesting(self.pick((1, 1, 2)))
        return term if term.type.is_comparable else compose("({0} IS NULL)", BOOLEAN, term)

    def coarser(self, column: Term) -> Term:
        """A key that several of the column's values share."""
        if column.type.is_integral and self.chance(0.6):
            return compose("({0} % 2Y)", column.type, column)
        return self.against_constant(column)

    def wrapped(self, column: Term) -> Term:
        """A key that holds the column's value, where rules must look for it to normalize or to collate it."""
        template, type = self.pick(
            (
                ("array({0})", types.array(column.type)),
                ("named_struct('x', {0})", types.struct(x=column.type)),
                ("IF({0} IS NULL, NULL, named_struct('x', {0}))", types.struct(x=column.type)),
                ("CASE WHEN {0} IS NOT NULL THEN array({0}) END", types.array(column.type)),
                ("coalesce({0}, {0})", column.type),
            )
        )
        return compose(template, type, column)

    def compared(self, left: Term, right: Term) -> Term:
        left, right = (right, left) if self.chance(0.2) else (left, right)
        return compose(f"({{0}} {self.favouring(_COMPARISONS)} {{1}})", BOOLEAN, left, right)

    def against_constant(self, term: Term) -> Term:
        if has_twins(term.type) and not term.type.parts and self.chance(0.25):
            # A rule may take equal values for identical ones. These tests tell -0.0 from 0.0, and 'a' from 'A'.
            test = "(ascii({0}) = 97)" if term.type.collation else "(CAST({0} AS STRING) = '0.0')"
            return compose(test.replace("=", self.pick(("=", "=", "<>"))), BOOLEAN, term)
        if self.chance(0.25):
            return compose(self.pick(("({0} IS NULL)", "({0} IS NOT NULL)")), BOOLEAN, term)
        if term.type == BOOLEAN and self.chance(0.7):
            return term
        if self.chance(0.1):
            members = listed([self.writer.literal(term.type, nulls=0.15) for _ in range(self.pick((1, 2, 3)))])
            return compose("({0} IN ({1}))", BOOLEAN, term, members)
        return self.compared(term, self.writer.literal(term.type, nulls=0.02))

    def test(self, below: Input) -> Term:
        """One conjunct."""
        left = below.comparable[-1] if self.chance(0.35) else self.value(below, plain=0.7)
        kind = self.weighted({"constant": 12, "column": 4, "or": 2.5, "not": 1, "folds": 0.7})
        if kind == "or":
            return compose("({0} OR {1})", BOOLEAN, self.condition(below), self.test(below))
        if kind == "not":
            return compose("(NOT {0})", BOOLEAN, self.condition(below))
        if kind == "folds":
            return Term(self.pick(("false", "(1 = 0)", "true", "CAST(NULL AS BOOLEAN)")), BOOLEAN)
        self.keyed([left])
        return self.against_constant(left) if kind == "constant" else self.compared(left, self.column(below, left.type))

    def akin(self, term: Term, below: Input) -> Term:
        """Nearly the same term. Rules that merge two things must mind how they differ."""
        return nudged(self.writer, term, below.columns)

    def condition(self, below: Input) -> Term:
        first = self.test(below)
        if self.chance(0.75):
            return first
        return all_of([first, self.akin(first, below) if self.chance(0.25) else self.test(below)])

    def link(self, one: Input, other: Input) -> Term:
        """A test of a column of each, and mostly an equality."""
        left = self.value(one, plain=0.9)
        right = self.column(other, left.type)
        self.keyed([left, right])
        if has_twins(left.type) and left.type == right.type and self.chance(0.15):
            key = self.wrapped(left)
            return compose("({0} = {1})", BOOLEAN, key, compose(key.template, key.type, right))
        if self.chance(0.25 if {"IsNull", "Or"} <= self.writer.vocabulary.mentioned else 0.06):
            return self._equal_or_null(left, right, self.column(other))
        return compose("({0} = {1})", BOOLEAN, left, right) if self.chance(0.55) else self.compared(left, right)

    def _equal_or_null(self, left: Term, right: Term, stranger: Term) -> Term:
        """Null-safe equality as people spell it, or nearly that."""
        tested = self.writer.random.sample([left, stranger if self.chance(0.2) else right], 2)
        parts = [compose("{0} = {1}", BOOLEAN, left, right), compose("({0} IS NULL AND {1} IS NULL)", BOOLEAN, *tested)]
        return compose("({0} OR {1})", BOOLEAN, *self.writer.random.sample(parts, 2))

    def either_pair(self, one: Input, other: Input) -> Term:
        """A disjunction, from which a test of each input follows."""
        pairs = [all_of([self.against_constant(self.column(side)) for side in (one, other)]) for _ in range(2)]
        return compose("({0} OR {1})", BOOLEAN, *pairs)


def all_of(tests: Sequence[Term]) -> Term:
    return tests[0] if len(tests) == 1 else compose("({0})", BOOLEAN, listed(tests, " AND "))


def _bare(column: Term) -> str:
    return column.sql.rpartition(".")[2]


def _are_alike(one: DataType, other: DataType) -> bool:
    return one == other or (one.is_integral and other.is_integral)
