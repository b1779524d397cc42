"""Real SQL to put in a hole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product
from typing import TypeAlias

from verifier.inputs.holes import Guard, Guards, Hole, Property
from verifier.ir.case import Column, Database
from verifier.ir.trees import HOLE
from verifier.ir.types import BOOLEAN, DOUBLE, INT, DataType, quoted
from verifier.ir.values import Value, to_sql
from verifier.smt.encode.order import is_identity
from verifier.strategies.edges import odd_values, plain_values

_MOST_FOR_A_HOLE, _MOST_LISTED = 4, 4096
_COIN = "rand({seed}) < 0.5D"
_RAISING = {BOOLEAN: "(6 / {} > 1)", DOUBLE: "(6 / {})", INT: "CAST(6 / {} AS INT)"}
_NONDETERMINISTIC = {BOOLEAN: f"({_COIN})", DOUBLE: "rand({seed})", INT: "CAST(rand({seed}) * 3 AS INT)"}


@dataclass(frozen=True)
class Filling:
    template: str
    """With `{0}`, `{1}`... for the hole's arguments, and `{seed}`."""
    columns: tuple[Column, ...] = ()
    """Those that it adds to the law's table."""
    alternatives: tuple[str, ...] = ()
    """What a nondeterministic one may come to. The law's conditions must hold of each."""


Fillings: TypeAlias = Mapping[str, Filling]


@dataclass(frozen=True)
class _Behaviour:
    raises: bool
    is_nondeterministic: bool


@dataclass(frozen=True)
class Site:
    """A hole at one instance of its law."""

    hole: Hole
    type: DataType
    arguments: tuple[DataType, ...]
    column: str | None
    """The name for a column that stands for it, if one can."""
    is_conditioned: bool

    def is_constant(self, guards: Guards) -> bool:
        return Guard(Property.FOLDABLE, self.hole.name) in guards

    def is_column(self, guards: Guards) -> bool:
        return self.column is not None and not self.is_constant(guards)

    def reads_rows(self, guards: Guards) -> bool:
        return bool(self.column or self.arguments) and not self.is_constant(guards)


def choices(
    sites: Mapping[str, Site], guards: Guards, broken: Guards, witnesses: Sequence[Database], *, general: bool = False
) -> Iterator[Fillings]:
    """Ways to fill all holes that obey the `guards`, and raise or vary just where a guard is `broken`.

    The plainest two come first, then what the solver had in mind, then the others. With `general`, a hole that a
    column can stand for gets only the filling that can do all that the hole can.
    """
    options = {name: _candidates(site, guards, broken) for name, site in sites.items()}
    options |= {name: options[name][-1:] for name, site in sites.items() if general and site.is_column(guards)}
    positions = product(*(range(min(len(found), _MOST_FOR_A_HOLE)) for found in options.values()))
    plainest = sorted(islice(positions, _MOST_LISTED), key=sum)
    listed = [{name: options[name][i] for name, i in zip(options, chosen, strict=True)} for chosen in plainest]
    yield from listed[:2]
    for witness in witnesses[:2]:
        solved = {name: options[name][-1 if site.is_column(guards) else 0] for name, site in sites.items()}
        for name, site in sites.items():
            if not site.is_column(guards) and Guard(Property.DETERMINISTIC, name) not in broken:
                solved[name] = _as_in_witness(site, guards, witness) or solved[name]
        if solved not in listed[:2]:
            yield solved
    yield from listed[2:]


def _candidates(site: Site, guards: Guards, broken: Guards) -> list[Filling]:
    """The plainest come first, and the last of a column's is the most general."""
    behaviour = _Behaviour(
        *(Guard(p, site.hole.name) in broken for p in (Property.NEVER_RAISES, Property.DETERMINISTIC))
    )
    nullable = Guard(Property.NOT_NULL, site.hole.name) not in guards
    if site.is_constant(guards):
        constants = _constants(site, nullable=nullable)
        return [Filling(_failing(constants[0]))] if behaviour.raises else list(map(Filling, constants))
    if site.column is not None:
        return _of_columns(site, site.column, behaviour, nullable=nullable)
    return _of_arguments(site, behaviour, nullable=nullable)


def _constant(value: Value, site: Site) -> str:
    """In a query, a bare integer would be a position in GROUP BY and ORDER BY."""
    sql = _literal(value, site.type)
    if site.type == INT and value is not None and site.column is None:
        return f"CAST({sql} AS INT)"
    return f"({sql})" if sql[0] == "-" else sql


def _literal(value: Value, type: DataType) -> str:
    return braced(to_sql(value, type))


def braced(sql: str) -> str:
    return sql.replace("{", "{{").replace("}", "}}")


def _constants(site: Site, *, nullable: bool) -> list[str]:
    first, *others = plain_values(site.type)
    values = (*others[:1], first, *[None] * nullable, *odd_values(site.type)[:2], *others[1:])
    return [_constant(value, site) for value in values]


def _failing(constant: str) -> str:
    """Unlike `raise_error`, it is foldable. It raises in both ANSI modes."""
    return f"element_at(array({constant}), 0)"


