"""Rewrites a query to read each variable and parameter marker from a table, so that it may have any value."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from verifier.errors import VerifierError
from verifier.inputs.analysis import Analyzer
from verifier.inputs.catalog import Bound, Catalog, InputTable, Unknown, Variable
from verifier.inputs.parsing.markers import remedy, with_brackets
from verifier.inputs.parsing.names import Name, folded, name_of
from verifier.inputs.parsing.statements import NotUnderstoodError
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import TableDefinition
from verifier.ir.trees import Expr
from verifier.ir.types import BOOLEAN, DATE, DOUBLE, INT, STRING, TIMESTAMP, DataType, quoted
from verifier.ir.values import to_sql, zero
from verifier.spark.errors import RefusedError, RejectedError
from verifier.spark.results import Span

QUALIFIERS: tuple[Name, ...] = ((), ("session",), ("system", "session"))
"""Those that a variable's name may have."""
_CANDIDATES = (INT, STRING, DATE, TIMESTAMP, BOOLEAN, DOUBLE)
_ARITHMETIC = ("Add", "Subtract", "Multiply", "Divide", "IntegralDivide", "Remainder", "Pmod")
_WHOLE = ("tinyint", "smallint", "int", "bigint")
_ABOUT_NAMES = ("UNRESOLVED_", "AMBIGUOUS_", "TABLE_OR_VIEW_NOT_FOUND")


def any_value(catalog: Catalog, label: str, type: DataType, version: Hashable = 0) -> Unknown:
    """The greatest of any rows is any value, and NULL where there are none. Reading it cannot raise."""
    column = re.sub(r"\W", "_", label.lstrip(":").replace("?", "p"), flags=re.ASCII).lower()
    name = f"{'parameter' if label[0] in ':?' else 'variable'}_{column}"
    scratch = catalog.scratch_names.of((label, type, version), (name,))
    table = InputTable(scratch, TableDefinition((scratch,)).with_column(column, type))
    sql = f"(SELECT max({quoted(column)}) FROM {quoted(scratch)})"
    return Unknown(label, type, Bound(sql, (table,)))


