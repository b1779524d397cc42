"""Rewrites a query to read scratch tables, views and functions in place of the user's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from verifier.errors import VerifierError
from verifier.inputs import clocks
from verifier.inputs.analysis import Analyzer
from verifier.inputs.catalog import Bound, Catalog, InputTable, LazyView, Obscured, WrittenTable
from verifier.inputs.parsing.names import Name, dotted, folded, name_of
from verifier.inputs.parsing.statements import NotUnderstoodError, Use
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.values import ValueBinder
from verifier.ir.case import Settings, View, merged
from verifier.ir.types import quoted
from verifier.spark.results import ResultColumn, Span
from verifier.spark.session import Setup, Spark

_CASE_SENSITIVE = "spark.sql.caseSensitive"


class Binder:
    """With `exact`, views keep the settings that they were made under, and `DATE 'today'` is no constant."""

    def __init__(self, spark: Spark, setup: Setup, catalog: Catalog, *, exact: bool) -> None:
        self._spark, self._catalog, self._exact = spark, catalog, exact
        self.analyzer = Analyzer(spark, setup, catalog)
        self.values = ValueBinder(self.analyzer, catalog, exact=exact)
        self.calls: list[Name] = []
        """Each call of a SQL function, in order."""
        self._open_functions: list[Name] = []
        self._function_names: set[str] = set()
        self.spellings: defaultdict[Name, set[Name]] = defaultdict(set)
        """For each table or view that was read, the full names that it was read by."""
        self.targets: defaultdict[Name, set[Name]] = defaultdict(set)
        """The same for each that was written to."""
        self.reads: list[Name] = []
        """Each reading of a table or a view, in order. Reading a view reads what it reads."""
        self._open: list[Name] = []
        self._views: dict[Name, Bound] = {}

    def query(self, sql: str) -> Bound:
        return self.bind(self.analyzer.syntax(sql))

    def bind(self, syntax: Syntax, namespace: Use | None = None) -> Bound:
        return self.values.bind(self.bind_names(syntax, namespace))

    def bind_names(self, syntax: Syntax, namespace: Use | None = None) -> Bound:
        """All but variables and markers, which are known only in a whole query."""
        calls = list(self._called(syntax, namespace))
        references = list(_references(syntax))
        ctes = {_cte_name(syntax, span) for span in syntax.spans if span.rule == "namedQuery"}
        aliases = _aliases(syntax, references)
        changes = list(clocks.unfolded(syntax, self._spark.installation)) if self._exact else []
        changes += [(span, function.sql) for span, function in calls]
        sources, qualifiers = [function for _, function in calls], {}
        for relation, reference, name in references:
            if (source := self._source(name, namespace, ctes)) is None:
                continue
            if self._exact and (clause := _unknown_clause(relation)):
                raise NotUnderstoodError(f"{dotted(name)} {syntax.text(clause)} cannot be compared.")
            sources.append(source)
            alias = aliases.get(folded(name), name[-1])
            if len(name) > 1 or source.sql.lower() != quoted(name[0].lower()):
                changes.append((reference, source.sql))
                if relation.label == "TableName" and not _has_alias(relation):
                    changes += [(_after(relation), f" AS {quoted(alias)}")] * (source.sql != quoted(alias.lower()))
                    qualifiers.update({folded(name[-length:]): alias for length in range(2, len(name) + 1)})
        changes += _requalified(syntax, qualifiers)
        return Bound.over(syntax.edited(changes), *sources)

    def read(self, name: Name, namespace: Use | None = None) -> Bound | None:
        """Its `sql` is the scratch name."""
        name = self._catalog.outside_pipeline(name)
        key = self._catalog.find(name, namespace=namespace)
        if key is None:
            return None
        self.spellings[key].add(self._catalog.key(name, namespace=namespace) if key[0] else key)
        self.reads.append(key)
        relation = self._catalog.relations[key]
        if isinstance(relation, WrittenTable) and relation.unreadable:
            raise NotUnderstoodError(f"{dotted(name)} is written and read back, and {relation.unreadable}.")
        if not isinstance(relation, Obscured) and self.is_case_sensitive:
            declared = relation.statement.name if isinstance(relation, LazyView) else relation.definition.name
            if name[-1] != declared[-1]:
                raise NotUnderstoodError(f"Under {_CASE_SENSITIVE}, {name[-1]} may not be {declared[-1]}.")
        return self.read_key(key)

    @property
    def is_case_sensitive(self) -> bool:
        return dict(self._catalog.effective_settings).get(_CASE_SENSITIVE, "").lower() == "true"

    def read_key(self, key: Name) -> Bound:
        relation = self._catalog.relations[key]
        if not self._open:
            self._views.clear()
        if isinstance(relation, Obscured):
            raise NotUnderstoodError(f"{dotted(key).lstrip('.')} cannot be read: {relation.reason}.")
        if isinstance(relation, InputTable):
            return Bound(quoted(relation.scratch), (relation,))
        if isinstance(relation, WrittenTable):
            return relation.contents
        if key not in self._views:
            self._views[key] = self._lazy(key, relation)
        return self._views[key]

    def view(
        self,
        name: Name,
        query: Bound,
        settings: Settings,
        columns: tuple[str, ...] = (),
        *,
        stored: bool = False,
        repeat: int = 0,
    ) -> Bound:
        """`repeat` tells apart the times that the same query is computed and stored."""
        unnamed = View("", query.sql, columns, settings if self._exact else None, stored)
        view = replace(unnamed, name=self._catalog.scratch_names.of((folded(name), unnamed, repeat), name))
        return Bound.over(quoted(view.name), query, Bound("", views=(view,)))

    def columns(self, query: Bound, settings: Settings | None = None) -> list[ResultColumn]:
        """Raises RejectedError if Spark does not take the query."""
        return self.analyzer.columns(query, settings)

    def function(self, key: Name) -> Bound:
        """Its `sql` is the scratch name."""
        function, name = self._catalog.sql_functions[key], dotted(key).lstrip(".")
        if isinstance(function, str):
            raise NotUnderstoodError(f"It calls {name}, and {function}.")
        if key in self._open_functions:
            raise VerifierError(f"The function {name} calls itself.")
        self._open_functions.append(key)
        try:
            body = self.bind_names(function.syntax, function.namespace)
        finally:
            self._open_functions.pop()
        statement, settings = function.statement, merged(self._catalog.defaults, function.settings)
        if body != function.as_made and not re.match(r"RETURNS (?!TABLE(?! \())", statement.returns):
            raise NotUnderstoodError(f"What {name} reads has changed since it was made. Give its type after RETURNS.")
        unnamed = View("", body.sql, (), settings if self._exact else None, signature=statement.signature)
        scratch = self._catalog.scratch_names.of((key, unnamed), key[-1:], key[-1:] * function.is_built_in)
        self._function_names.add(scratch)
        sql = body.sql if scratch == key[-1] else _with_own_name(self.analyzer.syntax(body.sql), key[-1], scratch)
        return Bound.over(quoted(scratch), body, Bound("", views=(replace(unnamed, name=scratch, query=sql),)))

    def _source(self, name: Name, namespace: Use | None, ctes: set[str]) -> Bound | None:
        source = self.read(name, namespace)
        if source is None and len(name) == 1 and name[0].lower() in self._catalog.scratch_names:
            raise VerifierError(f"There is no table or view {name[0]} here.")
        if source is None or name_of(source.sql)[0] not in ctes or folded(name) == name_of(source.sql):
            return source
        # A CTE of the same name would hide it.
        view = View(self._catalog.scratch_names.of(source.sql, name, ctes), f"SELECT * FROM {source.sql}")
        return Bound.over(quoted(view.name), source, Bound("", views=(view,)))

    def _lazy(self, key: Name, view: LazyView) -> Bound:
        name = view.statement.name
        if key in self._open:
            raise VerifierError(f"The view {dotted(name)} reads itself.")
        self._open.append(key)
        try:
            query = self.bind(view.syntax, view.namespace)
        finally:
            self._open.pop()
        settings = merged(self._catalog.defaults, view.settings)
        if query != view.as_made and self.columns(query, settings) != self.columns(view.as_made, settings):
            raise NotUnderstoodError(f"The columns under the view {dotted(name)} have changed since it was made.")
        return self.view(name, query, settings, view.statement.columns, stored=view.statement.cached and self._exact)

    def _called(self, syntax: Syntax, namespace: Use | None) -> Iterator[tuple[Span, Bound]]:
        """Each name of a function that the script or the schema defines."""
        catalog = self._catalog
        for span in syntax.spans if catalog.functions or catalog.sql_functions or self._function_names else ():
            if span.rule != "functionName" or not (name := name_of(syntax.text(span))):
                continue
            if name[-1].lower() in catalog.functions:
                raise NotUnderstoodError(
                    f"It calls {name[-1].lower()}, which is not a plain SQL function, and is never run."
                )
            keys = [catalog.key(name, temporary=True)] * (len(name) == 1) + [catalog.key(name, namespace=namespace)]
            if key := next((key for key in keys if key in catalog.sql_functions), None):
                if len(name) == 1 and not isinstance(found := catalog.sql_functions[key], str) and found.is_built_in:
                    raise NotUnderstoodError(f"{name[0]} is both Spark's function and yours. Give yours another name.")
                self.calls.append(key)
                yield span, self.function(key)
            elif len(name) == 1 and name[0].lower() in self._function_names:
                raise VerifierError(f"There is no function {name[0]} here.")


def _with_own_name(body: Syntax, old: str, new: str) -> str:
    """A function's body may call its parameter `f.x`."""
    changes = _requalified(body, {(old,): new})
    relations = (span for span in body.spans if span.rule in ("tableAlias", "identifierReference", "namedQuery"))
    is_also_a_table = any(old in folded(name_of(body.text(span)))[:2] for span in relations)
    if changes and (is_also_a_table or any(folded(name) == (old,) for name in _bare_names(body))):
        raise NotUnderstoodError(f"In the function {old}, something else has that name too. Rename it.")
    return body.edited(changes)