def _raising_if(test: str, site: Site, otherwise: str) -> str:
    return f"IF({test}, raise_error('{site.hole.name}'), {otherwise})"


def _of_columns(site: Site, name: str, behaviour: _Behaviour, *, nullable: bool) -> list[Filling]:
    own = Column(name, site.type, nullable)
    general, familiar = Filling(quoted(name), (own,)), []
    if behaviour.is_nondeterministic:
        other = replace(own, name=f"{name}_2")
        either = quoted(name), quoted(other.name)
        general = Filling(f"IF({_COIN}, {either[0]}, {either[1]})", (own, other), either)
        familiar = [Filling(_NONDETERMINISTIC[site.type])] if site.type in _NONDETERMINISTIC else []
    if behaviour.raises:
        flag, divisor = Column(f"{name}_raises", BOOLEAN, nullable=False), Column(f"{name}_n", INT, nullable)
        written = (_raising_if(flag.name, site, sql) for sql in (general.template, *general.alternatives))
        general = Filling(next(written), (*general.columns, flag), tuple(written))
        # In the legacy mode, a division by zero gives NULL.
        is_usable = site.type in _RAISING and nullable and not behaviour.is_nondeterministic
        familiar = [Filling(_RAISING[site.type].format(divisor.name), (divisor,))] if is_usable else []
        familiar += [Filling(_failing(_literal(plain_values(site.type)[0], site.type)))] * (
            not behaviour.is_nondeterministic
        )
    return [*familiar * (not site.is_conditioned), general]


def _tests(arguments: Sequence[DataType]) -> list[str]:
    """Conditions on the arguments, those on several first."""
    several = [
        f"{{{i}}} {symbol} {{{i + 1}}}"
        for symbol in "=<"
        for i, type in enumerate(arguments[:-1])
        if type == arguments[i + 1] and type.is_comparable
    ]
    ordinary, null, exact = [], [], []
    for i, type in enumerate(arguments):
        value = plain_values(type)[:2][-1]
        null.append(f"{{{i}}} IS NULL")
        ordinary += [f"{{{i}}} > 0" if type.is_numeric else f"{{{i}}} = {_literal(value, type)}"] * type.is_comparable
        exact += [_is_identical(i, -0.0 if type.is_floating else value, type)] * (not is_identity(type))
    return [*several[:1], *ordinary, *exact, *null, *several[1:]]


def _is_identical(position: int, value: Value, type: DataType) -> str:
    if value is None:
        return f"{{{position}}} IS NULL"
    if is_identity(type) and type.is_comparable:
        return f"{{{position}}} = {_literal(value, type)}"
    return f"CAST({{{position}}} AS STRING) = CAST({_literal(value, type)} AS STRING)"


def _of_arguments(site: Site, behaviour: _Behaviour, *, nullable: bool) -> list[Filling]:
    tests, constants = _tests(site.arguments), _constants(site, nullable=nullable)
    one, other = (_literal(value, site.type) for value in (plain_values(site.type)[:2][-1], plain_values(site.type)[0]))
    open_ = [f"({test})" for test in tests] if site.type == BOOLEAN else []
    open_ += [f"{{{i}}}" for i, type in enumerate(site.arguments) if type == site.type]
    values = [sql if nullable else f"coalesce({sql}, {other})" for sql in open_]
    values += [f"IF({test}, {one}, {other})" for test in tests if site.type != BOOLEAN] + constants[:3]
    found = list(map(Filling, values))
    if behaviour.is_nondeterministic:
        pairs = [(one, other), *pairwise(values)]
        found = [Filling(f"IF({_COIN}, {a}, {b})", alternatives=(a, b)) for a, b in pairs]
        if site.type == BOOLEAN:
            found[0] = replace(found[0], template=_NONDETERMINISTIC[BOOLEAN])
    if behaviour.raises:
        nulls = [_is_identical(i, None, type) for i, type in enumerate(site.arguments)]
        found = [
            Filling(sql, alternatives=tuple(alternatives))
            for filling in found[:3]
            for test in [*nulls[:1], *tests[:1]] or ["true"]
            for sql, *alternatives in [[_raising_if(test, site, s) for s in (filling.template, *filling.alternatives)]]
        ]
    return found


def _as_in_witness(site: Site, guards: Guards, witness: Database) -> Filling | None:
    """A table of the values that the solver gave the hole."""
    rows = witness.get(f"{HOLE} {site.hole.name}", ())
    types = () if site.is_constant(guards) else site.arguments
    if not rows or any(len(row) != len(types) + 2 for row in rows):
        return None
    may_raise = Guard(Property.NEVER_RAISES, site.hole.name) not in guards
    typed = _constant(plain_values(site.type)[0], site)
    table: dict[str, str] = {}
    for *args, value, raises in rows:
        test = " AND ".join(_is_identical(i, *pair) for i, pair in enumerate(zip(args, types, strict=True)))
        table.setdefault(test, _failing(typed) if raises and may_raise else _constant(value, site))
    results = list(table.values())
    commonest = max(results, key=results.count)
    branches = "".join(f" WHEN {test} THEN {result}" for test, result in table.items() if result != commonest)
    return Filling(f"CASE{branches} ELSE {commonest} END" if branches else commonest)
