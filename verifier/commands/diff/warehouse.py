"""What a model finds when it runs: the sources, and the tables that the models before it have left."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum

from verifier.campaign.options import Options
from verifier.commands.diff.sources import Sources
from verifier.commands.prove.alignment import Field, fields_of
from verifier.commands.prove.task import case_of
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog, InputTable
from verifier.inputs.parsing.names import Name, dotted
from verifier.inputs.parsing.notebooks import as_script
from verifier.inputs.parsing.tables import TableDefinition
from verifier.inputs.parsing.text import JINJA, has_jinja
from verifier.inputs.program import Output, Program
from verifier.inputs.project.model import Form, Model, Project, Table
from verifier.ir.case import Column, Settings
from verifier.ir.lineage import Lineage, lineage_of
from verifier.spark.session import Setup, Spark

_MOST_INLINED = 16
"""Beyond so many models upstream, one that is the same on both sides is taken for a table with any rows."""


class Side(IntEnum):
    BASE = 0
    NEW = 1


class NoOutputError(VerifierError):
    """The model leaves no one table whose columns are known."""


@dataclass(frozen=True)
class Analysis:
    columns: tuple[Column, ...]
    fields: tuple[Field, ...]
    lineage: Lineage
    tables: Mapping[str, Name]
    """The key of each table that the lineage names."""


class Warehouse:
    def __init__(self, spark: Spark, base: Project, new: Project, options: Options) -> None:
        self._spark, self._options, self._projects = spark, options, (base, new)
        self.sources = Sources(spark, base, new)
        self.models = {**new.models, **base.models}, {**base.models, **new.models}
        """For each side. A model that only the other side has is there too, for the other side's SQL to read."""
        self.touched: set[Name] = set()
        """The models whose columns catalog.json may no longer have right."""
        self._columns: dict[tuple[Side, Name, Settings], tuple[Column, ...] | VerifierError] = {}
        self._analyses: dict[object, Analysis] = {}

    def analysis(self, model: Model, side: Side, mode: Settings) -> Analysis:
        """Of its own SQL, on the tables of that side."""
        inputs = self._inputs([model], side, mode, inlined=())
        key = (model.table, model.sql, mode, tuple(inputs.items()))
        if key not in self._analyses:
            self._analyses[key] = self._analyzed(model, self._catalog(inputs, mode))
        return self._analyses[key]

    def in_any_mode(self, model: Model, side: Side) -> Analysis | VerifierError:
        error: VerifierError = NoOutputError("It has no SQL.")
        for mode in self._options.modes if model.sql else ():
            try:
                return self.analysis(model, side, mode)
            except NoOutputError as raised:
                return raised
            except VerifierError as raised:
                error = raised
        return error

    def _analyzed(self, model: Model, catalog: Catalog) -> Analysis:
        if has_jinja(as_script(model.sql)):
            raise VerifierError(JINJA)
        program, tables = Program(self._spark, Setup(), catalog), {t.scratch: key for key, t in catalog.inputs.items()}
        program.read(model.sql)
        output = _output(program, model)
        if output is None:
            for other in program.outputs():
                program.binder.columns(other.bound, other.settings)
            raise NoOutputError("It does not give one result whose columns are known.")
        with self._spark.scope() as scope:
            case, handle = case_of(program, output, catalog.linked(output.bound.tables)), f"{scope}/model"
            tree = self._spark.plan(handle, case, Setup(), optimize=False).value.tree
            found = self._spark.result_columns(handle)
        assert tree is not None
        columns = tuple(Column.of(column.name, column.type) for column in found)
        fields = fields_of(found, is_stored=model.form is not Form.QUERY)
        return Analysis(columns, tuple(fields), lineage_of(tree), tables)

    def columns(self, key: Name, side: Side, mode: Settings) -> tuple[Column, ...]:
        """Of a model's table."""
        if (side, key, mode) not in self._columns:
            try:
                self._columns[side, key, mode] = self._columns_of(self.models[side][key], side, mode)
            except VerifierError as error:
                self._columns[side, key, mode] = error
        if isinstance(found := self._columns[side, key, mode], VerifierError):
            raise found
        return found

    def _columns_of(self, model: Model, side: Side, mode: Settings) -> tuple[Column, ...]:
        key, table = model.table, self._projects[side].tables.get(model.table, Table())
        if model.form is Form.DECLARED:
            declared = (self._projects[its].catalog.inputs.get(key) for its in (side, 1 - side))
            return next(filter(None, declared)).definition.columns
        if table.measured and key not in self.touched:
            return self.sources.columns(key, table.measured)
        try:
            own = self.analysis(model, side, mode).columns
        except VerifierError as error:
            if key not in self.touched and (given := self._given_columns(key)):
                return given
            raise error if isinstance(error, UpstreamError) else UpstreamError(model, error) from error
        return own + self.sources.columns(key, model.added_columns)

    def _given_columns(self, key: Name) -> tuple[Column, ...]:
        """Those in `--schema`, catalog.json or the project's own declarations."""
        catalog = self.sources.catalog
        table = catalog.relations.get(catalog.find(key) or ()) if self.sources.declare(key) else None
        return table.definition.columns if isinstance(table, InputTable) else ()

    def _is_computed(self, key: Name, side: Side) -> bool:
        return key in self.models[side] and self.models[side][key].form is not Form.OPAQUE

    def _inputs(
        self, readers: Collection[Model], side: Side, mode: Settings, inlined: Collection[Name]
    ) -> dict[Name, tuple[Column, ...]]:
        """Declares the sources that they read. Gives the models that they read as tables, with their columns."""
        found = {}
        for reader in readers:
            for key in sorted(reader.reads.difference(inlined)):
                if key != reader.table and self._is_computed(key, side):
                    if not self.models[side][key].is_inlined:
                        found[key] = self.columns(key, side, mode)
                elif not self.sources.declare(key) and key in self._projects[side].tables:
                    raise UnknownTableError(key, self._projects[side].remedy)
        return found

    def _catalog(self, inputs: Mapping[Name, tuple[Column, ...]], mode: Settings) -> Catalog:
        catalog = self.sources.catalog.beneath(mode + self._options.settings)
        for key, columns in inputs.items():
            given = catalog.relations.get(key)
            if not isinstance(given, InputTable) or self.models[Side.NEW][key].form is not Form.DECLARED:
                catalog.change_references(key, None)
                catalog.declare(TableDefinition(key, columns))
            elif given.definition.columns != columns:
                catalog.declare(TableDefinition(key, columns))
        return catalog

    def ancestors(self, models: Collection[Model], needed: Callable[[Name], bool]) -> set[Name] | None:
        """The models to write out: the nearest, and all that are `needed`. None if one of those cannot be."""
        found, pending = set[Name](), deque(key for model in models for key in sorted(model.reads - {model.table}))
        own = {model.table for model in models}
        while pending:
            key = pending.popleft()
            versions = [side[key] for side in self.models if key in side and not side[key].is_inlined]
            if not versions or key in found or key in own:
                continue
            if all(version.creation for version in versions) and (needed(key) or len(found) < _MOST_INLINED):
                found.add(key)
                pending.extend(parent for version in versions for parent in sorted(version.reads))
            elif needed(key):
                return None
        return found

    def catalogs(
        self, pair: tuple[Model, Model], sides: tuple[Side, Side], inlined: Collection[Name], mode: Settings
    ) -> tuple[Catalog, Catalog]:
        """For two versions of a model. Each reads the `inlined` models as its side has them, and the rest as tables."""
        upstream = [list(self._in_order(model, side, inlined, set())) for model, side in zip(pair, sides, strict=True)]
        readers = [*pair, *upstream[0], *upstream[1]]
        start = self._catalog(self._inputs(readers, Side.NEW, mode, inlined), mode)
        old, new = (
            self._after(models, replace(start.copy(), scratch_names=start.scratch_names)) for models in upstream
        )
        return old, new

    def _in_order(self, model: Model, side: Side, inlined: Collection[Name], seen: set[Name]) -> Iterator[Model]:
        for key in sorted(model.reads):
            if key in inlined and key not in seen:
                seen.add(key)
                yield from self._in_order(self.models[side][key], side, inlined, seen)
                yield self.models[side][key]

    def _after(self, models: Collection[Model], catalog: Catalog) -> Catalog:
        """Each runs in a session of its own, and leaves only tables and views. One script may leave several models."""
        for script, model in {model.creation: model for model in models}.items():
            session = replace(catalog.copy(), scratch_names=catalog.scratch_names)
            try:
                Program(self._spark, Setup(), session).read(script or "")
            except VerifierError as error:
                raise UpstreamError(model, error) from error
            own = {session.find(other.table) for other in models if other.creation == script}
            catalog.relations = {
                key: relation
                for key, relation in session.relations.items()
                if key[0] or key in own or key in catalog.relations
            }
            catalog.markers, catalog.pipeline = session.markers, session.pipeline
        return catalog


class UpstreamError(VerifierError):
    def __init__(self, model: Model, error: VerifierError) -> None:
        super().__init__(f"It depends on {model.name}, which cannot be read. In {model.path}: {error}")


class UnknownTableError(VerifierError):
    def __init__(self, key: Name, remedy: str) -> None:
        super().__init__(f"The columns of {dotted(key)} are not known. {remedy}")


def _output(program: Program, model: Model) -> Output | None:
    if model.form.is_query and len(program.outputs()) == len(program.queries) == 1:
        return program.queries[0]
    if model.form is Form.SCRIPT and (key := program.catalog.find(model.table, fuller=False)):
        return program.contents(key)
    return None
