"""`verifier query`: does Spark answer the user's own queries as they are written?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from verifier.checks.against.base import peer_of
from verifier.checks.against.changes import changes_in
from verifier.checks.against.twin import AS_SET, twin_of
from verifier.checks.blame import diagnose, switchless
from verifier.checks.faults import BACKEND, CHANGED, ELIMINATION, NO_PUSHDOWN, SCAN, Fault, Sighting
from verifier.checks.findings import Findings
from verifier.checks.lab import Lab, generated, interpreted
from verifier.checks.options import Options
from verifier.checks.search import rows_for
from verifier.checks.stored import note_stale, stored_query
from verifier.checks.subject import EVERY_RULE, Peer
from verifier.checks.trial import Suspect, suspect
from verifier.checks.usercode import UserCode, load
from verifier.checks.workbench import Workbench
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.pairs import Code
from verifier.inputs.schema import add_data, read_schema
from verifier.inputs.script import Query, Remark, Script
from verifier.inputs.text import read_text
from verifier.ir.case import Database, Table
from verifier.ir.constraints import conforming
from verifier.ir.trees import Plan
from verifier.report.model import QueryResult, Report
from verifier.smt.constraints import Constraints
from verifier.smt.prover import LEAST_BOUND, Proof, Question, prove
from verifier.smt.solver import Effort
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Planned, Step, short_name
from verifier.spark.session import RefusedError, RejectedError, Setup, Spark

_EFFORT = Effort(steps=150_000, seconds=2)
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


def check_queries(bench: Workbench, request: Request, options: Options, report: Report) -> None:
    sources: list[tuple[str, Path | str]] = [
        *((str(path), path) for path in sql_files(request.paths)),
        *((INLINE, sql) for sql in request.inline),
    ]
    if not sources and not request.frames:
        raise VerifierError("Give SQL files, folders of them, or -e SQL.")
    loaded = load(bench, request.code)
    spark = loaded.spark
    # Rules that the user brought and no extension loads are injected, as `check` injects them.
    stock = spark.catalogue(Setup()).batches
    rules = request.rules or (
        () if request.code.extensions else tuple(r for r in loaded.classes("rule") if r not in stock)
    )
    setup = Setup(options.settings, request.code.extensions, rules)
    spark.check_settings(setup)
    catalog = read_schema(spark, setup, request.schema, options.variables)
    add_data(spark, catalog, request.data)
    options, peer = replace(options, replay=request.code.flags + options.replay), None
    if options.against:
        peer = peer_of(bench, loaded, request.code, replace(setup, settings=()), options.against)
        options = replace(options, ansi="default") if options.against.own_modes else options
        report.against = peer.name
    checker = QueryChecker(spark, setup, options, report, request.examples, peer)
    for done, (name, source) in enumerate(sources, 1):
        try:
            text = read_text(source) if isinstance(source, Path) else source
            for item in Script(spark, setup, catalog.copy()).read(text):
                checker.take(name, item)
        except VerifierError as error:
            report.errors.append(str(error) if name in str(error) else f"{name}, {error}")
        options.progress("files", done, len(sources))
    for code in request.frames:
        checker.take_frame(code, catalog)
    checker.note_stale()
    if not report.queries and not report.errors:
        report.doubts.append("There was no query to check.")


def sql_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = (
            sorted(f for f in path.rglob("*") if f.suffix.lower() == ".sql" and f.is_file())
            if path.is_dir()
            else [path]
        )
        if not path.exists() or not found:
            raise VerifierError(
                f"{path} holds no .sql file." if path.exists() else f"There is no file or folder {path}."
            )
        files += found
    return list(dict.fromkeys(files))


class QueryChecker:
    def __init__(
        self, spark: Spark, setup: Setup, options: Options, report: Report, examples: int = 24, peer: Peer | None = None
    ) -> None:
        """With a `peer`, it looks only for what differs from that."""
        self._peer = peer
        self._spark, self._options, self._report, self._examples = spark, options, report, examples
        self._setup = replace(setup, settings=())
        self._reference = replace(self._setup, inert=bool(setup.extensions or setup.rules))
        self._findings = Findings(spark, report, options)

    def take(self, source: str, item: Query | Remark) -> None:
        report, where = self._report, f"{source}, line {item.line}"
        if isinstance(item, Remark) and item.level == "note":
            report.warn(f"{where}: {item.text}")
            return
        result = QueryResult(source, item.line)
        try:
            if isinstance(item, Remark):
                raise _SkippedError(item.text) if item.level == "skipped" else VerifierError(item.text)
            self._check(item, result)
        except (_SkippedError, RefusedError, SparkDiedError) as error:
            result.skipped = str(error)
            report.doubts.append(f"{where} was skipped: {error}")
        except VerifierError as error:
            result.skipped = str(error)
            report.errors.append(f"{where}: {error}")
        report.queries.append(result)

    def take_frame(self, code: Code, catalog: Catalog) -> None:
        """Its plan holds the ANSI mode, so it is built once for each."""
        from verifier.inputs.frames import frame_case, name_of  # PySpark is slow to import.

        errors = []
        for mode in self._options.modes:
            try:
                case = frame_case(self._spark, self._setup, code, catalog.beneath(mode + self._options.settings))
            except VerifierError as error:
                errors.append(error)
            else:
                self.take(name_of(code), Query(1, case, catalog.database(case), private=False))
        if len(errors) == len(self._options.modes):
            raise errors[0]

    def note_stale(self) -> None:
        """Replays, apart from the report, the baseline's cases that the user's queries did not show."""
        found = {finding.id for finding in self._report.findings}
        entries = [entry for entry in self._options.baseline if entry.id not in found and not entry.function]
        entries = [entry for entry in entries if (entry.kind == CHANGED) == (self._peer is not None)]
        apart = Report("query", self._report.version, self._options.seed, self._options.strict)
        checker = QueryChecker(self._spark, self._setup, self._options, apart, self._examples, self._peer)
        for entry in entries:
            if query := stored_query(self._spark, self._setup, entry):
                checker.take(entry.id, query)
        # The fault of a rule that is not loaded here cannot show.
        loaded = {*map(short_name, self._spark.catalogue(self._setup).batches), BACKEND, ELIMINATION, SCAN}
        shown = {finding.id for finding in apart.findings}
        note_stale(self._report, [e for e in entries if e.id not in shown and (self._peer or e.blame in loaded)])

    def _check(self, query: Query, result: QueryResult) -> None:
        options, suspects, rejections = self._options, [], []
        cases = dict.fromkeys(query.case.beneath(mode + options.settings) for mode in options.modes)
        for case in cases:
            with Lab(self._spark, case, [], self._reference, strict=options.strict) as lab:
                try:
                    found = list(
                        self._changes(lab, query, result) if self._peer else self._suspects(lab, query, result)
                    )
                except RefusedError:
                    raise
                except RejectedError as error:
                    rejections.append(error)
                    continue
                suspects += [replace(s, source=result.source, line=query.line) for s in found]
        if len(rejections) == len(cases):
            raise rejections[0]
        if rejections:
            self._report.warn(
                f"{result.source}, line {query.line}: Spark takes it in only one ANSI mode. {rejections[0]}"
            )
        earlier = len(self._report.findings)
        result.findings = list(dict.fromkeys(finding.id for finding in self._findings.settle(suspects)))
        if query.private and any(f.source == result.source for f in self._report.findings[earlier:]):
            self._report.warn(
                f"A finding from {result.source} may hold values from --data. Read it before you share it."
            )

    def _changes(self, lab: Lab, query: Query, result: QueryResult) -> Iterator[Suspect]:
        assert self._peer is not None
        with twin_of(lab, self._setup, self._peer) as twin:
            tree = twin.taken.tree
            own = [query.database] if any(query.database.values()) else []
            drawn = rows_for(lab.case.tables, [tree], seed=self._options.seed, count=self._examples)
            twin.use([*own, *twin.witnesses(Question(_EFFORT, bound=LEAST_BOUND)), *drawn])
            yield from changes_in(twin, self._peer, stored=bool(own) and _reaches_scans(tree))
            result.inputs += len(lab.databases)
            result.inputs_with_result += sum(not twin.new.outcome(AS_SET, i).error for i in lab.by_size)

    def _suspects(self, lab: Lab, query: Query, result: QueryResult) -> Iterator[Suspect]:
        tables = lab.case.tables
        planned = lab.optimized(self._setup, EVERY_RULE, trees=True).value
        own = [query.database] if any(query.database.values()) else []
        drawn = rows_for(tables, [lab.tree], seed=self._options.seed, count=self._examples)
        proofs = self._prove(planned, tables, result)
        witnesses = [conforming(witness, tables) for _, proof in proofs for witness in proof.witnesses]
        lab.use([*own, *witnesses, *drawn])
        finals = interpreted(planned.handle), generated(planned.handle)
        lab.start(lab.written, *finals)
        errors = [outcome.error for outcome in lab.run(lab.written).outcomes]
        if errors[0] is not None and all(errors) and errors[0].is_internal:
            raise _SkippedError(f"Spark cannot run it without its optional rules: {errors[0].message.strip()}")
        result.inputs += len(errors)
        result.inputs_with_result += errors.count(None)
        wrong = dict.fromkeys(index for final in finals for index in lab.first_differences(lab.written, final).values())
        # The user's own rows may show another fault than the smallest do.
        wrong.update(dict.fromkeys([0] if own and any(lab.differs(lab.written, final, 0) for final in finals) else []))
        for sighting in (
            *(diagnose(lab, self._setup, planned.handle, index) for index in wrong),
            self._stored(lab, wrong, own),
            switchless(lab, self._setup, proofs, self._report.warn, own=bool(own)),
        ):
            if sighting is not None:
                yield suspect(lab, sighting, "order-dependent" if sighting.fault.order_dependent else "new")

    def _prove(self, planned: Planned, tables: Sequence[Table], result: QueryResult) -> list[tuple[Step, Proof]]:
        question = Question(_EFFORT, bound=self._options.bound, constraints=Constraints(tables))
        proofs = [(s, prove(s.before, s.after, question)) for s in planned.steps if s.before and s.after]
        result.steps += len(planned.steps)
        result.steps_proved += sum(proof.verdict == "proved" for _, proof in proofs)
        result.steps_bounded += sum(proof.verdict == "bounded" for _, proof in proofs)
        return proofs

    def _stored(self, lab: Lab, wrong: dict[int, None], own: Sequence[Database]) -> Sighting | None:
        """The user's rows once more, from Parquet, where filters reach the scan."""
        if not own or 0 in wrong or not _reaches_scans(lab.tree):
            return None
        try:
            runs = (
                lab.spark.query(lab.case, lab.databases[0], self._setup.with_settings(s), count_draws=True)
                for s in ((), NO_PUSHDOWN)
            )
            kind = lab.differs(lab.written, next(runs), 0)
            if kind is None or lab.differs(lab.written, next(runs), 0):
                return None
        except RejectedError:
            return None  # Parquet cannot hold every type and value.
        return Sighting(Fault(kind, SCAN, self._setup), 0, lab.written, lab.written)


def _reaches_scans(tree: Plan) -> bool:
    return any(node.op in ("Filter", "Join") for node in tree.walk())


class _SkippedError(Exception):
    pass
