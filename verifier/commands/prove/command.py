"""`verifier prove`: is one expression, query or script a right rewrite of another?"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from verifier.campaign.options import MODES, Options, mode_name
from verifier.campaign.parallel_map import ParallelMap
from verifier.commands.proof_result import ProofResult, combined
from verifier.commands.prove.assumptions import ContradictionError, assuming
from verifier.commands.prove.comparison import Comparison
from verifier.commands.prove.decision import Hints
from verifier.commands.prove.laws.prover import LawProver
from verifier.commands.prove.matching import matched
from verifier.commands.prove.rejection import answer_on_no_rows, rejected
from verifier.commands.prove.runs import SETUP, PairRuns
from verifier.commands.prove.sides import AFTER, BEFORE, Sides
from verifier.commands.prove.staging import recomputed
from verifier.commands.prove.task import Task, case_of, task_of
from verifier.commands.results import Results, keeping
from verifier.errors import VerifierError, crash_message
from verifier.inputs.catalog import Catalog
from verifier.inputs.data import add_data
from verifier.inputs.holes import Condition, read_assumptions, read_holes
from verifier.inputs.pairs import Pair, read_pairs
from verifier.inputs.parsing.names import Name
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.inputs.program import Program
from verifier.inputs.sameness import Sameness
from verifier.inputs.schema import read_schema
from verifier.ir.case import Database, Settings
from verifier.ir.verdict import TIMEOUT, Verdict
from verifier.progress import Activity, silent
from verifier.smt.prove.solver import Effort
from verifier.spark.cache import remembered
from verifier.spark.cache_keys import content_digest, digest_of
from verifier.spark.executor import Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Setup, Spark

_FROM_DATA = "These rows may hold values from --data. Read them before you share them."


@dataclass(frozen=True)
class Limits:
    timeout: float = TIMEOUT
    budget: float | None = None

    def effort(self) -> Effort:
        """For a pair that starts now."""
        return Effort(steps=0, seconds=self.timeout, deadline=time.monotonic() + (self.budget or math.inf))


@dataclass(frozen=True)
class Upstream:
    """For a model of a project, which reads what other models leave."""

    schemas: Callable[[Settings], tuple[Catalog, Catalog]]
    """Those of BEFORE and AFTER, in one ANSI mode."""
    output: Name | None = None
    """The one table or view to compare."""
    others: Collection[Name] = ()
    """Those that the scripts also write, and that are compared by themselves."""


class Prover:
    def __init__(self, spark: Spark, options: Options, limits: Limits, data: Sequence[str] = ()) -> None:
        """`data` has the arguments of `--data`."""
        self._spark, self._options, self._limits, self._data = spark, options, limits, tuple(data)
        self._upstream: Upstream | None = None
        self._setup = Setup(options.settings)
        self._schemas: dict[str | None, Catalog] = {}
        self._effort = limits.effort()
        self._witnesses: list[Database] = []
        """Of the pair at hand. What refutes it in one ANSI mode mostly does so in the other."""
        spark.check_settings(Setup(options.conf))

    def answer_all(self, pairs: Sequence[Pair | VerifierError]) -> Results:
        """A bad pair is named, and the others are still answered."""
        options, proofs, errors = self._options, list[ProofResult](), list[str]()
        waiting = list(pairs)

        def results() -> Results:
            not_reached = [f"pair {pair.id}" for pair in waiting if isinstance(pair, Pair)]
            version = self._spark.installation.version
            return Results(options.seed, options.strict, version, proofs=proofs, errors=errors, not_reached=not_reached)

        def progress(verdict: str = "") -> None:
            options.progress(Activity("proving", len(pairs) - len(waiting), len(pairs), "pairs", verdict=verdict))

        def answer_or_error(pair: Pair | VerifierError) -> ProofResult | str:
            if isinstance(pair, VerifierError):
                return str(pair)
            where = f"{pair.origin} ({pair.id}): " if pair.origin else ""
            try:
                return self.answer(pair)
            except VerifierError as error:
                return f"{where}{error}"
            except Exception as error:
                # A library may have turned an interrupt into an error of its own. Then this raises it again.
                progress()
                return f"{where}{crash_message(error)}"

        in_worker = partial(_answerer, replace(options, progress=silent), self._limits, self._data)
        with keeping(results), ParallelMap(self._spark, options.jobs, answer_or_error, in_worker, _is_text) as parallel:
            for pair, answer in parallel.results(pairs):
                if isinstance(answer, str):
                    errors.append(answer)
                else:
                    proofs.append(answer)
                del waiting[0]
                progress(_verdict(pair, answer))
        return results()

    def answer(self, pair: Pair, upstream: Upstream | None = None) -> ProofResult:
        if pair.sameness != Sameness() and read_holes(pair.holes):
            raise VerifierError("A law is about exact values. --tolerance and the options on columns do not apply.")
        self._spark.start()
        self._upstream = upstream
        started, self._effort, self._witnesses = time.monotonic(), self._limits.effort(), []
        try:
            result = self.law_prover(pair).answer() if read_holes(pair.holes) else combined(self._by_mode(pair))
        except SparkDiedError as error:
            result = ProofResult("", Verdict.UNKNOWN, reason=str(error))
        assumptions = tuple(dict.fromkeys((*pair.assume, *result.assumptions)))
        return replace(result, id=pair.id, assumptions=assumptions, seconds=round(time.monotonic() - started, 3))

    def law_prover(self, pair: Pair) -> LawProver:
        options = (
            replace(self._options, conf=self._options.settings + self._modes(pair)[0])
            if pair.ansi is not None
            else self._options
        )
        return LawProver(self._spark, pair, read_holes(pair.holes), self._schema(pair, ()), options, self._effort)

    def _modes(self, pair: Pair) -> tuple[Settings, ...]:
        return self._options.modes if pair.ansi is None else MODES["on" if pair.ansi else "off"]

    def _schema(self, pair: Pair, mode: Settings) -> Catalog:
        if pair.schema not in self._schemas:
            variables = self._options.variables
            schema = read_schema(self._spark, self._setup, pair.schema, variables, rows=False)
            add_data(self._spark, schema, self._data)
            self._schemas[pair.schema] = schema
        return self._schemas[pair.schema].beneath(mode + self._options.settings)

    def _schemas_of(self, pair: Pair, mode: Settings) -> tuple[Catalog, Catalog]:
        return self._upstream.schemas(mode) if self._upstream else (schema := self._schema(pair, mode), schema)

    def _by_mode(self, pair: Pair) -> dict[str, list[ProofResult]]:
        results: dict[str, list[ProofResult]] = {}
        unchecked: dict[str, VerifierError] = {}
        decided: list[list[Task]] = []
        conditions = read_assumptions(pair.assume, {})[1]
        for mode in self._modes(pair):
            name = mode_name(mode)
            try:
                schema, for_after = self._schemas_of(pair, mode)
                sides = Sides(self._spark, Setup(), pair, schema, for_after)
                try:
                    name, found = self._in_mode(sides, schema, pair.sameness, conditions, decided)
                except DoesNotAnalyzeError as error:
                    if error.side not in (BEFORE, AFTER):
                        raise
                    found = [self._without_after(pair, sides.before, mode, error)]
            except DoesNotAnalyzeError as error:
                if error.side != BEFORE:
                    raise
                unchecked[name] = error
            except ContradictionError as error:
                unchecked[name] = error
            else:
                results.setdefault(name, []).extend(found)
        if not results:
            raise next(iter(unchecked.values()))
        # Coercion differs between the modes, so BEFORE can be SQL in only one of them.
        notes = tuple(f"With ANSI {name} it was not checked. {error}" for name, error in unchecked.items())
        return {name: [replace(r, notes=r.notes + notes) for r in found] for name, found in results.items()}

    def _in_mode(
        self,
        sides: Sides,
        schema: Catalog,
        sameness: Sameness,
        conditions: Sequence[Condition],
        decided: list[list[Task]],
    ) -> tuple[str, list[ProofResult]]:
        """The name of the mode, which the scripts' own SETs may have chosen, and a result for each match."""
        before, after = sides.both()
        upstream = self._upstream
        matching = matched(before, after, upstream.others if upstream else ())
        output = upstream and upstream.output
        matches = matching.about(output) if output else matching.matches
        # The options are about results, and not about the variables and functions that those rest on.
        wanted = [Sameness() if match.is_of_session else sameness for match in matches]
        tasks = [
            replace(task_of(match, before, after, schema.effective_settings), tolerance=own.tolerance)
            for match, own in zip(matches, wanted, strict=True)
        ]
        conditions = [Condition(before.substituted(c.sql), c.text) for c in conditions]
        known = replace(after.catalog, relations={**after.initial, **after.declared})
        tasks = [assuming(self._spark, Setup(), task, known, conditions) for task in tasks]
        names = {mode_name(case.settings) for task in tasks for case in (task.before, task.after)}
        name = names.pop() if len(names) == 1 else mode_name(schema.effective_settings)
        if any([(t.before, t.after) for t in tasks] == [(t.before, t.after) for t in earlier] for earlier in decided):
            return name, []
        decided.append(tasks)
        results, trees = [], []
        for match, task, own in zip(matches, tasks, wanted, strict=True):
            with PairRuns(self._spark, task) as runs:
                hints = self._witnesses * (len(tasks) == 1)
                samples = [sample] if any((sample := schema.database(task.before)).values()) else []
                comparison = Comparison(runs, own, self._options, self._effort, Hints(hints, samples))
                result = comparison.result()
                self._witnesses += filter(None, [comparison.witness])
                trees.append(runs.trees)
            where = (f"This is about {match.label}.",) * (
                not result and not output and (len(tasks) > 1 or match.is_stored)
            )
            where += (_FROM_DATA,) * bool(samples and result.counterexample)
            assumptions = (*result.assumptions, *matching.assumptions)
            results.append(replace(result, assumptions=assumptions, notes=(*where, *result.notes, *matching.notes)))
            if result.verdict is Verdict.REFUTED:
                return name, results[-1:]
        reason = recomputed([([pair[i] for pair in trees], side.cached) for i, side in enumerate((before, after))])
        return name, results + [ProofResult("", Verdict.UNKNOWN, reason=reason)] * bool(reason)

    def _without_after(self, pair: Pair, before: Program, mode: Settings, error: DoesNotAnalyzeError) -> ProofResult:
        """AFTER is refuted if it is SQL in just the other mode. If it is SQL in neither, it is bad input."""
        cases = [case_of(before, output, before.catalog.linked(output.bound.tables)) for output in before.outputs()]
        answers = [answer_on_no_rows(self._spark, case) for case in cases]
        [other] = MODES["off" if mode_name(mode) == "on" else "on"]
        if error.side != AFTER or not cases or not self._after_analyzes(pair, other):
            raise error
        return rejected(cases[0], answers[0], error, mode_name(mode))

    def _after_analyzes(self, pair: Pair, mode: Settings) -> bool:
        # BEFORE need not be SQL in that mode, so AFTER stands in for it where it is not.
        for stand_in in (pair, replace(pair, before=pair.after)):
            try:
                after = Sides(self._spark, Setup(), stand_in, *self._schemas_of(pair, mode)).both()[1]
                for output in after.outputs():
                    case = case_of(after, output, output.bound.tables)
                    with Executor(self._spark, case, [], SETUP) as executor:
                        executor.analyze()
            except VerifierError:
                continue
            return True
        return False


