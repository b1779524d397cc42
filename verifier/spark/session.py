"""Spark as the verifier uses it: plan a case, run its plans on many databases, or run it as a user would."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Generic, TypeVar

from verifier.errors import VerifierError
from verifier.ir.case import Case, Column, Database, Settings, merged
from verifier.ir.trees import Plan
from verifier.ir.values import Row
from verifier.spark import wire
from verifier.spark.archive_files import ArchiveFiles
from verifier.spark.cache import discard, is_sealed
from verifier.spark.compiler import agent_jar, bridge_jar
from verifier.spark.context import context_settings
from verifier.spark.errors import RejectedError, read_error
from verifier.spark.install import Installation, java_for, java_hint
from verifier.spark.jvm import Json, Jvm, Reply, SparkDiedError
from verifier.spark.outcomes import Job, Outcome, Run
from verifier.spark.results import Catalogue, ClassKind, ParsedNode, Planned, ResultColumn, Span
from verifier.spark.switches import CODEGEN, NO_CODEGEN, NO_ELIMINATION, NO_VECTORS

T = TypeVar("T")

PATIENCE = 45.0

# Reuse would tie a plan to the first database that it ran on.
_IN_THREAD: Settings = (("spark.sql.exchange.reuse", "false"), ("spark.sql.execution.reuseSubquery", "false"))


@dataclass(frozen=True, slots=True)
class Setup:
    """Which code is loaded into the session, and its settings."""

    settings: Settings = ()
    extensions: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    """Classes of rules, or of expressions, that no extension injects."""
    inert: bool = False
    """Keep only the extensions' functions and parsers."""

    def with_settings(self, *layers: Settings) -> Setup:
        return replace(self, settings=merged(self.settings, *layers))

    def without_setting(self, key: str) -> Setup:
        return replace(self, settings=tuple(pair for pair in self.settings if pair[0] != key))

    @property
    def without_rules(self) -> Setup:
        """The same functions and syntax, with none of the user's rules."""
        return replace(self, inert=bool(self.extensions or self.rules))


@dataclass(frozen=True, slots=True)
class Build:
    """What one JVM has on its classpath, and starts with."""

    installation: Installation
    jars: tuple[Path, ...] = ()
    """The user's."""
    built_in_rules: Path | None = None
    startup: Settings = ()
    """The user's settings that only a new SparkContext can take."""

    def jars_in_use(self, setup: Setup) -> list[Path]:
        """Those that can make a difference to what the session does."""
        return [*self.jars, *([self.built_in_rules] if self.built_in_rules and setup.extensions else [])]

    def jars_with_functions(self, setup: Setup) -> list[Path]:
        """With nothing injected, only an edited copy of one of Spark's classes can change a function."""
        injects = setup.extensions or setup.rules or self.startup
        return [jar for jar in self.jars_in_use(setup) if injects or _is_in_sparks_packages(jar)]

    def classpath(self, stock: Sequence[Path]) -> list[Path]:
        """An edited copy of one of Spark's classes must come first. Other jars come last, as the archive needs."""
        jars = [*self.jars, *([self.built_in_rules] if self.built_in_rules else [])]
        return [*jars, *stock] if any(map(_is_in_sparks_packages, jars)) else [*stock, *jars]


def _is_in_sparks_packages(jar: Path) -> bool:
    with zipfile.ZipFile(jar) as archive:
        return any(name.startswith("org/apache/spark/") for name in archive.namelist())


@dataclass(frozen=True, slots=True)
class Execution:
    """A held plan, and how to run it."""

    plan: str
    interpret: bool = True
    settings: Settings = ()
    eager: bool = False
    """Evaluate every operand that no conditional guards, whether or not it is needed."""
    lenient: bool = False
    """A conjunct's error does not count on a row that another conjunct rejects."""
    unlimited: bool = False
    """Leave out each LIMIT and OFFSET without which the answer can only gain rows."""
    shuffle: int = 0
    """The number of a permutation of the rows wherever SQL leaves their order open. -1 takes one for each database."""
    spread: bool = False
    """The rows of each table lie in several partitions."""
    as_set: bool = False
    """Leave the choice of backend to the plan's own settings."""
    by_reference: bool = False
    """Run it as it stands in the reference interpreter, with no rule and no physical plan."""
    stride: int = 1
    """Run it on the first database, the last, and every so many. On the others it repeats the first run."""

    @property
    def backend(self) -> Settings:
        return () if self.as_set else NO_CODEGEN + NO_ELIMINATION if self.interpret else CODEGEN


class Pending(Generic[T]):
    def __init__(self, reply: Reply, read: Callable[[Json], T]) -> None:
        self._reply, self._read = reply, read

    def wait(self) -> T:
        return self.value

    @cached_property
    def value(self) -> T:
        answer = self._reply.get()
        if "failed" in answer:
            raise read_error(answer["failed"])
        return self._read(answer["ok"])


