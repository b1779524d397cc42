"""A law at one instance, with something in its holes, as a task for the prover."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

from verifier.commands.prove.assumptions import assuming
from verifier.commands.prove.laws.fillings import Filling
from verifier.commands.prove.laws.instances import Instance
from verifier.commands.prove.laws.law import Law
from verifier.commands.prove.laws.template import Fill, Template
from verifier.commands.prove.matching import Match
from verifier.commands.prove.runs import SETUP
from verifier.commands.prove.sides import AFTER, BEFORE, naming
from verifier.commands.prove.task import Task, task_of
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.holes import Condition, Hole, with_types
from verifier.inputs.parsing.names import Name, unquoted
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.program import Program
from verifier.inputs.schema import DEFAULT_TABLE
from verifier.ir.case import Column
from verifier.ir.types import BIGINT, DataType, quoted
from verifier.spark.errors import RejectedError
from verifier.spark.session import Setup, Spark

WITH_HOLES = replace(SETUP, rules=("org.apache.spark.sql.catalyst.verifier.VerifierHole",))
_MOST_OUTCOMES = 256

Numbering = Callable[[str, Hole, int], int]
"""The `{seed}` for a side, a hole and the number of its occurrence."""


class Poser:
    def __init__(self, spark: Spark, law: Law, schema: Catalog) -> None:
        """`schema` has the user's settings, but no ANSI mode."""
        self.spark, self.law, self._schema = spark, law, schema
        self._host = self._host_table()
        self._taken = {c.name.lower() for table in schema.inputs.values() for c in table.definition.columns}
        if clash := next((name for name in law.holes if name in self._taken), None):
            raise VerifierError(f"{clash} is both a hole and a column of the schema. Rename the hole.")
        self.row_number = Column(self.fresh("row_number_1"), BIGINT)
        """To the prover, a local hole is any function of this."""
        self.scopes: dict[str, Sequence[str]] = {}
        """For each hole in a query that has no arguments: the columns that it may read."""
        self._parsed_type = cache(self._parse_type)

    def _host_table(self) -> Name | None:
        """The table in which expressions find most of their columns."""
        templates = (*self.law.sides, *(template for _, template in self.law.conditions))
        named = {unquoted(name).lower() for template in templates for name in template.names}
        counts = {
            key: sum(column.name.lower() in named for column in table.definition.columns)
            for key, table in self._schema.inputs.items()
        }
        best = max(counts, key=counts.__getitem__, default=None)
        return best if best and counts[best] else None

    def fresh(self, name: str) -> str:
        """No column of the schema, and no other hole, has this name or one that is made from it."""
        others = self._taken | (self.law.holes.keys() - {name})
        while any(other == name or other.startswith(f"{name}_") for other in others):
            name += "0"
        return name

    def type(self, text: str, instance: Instance) -> DataType:
        return self._parsed_type(with_types(text, dict(instance.types)))

    def _parse_type(self, text: str) -> DataType:
        try:
            [column] = self.spark.columns(f"c {text}", Setup(self._schema.effective_settings))
        except RejectedError as error:
            raise VerifierError(f"In the holes: {text} is not a type. {str(error).splitlines()[0]}") from error
        if column.declared:
            raise VerifierError(f"In the holes: Only a table's column has the type {text}. An expression is a STRING.")
        if not column.nullable:
            raise VerifierError("In the holes: say NOT NULL with an assumption, as `not_null(x)`.")
        return column.type

    def task(
        self,
        instance: Instance,
        fillings: Mapping[str, Filling],
        numbering: Numbering,
        setup: Setup = SETUP,
        *,
        with_conditions: bool = True,
    ) -> Task:
        catalog = self._schema.beneath(instance.mode)
        source = self._with_columns(catalog, [c for filling in fillings.values() for c in filling.columns])
        programs = []
        for side, template in zip((BEFORE, AFTER), self.law.sides, strict=True):
            fill = self._fill(instance, fillings, side, numbering)
            sql = template.filled(fill, dict(instance.types))
            if not template.is_query:
                sql = (
                    f"SELECT 'kept' FROM {source} WHERE {sql}"
                    if self.law.as_predicate
                    else f"SELECT {sql} FROM {source}"
                )
            programs.append(program := Program(self.spark, Setup(), catalog.copy()))
            with naming(side):
                program.queries.append(program.output(program.bound(sql)))
        before, after = programs
        task = task_of(Match("the law", before.queries[0], after.queries[0]), before, after, catalog.effective_settings)
        conditions = [
            Condition(sql, text)
            for text, template in self.law.conditions * with_conditions
            for sql in self._each_outcome(template, instance, fillings)
        ]
        return assuming(self.spark, setup, task, catalog, conditions)

    def _with_columns(self, catalog: Catalog, columns: Sequence[Column]) -> str:
        """Adds them to the table that expressions read, and gives its name."""
        columns = list(dict.fromkeys(columns))
        if self._host is not None:
            table = catalog.inputs[self._host]
            definition = replace(table.definition, columns=(*table.definition.columns, *columns))
            catalog.relations[self._host] = replace(table, definition=definition)
            return ".".join(map(quoted, definition.name))
        name = DEFAULT_TABLE
        while name in catalog.scratch_names or any(key[-1] == name for key in catalog.relations):
            name += "0"
        if not all(side.is_query for side in self.law.sides):
            catalog.declare(TableDefinition((name,), tuple(columns) or (self.row_number,)))
        return name

    def _fill(self, instance: Instance, fillings: Mapping[str, Filling], side: str, numbering: Numbering) -> Fill:
        def fill(hole: Hole, occurrence: int, args: Sequence[str]) -> str:
            seed = numbering(side, hole, occurrence)
            return fillings[hole.name].template.format(*self._arguments(instance, hole, args), seed=seed)

        return fill

    def _arguments(self, instance: Instance, hole: Hole, args: Sequence[str]) -> Sequence[str]:
        typed = [
            f"CAST(NULL AS {self.type(type, instance).sql})" if arg.upper() == "NULL" else _enclosed(arg)
            for arg, type in zip(args, hole.parameters, strict=True)
        ]
        return typed or self.scopes.get(hole.name, ())

    def _each_outcome(self, condition: Template, instance: Instance, fillings: Mapping[str, Filling]) -> list[str]:
        """A condition holds whatever each nondeterministic hole in it comes to."""
        places = [(name, i) for name, count in condition.occurrences.items() for i in range(1, count + 1)]
        options = [fillings[name].alternatives or (fillings[name].template,) for name, _ in places]
        if prod(map(len, options)) > _MOST_OUTCOMES:
            raise VerifierError("An assumption names too many holes that may be nondeterministic. Say which are not.")

        def written(chosen: Sequence[str]) -> str:
            templates = dict(zip(places, chosen, strict=True))

            def fill(hole: Hole, occurrence: int, args: Sequence[str]) -> str:
                return templates[hole.name, occurrence].format(*self._arguments(instance, hole, args), seed=0)

            return condition.filled(fill, dict(instance.types))

        return list(map(written, product(*options)))


def _enclosed(sql: str) -> str:
    return sql if re.fullmatch(r"[A-Za-z_`][\w`.]*", sql) else f"({sql})"
