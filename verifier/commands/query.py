"""`verifier query`: does Spark's optimizer change the answer of the user's own queries?"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from verifier.campaign.options import Options
from verifier.campaign.parallel_map import ParallelMap
from verifier.campaign.replay import stale_entries, stored_query
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.base import peer_of
from verifier.campaign.subjects.selection import with_hooks
from verifier.campaign.subjects.startup import started
from verifier.campaign.subjects.user_code import UserCode
from verifier.commands.query_checker import QueryChecker
from verifier.commands.query_examiner import Examined, QueryExaminer
from verifier.commands.results import Results, keeping
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.data import add_data
from verifier.inputs.pairs import Code
from verifier.inputs.parsing.text import read_text
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Query, Remark, Script
from verifier.oracles.budget import OF_A_QUERY
from verifier.oracles.identities.table import IDENTITIES
from verifier.oracles.kinds import Component, Kind
from verifier.oracles.subject import Scope, Subject
from verifier.progress import Activity, silent
from verifier.spark.executor import EVERY_RULE
from verifier.spark.results import ClassKind, short_name
from verifier.spark.session import Setup, Spark
from verifier.triage.baseline import Known

INLINE = "-e"


@dataclass(frozen=True)
class Request:
    paths: tuple[Path, ...] = ()
    inline: tuple[str, ...] = ()
    schema: str | None = None
    data: tuple[str, ...] = ()
    code: UserCode = field(default_factory=UserCode)
    rules: tuple[str, ...] = ()
    examples: int = 24
    frames: tuple[Code, ...] = ()
    variations: int = OF_A_QUERY.jobs


@dataclass(frozen=True)
class _End:
    """Of a source."""

    error: str | None = None
    """What kept it from being read to its end."""


_Entry = tuple[str, Query | Remark | _End]
"""With the name of its source."""


def check_queries(pool: SparkPool, request: Request, options: Options) -> Results:
    sources: list[Path | str] = [*sql_files(request.paths), *request.inline]
    if not sources and not request.frames:
        raise VerifierError("Give SQL files, folders of them, or -e SQL.")
    loaded, code, options = started(pool, request.code, options)
    spark, request = loaded.spark, replace(request, code=code)
    # Rules that the user brought and no extension loads are injected, as `check` injects them.
    loose = () if request.code.extensions else loaded.classes(ClassKind.RULE)
    rules = request.rules or tuple(rule for rule in loose if rule not in spark.catalogue(Setup()).batches)
    setup = Setup(options.settings, request.code.extensions, rules)
    spark.check_settings(setup)
    catalog = read_schema(spark, setup, request.schema, options.variables)
    add_data(spark, catalog, request.data)
    # The settings go into each case, where a file's own SET wins over them.
    budget = replace(OF_A_QUERY, jobs=request.variations, seed=options.seed)
    subject = with_hooks(spark, Subject("", EVERY_RULE, replace(setup, settings=()), scope=Scope.QUERY, budget=budget))
    options = replace(options, replay=request.code.flags + options.replay)
    if options.against:
        subject = replace(subject, watch=(), base=peer_of(pool, loaded, request.code, subject.on, options.against))
        options = replace(options, ansi="default") if options.against.own_modes else options
    checker, errors, waiting = (
        QueryChecker(spark, subject, options, request.examples),
        list[str](),
        list(map(_name, sources)),
    )
    with keeping(lambda: replace(checker.results().adding(errors=errors), not_reached=waiting)):
        entries = (entry for source in sources for entry in _read(source, Script(spark, setup, catalog.copy())))
        here = partial(_examine, checker.examiner)
        in_worker = partial(_examiner_on, subject, replace(options, progress=silent), request.examples)
        with ParallelMap(spark, options.jobs, here, in_worker, lambda entry: isinstance(entry[1], Query)) as parallel:
            for (name, item), examined in parallel.results(entries):
                if isinstance(item, _End):
                    errors += filter(None, [item.error])
                    verdict = f"{name}: error" if item.error else ""
                    del waiting[0]
                else:
                    verdict = checker.take(name, item, examined)
                done = len(sources) - len(waiting)
                options.progress(Activity("checking", done, len(sources), "files", verdict=verdict))
        for frame in request.frames:
            _check_frame(frame, spark, subject.on, catalog, options, checker)
        stale = _stale(checker, QueryChecker(spark, subject, options, request.examples), spark, subject, options)
    results = checker.results().adding(errors=errors).with_stale(stale)
    return results if results.queries or results.errors else results.adding(doubts=["There was no query to check."])


def sql_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.exists():
            raise VerifierError(f"There is no file or folder {path}.")
        within = sorted(file for file in path.rglob("*") if file.suffix.lower() == ".sql" and file.is_file())
        if path.is_dir() and not within:
            raise VerifierError(f"{path} holds no .sql file.")
        files += within or [path]
    return list(dict.fromkeys(files))


def _name(source: Path | str) -> str:
    return str(source) if isinstance(source, Path) else INLINE


def _read(source: Path | str, script: Script) -> Iterator[_Entry]:
    name = _name(source)
    try:
        text = read_text(source) if isinstance(source, Path) else source
    except VerifierError as error:
        yield name, _End(str(error))
        return
    try:
        yield from ((name, item) for item in script.read(text))
    except VerifierError as error:
        yield name, _End(f"{name}, {error}")
    else:
        yield name, _End()


def _examine(examiner: QueryExaminer, entry: _Entry) -> Examined | None:
    name, item = entry
    return examiner.examine(name, item) if isinstance(item, Query) else None


def _examiner_on(
    subject: Subject, options: Options, examples: int, spark: Spark
) -> Callable[[_Entry], Examined | None]:
    return partial(_examine, QueryExaminer(spark, subject, options, examples))


def _check_frame(
    code: Code, spark: Spark, setup: Setup, catalog: Catalog, options: Options, checker: QueryChecker
) -> None:
    """Its plan holds the ANSI mode, so it is built once for each."""
    from verifier.inputs.frames import frame_case, name_of  # PySpark is slow to import.

    errors = []
    for mode in options.modes:
        try:
            case = frame_case(spark, setup, code, catalog.beneath(mode + options.settings))
        except VerifierError as error:
            errors.append(error)
        else:
            checker.take(name_of(code), Query(1, case, catalog.database(case), private=False, history=None))
    if len(errors) == len(options.modes):
        raise errors[0]


def _stale(checker: QueryChecker, apart: QueryChecker, spark: Spark, subject: Subject, options: Options) -> list[Known]:
    """Replays with `apart` the baseline's cases that the user's queries did not show."""
    compares = subject.base is not None
    # The fault of a rule that is not loaded here cannot show.
    catalogue = spark.catalogue(subject.on)
    loaded = {*map(short_name, [*catalogue.batches, *catalogue.adaptive, *catalogue.traced]), *Component}
    loaded |= {identity.blame for identity in IDENTITIES}
    entries = [
        entry
        for entry in stale_entries(options.baseline, checker.reproduced, compares=compares)
        for is_loaded in [entry.blame in loaded or entry.blame.endswith("Exec")]
        if not entry.function and (entry.kind == Kind.CHANGED_RESULT if compares else is_loaded)
    ]
    for entry in entries:
        if query := stored_query(spark, subject.on, entry):
            apart.take(entry.id, query)
    return stale_entries(entries, apart.reproduced, compares=compares)
