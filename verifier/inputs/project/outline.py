"""What one SQL file writes and reads, as Spark's parser has it. Nothing is analyzed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from verifier.errors import VerifierError
from verifier.inputs.binding import tables_named
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, folded, name_of
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.text import JINJA, has_jinja
from verifier.inputs.reader import Reader
from verifier.spark.session import Setup, Spark

DDL = (st.CreateTable, st.CreateTableLike, st.Alter, st.Use, st.Harmless)
SETUP = (*DDL, st.Set, st.Reset, st.CreateFunction)
_OF_THE_SESSION = (st.Set, st.Reset, st.Cache, st.DeclareVariables, st.SetVariables, st.DropVariable)


@dataclass
class Outline:
    statements: list[st.Statement] = field(default_factory=list)
    writes: list[Name] = field(default_factory=list)
    temporary: list[Name] = field(default_factory=list)
    creates: set[Name] = field(default_factory=set)
    views: set[Name] = field(default_factory=set)
    reads: set[Name] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    results: int = 0
    """Its queries, and its writes to directories."""
    changes: set[Name] = field(default_factory=set)
    """The tables that it drops, alters or writes to. One that is not known is ()."""
    reads_anything: bool = False
    is_parsed: bool = True

    @property
    def disturbs(self) -> bool:
        return not self.changes <= self.creates

    def has_only(self, *kinds: type[st.Statement]) -> bool:
        """A table may be dropped to make room for it."""
        made = {folded(s.definition.name) for s in self.statements if isinstance(s, st.CreateTable)}
        rest = (s for s in self.statements if not (isinstance(s, st.Drop) and folded(s.name) in made))
        return self.is_parsed and all(isinstance(statement, kinds) for statement in rest)


class Outliner(Reader):
    def __init__(self, spark: Spark, setup: Setup, schema: Catalog) -> None:
        super().__init__(spark, setup, Catalog(variables=schema.variables, given=schema.given), exact=False)
        self._outline = Outline()

    def outline(self, text: str) -> Outline:
        outline = self._outline
        try:
            if has_jinja(as_script(text)):
                raise VerifierError(JINJA)
            for _, statement in self.statements(text):
                if isinstance(statement, VerifierError):
                    raise statement
                outline.statements.append(statement)
                self._take(statement.statement if isinstance(statement, st.CreateInPipeline) else statement)
        except VerifierError:
            # Whatever it reads has its name somewhere in it, unless that is computed.
            outline.reads |= {(word.lower(),) for word in re.findall(r"\w+", text)}
            outline.reads_anything = bool(re.search(r"(?i)\bidentifier\b|\$\{|\{\{|\bexecute\b", text))
            outline.is_parsed = False
            outline.changes.add(())
        return outline

    def syntax(self, sql: str) -> Syntax:
        syntax = super().syntax(sql)
        self._outline.reads.update(self.catalog.key(name) for name in tables_named(syntax))
        functions = (span for span in syntax.spans if span.rule == "functionName")
        self._outline.calls.update(name_of(syntax.text(span))[-1].lower() for span in functions)
        return syntax

    def _take(self, statement: st.Statement) -> None:
        outline, key = self._outline, self.catalog.key
        match statement:
            case st.Select() | st.Insert(name=None):
                outline.results += 1
            case st.CreateView(name, temporary=True):
                outline.temporary.append(folded(name))
                outline.creates.add(key(name))
                outline.views.add(folded(name))
            case st.CreateTable(definition) | st.CreateTableAs(definition):
                outline.creates.add(key(definition.name))
            case st.CreateView(name):
                outline.creates.add(key(name))
                outline.views.add(key(name))
            case st.Drop(name):
                outline.changes.add(key(name))
                outline.writes = [table for table in outline.writes if table != key(name)]
            case st.Use() | st.CreateWidget():
                self.define(statement)
            case st.Set(name, value):
                self.set(name, value)
            case st.Insert(changed) | st.Truncate(changed) | st.ChangeRows(name=changed) | st.Alter(changed) if changed:
                outline.changes.add(key(changed))
            case _ if not isinstance(statement, (*SETUP, *_OF_THE_SESSION)):
                outline.changes.add(())
                outline.reads_anything |= isinstance(statement, st.Other) and statement.has_query
        if (target := st.target_of(statement)) and not (isinstance(statement, st.CreateView) and statement.temporary):
            outline.writes.append(key(target))
