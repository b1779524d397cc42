"""One query on given rows, with one rule off and on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects import builtins, selection
from verifier.campaign.subjects.startup import started
from verifier.campaign.subjects.user_code import UserCode, files_in
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog, scratch_table
from verifier.inputs.parsing.names import dotted, name_of
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Level, Query, Script
from verifier.ir.case import Case, Database, Settings, Table
from verifier.ir.constraints import conforming
from verifier.ir.python_values import from_python
from verifier.ir.types import DataType
from verifier.ir.values import Row
from verifier.oracles.compare.answer import Answer
from verifier.oracles.compare.comparator import Comparator
from verifier.oracles.kinds import Kind
from verifier.oracles.subject import Subject
from verifier.rules import BUILT_IN
from verifier.spark.errors import AnalyzerCrashError, RefusedError, RejectedError
from verifier.spark.executor import Executor, both_backends
from verifier.spark.outcomes import Outcome
from verifier.spark.results import Planned
from verifier.spark.session import Setup, Spark

_Difference = tuple[Kind, Outcome, Outcome]
"""With the outcomes when the rule is off, and on."""


@dataclass(frozen=True)
class Request:
    query: str
    rows: Sequence[Any] | Mapping[str, Sequence[Any]]
    """As `createDataFrame` takes them. With several tables, by each one's name."""
    schema: str | None
    rule: str
    code: UserCode = field(default_factory=UserCode)


@dataclass(frozen=True)
class Toggled:
    fired: bool
    """The rule changed the plan."""
    difference: str | None = None


def toggle(pool: SparkPool, request: Request, options: Options) -> Toggled:
    files = [file for path in (*request.code.scala, *request.code.jars) if path.exists() for file in files_in(path)]
    stamps = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files)
    spark, subject, conf = _subject(pool, request.rule, request.code, options.conf, stamps)
    options = replace(options, conf=conf)
    catalog = read_schema(spark, subject.reference, request.schema, options.variables, rows=False)
    case = _case(spark, subject.reference, catalog, request.query)
    database = _database(catalog, request.rows, case)
    fired, rejections = False, []
    for mode in options.modes:
        with Executor(spark, case.beneath(mode), [database], subject.reference) as executor:
            try:
                executor.analyze()
            except (RefusedError, AnalyzerCrashError):
                raise
            except RejectedError as error:
                rejections.append(error)  # Coercion differs between the modes, so it may be SQL in the other.
                continue
            result = _compared(Comparator(executor, strict=options.strict), subject)
        if result.difference:
            return result
        fired |= result.fired
    if len(rejections) == len(options.modes):
        raise rejections[0]
    return Toggled(fired)


@lru_cache(maxsize=32)
def _subject(
    pool: SparkPool, rule: str, code: UserCode, conf: Settings, stamps: object
) -> tuple[Spark, Subject, Settings]:
    """Also the settings that are left for a session. This costs more than a run, so it lasts while `stamps` do."""
    built_in = BUILT_IN.get(rule)
    loaded, code, options = started(pool, code, Options(conf=conf), built_in=built_in is not None)
    spark, base = loaded.spark, Setup(options.settings, code.extensions)
    spark.check_settings(base)
    if built_in and built_in.since > spark.installation.release:
        raise VerifierError(f"Spark {spark.installation.version} has nothing for {rule} to rewrite.")
    if built_in:
        return spark, builtins.subject_of(built_in, options.settings, None, spark.catalogue(Setup())), options.conf
    subject = selection.rule_subject(loaded, rule, base)
    if subject.off is None:
        raise VerifierError(f"{subject.name} is non-excludable, so it cannot be turned off. Use assert_sound.")
    return spark, subject, options.conf


def _case(spark: Spark, setup: Setup, catalog: Catalog, text: str) -> Case:
    cases = []
    for item in Script(spark, setup, catalog).read(text):
        if isinstance(item, Query):
            cases.append(item)
        elif item.level is not Level.NOTE:
            raise VerifierError(item.text)
    if len(cases) != 1 or any(cases[0].database.values()):
        raise VerifierError("Give one query. Its rows are an argument of their own.")
    return cases[0].case


