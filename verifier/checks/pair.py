"""`verifier prove`: is one expression or query a right rewrite of another?"""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from verifier.checks.compare import answer
from verifier.checks.explain import subexpressions
from verifier.checks.lab import Lab, Modelled, interpreted
from verifier.checks.options import MODES, Options
from verifier.checks.search import large_rows_for, rows_for
from verifier.checks.sides import cases_of
from verifier.checks.simpler import simplest
from verifier.checks.tally import VERDICTS
from verifier.errors import VerifierError
from verifier.inputs.catalog import Catalog
from verifier.inputs.pairs import Pair
from verifier.inputs.schema import read_schema
from verifier.ir.case import ANSI, Case, Database
from verifier.ir.constraints import conforming
from verifier.ir.values import to_cell
from verifier.report.model import Counterexample, ProofResult, Report
from verifier.smt.prover import Question, prove
from verifier.smt.solver import Effort
from verifier.spark.jvm import SparkDiedError
from verifier.spark.results import Outcome
from verifier.spark.session import DRAWS_BY_SEED, Execution, RejectedError, Setup, Spark

TIMEOUT = 10.0
_SEARCH, _SPOT_CHECK = 200, 12
_UDFS_ARE_TOTAL = "no Python UDF raises on a row that a condition spares it, since Spark runs it there too"
_GRAVEST_FIRST = ("wrong-result", "new-error", "extra-evaluation", "lost-error")


@dataclass(frozen=True)
class Limits:
    timeout: float = TIMEOUT


class Prover:
    def __init__(self, spark: Spark, options: Options, limits: Limits, setup: Setup | None = None) -> None:
        self._spark, self._options, self._limits = spark, options, limits
        self._setup = (setup or Setup()).with_settings(options.settings, DRAWS_BY_SEED)
        self._schemas: dict[str | None, Catalog] = {}

    def answer_all(self, pairs: Iterable[Pair | VerifierError], report: Report) -> None:
        """A bad pair is named, and the others are still answered."""
        self._spark.start()
        for number, pair in enumerate(pairs, 1):
            if isinstance(pair, VerifierError):
                report.errors.append(str(pair))
                continue
            try:
                report.proofs.append(self.answer(pair))
            except VerifierError as error:
                report.errors.append(f"{pair.origin} ({pair.id}): {error}" if pair.origin else str(error))
            self._options.progress("pairs", number)

    def answer(self, pair: Pair) -> ProofResult:
        self._spark.start()
        started = time.monotonic()
        try:
            results = self._by_mode(pair)
        except SparkDiedError as error:
            return ProofResult(pair.id, "unknown", reason=str(error), seconds=round(time.monotonic() - started, 3))
        worst = min(results.values(), key=lambda result: VERDICTS.index(result.verdict))
        proved = worst.verdict in ("proved", "bounded")
        return replace(
            worst,
            id=pair.id,
            modes={mode: result.verdict for mode, result in results.items()},
            assumptions=tuple(sorted({a for result in results.values() for a in result.assumptions if proved})),
            notes=tuple(dict.fromkeys(note for result in results.values() for note in result.notes)),
            seconds=round(time.monotonic() - started, 3),
        )

    def _by_mode(self, pair: Pair) -> dict[str, ProofResult]:
        if pair.schema not in self._schemas:
            self._schemas[pair.schema] = read_schema(self._spark, self._setup, pair.schema)
        modes = self._options.modes if pair.ansi is None else MODES["on" if pair.ansi else "off"]
        results: dict[str, ProofResult] = {}
        errors: dict[str, VerifierError] = {}
        for mode in modes:
            try:
                before, after = cases_of(self._spark, self._setup, pair, self._schemas[pair.schema].beneath(mode))
                name = "on" if dict(before.settings)[ANSI].lower() == "true" else "off"
                results[name] = results.get(name) or self.decide(before, after)
            except VerifierError as error:
                errors["on" if mode == MODES["on"][0] else "off"] = error
        if not results:
            raise next(iter(errors.values()))
        # Coercion differs between the modes, so a pair can be SQL in only one of them.
        notes = tuple(f"With ANSI {name} it was not checked. {error}" for name, error in errors.items())
        return {name: replace(result, notes=result.notes + notes) for name, result in results.items()}

    def decide(self, before: Case, after: Case) -> ProofResult:
        with _Sides(self._spark, self._setup, before, after, strict=self._options.strict) as sides:
            found: dict[str, Database] = {}
            searches = [_SEARCH]

            def refuted(witnesses: Sequence[Database]) -> bool:
                """Trying rows on Spark is quick, and the exact model may not be."""
                found.update(sides.faults([conforming(witness, before.tables) for witness in witnesses]) | found)
                if searches and "wrong-result" not in found:
                    rows = rows_for(before.tables, sides.trees, seed=self._options.seed, count=searches.pop())
                    found.update(sides.faults(rows) | found)
                return any(kind != "lost-error" or self._options.strict for kind in found)

            effort = Effort(steps=0, seconds=self._limits.timeout)
            question = Question(effort, self._options.strict, seek_lost_errors=True, refuted=refuted)
            proof = prove(
                *sides.trees, replace(question, bound=self._options.bound, tables=before.tables, same_answers=True)
            )
            if proof.verdict != "unknown" and searches:
                searches[0] = _SPOT_CHECK
            if not refuted(proof.witnesses) and proof.verdict != "proved":
                found.update(sides.faults(large_rows_for(before.tables, sides.trees, seed=self._options.seed)) | found)
            notes, trusting = sides.notes, proof.takes_declarations_on_trust
            if any(node.op == "PythonUDF" for node in sides.trees[1].nodes()):
                proof, trusting = replace(proof, assumptions=(*proof.assumptions, _UDFS_ARE_TOTAL)), True
            kind = next((kind for kind in _GRAVEST_FIRST if kind in found), None)
            if kind == "lost-error" and not self._options.strict:
                kind, notes = (
                    None,
                    (*notes, "BEFORE raises on some input where AFTER does not, which only --strict refuses."),
                )
            if kind is None:
                return ProofResult("", proof.verdict, proof.bound, proof.assumptions, proof.reason, notes=notes)
            counterexample = sides.counterexample(kind, found[kind])
            if misread := sides.misread():
                notes += (f"Spark's answer to {misread} is not SQL's. `verifier query` names the rule at fault.",)
            elif not trusting and (proof.verdict == "proved" or sides.is_within(proof.bound, kind)):
                notes += ("THE MODEL AND SPARK DISAGREE: this was proved, yet Spark refutes it. Please report it.",)
            return ProofResult("", "refuted", counterexample=counterexample, notes=notes)


