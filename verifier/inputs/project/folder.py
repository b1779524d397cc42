"""A folder of SQL files as a project."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.parsing import notebooks
from verifier.inputs.parsing import statements as st
from verifier.inputs.parsing.names import Name, dotted, end_alike
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import read_text, statements
from verifier.inputs.project.model import Form, Model, Project, words_of
from verifier.inputs.project.outline import DDL, SETUP, Outline, Outliner
from verifier.inputs.reader import Reader
from verifier.inputs.schema import read_ddl
from verifier.spark.session import Setup, Spark


@dataclass(frozen=True)
class _File:
    path: Path
    text: str
    outline: Outline
    tables: tuple[Name, ...] = ()
    """The tables and views that it leaves for others."""

    @property
    def key(self) -> Name:
        """For what it does besides. No table can have it."""
        return ("", str(self.path))

    @property
    def is_setup(self) -> bool:
        """It has only settings or functions, which other files may rest on."""
        has_only_use = self.outline.has_only(st.Use, st.Harmless) and not self.outline.has_only(st.Harmless)
        return self.outline.has_only(*SETUP) and (has_only_use or not self.outline.has_only(*DDL))

    @property
    def is_of_functions(self) -> bool:
        return self.outline.has_only(*DDL, st.CreateFunction) and not self.outline.has_only(*DDL)

    def model(self, name: str, table: Name, form: Form, shared: Collection[Name] = ()) -> Model:
        """It reads those of its own tables that other files write to as well."""
        outline = self.outline
        return Model(
            name,
            table,
            str(self.path),
            form,
            self.text,
            frozenset(outline.reads - {*self.tables}.difference(shared)),
            reads_anything=outline.reads_anything,
            written_beside=frozenset(self.tables),
            disturbs=outline.disturbs,
            is_view=table in outline.views,
        )


class FolderReader:
    """A file that two folders share is parsed once."""

    def __init__(self, spark: Spark, setup: Setup, schema: Catalog) -> None:
        self._spark, self._setup, self._schema = spark, setup, schema
        self._outlines: dict[str, Outline] = {}

    def project(self, folder: Path) -> Project:
        files = [_File(path, text, self._outline(text)) for path, text in _texts(folder).items()]
        files = _with_tables([file for file in files if file.outline.statements or not file.outline.is_parsed])
        catalog, declared = self._declared(folder, [file for file in files if file.outline.has_only(*SETUP)])
        return Project(_linked(_models(files, declared), files, catalog), catalog)

    def _outline(self, text: str) -> Outline:
        if text not in self._outlines:
            self._outlines[text] = Outliner(self._spark, self._setup, self._schema).outline(text)
        return self._outlines[text]

    def _declared(
        self, folder: Path, files: Sequence[_File]
    ) -> tuple[Catalog, dict[Name, tuple[Path, TableDefinition]]]:
        catalog = replace(self._schema.copy(), scratch_names=self._schema.scratch_names)
        declared: dict[Name, tuple[Path, TableDefinition]] = {}
        for file in files:
            earlier = catalog.inputs
            try:
                read_ddl(Reader(self._spark, self._setup, catalog, exact=True), file.text)
            except VerifierError as error:
                raise VerifierError(f"In {folder / file.path}: {error}") from error
            catalog.namespace, catalog.defaults = st.Use(), ()
            declared |= {
                key: (file.path, t.definition) for key, t in catalog.inputs.items() if t is not earlier.get(key)
            }
        return catalog, declared


def _texts(folder: Path) -> dict[Path, str]:
    def is_sql(path: Path) -> bool:
        if path.suffix.lower() in (".py", ".scala"):
            with path.open(errors="replace", encoding="utf-8-sig") as file:
                return notebooks.is_export(file.readline())
        return path.suffix.lower() in (".sql", ".ipynb")

    paths = sorted(path for path in folder.rglob("*") if path.is_file() and is_sql(path))
    if not paths:
        raise VerifierError(f"{folder} holds no .sql file, and no manifest.json of dbt's.")
    return {path.relative_to(folder): read_text(path) for path in paths}


def _with_tables(files: Sequence[_File]) -> list[_File]:
    """A temporary view counts if a file that has none of that name reads it, or if its file does nothing else."""
    foreign = {name for file in files for name in file.outline.reads.difference(file.outline.temporary)}
    foreign -= {
        *(table for file in files for table in file.outline.writes),
        *((file.path.stem.lower(),) for file in files),
    }

    def tables(outline: Outline) -> Iterable[Name]:
        is_for_views = not (outline.writes or outline.results)
        return dict.fromkeys(
            [*outline.writes, *(view for view in outline.temporary if is_for_views or view in foreign)]
        )

    return [replace(file, tables=tuple(tables(file.outline))) for file in files]


def _models(files: Sequence[_File], declared: Mapping[Name, tuple[Path, TableDefinition]]) -> dict[Name, Model]:
    writers: defaultdict[Name, list[_File]] = defaultdict(list)
    for file in files:
        for table in file.tables:
            writers[table].append(file)
    shared = {table for table, found in writers.items() if len(found) > 1}
    models = {key: _source(key, path, definition) for key, (path, definition) in declared.items()}
    for table, found in writers.items():
        model = _written(table, found, files, shared)
        ddl = {"its DDL": declared[table][1]} if table in declared else {}
        models[table] = replace(model, uncompared={**model.uncompared, **ddl})
    stems = Counter(file.path.stem.lower() for file in files)
    for file in files:
        stem = file.path.stem
        is_free = stems[stem.lower()] == 1 and (stem.lower(),) not in models
        name, key = (stem, (stem.lower(),)) if is_free else (str(file.path), file.key)
        if file.is_setup:
            models[file.key] = _setup(file)
        elif not file.outline.has_only(*DDL) and (file.outline.results or not file.tables):
            is_query = file.outline.has_only(st.Select) and file.outline.results == 1
            models[key] = file.model(name, key, Form.QUERY if is_query else Form.OTHER_SQL, shared)
    return models


def _source(key: Name, path: Path, definition: TableDefinition) -> Model:
    """No file fills it. Its columns are compared one by one, and its new constraints are assumed."""
    storage = replace(definition.storage, layout=(), layout_columns=(), buckets=None)
    return Model(
        dotted(key), key, str(path), Form.DECLARED, uncompared={"its storage": (storage, definition.collation)}
    )


def _setup(file: _File) -> Model:
    return replace(
        file.model(str(file.path), file.key, Form.OPAQUE),
        sql="",
        uncompared={
            "what it sets or defines": [words_of(part.sql) for part in statements(notebooks.as_script(file.text))]
        },
        disturbs=not file.is_of_functions,
    )


def _written(table: Name, writers: Sequence[_File], files: Sequence[_File], shared: Collection[Name]) -> Model:
    first, *later = (file.model(dotted(table), table, Form.SCRIPT, shared) for file in writers)
    if not later:
        return first
    parts = [first, *later]
    sql = "\n;\n".join(notebooks.as_script(part.sql) for part in parts)
    between = (
        file for file in files if writers[0].path < file.path <= writers[-1].path and table in file.outline.reads
    )
    readers = [file for file in between if file.outline.results or {*file.tables} - {table}]
    return replace(
        first,
        sql=sql,
        reads=frozenset(key for part in parts for key in part.reads),
        reads_anything=any(part.reads_anything for part in parts),
        written_beside=frozenset(key for part in parts for key in part.written_beside),
        uncompared={f"what {file.path} finds in it, before its last write,": words_of(sql) for file in readers[:1]},
        assumptions=(f"{', '.join(part.path for part in parts)} run in that order",),
    )


def _linked(models: Mapping[Name, Model], files: Sequence[_File], catalog: Catalog) -> dict[Name, Model]:
    """With each name that a model reads as the key of the model that it may mean, if there is one."""
    by_last: defaultdict[str, list[Name]] = defaultdict(list)
    for key in models:
        by_last[key[-1]].append(key)
    by_path, setups = {str(file.path): file for file in files}, [file for file in files if file.is_setup]

    def meant(name: Name) -> Iterable[Name]:
        is_exact = name in models or name in catalog.relations
        return [name] if is_exact else [key for key in by_last[name[-1]] if end_alike(key, name)] or [name]

    def linked(model: Model) -> Model:
        reads = {key for name in model.reads for key in meant(name)} - {model.table}
        return replace(
            model, reads=frozenset((*reads, *(_setups_for(by_path[model.path], setups) if model.sql else ())))
        )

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
    return (setup.key for setup in setups if calls_one or not setup.is_of_functions)