def _database(catalog: Catalog, rows: Sequence[Any] | Mapping[str, Sequence[Any]], case: Case) -> Database:
    inputs = catalog.inputs
    if not isinstance(rows, Mapping):
        if len(inputs) != 1:
            raise VerifierError(f"The schema has {len(inputs)} tables. Give a dict with the rows of each.")
        rows = {dotted(key): rows for key in inputs}
    tables = {table.scratch: scratch_table(table) for table in catalog.linked(inputs.values())}
    database = {}
    for name, given in rows.items():
        if not (table := inputs.get(catalog.find((name,)) or catalog.find(name_of(name)) or ())):
            raise VerifierError(f"The schema has no table {name}.")
        if not isinstance(given, Iterable):
            raise VerifierError(f"A table takes a list of rows, not {type(given).__name__}.")
        database[table.scratch] = tuple(_row(row, tables[table.scratch]) for row in given)
    if missing := [table.name for table in case.tables if table.name not in database]:
        raise VerifierError(f"There are no rows for {missing[0]}. Give [] for an empty table.")
    # Without its references, a row that breaks a constraint is dropped, and not repaired.
    kept = conforming(database, [replace(table, references=()) for table in tables.values()])
    if broken := [name for name in database if len(kept[name]) < len(database[name])]:
        raise VerifierError(f"The rows of {broken[0]} break its NOT NULL or its key.")
    return kept


def _row(row: Any, table: Table) -> Row:
    types, names = zip(*((column.stored_type, column.name) for column in table.columns), strict=True)
    return tuple(from_python(() if row is None else row, DataType("struct", parts=types, labels=names)))


def _compared(comparator: Comparator, subject: Subject) -> Toggled:
    executor = comparator.executor
    assert subject.off is not None
    off = executor.optimized(subject.off).value
    try:
        on = executor.optimized(subject.on, subject.watch, hooks=bool(subject.hooks)).value
    except RejectedError as error:
        return Toggled(True, f"With {subject.name} on, Spark rejects this query: {error}\n{_case_text(executor)}")
    fired = on.digest != off.digest or bool(on.steps)
    found = _in_memory(comparator, off, on) if fired else None
    if found is None and (subject.untraced or (not fired and subject.fires_on_files(on))):
        fired |= bool(on.likely_hooks)
        found = _as_jobs(comparator, subject.off, subject.on)
    if found is None:
        return Toggled(fired)
    kind, expected, actual = found[0], Answer.of(found[1]), Answer.of(found[2])
    answers = f"rule off: {expected.against(actual)}\nrule on:  {actual.against(expected)}"
    return Toggled(True, f"{kind}: {subject.name} changes the answer\n{_case_text(executor)}{answers}")


def _in_memory(comparator: Comparator, off: Planned, on: Planned) -> _Difference | None:
    executor, runs = comparator.executor, list(zip(both_backends(off), both_backends(on), strict=True))
    executor.start(*(run for pair in runs for run in pair))
    for without, with_ in runs:
        if kind := comparator.differs(without, with_, 0):
            return kind, executor.outcome(without, 0), executor.outcome(with_, 0)
    return None


def _as_jobs(comparator: Comparator, off: Setup, on: Setup) -> _Difference | None:
    """For code that acts only on files, or on the physical plan. Two possible results of one query do not differ."""
    without, with_ = (comparator.executor.end_to_end(setup, 0) for setup in (off, on))
    if comparator.is_alike(without, with_) or (without.error and not comparator.strict):
        return None
    kinds = (comparator.job_differs(outcome, 0, in_order=True) for outcome in (with_, without))
    return next(((kind, without, with_) for kind in kinds if kind), None)


def _case_text(executor: Executor) -> str:
    return executor.case.text(executor.databases[0])