def _bare_names(syntax: Syntax) -> Iterator[Name]:
    qualifiers = {span for span, _ in _qualifiers(syntax)}
    columns = (span for span in syntax.spans if span.label == "ColumnReference" and span not in qualifiers)
    return (name_of(syntax.text(span)) for span in columns)


def tables_named(syntax: Syntax) -> Iterator[Name]:
    """Each table or view that a statement reads, or names outside its queries, as MERGE does its source."""
    yield from (name for _, _, name in _references(syntax))
    for span in syntax.all("query", "identifierReference"):
        yield from [name_of(syntax.text(span))] * (span.rule != "query")


def _cte_name(syntax: Syntax, definition: Span) -> str:
    return name_of(syntax.text(definition.children[0]))[0].lower()


def _references(syntax: Syntax) -> Iterator[tuple[Span, Span, Name]]:
    """Each relation that names a table or a view, and not a CTE that is in scope."""
    pending: list[tuple[Span, frozenset[str]]] = [(syntax.root, frozenset())]
    while pending:
        span, ctes = pending.pop()
        if span.label in ("TableName", "Table"):
            reference = syntax.all("identifierReference", "multipartIdentifier", within=span)[0]
            if re.search(r"(?i)\bidentifier\s*\(", syntax.text(reference)):
                raise NotUnderstoodError("It names a table through IDENTIFIER(). Write the name out.")
            name = name_of(syntax.text(reference))
            if len(name) > 1 or name[0].lower() not in ctes:
                yield span, reference, name
        scopes = []
        for child in span.children:
            if child.rule == "ctes":
                definitions = [part for part in child.children if part.rule == "namedQuery"]
                names = [_cte_name(syntax, part) for part in definitions]
                own = syntax.text(child.children[1]).upper() == "RECURSIVE"
                scopes += [(part, ctes.union(names[: i + own])) for i, part in enumerate(definitions)]
                ctes = ctes.union(names)
            elif child.rule:
                scopes.append((child, ctes))
        pending += reversed(scopes)