def _answerer(
    options: Options, limits: Limits, data: Sequence[str], spark: Spark
) -> Callable[[Any], ProofResult | str]:
    return Prover(spark, options, limits, data).answer


def _is_text(pair: Pair | VerifierError) -> bool:
    """DataFrame code cannot leave this process."""
    return isinstance(pair, Pair) and isinstance(pair.before, str) and isinstance(pair.after, str)


def _verdict(pair: Pair | VerifierError, answer: ProofResult | str) -> str:
    """Only for a line of a file. A single pair's report follows at once."""
    if isinstance(pair, VerifierError):
        return str(pair)
    return f"{pair.id}: {'error' if isinstance(answer, str) else answer.verdict}" if pair.origin else ""


@cache
def proved_laws(spark: Spark, path: Path) -> dict[str, bool]:
    """Whether z3 proves each law in one of our own files, in both ANSI modes.

    A proof is kept for as long as the law, our code, z3 and Spark's jars are the same. A failure is tried again.
    """
    package = Path(__file__).parents[2]
    ours = sorted(file for pattern in ("*.py", "*.scala") for file in package.rglob(pattern))
    inputs = content_digest([path, *ours, *spark.build.jars, *spark.installation.classpath])
    name = f"laws-{digest_of(inputs, version('z3-solver'), spark.build.startup)}"
    proved: dict[str, bool] = remembered(
        name, lambda: _prove_laws(spark, path), keeps=lambda found: all(found.values())
    )
    return proved


def _prove_laws(spark: Spark, path: Path) -> dict[str, bool]:
    prover, proved = Prover(spark, Options(), Limits()), {}
    for pair in read_pairs(path, Pair("", "", "")):
        if isinstance(pair, VerifierError):
            raise pair
        proved[pair.id] = prover.law_prover(pair).is_proved()
    return proved
