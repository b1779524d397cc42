"""A folder of SQL files as a project. Spark's parser says what each file writes and reads."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.binding import tables_named
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, end_alike, folded, name_of
from verifier.inputs.parsing.syntax import Syntax
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import JINJA, has_jinja, read_text
from verifier.inputs.project.model import Form, Model, Project
from verifier.inputs.reader import Reader
from verifier.inputs.schema import read_ddl
from verifier.spark.session import Setup, Spark

_DDL = (st.CreateTable, st.CreateTableLike, st.Alter, st.Use, st.Harmless)
_DDL_OF_IT = "its DDL"
_SETUP = (*_DDL, st.Set, st.Reset, st.CreateFunction)


@dataclass
class _Outline:
    """What one file does."""

    statements: list[st.Statement] = field(default_factory=list)
    writes: list[Name] = field(default_factory=list)
    temporary: list[Name] = field(default_factory=list)
    reads: set[Name] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    reads_anything: bool = False
    is_parsed: bool = True

    @property
    def queries(self) -> int:
        return sum(isinstance(statement, st.Select) for statement in self.statements)

    def has_only(self, kinds: tuple[type[st.Statement], ...]) -> bool:
        """A table may be dropped to make room for it."""
        made = {folded(s.definition.name) for s in self.statements if isinstance(s, st.CreateTable)}
        rest = (s for s in self.statements if not (isinstance(s, st.Drop) and folded(s.name) in made))
        return self.is_parsed and all(isinstance(statement, kinds) for statement in rest)


class _Outliner(Reader):
    def __init__(self, spark: Spark, setup: Setup, variables: Mapping[str, str]) -> None:
        super().__init__(spark, setup, Catalog(variables=variables), exact=False)
        self._outline = _Outline()

    def outline(self, text: str) -> _Outline:
        outline = self._outline
        try:
            if has_jinja(text):
                raise VerifierError(JINJA)
            for _, statement in self.statements(text):
                if isinstance(statement, VerifierError):
                    raise statement
                self._take(statement)
        except VerifierError:
            # Whatever it reads has its name somewhere in it, unless that is computed.
            outline.reads |= {(word.lower(),) for word in re.findall(r"\w+", text)}
            outline.reads_anything = bool(re.search(r"(?i)\bidentifier\b|\$\{|\{\{|\bexecute\b", text))
            outline.is_parsed = False
        return outline

    def syntax(self, sql: str) -> Syntax:
        syntax = super().syntax(sql)
        self._outline.reads.update(self.catalog.key(name) for name in tables_named(syntax))
        functions = (span for span in syntax.spans if span.rule == "functionName")
        self._outline.calls.update(name_of(syntax.text(span))[-1].lower() for span in functions)
        return syntax

    def _take(self, statement: st.Statement) -> None:
        outline, key = self._outline, self.catalog.key
        outline.statements.append(statement)
        match statement:
            case st.CreateView(name, temporary=True):
                outline.temporary.append(folded(name))
            case st.Drop(name) if key(name) in outline.writes:
                outline.writes = [table for table in outline.writes if table != key(name)]
            case st.Use():
                self.define(statement)
            case st.Set(name, value):
                self.set(name, value)
            case st.Other(has_query=True):
                outline.reads_anything = True
            case _ if target := st.target_of(statement):
                outline.writes.append(key(target))


class FolderReader:
    """A file that two folders share is parsed once."""

    def __init__(self, spark: Spark, setup: Setup, schema: Catalog) -> None:
        self._spark, self._setup, self._schema = spark, setup, schema
        self._outlines: dict[str, _Outline] = {}

    def project(self, folder: Path) -> Project:
        paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".sql" and path.is_file())
        if not paths:
            raise VerifierError(f"{folder} holds no .sql file, and no manifest.json of dbt's.")
        texts = {path.relative_to(folder): read_text(path) for path in paths}
        for text in texts.values():
            if text not in self._outlines:
                self._outlines[text] = _Outliner(self._spark, self._setup, self._schema.variables).outline(text)
        files = [_File(path, text, self._outlines[text]) for path, text in texts.items()]
        files = [file for file in files if file.outline.statements or not file.outline.is_parsed]
        catalog, declared = self._declared(folder, [file for file in files if file.outline.has_only(_SETUP)])
        return Project(_linked(_models(files, declared), files), catalog)

    def _declared(self, folder: Path, files: Sequence[_File]) -> tuple[Catalog, dict[Name, Model]]:
        catalog = replace(self._schema.copy(), scratch_names=self._schema.scratch_names)
        models = {}
        for file in files:
            earlier = catalog.inputs
            try:
                read_ddl(Reader(self._spark, self._setup, catalog, exact=True), file.text)
            except VerifierError as error:
                raise VerifierError(f"In {folder / file.path}: {error}") from error
            catalog.namespace, catalog.defaults = st.Use(), ()
            for key, table in catalog.inputs.items():
                if table is not earlier.get(key):
                    models[key] = Model(
                        dotted(key), key, str(file.path), Form.DECLARED, uncompared={_DDL_OF_IT: table.definition}
                    )
        return catalog, models


@dataclass(frozen=True)
class _File:
    path: Path
    text: str
    outline: _Outline

    @property
    def key(self) -> Name:
        """For a file that leaves no table. No table can have it."""
        return ("", str(self.path))

    @property
    def tables(self) -> list[Name]:
        """Temporary views count where the file is there for nothing else."""
        outline = self.outline
        return list(dict.fromkeys(outline.writes or ([] if outline.queries else outline.temporary)))

    def model(self, name: str, table: Name, form: Form) -> Model:
        reads, anything = frozenset(self.outline.reads), self.outline.reads_anything
        return Model(name, table, str(self.path), form, self.text, reads, reads_anything=anything)


def _models(files: Sequence[_File], declared: Mapping[Name, Model]) -> dict[Name, Model]:
    models, stems = dict(declared), Counter(file.path.stem.lower() for file in files)
    taken = {table[-1] for file in files for table in file.tables} | {table[-1] for table in declared}
    for file in files:
        outline, stem = file.outline, file.path.stem
        for table in file.tables:
            models[table] = _joined(models.get(table), file.model(dotted(table), table, Form.SCRIPT))
        is_query = outline.queries == len(outline.statements) == 1 and outline.is_parsed
        is_unique = stems[stem.lower()] == 1 and stem.lower() not in taken
        if outline.has_only(_DDL):
            continue
        if outline.has_only(_SETUP):
            setup = file.model(str(file.path), file.key, Form.OPAQUE)
            models[file.key] = replace(setup, sql="", uncompared={"what it sets or defines": file.text})
        elif is_query or not (outline.is_parsed or file.tables):
            table = (stem.lower(),) if is_unique else file.key
            models[table] = file.model(stem if is_unique else str(file.path), table, Form.QUERY)
        elif outline.queries or not file.tables:
            # Other files may read its last query by its name.
            table = (stem.lower(),) if is_unique else file.key
            models[table] = file.model(stem if is_unique else str(file.path), table, Form.OTHER_SQL)
    return {key: _as_source(model) if model.form is Form.DECLARED else model for key, model in models.items()}


def _as_source(model: Model) -> Model:
    """No file fills it. Its columns are compared one by one, and its new constraints are assumed."""
    definition = model.uncompared[_DDL_OF_IT]
    assert isinstance(definition, TableDefinition)
    return replace(model, uncompared={"its storage": (definition.storage, definition.collation)})


def _joined(earlier: Model | None, model: Model) -> Model:
    """Of a table that one file declares and another fills, or that several fill."""
    if earlier is None:
        return model
    if earlier.form is Form.DECLARED:
        return replace(model, uncompared=earlier.uncompared)
    return replace(
        earlier,
        sql=f"{earlier.sql}\n;\n{model.sql}",
        reads=earlier.reads | model.reads,
        reads_anything=earlier.reads_anything or model.reads_anything,
        assumptions=(*earlier.assumptions, f"{model.path} runs right after {earlier.path}"),
    )


def _linked(models: Mapping[Name, Model], files: Sequence[_File]) -> dict[Name, Model]:
    """With each name that a model reads as the key of the model that it may mean, if there is one."""
    by_last: defaultdict[str, list[Name]] = defaultdict(list)
    for key in models:
        by_last[key[-1]].append(key)
    by_path = {str(file.path): file for file in files}
    setups = [file for file in files if file.key in models and models[file.key].form is Form.OPAQUE]

    def meant(name: Name) -> Iterable[Name]:
        return [name] if name in models else [key for key in by_last[name[-1]] if end_alike(key, name)] or [name]

    def linked(model: Model) -> Model:
        file = by_path[model.path]
        reads = {key for name in model.reads for key in meant(name)} - {*file.tables} - {model.table}
        is_sql = model.form not in (Form.DECLARED, Form.OPAQUE)
        return replace(model, reads=frozenset((*reads, *(_setups_for(file, setups) if is_sql else ()))))

    return {key: linked(model) for key, model in models.items()}


def _setups_for(file: _File, setups: Sequence[_File]) -> Iterator[Name]:
    """A setting bears on every file. So does a function, through another, if the file calls any of the project's."""
    functions = {
        statement.name.lower()
        for setup in setups
        for statement in setup.outline.statements
        if isinstance(statement, st.CreateFunction)
    }
    calls_one = not file.outline.is_parsed or not functions.isdisjoint(file.outline.calls)
    return (setup.key for setup in setups if calls_one or not setup.outline.has_only((*_DDL, st.CreateFunction)))
