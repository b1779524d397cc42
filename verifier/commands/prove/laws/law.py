"""A law as it was written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice, permutations, product
from math import perm, prod
from typing import TypeAlias

from verifier.commands.prove.laws.template import Template
from verifier.commands.prove.sides import AFTER, BEFORE, naming
from verifier.errors import VerifierError
from verifier.inputs.holes import Guard, Hole, Property, read_assumptions, variables_in
from verifier.inputs.pairs import Code, Pair
from verifier.inputs.parsing.text import read_text
from verifier.inputs.program import Program
from verifier.inputs.schema import as_file

_MOST_MATCHINGS = 24

Matching: TypeAlias = Mapping[tuple[str, int], int]
"""For an occurrence of a hole in AFTER, the one in BEFORE that it is. By default, they are matched in order."""


class Law:
    def __init__(self, program: Program, pair: Pair, declared: Mapping[str, Hole]) -> None:
        """`program` substitutes variables. A hole that the law does not use is left out."""

        def template(where: str, source: str | Code) -> Template:
            with naming(where):
                if not isinstance(source, str):
                    raise VerifierError("A law is written in SQL.")
                path = as_file(source) if where in (BEFORE, AFTER) and not pair.origin else None
                return Template(program.spark, program.substituted(read_text(path) if path else source), declared)

        self.before, self.after = template(BEFORE, pair.before), template(AFTER, pair.after)
        guards, conditions = read_assumptions(pair.assume, declared)
        self.conditions = [(c.text, template(f"the assumption `{c.text}`", c.sql)) for c in conditions]
        templates = [self.before, self.after, *(template for _, template in self.conditions)]
        self.holes = {name: hole for name, hole in declared.items() if any(t.occurrences[name] for t in templates)}
        self.guards = frozenset(guard for guard in guards if guard.hole in self.holes)
        types = (type for hole in self.holes.values() for type in (hole.result, *hole.parameters))
        self.type_variables = sorted(
            set[str]().union(*map(variables_in, types), *(t.type_variables for t in templates))
        )
        self.as_predicate = pair.as_predicate
        if vague := next(
            (n for n, hole in self.holes.items() if self.has_scope(hole) and self.is_conditioned(hole)), None
        ):
            raise VerifierError(
                f"{vague} stands in a query, so a condition cannot say which rows it is about. "
                f"Give it arguments, as in `{vague}(a)`, or assume `foldable({vague})`."
            )
        if self.as_predicate and (self.before.is_query or self.after.is_query):
            raise VerifierError("--as-predicate is for expressions, and this is a query.")

    @property
    def sides(self) -> tuple[Template, Template]:
        return self.before, self.after

    def is_local(self, hole: Hole) -> bool:
        """It stands only in the law's outermost expression, so a column of its own can stand for it."""
        is_in_a_query = any(hole.name in side.under_queries or side.is_query for side in self.sides)
        return not hole.parameters and not is_in_a_query

    def has_scope(self, hole: Hole) -> bool:
        """It stands in a query, and may read the columns there."""
        return not (hole.parameters or self.is_local(hole) or Guard(Property.FOLDABLE, hole.name) in self.guards)

    def is_conditioned(self, hole: Hole) -> bool:
        return any(template.occurrences[hole.name] for _, template in self.conditions)

    def matchings(self, holes: Iterable[str]) -> tuple[list[Matching], bool]:
        """The ways to match these nondeterministic holes, and whether those are all.

        No two occurrences are matched with one: each copy of a seeded call has a stream of its own.
        """
        counts = {name: (self.before.occurrences[name], self.after.occurrences[name]) for name in holes}
        ways = [
            [
                {(name, i): source for i, source in enumerate(sources, 1)}
                for sources in islice(permutations(range(1, max(old, new) + 1), new), _MOST_MATCHINGS)
            ]
            for name, (old, new) in counts.items()
        ]
        found = [{k: v for way in chosen for k, v in way.items()} for chosen in islice(product(*ways), _MOST_MATCHINGS)]
        return list(found), prod(perm(max(old, new), new) for old, new in counts.values()) <= _MOST_MATCHINGS
