"""Takes one of a user's queries through the oracles. Any process can do so, for any query."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace

from verifier.campaign.cases.rows import edge_rows_for, rows_for
from verifier.campaign.cases.solved_rows import gives_rows, rows_through
from verifier.campaign.cases.upgrade_rows import upgrade_rows
from verifier.campaign.job_counts import JobCounts, hook_key, hooks_that_acted
from verifier.campaign.options import Options
from verifier.commands.results import QueryResult
from verifier.errors import VerifierError
from verifier.inputs.script import Level, Query, Remark
from verifier.ir.case import Case, Database
from verifier.ir.verdict import Verdict
from verifier.oracles.compare.twin import Twin, Way
from verifier.oracles.registry import ORACLES
from verifier.oracles.subject import Subject
from verifier.oracles.trial import Trial
from verifier.oracles.version import VersionOracle
from verifier.smt.encode.constraints import Constraints
from verifier.smt.prove.prover import LEAST_BOUND, Question
from verifier.smt.prove.solver import Effort
from verifier.spark.errors import BridgeError, RefusedError, RejectedError
from verifier.spark.executor import Executor
from verifier.spark.jvm import SparkDiedError
from verifier.spark.session import Execution, Spark
from verifier.triage.candidate import Candidate, Origin
from verifier.triage.examination import examine

_EFFORT = Effort(steps=150_000, seconds=2)
_SECONDS_FOR_STEPS = 12
"""Of one query in one mode. The steps that are left are only run."""
_SEARCH_EFFORT = Effort(seconds=20)
_FEW_TABLES, _FEW_EXAMPLES = 3, 6
_GIVE_ROWS = "If it can give any, add INSERTs or --data on which it does."


class _SkippedError(Exception):
    pass


@dataclass
class Examined:
    result: QueryResult
    is_private: bool
    """Its rows came from the user's data files."""
    candidates: list[Candidate] = field(default_factory=list)
    jobs: JobCounts = field(default_factory=JobCounts)
    hooks: set[str] = field(default_factory=set)
    """Those that acted, by `hook_key`."""
    errors: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class QueryExaminer:
    """If the subject has a base, it looks only for what differs from that."""

    def __init__(self, spark: Spark, subject: Subject, options: Options, examples: int) -> None:
        self._spark, self._subject, self._options, self._examples = spark, subject, options, examples
        self.unfinished: Examined | None = None
        """What an interrupt cut short."""

    def examine(self, source: str, item: Query | Remark) -> Examined:
        where = f"{source}, line {item.line}"
        self.unfinished = examined = Examined(QueryResult(source, item.line), isinstance(item, Query) and item.private)
        try:
            if isinstance(item, Remark):
                raise _SkippedError(item.text) if item.level is Level.SKIPPED else VerifierError(item.text)
            self._check(item, examined, where)
        except (_SkippedError, RefusedError, BridgeError, SparkDiedError) as error:
            examined.result.skipped = str(error)
            examined.doubts.append(f"{where} was skipped: {error}")
        except VerifierError as error:
            examined.result.skipped = str(error)
            examined.errors.append(f"{where}: {error}")
        self.unfinished = None
        return examined

    def _check(self, query: Query, examined: Examined, where: str) -> None:
        options, result, rejections = self._options, examined.result, []
        cases = dict.fromkeys(query.case.beneath(mode + options.settings) for mode in options.modes)
        acted: set[str] = set()
        for turn, case in enumerate(cases):
            with self._trial(case, query) as trial:
                trial.budget = replace(trial.budget, turn=(turn, len(cases)))
                try:
                    found = self._compare(trial, trial.twin, result) if trial.twin else self._examine(trial, result)
                except RefusedError:
                    raise
                except RejectedError as error:
                    rejections.append(error)
                    continue
            examined.doubts += [f"{where}: {doubt}" for doubt in trial.doubts]
            examined.warnings += [f"{where}: {warning}" for warning in trial.warnings]
            examined.jobs.add(JobCounts.of(trial))
            result.jobs += len(trial.jobs)
            acted.update(map(hook_key, hooks_that_acted(trial)))
            examined.candidates += [replace(one, origin=Origin(None, result.source, query.line)) for one in found]
        examined.hooks = acted
        if len(rejections) == len(cases):
            raise rejections[0]
        if rejections:
            examined.warnings.append(f"{where}: Spark takes it in only one ANSI mode. {rejections[0]}")
        if not result.inputs_with_rows and not examined.candidates:
            examined.doubts.append(f"{where} gave no rows on any of {result.inputs} inputs. {_GIVE_ROWS}")

    def _trial(self, case: Case, query: Query) -> Trial:
        options, own = self._options, [query.database] if any(query.database.values()) else []
        bound = LEAST_BOUND if self._subject.base else options.bound
        question = Question(_EFFORT, keep_errors=options.strict, bound=bound, constraints=Constraints(case.tables))
        trial = Trial(self._spark, self._subject, case, own, question)
        trial.has_users_rows = bool(own)
        trial.history, trial.declared_layouts = query.history, query.layouts
        return trial

    def _generated_rows(self, executor: Executor) -> list[Database]:
        tables, trees, seed, count = executor.case.tables, [executor.tree], self._options.seed, self._examples
        solved = rows_through(executor, _SEARCH_EFFORT, seed=seed, count=count)
        # Chance gets no row through so many joins.
        count = min(count, _FEW_EXAMPLES) if solved and len(tables) > _FEW_TABLES else count
        return [*solved, *rows_for(tables, trees, seed=seed, count=count), *edge_rows_for(tables, trees)]

    def _examine(self, trial: Trial, result: QueryResult) -> list[Candidate]:
        has_plan, executor = trial.analyze(), trial.executor
        if not has_plan:
            executor.use([*executor.databases, {}])
            if not (crashes := examine(trial, ORACLES)):
                raise _SkippedError(f"Spark cannot analyze it: {trial.analysis_error}")
            return crashes
        executor.use([*executor.databases, *self._generated_rows(executor)])
        effort, size = trial.question.effort, max(1, executor.tree.scans / _FEW_TABLES)
        effort = replace(effort, seconds=effort.seconds * size**0.5, deadline=time.monotonic() + _SECONDS_FOR_STEPS)
        trial.question = replace(trial.question, effort=effort)
        trial.prepare()
        result.steps += len(trial.proofs)
        result.steps_proved += sum(proof.verdict is Verdict.PROVED for _, proof in trial.proofs)
        result.steps_bounded += sum(proof.verdict is Verdict.BOUNDED for _, proof in trial.proofs)
        errors = [outcome.error for outcome in executor.run(executor.unoptimized).outcomes]
        found = examine(trial, ORACLES)
        if errors[0] is not None and all(errors) and errors[0].is_internal and not found:
            raise _SkippedError(f"Spark cannot run it unoptimized: {errors[0].message.strip()}")
        result.inputs += len(errors)
        result.inputs_with_result += errors.count(None)
        result.inputs_with_rows += _with_rows(executor, executor.unoptimized)
        return found

    def _compare(self, trial: Trial, twin: Twin, result: QueryResult) -> list[Candidate]:
        executor, generated = trial.executor, self._generated_rows(twin.accepting.executor)
        sides = [side for side in (twin.old, twin.new) if side.is_accepted]
        telling = upgrade_rows([side.executor for side in sides], [*executor.databases, *generated])
        executor.use([*executor.databases, *twin.witnesses(trial.question), *generated, *telling])
        found = examine(trial, [VersionOracle]) + self._behind_ansi(trial, twin)
        result.inputs += len(executor.databases)
        result.inputs_with_result += sum(
            not twin.new.outcome(Way.AS_CONFIGURED, i).error for i in executor.smallest_first
        )
        result.inputs_with_rows += max(
            (_with_rows(s.executor, s.execution(Way.AS_CONFIGURED)) for s in sides), default=0
        )
        return found

    def _behind_ansi(self, trial: Trial, twin: Twin) -> list[Candidate]:
        """Where one error became another, whoever restores the old ANSI mode may get no error at all."""
        executor, mode = trial.executor, twin.old_default_mode
        changed = [executor.databases[i] for i in executor.smallest_first if mode and twin.raise_unlike(i)]
        if not changed:
            return []
        with Trial(self._spark, self._subject, executor.case.with_settings(mode), changed, trial.question) as held:
            found = examine(held, [VersionOracle])
        trial.doubts += held.doubts
        return found


def _with_rows(executor: Executor, execution: Execution) -> int:
    [on_no_rows] = executor.spark.run(executor.case, [execution], [{}]).value[0].outcomes
    return sum(gives_rows(executor.tree, outcome, on_no_rows) for outcome in executor.run(execution).outcomes)
