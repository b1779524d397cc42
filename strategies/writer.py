"""Well-typed recursive expression trees that repeat their subterms."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.ir.values import Value
from verifier.strategies.choices import Choices
from verifier.strategies.edges import odd_values, plain_values, values_near
from verifier.strategies.relations import Scan
from verifier.strategies.tables import GivenTables, InventedTables
from verifier.strategies.terms import Term, compose, constant
from verifier.strategies.vocabulary import Vocabulary

T = TypeVar("T")

_NONDETERMINISTIC_CALLS = {
    BOOLEAN: ("(rand({seed}) < 0.5D)", "(monotonically_increasing_id() % 2 = 0)"),
    INT: ("CAST(rand({seed}) * 3 AS INT)", "CAST(monotonically_increasing_id() AS INT)"),
    BIGINT: ("monotonically_increasing_id()",),
    DOUBLE: ("rand({seed})", "randn({seed})"),
    STRING: ("CAST(monotonically_increasing_id() + 9 AS STRING)", "CAST(CAST(rand({seed}) * 3 AS INT) AS STRING)"),
}


_ATTEMPTS = 8
_KINDS = ("column", "constant", "repeat", "nondeterministic", "operator")
"""Simplest first."""


class Writer:
    """Writes the terms of one case. It keeps to a few types, so that its terms meet and repeat."""

    def __init__(
        self,
        random: Choices,
        vocabulary: Vocabulary,
        schema: GivenTables | None = None,
        *,
        max_depth: float = math.inf,
        max_size: float = math.inf,
    ) -> None:
        """`max_depth` is for each expression, and `max_size` counts the operators of all."""
        self.random = random
        self.vocabulary = vocabulary
        self.schema = schema or InventedTables(random)
        self.palette = list(self.schema.types) or self._palette()
        self.tables: tuple[str, ...] = ("t",)
        self.nondeterminism = vocabulary.nondeterminism * (0.25 if "Rand" in vocabulary.weights else 0.05)
        """How often a leaf is nondeterministic. Zero where Spark allows no such thing."""
        self.inputs: Sequence[Term] | None = None
        """The columns in scope, where they are those of a subquery and not of the tables."""
        self._max_depth, self._operators_left = max_depth, max_size
        self._written: dict[DataType, list[Term]] = defaultdict(list)
        self._names = (name for n in count(1) if (name := f"r{n}") not in self.schema.names)

    def _palette(self) -> list[DataType]:
        vocabulary = self.vocabulary
        if len(named := vocabulary.favoured_types) > 1 and self.chance(0.4):
            # A rule that names several types may need them together.
            return self.random.sample(named, min(len(named), 3))
        palette = self.random.choices(vocabulary.types, k=self.pick((1, 2, 2, 3)))
        if vocabulary.focus:
            taken = {type for form in self.pick(vocabulary.focus) for type in form.args}
            palette[0] = self.pick([type for type in vocabulary.types if type in taken] or [BOOLEAN])
        return palette

    def pick(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        picked: T = self.random.choices(options, weights)[0]
        return picked

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def uses(self, clause: str, probability: float) -> bool:
        return clause in self.vocabulary.clauses and self.chance(probability)

    def type(self, *, comparable: bool = False) -> DataType:
        return self.pick([type for type in self.palette if type.is_comparable or not comparable] or [INT])

    @contextmanager
    def reading(
        self, *tables: str, deterministic: bool = False, inputs: Sequence[Term] | None = None
    ) -> Iterator[None]:
        outer = self.tables, self.nondeterminism, self.inputs, self._written
        self.tables, self.nondeterminism, self.inputs = tables, 0 if deterministic else self.nondeterminism, inputs
        if inputs is not None or outer[2] is not None:
            self._written = defaultdict(list)
        yield
        self.tables, self.nondeterminism, self.inputs, self._written = outer

    def scan(self, table: str) -> Scan:
        return self.schema.scan(table)

    def has_column(self, type: DataType) -> bool:
        if self.inputs is not None:
            return any(term.type == type for term in self.inputs)
        return any(self.schema.has(table, type) for table in self.tables)

    def column(self, type: DataType, table: str | None = None) -> Term:
        """A constant, where there is no column of the type."""
        if self.inputs is not None:
            matching = [term for term in self.inputs if term.type == type]
            return self.pick(matching) if matching else self.literal(type)
        holders = [name for name in ([table] if table else self.tables) if self.schema.has(name, type)]
        if not holders:
            return self.literal(type)
        return self.schema.column(self.pick(holders) if len(holders) > 1 else holders[0], type)

    def key(self, table: str | None = None) -> Term:
        """A column to join or to group on."""
        return self.column(self.schema.key_type, table)

    def literal(self, type: DataType, *, nulls: float = 0.07) -> Term:
        plain, odd = plain_values(type), odd_values(type)
        if not self.vocabulary.nulls:
            nulls, odd = 0, () if type.parts else odd
        near = values_near(self.vocabulary.constants, type)
        # Most rules are about the first few: zero, one and the empty string.
        groups = ((plain[:3], 0.3), (plain, 0.45), (near, 0.54), (odd, 0.25), ((None,), nulls * (1.6 if near else 1)))
        weighted: list[tuple[Value, float]] = [
            (v, share / len(group)) for group, share in groups for v in group if share
        ]
        return constant(self.pick(*zip(*weighted, strict=True)), type)

    def nondeterministic(self, type: DataType) -> Term:
        """A nondeterministic term, or a column where there can be none."""
        if not self.nondeterminism or type not in _NONDETERMINISTIC_CALLS:
            return self.column(type)
        call = self.pick(_NONDETERMINISTIC_CALLS[type]).format(seed=self.random.randint(1, 9))
        return Term(call, type, is_nondeterministic_call=True)

    def leaf(self, type: DataType) -> Term:
        if self.chance(self.nondeterminism):
            return self.nondeterministic(type)
        return self.literal(type) if self.chance(0.25) else self.column(type)

    def keep(self, term: Term) -> Term:
        self._written[term.type].append(term)
        return term

    def term(self, type: DataType, depth: int, *, constants: float = 0) -> Term:
        """`constants` is the chance of one, beyond that of any other leaf."""
        return self.random.part(lambda: self._term(type, int(min(depth, self._max_depth)), constants))

    def _term(self, type: DataType, depth: int, constants: float) -> Term:
        earlier = self._earlier(type, depth)
        repeat = 0.2 * bool(earlier)
        grows = depth > 0 and self._operators_left > 0
        leaf = (1 - repeat) * (0.1 if grows else 1)
        shares = [leaf * 0.75, leaf * 0.25, repeat, leaf * self.nondeterminism, 1 - repeat - leaf]
        shares = [
            share * (1 - constants) + constants * (kind == "constant")
            for kind, share in zip(_KINDS, shares, strict=True)
        ]
        match self.pick(_KINDS, shares):
            case "constant":
                return self.keep(self.literal(type))
            case "repeat":
                repeated = self.pick(earlier)
                self._operators_left -= repeated.size
                return repeated
            case "nondeterministic":
                return self.keep(self.nondeterministic(type))
            case "operator" if grows and (form := self.form(type)):
                return self.keep(self.apply(form, depth))
        return self.keep(self.column(type))

    def _earlier(self, type: DataType, depth: int) -> list[Term]:
        is_bounded = self._max_depth < math.inf
        return [
            term
            for term in self._written[type]
            if term.tables <= set(self.tables) and (self.nondeterminism or not term.is_nondeterministic)
            if term.size <= self._operators_left and not (is_bounded and term.depth > depth)
        ]

    def form(self, type: DataType) -> Form | None:
        """Mostly one that keeps to the palette.

        The operator is first drawn from those of all types. So a subtree keeps it when shrinking moves that to a
        place of another type.
        """
        vocabulary = self.vocabulary
        if not (operators := vocabulary.by_result.get(type)):
            return None
        for attempt in range(2 * _ATTEMPTS):
            if attempt < _ATTEMPTS:
                [op] = self.random.choices(vocabulary.operators, cum_weights=vocabulary.cumulative_shares)
            else:
                op = self.pick(list(operators), [vocabulary.shares[op] for op in operators])
            forms = operators.get(op, [])
            fitting = [f for f in forms if all(arg in self.palette or arg in (type, BOOLEAN) for arg in f.args)]
            if fitting or (forms and not self.chance(1 - 0.25 * vocabulary.weight([op]))):
                return self.pick(fitting or forms)
        return None

    def apply(self, form: Form, depth: int) -> Term:
        """Rules look for a constant beside something that is not one, so that is the likeliest shape."""
        self._operators_left -= 1
        count = len(form.args)
        main = self.pick(range(count), [0.7 * (i == 0) + 0.3 / count for i in range(count)]) if count > 1 else 0
        args = [
            self.term(type, depth - 1) if i == main else self.term(type, depth - 1 - self.chance(0.4), constants=0.5)
            for i, type in enumerate(form.args)
        ]
        if count > 1 and self.chance(0.15):
            first, second = self.random.sample(range(count), 2)
            if args[first].type == args[second].type and args[first].size - args[second].size <= self._operators_left:
                self._operators_left -= args[first].size - args[second].size
                args[second] = args[first]
        return compose(form.template, form.result, *args)

    def interesting(self, depth: int) -> Term:
        """A term of any type, mostly with a favoured operator at its root."""
        if not self.vocabulary.focus or self.chance(0.2):
            return self.varying(self.pick((BOOLEAN, self.type(), self.type())), depth)
        forms = self.pick(self.vocabulary.focus)
        fitting = [form for form in forms if all(arg in self.palette or arg == BOOLEAN for arg in form.args)]
        closest = [form for form in fitting if self.palette[0] in form.args and self.chance(0.7)]
        closest = [form for form in closest if form.result in self.palette and self.chance(0.7)] or closest
        return self.keep(self.apply(self.pick(closest or fitting or forms), max(depth, 1)))

    def raising(self, type: DataType) -> Term:
        """A term that raises on some rows."""
        return compose("IF({0} > 1, {1}, {2})", type, self.hazard()[0], self.leaf(type), self.leaf(type))

    def fresh_name(self) -> str:
        return next(self._names)

    def varying(self, type: DataType, depth: int) -> Term:
        """A term that the optimizer cannot fold away."""
        term = self.term(type, depth)
        return term if term.tables or self.inputs is not None or not self.has_column(type) else self.column(type)

    def comparison(self, term: Term) -> Term:
        """A test of `term`."""
        if not term.type.is_comparable or self.chance(0.1):
            return compose(self.pick(("({0} IS NULL)", "({0} IS NOT NULL)")), BOOLEAN, term)
        other = self.column(term.type) if self.chance(0.3) else self.literal(term.type, nulls=0.02)
        symbol = self.pick(("=", "=", "<", ">", "<=", ">=", "<>"))
        return compose(f"({{0}} {symbol} {{1}})", BOOLEAN, term, other)

    def hazard(self) -> tuple[Term, Term]:
        """An integer that raises under ANSI on some rows, and a test that is true on just those."""
        column = self.column(INT)
        template, unsafe = self.pick(
            (
                ("(6 % {0})", "({0} = 0)"),
                ("CAST(6 DIV {0} AS INT)", "({0} = 0)"),
                ("CAST(6 / {0} AS INT)", "({0} = 0)"),
                ("({0} + 2147483647)", "({0} > 0)"),
            )
        )
        return self.keep(compose(template, INT, column)), compose(unsafe, BOOLEAN, column)