def _unknown_clause(relation: Span) -> Span | None:
    """Such as options, which a real table would obey and a scratch table does not."""
    after_name = [child for child in relation.children if child.rule][1:]
    return next((child for child in after_name if child.rule not in ("sample", "tableAlias")), None)


def _has_alias(relation: Span) -> bool:
    return any(child.rule == "tableAlias" for child in relation.children)


def _after(span: Span) -> Span:
    return replace(span, start=span.end)


def _qualifiers(syntax: Syntax) -> Iterator[tuple[Span, Name]]:
    """What stands before the dot of each `a.b` or `a.*`."""
    for span in syntax.spans:
        if span.label in ("Dereference", "Star") and len(span.children) > 2 and span.children[0].rule:
            base = span.children[0]
            if all(part.label != "Subscript" and syntax.text(part) != "(" for part in base.walk()):
                yield base, folded(name_of(syntax.text(base)))


def _aliases(syntax: Syntax, references: list[tuple[Span, Span, Name]]) -> dict[Name, str]:
    """For tables whose last part does not tell them apart, as in `old.users.id = new.users.id`."""
    names = {folded(name) for relation, _, name in references if not _has_alias(relation)}
    used = {qualifier for _, qualifier in _qualifiers(syntax)} if any(len(name) > 1 for name in names) else set()
    others = [
        name_of(syntax.text(part))[0].lower()
        for span in (syntax.spans if used else ())
        if span.rule in ("tableAlias", "namedQuery")
        for part in [next(child for child in span.children if child.rule)]
    ]
    lasts = [*others, *(name[-1] for name in names)]
    clashing = {
        name
        for name in names
        if lasts.count(name[-1]) > 1 and any(name[-length:] in used for length in range(2, len(name) + 1))
    }
    if name := next((name for name in clashing if name[-1:] in used), None):
        raise NotUnderstoodError(f"Two tables go by {name[-1]} here. Give {dotted(name)} an alias.")
    return {name: dotted(name) for name in clashing}


def _requalified(syntax: Syntax, aliases: dict[Name, str]) -> list[tuple[Span, str]]:
    return [(span, quoted(aliases[name])) for span, name in _qualifiers(syntax) if name in aliases] if aliases else []