class ValueBinder:
    """Unless it is `exact`, a variable that stands where Spark needs a constant has only the script's value."""

    def __init__(self, analyzer: Analyzer, catalog: Catalog, *, exact: bool) -> None:
        self._analyzer, self._catalog, self._exact = analyzer, catalog, exact
        self.reads: list[Unknown | Variable] = []
        self.notes: list[str] = []

    def may_be_in(self, sql: str) -> bool:
        names = (*self._catalog.declared_variables, *self._catalog.markers)
        return any(name.lower().replace("`", "``") in sql.lower() for name in names)

    def bind(self, query: Bound) -> Bound:
        if not self.may_be_in(query.sql):
            return query
        syntax = self._analyzer.syntax(query.sql)
        names = dict(_names(syntax))
        markers = {span: name[0] for span, name in names.items() if not name[1:] and name[0] in self._catalog.markers}
        variables = {span: found for span, name in names.items() if (found := self._variable(name))}
        if not markers and not variables:
            return query
        if variables:
            variables = self._resolved(query, syntax, markers, variables)
        known = dict(_named(syntax, span, variable.read) for span, variable in variables.items())
        try:
            self._infer(query, syntax, markers, known)
            unknowns = {span: unknown for span, name in markers.items() if (unknown := self._catalog.markers[name])}
            bound = _edited(query, syntax, known | {span: unknown.read for span, unknown in unknowns.items()})
            self._analyzer.columns(bound)
        except RejectedError as error:
            if isinstance(error, RefusedError) or (error.failure.name.startswith(_ABOUT_NAMES) and not known):
                raise
            return self._with_constants(query, syntax, list(markers.values()), variables, error)
        reads: list[Unknown | Variable] = [*variables.values(), *unknowns.values()]
        _check_ctes(syntax, [read.read for read in reads])
        if self._exact:
            self._check_padding(query, syntax, bound, variables, unknowns)
            self._check_digits(bound, unknowns.values())
        self.reads += reads
        return bound

    def _check_padding(
        self,
        query: Bound,
        syntax: Syntax,
        bound: Bound,
        variables: Mapping[Span, Variable],
        markers: Mapping[Span, Unknown],
    ) -> None:
        """Spark pads a constant that it compares with a CHAR column. It does not pad a subquery."""
        types = (part for table in query.tables for c in table.definition.columns for part in c.stored_type.walk())
        longest = max((type.length or 0 for type in types if type.is_padded), default=None)
        free: list[Unknown | Variable] = [
            *markers.values(),
            *(v for v in variables.values() if v.read.sql != v.constant),
        ]
        if longest is None or not free:
            return

        def pads(query: Bound) -> int:
            return sum(node.op == "StringRPad" for node in self._analyzer.tree(query).nodes())

        def are_padded(text: str) -> bool:
            def constant(type: DataType) -> Bound:
                return Bound(f"CAST({text if type.is_text else to_sql(zero(type), type)} AS {type.sql})")

            values = {span: constant(marker.type) for span, marker in markers.items()}
            values |= dict(_named(syntax, span, constant(found.type)) for span, found in variables.items())
            return pads(_edited(query, syntax, values)) > pads(bound)

        if are_padded("''") or are_padded(f"repeat('x', {longest + 1})"):
            names = dict.fromkeys(value.name for value in free)
            raise NotUnderstoodError(
                f"The padding of {' or '.join(names)} against a CHAR column is not followed for any value. "
                "Give it one with --var NAME=VALUE."
            )

    def _check_digits(self, bound: Bound, markers: Iterable[Unknown]) -> None:
        """A marker becomes a literal. In decimal arithmetic, a whole one has only as many digits as its value."""
        whole = {m.read.tables[0].scratch: m.name for m in markers if m.type.name in _WHOLE}
        for node in self._analyzer.tree(bound).nodes() if whole else ():
            casts = (arg for arg in node.args if node.op in _ARITHMETIC and arg.op == "Cast")
            for table in (_only_table(cast.args[0]) for cast in casts if cast.type.name == "decimal"):
                if name := whole.get(table):
                    raise NotUnderstoodError(
                        f"The type of decimal arithmetic on {name} depends on its number of digits. {remedy(name)} "
                        "Or put a CAST to its own type around it."
                    )

    def _variable(self, name: Name) -> Variable | None:
        return self._catalog.declared_variables.get(name[-1].lower()) if folded(name[:-1]) in QUALIFIERS else None

    def _resolved(
        self, query: Bound, syntax: Syntax, markers: Mapping[Span, str], candidates: Mapping[Span, Variable]
    ) -> dict[Span, Variable]:
        """Those that no column or alias hides. Each marker gives way to a NULL of the same length."""
        nulls = {span: Bound("NULL".ljust(span.end - span.start)) for span in markers}
        try:
            places = self._analyzer.variable_places(_edited(query, syntax, nulls), candidates.values())
        except RejectedError as error:
            if not markers or isinstance(error, RefusedError) or error.failure.name.startswith(_ABOUT_NAMES):
                raise
            raise _not_for_any_value(markers.values(), error) from error
        places |= {span.start for span in _folded(syntax)}
        # Of `session` and `session.v`, which start alike, the longer comes first.
        first = {span.start: span for span in reversed(list(candidates))}
        return {span: candidates[span] for start, span in first.items() if start in places}

    def _infer(self, query: Bound, syntax: Syntax, markers: Mapping[Span, str], known: Mapping[Span, Bound]) -> None:
        """A marker has the type to which Spark casts a NULL in its place. It keeps that for the rest of the pair."""
        catalog = self._catalog

        def probe(name: str, type: str) -> Bound:
            probes = {}
            for span, own in markers.items():
                unknown, value = catalog.markers[own], type if own == name else "VOID"
                probes[span] = unknown.read if unknown else Bound(f"(SELECT CAST(NULL AS {value}) AS {quoted(own)})")
            return _edited(query, syntax, {**known, **probes})

        def infer(name: str) -> VerifierError | None:
            try:
                catalog.markers[name] = any_value(catalog, name, self._type(name, partial(probe, name)))
            except VerifierError as error:
                return error
            return None

        # One whose NULL Spark refuses holds up the others, until it has its type.
        while pending := [name for name in dict.fromkeys(markers.values()) if catalog.markers[name] is None]:
            errors = [error for name in pending if (error := infer(name))]
            if len(errors) == len(pending):
                raise errors[0]

    def _type(self, name: str, probe: Callable[[str], Bound]) -> DataType:
        """`probe` gives the query with a NULL of some type for the marker."""
        try:
            casts, failure = self._analyzer.subquery_types(probe("VOID")), None
        except RejectedError as error:
            casts, failure = [], error
        found = [(to, is_explicit) for column, to, is_explicit in casts if column == name and to.name != "void"]
        types = {to for to, is_explicit in found if is_explicit} or {to for to, _ in found}
        # Some operators put a NULL of their own in its place, and no cast shows.
        types = types or self._with_fewest_casts({type: probe(type.sql) for type in _CANDIDATES})
        if failure and not types:
            raise failure
        return self._only_type(name, types)

    def _with_fewest_casts(self, probes: Mapping[DataType, Bound]) -> set[DataType]:
        casts = {}
        for type, probe in probes.items():
            with suppress(RejectedError):
                casts[type] = sum(
                    node.op == "Cast" for node in self._analyzer.tree(probe).nodes() if not node.is_constant
                )
        return {type for type, count in casts.items() if count == min(casts.values())}

    def _only_type(self, name: str, types: set[DataType]) -> DataType:
        if STRING in types and name[1:] in self._catalog.widgets:
            return STRING
        if len(types) > 1 and (all(type.is_numeric for type in types) or types == {DATE, TIMESTAMP}):
            nulls = ", ".join(sorted(f"CAST(NULL AS {type.sql})" for type in types))
            return self._analyzer.columns(Bound(f"SELECT coalesce({nulls})"))[0].type
        if len(types) != 1:
            cast = f"CAST({'?' if name[0] == '?' else name} AS INT)"
            raise NotUnderstoodError(
                f"The type of {name} does not follow from its use. {remedy(name)} Or say its type, as in {cast}."
            )
        return types.pop()

    def _with_constants(
        self,
        query: Bound,
        syntax: Syntax,
        markers: Sequence[str],
        variables: Mapping[Span, Variable],
        error: RejectedError,
    ) -> Bound:
        if self._exact or markers or not all(variable.constant for variable in variables.values()):
            raise _not_for_any_value([*markers, *(v.name for v in variables.values())], error) from error
        names = ", ".join(dict.fromkeys(variable.name for variable in variables.values()))
        self.notes.append(f"Spark needs a constant here, so it was checked only for the script's own value of {names}.")
        constants = dict(_named(syntax, span, Bound(v.constant)) for span, v in variables.items())
        return _edited(query, syntax, constants)


