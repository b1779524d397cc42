"""One query on given rows, with one rule off and on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects import builtins, selection
from verifier.campaign.subjects.startup import started
from verifier.campaign.subjects.user_code import UserCode
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog, scratch_table
from verifier.inputs.parsing.names import dotted, name_of
from verifier.inputs.schema import read_schema
from verifier.inputs.script import Level, Query, Script
from verifier.ir.case import Case, Database, Table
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
from verifier.spark.session import Setup, Spark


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
    spark, subject, options = _subject(pool, request, options)
    catalog = read_schema(spark, subject.reference, request.schema, options.variables, rows=False)
    database = _database(catalog, request.rows)
    case = _case(spark, subject.reference, catalog, request.query)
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


def _subject(pool: SparkPool, request: Request, options: Options) -> tuple[Spark, Subject, Options]:
    built_in = BUILT_IN.get(request.rule)
    loaded, code, options = started(pool, request.code, options, built_in=built_in is not None)
    spark, base = loaded.spark, Setup(options.settings, code.extensions)
    spark.check_settings(base)
    if built_in and built_in.since > spark.installation.release:
        raise VerifierError(f"Spark {spark.installation.version} has nothing for {request.rule} to rewrite.")
    if built_in:
        return spark, builtins.subject_of(built_in, options.settings, None, spark.catalogue(Setup())), options
    subject = selection.rule_subject(loaded, request.rule, base)
    if subject.off is None:
        raise VerifierError(f"{subject.name} is non-excludable, so it cannot be turned off. Use assert_sound.")
    return spark, subject, options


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


def _database(catalog: Catalog, rows: Sequence[Any] | Mapping[str, Sequence[Any]]) -> Database:
    inputs = catalog.inputs
    if not isinstance(rows, Mapping):
        if len(inputs) != 1:
            raise VerifierError(f"The schema has {len(inputs)} tables. Give a dict with the rows of each.")
        by_key = dict.fromkeys(inputs, rows)
    elif missing := [name for name in rows if catalog.find(name_of(name)) not in inputs]:
        raise VerifierError(f"The schema has no table {missing[0]}.")
    else:
        by_key = {catalog.find(name_of(name)) or (): given for name, given in rows.items()}
    tables = {table.scratch: scratch_table(table) for table in catalog.linked(inputs.values())}
    names = {inputs[key].scratch: key for key in by_key}
    database = {name: tuple(_row(row, tables[name]) for row in by_key[key]) for name, key in names.items()}
    # Without its references, a row that breaks a constraint is dropped, and not repaired.
    kept = conforming(database, [replace(table, references=()) for table in tables.values()])
    if broken := [dotted(key) for name, key in names.items() if len(kept[name]) < len(database[name])]:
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
        on = executor.optimized(subject.on, subject.watch, hooks=subject.is_tried_on_files).value
    except RejectedError as error:
        return Toggled(True, f"With {subject.name} on, Spark rejects this query: {error}\n{_case_text(executor)}")
    fired = on.digest != off.digest

    def differences() -> Iterator[tuple[Kind | None, Outcome, Outcome]]:
        runs = list(zip(both_backends(off), both_backends(on), strict=True))
        executor.start(*(run for pair in runs for run in pair))
        for without, with_ in runs:
            yield comparator.differs(without, with_, 0), executor.outcome(without, 0), executor.outcome(with_, 0)

    found = next((difference for difference in differences() if difference[0]), None)
    if found is None and (subject.untraced or subject.fires_on_files(on)):
        # Such code acts only in a real job.
        without, with_ = executor.end_to_end(subject.off, 0), executor.end_to_end(subject.on, 0)
        fired |= subject.fires_on_files(on) or bool(executor.optimized(subject.on, hooks=True).value.likely_hooks)
        if not comparator.is_alike(without, with_):
            kinds = [comparator.job_differs(outcome, 0, in_order=True) for outcome in (with_, without)]
            found = (kinds[0] or kinds[1], without, with_) if any(kinds) else None
    if found is None:
        return Toggled(fired)
    kind, expected, actual = found[0], Answer.of(found[1]), Answer.of(found[2])
    answers = f"rule off: {expected.against(actual)}\nrule on:  {actual.against(expected)}"
    return Toggled(True, f"{kind}: {subject.name} changes the answer\n{_case_text(executor)}{answers}")


def _case_text(executor: Executor) -> str:
    return executor.case.text(executor.databases[0])
