"""`verifier prove`: is one expression, query or script a right rewrite of another?"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifier.campaign.options import MODES, Options
from verifier.commands.proof_result import Counterexample, ProofResult
from verifier.commands.prove.decision import Decision
from verifier.commands.prove.matching import matched
from verifier.commands.prove.runs import SETUP, PairRuns
from verifier.commands.prove.sides import AFTER, BEFORE, Sides, naming
from verifier.commands.prove.staging import recomputed
from verifier.commands.prove.task import Task, case_of, task_of
from verifier.commands.results import Results, keeping
from verifier.errors import VerifierError, crash_message
from verifier.inputs.catalog import Catalog
from verifier.inputs.pairs import Pair
from verifier.inputs.parsing.statements import DoesNotAnalyzeError
from verifier.inputs.program import Program
from verifier.inputs.schema import read_schema
from verifier.ir.case import ANSI, Settings
from verifier.ir.verdict import TIMEOUT, Verdict
from verifier.oracles.compare.answer import Answer
from verifier.oracles.kinds import Kind
from verifier.progress import Activity
from verifier.spark.executor import Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Setup, Spark


@dataclass(frozen=True)
class Limits:
    timeout: float = TIMEOUT


def _mode_name(settings: Settings) -> str:
    return "on" if dict(settings)[ANSI].lower() == "true" else "off"


def _worst(results: Sequence[ProofResult]) -> ProofResult:
    """With the notes of all, and for a pass their assumptions and the smallest bound."""
    worst = min(results, key=lambda result: (result.verdict.strength, result.bound or 0))
    return replace(
        worst,
        assumptions=tuple(sorted({a for result in results for a in result.assumptions})) if worst else (),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
    )


class Prover:
    def __init__(self, spark: Spark, options: Options, limits: Limits) -> None:
        self._spark, self._options, self._limits = spark, options, limits
        self._setup = Setup(options.settings)
        self._schemas: dict[str | None, Catalog] = {}
        spark.check_settings(Setup(options.conf))

    def answer_all(self, pairs: Sequence[Pair | VerifierError]) -> Results:
        """A bad pair is named, and the others are still answered."""
        options, proofs, errors = self._options, list[ProofResult](), list[str]()
        waiting = list(pairs)

        def results() -> Results:
            not_reached = [f"pair {pair.id}" for pair in waiting if isinstance(pair, Pair)]
            version = self._spark.installation.version
            return Results(options.seed, options.strict, version, proofs=proofs, errors=errors, not_reached=not_reached)

        with keeping(results):
            for done, pair in enumerate(pairs):
                answer = str(pair) if isinstance(pair, VerifierError) else self._answer_or_error(pair, done, len(pairs))
                if isinstance(answer, str):
                    errors.append(answer)
                else:
                    proofs.append(answer)
                del waiting[0]
                options.progress(Activity("proving", done + 1, len(pairs), "pairs"))
        return results()

    def _answer_or_error(self, pair: Pair, done: int, total: int) -> ProofResult | str:
        where = f"{pair.origin} ({pair.id}): " if pair.origin else ""
        try:
            return self.answer(pair)
        except VerifierError as error:
            return f"{where}{error}"
        except Exception as error:
            # A library may have turned an interrupt into an error of its own. Then this raises it again.
            self._options.progress(Activity("proving", done, total, "pairs"))
            return f"{where}{crash_message(error)}"

    def answer(self, pair: Pair) -> ProofResult:
        self._spark.start()
        started = time.monotonic()
        try:
            results = self._by_mode(pair)
        except SparkDiedError as error:
            return ProofResult(
                pair.id, Verdict.UNKNOWN, reason=str(error), seconds=round(time.monotonic() - started, 3)
            )
        modes = {mode: _worst(found).verdict for mode, found in results.items()}
        worst = _worst([result for found in results.values() for result in found])
        return replace(worst, id=pair.id, modes=modes, seconds=round(time.monotonic() - started, 3))

    def _schema(self, pair: Pair, mode: Settings) -> Catalog:
        if pair.schema not in self._schemas:
            variables = self._options.variables
            self._schemas[pair.schema] = read_schema(self._spark, self._setup, pair.schema, variables, rows=False)
        return self._schemas[pair.schema].beneath(mode + self._options.settings)

    def _by_mode(self, pair: Pair) -> dict[str, list[ProofResult]]:
        results: dict[str, list[ProofResult]] = {}
        unchecked: dict[str, DoesNotAnalyzeError] = {}
        decided: list[list[Task]] = []
        for mode in self._options.modes if pair.ansi is None else MODES["on" if pair.ansi else "off"]:
            schema, name = self._schema(pair, mode), _mode_name(mode)
            try:
                sides = Sides(self._spark, Setup(), pair, schema)
                try:
                    name, found = self._in_mode(sides, schema, decided)
                except DoesNotAnalyzeError as error:
                    found = [self._without_after(pair, sides.before, mode, error)]
            except DoesNotAnalyzeError as error:
                if error.side != BEFORE:
                    raise
                unchecked[name] = error
            else:
                results.setdefault(name, []).extend(found)
        if not results:
            raise next(iter(unchecked.values()))
        # Coercion differs between the modes, so BEFORE can be SQL in only one of them.
        notes = tuple(f"With ANSI {name} it was not checked. {error}" for name, error in unchecked.items())
        return {name: [replace(r, notes=r.notes + notes) for r in found] for name, found in results.items()}

    def _in_mode(self, sides: Sides, schema: Catalog, decided: list[list[Task]]) -> tuple[str, list[ProofResult]]:
        """The name of the mode, which the scripts' own SETs may have chosen, and a result for each match."""
        before, after = sides.both()
        matching = matched(before, after)
        tasks = [task_of(match, before, after, schema.effective_settings) for match in matching.matches]
        names = {_mode_name(case.settings) for task in tasks for case in (task.before, task.after)}
        name = names.pop() if len(names) == 1 else _mode_name(schema.effective_settings)
        if any([(t.before, t.after) for t in tasks] == [(t.before, t.after) for t in earlier] for earlier in decided):
            return name, []
        decided.append(tasks)
        results, trees = [], []
        for match, task in zip(matching.matches, tasks, strict=True):
            with PairRuns(self._spark, task) as runs:
                result = Decision(runs, self._options, self._limits.timeout).result()
                trees.append(runs.trees)
            where = (f"This is about {match.label}.",) * (not result and (len(tasks) > 1 or match.is_stored))
            assumptions = (*result.assumptions, *matching.assumptions)
            results.append(replace(result, assumptions=assumptions, notes=(*where, *result.notes, *matching.notes)))
            if result.verdict is Verdict.REFUTED:
                return name, results[-1:]
        reason = recomputed([([pair[i] for pair in trees], side.cached) for i, side in enumerate((before, after))])
        return name, results + [ProofResult("", Verdict.UNKNOWN, reason=reason)] * bool(reason)

    def _without_after(self, pair: Pair, before: Program, mode: Settings, error: DoesNotAnalyzeError) -> ProofResult:
        """AFTER is refuted if it is SQL in just the other mode. If it is SQL in neither, it is bad input."""
        cases = [case_of(before, output, before.catalog.linked(output.bound.tables)) for output in before.outputs()]
        answers = []
        for case in cases:
            with naming(BEFORE), Executor(self._spark, case, [{}], SETUP) as executor:
                executor.analyze()
                answers.append(Answer.of(executor.outcome(executor.unoptimized, 0)))
        [other] = MODES["off" if _mode_name(mode) == "on" else "on"]
        if error.side != AFTER or not cases or not self._after_analyzes(pair, other):
            raise error
        if answers[0].error:
            return ProofResult(
                "", Verdict.UNKNOWN, reason=f"AFTER does not analyze, and BEFORE raises {answers[0].error}"
            )
        message = error.reason.splitlines()[0]
        counterexample = Counterexample(
            kind=Kind.NEW_ERROR,
            ansi=_mode_name(mode) == "on",
            tables={table.name: () for table in cases[0].tables},
            before=answers[0],
            after=Answer(error=error.error_class, message=message),
            before_values=(),
            after_values=(),
            sql=cases[0].text({}) + (f"{error.query};\n" if error.query else ""),
        )
        note = f"With ANSI {_mode_name(mode)}, AFTER does not analyze. {message}"
        return ProofResult("", Verdict.REFUTED, counterexample=counterexample, notes=(note,))

    def _after_analyzes(self, pair: Pair, mode: Settings) -> bool:
        # BEFORE need not be SQL in that mode, so AFTER stands in for it where it is not.
        for stand_in in (pair, replace(pair, before=pair.after)):
            try:
                after = Sides(self._spark, Setup(), stand_in, self._schema(pair, mode)).both()[1]
                for output in after.outputs():
                    case = case_of(after, output, output.bound.tables)
                    with Executor(self._spark, case, [], SETUP) as executor:
                        executor.analyze()
            except VerifierError:
                continue
            return True
        return False