def _not_for_any_value(names: Iterable[str], error: RejectedError) -> NotUnderstoodError:
    first, *others = dict.fromkeys(names)
    which = f"one of {', '.join((first, *others))}" if others else first
    advice = "Give it a value with --var NAME=VALUE." if others else remedy(first)
    return NotUnderstoodError(
        f"It cannot be read for any value of {which}, as where Spark needs a constant. {advice} "
        f"With a subquery in its place, Spark says: {str(error).splitlines()[0]}"
    )


def _names(syntax: Syntax) -> Iterator[tuple[Span, Name]]:
    """Each expression that is only a name, longer ones first."""
    for span in syntax.spans:
        if span.label in ("ColumnReference", "Dereference"):
            base = span
            while base.label == "Dereference":
                base = base.children[0]
            if base.label == "ColumnReference" and (name := name_of(syntax.text(span))):
                yield span, name


def _folded(syntax: Syntax) -> Iterator[Span]:
    """The names that the analyzer evaluates and leaves no trace of, where no column is in scope to hide a variable."""
    if any(not span.rule and syntax.text(span).upper() == "LATERAL" for span in syntax.spans):
        return
    for span in syntax.all("InlineTable", "TableValuedFunction", "booleanExpression"):
        if span.rule != "booleanExpression" and not syntax.all("query", "Lambda", within=span):
            yield from span.walk()


def _only_table(value: Expr) -> str:
    """The one that it reads, if it is a subquery that reads one."""
    tables = [node.fields["table"] for plan in value.plans for node in plan.walk() if node.op == "Slot"]
    return tables[0] if len(tables) == 1 else ""


def _named(syntax: Syntax, span: Span, value: Bound) -> tuple[Span, Bound]:
    """A variable gives its name, as spelled there, to the column or the struct's field that it stands for alone."""
    name, span = name_of(syntax.text(span))[-1], with_brackets(syntax, span)
    is_alone = any(
        (other.start, other.end) == (span.start, span.end) for other in syntax.spans if other.rule == "namedExpression"
    )
    return span, Bound.over(f"{value.sql} AS {quoted(name)}", value) if is_alone else value


def _edited(query: Bound, syntax: Syntax, values: Mapping[Span, Bound]) -> Bound:
    return Bound.over(syntax.edited([(span, value.sql) for span, value in values.items()]), query, *values.values())


def _check_ctes(syntax: Syntax, reads: Sequence[Bound]) -> None:
    ours = {name for read in reads for name in (*(t.scratch for t in read.tables), *(v.name for v in read.views[-1:]))}
    for span in (span for span in syntax.spans if span.rule == "namedQuery"):
        if (name := name_of(syntax.text(span.children[0]))[0].lower()) in ours and name.startswith(
            ("parameter_", "variable_")
        ):
            raise NotUnderstoodError(f"The CTE {name} hides the table from which a value is read. Rename it.")
