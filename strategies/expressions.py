"""Well-typed recursive expression trees that repeat their subterms."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from random import Random
from typing import TypeVar

from strategies.terms import Term, compose, constant, reference
from strategies.values import odd_values, plain_values, values_near
from verifier.ir import types
from verifier.ir.case import Column
from verifier.ir.forms import Form
from verifier.ir.types import BIGINT, BOOLEAN, DOUBLE, INT, STRING, DataType
from verifier.ir.values import Value

T = TypeVar("T")

_NAMES = {
    BOOLEAN: "pq", INT: "abc", BIGINT: "lm", DOUBLE: "de", STRING: "sv", types.TINYINT: "yz", types.SMALLINT: "hj",
    types.FLOAT: "fg", types.DECIMALS[0]: "nk", types.DECIMALS[1]: "wx", types.DATE: ("dt", "du"),
    types.TIMESTAMP: ("ts", "tt"), types.LOWERCASE_STRING: ("cs", "ct"), types.INT_ARRAY: ("xs", "ys"),
    types.INT_MAP: ("mp",), types.PAIR: ("st", "su"), types.BINARY: ("bs", "bt"),
}  # fmt: skip
_NONDETERMINISTIC_CALLS = {
    BOOLEAN: ("(rand({seed}) < 0.5D)", "(monotonically_increasing_id() % 2 = 0)"),
    INT: ("CAST(rand({seed}) * 3 AS INT)", "CAST(monotonically_increasing_id() AS INT)"),
    BIGINT: ("monotonically_increasing_id()",),
    DOUBLE: ("rand({seed})", "randn({seed})"),
    STRING: ("CAST(monotonically_increasing_id() + 9 AS STRING)", "CAST(CAST(rand({seed}) * 3 AS INT) AS STRING)"),
}


class Vocabulary:
    """The forms and types to write with. `weights` makes an operator more or less likely than 1."""

    def __init__(
        self,
        forms: Iterable[Form],
        types: Sequence[DataType],
        *,
        weights: Mapping[str, float] | None = None,
        constants: Sequence[tuple[Value, DataType]] = (),
        favoured_types: Sequence[DataType] = (),
    ) -> None:
        self.forms = tuple(forms)
        self.favoured_types = tuple(dict.fromkeys(favoured_types))
        self.types = (*types, *self.favoured_types * (8 // max(len(self.favoured_types), 1)))
        self.weights = dict(weights or {})
        self.constants = tuple(constants)
        self.by_result: dict[DataType, dict[str, list[Form]]] = defaultdict(dict)
        for form in self.forms:
            if form.args and all(arg in self.types or arg == BOOLEAN for arg in form.args):
                self.by_result[form.result].setdefault(form.op, []).append(form)
        usable = [form for ops in self.by_result.values() for forms in ops.values() for form in forms]
        favoured = dict.fromkeys(form.op for form in usable if self.weights.get(form.op, 1) > 2)
        self.focus = [[form for form in usable if form.op == op] for op in favoured]
        """The forms of each operator that a rule is thought to look for."""


class Writer:
    """Writes the terms of one case. It keeps to a few types, so that its terms meet and repeat."""

    def __init__(self, random: Random, vocabulary: Vocabulary, *, nondeterminism: float = 0.05) -> None:
        self.random = random
        self.vocabulary = vocabulary
        self.palette = random.choices(vocabulary.types, k=random.choice((1, 2, 2, 3)))
        self.tables: tuple[str, ...] = ("t",)
        self.nondeterminism = 5 * nondeterminism if "Rand" in vocabulary.weights else nondeterminism
        """How often a leaf is nondeterministic. Zero where Spark allows no such thing."""
        self.inputs: Sequence[Term] | None = None
        """The columns in scope, where they are those of a subquery and not of the tables."""
        self._written: dict[DataType, list[Term]] = defaultdict(list)
        self._columns: dict[str, Column] = {}
        self._names = count(1)
        if focus := vocabulary.focus:
            taken = {type for form in self.pick(focus) for type in form.args}
            self.palette[0] = self.pick([type for type in vocabulary.types if type in taken] or [BOOLEAN])
        if len(named := vocabulary.favoured_types) > 1 and self.chance(0.4):
            # A rule that names several types may need them together.
            self.palette = random.sample(named, min(len(named), 3))

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def type(self) -> DataType:
        return self.pick(self.palette)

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

    def column(self, type: DataType, table: str | None = None) -> Term:
        if self.inputs is not None:
            matching = [term for term in self.inputs if term.type == type]
            return self.pick(matching) if matching else self.literal(type)
        table = table or self.pick(self.tables)
        names = _NAMES.get(type) or (f"o{zlib.crc32(type.sql.encode()) % 997}0",)
        name = names[min(self.random.randrange(len(names)), self.random.randrange(len(names)))]
        name += "" if table == "t" else str(ord(table) - ord("s"))
        return reference(table, self._columns.setdefault(name, Column(name, type, nullable=self.chance(0.88))))

    def literal(self, type: DataType, *, nulls: float = 0.07) -> Term:
        if self.chance(nulls):
            return constant(None, type)
        hinted = values_near(self.vocabulary.constants, type) if self.chance(0.35) else ()
        odd = odd_values(type) if self.chance(0.25) else ()
        plain = plain_values(type)
        # Most rules are about the first few: zero, one and the empty string.
        return constant(self.pick(hinted or odd or plain[: 3 if self.chance(0.4) else None]), type)

    def nondeterministic(self, type: DataType) -> Term:
        """A nondeterministic term, or a column where there can be none."""
        if not self.nondeterminism or type not in _NONDETERMINISTIC_CALLS:
            return self.column(type)
        return Term(
            self.pick(_NONDETERMINISTIC_CALLS[type]).format(seed=self.random.randint(1, 9)),
            type,
            is_nondeterministic_call=True,
        )

    def leaf(self, type: DataType) -> Term:
        if self.chance(self.nondeterminism):
            return self.nondeterministic(type)
        return self.column(type) if self.chance(0.75) else self.literal(type)

    def earlier(self, type: DataType) -> Term | None:
        usable = [
            t
            for t in self._written[type]
            if t.tables <= set(self.tables) and (self.nondeterminism or not t.is_nondeterministic)
        ]
        return self.pick(usable) if usable else None

    def keep(self, term: Term) -> Term:
        self._written[term.type].append(term)
        return term

    def term(self, type: DataType, depth: int) -> Term:
        if self.chance(0.2) and (repeated := self.earlier(type)):
            return repeated
        form = self.form(type) if depth > 0 and self.chance(0.9) else None
        return self.keep(self.apply(form, depth) if form else self.leaf(type))

    def form(self, type: DataType) -> Form | None:
        operators = self.vocabulary.by_result.get(type)
        if not operators:
            return None
        # The registry's hundreds of functions would crowd out the operators that most rules are about.
        weights = [
            self.vocabulary.weights.get(op, 1.0 if forms[0].modelled else 0.04) for op, forms in operators.items()
        ]
        for op in self.random.choices(list(operators), weights, k=4):
            fitting = [f for f in operators[op] if all(arg in self.palette or arg in (type, BOOLEAN) for arg in f.args)]
            if fitting:
                return self.pick(fitting)
            if self.chance(0.25 * self.vocabulary.weights.get(op, 1.0)):
                return self.pick(operators[op])
        return None

    def apply(self, form: Form, depth: int) -> Term:
        """Rules look for a constant beside something that is not one, so that is the likeliest shape."""
        main = self.random.randrange(len(form.args)) if self.chance(0.3) else 0
        args = [
            self.literal(type)
            if i != main and self.chance(0.5)
            else self.term(type, depth - 1 - (i != main and self.chance(0.4)))
            for i, type in enumerate(form.args)
        ]
        if len(args) > 1 and self.chance(0.15):
            first, second = self.random.sample(range(len(args)), 2)
            args[second] = args[first] if args[first].type == args[second].type else args[second]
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
        return f"r{next(self._names)}"

    def varying(self, type: DataType, depth: int) -> Term:
        """A term that the optimizer cannot fold away."""
        term = self.term(type, depth)
        return term if term.tables or self.inputs is not None else self.column(type)

    def comparison(self, term: Term) -> Term:
        """A test of `term`."""
        if term.type.name == "map" or self.chance(0.1):
            return compose(self.pick(("({0} IS NULL)", "({0} IS NOT NULL)")), BOOLEAN, term)
        other = self.literal(term.type, nulls=0.02) if self.chance(0.7) else self.column(term.type)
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