class _Sides(Lab):
    """Both sides as written."""

    def __init__(self, spark: Spark, setup: Setup, before: Case, after: Case, *, strict: bool) -> None:
        super().__init__(spark, before, [], setup, strict=True)
        self._cases = before, after
        self._after = interpreted(f"{self.written.plan}/after")
        analyzed = spark.plan(self._after.plan, after, setup, optimize=False, trees=False)
        columns = []
        for label, analyze in (("BEFORE", self.analyze), ("AFTER", analyzed.wait)):
            try:
                columns.append([name for name, _ in analyze().columns])
            except RejectedError as error:
                self.close()
                raise VerifierError(f"In {label}: {error}") from error
        # The name of a computed column is its text, which a rewrite is bound to change.
        renamed = [
            f"{a} to {b}" for a, b in zip(*columns, strict=False) if a != b and a.isidentifier() and b.isidentifier()
        ]
        self.notes: tuple[str, ...] = (f"Columns are renamed: {', '.join(renamed)}.",) if renamed else ()
        old, new = spark.trees(self.written.plan, self._after.plan)
        assert old is not None and new is not None
        self.trees = old, new
        self.leeway = self.leeway.shared_with(new)

    def __enter__(self) -> _Sides:
        return self

    def _mends(self, expected: Execution, actual: Execution, index: int) -> bool:
        """Two queries that Spark answers differently do not agree, whoever is right."""
        return False

    def misread(self) -> str | None:
        """The side on which the model contradicts Spark, on the counterexample."""
        sides = {"BEFORE": self.written, "AFTER": self._after}
        return next(
            (name for name, run in sides.items() if self.leeway.lowered and self.differs(Modelled(run.plan), run, 0)),
            None,
        )

    def is_within(self, bound: int | None, kind: str) -> bool:
        """Whether a `bounded` verdict spoke of the counterexample."""
        return (
            bound is not None
            and kind == "wrong-result"
            and all(len(rows) <= bound for rows in self.databases[0].values())
        )

    def faults(self, databases: Sequence[Database]) -> dict[str, Database]:
        """For each kind of fault, the smallest of these databases that shows it."""
        if not databases:
            return {}
        self.use(databases)
        self.start(self.written, self._after)
        for execution in (self.written, self._after):
            error = self.outcome(execution, 0).error
            if not self.run(execution).planned and error is not None:
                raise VerifierError(
                    f"Spark cannot run {'BEFORE' if execution is self.written else 'AFTER'}: {error.message}"
                )
        return {kind: databases[i] for kind, i in self.first_differences(self.written, self._after).items()}

    def counterexample(self, kind: str, database: Database) -> Counterexample:
        before, after = self._cases

        def first_bad(candidates: list[Database]) -> Database | None:
            self.use(candidates)
            self.start(self.written, self._after)
            return next(
                (c for i, c in enumerate(candidates) if self.differs(self.written, self._after, i) == kind), None
            )

        database = simplest(database, before.tables, first_bad)
        self.use([database])
        outcomes: list[Outcome] = [self.outcome(execution, 0) for execution in (self.written, self._after)]
        nodes = (node for tree in self.trees for node in tree.walk() if node.op != "Slot")
        read = {e.fields["name"] for node in nodes for root in node.expressions for e in root.walk() if e.is_column}
        read |= {column.fields["name"] for tree in self.trees for column in tree.output}
        return Counterexample(
            kind=kind,
            ansi=dict(before.settings)[ANSI].lower() == "true",
            tables={
                table.name: tuple(
                    {
                        c.name: to_cell(value, c.type)
                        for c, value in zip(table.columns, row, strict=True)
                        if c.name in read
                    }
                    for row in database.get(table.name, ())
                )
                for table in before.tables
            },
            before=answer(outcomes[0]),
            after=answer(outcomes[1]),
            before_values=subexpressions(self.spark, self.reference, before, database),
            after_values=subexpressions(self.spark, self.reference, after, database),
            sql=before.text(database)
            + "".join(f"{view};\n" for view in after.views if view not in before.views)
            + f"{after.query};\n",
        )