class Spark:
    """Starts its JVM on first use, and again after it has died."""

    def __init__(
        self, build: Build, *, patience: float = PATIENCE, family: list[Spark] | None = None, flags: Sequence[str] = ()
    ) -> None:
        """It joins the `family`, which is for its maker to close. `flags` are for Java."""
        self.build = build
        self.flags = flags
        self.installation = build.installation
        self.patience = patience
        self.family = [] if family is None else family
        self.family.append(self)
        self._jvm: Jvm | None = None
        self._scopes = count()
        self._catalogues: dict[Setup, Catalogue] = {}

    def other(self, build: Build) -> Spark:
        known = next((spark for spark in self.family if spark.build == build), None)
        return known or Spark(build, patience=self.patience, family=self.family)

    def __enter__(self) -> Spark:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        if self._jvm is not None:
            self._jvm.close()

    def start(self) -> Jvm:
        if self._jvm is not None and not self._jvm.closed:
            return self._jvm
        archive, agent = ArchiveFiles(self.installation), f"-javaagent:{agent_jar()}"
        if archive.is_usable:
            try:
                return self.launch(archive.classpath, [agent, f"-XX:SharedArchiveFile={archive.path}"])
            except VerifierError:
                if is_sealed(archive.path):
                    raise
                discard(archive.path)
        return self.launch([*self.installation.classpath, bridge_jar(self.installation)], [agent])

    def launch(self, stock_jars: Sequence[Path], flags: Sequence[str]) -> Jvm:
        java, patience = java_for(self.installation), max(self.patience, 180)
        self._jvm = jvm = Jvm(java, self.build.classpath(stock_jars), patience=patience, flags=[*flags, *self.flags])
        settings = context_settings(str(jvm.scratch / "warehouse"), self.build.startup)
        try:
            Pending(jvm.send({"op": "start", "settings": settings}), dict).wait()
        except (SparkDiedError, RejectedError) as error:
            jvm.close()
            hint = java_hint(self.installation)
            raise VerifierError(f"Spark {self.installation.version} did not start. {error}{hint}") from error
        jvm.patience = self.patience
        return jvm

    def request(self, op: str, read: Callable[[Json], T], **arguments: Json) -> Pending[T]:
        return Pending(self.start().send({"op": op, **arguments}), read)

    def new_scope(self) -> str:
        """A prefix for the handles of plans that are forgotten together."""
        return str(next(self._scopes))

    def forget(self, scope: str) -> None:
        if self._jvm is not None and not self._jvm.closed:
            self.request("forget", int, name=scope)

    @contextmanager
    def scope(self) -> Iterator[str]:
        name = self.new_scope()
        try:
            yield name
        finally:
            self.forget(name)

    def plan(
        self,
        handle: str,
        case: Case,
        setup: Setup,
        *,
        optimize: bool,
        watch: Sequence[str] = (),
        narrow: Mapping[str, str] | None = None,
        trees: bool = True,
        hooks: bool = False,
        cover: Sequence[str] = (),
    ) -> Pending[Planned]:
        """`watch` names the rules whose steps are wanted, or is `["*"]`, and `cover` those whose branches are.

        `hooks` asks for `Planned.likely_hooks`.
        """
        return self.request(
            "plan",
            lambda json: Planned.read(handle, json),
            **in_memory(case, setup),
            name=handle,
            optimize=optimize,
            watch=list(watch),
            narrow=dict(narrow or {}),
            trees=trees,
            hooks=hooks,
            cover=list(cover),
        )

    def trees(self, *handles: str, contexts: Mapping[str, str] | None = None) -> list[Plan | None]:
        """Held plans, exported together so that they can be compared.

        `contexts` names, by handle, what a plan runs under. Unknown functions in two contexts are never alike.
        """

        def read(json: Json) -> list[Plan | None]:
            built = dict(enumerate(wire.read_trees(json["trees"])))
            return [built.get(root) for root in json["roots"]]

        return self.request("tree", read, names=handles, contexts=dict(contexts or {})).value

    def simplify(self, handle: str, simplified: str) -> bool:
        """Holds the plan without the operands and rows that Spark spares, and says whether those may raise."""
        return self.request("simplify", bool, **{"name": handle, "as": simplified}).value

    def result_columns(self, handle: str) -> list[ResultColumn]:
        def read(json: Json) -> list[ResultColumn]:
            return [ResultColumn(name, wire.read_type(type), unnamed) for name, type, unnamed in json]

        return self.request("result", read, name=handle).value

    def run(self, case: Case, executions: Sequence[Execution], databases: Sequence[Database]) -> Pending[list[Run]]:
        runs = [
            {
                "plan": e.plan,
                "interpret": e.interpret,
                "eager": e.eager,
                "lenient": e.lenient,
                "unlimited": e.unlimited,
                "shuffle": e.shuffle,
                "spread": e.spread,
                "reference": e.by_reference,
                "stride": e.stride,
                "settings": _IN_THREAD + e.backend + e.settings,
            }
            for e in executions
        ]
        return self.request(
            "run",
            Run.read_all,
            tables=wire.write_tables(case.tables),
            databases=wire.write_databases(databases, case.tables),
            runs=runs,
        )

    def query(self, case: Case, database: Database, setup: Setup, *, count_evaluations: bool = False) -> Outcome:
        job = self.job(case, database, setup, count_evaluations=count_evaluations)
        assert job is not None
        return job.outcome

    def job(
        self,
        case: Case,
        database: Database,
        setup: Setup,
        *,
        count_evaluations: bool = False,
        seen: Collection[int] = (),
        read_back: bool = False,
    ) -> Job | None:
        """Runs the case as its case file says, in a scratch folder, unless its physical plan has a shape `seen`."""
        return self.request(
            "query",
            lambda json: json and Job.read(json),
            setup=write_setup(setup, case.settings),
            statements=wire.write_statements(case.table_statements(database)),
            views=wire.write_views(case.all_views),
            sql=case.query,
            frame=case.frame,
            count=count_evaluations,
            seen=list(seen),
            readBack=[table.contents for table in case.tables if read_back],
            readBackSettings=NO_VECTORS,
        ).value

    @cached_property
    def configured_extensions(self) -> tuple[str, ...]:
        """Those in `spark.sql.extensions`, which a plugin may have put there. No session has them unasked."""
        return self.request("extensions", tuple).value

    def outline(self, sql: str) -> Span:
        return self.request("outline", Span.read, sql=sql).value

    def statement(self, sql: str, setup: Setup) -> tuple[Span, ParsedNode]:
        """Its parse tree and its parsed plan. Any query is one node, `Query`."""

        def read(json: Json) -> tuple[Span, ParsedNode]:
            return Span.read(json["spans"]), ParsedNode.read(json["plan"])

        return self.request("statement", read, setup=write_setup(setup), sql=sql).value

    def columns(self, ddl: str, setup: Setup) -> tuple[Column, ...]:
        return self.request("columns", wire.read_columns, setup=write_setup(setup), ddl=ddl).value

    def check_expression(self, case: Case, setup: Setup, table: str | None, *, as_predicate: bool) -> None:
        """The case's query is an expression over one of its tables."""
        self.request("expression", bool, **in_memory(case, setup), table=table, predicate=as_predicate).wait()

    def check_settings(self, setup: Setup) -> None:
        self.request("settings", bool, setup=write_setup(setup)).wait()

    @cached_property
    def defaults(self) -> dict[str, str | None]:
        """Each SQL setting, with its default if it has one and a session can change it."""
        return self.request("defaults", dict).value

    @cached_property
    def setting_names(self) -> dict[str, str]:
        """Each SQL setting, by its name in lower case."""
        return {name.lower(): name for name in self.defaults}

    @cached_property
    def flips(self) -> dict[str, str]:
        """Each switch, with the value that is not its default."""
        other = {"true": "false", "false": "true"}
        return {key: other[value] for key, value in self.defaults.items() if value is not None and value in other}

    def read_parquet(self, path: Path, limit: int) -> tuple[tuple[Column, ...], tuple[Row, ...]]:
        # Spark takes a path for a glob.
        literal = re.sub(r"[][{}*?\\]", r"\\\g<0>", str(path.resolve()))
        json = self.request("parquet", dict, setup=write_setup(Setup()), path=f"file://{literal}", limit=limit).value
        columns = wire.read_columns(json["columns"])
        return columns, tuple(wire.read_row(row, [c.type for c in columns]) for row in json["rows"])

    def kinds(self, classes: Sequence[str]) -> list[ClassKind]:
        return self.request("kinds", lambda json: list(map(ClassKind, json)), names=list(classes)).value

    def catalogue(self, setup: Setup) -> Catalogue:
        if setup not in self._catalogues:
            self._catalogues[setup] = self.request("rules", Catalogue.read, setup=write_setup(setup)).value
        return self._catalogues[setup]


def in_memory(case: Case, setup: Setup) -> Json:
    """The arguments that give the bridge a case with no rows."""
    tables = wire.write_tables(case.tables)
    query = {"views": wire.write_views(case.views), "sql": case.query, "frame": case.frame}
    return {"setup": write_setup(setup, case.settings), "tables": tables, **query}


def write_setup(setup: Setup, beneath: Settings = ()) -> Json:
    settings = merged(beneath, setup.settings)
    return {"extensions": setup.extensions, "rules": setup.rules, "inert": setup.inert, "settings": settings}
